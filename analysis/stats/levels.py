"""Comparing a factor's levels, whether each person had one of them, all of them or some.

Scores are (people, levels), with NaN where someone did not have a level.
"""

from dataclasses import replace
from typing import Literal

import numpy as np
import scipy
from numpy.typing import NDArray

from analysis.stats import simple
from analysis.stats.anova import f_statistic, split_plot
from analysis.stats.statistic import Statistic, Unavailable
from study.arrays import Floats

Layout = Literal["between", "within", "partly"]
_MOSTLY = 0.8  # If this share had every level, the rest dropped out, and are left out.


def layout_of(had: NDArray[np.bool_]) -> Layout:
    counts = had.sum(axis=1)[had.any(axis=1)]
    if (counts <= 1).all():
        return "between"
    return "within" if (counts == had.shape[1]).mean() >= _MOSTLY else "partly"


def need_three_at_each_level(scores: Floats) -> None:
    if (~np.isnan(scores)).sum(axis=0).min() < 3:
        raise Unavailable("it needs 3 participants at each level")


def any_difference(scores: Floats, *, classical: bool = False) -> Statistic:
    """A one-way ANOVA: between people, of repeated measures, or with people as blocks."""
    scores = scores[~np.isnan(scores).all(axis=1)]
    had = ~np.isnan(scores)
    if layout_of(had) == "within":
        return split_plot(scores, {}, "level", classical=classical)["level"]
    if layout_of(had) == "partly":
        return _in_incomplete_blocks(scores[had.sum(axis=1) > 1], classical)
    if not classical:  # With 2 at a level, it gives 8% false alarms.
        need_three_at_each_level(scores)
    levels = [str(level) for level in range(scores.shape[1])]
    own = [levels[level] for level in had.argmax(axis=1)]
    return split_plot(scores[had][:, None], {"level": (levels, own)}, classical=classical)["level"]


def _in_incomplete_blocks(scores: Floats, classical: bool) -> Statistic:
    """The levels are tested on what is left once each person's own mean is removed."""
    had = ~np.isnan(scores)
    (person, level), (people, levels) = had.nonzero(), had.shape
    y = (scores - np.nanmean(scores, axis=1, keepdims=True))[had]
    design = np.eye(levels)[level] - (had / had.sum(axis=1, keepdims=True))[person]
    effects, _, rank, _ = np.linalg.lstsq(design, y, rcond=1e-9)
    if rank < levels - 1:
        raise Unavailable("some levels are between people and others within, so see the pairs")
    error, df2 = ((y - design @ effects) ** 2).sum(), len(y) - people - rank
    if df2 < 1 or error < 1e-20:
        raise Unavailable("too few people had more than one level")
    explained = (y**2).sum() - error
    if classical:
        return f_statistic(explained / rank / (error / df2), rank, df2, people)
    # People differ in their effects, so the error is how far leaving each out moves the estimates.
    own = [design[person == each] for each in range(people)]
    residuals = np.split(y - design @ effects, had.sum(axis=1).cumsum()[:-1])
    information, moves = design.T @ design, []
    for rows, residual in zip(own, residuals, strict=True):
        move, _, left, _ = np.linalg.lstsq(information - rows.T @ rows, rows.T @ residual, 1e-9)
        if left < rank:
            raise Unavailable("only one person links some of the levels, so see the pairs")
        moves.append(move)
    spread = information @ np.cov(np.transpose(moves)) * (people - 1) ** 2 / people
    epsilon = np.trace(spread) ** 2 / np.trace(spread @ spread) / rank
    f, ratio = explained / np.trace(spread), explained / error
    found = f_statistic(f, rank * epsilon, df2 * epsilon, people, ratio)
    return replace(found, epsilon=epsilon, p_corrected=found.p)


def pair_difference(scores: Floats, *, pooled: bool = False) -> Statistic:
    """The first of two levels less the second."""
    had = ~np.isnan(scores)
    if layout_of(had) == "between":
        return simple.difference(*scores.T, pooled=pooled)
    if layout_of(had) == "within":
        return simple.paired_difference(scores[:, 0] - scores[:, 1])
    need_three_at_each_level(scores)
    with np.errstate(all="ignore"):
        gap, error, df = (float(x[0]) for x in pair_tests(scores[None]))
    if not error > 1e-12:
        raise Unavailable("the scores do not vary")
    return simple.t_test(gap, error, df, int(had.any(axis=1).sum()))


def pair_tests(studies: Floats, *, pooled: bool = False) -> tuple[Floats, Floats, Floats]:
    """The difference, its standard error and its degrees of freedom, for many studies at once.

    `studies` is (studies, people, 2), with NaN in the same places in each. Where only some people
    had both levels, it is Derrick, Russ, Toher and White's (2017) test for overlapping samples.
    """
    had = ~np.isnan(studies[0])
    both = studies[:, had.all(axis=1)]
    shared = both.shape[1]
    if layout_of(had) == "within":
        gaps = both[..., 0] - both[..., 1]
        error = gaps.std(axis=1, ddof=1) / np.sqrt(shared)
        return gaps.mean(axis=1), error, np.full(len(gaps), shared - 1.0)
    a, b = (studies[:, had[:, level], level] for level in (0, 1))
    if not shared:
        return simple.weighted_tests([a, b], np.array([1, -1]), pooled=pooled)
    gap, error, welch = simple.weighted_tests([a, b], np.array([1, -1]), hsu=False)
    na, nb, va, vb = a.shape[1], b.shape[1], a.var(axis=1, ddof=1), b.var(axis=1, ddof=1)
    variance = error**2
    if shared > 2:
        r = np.nan_to_num(scipy.stats.pearsonr(both[..., 0], both[..., 1], axis=1).statistic)
        variance = variance - 2 * r * np.sqrt(va * vb) * shared / (na * nb)
    alone = na + nb - 2 * shared
    return gap, np.sqrt(variance), shared - 1 + (welch - shared + 1) * alone / (na + nb)
