"""Which trial came when, and rows that claim the same place."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from study.arrays import Integers, Mask
from study.reading.cells import person_numbers
from study.reading.labels import label_codes
from study.reading.sheet import Sheet

# Columns that columns.toml adds, to sort by. No file's column has a space in its name.
SORT_BY = "sort by "
BY_ROW, BY_FILE = SORT_BY, f"{SORT_BY}the file"
_FILES = (
    " If these are one person's sessions, list the files' names, or parts of them, at the top of "
    'columns.toml in the order in which they were run, as in files_in_order = ["pre", "post"], or '
    'say where the names number them, as in file_name = "*_day{session}".'
)
_TWO_PEOPLE = (
    " If these are two people, put participant_within in columns.toml, with the column of their "
    'groups, or with "{file}" if IDs start again in each file.'
)
NO_COUNTER = (
    " If nothing counts the trials, and the rows are in their order, put rows_in_order = true at "
    "the top of columns.toml."
)
RESTARTS = (
    " If the count starts again in each block or session, name that column in columns.toml, or put "
    "rows_in_order = true there."
)
# Blocks come first: if they alone tell the trials apart, they are numbered through the session.
_RESTARTS_IN = ("block", "task", "phase", "condition")
_OUTER_FIRST = ("condition", "task", "phase", "block")
_SAY_SO = "put rows_in_order = true in columns.toml if the rows are in the order of the trials"


def group_numbers(*keys: np.ndarray) -> Integers:
    """For each row, the number of its combination of keys, counted from 0 as they appear."""
    groups = pd.factorize(keys[0])[0]
    for key in keys[1:]:
        codes, distinct = pd.factorize(key)
        groups = pd.factorize(groups * len(distinct) + codes)[0]
    return groups


def first_rows(*keys: np.ndarray) -> Integers:
    """For each row, the first one that has the same keys."""
    groups = group_numbers(*keys)
    return np.unique(groups, return_index=True)[1][groups]


def repeats(*keys: np.ndarray) -> Mask:
    return first_rows(*keys) != np.arange(len(keys[0]))


def ranks(groups: Integers, *keys: np.ndarray) -> Integers:
    """Each row's place in its group, from 1, when sorted by the first key, then the next."""
    in_turn = np.lexsort((*reversed(keys), groups))
    places = np.empty_like(in_turn)
    places[in_turn] = np.arange(len(places)) - np.searchsorted(groups[in_turn], groups[in_turn]) + 1
    return places


def refuse_repeats(
    sheet: Sheet, people: np.ndarray, keys: Mapping[str, np.ndarray], hint: str = ""
) -> None:
    first = first_rows(people, *keys.values())
    if not (repeated := first != np.arange(len(first))).any():
        return
    rows = np.flatnonzero(repeated).tolist()
    columns = sheet.columns.values()
    unlike = next((r for r in rows if any(own[r] != own[first[r]] for own in columns)), None)
    row = rows[0] if unlike is None else unlike
    which = "".join(f", {name} {values[row]}" for name, values in keys.items())
    file, line = sheet.place(first[row])
    if file != sheet.file(row):
        line, hint = f"{line} of {file}", _FILES
    problem = f"participant {people[row]}{which} is on {line} too. "
    if unlike is None:
        sheet.refuse_odd("", repeated, f"{problem}Remove one.")
    sheet.refuse(row, f"{problem}Remove or renumber one.{hint}{_TWO_PEOPLE}")


def _refuse_several_files(sheet: Sheet, person: Integers) -> None:
    """For when only the rows give the order. A file's name does not: post sorts before pre."""
    files, first = sheet.file_numbers(), first_rows(person)
    for row in np.flatnonzero(files != files[first])[:1]:
        sheet.refuse(
            row,
            f"participant {sheet.text('participant')[row]} is in {sheet.file(first[row])} too, and "
            f"nothing says which file came first.{_FILES}{_TWO_PEOPLE}",
        )


def numbered(sheet: Sheet, counted_within: str) -> Sheet:
    """With the `order` that columns.toml describes, and a `trial` if the files have none to use."""
    if not (names := [name for name in sheet.columns if name.startswith(SORT_BY)]):
        return sheet
    people, keys = person_numbers(sheet), [sheet.numbers(name) for name in names]
    sessions = ["session"] if _has_sessions(sheet) else []
    sittings = group_numbers(people, *map(sheet.numbers, sessions))
    for name, key in zip(names, keys, strict=True):
        sheet.refuse_cells(name, np.isnan(key), "a number")
    columns = {name: cells for name, cells in sheet.columns.items() if name not in names}
    if BY_ROW in names:
        _refuse_copied_rows(replace(sheet, columns=columns), sittings)
        if names == [BY_ROW]:
            _refuse_several_files(sheet, sittings)
    keys = [*map(sheet.numbers, sessions), *keys]
    refuse_repeats(
        sheet,
        np.array(sheet.text("participant"), object),
        {sheet.labels.get(n, n): np.array(sheet.text(n), object) for n in (*sessions, *names)},
        " Or list the columns that give the order as order_by in columns.toml, or put "
        "rows_in_order = true there.",
    )
    columns["order"] = [*map(str, ranks(people, *keys).tolist())]
    groups = group_numbers(people, _codes(sheet, counted_within))
    if "trial" not in columns or repeats(groups, _codes(sheet, "trial")).any():
        columns["trial"] = [*map(str, ranks(groups, *keys).tolist())]
    labels = {name: label for name, label in sheet.labels.items() if name not in names}
    return replace(sheet, columns=columns, labels=labels)


