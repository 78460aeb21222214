"""Mean accuracy in each task of a design, and how widely people differ in the first task."""

from functools import partial

from analysis.category.designed_sample import DesignedSample
from analysis.category.sample import ACCURACY
from analysis.category.subspaces.anova import by_task_and_subspace
from analysis.page.blocks import Heading, Section
from analysis.stats import simple


def accuracy_by_task(sample: DesignedSample) -> Section:
    section = Section("Accuracy")
    met = {task for person in sample.included for task in person.maps}
    for task in sorted({*range(1, len(sample.study.tasks) + 1), *met}):
        scores, context = sample.accuracy(task, sample.rules.anova_accuracy), f"In task {task}"
        section.mean(f"accuracy_task{task}", f"Task {task}", scores, ACCURACY.on_average, context)
    if sample.has_transfer:
        by_task_and_subspace(section, sample)
    if not sample.is_series:
        _spread(section, sample)
    return section


def _spread(section: Section, sample: DesignedSample) -> None:
    source = sample.rules.source_task
    opening = f"We also asked how widely people differed in task {source}."
    section.add(Heading(f"Differences between people in task {source}", opening))
    scores = sample.accuracy(source, sample.rules.anova_accuracy)
    groups = sample.split(scores, "sign", sample.signs)
    for (sign, maps), own in zip(sample.signs.items(), groups, strict=True):
        section.find(
            f"sd_task{source}_{sign}",
            " or ".join(maps),
            partial(simple.standard_deviation, own),
            lambda sd: f"People typically lay {sd.value * 100:.0f} percentage points from the mean",
            context=f"On {' or '.join(maps)}",
        )
    if len(groups) > 1:
        section.find(
            f"levene_task{source}",
            "Levene's test",
            lambda: simple.levene(list(groups), classical=sample.rules.classical),
            "By Levene's test, the spread differed between the maps",
            "By Levene's test, the spreads did not clearly differ",
        )
