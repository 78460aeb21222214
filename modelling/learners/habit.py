"""A habit: people tend to answer as they did before for stimuli that look alike.

The habit h follows `similarity`'s delta rule, at `habit_rate` and with `habit_width`, but learns
from the person's own choices, right or wrong: 1 for the item chosen, and 0 for the others. Stimuli
that have no features each have their own. It joins any learner's values v, as in `sbl+habit`:

    P(option k) ∝ exp(inverse_temperature v(k) + habit_weight h(k)), before the bias and lapses

The learner called `habit` is `similarity+habit`, fitted with weak priors.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from modelling.compiling import PerTrial
from modelling.learner import Habit, Learner
from modelling.learners import similarity
from modelling.learners.likeness import too_many_stimuli
from modelling.learners.options import by_item, cells, chosen, guessing
from modelling.learners.q_learning import delta_rules
from modelling.learners.traces import remembered
from modelling.needs import has_features, has_items, is_paired
from modelling.parameters import Parameter
from modelling.trials import Trials
from study.arrays import Floats, Integers
from study.errors import InputError

RATE = Parameter("habit_rate", 0.01, 1, 0.15, log=True)
WEIGHT = Parameter("habit_weight", -1, 5, 1.7)
WIDTH = Parameter("habit_width", 0.25, 10, 1.0, log=True)


def strengths(trials: Trials, response: Integers, rate: PerTrial, width: float) -> Floats:
    """(trials, options): h."""
    if not has_features(trials):
        table = trials.derived(cells)
        table = table._replace(start=np.full(len(table.start), guessing(trials)))
        return delta_rules(table, chosen(response, trials.options), rate, rate, 0.0)
    learn = partial(similarity.delta_rule, trials, rate=rate, width=width)
    if has_items(trials) or not is_paired(trials):
        return by_item(trials, chosen(response, trials.options), learn, guessing(trials))
    first = learn(trials.choice)
    return np.array([first, 1 - first]).T


def drives(
    trials: Trials, habit_rate: PerTrial, habit_weight: PerTrial, habit_width: float
) -> Floats:
    habit = remembered(strengths, trials, trials.response, habit_rate, habit_width)
    return (habit_weight * habit.T).T


def joined(learner: Learner) -> Learner:
    """The learner never runs again for a change of these parameters, unless it has its own rule."""
    taken = {p.name for p in (*learner.parameters, *learner.optional)} | dict(learner.fixed).keys()
    if taken & {RATE.name, WEIGHT.name, WIDTH.name}:
        raise InputError(f"{learner.name} already has a habit. Leave out +habit.")
    if not learner.rule.takes_habit:
        raise InputError(
            f"{learner.name}'s response has no place for a habit. Give it takes_habit = True, and "
            "add its argument `habit` to what drives the choice."
        )
    return replace(
        learner,
        parameters=(*learner.parameters, RATE, WEIGHT),
        optional=(*learner.optional, WIDTH),
        habit=Habit(drives, (RATE, WEIGHT, WIDTH), (RATE.name, WEIGHT.name), too_many_stimuli),
    )


PARTS = {"habit": joined}
LEARNERS = [
    replace(
        joined(similarity.SIMILARITY),
        name="habit",
        typical_inverse_temperature=2.5,
        weak_priors=True,
    )
]
