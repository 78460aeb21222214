"""Chains run in rounds until they have mixed. Each round's seed comes from its number alone."""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from modelling.fingerprint import digest, learner_parts, of_trials
from modelling.inference.chains import Chains, spaced
from modelling.inference.diagnostics import diagnosed, fewest_draws, has_converged
from modelling.inference.guide import Guide, first_guide, framed, improved, refitted, revisited
from modelling.inference.model import Model
from modelling.inference.moves import State, Stretch, advance, first_state
from modelling.inference.settings import Run
from modelling.workers import Progress, seeded_rng
from study.arrays import Floats

_ROUND = 128  # kept draws
_MOST_KEPT = 2048  # of each chain. Past this, every other draw is dropped.
# Warm-up can miss a person's mode or a spread's tail, so the guide is mended after these rounds.
# The list ends, since a sampler that never stops adapting need not find the posterior.
_FRESH_LOOKS = (1, 2, 3, 4, 6, 8, 12)
# Where the group is slow, warm-up sees too little of it, so people's guides are then fitted again,
# to this many draws. The steps are tuned to them in a few more, which are not kept.
_REFITS, _REFIT_POINTS, _RETUNING = (2, 4, 8, 12), 512, 32
_WORTH_PROCESSES = 0.002  # seconds for one likelihood of everyone in every chain
_WARM_UP_AGAIN = [16, 48]
_STORE_EVERY = 5.0  # seconds


