"""What only some designs have: retests, arms and probe trials."""

from functools import partial
from itertools import combinations

import pandas as pd

from analysis.category.curves import blocks_by, curve_pictures
from analysis.category.designed_sample import DesignedSample
from analysis.category.questions import interference_id, retested_tasks
from analysis.page.blocks import Heading, Picture, Section
from analysis.page.style import STRIPS, strips
from analysis.stats.statistic import counted

_WITHOUT_FEEDBACK = {
    "probes": ("Probe trials", "Probes have no feedback, and count in their task's accuracy too."),
    "test": ("The test phase", "These are the retest's trials that had no feedback."),
}


def designs(sample: DesignedSample) -> Section:
    section, study = Section("Retests, arms and probes"), sample.study
    for task, after_another in retested_tasks(study).items():
        _retest(section, sample, task, "Interference" if after_another else "Loss by the retest")
    if len(arms := study.arms) > 1:
        section.add(Heading("Accuracy by arm", "We compared the arms' accuracy."))
        by_task = sample.by_task()[[*range(1, len(study.tasks) + 1)]]
        overall = by_task.mean(axis=1, skipna=False)
        if sample.included:
            scores = {arm: own for arm, own in sample.by_arm(overall).items() if len(own)}
            caption = f"Accuracy over all tasks in each arm. {STRIPS}"
            section.add(Picture("arms", caption, partial(strips, scores, "Accuracy")))
        for task, own in by_task.items():
            between_arms(section, sample, f"accuracy_task{task}", f"Task {task} accuracy", own)
        if len(study.tasks) > 1:
            between_arms(section, sample, "accuracy", "Accuracy over all tasks", overall)
        if unplaced := [id for id, arm in sample.people["arm"].items() if not arm]:
            section.warn(
                f"No arm is known for {counted(len(unplaced), 'participant')}, such as "
                f"{unplaced[0]}. Give a column condition, with one of: {', '.join(arms)}."
            )
    _without_feedback(section, sample)
    return section


def between_arms(
    section: Section, sample: DesignedSample, key: str, what: str, scores: pd.Series
) -> None:
    arms = sample.by_arm(scores)
    for first, second in combinations(arms, 2):
        section.between(
            f"{key}_{first}_{second}",
            f"{what}, {first} − {second}",
            (arms[first], arms[second]),
            f"{what} was higher in the [{first}|{second}] arm",
            f"{what} did not clearly differ between the arms",
            classical=sample.rules.classical,
        )


def _retest(section: Section, sample: DesignedSample, task: int, what: str) -> None:
    study, lost = sample.study, sample.accuracy(task, "interference")
    key = interference_id(task, sample.rules)
    opening = (
        f"{what} was measured as the accuracy lost from the last block of learning task "
        f"{task} to the first block of its retest."
    )
    section.add(Heading(f"The retest of task {task}", opening))
    section.say(
        f"{what} is accuracy in the last block of learning, less accuracy in the first block "
        "of the retest. Retest trials count in no task's accuracy."
    )
    section.add(*task_curves(sample, task, f"retest-task{task}"))
    learnt = ([p for p in study.block_phases(task, a) if not p.retest] for a in study.arms or [""])
    if any(phases and phases[-1].criterion for phases in learnt):
        luck = "learning ended at a criterion, so its last block was good partly by luck"
        section.withhold(key, what, f"{luck}. Groups can still be compared")
    else:
        wording = "Accuracy had [fallen|risen|not clearly changed] by the retest"
        section.paired(key, what, lost, wording)
    if sample.has_transfer:
        section.between(
            f"{key}_subspace",
            f"{what}, same − different",
            sample.by_relation(lost),
            f"There was [more|less] {what.lower()} when the tasks shared a subspace",
            f"{what} did not clearly depend on the subspace",
            classical=sample.rules.classical,
        )
    between_arms(section, sample, key, what, lost)


def task_curves(sample: DesignedSample, task: int, name: str) -> list[Picture]:
    blocks = blocks_by(sample, sample.group_factor)
    curves = {sample.group_factor: blocks[blocks["task"] == task]}
    return curve_pictures(sample, curves, "accuracy", name)


def _without_feedback(section: Section, sample: DesignedSample) -> None:
    for kind, (title, note) in _WITHOUT_FEEDBACK.items():
        tasks = [task for task in sample.tasks if sample.accuracy(task, kind).count()]
        if tasks:
            section.add(Heading(title))
            pooled = " All sessions are taken together." if sample.study.n_sessions > 1 else ""
            section.say(note + pooled)
        for task in tasks:
            id, scores = f"accuracy_{kind}_task{task}", sample.accuracy(task, kind)
            wording = "With no feedback, {:.1%} of choices were right"
            context = f"In the test of task {task}" if kind == "test" else f"In task {task}"
            section.mean(id, f"Task {task}", scores, wording, context)
            between_arms(section, sample, id, f"Task {task} accuracy with no feedback", scores)
