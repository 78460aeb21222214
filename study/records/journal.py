"""The journal: an unfinished session's own log, from which its three files can be made again.

Spreadsheets lock and rewrite CSVs, and power cuts tear files. Nothing else opens the journal, and
it is only added to, one JSON line at a time, so the worst that can happen is a torn last line.
"""

import json
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from study.csv_text import as_typed, csv_bytes
from study.errors import InputError
from study.files import flush_to_disk, naming
from study.formats import format_of
from study.records.schema import AnswerRow, RecordPaths, Session, identity, json_bytes, read_session

# Any other tuple is a paradigm's trial row, and a list has the times of a scanner's new triggers.
Entry = Session | AnswerRow | tuple[Any, ...] | list[float]
_reader: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


@dataclass
class Record:
    """All that is known of one session."""

    session: Session
    trials: list[Any] = field(default_factory=list)  # of `row_type`
    answers: list[AnswerRow] = field(default_factory=list)

    @property
    def row_type(self) -> type[Any]:
        form = format_of(self.session.study.kind)
        return form.row_for(self.session.study) if form.row_for else form.row

    def contents(self, paths: RecordPaths) -> dict[Path, bytes]:
        return {
            paths.trials: csv_bytes([self.row_type._fields, *self.trials]),
            paths.answers: csv_bytes([AnswerRow._fields, *self.answers]),
            paths.session: json_bytes(self.session),
        }


def journal_bytes(entries: Iterable[Entry], kind: str) -> bytes:
    prefix = format_of(kind).journal_prefix
    return "".join(f"{json.dumps(_as_json(entry, prefix))}\n" for entry in entries).encode()


def _as_json(entry: Any, prefix: str) -> dict[str, object]:
    if isinstance(entry, Session):
        return {f"{prefix}session": entry.model_dump(mode="json")}
    if isinstance(entry, list):
        return {"triggers": entry}
    return {"answer" if isinstance(entry, AnswerRow) else f"{prefix}trial": entry._asdict()}


class Journal:
    def __init__(self, path: Path, kind: str) -> None:
        self._path, self._kind = path, kind
        self._whole = path.read_bytes().rfind(b"\n") + 1

    def add(self, entries: Iterable[Entry]) -> None:
        """Returns once they are on the disk. After a failure, such as a full disk, call again."""
        content = journal_bytes(entries, self._kind)
        with naming(self._path), self._path.open("r+b") as file:
            file.truncate(self._whole)  # whatever a failed attempt left
            file.seek(self._whole)
            file.write(content)
            flush_to_disk(file)
        self._whole += len(content)


def read_journal(path: Path) -> Record:
    *lines, _unfinished = path.read_bytes().split(b"\n")
    record, rows = None, None
    for number, line in enumerate(lines, 1):
        try:
            ((name, fields),) = _parsed(line).items()
            if record is None or name.endswith("session"):
                session = Session.model_validate(fields)
                record = replace(record, session=session) if record else Record(session)
            elif name == "triggers":
                record.session.triggers += _reader(list[float]).validate_python(fields)
            elif name == "answer":
                record.answers.append(_reader(AnswerRow).validate_python(fields))
            else:
                rows = rows or _reader(record.row_type)
                record.trials.append(rows.validate_python(fields))
        except (ValueError, LookupError, AttributeError):
            if number < len(lines):  # A power cut can garble the last line and keep its end.
                raise _damaged(path, number) from None
    if record is None:
        raise _damaged(path, 1)
    return record


def _parsed(line: bytes) -> Any:
    """The first release could store half of an emoji typed on Windows, which UTF-8 cannot hold."""
    entry = json.loads(line)
    if b"\\ud" in line:
        return json.loads(json.dumps(entry, ensure_ascii=False).encode(errors="ignore"))
    return entry


def _damaged(path: Path, line: int) -> InputError:
    return InputError(
        f"{path}, line {line}: the journal is damaged. Restore it from a copy, or move it "
        "elsewhere so that the CSV files are used instead."
    )


def recover(paths: RecordPaths) -> Record:
    """All that the folder knows of the session."""
    return unfinished(paths) or _from_files(paths)


def unfinished(paths: RecordPaths) -> Record | None:
    """The record of a session that still has a journal, since its other files may be behind.

    Copying a folder over an earlier copy can leave an old journal beside later files. Those win.
    """
    try:
        record = read_journal(paths.journal)
    except (FileNotFoundError, NotADirectoryError):  # A session may end while it is being read.
        return None
    with suppress(InputError, OSError):
        files = _from_files(paths)
        ours, theirs, done = record.session, files.session, len(record.trials)
        if identity(ours) != identity(theirs) or len(files.trials) < done:
            return record
        if theirs.status == "complete" and ours.status != "complete":
            return None
        further = len(files.trials) > done or _stage_of(theirs) > _stage_of(ours)
        if further and _whole_cells(files.trials[:done]) == _whole_cells(record.trials):
            record.trials += files.trials[done:]
            record.answers += files.answers[len(record.answers) :]
            record.session = max(theirs, ours, key=_stage_of)
    return record


def _stage_of(session: Session) -> tuple[int, int, bool]:
    return session.day, len(session.phases_done), session.status == "waiting"


def _whole_cells(rows: list[Any]) -> list[list[int]]:
    """A spreadsheet may round the others."""
    return [[cell for cell in row if isinstance(cell, int)] for row in rows]


def stored_session(paths: RecordPaths) -> Session | None:
    """None if it is gone or damaged, which must not keep anyone from withdrawing."""
    with suppress(InputError, OSError):
        if record := unfinished(paths):
            return record.session
    with suppress(InputError, OSError):
        return read_session(paths.session)
    return None


def edited_files(paths: RecordPaths, record: Record) -> dict[Path, bytes]:
    """The files that hold something which the session did not write, with their contents."""
    contents = record.contents(paths)
    found = {path: path.read_bytes() for path in contents if path.exists()}
    edited = {path: text for path, text in found.items() if not contents[path].startswith(text)}
    if paths.session in edited and _session_once_wrote(edited[paths.session], paths, record):
        del edited[paths.session]
    return edited


def _session_once_wrote(content: bytes, paths: RecordPaths, record: Record) -> bool:
    with suppress(ValueError):
        stored = json.loads(content)
        if Session.model_validate(stored) == record.session:
            return stored.keys() <= Session.model_fields.keys()
        return paths.journal.exists() and json.dumps(stored).encode() in paths.journal.read_bytes()
    return False


def _from_files(paths: RecordPaths) -> Record:
    record = Record(read_session(paths.session))
    participant = record.session.participant
    record.trials = sorted(_rows(paths.trials, record.row_type, participant), key=lambda r: r.order)
    record.answers = _rows(paths.answers, AnswerRow, participant)
    return record


def _rows(path: Path, kind: type[Any], participant: str) -> list:
    from study.reading.delimited import read_sheet  # `status` starts without pandas.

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
