"""Split-plot ANOVA with type III sums of squares, which stay right when cells are unequal.

statsmodels has no mixed ANOVA, and pingouin's takes one between factor and weights by cell size.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import reduce
from itertools import combinations, product

import numpy as np
import scipy

from analysis.stats.statistic import Statistic, Unavailable
from study.arrays import Floats

Factors = Mapping[str, tuple[Sequence[str], Sequence[str]]]  # name: (levels, each person's level)


def f_statistic(f: float, df1: float, df2: float, n: int) -> Statistic:
    """With partial eta squared, and its interval from the noncentral F, as in R's effectsize."""

    def bound(tail: float) -> float:
        if scipy.stats.f.cdf(f, df1, df2) <= tail:
            return 0.0
        highest = 100 + 20 * f * df1

        def excess(centre: float) -> float:
            return np.nan_to_num(scipy.stats.ncf.cdf(f, df1, df2, centre)) - tail

        centre = scipy.optimize.brentq(excess, 0, highest)
        return centre / (centre + df2)

    low, high = (bound(0.975), bound(0.025)) if f < 1e6 else (np.nan, np.nan)
    return Statistic(
        "F",
        f,
        n,
        df1,
        df2,
        scipy.stats.f.sf(f, df1, df2),
        effect="ηp²",
        effect_size=f * df1 / (f * df1 + df2),
        effect_ci_low=low,
        effect_ci_high=high,
    )


def split_plot(scores: Floats, between: Factors, within: str = "") -> dict[str, Statistic]:
    """Every effect, by names such as "block" and "block:subspace".

    `scores` is (people, levels of `within`). People who lack a score are left out.
    """
    whole = ~np.isnan(scores).any(axis=1)
    scores = scores[whole]
    codes = {name: np.asarray(each, dtype=object)[whole] for name, (_, each) in between.items()}
    levels = {name: list(known) for name, (known, _) in between.items()}
    _check_cells(levels, codes, len(scores))

    columns = {
        name: scipy.linalg.helmert(len(known)).T[[known.index(level) for level in codes[name]]]
        for name, known in levels.items()
    }
    ones = np.ones((len(scores), 1))
    terms = {
        names: reduce(_interaction, (columns[name] for name in names), ones)
        for size in range(len(levels) + 1)
        for names in combinations(levels, size)
    }
    effects = _test_terms(scores.mean(axis=1, keepdims=True), terms, ())
    if scores.shape[1] > 1:
        effects |= _test_terms(scores @ scipy.linalg.helmert(scores.shape[1]).T, terms, (within,))
    return effects


def within_interaction(scores: Floats) -> Statistic:
    """Of two repeated measures. `scores` is (people, levels of one, levels of the other)."""
    contrasts = np.kron(*(scipy.linalg.helmert(levels) for levels in scores.shape[1:]))
    whole = scores[~np.isnan(scores).any(axis=(1, 2))].reshape(-1, contrasts.shape[1])
    _check_cells({}, {}, len(whole))
    return _test_terms(whole @ contrasts.T, {(): np.ones((len(whole), 1))}, ("both",))["both"]


def _check_cells(levels: dict[str, list[str]], codes: dict[str, np.ndarray], people: int) -> None:
    cells = list(product(*levels.values()))
    taken = set(zip(*codes.values(), strict=True)) if codes else {()}
    if empty := [", ".join(cell) for cell in cells if cell not in taken]:
        raise Unavailable(f"there is nobody with complete scores in: {'; '.join(empty)}")
    if people <= len(cells):
        raise Unavailable(f"it needs more than {len(cells)} participants, and has {people}")


def _interaction(a: Floats, b: Floats) -> Floats:
    return (a[:, :, None] * b[:, None, :]).reshape(len(a), -1)


def _residuals(y: Floats, columns: list[Floats]) -> Floats:
    if not columns:
        return y
    design = np.hstack(columns)
    return y - design @ np.linalg.lstsq(design, y)[0]


def _test_terms(
    y: Floats, terms: dict[tuple[str, ...], Floats], within: tuple[str, ...]
) -> dict[str, Statistic]:
    """Each term by what the fit loses without it. `y` holds orthonormal contrasts of the scores."""
    people, contrasts = y.shape
    errors = _residuals(y, list(terms.values()))
    error_ss = float((errors**2).sum())
    if error_ss < 1e-20:
        raise Unavailable("the scores do not vary within the groups")
    df2 = contrasts * (people - sum(term.shape[1] for term in terms.values()))
    covariance = errors.T @ errors
    epsilon = np.trace(covariance) ** 2 / (contrasts * (covariance**2).sum())
    effects = {}
    for names, term in terms.items():
        if name := ":".join((*within, *names)):
            without = _residuals(y, [other for other in terms.values() if other is not term])
            df1 = contrasts * term.shape[1]
            f = float(((without - errors) ** 2).sum()) / df1 / (error_ss / df2)
            effects[name] = f_statistic(f, df1, df2, people)
            if contrasts > 1:
                corrected = scipy.stats.f.sf(f, df1 * epsilon, df2 * epsilon)
                effects[name] = replace(effects[name], epsilon=epsilon, p_corrected=corrected)
    return effects
