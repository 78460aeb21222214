"""What each trial of observed data offered: how many options, which items, and which was best."""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from study.arrays import Floats, Integers, Mask
from study.best_options import best_of
from study.design.base import MOST_OPTIONS
from study.errors import InputError
from study.reading.labels import NO_LABEL, label_codes, label_key, spelt
from study.reading.numbers import parse_number
from study.reading.ordering import group_numbers
from study.reading.sheet import Sheet

ITEMS, REWARDS, WORTHS = (
    tuple(f"{stem}{n + 1}" for n in range(MOST_OPTIONS)) for stem in ("item", "reward", "worth")
)
FURTHER = re.compile(r"(item|reward|worth)\d+|reward|options|deadline|watched|feedback_shown")
_ENOUGH_TO_TELL = 50  # answers, to show that a task had fewer options than another


def numbered_columns(names: Iterable[str], stem: str) -> list[str]:
    """Such as item1, item2 and item3."""
    found = [name for name in names if re.fullmatch(rf"{stem}[1-9]\d{{0,3}}", name)]
    return sorted(found, key=lambda name: int(name.removeprefix(stem)))


def count_places(sheet: Sheet) -> int:
    """The most options that any trial has: as the columns say, or else as the answers show."""
    counts = {}
    for stem in ("item", "reward", "worth"):
        if names := numbered_columns(sheet.ours, stem):
            if not 2 <= len(names) <= MOST_OPTIONS or names[-1] != f"{stem}{len(names)}":
                raise InputError(
                    f"{sheet.path}: there is {', '.join(names[:12])}. Give one such column for "
                    f"each of 2 to {MOST_OPTIONS} options, from {stem}1 with no gap. If they mean "
                    "something else, list them as ignore in columns.toml."
                )
            counts[stem] = len(names)
    if len(set(counts.values())) > 1:
        have = " and ".join(f"{stem}1 to {stem}{count}" for stem, count in counts.items())
        raise InputError(f"{sheet.path}: there are {have}. Give each for every option.")
    if counts:
        return max(counts.values())
    return int(_stated(sheet).max()) if "options" in sheet.ours else places_answered(sheet)


def _stated(sheet: Sheet, most: int = MOST_OPTIONS) -> Integers:
    expected = f"the number of options, from 2 to {most}"
    return sheet.whole_numbers("options", 2, most, expected).astype(int)


def places_answered(sheet: Sheet) -> int:
    """A third option is told from a slip, or a code for a miss, by being used as the others are."""
    if 3 not in map(parse_number, set(sheet.columns["choice"])):
        return 2
    choice, outcome = (sheet.numbers_or_infinity(name) for name in ("choice", "outcome"))
    timed = sheet.numbers_or_infinity("rt") > 0
    choice = choice[timed] if timed.mean() > 0.5 else choice
    rewarded = "reward" in sheet.ours
    for place in range(3, MOST_OPTIONS + 2):
        if rewarded or np.isnan(outcome).all():
            used = (choice == place).sum() >= max(3, len(choice) / 200)
        else:
            used = (choice == place).any() and (outcome == place).sum() >= 3
        if not used:
            return place - 1
    return 2  # More than the limit, which the reader of choices then says.


def names_in(sheet: Sheet, column: str) -> np.ndarray:
    """Each spelt in one way, and "" for none."""
    codes, spellings = label_codes(sheet.text(column))
    names = ["" if label_key(name) in NO_LABEL else name for name in map(spelt, spellings)]
    return np.array(names, object)[codes]


def read_items(sheet: Sheet, places: int) -> np.ndarray | None:
    """(trials, places). An item is spelt alike in every place."""
    if "item1" not in sheet.ours:
        return None
    cells = [cell for name in ITEMS[:places] for cell in sheet.columns[name]]
    items = names_in(Sheet(sheet.path, {"all": cells}, []), "all").reshape(places, -1).T
    items[np.isin(items, ["None", "none"])] = ""
    sheet.refuse_cells("item1", (items == "").all(axis=1), "the name of what was on offer")
    return items


