"""A logistic model of single trials, with uncertainty that counts participants and not trials."""

import numpy as np
import pandas as pd
from scipy import stats

from analysis.stats.statistic import NAN, Statistic, Unavailable

FEWEST = 12
_LARGEST_EFFECT = 25  # Past this, the outcomes are separated and there is no estimate.


def clustered_logistic(
    correct: pd.Series, predictors: pd.DataFrame, participant: pd.Series
) -> dict[str, Statistic]:
    """Population-average log-odds, with standard errors clustered by participant.

    t has as many degrees of freedom as there are participants, less the predictors.
    """
    from statsmodels.genmod import families
    from statsmodels.genmod.generalized_linear_model import GLM

    people = participant.nunique()
    if people < FEWEST:
        raise Unavailable(f"it needs {FEWEST} participants, and has {people}")
    design = predictors.assign(intercept=1.0).to_numpy(float)
    if np.linalg.matrix_rank(design) < design.shape[1] or correct.nunique() < 2:
        raise Unavailable("a predictor or the outcome does not vary enough")
    clusters = {"groups": pd.factorize(participant)[0]}
    model = GLM(correct.to_numpy(float), design, families.Binomial())
    fitted = model.fit(cov_type="cluster", cov_kwds=clusters)
    if (
        not fitted.converged
        or np.abs(fitted.params).max() > _LARGEST_EFFECT
        or not fitted.bse.all()
    ):
        raise Unavailable("the model does not converge")
    df, found = people - design.shape[1], {}
    for name, b, error in zip(predictors, fitted.params, fitted.bse, strict=False):
        low, high = b + np.array([-1, 1]) * stats.t.ppf(0.975, df) * error
        p, odds = 2 * stats.t.sf(abs(b / error), df), np.exp([b, low, high])
        found[name] = Statistic("b", b, people, df, NAN, p, low, high, b / error, "OR", *odds)
    return found
