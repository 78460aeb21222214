"""Step 3 of reading: a lab's own sheet in our names, codes and units, by its columns.toml."""

import math
import re
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from study.errors import InputError
from study.formats import DataFormat
from study.reading.cells import id_in, person_numbers
from study.reading.composing import composed, with_file_name
from study.reading.discovery import COLUMNS_FILE
from study.reading.labels import code_key, label_key, meant_by
from study.reading.levels import levels
from study.reading.log import ReadingLog
from study.reading.mapping import ColumnMapping
from study.reading.numbers import parse_number, placeholders
from study.reading.odd_rows import without_odd_rows
from study.reading.ordering import BY_FILE, BY_ROW, NO_COUNTER, SORT_BY
from study.reading.sheet import Sheet, column_name

_EMPTY_ON_A_MISS = ("choice", "outcome", "feedback", "rt", "correct", "reward", "feedback_shown")
_SEVERAL = re.compile(r"\[(.*,.*)]")


def mapped(sheet: Sheet, mapping: ColumnMapping | None, form: DataFormat) -> Sheet:
    if not mapping:
        return sheet
    source = sheet.path.with_name(COLUMNS_FILE)
    sheet = _renamed(_trial_rows(with_file_name(sheet, mapping), mapping), mapping)
    for name in form.required:
        if name not in sheet.columns and not mapping.works_out(name):
            raise InputError(f"{source}: no column is left for {name}. Add it under [columns].")
    if mapping.participant_within:
        sheet = _told_apart(sheet, mapping, source)
    return without_odd_rows(sheet, partial(_converted, mapping, source, form))


def _told_apart(sheet: Sheet, mapping: ColumnMapping, source: Path) -> Sheet:
    """Participant 1 of the group a becomes a-1."""
    if (column := mapping.our_name(mapping.participant_within)) == "{file}":
        groups = [sheet.path.stem] * len(sheet.lines)
    elif column in sheet.columns:
        cells = sheet.text(column)
        found = levels(column, cells, person_numbers(sheet), ReadingLog(), sheet.place)
        groups = [level or cell for level, cell in zip(found, cells, strict=True)]
    else:
        raise InputError(
            f"{sheet.path} has no column {column}. Mend participant_within in {source}."
        )
    if "" in groups:
        sheet.refuse(groups.index(""), f"{sheet.label(column)} is empty. Fill in the group.")
    pairs = zip(groups, sheet.text("participant"), strict=True)
    ids = [f"{group}-{id_in(cell)}" if cell else "" for group, cell in pairs]
    return replace(sheet, columns=sheet.columns | {"participant": ids})


def _trial_rows(sheet: Sheet, mapping: ColumnMapping) -> Sheet:
    kept = np.ones(len(sheet.lines), bool)
    if marks := {column_name(name) for name in mapping.skip_rows_without if name}:
        # A loop's counter stands for those of the other loops that are listed with it.
        marks.update(*(own for own in map(mapping.sources, mapping.columns) if marks & set(own)))
        kept &= np.any([sheet.filled(name) for name in marks], axis=0)
    for name, values in mapping.skip_rows.items():
        cells = sheet.text(column_name(name))
        skipped = {cell for value in values for cell in meant_by(value, set(cells))}
        kept &= np.array([cell not in skipped for cell in cells], bool)
    trials, (group, *_) = sheet.only(kept), mapping.sources("condition")
    if trials.lines and any(sheet.text(group)) and not any(trials.text(group)):
        sheet.log.remark(f"{group} is only on rows that are skipped. Fill it in on a trial's row")
    return trials


