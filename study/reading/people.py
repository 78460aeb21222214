"""Step 5 of reading: tables of trials as people, each with their answers and their session."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from study.csv_text import as_typed
from study.design.base import Study
from study.errors import InputError
from study.formats import format_of
from study.reading.cells import FLAG, TASK_NUMBER, known_names
from study.reading.dataset import Participant
from study.reading.delimited import read_sheet
from study.reading.discovery import sibling
from study.reading.labels import natural_order
from study.reading.numbers import parse_numbers
from study.reading.sheet import Sheet
from study.reading.table import Table
from study.records.schema import OF_STRATEGY, Session, id_key

_OF_AN_ANSWER = ("task", "question", "answer")


def people_in(
    tables: Iterable[Table], study: Study, sessions: Mapping[Path, Session]
) -> Iterator[Participant]:
    for table in tables:
        if session := sessions.get(table.path):
            yield _of_session(table, session, study)
        else:
            yield from _of_own_file(table)


def _of_session(table: Table, session: Session, study: Study) -> Participant:
    file, trials, finished = table.path, table.trials, session.status == "complete"
    answers = read_answers(sibling(file, "_questionnaire.csv"), may_be_torn=not finished)
    for name in (names := [*trials["participant"].unique()]):
        if id_key(name) != id_key(session.participant):
            raise InputError(
                f"{file} has rows of participant {name}, but its session.json is of "
                f"{session.participant}. Correct the one that is wrong."
            )
    if names != [session.participant]:  # A spreadsheet turns 007 into 7.
        trials["participant"] = session.participant
    if finished:
        format_of(study.kind).check_finished(trials, study, file)
    return Participant(session.participant, trials, answers, session, file)


def _of_own_file(table: Table) -> Iterator[Participant]:
    answers = read_answers(questionnaire := sibling(table.path, "_questionnaire.csv"))
    if len(answers) and table.trials["participant"].nunique() > 1:
        raise InputError(
            f"{questionnaire}: answers are read for one participant a file. Split both files by "
            "participant, or move this one elsewhere."
        )
    for name, rows in table.trials.groupby("participant", sort=False):
        file = table.files.get(name, table.path)
        yield Participant(name, rows.reset_index(drop=True), answers, None, file)


def read_answers(path: Path, *, may_be_torn: bool = False) -> pd.DataFrame:
    """A questionnaire file. `mark` holds the timeline's answer as a number.

    The task of a survey's answers is 0.
    """
    if not path.exists():
        path = path.with_suffix(".xlsx")
    if path.exists():
        sheet = read_sheet(path, _OF_AN_ANSWER, may_be_torn=may_be_torn)
    else:
        sheet = Sheet(path, dict.fromkeys(_OF_AN_ANSWER, ()), [])
    people = [id_key(name) for name in sheet.text("participant")]
    strangers = np.array([name != people[0] for name in people], bool)
    sheet.refuse_cells("participant", strangers, "the same throughout: one participant a file")
    own = [name for name in dict.fromkeys(sheet.text("question")) if "." in name]
    questions = known_names(sheet, "question", [*OF_STRATEGY, *own])
    tasks = sheet.whole_numbers("task", *TASK_NUMBER, optional=True)
    sheet.refuse_cells("task", np.isnan(tasks) & ~np.isin(questions, own), TASK_NUMBER[2])
    # R writes NA into every empty cell, and a spreadsheet may pad a code with spaces.
    answers = [
        a if q == "description" or q in own else "" if a == "NA" else a.strip()
        for q, a in zip(questions, map(as_typed, sheet.columns["answer"]), strict=True)
    ]
    shown_order = ["" if cell == "NA" else cell for cell in sheet.text("shown_order")]
    marks = np.where(questions == "timeline", parse_numbers(answers), np.nan)
    sheet.refuse_cells("answer", (marks < 0) | (marks > 100), "a timeline mark from 0 to 100")
    return pd.DataFrame(
        {
            "task": np.nan_to_num(tasks).astype(int),
            "phase": pd.Series(sheet.text("phase"), dtype=object),
            "question": pd.Series(questions, dtype=object),
            "answer": pd.Series(answers, dtype=object),
            "mark": marks,
            "correct": sheet.whole_numbers("correct", *FLAG, optional=True),
            "valid": sheet.whole_numbers("valid", *FLAG, optional=True) != 0,
            "shown_order": pd.Series(shown_order, dtype=object),
        }
    )


def in_order(people: Iterable[Participant], path: Path) -> list[Participant]:
    by_id: dict[str, Participant] = {}
    for person in people:
        if (twin := by_id.setdefault(id_key(person.id), person)) is not person:
            raise InputError(
                f"Participant {person.id} is in both {twin.file} and {person.file}. "
                "Move one out of the data folder, or give one another ID."
            )
    if not by_id:
        raise InputError(f"{path} has a header but no trials. Check that it is the right file.")
    return sorted(by_id.values(), key=lambda person: natural_order(person.id))
