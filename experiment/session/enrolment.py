"""Taking a participant's folder for a session, new or resumed, so that nobody else can."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from experiment.paradigm import sessions_of
from study.design.base import Cell, Study
from study.errors import InputError
from study.records.days import begin_day, check_on_time, day_in_a_booth, due_of, place_here
from study.records.journal import Record, recover, unfinished
from study.records.locks import LOCKS, folder_lock, is_running, participant_lock
from study.records.notices import Notices
from study.records.roster import (
    Place,
    booth_id,
    filled_cells,
    find_participant,
    next_cell,
    next_id,
    place_using,
    read_roster,
    study_to_join,
    write_index,
)
from study.records.schema import Day, Origin, RecordPaths, Session, records_in, timestamp, versions
from study.records.writer import RecordWriter


def new_session(study: Study, participant: str, origin: Origin, cell: Cell, booth: str) -> Session:
    started = None if origin == "simulated" else timestamp()
    return Session(
        participant=participant,
        origin=origin,
        condition=cell.name,
        booth=booth,
        seed=study.seed,
        started=started,
        days=[Day(started=started, booth=booth)] if study.n_sessions > 1 else [],
        versions=versions(),
        study=study,
    )


@dataclass(frozen=True)
class NewSession:
    data: Path
    study: Study
    origin: Origin
    participant: str | None = None  # None for the next free number
    booth: str = ""
    condition: str | None = None  # None for one of the emptiest cells

    def plan(self) -> Session:
        """Check the request, and choose what it left open. Nobody's files are changed."""
        return next(self.newcomers(read_roster(self.data)))

    def newcomers(self, roster: list[Place]) -> Iterator[Session]:
        """The session that was asked for, and then those that would follow it."""
        if self.participant is None:
            participant = next_id((name for place in roster for name in place.ids_used), self.booth)
        else:
            participant = booth_id(self.participant, self.booth)
            # Someone from booth A who is back in booth B must not begin afresh as B-A-001.
            if (back := place_using(roster, self.participant)) and back.due and back.booth:
                participant = back.participant
        if place := place_using(roster, participant):
            cure = "--resume to go on with an unfinished session"
            if place.due:
                cure = f"--session {place.due.session} for their next session"
            raise InputError(
                f"{place.paths.folder} exists, and is never overwritten. Give another "
                f"--participant, or add {cure}."
            )
        study = study_to_join(self.data, roster, self.study, self.origin).study
        taken = list(filled_cells(roster, self.booth or None).elements())
        while True:
            if self.condition is None:
                cell = next_cell(study, taken, self.booth)
            else:
                cell = study.cell(self.condition)
            yield new_session(study, participant, self.origin, cell, self.booth)
            taken.append(cell.name)
            participant = next_id([participant], self.booth)

    def lock(self) -> AbstractContextManager[None]:
        if not (self.data / LOCKS).exists():  # A refusal must not leave a new folder of locks.
            self.plan()
        return folder_lock(self.data)

    def notes(self) -> list[str]:
        """What has changed since the folder's last participant, and for whom."""
        return study_to_join(self.data, read_roster(self.data), self.study, self.origin).notes

    @contextmanager
    def open(self, copy_to: Path | None = None) -> Iterator[RecordWriter]:
        with ExitStack() as held:
            with self.lock():
                session = next(self.newcomers(roster := read_roster(self.data)))
                write_index(self.data, roster)
                _note_copy(session, copy_to)
                if session.days:
                    if copy_to:
                        with suppress(OSError):  # Its clock is about to be asked.
                            copy_to.mkdir(exist_ok=True)
                    session.days = [day_in_a_booth(self.data, self.booth, session.copy_to)]
                held.enter_context(participant_lock(self.data, session.participant))
                writer = RecordWriter.create(self.data, Record(session))
            yield writer


