"""The features of stimuli: the columns u1, u2, … of a trial file or of a table of stimuli."""

import re
from typing import Self

import numpy as np

from study.arrays import Floats
from study.design.settings import Settings
from study.errors import InputError
from study.reading.sheet import Sheet

MOST_FEATURES = 32
FEATURES = tuple(f"u{n + 1}" for n in range(MOST_FEATURES))
_MOST_LISTED = 21  # of a feature's values. With more than 20, learners take it to be continuous.


class Feature(Settings):
    column: str  # u1, u2, …
    name: str  # as the files have it
    low: float
    high: float
    distinct: int
    lowest_values: list[float]

    @classmethod
    def of(cls, column: str, name: str, values: Floats) -> Self:
        seen = np.unique(values).tolist()
        return cls(
            column=column,
            name=name,
            low=seen[0],
            high=seen[-1],
            distinct=len(seen),
            lowest_values=seen[:_MOST_LISTED],
        )


def feature_columns(sheet: Sheet) -> tuple[str, ...]:
    numbers = {int(name[1:]) for name in sheet.columns if re.fullmatch(r"u(0|[1-9]\d{0,5})", name)}
    if max(numbers, default=0) > MOST_FEATURES:
        raise InputError(
            f"{sheet.path}: there is a column u{max(numbers)}, over the limit of {MOST_FEATURES} "
            "features. Leave some out, or reduce them to their principal components."
        )
    if numbers != set(range(1, len(numbers) + 1)):
        raise InputError(
            f"{sheet.path}: the features are {', '.join(f'u{n}' for n in sorted(numbers))}. "
            "Number them from u1 with no gap."
        )
    return FEATURES[: len(numbers)]


def feature_values(sheet: Sheet, column: str, if_empty: str, if_a_word: str) -> Floats:
    """The last two say what such a cell must be."""
    sheet.refuse_cells(column, np.isnan(sheet.numbers_or_infinity(column)), if_empty)
    values = sheet.numbers(column, if_a_word)
    sheet.refuse_cells(column, np.abs(values) > 1e100, if_a_word)
    return values
