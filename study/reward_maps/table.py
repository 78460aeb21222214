"""Checking the rows of a reward-map study's trial file, and turning them into a table."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from study.arrays import Integers
from study.errors import InputError
from study.reading.cells import COUNTER, FLAG, TASK_NUMBER, known_names, origins, participant_ids
from study.reading.delimited import Sheet
from study.records.schema import Origin
from study.reward_maps.design import RewardMapStudy
from study.reward_maps.phases import TrialsPhase


class TrialRow(NamedTuple):
    """One row of the trial file. The first eight columns are enough to analyse and fit."""

    participant: str
    task: int
    map: str
    trial: int
    u1: int
    u2: int
    choice: int | None
    outcome: int
    order: int
    phase: str
    condition: str
    block: int
    feedback: int
    correct: int | None
    rt: float | None
    p_option1: float | None
    fixation_onset: float
    stimulus_onset: float
    confirmation_onset: float | None
    feedback_onset: float
    dropped_frames: int | None
    origin: Origin


REQUIRED_COLUMNS = TrialRow._fields[:8]
_ORDER = (1, 10**9, "a whole number from 1 up")
_LONGEST_RT = 60  # seconds: the longest response window that a study may have
_ENOUGH_TO_TELL = 10  # trials
_MEASURES = ("fixation_onset", "stimulus_onset", "confirmation_onset", "feedback_onset")


def read_trials(sheet: Sheet, study: RewardMapStudy) -> pd.DataFrame:
    """A checked trial file, of one participant or many, each in the order of their session."""
    levels = study.stimuli.levels
    level = (1, levels, f"a whole number from 1 to {levels}")
    choice = sheet.whole_numbers("choice", 1, 2, "1 or 2, or empty for a miss", optional=True)
    outcome = sheet.whole_numbers("outcome", 1, 2, "1 or 2", optional=True)
    answered = ~np.isnan(choice)
    sheet.refuse_cells("outcome", answered & np.isnan(outcome), "1 or 2")
    correct = np.where(answered, choice == outcome, np.nan)
    people = participant_ids(sheet)
    task = sheet.whole_numbers("task", *TASK_NUMBER).astype(int)
    maps = known_names(sheet, "map", list(study.maps), " For other maps, give --study.")
    trial = sheet.whole_numbers("trial", *COUNTER).astype(int)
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
        "origin": origins(sheet),
    } | {name: sheet.numbers(name) for name in ("p_option1", *_MEASURES, "dropped_frames")}
    for name, limits in (("order", _ORDER), ("block", COUNTER)):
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


def _refuse_unknown_order(sheet: Sheet, study: RewardMapStudy, has_retests: bool) -> None:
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


def _feedback_shown(sheet: Sheet, correct: np.ndarray) -> Integers:
    flags = sheet.whole_numbers("feedback", *FLAG, optional=True)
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


def _blocks_by_design(tasks: Integers, numbers: Integers, study: RewardMapStudy) -> Integers:
    """Cut each task as the study does; trials past its end go on in blocks of the usual length."""
    blocks = np.zeros_like(tasks)
    for task in set(tasks.tolist()):
        spare = [study.blocks.trials] * int(numbers.max() // study.blocks.trials + 1)
        ends = np.cumsum(study.block_lengths(task) + spare)
        blocks[tasks == task] = np.searchsorted(ends, numbers[tasks == task]) + 1
    return blocks


def _roles(
    tasks: Integers, numbers: Integers, phases: np.ndarray, study: RewardMapStudy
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
