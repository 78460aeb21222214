"""CSV text: written one way, and read however a spreadsheet or R saved it again."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

import numpy as np
from numpy.typing import NDArray

from study.errors import InputError
from study.files import read_text
from study.maps import Floats

_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 30  # lines
_MISSING = {"", "na", "n/a", "nan", "#n/a", "null", "none"}
_TRUTH = {"true": "1", "false": "0"}
_NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]{1,2})?")
# A spreadsheet runs a cell that starts like this; a leading apostrophe keeps it text.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def as_text(cell: str) -> str:
    return f"'{cell}" if _FORMULA.match(cell) else cell


def as_typed(cell: str) -> str:
    """Undo `as_text`."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def csv_bytes(rows: Iterable[Sequence[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
    )
    return text.getvalue().encode()


@dataclass(frozen=True)
class Sheet:
    """The cells of a CSV by lower-case column name, with each row's line for error messages."""

    path: Path
    columns: dict[str, Sequence[str]]
    lines: list[int]

    def refuse(self, row: int, problem: str) -> NoReturn:
        raise InputError(f"{self.path}, line {self.lines[row]}: {problem}")

    def refuse_cells(self, column: str, bad: NDArray[np.bool_], expected: str) -> None:
        if bad.any():
            row = int(bad.argmax())
            cell = self.columns[column][row].strip()
            shown = repr(cell[:40]) if cell else "empty"
            self.refuse(row, f"{column} is {shown}. It must be {expected}.")

    def text(self, column: str) -> list[str]:
        """Trimmed cells; empty ones if there is no such column."""
        return [cell.strip() for cell in self.columns.get(column, [""] * len(self.lines))]

    def numbers(self, column: str, expected: str = "a number") -> Floats:
        """NaN stands for an empty cell, or for a column that is not there."""
        cells = self.text(column)
        parsed = {cell: parse_number(cell) for cell in set(cells)}
        values = np.array([parsed[cell] for cell in cells], dtype=float)
        self.refuse_cells(column, np.isinf(values), expected)
        return values

    def whole_numbers(
        self, column: str, low: int, high: int, expected: str, *, optional: bool = False
    ) -> Floats:
        values = self.numbers(column, expected)
        good = (values >= low) & (values <= high) & (values == np.floor(values))
        self.refuse_cells(column, ~(good | (optional & np.isnan(values))), expected)
        return values


def parse_number(cell: str) -> float:
    """NaN for a missing value and infinity for something that is no number."""
    cell = cell.strip().lower()
    if cell in _MISSING:
        return np.nan
    # No column reaches the thousands and has decimals too, so a comma is a decimal comma.
    cell = _TRUTH.get(cell, cell).replace(",", ".")
    return float(cell) if _NUMBER.fullmatch(cell) else np.inf


def read_sheet(path: Path, required: Sequence[str], *, may_be_torn: bool = False) -> Sheet:
    """`may_be_torn`: the writer may have died mid-row, so leave out a last row with no end."""
    text = read_text(path)
    while may_be_torn and "\n" in text[:-1] and (text[-1] != "\n" or text.count('"') % 2):
        text = text[: text.rindex("\n", 0, -1) + 1]
    lines = io.StringIO(text).readlines()
    start, separator, header = _find_header(path, lines, required)
    named = max(i for i, name in enumerate(header) if name) + 1
    rows, row_lines = [], []
    reader = csv.reader(lines[start + 1 :], delimiter=separator, strict=True)
    line = start + 2
    try:
        for row in reader:
            if "".join(row).strip():
                if len(row) < named or "".join(row[len(header) :]).strip():
                    raise InputError(
                        f"{path}, line {line}: there are {len(row)} cells for {named} columns. "
                        "Mend that row, or remove it."
                    )
                rows.append(row[:named])
                row_lines.append(line)
            line = start + 2 + reader.line_num
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: {error}. Check that row's quotes.") from None
    cells = zip(*rows, strict=True) if rows else [()] * named
    return Sheet(path, dict(zip(header[:named], cells, strict=True)), row_lines)


def _find_header(
    path: Path, lines: list[str], required: Sequence[str]
) -> tuple[int, str, list[str]]:
    """The line and separator that give the most required columns, and the names on that line."""
    candidates = [
        (number, separator, [name.strip().strip('"').lower() for name in line.split(separator)])
        for number, line in enumerate(lines[:_HEADER_WITHIN])
        for separator in _SEPARATORS
    ]
    start, separator, header = max(
        candidates, key=lambda c: len(set(required) & set(c[2])), default=(0, ",", [])
    )
    missing = [name for name in required if name not in header]
    if missing:
        raise InputError(
            f"{path}: there is no column {', '.join(missing)}. "
            f"The header row needs: {', '.join(required)}."
        )
    header = [
        name.strip().lower() for name in next(csv.reader([lines[start]], delimiter=separator))
    ]
    for name in header:
        if name and header.count(name) > 1:
            raise InputError(f"{path}, line {start + 1}: two columns are called {name}. Keep one.")
    return start, separator, header
