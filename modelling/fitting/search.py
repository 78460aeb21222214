"""The best parameters for some of a participant's choices."""

from typing import NamedTuple

import numpy as np
import scipy
from scipy.special import expit, logit

from modelling.fitting.fisher_search import climb
from modelling.fitting.group_prior import GroupPrior
from modelling.fitting.likelihood import Likelihood, Mask
from study.arrays import Floats


class Optimum(NamedTuple):
    point: Floats
    # With a prior: the log likelihood near here, as `estimate_prior` takes it.
    precision: Floats
    shift: Floats


def maximise(
    likelihood: Likelihood, scored: Mask, starts: Floats, prior: GroupPrior | None
) -> Optimum:
    if prior:
        return _most_probable(likelihood, scored, starts, prior)
    if likelihood.learner.learns and not likelihood.learner.stochastic:
        return Optimum(climb(likelihood, scored, starts), np.empty(0), np.empty(0))

    def cost(point: Floats) -> tuple[float, Floats]:
        total, gradient = likelihood.with_gradient(point, scored)
        return -total, -gradient

    bounds = [(0, 1)] * starts.shape[1]
    fits = [
        scipy.optimize.minimize(cost, start, jac=True, method="L-BFGS-B", bounds=bounds)
        for start in starts
    ]
    return Optimum(min(fits, key=lambda fit: fit.fun).x, np.empty(0), np.empty(0))


def _most_probable(
    likelihood: Likelihood, scored: Mask, starts: Floats, prior: GroupPrior
) -> Optimum:
    def on_logits(x: Floats) -> tuple[float, Floats]:
        point = expit(x)
        total, gradient = likelihood.with_gradient(point, scored)
        return total, gradient * point * (1 - point)

    def cost(x: Floats) -> tuple[float, Floats]:
        (total, gradient), pull = on_logits(x), (x - prior.mean) / prior.variance
        return float(pull @ (x - prior.mean)) / 2 - total, pull - gradient

    fits = [
        scipy.optimize.minimize(cost, x, jac=True, method="L-BFGS-B")
        for x in (prior.mean, *logit(starts[1:]))
    ]
    mode = min(fits, key=lambda fit: fit.fun).x
    nudges = np.eye(len(mode)) * 0.01
    curvature = np.array([on_logits(mode - h)[1] - on_logits(mode + h)[1] for h in nudges]) / 0.02
    scales, axes = np.linalg.eigh((curvature + curvature.T) / 2)
    precision = axes * np.maximum(scales, 0) @ axes.T
    return Optimum(expit(mode), precision, precision @ mode + on_logits(mode)[1])
