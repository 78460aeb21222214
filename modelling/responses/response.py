"""The one interface of a response, which both scores and samples."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from modelling.parameters import Parameter
from modelling.trials import Trials
from study.arrays import Floats, Integers, Mask

Sampled = tuple[Integers, Floats | None]  # each trial's response, and any RTs


class Response(ABC):
    """How a learner's values become choices, and perhaps RTs.

    Write a subclass with `log_likelihood` and `sample`, and give one to a `Learner`. Each method
    gets the learner's `values`, as (trials,) or (trials, options), and by name the `parameters`
    and the fit's ``lapse``. A parameter that differs by task or phase comes as one value a trial.

    Attributes
    ----------
    parameters : tuple of Parameter
        Those that are fitted beside the learner's own.
    uses_rt : bool
        If so, `log_likelihood` is of the choice and its RT together, `sample` gives RTs, and you
        write `probabilities` too.
    noise_per_trial : int
        How many random numbers `sample` needs for one trial.
    takes_habit : bool
        If so, ``+habit`` can join it. Its methods then also get ``habit``, as (trials, options),
        to add to whatever drives the choice of each option.

    Examples
    --------
    >>> class Matching(subspace.Response):
    ...     def log_likelihood(self, values, trials, lapse):
    ...         p = lapse / 2 + (1 - lapse) * values
    ...         return np.log(np.where(trials.response == 0, p, 1 - p))
    ...     def sample(self, values, noise, lapse):
    ...         return np.where(noise < lapse / 2 + (1 - lapse) * values, 0, 1), None
    >>> left = subspace.Learner("left", lambda trials: trials.u1 / 6, response=Matching())
    >>> subspace.cohort(study="quick", model=left, participants=1).participants
    [<Participant 001: 100 trials>]
    """

    parameters: tuple[Parameter, ...] = ()
    uses_rt: bool = False
    noise_per_trial: int = 1
    takes_habit: bool = False

    @abstractmethod
    def log_likelihood(self, values: Floats, trials: Trials, **parameters: Any) -> Floats:
        """Of each trial's response. What it gives for a trial that is not `scored` is ignored."""

    @abstractmethod
    def sample(self, values: Floats, noise: Floats, **parameters: Any) -> Sampled:
        """Each trial's response, from 0, and its RT or else None.

        `noise` is uniform from 0 to 1, as (trials,) or (trials, noise_per_trial). Use no other
        randomness, and for each trial only its own values and noise.
        """

    def probabilities(self, values: Floats, trials: Trials, **parameters: Any) -> Floats:
        """(trials, options): of choosing each, whatever the RT."""
        had_chosen = (
            trials.replacing(response=np.full(len(trials), option))
            for option in range(trials.options)
        )
        logs = [self.log_likelihood(values, each, **parameters) for each in had_chosen]
        return np.exp(np.column_stack(logs))

    def scored(self, trials: Trials) -> Mask:
        """The trials that it scores. A model of RTs may score misses too."""
        return trials.answered

    def for_trials(self, trials: Trials) -> "Response":
        """Itself, or a copy that knows what `sample` needs of these trials, such as `offered`."""
        return self

    def unsuited(self, everyone: Sequence[Trials]) -> str:
        """Why it cannot score these people's trials, or "" if it can."""
        if self.uses_rt and any(np.isnan(each.rt[each.answered]).any() for each in everyone):
            return "it models RTs, and some choices have none"
        return ""


def draw_noise(response: Response, rng: np.random.Generator, *shape: int) -> Floats:
    """For `sample`. The shape ends with the number of trials."""
    count = response.noise_per_trial
    return rng.random(shape if count == 1 else (*shape, count))
