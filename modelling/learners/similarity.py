"""A delta rule whose lesson spreads to stimuli that look alike.

Each stimulus has a value in each task, which starts at ½. After outcome y (1 or 0) for stimulus s,
every stimulus r, at a distance d from s, shares in the error:

    v = V(s), kept between 0 and 1
    V(r) ← V(r) + learning_rate exp(−d² / (2 width²)) (y − v)

With more options, items or rewards, each item has values of its own, and y is its payoff.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from modelling.compiling import PerTrial, at, kernel
from modelling.features import SPAN
from modelling.learner import Learner
from modelling.learners.likeness import (
    COARSE_LEVELS,
    Exemplars,
    coarse_levels,
    exemplars,
    lattice,
    spread,
    too_many_stimuli,
)
from modelling.learners.options import by_item
from modelling.needs import is_plain
from modelling.parameters import Parameter
from modelling.trials import Trials
from study.arrays import Floats, Integers


@kernel
def _on_grid(
    task: Integers,
    stimulus: Integers,
    target: Floats,
    start: float,
    rate: PerTrial,
    width: float,
    levels: int,
) -> Floats:
    near = np.exp(-0.5 * (np.arange(levels) / width) ** 2)
    # Row u holds the likeness of level u to the left level of each stimulus, or to the right.
    left, right = np.empty((levels, levels**2)), np.empty((levels, levels**2))
    for u in range(levels):
        for i in range(levels):
            for j in range(levels):
                left[u, i * levels + j] = near[abs(i - u)]
                right[u, i * levels + j] = near[abs(j - u)]
    value, predicted = np.full((task.max() + 1, levels**2), start), np.empty(len(task))
    for t in range(len(task)):
        own, s = np.uint64(task[t]), np.uint32(stimulus[t])
        predicted[t] = min(max(value[own, s], 0.0), 1.0)
        if not np.isnan(target[t]):
            change = at(rate, t) * (target[t] - predicted[t])
            u1, u2 = s // np.uint32(levels), s % np.uint32(levels)
            for r in range(levels**2):
                value[own, r] += change * left[u1, r] * right[u2, r]
    return predicted


@kernel
def _anywhere(
    shown: Exemplars, outcome: Floats, start: float, rate: PerTrial, width: float
) -> Floats:
    value, work = np.full(shown.points.shape[1], start), np.empty(shown.points.shape[1])
    predicted = np.empty(len(outcome))
    for t in range(len(outcome)):
        predicted[t] = min(max(value[shown.slot[t]], 0.0), 1.0)
        if not np.isnan(outcome[t]):
            spread(value, shown, t, at(rate, t) * (outcome[t] - predicted[t]), width, work)
    return predicted


def delta_rule(
    trials: Trials, target: Floats, rate: PerTrial, width: float, start: float = 0.5
) -> Floats:
    """Each trial's value, learnt from earlier targets: the outcomes, or else the choices."""
    task = trials.task_rows[0]
    if trials.levels:
        return _on_grid(task, trials.stimulus, target, start, rate, float(width), trials.levels)
    if (levels := trials.derived(coarse_levels)) == COARSE_LEVELS[2]:
        in_levels = width * (levels - 1) / SPAN
        return _on_grid(task, trials.derived(lattice)[0], target, start, rate, in_levels, levels)
    return _anywhere(trials.derived(exemplars), target, start, rate, width)


def values(trials: Trials, learning_rate: PerTrial, width: float) -> Floats:
    if is_plain(trials):
        return delta_rule(trials, trials.outcome, learning_rate, width)
    return by_item(
        trials, trials.payoff, partial(delta_rule, trials, rate=learning_rate, width=width)
    )


PARAMETERS = (
    Parameter("learning_rate", 0.002, 1, 0.05, log=True),
    Parameter("width", 0.25, 10, 2.6, log=True),
)
SIMILARITY = Learner(
    "similarity",
    values,
    PARAMETERS,
    typical_inverse_temperature=4,
    unsuited=too_many_stimuli,
    needs=("features",),
    by_trial=("learning_rate",),
)
_BY_TASK = replace(SIMILARITY.varying("inverse_temperature", "task"), name="similarity-by-task")
LEARNERS = [SIMILARITY, _BY_TASK]
