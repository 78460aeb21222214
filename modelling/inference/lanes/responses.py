"""The responses, whose equations are in `modelling.responses`.

`chances` turns the values into each option's probability, and what is left of 1 is that of a miss.
`likelihood` is of one response, from 0, or of none. It may overwrite the values too.
"""

from typing import Any, NamedTuple

import numpy as np

from modelling.compiling import helper, inlined
from modelling.inference.lanes.parts import Layout, Options, chances, parameter
from modelling.responses.passage import (
    exponential,
    wald,
    wiener_density,
    wiener_probability,
    wiener_survival,
)
from modelling.responses.timed import CONTAMINANT_MEAN, seen_in
from modelling.sbl.engine.functions import sigmoid
from modelling.sbl.engine.lanes import (
    Lanes,
    filled,
    larger,
    load,
    logarithm,
    smaller,
    square_root,
    store,
)
from study.arrays import Floats, Mask

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(48)
_SURE = 6.0  # standard deviations from its threshold, within which a racer finishes


@inlined
def _habit(values: Floats) -> Lanes:
    return load(values, len(values) - 1)


@inlined
def _of_the_choice(values: Floats, response: int) -> Lanes:
    return load(values, response) if response >= 0 else filled(1.0)


class OwnRule(NamedTuple):
    """For the learners here that have one, whose chances already allow for lapses."""

    lapse: float

    @classmethod
    def of(cls, layout: Layout) -> "OwnRule":
        return cls(layout.lapse)

    def chances(self, p: Floats, t: int, values: Floats) -> None:
        pass

    def likelihood(self, p: Floats, t: int, values: Floats, response: int) -> Lanes:
        return _of_the_choice(values, response)


class Softmax(NamedTuple):
    places: Any
    offered: Mask
    options: Options
    is_paired: bool
    lapse: float

    @classmethod
    def of(cls, layout: Layout) -> "Softmax":
        offered = layout.by_option(lambda trials: trials.offered, False)
        is_paired = layout.options == 2 and bool(offered.all())
        places = layout.places(("inverse_temperature", "bias"))
        return cls(places, offered, layout.numbered, is_paired, layout.lapse)

    def chances(self, p: Floats, t: int, values: Floats) -> None:
        beta, bias, lapse = parameter(self, p, t, 0), parameter(self, p, t, 1), self.lapse
        bias += _habit(values)
        if len(self.options) == 2 and self.is_paired:
            first = sigmoid(beta * (load(values, 0) - load(values, 1)) + bias)
            store(values, 0, first * (1 - lapse) + lapse / 2)
            store(values, 1, 1.0 - load(values, 0))
            return
        total, offered, count = filled(0.0), self.offered[t], 0
        for k in range(len(self.options)):
            drive = beta * load(values, k) + (filled(0.0) if k else bias)
            store(values, k, exponential(drive) if offered[k] else filled(0.0))
            total, count = total + load(values, k), count + offered[k]
        scale = (1 - lapse) / total
        for k in range(len(self.options)):
            store(values, k, load(values, k) * scale + offered[k] * lapse / count)

    def likelihood(self, p: Floats, t: int, values: Floats, response: int) -> Lanes:
        chances(self, p, t, values)
        return _of_the_choice(values, response)


class Times(NamedTuple):
    time: (
        Floats  # the RT, or a miss's deadline. It is 0 for a choice with none, and −1 if unscored.
    )
    stray: Floats  # the likelihood of a contaminant, times their share
    deadline: Floats
    in_time: Floats  # the probability of a contaminant's choosing any one option by then
    kept: float  # the share that are not contaminants

    @classmethod
    def of(cls, layout: Layout) -> "Times":
        def time(trials: Any) -> Floats:
            found = np.where((seen := seen_in(trials)).scored, seen.time, -1.0)
            found[seen.untimed] = 0
            return found

        deadline = layout.joined(lambda trials: trials.deadline)
        stray = layout.lapse * layout.joined(lambda trials: seen_in(trials).stray)
        in_time = layout.lapse * (1 - (CONTAMINANT_MEAN / (CONTAMINANT_MEAN + deadline)) ** 2)
        in_time /= layout.joined(lambda trials: trials.offered.sum(axis=1))
        return cls(layout.joined(time), stray, deadline, in_time, 1 - layout.lapse)


_DRIFT_SCALE, _BOUNDARY, _NON_DECISION, _START = range(4)
_TIMED = ("drift_scale", "boundary", "non_decision")


@inlined
def _drift(diffusion: Any, p: Floats, t: int, values: Floats) -> Lanes:
    lead = load(values, 0) - load(values, 1)
    return parameter(diffusion, p, t, _DRIFT_SCALE) * lead + _habit(values)


