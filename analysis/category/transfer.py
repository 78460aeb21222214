"""Transfer from the task that each person met first to those that they met later."""

from functools import partial

import numpy as np
import pandas as pd

from analysis.category.comparisons import compare_levels
from analysis.category.designed_sample import DesignedSample
from analysis.category.sample import ERRORS, MOST_LEVELS, Measure, Sample, levels_in
from analysis.page.blocks import Heading, Section, picture
from analysis.page.style import BLUE, GUIDE, Figure, panels
from analysis.stats import simple
from analysis.stats.statistic import counted, listed

_PLACES = ("first", "second", "third", "fourth", "fifth", "sixth")
_LEAST_RUN = 1 / 3  # With less of a task in its first unbroken run, the tasks were interleaved.


def _measuring_transfer(sample: Sample) -> pd.DataFrame:
    invalid = pd.DataFrame(sample.no_measure_of_transfer(), sample.trials.index)
    return sample.trials[~invalid.any(axis=1)]


def _has_two_tasks(trials: pd.DataFrame) -> bool:
    return trials.groupby("participant")["task"].nunique().max() > 1


def first_runs(sample: Sample) -> pd.DataFrame:
    """Each task's first unbroken run of learning, for those who met their tasks in turn.

    `met` numbers a person's tasks from 1 as they came, and `place` the trials of each from 0.
    """
    trials, keys = _measuring_transfer(sample), ["participant", "task"]
    is_test = trials["part"].isin([part.name for part in sample.phases if part.is_test])
    # A task that never had feedback is a test of transfer in itself.
    trials = trials[~is_test | is_test.groupby([trials[key] for key in keys]).transform("all")]
    run = (trials[keys] != trials[keys].shift()).any(axis=1).cumsum()
    by_task = [trials[key] for key in keys]
    is_first = run == run.groupby(by_task).transform("min")
    tasks = is_first.groupby(by_task).mean().groupby("participant").agg(["min", "size"])
    in_turn = tasks.index[(tasks["min"] >= _LEAST_RUN) & (tasks["size"] > 1)]
    runs = trials.assign(run=run)[is_first & trials["participant"].isin(in_turn)]
    met = runs.groupby("participant")["run"].rank(method="dense").astype(int)
    return runs.assign(met=met, place=runs.groupby("run").cumcount())


def paired_scores(runs: pd.DataFrame, later: int, measure: Measure) -> pd.DataFrame:
    """(people, 2): the first task and a later one. Accuracy is over as many trials of each."""
    own = runs[runs["met"].isin([1, later])]
    if measure == ERRORS:
        errors = (1 - own["correct"]).groupby([own["participant"], own["met"]]).sum(min_count=1)
        return errors.unstack().reindex(columns=[1, later]).dropna()
    shorter = own.groupby(["participant", "met"]).size().groupby("participant").min()
    own = own[own["place"] < own["participant"].map(shorter)]
    scores = own.groupby(["participant", "met"])["correct"].mean().unstack()
    return scores.reindex(columns=[1, later]).dropna()


def transfer(sample: Sample) -> Section:
    section = Section("Transfer")
    if not (sample.has_answers and _has_two_tasks(sample.trials)):
        return section
    if kinds := [kind for kind, own in sample.no_measure_of_transfer().items() if own.any()]:
        section.say(f"Left out here, as no measure of transfer: {listed(kinds)}.")
        if not _has_two_tasks(_measuring_transfer(sample)):
            section.say("Nobody has two tasks without them.")
            return section
    runs, measure = first_runs(sample), sample.learning_measure
    if runs.empty:
        section.say("Everyone's tasks were interleaved, so none was met first.")
        return section
    people = runs["participant"].nunique()
    whose = ", and not interleaved" if people < len(sample.ids) else ""
    cut = "" if measure == ERRORS else ", and the longer of two is cut to the length of the shorter"
    section.say(
        f"This is of the {counted(people, 'participant')} who met their tasks in turn{whose}. Each "
        f"task counts up to the first trial of another, without its test phases{cut}. A change may "
        "come from practice or tiredness as well as from transfer."
    )
    by_task = runs.groupby(["participant", "task"])
    of_tasks = [
        each
        for each in sample.factors
        if each.key not in ("task", "session")
        and by_task[each.column].first().groupby("participant").nunique().max() > 1
    ]
    # Where tasks are numbered as they came, one person's first may be unlike another's.
    first = runs[runs["met"] == 1].groupby("participant").first()
    if first[["task", *(each.column for each in of_tasks)]].nunique().max() == 1:
        # In a design, this is as planned, and the design's own contrasts allow for it.
        (section.say if isinstance(sample, DesignedSample) else section.warn)(
            "Everyone began with the same task, so any difference in the tasks' difficulty is part "
            "of the change between them."
        )
    for factor in of_tasks:
        text = f"A person's tasks also differed in {factor.name}, which is part of their scores."
        section.say(text, for_paper=True)
    for later in range(2, min(runs["met"].max(), len(_PLACES)) + 1):
        _to_later_task(section, sample, runs, later)
    return section


def _to_later_task(section: Section, sample: Sample, runs: pd.DataFrame, later: int) -> None:
    measure, place = sample.learning_measure, _PLACES[later - 1]
    scores = paired_scores(runs, later, measure)
    change, classical = scores[later] - scores[1], sample.rules.classical
    opening = f"For transfer, the task that each person met first was set against the {place}."
    section.add(Heading(f"From the task met first to the task met {place}", opening))
    drawn_by_subspace = isinstance(sample, DesignedSample) and sample.has_transfer
    if later == 2 and len(scores) and not drawn_by_subspace:
        section.add(_scatter(scores, measure))
    wording = f"{measure.subject} averaged {{:.{min(3, measure.places)}f}}"
    for met in (1, 2) if later == 2 else (later,):
        nth = _PLACES[met - 1]
        label, context = f"{measure.title}, met {nth}", f"In the task met {nth}"
        section.mean(f"{measure.key}_{nth}", label, scores[met], wording, context)
    span = f"from the first task to the {place}"
    wording = f"{measure.subject} [rose|fell|did not clearly change] {span}"
    section.paired(f"transfer_{place}", f"{measure.title}, {place} − first", change, wording)
    section.find(
        f"r_transfer_{place}",
        "Correlation",
        partial(simple.correlation, scores[1], scores[later], classical=classical),
        f"People who did better in the first task did [better|worse] in the {place}",
        "Scores in the two tasks were not clearly related",
    )
    for factor in (each for each in sample.factors if each.key != "task"):
        levels = runs.groupby("participant")[factor.column]
        if levels.nunique().max() == 1 and 1 < len(levels_in(runs, factor)) <= MOST_LEVELS:
            own = levels.first().reindex(change.index)
            by_level = pd.DataFrame({n: change.where(own == n) for n in levels_in(runs, factor)})
            key = f"transfer_{place}_{factor.key}"
            compare_levels(section, sample, key, "The change between the tasks", factor, by_level)


@picture("transfer", "Each point is a participant. On the line, the two tasks went equally well.")
def _scatter(scores: pd.DataFrame, measure: Measure) -> Figure:
    figure, ((axes,),) = panels(1, 1, 3.2, 3.4)
    axes.plot(*scores.to_numpy().T, "o", color=BLUE, alpha=0.5, mew=0)
    ends = np.array([scores.min(axis=None), scores.max(axis=None)])
    axes.plot(ends, ends, **GUIDE)
    axes.set(xlabel=f"{measure.title}, met first", ylabel=f"{measure.title}, met second")
    return figure
