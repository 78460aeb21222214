"""How alike stimuli are, whole or in one projection, for the learners that generalise.

Distances are in `Trials.scaled` units: levels on a grid, and otherwise quarters of a range.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from modelling.compiling import decay, helper
from modelling.features import SPAN
from modelling.needs import has_features
from modelling.trials import Trials
from study.arrays import Floats, Integers

MOST_PAIRED = 8  # features, for a learner that looks at the sum and difference of every pair
MOST_STIMULI = 2_000  # different ones in one task: the time for a fit goes with their square
# With more, features are rounded to this many levels, by the number of features.
COARSE_LEVELS = {1: 257, 2: 33, 3: 11}


class Exemplars(NamedTuple):
    """One slot for each different stimulus of each task."""

    slot: Integers  # of each trial
    # On each trial, only the slots from `begin` up to `end` can matter to the task's later trials.
    begin: Integers
    end: Integers
    points: Floats  # (features, slots)


def coarse_levels(trials: Trials) -> int:
    """How many levels each feature is rounded to, or 0 if the stimuli are left as they are."""
    too_many = trials.most_stimuli > MOST_STIMULI and has_features(trials)
    return COARSE_LEVELS.get(len(varying(trials)), 0) if too_many else 0


def lattice(trials: Trials) -> tuple[Integers, Floats]:
    """Each trial's stimulus as a number, and where it lies, after any rounding."""
    if not (levels := coarse_levels(trials)):
        return trials.stimulus, trials.scaled
    level = np.rint((trials.scaled - 1) * ((levels - 1) / SPAN)).astype(np.int64)
    used = level[:, varying(trials)].T
    return np.ravel_multi_index(tuple(used), (levels,) * len(used)), 1 + level * SPAN / (levels - 1)


def exemplars(trials: Trials) -> Exemplars:
    """A task's slots are in the order of their last showing, so the spent ones drop out first."""
    (task, _), count = trials.task_rows, len(trials.task)
    stimulus, points = trials.derived(lattice)
    key = task * (stimulus.max() + 1) + stimulus
    _, from_end, which = np.unique(key[::-1], return_index=True, return_inverse=True)
    last = count - 1 - from_end
    place = task[last] * count + last
    order = np.argsort(place)
    return Exemplars(
        np.argsort(order)[which[::-1]],
        np.searchsorted(place[order], task * count + np.arange(count), "right"),
        np.searchsorted(place[order], (task + 1) * count),
        points[last[order]].T.copy(),
    )


@helper
def spread(
    value: Floats, shown: Any, trial: int, change: float, width: float, work: Floats
) -> None:
    """Add `change` to each exemplar's value, times a Gaussian of its distance from this one."""
    begin, end = shown.begin[trial], shown.end[trial]
    values, squared = value[begin:end], work[begin:end]
    for r in range(len(squared)):
        squared[r] = 0.0
    for feature in range(len(shown.points)):
        own, others = shown.points[feature, shown.slot[trial]], shown.points[feature][begin:end]
        for r in range(len(squared)):
            squared[r] += (others[r] - own) ** 2
    scale = 0.5 / width**2
    for r in range(len(squared)):
        values[r] += change * decay(squared[r] * scale)


class Projections(NamedTuple):
    """The sum and the difference of each pair of features, then each feature by itself."""

    names: list[str]
    level: Integers  # (trials, projections), from 0
    sizes: Integers  # each one's number of levels, of which the first has the most
    step: float  # the distance between neighbouring levels
    relational: int  # how many are sums or differences

    def likeness(self, width: float) -> Floats:
        """Of each two levels."""
        return _likeness(int(self.sizes[0]), self.step / width)


@lru_cache(64)
def _likeness(levels: int, step: float) -> Floats:
    places = np.arange(levels) * step
    return np.exp(-0.5 * (places[:, None] - places) ** 2)


def projections(trials: Trials, rounded_to: int = 17) -> Projections:
    """Features that are continuous, or differ in their levels, are rounded to `rounded_to`."""
    used = varying(trials) or [0]
    counts = {trials.space.levels[feature] for feature in used}
    levels = max(counts) if len(counts) == 1 and max(counts) > 1 else rounded_to
    step = 1.0 if trials.levels else SPAN / (levels - 1)
    x = np.rint((trials.scaled.T - 1) / step).astype(np.int64)
    found = {}
    for i, j in combinations(used, 2):
        found[f"u{i + 1} + u{j + 1}"] = x[i] + x[j]
        found[f"u{i + 1} - u{j + 1}"] = x[i] - x[j] + levels - 1
    relational = len(found)
    found |= {f"u{i + 1}": x[i] for i in used}
    sizes = np.array([2 * levels - 1] * relational + [levels] * len(used))
    return Projections([*found], np.column_stack([*found.values()]), sizes, step, relational)


def varying(trials: Trials) -> list[int]:
    return [feature for feature, levels in enumerate(trials.space.levels) if levels != 1]


def too_many_stimuli(everyone: Sequence[Trials]) -> str:
    exact = (t.most_stimuli for t in everyone if has_features(t) and not coarse_levels(t))
    if (count := max(exact, default=0)) <= MOST_STIMULI:
        return ""
    return (
        f"it compares stimuli with each other, so with over {max(COARSE_LEVELS)} features it "
        f"takes up to {MOST_STIMULI:,} different ones in a task, and not {count:,} (rounding the "
        "features makes them fewer)"
    )


def rounding_notes(everyone: Sequence[Trials]) -> list[str]:
    return [
        f"a task has over {MOST_STIMULI:,} different stimuli, so learners that compare stimuli "
        f"with each other round each feature to {levels} levels"
        for levels in {*map(coarse_levels, everyone)} - {0}
    ]


def too_many_pairs(everyone: Sequence[Trials]) -> str:
    if (count := len(varying(everyone[0]))) <= MOST_PAIRED:
        return ""
    return f"it looks at every pair of features, so it takes up to {MOST_PAIRED}, and not {count}"


def too_many_pairs_or_stimuli(everyone: Sequence[Trials]) -> str:
    return too_many_pairs(everyone) or too_many_stimuli(everyone)


def no_pairs_or_too_many(everyone: Sequence[Trials]) -> str:
    if len(varying(everyone[0])) < 2:
        return "with one feature there is no projection to choose"
    return too_many_pairs_or_stimuli(everyone)
