"""Gaussian-process regression of the outcome on the two counts, afresh in each task.

Outcomes are y = ½ + f(s) + ε. The prior on f has mean 0, and covariance

    C(r, s) = exp(−d² / (2 width²))

for stimuli a distance d apart. ε has the variance `noise`, as a multiple of f's. The prediction is
v = ½ + m(s), kept between 0 and 1, where m is f's posterior mean. One outcome at a time, that is

    m(r) ← m(r) + C(r, s) (y − ½ − m(s)) / (C(s, s) + noise)
    C(r, q) ← C(r, q) − C(r, s) C(s, q) / (C(s, s) + noise)

So it is like `similarity`, but learns most where it is least sure, and never forgets.
"""

import numpy as np

from modelling.compiling import kernel
from modelling.learner import Learner, Parameter, Trials
from study.arrays import Floats, Integers, stimulus_grid


@kernel
def _run(
    task: Integers,
    stimulus: Integers,
    outcome: Floats,
    noise: float,
    mean: Floats,
    covariance: Floats,
    with_shown: Floats,
    predicted: Floats,
) -> None:
    for t in range(len(task)):
        own, s = task[t], stimulus[t]
        predicted[t] = min(max(mean[own, s], 0.0), 1.0)
        if np.isnan(outcome[t]):
            continue
        error, precision = outcome[t] - mean[own, s], 1 / (covariance[own, s, s] + noise)
        for r in range(len(with_shown)):
            with_shown[r] = covariance[own, s, r]
        for r in range(len(with_shown)):
            gain = with_shown[r] * precision
            mean[own, r] += gain * error
            for q in range(len(with_shown)):
                covariance[own, r, q] -= gain * with_shown[q]


def values(trials: Trials, noise: float, width: float) -> Floats:
    task, tasks = trials.task_rows
    u1, u2 = stimulus_grid(trials.levels)
    prior = np.exp(-((u1[:, None] - u1) ** 2 + (u2[:, None] - u2) ** 2) / (2 * width**2))
    mean, covariance = np.full((tasks, len(u1)), 0.5), np.tile(prior, (tasks, 1, 1))
    with_shown, predicted = np.empty(len(u1)), np.empty(len(task))
    _run(task, trials.stimulus, trials.outcome, noise, mean, covariance, with_shown, predicted)
    return predicted


PARAMETERS = (
    Parameter("noise", 0.05, 1000, 15, log=True),
    Parameter("width", 0.25, 10, 3.5, log=True),
)
LEARNERS = [Learner("gaussian-process", values, PARAMETERS, typical_inverse_temperature=6.5)]
