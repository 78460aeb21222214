"""A sheet of text from a file, however a spreadsheet or R saved it, or from a data frame."""

import csv
import fnmatch
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import NoReturn

import pandas as pd

from study.errors import InputError, pick
from study.files import MAX_CELLS, MAX_ROWS, check_size
from study.reading.log import OddRow, ReadingLog
from study.reading.odd_rows import are_few
from study.reading.sheet import FRAME, Sheet, column_name, line_name
from study.reading.stored import as_text, check_cells, is_stored, read_tables
from study.reading.workbook import OTHER_SPREADSHEETS, read_workbook

_SEPARATORS = ",;\t|"
_SPACES = " "  # Any number of them part two cells.
_HEADER_WITHIN = 30  # lines
_MAX_COLUMNS = 16_384  # as in Excel

_NumberedRows = Iterator[tuple[int, list[str]]]


class MissingColumns(InputError):
    lacking: list[str]
    nearly: bool  # It has at least half of them, so it is surely meant as the table.


class NotText(InputError):
    """Empty, or not in the encoding that it was read in."""


def read_sheet(
    path: Path,
    required: Sequence[str],
    *,
    may_be_torn: bool = False,
    hint: str = "",
    encoding: str = "utf-8-sig",
    log: ReadingLog | None = None,
    header: Sequence[str] = (),
    tables: Sequence[str] = (),
) -> Sheet:
    """The table with the required columns, from text, a workbook, or a file of MATLAB's or R's.

    `may_be_torn`: the writer may have died mid-row, so leave out a last row with no end.
    `hint` ends the message about missing columns. With a `log`, a few rows of the wrong length
    are left out and counted there. `header` names the columns of a file that does not, and
    `tables` picks among a file's variables.
    """
    if path.suffix.lower() in OTHER_SPREADSHEETS:
        raise InputError(f"{path}: this kind of file is not read. Save it as .xlsx or CSV UTF-8.")
    if is_stored(path):
        return _from_variables(path, required, hint, header, tables)
    if header and (lacking := _lacking(required, header)):
        _refuse_header(path, lacking, required, hint)
    if path.suffix.lower() == ".xlsx":
        return _table(path, *_from_workbook(path, required, hint, header), log)
    text = _decoded(path, encoding)
    if text.count("\n") > MAX_ROWS or sum(map(text.count, _SEPARATORS)) > MAX_CELLS:
        raise InputError(
            f"{path} is over the limit of {MAX_ROWS:,} rows or {MAX_CELLS:,} cells. Split it up."
        )
    if may_be_torn:
        text = _without_torn_row(text)
    lines = text.split("\n")
    if header:
        rows = _csv_rows(path, lines, *_find_rows(path, lines, len(header)))
        return _table(path, "", chain([(0, [*header])], rows), log)
    start, separator = _find_header(path, lines, required, hint)
    rows = _csv_rows(path, lines, start, separator)
    return _table(path, "", _without_row_names(rows) if separator in " \t" else rows, log)


def _without_row_names(numbered: _NumberedRows) -> _NumberedRows:
    """R's write.table numbers the rows, and gives that column no name."""
    header, *rows = numbered
    rows = [(line, row) for line, row in rows if row]
    width = len(header[1]) + 1
    if all(len(row) == width and row[0].isdecimal() and row[-1] for _, row in rows):
        rows = [(line, row[1:]) for line, row in rows]
    return iter([header, *rows])


def _decoded(path: Path, encoding: str) -> str:
    check_size(path)
    try:
        return path.read_text(encoding=encoding)
    except UnicodeError:
        name = encoding.upper().removesuffix("-SIG")
        raise NotText(
            f"{path} is not {name} text. Save it again as {name} (in Excel: 'CSV UTF-8'). For a "
            'file of trials, columns.toml can name another, as in encoding = "utf-16".'
        ) from None


def frame_sheet(frame: pd.DataFrame, required: Sequence[str], hint: str = "") -> Sheet:
    """A data frame's cells, to be checked as a file's are. Rows count from 0, as `iloc` does."""
    frame = frame.reset_index(drop=not set(frame.index.names) - {None, *frame.columns})
    if lacking := _lacking(required, header := list(map(str, frame.columns))):
        _refuse_header(FRAME, lacking, required, hint)
    cells = frame.astype(object).where(frame.notna(), "").to_numpy().tolist()
    rows = enumerate([header, *([*map(str, row)] for row in cells)], -1)
    return _table(FRAME, FRAME.name, rows, None)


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
    error = MissingColumns(
        f"{place}: there is no column {', '.join(lacking)}. "
        f"The header row needs: {', '.join(required)}.{hint}"
    )
    error.lacking, error.nearly = lacking, 2 * len(lacking) <= len(required)
    raise error


