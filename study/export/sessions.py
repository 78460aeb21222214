"""What an export adds for a study of several sessions."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from study.export.contents import SESSION, Column, Described, described
from study.reading.dataset import Dataset, Participant

_OF_A_SESSION = {
    "session": SESSION,
    "after_trial": Column("The order of the last trial before it."),
    "onset": Column("When it began, on the clock of the trials, which runs on between.", "s"),
    "gap": Column("From the end of the session before.", "s"),
}


def by_session(data: Dataset, tables: Mapping[str, Described]) -> dict[str, Described]:
    """The tables with the session of each row, and one more, of the sessions themselves."""
    if data.study.n_sessions == 1:
        return dict(tables)
    people, found = {person.id: person for person in data.participants}, {}
    for name, table in tables.items():
        rows = table.rows.to_dict("records")
        numbers = [_session_of(row, people[row["participant"]], data) for row in rows]
        columns = {**table.columns, "session": SESSION}
        found[name] = replace(table, rows=table.rows.assign(session=numbers), columns=columns)
    begun = [
        {"participant": person.id, "session": number, **day.model_dump(include={*_OF_A_SESSION})}
        for person in data.participants
        for number, day in enumerate(person.session.days if person.session else (), 1)
    ]
    return found | {"sessions": described("One row for each session begun.", begun, _OF_A_SESSION)}


def _session_of(row: Mapping[Any, Any], person: Participant, data: Dataset) -> int:
    trials, session = person.trials, person.session
    if "after_block" in row:
        before = (trials["task"] == row["task"]) & (trials["block"] == row["after_block"])
        return int(next(iter(trials["session"][before]), 1))
    if session and "interruption" in row:
        return session.interruptions[row["interruption"] - 1].session
    cell = data.study.cell(session.condition) if session else data.study.cells[0]
    return data.study.session_numbers(cell).get(row.get("phase", ""), 1)
