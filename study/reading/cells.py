"""Checks of the columns that any paradigm's trial file has."""

import unicodedata
from collections.abc import Sequence
from typing import get_args

import numpy as np

from study.arrays import Floats
from study.design.base import MAX_TRIALS
from study.errors import InputError, pick
from study.reading.delimited import as_typed
from study.reading.sheet import Mask, Sheet
from study.records.schema import Origin, id_key

TASK_NUMBER = (1, 100, "a whole number from 1 to 100")
COUNTER = (1, MAX_TRIALS, f"a whole number from 1 to {MAX_TRIALS:,}")
FLAG = (0, 1, "0 or 1")
LONGEST_RT = 60  # seconds: the longest response window that a study may have
_LONGEST_ID = 100
_ENOUGH_TO_TELL = 10  # trials


def participant_ids(sheet: Sheet) -> np.ndarray:
    cells = sheet.text("participant")
    names = {cell: unicodedata.normalize("NFC", as_typed(cell)) for cell in dict.fromkeys(cells)}
    spelling: dict[str, str] = {}
    for cell, name in names.items():
        if not name or not name.isprintable() or len(name) > _LONGEST_ID:
            wanted = f"an ID of up to {_LONGEST_ID} characters, with no hidden ones"
            sheet.refuse_cells("participant", np.array(cells, object) == cell, wanted)
        if name != (first := spelling.setdefault(id_key(name), name)):
            sheet.refuse(
                cells.index(cell),
                f"participant is {name!r} here and {first!r} above. "
                "Spell them alike if they are one person, or give one another ID.",
            )
    return np.array([names[cell] for cell in cells], object)


def known_names(sheet: Sheet, column: str, known: Sequence[str], hint: str = "") -> np.ndarray:
    cells = sheet.text(column)
    proper = {}
    for cell in dict.fromkeys(cells):
        try:
            proper[cell] = pick(cell, known, column)
        except InputError as error:
            sheet.refuse(cells.index(cell), error.with_flags + hint)
    return np.array([proper[cell] for cell in cells], object)


def origins(sheet: Sheet) -> np.ndarray:
    """Empty where a lab's own file does not say."""
    return known_names(sheet, "origin", get_args(Origin) if any(sheet.text("origin")) else [""])


def reaction_times(sheet: Sheet, answered: Mask) -> Floats:
    """An odd one is counted. If it is a number it stays, for the analysis rules to judge."""
    rt = np.where(answered, sheet.numbers_or_infinity("rt"), np.nan)
    unread, odd = np.isinf(rt), (rt < 0) | (rt > LONGEST_RT)
    if not odd.any():
        return rt
    # One person's file may be in milliseconds among many in seconds.
    person = np.unique(sheet.text("participant"), return_inverse=True)[1]
    odd_each, timed_each = np.bincount(person, odd), np.bincount(person, ~np.isnan(rt))
    usual = ((2 * odd_each >= timed_each) & (odd_each > 1))[person] & odd
    if usual.any() or odd.sum() == timed_each.sum() or 10 * unread.sum() > max(10, len(rt)):
        row = int((usual if usual.any() else odd).argmax())
        sheet.refuse(
            row,
            f"{sheet.holds('rt', row)}. It must be from 0 to "
            f"{LONGEST_RT}, in seconds (divide milliseconds by 1000, or put "
            'rt_unit = "ms" in columns.toml).',
        )
    sheet.count_odd("rt", unread, "the choice was kept without its RT")
    sheet.count_odd("rt", odd & ~unread, f"the RT is not from 0 to {LONGEST_RT} s")
    return np.where(unread, np.nan, rt)


def feedback_flags(sheet: Sheet, correct: Floats) -> Floats:
    """1 where feedback was shown, 0 where it was not, and NaN where the file does not say."""
    flags = sheet.whole_numbers("feedback", *FLAG, optional=True)
    right, wrong = flags[correct == 1], flags[correct == 0]
    if min(len(right), len(wrong)) >= _ENOUGH_TO_TELL and (right == 1).all() and (wrong == 0).all():
        raise InputError(
            f"{sheet.path}: feedback is 1 on every right answer and 0 on every wrong one, but it "
            "should say whether feedback was shown. Rename that column, or put "
            'ignore = ["feedback"] in columns.toml.'
        )
    return flags
