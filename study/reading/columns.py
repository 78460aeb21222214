"""columns.toml: how another tool's names and codes stand for ours."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import ClassVar, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from study.design.settings import Settings, read_toml, validate
from study.errors import InputError, suggestion
from study.paradigm import Records
from study.reading.delimited import Sheet, column_name, parse_number, read_sheet
from study.reading.discovery import COLUMNS_FILE

_EMPTY_ON_A_MISS = ("choice", "outcome", "feedback", "rt")


class ColumnMapping(Settings):
    OURS: ClassVar[Sequence[str]]  # the paradigm's columns: see `_mapping_onto`

    columns: dict[str, str] = Field(default_factory=dict)  # their name, by ours
    constants: dict[str, str | int] = Field(default_factory=dict)
    codes: dict[str, dict[str, str | int]] = Field(default_factory=dict)  # our code, by theirs
    miss: list[str | int | float] = Field(default_factory=list)
    counted_from_zero: list[str] = Field(default_factory=list)
    rt_unit: Literal["s", "ms"] = "s"
    ignore: list[str] = Field(default_factory=list)  # our names that mean something else there
    skip_rows_without: str = ""

    @model_validator(mode="after")
    def _check(self) -> Self:
        for table in ("columns", "constants", "codes", "counted_from_zero"):
            for name in sorted(set(getattr(self, table)) - set(self.OURS)):
                if name in type(self).model_fields:
                    raise ValueError(f"{name} is under [{table}]. Move it to the top of the file.")
                raise ValueError(
                    f"{table}.{name} is not one of our columns.{suggestion(name, self.OURS)} "
                    f"Left of the = goes one of: {', '.join(self.OURS)}."
                )
        for name in self.columns.keys() & self.constants.keys():
            raise ValueError(f"{name} is under both [columns] and [constants]. Remove one.")
        for name in self.codes.keys() & set(self.counted_from_zero):
            raise ValueError(f"{name} has codes and is counted_from_zero too. Remove one.")
        sources = [column_name(name) for name in self.columns.values()]
        for name in (name for name in sources if sources.count(name) > 1):
            raise ValueError(f"columns: {name} stands for two of our columns. Change one.")
        for name, codes in self.codes.items():
            keys = [_key(code) for code in codes]
            keys += {_key(code) for code in self.miss} if name == "choice" else ()
            if len(set(keys)) < len(keys):
                raise ValueError(f"codes.{name} has a code twice, or one of miss. Remove one.")
        return self

    def source(self, ours: str) -> str:
        return column_name(self.columns.get(ours, ours))


def _key(code: object) -> str | float:
    """Equal for G and g, and for 1 and 1.0."""
    number = parse_number(str(code))
    return number if math.isfinite(number) else str(code).strip().casefold()


@cache
def _mapping_onto(ours: tuple[str, ...]) -> type[ColumnMapping]:
    class Mapping(ColumnMapping):
        OURS = ours

    return Mapping


def read_mapped_sheet(path: Path, records: Records, *, may_be_torn: bool = False) -> Sheet:
    """In our names, codes and units, by the columns.toml beside the file if there is one."""
    source, required = path.with_name(COLUMNS_FILE), records.required
    if not source.is_file():
        hint = f" If it holds trials under other names, list them in a {COLUMNS_FILE} beside it."
        return read_sheet(path, required, may_be_torn=may_be_torn, hint=hint)
    mapping = validate(_mapping_onto(records.row._fields), read_toml(source), source)
    needed = [*required, *mapping.columns, *mapping.codes, *mapping.counted_from_zero]
    needed += ["rt"] if mapping.rt_unit == "ms" else []
    theirs = [mapping.source(name) for name in needed if name not in mapping.constants]
    theirs += [column_name(mapping.skip_rows_without)] if mapping.skip_rows_without else []
    hint = f" Check the names in {source}."
    sheet = read_sheet(path, list(dict.fromkeys(theirs)), may_be_torn=may_be_torn, hint=hint)
    sheet = _renamed(_trial_rows(sheet, mapping), mapping)
    for name in required:
        if name not in sheet.columns:
            raise InputError(f"{source}: no column is left for {name}. Add it under [columns].")
    _empty_the_misses(sheet, mapping)
    for name, codes in mapping.codes.items():
        sheet.columns[name] = _decoded(sheet, name, codes, source)
    for name in set(mapping.counted_from_zero):
        sheet.columns[name] = _counted_from_one(sheet, name, source)
    if mapping.rt_unit == "ms":
        sheet.columns["rt"] = _in_seconds(sheet, source)
    return sheet


def _trial_rows(sheet: Sheet, mapping: ColumnMapping) -> Sheet:
    if not mapping.skip_rows_without:
        return sheet
    marks = sheet.numbers_or_infinity(column_name(mapping.skip_rows_without))
    kept = np.flatnonzero(~np.isnan(marks)).tolist()
    return replace(
        sheet,
        columns={name: [cells[row] for row in kept] for name, cells in sheet.columns.items()},
        lines=[sheet.lines[row] for row in kept],
    )


def _renamed(sheet: Sheet, mapping: ColumnMapping) -> Sheet:
    taken = {column_name(name) for name in (*mapping.columns.values(), *mapping.ignore)}
    columns = {name: cells for name, cells in sheet.columns.items() if name not in taken}
    columns |= {name: sheet.columns[mapping.source(name)] for name in mapping.columns}
    for name, value in mapping.constants.items():
        columns[name] = [str(value).replace("{file}", sheet.path.stem)] * len(sheet.lines)
    return replace(sheet, columns=columns, labels=mapping.columns)


def _empty_the_misses(sheet: Sheet, mapping: ColumnMapping) -> None:
    """Only on the rows of misses: a 0 that means no key also means withheld feedback."""
    codes = {_key(code) for code in mapping.miss}
    choices = sheet.text("choice")
    misses = {cell for cell in set(choices) if not cell or _key(cell) in codes}
    for name in sheet.columns.keys() & _EMPTY_ON_A_MISS:
        meant = {_key(code) for code in mapping.codes.get(name, ())}
        sheet.columns[name] = [
            "" if choice in misses and _key(cell) in codes - meant else cell
            for choice, cell in zip(choices, sheet.columns[name], strict=True)
        ]


def _decoded(sheet: Sheet, name: str, codes: dict[str, str | int], source: Path) -> list[str]:
    known = {_key(theirs): str(ours) for theirs, ours in codes.items()}
    cells, ours = sheet.text(name), {}
    for cell in dict.fromkeys(cells):
        if _key(cell) not in known and not math.isnan(parse_number(cell)):
            sheet.refuse(
                cells.index(cell),
                f"{sheet.label(name)} is {cell[:40]!r}, which is not one of {', '.join(codes)}. "
                f"Mend it, or add it to [codes.{name}] or to miss in {source}.",
            )
        ours[cell] = known.get(_key(cell), "")
    return [ours[cell] for cell in cells]


def _counted_from_one(sheet: Sheet, name: str, source: Path) -> list[str]:
    counts = sheet.whole_numbers(name, 0, 10**9, "a whole number from 0 up")
    # A file may well hold only a later task.
    if name != "task" and len(counts) and counts.min() > 0:
        raise InputError(
            f"{sheet.path}: {sheet.label(name)} is never 0. "
            f"Take {name} out of counted_from_zero in {source}."
        )
    return [str(int(count) + 1) for count in counts.tolist()]


def _in_seconds(sheet: Sheet, source: Path) -> list[str]:
    times = sheet.numbers("rt")
    if (times > 0).any() and np.nanmax(times) < 60:
        raise InputError(
            f"{sheet.path}: every {sheet.label('rt')} is under 60, so they look like seconds. "
            f"Remove rt_unit from {source}."
        )
    fractional = times % 1 > 0
    if (times[fractional] < 60).all():  # Only the 1,234s among whole numbers have a fraction.
        sheet.refuse_cells("rt", fractional, "in milliseconds, with no mark between thousands")
    return ["" if math.isnan(time) else repr(time / 1000) for time in times.tolist()]
