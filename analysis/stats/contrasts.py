"""A report's tests, in a form that can be run on thousands of resampled studies at once."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import scipy

from analysis.stats import simple
from analysis.stats.anova import crossed, pooled_f, term_of, unpooled_f
from analysis.stats.factorial import Factorial, differencing
from analysis.stats.levels import layout_of, pair_difference, pair_tests
from analysis.stats.statistic import NAN, number
from study.arrays import Floats, Integers

_STRONGEST = 0.999  # correlation


@dataclass(frozen=True)
class Contrast(ABC):
    id: str  # as in statistics.csv
    title: str
    scores: Floats  # (people, columns), with NaN where someone has no such score
    # Each person's cell, if a study fills its cells evenly. Otherwise people who have the same
    # columns are drawn in their present proportion.
    cells: Integers | None = None
    predicted: bool = False  # If so, only a positive result counts, and else one like the pool's.
    unit: str = "accuracy"
    made_up: bool = False  # Its scores give only the design, as where a model has no such measure.

    @cached_property
    def strata(self) -> list[Integers]:
        kinds = self.cells
        if kinds is None:
            kinds = np.unique(np.isnan(self.scores), axis=0, return_inverse=True)[1].ravel()
        return [np.flatnonzero(kinds == each) for each in np.unique(kinds)]

    @cached_property
    def weights(self) -> Floats:
        """Each person's chance of being drawn."""
        weights = np.ones(len(self.scores))
        for own in self.strata if self.cells is not None else ():
            weights[own] /= len(own)
        return weights / weights.sum()

    def moments(self, values: Floats) -> tuple[float, float]:
        """The mean and the variance in the studies that are drawn."""
        had = ~np.isnan(values)
        mean = np.average(values[had], weights=self.weights[had])
        return mean, np.average((values[had] - mean) ** 2, weights=self.weights[had])

    @property
    @abstractmethod
    def effect(self) -> float: ...

    @property
    def scale(self) -> float:
        """What the effect is divided by, to standardise it."""
        return 1.0

    @abstractmethod
    def with_effect(self, effect: float) -> Self:
        """The same people, changed to have this effect."""

    @abstractmethod
    def tested(self, studies: Floats) -> tuple[Floats, Floats]:
        """Each study's effect, or something of its sign, and p."""

    @abstractmethod
    def described(self) -> str: ...

    def interval(self) -> tuple[float, float]:
        """Of the effect, if these people are a sample."""
        return NAN, NAN


@dataclass(frozen=True)
class Difference(Contrast):
    """The first of two columns less the second."""

    pooled: bool = False

    @cached_property
    def _means(self) -> Floats:
        return np.array([self.moments(column)[0] for column in self.scores.T])

    @property
    def is_paired(self) -> bool:
        return layout_of(~np.isnan(self.scores)) == "within"

    @property
    def effect(self) -> float:
        return float(-np.diff(self._means)[0])

    @property
    def scale(self) -> float:
        columns = np.diff(self.scores).T if self.is_paired else self.scores.T
        return float(np.sqrt(np.mean([self.moments(column)[1] for column in columns])))

    def with_effect(self, effect: float) -> Self:
        return replace(self, scores=self.scores - self._means + [effect, 0])

    def with_scale(self, scale: float) -> Self:
        """The same means, among people who differ by this much."""
        spread = (self.scores - self._means) * scale / (self.scale or 1)
        return replace(self, scores=self._means + spread)

    def tested(self, studies: Floats) -> tuple[Floats, Floats]:
        had = ~np.isnan(studies[0])
        if had.sum(axis=0).min() < 2:
            return np.zeros(len(studies)), np.ones(len(studies))
        gap, error, df = pair_tests(studies, pooled=self.pooled)
        return gap, np.where(error > 1e-12, 2 * scipy.special.stdtr(df, -np.abs(gap / error)), 1)

    def described(self) -> str:
        size = number(self.effect, 3 if self.unit in ("accuracy", "rt") else 2)
        standard = number(self.effect / (self.scale or NAN))
        return (
            f"{size} in {self.unit}{self._which} ({'dz' if self.is_paired else 'd'} = {standard})"
        )

    @property
    def _which(self) -> str:
        return ""

    def interval(self) -> tuple[float, float]:
        found = pair_difference(self.scores, pooled=self.pooled)
        return found.ci_low, found.ci_high


