"""Infer which projection of the pies matters, and carry that belief to the next task.

Five `similarity` learners each see one projection k of the stimulus: the sum of the counts, their
difference, the left count, the right count, or the whole grid. A belief b(k) weights both what each
says and how much it learns. After outcome y (1 or 0) for stimulus s:

    v(k) = V(k, s), kept between 0 and 1
    v = Σ b(k) v(k)
    V(k, r) ← V(k, r) + learning_rate b(k) exp(−d(k, r, s)² / (2 width(k)²)) (y − v(k))
    b(k) ∝ b(k) exp(−(y − v(k))² / 2)

d is the distance between two stimuli in that projection. Values start at ½ in each task, but the
belief is never reset: that is all that transfers. It starts with `relational_prior` split between
sum and difference, and the rest split between the other three.
"""

from functools import cache

import numpy as np

from modelling.compiling import kernel
from modelling.learner import Learner, Parameter, Trials
from study.arrays import Floats, Integers, stimulus_grid

# In slices. Estimated from the odd-numbered participants of Menghi, Kacar and Penny, and rounded.
PROJECTION_WIDTH = 1.5
GRID_WIDTH = 2.5


@cache
def _likeness(levels: int) -> Floats:
    """(projections, stimuli, stimuli), in the order sum, difference, left, right, grid."""
    u1, u2 = stimulus_grid(levels)
    left, right = u1[:, None] - u1, u2[:, None] - u2
    distances = [d / PROJECTION_WIDTH for d in (left + right, left - right, left, right)]
    return np.exp(-0.5 * np.array([*distances, np.hypot(left, right) / GRID_WIDTH]) ** 2)


@kernel
def _run(
    task: Integers,
    stimulus: Integers,
    outcome: Floats,
    rate: float,
    likeness: Floats,
    log_belief: Floats,
    value: Floats,
    predicted: Floats,
) -> None:
    belief = np.exp(log_belief)  # Logs are kept too, so that no belief underflows for good.
    for t in range(len(task)):
        own, s, v, total = task[t], stimulus[t], 0.0, 0.0
        for k in range(len(belief)):
            v += belief[k] * min(max(value[own, k, s], 0.0), 1.0)
        predicted[t] = min(v, 1.0)
        if np.isnan(outcome[t]):
            continue
        best = -np.inf
        for k in range(len(belief)):
            error = outcome[t] - min(max(value[own, k, s], 0.0), 1.0)
            change = rate * belief[k] * error
            for r in range(value.shape[2]):
                value[own, k, r] += change * likeness[k, s, r]
            log_belief[k] -= error**2 / 2
            best = max(best, log_belief[k])
        for k in range(len(belief)):
            belief[k] = np.exp(log_belief[k] - best)
            total += belief[k]
        for k in range(len(belief)):
            belief[k] /= total


def values(trials: Trials, learning_rate: float, relational_prior: float) -> Floats:
    task, tasks = trials.task_rows
    likeness = _likeness(trials.levels)
    log_belief = np.log([relational_prior / 2] * 2 + [(1 - relational_prior) / 3] * 3)
    value, predicted = np.full((tasks, *likeness.shape[:2]), 0.5), np.empty(len(task))
    _run(
        task, trials.stimulus, trials.outcome, learning_rate, likeness, log_belief, value, predicted
    )
    return predicted


PARAMETERS = (
    Parameter("learning_rate", 0.002, 1, 0.08, log=True),
    Parameter("relational_prior", 0.002, 0.98, 0.1, log=True),
)
LEARNERS = [Learner("subspace", values, PARAMETERS, typical_inverse_temperature=4.3)]
