"""Means, spreads, proportions and correlations, each with its interval."""

from collections.abc import Sequence

import numpy as np
import scipy
from numpy.typing import ArrayLike

from analysis.stats.anova import f_statistic
from analysis.stats.statistic import NAN, Statistic, Unavailable, counted
from study.arrays import Floats

_FLAT = 1e-12  # Less spread than this is rounding error.


def _present(values: ArrayLike, least: int, who: str = "participant") -> Floats:
    found = np.asarray(values, dtype=float)
    found = found[~np.isnan(found).reshape(len(found), -1).any(axis=1)] if len(found) else found
    if len(found) < least:
        raise Unavailable(f"it needs {counted(least, who)}, and has {len(found)}")
    return found


def _two_groups(first: ArrayLike, second: ArrayLike, least: int) -> tuple[Floats, Floats]:
    a, b = _present(first, 0), _present(second, 0)
    if min(len(a), len(b)) < least:
        raise Unavailable(
            f"it needs {counted(least, 'participant')} in each group, and has {len(a)} and {len(b)}"
        )
    return a, b


def mean(values: ArrayLike) -> Statistic:
    x = _present(values, 1)
    margin = scipy.stats.t.ppf(0.975, len(x) - 1) * scipy.stats.sem(x) if len(x) > 1 else NAN
    return Statistic("M", x.mean(), len(x), ci_low=x.mean() - margin, ci_high=x.mean() + margin)


def standard_deviation(values: ArrayLike) -> Statistic:
    """The interval assumes a normal distribution."""
    x = _present(values, 2)
    sd, df = x.std(ddof=1), len(x) - 1
    low, high = sd * np.sqrt(df / scipy.stats.chi2.ppf([0.975, 0.025], df))
    return Statistic("SD", sd, len(x), df, ci_low=low, ci_high=high)


def share(flags: ArrayLike) -> Statistic:
    """With Wilson's interval."""
    x = _present(flags, 1, "answer")
    low, high = scipy.stats.binomtest(int(x.sum()), len(x)).proportion_ci(method="wilson")
    return Statistic("share", x.mean(), len(x), ci_low=low, ci_high=high)


def share_difference(first: ArrayLike, second: ArrayLike) -> Statistic:
    """With Newcombe's interval, and Campbell's (2007) N − 1 test."""
    groups = _two_groups(first, second, 5)
    (a, b), spread = map(share, groups), np.concatenate(groups).std(ddof=1)
    if not spread:
        raise Unavailable("everyone gave the same answer")
    gap = a.value - b.value
    low = gap - np.hypot(a.value - a.ci_low, b.ci_high - b.value)
    high = gap + np.hypot(a.ci_high - a.value, b.value - b.ci_low)
    z = gap / spread / np.sqrt(1 / a.n + 1 / b.n)
    return Statistic(
        "difference", gap, a.n + b.n, NAN, NAN, 2 * scipy.stats.norm.sf(abs(z)), low, high, z
    )


def difference(first: ArrayLike, second: ArrayLike, *, pooled: bool = False) -> Statistic:
    """First minus second, by Welch's t test or Student's, with Cohen's d on the pooled SD."""
    a, b = _two_groups(first, second, 2)
    df = len(a) + len(b) - 2
    sd = np.sqrt((a.var() * len(a) + b.var() * len(b)) / df)
    if sd < _FLAT:
        raise Unavailable("the scores do not vary")
    va, vb = a.var(ddof=1) / len(a), b.var(ddof=1) / len(b)
    welch_df = (va + vb) ** 2 / (va**2 / (len(a) - 1) + vb**2 / (len(b) - 1))
    gap = a.mean() - b.mean()
    d = _standardised("d", gap / sd, np.sqrt(1 / len(a) + 1 / len(b)), df)
    if pooled:
        return t_test(gap, sd * np.sqrt(1 / len(a) + 1 / len(b)), df, len(a) + len(b), d)
    return t_test(gap, np.sqrt(va + vb), welch_df, len(a) + len(b), d)


def sum_of_means(groups: Sequence[ArrayLike]) -> Statistic:
    """Of independent groups, against 0, with Welch and Satterthwaite's degrees of freedom."""
    samples = [_present(group, 2) for group in groups]
    sizes, variances = np.array([(len(x), x.var(ddof=1) / len(x)) for x in samples]).T
    if variances.sum() < _FLAT**2:
        raise Unavailable("the scores do not vary")
    df = variances.sum() ** 2 / (variances**2 / (sizes - 1)).sum()
    return t_test(sum(x.mean() for x in samples), np.sqrt(variances.sum()), df, int(sizes.sum()))


