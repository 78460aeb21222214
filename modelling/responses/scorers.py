"""One person's responses, in the forms that the searches and the sampler need.

Values have a row for each copy of the learner, and `settings` are a response's arguments.
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from modelling.responses import kernels
from modelling.responses.kernels import Copies
from modelling.responses.logistic import Logistic, TwoOptions, weights_of
from modelling.responses.passage_kernels import log_mean_product
from modelling.responses.response import Response
from modelling.responses.softmax import AnyOptions, of_responses
from modelling.responses.timed import Timed
from modelling.trials import Trials
from study.arrays import Floats, Integers, Mask

Settings = Mapping[str, Any]
_LEAST_LOG = -200.0  # A search treats anything less likely as this, so that no square underflows.


def log_mean_exp(logs: Floats) -> tuple[float, Floats]:
    """The log of the mean likelihood over copies, and each copy's share of it."""
    scaled = np.exp(logs - logs.max())
    return float(logs.max() + np.log(scaled.mean())), scaled / scaled.sum()


class Scorer:
    """It serves any response, through the public methods alone."""

    def __init__(self, response: Response, trials: Trials) -> None:
        self.response, self.trials, self.scored = response, trials, response.scored(trials)

    def by_trial(self, values: Floats, settings: Settings) -> Floats:
        """(copies, trials): each response's log likelihood, and 0 where none is scored."""
        logs = [self.response.log_likelihood(own, self.trials, **settings) for own in values]
        return np.where(self.scored, logs, 0.0)

    def total(self, values: Floats, settings: Settings) -> float:
        """The log of the copies' mean likelihood, or −∞ for values that make no sense."""
        found = log_mean_exp(self.by_trial(values, settings).sum(axis=1))[0]
        return found if math.isfinite(found) else -math.inf

    def probabilities(self, values: Floats, settings: Settings) -> Floats:
        """(copies, trials, options)"""
        return np.array([self.response.probabilities(v, self.trials, **settings) for v in values])

    def replicates(self, values: Floats, noise: Floats, settings: Settings) -> Integers:
        """The responses for each row of noise. The copies take turns."""
        pairs = ((values[n % len(values)], own) for n, own in enumerate(noise))
        return np.array([self.response.sample(*pair, **settings)[0] for pair in pairs])

    def predictions(self, values: Floats, settings: Settings) -> Floats:
        """(copies, trials): the quantity whose slopes Fisher scoring follows."""
        return np.exp(np.maximum(self.by_trial(values, settings), _LEAST_LOG))

    def likelihoods(self, predicted: Floats) -> Floats:
        """Of each trial's response, from its prediction."""
        return predicted

    def score(self, predicted: Floats, rows: Integers) -> float:
        """The log likelihood of these trials, from one copy's predictions."""
        return float(np.log(self.likelihoods(predicted)[rows]).sum())

    def residuals(self, predicted: Floats) -> tuple[Floats, Floats]:
        """r and v, where a prediction's score is r / v, and its information is 1 / v.

        With no more known of a response, the squared score stands in for the information.
        """
        return predicted, predicted**2

    def entries(self, rows: Integers) -> Integers:
        """Where these trials' predictions are, once one copy's are flattened."""
        return rows


class TimedScorer(Scorer):
    """It scores all the copies in one compiled call."""

    response: Timed

    def by_trial(self, values: Floats, settings: Settings) -> Floats:
        return np.log(self.predictions(values, settings))

    def total(self, values: Floats, settings: Settings) -> float:
        return log_mean_product(self.response.likelihoods(values, settings))

    def predictions(self, values: Floats, settings: Settings) -> Floats:
        return self.response.likelihoods(values, settings)


