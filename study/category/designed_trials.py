"""What a study's design settles about the rows of a trial file, and what it adds to them."""

import re

import numpy as np
import pandas as pd

from study.arrays import Floats, Integers
from study.category.design import CategoryStudy
from study.category.features import FEATURES
from study.category.feedback import feedback_given
from study.category.lists import drawn_in, stimuli_in
from study.category.options import ITEMS, REWARDS, WORTHS
from study.category.phases import TrialsPhase
from study.category.rows import further_columns
from study.csv_text import as_typed
from study.errors import InputError
from study.formats import OtherStudy
from study.reading import cells
from study.reading.ordering import (
    RESTARTS,
    first_rows,
    group_numbers,
    ranks,
    refuse_repeats,
    repeats,
)
from study.reading.sheet import Sheet

_ORDER = (1, 10**9, "a whole number from 1 up")
ADVICE = (
    " For data from any other task, which need no map and may have any features, add "
    "--study observed."
)
_MEASURES = ("fixation_onset", "stimulus_onset", "confirmation_onset", "feedback_onset")
# An analysis would take a lab's own text under one of these names for what a study recorded.
_OF_OTHER_STUDIES = (
    r"u\d+|stimulus|held_out|deadline|confidence.*|points|run|trigger_onset|watched|session"
    r"|options|(item|worth)\d+|reward\d*|feedback_shown|choice_watched|reversals|p_option[2-9]"
)


def designed_columns(sheet: Sheet, study: CategoryStudy) -> dict[str, np.ndarray]:
    """Who was shown what, what a session measures, and each trial's place and role in it."""
    stimuli = _features(sheet, study) if study.stimuli.values else _from_table(sheet, study)
    people = cells.participant_ids(sheet)
    task = sheet.whole_numbers("task", *cells.TASK_NUMBER).astype(int)
    hint = f" For other maps, give their study file as --study.{ADVICE}"
    maps = cells.known_names(sheet, "map", list(study.maps), hint)
    trial = sheet.whole_numbers("trial", *cells.COUNTER).astype(int)
    columns = {"participant": people, "task": task, "map": maps, "trial": trial, **stimuli}
    columns |= _responses(sheet, study, task)
    answered = ~np.isnan(columns["choice"])
    if answered.any() and np.isnan(columns["outcome"]).all() and not study.rewards:
        sheet.refuse(int(answered.argmax()), "outcome is empty here and throughout. Fill it in.")
    if study.n_sessions > 1:
        columns["session"] = _sessions(sheet, study, columns)
    for name in ("p_option1", *_MEASURES, "dropped_frames", *further_columns(study)):
        if name not in columns:
            columns[name] = sheet.numbers(name)
    for name, limits in (("order", _ORDER), ("block", cells.COUNTER)):
        if any(sheet.text(name)):
            columns[name] = sheet.whole_numbers(name, *limits).astype(int)
    person = pd.factorize(people)[0]
    trial = columns["trial"] = _trials_in_task(sheet, columns)
    changed = maps != maps[first_rows(person, task)]
    sheet.refuse_cells("map", changed, "the same on all of a participant's rows for one task")
    if "order" in columns:
        refuse_repeats(sheet, people, {"order": columns["order"]})
    else:
        columns["order"] = ranks(person, task, trial)
    if "block" not in columns:
        columns["block"] = _blocks_by_design(task, trial, study)
    columns["retest"], columns["cued_task"] = _roles(task, trial, columns["phase"], study)
    _refuse_unknown_order(sheet, study, bool(columns["retest"].any()))
    taken = [n for n in sheet.columns if n not in columns and re.fullmatch(_OF_OTHER_STUDIES, n)]
    return columns | cells.other_columns(sheet, columns, taken)


def _responses(sheet: Sheet, study: CategoryStudy, task: Integers) -> dict[str, np.ndarray]:
    further, places, found = further_columns(study), study.most_places, {}
    for name in ("item1", "reward", "watched"):
        if name in further and name not in sheet.columns:
            raise InputError(
                f"{sheet.path}: files of the study {study.name} need the column {name}. Add it."
            )
    for name in further:
        if name in ITEMS:
            found[name] = np.array([*map(as_typed, sheet.text(name))], object)
        elif name == "watched":
            found[name] = sheet.whole_numbers(name, *cells.FLAG) == 1
        elif name == "options" and not sheet.filled(name).any():
            usual = np.array([study.places(n) for n in range(1, len(study.tasks) + 1)])
            found[name] = usual[task.clip(max=len(usual)) - 1]
        elif name == "options":
            found[name] = sheet.whole_numbers(name, 2, places, f"from 2 to {places}").astype(int)
        elif name in ("reward", *REWARDS, *WORTHS):
            found[name] = sheet.numbers(name)
    choice, outcome = (cells.option_numbers(sheet, name, places) for name in ("choice", "outcome"))
    options = found.get("options", np.full(len(task), 2))
    for name, own in (("choice", choice), ("outcome", outcome)):
        sheet.refuse_cells(name, own > options, "one of the options that were on offer")
    conditions = cells.cells_of_design(sheet)
    columns = cells.responses(sheet, conditions, choice, outcome, 1 / options) | found
    if study.rewards:
        unpaid = ~np.isnan(choice) & np.isnan(found["reward"])
        sheet.refuse_cells("reward", unpaid, "what the choice paid")
    if study.rewards or "watched" in found:
        watched = found.get("watched", np.zeros(len(task), bool))
        columns["feedback"] = feedback_given(sheet, columns, watched).astype(int)
    return columns


