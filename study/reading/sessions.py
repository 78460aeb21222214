"""Which session each row of a lab's own table is of, as a number from 1."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from study.arrays import Floats
from study.reading.cells import person_numbers
from study.reading.labels import in_natural_order
from study.reading.ordering import BY_FILE
from study.reading.sheet import Sheet

_MOST_SESSIONS = 1000  # A greater number is a date, a time or a code.
_CURE = (
    "Number the sessions under [codes] in columns.toml, as in session = { pre = 1, post = 2 }. If "
    'the column means something else, put ignore = ["session"] there.'
)


def with_sessions(sheet: Sheet) -> Sheet:
    """A column that only happens to be called session, and gives no order, is set aside."""
    if "session" not in sheet.columns or not sheet.lines:
        return sheet
    numbers, named = sheet.numbers_or_infinity("session"), "session" in sheet.stated
    given = ~np.isnan(numbers)
    counts = (numbers >= 0) & (numbers <= _MOST_SESSIONS) & (numbers == np.floor(numbers))
    if given.any() and (named or counts.mean() > 0.95) and counts[given].mean() > 0.5:
        sheet.refuse_cells("session", ~counts, "the session's number")
        numbers += numbers.min() == 0
    elif given.all() and (ranks := _ranks(sheet)) is not None and (named or ranks.max() > 1):
        numbers = ranks
    elif named:
        sheet.refuse_cells("session", ~given, "the session's number")
        sheet.refuse(0, f"{sheet.holds('session', 0)}, which does not say when it was. {_CURE}")
    else:
        return sheet.setting_aside({"session"}, "it does not number the sessions")
    return replace(sheet, columns=sheet.columns | {"session": [f"{n:.0f}" for n in numbers]})


def _ranks(sheet: Sheet) -> Floats | None:
    if (places := _places(sheet)) is None:
        return None
    return pd.Series(places).groupby(person_numbers(sheet)).rank(method="dense").to_numpy()


def _places(sheet: Sheet) -> Floats | None:
    """Of names such as day2 and day10, of dates that begin with the year, or of ordered files."""
    cells = sheet.text("session")
    if BY_FILE in sheet.columns:
        return pd.Series(sheet.numbers(BY_FILE)).groupby(np.array(cells)).transform("min").values
    names = in_natural_order(cells)
    if len({re.sub(r"\d+", "0", name.casefold()) for name in names}) > 1:
        return None
    numbers = [re.findall(r"\d+", name) for name in names]
    varying = sum(len(set(own)) > 1 for own in zip(*numbers, strict=True))
    dated = all(re.match(r"\D*(19|20)\d\d", name) for name in names)
    if not numbers[0] or (not dated and (varying > 1 or len(numbers[0][0]) > 5)):
        return None
    return pd.Index(names).get_indexer(cells).astype(float)
