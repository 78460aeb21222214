"""The one interface of a learner, used alike for simulating and for fitting."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from modelling.trials import Trials as Trials
from study.arrays import Floats
from study.errors import InputError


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


class Draws(NamedTuple):
    """What a stochastic learner is given besides the trials."""

    copies: int
    rng: np.random.Generator
    network: Mapping[str, Any]  # changes to the network's settings

    @property
    def chance(self) -> np.random.Generator:
        """Another name for `rng`, which users' learners may have."""
        return self.rng


@dataclass(frozen=True)
class Learner:
    """A model of learning, for `fit`, `cohort`, `recover` and `power`.

    Parameters
    ----------
    name : str
    values : callable
        ``values(trials, **parameters)`` gives P(option 1) on each trial, from earlier trials alone.
    parameters : tuple of Parameter
    stochastic : bool
        If so, it is called as ``values(trials, draws, **parameters)``, draws from ``draws.rng``,
        and gives a row for each of ``draws.copies``.

    Examples
    --------
    >>> def values(trials, slope):
    ...     return 1 / (1 + np.exp(slope * (trials.u2 - trials.u1)))
    >>> bigger = subspace.Learner("bigger", values, (subspace.Parameter("slope", -3, 3, 1),))
    >>> subspace.cohort(study="quick", model=bigger, participants=2).participants
    [<Participant 001: 100 trials>, <Participant 002: 100 trials>]
    """

    name: str
    values: Callable[..., Floats]
    parameters: tuple[Parameter, ...] = ()
    stochastic: bool = False
    typical_inverse_temperature: float = 3.0
    learns: bool = True  # if not, the choice rule has no inverse temperature
    source: str = ""  # for a user's own, a checksum of its file
    # From everyone's trials, why it cannot be fitted to them, or "" if it can.
    unsuited: Callable[[Sequence[Trials]], str] | None = None
    typical_copies: int = 32  # if it is stochastic, and the setting `copies` is not given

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


def suited(
    learners: Sequence[Learner], everyone: Sequence[Trials]
) -> tuple[list[Learner], list[str]]:
    """The learners that can be fitted to these people's trials, and why each other is skipped."""
    reasons = {each.name: each.unsuited(everyone) for each in learners if each.unsuited}
    notes = [f"{name} was skipped, because {why}" for name, why in reasons.items() if why]
    if len(notes) == len(learners):
        raise InputError(f"{'; '.join(notes)}. Name another learner, such as similarity.")
    return [each for each in learners if not reasons.get(each.name)], notes
