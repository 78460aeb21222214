"""The best parameters for some of a participant's choices."""

import scipy
from scipy.special import expit, logit

from modelling.fitting.fisher_search import climb
from modelling.fitting.general_search import ascend
from modelling.fitting.group_prior import GroupPrior
from modelling.fitting.likelihood import Likelihood, Mask
from study.arrays import Floats


def maximise(likelihood: Likelihood, scored: Mask, starts: Floats) -> Floats:
    """By maximum likelihood."""
    learner = likelihood.learner
    if not starts.size:
        return starts[0]
    if not (learner.stochastic or likelihood.has_plain_rule):
        return ascend(likelihood, scored, starts, None)
    if learner.learns and not learner.stochastic:
        return climb(likelihood, scored, starts)

    def cost(point: Floats) -> tuple[float, Floats]:
        total, gradient = likelihood.with_gradient(point, scored)
        return -total, -gradient

    bounds = [(0, 1)] * starts.shape[1]
    fits = [
        scipy.optimize.minimize(cost, start, jac=True, method="L-BFGS-B", bounds=bounds)
        for start in starts
    ]
    return min(fits, key=lambda fit: fit.fun).x


def most_probable(
    likelihood: Likelihood, scored: Mask, starts: Floats, prior: GroupPrior
) -> Floats:
    """Under a prior."""
    if not starts.size:
        return starts[0]
    if likelihood.learner.stochastic:
        return expit(_mode(likelihood, scored, starts, prior))
    return ascend(likelihood, scored, logit(starts), prior)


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
