"""How the commands' time and memory grow with their input: python -m benchmarks.scaling [NAME]"""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress

import numpy as np
import pandas as pd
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


def infer(folder: str) -> None:
    """People differ, as those whom a model was fitted to do."""
    measure(folder, "cohort", "--model", "similarity", "--participants", 80, "--data", "first")
    measure(folder, "fit", "--models", "similarity", "--data", "first", "--out", "fits")
    for count in (80, 800):
        data = ("--data", f"people{count}")
        like = ("--model", "similarity", "--results", "fits")
        measure(folder, "cohort", *like, "--participants", count, *data)
        seconds, peak = measure(folder, "infer", "--model", "similarity", *data)
        worst = pd.read_csv(f"{folder}/results/people{count}/group.csv")["r_hat"].max()
        print(
            f"infer, {count} people: {seconds:.0f} s, {peak:.0f} MB, R-hat {worst:.3f}", flush=True
        )


def observed(folder: str) -> None:
    """Three continuous features, so that no stimulus is ever shown twice."""
    rng = np.random.default_rng(0)
    for count in (20, 50, 100, 200):
        features = rng.random((count * 500, 3))
        outcome = 1 + (features[:, 0] > features[:, 1])
        table = pd.DataFrame(features, columns=["u1", "u2", "u3"]).assign(
            participant=np.arange(count).repeat(500),
            trial=np.tile(np.arange(1, 501), count),
            outcome=outcome,
            choice=np.where(rng.random(len(outcome)) < 0.8, outcome, 3 - outcome),
        )
        table.to_csv(f"{folder}/observed{count}.csv", index=False)
        data = ("--data", f"observed{count}.csv", "--study", "observed")
        for command in (("fit", "--models", "similarity,alcove,sbl,chance"), ("report",)):
            seconds, peak = measure(folder, *command, *data)
            print(
                f"{command[0]}, {len(table):,} trials: {seconds:.1f} s, {peak:.0f} MB", flush=True
            )


if __name__ == "__main__":
    for benchmark in (simulate, people, infer, observed):
        if sys.argv[1:] in ([], [benchmark.__name__]):
            with tempfile.TemporaryDirectory() as scratch:
                benchmark(scratch)