def _find_header(
    path: Path, lines: list[str], required: Sequence[str], hint: str
) -> tuple[int, str]:
    """The first line that has the required columns, and its separator. Else the widest."""
    if not required:
        places = [(n, mark) for n in range(len(lines[:_HEADER_WITHIN])) for mark in _SEPARATORS]
        start, mark = max(places, key=lambda at: _names_in(_split(lines[at[0]], at[1])))
        return start, mark if mark in lines[start] else _separator_of(lines[start])
    fewest = list(required)
    for number, line in enumerate(lines[:_HEADER_WITHIN]):
        for separator in _SEPARATORS:
            if not (lacking := _lacking(required, line.split(separator, _MAX_COLUMNS))):
                return number, separator
            fewest = min(fewest, lacking, key=len)
    for number, line in enumerate(lines[:_HEADER_WITHIN]):
        if _separator_of(line) == _SPACES:
            if not (lacking := _lacking(required, _split(line, _SPACES))):
                return number, _SPACES
            fewest = min(fewest, lacking, key=len)
    if not any(map(str.strip, lines)):
        raise NotText(f"{path} is empty. Restore it from a copy, or move it elsewhere.")
    _refuse_header(path, fewest, required, hint)


def _split(line: str, separator: str) -> list[str]:
    return line.split(None if separator == _SPACES else separator, _MAX_COLUMNS)


def _separator_of(line: str) -> str:
    return next((mark for mark in ";\t|," if mark in line), _SPACES)


def _find_rows(path: Path, lines: list[str], width: int) -> tuple[int, str]:
    """Of a file with no header: where it begins, and what parts most lines into `width` cells."""
    first = [line for line in lines[:_HEADER_WITHIN] if line.strip()]

    def fits(line: str, mark: str) -> bool:
        cells = _split(line, mark)
        return len(cells) >= width and not "".join(cells[width:]).strip()

    separator = max(";\t|," + _SPACES, key=lambda mark: sum(fits(own, mark) for own in first))
    if not first:
        raise NotText(f"{path} is empty. Restore it from a copy, or move it elsewhere.")
    if 2 * sum(fits(line, separator) for line in first) < len(first):
        found = len(_split(first[-1], _separator_of(first[-1])))
        error = MissingColumns(f"{path} has {found} columns, and its header is to have {width}.")
        error.lacking, error.nearly = [], any(map(str.isdigit, first[-1])) and 2 * found > width
        raise error
    # A title is skipped. A row of numbers that lacks a cell is not.
    titles = (not fits(line, separator) and _names_in([line.strip()[:1]]) for line in lines)
    start = next(n for n, title in enumerate(titles) if not title and lines[n].strip())
    return start, separator


def _from_variables(
    path: Path, required: Sequence[str], hint: str, header: Sequence[str], wanted: Sequence[str]
) -> Sheet:
    """Several tables that are asked for are put end to end, with their names as `table`."""
    tables = read_tables(path, header)
    if wanted:
        variables = [*dict.fromkeys(map(_variable, tables))]
        wanted = [name for each in wanted for name in fnmatch.filter(variables, each) or [each]]
        parts = {
            name: _only_table(path, _called(path, tables, name), {*required} - {"table"}, hint)[1]
            for name in wanted
        }
        title = wanted[0] if len(wanted) == 1 else f"{wanted[0]} to {wanted[-1]}"
        table = pd.concat(parts, names=["table", None]).reset_index(0)
    else:
        title, table = _only_table(path, tables, required, hint)
    check_cells(path, *table.shape)
    names = _checked_names(path, f"[{title}]", 0, [*map(str, table.columns)])
    columns = {name: as_text(table.iloc[:, n]) for n, name in enumerate(names)}
    sheet = Sheet(path, dict(columns), [*range(1, len(table) + 1)], f"[{title}]")
    return sheet.only(table.notna().any(axis=1).to_numpy())


def _variable(title: str) -> str:
    return title.partition("(")[0] or title


def _called(path: Path, tables: dict[str, pd.DataFrame], name: str) -> dict[str, pd.DataFrame]:
    variables = {title: _variable(title) for title in tables}
    name = pick(name, dict.fromkeys(variables.values()), f"{path}: table")
    return {title: table for title, table in tables.items() if variables[title] == name}


