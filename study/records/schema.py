"""What a participant's folder holds (format version 1)."""

import hashlib
import json
import os
import platform
import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from functools import cache, lru_cache
from importlib import metadata
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

from pydantic import BaseModel, Field, SerializeAsAny, field_validator
from pydantic_core import to_json

from study.design.base import Study
from study.design.gaps import GapPhase
from study.design.settings import validate
from study.errors import InputError
from study.files import read_text
from study.formats import format_of
from study.registry import DEFAULT_KIND

FORMAT_VERSION = 1
PLAIN_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,39}")  # fit to name a file on any system

Origin = Literal["real", "online", "pilot", "simulated"]
REAL_PEOPLE = ("real", "online")  # in a booth, and in a browser
# The reasons for an interruption that a browser can report, by its name for each.
IN_A_BROWSER = {
    "paused": "paused",
    "hidden": "the tab was hidden",
    "unfocused": "the window lost the focus",
    "windowed": "full screen was left",
    "reopened": "the page was opened again",
    "stopped": "they chose to stop",
}
Stored = TypeVar("Stored", bound=BaseModel)
OF_STRATEGY = ("description", "strategy", "timeline", "declared")


class AnswerRow(NamedTuple):
    """One row of the questionnaire file."""

    participant: str
    task: int | None  # A survey has neither of these.
    map: str | None
    phase: str
    question: str  # one of `OF_STRATEGY`, or a survey's or a quiz's name, a dot and the item
    answer: str | int | float | None  # A whole number comes back from the journal whole.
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
    session: int = 1


class PracticeTrial(BaseModel):
    option: int
    choice: int | None
    rt: float | None


class Day(BaseModel):
    """One session of a study that has several."""

    after_trial: int = 0  # the `order` of the last trial before it
    onset: float = 0  # on the clock of the trial file, which runs on through the gaps
    gap: float | None = None  # seconds since the session before ended, if that is known
    started: str | None = None
    finished: str | None = None
    booth: str = ""
    # The computer and the data folder of its start and of each resuming, for erasing to name.
    places: list[tuple[str, str]] = Field(default_factory=list)
    clock_ahead: float | None = None  # in seconds, of the clock of the drive that has the copy
    override: str | None = None  # the reason for beginning it too early or too late
    # An export withholds times, so it says whether they could still come back after this one.
    expected_back: bool | None = None


def may_be_mixed(one: Origin, other: Origin) -> bool:
    return one == other or {one, other} <= {*REAL_PEOPLE}


def identity(session: "Session") -> str:
    """The same for every copy of one session, however far it got, and for no other session."""
    if session.started:
        return _digest(session.started, session.condition, session.seed)
    who = id_key(session.participant), session.origin, session.study.name
    return _digest(who, session.condition, session.seed)


def _digest(*facts: object) -> str:
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]


def answer_code(participant: str, task: int, text: str) -> str:
    """Names a typed answer for a rater. The letter keeps a spreadsheet from seeing a number."""
    words = " ".join(text.split())
    return "t" + hashlib.sha256(f"{participant}/{task}/{words}".encode()).hexdigest()[:10]


class Withdrawal(BaseModel):
    """A file of its own, which outlives erased data so that the ID is never used again."""

    format_version: int = FORMAT_VERSION
    participant: str
    reason: str
    time: str
    erased: bool
    session: str = ""  # its `identity`, so that erasing never reaches a namesake
    copies: list[str] = Field(default_factory=list)  # data folders that have yet to be reached
    answer_codes: list[str] | None = None  # of their descriptions; None if that is not known

    def is_of(self, session: "Session") -> bool:
        # A notice may name a session that has no start time by its cell and seed alone.
        vague = self.session in ("", _digest(None, session.condition, session.seed))
        same_id = id_key(self.participant) == id_key(session.participant)
        return self.session == identity(session) or (vague and same_id)


class Session(BaseModel):
    """All of one person's taking part. Between two `days` its status is "waiting"."""

    format_version: int = FORMAT_VERSION
    participant: str
    origin: Origin
    status: Literal["running", "aborted", "waiting", "complete"] = "running"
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
    earlier_copies: list[str] = Field(default_factory=list)  # before a resumed session changed it
    phases_done: list[str] = Field(default_factory=list)
    practice: list[PracticeTrial] = Field(default_factory=list)
    breaks: list[Break] = Field(default_factory=list)
    interruptions: list[Interruption] = Field(default_factory=list)
    days: list[Day] = Field(default_factory=list)  # those begun, if the study has several
    # Each that a scanner sent, and each time that the booth began to listen, on the trials' clock.
    triggers: list[float] = Field(default_factory=list)
    listening: list[float] = Field(default_factory=list)
    versions: dict[str, str] = Field(default_factory=dict)
    study: SerializeAsAny[Study]

    @property
    def day(self) -> int:
        """The number of the last session that they have begun."""
        return len(self.days) or 1

    @property
    def gaps(self) -> list[GapPhase]:
        return self.study.gaps_of(self.study.cell(self.condition))

    @property
    def in_a_browser(self) -> bool:
        """Pilots too, which their origin does not tell."""
        return "browser" in self.rig

    @property
    def stopped(self) -> bool:
        """By their own choice, which a dropout is not."""
        return any(each.reason == IN_A_BROWSER["stopped"] for each in self.interruptions)

    def note_interruption(self, trials: int, reason: str) -> None:
        stop = Interruption(after_trial=trials, reason=reason, time=timestamp(), session=self.day)
        self.interruptions.append(stop)

    @field_validator("study", mode="before")
    @classmethod
    def _of_its_kind(cls, stored: object) -> object:
        return (
            _stored_study(to_json(stored, inf_nan_mode="constants"))
            if isinstance(stored, dict)
            else stored
        )


