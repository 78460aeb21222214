"""Learning by subspace, block by block: beside the network's, and as an ANOVA."""

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache, partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from platformdirs import user_cache_path

from analysis.category.designed_sample import DesignedSample
from analysis.category.subspaces.moderators import GAIN
from analysis.page.blocks import Heading, Picture, Section, picture
from analysis.page.style import GUIDE, LINES, Figure, panels, with_errors
from analysis.paradigm import Request
from analysis.stats.anova import split_plot
from analysis.stats.statistic import Statistic, Unavailable
from modelling.fingerprint import digest, fingerprint
from modelling.sbl.settings import simulation_settings
from modelling.store import Store
from modelling.workers import Workers
from study.category.design import CategoryStudy
from study.category.maps import RELATIONS
from study.records.schema import json_bytes, versions

MODEL_RUNS = 200


def beside_the_network(
    sample: DesignedSample, people: pd.DataFrame, request: Request
) -> list[Picture]:
    study = sample.study
    # The network's curves are of the whole grid in a random order, and would mislead beside others.
    as_in_the_paper = (
        study.stimuli.is_grid
        and study.is_two_way
        and not any(
            phase.chooses_stimuli or phase.criterion or phase.order != "random"
            for phase in study.every_trial_phase
        )
    )
    if sample.signs and as_in_the_paper and "task_order" not in study.counterbalance:
        lengths = {task: sum(sample.block_lengths(task)) for task in _tasks(sample)}
        network = partial(_model_curves, study, lengths, request.seed, request.workers.jobs)
        return [_curves(people, network, lengths, sample.signs)]
    return []


def _tasks(sample: DesignedSample) -> list[int]:
    return [task for task in sample.pair if task <= len(sample.study.tasks)]


def people_curves(sample: DesignedSample) -> pd.DataFrame:
    rows, groups = [], sample.people.groupby(["sign", "relation"]).indices
    blocks = {task: sample.block_accuracies(task) for task in _tasks(sample)}
    for sign, relation, task in product(sample.signs, (*RELATIONS, ""), blocks):
        if (sign, relation) in groups:
            scores, lengths = blocks[task].iloc[groups[sign, relation]], sample.block_lengths(task)
            middles = np.cumsum(lengths) - np.array(lengths) / 2
            each = zip(scores, middles, scores.count(), scores.mean(), scores.sem(), strict=True)
            rows += [(sign, relation, task, *block) for block in each]
    names = ["first_subspace", "subspace", "task", "block", "middle_trial", "n", "mean", "sem"]
    return pd.DataFrame(rows, columns=names)


def _model_curves(
    study: CategoryStudy, lengths: dict[int, int], seed: int, jobs: int | None
) -> pd.DataFrame:
    """They are kept under all that they depend on, so are always of these maps and lengths."""
    tasks, longest = [*lengths], max(lengths.values())
    orders = [tuple(order[task - 1] for task in tasks) for order in study.map_orders]
    paired = study.model_copy(update={"map_orders": orders})
    name = digest(json_bytes(paired), longest, MODEL_RUNS, seed, fingerprint(), versions())
    store = Store(user_cache_path("subspace-lab", appauthor=False) / "curves")
    if (kept := store.get(name, lambda **columns: pd.DataFrame(columns))) is not None:
        return kept
    from modelling.category.simulation import Condition, simulate  # It needs numba.

    settings = simulation_settings(variant="blocks")
    settings = settings.model_copy(update={"batches": math.ceil(longest / settings.batch_trials)})
    conditions = [Condition("paper", "blocks", settings)]
    curves = simulate(paired, conditions, MODEL_RUNS, seed, Workers(jobs)).curves
    curves["first_subspace"] = [study.maps[name].subspace for name in curves["task1"]]
    curves["middle_trial"] = curves["last_trial"] - settings.batch_trials / 2
    keys = ["first_subspace", "task", "middle_trial"]
    curves = curves.groupby(keys, as_index=False)[["accuracy", "sem"]].mean()
    with suppress(OSError):  # It only saves time.
        store.put(name, curves.to_dict("list"))
    return curves


