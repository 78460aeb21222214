"""The tables and columns that an export of any study has."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from study.design.changes import named
from study.design.surveys import ChoiceItem, Item, NumberItem, SliderItem
from study.export.allowed import WITHHELD
from study.export.contents import Column, Contents, Described, described, yes_or_no
from study.export.sessions import by_session
from study.paradigm import records_of
from study.reading.dataset import Dataset, Participant
from study.reading.sheet import column_name
from study.reading.surveys import answer_labels, any_of, quiz_answers, spellings, survey_answers
from study.records.schema import Session
from study.records.versions import Version, task_changes

_ORIGIN = Column(
    "Where the data came from.",
    levels={
        "real": "A participant.",
        "online": "A participant who took part in their own browser.",
        "pilot": "A trial run of the software or the procedure.",
        "simulated": "A computer model, and no person.",
    },
)
_CONDITION = Column("The participant's cell of the design.")
_PARTICIPANTS = {
    "origin": _ORIGIN,
    "status": Column(
        "How the session stood at export.",
        levels={
            "complete": "Finished.",
            "aborted": "Stopped, and not resumed.",
            "waiting": "Finished one session, and has not come back for the next.",
            "running": "Under way, or ended by a crash.",
        },
    ),
    "condition": _CONDITION,
    "design_version": Column("The version of the design, which was changed half-way."),
    "booth": Column("The booth in which the session ran."),
    "n_trials": Column("The number of trials recorded, misses included."),
    "model": Column("The model that played a simulated participant."),
}
_TRIALS = {
    "order": Column("The trial's place in the whole session."),
    "phase": Column("The name of the study's phase."),
    "condition": _CONDITION,
    "rt": Column("From the stimulus appearing to the key press.", "s"),
    "dropped_frames": Column("Frames that came late since the previous trial's feedback."),
    "origin": _ORIGIN,
} | {
    f"{screen}_onset": Column(f"When the {screen} appeared, on the session's clock.", "s")
    for screen in ("fixation", "stimulus", "confirmation", "feedback")
}
_NOTES = {
    "started": Column("When the session began (ISO 8601, local time)."),
    "warnings": Column("Warnings and experimenters' notes about the session."),
}
_WINNINGS = {
    "points": Column("The points won over the whole session."),
    "bonus": Column("The money that those points earn."),
}
_PHASE = Column("The phase of the study in which it was asked.")
_QUIZ = {
    "phase": _PHASE,
    "attempt": Column("The attempt at the quiz, counted from 1."),
    "question": Column("The quiz's name, and the question's place in it."),
    "answer": Column("The option that was chosen, as it was worded."),
    "correct": yes_or_no("Whether it was right."),
}
STANDARD_COLUMNS = (*_PARTICIPANTS, *_NOTES)  # of the participants' table
_ARCHIVE_DEMOGRAPHICS = {"sex": "Sex, as recorded.", "hand": "Handedness, as recorded."}


def contents_of(
    data: Dataset, summary: str, columns: dict[str, Column], others: dict[str, Described]
) -> Contents:
    """`data` have been through the allow-list.

    `columns` are the paradigm's own, and `others` its further tables.
    """
    study, people, trials = data.study, data.participants, data.trials()
    # A lab's CSV may have no origin column.
    trials["origin"] = trials["participant"].map({person.id: person.origin for person in people})
    columns = columns | {
        ours: Column(f"The column {theirs} of the lab's files.")
        for ours, theirs in data.log.others.items()
    }
    known = {name: column for name, column in _TRIALS.items() if name in trials} | columns
    first = [name for name in records_of(study.kind).row._fields[:-1] if name in known]
    in_order = {name: known[name] for name in (*first, *columns, "origin")}
    return Contents(
        study.name,
        summary,
        {"study": study.shareable()}
        | {f"study-version-{v.number}": v.study.shareable() for v in _versions(data)},
        participants_table(data),
        described("One row a trial, in the order shown.", trials, in_order),
        by_session(
            data, others | _survey_tables(data) | {"interruptions": _interruptions_table(people)}
        ),
        data.withdrawals,
    )


def _versions(data: Dataset) -> list[Version]:
    return data.versions if len(data.versions) > 1 else []


def _how_it_differs(version: Version, data: Dataset) -> str:
    changes = task_changes(data.study, version.study)
    return f"Differs in {named([each.key for each in changes])}." if changes else "As described."


def participants_table(data: Dataset) -> Described:
    people, study = data.participants, data.study
    versions = {id: each.number for each in _versions(data) for id in each.participants}
    winnings, headings = records_of(study.kind).winnings, {}
    columns = _PARTICIPANTS | _NOTES | {name: _WINNINGS[name] for name in winnings(study, [])}
    if versions:
        levels = {str(each.number): _how_it_differs(each, data) for each in data.versions}
        columns["design_version"] = replace(columns["design_version"], levels=levels)
    sessions = [person.session for person in people if person.session]
    for name in dict.fromkeys(name for session in sessions for name in session.demographics):
        heading = column_name(name).replace(".", "_")
        while heading in (*columns, "participant", "participant_id", "original_id"):
            heading = f"answer_{heading}"
        headings[name], columns[heading] = heading, _demographic(name, sessions)
    rows = []
    for person in people:
        row = {"participant": person.id, "origin": person.origin, "n_trials": len(person.trials)}
        row |= winnings(study, person.trials.itertuples())
        if session := person.session:
            row |= {name: getattr(session, name) for name in ("status", "condition", "booth")}
            row["started"] = None if WITHHELD in (session.started or "") else session.started
            row["warnings"] = "; ".join(session.warnings)
            row["design_version"] = versions.get(person.id)
            row["model"] = session.source.get("model")
            row |= {heading: session.demographics.get(name) for name, heading in headings.items()}
        else:
            row["condition"] = person.trials["condition"].iloc[0]
        rows.append(row)
    return described("One row a participant.", rows, columns)


def _demographic(name: str, sessions: Sequence[Session]) -> Column:
    """As it was put in the sessions of those whose answers are here."""
    asked, _, phase = name.partition(".")  # Later answers are stored as question.phase.
    answers = [s.demographics[name] for s in sessions if s.demographics.get(name, "") != ""]
    questions = [
        s.study.demographics[asked]
        for s in sessions
        if name in s.demographics and asked in s.study.demographics
    ]
    text = any_of(each.text for each in questions) or _ARCHIVE_DEMOGRAPHICS.get(name, name)
    if phase and questions:
        text += f" (Again, in {phase}.)"
    if all(isinstance(answer, int) for answer in answers):
        return Column(text, units="year" if name.lower() == "age" else "")
    options = spellings(each.options for each in questions)
    # No list of levels may repeat what somebody typed.
    return Column(text, levels=options if {*answers} <= {*options} else {})


def _interruptions_table(people: Sequence[Participant]) -> Described:
    columns = {
        "interruption": Column("Counts the participant's interruptions from 1."),
        "after_trial": Column("The order of the last trial before it, if that is known."),
        "reason": Column("What happened."),
        "time": Column("When it was recorded."),
    }
    rows = [
        {"participant": person.id, "interruption": number, **each.model_dump()}
        | {"reason": "" if each.reason == WITHHELD else each.reason}
        for person in people
        if person.session
        for number, each in enumerate(person.session.interruptions, 1)
    ]
    return described("One row for each pause, stop or crash.", rows, columns)


def _item_column(item: Item) -> Column:
    if isinstance(item, ChoiceItem):
        return Column(item.text, levels=answer_labels(item))
    if isinstance(item, SliderItem):
        return Column(f"{item.text} From 0 ({item.ends[0]}) to 100 ({item.ends[1]}).")
    if isinstance(item, NumberItem):
        return Column(f"{item.text} A number from {item.range[0]} to {item.range[1]}.")
    return Column(item.text)


def _survey_tables(data: Dataset) -> dict[str, Described]:
    """The answers to a lab's own questionnaires, with a column a question, and to its quizzes."""
    tables = {}
    answers, items = survey_answers(data.participants, data.study)
    answers = answers[answers["answer"] != WITHHELD]
    if len(answers):
        headings = {name: name.replace(".", "_").replace("-", "_") for name in items}
        columns = {"phase": _PHASE} | {headings[name]: _item_column(items[name]) for name in items}
        rows: dict[tuple[str, str], dict[str, object]] = {}
        for each in answers.itertuples():
            keys = {"participant": each.participant, "phase": each.phase}
            row = rows.setdefault((each.participant, each.phase), keys)
            row[headings[each.question]] = each.answer if pd.isna(each.number) else each.number
        tables["surveys"] = described(
            "One row each time a survey was given.", [*rows.values()], columns
        )
    if len(quiz := quiz_answers(data.participants)):
        tables["quiz"] = described("One row an answer in a quiz on the instructions.", quiz, _QUIZ)
    return tables
