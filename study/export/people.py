"""The tables that come from session.json, whatever the study."""

from collections.abc import Mapping, Sequence

import pandas as pd

from study.design.wording import DemographicQuestion
from study.export.contents import Column, Described, described
from study.reading.dataset import Dataset, Participant
from study.reading.delimited import column_name

ORIGIN = Column(
    "Where the data came from.",
    levels={
        "real": "A participant.",
        "pilot": "A trial run of the software or the procedure.",
        "simulated": "A computer model, and no person.",
    },
)
CONDITION = Column("The participant's cell of the design.")
_PARTICIPANTS = {
    "origin": ORIGIN,
    "status": Column(
        "How the session stood at export.",
        levels={
            "complete": "Finished.",
            "aborted": "Stopped, and not resumed.",
            "running": "Under way, or ended by a crash.",
        },
    ),
    "condition": CONDITION,
    "booth": Column("The booth in which the session ran."),
    "n_trials": Column("The number of trials recorded, misses included."),
    "model": Column("The model that played a simulated participant."),
}
_NOTES = {
    "started": Column("When the session began (ISO 8601, local time)."),
    "warnings": Column("Warnings and experimenters' notes about the session."),
}
_ARCHIVE_DEMOGRAPHICS = {"sex": "Sex, as recorded.", "hand": "Handedness, as recorded."}


def trials_with_origin(data: Dataset) -> pd.DataFrame:
    """A lab's CSV may have no origin column."""
    trials = data.trials()
    origins = {person.id: person.origin for person in data.participants}
    return trials.assign(origin=trials["participant"].map(origins))


def participants_table(
    people: Sequence[Participant],
    questions: Mapping[str, DemographicQuestion],
    *,
    private: bool,
) -> Described:
    """`private` adds what could identify someone: typed answers, notes and the time of testing."""
    columns = _PARTICIPANTS | (_NOTES if private else {})
    headings = {}
    for name in dict.fromkeys(n for p in people if p.session for n in p.session.demographics):
        if column := _demographic(name, questions.get(name), people, private):
            heading = column_name(name)
            while heading in (*columns, "participant", "participant_id", "original_id"):
                heading = f"answer_{heading}"
            headings[name], columns[heading] = heading, column
    rows = []
    for person in people:
        row = {"participant": person.id, "origin": person.origin, "n_trials": len(person.trials)}
        if session := person.session:
            row |= {name: getattr(session, name) for name in ("status", "condition", "booth")}
            row |= {"started": session.started, "warnings": "; ".join(session.warnings)}
            # A lab's own learner is named by its file, whose folder is nobody else's business.
            row["model"] = file_name(str(session.source.get("model", "")))
            row |= {heading: session.demographics.get(name) for name, heading in headings.items()}
        else:
            row["condition"] = person.trials["condition"].iloc[0]
        rows.append(row)
    return described("One row a participant.", rows, columns)


def _demographic(
    name: str,
    question: DemographicQuestion | None,
    people: Sequence[Participant],
    private: bool,
) -> Column | None:
    """None for typed text that is to be left out."""
    text = question.text if question else _ARCHIVE_DEMOGRAPHICS.get(name, name)
    if question and question.range:
        return Column(text, units="year" if name.lower() == "age" else "")
    if question.options if question else name in _ARCHIVE_DEMOGRAPHICS:
        given = {str(p.session.demographics.get(name, "")) for p in people if p.session} - {""}
        options = [*(question.options if question else ()), *sorted(given)]
        return Column(text, levels={option: option for option in options})
    return Column(text) if private else None


def interruptions_table(people: Sequence[Participant], *, private: bool) -> Described:
    columns = {
        "interruption": Column("Counts the participant's interruptions from 1."),
        "after_trial": Column("The order of the last trial before it, if that is known."),
    }
    if private:  # A reason can quote an experimenter's note or an error with a path in it.
        columns |= {"reason": Column("What happened."), "time": Column("When it was recorded.")}
    rows = [
        {"participant": person.id, "interruption": number, **each.model_dump()}
        for person in people
        if person.session
        for number, each in enumerate(person.session.interruptions, 1)
    ]
    return described("One row for each pause, stop or crash.", rows, columns)


def file_name(path: str) -> str:
    """The last part of a path from any system."""
    return path.replace("\\", "/").rpartition("/")[2]
