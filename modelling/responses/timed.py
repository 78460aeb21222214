"""What the diffusion and the race share: contaminants, deadlines, and reading a learner's values.

A share `lapse` of the responses are contaminants. They pick evenly among what is offered, and are
still to come at time t with probability (m / (m + t))², where m is their mean. That tail is heavy,
so no RT, however fast or slow, and no miss can decide a fit.
"""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple, Self
from weakref import WeakKeyDictionary

import numpy as np

from modelling.parameters import Parameter
from modelling.responses.response import Response, Sampled
from modelling.trials import NO_RESPONSE, Trials
from study.arrays import Floats, Integers, Mask

Settings = Mapping[str, Any]
BOUNDARY = Parameter("boundary", 0.3, 8, 1.6, log=True)
NON_DECISION = Parameter("non_decision", 0.02, 3, 0.3, log=True)
CONTAMINANT_MEAN = 2.0  # seconds
_LEAST_CHANCE = 1e-9


class Seen(NamedTuple):
    """What scoring needs of one person's trials."""

    time: Floats  # the RT, or for a miss the deadline
    scored: Mask  # every choice, and every miss of a known deadline
    stray: Floats  # the likelihood of the response, had it been a contaminant
    untimed: Integers  # the choices that have no RT


_seen: WeakKeyDictionary[Trials, Seen] = WeakKeyDictionary()


def seen_in(trials: Trials) -> Seen:
    if trials not in _seen:
        timed = trials.answered & (trials.rt > 0)
        missed = ~trials.answered & ~trials.watched & np.isfinite(trials.deadline)
        time = np.select([timed, missed], [trials.rt, trials.deadline], 1.0)
        to_come, share = _still_to_come(time), 1 / trials.offered.sum(axis=1)
        density = 2 * to_come / (CONTAMINANT_MEAN + time)
        in_time = 1 - _still_to_come(trials.deadline)
        stray = np.select([timed, missed], [share * density, to_come], share * in_time)
        untimed = np.flatnonzero(trials.answered & ~timed)
        _seen[trials] = Seen(time, trials.answered | missed, stray, untimed)
    return _seen[trials]


def _still_to_come(time: Floats) -> Floats:
    return (CONTAMINANT_MEAN / (CONTAMINANT_MEAN + time)) ** 2


