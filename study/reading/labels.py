"""Names of tasks, phases, conditions and the levels of any other factor."""

import math
import re
from collections import Counter
from collections.abc import Iterable

import numpy as np
import pandas as pd

from study.reading.delimited import as_typed
from study.reading.sheet import code_key, parse_number

# "none" is not among them, as it is a common name for a condition.
_NO_LABEL = {"na", "n/a", "nan", "#n/a", "null"}


def label_key(cell: object) -> str | float:
    key = code_key(as_typed(str(cell).strip()))
    return "" if key in _NO_LABEL else key


def labels(cells: Iterable[object]) -> np.ndarray:
    """Blocked and blocked are one label, spelt the commoner way, and so are 1 and 1.0."""
    codes, distinct = pd.factorize(np.array([*cells], object))
    keys = [label_key(cell) for cell in distinct]
    spellings: dict[str | float, Counter[str]] = {}
    for key, cell, count in zip(keys, distinct, np.bincount(codes).tolist(), strict=True):
        spellings.setdefault(key, Counter())[as_typed(str(cell).strip())] += count
    names = {key: _spelt(key, own) for key, own in spellings.items()}
    return np.array([names[key] for key in keys], object)[codes]


def _spelt(key: str | float, spellings: Counter[str]) -> str:
    commonest = min(spellings, key=lambda spelling: (-spellings[spelling], spelling))
    if isinstance(key, float) and not commonest.isalpha():
        return f"{key:.15g}"
    return "" if key == "" else " ".join(commonest.split())


def in_natural_order(names: Iterable[str]) -> list[str]:
    """Numbers by their size, then b2, b20 and b200."""

    def place(name: str) -> tuple[float, str]:
        number = parse_number(name)
        padded = re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.casefold())
        return number if math.isfinite(number) else math.inf, padded

    return sorted(set(names), key=place)