def _only_table(
    path: Path, tables: dict[str, pd.DataFrame], required: Collection[str], hint: str
) -> tuple[str, pd.DataFrame]:
    """The one that has the required columns. If none are required, the largest."""
    lacking = {title: _lacking([*required], map(str, own)) for title, own in tables.items()}
    if not tables:
        error = MissingColumns(f"{path} holds no table: no data frame, matrix or set of vectors.")
        error.lacking, error.nearly = [], False
        raise error
    if not (titles := [title for title in tables if not lacking[title]]):
        nearest = min(tables, key=lambda title: (len(lacking[title]), -tables[title].size))
        shown = ", ".join(map(str, tables[nearest].columns[:_HEADER_WITHIN]))
        _refuse_header(
            path, lacking[nearest], [*required], f" The nearest table has: {shown}.{hint}"
        )
    if len(titles) > 1 and required:
        raise InputError(
            f"{path}: {', '.join(titles)} all have the columns. Name the one to read at the top of "
            f'columns.toml, as in table = "{_variable(titles[0])}", or list '
            "several there."
        )
    title = max(titles, key=lambda title: tables[title].size)
    return title, tables[title]


def _names_in(cells: Iterable[str]) -> int:
    return sum(any(map(str.isalpha, cell)) for cell in cells)


def _csv_rows(path: Path, lines: list[str], start: int, separator: str) -> _NumberedRows:
    if separator == _SPACES:
        lines = [line.strip().replace("\t", " ") for line in lines]
    reader = csv.reader(
        (f"{line}\n" for line in lines[start:]),
        delimiter=separator,
        strict=True,
        # Only if the header is spaced out too, since a typed answer may begin with a space.
        skipinitialspace=separator == _SPACES or f"{separator} " in lines[start],
    )
    line = start + 1
    try:
        for row in reader:
            yield line, row
            line = start + 1 + reader.line_num
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: {error}. Check that row's quotes.") from None


def _from_workbook(
    path: Path, required: Sequence[str], hint: str, header: Sequence[str]
) -> tuple[str, _NumberedRows]:
    starts, fewest, added = {}, list(required), [[*header]] if header else []
    for title, rows in read_workbook(path, first=_HEADER_WITHIN).items():
        rows = added + rows if rows else rows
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
    rows = (added + read_workbook(path, only=title)[title])[start:]
    # A workbook leaves out a row's last cells if they are empty.
    width = len(rows[0])
    return title, enumerate((r + [""] * (width - len(r)) for r in rows), start + 1 - len(added))


def _checked_names(path: Path, title: str, start: int, first: Sequence[str]) -> list[str]:
    header = [column_name(cell) for cell in first]
    if len(header) > _MAX_COLUMNS:
        raise InputError(f"{path} is over the limit of {_MAX_COLUMNS:,} columns. Remove some.")
    for name, count in Counter(filter(None, header)).items():
        if count > 1:
            raise InputError(
                f"{path}, {line_name(title, start)}: two columns are called {name}. Keep one."
            )
    return header


def _table(path: Path, title: str, numbered: _NumberedRows, log: ReadingLog | None) -> Sheet:
    """The first row is the header."""
    start, first = next(numbered)
    header = _checked_names(path, title, start, first)
    named = max((i for i, name in enumerate(header) if name), default=0) + 1
    rows, lines, odd = [], [], []
    for line, row in numbered:
        # Files that were joined end to end repeat their header.
        if not "".join(row).strip() or (row[1:] == first[1:] and column_name(row[0]) == header[0]):
            continue
        # In a CSV, an extra cell means that the others have shifted. In a workbook it is a note.
        if len(row) < named or (not title and "".join(row[len(header) :]).strip()):
            problem = f"the row has {len(row)} cell(s) for {named} columns"
            odd.append(OddRow(path, line_name(title, line), problem))
            continue
        rows.append(tuple(row))  # The garbage collector would search every list again and again.
        lines.append(line)
    if odd and not (log and are_few(len(odd), len(odd) + len(rows))):
        raise InputError(f"{path}, {odd[0].line}: {odd[0].problem}. Mend that row, or remove it.")
    log = log or ReadingLog()
    log.odd_rows |= dict.fromkeys(odd)
    cells = zip(*rows, strict=False) if rows else [()] * named
    return Sheet(path, dict(zip(header[:named], cells, strict=False)), lines, title, log=log)