def with_places_for_items(sheet: Sheet, items: np.ndarray) -> Sheet:
    """A choice or an outcome may name the item, and not its place."""
    columns = dict(sheet.columns)
    for name in (name for name in ("choice", "outcome") if name in columns):
        numbers = sheet.numbers_or_infinity(name)
        given, are_places = ~np.isnan(numbers), np.isin(numbers, range(1, items.shape[1] + 1))
        if are_places[given].all():
            continue
        keys = label_codes([*sheet.text(name), *items.ravel()])[0]
        same = keys[len(items) :].reshape(items.shape) == keys[: len(items), None]
        if (named := same.any(axis=1) & given).sum() > are_places.sum():
            sheet.refuse_cells(name, given & ~named, "one of the items on offer")
            columns[name] = np.where(named, (same.argmax(axis=1) + 1).astype(str), "").tolist()
    return replace(sheet, columns=columns)


def read_offered(
    sheet: Sheet, places: int, items: np.ndarray | None, parts: Iterable[np.ndarray]
) -> Mask:
    """(trials, places). `parts` are the condition and the task, by which options may differ."""
    if items is not None:
        return items != ""
    if "options" in sheet.ours:
        return np.arange(places) < _stated(sheet, places)[:, None]
    if places == 2:
        return np.ones((len(sheet.lines), 2), bool)
    if "worth1" in sheet.ours:
        return np.column_stack([sheet.filled(name) for name in WORTHS[:places]])
    part = group_numbers(*parts)
    choice, outcome = (sheet.numbers_or_infinity(name) for name in ("choice", "outcome"))
    uses = [np.bincount(part, (choice == n) | (outcome == n)) for n in range(1, places + 1)]
    used, answers = np.column_stack(uses), np.bincount(part, np.isfinite(choice))[:, None]
    # One stray key is no option.
    offered = (used >= np.maximum(1, answers / 200)) | (answers < _ENOUGH_TO_TELL)
    offered[offered.sum(axis=1) < 2] = True
    if not offered.all():
        counts = " or ".join(map(str, np.unique(offered.sum(axis=1))))
        sheet.log.remark(
            f"tasks or conditions were taken to have {counts} options, from those that were used. "
            "If that is not so, give options in columns.toml"
        )
    return offered[part]


def read_worths(sheet: Sheet, offered: Mask) -> Floats | None:
    """(trials, places), and NaN where nothing was offered."""
    if "worth1" not in sheet.ours:
        return None
    worths = np.column_stack([sheet.numbers(name) for name in WORTHS[: offered.shape[1]]])
    return np.where(offered, worths, np.nan)


def good_options(sheet: Sheet, choice: Floats, offered: Mask, part: Integers) -> Floats | None:
    """1 or 0 as each option's worth, if `correct` shows that several were always the good ones."""
    if offered.shape[1] == 2 or sheet.ours & {"u1", "stimulus", "item1"}:
        return None
    correct = pd.Series(sheet.numbers_or_infinity("correct"))
    shares = correct.groupby([part, choice]).mean()
    if not shares.isin((0, 1)).all() or shares.groupby(level=0).sum().max() < 2:
        return None
    table = shares.unstack().reindex(index=part, columns=range(1, offered.shape[1] + 1))
    return np.where(offered, table.to_numpy(float), np.nan)


def options_of(trials: pd.DataFrame) -> Integers:
    """How many options each trial of a table offered."""
    return trials["options"].to_numpy(int) if "options" in trials else np.full(len(trials), 2)


def chance_of(trials: pd.DataFrame) -> Floats:
    """How likely a guess is to be right, on each trial of a table."""
    options = options_of(trials)
    if "worth1" not in trials:
        return 1 / options
    best = best_of(trials[numbered_columns(trials, "worth")].to_numpy(float))
    return np.maximum(best.sum(axis=1), 1) / options
