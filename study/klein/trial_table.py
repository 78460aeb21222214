"""Checking the rows of a Klein trial file, and turning them into a table."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from study.errors import InputError
from study.klein.deduction import Asked, Deduction, Item
from study.klein.design import KleinStudy
from study.klein.schedule import QUESTIONS
from study.reading.cells import (
    COUNTER,
    FLAG,
    cells_of_design,
    known_names,
    origins,
    other_columns,
    participant_ids,
    reaction_times,
)
from study.reading.sheet import Sheet
from study.records.schema import Origin


class KleinRow(NamedTuple):
    """One row of a Klein study's trial file. The columns up to `feedback` are enough to analyse."""

    participant: str
    instance: int
    block: int
    trial: int  # from 1 in each instance
    start: str
    operator: str
    end: str
    asked: Asked  # which of the three was hidden
    options: str  # from left to right, with spaces between
    response: str
    feedback: int
    correct: int
    deducible: int  # by someone who knows the group, from the feedback so far
    order: int
    phase: str
    condition: str
    rt: float
    fixation_onset: float
    stimulus_onset: float
    feedback_onset: float  # or of the confirmation, where there was no feedback
    dropped_frames: int | None
    origin: Origin


REQUIRED_COLUMNS = KleinRow._fields[: KleinRow._fields.index("feedback") + 1]
_MEASURES = ("fixation_onset", "stimulus_onset", "feedback_onset", "dropped_frames")
# Shared code looks for these.
_NOT_OURS = ("task", "map", "session", "confirmation_onset", "confidence_onset")
_CURE = "Mend it, or restore the file from a copy."


class Seen(NamedTuple):
    """One instance of one participant's trials."""

    strings: list[str]
    shapes: list[str]
    rows: list[Any]  # named tuples, with the table's columns


def read_trials(sheet: Sheet, study: KleinStudy) -> pd.DataFrame:
    """A checked trial file, of one participant or many, each in the order of their session.

    `correct`, `deducible` and `order` are worked out afresh from the other columns.
    """
    last = len(study.instance_phases)
    words = ("start", "operator", "end", "options", "response", "phase")
    table = pd.DataFrame(
        {
            "participant": participant_ids(sheet),
            "asked": known_names(sheet, "asked", QUESTIONS),
            "origin": origins(sheet),
            "condition": pd.Series(cells_of_design(sheet), dtype=object),
            "instance": sheet.whole_numbers("instance", 1, last, f"from 1 to {last}").astype(int),
            "block": sheet.whole_numbers("block", *COUNTER).astype(int),
            "trial": sheet.whole_numbers("trial", *COUNTER).astype(int),
            "feedback": sheet.whole_numbers("feedback", *FLAG).astype(int),
            "rt": reaction_times(sheet, np.ones(len(sheet.lines), bool)),
        }
        | {name: pd.Series(sheet.text(name), dtype=object) for name in words}
        | {name: sheet.numbers(name) for name in _MEASURES}
    )
    for name in ("start", "operator", "end"):
        sheet.refuse_cells(name, (table[name] == "").to_numpy(), "filled in")

    correct = np.array([row.response == getattr(row, row.asked) for row in table.itertuples()], int)
    table["correct"] = correct
    table = table.sort_values(["participant", "instance", "trial"], kind="stable")
    deducible = np.zeros(len(table), int)
    for _, own in table.groupby("participant"):
        for seen in instances_seen(own, study):
            for row, settled in zip(seen.rows, _checked(sheet, seen, study), strict=True):
                deducible[row.Index] = settled
    table["deducible"] = deducible[table.index]
    stated = sheet.whole_numbers("correct", *FLAG, optional=True)
    differs = ~np.isnan(stated) & (stated != correct)
    sheet.refuse_cells("correct", differs, "1 where the response is right, and 0 elsewhere")
    table["order"] = table.groupby("participant").cumcount() + 1
    columns = [name for name in KleinRow._fields if name in table]
    others = pd.DataFrame(other_columns(sheet, columns, _NOT_OURS))
    return table[columns].join(others).reset_index(drop=True)


