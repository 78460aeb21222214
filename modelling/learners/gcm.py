"""The generalised context model (Nosofsky, 1986): a stimulus is compared with every one remembered.

Features run from 0 to 1, and the attention weights w add up to 1. For exemplar j, of strength m(j):

    d(j) = (Σ w(i) |x(i) − x(j, i)| ^ metric) ^ (1 / metric)
    S(k) = Σ m(j) exp(−sensitivity d(j)), over the exemplars of category k
    P(k) ∝ (S(k) + background / K) ^ inverse_temperature, before the bias and lapses

So the inverse temperature is the response scaling γ, and the background makes early choices
guesses. Each trial with feedback stores an exemplar of strength 1, after `forgetting` has taken
that share from all the task's others. A task keeps the last `MOST_STIMULI` different stimuli.

The value of k is the mean of its payoffs, weighted by likeness, with the background as a guess.
For categories that is S(k) + background / K as a share of its sum. It serves rewards too.
"""

import numpy as np

from modelling.compiling import PerTrial, at, decay, kernel
from modelling.learner import Learner
from modelling.learners import categories
from modelling.learners.alcove import dot
from modelling.learners.categories import Stimuli, distances
from modelling.learners.likeness import MOST_STIMULI
from modelling.learners.options import starting_values
from modelling.learners.q_learning import FORGETTING
from modelling.parameters import BIAS, INVERSE_TEMPERATURE, Parameter
from modelling.responses.ratio import Ratio
from modelling.trials import Trials
from study.arrays import Floats, Integers

_FORGOTTEN = 1e-100  # Arithmetic on numbers far smaller is very slow.


@kernel
def _run(
    stimuli: Stimuli,
    slot: Integers,
    target: Floats,
    guess: Floats,
    weights: Floats,
    sensitivity: PerTrial,
    background: PerTrial,
    forgetting: PerTrial,
    metric: float,
    most: int,
) -> Floats:
    order, task, shown, item = stimuli
    items, found = item.max() + 1, np.zeros(target.shape)
    points, alike = np.empty((shown.shape[1], most)), np.empty(most)
    memory = np.empty((2 * items, most))  # each item's summed payoffs, then its strengths
    number = np.full(slot.max() + 1, -most - 1)  # of each stimulus, in the order stored
    stored = 0
    for n, t in enumerate(order):
        if n and task[t] != task[order[n - 1]]:
            stored = 0
        count, c, taught = min(stored, most), at(sensitivity, t), False
        distances(points, shown[t], weights[t], metric, alike[:count])
        for j in range(count):
            alike[j] = decay(c * alike[j])
        for k in range(item.shape[1]):
            if item[t, k] >= 0:
                paid = dot(alike[:count], memory[item[t, k]]) + at(background, t) * guess[t]
                seen = dot(alike[:count], memory[items + item[t, k]]) + at(background, t)
                found[t, k], taught = paid / seen, taught or not np.isnan(target[t, k])
        if not taught:
            continue
        kept = 1 - at(forgetting, t)
        for row in range(2 * items if kept < 1 else 0):
            for j in range(count):
                memory[row, j] = memory[row, j] * kept if memory[row, j] > _FORGOTTEN else 0.0
        if number[slot[t]] < stored - most:
            number[slot[t]], stored = stored, stored + 1
            for i in range(len(points)):
                points[i, number[slot[t]] % most] = shown[t, i]
            for row in range(2 * items):
                memory[row, number[slot[t]] % most] = 0.0
        for k in range(item.shape[1]):
            if item[t, k] >= 0 and not np.isnan(target[t, k]):
                memory[item[t, k], number[slot[t]] % most] += target[t, k]
                memory[items + item[t, k], number[slot[t]] % most] += 1
    return found


def _slots(trials: Trials) -> Integers:
    """A number for each different stimulus of each task."""
    key = trials.task_rows[0] * (trials.stimulus.max() + 1) + trials.stimulus
    return np.unique(key, return_inverse=True)[1]


def values(
    trials: Trials,
    sensitivity: PerTrial,
    background: PerTrial,
    attention: Floats | float = 1.0,
    forgetting: PerTrial = 0.0,
    metric: float = 1.0,
) -> Floats:
    return _run(
        trials.derived(categories.stimuli),
        trials.derived(_slots),
        categories.labels(trials),
        trials.derived(starting_values),
        categories.weights(trials, attention),
        1.0 * sensitivity,
        background + categories.LEAST_BACKGROUND,
        1.0 * forgetting,
        float(metric),
        min(trials.most_stimuli, MOST_STIMULI),
    )


PARAMETERS = (
    Parameter("sensitivity", 0.1, 100, 10, log=True),
    Parameter("background", 0.001, 300, 5, log=True),
    categories.ATTENTION,
)
LEARNERS = [
    Learner(
        "gcm",
        values,
        PARAMETERS,
        response=Ratio((INVERSE_TEMPERATURE._replace(typical=4), BIAS)),
        weak_priors=True,  # The background and the response scaling trade off.
        needs=("features",),
        optional=(FORGETTING, categories.METRIC),
        by_trial=(*(p.name for p in PARAMETERS), "forgetting"),
        varies=(categories.BY_FEATURE,),
        adapt=categories.without_idle_attention,
        states=categories.attended,
    )
]
