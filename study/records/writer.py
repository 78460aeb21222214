"""The one writer of participants' records: real, piloted, simulated or imported."""

from collections.abc import Callable
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Self

from study.errors import InputError
from study.files import append_to_file, replace_file, staged, sync_folder
from study.reading.delimited import csv_bytes
from study.records import schema
from study.records.journal import Entry, Journal, Record, journal_bytes, recover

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
        self._contents = {
            paths.trials: csv_bytes([record.row_type._fields, *record.trials]),
            paths.answers: csv_bytes([schema.AnswerRow._fields, *record.answers]),
            paths.session: schema.json_bytes(record.session),
        }
        self._written: dict[Path, bytes] = {}

    @classmethod
    def create(cls, data: Path, record: Record, *, durable: bool = True) -> Self:
        participant = record.session.participant
        paths = schema.record_paths(data, participant)
        check_id_is_free(data, participant)
        with staged(data) as scratch:  # The folder appears whole, or not at all.
            draft = schema.record_paths(scratch, participant)
            draft.folder.mkdir()
            if durable:
                replace_file(
                    draft.journal,
                    journal_bytes(record.entries(), record.session.study.kind),
                    durable=True,
                )
                cls(draft, record, durable=True)._write_files()
        if durable:
            sync_folder(data)
        return cls(paths, record, durable=durable)

    @classmethod
    def reopen(cls, paths: schema.RecordPaths) -> Self:
        """Go on with an unfinished session. A file that someone has edited is kept aside."""
        record = recover(paths)
        replace_file(
            paths.journal, journal_bytes(record.entries(), record.session.study.kind), durable=True
        )
        writer = cls(paths, record, durable=True)
        writer._write_files()
        return writer

    def add(self, entry: Entry) -> None:
        """A trial, an answer, or the session after a change to it."""
        if self._journal:
            self._journal.add([entry])
        if isinstance(entry, schema.Session):
            self._contents[self.paths.session] = schema.json_bytes(entry)
        elif isinstance(entry, schema.AnswerRow):
            self.record.answers.append(entry)
            self._contents[self.paths.answers] += csv_bytes([entry])
        else:
            self.record.trials.append(entry)
            self._contents[self.paths.trials] += csv_bytes([entry])
        if self._journal:
            self._write_files()
            self.on_change(self.files())

    def files(self) -> Files:
        return {path.name: content for path, content in self._contents.items()}

    def finish(self) -> None:
        """Write the three files in full, session.json last, and drop the journal."""
        for path, content in self._contents.items():
            self._replace(path, content, durable=self.durable)
        self.paths.journal.unlink(missing_ok=True)

    def _write_files(self) -> None:
        for path, content in self._contents.items():
            if path == self.paths.session and self.record.session.status == "complete":
                continue  # Only `finish` may say so, once the CSVs are whole.
            before = self._written.get(path)
            with suppress(OSError):  # Locked or full: the journal has it, so try next time.
                if before is content:
                    continue
                if before and content.startswith(before) and _holds(path, before):
                    append_to_file(path, content[len(before) :], durable=True)
                else:
                    self._replace(path, content, durable=True)
                self._written[path] = content

    def _replace(self, path: Path, content: bytes, *, durable: bool) -> None:
        if path != self.paths.session and path.exists():
            found = path.read_bytes()
            if not content.startswith(found):
                names = (path.with_name(f"{path.name}.edited-{n}") for n in count(1))
                aside = next(name for name in names if not name.exists() or _holds(name, found))
                replace_file(aside, found)
        replace_file(path, content, durable=durable)


def _holds(path: Path, content: bytes) -> bool:
    return path.exists() and path.read_bytes() == content


def check_id_is_free(data: Path, participant: str) -> None:
    if folder := schema.participant_folders(data).get(schema.id_key(participant)):
        raise InputError(
            f"{folder} exists, and is never overwritten. Give another --participant, or add "
            "--resume to go on with an unfinished session."
        )
