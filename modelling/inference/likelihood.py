"""The likelihood of everyone's responses, at each person's own parameters."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from modelling.inference.hierarchy import natural
from modelling.learner import Learner
from modelling.parameters import Parameter, Varying
from modelling.responding import closed_loop
from modelling.responses.response import Sampled, draw_noise
from modelling.responses.scorers import Scorer
from modelling.trials import Trials
from study.arrays import Floats, Integers
from study.errors import InputError


class Person(NamedTuple):
    id: str
    trials: Trials
    scorer: Scorer
    cells: dict[str, Integers]  # each trial's, for the parameters that have several
    copies: Floats | None = None  # a stochastic learner's values, which are made once
    power: float = 1.0  # of their likelihood. At 0 they are left out.


@dataclass(frozen=True)
class GroupLikelihood:
    learner: Learner
    parameters: tuple[Parameter, ...]
    sizes: tuple[int, ...]  # each parameter's number of cells
    people: Sequence[Person]
    lapse: float

    @staticmethod
    def free_parameters(learner: Learner) -> tuple[Parameter, ...]:
        """Of a stochastic learner, only the response's."""
        return learner.all_parameters[len(learner.own_parameters) if learner.stochastic else 0 :]

    @cached_property
    def _learner(self) -> Learner:
        """Told which parameters come as arrays. The factor that is named here is never used."""
        varied = tuple(Varying(name, "task") for name in self.people[0].cells)
        return replace(self.learner, varies=self.learner.varies + varied)

    @cached_property
    def places(self) -> dict[str, slice]:
        """Where each parameter's cells are among a person's values."""
        each = zip(self.parameters, accumulate(self.sizes), self.sizes, strict=True)
        return {p.name: slice(end - size, end) for p, end, size in each}

    def named(self, unbounded: Floats) -> Iterator[dict[str, Any]]:
        """Each person's parameters as the learner takes them, and the lapse."""
        values, places = np.empty_like(unbounded), self.places
        for parameter in self.parameters:
            own = places[parameter.name]
            values[:, own] = natural(parameter, unbounded[:, own])
        firsts = values[:, [place.start for place in places.values()]].tolist()
        for number, (person, row) in enumerate(zip(self.people, firsts, strict=True)):
            named: dict[str, Any] = dict(zip(places, row, strict=True), lapse=self.lapse)
            for name, cells in person.cells.items():
                named[name] = values[number, places[name]][cells]
            yield named

    def simulate(self, person: Person, named: dict[str, Any], rng: np.random.Generator) -> Integers:
        """The responses of the learner, left to itself on this person's trials."""
        learner, trials, copies = self._learner, person.trials, person.copies
        noise = draw_noise(learner.rule, rng, len(trials))
        copy = None if copies is None else copies[rng.integers(len(copies))]

        def sample(shown: Trials) -> Sampled:
            values = learner.run(shown, named)[0] if copy is None else copy
            return learner.sample(values, noise, shown, named)

        if learner.needs_closed_loop(trials):
            return closed_loop(sample, trials, ~trials.answered, sample(trials))[0]
        return sample(trials)[0]

    def log_likelihoods(self, unbounded: Floats) -> Floats:
        """−∞ where the learner gives no probabilities, as a user's may at extreme values."""
        found, learner = np.full(len(self.people), -np.inf), self._learner
        # The compiled scorers ignore other names, so need no settings picked out for them.
        as_named = learner.learns and not (learner.response or learner.fixed or self.learner.varies)
        as_named = as_named and not learner.habit
        each = zip(self.people, self.named(unbounded), strict=True)
        with np.errstate(all="ignore"):
            for number, (person, named) in enumerate(each):
                if not person.power:
                    found[number] = 0.0
                    continue
                trials, copies = person.trials, person.copies
                try:
                    values = learner.run(trials, named) if copies is None else copies
                    settings = named if as_named else learner.rule_settings(trials, named)
                    total = person.scorer.total(values, settings)
                except ArithmeticError:
                    continue
                except Exception as error:  # Whatever goes wrong in the user's code is theirs.
                    raise InputError(
                        f"{learner.name} failed for participant {person.id} "
                        f"({type(error).__name__}: {error}). Mend the learner."
                    ) from error
                found[number] = total * person.power
        return found
