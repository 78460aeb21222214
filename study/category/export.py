"""The contents of an export of a category study."""

import re
from dataclasses import replace

import pandas as pd

from study.category.coding import strategies_offered
from study.category.design import CategoryStudy
from study.category.observed_design import ObservedStudy
from study.category.rows import feature_columns, further_columns
from study.export.allowed import WITHHELD
from study.export.contents import Column, Contents, Described, described, yes_or_no
from study.export.people import contents_of
from study.reading.dataset import Dataset
from study.records.schema import OF_STRATEGY

_TASK = Column("The task, counted from 1. A retest keeps its task's number.")
_OPTIONS = {"1": "Option 1.", "2": "Option 2."}
_COLUMNS = {  # A design can say more of some.
    "task": Column("The task."),
    "trial": Column("The trial's number, which no other of its task has."),
    "choice": Column("The option chosen. Missing on a miss.", levels=_OPTIONS),
    "outcome": Column("The right answer. Missing where there was none.", levels=_OPTIONS),
    "block": Column("The block, as the lab's files number it."),
    "feedback": yes_or_no("Whether the participant was told the outcome."),
    "correct": yes_or_no(
        "Whether the choice was the outcome. Missing if either is.", "Correct.", "Incorrect."
    ),
}


def category_contents(data: Dataset) -> Contents:
    if isinstance(data.study, ObservedStudy):
        return _with_no_design(data)
    summary = (
        f"Each trial shows {data.study.stimuli.in_words}, and the participant predicts which "
        "outcome follows. A map gives the probability of each outcome for each stimulus."
    )
    if data.study.rewards:
        summary = "On each trial the participant chooses an option, which pays a reward."
    others = {"questionnaire": _questionnaire(data), "breaks": _breaks(data)}
    return contents_of(data, summary, _trial_columns(data.study), others)


_OF_ANY_CHOICE = {
    "session": "The session, counted from 1.",
    "stimulus": "The name of the stimulus.",
    "options": "How many options were on offer.",
    "itemN": "What was on offer as option {}.",
    "reward": "What the chosen option paid.",
    "rewardN": "What option {} was shown to pay.",
    "worthN": "What option {} was worth, which the participant was not shown.",
    "feedback_shown": "1 if the participant was told that they were right, and 0 if wrong.",
    "deadline": "The time allowed for the choice.",
    "choice_watched": "The option that the participant saw someone else choose.",
}


def _with_no_design(data: Dataset[ObservedStudy]) -> Contents:
    features = data.study.features
    columns = {name: c for name, c in _COLUMNS.items() if name in data.participants[0].trials}
    columns |= {"phase": Column("The phase of the session."), "condition": Column("The condition.")}
    for each in features:
        columns[each.column] = Column(
            f"A feature of the stimulus ({each.name}), from {each.low:g} to {each.high:g}."
        )
    trials = data.participants[0].trials
    for name in (name for name in trials if name not in data.log.others):
        if about := _OF_ANY_CHOICE.get(re.sub(r"\d", "N", name)):
            columns[name] = Column(about.format(name[-1]), "s" if name == "deadline" else "")
    if "options" in trials:
        columns["choice"] = Column("The option chosen, from 1. Missing on a miss.")
        columns["outcome"] = Column("The right answer, from 1. Missing where none is known.")
    if data.study.reward_range:
        columns["outcome"] = Column("The best option, which was not shown. Missing if none was.")
        columns["feedback"] = yes_or_no("Whether the participant was shown a reward.")
    summary = "On each trial the participant chooses between "
    summary += "several answers" if "options" in trials else "two answers"
    if features:
        summary += f" to a stimulus, whose features are: {', '.join(f.name for f in features)}"
    summary += ", and may be rewarded." if data.study.reward_range else "."
    contents = contents_of(data, summary, columns, {})
    people = contents.participants
    if any(person.trials["condition"].nunique() > 1 for person in data.participants):
        own = {name: column for name, column in people.columns.items() if name != "condition"}
        people = described(people.description, people.rows, own)
    return replace(contents, participants=people)


def _trial_columns(study: CategoryStudy) -> dict[str, Column]:
    one_set_of_keys = "keys" not in study.counterbalance and study.answer_keys == study.keys.options
    options = {}
    for n in range(study.most_places):
        own = (name for task in study.tasks for name in task.options[n : n + 1])
        names = f"item{n + 1}" if study.has_items else " or ".join(dict.fromkeys(own))
        has_key = one_set_of_keys and n < len(study.keys.options)
        options[str(n + 1)] = f"{names} (key {study.keys.options[n]})" if has_key else names
    maps = {
        name: f"A {m.kind} map on the {m.subspace} subspace." if m.subspace else f"A {m.kind} map."
        for name, m in study.maps.items()
    }
    columns = {
        "task": _TASK,
        "map": Column("The reward map that decided the outcome.", levels=maps),
        "trial": Column("The trial, counted from 1 within its task."),
        **feature_columns(study.stimuli),
        "choice": Column("The option chosen. Missing if none was.", levels=options),
        "outcome": Column("The option that came about.", levels=options),
        "block": Column("The block, counted from 1 within its task."),
        "p_option1": Column("The probability of option 1 for this stimulus."),
        "retest": yes_or_no(
            "Whether the task had been learnt in an earlier phase.", "A retest.", "First learning."
        ),
        "cued_task": Column("The task that the participant was shown this trial as."),
    }
    if study.rewards:
        columns["outcome"] = Column("The best option. Missing if all were alike.", levels=options)
        columns["feedback"] = yes_or_no("Whether the participant was shown a reward.")
        columns["p_option1"] = Column("Empty, since options have a worth instead.")
    return _COLUMNS | columns | further_columns(study)


def _questionnaire(data: Dataset[CategoryStudy]) -> Described:
    wording = data.study.questionnaire
    rows = pd.concat([p.answers.assign(participant=p.id) for p in data.participants])
    rows = rows[rows["question"].isin(OF_STRATEGY)].copy()
    withheld = rows["answer"] == WITHHELD
    rows["answer"] = rows["answer"].mask(withheld, "").where(rows["mark"].isna(), rows["mark"])
    rows = rows[(rows["question"] != "description") | (rows["answer"] != "")]
    strategies = " ".join(f"{name}: {text}" for name, text in strategies_offered(data).items())
    columns = {
        "task": _TASK,
        "question": Column(
            "What was asked.",
            levels={
                "description": wording.description,
                "strategy": wording.strategy,
                "timeline": wording.timeline,
                "declared": "Whether the experimenters judged that the rule had been described.",
            },
        ),
        "answer": Column(
            f"Typed text, a timeline mark from 0 ({wording.timeline_ends[0]}) to 100 "
            f"({wording.timeline_ends[1]}), or a strategy's name. {strategies}"
        ),
        "correct": yes_or_no("Whether it was the map's own strategy."),
        "shown_order": Column("The strategies in the order in which they were listed."),
        "valid": yes_or_no("Whether the question was put as intended."),
    }
    if data.study.n_sessions > 1:
        columns["phase"] = Column("The phase of the study in which it was asked.")
    return described("One row an answer about the strategy used in a task.", rows, columns)


def _breaks(data: Dataset[CategoryStudy]) -> Described:
    rows = [
        {"participant": person.id, **each.model_dump()}
        for person in data.participants
        if person.session
        for each in person.session.breaks
    ]
    columns = {
        "task": _TASK,
        "after_block": Column("The block that the break followed."),
        "seconds": Column("How long the break lasted, if that is known.", "s"),
    }
    return described("One row for each break between blocks.", rows, columns)
