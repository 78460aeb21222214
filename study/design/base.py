"""What every kind of study has, and so all that a session's shared parts may rely on."""

from abc import abstractmethod
from collections.abc import Collection, Iterable, Sequence
from itertools import accumulate, chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, NamedTuple, Self

from pydantic import AfterValidator, BeforeValidator, Field

from study.design.changes import Change, changes_in
from study.design.contrasts import Contrasts
from study.design.gaps import GapPhase
from study.design.online import PRIVATE, Online
from study.design.settings import Count, Name, Role, Settings, Table
from study.design.surveys import Survey, items_of
from study.design.timing import Durations, SessionTiming
from study.design.wording import Consent, Debrief, DemographicQuestion, SessionText, fill
from study.errors import InputError, listed_names, pick

if TYPE_CHECKING:
    import pandas as pd

MAX_TRIALS = 20_000
MOST_OPTIONS = 9
_NAMED_KEYS = ("space", "return", "left", "right", "up", "down")
# Alone, a mark is lost in a sentence. The last two need Shift, which scanners send with them.
_MARK_NAMES = {
    **{"`": "backtick", "-": "minus", "=": "equals", "[": "bracket", "]": "bracket"},
    **{"\\": "backslash", ";": "semicolon", "'": "apostrophe", ",": "comma", ".": "full stop"},
    **{"/": "slash", "+": "plus", "*": "star", "^": "caret", "%": "per cent"},
}
PUNCTUATION = (*_MARK_NAMES,)


def _key_name(key: str) -> str:
    key = key.lower()
    is_plain = len(key) == 1 and key.isascii() and key.isalnum()
    if not is_plain and key not in (*_NAMED_KEYS, *PUNCTUATION):
        raise ValueError(
            f"use a letter from a to z, a digit, one of {', '.join(_NAMED_KEYS)}, or one of "
            f"{' '.join(PUNCTUATION)}"
        )
    return key


def _as_list(given: object) -> object:
    return listed_names(given) if isinstance(given, str) else given


def _two_or_none(names: list[str]) -> list[str]:
    if names and (len(names) != 2 or names[0] == names[1]):
        raise ValueError('name two different learners, as ["similarity", "attention"].')
    return names


Key = Annotated[str, AfterValidator(_key_name)]
Colour = Annotated[str, Field(pattern=r"^#[0-9a-fA-F]{6}$")]
Question = Annotated[str, Field(max_length=300)]
Primary = Annotated[list[str], BeforeValidator(_as_list), Field(max_length=12)]  # statistics' ids
Rivals = Annotated[list[str], BeforeValidator(_as_list), AfterValidator(_two_or_none)]  # learners


class SessionKeys(Settings):
    options: tuple[Key, ...]
    proceed: Key
    pause: Key
    yes: Key
    no: Key

    def check_distinct(self) -> None:
        no_repeats("keys", (*self.options, self.proceed, self.pause))
        no_repeats("keys", (self.yes, self.no))


class SessionColours(Settings):
    background: Colour
    fixation: Colour
    filled: Colour
    text: Colour


class OpeningOrClosingPhase(Settings):
    """Its wording is in the study's table of the same name as its kind."""

    kind: Literal["consent", "demographics", "debrief"]
    name: Name


class Cell(NamedTuple):
    """One between-participant condition."""

    name: str
    maps: tuple[str, ...] = ()
    break_seconds: float = 0
    arm: str = ""
    rest: str = ""  # the name of its length of break
    swapped_keys: bool = False
    first_task: int = 1

    def map_of(self, task: int) -> str:
        return self.maps[task - 1]


