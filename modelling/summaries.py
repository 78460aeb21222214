"""Many summaries of a person's earlier trials, with no theory, for the yardstick to weigh."""

from collections.abc import Iterator
from functools import partial
from itertools import product

import numpy as np

from modelling.learners import win_stay_lose_shift
from modelling.learners.likeness import projections, too_many_pairs
from modelling.learners.options import Cells, by_item, cells, chosen
from modelling.learners.q_learning import delta_rules
from modelling.learners.similarity import delta_rule
from modelling.learners.traces import in_projections, trace
from modelling.learners.working_memory import set_sizes
from modelling.needs import has_features
from modelling.trials import Trials
from study.arrays import Floats

_WIDTHS, _RATES = (0.5, 1.0, 2.5), (0.03, 0.1, 0.3)
_SEQUENCE_RATES = (1.0, 0.5, 0.2, 0.05)
_FORGETTING = (0.0, 0.1)
_LATELY = 0.04  # the rate at which a summary's record of predicting this person is forgotten


def of_option1(trials: Trials) -> Floats:
    """(trials, summaries), where one of two fixed options is right and stimuli have features."""
    chose, found = 2 * trials.choice - 1, []
    for target in (trials.outcome, trials.choice):
        found += [trace(trials, 2 * target - 1, rate) for rate in _SEQUENCE_RATES]
        for width, rate in product(_WIDTHS, _RATES):
            says = 2 * _spreading(trials, width, rate, target) - 1
            found += _by_kind(trials, says, trace(trials, chose * np.tanh(3 * says), _LATELY))
    return np.array(found).T


def of_each_option(trials: Trials) -> Floats:
    """(trials, options, summaries), for any data."""
    picked = chosen(trials.response, trials.options)
    found = [*_by_rote(trials, picked), win_stay_lose_shift.by_option(trials)]
    settings = [*product(_WIDTHS, _RATES)] if has_features(trials) else []
    for target, (width, rate) in product((trials.payoff, picked), settings):
        value = by_item(trials, target, partial(_spreading, trials, width, rate))
        says = 2 * (value - (value * trials.offered).sum(-1, keepdims=True) / _counts(trials))
        record = trace(trials, np.tanh(3 * (says * picked).sum(axis=-1)), _LATELY)
        found += _by_kind(trials, says, record[..., None])
    return np.stack(found, axis=-1)


def _counts(trials: Trials) -> Floats:
    return trials.offered.sum(axis=1, keepdims=True)


def _by_rote(trials: Trials, picked: Floats) -> Iterator[Floats]:
    """Running means of payoffs, of good and bad ones apart, and of choices.

    They are kept for each key, each item and each item with each stimulus. The last are also
    weighed by how many stimuli are in play, which matters to anyone whose memory is limited.
    """
    places = np.where(trials.offered, np.arange(trials.options), -1)
    by_key = Cells(places, np.zeros(trials.options))
    items, stimuli = (
        Cells(index, 0 * start) for index, start in (cells(trials, False), cells(trials))
    )
    paid, load = 2 * trials.payoff - 1, np.log(trials.derived(set_sizes)[1][:, None] / 3)
    for target in (np.maximum(paid, 0), np.minimum(paid, 0), picked):
        for rate in _SEQUENCE_RATES:
            yield from (delta_rules(table, target, rate, rate, 0.0) for table in (by_key, items))
            for forgetting in _FORGETTING:
                yield (mean := delta_rules(stimuli, target, rate, rate, forgetting))
                yield mean * load


def _spreading(
    trials: Trials, width: float, rate: float, target: Floats, start: float = 0.5
) -> Floats:
    """(projections, trials). With too many features to pair, there is only the whole stimulus."""
    if too_many_pairs([trials]):
        return delta_rule(trials, target, rate, width, start)[None]
    return in_projections(trials, target, rate, width, width, start)


def _by_kind(trials: Trials, says: Floats, record: Floats) -> list[Floats]:
    """Projections of one kind share a weight, so any features will do."""
    kinds = [slice(None)]
    if len(says) > 1:
        pairs = trials.derived(projections).relational
        kinds = [slice(pairs), slice(pairs, -1), slice(-1, None)]
    weighted = says, says * record, says * record**2
    return [each[kind].sum(axis=0) for each in weighted for kind in kinds]
