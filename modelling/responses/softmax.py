"""The usual responses when a trial may offer any number of options.

`bias` is on option 1, and `habit` is (trials, options). A lapse picks evenly among what is offered.
"""

import math
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from modelling.compiling import PerTrial, at, decay, kernel
from modelling.parameters import BIAS, INVERSE_TEMPERATURE, Parameter
from modelling.responses.response import Response, Sampled
from modelling.trials import Trials
from study.arrays import Floats, Mask

_NO_HABIT = np.empty((0, 0))


@kernel
def _softmax(
    values: Floats, offered: Mask, beta: PerTrial, bias: PerTrial, habit: Floats, lapse: float
) -> Floats:
    copies, count, options = values.shape
    found = np.empty(values.shape)
    for copy in range(copies):
        for t in range(count):
            best = -math.inf
            for k in range(options):
                drive = at(beta, t) * values[copy, t, k] + (0.0 if k else at(bias, t))
                drive += habit[t, k] if len(habit) else 0.0
                found[copy, t, k] = drive = drive if offered[t, k] else -math.inf
                best = max(best, drive)
            for k in range(options):
                found[copy, t, k] = best - found[copy, t, k]
    flat = found.reshape(-1)
    for i in range(len(flat)):  # In a loop of their own, several are worked out at once.
        flat[i] = decay(flat[i]) if flat[i] >= 0 else math.nan
    for copy in range(copies):
        for t in range(count):
            total = on_offer = 0.0
            for k in range(options):
                total += found[copy, t, k] * offered[t, k]
                on_offer += offered[t, k]
            scale, least = (1 - lapse) / total, lapse / on_offer
            for k in range(options):
                found[copy, t, k] = least + scale * found[copy, t, k] if offered[t, k] else 0.0
    return found


def softmax(
    values: Floats,
    offered: Mask,
    inverse_temperature: PerTrial,
    bias: PerTrial = 0.0,
    lapse: float = 0.0,
    habit: Floats | None = None,
) -> Floats:
    """Each option's probability, from (trials, options) or (copies, trials, options)."""
    by_copy = np.ascontiguousarray(values, float).reshape(-1, *offered.shape)
    habit = _NO_HABIT if habit is None else np.ascontiguousarray(habit)
    weights = 1.0 * inverse_temperature, 1.0 * bias, habit, float(lapse)
    return _softmax(by_copy, offered, *weights).reshape(values.shape)


@dataclass(frozen=True, eq=False)
class AnyOptions(Response):
    """It takes a value for each option, of any number of copies at once."""

    offered: Mask = field(kw_only=True)
    parameters: tuple[Parameter, ...]

    @abstractmethod
    def chances(self, values: Floats, settings: Mapping[str, Any]) -> Floats: ...

    def log_likelihood(self, values: Floats, trials: Trials, **parameters: Any) -> Floats:
        return np.log(of_responses(self.chances(values, parameters), trials))

    def sample(self, values: Floats, noise: Floats, **parameters: Any) -> Sampled:
        below = self.chances(values, parameters).cumsum(axis=-1)
        return (noise[..., None] * below[..., -1:] >= below).sum(axis=-1), None

    def probabilities(self, values: Floats, trials: Trials, **parameters: Any) -> Floats:
        return self.chances(values, parameters)


def of_responses(chances: Floats, trials: Trials) -> Floats:
    """The probability of the option that was chosen, and 1 where none was."""
    return np.where(trials.answered, chances[..., np.arange(len(trials)), trials.response], 1.0)


class Softmax(AnyOptions):
    """exp(β v + bias + habit), as a share of its sum over what is offered, before lapses."""

    def chances(self, values: Floats, settings: Mapping[str, Any]) -> Floats:
        beta, habit = settings.get(INVERSE_TEMPERATURE.name, 0.0), settings.get("habit")
        return softmax(values, self.offered, beta, settings[BIAS.name], settings["lapse"], habit)


class OwnChances(AnyOptions):
    """The values are already probabilities of choosing. A habit multiplies them by exp(habit)."""

    def chances(self, values: Floats, settings: Mapping[str, Any]) -> Floats:
        # Nobody's choice is certain, whatever a user's rule says.
        least = settings["lapse"] * _shares(self.offered.astype(float))
        chances = _shares(np.where(self.offered, np.maximum(values, 1e-300), 0.0))
        if "habit" in settings:
            meant = np.maximum(chances - least, 0) * np.exp(settings["habit"])
            return least + (1 - settings["lapse"]) * _shares(meant)
        return _shares(np.maximum(chances, least))


def _shares(weights: Floats) -> Floats:
    return weights / (weights @ np.ones(weights.shape[-1]))[..., None]
