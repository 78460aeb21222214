"""`infer` beside an earlier release's, on one core each, in processor seconds (Linux and macOS).

    uv run python -m benchmarks.infer_against_release RELEASE DATA --out FOLDER [--model attention]

RELEASE is a checkout, and DATA the 80 as it imported them. Each time is of the whole command, after
a small run that compiles. The release's is kept in --out, so that a benchmark that was cut goes on.
"""

import argparse
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd

ROOT = Path(__file__).parents[1]


def processor_seconds(code: Path, folder: Path, *arguments: object) -> float:
    command, before = [sys.executable, "-m", "subspace", *map(str, arguments)], os.times()
    environment = os.environ | {"PYTHONPATH": str(code)}
    subprocess.run(command, cwd=folder, env=environment, check=True, stdout=subprocess.DEVNULL)
    return sum(os.times()[2:4]) - sum(before[2:4])


def inferred(code: Path, folder: Path, given: argparse.Namespace) -> tuple[float, pd.DataFrame]:
    if not (record := folder / "seconds.txt").exists():
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        flags = ["infer", "--model", given.model, "--jobs", 1]
        small = ("--model", "similarity", "--participants", 4)
        processor_seconds(code, folder, "cohort", *small, "--data", "small")
        processor_seconds(code, folder, *flags, "--data", "small", "--set", "most_draws=20")
        flags += [word for change in given.set for word in ("--set", change)]
        taken = processor_seconds(
            code, folder, *flags, "--data", given.data.resolve(), "--out", "o"
        )
        record.write_text(str(taken), encoding="utf-8")
    group = pd.read_csv(folder / "o" / "group.csv", index_col=["parameter", "term"])
    return float(record.read_text(encoding="utf-8")), group


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", type=Path)
    parser.add_argument("data", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--model", default="attention")
    parser.add_argument("--set", action="append", default=[], help="a change to both's settings")
    given = parser.parse_args()
    place = given.out.resolve() / "-".join([given.model, *given.set])
    shutil.rmtree(place / "now", ignore_errors=True)
    now, new = inferred(ROOT, place / "now", given)
    then, old = inferred(given.release.resolve(), place / "released", given)
    errors = np.hypot(*(each["sd"] / np.sqrt(each["ess"]) for each in (old, new)))
    for name, seconds, group in (("Released", then, old), ("Now", now, new)):
        state = "converged" if group["converged"].all() else "NOT converged"
        print(f"{name}: {seconds:.0f} s, {state}, {group['ess'].min():.0f} effective draws.")
    gap = ((new["mean"] - old["mean"]) / errors).abs().max()
    print(
        f"It is {then / now:.1f} times as quick. All terms agree within {gap:.1f} of their errors."
    )
