"""Whole commands beside an earlier release's: python -m benchmarks.against_release [COMMIT]

SUBSPACE_ARCHIVE names the folder that holds the authors' sbj.zip. It also says which of the
release's numbers have changed, and times `status`, and the starts of `run` and `serve`, with 80
and with 800 people. `--everyday` leaves out the network's fit. It needs uv, and a quiet computer.
"""

import argparse
import io
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import pandas as pd

ROOT = Path(__file__).parents[1]
ROUNDS, SIZES = 5, (80, 800)


def seconds(code: Path, folder: Path, *arguments: object) -> float:
    environment = os.environ | {"PYTHONPATH": str(code), "PYTHONDONTWRITEBYTECODE": ""}
    command, began = [sys.executable, "-m", "subspace", *map(str, arguments)], time.perf_counter()
    subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)
    return time.perf_counter() - began


def side_by_side(versions: dict[str, Path], folder: Path, everyday: bool) -> None:
    # The release imports the data, since it cannot read files that are newer than itself.
    archive = Path(os.environ["SUBSPACE_ARCHIVE"]).resolve()
    seconds(versions["released"], folder, "import", archive, "--data", "d")
    _compare(versions, folder, {"report": "statistics.csv"})
    print("And with fits to report:")
    _compare(versions, folder, {"fit --models similarity": "fits.csv", "report": "statistics.csv"})
    if not everyday:
        _compare(versions, folder, {"fit --models sbl --set copies=512": "fits.csv"}, rounds=2)


def _compare(
    versions: dict[str, Path], folder: Path, commands: dict[str, str], rounds: int = ROUNDS
) -> None:
    taken: dict[tuple[str, str], list[float]] = {}
    for _ in range(rounds + 1):  # The first round compiles, and is not counted.
        for name, code in versions.items():
            shutil.rmtree(folder / name, ignore_errors=True)
            for command in commands:
                flags = [*command.split(), "--data", "d", "--out", name]
                taken.setdefault((command, name), []).append(seconds(code, folder, *flags))
    for command, file in commands.items():
        old, new = (median(taken[command, name][1:]) for name in versions)
        print(f"{command}: {old:.1f} s, now {new:.1f} s, {old / new:.2f} times as quick.", end=" ")
        changed = _changes(*(folder / name / file for name in versions))
        print(f"Changed in {file}: {changed or 'nothing'}.", flush=True)


def _changes(*files: Path) -> dict[str, int]:
    """How many of the release's rows differ, in each column. New rows and columns do not count."""
    old, new = (pd.read_csv(file, dtype=str, index_col=0).fillna("") for file in files)
    counts = (old != new.reindex(index=old.index, columns=old.columns)).sum()
    return dict(counts[counts > 0].items())


def many_people(versions: dict[str, Path], folder: Path) -> None:
    """Each version has its own copy of the people, since each keeps an index beside them."""
    flags = "--model", "chance", "--participants", 800, "--data", "released-800"
    seconds(versions["released"], folder, "cohort", *flags)
    for count in SIZES:
        for person in sorted((folder / "released-800").glob("sub-*"))[:count]:
            shutil.copytree(person, folder / f"now-{count}" / person.name)
    taken: dict[str, list[float]] = {name: [] for name in versions}
    for _ in range(ROUNDS + 1):
        for name, code in versions.items():
            taken[name].append(seconds(code, folder, "status", "--data", f"{name}-800"))
    old, new = (median(times[1:]) for times in taken.values())
    print(f"status on 800: {old:.2f} s, now {new:.2f} s, {old / new:.2f} times as quick.", end=" ")
    print(f"With no index, as once after an upgrade: {taken['now'][0]:.1f} s.", flush=True)
    _growth("run", _until_its_folder_appears, folder)
    # A server joins only real people's data.
    for file in folder.glob("now-*/sub-*/*"):
        file.write_bytes(re.sub(rb'(?<=[,"])simulated(?=[,"\r\n])', b"real", file.read_bytes()))
    for count in SIZES:
        seconds(ROOT, folder, "status", "--data", f"now-{count}")
    _growth("serve", _until_it_serves, folder)


def _growth(command: str, start: Callable[[Path], float], folder: Path) -> None:
    time.sleep(6)  # Files that have only just changed are read each time.
    taken = [[start(folder / f"now-{count}") for count in SIZES] for _ in range(ROUNDS + 1)]
    few, many = map(median, zip(*taken[1:], strict=True))
    print(
        f"{command} starts in {few:.2f} s with 80, {many:.2f} s with 800: {many / few:.2f} times."
    )


def _until_it_serves(data: Path) -> float:
    command = [sys.executable, "-m", "subspace", "serve", "--port", "0", "--data", str(data)]
    began = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        assert server.stdout and server.stdout.readline().startswith(b"Serving")
        waited = time.perf_counter() - began
        server.kill()
    return waited


def _until_its_folder_appears(data: Path) -> float:
    own = data / f"sub-{len(list(data.glob('sub-*'))) + 1:03}"
    command = [sys.executable, "-m", "subspace", "run", "--simulate", "chance", "--data", str(data)]
    began = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as session:
        while not own.exists() and session.poll() is None:
            time.sleep(0.005)
        waited = time.perf_counter() - began
    assert session.returncode == 0
    return waited


def _unpack(commit: str, release: Path) -> None:
    packed = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
    with tarfile.open(fileobj=io.BytesIO(packed)) as archive:
        archive.extractall(release, filter="data")
    # Its report needs a package that we no longer install.
    pins = (release / "requirements.txt").read_text(encoding="utf-8")
    for pin in re.findall(r"^mixedlm==\S+", pins, re.MULTILINE):
        into = ["--python", sys.executable, "--no-deps", "--target", str(release)]
        subprocess.run(["uv", "pip", "install", "--quiet", *into, pin], check=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commit", nargs="?", default="862c2df")
    parser.add_argument("--everyday", action="store_true")
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        _unpack(asked.commit, release := Path(scratch, "code"))
        side_by_side(both := {"released": release, "now": ROOT}, Path(scratch), asked.everyday)
        many_people(both, Path(scratch))
