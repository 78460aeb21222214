"""A logistic model of single trials, with uncertainty that counts participants and not trials."""

import warnings

import numpy as np
import pandas as pd
import scipy

from analysis.stats.statistic import NAN, Statistic, Unavailable
from study.arrays import Floats

FEWEST = 12
LARGEST_EFFECT = 25  # Past this, the outcomes are separated and there is no estimate.


def clustered_logistic(
    correct: pd.Series, predictors: pd.DataFrame, participant: pd.Series
) -> dict[str, Statistic]:
    """Population-average log-odds, with standard errors clustered by participant.

    t has as many degrees of freedom as there are participants, less the predictors.
    """
    from statsmodels.genmod import families
    from statsmodels.genmod.generalized_linear_model import GLM
    from statsmodels.tools.sm_exceptions import PerfectSeparationWarning

    people = participant.nunique()
    if people < FEWEST:
        raise Unavailable(f"it needs {FEWEST} participants, and has {people}")
    design = predictors.assign(intercept=1.0).to_numpy(float)
    if np.linalg.matrix_rank(design) < design.shape[1] or correct.nunique() < 2:
        raise Unavailable("a predictor or the outcome does not vary enough")
    y = correct.to_numpy(float)
    with warnings.catch_warnings():
        warnings.simplefilter("error", PerfectSeparationWarning)
        try:
            fitted = GLM(y, design, families.Binomial()).fit()
            errors = _jackknife_errors(design, y, fitted.mu, participant)
        except (PerfectSeparationWarning, np.linalg.LinAlgError):
            raise Unavailable("too few participants decide one of its effects") from None
    if (
        not fitted.converged
        or max(*np.abs(fitted.params), *errors) > LARGEST_EFFECT
        or not errors.all()
    ):
        raise Unavailable("the model does not converge")
    df, found = people - design.shape[1], {}
    for name, b, error in zip(predictors, fitted.params, errors, strict=False):
        low, high = b + np.array([-1, 1]) * scipy.stats.t.ppf(0.975, df) * error
        p, odds = 2 * scipy.stats.t.sf(abs(b / error), df), np.exp([b, low, high])
        found[name] = Statistic("b", b, people, df, NAN, p, low, high, b / error, "OR", *odds)
    return found


def _jackknife_errors(design: Floats, y: Floats, p: Floats, participant: pd.Series) -> Floats:
    """Mancl and DeRouen's (2001): how far leaving each participant out would move the estimates.

    The usual sandwich is too small when a few people carry an effect. statsmodels' GEE gives the
    same numbers, but inverts a trials × trials matrix for every participant.
    """
    clusters = participant.groupby(participant.to_numpy()).indices.values()
    information = np.array([design[own].T * (p * (1 - p))[own] @ design[own] for own in clusters])
    scores = np.array([design[own].T @ (y - p)[own] for own in clusters])
    moves = np.linalg.solve(information.sum(axis=0) - information, scores[..., None])[..., 0]
    return np.sqrt((moves**2).sum(axis=0))
