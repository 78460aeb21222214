"""Means, spreads, proportions and correlations, each with its interval."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import scipy
from numpy.typing import ArrayLike

from analysis.stats.anova import split_plot
from analysis.stats.statistic import NAN, Statistic, Unavailable, counted
from study.arrays import Floats

_FLAT = 1e-12  # Less spread than this is rounding error.
_Z = 1.959963984540054  # Standard errors to either end of a 95% interval.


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


def _error(x: Floats) -> float:
    return x.std(ddof=1) / np.sqrt(len(x))


def group_means(groups: np.ndarray, values: ArrayLike, count: int) -> Floats:
    """Of the groups numbered from 0, with NaN for one that has no value. pandas is far slower."""
    x = np.asarray(values, float)
    given = ~np.isnan(x)
    sums, sizes = (np.bincount(groups[given], weights, count) for weights in (x[given], None))
    return sums / np.where(sizes, sizes, np.nan)


def mean(values: ArrayLike) -> Statistic:
    x = _present(values, 1)
    margin = scipy.special.stdtrit(len(x) - 1, 0.975) * _error(x) if len(x) > 1 else NAN
    return Statistic("M", x.mean(), len(x), ci_low=x.mean() - margin, ci_high=x.mean() + margin)


def standard_deviation(values: ArrayLike) -> Statistic:
    """The interval assumes a normal distribution."""
    x = _present(values, 2)
    sd, df = x.std(ddof=1), len(x) - 1
    low, high = sd * np.sqrt(df / scipy.special.chdtri(df, [0.025, 0.975]))
    return Statistic("SD", sd, len(x), df, ci_low=low, ci_high=high)


def wilson(hits: float, tries: float) -> tuple[float, float]:
    """The 95% interval of a share. Loading scipy.stats for it would take a tenth of a report."""
    centre, margin = hits + _Z**2 / 2, _Z * np.sqrt(hits * (1 - hits / tries) + _Z**2 / 4)
    low, high = np.array([centre - margin, centre + margin]) / (tries + _Z**2)
    return low if hits else 0.0, high if hits < tries else 1.0


def share(flags: ArrayLike) -> Statistic:
    """With Wilson's interval."""
    x = _present(flags, 1, "answer")
    low, high = wilson(int(x.sum()), len(x))
    return Statistic("share", x.mean(), len(x), ci_low=low, ci_high=high)


def share_difference(first: ArrayLike, second: ArrayLike) -> Statistic:
    """With Newcombe's interval, and Campbell's (2007) N − 1 test."""
    groups = _two_groups(first, second, 5)
    (a, b), spread = map(share, groups), np.concatenate(groups).std(ddof=1)
    if not spread:
        raise Unavailable("everyone gave the same answer")
    gap, low, high = _gap_between(a, b)
    z = gap / spread / np.sqrt(1 / a.n + 1 / b.n)
    p = 2 * scipy.special.ndtr(-abs(z))
    return Statistic("difference", gap, a.n + b.n, NAN, NAN, p, low, high, z)


def _gap_between(a: Statistic, b: Statistic) -> tuple[float, float, float]:
    """Of two independent estimates, with the interval that their own intervals give it."""
    gap = a.value - b.value
    low = gap - np.hypot(a.value - a.ci_low, b.ci_high - b.value)
    return gap, low, gap + np.hypot(a.ci_high - a.value, b.value - b.ci_low)


def most_df(sizes: Floats) -> float:
    """Welch's test rings up to twice too often with under 5 in a group. Hsu's df never does.

    With more than two groups Hsu's would miss most real effects. So the limit is then
    Satterthwaite's df for the case that the smallest groups have twice the others' SD.
    """
    if (fewest := sizes.min()) >= 5:
        return np.inf
    if len(sizes) <= 2:
        return fewest - 1.0
    parts = np.where(sizes == fewest, 4, 1) / sizes
    return parts.sum() ** 2 / (parts**2 / (sizes - 1)).sum()


