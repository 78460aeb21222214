"""What the classic models of categories share: labels, attention weights and distance."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from modelling.compiling import helper
from modelling.learner import Learner
from modelling.learners.likeness import varying
from modelling.learners.options import items_by_task
from modelling.needs import is_plain
from modelling.parameters import Parameter, Varying
from modelling.trials import Trials
from study.arrays import Floats, Integers

MOST_ATTENDED = 8  # tasks that each have attention weights of their own
LEAST_BACKGROUND = 1e-30  # With none at all, the first trial would be 0 / 0.
ATTENTION = Parameter("attention", 0.01, 100, 1.0, log=True)
METRIC = Parameter("metric", 1, 2, 1.5)


class Stimuli(NamedTuple):
    """Tasks are learnt apart, so a learner takes them in turn, and needs room for only one."""

    order: Integers  # the trials, task by task
    task: Integers
    shown: Floats  # (trials, features that vary), from 0 to 1
    item: Integers  # (trials, options): the category in each place, and -1 for none


def stimuli(trials: Trials) -> Stimuli:
    shown = np.ascontiguousarray(trials.space.shares(trials.features)[:, varying(trials)])
    order = np.argsort(trials.task, kind="stable")
    return Stimuli(order, trials.task, shown, trials.derived(items_by_task))


def labels(trials: Trials) -> Floats:
    """The payoffs, with what follows from just one category's being right."""
    if is_plain(trials) or trials.reward_range:
        return trials.payoff
    unknown = trials.offered & np.isnan(trials.payoff)
    right, wrong = ((trials.payoff == paid).any(axis=1, keepdims=True) for paid in (1, 0))
    last_left = wrong & (unknown.sum(axis=1, keepdims=True) == 1)
    return np.where(unknown & (right | last_left), ~right, trials.payoff)


class ByFeature(Varying):
    """A weight for each feature but the first, in each task: `attention_task1_u2`.

    With too many tasks for that, they all share `attention_tasks_u2`.
    """

    def on(self, everyone: Sequence[Trials]) -> "ByFeature":
        found = (level for trials in everyone for level in trials.derived(_weighted)[0])
        return self._replace(levels=tuple(dict.fromkeys(found)))

    def by_trial(self, trials: Trials, named: Mapping[str, float]) -> Floats:
        levels, which = trials.derived(_weighted)
        return np.array([named[self.prefix + level] for level in levels], float)[which]


def _weighted(trials: Trials) -> tuple[list[str], Integers]:
    (row, count), features = trials.task_rows, varying(trials)[1:]
    tasks = np.unique(trials.task).tolist()
    if count > MOST_ATTENDED:
        row, tasks = 0 * row, ["s"]
    levels = [f"{task}_u{feature + 1}" for task in tasks for feature in features]
    return levels, row[:, None] * len(features) + np.arange(len(features))


BY_FEATURE = ByFeature(ATTENTION.name, "task")


def without_idle_attention(learner: Learner, everyone: Sequence[Trials]) -> Learner:
    """One feature gets all of the attention, so there is no weight to fit."""
    if len(varying(everyone[0])) > 1:
        return learner
    return replace(learner, parameters=tuple(p for p in learner.parameters if p != ATTENTION))


def weights(trials: Trials, attention: Floats | float) -> Floats:
    """(trials, features), adding up to 1. `attention` is each later feature's, over the first's."""
    found = np.ones(trials.derived(stimuli).shown.shape)
    found[:, 1:] = attention
    return found / (found @ np.ones(len(found.T)))[:, None]


def named_weights(trials: Trials, shares: Floats) -> dict[str, Floats]:
    """For states.csv."""
    return {f"u{i + 1}": share for i, share in zip(varying(trials), shares.T, strict=True)}


def attended(trials: Trials, attention: Floats | float = 1.0, **_: object) -> dict[str, Floats]:
    return named_weights(trials, weights(trials, attention))


@helper
def distances(points: Floats, x: Floats, weight: Floats, metric: float, found: Floats) -> None:
    """Minkowski's, from x to the first columns of `points`, which is (features, points)."""
    for j in range(len(found)):
        found[j] = 0.0
    for i in range(len(x)):
        own, others, share = x[i], points[i], weight[i]
        if metric == 1:  # The two usual powers are many times as quick as any other.
            for j in range(len(found)):
                found[j] += share * abs(others[j] - own)
        elif metric == 2:
            for j in range(len(found)):
                found[j] += share * (others[j] - own) ** 2
        else:
            for j in range(len(found)):
                found[j] += share * abs(others[j] - own) ** metric
    if metric != 1:
        for j in range(len(found)):
            found[j] = math.sqrt(found[j]) if metric == 2 else found[j] ** (1 / metric)
