"""The people from whom power's studies are drawn: a data set's, or a model's."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.reward_maps.power.tests import (
    RETEST,
    TARGET,
    TESTS,
    TRANSFER_TESTS,
    Cells,
    power_table,
)
from analysis.reward_maps.sample import Sample
from analysis.reward_maps.task_order import TaskOrder
from analysis.stats.statistic import counted
from modelling.population import Population
from modelling.reward_maps.paradigm import simulate_person
from modelling.workers import Workers
from study.analysis_rules import Rules
from study.design.base import Cell
from study.errors import InputError
from study.reading.dataset import Dataset
from study.reward_maps.design import RewardMapStudy
from study.reward_maps.maps import RELATIONS
from study.reward_maps.scoring import TaskScore, poor_performance, score_tasks

_FEWEST = 4
_CHUNK = 25
_Person = tuple[tuple[str, str], list[float]]


class Pool(NamedTuple):
    cells: Cells
    tests: list[str]
    description: str


def from_data(sample: Sample) -> Pool:
    study, rules = sample.data.study, sample.rules
    people = [_person(study, rules, person.tasks) for person in sample.included]
    origins = " and ".join(sorted({person.participant.origin for person in sample.included}))
    return _pool(
        study,
        rules,
        people,
        f"Studies are drawn, with replacement, from the {len(people)} included {origins} "
        f"participants of {sample.data.name}. This takes their effects for the "
        "true ones, and so is optimistic if that study was lucky.",
    )


def from_model(
    study: RewardMapStudy,
    population: Population,
    size: int,
    workers: Workers,
    rules: Rules,
    seed: int,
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
    study: RewardMapStudy,
    population: Population,
    rules: Rules,
    cell: Cell,
    numbers: range,
    seed: int,
) -> list[_Person]:
    people = []
    for number in numbers:
        _, _, choice, schedule = simulate_person(study, population, cell, number, seed)
        rows = pd.DataFrame(schedule)
        rows["choice"] = choice
        rows["correct"] = np.where(np.isnan(choice), np.nan, choice == rows["outcome"])
        rows["retest"] = rows["phase"].isin(
            [p.name for p in study.trial_phases(cell.arm) if p.retest]
        )
        tasks = score_tasks(rows, ~np.isnan(choice))
        if not poor_performance(list(tasks.values()), rules.chance_percentile):
            people.append(_person(study, rules, tasks))
    return people


def _person(study: RewardMapStudy, rules: Rules, tasks: dict[int, TaskScore]) -> _Person:
    source, target = tasks.get(rules.source_task), tasks.get(rules.target_task)
    scores = [task.accuracy(rules.anova_accuracy) if task else np.nan for task in (source, target)]
    retained = -source.interference if source else np.nan
    return _key(study, [task.map for task in (source, target) if task]), [*scores, retained]


def _key(study: RewardMapStudy, maps: list[str]) -> tuple[str, str]:
    subspaces = [study.maps[name].subspace for name in maps] or [""]
    return subspaces[0], "same" if len(set(subspaces)) == 1 else "different"


def _pool(study: RewardMapStudy, rules: Rules, people: list[_Person], description: str) -> Pool:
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


def power_of(
    people: Dataset | tuple[RewardMapStudy, Population, int, Workers],
    rules: Rules,
    sizes: Sequence[int],
    replications: int,
    seed: int,
) -> tuple[pd.DataFrame, str]:
    pool = (
        from_data(_in_order_met(people, rules))
        if isinstance(people, Dataset)
        else from_model(*people, rules, seed)
    )
    table = power_table(pool.cells, pool.tests, sizes, replications, seed)
    pair = {"source": rules.source_task, "target": rules.target_task}
    table["title"] = [TESTS[name].title.format(**pair) for name in table["test"]]
    return table, (
        f"{pool.description} Participants are split evenly over the orders of maps. To remove an "
        "effect, both groups are drawn from the same people."
    )


def _in_order_met(data: Dataset, rules: Rules) -> Sample:
    order = TaskOrder.of(data, rules)
    return Sample(order.data(data), order.rules)
