"""Split-plot ANOVA of unweighted cell means (type III), which stays right when cells are unequal.

statsmodels has no mixed ANOVA, and pingouin's takes one between factor and weights by cell size.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import combinations, product

import numpy as np
import scipy

from analysis.stats.statistic import Statistic, Unavailable
from study.arrays import Floats

Factors = Mapping[str, tuple[Sequence[str], Sequence[str]]]  # name: (levels, each person's level)


def f_statistic(f: float, df1: float, df2: float, n: int, ratio: float = 0) -> Statistic:
    """With partial eta squared, and its interval from the noncentral F, as in R's effectsize.

    `ratio` is the effect's sum of squares over the error's, where F is not their usual ratio.
    """
    scale = ratio / (f * df1) if ratio and f else 1 / df2

    def bound(tail: float) -> float:
        if scipy.special.fdtr(df1, df2, f) <= tail:
            return 0.0
        highest = 100 + 20 * f * df1

        def excess(centre: float) -> float:
            return np.fmax(scipy.special.ncfdtr(df1, df2, centre, f), 0) - tail  # NaN far in a tail

        return scipy.optimize.brentq(excess, 0, highest)

    ends = (bound(0.975), bound(0.025)) if f < 1e6 else (np.nan, np.nan)
    found = Statistic("F", f, n, df1, df2, scipy.special.fdtrc(df1, df2, f))
    return found.with_effect("ηp²", *(x * scale / (1 + x * scale) for x in (f * df1, *ends)))


def split_plot(
    scores: Floats, between: Factors, within: str = "", *, classical: bool = False
) -> dict[str, Statistic]:
    """Every effect, by names such as "block" and "block:subspace".

    `scores` is (people, levels of `within`). People who lack a score are left out.
    """
    cells, effects = cells_of(scores, between, classical), {}
    strata: dict[tuple[str, ...], Floats] = {(): np.ones((1, scores.shape[1]))}
    if scores.shape[1] > 1:
        strata[within,] = scipy.linalg.helmert(scores.shape[1])
    terms = [names for size in range(len(between) + 1) for names in combinations(between, size)]
    for (prefix, contrasts), names in product(strata.items(), terms):
        parts = (
            scipy.linalg.helmert(len(levels)) if name in names else np.ones((1, len(levels)))
            for name, (levels, _) in between.items()
        )
        if id := ":".join((*prefix, *names)):
            term = np.atleast_2d(crossed(parts))
            effects[id] = _test([cell @ contrasts.T for cell in cells], term, classical)
    return effects


def crossed(parts: Iterable[Floats]) -> Floats:
    """The weights of every cell, from those of each factor's levels."""
    weights: Floats = np.ones(1)
    for part in parts:
        weights = np.kron(weights, part).astype(np.float64)
    return weights


def term_of(levels: Sequence[int]) -> Floats:
    """Orthonormal contrasts for the interaction of factors with these numbers of levels."""
    return np.atleast_2d(crossed(map(scipy.linalg.helmert, levels)))


def highest_term(contrasts: Floats, between: Factors, *, classical: bool = False) -> Statistic:
    """The interaction of all the factors. `contrasts` has each person's, of those within people."""
    term = term_of([len(levels) for levels, _ in between.values()])
    return _test(cells_of(contrasts, between, classical), term, classical)


def cells_of(scores: Floats, between: Factors, classical: bool) -> list[Floats]:
    """The complete rows of each combination of levels."""
    rows: dict[tuple[str, ...], list[Floats]] = {
        cell: [] for cell in product(*(levels for levels, _ in between.values()))
    }
    for person in np.flatnonzero(~np.isnan(scores).any(axis=1)):
        rows[tuple(own[person] for _, own in between.values())].append(scores[person])
    if empty := [", ".join(cell) for cell, own in rows.items() if cell and not own]:
        raise Unavailable(f"there is nobody with complete scores in: {'; '.join(empty)}")
    if (people := sum(map(len, rows.values()))) <= len(rows):
        raise Unavailable(f"it needs more than {len(rows)} participants, and has {people}")
    if not classical and (lone := [", ".join(cell) for cell, own in rows.items() if len(own) < 2]):
        raise Unavailable(f"only one person has complete scores in: {'; '.join(lone)}")
    return [np.array(own) for own in rows.values()]


def _test(cells: list[Floats], term: Floats, classical: bool) -> Statistic:
    """Each cell is (people, orthonormal contrasts), and `term` is (contrasts, cells)."""
    sizes, means = np.array([len(cell) for cell in cells]), np.array([x.mean(0) for x in cells])
    scatters = np.array([(x - mean).T @ (x - mean) for x, mean in zip(cells, means, strict=True)])
    people, contrasts = int(sizes.sum()), means.shape[1]
    if np.trace(scatters.sum(axis=0)) < 1e-20:
        raise Unavailable("the scores do not vary within the groups")
    f, df1, df2, epsilon = map(float, pooled_f(means, scatters, sizes, term))
    if classical:
        found = f_statistic(f, df1, df2, people)
        corrected = scipy.special.fdtrc(df1 * epsilon, df2 * epsilon, found.value)
    else:
        own_f, own_df1, own_df2 = map(float, unpooled_f(means, scatters, sizes, term))
        found = f_statistic(own_f, own_df1, own_df2, people, f * df1 / df2)
        epsilon, corrected = own_df1 / df1, found.p
    return replace(found, epsilon=epsilon, p_corrected=corrected) if contrasts > 1 else found


def pooled_f(
    means: Floats, scatters: Floats, sizes: Floats, term: Floats
) -> tuple[Floats, Floats, Floats, Floats]:
    """The textbook's F, its degrees of freedom, and Greenhouse and Geisser's epsilon."""
    pooled, contrasts, gaps = scatters.sum(axis=-3), means.shape[-1], term @ means
    error = np.trace(pooled, axis1=-2, axis2=-1)
    explained = (gaps * (np.linalg.inv(term / sizes @ term.T) @ gaps)).sum(axis=(-2, -1))
    df1, df2 = contrasts * len(term), contrasts * int(sizes.sum() - len(sizes))
    epsilon = error**2 / (contrasts * (pooled**2).sum(axis=(-2, -1)))
    return explained / error * df2 / df1, np.array(df1), np.array(df2), epsilon


def unpooled_f(
    means: Floats, scatters: Floats, sizes: Floats, term: Floats
) -> tuple[Floats, Floats, Floats]:
    """F and its degrees of freedom by Box's approximation, with no equal spreads or sphericity.

    It is Welch's t² for two groups, and Greenhouse and Geisser's test for one. `means` is (...,
    cells, contrasts), and `scatters` holds each cell's matrix of sums of squares and products.
    """
    errors = scatters / (sizes * (sizes - 1))[:, None, None]
    weights = term.T @ term
    expected = np.einsum("ii,...ikk->...", weights, errors)
    products = weights**2 * np.einsum("...ikl,...jkl->...ij", errors, errors)
    return (
        ((term @ means) ** 2).sum(axis=(-2, -1)) / expected,
        expected**2 / products.sum(axis=(-2, -1)),
        expected**2 / np.einsum("...ii,i->...", products, 1 / (sizes - 1)),
    )
