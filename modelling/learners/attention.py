"""Attend to one projection of the stimulus at a time. The choices show which.

Each projection k (a sum or a difference of two features, one feature, or the whole stimulus) keeps
a value v(k), learnt from outcomes, and a habit h(k), learnt from the person's own choices. Both are
delta rules that start at ½ in each task, and spread over `width`. Attention is on one projection,
or on nothing, and on each trial it is drawn anew with probability `hazard`.

    own(k) = inverse_temperature (2 v(k) − 1) + habit_weight (2 h(k) − 1)
    sequence = repeat (last choice) + recency (recent outcomes)
    P(option 1 | k) = σ(own(k) + whole_share own(whole) + sequence + bias), before lapses

For attention to nothing, own is the sequence again. Attention is hidden from us, so the forward
algorithm sums over it exactly. The optional parameters add to this:

- With `grades`, attention is weak or strong, and own(k) is multiplied by 1 − grades or 1 + grades.
- The hazard is multiplied by `after_error` following an error, and otherwise divided by it.
- With `carry_over`, that share of a new task's draws go to where attention was in the last.

With more options, items or rewards, each item has its own v, h and sequence, and σ is a softmax.
"""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from modelling.compiling import PerTrial, at, kernel
from modelling.learner import Learner
from modelling.learners.likeness import projections, too_many_pairs_or_stimuli
from modelling.learners.options import by_item, cells, chosen, first_value, guessing
from modelling.learners.q_learning import delta_rules
from modelling.learners.switching import LikelihoodOf, Switching, filtered, smoothed
from modelling.learners.traces import by_projection, in_projections, remembered, trace
from modelling.needs import is_paired, is_plain
from modelling.parameters import Parameter
from modelling.responses.kernels import quick_with_lapses
from modelling.responses.softmax import of_responses, softmax
from modelling.trials import Trials
from study.arrays import Floats

RECENT = 0.7  # the rate at which recent outcomes replace older ones
BROADER = 2  # Values of the whole stimulus spread this many times as far as the rest.


@kernel
def _chances(
    value: Floats,
    habit: Floats,
    sequence: Floats,
    inverse_temperature: PerTrial,
    habit_weight: PerTrial,
    whole_share: PerTrial,
    bias: PerTrial,
    grades: float,
    lapse: float,
) -> Floats:
    """(states, trials): the probability of option 1 in each state of attention."""
    projections, count = value.shape
    own, shared = np.empty_like(value), np.empty(count)
    for k in range(projections):
        for t in range(count):
            own[k, t] = at(inverse_temperature, t) * (2 * value[k, t] - 1)
            own[k, t] += at(habit_weight, t) * (2 * habit[k, t] - 1)
    for t in range(count):
        shared[t] = at(whole_share, t) * own[projections - 1, t] + sequence[t] + at(bias, t)
    chances = np.empty((projections * (2 if grades else 1) + 1, count))
    for k in range(len(chances)):
        attended, strength = own[k % projections], 1 - grades if k < projections else 1 + grades
        if k == len(chances) - 1:
            attended, strength = sequence, 1.0
        for t in range(count):
            chances[k, t] = quick_with_lapses(strength * attended[t] + shared[t], lapse)
    return chances


def _softmaxes(
    trials: Trials,
    value: Floats,
    habit: Floats,
    sequence: Floats,
    weights: tuple[PerTrial, ...],
    grades: float,
    lapse: float,
) -> Floats:
    """As `_chances`, but of each option: (states, trials, options)."""
    inverse_temperature, habit_weight, whole_share = (np.reshape(x, (-1, 1)) for x in weights[:3])
    own = inverse_temperature * value + habit_weight * habit
    graded = [(1 - grades) * own, (1 + grades) * own] if grades else [own]
    drives = np.concatenate([*graded, sequence[None]]) + (whole_share * own[-1] + sequence)
    return softmax(drives, trials.offered, 1.0, weights[3], lapse)


def _of_items(
    trials: Trials, targets: Floats, rate: PerTrial, width: float, whole: float, start: Any = None
) -> Floats:
    learn = partial(in_projections, trials, rate=rate, width=width, whole_width=whole)
    return by_item(trials, targets, learn, start)


def _shortfall(trials: Trials) -> Floats:
    """How far the chosen option's payoff was below 1. Over a half counts as an error."""
    if is_plain(trials):
        return abs(trials.choice - trials.outcome)
    paid = trials.payoff[np.arange(len(trials)), trials.response]
    return np.where(trials.answered, 1 - paid, np.nan)