@dataclass(frozen=True)
class ResumedSession:
    data: Path
    participant: str

    def plan(self) -> Session:
        paths = find_participant(self.data, self.participant)
        if is_running(self.data, self.participant):
            raise InputError(f"{paths.folder} is open in another session. End that one first.")
        return self._checked(paths).session

    @contextmanager
    def open(self, copy_to: Path | None = None) -> Iterator[RecordWriter]:
        with participant_lock(self.data, self.participant):
            self._checked(paths := find_participant(self.data, self.participant))
            writer = RecordWriter.reopen(paths)
            if (session := writer.record.session).status != "waiting":
                for day in session.days[-1:]:  # It may have been begun in another booth.
                    day.places = [*day.places, place_here(self.data)]
            if copy_to:
                _note_copy(writer.record.session, copy_to)
                writer.add(writer.record.session)
            yield writer

    def _checked(self, paths: RecordPaths) -> Record:
        if Notices(records_in(self.data)).of(paths):
            raise InputError(f"{paths.folder} has been withdrawn. Start a session with a new ID.")
        record = recover(paths)
        session = record.session
        if session.in_a_browser:
            raise InputError(
                f"{paths.folder} was begun online. It goes on when they open their link again."
            )
        self._check_progress(paths, session)
        if not sessions_of(session.study.kind).follows_schedule(session.study, record):
            raise InputError(
                f"{paths.trials} does not follow this session's schedule, so it cannot be resumed. "
                "Restore the folder from a copy."
            )
        return record

    def _check_progress(self, paths: RecordPaths, session: Session) -> None:
        if session.status == "complete" and not unfinished(paths):
            raise InputError(f"{paths.folder} is complete. Leave out --resume, and use a new ID.")
        if session.status == "waiting":
            raise InputError(
                f"{session.participant} has finished session {session.day}. For the next, give "
                f"--session {session.day + 1} in place of --resume."
            )


@dataclass(frozen=True)
class NextSession(ResumedSession):
    """For someone who is back after a gap."""

    number: int
    booth: str = ""
    copy_to: Path | None = None
    override: str | None = None  # the reason for letting them begin too early or too late

    @contextmanager
    def open(self, copy_to: Path | None = None) -> Iterator[RecordWriter]:
        with super().open(copy_to) as writer:
            session = writer.record.session
            begin_day(session, len(writer.record.trials), self._day(session))
            writer.add(session)
            yield writer

    def _check_progress(self, paths: RecordPaths, session: Session) -> None:
        who, day, count = session.participant, session.day, session.study.n_sessions
        if self.number > count:
            has = f"{count} sessions" if count > 1 else "one session, as it has no gap phase"
            raise InputError(f"--session {self.number}: the study of {who} has {has}.")
        if session.status == "complete":
            raise InputError(f"{who} has done all {count} sessions. Check the ID.")
        if session.status != "waiting":
            where = f" in booth {booth}" if (booth := session.days[-1].booth) else ""
            raise InputError(
                f"Session {day} of {who} was begun{where}, and is not finished here. If it was "
                "finished elsewhere, `subspace collect` that folder into this one. Otherwise give "
                "--resume in place of --session."
            )
        if self.number != day + 1:
            raise InputError(f"{who} has finished session {day}. The next is --session {day + 1}.")
        self._day(session)

    def _day(self, session: Session) -> Day:
        copy = str(self.copy_to) if self.copy_to else session.copy_to
        day = day_in_a_booth(self.data, self.booth, copy)
        if (due := due_of(session, day.clock_ahead)) and due.standing != "due":
            if not self.override:
                check_on_time(session.participant, due)
            day.override = self.override
        return day


def _note_copy(session: Session, copy_to: Path | None) -> None:
    """The record names each copy before it is made, so that erasing can find them all."""
    if copy_to and session.copy_to != (place := str(copy_to.absolute())):
        session.earlier_copies += filter(None, [session.copy_to])
        session.copy_to = place
