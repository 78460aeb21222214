"""How a learner of one value comes to have a value for each of several options or items."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from modelling.needs import is_plain
from modelling.trials import Trials
from study.arrays import Floats, Integers


class Cells(NamedTuple):
    """One for each item that is offered with each stimulus in each task."""

    index: Integers  # (trials, options), and -1 where nothing is offered
    start: Floats  # each one's value before anything is learnt


def starting_values(trials: Trials) -> Floats:
    """On each trial: the chance that a guess is right, or else the middle of the rewards' range."""
    if trials.reward_range:
        return np.full(len(trials), 0.5)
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


def _in_tasks(trials: Trials) -> tuple[Integers, Integers, Integers, int]:
    """The trial, the place and the item of all that is offered, and how many items there are.

    Tasks are learnt apart, so items are numbered afresh in each, and share runs of the learner.
    """
    trial, place = trials.offered.nonzero()
    cell, task = trials.derived(cells, False).index[trial, place], trials.task_rows[0][trial]
    first = np.full(trials.task_rows[1], cell.max())
    np.minimum.at(first, task, cell)
    item = cell - first[task]
    return trial, place, item, int(item.max()) + 1


def by_item(trials: Trials, targets: Floats, learn: Callable[[Floats, float], Floats]) -> Floats:
    """(trials, options): what `learn(target, start)` expects of each item, from its own targets."""
    trial, place, item, count = trials.derived(_in_tasks)
    own = np.full((count, len(trials)), np.nan)
    own[item, trial] = targets[trial, place]
    start = 0.5 if trials.reward_range else 1 / trials.options
    found = np.zeros(targets.shape)
    found[trial, place] = np.array([learn(target, start) for target in own])[item, trial]
    return found


def from_feedback(trials: Trials, learn: Callable[[Floats, float], Floats]) -> Floats:
    """Where one of two fixed options is right, the second's value is 1 less the first's."""
    return learn(trials.outcome, 0.5) if is_plain(trials) else by_item(trials, trials.payoff, learn)


def chosen(trials: Trials) -> Floats:
    """(trials, options): 1 for the option that was chosen, 0 for the rest, and NaN for a miss."""
    picked = trials.response[:, None] == np.arange(trials.options)
    return np.where(trials.answered[:, None], picked, np.nan)
