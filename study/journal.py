"""The journal: an unfinished session's own log, from which its three files can be made again.

Spreadsheets lock and rewrite CSVs, and power cuts tear files. Nothing else opens the journal, and
it is only added to, one JSON line at a time, so the worst that can happen is a torn last line.
"""

import json
import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, TypeAdapter, ValidationError

from study.delimited import as_typed, read_sheet
from study.errors import InputError
from study.records import (
    AnswerRow,
    AnySession,
    BaseSession,
    KleinRow,
    KleinSession,
    RecordPaths,
    Session,
    TrialRow,
    read_session,
)

Entry = BaseSession | TrialRow | KleinRow | AnswerRow
OwnSession = TypeVar("OwnSession", bound=BaseSession, covariant=True)
_KINDS: dict[str, type] = {
    "session": Session,
    "trial": TrialRow,
    "klein-session": KleinSession,
    "klein-trial": KleinRow,
    "answer": AnswerRow,
}
_READERS = {kind: TypeAdapter[Entry](kind) for kind in _KINDS.values()}


@dataclass
class Record(Generic[OwnSession]):
    """All that is known of one session."""

    session: OwnSession
    trials: list[Any] = field(default_factory=list)  # of `row_type`
    answers: list[AnswerRow] = field(default_factory=list)

    @property
    def row_type(self) -> type[TrialRow] | type[KleinRow]:
        return KleinRow if isinstance(self.session, KleinSession) else TrialRow

    def entries(self) -> list[Entry]:
        return [self.session, *self.trials, *self.answers]


def journal_bytes(entries: Iterable[Entry]) -> bytes:
    return "".join(f"{json.dumps(_as_json(entry))}\n" for entry in entries).encode()


def _as_json(entry: Entry) -> dict[str, object]:
    name = next(name for name, kind in _KINDS.items() if isinstance(entry, kind))
    fields = entry.model_dump(mode="json") if isinstance(entry, BaseModel) else entry._asdict()
    return {name: fields}


class Journal:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._whole = path.read_bytes().rfind(b"\n") + 1

    def add(self, entries: Iterable[Entry]) -> None:
        """Returns once they are on the disk. After a failure, such as a full disk, call again."""
        content = journal_bytes(entries)
        with self._path.open("r+b") as file:
            file.truncate(self._whole)  # whatever a failed attempt left
            file.seek(self._whole)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        self._whole += len(content)


def read_journal(path: Path) -> Record[AnySession]:
    *lines, _unfinished = path.read_bytes().split(b"\n")
    entries: list[Entry] = []
    for number, line in enumerate(lines, 1):
        try:
            ((name, fields),) = json.loads(line).items()
            entries.append(_READERS[_KINDS[name]].validate_python(fields))
        except (ValueError, LookupError, AttributeError):
            if number < len(lines):  # A power cut can garble the last line and keep its end.
                raise _damaged(path, number) from None
    sessions = [entry for entry in entries if isinstance(entry, Session | KleinSession)]
    if not sessions:
        raise _damaged(path, 1)
    return Record(
        sessions[-1],
        [entry for entry in entries if isinstance(entry, TrialRow | KleinRow)],
        [entry for entry in entries if isinstance(entry, AnswerRow)],
    )


def _damaged(path: Path, line: int) -> InputError:
    return InputError(
        f"{path}, line {line}: the journal is damaged. Restore it from a copy, or move it "
        "elsewhere so that the CSV files are used instead."
    )


def recover(paths: RecordPaths) -> Record[AnySession]:
    """From the journal if there is one, since the other files may then be torn or behind."""
    if paths.journal.exists():
        return read_journal(paths.journal)
    record = Record[AnySession](read_session(paths.session))
    participant = record.session.participant
    record.trials = sorted(_rows(paths.trials, record.row_type, participant), key=lambda r: r.order)
    record.answers = _rows(paths.answers, AnswerRow, participant)
    return record


def _rows(path: Path, kind: type[TrialRow | KleinRow | AnswerRow], participant: str) -> list:
    names = kind._fields
    sheet = read_sheet(path, names, may_be_torn=True)
    rows = []
    for row in range(len(sheet.lines)):
        cells = {name: as_typed(sheet.columns[name][row]) or None for name in names}
        try:
            rows.append(_READERS[kind].validate_python(cells | {"participant": participant}))
        except ValidationError as error:
            column = error.errors()[0]["loc"][0]
            sheet.refuse(row, f"{column} is not as the session wrote it. Restore it from a copy.")
    return rows
