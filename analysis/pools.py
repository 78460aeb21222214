"""The people from whom power's studies are drawn: a data set's, or a model's."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.evidence import RELATIONS, Evidence
from analysis.stats.power import RETEST, TARGET, TRANSFER_TESTS, Cells
from analysis.stats.statistic import counted
from modelling.population import Population
from modelling.workers import Workers
from study.design import Cell, Study
from study.errors import InputError
from study.scoring import Rules, TaskScore, poor_performance, score_tasks

_FEWEST = 4
_CHUNK = 25
_Person = tuple[tuple[str, str], list[float]]


class Pool(NamedTuple):
    cells: Cells
    tests: list[str]
    description: str


def from_data(evidence: Evidence) -> Pool:
    study, rules = evidence.data.study, evidence.rules
    people = [_person(study, rules, person.tasks) for person in evidence.included]
    origins = " and ".join(sorted({person.participant.origin for person in evidence.included}))
    return _pool(
        study,
        rules,
        people,
        f"Studies are drawn, with replacement, from the {len(people)} included {origins} "
        f"participants of {evidence.data.path.resolve().name}. This takes their effects for the "
        "true ones, and so is optimistic if that study was lucky.",
    )


def from_model(
    study: Study, population: Population, rules: Rules, size: int, seed: int, workers: Workers
) -> Pool:
    """Every map order gets the same parameter sets, so any effect comes from the model."""
    cells = list({(cell.maps, cell.arm): cell for cell in study.cells}.values())
    each = -(-size // len(cells))
    pieces = [
        (study, population, rules, cell, range(start, min(start + _CHUNK, each)), seed)
        for cell in cells
        for start in range(0, each, _CHUNK)
    ]
    chunks = workers.map(f"Simulating {population.learner.name}", _simulate, pieces)
    people = [person for chunk in chunks for person in chunk]
    parameters = (
        f"the parameters fitted to {counted(len(population.fitted), 'participant')}"
        if population.fitted
        else "parameters drawn around typical values, and not fitted to anyone"
    )
    return _pool(
        study,
        rules,
        people,
        f"Studies are drawn from {len(people):,} people simulated in {study.name} by "
        f"{population.learner.name}, with {parameters}. {each * len(cells) - len(people):,} more "
        "were left out as not above chance. The curves hold only as far as that model does.",
    )


def _simulate(
    study: Study, population: Population, rules: Rules, cell: Cell, numbers: range, seed: int
) -> list[_Person]:
    people = []
    for number in numbers:
        _, schedule, choices = population.person(study, cell, number, seed)
        rows, choice = pd.DataFrame(schedule), np.array(choices, dtype=float)
        rows["correct"] = np.where(np.isnan(choice), np.nan, choice == rows["outcome"])
        rows["retest"] = rows["phase"].isin(
            [p.name for p in study.trial_phases(cell.arm) if p.retest]
        )
        tasks = score_tasks(rows, ~np.isnan(choice))
        if not poor_performance(list(tasks.values()), rules.chance_percentile):
            people.append(_person(study, rules, tasks))
    return people


def _person(study: Study, rules: Rules, tasks: dict[int, TaskScore]) -> _Person:
    source, target = tasks.get(rules.source_task), tasks.get(rules.target_task)
    scores = [task.accuracy(rules.anova_accuracy) if task else np.nan for task in (source, target)]
    retained = -source.interference if source else np.nan
    return _key(study, [task.map for task in (source, target) if task]), [*scores, retained]


def _key(study: Study, maps: list[str]) -> tuple[str, str]:
    subspaces = [study.maps[name].subspace for name in maps] or [""]
    return subspaces[0], "same" if len(set(subspaces)) == 1 else "different"


def _pool(study: Study, rules: Rules, people: list[_Person], description: str) -> Pool:
    scores = np.array([own for _, own in people]).reshape(-1, 3)
    measured = ~np.isnan(scores).all(axis=0)
    whole = [(key, own) for key, own in people if not np.isnan(np.array(own)[measured]).any()]
    cells = {}
    for order in study.map_orders:
        pair = [
            order[task - 1] for task in (rules.source_task, rules.target_task) if task <= len(order)
        ]
        key = _key(study, pair)
        cells[key] = np.array([own for each, own in whole if each == key])
        if len(cells[key]) < _FEWEST:
            raise InputError(
                f"Power needs {_FEWEST} included participants or more for each order of maps, and "
                f"{' then '.join(pair)} has {len(cells[key])}. Use more data, another model, or "
                "--set chance_percentile=0."
            )
    cells = dict(sorted(cells.items()))
    if not measured[TARGET]:
        return Pool(cells, ["above_chance"], description)
    if {relation for _, relation in cells} != set(RELATIONS):
        return Pool(cells, ["change", "above_chance"], description)
    return Pool(
        cells, TRANSFER_TESTS + ["interference_subspace"] * int(measured[RETEST]), description
    )
