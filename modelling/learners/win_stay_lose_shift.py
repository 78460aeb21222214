"""Repeat a choice that was right and change one that was wrong, whatever the stimulus.

With two options, both come to choosing the task's latest outcome:

    v = the last outcome shown in this task, or ½ before the first

With more options, items or rewards, each item's value is its latest payoff in the task. Those on
offer whose payoffs were not seen share evenly what the chosen one fell short of 1. A reward counts
as 1 if it is above the neutral one, as 0 if it is below, and otherwise as ½.

The choice rule's inverse temperature says how reliably this is done.
"""

import numpy as np

from modelling.learner import Learner
from modelling.learners.options import cells, first_value
from modelling.learners.q_learning import delta_rules
from modelling.learners.traces import trace
from modelling.needs import is_plain
from modelling.trials import Trials
from study.arrays import Floats


def values(trials: Trials) -> Floats:
    if is_plain(trials):
        return 0.5 + trace(trials, trials.outcome - 0.5, rate=1.0)
    return by_option(trials)


def by_option(trials: Trials) -> Floats:
    payoff = trials.payoff
    if trials.reward_range:
        payoff = (1 + np.sign(payoff - first_value(trials))) / 2
    unseen = np.isnan(payoff) & trials.offered
    paid = np.fmax.reduce(payoff, axis=1, keepdims=True)
    others = (1 - paid) / np.maximum(unseen.sum(axis=1, keepdims=True), 1)
    targets = np.where(unseen, others, payoff)
    return delta_rules(trials.derived(cells, False), targets, 1.0, 1.0, 0.0)


LEARNERS = [Learner("win-stay-lose-shift", values)]
