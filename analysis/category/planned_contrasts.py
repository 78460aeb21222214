"""The contrasts that a design plans, in a data set's people or in a model's."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from analysis.category.designed_sample import DesignedSample
from analysis.category.questions import (
    across_gaps,
    crosses_subspaces,
    gap_id,
    interference_id,
    paired_maps,
    retested_tasks,
    subspace_bears_on,
    usual_question,
)
from analysis.category.task_order import TaskOrder
from analysis.category.task_scores import task_scores
from analysis.page.repeats import yielded
from analysis.paradigm import PowerRequest
from analysis.sections.own_power import of_simulated, with_own_contrasts
from analysis.stats.contrasts import Contrast, Correlation, Difference, Term, against, by_group
from analysis.stats.power import NORMAL, HumanEffect, Plan
from analysis.stats.statistic import counted
from modelling.category.playing import simulate_person
from modelling.learners import find_learner
from modelling.population import Population, population_of
from modelling.trials import choices_of
from study.analysis_rules import Rules
from study.arrays import Integers
from study.category.design import CategoryStudy
from study.category.maps import RELATIONS
from study.category.options import ITEMS, chance_of
from study.category.rows import of_options
from study.category.rules import CategoryRules
from study.category.schedule import PlannedTrial, held_out
from study.category.scoring import at_chance
from study.design.base import Cell
from study.design.loading import load_study
from study.design.settings import CONFIG
from study.errors import InputError
from study.reading.dataset import Dataset

_FEWEST = 4
_CHUNK = 25
_EVENLY = " Participants are split evenly over the orders of maps and any arms."
MEASURED = CONFIG / "published" / "menghi2021-effects.csv"


def plan_by_design(request: PowerRequest, rules: CategoryRules) -> Plan:
    study, data = request.study, request.data
    if data and request.model is None:
        return request.resampling(*data_contrasts(data, rules), _EVENLY)
    usual = "q-learning" if study.stimuli.shape == "none" else "subspace"
    learner = find_learner(request.model or usual, "--model")
    people, trials, basis = _simulated(request, population_of(learner, request.fits))
    variables = partial(of_simulated, study, trials, request.seed)
    contrasts = with_own_contrasts(_contrasts(study, rules, people), study, rules, variables)
    basis, source = (NORMAL, "") if request.model is None else (basis, f"model {learner.name}")
    plan = Plan(contrasts, basis + _EVENLY, source)
    if data and data.has_real_people:
        theirs = request.resampling(*data_contrasts(data, rules))
        return plan._replace(humans=theirs.humans, whose=theirs.whose)
    rows = pd.read_csv(MEASURED, index_col="test").itertuples()
    humans = {id: HumanEffect(*own) for id, *own in rows}
    humans = {yielded(id, rules.contrasts_in(study)): each for id, each in humans.items()}
    spreads = {
        each.id: humans[yielded(_nearest(each, study), rules.contrasts_in(study))].human_scale
        for each in contrasts
        if each.unit == "accuracy" or not isinstance(each, Difference)
    }
    whose = "Menghi, Kacar and Penny's 80 people"
    if study.differences(load_study()):
        whose += ", whose design was not quite this one"
    humans = humans if (rules.source_task, rules.target_task) == (1, 2) else {}
    return plan._replace(humans=humans, whose=whose, spreads={} if source else spreads)


def _nearest(contrast: Contrast, study: CategoryStudy) -> str:
    """The paper's test of a like score: a change, a mean of tasks, or one task's accuracy."""
    if isinstance(contrast, Term):
        return "F_interaction_all" if contrast.within else "gain_all"
    if (test := contrast.id).startswith(("interference", "gap", "change", "F_interaction")):
        return "F_interaction_all"
    overall = [f"accuracy_{first}_{second}" for first, second in combinations(study.arms, 2)]
    return "F_subspace_all" if test in (*overall, "F_subspace_all") else "gain_all"


def data_contrasts(data: Dataset, rules: CategoryRules) -> tuple[list[Contrast], int]:
    order = TaskOrder.of(data, rules)
    sample = DesignedSample(order.data(data), order.rules)
    people = _scores(sample.trials, sample.people.index, order.rules)
    people["cell"] = [
        (*_kind(sample.study, [person.maps[t] for t in sample.pair if t in person.maps]), arm)
        for person, arm in zip(sample.included, sample.people["arm"], strict=True)
    ]
    usual = _contrasts(data.study, order.rules, people)
    return with_own_contrasts(usual, data.study, rules, sample.variables), len(people)


def _simulated(
    request: PowerRequest, population: Population
) -> tuple[pd.DataFrame, pd.DataFrame, str]:
    """Every cell gets the same parameter sets, so any effect comes from the model."""
    study, name = request.study, population.learner.name
    distinct = {(c.maps, c.arm, c.first_task): c for c in study.cells if not c.swapped_keys}
    own = request.rules.contrasts_in(study).values()
    named = {name.casefold() for each in own for name in (*each.factors, *each.where)}
    cells = study.cells if named & {"condition", "breaks", "keys"} else list(distinct.values())
    each = -(-request.pool // len(cells))
    chunks = [range(start, min(start + _CHUNK, each)) for start in range(0, each, _CHUNK)]
    pieces = [(study, population, request.rules, c, n, request.seed) for c in cells for n in chunks]
    played = request.workers.map(f"Simulating {name}", _simulate, pieces)
    people, trials = (pd.concat(kind, ignore_index=True) for kind in zip(*played, strict=True))
    parameters = (
        f"the parameters fitted to {counted(len(population.fitted), 'participant')}"
        if population.fitted
        else "parameters drawn around typical values, and not fitted to anyone"
    )
    basis = (
        f"Studies are drawn from {len(people):,} people simulated in {study.name} by {name}, with "
        f"{parameters}."
    )
    if left_out := each * len(cells) - len(people):
        basis += f" {left_out:,} more were left out as not above chance."
    return people, trials, basis


def _simulate(
    study: CategoryStudy,
    population: Population,
    rules: Rules,
    cell: Cell,
    numbers: range,
    seed: int,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """People's scores, and their trials if the lab's own contrasts need them."""
    tables, retests = [], [phase.name for phase in study.trial_phases(cell.arm) if phase.retest]
    order = study.tasks_in_order(cell)
    untaught = {task: held_out(study, task, cell.arm) for task in order}
    further = [*of_options(study).keys() - {"watched", "choice_watched", "reversals"}]
    for number in numbers:
        _, trials, schedule = simulate_person(study, population, cell, number, seed)
        choice = choices_of(trials.response)
        rows = pd.DataFrame(schedule).assign(participant=number, choice=choice, rt=trials.rt)
        rows["retest"] = rows["phase"].isin(retests)
        rows["correct"] = np.where(np.isnan(choice), np.nan, choice == rows["outcome"])
        if further:
            rows = rows.assign(**_as_recorded(study, schedule, trials.response, further))
        rows["chance"], scores = chance_of(rows), rows["correct"].to_numpy()
        rows["held_out"] = [trial.stimulus in untaught[trial.task] for trial in schedule]
        rows["task"] = [order.index(trial.task) + 1 for trial in schedule]  # as they were met
        left_out = rules.chance_percentile and at_chance(rows, scores, rules.chance_percentile)
        tables.append(rows.iloc[:0] if left_out else rows)
    trials = pd.concat(tables, ignore_index=True)
    people = _scores(trials, pd.Index(trials["participant"].unique()), rules)
    kind = (*_kind(study, paired_maps(study, rules, cell)), cell.arm)
    trials = trials if rules.contrasts_in(study) else trials.iloc[:0]
    factors = study.factors_of(cell) | {"subspace": kind[1]}
    trials = trials.assign(
        participant=cell.name + trials["participant"].map(" {}".format).astype(str), **factors
    )
    return people.assign(cell=[kind for _ in people.index]), trials


def _as_recorded(
    study: CategoryStudy, schedule: Sequence[PlannedTrial], responses: Integers, further: list[str]
) -> pd.DataFrame:
    rows = []
    for trial, response in zip(schedule, responses.tolist(), strict=True):
        result = trial.result(response + 1 or None)
        rows.append(result | trial.of_each_place(study, result))
    table = pd.DataFrame(rows).reindex(columns=["outcome", "correct", *further])
    return table.astype({name: float for name in table if name not in ITEMS})


def _scores(trials: pd.DataFrame, ids: pd.Index, rules: Rules) -> pd.DataFrame:
    """Each person's, under the ids of the statistics that are of them."""
    tasks, scores = np.unique(trials["task"]).tolist(), dict[str, pd.Series]()
    table = task_scores(trials, tasks, ids)
    for task in tasks:
        kinds = {
            f"accuracy_task{task}": rules.anova_accuracy,
            f"paired_task{task}": rules.correlation_accuracy,
            interference_id(task, rules): "interference",
            f"held_out_task{task}": "held_out",
            f"accuracy_probes_task{task}": "probes",
            f"accuracy_test_task{task}": "test",
        }
        gaps = range(1, int(trials["session"].max()) if "session" in trials else 1)
        kinds |= {gap_id(gap, task): f"gap{gap}" for gap in gaps if f"gap{gap}" in table}
        scores |= {id: table[kind].loc[task] for id, kind in kinds.items()}
        scores[f"chance_task{task}"] = trials.loc[trials["task"] == task, "chance"].mean()
    return pd.DataFrame(scores, ids)