class Diffusion(NamedTuple):
    places: Any
    times: Times

    @classmethod
    def of(cls, layout: Layout) -> "Diffusion":
        return cls(layout.places((*_TIMED, "start")), Times.of(layout))

    def chances(self, p: Floats, t: int, values: Floats) -> None:
        drift = _drift(self, p, t, values)
        boundary, distance = parameter(self, p, t, _BOUNDARY), 1.0 - parameter(self, p, t, _START)
        time = self.times.deadline[t] - parameter(self, p, t, _NON_DECISION)
        for k in range(2):
            chance = larger(wiener_probability(time, drift, boundary, distance), 0.0)
            store(values, k, chance * self.times.kept + self.times.in_time[t])
            drift, distance = 0.0 - drift, 1.0 - distance

    def likelihood(self, p: Floats, t: int, values: Floats, response: int) -> Lanes:
        if self.times.time[t] <= 0:
            chances(self, p, t, values)
            return _of_the_choice(values, response)
        sign = 1.0 - 2.0 * response if response >= 0 else 1.0
        drift = _drift(self, p, t, values) * sign
        boundary = parameter(self, p, t, _BOUNDARY)
        distance = 0.5 + (0.5 - parameter(self, p, t, _START)) * sign
        time = self.times.time[t] - parameter(self, p, t, _NON_DECISION)
        if response >= 0:
            found = wiener_density(time, drift, boundary, distance)
        else:
            found = wiener_survival(time, drift, boundary, distance)
        return found * self.times.kept + self.times.stray[t]


_SUM_WEIGHT, _URGENCY, _BIAS = range(3, 6)


@inlined
def _set_speeds(race: Any, p: Floats, t: int, values: Floats) -> None:
    offered, summed, count = race.offered[t], filled(0.0), 0
    for k in range(len(race.options)):
        if offered[k]:
            summed, count = summed + load(values, k), count + 1
    scale, bias = parameter(race, p, t, _DRIFT_SCALE), parameter(race, p, t, _BIAS) + _habit(values)
    shared = parameter(race, p, t, _URGENCY) + parameter(race, p, t, _SUM_WEIGHT) * summed
    evidence, share = scale * summed + bias * (1.0 * offered[0]), 1 / max(count - 1, 1)
    for k in range(len(race.options)):
        own = scale * load(values, k) + (filled(0.0) if k else bias)
        store(values, k, shared + (own * (1.0 * count) - evidence) * share)


@helper
def _set_wins(offered: Mask, limit: Lanes, boundary: Lanes, values: Floats) -> None:
    """From speeds to the probabilities of having won by the limit, as `race_probabilities` does.

    The rows after the options' hold the hazards, and then the sums.
    """
    fastest, options = filled(1e-3), len(offered)
    for k in range(options):
        fastest = larger(fastest, load(values, k)) if offered[k] else fastest
        store(values, options + k, filled(0.0))
        store(values, 2 * options + k, filled(0.0))
    reach = square_root(fastest * boundary * 4.0 + _SURE**2) + _SURE
    low = logarithm(boundary * 2.0 / reach) * 2.0
    high = logarithm(smaller(reach * reach / (fastest * fastest * 4.0), larger(limit, 1e-9)))
    half = larger(high - low, 0.0) * 0.5
    for node in range(len(_NODES)):
        time = exponential(low + half * (_NODES[node] + 1.0))
        running = half * time * _WEIGHTS[node]
        for k in range(options):
            if offered[k]:
                density, survival = wald(time, load(values, k), boundary)
                running *= larger(survival, 1e-30)
                store(values, options + k, density / larger(survival, 1e-30))
        for k in range(options, 2 * options):
            store(values, options + k, load(values, options + k) + running * load(values, k))
    for k in range(options):
        store(values, k, load(values, 2 * options + k))


class Race(NamedTuple):
    places: Any
    times: Times
    offered: Mask
    options: Options

    @classmethod
    def of(cls, layout: Layout) -> "Race":
        places = layout.places((*_TIMED, "sum_weight", "urgency", "bias"))
        offered = layout.by_option(lambda trials: trials.offered, False)
        return cls(places, Times.of(layout), offered, layout.numbered)

    def chances(self, p: Floats, t: int, values: Floats) -> None:
        _set_speeds(self, p, t, values)
        limit = self.times.deadline[t] - parameter(self, p, t, _NON_DECISION)
        _set_wins(self.offered[t], limit, parameter(self, p, t, _BOUNDARY), values)
        for k in range(len(self.options)):
            stray = self.times.in_time[t] * self.offered[t, k]
            store(values, k, load(values, k) * self.times.kept + stray)

    def likelihood(self, p: Floats, t: int, values: Floats, response: int) -> Lanes:
        if self.times.time[t] <= 0:
            chances(self, p, t, values)
            return _of_the_choice(values, response)
        _set_speeds(self, p, t, values)
        time, found = self.times.time[t] - parameter(self, p, t, _NON_DECISION), filled(1.0)
        for k in range(len(self.options)):
            if self.offered[t, k]:
                density, survival = wald(time, load(values, k), parameter(self, p, t, _BOUNDARY))
                found *= density if k == response else survival
        return found * self.times.kept + self.times.stray[t]
