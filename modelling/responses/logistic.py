"""The responses for two options, as plain equations. They take any number of copies at once."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from modelling.needs import is_paired
from modelling.parameters import BIAS, INVERSE_TEMPERATURE, Parameter
from modelling.responses.response import Response, Sampled
from modelling.trials import Trials
from study.arrays import Floats


def with_lapses(drive: Floats, lapse: float) -> Floats:
    """`Logistic`'s rule, for a learner that works out its own log odds, which may be vast.

    The two forms differ in the last bit, and that alone moves `alcove`'s fits in the fourth digit.
    """
    return 0.5 + (1 - lapse) / 2 * np.tanh(drive / 2)


def weights_of(settings: Mapping[str, Any]) -> tuple[Any, Any]:
    """β, and the bias with any habit. A learner that does not learn has no β."""
    bias = settings[BIAS.name]
    if "habit" in settings:
        bias = bias + towards_option1(settings["habit"])
    return settings.get(INVERSE_TEMPERATURE.name, 0.0), bias


def towards_option1(drives: Floats) -> Floats:
    return drives[..., 0] - drives[..., 1]


@dataclass(frozen=True)
class TwoOptions(Response):
    """It takes one value a trial, from 0 to 1, which speaks for option 1.

    On trials that offer more options or fewer, it gives way to its general form.
    """

    parameters: tuple[Parameter, ...]
    takes_habit = True

    @abstractmethod
    def p_option1(self, values: Floats, settings: Mapping[str, Any]) -> Floats: ...

    def log_likelihood(self, values: Floats, trials: Trials, **parameters: Any) -> Floats:
        p = self.p_option1(values, parameters)
        return np.log(np.where(trials.response == 0, p, 1 - p))

    def sample(self, values: Floats, noise: Floats, **parameters: Any) -> Sampled:
        return (noise >= self.p_option1(values, parameters)).astype(np.int64), None

    def probabilities(self, values: Floats, trials: Trials, **parameters: Any) -> Floats:
        p = self.p_option1(values, parameters)
        return np.stack([p, 1 - p], axis=-1)


class Logistic(TwoOptions):
    """σ(β (2v − 1) + bias), before lapses."""

    def p_option1(self, values: Floats, settings: Mapping[str, Any]) -> Floats:
        (beta, bias), lapse = weights_of(settings), settings["lapse"]
        return lapse / 2 + (1 - lapse) * (1 / (1 + np.exp(beta * (1 - 2 * values) - bias)))

    def for_trials(self, trials: Trials) -> Response:
        from modelling.responses.softmax import Softmax  # A report does not wait for numba.

        return self if is_paired(trials) else Softmax(self.parameters, offered=trials.offered)


class OwnRule(TwoOptions):
    """The values are already probabilities of choosing, so the parameters go to the learner."""

    def p_option1(self, values: Floats, settings: Mapping[str, Any]) -> Floats:
        least = settings["lapse"] / 2  # Nobody's choice is certain, whatever a user's rule says.
        p = np.clip(values, least, 1 - least)
        if "habit" not in settings:
            return p
        first = (p - least) * np.exp(towards_option1(settings["habit"]))
        return least + (1 - 2 * least) * first / (first + (1 - least - p))

    def for_trials(self, trials: Trials) -> Response:
        from modelling.responses.softmax import OwnChances

        return self if is_paired(trials) else OwnChances(self.parameters, offered=trials.offered)
