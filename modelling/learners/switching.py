"""A hidden state that now and then is drawn anew, inferred from the responses that it caused."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from modelling.compiling import PerTrial, at, kernel
from study.arrays import Floats, Integers

# From each state's chance of option 1, as (states, trials), how likely each choice and its RT are.
LikelihoodOf = Callable[[Floats], Floats]


class Switching(NamedTuple):
    """Each task has a state of its own, which is drawn at the task's first trial."""

    task: Integers  # from 0
    choice: Floats  # 1, 0 or NaN
    chances: Floats  # (states, trials): the probability of option 1 in each state
    hazard: PerTrial  # the probability of a new draw before each trial
    # Draws are even, but a new task's go by this share to the state inferred just before it began.
    carry_over: float
    likelihood: Floats | None = None  # (states, trials), if more than the choice is evidence

    def given(self, likelihood_of: LikelihoodOf | None) -> "Switching":
        return self._replace(likelihood=likelihood_of(self.chances)) if likelihood_of else self


class Filtered(NamedTuple):
    p_option1: Floats
    before: Floats  # (states, trials): each state's probability, given the earlier choices
    drawn: Floats  # (tasks, states): its probability in a new draw


@kernel
def _forward(
    task: Integers,
    choice: Floats,
    chances: Floats,
    hazard: PerTrial,
    carry_over: float,
    likelihood: Floats | None,
) -> tuple[Floats, Floats, Floats]:
    states, tasks = len(chances), task.max() + 1
    predicted, before = np.zeros(len(task)), np.empty_like(chances)
    belief, drawn = np.zeros((tasks, states)), np.full((tasks, states), 1 / states)
    met = np.zeros(tasks, np.bool_)
    # A choice's probability is weight + sign × that of option 1, with no branch to guess wrong.
    weight, sign = 1.0 * (choice != 1), 1.0 * (choice == 1) - 1.0 * (choice == 0)
    for t in range(len(task)):
        own = task[t]
        anew = at(hazard, t) if met[own] else 1.0
        if t and not met[own]:
            drawn[own] += carry_over * (belief[task[t - 1]] - drawn[own])
        met[own] = True
        row, p, total = np.uint64(own), 0.0, 0.0
        for k in range(states):
            before[k, t] = prior = (1 - anew) * belief[row, k] + anew * drawn[row, k]
            p += prior * chances[k, t]
            if likelihood is None:
                belief[row, k] = prior * (weight[t] + sign[t] * chances[k, t])
            else:
                belief[row, k] = prior * likelihood[k, t]
            total += belief[row, k]
        predicted[t], scale = p, 1 / total
        for k in range(states):
            belief[row, k] *= scale
    return predicted, before, drawn


def filtered(model: Switching) -> Filtered:
    return Filtered(*_forward(*model))


def smoothed(model: Switching, forward: Filtered) -> Floats:
    """(states, trials): each state's probability, given all of its task's choices."""
    chosen = np.where(model.choice == 0, 1 - model.chances, model.chances)
    chosen = np.where(np.isnan(model.choice), 1, chosen)
    likelihood = chosen if model.likelihood is None else model.likelihood
    found, later = forward.before * likelihood, np.ones((model.task.max() + 1, len(chosen)))
    for t in reversed(range(len(model.task))):
        own, anew = model.task[t], at(model.hazard, t)
        found[:, t] *= later[own]
        from_here = likelihood[:, t] * later[own]
        later[own] = (1 - anew) * from_here / (forward.drawn[own] @ from_here) + anew
        later[own] /= later[own].max()
    return found / found.sum(axis=0)
