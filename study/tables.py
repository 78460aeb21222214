"""Checking the rows of trial and questionnaire files, and turning them into tables."""

import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd

from study.columns import read_mapped_sheet
from study.common import MAX_TRIALS
from study.delimited import Sheet, as_typed, parse_number, read_sheet
from study.design import Study
from study.errors import InputError, pick
from study.maps import Integers
from study.phases import TrialsPhase
from study.records import AnswerRow, Origin, TrialRow, id_key

REQUIRED_COLUMNS = TrialRow._fields[:8]
ANSWER_COLUMNS = ("task", "question", "answer", "correct", "valid")
_QUESTIONS = get_args(AnswerRow.__annotations__["question"])
_TASK = (1, 100, "a whole number from 1 to 100")
_COUNTER = (1, MAX_TRIALS, f"a whole number from 1 to {MAX_TRIALS:,}")
_ORDER = (1, 10**9, "a whole number from 1 up")
_FLAG = (0, 1, "0 or 1")
_LONGEST_RT = 60  # seconds: the longest response window that a study may have
_LONGEST_ID = 100
_ENOUGH_TO_TELL = 10  # trials
_MEASURES = ("fixation_onset", "stimulus_onset", "confirmation_onset", "feedback_onset")


def read_trials(path: Path, study: Study, *, may_be_torn: bool = False) -> pd.DataFrame:
    """A checked trial file, of one participant or many, each in the order of their session."""
    sheet = read_mapped_sheet(path, REQUIRED_COLUMNS, may_be_torn=may_be_torn)
    levels = study.stimuli.levels
    level = (1, levels, f"a whole number from 1 to {levels}")
    choice = sheet.whole_numbers("choice", 1, 2, "1 or 2, or empty for a miss", optional=True)
    outcome = sheet.whole_numbers("outcome", 1, 2, "1 or 2", optional=True)
    answered = ~np.isnan(choice)
    sheet.refuse_cells("outcome", answered & np.isnan(outcome), "1 or 2")
    correct = np.where(answered, choice == outcome, np.nan)
    people = _participants(sheet)
    task = sheet.whole_numbers("task", *_TASK).astype(int)
    maps = _names(sheet, "map", list(study.maps), " For other maps, give --study.")
    trial = sheet.whole_numbers("trial", *_COUNTER).astype(int)
    # Plain arrays until the end: a pandas call costs more than the work that it does here.
    columns: dict[str, np.ndarray] = {
        "participant": people,
        "task": task,
        "map": maps,
        "trial": trial,
        "u1": sheet.whole_numbers("u1", *level).astype(int),
        "u2": sheet.whole_numbers("u2", *level).astype(int),
        "choice": choice,
        "outcome": outcome,
        "feedback": _feedback_shown(sheet, correct),
        "correct": correct,
        "rt": _reaction_times(sheet, answered),
        "phase": np.array(sheet.text("phase"), object),
        "condition": np.array(sheet.text("condition"), object),
        "origin": _names(sheet, "origin", get_args(Origin))
        if "origin" in sheet.columns
        else np.full(len(task), "", object),
    } | {name: sheet.numbers(name) for name in ("p_option1", *_MEASURES, "dropped_frames")}
    for name, limits in (("order", _ORDER), ("block", _COUNTER)):
        if any(sheet.text(name)):
            columns[name] = sheet.whole_numbers(name, *limits).astype(int)
    person = pd.factorize(people)[0]
    _refuse_repeats(sheet, people, person, {"task": task, "trial": trial})
    changed = maps != maps[_first_rows(person, task)]
    sheet.refuse_cells("map", changed, "the same on all of a participant's rows for one task")
    if "order" in columns:
        _refuse_repeats(sheet, people, person, {"order": columns["order"]})
    else:
        columns["order"] = _order_by_number(person, task, trial)
    if "block" not in columns:
        columns["block"] = _blocks_by_design(task, trial, study)
    columns["retest"], columns["cued_task"] = _roles(task, trial, columns["phase"], study)
    _refuse_unknown_order(sheet, study, bool(columns["retest"].any()))
    in_order = np.argsort(columns["order"], kind="stable")
    return pd.DataFrame({name: values[in_order] for name, values in columns.items()})


def _refuse_unknown_order(sheet: Sheet, study: Study, has_retests: bool) -> None:
    """Task and trial do not say when a retest or an interleaved trial came, or how it was shown."""
    phases = [phase for arm in study.arms or [""] for phase in study.trial_phases(arm)]
    needs = {
        "order": has_retests or any(phase.interleaved_with for phase in phases),
        "phase": has_retests and any(phase.shown_as for phase in phases),
    }
    for name, needed in needs.items():
        if needed and sheet.lines and not any(sheet.text(name)):
            raise InputError(
                f"{sheet.path}: the study {study.name} retests or interleaves its tasks, so its "
                f"files need the column {name} too. Add it."
            )


def _participants(sheet: Sheet) -> np.ndarray:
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


def _names(sheet: Sheet, column: str, known: Sequence[str], hint: str = "") -> np.ndarray:
    cells = sheet.text(column)
    proper = {}
    for cell in dict.fromkeys(cells):
        try:
            proper[cell] = pick(cell, known, column)
        except InputError as error:
            sheet.refuse(cells.index(cell), f"{error}{hint}")
    return np.array([proper[cell] for cell in cells], object)


