"""The learners whose lessons spread to like stimuli. `modelling.learners` has their equations."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from modelling.compiling import inlined
from modelling.inference.lanes.parts import Layout, if_known, parameter
from modelling.learners import attention, habit
from modelling.learners.likeness import projections
from modelling.needs import is_plain
from modelling.responses.passage import exponential
from modelling.sbl.engine.functions import sigmoid
from modelling.sbl.engine.lanes import Lanes, filled, if_positive, larger, load, smaller, store
from study.arrays import Floats

_MOST_STIMULI = 256  # With more, they seldom repeat, and the plain learner skips those that do not.
_RECENT, _BROADER = attention.RECENT, float(attention.BROADER)


class Units(NamedTuple):
    """Each different stimulus in each view, which is a projection or the whole, has one unit."""

    shown: Any  # (trials, views)
    peers: Any  # (units, 2): the first unit of its view, and how many there are
    apart: Any  # (units, peers): the place of each one's distance
    distances: Floats  # the different ones, as −d² / 2

    @classmethod
    def of(cls, views: Sequence[Floats]) -> "Units | None":
        """From each view's (trials, features)."""
        shown, peers, tables = [], list[tuple[int, int]](), []
        for view in views:
            code = np.zeros(len(view), np.int64)
            for feature in view.T:
                code = np.unique(
                    code * len(view) + np.unique(feature, False, True)[1], False, True
                )[1]
            points = view[np.unique(code, True)[1]]
            if len(points) > _MOST_STIMULI:
                return None
            shown.append(len(peers) + code)
            peers += [(len(peers), len(points))] * len(points)
            tables.append(((points[:, None] - points) ** 2).sum(axis=-1) / -2)
        most = max(map(len, tables))
        table = np.vstack([np.pad(each, [(0, 0), (0, most - len(each))]) for each in tables])
        distances, apart = np.unique(table, return_inverse=True)
        numbers = np.column_stack(shown).astype(np.uint32), np.array(peers, np.uint32)
        return cls(*numbers, apart.reshape(table.shape).astype(np.uint32), distances)

    @classmethod
    def whole(cls, layout: Layout) -> "Units | None":
        plain = all(map(is_plain, layout.everyone))
        return cls.of([layout.joined(lambda trials: trials.scaled)]) if plain else None


@inlined
def _fill(state: Floats, at: int, count: int, x: float) -> None:
    for row in range(at, at + count):
        store(state, row, filled(x))


@inlined
def _set_likeness(units: Any, state: Floats, at: int, width: Lanes) -> None:
    for n in range(len(units.distances)):
        store(state, at + n, exponential(units.distances[n] / (width * width)))


@inlined
def _clipped(x: Lanes) -> Lanes:
    return smaller(larger(x, 0.0), 1.0)


@inlined
def _value(state: Floats, at: int, unit: int) -> Lanes:
    return _clipped(load(state, at + unit))


@inlined
def _spread(
    units: Any, state: Floats, at: int, likeness: int, unit: int, target: Lanes, rate: Lanes
) -> None:
    change = if_known(target, rate * (target - _value(state, at, unit)), 0.0)
    first, apart = at + units.peers[unit, 0], units.apart[unit]
    for r in range(np.int64(units.peers[unit, 1])):
        store(state, first + r, load(state, first + r) + change * load(state, likeness + apart[r]))


@inlined
def _give(values: Floats, first: Lanes) -> None:
    store(values, 0, first)
    store(values, 1, 1.0 - first)


class Similarity(NamedTuple):
    places: Any
    units: Units
    rows: int  # the values, and then the likenesses

    @classmethod
    def of(cls, layout: Layout) -> Any:
        if not (units := Units.whole(layout)):
            return None
        part = cls(layout.places(("learning_rate", "width")), units, _rows(units))
        return part, *layout.steps(part.places[:, 1:], by_task=True, linked=False)

    def begin(self, p: Floats, t: int, state: Floats, at: int, before: int) -> None:
        _fill(state, at, len(self.units.peers), 0.5)
        _set_likeness(self.units, state, at + len(self.units.peers), parameter(self, p, t, 1))

    def predict(self, p: Floats, t: int, state: Floats, at: int, values: Floats) -> None:
        _give(values, _value(state, at, self.units.shown[t, 0]))

    def learn(self, p: Floats, t: int, state: Floats, at: int, seen: Floats) -> None:
        units, rate = self.units, parameter(self, p, t, 0)
        _spread(units, state, at, at + len(units.peers), units.shown[t, 0], load(seen, 2), rate)


def _rows(units: Units) -> int:
    return len(units.peers) + len(units.distances)