def _has_sessions(sheet: Sheet) -> bool:
    return "session" in sheet.ours and bool(np.isfinite(sheet.numbers_or_infinity("session")).all())


def _refuse_copied_rows(sheet: Sheet, people: Integers) -> None:
    """If a trial's number comes again only where its whole row does, those rows are copies."""
    if "trial" not in sheet.columns or sheet.allow_copies:
        return
    parts = (_codes(sheet, name) for name in ("trial", "task", "phase", "block", "condition"))
    first = first_rows(people, *parts)
    copies = first != np.arange(len(first))
    rows, columns = np.flatnonzero(copies).tolist(), sheet.columns.values()
    if rows and all(own[row] == own[first[row]] for row in rows for own in columns):
        file, line = sheet.place(first[rows[0]])
        sheet.refuse_odd("", copies, f"the row repeats {line} of {file}. Remove the copies.")


def _codes(sheet: Sheet, column: str) -> Integers:
    return label_codes(sheet.text(column))[0]


def session_order(sheet: Sheet, columns: dict[str, np.ndarray], counter: str) -> Integers:
    """Each trial's place, from 1, by a counter that may start again in each session or block."""
    person = pd.factorize(columns["participant"])[0]
    if "session" not in columns:
        return _order_within(sheet, columns, counter, person)
    session = columns["session"]
    within = _order_within(sheet, columns, counter, group_numbers(person, session))
    return ranks(person, session, within)


def _order_within(
    sheet: Sheet, columns: dict[str, np.ndarray], counter: str, person: Integers
) -> Integers:
    """`person` tells each of someone's sessions apart."""
    people, count = columns["participant"], columns[counter]
    parts = _restarts(person, count, {n: columns[n] for n in _RESTARTS_IN if n in columns})
    keys = {name: columns[name] for name in _OUTER_FIRST if name in parts}
    session = {"session": columns["session"]} if "session" in columns else {}
    refuse_repeats(sheet, people, session | keys | {counter: count}, RESTARTS)
    if not keys:
        return ranks(person, count)
    by_rows = ranks(person, np.arange(len(person)))
    which = " and ".join(keys)
    numbers = [pd.to_numeric(own, errors="coerce").astype(float) for own in keys.values()]
    if set(keys) - {"block"} in ({"task"}, {"phase"}, set()) and not np.isnan(numbers).any():
        order = ranks(person, *numbers, count)
        if unlike := len(set(person[order != by_rows].tolist())):
            sheet.log.remark(
                f"{counter} starts again in each {which}, which were taken in the order of their "
                f"numbers. For {unlike:,} of the participants the rows are in another order: "
                f"{_SAY_SO}"
            )
        return order
    order = ranks(person, first_rows(person, *keys.values()), count)
    _refuse_several_files(sheet, person)
    if (doubt := order != by_rows).any():
        sheet.refuse(
            int(doubt.argmax()),
            f"{counter} starts again in each {which}, and the rows do not show which came first. "
            f"Name a column that runs through the session as order, or {_SAY_SO}.",
        )
    sheet.log.remark(
        f"{counter} starts again in each {which}, which were taken in the order of the rows. If "
        "the rows have been sorted, name a column that runs through the session as order"
    )
    return order


def _restarts(person: Integers, count: Integers, parts: dict[str, np.ndarray]) -> tuple[str, ...]:
    """The fewest columns in which the counter starts again that leave the fewest repeats."""
    best: tuple[str, ...] = ()
    fewest = repeats(person, count).sum()
    for names in (each for size in range(len(parts)) for each in combinations(parts, size + 1)):
        if not fewest:
            break
        runs = group_numbers(person, *(parts[name] for name in names))
        if (left := repeats(runs, count).sum()) < fewest and _start_alike(person, runs, count):
            best, fewest = names, left
    return best


def _start_alike(person: Integers, runs: Integers, count: Integers) -> bool:
    """Otherwise one mistyped number in interleaved tasks would pass for a counter for each."""
    each = pd.DataFrame({"person": person, "count": count}).groupby(runs).min()
    each = each[each.duplicated("person", keep=False)]
    later = each["count"] > each.groupby("person")["count"].transform("min")
    return bool(later.sum() <= (len(each) - each["person"].nunique()) / 2)
