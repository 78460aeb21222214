"""Bayesian inference over rules that could be put into words, afresh in each task.

A rule looks at one feature: the sum of the counts, their difference, or one pie's count. It names
one option when the feature lies in a range, and the other option when it does not: "sun if the pies
are equal", "tails if the sum is above 6". The four features are equally likely beforehand, and so
are the rules of each. The true rule's option is the outcome with probability ½ + `reliability` / 2,
and on each trial the rule is drawn anew with probability `hazard`.

    v = Σ P(rule) [the rule names option 1]
    P(rule) ← P(rule) P(y | rule) / Σ P(rule) P(y | rule)
    P(rule) ← (1 − hazard) P(rule) + hazard prior(rule)
"""

from functools import cache
from itertools import combinations

import numpy as np

from modelling.compiling import kernel
from modelling.learner import Learner, Parameter, Trials
from study.arrays import Floats, Integers, stimulus_grid


@cache
def _rules(levels: int) -> tuple[Floats, Floats]:
    """1 where a rule names option 1, as (stimuli, rules), and each rule's prior probability."""
    u1, u2 = stimulus_grid(levels)
    says, prior = [], []
    for feature in (u1 + u2, u1 - u2, u1, u2):
        # A range that reaches the top is the opposite of one that starts at the bottom.
        ranges = combinations(range(feature.min(), feature.max() + 1), 2)
        inside = [(low <= feature) & (feature < high) for low, high in ranges]
        says += [*inside, *(~each for each in inside)]
        prior += [1 / (8 * len(inside))] * 2 * len(inside)
    return np.array(says, dtype=float).T.copy(), np.array(prior)


@kernel
def _run(
    task: Integers,
    stimulus: Integers,
    outcome: Floats,
    reliability: float,
    hazard: float,
    says: Floats,
    prior: Floats,
    belief: Floats,
    predicted: Floats,
) -> None:
    for t in range(len(task)):
        own, s, v = task[t], stimulus[t], 0.0
        for rule in range(len(prior)):
            v += belief[own, rule] * says[s, rule]
        predicted[t] = min(v, 1.0)
        if np.isnan(outcome[t]):
            continue
        slope = reliability * (2 * outcome[t] - 1)  # P(y | rule) = ½ + slope (says − ½)
        kept = (1 - hazard) / (0.5 + slope * (v - 0.5))
        for rule in range(len(prior)):
            likelihood = 0.5 + slope * (says[s, rule] - 0.5)
            belief[own, rule] = kept * likelihood * belief[own, rule] + hazard * prior[rule]


def values(trials: Trials, reliability: float, hazard: float) -> Floats:
    task, tasks = trials.task_rows
    says, prior = _rules(trials.levels)
    belief, predicted = np.tile(prior, (tasks, 1)), np.empty(len(task))
    _run(task, trials.stimulus, trials.outcome, reliability, hazard, says, prior, belief, predicted)
    return predicted


PARAMETERS = (
    Parameter("reliability", 0.005, 0.98, 0.02, log=True),
    Parameter("hazard", 0.0001, 0.9, 0.02, log=True),
)
LEARNERS = [Learner("bayesian-rule", values, PARAMETERS, typical_inverse_temperature=22)]
