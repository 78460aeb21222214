import csv
import io
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

from subspace.cli import main

ROOT = Path(__file__).parents[1]
REFERENCE = ROOT / "tests" / "reference"


def on_disk():
    """A folder for the few tests that cannot work in memory, where conftest.py puts the others."""
    return TemporaryDirectory(dir="/tmp" if sys.platform == "linux" else None)


def rows_of(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def write_rows(path, rows, columns=None, **dialect):
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, columns or list(rows[0]), extrasaction="ignore", **dialect)
        writer.writeheader()
        writer.writerows(rows)
    return Path(path)


def trial_file(data, participant="001"):
    return Path(data) / f"sub-{participant}" / f"sub-{participant}_trials.csv"


def snapshot(folder):
    """Everything in a folder, to show that a refused command changed nothing."""
    return {p.relative_to(folder): p.is_file() and p.read_bytes() for p in Path(folder).rglob("*")}


def command(*arguments):
    """Its exit status and what it printed, where the `cli` fixture cannot be used."""
    with redirect_stdout(printed := io.StringIO()), redirect_stderr(printed):
        try:
            main([str(argument) for argument in arguments])
        except SystemExit as ending:
            return ending.code, printed.getvalue()
