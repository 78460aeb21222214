"""Learn each pair of pies by rote, with no generalisation to any other.

Each stimulus s has a value in each task, which starts at ½. After outcome y (1 or 0):

    v = V(s)
    V(s) ← V(s) + learning_rate (y − v)
"""

import numpy as np

from modelling.compiling import kernel
from modelling.learner import Learner, Parameter, Trials
from study.arrays import Floats, Integers


@kernel
def _run(cell: Integers, outcome: Floats, rate: float, value: Floats, predicted: Floats) -> None:
    for t in range(len(cell)):
        predicted[t] = value[cell[t]]
        if not np.isnan(outcome[t]):
            value[cell[t]] += rate * (outcome[t] - predicted[t])


def values(trials: Trials, learning_rate: float) -> Floats:
    task, tasks = trials.task_rows
    stimuli = trials.levels**2
    value, predicted = np.full(tasks * stimuli, 0.5), np.empty(len(task))
    _run(task * stimuli + trials.stimulus, trials.outcome, learning_rate, value, predicted)
    return predicted


PARAMETERS = (Parameter("learning_rate", 0.005, 1, 0.3, log=True),)
LEARNERS = [Learner("configural", values, PARAMETERS, typical_inverse_temperature=1.5)]
