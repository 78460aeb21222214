"""A learner that makes choices, to stand in for a participant."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from modelling.choice import ChoiceRule, all_parameters
from modelling.fitting.settings import FitSettings
from modelling.learner import Draws, Learner, Trials
from study.maps import Floats
from study.schedule import PlannedTrial

MISS_RATE = 317 / 40_000  # as in Menghi, Kacar and Penny's data
SPREAD = 0.25  # between simulated people: the SD of the logit of a parameter's share of its range


def draw_parameters(
    learner: Learner, chance: np.random.Generator, spread: float = SPREAD
) -> dict[str, float]:
    return {
        p.name: p.from_unit(expit(logit(p.to_unit(p.typical)) + chance.normal(0, spread)))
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


def shown_to(schedule: Sequence[PlannedTrial], missed: NDArray[np.bool_], levels: int) -> Trials:
    columns = [(t.cued_task, t.u1, t.u2, t.outcome, t.feedback) for t in schedule]
    task, u1, u2, outcome, feedback = np.array(columns, dtype=np.int64).T.copy()
    return Trials(task, u1, u2, np.where(missed | (feedback == 0), np.nan, outcome == 1), levels)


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
    missed = chance.random(len(schedule)) < MISS_RATE
    trials = shown_to(schedule, missed, levels)
    choices = choose(learner, parameters, trials, settings, chance)
    return [None if miss else int(choice) for choice, miss in zip(choices, missed, strict=True)]
