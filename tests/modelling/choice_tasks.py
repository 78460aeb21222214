"""Made-up tasks with more options, rewards, items or names."""

import numpy as np

from modelling.fitting.settings import fit_settings
from modelling.learner import Draws
from modelling.learners import find_learner
from modelling.responding import respond
from modelling.trials import Trials
from tests.modelling.predictions import typical

KINDS = ("answer", "right-or-wrong", "rewards", "items")


def task(kind, count=80, seed=0, features=True):
    """Unplayed trials in two interleaved tasks, of which the second offers one option fewer.

    With `items`, there are two places, and four items take turns in them.
    """
    rng, options = np.random.default_rng([seed, 1]), 2 if kind == "items" else 4
    x, tasks = rng.integers(1, 4, (count, 2)), 1 + np.arange(count) // 10 % 2
    items = np.tile(np.arange(options), (count, 1))
    if kind == "items":
        items = rng.permuted(np.tile(np.arange(4), (count, 1)), axis=1)[:, :2]
    else:
        items[tasks == 2, -1] = -1
    pays = 1.0 * (items == x[:, :1] - 1)
    rewarded = kind in ("rewards", "items")
    pays = -5 + 10 * pays + 10 * rng.random(pays.shape) if rewarded else pays
    pays[items < 0] = np.nan
    after = np.where(np.eye(options, dtype=bool)[:, None], pays, np.nan)
    return Trials(
        x if features else np.zeros(count),
        np.full(count, -1),
        pays if kind == "answer" else np.full(pays.shape, np.nan),
        task=tasks,
        feedback_after=None if kind == "answer" else after,
        items=items,
        names=None if features else x[:, 0],
        reward_range=(-5, 15) if rewarded else None,
    )


def played(name, trials, seed=0, missed=False, **changes):
    learner, rng = find_learner(name).on([trials]), np.random.default_rng(seed)
    return respond(learner, typical(learner) | changes, trials, fit_settings(), rng, missed)


def observed(kind, count=80, **design):
    """As a `q-learning` agent played them, with every eleventh missed."""
    return played("q-learning", task(kind, count, **design), missed=np.arange(count) % 11 == 10)


def chances(name, trials, **changes):
    """(trials, options)"""
    learner = find_learner(name).on([trials])
    named = typical(learner) | changes
    values = learner.trajectories(trials, Draws(1, np.random.default_rng(0), {}), named)[0]
    rule = learner.rule.for_trials(trials)
    return rule.probabilities(values, trials, **learner.rule_settings(trials, named))


def plain_softmax(drives, offered, lapse=0.02):
    weights = np.exp(drives) * offered
    shares, even = (x / x.sum(axis=-1, keepdims=True) for x in (weights, offered))
    return (1 - lapse) * shares + lapse * even
