"""How the commands' time and memory grow with their input: python -m benchmarks.scaling [NAME]"""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress

import psutil


def measure(folder: str, *arguments: object) -> tuple[float, float]:
    """Seconds, and the peak MB of the command with all of its workers."""
    began, peak = time.perf_counter(), 0
    command = [sys.executable, "-m", "subspace", *map(str, arguments)]
    work = psutil.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while work.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(p.memory_info().rss for p in (work, *work.children(True))))
        time.sleep(0.1)
    assert work.returncode == 0, command
    return time.perf_counter() - began, peak / 2**20


def simulate(folder: str) -> None:
    minimal = ("simulate", "--variant", "minimal", "--runs")
    measure(folder, *minimal, 1)  # compiles
    for runs, jobs in ((1, 2), (10_000, 1), (10_000, 2), (100_000, 2)):
        seconds, peak = measure(folder, *minimal, runs, "--jobs", jobs)
        print(f"simulate, {runs:,} runs, {jobs} cores: {seconds:.1f} s, {peak:.0f} MB", flush=True)


def people(folder: str) -> None:
    for count in (80, 800):
        data = ("--data", f"people{count}")
        measure(folder, "cohort", "--model", "similarity", "--participants", count, *data)
        for command in (("fit", "--models", "configural,chance"), ("report",)):
            seconds, peak = measure(folder, *command, *data)
            print(f"{command[0]}, {count} people: {seconds:.1f} s, {peak:.0f} MB", flush=True)


if __name__ == "__main__":
    for benchmark in (simulate, people):
        if sys.argv[1:] in ([], [benchmark.__name__]):
            with tempfile.TemporaryDirectory() as scratch:
                benchmark(scratch)
