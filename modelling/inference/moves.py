"""Markov chains. They need only likelihoods, so they serve any learner as it is written.

Each draw makes three moves, all of which leave the exact posterior unchanged:

1. The group, with everyone held. This is quick where the choices pin people's parameters down.
2. Each person, with the group held.
3. The group and everyone together, each keeping their place in their own approximate posterior.
   This is quick where the choices say little, or where two parameters trade off. Where the first
   is quick enough, most draws make the first two again instead.

The last two each try two points. Chains move in step, so that four of them fill the eight lanes of
one call of the likelihood, but no chain depends on which others it runs beside.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from modelling.inference.guide import Guide
from modelling.inference.hierarchy import Hierarchy
from modelling.inference.likelihood import GroupLikelihood
from modelling.inference.steps.algebra import TAILS
from modelling.inference.steps.group import SWEEPS, move_group
from modelling.inference.steps.people import NEAR_TAILS, SHORT, offer, settle, tuned
from modelling.inference.steps.together import carry, offer_groups
from study.arrays import Floats
from study.errors import InputError

_TRIES = 2
_SHORTEST = 3.0  # A short step is up to e to this power times shorter.


class State(NamedTuple):
    group: Floats
    latent: Floats  # (people, size)
    logs: Floats  # each person's log likelihood
    steps: Floats  # each person's step length, and last the group's


class Stretch(NamedTuple):
    """Some draws of one chain."""

    state: State
    groups: Floats  # (draws, group)
    latents: Floats  # (draws, people, size)
    tried: (
        Floats  # in warm-up, (draws, 3, people, size + 2): a point, its log likelihood and weight
    )
    jumps: Floats  # in warm-up, (draws, group): how far the first move went


def first_state(
    likelihood: GroupLikelihood, hierarchy: Hierarchy, rng: np.random.Generator
) -> State:
    group = hierarchy.start(rng)
    means, sds = hierarchy.means(group), np.sqrt(np.diag(hierarchy.covariance(group)))
    latent, logs = means.copy(), np.full(len(means), -np.inf)
    for _ in range(100):
        lacking = np.isinf(logs)
        latent[lacking] = rng.normal(means, sds)[lacking]
        if np.isfinite(logs := likelihood.log_likelihoods(latent @ hierarchy.rotation)).all():
            return State(group, latent, logs, np.full(len(means) + 1, 0.3))
    raise InputError(
        f"{likelihood.learner.name} gives no probabilities for participant "
        f"{likelihood.people[int(logs.argmin())].id}. Mend the learner."
    )


class _Chain:
    """It puts its proposals in `points`, and is then told their log likelihoods."""

    def __init__(
        self, hierarchy: Hierarchy, guide: Guide, start: State, rng: np.random.Generator
    ) -> None:
        self.hierarchy, self.guide, self.rng = hierarchy, guide, rng
        self.state = State(*(each.copy() for each in start))
        self.of_people, self.of_groups = np.empty((len(start.latent), 5)), np.empty(1 + _TRIES)
        self.groups = np.empty((1 + _TRIES, len(start.group)))

    def move_group(self) -> None:
        group, latent, rng = self.state.group, self.state.latent, self.rng
        normal = rng.standard_normal((1 + 2 * SWEEPS, len(group)))
        move_group(self.hierarchy, group, latent, normal, rng.random((SWEEPS, len(group))))

    def offer_people(self, points: Floats) -> None:
        rng, (people, size) = self.rng, self.state.latent.shape
        self.uniform = rng.random((people, 5))
        shortened = np.exp(_SHORTEST * np.minimum(self.uniform[:, 4] / SHORT - 1, 0))
        scales = (rng.chisquare(n, people) for n in (TAILS + size, TAILS, NEAR_TAILS + size % 2))
        noise = rng.standard_normal((people, 2 * size)), self.uniform, shortened, *scales
        offer(self.hierarchy, self.guide, self.state, noise, points, self.of_people)

    def settle_people(self, points: Floats, logs: Floats, tried: Floats) -> None:
        settle(self.state, points, logs, self.of_people, self.uniform, tried)

    def offer_all(self, points: Floats) -> None:
        rng, size = self.rng, len(self.state.group)
        noise = rng.standard_normal((1 + _TRIES, size + 1)), rng.chisquare(TAILS + size)
        offer_groups(self.guide, self.state, *noise, self.groups, self.of_groups)
        carry(self.hierarchy, self.guide, self.state.latent, self.groups, points, self.of_groups)

    def settle_all(self, points: Floats, logs: Floats, warming: bool) -> None:
        """One of the two is picked by its weight, and then faces a Metropolis test."""
        state, (pick, test) = self.state, self.rng.random(2)
        found = np.add(self.of_groups, [state.logs.sum(), *logs.sum(axis=1)]).tolist()
        found = [x if math.isfinite(x) else -math.inf for x in found]
        now, *others = (math.exp(x - max(found)) for x in found)
        picked = int(pick * sum(others) >= others[0])
        chance = min(sum(others) / (now + others[1 - picked] + 1e-300), 1.0)
        if warming:
            state.steps[-1] = tuned.py_func(state.steps[-1], chance)
        if test < chance:
            state.group[:], state.latent[:] = self.groups[1 + picked], points[picked]
            state.logs[:] = logs[picked]


def advance(
    likelihood: GroupLikelihood,
    hierarchy: Hierarchy,
    guide: Guide,
    starts: Sequence[tuple[State, np.random.Generator]],
    draws: int,
    thinning: int,
    warming: bool,
) -> list[Stretch]:
    chains = [_Chain(hierarchy, guide, *start) for start in starts]
    count, (people, size), terms = len(chains), starts[0][0].latent.shape, len(guide.reach)
    points = np.empty((count, _TRIES, people, size))
    groups = np.empty((count, draws // thinning, terms))
    latents: Any = np.empty((count, draws // thinning, people, size), np.float32)
    tried: Any = np.empty((count, draws, 3 if warming else 0, people, size + 2), np.float32)
    jumps = np.empty((count, draws, terms))

    def scored() -> Floats:
        return likelihood.log_likelihoods(points @ hierarchy.rotation if size > plain else points)

    plain = len(likelihood.parameters)  # With one value each, there is nothing to rotate.

    def move_apart(draw: int) -> None:
        for n, chain in enumerate(chains):
            jumps[n, draw] = chain.state.group
            chain.move_group()
            jumps[n, draw] -= chain.state.group
            chain.offer_people(points[n])
        for n, logs in enumerate(scored()):
            chains[n].settle_people(points[n], logs, tried[n, draw])

    def move_together() -> None:
        for n, chain in enumerate(chains):
            chain.offer_all(points[n])
        for n, logs in enumerate(scored()):
            chains[n].settle_all(points[n], logs, warming)

    for draw in range(draws):
        move_apart(draw)
        if draw % guide.every:
            move_apart(draw)
        else:
            move_together()
        for n, chain in enumerate(chains):
            groups[n, draw // thinning], latents[n, draw // thinning] = chain.state[:2]
    each = zip((chain.state for chain in chains), groups, latents, tried, jumps, strict=True)
    return [Stretch(*own) for own in each]
