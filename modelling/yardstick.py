"""How well choices can be predicted with no theory, to measure the learners against.

It is a logistic regression on summaries of a person's earlier trials. Its weights come from other
people, so nothing in it is fitted to the person whom it predicts.
"""

from collections.abc import Sequence
from itertools import product

import numpy as np
import scipy
from scipy.special import expit

from modelling.learner import Trials
from modelling.learners.likeness import projections, too_many_pairs
from modelling.learners.similarity import delta_rule
from modelling.learners.traces import by_projection, trace
from study.arrays import Floats

FEWEST = 10  # participants
_FOLDS = 5
_WIDTHS, _RATES = (0.5, 1.0, 2.5), (0.03, 0.1, 0.3)
_SEQUENCE_RATES = (1.0, 0.5, 0.2, 0.05)
_LATELY = 0.04  # the rate at which a summary's record of predicting this person is forgotten
_RIDGE = 100.0  # on standardised summaries, so each weight has a prior SD of 0.1
_MOST_TAUGHT = 100_000  # choices; more would change the weights too little to be worth the time


def summaries(trials: Trials) -> Floats:
    """(trials, summaries). Projections of one kind share a weight, so any features will do."""
    chose = 2 * trials.choice - 1
    pairs = None if too_many_pairs([trials]) else trials.derived(projections).relational
    kinds = [slice(None)] if pairs is None else [slice(pairs), slice(pairs, -1), slice(-1, None)]
    found = []
    for target in (trials.outcome, trials.choice):
        found += [trace(trials, 2 * target - 1, rate) for rate in _SEQUENCE_RATES]
        for width, rate in product(_WIDTHS, _RATES):
            if pairs is None:
                says = 2 * delta_rule(trials, target, rate, width)[None] - 1
            else:
                says = 2 * by_projection(trials, target, rate, width, width) - 1
            record = trace(trials, chose * np.tanh(3 * says), _LATELY)
            for weighted in (says, says * record, says * record**2):
                found += [weighted[kind].sum(axis=0) for kind in kinds]
    return np.array(found).T


def held_out_log_likelihoods(everyone: Sequence[Trials], lapse: float) -> Floats:
    """Of each person's choices, under weights from the four fifths of people without them."""
    answered = [~np.isnan(trials.choice) for trials in everyone]
    share = min(1, _MOST_TAUGHT / sum(own.sum() for own in answered))
    count = max(FEWEST, round(share * len(everyone)))
    teachers = np.unique(np.linspace(0, len(everyone) - 1, count).round().astype(int))
    fold = np.arange(len(everyone)) % _FOLDS
    fold[teachers] = np.arange(len(teachers)) % _FOLDS
    kept = {n: summaries(everyone[n])[answered[n]] for n in teachers.tolist()}
    chose = [trials.choice[own] for trials, own in zip(everyone, answered, strict=True)]
    weights = np.zeros((_FOLDS, kept[0].shape[1] + 1))
    for each in range(_FOLDS):
        others = [n for n in kept if fold[n] != each]
        weights[each] = _regression(
            np.vstack([kept[n] for n in others]), np.concatenate([chose[n] for n in others])
        )
    totals = []
    for n, trials in enumerate(everyone):
        x, w = kept[n] if n in kept else summaries(trials)[answered[n]], weights[fold[n]]
        p = np.clip(expit(w[0] + x @ w[1:]), lapse / 2, 1 - lapse / 2)
        totals.append(np.log(np.where(chose[n], p, 1 - p)).sum())
    return np.array(totals)


def _regression(x: Floats, y: Floats) -> Floats:
    """The intercept and the weights of a ridge logistic regression."""
    centre, scale = x.mean(axis=0), np.maximum(x.std(axis=0), 1e-6)
    z = np.column_stack([np.ones(len(x)), (x - centre) / scale])
    # The summaries are much alike. In coordinates where they are not, the search takes few steps.
    root = np.linalg.cholesky(z.T @ z / 6 + _RIDGE * np.eye(z.shape[1]))
    to_weights = np.linalg.inv(root).T

    def cost(point: Floats) -> tuple[float, Floats]:
        drive = z @ (w := to_weights @ point)
        total = np.logaddexp(0, drive).sum() - y @ drive + _RIDGE * w @ w / 2
        return total, ((expit(drive) - y) @ z + _RIDGE * w) @ to_weights

    best = scipy.optimize.minimize(
        cost, np.zeros(z.shape[1]), jac=True, method="L-BFGS-B", tol=1e-7
    )
    w = to_weights @ best.x
    return np.append(w[0] - (centre / scale) @ w[1:], w[1:] / scale)
