"""The journal: an unfinished session's own log, from which its three files can be made again.

Spreadsheets lock and rewrite CSVs, and power cuts tear files. Nothing else opens the journal, and
it is only added to, one JSON line at a time, so the worst that can happen is a torn last line.
"""

import json
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from study.errors import InputError
from study.paradigm import records_of
from study.reading.delimited import as_typed, read_sheet
from study.records.schema import AnswerRow, RecordPaths, Session, read_session

Entry = Session | AnswerRow | tuple[Any, ...]  # Any other tuple is a paradigm's trial row.
_reader: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


@dataclass
class Record:
    """All that is known of one session."""

    session: Session
    trials: list[Any] = field(default_factory=list)  # of `row_type`
    answers: list[AnswerRow] = field(default_factory=list)

    @property
    def row_type(self) -> type[Any]:
        return records_of(self.session.study.kind).row

    def entries(self) -> list[Entry]:
        return [self.session, *self.trials, *self.answers]


def journal_bytes(entries: Iterable[Entry], kind: str) -> bytes:
    prefix = records_of(kind).journal_prefix
    return "".join(f"{json.dumps(_as_json(entry, prefix))}\n" for entry in entries).encode()


def _as_json(entry: Any, prefix: str) -> dict[str, object]:
    if isinstance(entry, Session):
        return {f"{prefix}session": entry.model_dump(mode="json")}
    return {"answer" if isinstance(entry, AnswerRow) else f"{prefix}trial": entry._asdict()}


class Journal:
    def __init__(self, path: Path, kind: str) -> None:
        self._path, self._kind = path, kind
        self._whole = path.read_bytes().rfind(b"\n") + 1

    def add(self, entries: Iterable[Entry]) -> None:
        """Returns once they are on the disk. After a failure, such as a full disk, call again."""
        content = journal_bytes(entries, self._kind)
        with self._path.open("r+b") as file:
            file.truncate(self._whole)  # whatever a failed attempt left
            file.seek(self._whole)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        self._whole += len(content)


def read_journal(path: Path) -> Record:
    *lines, _unfinished = path.read_bytes().split(b"\n")
    record = None
    for number, line in enumerate(lines, 1):
        try:
            ((name, fields),) = json.loads(line).items()
            if record is None or name.endswith("session"):
                session = Session.model_validate(fields)
                record = replace(record, session=session) if record else Record(session)
            elif name == "answer":
                record.answers.append(_reader(AnswerRow).validate_python(fields))
            else:
                record.trials.append(_reader(record.row_type).validate_python(fields))
        except (ValueError, LookupError, AttributeError):
            if number < len(lines):  # A power cut can garble the last line and keep its end.
                raise _damaged(path, number) from None
    if record is None:
        raise _damaged(path, 1)
    return record


def _damaged(path: Path, line: int) -> InputError:
    return InputError(
        f"{path}, line {line}: the journal is damaged. Restore it from a copy, or move it "
        "elsewhere so that the CSV files are used instead."
    )


def recover(paths: RecordPaths) -> Record:
    """From the journal if there is one, since the other files may then be torn or behind."""
    if paths.journal.exists():
        return read_journal(paths.journal)
    record = Record(read_session(paths.session))
    participant = record.session.participant
    record.trials = sorted(_rows(paths.trials, record.row_type, participant), key=lambda r: r.order)
    record.answers = _rows(paths.answers, AnswerRow, participant)
    return record


def _rows(path: Path, kind: type[Any], participant: str) -> list:
    names = kind._fields
    sheet = read_sheet(path, names, may_be_torn=True)
    rows = []
    for row in range(len(sheet.lines)):
        cells = {name: as_typed(sheet.columns[name][row]) or None for name in names}
        try:
            rows.append(_reader(kind).validate_python(cells | {"participant": participant}))
        except ValidationError as error:
            column = error.errors()[0]["loc"][0]
            sheet.refuse(row, f"{column} is not as the session wrote it. Restore it from a copy.")
    return rows
