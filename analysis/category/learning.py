"""Learning block by block, in accuracy and in speed."""

from functools import partial

import pandas as pd

from analysis.category.curves import Curves, curve_pictures, curves_table
from analysis.category.designed_sample import DesignedSample
from analysis.category.questions import crosses_subspaces
from analysis.category.sample import Sample, statistic_id
from analysis.category.subspaces.learning import beside_the_network, block_anova, people_curves
from analysis.page.blocks import Section, Table
from analysis.paradigm import Request
from analysis.stats import simple
from analysis.stats.statistic import number


def learning(sample: Sample, curves: Curves, request: Request) -> Section:
    section = Section("Learning curves")
    pictures = curve_pictures(sample, curves, "accuracy", "learning-curves")
    if isinstance(sample, DesignedSample):
        people = section.files["learning.csv"] = people_curves(sample)
        section.add(*(beside_the_network(sample, people, request) or pictures[:1]), *pictures[1:])
        _growth_by_task(section, sample)
    elif len(sample.trials):
        _explain_blocks(section, sample)
        section.add(*pictures)
    if len(sample.trials):
        _growth_by_phase(section, sample)
        table = section.files["curves.csv"] = curves_table(curves)
        section.add(_shown(table[table["factor"] == sample.group_factor.key]))
    if isinstance(sample, DesignedSample) and sample.has_transfer:
        block_anova(section, sample)
    return section


def _explain_blocks(section: Section, sample: Sample) -> None:
    if sample.blocks_are_ours:
        length = sample.trials.groupby(["participant", "task", "phase", "block"]).size().max()
        section.say(f"Each task is cut, in each phase, into blocks of up to {length} trials.")
    if sample.rules.to_criterion:
        section.say(
            "Tasks ran to a criterion. In these curves, and nowhere else, everyone is taken to be "
            "right on each trial after their last."
        )
    elif sample.lengths_differ:
        section.warn(
            "Tasks differ in length, so later blocks hold fewer people. If a task ended once it "
            "was learnt, these are the slower learners: put to_criterion = true in analysis.toml."
        )


def _growth_by_phase(section: Section, sample: Sample) -> None:
    """Where there is nothing to compare. A task that ends once it is learnt always ends well."""
    if sample.lengths_differ or any(map(sample.compared_in, sample.parts)):
        return
    for part in (each for each in sample.phases if each.shows_learning):
        context = f"In the phase “{part.name}”" if part.name else ""
        _growth(section, statistic_id("growth", part.name), part.trials, context)


def _growth_by_task(section: Section, sample: DesignedSample) -> None:
    if crosses_subspaces(sample.study, sample.rules):
        return
    trials = sample.learning_trials
    taught = trials[(trials["feedback"] == 1) & ~trials["phase"].isin(sample.open_ended())]
    for task, own in taught.groupby("task"):
        _growth(section, f"growth_task{task}", own, f"In task {task}")


def _growth(section: Section, id: str, trials: pd.DataFrame, context: str) -> None:
    blocks = trials.groupby(["participant", "block"])["correct"].mean().dropna()
    own, label = blocks.groupby("participant"), "Accuracy, last block − first"
    if own.size().max() == 1:
        section.withhold(id, label, "it needs two blocks with feedback")
        return
    test = partial(simple.paired_difference, (own.last() - own.first())[own.size() > 1])
    change = "Accuracy [rose|fell|did not clearly change] from the first block of learning"
    section.find(id, label, test, f"{change} to the last", context=context)


def _shown(curves: pd.DataFrame) -> Table:
    titles = {"level": "Condition", "task": "Task", "phase": "Phase", "block": "Block"}
    shown = curves[[*titles, "people"]].rename(columns=titles | {"people": "People"})
    for name, title in (("accuracy", "Accuracy"), ("rt", "RT (s)")):
        if curves[name].notna().any():
            shown[title] = [number(value, 3) for value in curves[name]]
    shown = shown.loc[:, (shown != "").any()]
    caption = "The means of each block (all are in curves.csv, and each person's in accuracy.csv)"
    return Table(caption, shown.head(1000), folded=True)


def reaction_times(sample: Sample, curves: Curves) -> Section:
    section = Section("Reaction times")
    section.add(*curve_pictures(sample, curves, "rt", "reaction-times"))
    if not isinstance(sample, DesignedSample) or sample.learning_trials["rt"].isna().all():
        return section
    trials, (source, target) = sample.learning_trials.dropna(subset="rt"), sample.pair
    medians = trials.groupby(["participant", "task"])["rt"].median().unstack()
    for task in medians:
        section.mean(
            f"rt_task{task}",
            f"Task {task}",
            medians[task],
            lambda found: f"People's median RTs averaged {found.value * 1000:.0f} ms",
        )
    if not {source, target} <= set(medians):
        return section
    section.paired(
        "rt_change",
        f"Task {target} − task {source}",
        medians[target] - medians[source],
        "[People slowed down|People sped up|Speed did not clearly change]",
    )
    if sample.has_transfer:
        section.between(
            "rt_subspace",
            f"Task {target}, same − different",
            sample.by_relation(medians[target]),
            "The same-subspace group was [slower|faster]",
            "The groups did not clearly differ",
            classical=sample.rules.classical,
        )
    return section
