"""Recording that a participant has withdrawn, and erasing their data on request."""

import shutil
from pathlib import Path

from study.errors import InputError
from study.files import replace_file
from study.records import schema
from study.records.journal import read_journal


def withdraw(
    paths: schema.RecordPaths, reason: str, *, erase: bool, copy_to: Path | None
) -> list[Path]:
    """Withdraw someone here and in the session's second folder. Returns the folders changed.

    The copy goes first: its place is recorded only in the data that would be erased.
    """
    session = stored_session(paths)
    copy_to = copy_to or (Path(session.copy_to) if session and session.copy_to else None)
    places = [paths]
    if copy_to and copy_to.resolve() != paths.folder.parent.resolve():
        copy = schema.record_paths(copy_to, paths.folder.name[4:])
        if erase and not copy_to.is_dir():
            raise InputError(
                f"This session was copied to {copy_to}, which cannot be reached, so nothing was "
                "erased. Connect it, or say where the copy is now with --copy-to (if there is "
                "none, give the data folder itself)."
            )
        there = stored_session(copy)
        if there and schema.identity(there) == _identity_in(paths):
            places.insert(0, copy)
    for place in places:
        record_withdrawal(place, reason, erase=erase)
    return [place.folder for place in places]


def stored_session(paths: schema.RecordPaths) -> schema.Session | None:
    """None if it is gone or damaged, which must not keep anyone from withdrawing."""
    try:
        if paths.journal.exists():
            return read_journal(paths.journal).session
        return schema.read_session(paths.session)
    except InputError:
        return None


def _identity_in(paths: schema.RecordPaths) -> str:
    if session := stored_session(paths):
        return schema.identity(session)
    return notice.session if (notice := schema.read_withdrawal(paths.withdrawal)) else ""


def record_withdrawal(paths: schema.RecordPaths, reason: str, *, erase: bool) -> None:
    earlier = schema.read_withdrawal(paths.withdrawal)
    notice = schema.Withdrawal(
        participant=paths.folder.name[4:],
        reason=reason,
        time=earlier.time if earlier else schema.timestamp(),
        erased=erase or bool(earlier and earlier.erased),
        session=_identity_in(paths),
    )
    replace_file(paths.withdrawal, schema.json_bytes(notice), durable=True)
    if notice.erased:
        erase_all_but_notice(paths)


def erase_all_but_notice(paths: schema.RecordPaths) -> None:
    for entry in paths.folder.iterdir():
        if entry.is_dir() and not entry.is_symlink():
            shutil.rmtree(entry)
        elif entry != paths.withdrawal:
            entry.unlink()
