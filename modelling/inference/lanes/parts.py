"""What a learner or a response must be, to run on lanes.

Each is a named tuple of arrays, with a row for each trial of everyone. Its class method `of` lays
them out, and its other methods are compiled. They are given:

- `p`: the parameters, a row each. A part's own `places[t]` says which rows hold on trial t.
- `state`: a learner's memory, in `rows` rows from row `at`.
- `values`: a row for each option, which the learner fills and the response reads. Then come
  spare rows, and last how far any habit leans towards option 1.
- `seen`: for each option whether it was chosen, and then for each what it paid. NaN is unknown.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numba.extending import overload

from modelling.compiling import inlined
from modelling.learner import Learner
from modelling.sbl.engine.lanes import Lanes, if_positive, load
from modelling.trials import Trials
from study.arrays import Floats, Integers

# The options' numbers. The compiler knows a tuple's length, and so unrolls each loop over them.
Options = tuple[int, ...]


def _method(name: str) -> Callable[..., Any]:
    """Compiled code calls this with a part, to call that part's method."""

    def call(*arguments: Any) -> Any:
        raise NotImplementedError

    options = {"_nrt": False, "forceinline": True, "error_model": "numpy"}
    overload(call, options, strict=False)(lambda part, *_: getattr(part.instance_class, name))
    return call


begin, predict, learn = _method("begin"), _method("predict"), _method("learn")
chances, likelihood = _method("chances"), _method("likelihood")


@inlined
def parameter(part: Any, p: Floats, t: int, which: int) -> Lanes:
    return load(p, part.places[t, which])


@inlined
def if_known(x: Lanes, then: Lanes, otherwise: Lanes) -> Lanes:
    """By whether x, which runs from 0 to 1, is a number."""
    return if_positive(x + 1.0, then, otherwise)


@dataclass
class Layout:
    """Everyone's trials end to end, and the rows of `p`: the free values, then the constants."""

    learner: Learner
    everyone: Sequence[Trials]
    cells: Sequence[Mapping[str, Integers]]  # as each `Person` has them
    firsts: Mapping[str, int]  # the first row of each free parameter
    free: int  # rows
    lapse: float
    constants: list[float] = field(default_factory=list)
    asked: set[str] = field(default_factory=set)

    @cached_property
    def options(self) -> int:
        return max(trials.options for trials in self.everyone)

    @property
    def numbered(self) -> Options:
        return tuple(range(self.options))

    def joined(self, column: Callable[[Trials], Any], kind: Any = float) -> Any:
        return np.ascontiguousarray(np.concatenate([*map(column, self.everyone)]), kind)

    def by_option(self, table: Callable[[Trials], Any], missing: Any) -> Any:
        """Someone who had fewer options than others gets columns of `missing`."""

        def padded(trials: Trials) -> Any:
            own, more = table(trials), self.options - trials.options
            widths = [(0, 0), *[(0, more)] * (own.ndim - 1)]
            return np.pad(own, widths, constant_values=missing) if more else own

        return self.joined(padded, type(missing))

    def has(self, name: str) -> bool:
        """Whether the parameter is free or fixed, and not left at its default."""
        learner = self.learner
        return name in {*self.firsts, *dict(learner.fixed), *(v.parameter for v in learner.varies)}

    def places(self, names: Sequence[str], **defaults: float) -> Any:
        """(trials, names)"""
        self.asked.update(names)
        columns = [self._rows(name, defaults.get(name, 0.0)) for name in names]
        return np.ascontiguousarray(np.column_stack(columns), np.uint16)

    def _rows(self, name: str, default: float) -> Any:
        if name in self.firsts:
            each = zip(self.everyone, self.cells, strict=True)
            rows = [cells.get(name, np.zeros(len(trials), int)) for trials, cells in each]
            return self.firsts[name] + np.concatenate(rows)
        for varied in (each for each in self.learner.varies if each.parameter == name):
            return self.joined(lambda trials, varied=varied: varied.by_trial(trials, self.firsts))  # type: ignore[misc]
        self.constants.append(dict(self.learner.fixed).get(name, default))
        return np.full(sum(map(len, self.everyone)), self.free + len(self.constants) - 1)

    def steps(self, held: Integers, by_task: bool, linked: bool) -> tuple[Any, Integers]:
        """The steps in order, with the columns that `cohort` names, and where each person's end.

        `held` are the places of the parameters that a learner cannot change in mid-run. Each trial
        comes from a run that has its own values of them, so one trial may take a step in several
        runs. A run keeps a state for each task, or else one. Unless tasks are `linked`, it skips
        those in which it is not needed.
        """
        found, first = [], 0
        keys = held.astype(np.int64) @ 1024 ** np.arange(held.shape[1])
        for trials in self.everyone:
            _, anchors, own = np.unique(keys[first : first + len(trials)], True, True)
            task, tasks = trials.task_rows if by_task else (np.zeros(len(trials), int), 1)
            needed = np.full((tasks, len(anchors)), linked)
            needed[task, own] = True
            states = needed.cumsum().reshape(needed.shape) - 1
            t, run = needed[task].nonzero()
            run = run[np.lexsort((run != own[t], t))]
            state, anchor = states[task[t], run], np.full(len(t), -1)
            opening = np.unique(state, return_index=True)[1]
            anchor[opening] = first + anchors[run[opening]]
            before = np.where(linked & (t > 0), states[task[t - 1], run], -1)
            found.append(np.column_stack([first + t, state, run == own[t], anchor, before]))
            first += len(trials)
        return np.concatenate(found).astype(np.int32), np.cumsum([0, *map(len, found)])
