"""How much a participant's choices say about each parameter."""

import numpy as np

from modelling.fitting.group_prior import GroupPrior
from modelling.fitting.likelihood import NUDGE, Likelihood
from study.arrays import Floats, Mask

NEAR_BOUND = 1e-3  # of a parameter's range


def weights_before_each_trial(by_trial: Floats) -> Floats:
    """Each copy's, from its log probabilities of the earlier choices: (copies, trials)."""
    earlier = np.cumsum(by_trial, axis=1) - by_trial
    weights = np.exp(earlier - earlier.max(axis=0))
    return weights / weights.sum(axis=0)


def information(likelihood: Likelihood, scored: Mask, point: Floats) -> tuple[Floats, Floats]:
    """The log likelihood's gradient and Fisher's information, by the parameters' shares."""

    def predicted(at: Floats) -> Floats:
        each = likelihood.predictions(at, likelihood.values(at))
        if len(each) == 1:
            return each[0]
        logs = np.log(likelihood.scorer.likelihoods(each)[:, scored])
        mixed = each[0].copy()  # What it holds for the other trials is never read.
        mixed[scored] = (weights_before_each_trial(logs).T * each[:, scored].T).sum(axis=-1).T
        return mixed

    here, nudges = predicted(point), np.where(point < 0.5, NUDGE, -NUDGE)
    changes = [(predicted(point + step) - here)[scored].ravel() for step in np.diag(nudges)]
    residual, variance = (each[scored].ravel() for each in likelihood.scorer.residuals(here))
    slopes = np.array(changes) / nudges[:, None]
    weighted = slopes / variance
    return weighted @ residual, weighted @ slopes.T


def standard_errors(likelihood: Likelihood, point: Floats, prior: GroupPrior | None) -> Floats:
    """In each parameter's own units, with any prior counted.

    There is none for a parameter that the choices cannot tell from the others. A fit with any at a
    bound has none at all: the bound, and not the choices, then pins those that trade off with it.
    """
    if not point.size or np.minimum(point, 1 - point).min() < NEAR_BOUND:
        return np.full(len(point), np.nan)
    matrix = information(likelihood, likelihood.scorer.scored, point)[1]
    if prior:
        matrix += np.diag(1 / prior.variance / (point * (1 - point)) ** 2)
    scales, axes = np.linalg.eigh(matrix)
    shares = np.sqrt(axes**2 @ (1 / np.maximum(scales, 1e-12)))
    stretch = [
        p.from_unit(x) * np.log(p.high / p.low) if p.log else p.high - p.low
        for p, x in zip(likelihood.parameters, point, strict=True)
    ]
    return np.where(shares < 1e3, shares, np.nan) * stretch
