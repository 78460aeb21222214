"""Learn what each pie's count says by itself, and add the two (Rescorla and Wagner's rule).

Each count of each pie has a weight in each task, which starts at 0. After outcome y (1 or 0):

    v = σ(left(u1) + right(u2))
    left(u1) ← left(u1) + learning_rate (y − v), and likewise right(u2)

It cannot learn a map in which one pie's meaning depends on the other, such as Sub1 or Add1.
"""

import numpy as np

from modelling.compiling import kernel
from modelling.learner import Learner, Parameter, Trials
from study.arrays import Floats, Integers


@kernel
def _run(
    left: Integers, right: Integers, outcome: Floats, rate: float, weight: Floats, predicted: Floats
) -> None:
    for t in range(len(outcome)):
        predicted[t] = 1 / (1 + np.exp(-weight[left[t]] - weight[right[t]]))
        if not np.isnan(outcome[t]):
            change = rate * (outcome[t] - predicted[t])
            weight[left[t]] += change
            weight[right[t]] += change


def values(trials: Trials, learning_rate: float) -> Floats:
    task, tasks = trials.task_rows
    first = task * 2 * trials.levels  # A task's weights are the left pie's, then the right's.
    left, right = first + trials.u1 - 1, first + trials.levels + trials.u2 - 1
    weight, predicted = np.zeros(tasks * 2 * trials.levels), np.empty(len(task))
    _run(left, right, trials.outcome, learning_rate, weight, predicted)
    return predicted


LEARNERS = [Learner("elemental", values, (Parameter("learning_rate", 0.01, 5, 0.25, log=True),))]
