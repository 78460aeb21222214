"""How a learner of one value comes to have a value for each of several options or items."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from modelling.needs import is_plain
from modelling.trials import Trials, neutral_reward
from study.arrays import Floats, Integers


class Cells(NamedTuple):
    """One for each item that is offered with each stimulus in each task."""

    # (trials, options), and -1 where nothing is offered
    index: Integers  # type: ignore[assignment]
    start: Floats  # each one's value before anything is learnt


class Lessons(NamedTuple):
    """What a learner with one output for each item is taught. Two fixed options share one."""

    item: Integers  # (trials, columns), numbered afresh in each task, and -1 where there is none
    target: Floats  # (trials, columns)
    start: float


class Learn(Protocol):
    def __call__(self, target: Floats, /, *, start: float) -> Floats:
        """Each trial's expectation of the target, from the earlier ones, as (…, trials)."""


def guessing(trials: Trials) -> float:
    return 1 / trials.options


def starting_values(trials: Trials) -> Floats:
    """On each trial: the chance that a guess is right, or else the neutral reward."""
    if trials.reward_range:
        return np.full(len(trials), first_value(trials))
    return 1 / np.maximum(trials.offered.sum(axis=1), 2)


def cells(trials: Trials, by_stimulus: bool = True) -> Cells:
    situation = trials.task_rows[0]
    if by_stimulus:
        situation = situation * (trials.stimulus.max() + 1) + trials.stimulus
    keys = situation[:, None] * (trials.items.max() + 1) + trials.items
    _, first, which = np.unique(keys[trials.offered], return_index=True, return_inverse=True)
    index = np.full(keys.shape, -1)
    index[trials.offered] = which
    return Cells(index, starting_values(trials)[trials.offered.nonzero()[0][first]])


def nothing_repeats(everyone: Sequence[Trials]) -> str:
    if any(t.levels or len(t.derived(cells).start) < t.offered.sum() for t in everyone):
        return ""
    return "it learns by rote, and nobody meets a stimulus twice in a task"


def items_by_task(trials: Trials) -> Integers:
    """Tasks are learnt apart, so items are numbered afresh in each, and share a learner's runs."""
    cell, (task, tasks) = trials.derived(cells, False).index, trials.task_rows
    first = np.full(tasks, cell.max())
    np.minimum.at(first, task[trials.offered.nonzero()[0]], cell[trials.offered])
    return np.where(trials.offered, cell - first[task, None], -1)


def _offers(trials: Trials) -> list[tuple[Integers, Integers]]:
    """For each item, the trials that offer it, and its places on them."""
    item = trials.derived(items_by_task)
    return [tuple((item == each).nonzero()) for each in range(item.max() + 1)]


def _one_column(trials: Trials) -> Integers:
    return np.zeros((len(trials), 1), np.int64)


def first_value(trials: Trials) -> float:
    if not trials.reward_range:
        return guessing(trials)
    low, high = trials.reward_range
    return (neutral_reward(low, high) - low) / (high - low) if high > low else 0.5


def lessons(trials: Trials) -> Lessons:
    if is_plain(trials):
        return Lessons(trials.derived(_one_column), trials.outcome[:, None], 0.5)
    return Lessons(trials.derived(items_by_task), trials.payoff, first_value(trials))


def by_item(trials: Trials, targets: Floats, learn: Learn, start: float | None = None) -> Floats:
    """(…, trials, options): what is expected of each item, from that item's own targets."""
    found = None
    for trial, place in trials.derived(_offers):
        own = np.full(len(trials), np.nan)
        own[trial] = targets[trial, place]
        expected = learn(own, start=first_value(trials) if start is None else start)
        found = np.zeros((*expected.shape, trials.options)) if found is None else found
        found[..., trial, place] = expected[..., trial]
    return np.asarray(found)


def from_feedback(trials: Trials, learn: Learn) -> Floats:
    """Where one of two fixed options is right, the second's value is 1 less the first's."""
    if is_plain(trials):
        return learn(trials.outcome, start=0.5)
    return by_item(trials, trials.payoff, learn)


def chosen(response: Integers, options: int) -> Floats:
    """(trials, options): 1 for the option that was chosen, 0 for the rest, and NaN for a miss."""
    return np.vstack([np.eye(options), np.full(options, np.nan)])[response]
