"""How well choices can be predicted with no theory, to measure the learners against.

It is a logistic regression on summaries of a person's earlier trials, or with more options a
conditional logit. It is fitted to exactly the choices that the learners are, and scored on the same
others, so that neither has more to go on.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from modelling.fitting.participant import fold_of
from modelling.fitting.settings import FitSettings
from modelling.learners.likeness import too_many_stimuli
from modelling.needs import has_features, is_plain
from modelling.summaries import of_each_option, of_option1
from modelling.trials import Trials
from modelling.workers import Workers
from study.arrays import Floats, Mask

_FEWEST = 10  # participants
_RIDGES = (3000, 1000, 300, 100, 30, 10, 3)  # prior precisions of the weights of scaled summaries
_INTERCEPT_RIDGE = 4.0
_MOST_TAUGHT = (
    100_000  # rivals of a choice; more would change the weights too little to be worth the time
)


class Choices(NamedTuple):
    """Each choice against its rivals, which are the options that were not chosen."""

    x: Floats  # (choices, rivals, summaries): the rival's less the chosen option's, keys first
    offset: Floats  # (choices, rivals): added to those log odds, and −∞ for what was not offered
    odd: Mask  # the fold

    def of(self, rows: Mask) -> "Choices":
        return Choices(self.x[rows], self.offset[rows], self.odd[rows])


class Layout(NamedTuple):
    """What everyone's summaries must share, for their weights to be pooled."""

    options: int
    one_value: bool  # whether a summary for option 1 says all


def suits(everyone: Sequence[Trials]) -> bool:
    return len(everyone) >= _FEWEST and not too_many_stimuli(everyone)


def held_out_log_likelihoods(
    everyone: Sequence[Trials], settings: FitSettings, workers: Workers
) -> Floats:
    """Of each person's choices. With a group prior, their weights are drawn towards everyone's."""
    one_value = all(is_plain(trials) and has_features(trials) for trials in everyone)
    layout, group = Layout(max(trials.options for trials in everyone), one_value), None
    if settings.group_prior:
        rivals = sum(trials.answered.sum() for trials in everyone) * (layout.options - 1)
        teachers = everyone[:: -(-rivals // _MOST_TAUGHT)]
        each = (_choices(trials, settings, layout) for trials in teachers)
        pooled = Choices(*map(np.concatenate, zip(*each, strict=True)))
        group = [_regression(pooled.of(fold)) for fold in (pooled.odd, ~pooled.odd) if fold.any()]
    pieces = [(trials, settings, layout, group) for trials in everyone]
    return np.array([*workers.map("Fitting the yardstick", _held_out, pieces)])


def _choices(trials: Trials, settings: FitSettings, layout: Layout) -> Choices:
    rows = trials.answered.nonzero()[0]
    chosen, odd = trials.response[rows, None], fold_of(trials, settings.fold_run)[rows]
    if layout.one_value:
        x = np.column_stack([np.ones(len(trials)), of_option1(trials)])[rows] * (2 * chosen - 1)
        return Choices(x[:, None], np.zeros(chosen.shape), odd)
    rivals, rows = (chosen + np.arange(1, layout.options)) % layout.options, rows[:, None]
    there = np.minimum(rivals, trials.options - 1)
    offered = trials.offered[rows, there] & (rivals == there)
    keys, summaries = np.eye(layout.options)[:, :-1], of_each_option(trials)
    x = np.dstack([keys[rivals] - keys[chosen], summaries[rows, there] - summaries[rows, chosen]])
    return Choices(x * offered[..., None], np.where(offered, 0.0, -np.inf), odd)


def _held_out(
    trials: Trials, settings: FitSettings, layout: Layout, group: list[Floats] | None
) -> float:
    choices, total = _choices(trials, settings, layout), 0.0
    if choices.odd.all() or not choices.odd.any():
        return np.nan
    for number, fold in enumerate((choices.odd, ~choices.odd)):
        fitted, tested = choices.of(fold), choices.of(~fold)
        weights = group[number] if group else np.zeros(choices.x.shape[2])
        weights = weights + _regression(fitted._replace(offset=fitted.offset + fitted.x @ weights))
        p = np.exp(_log_chances(tested.x @ weights + tested.offset))
        rivals = np.isfinite(tested.offset).sum(axis=1)
        least = settings.lapse / (rivals + 1)
        total += np.log(np.clip(p, least, 1 - rivals * least)).sum()
    return total


def _log_chances(odds: Floats) -> Floats:
    """Of each choice, from its rivals' log odds against it."""
    return -np.logaddexp.reduce(odds, axis=1, initial=0.0)


def _regression(choices: Choices) -> Floats:
    """A ridge regression's weights, with the ridge that makes these choices likeliest.

    No one ridge suits both short and long sessions, and a poor one would flatter the learners.
    """
    x, keys = choices.x.reshape(-1, choices.x.shape[2]), choices.x.shape[1]
    scale = np.maximum(np.sqrt((x[:, keys:] ** 2).mean(axis=0)), 0.01)
    scaled = x[:, keys:] / scale
    sizes, axes = np.linalg.eigh(scaled.T @ scaled)
    # The summaries are much alike. Along most axes they vary too little to move any weight.
    to_weights = axes[:, sizes > _RIDGES[-1]] / scale[:, None]
    z = np.column_stack([x[:, :keys], x[:, keys:] @ to_weights])
    best, most = np.zeros(z.shape[1]), -np.inf
    for ridge in _RIDGES:
        precisions = np.where(np.arange(len(best)) < keys, _INTERCEPT_RIDGE, ridge)
        weights, evidence = _most_probable(z, choices.offset, precisions, best)
        if evidence < most:
            break
        best, most = weights, evidence
    return np.append(best[:keys], to_weights @ best[keys:])


def _most_probable(
    z: Floats, offset: Floats, precisions: Floats, weights: Floats
) -> tuple[Floats, float]:
    """By Newton's method, with Laplace's approximation of the log evidence."""

    def log_posterior(at: Floats) -> tuple[float, Floats]:
        logs = _log_chances(odds := (z @ at).reshape(offset.shape) + offset)
        return logs.sum() - precisions @ at**2 / 2, np.exp(odds + logs[:, None])

    after, p = log_posterior(weights)
    for _ in range(100):
        before, curvature = after, _information(z, p) + np.diag(precisions)
        step = np.linalg.solve(curvature, -p.ravel() @ z - precisions * weights)
        while (found := log_posterior(weights + step))[0] < before:
            step /= 2
        weights, (after, p) = weights + step, found
        if after - before < 1e-3:
            break
    return weights, after + (np.log(precisions).sum() - np.linalg.slogdet(curvature)[1]) / 2


def _information(z: Floats, p: Floats) -> Floats:
    """Σ over choices of the covariance of the options' summaries, from each rival's probability."""
    if p.shape[1] == 1:
        spread = z * np.sqrt(p * (1 - p))
        return spread.T @ spread
    spread, mean = z * np.sqrt(p).reshape(-1, 1), (p[:, None] @ z.reshape(*p.shape, -1))[:, 0]
    return spread.T @ spread - mean.T @ mean
