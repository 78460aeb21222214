"""Means over participants, as the sections show them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from analysis.page.style import Axes, banded
from analysis.stats.simple import mean
from analysis.stats.statistic import NAN, Statistic, Unavailable, interval, number
from study.arrays import Floats
from study.klein.scoring import KleinScored

Limits = tuple[float, float]
SHARE: Limits = (0, 1)
_FLAT = 1e-12  # Less spread than this is rounding error.


def by_instance(people: Sequence[KleinScored], instances: Sequence[int], measure: str) -> Floats:
    """(people, instances)."""
    scores = [[person.instances[n][measure] for n in instances] for person in people]
    return np.array(scores, float).reshape(len(people), len(instances))


def mean_within(values: ArrayLike, limits: Limits) -> Statistic:
    """A t interval, cut off where the score itself must stop. Equal scores give none."""
    found = mean(values)
    if found.ci_high - found.ci_low < _FLAT:
        return replace(found, ci_low=NAN, ci_high=NAN)
    low, high = np.clip([found.ci_low, found.ci_high], *limits)
    return replace(found, ci_low=low, ci_high=high)


def _mean_or_gap(values: ArrayLike, limits: Limits) -> Statistic:
    try:
        return mean_within(values, limits)
    except Unavailable:
        return Statistic("M", NAN, 0)


def mean_cell(values: ArrayLike, limits: Limits, places: int) -> str:
    found = _mean_or_gap(values, limits)
    spread = "" if np.isnan(found.ci_low) else f" {interval(found.ci_low, found.ci_high, places)}"
    return number(found.value, places) + spread


def draw_means(axes: Axes, x: ArrayLike, scores: Floats, limits: Limits, **style: Any) -> None:
    """`scores` is (people, x)."""
    means = [_mean_or_gap(column, limits) for column in scores.T]
    y, low, high = np.array([(m.value, m.ci_low, m.ci_high) for m in means]).T
    if style.get("linestyle") == "none":
        axes.errorbar(x, y, np.abs([y - low, high - y]), capsize=2, **style)
    else:
        banded(axes, x, y, np.fmin(low, y), np.fmax(high, y), **style)


def draw_people(axes: Axes, x: ArrayLike, scores: Floats) -> None:
    axes.plot(x, scores.T, color="#999999", alpha=0.3, linewidth=0.6, zorder=0)
