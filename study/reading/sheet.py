"""A table's cells as text, which can name the place of any that is refused."""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, compress
from pathlib import Path
from typing import NoReturn

import numpy as np
import pandas as pd

from study.arrays import Floats, Integers, Mask
from study.errors import InputError
from study.reading.log import LEFT_OUT, OddRow, ReadingLog
from study.reading.numbers import (
    PLACEHOLDER_CURE,
    THOUSANDS_CURE,
    parse_numbers,
    placeholders,
    thousands_in_doubt,
)

FRAME = Path("the data frame")  # stands where a message would name a file


class OddCells(InputError):
    """Cells that cannot be read. If they are few, their rows can be left out: see `odd_rows`."""

    column: str
    rows: Mask


@dataclass(frozen=True)
class Sheet:
    """A table's cells by lower-case column name, with each row's line for error messages."""

    path: Path
    columns: dict[str, Sequence[str]]
    lines: list[int]
    title: str = ""  # of a workbook's sheet, or in brackets of a variable
    labels: Mapping[str, str] = field(default_factory=dict)  # the file's own names for columns
    log: ReadingLog = field(default_factory=ReadingLog)
    sources: Sequence[tuple[Path, str]] = ()  # each row's file and title, if files were joined
    recorded: bool = False  # A session of ours wrote it, so its cells mean what they say.
    may_lose_rows: bool = False  # A few odd ones are left out, and do not stop the reading.
    within_people: Sequence[str] = ()  # These two are settings of columns.toml.
    allow_copies: bool = False
    stated: frozenset[str] = frozenset()  # those of our columns that columns.toml names
    set_aside: frozenset[str] = frozenset()  # columns with one of our names and another meaning

    @property
    def ours(self) -> set[str]:
        """The columns that may mean what their names do to us."""
        return self.columns.keys() - self.set_aside

    def setting_aside(self, names: set[str], why: str) -> "Sheet":
        first = min(names)
        self.log.remark(
            f"the column {first} was not read as our {first}, since {why}. If it should be, put "
            f'{first} = "{first}" under [columns] in columns.toml'
        )
        return replace(self, set_aside=self.set_aside | names)

    def file(self, row: int) -> Path:
        return self.sources[row][0] if self.sources else self.path

    def place(self, row: int) -> tuple[Path, str]:
        file, title = self.sources[row] if self.sources else (self.path, self.title)
        return file, line_name(title, self.lines[row])

    def file_numbers(self) -> Integers:
        if not self.sources:
            return np.zeros(len(self.lines), int)
        return pd.factorize(np.array([str(file) for file, _ in self.sources], object))[0]

    def label(self, column: str) -> str:
        return f"{column} ({self.labels[column]})" if column in self.labels else column

    def holds(self, column: str, row: int) -> str:
        cell = self.columns[column][row].strip() if column in self.columns else ""
        return f"{self.label(column)} is {repr(cell[:40]) if cell else 'empty'}"

    def at(self, row: int, problem: str) -> str:
        file, line = self.place(row)
        return f"{file}, {line}: {problem}"

    def refuse(self, row: int, problem: str) -> NoReturn:
        raise InputError(self.at(row, problem))

    def refuse_cells(self, column: str, bad: Mask, expected: str) -> None:
        if bad.any():
            problem = f"{self.holds(column, int(bad.argmax()))}. It must be {expected}."
            self.refuse_odd(column, bad, problem)

    def refuse_odd(self, column: str, bad: Mask, problem: str) -> NoReturn:
        """`problem` is that of the first row. With no `column`, they are copies of other rows."""
        error = OddCells(self.at(int(bad.argmax()), problem))
        error.column, error.rows = column, bad
        raise error

    def count_odd(self, column: str, rows: Mask, cost: str = LEFT_OUT) -> None:
        for row in np.flatnonzero(rows).tolist():
            problem = self.holds(column, row) if column else "it is a copy of an earlier row"
            self.log.odd_rows[OddRow(*self.place(row), problem, cost)] = None

    def only(self, rows: Mask) -> "Sheet":
        if rows.all():
            return self
        kept = rows.tolist()
        return replace(
            self,
            columns={name: [*compress(cells, kept)] for name, cells in self.columns.items()},
            lines=[*compress(self.lines, kept)],
            sources=[*compress(self.sources, kept)],
        )

    def text(self, column: str) -> list[str]:
        """Trimmed cells; empty ones if there is no such column."""
        if column not in self.columns:
            return [""] * len(self.lines)
        return [*map(str.strip, self.columns[column])]

    def numbers_or_infinity(self, column: str) -> Floats:
        if column not in self.columns:
            return np.full(len(self.lines), np.nan)
        return parse_numbers(self.columns[column])

    def filled(self, column: str) -> Mask:
        return ~np.isnan(self.numbers_or_infinity(column))

    def numbers(self, column: str, expected: str = "a number") -> Floats:
        """NaN stands for an empty cell, or for a column that is not there."""
        self._refuse_thousands(column)
        values = self.numbers_or_infinity(column)
        self.refuse_cells(column, np.isinf(values), expected)
        return values

    def whole_numbers(
        self, column: str, low: int, high: int, expected: str, *, optional: bool = False
    ) -> Floats:
        self._refuse_thousands(column)
        values = self.numbers_or_infinity(column)
        good = (values >= low) & (values <= high) & (values == np.floor(values))
        self.refuse_cells(column, ~(good | (optional & np.isnan(values))), expected)
        return values

    def refuse_placeholders(self, column: str, values: Floats, cure: str = "") -> None:
        """For a measurement, which a code such as -999 would silently distort."""
        if (odd := placeholders(values)).any():
            problem = f"{self.holds(column, int(odd.argmax()))}, {PLACEHOLDER_CURE}{cure}"
            self.refuse_odd(column, odd, problem)

    def _refuse_thousands(self, column: str) -> None:
        if self.recorded:
            return
        cells = {cell.strip() for cell in set(self.columns.get(column, ()))}
        table = (cell.strip() for own in self.columns.values() for cell in set(own))
        if cell := thousands_in_doubt(cells, table, typed=bool(self.title)):
            row = self.text(column).index(cell)
            self.refuse(row, f"{self.holds(column, row)}, {THOUSANDS_CURE}")


def joined(sheets: Sequence[Sheet], path: Path) -> Sheet:
    """One table of several files' rows. A column is empty for a file that lacks it."""
    if len(sheets) == 1:
        return sheets[0]
    columns: dict[str, Sequence[str]] = {
        name: [*chain.from_iterable(s.columns.get(name, [""] * len(s.lines)) for s in sheets)]
        for name in dict.fromkeys(name for sheet in sheets for name in sheet.columns)
    }
    lines = [line for sheet in sheets for line in sheet.lines]
    sources = [*chain.from_iterable([(s.path, s.title)] * len(s.lines) for s in sheets)]
    title = sheets[0].title if all(sheet.title for sheet in sheets) else ""
    return replace(sheets[0], path=path, columns=columns, lines=lines, title=title, sources=sources)


def column_name(cell: str) -> str:
    """The same for "Stimulus Onset" and "stimulus_onset"."""
    return "_".join(unicodedata.normalize("NFC", cell).strip("\ufeff").lower().split())


def line_name(title: str, number: int) -> str:
    if title == FRAME.name:
        return f"row {number}"
    if title.startswith("["):  # No sheet of a workbook can be called so.
        return f"{title[1:-1]}, row {number}".removeprefix(", ")
    return f"sheet {title!r}, row {number}" if title else f"line {number}"
