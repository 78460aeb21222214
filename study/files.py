"""Reading and replacing files so that a failure never leaves half of one."""

import hashlib
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from study.errors import InputError

MAX_FILE_MB = 200
MAX_ROWS = 1_048_576  # as in Excel
MAX_CELLS = 25_000_000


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


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def replace_file(path: Path, content: bytes, *, durable: bool = False) -> None:
    """Give `path` this content, or leave it as it was."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.draft")
    try:
        _write(draft, "wb", content, durable)
        draft.replace(path)
        if durable:
            sync_folder(path.parent)
    finally:
        draft.unlink(missing_ok=True)


def append_to_file(path: Path, content: bytes, *, durable: bool) -> None:
    _write(path, "ab", content, durable)


def _write(path: Path, mode: str, content: bytes, durable: bool) -> None:
    with path.open(mode) as file:
        file.write(content)
        if durable:
            file.flush()
            os.fsync(file.fileno())


def check_can_be_folder(folder: Path) -> Path:
    """The nearest part of the path that exists, which has to be a folder."""
    nearest = next(p for p in (folder, *folder.parents, Path()) if p.exists())
    if not nearest.is_dir():
        raise InputError(f"{nearest} is a file, where a folder is needed. Choose another path.")
    return nearest


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """A scratch folder whose entries move into `folder` only if the work succeeds."""
    scratch = check_can_be_folder(folder) / f".subspace-{uuid.uuid4().hex[:8]}"
    scratch.mkdir()
    try:
        yield scratch
        _move_into(scratch, folder)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _move_into(source: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for entry in sorted(source.iterdir()):
        if entry.is_dir() and (folder / entry.name).exists():
            _move_into(entry, folder / entry.name)
        else:
            entry.replace(folder / entry.name)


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


def file_name(path: str) -> str:
    """The last part of a path from any system."""
    return path.replace("\\", "/").rpartition("/")[2]
