"""Learn each stimulus by rote, with no generalisation to any other.

Each stimulus s has a value in each task, which starts at ½. After outcome y (1 or 0):

    v = V(s)
    V(s) ← V(s) + learning_rate (y − v)

With more options, items or rewards, this is `q-learning` without its optional parameters.
"""

import numpy as np

from modelling.compiling import PerTrial, at, kernel
from modelling.learner import Learner
from modelling.learners import q_learning
from modelling.learners.options import cells, nothing_repeats
from modelling.needs import is_plain
from modelling.parameters import Parameter
from modelling.trials import Trials
from study.arrays import Floats, Integers


@kernel
def _run(cell: Integers, outcome: Floats, rate: PerTrial, value: Floats, predicted: Floats) -> None:
    for t in range(len(cell)):
        predicted[t] = value[cell[t]]
        if not np.isnan(outcome[t]):
            value[cell[t]] += at(rate, t) * (outcome[t] - predicted[t])


def _first_cells(trials: Trials) -> tuple[Integers, Floats]:
    index, start = trials.derived(cells)
    return index[:, 0].copy(), start


def values(trials: Trials, learning_rate: PerTrial) -> Floats:
    if not is_plain(trials):
        return q_learning.values(trials, learning_rate)
    (cell, start), predicted = trials.derived(_first_cells), np.empty(len(trials.task))
    _run(cell, trials.outcome, learning_rate, start.copy(), predicted)
    return predicted


LEARNERS = [
    Learner(
        "configural",
        values,
        (Parameter("learning_rate", 0.005, 1, 0.3, log=True),),
        typical_inverse_temperature=1.5,
        unsuited=nothing_repeats,
        by_trial=("learning_rate",),
    )
]
