"""Learn what each feature says by itself, and add them up (Rescorla and Wagner's rule).

Each level of each feature has a weight in each task, which starts at 0. After outcome y (1 or 0):

    v = σ(w1(u1) + w2(u2) + …)
    w1(u1) ← w1(u1) + learning_rate (y − v), and likewise for each other feature

A continuous feature has five weights, evenly spaced over its range. A stimulus uses the two on
either side of it, and teaches them, in proportion to how near they are.

With more options, items or rewards, each item has weights of its own, and y is its payoff.

It cannot learn a map in which one feature's meaning depends on another, such as Sub1 or Add1.
"""

from functools import partial

import numpy as np

from modelling.compiling import PerTrial, at, kernel
from modelling.learner import Learner
from modelling.learners.options import by_item
from modelling.needs import is_plain
from modelling.parameters import Parameter
from modelling.trials import Trials
from study.arrays import Floats, Integers

_KNOTS = 5


def _elements(trials: Trials) -> tuple[Integers, Floats, int]:
    """The weights that each trial uses, how strongly, and how many weights there are."""
    (task, tasks), first = trials.task_rows, 0
    used, strengths = [], []
    for levels, share in zip(
        trials.space.levels, trials.space.shares(trials.features).T, strict=True
    ):
        size = levels or _KNOTS
        place = share * (size - 1)
        below = np.rint(place) if levels else np.minimum(np.floor(place), size - 2)
        used += [first + task * size + below + side for side in ((0,) if levels else (0, 1))]
        strengths += [np.ones(len(task))] if levels else [1 - (place - below), place - below]
        first += tasks * size
    return np.column_stack(used).astype(np.int64), np.column_stack(strengths), first


@kernel
def _run(
    used: Integers, strength: Floats, count: int, rate: PerTrial, outcome: Floats, start: float
) -> Floats:
    weight, predicted = np.zeros(count), np.empty(len(outcome))
    at_first = np.log(start / (1 - start))
    for t in range(len(outcome)):
        total = at_first
        for i in range(used.shape[1]):
            total += weight[used[t, i]] * strength[t, i]
        predicted[t] = 1 / (1 + np.exp(-total))
        if not np.isnan(outcome[t]):
            change = at(rate, t) * (outcome[t] - predicted[t])
            for i in range(used.shape[1]):
                weight[used[t, i]] += change * strength[t, i]
    return predicted


def values(trials: Trials, learning_rate: PerTrial) -> Floats:
    given = *trials.derived(_elements), learning_rate
    if is_plain(trials):
        return _run(*given, trials.outcome, 0.5)
    return by_item(trials, trials.payoff, partial(_run, *given))


PARAMETERS = (Parameter("learning_rate", 0.01, 5, 0.25, log=True),)
LEARNERS = [
    Learner("elemental", values, PARAMETERS, needs=("features",), by_trial=("learning_rate",))
]
