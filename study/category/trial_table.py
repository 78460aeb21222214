"""The table of trials, from the checked rows of a study's files or of any lab's."""

import json
import re
from collections import Counter, namedtuple
from dataclasses import replace

import numpy as np
import pandas as pd

from study.arrays import Floats, Integers, Mask
from study.category.design import CategoryStudy
from study.category.designed_trials import designed_columns
from study.category.features import FEATURES, feature_columns, feature_values
from study.category.feedback import (
    check_learnable,
    feedback_given,
    observed_responses,
    without_namesakes,
)
from study.category.observed_design import ObservedStudy
from study.category.options import ITEMS, REWARDS, WORTHS, names_in
from study.category.rows import TrialRow
from study.errors import InputError
from study.reading.cells import NeedsMapping, other_columns, participant_ids
from study.reading.numbers import placeholders
from study.reading.ordering import NO_COUNTER, group_numbers, ranks, repeats, session_order
from study.reading.sheet import Sheet

COLUMNS = (
    *("participant", "task", "trial", *FEATURES, "choice", "outcome", "order", "phase"),
    *("condition", "block", "feedback", "correct", "rt", "origin", "session", "stimulus"),
    *("options", *ITEMS, "reward", *REWARDS, *WORTHS, "feedback_shown", "deadline"),
    *("watched", "choice_watched"),
)
_TIMES = ("stimulus_onset", "feedback_onset", "run")  # They only go with regressors.
# A map is allowed, so that a columns.toml written for a study of maps serves here too.
ObservedRow = namedtuple("ObservedRow", (*COLUMNS, *_TIMES, "map"))  # type: ignore[misc]
REQUIRED_COLUMNS = TrialRow._fields[:8]
REQUIRED_WITH_NO_DESIGN = ("participant", "choice")
MOST_TRIALS = 50_000  # of one participant, over all of their sessions
MOST_TASKS = 2_000
_COUNT = (0, 10**15, "a whole number from 0 up")
# An analysis would take a lab's own text under one of these names for what was worked out here.
_RESERVED = ("correct", "retest")
_FEWEST_WATCHED = 10  # trials
_NOT_A_TRIAL = " If such rows are no trials, name this column as skip_rows_without in columns.toml"


def read_trials(sheet: Sheet, study: CategoryStudy | ObservedStudy) -> pd.DataFrame:
    """Everyone's trials in the order of their sessions, with the files' other columns as text."""
    # Plain arrays until the end: a pandas call costs more than the work that it does here.
    if isinstance(study, CategoryStudy):
        columns = designed_columns(sheet, study)
    elif sheet.lines:
        columns = _observed_columns(sheet, study)
    else:
        return pd.DataFrame({"participant": []})
    in_order = np.argsort(columns["order"], kind="stable")
    return pd.DataFrame({name: values[in_order] for name, values in columns.items()})


def _observed_columns(sheet: Sheet, study: ObservedStudy) -> dict[str, np.ndarray]:
    sheet = replace(sheet, stated=sheet.stated | {*study.further_columns})
    check_learnable(sheet)
    sheet, features = without_namesakes(sheet), feature_columns(sheet)
    columns = {"participant": participant_ids(sheet), "task": _tasks(sheet)}
    _check_lengths(sheet, columns["participant"])
    columns |= {name: _feature(sheet, name, bool(study.ranges)) for name in features}
    if not features:
        columns |= _named_stimuli(sheet)
    condition = np.array(sheet.text("condition"), object)
    columns |= observed_responses(sheet, condition, columns["task"])
    if "session" in sheet.ours:
        columns["session"] = sheet.numbers("session").astype(int)
    for name in ("order", "trial", "block"):
        if sheet.filled(name).any():
            columns[name] = sheet.whole_numbers(name, *_COUNT).astype(int)
    watched = columns.pop("watched") if "watched" in columns else _watched(columns)
    if watched.any():
        columns["watched"] = watched
    columns["feedback"] = feedback_given(sheet, columns, watched).astype(int)
    _number_the_trials(sheet, columns)
    table = {name: columns[name] for name in COLUMNS if name in columns}
    ours = {*COLUMNS} - ({"stimulus"} if features else set())
    made = {*_RESERVED, *sheet.set_aside} - ({"correct"} & sheet.stated)
    return table | other_columns(sheet, ours, made)