class AnyOptionsScorer(Scorer):
    """It predicts every option's probability, whose information is known."""

    response: AnyOptions

    def __init__(self, response: AnyOptions, trials: Trials) -> None:
        super().__init__(response, trials)
        self._chosen = trials.response[:, None] == np.arange(trials.options)
        self._taken = np.arange(len(trials)) * trials.options + trials.response

    def by_trial(self, values: Floats, settings: Settings) -> Floats:
        return self.response.log_likelihood(values, self.trials, **settings)

    def predictions(self, values: Floats, settings: Settings) -> Floats:
        return self.response.chances(values, settings)

    probabilities = predictions

    def replicates(self, values: Floats, noise: Floats, settings: Settings) -> Integers:
        in_turn = values[np.arange(len(noise)) % len(values)] if len(values) > 1 else values
        return self.response.sample(in_turn, noise, **settings)[0]

    def likelihoods(self, predicted: Floats) -> Floats:
        return of_responses(predicted, self.trials)

    def score(self, predicted: Floats, rows: Integers) -> float:
        return float(np.log(predicted.ravel()[self._taken[rows]]).sum())

    def residuals(self, predicted: Floats) -> tuple[Floats, Floats]:
        return self._chosen - predicted, np.where(self.trials.offered, predicted, 1.0)

    def entries(self, rows: Integers) -> Integers:
        return (rows[:, None] * self.trials.options + np.arange(self.trials.options)).ravel()


class TwoOptionScorer(Scorer):
    """It predicts the probability of option 1, whose information is known, and is compiled."""

    response: TwoOptions

    def __init__(self, response: TwoOptions, trials: Trials) -> None:
        super().__init__(response, trials)
        self._first = trials.response == 0
        self.sign = np.where(self._first, 1.0, -1.0) * trials.answered

    def by_trial(self, values: Floats, settings: Settings) -> Floats:
        return self.response.log_likelihood(values, self.trials, **settings) * self.trials.answered

    def total(self, values: Floats, settings: Settings) -> float:
        if "habit" in settings:
            values = self.predictions(values, settings)
        return kernels.log_mean_likelihood(values, self.sign, math.nan, 0.0, settings["lapse"])

    def probabilities(self, values: Floats, settings: Settings) -> Floats:
        return self.response.probabilities(values, self.trials, **settings)

    def replicates(self, values: Floats, noise: Floats, settings: Settings) -> Integers:
        in_turn = values[np.arange(len(noise)) % len(values)] if len(values) > 1 else values
        return self.response.sample(in_turn, noise, **settings)[0]

    def predictions(self, values: Floats, settings: Settings) -> Floats:
        return self.response.p_option1(values, settings)

    def likelihoods(self, predicted: Floats) -> Floats:
        return np.where(self._first, predicted, 1 - predicted)

    def score(self, predicted: Floats, rows: Integers) -> float:
        return kernels.score_choices(predicted, rows, self.sign)

    def residuals(self, predicted: Floats) -> tuple[Floats, Floats]:
        return self._first - predicted, predicted * (1 - predicted)


class LogisticScorer(TwoOptionScorer):
    """It also knows the slopes by its own parameters."""

    _laid_out: tuple[Floats, Copies] | None = None

    def total(self, values: Floats, settings: Settings) -> float:
        (beta, bias), lapse = weights_of(settings), settings["lapse"]
        return kernels.log_mean_likelihood(values, self.sign, beta, bias, lapse)

    def with_slopes(self, values: Floats, settings: Settings, scored: Mask) -> tuple[float, Floats]:
        """The scored choices' log likelihood, and its slope by each parameter. None may vary."""
        rule = *weights_of(settings), settings["lapse"]
        if len(values) == 1:
            total, *found = kernels.survey_rule(values[0], scored.nonzero()[0], self.sign, *rule)
            slopes = np.array(found[:2])
        else:
            if self._laid_out is None or self._laid_out[0] is not values:
                self._laid_out = values, Copies(values)
            logs, *by_copy = self._laid_out[1].scores(self.sign, scored, *rule)
            total, shares = log_mean_exp(logs)
            slopes = np.array(by_copy) @ shares
        return total, slopes[-len(self.response.parameters) :]


def scorer_for(response: Response, trials: Trials) -> Scorer:
    response = response.for_trials(trials)
    if isinstance(response, Timed):
        return TimedScorer(response, trials)
    if isinstance(response, AnyOptions):
        return AnyOptionsScorer(response, trials)
    if isinstance(response, Logistic):
        return LogisticScorer(response, trials)
    if isinstance(response, TwoOptions):
        return TwoOptionScorer(response, trials)
    return Scorer(response, trials)
