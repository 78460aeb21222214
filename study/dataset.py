"""The one reader of participants' records: a data folder, or a lab's own CSV."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from study.design import Study
from study.discovery import input_files, sibling, trial_files
from study.errors import InputError
from study.files import checksum
from study.journal import read_journal
from study.loading import load_study
from study.records import (
    Session,
    Withdrawal,
    id_key,
    participant_folders,
    paths_in,
    read_session,
    read_withdrawal,
)
from study.tables import read_answers, read_trials


@dataclass(frozen=True)
class Participant:
    id: str
    trials: pd.DataFrame
    answers: pd.DataFrame
    session: Session | None  # None for a bare CSV
    file: Path

    @property
    def origin(self) -> str:
        if self.session:
            return self.session.origin
        return self.trials["origin"].iloc[0] or "real"

    @property
    def finished(self) -> bool:
        """A bare CSV cannot say, and is taken as it is."""
        return self.session is None or self.session.status == "complete"

    @property
    def maps(self) -> dict[int, str]:
        """Each task's map, for the tasks that the participant reached."""
        return dict(zip(self.trials["task"].tolist(), self.trials["map"].tolist(), strict=True))


@dataclass(frozen=True)
class Dataset:
    path: Path
    study: Study
    participants: list[Participant]
    checksums: dict[str, str]  # of the trial files, by path within the data set
    passed_over: list[Path]  # other CSV files in the folder
    withdrawals: list[Withdrawal]  # Their trials are never read.

    @property
    def folder(self) -> Path:
        return self.path if self.path.is_dir() else self.path.parent

    def trials(self) -> pd.DataFrame:
        """Everyone's trials in one table."""
        return pd.concat([person.trials for person in self.participants], ignore_index=True)


def read_data(path: str | Path, study: str | Path | None = None) -> Dataset:
    """Read and check a data set. `study` is for CSVs that have no session.json beside them."""
    path = Path(path)
    files, passed_over = trial_files(path)
    notices = {sibling(file, "_withdrawal.json") for file in files}
    notices.update(paths_in(folder).withdrawal for folder in participant_folders(path).values())
    withdrawals = [found for notice in sorted(notices) if (found := read_withdrawal(notice))]
    files = [file for file in files if not sibling(file, "_withdrawal.json").exists()]
    if not files:
        raise InputError(f"Everyone in {path} has been withdrawn. Give another --data folder.")
    sessions = {file: session for file in files if (session := _session_beside(file))}
    design = _shared_study(sessions, study)
    people: dict[str, Participant] = {}
    for file in files:
        for person in _participants_in(file, design, sessions.get(file)):
            twin = people.setdefault(id_key(person.id), person)
            if twin is not person:
                raise InputError(
                    f"Participant {person.id} is in both {twin.file} and {file}. "
                    "Move one out of the data folder, or give one another ID."
                )
    if not people:
        raise InputError(f"{path} has a header but no trials. Check that it is the right file.")
    root = path if path.is_dir() else path.parent
    return Dataset(
        path,
        design,
        sorted(people.values(), key=lambda person: _natural_order(person.id)),
        {file.relative_to(root).as_posix(): checksum(file) for file in input_files(files)},
        passed_over,
        withdrawals,
    )


def _session_beside(file: Path) -> Session | None:
    if (journal := sibling(file, "_journal.jsonl")).exists():
        # While there is a journal the CSV may be behind, so the session is not yet complete.
        session = read_journal(journal).session
        session.status = "running" if session.status == "complete" else session.status
        return session
    stored = sibling(file, "_session.json")
    return read_session(stored) if stored.exists() else None


def _shared_study(sessions: dict[Path, Session], named: str | Path | None) -> Study:
    studies: dict[object, Study] = {file: session.study for file, session in sessions.items()}
    if named is not None:
        studies[f"--study {named}"] = load_study(named)
    if not studies:
        return load_study()
    (first_place, first), *others = studies.items()
    for place, other in others:
        if differences := first.differences(other):
            raise InputError(
                f"{first_place} and {place} are from studies that differ in: "
                f"{', '.join(differences)}. Keep each study's data in a folder of its own."
            )
    return first


def _participants_in(file: Path, study: Study, session: Session | None) -> Iterator[Participant]:
    torn = bool(session and session.status != "complete")
    trials = read_trials(file, study, may_be_torn=torn)
    answers = read_answers(sibling(file, "_questionnaire.csv"), may_be_torn=torn)
    ids = trials["participant"].unique().tolist()
    if session:
        for stranger in (name for name in ids if id_key(name) != id_key(session.participant)):
            raise InputError(
                f"{file} has rows of participant {stranger}, but its session.json is of "
                f"{session.participant}. Correct the one that is wrong."
            )
        # The session's spelling, since a spreadsheet turns 007 into 7.
        trials["participant"] = session.participant
        yield Participant(session.participant, trials, answers, session, file)
        return
    if len(ids) > 1 and len(answers):
        raise InputError(
            f"{sibling(file, '_questionnaire.csv')}: answers are read for one participant a "
            "file. Split both files by participant, or move this one elsewhere."
        )
    for name, rows in trials.groupby("participant", sort=False):
        yield Participant(name, rows.reset_index(drop=True), answers, None, file)


def _natural_order(name: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.casefold())
