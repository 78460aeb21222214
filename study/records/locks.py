"""Locks that the operating system frees when a process ends, however it ends.

The file that a power cut leaves behind locks nothing.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from study.errors import InputError
from study.records.schema import id_key

LOCKS = ".locks"


@contextmanager
def _held(path: Path, patience: float, refusal: str) -> Iterator[None]:
    lock = FileLock(path)
    try:
        lock.acquire(timeout=patience)
    except Timeout:
        raise InputError(refusal) from None
    try:
        yield
    finally:
        lock.release()


def _lock_file(data: Path, participant: str) -> Path:
    return data / LOCKS / f"sub-{id_key(participant)}.lock"


@contextmanager
def participant_lock(data: Path, participant: str, patience: float = 1.0) -> Iterator[None]:
    refusal = f"Participant {participant} is open in another session. End that one first."
    with _held(_lock_file(data, participant), patience, refusal):
        yield


@contextmanager
def folder_lock(data: Path) -> Iterator[None]:
    """Held while participants are added, so that two processes never pick one ID or cell."""
    refusal = f"{data} is being changed by another command. Try again when that has ended."
    with _held(data / LOCKS / "folder.lock", 30, refusal):
        yield


def is_running(data: Path, participant: str) -> bool:
    if not _lock_file(data, participant).exists():
        return False
    try:
        with participant_lock(data, participant, patience=0):
            return False
    except InputError:
        return True
    except OSError:  # A read-only folder, such as a backup, cannot be locked or run in.
        return False