def _model(
    trials: Trials,
    inverse_temperature: PerTrial,
    bias: PerTrial,
    lapse: float,
    learning_rate: PerTrial,
    habit_rate: PerTrial,
    habit_weight: PerTrial,
    whole_share: PerTrial,
    repeat: PerTrial,
    recency: PerTrial,
    hazard: PerTrial,
    width: float = 1.0,
    grades: float = 0.0,
    after_error: float = 1.0,
    carry_over: float = 0.0,
) -> tuple[Switching, Floats, Floats]:
    """The hidden states, each projection's values, and each state's chances."""
    weights = 1.0 * inverse_temperature, 1.0 * habit_weight, 1.0 * whole_share, 1.0 * bias
    if is_plain(trials):
        value = by_projection(trials, trials.outcome, learning_rate, width, BROADER * width)
        habit = by_projection(trials, trials.choice, habit_rate, width, width)
        last_choice = trace(trials, 2 * trials.choice - 1, 1.0)
        sequence = repeat * last_choice + recency * trace(trials, 2 * trials.outcome - 1, RECENT)
        chances = first = _chances(value, habit, sequence, *weights, float(grades), lapse)
    else:
        picked, items = chosen(trials.response, trials.options), trials.derived(cells, False)
        value = remembered(_of_items, trials, trials.payoff, learning_rate, width, BROADER * width)
        habit = remembered(_of_items, trials, picked, habit_rate, width, width, guessing(trials))
        last_choice = delta_rules(items, picked, 1.0, 1.0, 0.0)
        recent = delta_rules(items, trials.payoff, RECENT, RECENT, 0.0)
        sequence = (repeat * last_choice.T + recency * recent.T).T
        chances = _softmaxes(trials, value, habit, sequence, weights, grades, lapse)
        first = chances[..., 0].copy()
    if after_error != 1:
        erred = trace(trials, _shortfall(trials), 1.0) > 0.5
        hazard = np.minimum(hazard * np.where(erred, after_error, 1 / after_error), 1)
    task = trials.task_rows[0]
    if is_paired(trials):
        return Switching(task, trials.choice, first, hazard, carry_over), value, chances
    unused, likelihood = np.full(len(task), np.nan), of_responses(chances, trials)
    return Switching(task, unused, first, hazard, carry_over, likelihood), value, chances


def values(
    trials: Trials, inverse_temperature: PerTrial, bias: PerTrial, lapse: float, **own: Any
) -> Floats:
    switching, _, chances = _model(trials, inverse_temperature, bias, lapse, **own)
    forward = filtered(switching)
    if is_paired(trials):
        return forward.p_option1
    return np.einsum("st,stk->tk", forward.before, chances)


def hidden_states(trials: Trials, likelihood_of: LikelihoodOf, **own: Any) -> tuple[Floats, Floats]:
    switching = _model(trials, **own)[0].given(likelihood_of)
    return filtered(switching).before, switching.chances


def states(
    trials: Trials, likelihood_of: LikelihoodOf | None = None, **parameters: Any
) -> dict[str, Floats]:
    """Where attention was, from all of the task's choices. `value` uses only earlier ones."""
    switching, value, _ = _model(trials, **parameters)
    forward = filtered(switching := switching.given(likelihood_of))
    where = smoothed(switching, forward)
    before, after = (
        x[:-1].reshape(-1, *value.shape[:2]).sum(axis=0) for x in (forward.before, where)
    )
    names = [*trials.derived(projections).names, "whole"]
    start = first_value(trials)
    expected = start + (before.T * (value - start).T).sum(axis=-1).T
    return dict(zip(names, after, strict=True)) | {"nothing": where[-1], "value": expected}


# The typical values and the ranges come from Menghi, Kacar and Penny's 80 participants.
PARAMETERS = (
    Parameter("learning_rate", 0.02, 1, 0.25, log=True),
    Parameter("habit_rate", 0.02, 0.6, 0.15, log=True),
    Parameter("habit_weight", 0, 4, 1.8),
    Parameter("whole_share", 0, 1, 0.3),
    Parameter("repeat", -1, 0.5, -0.25),
    Parameter("recency", -0.5, 1, 0.2),
    Parameter("hazard", 0.001, 0.1, 0.007, log=True),
)
OPTIONAL = (
    Parameter("width", 0.25, 10, 1, log=True),
    Parameter("grades", 0, 1, 0.5),
    Parameter("after_error", 0.2, 20, 2, log=True),
    Parameter("carry_over", 0, 1, 0.5),
)
_ATTENTION = Learner(
    "attention",
    values,
    PARAMETERS,
    typical_inverse_temperature=1.2,
    unsuited=too_many_pairs_or_stimuli,
    needs=("features",),
    own_rule=True,
    weak_priors=True,
    optional=OPTIONAL,
    by_trial=(*(p.name for p in PARAMETERS), "inverse_temperature", "bias"),
    states=states,
    hidden_states=hidden_states,
    sees_choices=True,
)
_GRADED = _ATTENTION.fixing("grades", 0.5).fixing("after_error", 2)
LEARNERS = [_ATTENTION, replace(_GRADED, name="graded-attention")]
