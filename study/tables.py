"""Checking the rows of trial and questionnaire files, and turning them into tables."""

from collections.abc import Sequence
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd

from study.delimited import Sheet, as_typed, parse_number, read_sheet
from study.design import Study
from study.errors import InputError, pick
from study.phases import TrialsPhase
from study.records import Origin, TrialRow, id_key

REQUIRED_COLUMNS = TrialRow._fields[:8]
ANSWER_COLUMNS = ("task", "question", "answer", "correct", "valid")
_COUNTER = (1, 10**6, "a whole number from 1 up")
_FLAG = (0, 1, "0 or 1")
_LONGEST_RT = 60  # seconds: the longest response window that a study may have
_MEASURES = ("fixation_onset", "stimulus_onset", "confirmation_onset", "feedback_onset")


def read_trials(path: Path, study: Study, *, may_be_torn: bool = False) -> pd.DataFrame:
    """A checked trial file, of one participant or many, each in the order of their session."""
    sheet = read_sheet(path, REQUIRED_COLUMNS, may_be_torn=may_be_torn)
    levels = study.stimuli.levels
    level = (1, levels, f"a whole number from 1 to {levels}")
    choice = sheet.whole_numbers("choice", 1, 2, "1 or 2, or empty for a miss", optional=True)
    outcome = sheet.whole_numbers("outcome", 1, 2, "1 or 2", optional=True)
    answered = ~np.isnan(choice)
    sheet.refuse_cells("outcome", answered & np.isnan(outcome), "1 or 2")
    withheld = sheet.whole_numbers("feedback", *_FLAG, optional=True) == 0
    trials = pd.DataFrame(
        {
            "participant": _participants(sheet),
            "task": sheet.whole_numbers("task", *_COUNTER).astype(int),
            "map": _names(sheet, "map", list(study.maps), " For other maps, give --study."),
            "trial": sheet.whole_numbers("trial", *_COUNTER).astype(int),
            "u1": sheet.whole_numbers("u1", *level).astype(int),
            "u2": sheet.whole_numbers("u2", *level).astype(int),
            "choice": choice,
            "outcome": outcome,
            "feedback": (answered & ~withheld).astype(int),
            "correct": np.where(answered, choice == outcome, np.nan),
            "rt": _reaction_times(sheet, answered),
            "phase": sheet.text("phase"),
            "condition": sheet.text("condition"),
            "origin": _names(sheet, "origin", get_args(Origin))
            if "origin" in sheet.columns
            else "",
        }
        | {name: sheet.numbers(name) for name in (*_MEASURES, "dropped_frames")}
    )
    for name in ("order", "block"):
        if any(sheet.text(name)):
            trials[name] = sheet.whole_numbers(name, *_COUNTER).astype(int)
    _refuse_repeats(sheet, trials, ["task", "trial"])
    _refuse_changing_maps(sheet, trials)
    if "order" in trials:
        _refuse_repeats(sheet, trials, ["order"])
    else:
        in_turn = trials.sort_values(["task", "trial"])
        trials["order"] = in_turn.groupby("participant").cumcount() + 1
    if "block" not in trials:
        trials["block"] = _blocks_by_design(trials, study)
    trials["retest"], trials["cued_task"] = _roles(trials, study)
    return trials.sort_values("order", kind="stable", ignore_index=True)


def _participants(sheet: Sheet) -> list[str]:
    cells = [as_typed(cell) for cell in sheet.text("participant")]
    sheet.refuse_cells("participant", np.array([not cell for cell in cells]), "an ID")
    spelling: dict[str, str] = {}
    for row, cell in enumerate(cells):
        first = spelling.setdefault(id_key(cell), cell)
        if cell != first:
            sheet.refuse(
                row,
                f"participant is {cell!r} here and {first!r} above. "
                "Spell them alike if they are one person, or give one another ID.",
            )
    return cells


