"""The best parameters for some of a participant's choices."""

from functools import partial
from typing import NamedTuple

import numpy as np
import scipy
from scipy.special import expit, logit

from modelling.fitting.fisher_search import climb
from modelling.fitting.general_search import ascend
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
    """By maximum likelihood, or under a group's prior."""
    learner = likelihood.learner
    if not starts.size:
        return _at(starts[0])
    if prior:
        return _with_curvature(likelihood, scored, _mode(likelihood, scored, starts, prior))
    if not (learner.stochastic or likelihood.has_plain_rule):
        return _at(ascend(likelihood, scored, starts, None))
    if learner.learns and not learner.stochastic:
        return _at(climb(likelihood, scored, starts))

    def cost(point: Floats) -> tuple[float, Floats]:
        total, gradient = likelihood.with_gradient(point, scored)
        return -total, -gradient

    bounds = [(0, 1)] * starts.shape[1]
    fits = [
        scipy.optimize.minimize(cost, start, jac=True, method="L-BFGS-B", bounds=bounds)
        for start in starts
    ]
    return _at(min(fits, key=lambda fit: fit.fun).x)


def most_probable(
    likelihood: Likelihood, scored: Mask, starts: Floats, prior: GroupPrior
) -> Optimum:
    """Under a weak prior."""
    if not starts.size:
        return _at(starts[0])
    if likelihood.learner.stochastic:
        return _at(expit(_mode(likelihood, scored, starts, prior)))
    return _at(ascend(likelihood, scored, logit(starts), prior))


def _at(point: Floats) -> Optimum:
    return Optimum(point, np.empty(0), np.empty(0))


def _on_logits(likelihood: Likelihood, scored: Mask, x: Floats) -> tuple[float, Floats]:
    point = expit(x)
    total, gradient = likelihood.with_gradient(point, scored)
    return total, gradient * point * (1 - point)


def _mode(likelihood: Likelihood, scored: Mask, starts: Floats, prior: GroupPrior) -> Floats:
    def cost(x: Floats) -> tuple[float, Floats]:
        (total, gradient), pull = (
            _on_logits(likelihood, scored, x),
            (x - prior.mean) / prior.variance,
        )
        return float(pull @ (x - prior.mean)) / 2 - total, pull - gradient

    fits = [
        scipy.optimize.minimize(cost, x, jac=True, method="L-BFGS-B")
        for x in (prior.mean, *logit(starts[1:]))
    ]
    return min(fits, key=lambda fit: fit.fun).x


def _with_curvature(likelihood: Likelihood, scored: Mask, mode: Floats) -> Optimum:
    on_logits = partial(_on_logits, likelihood, scored)
    nudges = np.eye(len(mode)) * 0.01
    curvature = np.array([on_logits(mode - h)[1] - on_logits(mode + h)[1] for h in nudges]) / 0.02
    scales, axes = np.linalg.eigh((curvature + curvature.T) / 2)
    precision = axes * np.maximum(scales, 0) @ axes.T
    return Optimum(expit(mode), precision, precision @ mode + on_logits(mode)[1])
