"""Tables of cells: written as CSV one way, and read however a spreadsheet or R saved them."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NoReturn

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from study.arrays import Floats
from study.errors import InputError
from study.files import MAX_CELLS, MAX_ROWS, read_text
from study.reading.workbook import OTHER_SPREADSHEETS, read_workbook

_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 30  # lines
_MAX_COLUMNS = 16_384  # as in Excel
_MISSING = {"", "na", "n/a", "nan", "#n/a", "null", "none"}
_TRUTH = {"true": "1", "false": "0"}
_NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]{1,3})?")
_PLAIN_NUMBERS = re.compile(r"[0-9.]*")
# A spreadsheet runs a cell that starts like this; a leading apostrophe keeps it text.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")

FRAME = Path("the data frame")  # stands where a message would name a file

_NumberedRows = Iterator[tuple[int, list[str]]]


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
    """A table's cells by lower-case column name, with each row's line for error messages."""

    path: Path
    columns: dict[str, Sequence[str]]
    lines: list[int]
    title: str = ""  # of a workbook's sheet
    labels: Mapping[str, str] = field(default_factory=dict)  # the file's own names for columns

    def line(self, row: int) -> str:
        return _line(self.title, self.lines[row])

    def label(self, column: str) -> str:
        return f"{column} ({self.labels[column]})" if column in self.labels else column

    def refuse(self, row: int, problem: str) -> NoReturn:
        raise InputError(f"{self.path}, {self.line(row)}: {problem}")

    def refuse_cells(self, column: str, bad: NDArray[np.bool_], expected: str) -> None:
        if bad.any():
            row = int(bad.argmax())
            cell = self.text(column)[row]
            shown = repr(cell[:40]) if cell else "empty"
            self.refuse(row, f"{self.label(column)} is {shown}. It must be {expected}.")

    def text(self, column: str) -> list[str]:
        """Trimmed cells; empty ones if there is no such column."""
        return [cell.strip() for cell in self.columns.get(column, [""] * len(self.lines))]

    def numbers_or_infinity(self, column: str) -> Floats:
        cells = self.columns.get(column, [""] * len(self.lines))
        distinct = set(cells)
        try:  # the usual case, in a fifth of the time
            if not _PLAIN_NUMBERS.fullmatch("".join(distinct)):
                raise ValueError
            parsed = {cell: float(cell) if cell else np.nan for cell in distinct}
        except ValueError:
            parsed = {cell: parse_number(cell) for cell in distinct}
        return np.fromiter(map(parsed.__getitem__, cells), float, len(cells))

    def numbers(self, column: str, expected: str = "a number") -> Floats:
        """NaN stands for an empty cell, or for a column that is not there."""
        values = self.numbers_or_infinity(column)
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
    # Read so, a comma between thousands gives a fraction or a repeat, and both are refused.
    cell = _TRUTH.get(cell, cell).replace(",", ".")
    return float(cell) if _NUMBER.fullmatch(cell) else np.inf


def column_name(cell: str) -> str:
    """The same for "Stimulus Onset" and "stimulus_onset"."""
    return "_".join(unicodedata.normalize("NFC", cell).strip("\ufeff").lower().split())


def _line(title: str, number: int) -> str:
    if title == FRAME.name:
        return f"row {number}"
    return f"sheet {title!r}, row {number}" if title else f"line {number}"


def read_sheet(
    path: Path, required: Sequence[str], *, may_be_torn: bool = False, hint: str = ""
) -> Sheet:
    """The table with the required columns, from a CSV or an .xlsx workbook.

    `may_be_torn`: the writer may have died mid-row, so leave out a last row with no end.
    `hint` ends the message about missing columns.
    """
    if path.suffix.lower() in OTHER_SPREADSHEETS:
        raise InputError(f"{path}: this kind of file is not read. Save it as .xlsx or CSV UTF-8.")
    if path.suffix.lower() == ".xlsx":
        return _from_workbook(path, required, hint)
    text = read_text(path)
    if text.count("\n") > MAX_ROWS or sum(map(text.count, _SEPARATORS)) > MAX_CELLS:
        raise InputError(
            f"{path} is over the limit of {MAX_ROWS:,} rows or {MAX_CELLS:,} cells. Split it up."
        )
    if may_be_torn:
        text = _without_torn_row(text)
    lines = text.split("\n")
    start, separator = _find_header(path, lines, required, hint)
    return _table(path, "", _csv_rows(path, lines, start, separator))


def frame_sheet(frame: pd.DataFrame, required: Sequence[str]) -> Sheet:
    """A data frame's cells, to be checked as a file's are. Rows count from 0, as `iloc` does."""
    frame = frame.reset_index(drop=not set(frame.index.names) - {None, *frame.columns})
    if lacking := _lacking(required, header := list(map(str, frame.columns))):
        _refuse_header(FRAME, lacking, required, "")
    cells = frame.astype(object).where(frame.notna(), "").to_numpy().tolist()
    return _table(FRAME, FRAME.name, enumerate([header, *([*map(str, row)] for row in cells)], -1))


def _without_torn_row(text: str) -> str:
    end, quotes = len(text), text.count('"')
    while (text[end - 1 : end] != "\n" or quotes % 2) and (cut := text.rfind("\n", 0, end - 1)) > 0:
        quotes -= text.count('"', cut + 1, end)
        end = cut + 1
    return text[:end]


def _lacking(required: Sequence[str], cells: Iterable[str]) -> list[str]:
    names = {column_name(cell.strip().strip('"')) for cell in cells}
    return [name for name in required if name not in names]


def _refuse_header(
    place: object, lacking: list[str], required: Sequence[str], hint: str
) -> NoReturn:
    raise InputError(
        f"{place}: there is no column {', '.join(lacking)}. "
        f"The header row needs: {', '.join(required)}.{hint}"
    )


def _find_header(
    path: Path, lines: list[str], required: Sequence[str], hint: str
) -> tuple[int, str]:
    """The first line that has the required columns, and its separator."""
    fewest = list(required)
    for number, line in enumerate(lines[:_HEADER_WITHIN]):
        for separator in _SEPARATORS:
            if not (lacking := _lacking(required, line.split(separator, _MAX_COLUMNS))):
                return number, separator
            fewest = min(fewest, lacking, key=len)
    if not any(map(str.strip, lines)):
        raise InputError(f"{path} is empty. Restore it from a copy, or move it elsewhere.")
    _refuse_header(path, fewest, required, hint)


def _csv_rows(path: Path, lines: list[str], start: int, separator: str) -> _NumberedRows:
    reader = csv.reader(
        (f"{line}\n" for line in lines[start:]),
        delimiter=separator,
        strict=True,
        # Only if the header is spaced out too, since a typed answer may begin with a space.
        skipinitialspace=f"{separator} " in lines[start],
    )
    line = start + 1
    try:
        for row in reader:
            yield line, row
            line = start + 1 + reader.line_num
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: {error}. Check that row's quotes.") from None


def _from_workbook(path: Path, required: Sequence[str], hint: str) -> Sheet:
    starts, fewest = {}, list(required)
    for title, rows in read_workbook(path, first=_HEADER_WITHIN).items():
        lacking = [_lacking(required, row) for row in rows]
        fewest = min([fewest, *lacking], key=len)
        if [] in lacking:
            starts[title] = lacking.index([])
        elif len(nearest := min(lacking, key=len, default=[*required])) * 4 <= len(required):
            # So nearly the table that passing over it could lose someone's trials.
            _refuse_header(f"{path}, sheet {title!r}", nearest, required, hint)
    if not starts:
        _refuse_header(path, fewest, required, hint)
    if len(starts) > 1:
        raise InputError(
            f"{path}: the sheets {', '.join(map(repr, starts))} all have the columns. "
            "Put their rows on one sheet, or save each sheet as a file of its own."
        )
    ((title, start),) = starts.items()
    rows = read_workbook(path, only=title)[title][start:]
    # A workbook leaves out a row's last cells if they are empty.
    width = len(rows[0])
    return _table(path, title, enumerate((r + [""] * (width - len(r)) for r in rows), start + 1))


def _table(path: Path, title: str, numbered: _NumberedRows) -> Sheet:
    """The first row is the header."""
    start, first = next(numbered)
    header = [column_name(cell) for cell in first]
    if len(header) > _MAX_COLUMNS:
        raise InputError(f"{path} is over the limit of {_MAX_COLUMNS:,} columns. Remove some.")
    for name, count in Counter(filter(None, header)).items():
        if count > 1:
            raise InputError(
                f"{path}, {_line(title, start)}: two columns are called {name}. Keep one."
            )
    named = max((i for i, name in enumerate(header) if name), default=0) + 1
    rows, lines = [], []
    for line, row in numbered:
        # Files that were joined end to end repeat their header.
        if not "".join(row).strip() or (row[1:] == first[1:] and column_name(row[0]) == header[0]):
            continue
        # In a CSV, an extra cell means that the others have shifted. In a workbook it is a note.
        if len(row) < named or (not title and "".join(row[len(header) :]).strip()):
            raise InputError(
                f"{path}, {_line(title, line)}: the row has {len(row)} cell(s) for {named} "
                "columns. Mend that row, or remove it."
            )
        rows.append(row)
        lines.append(line)
    cells = zip(*rows, strict=False) if rows else [()] * named
    return Sheet(path, dict(zip(header[:named], cells, strict=False)), lines, title)