@lru_cache(32)
def _stored_study(text: bytes) -> Study:
    """Most of a folder's sessions store the same one, and checking it is most of reading them."""
    stored = json.loads(text)
    return format_of(str(stored.get("kind", DEFAULT_KIND))).study.model_validate(stored)


class RecordPaths(NamedTuple):
    folder: Path
    trials: Path
    answers: Path
    session: Path
    journal: Path  # only until the session is complete
    withdrawal: Path

    @property
    def participant(self) -> str:
        """By the files' names, which survive the copying or renaming of a folder."""
        stem = self.trials.name.removesuffix(f"_{_ENDINGS[0]}")
        return stem[4:] if stem.lower().startswith("sub-") else self.trials.name

    @property
    def in_own_folder(self) -> bool:
        return self.folder.name.casefold() == f"sub-{self.participant}".casefold()

    def owns(self, file: Path) -> bool:
        """Whether we wrote it: one of the five, a draft of one, or an edited one kept aside."""
        names = "|".join(re.escape(path.name) for path in self[1:])
        ours = rf"({names})(( \(\d+\))?\.edited-\d+)?|\.({names}).*\.draft"
        return file.parent == self.folder and bool(re.fullmatch(ours, file.name))


_ENDINGS = ("trials.csv", "questionnaire.csv", "session.json", "journal.jsonl", "withdrawal.json")
_RECORD_FILE = re.compile(rf"((?i:sub)-.+)_({'|'.join(map(re.escape, _ENDINGS))})")


def record_paths(data: Path, participant: str) -> RecordPaths:
    return paths_in(data / f"sub-{checked_id(participant)}")


def paths_in(folder: Path, stem: str | None = None) -> RecordPaths:
    return RecordPaths(folder, *(folder / f"{stem or folder.name}_{end}" for end in _ENDINGS))


def _records_among(folder: Path, names: Iterable[str]) -> list[RecordPaths]:
    stems = {found[1] for name in names if (found := _RECORD_FILE.fullmatch(name))}
    return [paths_in(folder, stem) for stem in sorted(stems)]


def records_in(data: Path) -> list[RecordPaths]:
    """The record in each subfolder, whatever that is called. Copies come after originals."""
    found = []
    for folder in sorted(filter(Path.is_dir, data.glob("[!.]*")), key=os.path.normcase):
        own = []
        with suppress(OSError):
            own = _records_among(folder, os.listdir(folder))  # noqa: PTH208
        if own or folder.name.lower().startswith("sub-"):
            found += own or [paths_in(folder)]
    return sorted(found, key=lambda paths: (paths.participant, not paths.in_own_folder))


def records_under(data: Path) -> list[RecordPaths]:
    """At any depth, hidden folders included."""
    deep = (each for root, _, names in os.walk(data) for each in _records_among(Path(root), names))
    return list(dict.fromkeys([*records_in(data), *deep]))


def records_by_id(data: Path) -> dict[str, RecordPaths]:
    """By `id_key`. Of several copies, the one in the participant's own folder."""
    return {id_key(paths.participant): paths for paths in reversed(records_in(data))}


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
    return read_stored(Session, path)


def read_withdrawal(path: Path) -> Withdrawal | None:
    return read_stored(Withdrawal, path) if path.exists() else None


def read_stored(model: type[Stored], path: Path) -> Stored:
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
    return validate(model, stored, path)


# Those whose code can change a trial or a number.
_RECORDED_PACKAGES = (
    *("subspace-lab", "numpy", "scipy", "pandas", "numba", "psychopy"),
    *("statsmodels", "formulaic", "arviz-stats"),
)


@cache
def versions() -> dict[str, str]:
    found = {"python": platform.python_version(), "platform": platform.platform()}
    for name in _RECORDED_PACKAGES:
        for installed in metadata.distributions(name=name):
            found.setdefault(name, installed.version)
    return found


def maker() -> str:
    return f"Subspace Lab {versions().get('subspace-lab', '')}".strip()
