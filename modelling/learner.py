"""The one interface of a learner, used alike for simulating and for fitting."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from study.errors import InputError
from study.maps import Floats, Integers, stimulus_index


class _Shown(NamedTuple):
    task: Integers  # as the participant was told: an unannounced retest does not change it
    u1: Integers
    u2: Integers
    outcome: Floats  # 1 for option 1, 0 for option 2, NaN where no feedback was shown
    levels: int  # u1 and u2 run from 1 to this


class Trials(_Shown):
    """What a learner is shown, in order. Each array has one entry a trial.

    A fit runs a learner hundreds of times, so what follows from them is worked out once.
    """

    @cached_property
    def stimulus(self) -> Integers:
        return stimulus_index(self.u1, self.u2, self.levels)

    @cached_property
    def task_rows(self) -> tuple[Integers, int]:
        """Each trial's row in a table with one row a task, and the number of rows."""
        tasks = np.unique(self.task)
        return np.searchsorted(tasks, self.task), len(tasks)


def shown(rows: pd.DataFrame, levels: int) -> Trials:
    """From a participant's rows, already in the order of the session."""
    task, u1, u2 = (np.array(rows[name], dtype=np.int64) for name in ("cued_task", "u1", "u2"))
    outcome = np.where(rows["feedback"] == 1, rows["outcome"] == 1, np.nan)
    return Trials(task, u1, u2, outcome, levels)


class Parameter(NamedTuple):
    name: str
    low: float
    high: float
    typical: float  # where fits start, and what simulated participants are drawn around
    log: bool = False  # search on a logarithmic scale

    def from_unit(self, share: float) -> float:
        """The value that is this share of the way from `low` to `high`."""
        if self.log:
            return float(self.low * (self.high / self.low) ** share)
        return float(self.low + (self.high - self.low) * share)

    def to_unit(self, value: float) -> float:
        if self.log:
            return math.log(value / self.low) / math.log(self.high / self.low)
        return (value - self.low) / (self.high - self.low)


class Draws(NamedTuple):
    """What a stochastic learner is given besides the trials."""

    copies: int
    chance: np.random.Generator
    network: Mapping[str, Any]  # changes to the network's settings


@dataclass(frozen=True)
class Learner:
    """`values(trials, **parameters)` gives P(option 1) on each trial, from earlier trials alone.

    A stochastic learner's is `values(trials, draws, **parameters)`, and gives (copies, trials).
    """

    name: str
    values: Callable[..., Floats]
    parameters: tuple[Parameter, ...] = ()
    stochastic: bool = False
    typical_inverse_temperature: float = 3.0
    learns: bool = True  # if not, the choice rule has no inverse temperature
    source: str = ""  # for a user's own, a checksum of its file

    def trajectories(self, trials: Trials, draws: Draws, parameters: Mapping[str, float]) -> Floats:
        """(copies, trials), with one copy unless the learner is stochastic."""
        own = {parameter.name: parameters[parameter.name] for parameter in self.parameters}
        given = (trials, draws) if self.stochastic else (trials,)
        values = np.atleast_2d(np.asarray(self.values(*given, **own), dtype=float))
        if values.shape != (draws.copies if self.stochastic else 1, len(trials.task)):
            raise InputError(f"learner {self.name} must give one value for each trial.")
        if values.size and not -1e-9 <= values.min() <= values.max() <= 1 + 1e-9:
            raise InputError(f"learner {self.name} must give probabilities, from 0 to 1.")
        return values