def _renamed(sheet: Sheet, mapping: ColumnMapping) -> Sheet:
    taken = {source for name in mapping.columns for source in mapping.sources(name)}
    taken |= {*map(column_name, mapping.ignore), *mapping.worked_out}
    columns = {name: cells for name, cells in sheet.columns.items() if name not in taken}
    labels = {name: " or ".join(theirs) for name, theirs in mapping.columns.items()}
    for name in mapping.columns:
        if mapping.made_of(name):
            columns[name] = composed(sheet, name, mapping.columns[name][0])
            continue
        sources = mapping.sources(name)
        if len(sources) == 1:
            columns[name] = sheet.columns[sources[0]]
            continue
        filled = _which_is_filled(sheet, name, sources)
        columns[name] = [sheet.columns[sources[n]][row] for row, n in enumerate(filled)]
        if name == mapping.task_from:
            columns["task"] = [
                str(n + 1) if cell.strip() else ""
                for n, cell in zip(filled, columns[name], strict=True)
            ]
    for name, value in mapping.constants.items():
        columns[name] = [str(value).replace("{file}", sheet.path.stem)] * len(sheet.lines)
    if mapping.files_in_order:
        columns[BY_FILE] = [str(_place_of(sheet.path, mapping.files_in_order))] * len(sheet.lines)
        labels[BY_FILE] = "file"
    for name in mapping.order_by:
        columns[SORT_BY + name], labels[SORT_BY + name] = sheet.columns[column_name(name)], name
    if mapping.rows_in_order or _follows_loops(sheet, mapping, columns):
        columns[BY_ROW], labels[BY_ROW] = [str(n) for n in range(len(sheet.lines))], "row"
    elif mapping.files_in_order and not mapping.order_by:
        if not (counter := next((name for name in ("order", "trial") if name in columns), "")):
            raise InputError(f"{sheet.path}: there is no column order or trial.{NO_COUNTER}")
        columns[SORT_BY + counter], labels[SORT_BY + counter] = columns[counter], counter
    named = {*mapping.columns, *mapping.constants, *mapping.codes, *mapping.in_file_name}
    return replace(
        sheet,
        columns=columns,
        labels=labels,
        within_people=[*map(mapping.our_name, mapping.within_people)],
        allow_copies=mapping.allow_copies,
        stated=frozenset(named | {"correct"} if mapping.derive else named - {"correct"}),
    )


def _place_of(file: Path, names: list[str]) -> int:
    """By the longest that its name holds, since day10 holds day1 too."""
    if not (found := [name for name in names if name.casefold() in file.name.casefold()]):
        raise InputError(f"{file} is not among files_in_order in {COLUMNS_FILE}. Add its name.")
    return names.index(max(found, key=len))


def _which_is_filled(sheet: Sheet, ours: str, sources: list[str]) -> list[int]:
    filled = np.array([sheet.filled(name) for name in sources])
    for row in np.flatnonzero(filled.sum(axis=0) > 1).tolist():
        both = [name for name, own in zip(sources, filled, strict=True) if own[row]]
        if len({code_key(sheet.columns[name][row]) for name in both}) > 1:
            sheet.refuse(
                row,
                f"{' and '.join(both)} are both filled in, and differ, so {ours} could be either. "
                f"In {COLUMNS_FILE}, list only columns that are never filled together.",
            )
    return filled.argmax(axis=0).tolist()


def _follows_loops(sheet: Sheet, mapping: ColumnMapping, columns: dict) -> bool:
    """With a counter for each loop, only the rows say which loop came first."""
    if len(loops := mapping.sources("trial")) < 2 or mapping.order_by or "order" in columns:
        return False
    for name in loops:
        rows = np.flatnonzero(sheet.filled(name))
        counts = sheet.numbers_or_infinity(name)[rows]
        for step in np.flatnonzero((counts[1:] <= counts[:-1]) & (counts[1:] > 1))[:1]:
            sheet.refuse(
                rows[step + 1],
                f"{name} goes back, so the rows are not in the order of the trials. Use the file "
                f"as it was saved, or name a column of times as order_by in {COLUMNS_FILE}.",
            )
    return True


def _converted(mapping: ColumnMapping, source: Path, form: DataFormat, sheet: Sheet) -> Sheet:
    sheet = replace(sheet, columns=dict(sheet.columns))
    if mapping.several_presses:
        _keep_one_press(sheet, 0 if mapping.several_presses == "first" else -1)
    _empty_the_misses(sheet, mapping)
    for name, codes in mapping.codes.items():
        sheet.columns[name] = _decoded(sheet, name, codes, source)
    for name in set(mapping.counted_from_zero):
        sheet.columns[name] = _counted_from_one(sheet, name, source)
    if mapping.rt_unit == "ms":
        sheet.columns["rt"] = _in_seconds(sheet, source)
        if form.any_options and "deadline" in sheet.columns:
            sheet.columns["deadline"] = _deadlines_in_seconds(sheet)
    # With any number of options, the outcome waits until that number is known.
    if mapping.derive == "choice" or (mapping.derive and not form.any_options):
        sheet.columns[mapping.derive] = _derived(sheet, mapping.derive)
        del sheet.columns["correct"]
    return sheet


def _keep_one_press(sheet: Sheet, place: int) -> None:
    for name in sheet.columns.keys() & {"choice", "rt"}:
        sheet.columns[name] = [
            f"[{found[1].split(',')[place].strip()}]" if (found := _SEVERAL.fullmatch(c)) else c
            for c in sheet.text(name)
        ]


