"""Running summaries of a task's earlier trials. Each skips the trials where its target is NaN."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from modelling.compiling import PerTrial, at, kernel
from modelling.learners.likeness import projections
from modelling.learners.similarity import delta_rule
from modelling.trials import Trials
from study.arrays import Floats, Integers

_KEPT = 4


@kernel
def _delta_rules(
    task: Integers,
    level: Integers,
    target: Floats,
    start: float,
    rate: PerTrial,
    likeness: Floats,
    found: Floats,
) -> None:
    value = np.full((task.max() + 1, level.shape[1], len(likeness)), start)
    for t in range(len(task)):
        own = np.uint64(task[t])
        for k in range(level.shape[1]):
            s = np.uint64(level[t, k])
            v = found[k, t] = min(max(value[own, k, s], 0.0), 1.0)
            if not np.isnan(target[t]):
                change = at(rate, t) * (target[t] - v)
                for r in range(len(likeness)):
                    value[own, k, r] += change * likeness[s, r]


def in_projections(
    trials: Trials,
    target: Floats,
    rate: PerTrial,
    width: float,
    whole_width: float,
    start: float = 0.5,
) -> Floats:
    """`similarity`'s rule in each projection, and last in the whole: (projections, trials)."""
    views, task = trials.derived(projections), trials.task_rows[0]
    found = np.empty((len(views.names) + 1, len(target)))
    _delta_rules(task, views.level, target, start, rate, views.likeness(width), found)
    found[-1] = delta_rule(trials, target, rate, whole_width, start)
    return found


def by_projection(
    trials: Trials, target: Floats, rate: PerTrial, width: float, whole_width: float
) -> Floats:
    return remembered(in_projections, trials, target, rate, width, whole_width)


def remembered(
    function: Callable[..., Floats], trials: Trials, history: NDArray[Any], *arguments: PerTrial
) -> Floats:
    """`function(trials, history, *arguments)`, which may read nothing else of what happened.

    The latest results are kept, since most of a fit's steps change other parameters than these.
    """
    kept = trials.derived(_latest)
    key = (
        function,
        history.tobytes(),
        *(x.tobytes() if isinstance(x, np.ndarray) else x for x in arguments),
    )
    if (found := kept.pop(key, None)) is None:
        found = function(trials, history, *arguments)
    kept[key] = found
    if len(kept) > _KEPT:
        del kept[next(iter(kept))]
    return found


def _latest(trials: Trials) -> dict[object, Floats]:
    return {}


@kernel
def _traces(task: Integers, targets: Floats, rate: float) -> Floats:
    found = np.empty_like(targets)
    for row in range(len(targets)):
        others, mean = np.zeros(task.max() + 1), 0.0
        for t in range(len(task)):
            if t and task[t] != task[t - 1]:
                others[task[t - 1]], mean = mean, others[task[t]]
            found[row, t] = mean
            if not np.isnan(targets[row, t]):
                mean += rate * (targets[row, t] - mean)
    return found


def trace(trials: Trials, target: Floats, rate: float) -> Floats:
    """A mean of the earlier targets that starts at 0, and forgets at this rate. Rows are apart."""
    rows = np.ascontiguousarray(target).reshape(-1, target.shape[-1])
    return _traces(trials.task_rows[0], rows, rate).reshape(target.shape)
