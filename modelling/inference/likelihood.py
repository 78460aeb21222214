"""The likelihood of everyone's responses, at each person's own parameters."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from modelling.inference.hierarchy import natural
from modelling.inference.lanes.cohort import OnLanes
from modelling.inference.lanes.parts import Layout
from modelling.learner import Learner
from modelling.parameters import Parameter, Varying
from modelling.responding import closed_loop
from modelling.responses.response import Sampled, draw_noise
from modelling.responses.scorers import Scorer
from modelling.trials import NO_RESPONSE, Trials
from study.arrays import Floats, Integers
from study.errors import InputError


class Person(NamedTuple):
    id: str
    number: int  # in the whole cohort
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
    lanes: OnLanes | None = None  # the same model, where it has a form that is many times quicker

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

    def on_lanes(self, threads: int) -> "GroupLikelihood":
        firsts = {name: place.start for name, place in self.places.items()}
        everyone, cells = [p.trials for p in self.people], [p.cells for p in self.people]
        layout = Layout(self.learner, everyone, cells, firsts, sum(self.sizes), self.lapse)
        rows = [p for p, size in zip(self.parameters, self.sizes, strict=True) for _ in range(size)]
        return replace(self, lanes=OnLanes.of(layout, rows, threads))

    @cached_property
    def _numbers(self) -> Integers:
        return np.array([person.number for person in self.people])

    @cached_property
    def _tempered(self) -> list[tuple[int, float]]:
        return [(n, person.power) for n, person in enumerate(self.people) if person.power != 1]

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

    def simulate(self, unbounded: Floats, rng: np.random.Generator) -> Integers:
        """For up to eight of (points, people, values), everyone's responses end to end.

        The learner is left to itself on their trials, where its response scores them.
        """
        if self.lanes:
            return self.lanes.simulate(unbounded, rng)
        each = (zip(self.people, self.named(point), strict=True) for point in unbounded)
        return np.array([np.concatenate([self._play(*own, rng) for own in one]) for one in each])

    def _play(self, person: Person, named: dict[str, Any], rng: np.random.Generator) -> Integers:
        learner, trials, copies = self._learner, person.trials, person.copies
        noise = draw_noise(learner.rule, rng, len(trials))
        copy = None if copies is None else copies[rng.integers(len(copies))]

        def sample(shown: Trials) -> Sampled:
            values = learner.run(shown, named)[0] if copy is None else copy
            return learner.sample(values, noise, shown, named)

        played, missed = sample(trials), ~person.scorer.scored
        if learner.needs_closed_loop(trials):
            played = closed_loop(sample, trials, missed, played)
        return np.where(missed, NO_RESPONSE, played[0])

    def log_likelihoods(self, unbounded: Floats) -> Floats:
        """(..., people), from (..., people, values).

        It is −∞ where the learner gives no probabilities, as a user's may at extreme values.
        """
        points = unbounded.reshape(-1, *unbounded.shape[-2:])
        if self.lanes:
            found = self.lanes.log_likelihoods(self._numbers, points)
        else:
            found = np.array([self._one_by_one(point) for point in points])
        for number, power in self._tempered:
            found[:, number] = found[:, number] * power if power else 0.0
        return found.reshape(unbounded.shape[:-1])

    def _one_by_one(self, unbounded: Floats) -> Floats:
        found, learner = np.full(len(self.people), -np.inf), self._learner
        # The compiled scorers ignore other names, so need no settings picked out for them.
        as_named = learner.learns and not (learner.response or learner.fixed or self.learner.varies)
        as_named = as_named and not learner.habit
        each = zip(self.people, self.named(unbounded), strict=True)
        with np.errstate(all="ignore"):
            for number, (person, named) in enumerate(each):
                trials, copies = person.trials, person.copies
                try:
                    values = learner.run(trials, named) if copies is None else copies
                    settings = named if as_named else learner.rule_settings(trials, named)
                    found[number] = person.scorer.total(values, settings)
                except ArithmeticError:
                    continue
                except Exception as error:  # Whatever goes wrong in the user's code is theirs.
                    raise InputError(
                        f"{learner.name} failed for participant {person.id} "
                        f"({type(error).__name__}: {error}). Mend the learner."
                    ) from error
        return found
