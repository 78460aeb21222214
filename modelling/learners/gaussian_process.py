"""Gaussian-process regression of the outcome on the features, afresh in each task.

Outcomes are y = ½ + f(s) + ε. The prior on f has mean 0, and covariance

    C(r, s) = exp(−d² / (2 width²))

for stimuli a distance d apart. ε has the variance `noise`, as a multiple of f's. The prediction is
v = ½ + m(s), kept between 0 and 1, where m is f's posterior mean. One outcome at a time, that is

    m(r) ← m(r) + C(r, s) (y − ½ − m(s)) / (C(s, s) + noise)
    C(r, q) ← C(r, q) − C(r, s) C(s, q) / (C(s, s) + noise)

So it is like `similarity`, but learns most where it is least sure, and never forgets. With more
options, items or rewards, each item's payoff has a regression of its own.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
import scipy

from modelling.compiling import kernel
from modelling.learner import Learner
from modelling.learners.options import from_feedback
from modelling.parameters import Parameter
from modelling.trials import Trials
from study.arrays import Floats, Integers, stimulus_grid

# With few different stimuli a table of them is updated. With more, a task is solved at once.
FEW_STIMULI = 100
MOST_TRIALS = 1000
_NO_FEEDBACK = 1e40  # An outcome this noisy teaches nothing.


@kernel
def _by_table(
    task: Integers, stimulus: Integers, outcome: Floats, start: float, noise: float, prior: Floats
) -> Floats:
    tasks, stimuli, predicted = task.max() + 1, len(prior), np.empty(len(task))
    mean, covariance = np.full((tasks, stimuli), start), np.empty((tasks, stimuli, stimuli))
    for own, r, q in np.ndindex(covariance.shape):
        covariance[own, r, q] = prior[r, q]
    with_shown = np.empty(stimuli)
    for t in range(len(task)):
        own, s = task[t], stimulus[t]
        predicted[t] = min(max(mean[own, s], 0.0), 1.0)
        if np.isnan(outcome[t]):
            continue
        error, precision = outcome[t] - mean[own, s], 1 / (covariance[own, s, s] + noise)
        for r in range(stimuli):
            with_shown[r] = covariance[own, s, r]
        for r in range(stimuli):
            gain = with_shown[r] * precision
            mean[own, r] += gain * error
            for q in range(stimuli):
                covariance[own, r, q] -= gain * with_shown[q]
    return predicted


def _prior(points: Floats, width: float) -> Floats:
    squared = sum((x[:, None] - x) ** 2 for x in points.T)
    return np.exp(-squared / (2 * width**2))


def _at_once(outcome: Floats, start: float, noise: float, prior: Floats) -> Floats:
    """Row t of the Cholesky factor holds the weights of the surprises before trial t."""
    unseen, diagonal = np.isnan(outcome), np.diag_indices(len(outcome))
    prior[diagonal] += np.where(unseen, _NO_FEEDBACK, noise)
    factor = scipy.linalg.cholesky(prior.T, lower=True, overwrite_a=True, check_finite=False)
    surprises = scipy.linalg.solve_triangular(
        factor, np.where(unseen, 0, outcome - start), lower=True, check_finite=False
    )
    factor[diagonal] = 0
    return np.clip(start + factor @ surprises, 0, 1)


def _tasks(trials: Trials) -> list[tuple[Integers, Floats, Integers]]:
    """Each task's trials, its different stimuli, and which of them each trial shows."""
    found = []
    for task in np.unique(trials.task):
        own = np.flatnonzero(trials.task == task)
        points, which = np.unique(trials.scaled[own], axis=0, return_inverse=True)
        found.append((own, points, which.ravel()))
    return found


def values(trials: Trials, noise: float, width: float) -> Floats:
    return from_feedback(trials, partial(_regression, trials, noise, width))


def _regression(trials: Trials, noise: float, width: float, target: Floats, start: float) -> Floats:
    if trials.levels:
        prior = _prior(np.array(stimulus_grid(trials.levels), float).T, width)
        return _by_table(trials.task_rows[0], trials.stimulus, target, start, noise, prior)
    predicted = np.empty(len(trials.task))
    for own, points, which in trials.derived(_tasks):
        outcome = target[own]
        if len(points) > FEW_STIMULI:
            predicted[own] = _at_once(outcome, start, noise, _prior(points[which], width))
        else:
            predicted[own] = _by_table(0 * own, which, outcome, start, noise, _prior(points, width))
    return predicted


def _too_long(everyone: Sequence[Trials]) -> str:
    tasks = (task for each in everyone if not each.levels for task in each.derived(_tasks))
    longest = max((len(own) for own, points, _ in tasks if len(points) > FEW_STIMULI), default=0)
    if longest <= MOST_TRIALS:
        return ""
    return (
        f"with over {FEW_STIMULI} different stimuli its time goes with the cube of a task's "
        f"length, so it takes up to {MOST_TRIALS:,} trials a task, and not {longest:,}"
    )


PARAMETERS = (
    Parameter("noise", 0.05, 1000, 15, log=True),
    Parameter("width", 0.25, 10, 3.5, log=True),
)
LEARNERS = [
    Learner(
        "gaussian-process",
        values,
        PARAMETERS,
        typical_inverse_temperature=6.5,
        unsuited=_too_long,
        needs=("features",),
    )
]