class Study(Settings):
    """Stored whole in every session.json, so a field added later needs a default."""

    # Tables that replace those of the study that is extended, or nobody could have fewer entries.
    REPLACED_WHOLE: ClassVar[tuple[str, ...]] = ("demographics", "contrasts")
    # Tables that only a phase of that kind uses. Online, consent is asked with no phase.
    TABLES_OF_PHASES: ClassVar[tuple[str, ...]] = ("demographics", "debrief")
    HAS_SESSIONS: ClassVar[bool] = True  # False if its data always come from other software

    kind: str
    name: Name
    seed: int = Field(ge=0)
    participants_per_cell: Annotated[Count, Role.ADMINISTRATIVE]
    timing: SessionTiming
    keys: SessionKeys
    colours: SessionColours
    skip: list[str]  # names of phases to leave out
    consent: Consent
    demographics: dict[Name, DemographicQuestion]
    surveys: dict[Name, Survey] = Field(default_factory=dict)
    debrief: Debrief
    text: SessionText
    online: Annotated[Online, Role.ADMINISTRATIVE] = Online()
    question: Annotated[Question, Role.ADMINISTRATIVE] = ""  # These two open the report.
    primary: Annotated[Primary, Role.ADMINISTRATIVE] = Field(default_factory=list)
    models: Annotated[Rivals, Role.ADMINISTRATIVE] = Field(default_factory=list)
    contrasts: Annotated[Contrasts, Role.ADMINISTRATIVE] = Field(default_factory=dict)

    @property
    def cells(self) -> list[Cell]:
        return [Cell("all")]

    def phases_of(self, cell: Cell) -> list[Any]:
        return [phase for phase in getattr(self, "phases", ()) if phase.name not in self.skip]

    def gaps_of(self, cell: Cell) -> list[GapPhase]:
        return [phase for phase in self.phases_of(cell) if isinstance(phase, GapPhase)]

    def session_numbers(self, cell: Cell) -> dict[str, int]:
        """Of each phase, by its name. A gap counts with the session that it opens."""
        phases = self.phases_of(cell)
        gaps = accumulate(int(isinstance(phase, GapPhase)) for phase in phases)
        return {phase.name: 1 + before for phase, before in zip(phases, gaps, strict=True)}

    @property
    def n_sessions(self) -> int:
        """It is the same in every cell."""
        has_gap = any(isinstance(phase, GapPhase) for phase in getattr(self, "phases", ()))
        return 1 + len(self.gaps_of(self.cells[0])) if has_gap else 1

    def factor_levels(self) -> dict[str, list[str]]:
        """What the design adds to the trials' columns, and any levels that it settles."""
        return {}

    @property
    def rated_items(self) -> list[str]:
        """The surveys' items whose answers are numbers."""
        items = items_of(self.surveys).items()
        return [name for name, item in items if item.kind not in ("choice", "text")]

    def progress(self, trials: int) -> str:
        """How far someone with this many trials has got, in words."""
        return f"{trials} trials"

    @abstractmethod
    def _design(self) -> dict[str, Any]:
        """The part of the design that trials are read by."""

    @staticmethod
    def anchor(table: Table, folder: Path) -> None:
        """Note the folder of a study file, if that file names others by relative paths."""

    @staticmethod
    def read_tables(table: Table, source: object) -> None:
        """Put the rows of any tables that it names into a study, once its files are merged."""

    def check_phases(self, phases: Sequence[Any], skipped: Iterable[str]) -> None:
        no_repeats("phases", names := [phase.name for phase in phases])
        for name in skipped:
            if name not in names:
                raise ValueError(f"skip: there is no phase {name}. Use any of: {', '.join(names)}.")
        for phase in phases:
            if phase.kind == "survey" and phase.asked not in self.surveys:
                known = ", ".join(self.surveys)
                others = f", or give survey as one of: {known}" if known else ""
                raise ValueError(
                    f"phase {phase.name}: there is no survey {phase.asked}. Add its questions, "
                    f"each under [surveys.{phase.asked}.NAME]{others}."
                )

    def going_on_from(self, stored: "Study") -> "Study":
        """With whatever a later release changed in the design put back as it is in `stored`."""
        return self

    def in_use(self) -> Self:
        """For comparing alone: its phases go by name, and what nobody meets is gone."""
        run = {p.name: p for p in getattr(self, "phases", ()) if p.name not in self.skip}
        asked = sorted({phase.asked for phase in run.values() if phase.kind == "survey"})
        parts = {"phases": run, "surveys": {name: self.surveys[name] for name in asked}}
        unmet = {*self.TABLES_OF_PHASES} - {phase.kind for phase in run.values()}
        return self.model_copy(update=parts | dict.fromkeys(unmet) | {"skip": sorted(self.skip)})

    def changes_from(self, old: "Study") -> list[Change]:
        if self.kind != old.kind:
            return [Change("kind", Role.DESIGN, old.kind, self.kind)]
        # These come and go with a phase, or with `skip`, which is the setting to name.
        implied = {*self.TABLES_OF_PHASES, *(f"phases.{n}" for n in {*old.skip} ^ {*self.skip})}
        return [each for each in changes_in(old.in_use(), self.in_use()) if each.key not in implied]

    def in_cell(self, condition: str) -> Self:
        """The study with whatever this cell changes."""
        return self

    def timing_in(self, condition: str, phase: str) -> SessionTiming:
        return self.timing

    def planned_durations(self, participant: str, trials: "pd.DataFrame") -> "pd.DataFrame":
        """Of each of someone's trials, as they were drawn."""
        import numpy as np  # `status` starts without these.
        import pandas as pd

        keys = list(zip(trials["condition"].tolist(), trials["phase"].tolist(), strict=True))
        timings = {key: self.timing_in(*key) for key in set(keys)}
        fixed = {key: own.on_trial(0, "", 0) for key, own in timings.items() if not own.is_jittered}
        rows = [
            fixed.get(key) or timings[key].on_trial(self.seed, participant, order)
            for key, order in zip(keys, trials["order"].tolist(), strict=True)
        ]
        cells = np.fromiter(chain.from_iterable(rows), float).reshape(-1, len(Durations._fields))
        return pd.DataFrame(cells, columns=Durations._fields)

    def keys_checked(self, condition: str) -> tuple[str, ...]:
        """Those that someone in this cell presses at the start, to show that they work."""
        return self.answer_keys

    def runnable(self) -> Self:
        if not self.HAS_SESSIONS:
            raise InputError(
                f"--study {self.name} reads data that were collected elsewhere, and has no "
                "sessions to run. Use it with `subspace fit` or `subspace report`."
            )
        return self

    def with_materials(self, source: object) -> Self:
        """The study once any files that it names have been checked."""
        return self

    def with_true_wording(self, own: Collection[str]) -> Self:
        """With neutral words for inherited ones that are untrue. `own` has the lab's own texts."""
        return self

    def untrue_wording(self) -> list[str]:
        """A sentence for each shipped text that tells of something that this study lacks."""
        return []

    def picture_files(self) -> list[Path]:
        return []

    def shareable(self) -> Table:
        """The whole study, with no path of this computer in it, and no way to claim payment."""
        return self.model_dump(mode="json", exclude={"online": PRIVATE})

    def __repr__(self) -> str:
        return f"<Study {self.name}: cells {', '.join(cell.name for cell in self.cells)}>"

    @property
    def answer_keys(self) -> tuple[str, ...]:
        return self.keys.options

    @property
    def every_key(self) -> set[str]:
        keys = self.keys
        return {*self.answer_keys, keys.proceed, keys.pause, keys.yes, keys.no}

    @property
    def is_clicked(self) -> bool:
        """Whether trials are answered with the mouse."""
        return False

    def placeholders(self, task: int | None) -> dict[str, object]:
        """What this kind of study puts into its wording."""
        return {}

    def worded(self, text: str, task: int | None = None, **values: object) -> str:
        """The text as a participant reads it, with names in place of its {placeholders}."""
        keys = self.keys
        named = {"proceed": keys.proceed, "yes": keys.yes, "no": keys.no}
        values |= {name: self.key_name(key) for name, key in named.items()}
        return fill(text, **self.placeholders(task) | values)

    def key_name(self, key: str) -> str:
        usual = f"{_MARK_NAMES[key]} ( {key} )" if key in _MARK_NAMES else key.upper()
        return self.text.key_names.get(key, usual)

    def cell(self, name: str) -> Cell:
        """The cell with this name, or with this number counted from 1."""
        cells = {cell.name: cell for cell in self.cells}
        if name.isdecimal() and 1 <= int(name) <= len(cells):
            return self.cells[int(name) - 1]
        return cells[pick(name, cells, "--condition")]

    def differences(self, other: "Study") -> list[str]:
        """The settings that keep two studies' trials from being read as one data set."""
        if self.kind != other.kind:
            return ["kind"]
        ours, theirs = self._design(), other._design()
        return [key for key in ours if ours[key] != theirs[key]]


def no_repeats(key: str, names: Iterable[str]) -> None:
    seen = set()
    for name in names:
        if name.casefold() in seen:
            raise ValueError(f"{key}: {name} is there twice. Change or remove one.")
        seen.add(name.casefold())
