"""A study of several sessions: who came back, after how long, and what changed across each gap."""

from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd

from analysis.category.designed_sample import DesignedSample
from analysis.category.designs import between_arms, task_curves
from analysis.category.questions import across_gaps, gap_id, paired_maps, subspace_bears_on
from analysis.category.sample import ACCURACY
from analysis.page.blocks import Heading, Picture, Section, Table
from analysis.page.style import STRIPS, strips
from analysis.stats import simple
from analysis.stats.levels import need_three_at_each_level, pair_difference
from analysis.stats.statistic import Statistic, counted, some_of
from study.category.maps import RELATIONS
from study.design.gaps import length_in_words
from study.records.days import is_expected_back
from study.records.schema import Session

_DONE, _CUT_SHORT, _ABSENT, _EXPECTED = _FATES = (
    "Returned and finished",
    "Returned, did not finish",
    "Did not return",
    "Can still come",
)
_GROUPS = {
    "arm": "in the {} arm",
    "sign": "after beginning in the {} subspace",
    "relation": "in the {}-subspace group",
}


def across_the_gaps(sample: DesignedSample) -> Section:
    section, study = Section("Across the gap between sessions"), sample.study
    # Someone who is left out for any reason but being unfinished is no part of the sample.
    sessions = {
        each.participant.id: session
        for each in sample.scored
        if (session := each.participant.session) and session.days
        if not each.exclusion or each.left_out_for_accuracy or not each.participant.finished
    }
    for gap in range(1, study.n_sessions):
        if sessions:
            _who_returned(section, sample, sessions, gap)
            _how_long(section, sessions, gap)
        for task in (task for number, task in across_gaps(study) if number == gap):
            _change(section, sample, gap, task)
    return section


def _fate(session: Session, number: int) -> str:
    """What became of their session of this number. Empty if they never finished the one before."""
    expected = is_expected_back(session)
    is_over = session.status in ("waiting", "complete") or expected is not None
    finished = session.day - (not is_over)
    if finished >= number:
        return _DONE
    if session.day == number:
        return _CUT_SHORT
    if finished < number - 1:
        return ""
    return _EXPECTED if expected else _ABSENT


def _who_returned(
    section: Section, sample: DesignedSample, sessions: dict[str, Session], gap: int
) -> None:
    after = gap + 1
    fates = pd.Series({id: _fate(session, after) for id, session in sessions.items()})
    fates = fates[fates != ""]
    people = sample.everyone.loc[fates.index]
    section.add(Heading(f"Who came back for session {after}"))
    counts = pd.crosstab(people["condition"].rename("Cell"), fates)
    counts = counts.reindex(columns=_FATES, fill_value=0)
    counts.insert(0, f"Finished session {gap}", counts.sum(axis=1))
    section.add(Table(f"Session {after}, by cell", counts.reset_index()))
    if expected := (fates == _EXPECTED).sum():
        section.say(f"No rate here counts the {counted(expected, 'participant')} still to come.")
    returned = (fates[fates != _EXPECTED] == _DONE).astype(float)
    key, wording = f"returned_session{after}", f"{{:.1%}} went on to finish session {after}"
    context = f"Of those who finished session {gap}"
    section.find(key, "Returned", partial(simple.share, returned), wording, context=context)
    if returned.all():
        return
    lost = returned.index[returned == 0].tolist()
    fate = (
        "By include_unfinished, they count in the scores of the trials that they did, so earlier "
        "and later scores are of different people"
        if sample.rules.include_unfinished
        else "They are left out of all other results, those of earlier sessions too, which "
        "therefore describe only people who came back"
    )
    section.warn(
        f"{counted(len(lost), 'participant')} finished session {gap} but not session {after}. "
        f"{fate}.",
        for_paper=True,
    )
    section.say(f"They are: {some_of(lost)}.")
    factors = {"arm": [*sample.study.arms], "sign": [*sample.signs], "relation": [*RELATIONS]}
    # The trials of someone who stayed away do not tell what their later task would have been.
    people = people.assign(relation=[_relation(sample, name) for name in people["condition"]])
    for column, levels in factors.items():
        own = people[column].reindex(returned.index)
        for pair in combinations([level for level in levels if (own == level).any()], 2):
            first, second = (_GROUPS[column].format(level) for level in pair)
            section.find(
                "_".join([key, *pair]),
                f"Returned, {' − '.join(pair)}",
                partial(simple.share_difference, *(returned[own == level] for level in pair)),
                f"[More|Fewer] came back {first} than {second}, which may bias their comparison",
                f"The share who came back did not clearly differ {first} and {second}",
            )
    trials = sample.everyones_trials
    before = trials[trials["session"] <= gap].groupby("participant")["correct"].mean()
    before = before.reindex(returned.index)
    scores = np.column_stack([before.where(returned == flag) for flag in (1, 0)])
    section.find(
        f"{key}_accuracy",
        "Accuracy before the gap, returned − not",
        partial(_between, scores),
        "Those who came back had done [better|worse] than those who did not",
        "Those who came back had not done clearly better or worse than those who did not",
    )


