"""Attend to one projection of the stimulus at a time. The choices show which.

Each projection k (a sum or a difference of two features, one feature, or the whole stimulus) keeps
a value v(k), learnt from outcomes, and a habit h(k), learnt from the person's own choices. Both are
delta rules that start at ½ in each task, and spread over `width`. Attention is on one projection,
or on nothing, and on each trial it is drawn anew with probability `hazard`.

    own(k) = inverse_temperature (2 v(k) − 1) + habit_weight (2 h(k) − 1), and 0 for nothing
    shared = whole_share own(whole) + repeat (last choice) + recency (recent outcomes) + bias
    P(option 1 | k) = σ(own(k) + shared), before lapses

Attention is hidden from us, so the forward algorithm sums over it exactly. Two optional parameters
change where it is drawn to. With `guidance`, that is more often where outcomes have lately been
predicted well. With `carry_over`, that share of a new task's draws go where the last task's ended.
"""

from typing import Any, NamedTuple

import numpy as np

from modelling.choice import with_lapses
from modelling.learner import Learner, Parameter, Trials
from modelling.learners.likeness import PerTrial, projections, too_many_pairs
from modelling.learners.switching import Switching, filtered, smoothed
from modelling.learners.traces import by_projection, trace
from study.arrays import Floats

RECENT = 0.5  # the rate at which recent outcomes replace older ones
LATELY = 0.02  # likewise, for how well a projection has predicted them


class _Model(NamedTuple):
    switching: Switching
    value: Floats  # (trials, projections)


def _model(
    trials: Trials,
    learning_rate: PerTrial,
    habit_rate: PerTrial,
    habit_weight: PerTrial,
    whole_share: PerTrial,
    repeat: PerTrial,
    recency: PerTrial,
    hazard: PerTrial,
    inverse_temperature: PerTrial,
    bias: PerTrial,
    lapse: float,
    width: float = 1.0,
    guidance: PerTrial = 0.0,
    carry_over: float = 0.0,
) -> _Model:
    value = by_projection(trials, trials.outcome, learning_rate, width)
    habit = by_projection(trials, trials.choice, habit_rate, width)
    own = np.zeros((len(value) + 1, len(trials.task)))
    own[:-1] = inverse_temperature * (2 * value - 1) + habit_weight * (2 * habit - 1)
    shared = whole_share * own[-2] + bias
    shared += repeat * trace(trials, 2 * trials.choice - 1, 1.0)
    shared += recency * trace(trials, 2 * trials.outcome - 1, RECENT)
    pull = np.ones_like(own)
    if np.any(guidance):
        # A value of ½ has a squared error of ¼, so attending to nothing has no gain.
        gain = trace(trials, 0.25 - (trials.outcome - value) ** 2, LATELY)
        pull[:-1] = np.exp(guidance * gain)
    chances = with_lapses(own + shared, lapse)
    return _Model(
        Switching(trials.task_rows[0], trials.choice, chances, pull, hazard, carry_over), value
    )


def values(trials: Trials, **parameters: Any) -> Floats:
    return filtered(_model(trials, **parameters).switching).p_option1


def states(trials: Trials, **parameters: Any) -> dict[str, Floats]:
    """Where attention was, from all of the task's choices. `value` uses only earlier ones."""
    switching, value = _model(trials, **parameters)
    forward = filtered(switching)
    names = [*trials.derived(projections).names, "whole", "nothing"]
    expected = 0.5 + (forward.before[:-1] * (value - 0.5)).sum(axis=0)
    return dict(zip(names, smoothed(switching, forward), strict=True)) | {"value": expected}


PARAMETERS = (
    Parameter("learning_rate", 0.005, 1, 0.15, log=True),
    Parameter("habit_rate", 0.005, 1, 0.09, log=True),
    Parameter("habit_weight", -2, 10, 2),
    Parameter("whole_share", 0, 2, 0.3),
    Parameter("repeat", -2, 2, -0.1),
    Parameter("recency", -2, 2, 0.1),
    Parameter("hazard", 0.0003, 0.5, 0.01, log=True),
)
OPTIONAL = (
    Parameter("width", 0.25, 10, 1, log=True),
    Parameter("guidance", 0, 100, 20),
    Parameter("carry_over", 0, 1, 0.5),
)
LEARNERS = [
    Learner(
        "attention",
        values,
        PARAMETERS,
        typical_inverse_temperature=1.5,
        unsuited=too_many_pairs,
        own_rule=True,
        weak_priors=True,
        optional=OPTIONAL,
        by_trial=(*(p.name for p in PARAMETERS), "guidance", "inverse_temperature", "bias"),
        states=states,
        sees_choices=True,
    )
]
