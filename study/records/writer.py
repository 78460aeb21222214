"""The one writer of participants' records: real, piloted, simulated or imported."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Self

from study.csv_text import csv_bytes
from study.files import (
    append_to_file,
    clear_drafts,
    holds,
    place_for_edited,
    remove,
    replace_file,
    sync_folder,
)
from study.records import schema
from study.records.journal import Entry, Journal, Record, edited_files, journal_bytes, recover
from study.staging import check_replaceable, staged

Files = dict[str, bytes]  # by name


class RecordWriter:
    """Keeps a participant's folder up to date.

    A durable writer's `add` returns once the entry is in the journal, and raises only if it is
    not. The CSVs and session.json follow, and catch up later if something has them locked.
    Without `durable`, for data that can simply be made again, files are written by `finish`.
    """

    def __init__(self, paths: schema.RecordPaths, record: Record, *, durable: bool) -> None:
        self.paths, self.record, self.durable = paths, record, durable
        self.on_change: Callable[[Files], None] = lambda files: None
        self._journal = Journal(paths.journal, record.session.study.kind) if durable else None
        self._contents = record.contents(paths)
        self._written: dict[Path, bytes] = {}

    @classmethod
    def create(cls, data: Path, record: Record, *, durable: bool = True) -> Self:
        """The caller holds the folder's lock, and has checked that the ID is free."""
        participant = record.session.participant
        paths = schema.record_paths(data, participant)
        if not durable:
            paths.folder.mkdir(parents=True)
            return cls(paths, record, durable=False)
        with staged(data) as scratch:  # The folder appears whole, or not at all.
            draft = schema.record_paths(scratch, participant)
            check_replaceable([paths.folder], lambda file: False)
            draft.folder.mkdir()
            _start_journal(draft, record)
            for path, content in record.contents(draft).items():
                replace_file(path, content, durable=True)
        sync_folder(data)
        writer = cls(paths, record, durable=True)
        writer._written = dict(writer._contents)
        return writer

    @classmethod
    def reopen(cls, paths: schema.RecordPaths) -> Self:
        """Go on with an unfinished session. A file that someone has edited is kept aside."""
        record = recover(paths)
        clear_drafts(paths.folder)
        edited, written = edited_files(paths, record), {}
        for path, content in record.contents(paths).items():
            with suppress(OSError):  # If it is locked, it catches up later.
                if path.exists() and path not in edited:
                    written[path] = path.read_bytes()
                if _may_write(path, paths, record):
                    replace_keeping_edits(path, content, written.get(path))
                    written[path] = content
        _start_journal(paths, record)
        writer = cls(paths, record, durable=True)
        writer._written = written
        return writer

    def add(self, entry: Entry, triggers: list[float] | None = None) -> None:
        """A trial, an answer, or the session after a change to it.

        `triggers` are those that the session has gained since the last entry. They go first, so
        that no trial is without them, and reach session.json with its next change.
        """
        if self._journal:
            self._journal.add([triggers, entry] if triggers else [entry])
        if isinstance(entry, schema.Session):
            self._contents[self.paths.session] = schema.json_bytes(entry)
        elif isinstance(entry, schema.AnswerRow):
            self.record.answers.append(entry)
            self._contents[self.paths.answers] += csv_bytes([entry])
        else:
            self.record.trials.append(entry)
            self._contents[self.paths.trials] += csv_bytes([entry])
        if self._journal:
            self._catch_up()

    def correct(self, place: int, answer: schema.AnswerRow) -> None:
        """Replace an answer. The journal is replaced whole, so it holds one or the other."""
        answers = [*self.record.answers[:place], answer, *self.record.answers[place + 1 :]]
        _start_journal(self.paths, replace(self.record, answers=answers))
        self._journal = Journal(self.paths.journal, self.record.session.study.kind)
        self.record.answers[place] = answer
        self._contents[self.paths.answers] = self.record.contents(self.paths)[self.paths.answers]
        self._catch_up()

    def withdraw(self, notice: schema.Withdrawal) -> None:
        """The notice joins the files, so that it reaches the copy too."""
        self._contents[self.paths.withdrawal] = schema.json_bytes(notice)
        replace_file(self.paths.withdrawal, schema.json_bytes(notice), durable=True)

    def files(self) -> Files:
        return {path.name: content for path, content in self._contents.items()}

    def finish(self) -> None:
        """Write the three files in full, session.json last, and drop the journal.

        Between two sessions it stays, since that is when a spreadsheet will save the CSVs again.
        """
        if self.record.session.status == "waiting":
            return self._catch_up()
        for path, content in self._contents.items():
            replace_keeping_edits(path, content, self._written.get(path), durable=self.durable)
            self._written[path] = content
        remove(self.paths.journal)

    def _catch_up(self) -> None:
        for path, content in self._contents.items():
            before = self._written.get(path)
            if before is content or not _may_write(path, self.paths, self.record):
                continue
            with suppress(OSError):  # Locked or full: the journal has it, so try next time.
                if before and content.startswith(before) and holds(path, before):
                    append_to_file(path, content[len(before) :])
                else:
                    replace_keeping_edits(path, content, before)
                self._written[path] = content
        self.on_change(self.files())


def _may_write(path: Path, paths: schema.RecordPaths, record: Record) -> bool:
    """Only `finish` may say that a session is complete, once the CSVs are whole."""
    return path != paths.session or record.session.status != "complete"


def _start_journal(paths: schema.RecordPaths, record: Record) -> None:
    entries = [record.session, *record.trials, *record.answers]
    replace_file(paths.journal, journal_bytes(entries, record.session.study.kind), durable=True)


def replace_keeping_edits(
    path: Path, content: bytes, written: bytes | None, *, durable: bool = True
) -> None:
    """`written` is what we last put there. Anything else is first kept aside."""
    if path.exists() and (found := path.read_bytes()) != written and not content.startswith(found):
        replace_file(place_for_edited(path, found), found, durable=durable)
    replace_file(path, content, durable=durable)
