"""Mean accuracy by task and subspace: the ANOVA, and the gain in the target task."""

from functools import cache, partial

import numpy as np
import pandas as pd

from analysis.category.comparisons import DOTS, dots
from analysis.category.designed_sample import DesignedSample, Group
from analysis.category.sample import ACCURACY
from analysis.page.blocks import Heading, Picture, Section
from analysis.stats.anova import split_plot
from study.category.maps import RELATIONS


def by_task_and_subspace(section: Section, sample: DesignedSample) -> None:
    groups, measure = sample.groups, sample.rules.anova_accuracy
    split = {g.key: sample.by_relation(sample.both_tasks(g.members, measure)) for g in groups}
    section.files["means.csv"] = _means(split)
    if len(sample.paired):
        shown = [(group.title, ACCURACY, _side_by_side(split[group.key])) for group in groups]
        caption = f"Accuracy by task and subspace. {DOTS} After Fig 5 of the paper."
        section.add(Picture("accuracy", caption, partial(dots, shown)))
    for group in groups:
        _anova(section, sample, group)
        _gain(section, sample, group)


def _side_by_side(groups: list[pd.DataFrame]) -> pd.DataFrame:
    named = [*zip(RELATIONS, groups, strict=True)]
    return pd.DataFrame({f"Task {t}, {name}": own[t] for t in groups[0] for name, own in named})


def _means(split: dict[str, list[pd.DataFrame]]) -> pd.DataFrame:
    return pd.DataFrame(
        {"group": key, "subspace": relation, "task": task, "n": len(own)}
        | {"mean": own.mean(), "sd": own.std(), "sem": own.sem()}
        for key, both in split.items()
        for relation, scores in zip(RELATIONS, both, strict=True)
        for task, own in scores.dropna().items()
    )


def _anova(section: Section, sample: DesignedSample, group: Group) -> None:
    source, target = sample.pair
    opening = f"Accuracy was entered into a task × subspace ANOVA {group.among}."
    section.add(Heading(f"{group.title}: task × subspace ANOVA", opening))
    scores = sample.both_tasks(group.members, sample.rules.anova_accuracy)
    # Type III effects compare unweighted cell means, so the wording follows those.
    same, different = (own.mean().to_numpy() for own in sample.by_relation(scores.dropna()))
    between = {"subspace": (RELATIONS, sample.people["relation"].loc[group.members].tolist())}
    test = partial(split_plot, classical=sample.rules.classical)
    effects = cache(lambda: test(scores.to_numpy(), between, "task"))
    section.find(
        f"F_task_{group.key}",
        "Task",
        lambda: effects()["task"],
        f"Accuracy was [higher|lower] in task {target} than in task {source}",
        "Accuracy did not clearly differ between the tasks",
        sign=np.diff(same + different)[0],
    )
    section.find(
        f"F_subspace_{group.key}",
        "Subspace",
        lambda: effects()["subspace"],
        "Over both tasks, the same-subspace group did [better|worse]",
        "Over both tasks, the groups did not clearly differ",
        sign=(same - different).sum(),
    )
    change = f"The change from task {source} to task {target}"
    section.find(
        f"F_interaction_{group.key}",
        "Task × subspace",
        lambda: effects()["task:subspace"],
        f"{change} favoured the [same-subspace|different-subspace] group",
        f"{change} did not clearly differ between the groups",
        sign=np.diff(same - different)[0],
    )


def _gain(section: Section, sample: DesignedSample, group: Group) -> None:
    target = sample.rules.target_task
    opening = f"We compared accuracy in task {target} between the groups {group.among}."
    section.add(Heading(f"{group.title}: t test of task {target}", opening))
    scores = sample.accuracy(target, sample.rules.correlation_accuracy).loc[group.members]
    section.between(
        f"gain_{group.key}",
        f"Gain in task {target} (same − different)",
        sample.by_relation(scores),
        f"In task {target} the same-subspace group did [better|worse]",
        f"In task {target} the groups did not clearly differ",
        classical=sample.rules.classical,
    )
