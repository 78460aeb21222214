"""Learners as participants in a study of reward maps."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from modelling.choice import all_parameters
from modelling.choosing import choose
from modelling.learner import Learner, Trials
from modelling.learners import find_learner
from modelling.paradigm import Fitting, Models, Simulated, fixed_parameters
from modelling.peeking import check_once
from modelling.population import Population, population_of
from modelling.workers import seeded_rng
from study.arrays import Floats
from study.design.base import Cell
from study.reading.dataset import Participant
from study.records.journal import Record
from study.results import Results
from study.reward_maps.design import RewardMapStudy
from study.reward_maps.schedule import PlannedTrial, make_schedule
from study.reward_maps.scoring import condition_of

MISS_RATE = 317 / 40_000  # as in Menghi, Kacar and Penny's data


def trials_shown(rows: pd.DataFrame, study: RewardMapStudy) -> Trials:
    """From a participant's rows, already in the order of the session."""
    task, u1, u2 = (np.array(rows[name], dtype=np.int64) for name in ("cued_task", "u1", "u2"))
    outcome = np.where(rows["feedback"] == 1, rows["outcome"] == 1, np.nan)
    choice, rt = 2 - np.array(rows["choice"], dtype=float), np.array(rows["rt"], dtype=float)
    phase = np.array(rows["phase"], dtype=str)
    return Trials(task, u1, u2, outcome, study.stimuli.levels, choice=choice, rt=rt, phase=phase)


def factors(person: Participant, study: RewardMapStudy) -> dict[str, Any]:
    """`subspace` says whether all of someone's maps share one, and `first_map` is as met."""
    condition, maps = condition_of(person), list(person.maps.values())
    cell = next((c for c in study.cells if c.name.casefold() == condition.casefold()), None)
    shared = len({study.maps[name].subspace for name in maps}) == 1
    return {
        "condition": condition,
        "subspace": ("same" if shared else "different") if len(maps) > 1 else "",
        "first_map": maps[0] if maps else "",
        "arm": cell.arm if cell else "",
        "breaks": f"{cell.break_seconds:g} s" if cell else "",
    } | {name: person.trials[name] for name in ("task", "map", "phase", "block")}


def shown_to(schedule: Sequence[PlannedTrial], missed: NDArray[np.bool_], levels: int) -> Trials:
    columns = [(t.cued_task, t.u1, t.u2, t.outcome, t.feedback) for t in schedule]
    task, u1, u2, outcome, feedback = np.array(columns, dtype=np.int64).T.copy()
    seen = np.where(missed | (feedback == 0), np.nan, outcome == 1)
    return Trials(task, u1, u2, seen, levels, phase=np.array([t.phase for t in schedule]))


def _planned(study: RewardMapStudy, schedule: Sequence[PlannedTrial]) -> Trials:
    return shown_to(schedule, np.zeros(len(schedule), bool), study.stimuli.levels)


def play(
    population: Population,
    parameters: Mapping[str, float],
    schedule: Sequence[PlannedTrial],
    levels: int,
    rng: np.random.Generator,
) -> tuple[Trials, Floats]:
    """What a simulated person was shown, and their choices, with NaN for a miss.

    Feedback reveals the outcome whatever was chosen, so they can all be made before the session.
    """
    missed = rng.random(len(schedule)) < MISS_RATE
    trials = shown_to(schedule, missed, levels)
    choices = choose(population.learner, parameters, trials, population.settings, rng, missed)
    return trials, np.where(missed, np.nan, choices)


def simulate_person(
    study: RewardMapStudy, population: Population, cell: Cell, number: int, seed: int
) -> Simulated:
    """A numbered person of the population, on a schedule of their own."""
    name = f"{seed}/{population.learner.name}/{cell.name}/{number}"
    rng, schedule = seeded_rng(0, name), make_schedule(study, cell, name)
    planned = _planned(study, schedule) if population.learner.varies else None
    parameters = population.parameters(rng, number, planned)
    played = play(population, parameters, schedule, study.stimuli.levels, rng)
    return Simulated(parameters, *played, schedule)


def _player(
    study: RewardMapStudy, model: str | Learner, fits: Results | None, fixed: Mapping[str, float]
) -> Callable[[Record], list[int | None]]:
    population = population_of(find_learner(model, "--model"), fits)
    learner = population.learner
    cells = study.cells if learner.varies else study.cells[:1]
    examples = [_planned(study, make_schedule(study, cell, "example")) for cell in cells]
    check_once(learner, examples[0])  # before anyone is enrolled
    chosen = fixed_parameters(fixed, all_parameters(learner) + all_parameters(learner.on(examples)))
    for each in learner.on(examples).varies:  # Its plain name sets it in every task or phase.
        if each.parameter in chosen:
            chosen = dict.fromkeys(each.names, chosen.pop(each.parameter)) | chosen

    def choices(record: Record) -> list[int | None]:
        session = record.session
        schedule = make_schedule(study, study.cell(session.condition), session.participant)
        rng = seeded_rng(study.seed, "choices", session.participant)
        parameters = population.parameters(rng, None, _planned(study, schedule)) | chosen
        session.source = {"model": population.learner.name, "parameters": parameters}
        _, made = play(population, parameters, schedule, study.stimuli.levels, rng)
        return [None if np.isnan(choice) else int(choice) for choice in made]

    return choices


MODELS = Models("sbl", _player, Fitting(trials_shown, simulate_person, factors=factors))