def _relation(sample: DesignedSample, condition: str) -> str:
    maps = paired_maps(sample.study, sample.rules, sample.study.cell(condition))
    return sample.study.relation(maps) if len(maps) == 2 else ""


def _between(scores: np.ndarray) -> Statistic:
    need_three_at_each_level(scores)
    return pair_difference(scores)


def _how_long(section: Section, sessions: dict[str, Session], gap: int) -> None:
    days = {id: session.days[gap] for id, session in sessions.items() if session.day > gap}
    if lengths := [day.gap for day in days.values() if day.gap is not None]:
        least, middle, most = map(length_in_words, np.percentile(lengths, [0, 50, 100]))
        section.say(
            f"Session {gap + 1} began a median of {middle} after session {gap} ended (from {least} "
            f"to {most}).",
            for_paper=True,
        )
    if outside := [
        f"{id} ({'a wrong clock' if day.gap is None else length_in_words(day.gap)}: {day.override})"
        for id, day in days.items()
        if day.override
    ]:
        section.warn(f"Let in too early or too late, and not left out for it: {some_of(outside)}.")


def _change(section: Section, sample: DesignedSample, gap: int, task: int) -> None:
    key, what = gap_id(gap, task), "The change across the gap"
    if f"gap{gap}" not in sample.scores:
        return section.withhold(key, what, f"nobody has a trial of session {gap + 1}")
    change = sample.accuracy(task, f"gap{gap}")
    opening = (
        f"The change across the gap was accuracy in the first block of task {task} in session "
        f"{gap + 1}, less accuracy in its last block in session {gap}."
    )
    section.add(Heading(f"Task {task}, from session {gap} to session {gap + 1}", opening))
    section.say(opening)
    if change.count():
        cells = change.dropna().groupby(sample.people["condition"])
        caption = f"The change in task {task} across the gap, in each cell. {STRIPS}"
        section.add(Picture(key, caption, partial(strips, dict([*cells]), "Change in accuracy", 0)))
        before = sample.accuracy(task, f"before_gap{gap}").where(change.notna())
        for when, scores in (("before", before), ("after", before + change)):
            context = f"In the block {when} the gap"
            section.mean(f"{key}_{when}", context, scores, ACCURACY.on_average, context)
    sides = across_gaps(sample.study)[gap, task]
    if any(before.criterion for before, _ in sides):
        luck = f"session {gap} ended at a criterion, so its last block was good partly by luck"
        section.withhold(key, what, f"{luck}. Groups can still be compared")
    else:
        wording = f"Accuracy in task {task} [rose|fell|did not clearly change] across the gap"
        section.paired(key, what, change, wording)
    if any(phase.feedback for pair in sides for phase in pair):
        section.say(
            "One of those blocks had feedback, so learning within it is part of the change."
        )
    for pair in combinations(sample.signs, 2):
        names = [" or ".join(sample.signs[sign]) for sign in pair]
        section.between(
            "_".join([key, *pair]),
            f"{what}, {' − '.join(names)}",
            sample.split(change, "sign", pair),
            f"The change was higher for those who began with [{'|'.join(names)}]",
            f"The change did not clearly differ between those who began with {' and '.join(names)}",
            classical=sample.rules.classical,
        )
    if subspace_bears_on(sample.study, sample.rules, gap, task):
        section.between(
            f"{key}_subspace",
            f"{what}, same − different",
            sample.by_relation(change),
            "The change was [higher|lower] when the tasks shared a subspace",
            "The change did not clearly depend on the subspace",
            classical=sample.rules.classical,
        )
    between_arms(section, sample, key, what, change)
    section.add(*task_curves(sample, task, f"gap{gap}-curves-task{task}"))