@dataclass(frozen=True, eq=False)
class Timed(Response):
    """Evidence builds up to a bound, at speeds that the learner sets.

    It `reads` a learner's values; or its chances of choosing, if it has a rule of its own; or its
    hidden states, as (trials, 2 × states): each one's probability, and then its chance of option 1.
    Apart from those of `Response`, the methods take values with a row for each copy.
    """

    parameters: tuple[Parameter, ...]
    reads: Literal["values", "chances", "states"] = "values"
    trials: Trials = field(default=None, repr=False)  # type: ignore[assignment]
    uses_rt = takes_habit = True

    @abstractmethod
    def speeds(self, values: Floats, settings: Settings) -> Floats:
        """With a row for each row of values or chances, and the trials last."""

    @abstractmethod
    def densities(self, table: Floats) -> Floats:
        """(rows, trials): of each response, with no contaminants."""

    @abstractmethod
    def finished(self, table: Floats) -> Floats:
        """(rows × options, trials): the probability of having chosen each, likewise."""

    @abstractmethod
    def decide(self, speeds: Floats, noise: Floats, settings: Settings) -> tuple[Integers, Floats]:
        """Each trial's response and how long it takes, from one row of speeds."""

    def for_trials(self, trials: Trials) -> Self:
        return self if trials is self.trials else replace(self, trials=trials)

    def scored(self, trials: Trials) -> Mask:
        return seen_in(trials).scored

    def unsuited(self, everyone: Sequence[Trials]) -> str:
        chose = [trials for trials in everyone if trials.answered.any()]
        lacking = sum(not (trials.rt[trials.answered] > 0).any() for trials in chose)
        if not lacking:
            return ""
        who = "the data" if lacking == len(chose) else f"{lacking} of {len(chose)} participants"
        return (
            f"it models RTs, and {who} have none (if your file has them, name their column as rt "
            "in columns.toml)"
        )

    def log_likelihood(self, values: Floats, trials: Trials, **parameters: Any) -> Floats:
        return np.log(self.for_trials(trials).likelihoods(values[None], parameters)[0])

    def probabilities(self, values: Floats, trials: Trials, **parameters: Any) -> Floats:
        """Given that a response came in time, as a model of choices alone takes for granted."""
        bound, (weights, rows) = self.for_trials(trials), self._states(values[None])
        chances = bound._in_time(bound.speeds(rows, parameters), parameters)
        chances = (chances[0] if weights is None else (weights[:, None] * chances).sum(axis=0)).T
        share = (1 - _still_to_come(trials.deadline)) / trials.offered.sum(axis=1)
        chances = (1 - parameters["lapse"]) * chances + parameters["lapse"] * share[:, None]
        chances *= trials.offered
        return chances / chances.sum(axis=1, keepdims=True)

    def sample(self, values: Floats, noise: Floats, **parameters: Any) -> Sampled:
        (weights, rows), offered = self._states(values[None]), self.trials.offered
        if weights is not None:
            state = (noise[:, 0] > weights.cumsum(axis=0)[:-1]).sum(axis=0)
            rows = np.take_along_axis(rows, state[None], axis=0)
        response, time = self.decide(self.speeds(rows, parameters)[0], noise[:, 2:], parameters)
        rt, strays = time + parameters["non_decision"], noise[:, 1] < parameters["lapse"]
        before = offered[strays].cumsum(axis=1)
        response[strays] = (noise[strays, 2:3] * before[:, -1:] >= before).sum(axis=1)
        rt[strays] = CONTAMINANT_MEAN * ((1 - noise[strays, 3]) ** -0.5 - 1)
        late = rt > self.trials.deadline
        return np.where(late, NO_RESPONSE, response), np.where(late, np.nan, rt)

    def likelihoods(self, values: Floats, settings: Settings) -> Floats:
        """(copies, trials): of each response, and 1 for a trial that is not scored."""
        weights, rows = self._states(values)
        each = self.in_each(rows, settings)
        return each if weights is None else (weights * each).sum(axis=0, keepdims=True)

    def in_each(self, rows: Floats, settings: Settings) -> Floats:
        """As `likelihoods`, for each copy's values or each hidden state's chances."""
        # A report does not wait for numba.
        from modelling.responses.passage_kernels import with_contaminants

        trials, seen, lapse = self.trials, seen_in(self.trials), float(settings["lapse"])
        speeds = self.speeds(rows, settings)
        found = self.densities(self._table(speeds, seen.time, settings))
        if len(seen.untimed):
            chosen = trials.response[seen.untimed], seen.untimed
            found[:, seen.untimed] = self._in_time(speeds, settings)[:, *chosen]
        return with_contaminants(found, seen.stray, seen.scored, lapse)

    def _states(self, values: Floats) -> tuple[Floats | None, Floats]:
        """Any hidden states' probabilities, and the rows that set the speeds."""
        if self.reads != "states":
            return None, values
        weights, chances = values[0].T.reshape(2, -1, values.shape[1])
        return weights, chances

    def _in_time(self, speeds: Floats, settings: Settings) -> Floats:
        """(rows, options, trials): the probability of choosing each by the deadline."""
        found = self.finished(self._table(speeds, self.trials.deadline, settings))
        return np.maximum(found[:, : len(self.trials)], 0).reshape(
            len(speeds), -1, len(self.trials)
        )

    def _table(self, speeds: Floats, time: Floats, settings: Settings) -> Floats:
        from modelling.responses.passage_kernels import table_of

        time, start = time - settings["non_decision"], settings.get("start", 0.5)
        return table_of(speeds, time, self.trials.response, settings["boundary"], start)


def by_option(values: Floats) -> Floats:
    """(rows, options, trials). One number a trial is option 1's share of two."""
    return values.swapaxes(1, 2) if values.ndim == 3 else np.stack([values, 1 - values], axis=1)


def log_chances(chances: Floats) -> Floats:
    """(rows, options, trials). Nobody's choice is certain, whatever a learner's rule says."""
    return np.log(np.maximum(by_option(chances), _LEAST_CHANCE))
