"""Result tables, and the record of what made them."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from study.delimited import as_text
from study.errors import InputError
from study.files import checksum, read_text, staged
from study.records import versions


def write_table(table: pd.DataFrame, path: Path) -> None:
    text_columns = table.columns[[not pd.api.types.is_numeric_dtype(t) for t in table.dtypes]]
    safe = table.assign(
        **{
            name: table[name].map(lambda cell: as_text(cell) if isinstance(cell, str) else cell)
            for name in text_columns
        }
    )
    safe.to_csv(path, index=False, float_format="%.10g", lineterminator="\n")


def provenance_path(folder: Path, command: str) -> Path:
    return folder / f"provenance-{command}.json"


def write_provenance(
    folder: Path,
    command: str,
    settings: Mapping[str, Any],
    seed: int | None,
    inputs: Mapping[str, str],
    outputs: Mapping[str, str] | None = None,
) -> None:
    """`inputs` and `outputs` are SHA-256 checksums by file name."""
    record = {
        "command": command,
        "settings": settings,
        "seed": seed,
        "versions": versions(),
        "inputs": inputs,
        "outputs": outputs or {},
    }
    text = json.dumps(record, indent=2, ensure_ascii=False) + "\n"
    provenance_path(folder, command).write_text(text, encoding="utf-8")


def read_provenance(folder: Path, command: str) -> dict[str, Any]:
    path = provenance_path(folder, command)
    try:
        record = json.loads(read_text(path))
        return {key: record[key] for key in ("settings", "seed", "inputs", "outputs")}
    except (InputError, ValueError, LookupError, TypeError):
        raise InputError(f"{path} is missing or damaged. Run `subspace {command}` again.") from None


@dataclass
class ResultFolder:
    path: Path
    command: str
    settings: Mapping[str, Any]
    seed: int | None
    inputs: Mapping[str, str]

    def write(self, name: str, table: pd.DataFrame) -> None:
        write_table(table, self.path / name)

    def record(self) -> dict[str, str]:
        """Write the provenance of the files that are here now, and return their checksums."""
        own = provenance_path(self.path, self.command)
        files = sorted(file for file in self.path.rglob("*") if file.is_file() and file != own)
        outputs = {file.relative_to(self.path).as_posix(): checksum(file) for file in files}
        write_provenance(self.path, self.command, self.settings, self.seed, self.inputs, outputs)
        return outputs


@contextmanager
def result_folder(
    out: Path,
    command: str,
    settings: Mapping[str, Any],
    seed: int | None,
    inputs: Mapping[str, str],
) -> Iterator[ResultFolder]:
    """Results reach `out` only when all are made, and replace all of the last run's."""
    try:
        earlier = read_provenance(out, command)["outputs"]
    except InputError:
        earlier = {}
    with staged(out) as scratch:
        folder = ResultFolder(scratch, command, settings, seed, inputs)
        yield folder
        outputs = folder.record()
    for name in earlier.keys() - outputs.keys():
        stale = out / name
        ours = stale.is_file() and stale.resolve().is_relative_to(out.resolve())
        if ours and checksum(stale) == earlier[name]:  # An edited file is the user's.
            stale.unlink()