@dataclass(frozen=True)
class Term(Difference):
    """The highest term of crossed factors. Its columns are the cells, those between people slowest.

    Its effect is a difference of differences. With more than two levels it is the largest of those
    among any two levels of each factor, which for one factor is the range of the means.
    """

    between: tuple[int, ...] = ()  # each factor's number of levels
    within: tuple[int, ...] = ()

    @classmethod
    def of(cls, id: str, title: str, design: Factorial, **options: Any) -> Self:
        between, within = (tuple(map(len, x.values())) for x in (design.between, design.within))
        group = np.zeros(len(design.table), int)
        for levels, own in design.groups.values():
            group = group * len(levels) + [*map(levels.index, own)]
        scores = by_group(design.table.to_numpy(), group, (*range(math.prod(between)),))
        return cls(id, title, scores, between=between, within=within, **options)

    @property
    def _has_one_df(self) -> bool:
        return {*self.between, *self.within} == {2}

    @property
    def is_paired(self) -> bool:
        return not self.between

    def _groups(self, scores: Floats) -> list[Floats]:
        """From (..., people, cells), each group's (..., people, cells within people)."""
        parts = np.split(scores, math.prod(self.between), axis=-1)
        return [x[..., ~np.isnan(x.reshape(-1, *x.shape[-2:])[0, :, 0]), :] for x in parts]

    @property
    def effect(self) -> float:
        gaps = self._means.reshape(*self.between, *self.within)
        for axis, levels in enumerate(gaps.shape):
            first, second = np.triu_indices(levels, 1)
            gaps = gaps.take(first, axis) - gaps.take(second, axis)
        return float(gaps.item() if self._has_one_df else abs(gaps).max())

    @property
    def scale(self) -> float:
        """The SD of a person's difference of differences, over whichever levels and groups."""
        parts = np.split(self.scores, math.prod(self.between), axis=1)
        columns = np.hstack([part @ term_of(self.within).T for part in parts]).T
        variance = np.mean([self.moments(column)[1] for column in columns])
        return float(np.sqrt(variance * 2 ** len(self.within)))

    def with_effect(self, effect: float) -> Self:
        """The means keep their pattern. With none, two levels of each factor move apart."""
        levels = (*self.between, *self.within)
        if abs(self.effect) > 1e-12:
            pattern = self._means / self.effect
        else:
            pattern = crossed((np.eye(n)[0] - np.eye(n)[1]) / 2 for n in levels)
        return replace(self, scores=self.scores - self._means + effect * pattern)

    def tested(self, studies: Floats) -> tuple[Floats, Floats]:
        groups = self._groups(studies)
        sizes = np.array([group.shape[1] for group in groups])
        if sizes.min() < (2 if self.pooled or self._has_one_df else 3):
            return np.zeros(len(studies)), np.ones(len(studies))
        if self._has_one_df:
            gap, error, df = self._t_tests(groups)
            return gap, np.where(error > 1e-12, 2 * scipy.special.stdtr(df, -abs(gap / error)), 1)
        groups = [group @ term_of(self.within).T for group in groups]
        means = np.stack([group.mean(axis=1) for group in groups], axis=1)
        centred = (group - group.mean(axis=1, keepdims=True) for group in groups)
        scatters = np.stack([x.swapaxes(1, 2) @ x for x in centred], axis=1)
        if self.pooled:
            f, df1, df2, epsilon = pooled_f(means, scatters, sizes, term_of(self.between))
            df1, df2 = df1 * epsilon, df2 * epsilon
        else:
            f, df1, df2 = unpooled_f(means, scatters, sizes, term_of(self.between))
        return f, np.where(np.isfinite(f), scipy.special.fdtrc(df1, df2, f), 1)

    def _t_tests(self, groups: list[Floats]) -> tuple[Floats, Floats, Floats]:
        gaps = [group @ differencing(len(self.within)) for group in groups]
        pooled = self.pooled or not self.between
        return simple.weighted_tests(gaps, differencing(len(self.between)), pooled=pooled)

    @property
    def _which(self) -> str:
        if len(self.between + self.within) == 1:
            return "" if self._has_one_df else ", highest − lowest"
        return f", as {'a' if self._has_one_df else 'the largest'} difference of differences"

    def interval(self) -> tuple[float, float]:
        if not self._has_one_df:
            return NAN, NAN
        gap, error, df = self._t_tests(self._groups(self.scores))
        margin = scipy.special.stdtrit(df, 0.975) * error
        return float(gap - margin), float(gap + margin)


