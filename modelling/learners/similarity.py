"""A delta rule whose lesson spreads to stimuli that look alike.

Each stimulus has a value in each task, which starts at ½. After outcome y (1 or 0) for stimulus s,
every stimulus r, at a distance d from s, shares in the error:

    v = V(s), kept between 0 and 1
    V(r) ← V(r) + learning_rate exp(−d² / (2 width²)) (y − v)
"""

from dataclasses import replace

import numpy as np

from modelling.compiling import kernel
from modelling.learner import Learner, Parameter, Trials
from modelling.learners.likeness import Exemplars, PerTrial, at, exemplars, spread
from study.arrays import Floats, Integers


@kernel
def _on_grid(
    task: Integers,
    u1: Integers,
    u2: Integers,
    outcome: Floats,
    rate: PerTrial,
    likeness: Floats,
    value: Floats,
    predicted: Floats,
) -> None:
    for t in range(len(task)):
        own, left, right = value[task[t]], u1[t] - 1, u2[t] - 1
        predicted[t] = min(max(own[left, right], 0.0), 1.0)
        if np.isnan(outcome[t]):
            continue
        change = at(rate, t) * (outcome[t] - predicted[t])
        for i in range(len(own)):
            for j in range(len(own)):
                own[i, j] += change * likeness[abs(i - left)] * likeness[abs(j - right)]


@kernel
def _anywhere(shown: Exemplars, outcome: Floats, rate: PerTrial, width: float) -> Floats:
    value, work = np.full(shown.points.shape[1], 0.5), np.empty(shown.points.shape[1])
    predicted = np.empty(len(outcome))
    for t in range(len(outcome)):
        predicted[t] = min(max(value[shown.slot[t]], 0.0), 1.0)
        if not np.isnan(outcome[t]):
            spread(value, shown, t, at(rate, t) * (outcome[t] - predicted[t]), width, work)
    return predicted


def delta_rule(trials: Trials, target: Floats, rate: PerTrial, width: float) -> Floats:
    """Each trial's value, learnt from earlier targets: the outcomes, or else the choices."""
    if not trials.levels:
        return _anywhere(trials.derived(exemplars), target, rate, width)
    task, tasks = trials.task_rows
    likeness = np.exp(-0.5 * (np.arange(trials.levels) / width) ** 2)
    value, predicted = np.full((tasks, trials.levels, trials.levels), 0.5), np.empty(len(task))
    _on_grid(task, trials.u1, trials.u2, target, rate, likeness, value, predicted)
    return predicted


def values(trials: Trials, learning_rate: PerTrial, width: float) -> Floats:
    return delta_rule(trials, trials.outcome, learning_rate, width)


PARAMETERS = (
    Parameter("learning_rate", 0.002, 1, 0.05, log=True),
    Parameter("width", 0.25, 10, 2.6, log=True),
)
_SIMILARITY = Learner(
    "similarity", values, PARAMETERS, typical_inverse_temperature=4, by_trial=("learning_rate",)
)
_BY_TASK = replace(_SIMILARITY.varying("inverse_temperature", "task"), name="similarity-by-task")
LEARNERS = [_SIMILARITY, _BY_TASK]