def whole_instances(trials: pd.DataFrame, study: KleinStudy) -> int:
    """How many instances, from the first, one participant's rows hold to their end."""
    instance, block, correct = (trials[n].to_numpy() for n in ("instance", "block", "correct"))
    for number, phase in enumerate(study.instance_phases, 1):
        blocks = block[instance == number].max(initial=0)
        last = correct[(instance == number) & (block == blocks)]
        if phase.kind == "probe":
            whole = blocks == 2 and len(last) >= _fewest_probes(study)
        else:
            whole = study.is_last_block(blocks, last)
        if not whole:
            return number - 1
    return len(study.instance_phases)


def _fewest_probes(study: KleinStudy) -> int:
    """Items that are not studied are asked three ways, or two if several shapes join the pair."""
    tables = study.group.operators.values()
    joined = Counter(pair for ends in tables for pair in enumerate(ends))
    shared = sum(n for n in joined.values() if n > 1)
    unstudied = study.n_items - len(tables)
    return 3 * unstudied - min(shared, unstudied)


def instances_seen(trials: pd.DataFrame, study: KleinStudy) -> Iterator[Seen]:
    """One participant's trials, instance by instance."""
    for _, group in groupby(trials.itertuples(), key=lambda row: row.instance):
        rows = list(group)
        shapes = list(dict.fromkeys(row.operator for row in rows))[: len(study.group.operators)]
        # A session may have stopped before it showed every shape.
        unseen = [f"unseen {n}" for n in range(len(study.group.operators) - len(shapes))]
        yield Seen(sorted(rows[0].options.split()), sorted(shapes) + unseen, rows)


def _checked(sheet: Sheet, seen: Seen, study: KleinStudy) -> Iterator[bool]:
    """Whether each row was deducible, once it is known to be possible."""
    states = len(study.group.states)
    if not len(seen.strings) == len(set(seen.strings)) == states:
        sheet.refuse(seen.rows[0].Index, f"options must list {states} different strings. {_CURE}")
    ideal, truth = (Deduction(study.group, seen.strings, seen.shapes) for _ in range(2))
    block = 0
    for trial, row in enumerate(seen.rows, 1):
        item = Item(row.start, row.operator, row.end)
        if problem := _problem(row, trial, block, seen):
            sheet.refuse(row.Index, f"{problem}. {_CURE}")
        try:
            truth.observe(item)
        except ValueError:
            sheet.refuse(
                row.Index,
                f"{item.start} and {item.operator} cannot lead to {item.end} in this study's "
                f"group, given the instance's earlier trials. {_CURE}",
            )
        yield ideal.deducible(item, row.asked)
        if row.feedback:
            ideal.observe(item)
        block = row.block


def _problem(row: Any, trial: int, block_before: int, seen: Seen) -> str:
    if row.trial != trial:
        return f"trial is {row.trial} where {trial} is due, so a row is missing or repeated"
    if row.block - block_before not in (0, 1):
        return f"block is {row.block}, but the trial before is in block {block_before}"
    answers = seen.shapes if row.asked == "operator" else seen.strings
    allowed = {"start": seen.strings, "operator": seen.shapes, "end": seen.strings}
    for name, tokens in (allowed | {"response": answers}).items():
        if (cell := getattr(row, name)) not in tokens:
            return f"{name} is {cell[:40]!r}, but this instance has {', '.join(tokens)}"
    if sorted(row.options.split()) != answers:
        return f"options must list {', '.join(answers)}"
    return ""


def refuse_lost_rows(trials: pd.DataFrame, study: KleinStudy, file: Path) -> None:
    """A finished session has every instance, each to its end. Lost rows would flatter a score."""
    if (whole := whole_instances(trials, study)) < len(study.instance_phases):
        raise InputError(
            f"{file}: the session is complete, but instance {whole + 1} stops short. "
            "Restore the file from a copy."
        )
