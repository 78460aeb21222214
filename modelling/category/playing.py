"""Learners as participants in a category study."""

from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import replace

import numpy as np

from modelling.category.shown import trials_planned
from modelling.learner import Learner
from modelling.learners import find_learner
from modelling.needs import two_options
from modelling.paradigm import fixed_parameters
from modelling.peeking import check_once
from modelling.population import Population, Simulated, population_of
from modelling.responding import respond
from modelling.trials import Trials, responses_of
from modelling.workers import seeded_rng
from study.category.design import CategoryStudy
from study.category.schedule import PlannedTrial, make_schedule
from study.design.base import Cell
from study.design.timing import SELF_PACED
from study.errors import InputError
from study.records.journal import Record
from study.results import Results

Answer = int | tuple[int, float] | None  # an option from 1, perhaps with its RT, or a miss
MISS_RATE = 317 / 40_000  # as in Menghi, Kacar and Penny's data


def play(
    study: CategoryStudy,
    cell: Cell,
    name: str,
    population: Population,
    rng: np.random.Generator,
    number: int | None,
    fixed: Mapping[str, float],
    recorded: Sequence[int | None] = (),
) -> Simulated:
    """A simulated person's session. `recorded` holds the choices of one that is being resumed.

    `number` picks their parameters from the population, and `fixed` replaces some of those.
    The schedule holds what any choice would bring, so choices can be made before the session.
    Where a criterion ends a phase early, later ones are made again, with the same random numbers.
    A model of RTs misses a trial by being too slow, and any other at random.
    """
    schedule, made = make_schedule(study, cell, name), responses_of(np.array(recorded, float))
    learner, uses_rt, made_rt = population.learner, population.learner.rule.uses_rt, np.empty(0)
    planned = trials_planned(study, schedule) if learner.varies or learner.adapt else None
    parameters = {**population.parameters(rng, number, planned), **fixed}
    lapses = rng.random(len(schedule)) < MISS_RATE
    timed = {
        p.name
        for p in study.trial_phases(cell.arm)
        if study.during(p, cell).timing.response != SELF_PACED and not uses_rt
    }
    while True:
        missed = lapses[: len(schedule)] & [trial.phase in timed for trial in schedule]
        trials, own = trials_planned(study, schedule, missed, cell.name), deepcopy(rng)
        _check_options(learner, trials)
        shown = _against_the_clock(trials, study, cell, name, schedule) if uses_rt else trials
        shown = respond(learner, parameters, shown, population.settings, own, missed)
        responses = np.concatenate([made, shown.response[len(made) :]])
        rt = np.concatenate([made_rt, shown.rt[len(made_rt) :]])
        shorter = schedule
        if study.has_criterion:
            pairs = zip(schedule, (responses + 1).tolist(), strict=True)
            correct = [choice == trial.outcome_after(choice) for trial, choice in pairs]
            shorter = _to_first_cut(study, cell, name, schedule, correct)
        if len(shorter) == len(schedule):
            played = shown.replacing(
                response=responses, rt=rt, feedback_after=trials.feedback_after
            )
            return Simulated(parameters, played, schedule)
        kept = next(
            (n for n, (a, b) in enumerate(zip(schedule, shorter, strict=False)) if a != b),
            len(shorter),
        )
        schedule, made, made_rt = shorter, responses[: max(kept, len(made))], rt[:kept]


def _check_options(learner: Learner, planned: Trials) -> None:
    """A model of two options would otherwise choose between the first two of several."""
    why = two_options([planned]) if "two options" in learner.needs else ""
    if why := (learner.rule.unsuited([planned]) if learner.rule.uses_rt else "") or why:
        raise InputError(f"{learner.name} cannot play this study, because {why}.")


def _against_the_clock(
    trials: Trials, study: CategoryStudy, cell: Cell, name: str, schedule: list[PlannedTrial]
) -> Trials:
    """With the deadlines that this session will draw, and no feedback for whoever misses one."""
    timings = {phase: study.timing_in(cell.name, phase) for phase in {t.phase for t in schedule}}
    deadline = [timings[t.phase].on_trial(study.seed, name, t.order).response for t in schedule]
    after = trials.feedback_after
    if after is None and np.isfinite(deadline).any():
        after = np.array([trials.feedback] * trials.options)
    return replace(trials, deadline=np.array(deadline), feedback_after=after)


def _to_first_cut(
    study: CategoryStudy, cell: Cell, name: str, schedule: list[PlannedTrial], correct: list[bool]
) -> list[PlannedTrial]:
    """Answers after a cut are to trials that will not come, so they must decide nothing."""
    for end in {trial.phase: trial.order for trial in schedule}.values():
        if len(cut := make_schedule(study, cell, name, correct[:end])) < len(schedule):
            return cut
    return schedule


def simulate_person(
    study: CategoryStudy, population: Population, cell: Cell, number: int, seed: int
) -> Simulated:
    """A numbered person of the population, on a schedule of their own."""
    name = f"{seed}/{population.learner.name}/{cell.name}/{number}"
    return play(study, cell, name, population, seeded_rng(0, name), number, {})


def player(
    study: CategoryStudy, model: str | Learner, fits: Results | None, fixed: Mapping[str, float]
) -> Callable[[Record], list[Answer]]:
    study.runnable()
    population = population_of(find_learner(model, "--model"), fits)
    learner = population.learner
    cells = study.cells if learner.varies else study.cells[:1]
    examples = [trials_planned(study, make_schedule(study, cell, "example")) for cell in cells]
    _check_options(learner, examples[0])  # before anyone is enrolled
    check_once(learner, examples[0])
    adapted = learner.on(examples)
    chosen = fixed_parameters(
        fixed, replace(adapted, varies=()).all_parameters + adapted.all_parameters
    )
    for each in adapted.varies:  # Its plain name sets it in every task or phase.
        if each.parameter in chosen:
            chosen = dict.fromkeys(each.names, chosen.pop(each.parameter)) | chosen

    def answers(record: Record) -> list[Answer]:
        session = record.session
        cell, name = study.cell(session.condition), session.participant
        rng = seeded_rng(study.seed, "choices", name)
        recorded = [row.choice for row in record.trials]
        parameters, trials, _ = play(study, cell, name, population, rng, None, chosen, recorded)
        session.source = {"model": learner.name, "parameters": parameters}
        made = zip((trials.response + 1).tolist(), trials.rt.tolist(), strict=True)
        return [(choice, rt) if choice and rt > 0 else choice or None for choice, rt in made]

    return answers