def _named_stimuli(sheet: Sheet) -> dict[str, np.ndarray]:
    """A bandit needs none. In a task with right answers, another column may be the stimulus."""
    if "stimulus" in sheet.columns:
        return {"stimulus": names_in(sheet, "stimulus")}
    others = [name for name in sheet.columns if name.isidentifier() and name not in COLUMNS]
    if others and not sheet.ours & {"item1", "reward", "reward1", "worth1"}:
        raise NeedsMapping(
            f"{sheet.path}: there is no column u1 or stimulus. In columns.toml, name each feature "
            "of the stimuli as u1, u2, …, or their names as stimulus. If every trial looked the "
            'same, put stimulus = "none" under [constants].'
        )
    return {}


def _check_lengths(sheet: Sheet, people: np.ndarray) -> None:
    (name, trials), *others = Counter(people.tolist()).most_common()
    usual = int(np.median([trials, *(count for _, count in others)]))
    if short := [f"{id} ({count})" for id, count in others if count <= usual / 20]:
        sheet.log.remark(
            f"most participants have about {usual:,} trials, but not {', '.join(short[:10])}. "
            "Check that those IDs are no slips"
        )
    if trials > MOST_TRIALS:
        raise InputError(
            f"{sheet.path}: participant {name} has {trials:,} trials, over the limit of "
            f"{MOST_TRIALS:,}. Check the participant column, or leave out some sessions."
        )


def _tasks(sheet: Sheet) -> np.ndarray:
    """Whole numbers if all are, and otherwise names."""
    names = np.array(sheet.text("task"), object)
    if (distinct := set(names.tolist())) == {""}:
        return np.ones(len(names), int)
    sheet.refuse_cells("task", names == "", "the task's name or number")
    if len(distinct) > MOST_TASKS:
        raise InputError(
            f"{sheet.path}: {sheet.label('task')} names {len(distinct):,} tasks, over the limit of "
            f"{MOST_TASKS}. Check that it is the right column."
        )
    return names.astype(int) if all(re.fullmatch("[0-9]{1,9}", n) for n in distinct) else names


def _feature(sheet: Sheet, name: str, has_range: bool) -> Floats:
    words = "a number. Give each word a number under [codes] in columns.toml"
    values = feature_values(sheet, name, f"a number on every trial.{_NOT_A_TRIAL}", words)
    if not has_range and (odd := placeholders(values)).any():
        rule = f"{json.dumps(sheet.labels.get(name, name))} = {values[odd][0]:g}"
        cure = f" To leave such rows out, put skip_rows = {{ {rule} }} at the top of columns.toml."
        sheet.refuse_placeholders(name, values, cure)
    return values


def _watched(columns: dict[str, np.ndarray]) -> Mask:
    """The trials of a phase, or of a task or block, in which nobody ever answered."""
    answered = ~np.isnan(columns["choice"])
    watched = np.zeros(len(answered), bool)
    if answered.all() or not answered.any():
        return watched
    for names in (["condition", "phase", "task"], ["condition", "phase", "task", "block"]):
        part = group_numbers(*(columns[name] for name in names if name in columns))
        silent = (np.bincount(part, answered) == 0) & (np.bincount(part) >= _FEWEST_WATCHED)
        # One person alone may have stopped answering.
        people = np.bincount(part, ~repeats(part, columns["participant"]))
        watched |= (silent & (people > min(1, len(set(columns["participant"])) - 1)))[part]
    return watched


def _number_the_trials(sheet: Sheet, columns: dict[str, np.ndarray]) -> None:
    """The file's own trial numbers are kept if, with the task, they name one row."""
    if not (counter := next((name for name in ("order", "trial") if name in columns), "")):
        raise NeedsMapping(f"{sheet.path}: there is no column order or trial.{NO_COUNTER}")
    order = columns["order"] = session_order(sheet, columns, counter)
    tasks = group_numbers(columns["participant"], columns["task"])
    if "trial" not in columns or repeats(tasks, columns["trial"]).any():
        columns["trial"] = ranks(tasks, order)
    if "session" in columns and "block" in columns:
        columns["block"] = _blocks_through_sessions(tasks, columns)


def _blocks_through_sessions(tasks: Integers, columns: dict[str, np.ndarray]) -> Integers:
    """Blocks that start again each day are carried on, alike for everyone."""
    block, session = columns["block"], columns["session"]
    if (repeats(tasks, block) == repeats(tasks, block, session)).all():
        return block
    parts = pd.DataFrame({"task": columns["task"], "session": session, "block": block})
    spans = parts.groupby(["task", "session"])["block"].agg(["min", "max"])
    length = spans["max"] - spans["min"] + 1
    shift = length.groupby("task").cumsum() - spans["max"]
    return block + shift.reindex(pd.MultiIndex.from_frame(parts[["task", "session"]])).to_numpy()