def warm_up(size: int) -> list[int]:
    """The draws in each round. The more values a person has, the more the guide must learn."""
    return [12, 12, 20, 32, 48, 64] + [128] * min((size - 4) // 2, 4)


def sample(model: Model, run: Run, label: str = "", like: Chains | None = None) -> Chains:
    """With the chains of a posterior that is much `like` this one, it needs little warm-up."""
    store = run.store
    data, name = _names(model, run, like) if store else ("", "")
    stored = store.get(name, Chains.from_arrays) if store else None
    if stored and store and not label:
        store.reused.append(model.name)
    chains = stored or (_adopted(model, like) if like else _started(model, run))
    lengths = _WARM_UP_AGAIN if like else warm_up(chains.latents.shape[-1])
    stored_at = time.monotonic()

    def keep() -> None:
        if store and chains is not stored:
            store.put(name, chains.arrays())
            store.keep_only([data])

    rounds = _rounds(model, chains, lengths, run, label or model.name)
    try:
        for chains in rounds:
            if time.monotonic() > stored_at + _STORE_EVERY:
                keep()
                stored, stored_at = chains, time.monotonic()
    finally:
        keep()
    return chains


def _rounds(
    model: Model, chains: Chains, lengths: list[int], run: Run, label: str
) -> Iterator[Chains]:
    settings, seed, workers, _ = run
    quiet = replace(workers, progress=lambda *_: None)
    # On lanes the chains share each call, whose people are split between threads.
    together = len(chains.states) if model.likelihood.lanes else 1
    long = together == 1 and _is_slow(model, chains)
    warming_up, sampling = _in_percent(workers.progress), _in_percent(workers.progress)

    def moved(chains: Chains, purpose: str, draws: int, warming: bool) -> list[Stretch]:
        rngs = (seeded_rng(seed, purpose, n, chains.rounds) for n in range(len(chains.states)))
        starts = list(zip(chains.states, rngs, strict=True))
        move = partial(advance, model.likelihood, model.hierarchy, chains.guide)
        pieces = [
            (starts[n : n + together], draws, chains.thinning, warming)
            for n in range(0, len(starts), together)
        ]
        return [one for some in quiet.map("", move, pieces, long=long) for one in some]

    while True:
        if warming := chains.rounds < len(lengths):
            warming_up(f"Warming up {label}", sum(lengths[: chains.rounds]) / sum(lengths))
        elif not chains.draws:
            sampling(f"Sampling {label}", 0)
        else:
            table, spent = mixing_of(model, chains), chains.draws / settings.most_draws
            # R-hat's excess over 1 falls roughly in proportion to the length of the chains.
            mixed = (settings.r_hat - 1) / max((r_hat := table["r_hat"].max()) - 1, 1e-9)
            share = max(min(fewest_draws(table) / settings.effective_draws, mixed), spent, 0.01)
            sampling(f"Sampling {label}, {chains.draws:,} draws, worst R-hat {r_hat:.3f}", share)
            if has_converged(table, settings) or spent >= 1:
                return
            if chains.draws // _ROUND in _REFITS and chains.guide.every == 1:
                chains = chains._replace(guide=_refitted(model, chains))
                tuned = moved(chains, "retuning", _RETUNING, True)
                chains = chains._replace(states=[s.state for s in tuned])
        draws = lengths[chains.rounds] if warming else _ROUND * chains.thinning
        stretches = moved(chains, "chain", draws, warming)
        chains = chains._replace(states=[s.state for s in stretches], rounds=chains.rounds + 1)
        chains = (_adapted if warming else _extended)(model, chains, stretches)
        yield chains


def mixing_of(model: Model, chains: Chains) -> pd.DataFrame:
    return diagnosed(model.hierarchy.plain(chains.groups))


def _names(model: Model, run: Run, like: Chains | None) -> tuple[str, str]:
    """In the store: that of the data, and that of these chains."""
    likelihood, hierarchy = model.likelihood, model.hierarchy
    # A user's file may import others, or read some: what it does counts.
    typical = hierarchy.predictors @ hierarchy.centres[: len(hierarchy.spans)]
    does = likelihood.log_likelihoods(typical @ hierarchy.rotation).round(6)
    parts = [*learner_parts(likelihood.learner), does, likelihood.lapse, run.settings.chains]
    parts += [run.seed, like and like.draws]
    parts += [hierarchy.predictors, hierarchy.loadings, hierarchy.centres, hierarchy.sds]
    parts += [hierarchy.shapes]
    parts += [cells for person in likelihood.people for cells in person.cells.values()]
    parts += [person.power for person in likelihood.people]
    data = digest(*(of_trials(person.trials) for person in likelihood.people))
    return data, f"{data}-{digest(*parts)}"


def _adopted(model: Model, like: Chains) -> Chains:
    def rescored(state: State) -> State:
        logs = model.likelihood.log_likelihoods(state.latent @ model.hierarchy.rotation)
        return state._replace(logs=logs)

    power = np.array([[person.power] for person in model.likelihood.people])
    trail = like.guide.trail.copy()
    trail[..., -1] *= power
    guide = like.guide._replace(
        precision=like.guide.precision * power[..., None],
        shift=like.guide.shift * power,
        trail=trail,
    )
    return Chains(
        guide, [*map(rescored, like.states)], 0, 1, like.groups[:, :0], like.latents[:, :0]
    )


def _started(model: Model, run: Run) -> Chains:
    count = run.settings.chains
    rngs = (seeded_rng(run.seed, "start", number) for number in range(count))
    states = [first_state(model.likelihood, model.hierarchy, rng) for rng in rngs]
    group, (people, size) = states[0].group, states[0].latent.shape
    latents: Any = np.empty((count, 0, people, size), np.float32)
    groups = np.empty((count, 0, len(group)))
    return Chains(first_guide(people, size, group), states, 0, 1, groups, latents)


def _is_slow(model: Model, chains: Chains) -> bool:
    """Whether other processes would repay the seconds that they take to start."""
    for state in chains.states[:2]:  # The first may also load the code.
        began = time.perf_counter()
        model.likelihood.log_likelihoods(state.latent @ model.hierarchy.rotation)
    return (time.perf_counter() - began) * len(chains.states) > _WORTH_PROCESSES


def _adapted(model: Model, chains: Chains, stretches: list[Stretch]) -> Chains:
    _, groups, latents, tried, jumps = zip(*stretches, strict=True)
    guide, skipped = improved(chains.guide, np.array(tried)), len(groups[0]) // 4
    late = (np.array(each)[:, skipped:] for each in (jumps, groups, latents))
    return chains._replace(guide=_refreshed(model, guide, *late))


def _refreshed(model: Model, guide: Guide, jumps: Floats, groups: Floats, latents: Floats) -> Guide:
    guide = framed(guide, jumps, groups)
    return revisited(guide, model.hierarchy, latents, groups.mean(axis=(0, 1)))


def _refitted(model: Model, chains: Chains) -> Guide:
    pooled = np.concatenate(chains.latents)
    points = pooled[spaced(len(pooled), _REFIT_POINTS)].astype(float)
    logs = model.likelihood.log_likelihoods(points @ model.hierarchy.rotation)
    return refitted(chains.guide, np.dstack([points, logs, np.ones_like(logs)]))


def _extended(model: Model, chains: Chains, stretches: list[Stretch]) -> Chains:
    groups = np.concatenate([chains.groups, [each.groups for each in stretches]], axis=1)
    latents = np.concatenate([chains.latents, [each.latents for each in stretches]], axis=1)
    if groups.shape[1] // _ROUND in _FRESH_LOOKS and chains.thinning == 1:
        jumps = np.array([each.jumps for each in stretches])
        chains = chains._replace(guide=_refreshed(model, chains.guide, jumps, groups, latents))
    if groups.shape[1] < _MOST_KEPT:
        return chains._replace(groups=groups, latents=latents)
    groups, latents = groups[:, 1::2].copy(), latents[:, 1::2].copy()
    return chains._replace(thinning=2 * chains.thinning, groups=groups, latents=latents)


def _in_percent(progress: Progress) -> Callable[[str, float], None]:
    """It never goes back, so that the time left can be told from its pace."""
    done = 0

    def show(label: str, share: float) -> None:
        nonlocal done
        done = max(done, min(int(100 * share), 100))
        progress(label, done, 100)

    return show
