"""The multiplicative prototype model (Nosofsky, 1987): a category is remembered only as its mean.

The distance d(k) to the prototype of category k is `gcm`'s, with attention weights of its own.

    P(k) ∝ n(k) exp(−sensitivity d(k)), before the bias and lapses

A response scaling could not be told from the sensitivity, so there is none. So that it can be
fitted to learning, each prototype is the mean of the n(k) members so far, among which are
`background` imaginary ones at the centre of the space. With equal categories, n(k) soon cancels.
On each trial that names a category, `forgetting` first takes that share from the real members.
"""

import numpy as np

from modelling.compiling import PerTrial, at, decay, kernel
from modelling.learner import Learner
from modelling.learners import categories
from modelling.learners.categories import Stimuli, distances
from modelling.learners.q_learning import FORGETTING
from modelling.parameters import BIAS, Parameter
from modelling.responses.ratio import Ratio
from modelling.trials import Trials
from study.arrays import Floats


@kernel
def _run(
    stimuli: Stimuli,
    target: Floats,
    weights: Floats,
    sensitivity: PerTrial,
    background: PerTrial,
    forgetting: PerTrial,
    metric: float,
) -> Floats:
    order, task, shown, item = stimuli
    features, options, found = shown.shape[1], item.shape[1], np.zeros(target.shape)
    sums = np.zeros((item.max() + 1, features + 1))  # of each feature, and then of the members
    means, apart = np.zeros((features, options)), np.empty(options)
    for n, t in enumerate(order):
        if n and task[t] != task[order[n - 1]]:
            sums.fill(0.0)
        for k in range(options):
            found[t, k] = sums[item[t, k], features] + at(background, t)
            for i in range(features):
                means[i, k] = (sums[item[t, k], i] + at(background, t) / 2) / found[t, k]
        distances(means, shown[t], weights[t], metric, apart)
        nearest, total = np.inf, 0.0
        for k in range(options):
            nearest = min(nearest, apart[k]) if item[t, k] >= 0 else nearest
        for k in range(options):
            found[t, k] *= (
                decay(at(sensitivity, t) * (apart[k] - nearest)) if item[t, k] >= 0 else 0
            )
            total += found[t, k]
        for k in range(options):
            found[t, k] /= total
            if item[t, k] >= 0 and target[t, k] == 1:
                for row in range(len(sums)):
                    for i in range(features + 1):
                        sums[row, i] *= 1 - at(forgetting, t)
                for i in range(features):
                    sums[item[t, k], i] += shown[t, i]
                sums[item[t, k], features] += 1
    return found


def values(
    trials: Trials,
    sensitivity: PerTrial,
    background: PerTrial,
    attention: Floats | float = 1.0,
    forgetting: PerTrial = 0.0,
    metric: float = 1.0,
) -> Floats:
    shown = trials.derived(categories.stimuli), categories.labels(trials)
    imagined = background + categories.LEAST_BACKGROUND
    settings = 1.0 * sensitivity, imagined, 1.0 * forgetting, float(metric)
    return _run(*shown, categories.weights(trials, attention), *settings)


PARAMETERS = (
    Parameter("sensitivity", 0.1, 300, 10, log=True),
    Parameter("background", 0.1, 300, 5, log=True),
    categories.ATTENTION,
)
LEARNERS = [
    Learner(
        "prototype",
        values,
        PARAMETERS,
        response=Ratio((BIAS,)),
        weak_priors=True,
        needs=("features", "right answers"),
        optional=(FORGETTING, categories.METRIC),
        by_trial=(*(p.name for p in PARAMETERS), "forgetting"),
        varies=(categories.BY_FEATURE,),
        adapt=categories.without_idle_attention,
        states=categories.attended,
    )
]
