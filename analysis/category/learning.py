"""Learning block by block, in accuracy and in speed."""

from functools import partial

import pandas as pd

from analysis.category.comparisons import compare_levels
from analysis.category.curves import Curves, blocks_by, curve_pictures, curves_table
from analysis.category.designed_sample import DesignedSample
from analysis.category.questions import crosses_subspaces
from analysis.category.sample import (
    ACCURACY,
    MOST_LEVELS,
    REWARD,
    RT,
    Measure,
    Part,
    Sample,
    levels_in,
    statistic_id,
)
from analysis.category.subspaces.learning import beside_the_network, block_anova, people_curves
from analysis.page.blocks import Picture, Section, Table
from analysis.paradigm import Request
from analysis.stats import simple
from analysis.stats.statistic import number

_MOST_PRESENTATIONS = 40


def learning(sample: Sample, curves: Curves, request: Request) -> Section:
    section = Section("Learning curves")
    pictures = curve_pictures(sample, curves, "accuracy", "learning-curves")
    if isinstance(sample, DesignedSample):
        people = section.files["learning.csv"] = people_curves(sample)
        section.add(*(beside_the_network(sample, people, request) or pictures[:1]), *pictures[1:])
        _growth_by_task(section, sample)
    elif len(sample.trials):
        _explain_blocks(section, sample)
        section.add(*_by_presentation(sample, curves), *pictures)
    if len(sample.trials):
        _growth_by_phase(section, sample)
        table = section.files["curves.csv"] = curves_table(curves)
        section.add(_shown(table[table["factor"] == sample.group_factor.key]))
    if isinstance(sample, DesignedSample) and sample.has_transfer:
        block_anova(section, sample)
    return section


def _by_presentation(sample: Sample, curves: Curves) -> list[Picture]:
    """Where each stimulus is learnt by itself, what counts is how often it has been seen."""
    trials = sample.trials
    if "stimulus" not in trials or trials["stimulus"].nunique() < 2:
        return []
    seen = trials.groupby(["participant", "task", "stimulus"]).cumcount() + 1
    if not 2 < seen.max() <= _MOST_PRESENTATIONS:
        return []
    steps = {factor: blocks_by(sample, factor, seen) for factor in curves}
    return curve_pictures(sample, steps, "accuracy", "learning-by-presentation", "presentation")


def earnings(sample: Sample, curves: Curves) -> Section:
    """Apart from accuracy, since the best option need not pay."""
    section = Section("Earnings")
    if sample.has_rewards:
        section.add(*curve_pictures(sample, curves, "reward", "earnings"))
        totals = sample.trials.groupby("participant")["reward"].sum()
        section.mean("earnings", "Total reward", totals, "People earned {:.1f} in all, on average")
    return section


def over_sessions(sample: Sample, curves: Curves) -> Section:
    section, session = Section("Change over sessions"), sample.factor("session")
    if session not in sample.factors or sample.trials.empty:
        return section
    steps = {
        f: blocks_by(sample, f, sample.trials[session.column].astype(int))
        for f in curves
        if f != session
    }
    section.files["sessions.csv"] = curves_table(steps).rename(columns={"block": "session"})
    if sample.trials.groupby(["participant", "task"])[session.column].nunique().max() == 1:
        section.say(
            "Each session had tasks of its own, so they are part of any change.", for_paper=True
        )
        steps = {factor: own.assign(task="") for factor, own in steps.items()}
    for measure in (ACCURACY, REWARD, RT):
        parts = [part for part in sample.phases if measure in sample.measures_in(part)]
        if parts:
            section.add(
                *curve_pictures(sample, steps, measure.key, f"sessions-{measure.key}", "session")
            )
        for part in (each for each in parts if len(levels_in(each.trials, session)) > 1):
            scores, key = part.level_scores(measure, session), statistic_id(measure.key, part.name)
            scores = scores[scores.count(axis=1) > 1]
            change = scores.ffill(axis=1).iloc[:, -1] - scores.bfill(axis=1).iloc[:, 0]
            what = measure.subject + (f" in the phase “{part.name}”" if part.name else "")
            wording = (
                f"{what} [rose|fell|did not clearly change] from the first session to the last"
            )
            section.paired(
                f"sessions_{key}", f"{measure.title}, last session − first", change, wording
            )
            if scores.shape[1] > MOST_LEVELS:  # Fewer are compared as any factor is.
                compare_levels(section, sample, f"{key}_session", what, session, scores, False)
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


def parts_with_growth(sample: Sample) -> list[Part]:
    """Where there is nothing to compare. A task that ends once it is learnt always ends well."""
    compared = (each for part in sample.parts for each in sample.compared_in(part))
    if sample.lengths_differ or any(map(sample.is_planned, compared)):
        return []
    return [each for each in sample.phases if each.shows_learning]


def last_and_first(trials: pd.DataFrame, scored: bool) -> tuple[pd.DataFrame, Measure]:
    """The scores of each person's last block and first, for those who had two."""
    measure, column = (
        (ACCURACY, "correct") if scored or "reward" not in trials else (REWARD, "reward")
    )
    own = trials.groupby(["participant", "block"])[column].mean().dropna().groupby("participant")
    return own.agg(["last", "first"])[own.size() > 1], measure


def _growth_by_phase(section: Section, sample: Sample) -> None:
    for part in parts_with_growth(sample):
        context = f"In the phase “{part.name}”" if part.name else ""
        _growth(
            section, statistic_id("growth", part.name), part.trials, context, sample.has_answers
        )


def _growth_by_task(section: Section, sample: DesignedSample) -> None:
    if crosses_subspaces(sample.study, sample.rules):
        return
    trials = sample.learning_trials
    taught = trials[(trials["feedback"] == 1) & ~trials["phase"].isin(sample.open_ended())]
    for task, own in taught.groupby("task"):
        _growth(section, f"growth_task{task}", own, f"In task {task}")


def _growth(
    section: Section, id: str, trials: pd.DataFrame, context: str, scored: bool = True
) -> None:
    ends, measure = last_and_first(trials, scored)
    label = f"{measure.title}, last block − first"
    if ends.empty:
        section.withhold(id, label, "it needs two blocks with feedback")
        return
    test = partial(simple.paired_difference, ends["last"] - ends["first"])
    change = (
        f"{measure.subject} [rose|fell|did not clearly change] from the first block of learning"
    )
    section.find(id, label, test, f"{change} to the last", context=context)


def _shown(curves: pd.DataFrame) -> Table:
    titles = {"level": "Condition", "task": "Task", "phase": "Phase", "block": "Block"}
    shown = curves[[*titles, "people"]].rename(columns=titles | {"people": "People"})
    for name, title in (("accuracy", "Accuracy"), ("reward", "Reward"), ("rt", "RT (s)")):
        if name in curves and curves[name].notna().any():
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
    if sample.is_series or not {source, target} <= set(medians):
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