def _kind(study: CategoryStudy, maps: list[str]) -> tuple[str, str]:
    subspaces = [study.maps[name].subspace for name in maps] or [""]
    return subspaces[0], study.relation(maps)


def _contrasts(study: CategoryStudy, rules: Rules, people: pd.DataFrame) -> list[Contrast]:
    # A score that most people have is needed of all, and one that few have is not tested.
    people = people.loc[:, people.count() >= 0.8 * len(people)].dropna()
    cells = set()
    for cell in study.cells:
        maps = paired_maps(study, rules, cell)
        cells.add(key := (*_kind(study, maps), cell.arm))
        if (count := people["cell"].tolist().count(key)) < _FEWEST:
            which = " then ".join(maps) + (f" in {cell.arm}" if cell.arm else "")
            raise InputError(
                f"Power needs {_FEWEST} included participants or more for each order of maps and "
                f"arm, and {which} has {count}. Use more data, or a larger --pool."
            )
    people = people[people["cell"].isin(cells)]
    first = usual_question(study, rules)[1]
    found = list(_every_contrast(study, rules, people))
    return sorted(found, key=lambda each: first.index(each.id) if each.id in first else len(first))


def _every_contrast(study: CategoryStudy, rules: Rules, people: pd.DataFrame) -> Iterator[Contrast]:
    source, target = rules.source_task, rules.target_task
    cells = pd.factorize(people["cell"], sort=True)[0]
    _, relation, arm = np.array(people["cell"].tolist()).T
    score = {name: column.to_numpy(float) for name, column in people.drop(columns="cell").items()}
    crossed = crosses_subspaces(study, rules)

    def by_subspace(id: str, title: str, values: np.ndarray, **options: Any) -> Contrast:
        return Difference(id, title, by_group(values, relation, RELATIONS), cells, **options)

    def by_arm(key: str, title: str) -> Iterator[Contrast]:
        for pair in combinations(study.arms if key in score else (), 2):
            scores = by_group(score[key], arm, pair)
            yield Difference("_".join([key, *pair]), f"{title}, {' − '.join(pair)}", scores, cells)

    def above(level: float, id: str, title: str, values: np.ndarray) -> Contrast:
        return Difference(id, title, against(values, level), cells, predicted=True)

    changes = [
        (gap_id(n, task), f"Task {task} across gap {n}", subspace_bears_on(study, rules, n, task))
        for n, task in across_gaps(study)
    ]
    for task, after_another in retested_tasks(study).items():
        title = f"{'Interference with' if after_another else 'Loss by the retest of'} task {task}"
        changes.append((interference_id(task, rules), title, crossed))
    for key, title, has_subspaces in changes:
        if key in score:
            yield Difference(key, title, against(score[key]), cells)
            yield from by_arm(key, title)
            if has_subspaces:
                yield by_subspace(f"{key}_subspace", f"{title}, same − different", score[key])
    tasks = [task for task in range(1, len(study.tasks) + 1) if f"accuracy_task{task}" in score]
    if len(tasks) > 1:
        score["accuracy"] = np.mean([score[f"accuracy_task{task}"] for task in tasks], axis=0)
        yield from by_arm("accuracy", "Accuracy over all tasks")
    for task in tasks:
        yield from by_arm(f"accuracy_task{task}", f"Task {task} accuracy")
        chance = score[f"chance_task{task}"].mean()
        if (key := f"held_out_task{task}") in score:
            yield from by_arm(key, "Held-out stimuli")
            yield above(chance, f"{key}_over_chance", "Held-out stimuli above chance", score[key])
        for kind in ("probes", "test"):
            if (key := f"accuracy_{kind}_task{task}") in score:
                yield above(chance, key, f"Task {task} {kind} above chance", score[key])
                yield from by_arm(key, f"Task {task} {kind}")
    before, after = (score.get(f"accuracy_task{task}") for task in (source, target))
    if before is None:
        return
    if crossed and after is not None:
        both = np.column_stack([score[f"paired_task{task}"] for task in (source, target)])
        pairs = by_group(both, relation, RELATIONS)
        correlation = partial(Correlation, cells=cells, predicted=True, classical=rules.classical)
        yield correlation("z_all", "Correlation higher in the same subspace", pairs)
        title = "Positive correlation in the same subspace"
        yield correlation("r_same_all", title, pairs[:, :2])
        title = f"Task {target} better in the same subspace"
        yield by_subspace("gain_all", title, both[:, 1], predicted=True)
        # With two tasks, each F of the split-plot ANOVA is a t test on their difference or mean.
        as_f = {"predicted": True, "pooled": rules.classical}
        yield by_subspace("F_interaction_all", "Task × subspace", after - before, **as_f)
        yield by_subspace(
            "F_subspace_all", "Subspace, over both tasks", (before + after) / 2, **as_f
        )
        return
    if after is not None:
        yield above(0, "change", f"Task {target} better than task {source}", after - before)
    chance = score[f"chance_task{source}"].mean()
    yield above(chance, "above_chance", "Accuracy above chance", before)
