"""The learners that keep one value for each item with each stimulus."""

from typing import Any, NamedTuple

import numpy as np

from modelling.inference.lanes.parts import Layout, Options, if_known, parameter
from modelling.learners.options import cells
from modelling.responses.passage import exponential
from modelling.sbl.engine.lanes import filled, if_positive, larger, load, logarithm, store
from modelling.trials import Trials
from study.arrays import Floats, Mask

_GAIN, _LOSS, _FORGETTING, _INITIAL_VALUE = range(4)
_START, _FADED, _STEP, _CELLS = range(4)  # A cell has two rows: its value, and `_FADED` when met.


def _is_new(trials: Trials) -> Mask:
    index = trials.derived(cells).index
    new = np.zeros(index.shape, bool)
    new.flat[np.unique(index, return_index=True)[1]] = True
    return new


class QLearning(NamedTuple):
    places: Any
    cell: Any  # (trials, options): its first row, or −1 where nothing is offered
    is_new: Mask
    start: Floats  # NaN where that is `initial_value`
    options: Options
    rows: int
    forgets: bool

    @classmethod
    def of(cls, layout: Layout) -> Any:
        loss = "loss_rate" if layout.has("loss_rate") else "learning_rate"
        places = layout.places(("learning_rate", loss, "forgetting", "initial_value"))
        index = layout.by_option(lambda trials: trials.derived(cells).index, -1)
        start = layout.by_option(lambda t: (own := t.derived(cells)).start[own.index], 0.0)
        if layout.has("initial_value"):
            start[:] = np.nan
        cell, rows = np.where(index < 0, -1, _CELLS + 2 * index), _CELLS + 2 * int(index.max()) + 2
        is_new = layout.by_option(_is_new, False)
        part = cls(places, cell, is_new, start, layout.numbered, rows, layout.has("forgetting"))
        return part, *layout.steps(places[:, _INITIAL_VALUE:], by_task=False, linked=False)

    def begin(self, p: Floats, t: int, state: Floats, at: int, before: int) -> None:
        store(state, at + _START, parameter(self, p, t, _INITIAL_VALUE))
        store(state, at + _FADED, filled(0.0))
        store(state, at + _STEP, filled(-1.0))

    def predict(self, p: Floats, t: int, state: Floats, at: int, values: Floats) -> None:
        for k in range(len(self.options)):
            value, row = filled(0.0), at + self.cell[t, k]
            if row >= at:
                value = load(state, row)
                if self.is_new[t, k] or self.forgets:
                    start, faded = filled(self.start[t, k]), load(state, at + _FADED)
                    start = if_known(start, start, load(state, at + _START))
                    left = exponential(load(state, row + 1) - faded)
                    value = start if self.is_new[t, k] else start + left * (value - start)
                    store(state, row, value)
                    store(state, row + 1, faded)
            store(values, k, value)

    def learn(self, p: Floats, t: int, state: Floats, at: int, seen: Floats) -> None:
        gain, loss = parameter(self, p, t, _GAIN), parameter(self, p, t, _LOSS)
        for k in range(len(self.options)):
            if self.cell[t, k] >= 0:
                value, paid = load(state, at + self.cell[t, k]), load(seen, len(self.options) + k)
                error = if_known(paid, paid - value, 0.0)
                store(state, at + self.cell[t, k], value + if_positive(error, gain, loss) * error)
        if self.forgets:
            if (
                state[at + _STEP, 0] < 0
                or self.places[t, _FORGETTING] != self.places[t - 1, _FORGETTING]
            ):
                kept = larger(1.0 - parameter(self, p, t, _FORGETTING), 1e-17)
                store(state, at + _STEP, 0.0 - logarithm(kept))
            store(state, at + _FADED, load(state, at + _FADED) + load(state, at + _STEP))
