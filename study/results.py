"""Result tables, and the record of what made them."""

import io
import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import pandas as pd

from study.csv_text import as_typed, cells_as_csv, csv_bytes
from study.errors import InputError
from study.files import as_path, has_checksum, json_text, read_text
from study.ownership import data_of, read_mark
from study.records.holders import People
from study.records.schema import versions


def _cure(command: str) -> str:
    return f"Run `subspace {command.partition('-')[0]}` again, with the same study."


def table_bytes(table: pd.DataFrame) -> bytes:
    """As `to_csv` would write it, but sooner, and with no text taken for a formula."""
    rows = zip(*(_cells(column) for _, column in table.items()), strict=True)
    # A row of one empty cell must not pass for a blank line.
    lines = "".join([(",".join(row) or '""') + "\n" for row in rows])
    return cells_as_csv([table]) + lines.encode()


def _cells(column: pd.Series) -> list[str]:
    """Each different value is spelt out once."""
    if column.dtype != float:
        cells = column.astype(object).where(column.notna(), "").tolist()
        return [*map(lru_cache(None, typed=True)(_cell), cells)]
    which, bits = pd.factorize(column.to_numpy().view(np.int64))
    texts = ["" if x != x else f"{x:.10g}" for x in bits.view(float).tolist()]
    return np.array(texts, object)[which].tolist()


def _cell(value: object) -> str:
    if isinstance(value, int | float):
        return str(value)
    return csv_bytes([[value, ""]]).decode().removesuffix(",\n")


@dataclass
class Results:
    """One command's tables and what made them, in memory or in a folder.

    A table always comes back as its CSV holds it, so that writing it first changes no number.
    """

    command: str
    settings: dict[str, Any]
    seed: int | None
    inputs: Mapping[str, str]  # SHA-256 checksums by file name, as are `outputs`
    outputs: dict[str, str] = field(default_factory=dict)
    folder: Path | None = None
    computed: dict[str, pd.DataFrame] = field(default_factory=dict)  # by the name of the CSV
    people: Mapping[str, str] = field(default_factory=dict)  # as `Dataset.identities`
    _read: dict[str, pd.DataFrame] = field(default_factory=dict)

    @property
    def place(self) -> object:
        return self.folder or "--results"

    @property
    def provenance(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in _RECORDED}

    def has(self, name: str) -> bool:
        return name in self.outputs or name in self.computed

    def content(self, name: str) -> bytes:
        if name in self.computed:
            return table_bytes(self.computed[name])
        path = Path(self.folder or "", name)
        if not has_checksum(path, self.outputs.get(name)):
            raise InputError(
                f"{path} is missing, or has changed since it was written. {_cure(self.command)}"
            )
        return path.read_bytes()

    def table(self, name: str) -> pd.DataFrame:
        if name not in self._read:
            # A participant may be called NA, or 007.
            options = {"dtype": dict.fromkeys(_TEXT, str), "keep_default_na": False}
            table = pd.read_csv(io.BytesIO(self.content(name)), na_values=[""], **options)
            if "participant" in table:
                ids = table["participant"]
                table["participant"] = ids.map({each: as_typed(each) for each in ids.unique()})
            self._read[name] = table
        return self._read[name]


class HasResults(Protocol):
    """What `fit` returns."""

    @property
    def results(self) -> Results: ...


ResultsLike = str | os.PathLike[str] | HasResults


def find_results(source: ResultsLike | None, command: str, main_file: str = "") -> Results | None:
    """What this command left in a folder, or returned."""
    if source is None:
        return None
    if isinstance(held := getattr(source, "results", None), Results):
        return held if held.command == command else None
    folder = as_path(source, "--results")
    if provenance_path(folder, command).exists() or (folder / main_file).is_file():
        return read_results(folder, command)
    return None


def read_results(folder: Path, command: str) -> Results:
    path, mark = provenance_path(folder, command), read_mark(folder, command)
    try:
        record = json.loads(read_text(path))
        stored = {key: record[key] for key in _RECORDED}
    except (InputError, ValueError, LookupError, TypeError):
        raise InputError(f"{path} is missing or damaged. {_cure(command)}") from None
    people = People(mark.people, data_of(folder, command), mark.files)
    return Results(command, **stored, folder=folder, people=people)


def write_provenance(folder: Path, results: Results, **more: Any) -> None:
    record = {"command": results.command, **results.provenance, "versions": versions(), **more}
    provenance_path(folder, results.command).write_bytes(json_text(record).encode())


_RECORDED = ("settings", "seed", "inputs", "outputs")
_TEXT = (
    "participant",
    "model",
    "reading",
    "variant",
    "task1",
    "at_bound",
    "condition",
    "level",
    "cell",
    "against",
)


def provenance_path(folder: Path, command: str) -> Path:
    return folder / f"provenance-{command}.json"
