"""Reading and replacing files so that a failure never leaves half of one."""

import hashlib
import json
import os
import sys
import time
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import IO, Any, TypeVar

from platformdirs import user_config_path

from study.errors import InputError

MAX_FILE_MB = 200
MAX_ROWS = 1_048_576  # as in Excel
MAX_CELLS = 25_000_000
_WAITS = (0.01, 0.03, 0.1, 0.2)  # seconds

Parsed = TypeVar("Parsed")


def check_size(path: Path, megabytes: int = MAX_FILE_MB) -> None:
    if not path.is_file():
        raise InputError(f"{path}: there is no such file. Check the path.")
    if path.stat().st_size > megabytes * 2**20:
        raise InputError(
            f"{path} is over the limit of {megabytes} MB. Check that it is the right file, "
            "or split it up."
        )


def read_text(path: Path, megabytes: int = MAX_FILE_MB) -> str:
    check_size(path, megabytes)
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(
            f"{path} is not UTF-8 text. Save it again as UTF-8 (in Excel: 'CSV UTF-8')."
        ) from None


def read_if_sound(path: Path, parse: Callable[[bytes], Parsed]) -> Parsed | None:
    """For a file of ours that may be missing or damaged without stopping anything."""
    with suppress(OSError, ValueError):
        return parse(path.read_bytes())
    return None


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def has_checksum(path: Path, *digests: str | None) -> bool:
    return any(digests) and path.is_file() and checksum(path) in digests


def holds(path: Path, content: bytes) -> bool:
    return path.is_file() and path.read_bytes() == content


def json_text(record: Mapping[str, Any]) -> str:
    return json.dumps(record, indent=2, ensure_ascii=False) + "\n"


def write_files(scratch: Path, files: Mapping[str, str | bytes]) -> None:
    """By their paths within a scratch folder, where a failure does no harm."""
    for name, content in files.items():
        (scratch / name).parent.mkdir(parents=True, exist_ok=True)
        (scratch / name).write_bytes(content.encode() if isinstance(content, str) else content)


def replace_file(path: Path, content: bytes, *, durable: bool = False) -> None:
    """Give `path` this content, or leave it as it was."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.draft")
    try:
        with naming(path), draft.open("wb") as file:
            file.write(content)
            if durable:
                flush_to_disk(file)
        move(draft, path)
        if durable:
            sync_folder(path.parent)
    finally:
        draft.unlink(missing_ok=True)


def replace_or_remove(path: Path, content: bytes | None, *, durable: bool = False) -> None:
    """For a file whose drafts, left by a run that was killed, must not outlive it."""
    clear_drafts(path.parent, path.name)
    if content is None:
        remove(path)
    else:
        replace_file(path, content, durable=durable)


def move(source: Path, target: Path) -> None:
    _when_free(lambda: source.replace(target))


def remove(path: Path) -> None:
    _when_free(lambda: path.unlink(missing_ok=True))


def _when_free(change: Callable[[], object]) -> None:
    """On Windows, a virus scanner, an indexer or `status` holds a file while it reads it."""
    for seconds in _WAITS:
        with suppress(PermissionError):
            change()
            return
        time.sleep(seconds)
    change()


def clear_drafts(folder: Path, start: str = "") -> None:
    """Remove what a killed `replace_file` left of files whose names start so."""
    for draft in folder.glob(".*.[0-9]*.draft"):
        if draft.name.startswith(f".{start}"):
            draft.unlink(missing_ok=True)


def place_for_edited(path: Path, content: bytes) -> Path:
    """Where someone's version of one of our files is kept."""
    names = (path.with_name(f"{path.name}.edited-{n}") for n in count(1))
    return next(name for name in names if not name.exists() or holds(name, content))


def append_to_file(path: Path, content: bytes) -> None:
    with naming(path), path.open("ab") as file:
        file.write(content)
        flush_to_disk(file)


def flush_to_disk(file: IO[bytes]) -> None:
    file.flush()
    if sys.platform == "darwin":  # There, fsync stops at the drive's own cache.
        import fcntl

        with suppress(OSError):  # Network drives lack it.
            fcntl.fcntl(file.fileno(), fcntl.F_FULLFSYNC)
            return
    os.fsync(file.fileno())


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """A full disk's error names no file, so give it this one."""
    try:
        yield
    except OSError as error:
        if error.errno and not error.filename:
            error.filename = str(path)
        raise


def check_can_be_folder(folder: Path) -> Path:
    """The nearest part of the path that exists, which has to be a folder."""
    nearest = next(p for p in (folder, *folder.parents, Path()) if p.exists())
    if not nearest.is_dir():
        raise InputError(f"{nearest} is a file, where a folder is needed. Choose another path.")
    return nearest


def touch_in(folder: Path) -> float:
    """The time that a new file gets there. Where Windows refuses, `tempfile` would try for ever."""
    (probe := folder / f".{uuid.uuid4().hex[:8]}.probe").touch()
    try:
        return probe.stat().st_mtime
    finally:
        remove(probe)


def sync_folder(folder: Path) -> None:
    """Make a new entry outlast a power cut. Windows needs no such call, and has none."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def as_path(given: Any, flag: str) -> Path:
    if not isinstance(given, str | os.PathLike):
        raise InputError(f"{flag} is a {type(given).__name__}. Give a path.")
    return Path(given)


def folder_of(data: Path) -> Path:
    """The folder itself, or the one that a file is in."""
    return data if data.is_dir() else data.parent


def file_name(path: str) -> str:
    """The last part of a path from any system."""
    return path.replace("\\", "/").rpartition("/")[2]


def settings_folder() -> Path:
    root = os.environ.get("SUBSPACE_HOME") or user_config_path("subspace-lab", appauthor=False)
    return Path(root)