@dataclass(frozen=True)
class Correlation(Contrast):
    """Of the first two columns, less that of any next two. Effects are in Fisher's z."""

    unit: str = "Fisher's z"
    classical: bool = False

    @property
    def _pairs(self) -> list[slice]:
        return [slice(start, start + 2) for start in range(0, self.scores.shape[1], 2)]

    def _standard(self, values: Floats) -> Floats:
        mean, variance = self.moments(values)
        return (values - mean) / (np.sqrt(variance) or 1)

    @cached_property
    def _zs(self) -> Floats:
        pairs = (map(self._standard, self.scores[:, pair].T) for pair in self._pairs)
        rs = [self.moments(x * y)[0] for x, y in pairs]
        return np.arctanh(np.clip(rs, -_STRONGEST, _STRONGEST))

    @property
    def effect(self) -> float:
        return float(self._zs[0] - self._zs[1:].sum())

    def with_effect(self, effect: float) -> Self:
        """Each second score is made anew from the first and from its own residual."""
        wanted = (
            [effect] if len(self._zs) == 1 else self._zs.mean() + np.array([0.5, -0.5]) * effect
        )
        scores = self.scores.copy()
        for pair, old, new in zip(self._pairs, np.tanh(self._zs), np.tanh(wanted), strict=True):
            x, y = map(self._standard, scores[:, pair].T)
            scores[:, pair.start + 1] = new * x + np.sqrt(1 - new**2) * self._standard(y - old * x)
        return replace(self, scores=scores)

    def tested(self, studies: Floats) -> tuple[Floats, Floats]:
        groups = [studies[:, ~np.isnan(studies[0, :, pair.start]), pair] for pair in self._pairs]
        if min(counts := [group.shape[1] for group in groups]) < 4:
            return np.zeros(len(studies)), np.ones(len(studies))
        found = [simple.fisher_transformed(x, x.shape[1] - 2, self.classical) for x in groups]
        rs, zs, errors = np.array(found).swapaxes(0, 1)
        if len(groups) == 1 and self.classical:
            return rs[0], scipy.special.betainc(counts[0] / 2 - 1, 0.5, 1 - rs[0] ** 2)
        z = (zs[0] - zs[1:].sum(axis=0)) / np.sqrt((errors**2).sum(axis=0))
        return z, 2 * scipy.special.ndtr(-np.abs(z))

    def described(self) -> str:
        rs = " against ".join(number(r, 2, True) for r in np.tanh(self._zs))
        return f"r = {rs} (q = {number(self.effect)})" if len(self._zs) > 1 else f"r = {rs}"

    def interval(self) -> tuple[float, float]:
        pairs = (self.scores[:, pair].T for pair in self._pairs)
        found = [simple.correlation(*pair, classical=self.classical) for pair in pairs]
        margin = scipy.special.ndtri(0.975) * np.sqrt(
            sum(simple.fisher_error(r) ** 2 for r in found)
        )
        return self.effect - margin, self.effect + margin


def by_group(values: Floats, groups: np.ndarray, names: tuple[object, ...]) -> Floats:
    """(people, columns) with `values` in the columns of each person's own group alone."""
    values = values.reshape(len(groups), -1)
    return np.hstack([np.where((groups == name)[:, None], values, np.nan) for name in names])


def against(values: Floats, level: float = 0.0) -> Floats:
    """As a `Difference` takes a test of one mean."""
    return np.column_stack([values, np.full(len(values), level)])
