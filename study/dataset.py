"""The one reader of participants' records: a data folder, or a lab's own CSV."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from study.common import BaseStudy
from study.design import Study
from study.discovery import input_files, sibling, trial_files
from study.errors import InputError
from study.files import checksum
from study.journal import read_journal
from study.klein.design import KleinStudy
from study.klein.table import check_whole, read_klein_trials
from study.loading import AnyStudy, load_study, not_for_klein
from study.records import (
    AnySession,
    BaseSession,
    KleinSession,
    Session,
    Withdrawal,
    all_folders,
    id_key,
    paths_in,
    read_session,
    read_withdrawal,
)
from study.tables import read_answers, read_trials


@dataclass(frozen=True)
class BaseParticipant:
    id: str
    trials: pd.DataFrame
    answers: pd.DataFrame
    session: BaseSession | None  # None for a bare CSV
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


@dataclass(frozen=True)
class Participant(BaseParticipant):
    session: Session | None

    @property
    def maps(self) -> dict[int, str]:
        """Each task's map, for the tasks that the participant reached."""
        return dict(zip(self.trials["task"].tolist(), self.trials["map"].tolist(), strict=True))


@dataclass(frozen=True)
class KleinParticipant(BaseParticipant):
    session: KleinSession | None


@dataclass(frozen=True)
class BaseDataset:
    path: Path
    study: BaseStudy
    participants: Sequence[BaseParticipant]
    checksums: dict[str, str]  # of the trial files, by path within the data set
    passed_over: list[Path]  # other CSV files in the folder
    withdrawals: list[Withdrawal]  # Their trials are never read.

    @property
    def folder(self) -> Path:
        return self.path if self.path.is_dir() else self.path.parent

    @cached_property
    def has_real_people(self) -> bool:
        return any(person.origin == "real" for person in self.participants)

    def trials(self) -> pd.DataFrame:
        """Everyone's trials in one table."""
        return pd.concat([person.trials for person in self.participants], ignore_index=True)


@dataclass(frozen=True)
class Dataset(BaseDataset):
    study: Study
    participants: list[Participant]


@dataclass(frozen=True)
class KleinDataset(BaseDataset):
    study: KleinStudy
    participants: list[KleinParticipant]


def read_data(path: str | Path, study: str | Path | AnyStudy | None = None) -> Dataset:
    """As `read_any_data`, for work that means nothing in a Klein study."""
    if isinstance(data := read_any_data(path, study), KleinDataset):
        raise not_for_klein(f"{path} holds a Klein study's data")
    return data


def read_any_data(
    path: str | Path, study: str | Path | AnyStudy | None = None
) -> Dataset | KleinDataset:
    """Read and check a data set. `study` is for CSVs that have no session.json beside them."""
    path = Path(path)
    files, passed_over = trial_files(path)
    notices = {sibling(file, "_withdrawal.json") for file in files}
    notices.update(paths_in(folder).withdrawal for folder in all_folders(path))
    withdrawals = [found for notice in sorted(notices) if (found := read_withdrawal(notice))]
    files = [file for file in files if not sibling(file, "_withdrawal.json").exists()]
    if not files:
        raise InputError(f"Everyone in {path} has been withdrawn. Give another --data folder.")
    sessions = {file: session for file in files if (session := _session_beside(file))}
    design = _shared_study(sessions, study)
    people: dict[str, Any] = {}  # all of the kind that goes with the study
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
    in_order = sorted(people.values(), key=lambda person: _natural_order(person.id))
    checksums = {file.relative_to(root).as_posix(): checksum(file) for file in input_files(files)}
    if isinstance(design, KleinStudy):
        return KleinDataset(path, design, in_order, checksums, passed_over, withdrawals)
    return Dataset(path, design, in_order, checksums, passed_over, withdrawals)


def _session_beside(file: Path) -> AnySession | None:
    if (journal := sibling(file, "_journal.jsonl")).exists():
        # While there is a journal the CSV may be behind, so the session is not yet complete.
        session = read_journal(journal).session
        session.status = "running" if session.status == "complete" else session.status
        return session
    stored = sibling(file, "_session.json")
    return read_session(stored) if stored.exists() else None


def _shared_study(
    sessions: dict[Path, AnySession], named: str | Path | AnyStudy | None
) -> AnyStudy:
    studies: dict[object, AnyStudy] = {file: session.study for file, session in sessions.items()}
    if isinstance(named, Study | KleinStudy):
        studies[f"the study {named.name}"] = named
    elif named is not None:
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


def _participants_in(
    file: Path, study: AnyStudy, session: AnySession | None
) -> Iterator[BaseParticipant]:
    torn = bool(session and session.status != "complete")
    kind: Any  # the class of participant that goes with the study, and so with the session
    if isinstance(study, KleinStudy):
        kind, trials = KleinParticipant, read_klein_trials(file, study, may_be_torn=torn)
        if session and not torn:
            check_whole(file, trials, study)
    else:
        kind, trials = Participant, read_trials(file, study, may_be_torn=torn)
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
        yield kind(session.participant, trials, answers, session, file)
        return
    if len(ids) > 1 and len(answers):
        raise InputError(
            f"{sibling(file, '_questionnaire.csv')}: answers are read for one participant a "
            "file. Split both files by participant, or move this one elsewhere."
        )
    for name, rows in trials.groupby("participant", sort=False):
        yield kind(name, rows.reset_index(drop=True), answers, None, file)


def _natural_order(name: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.casefold())
