"""One learner fitted to one participant, and scored on choices that it was not fitted to."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from modelling.fitting.likelihood import Likelihood, Mask, log_mean_exp
from modelling.fitting.settings import FitSettings
from modelling.learner import Learner, Trials
from modelling.workers import stream
from study.maps import Floats


class Fit(NamedTuple):
    n_trials: int
    log_likelihood: float
    bic: float
    cv_log_likelihood: float  # NaN if a fold has no choices
    effective_copies: float  # NaN unless the learner is stochastic
    parameters: dict[str, float]
    value: Floats  # on each trial, with the copies weighted by earlier choices alone
    p_option1: Floats


def fit_participant(
    learner: Learner, trials: Trials, choice: Floats, settings: FitSettings, seed: str
) -> Fit:
    """`choice` is 1, 2 or NaN on each trial, and has at least one answer."""
    likelihood = Likelihood(learner, trials, choice, settings, seed)
    typical = [parameter.to_unit(parameter.typical) for parameter in likelihood.parameters]
    others = stream(0, seed, "starts").uniform(0.02, 0.98, (settings.starts - 1, len(typical)))
    others[:, -1] = typical[-1]  # The bias is easy to find from zero.
    starts = np.vstack([typical, others])

    best = _maximise(likelihood, likelihood.answered, starts)
    by_trial = likelihood.by_trial(best)
    log_likelihood, shares = log_mean_exp(by_trial.sum(axis=1))
    n_trials = int(likelihood.answered.sum())
    values, weights = likelihood.values(best), _weights_before_each_trial(by_trial)
    return Fit(
        n_trials=n_trials,
        log_likelihood=log_likelihood,
        bic=len(best) * np.log(n_trials) - 2 * log_likelihood,
        cv_log_likelihood=_cross_validate(likelihood, settings.fold_run, starts),
        effective_copies=1 / (shares**2).sum() if learner.stochastic else np.nan,
        parameters=likelihood.named(best),
        value=(weights * values).sum(axis=0),
        p_option1=(weights * likelihood.rule(best).p_option1(values)).sum(axis=0),
    )


def _maximise(likelihood: Likelihood, scored: Mask, starts: Floats) -> Floats:
    def cost(point: Floats) -> tuple[float, Floats]:
        total, gradient = likelihood.with_gradient(point, scored)
        return -total, -gradient

    bounds = [(0, 1)] * starts.shape[1]
    fits = [minimize(cost, start, jac=True, method="L-BFGS-B", bounds=bounds) for start in starts]
    return min(fits, key=lambda fit: fit.fun).x


def _cross_validate(likelihood: Likelihood, run: int, starts: Floats) -> float:
    """Parameters and the copies' weights come from one fold, and are scored on the other."""
    odd = np.arange(len(likelihood.answered)) // run % 2 == 1
    folds = (likelihood.answered & odd, likelihood.answered & ~odd)
    if not all(fold.any() for fold in folds):
        return np.nan
    score = 0.0
    for fitted in folds:
        by_trial = likelihood.by_trial(_maximise(likelihood, fitted, starts))
        # log p(held out | fitted) = log p(all) − log p(fitted)
        score += log_mean_exp(by_trial.sum(axis=1))[0]
        score -= log_mean_exp(by_trial[:, fitted].sum(axis=1))[0]
    return score


def _weights_before_each_trial(by_trial: Floats) -> Floats:
    earlier = np.cumsum(by_trial, axis=1) - by_trial
    weights = np.exp(earlier - earlier.max(axis=0))
    return weights / weights.sum(axis=0)
