"""The parts `+diffusion` and `+race`, which make any learner's choices take time."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from modelling.learner import Learner
from modelling.parameters import BIAS, Parameter
from modelling.responses import diffusion, race
from modelling.responses.timed import Timed, by_option
from modelling.trials import Trials
from study.arrays import Floats
from study.errors import InputError

_OF_VALUES = (diffusion.DRIFT_SCALE.name, race.SUM_WEIGHT.name)


def with_diffusion(learner: Learner) -> Learner:
    return _joined(learner, diffusion.Diffusion, diffusion.PARAMETERS)


def with_race(learner: Learner) -> Learner:
    """Where values start decides whether their sum grows, so that is fitted too, if it can be."""
    joined = _joined(learner, race.Race, race.PARAMETERS)
    if race.SUM_WEIGHT not in joined.rule.parameters:
        return joined
    if any(p.name == "initial_value" for p in joined.optional):
        joined = joined.freeing("initial_value")
    return replace(joined, adapt=partial(_without_idle_sum, first=joined.adapt))


def _joined(learner: Learner, kind: type[Timed], parameters: Sequence[Parameter]) -> Learner:
    if learner.rule.uses_rt:
        raise InputError(f"{learner.name} already models RTs. Join one of +diffusion and +race.")
    idle = [*_OF_VALUES] if learner.own_rule or not learner.learns else []
    idle += [BIAS.name] if learner.own_rule else []
    idle += [race.SUM_WEIGHT.name] if learner.stochastic else []  # A network's add up to 1.
    parameters = tuple(p for p in parameters if p.name not in idle)
    names = {p.name for p in parameters}
    for p in (*learner.parameters, *learner.optional):
        if p.name in names:
            raise InputError(
                f"+{kind.__name__.lower()} has a parameter {p.name}, and so has {learner.name}. "
                "Rename the learner's."
            )
    if learner.own_rule:
        response = kind(parameters, "states" if learner.hidden_states else "chances")
        return _keeping_its_rule(learner, response)
    gone = {p.name for p in learner.rule.parameters} - names
    return replace(
        learner,
        response=kind(parameters),
        fixed=tuple(each for each in learner.fixed if each[0] not in gone),
        varies=tuple(each for each in learner.varies if each.parameter not in gone),
    )


def _keeping_its_rule(learner: Learner, response: Timed) -> Learner:
    """The rule's parameters become the learner's own. Lapses are now the response's business."""
    usual = learner.asked_for | ({"lapse": 0.0} if "lapse" in learner.asked_for else {})
    values = partial(_by_own_rule, learner.values, usual)
    states = learner.states and partial(_by_own_rule, learner.states, usual)
    by_trial = learner.by_trial
    if learner.hidden_states:
        filtering = partial(_filtering, learner.hidden_states, usual, response)
        values = partial(_side_by_side, filtering)
        if learner.states:
            states = partial(_filtering, learner.states, usual, response)
        by_trial += tuple(p.name for p in response.parameters)
        learner = replace(learner, needs=(*learner.needs, "two options"))
    named = inspect.signature(learner.values).parameters.keys()
    if "habit" in named - {p.name for p in (*learner.parameters, *learner.optional)}:
        values = partial(_asking_for_habit, values)
    return replace(
        learner,
        values=values,
        states=states,
        parameters=(*learner.parameters, *learner.rule_parameters),
        by_trial=by_trial,
        response=response,
    )


def _by_own_rule(
    function: Callable[..., Any], usual: Mapping[str, float], *given: Any, **own: Any
) -> Any:
    return function(*given, **{**usual, **own})


def _asking_for_habit(
    function: Callable[..., Any], *given: Any, habit: Any = None, **own: Any
) -> Any:
    """A learner is given a habit only if its `values` names one."""
    return function(*given, **own) if habit is None else function(*given, habit=habit, **own)


def _filtering(
    function: Callable[..., Any],
    usual: Mapping[str, float],
    response: Timed,
    trials: Trials,
    **own: Any,
) -> Any:
    """The learner is told how likely each trial's choice and RT are, in each of its states."""
    settings = {name: own.pop(name) for name in ("lapse", *(p.name for p in response.parameters))}
    if _takes_likelihoods(function):
        own["likelihood_of"] = partial(response.for_trials(trials).in_each, settings=settings)
    return function(trials, **{**usual, **own})


@cache
def _takes_likelihoods(function: Callable[..., Any]) -> bool:
    return "likelihood_of" in inspect.signature(function).parameters


def _side_by_side(filtering: Callable[..., Any], trials: Trials, **own: Any) -> Floats:
    return np.concatenate(filtering(trials, **own)).T


def _without_idle_sum(learner: Learner, everyone: Sequence[Trials], first: Any = None) -> Learner:
    """If the values always add up to the same, `sum_weight` cannot be told from `urgency`."""
    learner = first(learner, everyone) if first else learner
    name, trials = race.SUM_WEIGHT.name, max(everyone, key=len)
    if name not in (p.name for p in learner.all_parameters):
        return learner
    if not trials.answered.any():  # They are yet to be played.
        trials = trials.after(trials.offered.argmax(axis=1), None)
    named = {p.name: p.typical for p in learner.all_parameters}
    with suppress(Exception):  # A learner that fails here will fail, and say why, when it is used.
        sums = by_option(learner.run(trials, named))[0].sum(axis=0, where=trials.offered.T)
        if np.ptp(sums) < 1e-6:
            return replace(learner.fixing(name, 0), name=learner.name)
    return learner


PARTS = {"diffusion": with_diffusion, "race": with_race}
