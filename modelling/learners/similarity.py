"""A delta rule whose lesson spreads to stimuli that look alike.

Each stimulus has a value in each task, which starts at ½. After outcome y (1 or 0) for stimulus s,
every stimulus r, at a distance d from s on the grid of counts, shares in the error:

    v = V(s), kept between 0 and 1
    V(r) ← V(r) + learning_rate exp(−d² / (2 width²)) (y − v)
"""

import numpy as np

from modelling.compiling import kernel
from modelling.learner import Learner, Parameter, Trials
from study.arrays import Floats, Integers


@kernel
def _run(
    task: Integers,
    u1: Integers,
    u2: Integers,
    outcome: Floats,
    rate: float,
    likeness: Floats,
    value: Floats,
    predicted: Floats,
) -> None:
    for t in range(len(task)):
        own, left, right = value[task[t]], u1[t] - 1, u2[t] - 1
        predicted[t] = min(max(own[left, right], 0.0), 1.0)
        if np.isnan(outcome[t]):
            continue
        change = rate * (outcome[t] - predicted[t])
        for i in range(len(own)):
            for j in range(len(own)):
                own[i, j] += change * likeness[abs(i - left)] * likeness[abs(j - right)]


def values(trials: Trials, learning_rate: float, width: float) -> Floats:
    task, tasks = trials.task_rows
    likeness = np.exp(-0.5 * (np.arange(trials.levels) / width) ** 2)
    value, predicted = np.full((tasks, trials.levels, trials.levels), 0.5), np.empty(len(task))
    _run(task, trials.u1, trials.u2, trials.outcome, learning_rate, likeness, value, predicted)
    return predicted


PARAMETERS = (
    Parameter("learning_rate", 0.002, 1, 0.05, log=True),
    Parameter("width", 0.25, 10, 2.6, log=True),
)
LEARNERS = [Learner("similarity", values, PARAMETERS, typical_inverse_temperature=4)]
