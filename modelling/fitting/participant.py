"""One learner fitted to one participant, and scored on choices that it was not fitted to."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from modelling.choice import all_parameters
from modelling.fitting.group_prior import GroupPrior
from modelling.fitting.likelihood import Likelihood, Mask, log_mean_exp
from modelling.fitting.search import maximise
from modelling.fitting.settings import FitSettings
from modelling.learner import Learner, Trials
from modelling.workers import seeded_rng
from study.arrays import Floats

REPLICATES = 32


class Job(NamedTuple):
    learner: Learner
    trials: Trials
    choice: Floats  # 1, 2 or NaN on each trial, with at least one answer
    settings: FitSettings
    seed: str
    priors: Sequence[GroupPrior | None] = (None,) * 3  # for all choices, then for each fold


class Fit(NamedTuple):
    """All numbers and arrays, so that it can be stored as it is."""

    n_trials: int
    log_likelihood: float
    bic: float
    cv_log_likelihood: float  # NaN if a fold has no choices
    effective_copies: float  # NaN unless the learner is stochastic
    point: Floats  # the parameters, as shares of their ranges
    value: Floats  # on each trial, with the copies weighted by earlier choices alone
    p_option1: Floats
    simulated: Mask  # (REPLICATES, trials): whether the fitted model, left to itself, chose 1
    by_copies: Floats  # rows of K, and the two scores with only K copies
    precisions: Floats  # of each `Optimum`, if there are priors
    shifts: Floats


def starting_points(job: Job) -> Floats:
    typical = [parameter.to_unit(parameter.typical) for parameter in all_parameters(job.learner)]
    shape = job.settings.starts - 1, len(typical)
    others = seeded_rng(0, job.seed, "starts").uniform(0.02, 0.98, shape)
    others[:, -1] = typical[-1]  # The bias is easy to find from zero.
    return np.vstack([typical, others])


def fit_participant(job: Job) -> Fit:
    learner, settings = job.learner, job.settings
    likelihood = Likelihood(learner, job.trials, job.choice, settings, job.seed)
    starts = starting_points(job)
    answered = likelihood.answered
    odd = np.arange(len(answered)) // settings.fold_run % 2 == 1
    folds = [answered & odd, answered & ~odd]
    optima = [
        maximise(likelihood, scored, starts, prior)
        for scored, prior in zip([answered, *folds], job.priors, strict=True)
    ]
    best, *of_folds = (optimum.point for optimum in optima)
    by_trial, values = likelihood.by_trial(best), likelihood.values(best)
    tested = list(zip(folds, of_folds, strict=True)) if all(map(np.any, folds)) else []
    fold_logs = [(fold, likelihood.by_trial(point)) for fold, point in tested]

    sizes = sorted({min(2**power, len(values)) for power in range(15)})
    by_copies = np.array(
        [(k, _pooled(by_trial.sum(axis=1), k), _held_out(fold_logs, k)) for k in sizes]
    )
    _, log_likelihood, held_out = by_copies[-1]

    p_option1, weights = (
        likelihood.rule(best).p_option1(values),
        _weights_before_each_trial(by_trial),
    )
    draws = seeded_rng(0, job.seed, "replicates").random((REPLICATES, len(answered)))
    shares = log_mean_exp(by_trial.sum(axis=1))[1]
    return Fit(
        n_trials=int(answered.sum()),
        log_likelihood=log_likelihood,
        bic=len(best) * np.log(answered.sum()) - 2 * log_likelihood,
        cv_log_likelihood=held_out,
        effective_copies=1 / (shares**2).sum() if learner.stochastic else np.nan,
        point=best,
        value=(weights * values).sum(axis=0),
        p_option1=(weights * p_option1).sum(axis=0),
        simulated=draws < p_option1[np.arange(REPLICATES) % len(values)],
        by_copies=by_copies,
        precisions=np.array([optimum.precision for optimum in optima]),
        shifts=np.array([optimum.shift for optimum in optima]),
    )


def _pooled(logs: Floats, copies: int) -> float:
    """The log mean likelihood of this many copies, averaged over separate sets of them."""
    sets = logs[: len(logs) // copies * copies].reshape(-1, copies)
    return float(np.logaddexp.reduce(sets, axis=1).mean() - np.log(copies))


def _held_out(folds: list[tuple[Mask, Floats]], copies: int) -> float:
    """Parameters and the copies' weights come from one fold, and are scored on the other."""
    # log p(held out | fitted) = log p(all) − log p(fitted)
    scores = [
        _pooled(logs.sum(axis=1), copies) - _pooled(logs[:, fitted].sum(axis=1), copies)
        for fitted, logs in folds
    ]
    return sum(scores) if scores else np.nan


def _weights_before_each_trial(by_trial: Floats) -> Floats:
    earlier = np.cumsum(by_trial, axis=1) - by_trial
    weights = np.exp(earlier - earlier.max(axis=0))
    return weights / weights.sum(axis=0)
