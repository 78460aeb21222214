"""Bayesian inference over rules that could be put into words, afresh in each task.

A rule looks at one projection: a feature, or the sum or the difference of two. It names one option
when that lies in a range, and the other option when it does not: "sun if the pies are equal",
"tails if the sum is above 6". The projections are equally likely beforehand, and so are the rules
of each. The true rule's option is the outcome with probability ½ + `reliability` / 2, and on each
trial the rule is drawn anew with probability `hazard`.

    v = Σ P(rule) [the rule names option 1]
    P(rule) ← P(rule) P(y | rule) / Σ P(rule) P(y | rule)
    P(rule) ← (1 − hazard) P(rule) + hazard prior(rule)

With more options, items or rewards, each item has a rule of its own, which says where it pays.
"""

from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from modelling.compiling import PerTrial, at, kernel
from modelling.learner import Learner
from modelling.learners.likeness import Projections, projections, too_many_pairs
from modelling.learners.options import from_feedback
from modelling.parameters import Parameter
from modelling.trials import Trials
from study.arrays import Floats, Integers

ROUNDED_TO = 9  # levels of a continuous feature


class Rules(NamedTuple):
    says: Floats  # (levels, rules): 1 where a rule names option 1 at a level of its projection
    prior: Floats  # Projections are equally likely, and so are the rules of each.
    first: Integers  # where each projection's rules begin, and then where the last one's end


def rules_of(trials: Trials) -> tuple[Projections, Rules]:
    views = trials.derived(projections, ROUNDED_TO)
    return views, _rules(tuple(views.sizes.tolist()))


@cache
def _rules(sizes: tuple[int, ...]) -> Rules:
    level = np.arange(max(sizes))
    says, prior, first = [], [], [0]
    for size in sizes:
        # A range that reaches the top is the opposite of one that starts at the bottom.
        inside = [(low <= level) & (level < high) for low, high in combinations(range(size), 2)]
        says += [*inside, *(~each for each in inside)]
        prior += [1 / (2 * len(sizes) * len(inside))] * 2 * len(inside)
        first.append(len(prior))
    return Rules(np.array(says, dtype=float).T.copy(), np.array(prior), np.array(first))


@kernel
def _run(
    task: Integers,
    level: Integers,
    outcome: Floats,
    reliability: PerTrial,
    hazard: PerTrial,
    rules: Rules,
) -> Floats:
    says, prior, first = rules
    belief, predicted = np.outer(np.ones(task.max() + 1), prior), np.empty(len(task))
    for t in range(len(task)):
        own = np.uint64(task[t])  # Unsigned indices need no check for being negative.
        v = total = 0.0
        for k in range(level.shape[1]):
            s = np.uint64(level[t, k])
            for rule in range(np.uint64(first[k]), np.uint64(first[k + 1])):
                v += belief[own, rule] * says[s, rule]
                total += belief[own, rule]
        v /= total  # The total is 1 but for rounding, which would grow from trial to trial.
        predicted[t] = min(v, 1.0)
        if np.isnan(outcome[t]):
            continue
        slope = at(reliability, t) * (2 * outcome[t] - 1)  # P(y | rule) = ½ + slope (says − ½)
        anew = at(hazard, t)
        kept = (1 - anew) / (total * (0.5 + slope * (v - 0.5)))
        for k in range(level.shape[1]):
            s = np.uint64(level[t, k])
            for rule in range(np.uint64(first[k]), np.uint64(first[k + 1])):
                likelihood = 0.5 + slope * (says[s, rule] - 0.5)
                belief[own, rule] = kept * likelihood * belief[own, rule] + anew * prior[rule]
    return predicted


def values(trials: Trials, reliability: PerTrial, hazard: PerTrial) -> Floats:
    views, rules = rules_of(trials)

    def learn(target: Floats, start: float) -> Floats:  # The rules' prior sets its own start.
        return _run(trials.task_rows[0], views.level, target, reliability, hazard, rules)

    return from_feedback(trials, learn)


PARAMETERS = (
    Parameter("reliability", 0.005, 0.98, 0.02, log=True),
    Parameter("hazard", 0.0001, 0.9, 0.02, log=True),
)
LEARNERS = [
    Learner(
        "bayesian-rule",
        values,
        PARAMETERS,
        typical_inverse_temperature=22,
        unsuited=too_many_pairs,
        needs=("features",),
        by_trial=("reliability", "hazard"),
    )
]
