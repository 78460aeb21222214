"""The one reader of labels: when two cells are the same name, and how that name is spelt."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable

import numpy as np
import pandas as pd

from study.csv_text import as_typed
from study.reading.numbers import MISSING, NARROW, THOUSANDS, parse_number, unlisted

LOSS = r"loss(es)?|lost|penalty|fine"  # as a column's name
NO_LABEL = MISSING - {"none"}  # That is a common name for a condition.
_WHOLE = re.compile(r"([+-]?\d{1,100})([.,]0+)?")
_LONGEST_TYPED = 15  # A longer decimal was written by a program, with its rounding error.


def code_key(code: object) -> str | float:
    """Equal for G, g and ['g'], and for 1 and 1.0."""
    if math.isfinite(number := parse_number(str(code))):
        return number
    text = unicodedata.normalize("NFC", unlisted(str(code).strip().translate(NARROW)))
    return " ".join(text.casefold().split())


def label_key(cell: object) -> str:
    """Equal for Blocked and blocked, and for 1 and 1.0, but not for 1.1 and 1.10."""
    text = unlisted(as_typed(str(cell).strip()))
    if isinstance(key := code_key(text), str):
        return key
    if (whole := _WHOLE.fullmatch(text)) and not THOUSANDS.fullmatch(text):
        return str(int(whole[1]))
    if text.isalpha() or len(text) > _LONGEST_TYPED:
        return f"{key:.15g}"
    return text.lower().replace(",", ".").replace("−", "-")


def label_codes(cells: Iterable[object]) -> tuple[np.ndarray, list[Counter[str]]]:
    """Each cell's label as a number from 0, and how often each label is spelt in each way."""
    codes, distinct = pd.factorize(
        np.array(cells if isinstance(cells, pd.Series) else [*cells], object)
    )
    same, keys = pd.factorize(np.array([label_key(cell) for cell in distinct], object))
    spellings: list[Counter[str]] = [Counter() for _ in keys]
    for label, cell, count in zip(same, distinct, np.bincount(codes).tolist(), strict=True):
        text = unicodedata.normalize("NFC", as_typed(str(cell).strip()))
        spellings[label][" ".join(text.split())] += count
    return same[codes], spellings


def spelt(spellings: Counter[str]) -> str:
    commonest = min(spellings, key=lambda spelling: (-spellings[spelling], spelling))
    as_written = commonest.isalpha() or THOUSANDS.fullmatch(commonest)
    return commonest if as_written or isinstance(code_key(commonest), str) else label_key(commonest)


def meant_by(value: object, cells: Collection[str]) -> set[str]:
    """The cells that a setting's value names. A number with no quotes names 0.50 as well as 0.5."""
    key = label_key(value)
    found = {cell for cell in cells if label_key(cell) == key}
    if not key or (not found and key in NO_LABEL - {"null"}):
        return {cell for cell in cells if label_key(cell) in NO_LABEL - {"null"}}
    if found or isinstance(value, str):
        return found
    return {cell for cell in cells if code_key(cell) == code_key(value)}


def natural_order(name: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.casefold())


def in_natural_order(names: Iterable[str]) -> list[str]:
    """Numbers by their size, then b2, b20 and b200."""

    def place(name: str) -> tuple[float, str, str]:
        number = parse_number(name)
        return number if math.isfinite(number) else math.inf, natural_order(name), name

    return sorted(set(names), key=place)
