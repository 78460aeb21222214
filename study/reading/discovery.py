"""Step 1 of reading: which files of a folder are its data, and of which sessions."""

import re
from dataclasses import dataclass
from pathlib import Path

from study.errors import InputError
from study.files import checksum, folder_of
from study.reading.stored import STORED, is_stored
from study.reading.workbook import OTHER_SPREADSHEETS
from study.records import schema
from study.records.journal import unfinished
from study.records.notices import Notices

CODING_SHEET = "coding.csv"
COLUMNS_FILE = "columns.toml"
_TABLES = (".csv", ".tsv", ".xlsx")
_PLAIN_TEXT = (".txt", ".dat")  # perhaps a table, and perhaps notes
_TRIALS = "_trials"
_NOT_TRIALS = ("_questionnaire", "coding", "declarations")
_SETTINGS = re.compile(r"(analysis|columns)(\.toml|\.txt)+")


@dataclass(frozen=True)
class Found:
    root: Path
    files: list[Path]
    sessions: dict[Path, schema.Session]  # for those files that a session of ours wrote
    passed_over: list[Path]  # other tables. Those that turn out to be notes are added.
    notices: Notices

    def checksums(self, emptied: list[Path]) -> dict[str, str]:
        """Of all that decides what is read. `emptied` files hold only people who withdrew."""
        unread = {*self.passed_over, *emptied}
        read = [file for file in self.files if file not in unread]
        read += sorted(filter(Path.is_file, {file.with_name(COLUMNS_FILE) for file in read}))
        return {file.relative_to(self.root).as_posix(): checksum(file) for file in read}


def find_files(path: Path) -> Found:
    """Without the records of anyone who has withdrawn."""
    files, passed_over = trial_files(path)
    notices = Notices([*schema.records_in(path), *map(_record_of, files)])
    files = [file for file in files if not notices.of(_record_of(file))]
    if not files:
        raise InputError(f"Everyone in {path} has been withdrawn. Give another --data folder.")
    sessions = {file: session for file in files if (session := _session_beside(file))}
    return Found(folder_of(path), files, sessions, passed_over, notices)


def _record_of(file: Path) -> schema.RecordPaths:
    return schema.paths_in(file.parent, sibling(file, "_").name[:-1])


def _session_beside(file: Path) -> schema.Session | None:
    if record := unfinished(_record_of(file)):
        # While there is a journal the CSV may be behind, so the session is not yet complete.
        session = record.session
        session.status = "running" if session.status == "complete" else session.status
        return session
    stored = sibling(file, "_session.json")
    return schema.read_session(stored) if stored.exists() else None


def holds_data(path: Path) -> bool:
    if not path.is_dir():
        return _may_hold_trials(path, (*_TABLES, *STORED))
    endings = (*_TABLES, *_PLAIN_TEXT, *STORED) if (path / COLUMNS_FILE).exists() else _TABLES
    return bool(_tables_in(path, endings))


def may_be_notes(file: Path) -> bool:
    return file.suffix.lower() in _PLAIN_TEXT


def _may_hold_trials(file: Path, endings: tuple[str, ...] = _TABLES) -> bool:
    return (
        file.suffix.lower() in endings
        and not file.name.startswith((".", "~$"))
        and not file.stem.lower().endswith(_NOT_TRIALS)
    )


def _tables_in(folder: Path, endings: tuple[str, ...]) -> list[Path]:
    files = (*folder.glob("*"), *folder.glob("[!.]*/*"))
    return sorted(file for file in files if _may_hold_trials(file, endings))


def trial_files(path: Path) -> tuple[list[Path], list[Path]]:
    """The files to read, and the other tables that are there."""
    if not path.exists():
        raise InputError(f"{path}: there is no such folder or file. Check the path in --data.")
    _refuse_misnamed_settings(folder_of(path))
    if path.is_file():
        return [path], []
    # Spreadsheets of other kinds are listed so that they are refused, and not left out unseen.
    found = _tables_in(path, (*_TABLES, *_PLAIN_TEXT, *OTHER_SPREADSHEETS, *STORED))
    # Beside tables of text, a file of MATLAB's or R's is a copy of them, or an analysis.
    texts = [file for file in found if not is_stored(file)]
    has_text = any(
        file.stem.lower().endswith(_TRIALS) or (file.parent == path and _is_a_table(file))
        for file in texts
    )
    read = texts if has_text else found
    ours = [file for file in read if file.stem.lower().endswith(_TRIALS)]
    with_trials = {sibling(file, "_session.json") for file in ours}
    for session in sorted(set(path.glob("sub-*/sub-*_session.json")) - with_trials):
        expected = session.with_name(session.name.replace("_session.json", f"{_TRIALS}.csv"))
        raise InputError(f"{expected} is missing. Restore it, or move its folder elsewhere.")
    files = ours or [file for file in read if file.parent == path]
    if not files:
        raise InputError(
            f"{path} holds no trial files. Give --data a folder of sub-… folders, or a file of "
            "trials, such as a CSV."
        )
    return files, [file for file in sorted(set(found) - set(files)) if not may_be_notes(file)]


def _is_a_table(file: Path) -> bool:
    """Plain text is taken for one if it begins with many digits and separators."""
    if not may_be_notes(file):
        return True
    with file.open("rb") as opened:
        start = opened.read(4096)
    return len(start) > 1000 and len(re.findall(rb"[0-9,;\t]", start)) > len(start) / 5


def _refuse_misnamed_settings(folder: Path) -> None:
    """Notepad adds .txt and Windows hides it, so the rules would silently go unused."""
    for file in folder.iterdir():
        found = _SETTINGS.fullmatch(file.name.lower())
        if found and ".toml" in found[0] and not (folder / f"{found[1]}.toml").exists():
            raise InputError(f"{file} is not read under that name. Rename it to {found[1]}.toml.")


def sibling(file: Path, ending: str) -> Path:
    stem = file.stem[: -len(_TRIALS)] if file.stem.lower().endswith(_TRIALS) else file.stem
    return file.with_name(stem + ending)