@picture(
    "learning-curves",
    "Accuracy by block beside the network's, within a standard error. The network is not fitted to"
    f" these people: it is the mean of {MODEL_RUNS} runs of the blocks variant. Its score is the "
    "geometric mean of the probability that it gives to the outcome, so compare shapes and not "
    "heights. Grey lines are of a map learnt with no task before it. After Fig 6 of the paper.",
)
def _curves(
    people: pd.DataFrame,
    network: Callable[[], pd.DataFrame],
    lengths: dict[int, int],
    signs: Mapping[str, Any],
) -> Figure:
    """It is sent to another process, so it takes no sample, which holds every trial."""
    model, tasks = network(), [*lengths]
    offsets = dict(zip(tasks, (0, lengths[tasks[0]]), strict=False))
    figure, axes = panels(len(signs), 2, 2.3, chance=0.5, sharex=True, sharey=True)
    for panel in axes.flat if len(tasks) > 1 else ():
        panel.axvline(max(offsets.values()), **GUIDE)
    for (left, right), (sign, maps) in zip(axes, signs.items(), strict=True):
        theirs = people[people["first_subspace"] == sign]
        for (relation, task), own in theirs.groupby(["subspace", "task"], sort=False):
            x, style = own["middle_trial"] + offsets[task], LINES[relation or "other"]
            label = f"{relation} subspace" if relation else "one task only"
            with_errors(left, x, own["mean"], own["sem"], **style, label=label)
        for name, own in model[model["first_subspace"] == sign].groupby("task"):
            task = tasks[0 if name == "task1" else -1]
            own = own[own["middle_trial"] < lengths[task]]
            style = LINES.get(name, LINES["other"]) | {"markersize": 3}
            label = "network, first task" if name == "task1" else ""
            x = own["middle_trial"] + offsets[task]
            with_errors(right, x, own["accuracy"], own["sem"], **style, label=label)
        first = f"task {tasks[0]} = {' or '.join(maps)}"
        left.set(title=f"People, {first}", ylabel="Accuracy")
        right.set(title=f"Network, {first}", ylabel="Score")
    for panel in axes[-1]:
        panel.set_xlabel(f"Trial (task {', then task '.join(map(str, offsets))})")
    return figure


def block_anova(section: Section, sample: DesignedSample) -> None:
    source, target = sample.pair
    scores, signs = sample.block_accuracies(target).loc[sample.paired].to_numpy(), [*sample.signs]
    relations, first = (sample.people[n].loc[sample.paired].tolist() for n in ("relation", "sign"))
    between: dict[str, Any] = {"subspace": (RELATIONS, relations)}
    factors, title = "shared subspace × block", "subspace × block"
    if len(signs) > 1:
        between = {"sign": (signs, first)} | between
        factors, title = f"first subspace × {factors}", f"sign × {title}"
    effects = cache(lambda: split_plot(scores, between, "block", classical=sample.rules.classical))
    cells = pd.Series(scores.mean(axis=1), dtype=float).groupby([relations, first]).mean()
    ahead = sum(mean if relation == "same" else -mean for (relation, _), mean in cells.items())

    def effect(name: str) -> Statistic:
        if sample.open_ended(target):
            raise Unavailable("the task ran to a criterion, so only slow learners have every block")
        if name not in effects():
            raise Unavailable(f"task {target} has one block")
        return effects()[name]

    opening = (
        f"To follow the course of learning, accuracy in task {target} was entered into a {factors} "
        "ANOVA."
    )
    section.add(Heading(f"Task {target}: {title} ANOVA", opening))
    section.say(
        f"Sign is the subspace of task {source}. Cells count alike, whatever their size, and "
        "effects of block are corrected for a lack of sphericity."
    )
    section.find(
        f"F_task{target}_subspace", "Subspace", partial(effect, "subspace"), GAIN, sign=ahead
    )
    wordings = {
        "block": "Accuracy {} from block to block",
        "block:subspace": "The gap between the groups {} from block to block",
        "sign": "Accuracy {} with the first task's subspace",
        "sign:subspace": "The gap between the groups {} with the first task's subspace",
        "block:sign": "The course of learning {} with the first task's subspace",
        "block:sign:subspace": "The course of the gap {} with the first task's subspace",
    }
    for name, wording in wordings.items():
        if "sign" not in name or "sign" in between:
            section.find(
                f"F_task{target}_{name.replace(':', '_')}",
                name.replace(":", " × ").capitalize(),
                partial(effect, name),
                wording.format("[changed|changed|did not clearly change]"),
            )
