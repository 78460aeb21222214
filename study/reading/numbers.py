"""The one reader of numbers: what a cell says, and whether that is what was meant."""

import re
from collections.abc import Collection, Iterable, Sequence

import numpy as np

from study.arrays import Floats

MISSING = {"", "na", "n/a", "nan", "#n/a", "null", "none"}
_TRUTH = {"true": "1", "false": "0"}
NARROW = {0xFF01 + n: 0x21 + n for n in range(94)}  # An East Asian keyboard types １ for 1.
_NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]{1,3})?")
_PLAIN_NUMBERS = re.compile(r"[0-9.]*")
_LIST_OF_ONE = re.compile(r"""\[\s*(?:u?(['"])([^'"]*)\1|([^,'"\s]*))\s*]""")

THOUSANDS = re.compile(r"[-−+]?[1-9]\d{0,2}[.,]\d{3}")
THOUSANDS_CURE = (
    "which could be a decimal or thousands. Save the column with no mark between thousands, or "
    "with another number of decimals."
)
PLACEHOLDER_CURE = (
    "which is far from the column's other values, as a slip or a code for a missing value is. "
    "Mend it or empty it. If it is true, give the column in other units, such as tenths."
)
_HUNDREDS = re.compile(r"[-−+]?([1-9]\d{2,}([.,]\d{1,2})?|\d+([.,' ]\d{3})+[.,]\d+)")
_CODES = [sign * int(digit * n) for digit in "789" for n in range(2, 8) for sign in (1, -1)]
_MOST_STEPS = 20  # values, for a column to be a scale on which a slip stands out
_ENOUGH_TO_TELL = 100  # rows


def unlisted(cell: str) -> str:
    """PsychoPy's Builder may store the key g as ['g'], its time as [0.61], and no key as []."""
    found = _LIST_OF_ONE.fullmatch(cell) if cell.startswith("[") else None
    return (found[2] or found[3] or "") if found else cell


def parse_number(cell: str) -> float:
    """NaN for a missing value and infinity for something that is no number."""
    cell = unlisted(cell.strip().lower().translate(NARROW))
    if cell in MISSING:
        return np.nan
    # One cell cannot tell a decimal comma from a mark between thousands: see below.
    cell = _TRUTH.get(cell, cell).replace(",", ".").replace("−", "-")
    return float(cell) if _NUMBER.fullmatch(cell) else np.inf


def parse_numbers(cells: Sequence[str]) -> Floats:
    if len(distinct := set(cells)) == 1:
        return np.full(len(cells), parse_number(*distinct))
    try:  # the usual case, in a fifth of the time
        if not _PLAIN_NUMBERS.fullmatch("".join(distinct)):
            raise ValueError
        parsed = {cell: float(cell) if cell else np.nan for cell in distinct}
    except ValueError:
        parsed = {cell: parse_number(cell) for cell in distinct}
    return np.fromiter(map(parsed.__getitem__, cells), float, len(cells))


def thousands_in_doubt(cells: Collection[str], table: Iterable[str], typed: bool = False) -> str:
    """A cell such as 1,234 or 1.234, unless its column or `table` shows that it is a decimal.

    `typed`: the table stores numbers as such, as a workbook does. Only its text can be in doubt.
    """
    for mark in (mark for mark in ",." if mark in "".join(cells)):
        if _has_decimals(cells, mark):
            continue
        marked = sorted(cell for cell in cells if mark in cell and THOUSANDS.fullmatch(cell))
        if not marked or (typed and mark == "." and not any(c.endswith("0") for c in marked)):
            continue
        if any(map(_HUNDREDS.fullmatch, cells)) or _has_decimals(table, ",") != (mark == ","):
            return marked[0]
    return ""


def _has_decimals(cells: Iterable[str], mark: str) -> bool:
    decimal = re.compile(rf"[-−+]?\d*[{mark}]\d+([eE][-+]?\d+)?")
    return any(mark in c and decimal.fullmatch(c) and not THOUSANDS.fullmatch(c) for c in cells)


def placeholders(values: Floats) -> np.ndarray:
    """Which are codes such as -999, or lone slips such as 55 on a scale of 1 to 5."""
    distinct, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    coded, small = np.isin(distinct, _CODES), np.isin(distinct, (-1, -9))
    lone = (counts <= 2) & (counts.sum() >= _ENOUGH_TO_TELL) & (len(distinct) <= _MOST_STEPS)
    usual = distinct[~(coded | small | lone)]
    if len(usual) < 2:
        return np.zeros(len(values), bool)
    low, high = usual[0], usual[-1]
    beyond = np.maximum(low - distinct, distinct - high)
    far = (beyond > 2 * (high - low)) & (np.abs(distinct) > 1.5 * np.abs(usual).max())
    negative = (distinct < 0) & (low >= 0)
    # -1 is often a true value, so it must stand apart from a scale that is otherwise even.
    apart = (len(usual) > 2) & (beyond >= 2 * np.diff(usual).max())
    odd = (coded & (far | negative)) | (small & negative & apart) | (lone & far)
    return np.isin(values, distinct[odd])