def _names(sheet: Sheet, column: str, known: Sequence[str], hint: str = "") -> list[str]:
    cells = sheet.text(column)
    proper = {}
    for cell in dict.fromkeys(cells):
        try:
            proper[cell] = pick(cell, known, column)
        except InputError as error:
            sheet.refuse(cells.index(cell), f"{error}{hint}")
    return [proper[cell] for cell in cells]


def _reaction_times(sheet: Sheet, answered: np.ndarray) -> np.ndarray:
    rt = np.where(answered, sheet.numbers("rt"), np.nan)
    expected = f"from 0 to {_LONGEST_RT}, in seconds (divide milliseconds by 1000)"
    sheet.refuse_cells("rt", (rt < 0) | (rt > _LONGEST_RT), expected)
    return rt


def _refuse_repeats(sheet: Sheet, trials: pd.DataFrame, columns: list[str]) -> None:
    keys = trials[["participant", *columns]]
    repeated = keys.duplicated().to_numpy()
    if repeated.any():
        row = int(repeated.argmax())
        first = int((keys == keys.iloc[row]).all(axis=1).to_numpy().argmax())
        which = ", ".join(f"{name} {value}" for name, value in keys.iloc[row].items())
        sheet.refuse(row, f"{which} is on line {sheet.lines[first]} too. Remove or renumber one.")


def _refuse_changing_maps(sheet: Sheet, trials: pd.DataFrame) -> None:
    first = trials.groupby(["participant", "task"])["map"].transform("first")
    changed = (trials["map"] != first).to_numpy(dtype=bool)
    sheet.refuse_cells("map", changed, "the same on all of a participant's rows for one task")


def _blocks_by_design(trials: pd.DataFrame, study: Study) -> pd.Series:
    """Cut each task as the study does; trials past its end go on in blocks of the usual length."""
    blocks = pd.Series(0, index=trials.index)
    for task, numbers in trials.groupby("task")["trial"]:
        spare = [study.blocks.trials] * (numbers.max() // study.blocks.trials + 1)
        ends = np.cumsum(study.block_lengths(task) + spare)
        blocks[numbers.index] = np.searchsorted(ends, numbers) + 1
    return blocks


def _roles(trials: pd.DataFrame, study: Study) -> tuple[np.ndarray, np.ndarray]:
    """Whether each trial is a retest, and the task that it was shown as."""
    tasks, numbers = trials["task"].to_numpy(int), trials["trial"].to_numpy(int)
    retest, cued = np.zeros(len(trials), bool), tasks.copy()
    for task in set(tasks.tolist()):
        if study.block_lengths(task) != (first := study.block_lengths(task, retests=False)):
            retest |= (tasks == task) & (numbers > sum(first))
    for phase in study.phases:
        if isinstance(phase, TrialsPhase) and phase.shown_as:
            cued[(trials["phase"].str.casefold() == phase.name.casefold()).to_numpy(bool)] = (
                phase.shown_as
            )
    return retest, cued


def read_answers(path: Path, *, may_be_torn: bool = False) -> pd.DataFrame:
    """A questionnaire file. `mark` holds the timeline's answer as a number."""
    if path.exists():
        sheet = read_sheet(path, ANSWER_COLUMNS[:3], may_be_torn=may_be_torn)
    else:
        sheet = Sheet(path, dict.fromkeys(ANSWER_COLUMNS, ()), [])
    questions = [question.lower() for question in sheet.text("question")]
    answers = [as_typed(cell) for cell in sheet.columns["answer"]]
    marks = np.array(
        [
            parse_number(a) if q == "timeline" else np.nan
            for q, a in zip(questions, answers, strict=True)
        ]
    )
    sheet.refuse_cells("answer", (marks < 0) | (marks > 100), "a timeline mark from 0 to 100")
    return pd.DataFrame(
        {
            "task": sheet.whole_numbers("task", *_COUNTER).astype(int),
            "question": pd.Series(questions, dtype=object),
            "answer": pd.Series(answers, dtype=object),
            "mark": marks,
            "correct": sheet.whole_numbers("correct", *_FLAG, optional=True),
            "valid": sheet.whole_numbers("valid", *_FLAG, optional=True) != 0,
        }
    )
