"""What a participant's folder holds (format version 1)."""

import hashlib
import json
import platform
import re
from datetime import datetime
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, Field, SerializeAsAny, field_validator

from study.design.base import Study
from study.design.settings import validate
from study.errors import InputError
from study.files import read_text
from study.paradigm import records_of
from study.registry import DEFAULT_KIND

FORMAT_VERSION = 1
PLAIN_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,39}")  # fit to name a file on any system

Origin = Literal["real", "pilot", "simulated"]
Status = Literal["running", "aborted", "complete"]


class AnswerRow(NamedTuple):
    """One row of the questionnaire file."""

    participant: str
    task: int
    map: str
    phase: str
    question: Literal["description", "strategy", "timeline", "declared"]
    answer: str | float | None
    correct: int | None = None
    shown_order: str | None = None
    valid: int = 1


class Break(BaseModel):
    task: int
    after_block: int
    seconds: float | None


class Interruption(BaseModel):
    after_trial: int | None  # its `order`
    reason: str
    time: str | None = None  # when it was recorded: for a crash, that is on resuming


class PracticeTrial(BaseModel):
    option: int
    choice: int | None
    rt: float | None


def identity(session: "Session") -> str:
    """The same for every copy of one session, however far it got, and for no other session."""
    facts = session.started, session.condition, session.seed
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]


class Withdrawal(BaseModel):
    """A file of its own, which outlives erased data so that the ID is never used again."""

    format_version: int = FORMAT_VERSION
    participant: str
    reason: str
    time: str
    erased: bool
    session: str = ""  # its `identity`, so that erasing never reaches a namesake


class Session(BaseModel):
    format_version: int = FORMAT_VERSION
    participant: str
    origin: Origin
    status: Status = "running"
    condition: str
    booth: str = ""
    seed: int | None
    started: str | None = None
    finished: str | None = None
    source: dict[str, Any] = Field(default_factory=dict)  # the model or archive behind the data
    demographics: dict[str, str | int] = Field(default_factory=dict)
    rig: dict[str, Any] = Field(default_factory=dict)
    warnings: list[str] = Field(default_factory=list)
    copy_to: str | None = None  # the second data folder
    phases_done: list[str] = Field(default_factory=list)
    practice: list[PracticeTrial] = Field(default_factory=list)
    breaks: list[Break] = Field(default_factory=list)
    interruptions: list[Interruption] = Field(default_factory=list)
    versions: dict[str, str] = Field(default_factory=dict)
    study: SerializeAsAny[Study]

    @field_validator("study", mode="before")
    @classmethod
    def _of_its_kind(cls, stored: object) -> object:
        if not isinstance(stored, dict):
            return stored
        return records_of(str(stored.get("kind", DEFAULT_KIND))).study.model_validate(stored)


class RecordPaths(NamedTuple):
    folder: Path
    trials: Path
    answers: Path
    session: Path
    journal: Path  # only until the session is complete
    withdrawal: Path


def record_paths(data: Path, participant: str) -> RecordPaths:
    return paths_in(data / f"sub-{checked_id(participant)}")


def paths_in(folder: Path) -> RecordPaths:
    ends = ("trials.csv", "questionnaire.csv", "session.json", "journal.jsonl", "withdrawal.json")
    return RecordPaths(folder, *(folder / f"{folder.name}_{end}" for end in ends))


def all_folders(data: Path) -> list[Path]:
    return sorted(folder for folder in data.glob("[sS][uU][bB]-*") if folder.is_dir())


def participant_folders(data: Path) -> dict[str, Path]:
    """By `id_key`, for finding one. Folders copied in by hand can share a key."""
    return {id_key(folder.name[4:]): folder for folder in all_folders(data)}


def timestamp() -> str:
    return datetime.now().astimezone().isoformat(timespec="milliseconds")


def json_bytes(record: BaseModel) -> bytes:
    return f"{record.model_dump_json(indent=2)}\n".encode()


def checked_id(participant: str) -> str:
    if not PLAIN_ID.fullmatch(participant):
        raise InputError(
            f"--participant {participant!r}: use up to 40 letters (a to z), digits, - and _, "
            "starting with a letter or a digit."
        )
    return participant


def id_key(participant: str) -> str:
    """Equal for IDs that a file system or a spreadsheet would confuse: P1 and p1, 007 and 7."""
    return participant.lstrip("0") if participant.isdecimal() else participant.casefold()


def read_session(path: Path) -> Session:
    return validate(Session, _read_versioned(path), path)


def read_withdrawal(path: Path) -> Withdrawal | None:
    return validate(Withdrawal, _read_versioned(path), path) if path.exists() else None


def _read_versioned(path: Path) -> dict[str, Any]:
    try:
        stored = json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise InputError(
            f"{path}, line {error.lineno}: the file is damaged. Restore it from a copy."
        ) from None
    version = stored.get("format_version") if isinstance(stored, dict) else None
    if not isinstance(version, int):
        raise InputError(f"{path} has no format_version. Restore it from a copy.")
    if version > FORMAT_VERSION:
        raise InputError(f"{path} is in format {version}. Update Subspace Lab to read it.")
    return stored


@cache
def versions() -> dict[str, str]:
    found = {"python": platform.python_version(), "platform": platform.platform()}
    for name in ("subspace-lab", "numpy", "scipy", "pandas", "numba", "statsmodels", "psychopy"):
        for installed in metadata.distributions(name=name):
            found.setdefault(name, installed.version)
    return found


def maker() -> str:
    return f"Subspace Lab {versions().get('subspace-lab', '')}".strip()
