"""A learner's parameters, and those that differ by task or phase."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from modelling.trials import Trials
from study.arrays import Floats, Integers


class Parameter(NamedTuple):
    """One of a learner's free parameters.

    Parameters
    ----------
    name : str
    low, high : float
        The limits of the search.
    typical : float
        Where fits start, and what simulated participants are drawn around.
    log : bool
        Whether to search on a logarithmic scale.

    Examples
    --------
    >>> subspace.Parameter("rate", low=0, high=1, typical=0.2).from_unit(0.5)
    0.5
    """

    name: str
    low: float
    high: float
    typical: float
    log: bool = False

    def from_unit(self, share: float) -> float:
        """The value that is this share of the way from `low` to `high`."""
        if self.log:
            return float(self.low * (self.high / self.low) ** share)
        return float(self.low + (self.high - self.low) * share)

    def to_unit(self, value: float) -> float:
        if self.log:
            return math.log(value / self.low) / math.log(self.high / self.low)
        return (value - self.low) / (self.high - self.low)


INVERSE_TEMPERATURE = Parameter("inverse_temperature", 0.0, 30.0, 3.0)
BIAS = Parameter("bias", -5.0, 5.0, 0.0)
FACTORS = ("task", "phase")
ZERO_IS_NO_TEST = (
    "A positive {name} shows nothing by itself: any steady preference that the learner lacks "
    "raises it. The test is whether {model} predicts held-out choices better than it does with "
    "{name}=0. A habit and a held rule can pass for each other, so compare the learners "
    "habit or attention with hidden-rule too."
)
# The columns of fits.csv that come before the parameters.
FIT_COLUMNS = (
    "n_trials",
    "log_likelihood",
    "bic",
    "cv_log_likelihood",
    "effective_copies",
    "mc_error",
    "cv_mc_error",
    "joint_log_likelihood",  # These two are of choices and RTs together, if a model has RTs.
    "cv_joint_log_likelihood",
)


class Varying(NamedTuple):
    """A parameter that has a value of its own in each task, or in each phase."""

    parameter: str
    by: str
    levels: tuple[str, ...] = ()  # those in the data, once the learner has met them

    @property
    def prefix(self) -> str:
        return f"{self.parameter}_phase_" if self.by == "phase" else f"{self.parameter}_{self.by}"

    @property
    def names(self) -> list[str]:
        """As fits.csv has them: `bias_task2`, or `bias_phase_test`."""
        return [self.prefix + level for level in self.levels]

    def on(self, everyone: Sequence[Trials]) -> "Varying":
        levels = {level for trials in everyone for level in trials.derived(_levels, self.by)[0]}
        return self._replace(levels=tuple(sorted(levels, key=int if self.by == "task" else str)))

    def by_trial(self, trials: Trials, named: Mapping[str, float]) -> Floats:
        own, which = trials.derived(_levels, self.by)
        return np.array([named[name] for name in self._replace(levels=own).names], float)[which]


def _levels(trials: Trials, by: str) -> tuple[tuple[str, ...], Integers]:
    levels, which = np.unique(getattr(trials, by), return_inverse=True)
    return tuple(re.sub(r"\s", "_", str(level)) for level in levels), which


def typical_values(parameters: Iterable[Parameter]) -> dict[str, float]:
    return {p.name: p.typical for p in parameters}


def expanded(parameters: Sequence[Parameter], varies: Sequence[Varying]) -> tuple[Parameter, ...]:
    """With each one that varies replaced by one for each of its levels."""
    names = {each.parameter: each.names for each in varies}
    return tuple(
        p._replace(name=name) for p in parameters for name in names.get(p.name) or [p.name]
    )


def columns_of(parameter: str, varies: Sequence[Varying], columns: Iterable[str]) -> list[str]:
    """Those that hold this parameter in a table of fits: several, if it varies."""
    prefixes = tuple(each.prefix for each in varies if each.parameter == parameter)
    return [
        name for name in columns if (name.startswith(prefixes) if prefixes else name == parameter)
    ]


def zero_is_no_test(parameter: str) -> bool:
    """Whether it weighs a person's own earlier choices, which echo all that the learner misses."""
    return re.fullmatch(r"(habit|rule)_weight(_task.*|_phase_.*)?", parameter) is not None


def estimates_among(columns: Iterable[str]) -> list[str]:
    """The columns of a table of fits that hold parameters. They end where `at_bound` comes."""
    names = takewhile(lambda name: name != "at_bound", columns)
    return [name for name in names if name not in ("participant", "model", *FIT_COLUMNS)]
