"""Trials, checked and reduced to the counts that the engine learns from."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from modelling.sbl.engine.workspace import ANSWERS, COUNT_ROWS, OFFERED, PAID, TRIALS
from study.arrays import Floats, Integers, Mask, stimulus_grid, stimulus_index
from study.errors import InputError

_MOST_TASKS = 10**6


class Batch(NamedTuple):
    tasks: list[int]  # in the order met
    stimuli: Floats  # (stimuli, dimensions)
    counts: Floats  # (copies, tasks, stimuli, outputs, COUNT_ROWS), or (1, …) for all copies alike


def grid_stimuli(levels: int) -> Floats:
    return np.column_stack(stimulus_grid(levels)).astype(float)


def batch_on_grid(
    task: ArrayLike, u1: ArrayLike, u2: ArrayLike, outcome: ArrayLike, levels: int, copies: int
) -> Batch:
    task = _whole_numbers("task", task, _MOST_TASKS)
    u1, u2 = _whole_numbers("u1", u1, levels), _whole_numbers("u2", u2, levels)
    outcome = _whole_numbers("outcome", outcome, 2)
    shapes = [array.shape for array in (task, u1, u2, outcome)]
    try:
        shape = (copies, np.broadcast_shapes((1,), *shapes)[-1])
        task = np.broadcast_to(task, shape[1:])
        shown = np.broadcast_to(stimulus_index(u1, u2, levels), shape)
        is_option1 = np.broadcast_to(outcome == 1, shape)
    except ValueError:
        raise InputError(
            f"task, u1, u2 and outcome have the shapes {shapes}. Give one value for each trial."
        ) from None
    lessons = np.zeros((*shape, 1, COUNT_ROWS))
    lessons[..., 0, TRIALS], lessons[..., 0, PAID] = 1, is_option1
    return _counted(task, grid_stimuli(levels), shown, lessons)


def answers_shown(outcome: ArrayLike, count: int, options: int) -> Floats:
    """The feedback of trials that show the right option, or nothing where it is NaN."""
    try:
        outcome = np.broadcast_to(np.asarray(outcome, float), count)
    except ValueError:
        raise InputError("outcome needs one number for each row of stimuli.") from None
    _whole_numbers("outcome", outcome[~np.isnan(outcome)], options)
    return np.where(np.isnan(outcome)[:, None], np.nan, outcome[:, None] == np.arange(options) + 1)


def checked_payoffs(payoff: ArrayLike, offered: ArrayLike, *shape: int) -> tuple[Floats, Mask]:
    wanted = f"payoff and offered must have a row of {shape[1]} for each trial."
    try:
        paid, on_offer = np.asarray(payoff, float), np.broadcast_to(offered, shape).astype(bool)
    except (TypeError, ValueError):
        raise InputError(wanted) from None
    if paid.shape != shape:
        raise InputError(wanted)
    if ((paid < 0) | (paid > 1)).any():
        raise InputError("Rescale each payoff to run from 0 to 1, with NaN where it was not seen.")
    return paid, on_offer


def lessons_of(payoff: Floats, offered: Mask, rewards: bool, outputs: int) -> Floats:
    """What each trial adds to the counts, as (trials, outputs, COUNT_ROWS)."""
    seen = ~np.isnan(payoff) & offered
    paid = np.where(seen, payoff, 0.0)
    # That the other options were wrong follows from the answer, and must not be counted again.
    is_answer = (seen == offered).all(axis=1) & (paid.sum(axis=1) == 1) & (not rewards)
    seen = np.where(is_answer[:, None], paid > 0, seen)
    lessons = np.zeros((len(payoff), outputs, COUNT_ROWS))
    if outputs == 1:  # What option 2 fails to pay speaks for option 1.
        lessons[:, 0, TRIALS] = seen.sum(axis=1)
        lessons[:, 0, PAID] = paid[:, 0] + (seen[:, 1] - paid[:, 1])
    else:
        lessons[..., TRIALS], lessons[..., PAID] = seen, paid
        lessons[..., ANSWERS] = paid * is_answer[:, None]
        # An option that was forced has no rival on offer, so it is weighed against them all.
        lessons[..., OFFERED] = offered | (offered.sum(axis=1, keepdims=True) < 2)
    return lessons


def batch_of(task: Integers, stimuli: Floats, lessons: Floats) -> Batch:
    """Trials that teach nothing are left out. A stimulus has a row for each set of options."""
    taught, dimensions = lessons[..., TRIALS].any(axis=1), stimuli.shape[1]
    if lessons.shape[1] > 1:
        stimuli = np.hstack([stimuli, lessons[..., OFFERED]])
    distinct, shown = _distinct_rows(stimuli[taught])
    return _counted(task[taught], distinct[:, :dimensions].copy(), shown[None], lessons[taught])


def checked_tasks(task: ArrayLike, count: int) -> Integers:
    try:
        return _whole_numbers("task", np.broadcast_to(task, count), _MOST_TASKS)
    except ValueError:
        raise InputError("task needs one number for each row of stimuli.") from None


def checked_stimuli(stimuli: ArrayLike, dimensions: int) -> Floats:
    wanted = f"stimuli must be finite numbers, with a row of {dimensions} for each trial."
    try:
        rows = np.asarray(stimuli, float)
    except (TypeError, ValueError):
        raise InputError(wanted) from None
    if rows.shape == (0,):
        return rows.reshape(0, dimensions)
    if rows.shape[1:] != (dimensions,) or not np.isfinite(rows).all():
        raise InputError(wanted)
    return rows


def _counted(task: Integers, stimuli: Floats, shown: Integers, lessons: Floats) -> Batch:
    """`shown` holds rows of `stimuli`, and is (copies, trials) or (1, trials)."""
    places = {each: place for place, each in enumerate(dict.fromkeys(task.tolist()))}
    place = np.array([places[each] for each in task.tolist()], np.int64)
    cells = (np.arange(len(shown))[:, None] * len(places) + place) * len(stimuli) + shown
    size = (len(shown), len(places), len(stimuli), *lessons.shape[-2:])
    height = math.prod(size[3:])
    each = cells[..., None] * height + np.arange(height)
    counts = np.bincount(each.ravel(), lessons.ravel(), math.prod(size))
    return Batch(list(places), stimuli, np.asarray(counts, float).reshape(size))


def _distinct_rows(rows: Floats) -> tuple[Floats, Integers]:
    """In sorted order, and which each row is. `np.unique` takes longer than a small fit."""
    order = np.lexsort(rows.T[::-1])
    is_new = np.ones(len(rows), bool)
    is_new[1:] = (rows[order[1:]] != rows[order[:-1]]).any(axis=1)
    return rows[order[is_new]], (is_new.cumsum() - 1)[order.argsort()]


def _whole_numbers(name: str, values: ArrayLike, highest: int) -> Integers:
    given = np.asarray(values)
    if given.dtype.kind not in "iuf" or not ((given >= 1) & (given <= highest)).all():
        raise InputError(f"{name} must hold numbers from 1 to {highest}.")
    whole = given.astype(np.int64)
    if (whole != given).any():
        raise InputError(f"{name} must hold whole numbers.")
    return whole