def _empty_the_misses(sheet: Sheet, mapping: ColumnMapping) -> None:
    """Only on the rows of misses: a 0 that means no key also means withheld feedback."""
    if not (codes := {code_key(code) for code in mapping.miss}):
        return
    response = "correct" if mapping.derive == "choice" else "choice"
    choices = sheet.text(response)
    misses = {cell for cell in set(choices) if not cell or code_key(cell) in codes}
    for name in sheet.columns.keys() & {response, *_EMPTY_ON_A_MISS}:
        unmeant = codes - {code_key(code) for code in mapping.codes.get(name, ())}
        sheet.columns[name] = [
            "" if choice in misses and code_key(cell) in unmeant else cell
            for choice, cell in zip(choices, sheet.columns[name], strict=True)
        ]


def _decoded(sheet: Sheet, name: str, codes: dict, source: Path) -> list[str]:
    known = {code_key(theirs): str(ours) for theirs, ours in codes.items()}
    exact = {label_key(theirs): str(ours) for theirs, ours in codes.items()}
    cells = sheet.text(name)
    ours = {cell: exact.get(label_key(cell), known.get(code_key(cell))) for cell in set(cells)}
    if odd := {c for c in ours if ours[c] is None and not math.isnan(parse_number(c))}:
        rows = np.array([cell in odd for cell in cells])
        problem = (
            f"{sheet.holds(name, int(rows.argmax()))}, which is not one of {', '.join(codes)}. "
            f"Mend it, or add it to [codes.{name}] or to miss in {source}."
        )
        if any(map(_SEVERAL.fullmatch, odd)):
            problem += ' For lists of keys, add several_presses = "first".'
        sheet.refuse_odd(name, rows, problem)
    return [ours[cell] or "" for cell in cells]


def _counted_from_one(sheet: Sheet, name: str, source: Path) -> list[str]:
    optional = name in _EMPTY_ON_A_MISS
    counts = sheet.whole_numbers(name, 0, 10**9, "a whole number from 0 up", optional=optional)
    # A file may well hold only a later task.
    if name != "task" and (counts > 0).any() and not (counts == 0).any():
        raise InputError(
            f"{sheet.path}: {sheet.label(name)} is never 0. "
            f"Take {name} out of counted_from_zero in {source}."
        )
    return ["" if math.isnan(count) else str(int(count) + 1) for count in counts.tolist()]


def _in_seconds(sheet: Sheet, source: Path) -> list[str]:
    """A code such as 9999, or no number, stays as it is, for the reader of RTs to count."""
    times = sheet.numbers_or_infinity("rt")
    times[placeholders(times) & (times > 0)] = np.inf
    timed = times[np.isfinite(times) & (times > 0)]
    if len(timed) and timed.max() < 60:
        raise InputError(
            f"{sheet.path}: every {sheet.label('rt')} is under 60, so they look like seconds. "
            f"Remove rt_unit from {source}."
        )
    person = person_numbers(sheet)
    fast, slow = (np.bincount(person, own) for own in ((times > 0) & (times < 60), times >= 60))
    for row in np.flatnonzero(((fast > 1) & (slow == 0))[person] & (times > 0))[:1]:
        cure = "If this participant's are in seconds, multiply by 1000."
        sheet.refuse(row, f"{sheet.holds('rt', row)}, among others' in milliseconds. {cure}")
    fractional = np.isfinite(times) & (times != np.floor(times))
    # Only the 1,234s among whole numbers have a fraction.
    if fractional.any() and (times[fractional] < 60).all():
        row = int(fractional.argmax())
        expected = "in milliseconds, with no mark between thousands"
        sheet.refuse(row, f"{sheet.holds('rt', row)}. It must be {expected}.")
    pairs = zip(times.tolist(), sheet.columns["rt"], strict=True)
    return [repr(time / 1000) if math.isfinite(time) else cell for time, cell in pairs]


def _deadlines_in_seconds(sheet: Sheet) -> list[str]:
    """No deadline is as short as 60 ms, so any up to 60 is in seconds already."""
    pairs = zip(sheet.numbers_or_infinity("deadline").tolist(), sheet.text("deadline"), strict=True)
    return [repr(time / 1000) if 60 < time < math.inf else cell for time, cell in pairs]


def _derived(sheet: Sheet, name: str) -> list[str]:
    """Of two options, either follows from the other and from whether the choice was right."""
    other = "outcome" if name == "choice" else "choice"
    known = sheet.whole_numbers(other, 1, 2, "1 or 2: see [codes]", optional=True)
    correct = sheet.whole_numbers("correct", 0, 1, "0 or 1: see [codes]", optional=True)
    derived = np.where(np.isnan(correct), np.nan, np.where(correct == 1, known, 3 - known))
    return ["" if math.isnan(code) else str(int(code)) for code in derived.tolist()]
