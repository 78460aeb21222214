"""Step 2 of reading: each file as a sheet of text, under the names that it has there."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from study.errors import InputError
from study.formats import DataFormat
from study.reading.delimited import MissingColumns, NotText, read_sheet
from study.reading.discovery import COLUMNS_FILE, Found, may_be_notes
from study.reading.drafting import with_draft
from study.reading.log import ReadingLog
from study.reading.mapping import ColumnMapping, load_mapping
from study.reading.ordering import NO_COUNTER
from study.reading.sheet import Sheet

Opened = tuple[Sheet, ColumnMapping | None]  # with the columns.toml by which its header was found


def open_files(found: Found, form: DataFormat, log: ReadingLog) -> Iterator[Opened]:
    """One at a time, since text takes much memory. Notes are passed over, unless that is all."""
    others = len(found.files) - 1
    for file in sorted(found.files, key=may_be_notes):
        session = found.sessions.get(file)
        # Our own files have no odd rows unless they are damaged.
        own_log = log if form.leaves_out_odd_rows and not session else None
        may_be_torn = bool(session and session.status != "complete")
        try:
            sheet, mapping = open_file(file, form, own_log, may_be_torn=may_be_torn)
        except (MissingColumns, NotText) as error:
            nearly = isinstance(error, MissingColumns) and error.nearly
            if may_be_notes(file) and not nearly and others:
                found.passed_over.append(file)
                others -= 1
                continue
            if session or isinstance(error, NotText):
                raise
            raise with_draft(InputError(error.with_flags + form.advice), file, form) from None
        yield replace(sheet, log=log, recorded=session is not None), mapping


def open_file(
    path: Path, form: DataFormat, log: ReadingLog | None = None, *, may_be_torn: bool = False
) -> Opened:
    """With a `log`, a few odd rows are left out and counted there, now and in later steps."""
    source = path.with_name(COLUMNS_FILE)
    mapping = load_mapping(source, form) if source.is_file() else None
    required = mapping.their_columns(form.required) if mapping else form.required
    own = mapping or ColumnMapping()
    try:
        sheet = read_sheet(
            path,
            required,
            may_be_torn=may_be_torn,
            encoding=own.encoding,
            log=log,
            header=own.header,
            tables=own.table,
        )
    except MissingColumns as error:
        hint = f" If it holds trials under other names, list them in a {COLUMNS_FILE} beside it."
        hint = f" Check the names in {source}." if mapping else hint
        error.args = (error.with_flags + hint + (NO_COUNTER if "trial" in error.lacking else ""),)
        raise
    return replace(sheet, may_lose_rows=log is not None), mapping
