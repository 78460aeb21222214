"""Checks of the columns that any paradigm's trial file has."""

import unicodedata
from collections.abc import Sequence
from typing import get_args

import numpy as np

from study.design.base import MAX_TRIALS
from study.errors import InputError, pick
from study.reading.delimited import Sheet, as_typed
from study.records.schema import Origin, id_key

TASK_NUMBER = (1, 100, "a whole number from 1 to 100")
COUNTER = (1, MAX_TRIALS, f"a whole number from 1 to {MAX_TRIALS:,}")
FLAG = (0, 1, "0 or 1")
_LONGEST_ID = 100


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
