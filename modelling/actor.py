"""A learner that makes choices, to stand in for a participant."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.special import expit, logit

from modelling.choice import ChoiceRule, all_parameters
from modelling.fitting.settings import FitSettings
from modelling.learner import Draws, Learner, Trials
from study.maps import Floats
from study.schedule import PlannedTrial

MISS_RATE = 317 / 40_000  # as in Menghi, Kacar and Penny's data
_SPREAD = 0.25  # between simulated people: the SD of the logit of a parameter's share of its range


def draw_parameters(learner: Learner, chance: np.random.Generator) -> dict[str, float]:
    return {
        p.name: p.from_unit(expit(logit(p.to_unit(p.typical)) + chance.normal(0, _SPREAD)))
        for p in all_parameters(learner)
    }


def choose(
    learner: Learner,
    parameters: Mapping[str, float],
    trials: Trials,
    settings: FitSettings,
    chance: np.random.Generator,
) -> Floats:
    """1 or 2 on each trial."""
    values = learner.trajectories(trials, Draws(1, chance, settings.network), parameters)[0]
    rule = ChoiceRule(parameters.get("inverse_temperature", 0), parameters["bias"], settings.lapse)
    return np.where(chance.random(len(values)) < rule.p_option1(values), 1.0, 2.0)


def play(
    learner: Learner,
    parameters: Mapping[str, float],
    schedule: Sequence[PlannedTrial],
    levels: int,
    settings: FitSettings,
    chance: np.random.Generator,
) -> list[int | None]:
    """A whole session's choices, with None for a miss.

    Feedback reveals the outcome whatever was chosen, so they can all be made in advance.
    """
    task, u1, u2, outcome = np.array([(t.task, t.u1, t.u2, t.outcome) for t in schedule]).T.copy()
    missed = chance.random(len(schedule)) < MISS_RATE
    trials = Trials(task, u1, u2, np.where(missed, np.nan, outcome == 1), levels)
    choices = choose(learner, parameters, trials, settings, chance)
    return [None if miss else int(choice) for choice, miss in zip(choices, missed, strict=True)]
