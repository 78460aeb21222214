"""A learner, its effects and its priors, set up for one data set."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import pandas as pd

from modelling.inference.effects import Design, design_of
from modelling.inference.formulas import EVERY_PARAMETER, Effect, joined
from modelling.inference.hierarchy import Hierarchy, priors_of
from modelling.inference.likelihood import GroupLikelihood, Person
from modelling.inference.settings import InferenceSettings, Run
from modelling.learner import Draws, Learner
from modelling.parameters import Parameter
from modelling.responses.scorers import scorer_for
from modelling.trials import Trials
from modelling.workers import seeded_rng
from study.arrays import Floats
from study.errors import InputError, pick
from study.records.schema import id_key


class Model(NamedTuple):
    likelihood: GroupLikelihood
    hierarchy: Hierarchy
    designs: Mapping[Parameter, Design]
    priors: pd.DataFrame  # one row for each entry of a group
    asked: Mapping[str, Effect]  # by parameter, as the user gave them
    held: Sequence[str]  # the parameters that lack an effect which was asked of another

    @property
    def name(self) -> str:
        return self.likelihood.learner.name


def effects_by_parameter(
    effects: Sequence[Effect], learners: Sequence[Learner], settings: InferenceSettings
) -> dict[str, Effect]:
    """An effect, or a prior, applies to each of the learners that has its parameter."""
    known = list(
        dict.fromkeys(p.name for each in learners for p in GroupLikelihood.free_parameters(each))
    )
    for name in settings.priors:
        if pick(name, known, "--set priors") != name:
            raise InputError(f"--set priors.{name}: write it as {pick(name, known, '')}.")
    found: dict[str, Effect] = {}
    for effect in effects:
        for name in effect.parameters:
            name = pick(name, [*known, EVERY_PARAMETER], "--effect")
            if found.setdefault(name, effect) != effect:
                raise InputError(f"--effect: {name} has two formulas. Join them with a +.")
    every = found.pop(EVERY_PARAMETER, None)
    return (dict.fromkeys(known, every) if every else {}) | found


def build_model(
    learner: Learner,
    everyone: Mapping[str, Trials],
    effects: Mapping[str, Effect],
    variables: pd.DataFrame,
    run: Run,
) -> Model:
    """`everyone` is by participant, and `variables` has a row for each of their trials."""
    if learner.stochastic and learner.own_rule:
        raise InputError(
            f"{learner.name} is stochastic and has its own choice rule. Use `subspace fit`."
        )
    if not (parameters := GroupLikelihood.free_parameters(learner)):
        raise InputError(f"{learner.name} has no free parameter to infer.")
    varied = {name: [each.by] for each in learner.varies for name in each.names}
    designs, held = {}, []
    for p in parameters:
        effect = effects.get(p.name)
        every = joined(effects.values(), without=varied.get(p.name, ()))
        # Parameters trade off, so one that may not differ passes its difference on to one that may.
        if run.settings.same_effects and (not effect or effect.terms):
            effect = every
        designs[p] = design_of(effect := effect or Effect(), variables, p.name)
        if not all(map(effect.has, every.terms)):
            held.append(p.name)
    within = {p.name: each for p, each in designs.items() if each.within}
    for name in (name for name in varied if name in within):
        raise InputError(
            f"--effect: in {learner.name}, {name} is already of one task or phase. Ask for "
            "effects between people alone, or use the plain learner."
        )
    copies: Sequence[Floats | None] = [None] * len(everyone)
    if learner.stochastic:
        pieces = [
            (learner, t, run.settings, f"{run.seed}/{id_key(id)}") for id, t in everyone.items()
        ]
        copies = list(run.workers.map(f"Running {learner.name}", _copies, pieces))
    people = []
    for n, (id, trials) in enumerate(everyone.items()):
        cells = {name: each.cell_of_trial[n] for name, each in within.items()}
        people.append(Person(id, n, trials, scorer_for(learner.rule, trials), cells, copies[n]))
    sizes = tuple(design.matrix.shape[1] for design in designs.values())
    priors = priors_of(designs, run.settings)
    likelihood = GroupLikelihood(learner, parameters, sizes, people, run.settings.lapse)
    hierarchy = Hierarchy.of(designs, priors, run.settings)
    return Model(likelihood.on_lanes(run.workers.cores), hierarchy, designs, priors, effects, held)


def _copies(learner: Learner, trials: Trials, settings: InferenceSettings, seed: str) -> Floats:
    """The same runs that `fit` makes, at the typical values."""
    draws = Draws(settings.copies or learner.typical_copies, seeded_rng(0, seed), settings.network)
    return learner.trajectories(trials, draws, {p.name: p.typical for p in learner.own_parameters})