def paired_difference(differences: ArrayLike) -> Statistic:
    x = _present(differences, 2)
    if x.std() < _FLAT:
        raise Unavailable("the differences do not vary")
    dz = _standardised("dz", x.mean() / x.std(ddof=1), 1 / np.sqrt(len(x)), len(x) - 1)
    return t_test(x.mean(), scipy.stats.sem(x), len(x) - 1, len(x), dz)


_Effect = tuple[str, float, float, float]
_NO_EFFECT = ("", NAN, NAN, NAN)


def t_test(gap: float, error: float, df: float, n: int, effect: _Effect = _NO_EFFECT) -> Statistic:
    t, margin = gap / error, scipy.stats.t.ppf(0.975, df) * error
    p = 2 * scipy.stats.t.sf(abs(t), df)
    return Statistic("difference", gap, n, df, NAN, p, gap - margin, gap + margin, t, *effect)


def _standardised(name: str, d: float, scale: float, df: int) -> _Effect:
    """The interval holds the noncentralities that would not make this t surprising."""
    t = d / scale

    def excess(centre: float, tail: float) -> float:
        below = scipy.stats.nct.cdf(t, df, centre)
        return (float(centre < t) if np.isnan(below) else below) - tail  # NaN far in a tail

    reach = 4 + 3 * abs(t) / np.sqrt(df)
    low, high = (scipy.optimize.brentq(excess, t - reach, t + reach, (q,)) for q in (0.975, 0.025))
    return name, d, low * scale, high * scale


def correlation(x: ArrayLike, y: ArrayLike) -> Statistic:
    pairs = _present(np.column_stack([x, y]), 4)
    if pairs.std(axis=0).min() < _FLAT:
        raise Unavailable("one of the two scores does not vary")
    test = scipy.stats.pearsonr(*pairs.T)
    low, high = test.confidence_interval()
    return Statistic("r", test.statistic, len(pairs), len(pairs) - 2, NAN, test.pvalue, low, high)


def regression_band(x: Floats, y: Floats, along: Floats) -> tuple[Floats, Floats]:
    """The least-squares line at these places, and half the width of its 95% interval."""
    coefficients, covariance = np.polyfit(x, y, 1, cov=True)
    design = np.vander(along, 2)
    errors = np.sqrt((design @ covariance * design).sum(axis=1))
    return design @ coefficients, scipy.stats.t.ppf(0.975, len(x) - 2) * errors


def partial_correlation(x: ArrayLike, y: ArrayLike, given: ArrayLike) -> Statistic:
    rows = _present(np.column_stack([x, y, given]), 5)
    design, n = np.column_stack([np.ones(len(rows)), rows[:, 2]]), len(rows)
    left = rows[:, :2] - design @ np.linalg.lstsq(design, rows[:, :2], rcond=None)[0]
    r = correlation(*left.T).value
    if abs(r) > 1 - _FLAT:
        raise Unavailable("the correlation is perfect")
    p = 2 * scipy.stats.t.sf(abs(r) * np.sqrt((n - 3) / (1 - r**2)), n - 3)
    low, high = np.tanh(np.arctanh(r) + scipy.stats.norm.ppf([0.025, 0.975]) / np.sqrt(n - 4))
    return Statistic("r", r, n, n - 3, NAN, p, low, high)


def fisher_z(first: Statistic, second: Statistic) -> Statistic:
    """Two independent correlations, with Zou's (2007) interval for their difference."""
    if max(abs(first.value), abs(second.value)) > 1 - _FLAT:
        raise Unavailable("one of the correlations is perfect")
    z = np.arctanh(first.value) - np.arctanh(second.value)
    z /= np.sqrt(1 / (first.n - 3) + 1 / (second.n - 3))
    gap = first.value - second.value
    return Statistic(
        "z",
        z,
        first.n + second.n,
        p=2 * scipy.stats.norm.sf(abs(z)),
        effect="Δr",
        effect_size=gap,
        effect_ci_low=gap - np.hypot(first.value - first.ci_low, second.ci_high - second.value),
        effect_ci_high=gap + np.hypot(first.ci_high - first.value, second.value - second.ci_low),
    )


def levene(groups: list[ArrayLike]) -> Statistic:
    """Centred on the mean."""
    samples = [_present(group, 0) for group in groups]
    sizes = [len(sample) for sample in samples]
    if len(sizes) < 2 or min(sizes) < 3:
        has = " and ".join(map(str, sizes))
        raise Unavailable(f"it needs two groups of 3 participants or more, and has {has}")
    if max(np.abs(sample - sample.mean()).std() for sample in samples) < _FLAT:
        raise Unavailable("the scores do not vary enough")
    test = scipy.stats.levene(*samples, center="mean")
    return f_statistic(test.statistic, len(sizes) - 1, sum(sizes) - len(sizes), sum(sizes))
