"""SUSTAIN (Love, Medin and Gureckis, 2004): clusters, with a new one after each surprising error.

Features run from 0 to 1, so μ(i, j), the distance from cluster j on feature i, is the paper's for
binary ones. Each feature's tuning λ starts at 1. Only the most active cluster answers:

    H(j) = Σ λ(i) ^ focus exp(−λ(i) μ(i, j)) / Σ λ(i) ^ focus
    out = H H ^ competition / Σ H(j) ^ competition, where H is the winner's
    C(k) = w(k) out
    P(k) ∝ exp(inverse_temperature C(k)), before the bias and lapses

If the category with the largest output was wrong, a cluster is put on the stimulus, and wins. Then,
with a humble teacher t(k), which is max(C(k), 1) for the right category and 0 for a wrong one:

    w(k) ← w(k) + learning_rate (t(k) − C(k)) out
    λ(i) ← λ(i) + learning_rate exp(−λ(i) μ(i)) (1 − λ(i) μ(i))
    position(i) ← position(i) + learning_rate (x(i) − position(i))

A category of which the feedback said nothing keeps its weight. Of tied clusters the later wins.
Each task has its own clusters and tunings, and past `MOST_CLUSTERS` a new one replaces the oldest.
"""

import math
from typing import Any

import numpy as np

from modelling.compiling import PerTrial, at, decay, helper, kernel
from modelling.learner import Learner
from modelling.learners import categories
from modelling.learners.categories import Stimuli
from modelling.parameters import Parameter
from modelling.trials import Trials
from study.arrays import Floats, Integers

MOST_CLUSTERS = 500
_TIE = 1 + 1e-11  # Rounding must not choose between clusters that lie equally near.


@helper
def _compete(
    places: Floats, made: int, x: Floats, tuning: Floats, share: Floats, beta: float, work: Floats
) -> tuple[int, float]:
    """The winning cluster and its output. `places` is (features, clusters)."""
    if not made:
        return 0, 0.0
    active = work[: min(made, len(work))]
    for j in range(len(active)):
        active[j] = 0.0
    for i in range(len(x)):
        own, others, sharpness, weight = x[i], places[i], tuning[i], share[i]
        for j in range(len(active)):
            active[j] += weight * decay(sharpness * abs(others[j] - own))
    winner, best, rivalry = 0, 0.0, 0.0
    oldest = made % len(active)
    for start, end in ((oldest, len(active)), (0, oldest)):
        for j in range(start, end):
            if active[j] * _TIE > best:
                winner, best = j, active[j]
    for j in range(len(active)):
        active[j] = math.log(best / active[j])
    for j in range(len(active)):
        active[j] = decay(beta * active[j])
    for j in range(len(active)):
        rivalry += active[j]
    return winner, best / rivalry


@helper
def _is_surprised(output: Floats, target: Floats, item: Integers) -> bool:
    """Whether a category that is known to be wrong had more output than any that may be right."""
    wrong = other = 0.0
    for k in range(len(item)):
        if item[k] >= 0 and target[k] == 0:
            wrong = max(wrong, output[k])
        elif item[k] >= 0:
            other = max(other, output[k])
    return wrong > other


@kernel
def _run(
    stimuli: Stimuli,
    target: Floats,
    focus: PerTrial,
    competition: PerTrial,
    rate: PerTrial,
    most: int,
) -> tuple[Floats, Floats, Floats]:
    order, task, shown, item = stimuli
    features, options = shown.shape[1], item.shape[1]
    found, shares, clusters = np.zeros(target.shape), np.empty(shown.shape), np.empty(len(task))
    places, weights = np.empty((features, most)), np.zeros((most, item.max() + 1))
    tuning, active, made = np.ones(features), np.empty(most), 0
    for n, t in enumerate(order):
        if n and task[t] != task[order[n - 1]]:
            made = 0
            tuning.fill(1.0)
        x, share, beta, total, taught = shown[t], shares[t], at(competition, t), 0.0, False
        for i in range(features):
            share[i] = tuning[i] ** at(focus, t)
            total += share[i]
        for i in range(features):
            share[i] /= total
        clusters[t] = min(made, most)
        winner, out = _compete(places, made, x, tuning, share, beta, active)
        for k in range(options):
            if item[t, k] >= 0:
                found[t, k] = weights[winner, item[t, k]] * out
                taught = taught or not np.isnan(target[t, k])
        if not taught:
            continue
        if not made or _is_surprised(found[t], target[t], item[t]):
            winner, made = made % most, made + 1
            for i in range(features):
                places[i, winner] = x[i]
            for k in range(weights.shape[1]):
                weights[winner, k] = 0.0
            out = _compete(places, made, x, tuning, share, beta, active)[1]
        for k in range(options):
            if item[t, k] >= 0 and not np.isnan(target[t, k]):
                output = weights[winner, item[t, k]] * out
                teacher = max(output, 1.0) if target[t, k] else 0.0
                weights[winner, item[t, k]] += at(rate, t) * (teacher - output) * out
        for i in range(features):
            apart = tuning[i] * abs(x[i] - places[i, winner])
            tuning[i] += at(rate, t) * decay(apart) * (1 - apart)
            places[i, winner] += at(rate, t) * (x[i] - places[i, winner])
    return found, shares, clusters


def _outputs(
    trials: Trials, focus: PerTrial, competition: PerTrial, learning_rate: PerTrial
) -> tuple[Floats, Floats, Floats]:
    """On each trial: C, each feature's share of the attention, and the number of clusters."""
    shown = trials.derived(categories.stimuli), categories.labels(trials)
    return _run(*shown, 1.0 * focus, 1.0 * competition, 1.0 * learning_rate, MOST_CLUSTERS)


def values(trials: Trials, **parameters: Any) -> Floats:
    """C, with what it leaves of 1 shared evenly, which changes no choice. None is above 1."""
    outputs, each = _outputs(trials, **parameters)[0], np.ones(trials.options)
    left = np.maximum(1 - outputs @ each, 0) / (trials.offered @ each)
    return np.minimum(outputs + left[:, None], 1)


def states(trials: Trials, **parameters: Any) -> dict[str, Floats]:
    _, shares, clusters = _outputs(trials, **parameters)
    return categories.named_weights(trials, shares) | {"clusters": clusters}


PARAMETERS = (
    Parameter("focus", 0.1, 20, 9.01245, log=True),
    Parameter("competition", 0.1, 30, 1.252233, log=True),
    Parameter("learning_rate", 0.002, 1, 0.092327, log=True),
)
LEARNERS = [
    Learner(
        "sustain",
        values,
        PARAMETERS,
        typical_inverse_temperature=16.924073,
        weak_priors=True,
        jagged=True,
        needs=("features", "right answers"),
        by_trial=tuple(p.name for p in PARAMETERS),
        states=states,
    )
]
