"""Which group, phase and task each row of a lab's own table is of."""

from dataclasses import replace

import numpy as np
import pandas as pd

from study.arrays import Integers
from study.reading.cells import id_keys, person_numbers
from study.reading.labels import label_codes
from study.reading.levels import levels
from study.reading.ordering import BY_ROW, SORT_BY, first_rows, group_numbers
from study.reading.sheet import Sheet

_FACTORS = ("condition", "phase", "task")
_GROUPS = ("condition", "group", "arm", "site", "lab", "experiment", "study", "cohort")
_PARTS = ("session", "task", "instance", "phase", "block")


def with_levels(sheet: Sheet) -> Sheet:
    """Before any odd row is left out, since it may be the one that names someone's group."""
    if not sheet.lines:
        return sheet
    person = person_numbers(sheet)
    columns = {
        name: levels(name, sheet.columns[name], person, sheet.log, sheet.place).tolist()
        for name in _FACTORS
        if name in sheet.columns
    }
    sheet = replace(sheet, columns=sheet.columns | columns)
    for name in _GROUPS:
        if name in sheet.columns and name not in sheet.within_people:
            _refuse_shared_ids(sheet, person, name)
    return sheet


def _refuse_shared_ids(sheet: Sheet, person: Integers, column: str) -> None:
    """IDs that start again in each group look like people who were in every group."""
    group = label_codes(sheet.columns[column])[0]
    if not (later := group != group[first_rows(person)]).any() or id_keys(sheet) == {""}:
        return
    files = sheet.file_numbers()
    in_one_piece = np.count_nonzero(np.diff(group_numbers(person, files))) == person.max()
    counters = [n for n in sheet.columns if n in ("order", "trial") or n.startswith(SORT_BY)]
    if counters := [name for name in counters if name != BY_ROW]:
        keys = (label_codes(sheet.text(name))[0] for name in (*_PARTS, *counters))
        shared = group != group[first_rows(person, *keys)]
        # Nobody who sorted two groups by ID would have them in a different order for each.
        balanced = in_one_piece and len(set(group[first_rows(person)][later].tolist())) > 1
        in_doubt = shared.sum() > later.sum() / 2 and not balanced
    else:
        runs = group_numbers(person, group, files)
        in_doubt = not in_one_piece and np.count_nonzero(np.diff(runs)) == runs.max()
    if in_doubt:
        row, apart = int(later.argmax()), len(pd.unique(group_numbers(person, group)))
        sheet.refuse(
            row,
            f"participant {sheet.text('participant')[row]} is in more than one "
            f"{sheet.label(column)}, and nothing says which came first. Are these "
            f"{person.max() + 1:,} people or {apart:,}? If IDs start again in each {column}, put "
            f'participant_within = "{column}" at the top of columns.toml. If the same people '
            f'were in each, put within_people = ["{column}"] there.',
        )