def _sessions(sheet: Sheet, study: CategoryStudy, columns: dict[str, np.ndarray]) -> Integers:
    """Where a lab's own file does not say, each trial's phase does."""
    if sheet.filled("session").any():
        expected = f"a whole number from 1 to {study.n_sessions}"
        return sheet.whole_numbers("session", 1, study.n_sessions, expected).astype(int)
    known = {cell.name: study.session_numbers(cell) for cell in study.cells}
    usual = known[study.cells[0].name]
    pairs = zip(columns["condition"], columns["phase"], strict=True)
    sessions = np.array([known.get(cell, usual).get(phase, 0) for cell, phase in pairs], int)
    sheet.refuse_cells("phase", sessions == 0, "one of the study's phases, or else give a session")
    return sessions


def _refuse_unknown_order(sheet: Sheet, study: CategoryStudy, has_retests: bool) -> None:
    """Task and trial do not say when a retest or an interleaved trial came, or how it was shown."""
    phases = study.every_trial_phase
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


def _features(sheet: Sheet, study: CategoryStudy) -> dict[str, np.ndarray]:
    stimuli, names = study.stimuli, FEATURES[: len(study.stimuli.values)]
    columns: dict[str, np.ndarray] = {"u1": np.empty(0), "u2": np.zeros(len(sheet.lines))}
    if stimuli.is_drawn:
        columns |= zip(names, drawn_in(sheet, stimuli).T, strict=True)
    else:
        columns |= {name: _levels(sheet, name, stimuli.levels) for name in names}
    if more := [n for n in sheet.columns if re.fullmatch(r"u[1-9]\d?", n) and n not in columns]:
        sheet.log.remark(
            f"{', '.join(more)} not used, as the study {study.name} has "
            f"{'two' if len(names) == 2 else 'fewer'} features. With --study observed, every "
            "feature is used"
        )
    return columns


def _from_table(sheet: Sheet, study: CategoryStudy) -> dict[str, np.ndarray]:
    """The features are those that the study's table gives each row's stimulus."""
    numbers, stimuli = list(stimuli_in(sheet, study.stimuli)), study.stimuli
    features = np.array([own if len(own) > 1 else (*own, 0) for own in stimuli.features])[numbers]
    columns = {f"u{number}": column for number, column in enumerate(features.T, 1)}
    return columns | {"stimulus": np.array(stimuli.names, object)[numbers]}


def stimulus_numbers(trials: pd.DataFrame, study: CategoryStudy) -> Integers:
    """Each trial's place among the study's stimuli, unless they are drawn."""
    if (stimuli := study.stimuli).has_levels:
        levels = features_shown(trials, study).astype(int).T - 1
        return np.ravel_multi_index((*levels,), [stimuli.levels] * stimuli.count)
    return pd.Index(stimuli.names).get_indexer(trials["stimulus"])


def features_shown(trials: pd.DataFrame, study: CategoryStudy) -> Floats:
    columns = FEATURES[: len(study.stimuli.features[0])]
    return np.column_stack([trials[name].to_numpy(float) for name in columns])


def _levels(sheet: Sheet, name: str, levels: int) -> Integers:
    values = sheet.numbers_or_infinity(name)
    must_be = f". It must be a whole number from 1 to {levels}.{ADVICE}"
    between = np.isfinite(values) & (values != np.floor(values))
    if between.sum() > len(values) / 2:
        row = int(between.argmax())
        error = OtherStudy(sheet.at(row, f"{sheet.holds(name, row)}{must_be}"))
        error.instead = "observed"
        raise error
    if (odd := ~np.isin(values, range(1, levels + 1))).any():
        sheet.refuse_odd(name, odd, f"{sheet.holds(name, int(odd.argmax()))}{must_be}")
    return values.astype(int)


def _trials_in_task(sheet: Sheet, columns: dict[str, np.ndarray]) -> Integers:
    """A counter that starts again in each block is carried on through the task."""
    people, keys = columns["participant"], {name: columns[name] for name in ("task", "trial")}
    if not (again := repeats(people, *keys.values()).sum()):
        return keys["trial"]
    if "block" in columns and repeats(people, *keys.values(), columns["block"]).sum() < again / 2:
        keys = {name: columns[name] for name in ("task", "block", "trial")}
    refuse_repeats(sheet, people, keys, RESTARTS)
    return ranks(group_numbers(people, keys["task"]), keys["block"], keys["trial"])


def _blocks_by_design(tasks: Integers, numbers: Integers, study: CategoryStudy) -> Integers:
    """Cut each task as the study does; trials past its end go on in blocks of the usual length."""
    blocks = np.zeros_like(tasks)
    for task in set(tasks.tolist()):
        spare = [study.blocks.trials] * int(numbers.max() // study.blocks.trials + 1)
        ends = np.cumsum(study.block_lengths(task) + spare)
        blocks[tasks == task] = np.searchsorted(ends, numbers[tasks == task]) + 1
    return blocks


def _roles(
    tasks: Integers, numbers: Integers, phases: np.ndarray, study: CategoryStudy
) -> tuple[np.ndarray, np.ndarray]:
    """Whether each trial is a retest, and the task that it was shown as."""
    retest, cued = np.zeros(len(tasks), bool), tasks.copy()
    for task in set(tasks.tolist()):
        if study.block_lengths(task) != (first := study.block_lengths(task, retests=False)):
            retest |= (tasks == task) & (numbers > sum(first))
    for phase in study.phases:
        if isinstance(phase, TrialsPhase) and (phase.shown_as or study.has_criterion):
            own = np.array([name.casefold() == phase.name.casefold() for name in phases], bool)
            cued[own] = phase.shown_as or cued[own]
            retest[own] = phase.retest  # Under a criterion, a trial's number does not tell.
    return retest, cued
