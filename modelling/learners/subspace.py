"""Infer which projection of the stimulus matters, and carry that belief to the next task.

Several `similarity` learners each see one projection k of the stimulus: the sum or the difference
of two features, one feature, or the whole. A belief b(k) weights both what each says and how much
it learns. After outcome y (1 or 0) for stimulus s:

    v(k) = V(k, s), kept between 0 and 1
    v = Σ b(k) v(k)
    V(k, r) ← V(k, r) + learning_rate b(k) exp(−d(k, r, s)² / (2 width(k)²)) (y − v(k))
    b(k) ∝ b(k) exp(−evidence (y − v(k))² / 2)

d is the distance between two stimuli in that projection. Values start at ½ in each task, but the
belief is kept: that is all that transfers. It starts with `relational_prior` split between the sums
and differences, and the rest split between the others. With `carry_over` below 1, a new task keeps
only that share of the evidence so far.

With more options, items or rewards, each item has values of its own, and all share the one belief.
"""

from functools import cache

import numpy as np

from modelling.compiling import PerTrial, at, kernel
from modelling.learner import Learner
from modelling.learners.likeness import (
    Exemplars,
    exemplars,
    no_pairs_or_too_many,
    projections,
    spread,
)
from modelling.learners.options import Lessons, lessons
from modelling.needs import is_plain
from modelling.parameters import Parameter
from modelling.trials import Trials
from study.arrays import Floats, Integers, stimulus_grid

# In slices. Estimated from the odd-numbered participants of Menghi, Kacar and Penny, and rounded.
PROJECTION_WIDTH = 1.5
GRID_WIDTH = 2.5


@cache
def _grid_likeness(levels: int) -> Floats:
    """Of each two stimuli. It is empty where there is no grid."""
    u1, u2 = stimulus_grid(levels)
    return np.exp(-0.5 * (np.hypot(u1[:, None] - u1, u2[:, None] - u2) / GRID_WIDTH) ** 2)


@kernel
def _run(
    task: Integers,
    level: Integers,
    stimulus: Integers,
    shown: Exemplars | None,
    taught: Lessons,
    rate: PerTrial,
    evidence: PerTrial,
    carry_over: float,
    likeness: Floats,
    grid_likeness: Floats,
    log_prior: Floats,
) -> Floats:
    """On a grid the whole stimulus is looked up in a table, and otherwise among those `shown`."""
    (item, target, start), views, stimuli = taught, level.shape[1], len(grid_likeness)
    tasks, items, predicted = task.max() + 1, item.max() + 1, np.zeros(target.shape)
    value = np.full((tasks * items, views, len(likeness)), start)
    whole = np.full((items, tasks * stimuli if shown is None else shown.points.shape[1]), start)
    log_belief = log_prior.copy()  # Logs are kept too, so that no belief underflows for good.
    belief, each = np.exp(log_belief), np.empty(views + 1)
    met, work = np.zeros(tasks, np.bool_), np.empty(whole.shape[1])
    for t in range(len(task)):
        own, s, learnt = np.uint64(task[t]), np.uint64(stimulus[t]), False
        first = np.uint64(task[t] * stimuli)
        if carry_over < 1 and not met[own]:
            met[own] = True
            for k in range(views + 1):
                if np.isfinite(log_prior[k]):
                    log_belief[k] = log_prior[k] + carry_over * (log_belief[k] - log_prior[k])
            belief[:] = np.exp(log_belief - log_belief.max())
            belief /= belief.sum()
        for column in range(item.shape[1]):
            if item[t, column] < 0:
                continue
            i, row, v = (
                np.uint64(item[t, column]),
                np.uint64(task[t] * items + item[t, column]),
                0.0,
            )
            for k in range(views):
                each[k] = value[row, k, np.uint64(level[t, k])]
            each[views] = whole[i, first + s]
            for k in range(views + 1):
                each[k] = min(max(each[k], 0.0), 1.0)
                v += belief[k] * each[k]
            predicted[t, column] = min(v, 1.0)
            if np.isnan(target[t, column]):
                continue
            learnt = True
            for k in range(views + 1):
                error = target[t, column] - each[k]
                change = at(rate, t) * belief[k] * error
                if k < views:
                    for r in range(value.shape[2]):
                        value[row, k, r] += change * likeness[np.uint64(level[t, k]), r]
                elif shown is None:
                    for r in range(stimuli):
                        whole[i, first + np.uint64(r)] += change * grid_likeness[s, r]
                else:
                    spread(whole[i], shown, t, change, GRID_WIDTH, work)
                log_belief[k] -= at(evidence, t) * error**2 / 2
        if learnt:
            best, total = -np.inf, 0.0
            for k in range(views + 1):
                best = max(best, log_belief[k])
            for k in range(views + 1):
                belief[k] = np.exp(log_belief[k] - best)
                total += belief[k]
            for k in range(views + 1):
                belief[k] /= total
    return predicted


def _likeness(trials: Trials) -> Floats:
    return trials.derived(projections).likeness(PROJECTION_WIDTH)


def values(
    trials: Trials,
    learning_rate: PerTrial,
    relational_prior: float,
    evidence: PerTrial = 1.0,
    carry_over: float = 1.0,
) -> Floats:
    views = trials.derived(projections)
    pairs = views.relational
    others = len(views.names) + 1 - pairs
    prior = [relational_prior / pairs] * pairs + [(1 - relational_prior) / others] * others
    with np.errstate(divide="ignore"):  # A prior of 0 rules a projection out.
        log_prior = np.log(prior)
    shown = None if trials.levels else trials.derived(exemplars)
    stimuli = trials.task_rows[0], views.level, shown.slot if shown else trials.stimulus, shown
    likeness = trials.derived(_likeness), _grid_likeness(trials.levels)
    settings = learning_rate, evidence, carry_over, *likeness, log_prior
    return _run(*stimuli, lessons(trials), *settings).squeeze(axis=1 if is_plain(trials) else ())


PARAMETERS = (
    Parameter("learning_rate", 0.002, 1, 0.08, log=True),
    Parameter("relational_prior", 0.002, 0.98, 0.1, log=True),
)
OPTIONAL = (Parameter("evidence", 0, 5, 1), Parameter("carry_over", 0, 1, 0.5))
LEARNERS = [
    Learner(
        "subspace",
        values,
        PARAMETERS,
        typical_inverse_temperature=4.3,
        unsuited=no_pairs_or_too_many,
        needs=("features",),
        optional=OPTIONAL,
        by_trial=("learning_rate", "evidence"),
    )
]
