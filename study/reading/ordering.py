"""Which trial came when, and rows that claim the same place."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from study.arrays import Integers
from study.reading.sheet import Mask, Sheet, code_key

# Columns that columns.toml adds, to sort by. No file's column has a space in its name.
SORT_BY = "sort by "
RESTARTS = (
    " If the count starts again in each block, name the column of blocks in columns.toml, or put "
    "rows_in_order = true there."
)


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
    place = f" of {sheet.file(first[row])}" * (sheet.file(first[row]) != sheet.file(row))
    problem = f"participant {people[row]}{which} is on {sheet.line(first[row])}{place} too. "
    if unlike is None:
        sheet.refuse_odd("", repeated, f"{problem}Remove one.")
    sheet.refuse(row, f"{problem}Remove or renumber one.{hint}")


def numbered(sheet: Sheet, counted_within: str) -> Sheet:
    """With the `order` that columns.toml describes, and a `trial` if the files have none to use."""
    if not (names := [name for name in sheet.columns if name.startswith(SORT_BY)]):
        return sheet
    people, keys = _codes(sheet, "participant"), [sheet.numbers(name) for name in names]
    for name, key in zip(names, keys, strict=True):
        sheet.refuse_cells(name, np.isnan(key), "a number")
    refuse_repeats(
        sheet,
        np.array(sheet.text("participant"), object),
        {sheet.labels[name]: np.array(sheet.text(name), object) for name in names},
        " Or add the column that tells them apart to order_by in columns.toml.",
    )
    columns = {name: cells for name, cells in sheet.columns.items() if name not in names}
    columns["order"] = _cells(ranks(people, *keys))
    groups = group_numbers(people, _codes(sheet, counted_within))
    if "trial" not in columns or repeats(groups, _codes(sheet, "trial")).any():
        columns["trial"] = _cells(ranks(groups, *keys))
    return replace(sheet, columns=columns)


def _codes(sheet: Sheet, column: str) -> Integers:
    codes, cells = pd.factorize(np.array(sheet.text(column), object))
    return pd.factorize(np.array([code_key(cell) for cell in cells], object))[0][codes]


def _cells(numbers: Integers) -> Sequence[str]:
    return [str(number) for number in numbers.tolist()]
