"""A real Dask scheduler with two workers, on loopback."""

import json
import socket
import subprocess
import sys
import time
from importlib.util import find_spec
from pathlib import Path

import pytest

import subspace
from tests.conftest import need


@pytest.fixture
def cluster():
    need(find_spec("distributed"), "Dask (the cluster extra)")
    started = []

    def start(*arguments):
        command = [
            sys.executable,
            "-m",
            "dask",
            *arguments,
            "--host",
            "127.0.0.1",
            "--no-dashboard",
        ]
        command += ["--dashboard-address", "127.0.0.1:0"]
        started.append(
            subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        )

    try:
        start("scheduler", "--port", "0", "--scheduler-file", "scheduler.json")
        deadline, file = time.monotonic() + 60, Path("scheduler.json")
        while not (file.exists() and file.read_text(encoding="utf-8").strip().endswith("}")):
            assert time.monotonic() < deadline
            time.sleep(0.1)
        address = json.loads(file.read_text(encoding="utf-8"))["address"]
        for _ in range(2):
            start("worker", address, "--nthreads", "1", "--no-nanny")
        script = f"from distributed import Client; Client({address!r}).wait_for_workers(2, 60)"
        subprocess.run([sys.executable, "-c", script], check=True)
        yield address, started[1:]
    finally:
        for process in started:
            process.kill()
            process.wait()


# Dask closes its sockets on its own thread, sometimes after the test has ended.
@pytest.mark.filterwarnings(
    "ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning"
)
@pytest.mark.slow
@pytest.mark.usefixtures("no_figures")
def test_a_cluster_that_loses_a_worker_gives_the_local_results(cluster, cohort, cli):
    address, workers = cluster

    def kill_one_midway(label, done, total):
        if done == total // 3:
            workers[0].kill()

    remote = subspace.Workers(progress=kill_one_midway, scheduler=address)
    subspace.fit(cohort, "remote", ["sbl", "similarity"], changes="copies=16", workers=remote)
    assert workers[0].wait(10) != 0
    assert workers[1].poll() is None
    subspace.fit(cohort, "local", ["sbl", "similarity"], changes="copies=16")
    for command in (
        ("simulate", "--variant", "minimal", "--runs", 150),
        ("recover", "--study", "quick", "--models", "chance", "--participants", 4),
        (
            "power",
            "--study",
            "quick",
            "--model",
            "similarity",
            "--pool",
            60,
            "--sizes",
            20,
            "--set",
            "chance_percentile=0",
        ),
    ):
        cli(*command, "--out", "remote", "--scheduler", address)
        cli(*command, "--out", "local")
    infer = ["infer", "--data", cohort, "--model", "configural", "--effect", "bias ~ task"]
    infer += ["--set", "effective_draws=10", "--set", "r_hat=2", "--set", "predictions=10"]
    cli(*infer, "--out", "remote", "--scheduler", address)
    cli(*infer, "--out", "local", "--jobs", 1)
    names = ["fits", "predictions", "runs", "recovered", "power", "group", "people", "evidence"]
    for name in (f"{name}.csv" for name in names):
        assert Path("remote", name).read_bytes() == Path("local", name).read_bytes(), name


@pytest.mark.slow
def test_an_unreachable_scheduler_is_a_clear_error(cohort):
    need(find_spec("distributed"), "Dask (the cluster extra)")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))  # ours, and not listening
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        command = [
            sys.executable,
            "-m",
            "subspace",
            "fit",
            "--data",
            cohort,
            "--scheduler",
            address,
        ]
        ending = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert ending.returncode == 2
    assert "no Dask scheduler answered" in ending.stderr
    assert "Traceback" not in ending.stderr
    assert not Path("results").exists()
