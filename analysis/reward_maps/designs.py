"""What only some designs have: retests, arms and probe trials."""

from collections.abc import Callable
from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd

from analysis.page.blocks import Heading, Picture, Section
from analysis.page.style import GUIDE, LINES, Figure, chance_line, panels, shared_legend
from analysis.reward_maps.sample import Sample, accuracy
from analysis.stats import simple
from study.arrays import Floats
from study.reward_maps.maps import RELATIONS
from study.reward_maps.scoring import MapScored


def designs(sample: Sample) -> Section:
    section, study = Section("Retests, arms and probes"), sample.data.study
    tasks = range(1, len(study.tasks) + 1)
    arms = {
        arm: [p for p in sample.included if (cell := sample.cell(p)) and cell.arm == arm]
        for arm in study.arms
    }
    for task in tasks:
        if any(phase.retest for phase in study.block_phases(task)):
            _retest(section, sample, task, arms)
    if len(arms) > 1:
        section.add(Heading("Accuracy by arm"))
        for task in tasks:
            measure = partial(accuracy, task=task, measure=sample.rules.anova_accuracy)
            _between_arms(section, arms, f"accuracy_task{task}", f"Task {task} accuracy", measure)
    if any(phase.probes_per_block for phase in study.trial_phases()):
        _probes(section, sample)
    return section


def _between_arms(
    section: Section,
    arms: dict[str, list[MapScored]],
    key: str,
    what: str,
    measure: Callable[[list[MapScored]], Floats],
) -> None:
    for first, second in combinations(arms, 2):
        section.find(
            f"{key}_{first}_{second}",
            f"{what}, {first} − {second}",
            partial(simple.difference, measure(arms[first]), measure(arms[second])),
            f"{what} was higher in the [{first}|{second}] arm",
            f"{what} did not clearly differ between the arms",
        )


def _retest(section: Section, sample: Sample, task: int, arms: dict[str, list[MapScored]]) -> None:
    def lost(people: list[MapScored]) -> Floats:
        return np.array([p.tasks[task].interference for p in people if task in p.tasks])

    key = "interference" if task == sample.rules.source_task else f"interference_task{task}"
    section.add(Heading(f"The retest of task {task}"))
    section.say(
        "Interference is accuracy in the last block of learning, less accuracy in the first block "
        "of the retest. Retest trials count in no other statistic."
    )
    draw = partial(_retest_curves, sample, task, arms or {"": sample.included})
    section.add(Picture(f"retest-task{task}", "Accuracy by block, with standard errors.", draw))
    section.find(
        key,
        "Interference",
        partial(simple.paired_difference, lost(sample.included)),
        "Accuracy had [fallen|risen|not clearly changed] by the retest",
    )
    section.find(
        f"{key}_subspace",
        "Interference, same − different",
        partial(simple.difference, *(lost(sample.having(r, sample.included)) for r in RELATIONS)),
        "There was [more|less] when the tasks shared a subspace",
        "It did not clearly depend on the subspace",
    )
    _between_arms(section, arms, key, "Interference", lost)


def _retest_curves(sample: Sample, task: int, arms: dict[str, list[MapScored]]) -> Figure:
    figure, axes = panels(1, len(arms), 2.5, sharey=True)
    learnt = len(sample.data.study.block_lengths(task, retests=False))
    for panel, (arm, people) in zip(axes[0], arms.items(), strict=True):
        for relation in (*RELATIONS, ""):
            scores = [p.tasks[task] for p in sample.having(relation, people) if task in p.tasks]
            for part in ("by_block", "retest_by_block") if scores else ():
                own = pd.DataFrame([getattr(score, part) for score in scores]).sort_index(axis=1)
                style = LINES[relation or "other"] | {"label": relation and f"{relation} subspace"}
                if own.shape[1]:
                    panel.errorbar(own.columns, own.mean(), own.sem().fillna(0), **style)
        panel.axvline(learnt + 0.5, **GUIDE)
        panel.set(title=arm, xlabel=f"Block of task {task}: learning, then the retest")
        panel.locator_params(axis="x", integer=True)
        chance_line(panel)
    axes[0, 0].set_ylabel("Accuracy")
    shared_legend(figure)
    return figure


def _probes(section: Section, sample: Sample) -> None:
    section.add(Heading("Probe trials"))
    section.say("Probes have no feedback. They also count in each task's accuracy.")
    trials = sample.learning_trials
    probes = trials[trials["feedback"] == 0].groupby(["task", "participant"])["correct"].mean()
    for task, own in probes.groupby("task"):
        section.find(
            f"accuracy_probes_task{task}",
            f"Task {task}",
            partial(simple.mean, own),
            lambda found: f"On probes, {found.value:.1%} of choices were right",
        )