def weighted_tests(
    groups: Sequence[Floats], weights: Floats, *, pooled: bool = False, hsu: bool = True
) -> tuple[Floats, Floats, Floats]:
    """A weighted sum of independent groups' means, its standard error and its degrees of freedom.

    Each group is (..., people). Unless spreads are `pooled`, it is Welch and Satterthwaite's test.
    """
    sizes = np.array([group.shape[-1] for group in groups])
    value = np.stack([group.mean(axis=-1) for group in groups], axis=-1) @ weights
    scatters = np.stack([group.var(axis=-1) for group in groups], axis=-1) * sizes
    if pooled:
        df = np.full(value.shape, sizes.sum() - len(sizes), float)
        return value, np.sqrt(scatters.sum(axis=-1) / df * (weights**2 / sizes).sum()), df
    parts = scatters * weights**2 / (sizes * (sizes - 1))
    df = parts.sum(axis=-1) ** 2 / (parts**2 / (sizes - 1)).sum(axis=-1)
    return value, np.sqrt(parts.sum(axis=-1)), np.minimum(df, most_df(sizes) if hsu else df)


def weighted_means(
    groups: Sequence[Floats], weights: Floats, *, pooled: bool = False, hsu: bool = True
) -> Statistic:
    """A t test of that sum against 0, with Cohen's d on the pooled SD."""
    n = sum(map(len, groups))
    sd = np.sqrt(sum(group.var() * len(group) for group in groups) / (n - len(groups)))
    if sd < _FLAT:
        raise Unavailable("the scores do not vary")
    gap, error, df = map(float, weighted_tests(groups, weights, pooled=pooled, hsu=hsu))
    return t_test(gap, error, df, n).with_effect("d", *_standardised(gap / sd, error / sd, df))


def difference(
    first: ArrayLike, second: ArrayLike, *, pooled: bool = False, hsu: bool = True
) -> Statistic:
    """First minus second, by Welch's t test or Student's."""
    return weighted_means(_two_groups(first, second, 2), np.array([1, -1]), pooled=pooled, hsu=hsu)


def sum_of_means(groups: Sequence[ArrayLike], *, hsu: bool = True) -> Statistic:
    """Of independent groups, against 0."""
    found = weighted_means([_present(each, 2) for each in groups], np.ones(len(groups)), hsu=hsu)
    return found.with_effect("", NAN, NAN, NAN)


def paired_difference(differences: ArrayLike) -> Statistic:
    x = _present(differences, 2)
    if x.std() < _FLAT:
        raise Unavailable("the differences do not vary")
    dz = _standardised(x.mean() / x.std(ddof=1), 1 / np.sqrt(len(x)), len(x) - 1)
    return t_test(x.mean(), _error(x), len(x) - 1, len(x)).with_effect("dz", *dz)


def behind_best(differences: ArrayLike, rivals: int) -> Statistic:
    """A model against the one that did best on the same data, out of `rivals` other models.

    The luckiest of many leads even an equal. Any of the rivals could have led, each on one side
    alone, so Bonferroni's factor is half their number.
    """
    found, factor = paired_difference(differences), max(1, rivals / 2)
    margin = scipy.special.stdtrit(found.df1, 1 - 0.025 / factor) * _error(_present(differences, 2))
    if factor > 1:
        found = found.with_effect("dz", found.effect_size, NAN, NAN)
    p = min(1, found.p * factor)
    return replace(found, p=p, ci_low=found.value - margin, ci_high=found.value + margin)


def t_test(gap: float, error: float, df: float, n: int) -> Statistic:
    t, margin = gap / error, scipy.special.stdtrit(df, 0.975) * error
    p = 2 * scipy.special.stdtr(df, -abs(t))
    return Statistic("difference", gap, n, df, NAN, p, gap - margin, gap + margin, t)


def _standardised(d: float, scale: float, df: float) -> tuple[float, float, float]:
    """The interval holds the noncentralities that would not make this t surprising."""
    t = d / scale

    def excess(centre: float, tail: float) -> float:
        below = scipy.special.nctdtr(df, centre, t)
        return (float(centre < t) if np.isnan(below) else below) - tail  # NaN far in a tail

    reach = 4 + 3 * abs(t) / np.sqrt(df)
    low, high = (scipy.optimize.brentq(excess, t - reach, t + reach, (q,)) for q in (0.975, 0.025))
    return d, low * scale, high * scale


