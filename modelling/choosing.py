"""A learner that makes choices, to stand in for a participant."""

from collections.abc import Mapping

import numpy as np
from scipy.special import expit, logit

from modelling.choice import ChoiceRule, all_parameters
from modelling.fitting.settings import FitSettings
from modelling.learner import Draws, Learner, Trials
from study.arrays import Floats

SPREAD = 0.25  # between simulated people: the SD of the logit of a parameter's share of its range


def draw_parameters(
    learner: Learner, rng: np.random.Generator, spread: float = SPREAD
) -> dict[str, float]:
    return {
        p.name: p.from_unit(expit(logit(p.to_unit(p.typical)) + rng.normal(0, spread)))
        for p in all_parameters(learner)
    }


def choose(
    learner: Learner,
    parameters: Mapping[str, float],
    trials: Trials,
    settings: FitSettings,
    rng: np.random.Generator,
) -> Floats:
    """1 or 2 on each trial."""
    values = learner.trajectories(trials, Draws(1, rng, settings.network), parameters)[0]
    rule = ChoiceRule(parameters.get("inverse_temperature", 0), parameters["bias"], settings.lapse)
    return np.where(rng.random(len(values)) < rule.p_option1(values), 1.0, 2.0)
