"""Collins and Frank's (2012) mixture of slow reinforcement learning and a limited working memory.

Q is `q-learning`'s value. M is the same, but takes each payoff in at once, and fades at the rate
`forgetting`. Each has its own softmax, and they are mixed by a weight w for each stimulus:

    P = (1 − w) softmax(inverse_temperature Q) + w softmax(memory_precision M)

With a set of n stimuli, each is in memory with probability c = min(1, capacity / n), and w starts
at `reliance` × c. Bayes' rule then moves w towards whichever predicted the stimulus's payoffs
better. Q predicts its own value, and memory predicts c M + (1 − c) M₀, where M₀ is M's start.

The paper takes n from the design. Here it is what the person has met: the number of different
stimuli since this one first came. Where the stimulus is a set of items, those sets are counted.
"""

import math
from typing import Any

import numpy as np

from modelling.compiling import PerTrial, at, kernel
from modelling.learner import Learner
from modelling.learners import q_learning
from modelling.learners.options import Cells, cells, nothing_repeats
from modelling.parameters import Parameter
from modelling.responses.softmax import softmax
from modelling.trials import Trials
from study.arrays import Floats, Integers

_LEAST = 1e-3  # Neither system is certain of a payoff, so that no one trial rules it out for good.
_SUREST = 1e100  # odds


def set_sizes(trials: Trials) -> tuple[Integers, Integers]:
    """Each trial's stimulus, by what it offers, and how many have been met since it first came."""
    offers = np.sort(trials.derived(cells).index, axis=1)
    stimulus = np.unique(offers, axis=0, return_inverse=True)[1].ravel()
    return stimulus, _met_since_first(stimulus)


@kernel
def _met_since_first(stimulus: Integers) -> Integers:
    first, latest = np.full(stimulus.max() + 1, -1), np.full(stimulus.max() + 1, -1)
    found = np.zeros(len(stimulus), np.int64)
    for t, own in enumerate(stimulus):
        first[own], latest[own] = t if first[own] < 0 else first[own], t
        began, count = first[own], 0
        for each in latest:
            count += each >= began
        found[t] = count
    return found


@kernel
def _weights(
    stimulus: Integers,
    size: Integers,
    table: Cells,
    payoff: Floats,
    value: Floats,
    memory: Floats,
    capacity: PerTrial,
    reliance: PerTrial,
) -> Floats:
    """The evidence is kept apart from the prior, which falls as more stimuli are met."""
    evidence, weight = np.ones(stimulus.max() + 1), np.empty(len(stimulus))
    for t, own in enumerate(stimulus):
        held = min(1.0, at(capacity, t) / size[t])
        prior = at(reliance, t) * held
        weight[t] = prior * evidence[own] / (prior * evidence[own] + (1 - prior))
        for k in range(payoff.shape[1]):
            r, cell = payoff[t, k], table.index[t, k]
            if cell >= 0 and not math.isnan(r):
                recalled = held * memory[t, k] + (1 - held) * table.start[cell]
                by_memory = max(r * recalled + (1 - r) * (1 - recalled), _LEAST)
                by_value = max(r * value[t, k] + (1 - r) * (1 - value[t, k]), _LEAST)
                evidence[own] = min(max(evidence[own] * by_memory / by_value, 1 / _SUREST), _SUREST)
    return weight


def _systems(
    trials: Trials,
    learning_rate: PerTrial,
    forgetting: PerTrial,
    capacity: PerTrial,
    reliance: PerTrial,
    loss_rate: PerTrial | None = None,
    **_: Any,
) -> tuple[Floats, Floats, Floats]:
    """Q, M and w."""
    value = q_learning.values(trials, learning_rate, loss_rate)
    memory = q_learning.values(trials, 1.0, forgetting=forgetting)
    shown = *trials.derived(set_sizes), trials.derived(cells), trials.payoff
    return value, memory, _weights(*shown, value, memory, capacity, reliance)


def values(
    trials: Trials,
    inverse_temperature: PerTrial,
    memory_precision: PerTrial,
    bias: PerTrial,
    lapse: float,
    habit: Floats | None = None,
    **own: Any,
) -> Floats:
    value, memory, weight = _systems(trials, **own)
    slow = softmax(value, trials.offered, inverse_temperature, bias, lapse, habit)
    fast = softmax(memory, trials.offered, memory_precision, bias, lapse, habit)
    return slow + weight[:, None] * (fast - slow)


def states(trials: Trials, **parameters: Any) -> dict[str, Floats]:
    """`value` is Q, whose errors are the ones that teach."""
    value, _, weight = _systems(trials, **parameters)
    size = trials.derived(set_sizes)[1].astype(float)
    return {"value": value, "memory_weight": weight, "set_size": size}


PARAMETERS = (
    q_learning.LEARNING_RATE._replace(typical=0.1),
    q_learning.FORGETTING._replace(low=0.005, typical=0.1),
    Parameter("capacity", 1, 9, 3.5),
    Parameter("reliance", 0, 1, 0.8),
    Parameter("memory_precision", 1, 100, 15, log=True),
)
LEARNERS = [
    Learner(
        "working-memory",
        values,
        PARAMETERS,
        typical_inverse_temperature=8,
        unsuited=nothing_repeats,
        own_rule=True,
        weak_priors=True,
        optional=(q_learning.LEARNING_RATE._replace(name="loss_rate", typical=0.05),),
        by_trial=(*(p.name for p in PARAMETERS), "loss_rate", "inverse_temperature", "bias"),
        states=states,
    )
]