def correlation(
    x: ArrayLike, y: ArrayLike, *given: ArrayLike, classical: bool = False
) -> Statistic:
    """Pearson's, with any scores in `given` partialled out."""
    rows = _present(np.column_stack([x, y, *given]), 4 + len(given))
    pairs, df = rows[:, :2], len(rows) - 2 - len(given)
    if given:
        design = np.column_stack([np.ones(len(rows)), rows[:, 2:]])
        pairs = pairs - design @ np.linalg.lstsq(design, pairs)[0]
    if pairs.std(axis=0).min() < _FLAT:
        raise Unavailable("one of the two scores does not vary")
    r, z, error = map(float, fisher_transformed(pairs, df, classical))
    if np.isnan(error):
        raise Unavailable("one of the two scores differs for one participant alone")
    low, high = np.tanh([z - _Z * error, z + _Z * error])
    found = Statistic("r", r, len(rows), df, ci_low=low, ci_high=high)
    if classical:
        return replace(found, p=scipy.special.betainc(df / 2, 0.5, 1 - r**2))
    return replace(found, p=2 * scipy.special.ndtr(-abs(z / error)), t=z / error)


def fisher_transformed(pairs: Floats, df: int, classical: bool) -> tuple[Floats, Floats, Floats]:
    """For (..., people, 2): r, Fisher's z and its standard error.

    Fisher's error holds for normal scores, and is too small where only some people learn or groups
    differ in spread. The jackknife's follows the data but is noisy, so the larger is taken.
    """
    n = pairs.shape[-2]
    x, y = np.moveaxis(pairs - pairs.mean(axis=-2, keepdims=True), -1, 0)
    products = np.stack([x * y, x * x, y * y])
    totals = products.sum(axis=-1, keepdims=True)
    # The sums of everyone come first, and then those without each person in turn.
    xy, xx, yy = np.concatenate([totals, totals - products * n / (n - 1)], axis=-1)
    varies = (xx > _FLAT * totals[1]) & (yy > _FLAT * totals[2])
    r = np.clip(xy / np.sqrt(np.where(varies, xx * yy, np.nan)), -1, 1)
    z = np.arctanh(np.clip(r, _FLAT - 1, 1 - _FLAT))
    jackknife = np.zeros(z.shape[:-1]) if classical else (n - 1) * z[..., 1:].var(axis=-1)
    return r[..., 0], z[..., 0], np.sqrt(np.maximum(jackknife, 1 / (df - 1)))


def fisher_error(found: Statistic) -> float:
    """The standard error of a correlation's z, as its interval has it."""
    if found.t and not np.isnan(found.t):
        return np.arctanh(found.value) / found.t
    return (np.arctanh(found.ci_high) - np.arctanh(found.value)) / _Z


def regression_band(x: Floats, y: Floats, along: Floats) -> tuple[Floats, Floats]:
    """The least-squares line at these places, and half the width of its 95% interval."""
    coefficients, covariance = np.polyfit(x, y, 1, cov=True)
    design = np.vander(along, 2)
    errors = np.sqrt((design @ covariance * design).sum(axis=1))
    return design @ coefficients, scipy.special.stdtrit(len(x) - 2, 0.975) * errors


def fisher_z(first: Statistic, second: Statistic) -> Statistic:
    """Two independent correlations, with Zou's (2007) interval for their difference."""
    if max(abs(first.value), abs(second.value)) > 1 - _FLAT:
        raise Unavailable("one of the correlations is perfect")
    z = np.arctanh(first.value) - np.arctanh(second.value)
    z /= np.hypot(fisher_error(first), fisher_error(second))
    found = Statistic("z", z, first.n + second.n, p=2 * scipy.special.ndtr(-abs(z)))
    return found.with_effect("Δr", *_gap_between(first, second))


def levene(groups: list[ArrayLike], *, classical: bool = False) -> Statistic:
    """Centred on the median, since skewed scores fool the classical test about the mean."""
    samples = [_present(group, 0) for group in groups]
    sizes = [len(sample) for sample in samples]
    if len(sizes) < 2 or min(sizes) < 3:
        has = " and ".join(map(str, sizes))
        raise Unavailable(f"it needs two groups of 3 participants or more, and has {has}")
    distances = [np.abs(x - (x.mean() if classical else np.median(x))) for x in samples]
    names = [str(group) for group in range(len(sizes))]
    factor = {"group": (names, np.repeat(names, sizes).tolist())}
    return split_plot(np.concatenate(distances)[:, None], factor, classical=True)["group"]