class Habit(NamedTuple):
    """`similarity+habit`"""

    places: Any
    units: Units
    rows: int  # `Similarity`'s for the values, and then for the habits

    @classmethod
    def of(cls, layout: Layout) -> Any:
        if not (units := Units.whole(layout)):
            return None
        names = ("learning_rate", "habit_rate", "habit_weight", "width", "habit_width")
        part = cls(layout.places(names, habit_width=habit.WIDTH.typical), units, 2 * _rows(units))
        return part, *layout.steps(part.places[:, 3:], by_task=True, linked=False)

    def begin(self, p: Floats, t: int, state: Floats, at: int, before: int) -> None:
        for n in range(2):
            own, count = at + n * self.rows // 2, len(self.units.peers)
            _fill(state, own, count, 0.5)
            _set_likeness(self.units, state, own + count, parameter(self, p, t, 3 + n))

    def predict(self, p: Floats, t: int, state: Floats, at: int, values: Floats) -> None:
        _give(values, _value(state, at, self.units.shown[t, 0]))
        usual = _value(state, at + self.rows // 2, self.units.shown[t, 0])
        store(values, len(values) - 1, parameter(self, p, t, 2) * (usual * 2.0 - 1.0))

    def learn(self, p: Floats, t: int, state: Floats, at: int, seen: Floats) -> None:
        for n in range(2):
            own, units, rate = at + n * self.rows // 2, self.units, parameter(self, p, t, n)
            target = load(seen, 2 - 2 * n)
            _spread(units, state, own, own + len(units.peers), units.shown[t, 0], target, rate)


_ATTENTION = ("learning_rate", "habit_rate", "inverse_temperature", "habit_weight", "bias")
_RATE, _HABIT_RATE, _BETA, _HABIT_WEIGHT, _BIAS = range(5)
_FURTHER = ("whole_share", "repeat", "recency", "hazard", "width", "grades", "after_error")
_WHOLE_SHARE, _REPEAT, _RECENCY, _HAZARD, _WIDTH, _GRADES, _AFTER_ERROR, _CARRY_OVER = range(5, 13)
# The first rows of its state. `_ANEW` is the least hazard, which is 1 on a task's first trial.
_LAST, _RECENTLY, _ANEW, _FACTOR, _IF_WRONG, _IF_RIGHT, _STRENGTH, _BELIEFS = range(8)


@inlined
def _recalled(
    units: Any, state: Floats, at: int, of_values: int, of_habits: int, unit: int
) -> tuple[Lanes, Lanes]:
    """A value and a habit, from the lessons at each peer. It is quicker than spreading them."""
    first, apart = at + 2 * units.peers[unit, 0], units.apart[unit]
    value, usual = filled(0.5), filled(0.5)
    for r in range(np.int64(units.peers[unit, 1])):
        value += load(state, first + 2 * r) * load(state, of_values + apart[r])
        usual += load(state, first + 2 * r + 1) * load(state, of_habits + apart[r])
    return _clipped(value), _clipped(usual)


class Attention(NamedTuple):
    """After the single rows come three for each state of attention: its belief, its share of a
    new draw and its chance of option 1. Then come two for each unit: all that was learnt there, of
    its value and of its habit. Last are two likenesses, and each view's present value and habit."""

    places: Any
    units: Units
    rows: int
    lapse: float
    grades: int
    states: int

    @classmethod
    def of(cls, layout: Layout) -> Any:
        counts = {len(trials.derived(projections).names) for trials in layout.everyone}
        if len(counts) > 1 or not all(map(is_plain, layout.everyone)):
            return None
        levels = layout.joined(lambda t: (own := t.derived(projections)).level * own.step)
        whole = layout.joined(lambda trials: trials.scaled)
        if not (units := Units.of([*levels.T[..., None], whole])):
            return None
        places = layout.places((*_ATTENTION, *_FURTHER, "carry_over"), width=1, after_error=1)
        grades = 1 + (layout.has("grades") and dict(layout.learner.fixed).get("grades") != 0)
        states = grades * units.shown.shape[1] + 1
        rows = _BELIEFS + 3 * states + 2 * _rows(units) + 2 * units.shown.shape[1]
        part = cls(places, units, rows, layout.lapse, grades, states)
        return part, *layout.steps(places[:, _WIDTH:], True, linked=layout.has("carry_over"))

    def begin(self, p: Floats, t: int, state: Floats, at: int, before: int) -> None:
        units, learnt = self.units, at + _BELIEFS + 3 * self.states
        _fill(state, at, _BELIEFS + self.states, 0.0)
        _fill(state, at + _ANEW, 1, 1.0)
        store(state, at + _IF_WRONG, parameter(self, p, t, _AFTER_ERROR))
        store(state, at + _IF_RIGHT, 1.0 / load(state, at + _IF_WRONG))
        store(state, at + _FACTOR, load(state, at + _IF_RIGHT))
        store(state, at + _STRENGTH, parameter(self, p, t, _GRADES))
        for k in range(self.states):
            drawn = filled(1 / self.states)
            if before >= 0:
                earlier = load(state, before + _BELIEFS + k)
                drawn += parameter(self, p, t, _CARRY_OVER) * (earlier - drawn)
            store(state, at + _BELIEFS + self.states + k, drawn)
        _fill(state, learnt, 2 * len(units.peers), 0.0)
        likeness, width = learnt + 2 * len(units.peers), parameter(self, p, t, _WIDTH)
        _set_likeness(units, state, likeness, width)
        _set_likeness(units, state, likeness + len(units.distances), width * _BROADER)

    def predict(self, p: Floats, t: int, state: Floats, at: int, values: Floats) -> None:
        units, states, beliefs = self.units, self.states, at + _BELIEFS
        learnt, chances, views = beliefs + 3 * states, beliefs + 2 * states, units.shown.shape[1]
        likeness, present = learnt + 2 * len(units.peers), at + self.rows - 2 * views
        beta, weight = parameter(self, p, t, _BETA), parameter(self, p, t, _HABIT_WEIGHT)
        own = filled(0.0)
        for view in range(views):
            broader = likeness + len(units.distances) if view == views - 1 else likeness
            value, usual = _recalled(units, state, learnt, broader, likeness, units.shown[t, view])
            store(state, present + 2 * view, value)
            store(state, present + 2 * view + 1, usual)
            own = beta * (value * 2.0 - 1.0) + weight * (usual * 2.0 - 1.0)
            more = own * load(state, at + _STRENGTH)
            store(state, chances + view, own - more)
            if self.grades > 1:
                store(state, chances + views + view, own + more)
        sequence = parameter(self, p, t, _REPEAT) * load(state, at + _LAST)
        sequence += parameter(self, p, t, _RECENCY) * load(state, at + _RECENTLY)
        store(state, chances + states - 1, sequence)
        # The last view is the whole stimulus.
        shared = parameter(self, p, t, _WHOLE_SHARE) * own + sequence + parameter(self, p, t, _BIAS)
        hazard = parameter(self, p, t, _HAZARD) * load(state, at + _FACTOR)
        anew, first = larger(smaller(hazard, 1.0), load(state, at + _ANEW)), filled(0.0)
        for k in range(states):
            belief = load(state, beliefs + k)
            belief += anew * (load(state, beliefs + states + k) - belief)
            chance = sigmoid(load(state, chances + k) + shared) * (1 - self.lapse) + self.lapse / 2
            store(state, beliefs + k, belief)
            store(state, chances + k, chance)
            first += belief * chance
        _give(values, first)

    def learn(self, p: Floats, t: int, state: Floats, at: int, seen: Floats) -> None:
        units, states, beliefs = self.units, self.states, at + _BELIEFS
        choice, outcome, total = load(seen, 0), load(seen, 2), filled(0.0)
        weight, sign = (
            if_known(choice, 1.0 - choice, 1.0),
            if_known(choice, choice * 2.0 - 1.0, 0.0),
        )
        for k in range(states):
            belief = load(state, beliefs + k) * (
                weight + sign * load(state, beliefs + 2 * states + k)
            )
            store(state, beliefs + k, belief)
            total += belief
        scale = 1.0 / total
        for k in range(states):
            store(state, beliefs + k, load(state, beliefs + k) * scale)
        recent, wrong = load(state, at + _RECENTLY), (choice - outcome) * (choice - outcome)
        recent += if_known(outcome, (outcome * 2.0 - 1.0 - recent) * _RECENT, 0.0)
        factor = if_positive(wrong, load(state, at + _IF_WRONG), load(state, at + _IF_RIGHT))
        store(state, at + _LAST, if_known(choice, sign, load(state, at + _LAST)))
        store(state, at + _RECENTLY, recent)
        store(state, at + _FACTOR, if_known(wrong, factor, load(state, at + _FACTOR)))
        store(state, at + _ANEW, filled(0.0))
        learnt, views = beliefs + 3 * states, units.shown.shape[1]
        rate, habit_rate = parameter(self, p, t, _RATE), parameter(self, p, t, _HABIT_RATE)
        for view in range(views):
            row, present = learnt + 2 * units.shown[t, view], at + self.rows - 2 * (views - view)
            error, surprise = outcome - load(state, present), choice - load(state, present + 1)
            store(state, row, load(state, row) + if_known(outcome, rate * error, 0.0))
            surprise = if_known(choice, habit_rate * surprise, 0.0)
            store(state, row + 1, load(state, row + 1) + surprise)
