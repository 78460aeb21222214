"""Q-learning: a value for each item with each stimulus, learnt from what it was seen to pay.

Values start at Q₀ in each task: the chance that a guess is right, or the reward that is neither a
win nor a loss, or else `initial_value`. For each item whose payoff r was seen, from 0 to 1:

    Q ← Q + learning_rate (r − Q)

With `loss_rate`, that is the rate when r is below Q, and `learning_rate` is the rate for gains.
With `forgetting`, all values then move back on every trial: Q ← Q + forgetting (Q₀ − Q).
"""

import math

import numpy as np

from modelling.compiling import PerTrial, at, decay, kernel
from modelling.learner import Learner
from modelling.learners.options import Cells, cells, nothing_repeats
from modelling.parameters import Parameter
from modelling.trials import Trials
from study.arrays import Floats


@kernel
def delta_rules(
    table: Cells, payoff: Floats, gain: PerTrial, loss: PerTrial, forgetting: PerTrial
) -> Floats:
    """(trials, options). A value is brought up to date only when it is next offered."""
    index, start = table
    value, last_met, found = start.copy(), np.zeros(len(start)), np.zeros(payoff.shape)
    faded = rate = step = 0.0  # `faded` is minus the log of the share that is left of a memory.
    for t in range(len(index)):
        for k in range(index.shape[1]):
            if index[t, k] >= 0:
                cell = np.uint64(index[t, k])
                if faded:
                    left = decay(faded - last_met[cell])
                    value[cell] = start[cell] + left * (value[cell] - start[cell])
                found[t, k], last_met[cell] = value[cell], faded
        for k in range(index.shape[1]):
            if index[t, k] >= 0 and not np.isnan(payoff[t, k]):
                cell = np.uint64(index[t, k])
                error = payoff[t, k] - value[cell]
                value[cell] += (at(gain, t) if error > 0 else at(loss, t)) * error
        if at(forgetting, t) != rate:
            rate = at(forgetting, t)
            step = min(-math.log1p(-rate), 40.0)
        faded += step
    return found


def values(
    trials: Trials,
    learning_rate: PerTrial,
    loss_rate: PerTrial | None = None,
    forgetting: PerTrial = 0.0,
    initial_value: float | None = None,
) -> Floats:
    table = trials.derived(cells)
    if initial_value is not None:
        table = table._replace(start=np.full(len(table.start), float(initial_value)))
    loss = learning_rate if loss_rate is None else loss_rate
    return delta_rules(table, trials.payoff, learning_rate, loss, forgetting)


LEARNING_RATE = Parameter("learning_rate", 0.005, 1, 0.2, log=True)
FORGETTING = Parameter("forgetting", 0.0005, 1, 0.03, log=True)
INITIAL_VALUE = Parameter("initial_value", 0, 1, 0.3)
LEARNERS = [
    Learner(
        "q-learning",
        values,
        (LEARNING_RATE,),
        typical_inverse_temperature=5,
        unsuited=nothing_repeats,
        optional=(LEARNING_RATE._replace(name="loss_rate"), FORGETTING, INITIAL_VALUE),
        by_trial=("learning_rate", "loss_rate", "forgetting"),
    )
]