def _feedback_shown(sheet: Sheet, correct: np.ndarray) -> Integers:
    flags = sheet.whole_numbers("feedback", *_FLAG, optional=True)
    right, wrong = flags[correct == 1], flags[correct == 0]
    if min(len(right), len(wrong)) >= _ENOUGH_TO_TELL and (right == 1).all() and (wrong == 0).all():
        raise InputError(
            f"{sheet.path}: feedback is 1 on every right answer and 0 on every wrong one, but it "
            "should say whether feedback was shown. Rename that column."
        )
    return (~np.isnan(correct) & (flags != 0)).astype(int)


def _reaction_times(sheet: Sheet, answered: np.ndarray) -> np.ndarray:
    rt = np.where(answered, sheet.numbers("rt"), np.nan)
    expected = (
        f"from 0 to {_LONGEST_RT}, in seconds "
        '(divide milliseconds by 1000, or put rt_unit = "ms" in columns.toml)'
    )
    sheet.refuse_cells("rt", (rt < 0) | (rt > _LONGEST_RT), expected)
    return rt


def _first_rows(*keys: Integers) -> Integers:
    """For each row, the first one that has the same keys."""
    joined = np.ravel_multi_index(keys, [int(key.max(initial=0)) + 1 for key in keys])
    _, first, group = np.unique(joined, return_index=True, return_inverse=True)
    return first[group]


def _refuse_repeats(
    sheet: Sheet, people: np.ndarray, person: Integers, keys: dict[str, Integers]
) -> None:
    first = _first_rows(person, *keys.values())
    repeated = first != np.arange(len(first))
    if repeated.any():
        row = int(repeated.argmax())
        which = ", ".join(f"{name} {values[row]}" for name, values in keys.items())
        sheet.refuse(
            row,
            f"participant {people[row]}, {which} is on {sheet.line(first[row])} too. "
            "Remove or renumber one.",
        )


def _order_by_number(person: Integers, task: Integers, trial: Integers) -> Integers:
    in_turn = np.lexsort((trial, task, person))
    order = np.empty_like(in_turn)
    order[in_turn] = np.arange(len(order)) - np.searchsorted(person[in_turn], person[in_turn]) + 1
    return order


def _blocks_by_design(tasks: Integers, numbers: Integers, study: Study) -> Integers:
    """Cut each task as the study does; trials past its end go on in blocks of the usual length."""
    blocks = np.zeros_like(tasks)
    for task in set(tasks.tolist()):
        spare = [study.blocks.trials] * int(numbers.max() // study.blocks.trials + 1)
        ends = np.cumsum(study.block_lengths(task) + spare)
        blocks[tasks == task] = np.searchsorted(ends, numbers[tasks == task]) + 1
    return blocks


def _roles(
    tasks: Integers, numbers: Integers, phases: np.ndarray, study: Study
) -> tuple[np.ndarray, np.ndarray]:
    """Whether each trial is a retest, and the task that it was shown as."""
    retest, cued = np.zeros(len(tasks), bool), tasks.copy()
    for task in set(tasks.tolist()):
        if study.block_lengths(task) != (first := study.block_lengths(task, retests=False)):
            retest |= (tasks == task) & (numbers > sum(first))
    for phase in study.phases:
        if isinstance(phase, TrialsPhase) and phase.shown_as:
            own = [name.casefold() == phase.name.casefold() for name in phases]
            cued[np.array(own, bool)] = phase.shown_as
    return retest, cued


def read_answers(path: Path, *, may_be_torn: bool = False) -> pd.DataFrame:
    """A questionnaire file. `mark` holds the timeline's answer as a number."""
    if not path.exists():
        path = path.with_suffix(".xlsx")
    if path.exists():
        sheet = read_sheet(path, ANSWER_COLUMNS[:3], may_be_torn=may_be_torn)
    else:
        sheet = Sheet(path, dict.fromkeys(ANSWER_COLUMNS, ()), [])
    people = [id_key(name) for name in sheet.text("participant")]
    strangers = np.array([name != people[0] for name in people], bool)
    sheet.refuse_cells("participant", strangers, "the same throughout: one participant a file")
    questions = _names(sheet, "question", _QUESTIONS)
    answers = [as_typed(cell) for cell in sheet.columns["answer"]]
    # R writes NA into every empty cell, and a spreadsheet may pad a code with spaces.
    answers = [
        a if q == "description" else "" if a == "NA" else a.strip()
        for q, a in zip(questions, answers, strict=True)
    ]
    marks = np.array(
        [
            parse_number(a) if q == "timeline" else np.nan
            for q, a in zip(questions, answers, strict=True)
        ]
    )
    sheet.refuse_cells("answer", (marks < 0) | (marks > 100), "a timeline mark from 0 to 100")
    return pd.DataFrame(
        {
            "task": sheet.whole_numbers("task", *_TASK).astype(int),
            "question": pd.Series(questions, dtype=object),
            "answer": pd.Series(answers, dtype=object),
            "mark": marks,
            "correct": sheet.whole_numbers("correct", *_FLAG, optional=True),
            "valid": sheet.whole_numbers("valid", *_FLAG, optional=True) != 0,
            "shown_order": pd.Series(
                ["" if cell == "NA" else cell for cell in sheet.text("shown_order")], dtype=object
            ),
        }
    )
