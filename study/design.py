"""A study: its maps, cells, timing and list of phases."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import AfterValidator, Field, model_validator

from study.errors import InputError, pick
from study.maps import RewardMap
from study.settings import CONFIG, Settings, Table, merged, read_toml, shipped_or_file, validate
from study.wording import (
    Consent,
    Debrief,
    DemographicQuestion,
    Practice,
    Questionnaire,
    TaskText,
    Text,
)

DEFAULT_STUDY = "menghi2021"
MAX_TRIALS = 20_000
_NAMED_KEYS = ("space", "return", "left", "right", "up", "down")


def _key_name(key: str) -> str:
    key = key.lower()
    if key not in _NAMED_KEYS and not (len(key) == 1 and key.isascii() and key.isalnum()):
        raise ValueError(f"use a letter from a to z, a digit, or one of {', '.join(_NAMED_KEYS)}.")
    return key


Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$", max_length=60)]
Key = Annotated[str, AfterValidator(_key_name)]
Colour = Annotated[str, Field(pattern=r"^#[0-9a-fA-F]{6}$")]
Seconds = Annotated[float, Field(gt=0, le=60)]
Count = Annotated[int, Field(ge=1)]


class Blocks(Settings):
    per_phase: Count
    trials: Count


class Timing(Settings):
    fixation: Seconds
    response: Seconds
    confirmation: Seconds
    feedback: Seconds


class Keys(Settings):
    options: tuple[Key, Key]
    proceed: Key
    pause: Key
    yes: Key
    no: Key


class Stimuli(Settings):
    levels: int = Field(ge=2, le=20)
    slices: int = Field(ge=2, le=24)
    diameter_deg: float = Field(gt=0, le=30)
    offset_deg: float = Field(gt=0, le=30)

    @model_validator(mode="after")
    def _can_be_drawn(self) -> Self:
        if self.levels > self.slices:
            raise ValueError("levels is more than a pie's slices. Lower it, or add slices.")
        if self.offset_deg <= self.diameter_deg / 2:
            raise ValueError("the pies overlap. Make offset_deg more than half of diameter_deg.")
        return self


class Colours(Settings):
    background: Colour
    fixation: Colour
    filled: Colour
    empty: Colour
    outline: Colour
    text: Colour


class Task(Settings):
    name: str
    options: tuple[str, str]


class OpeningOrClosingPhase(Settings):
    """Its wording is in the study's table of the same name as its kind."""

    kind: Literal["consent", "demographics", "debrief"]
    name: Name


class InstructionsPhase(Settings):
    kind: Literal["instructions"]
    name: Name
    task: Count
    pages: list[TaskText] = Field(min_length=1)


class PracticePhase(Settings):
    """A word takes the pies' place, so practice teaches the keys and the pace but no map."""

    kind: Literal["practice"]
    name: Name
    task: Count


class TrialsPhase(Settings):
    kind: Literal["trials"]
    name: Name
    task: Count
    blocks: Count | None = None
    trials_per_block: Count | None = None


class QuestionnairePhase(Settings):
    kind: Literal["questionnaire"]
    name: Name
    task: Count


Phase = Annotated[
    OpeningOrClosingPhase | InstructionsPhase | PracticePhase | TrialsPhase | QuestionnairePhase,
    Field(discriminator="kind"),
]


class Cell(NamedTuple):
    """One between-participant condition."""

    name: str
    maps: tuple[str, ...]
    break_seconds: float

    def map_of(self, task: int) -> str:
        return self.maps[task - 1]


class Study(Settings):
    """Stored whole in every session.json, so a field added later needs a default."""

    name: Name
    seed: int = Field(ge=0)
    participants_per_cell: Count
    map_orders: list[tuple[str, ...]] = Field(min_length=1)
    breaks: dict[Name, Annotated[float, Field(ge=0, le=3600)]] = Field(min_length=1)
    blocks: Blocks
    timing: Timing
    keys: Keys
    stimuli: Stimuli
    colours: Colours
    maps: dict[Name, RewardMap]
    tasks: list[Task] = Field(min_length=1)
    phases: list[Phase]
    skip: list[str]  # names of phases to leave out
    consent: Consent
    demographics: dict[Name, DemographicQuestion]
    practice: Practice
    questionnaire: Questionnaire
    debrief: Debrief
    text: Text

    @property
    def cells(self) -> list[Cell]:
        return [
            Cell("-".join((*maps, label)), maps, seconds)
            for label, seconds in self.breaks.items()
            for maps in self.map_orders
        ]

    def cell(self, name: str) -> Cell:
        """The cell with this name, or with this number counted from 1."""
        cells = {cell.name: cell for cell in self.cells}
        if name.isdecimal() and 1 <= int(name) <= len(cells):
            return self.cells[int(name) - 1]
        return cells[pick(name, cells, "--condition")]

    @property
    def active_phases(self) -> list[Phase]:
        return [phase for phase in self.phases if phase.name not in self.skip]

    @property
    def trial_phases(self) -> list[TrialsPhase]:
        return [phase for phase in self.active_phases if isinstance(phase, TrialsPhase)]

    def shape(self, phase: TrialsPhase) -> tuple[int, int]:
        """A phase's number of blocks, and of trials in each."""
        return phase.blocks or self.blocks.per_phase, phase.trials_per_block or self.blocks.trials

    def block_lengths(self, task: int) -> list[int]:
        shapes = [self.shape(phase) for phase in self.trial_phases if phase.task == task]
        return [length for blocks, length in shapes for _ in range(blocks)]

    @property
    def n_trials(self) -> int:
        return sum(blocks * length for blocks, length in map(self.shape, self.trial_phases))

    def differences(self, other: "Study") -> list[str]:
        """The settings that make two studies' data unfit to pool. Wording and seed may differ."""
        ours, theirs = self._design(), other._design()
        return [key for key in ours if ours[key] != theirs[key]]

    def _design(self) -> dict[str, Any]:
        keys = ("name", "map_orders", "breaks", "timing", "stimuli", "maps")
        blocks = [(phase.task, self.shape(phase)) for phase in self.trial_phases]
        return {key: getattr(self, key) for key in keys} | {"blocks": blocks}

    @model_validator(mode="after")
    def _check_cells(self) -> Self:
        _no_repeats("maps", self.maps)
        _no_repeats("map_orders", ("-".join(order) for order in self.map_orders))
        _no_repeats("keys", (*self.keys.options, self.keys.proceed, self.keys.pause))
        _no_repeats("keys", (self.keys.yes, self.keys.no))
        for order in self.map_orders:
            if len(order) != len(self.tasks):
                raise ValueError(
                    f"map_orders: {list(order)} needs one map for each of {len(self.tasks)} tasks."
                )
            for name in order:
                if name not in self.maps:
                    known = ", ".join(self.maps)
                    raise ValueError(f"map_orders: there is no map {name}. Use one of: {known}.")
        for name, reward_map in self.maps.items():
            if reward_map.right_strategy not in (None, *self.questionnaire.strategies):
                raise ValueError(
                    f"maps.{name}.right_strategy: use one of questionnaire.strategies "
                    f"({', '.join(self.questionnaire.strategies)})."
                )
        return self

    @model_validator(mode="after")
    def _check_phases(self) -> Self:
        _no_repeats("phases", (phase.name for phase in self.phases))
        if self.n_trials > MAX_TRIALS:
            raise ValueError(f"a session may have {MAX_TRIALS:,} trials at most. Use fewer blocks.")
        for name in self.skip:
            if name not in (names := [phase.name for phase in self.phases]):
                raise ValueError(f"skip: there is no phase {name}. Use any of: {', '.join(names)}.")
        for phase in self.phases:
            if getattr(phase, "task", 1) > len(self.tasks):
                raise ValueError(f"phase {phase.name}: set task to at most {len(self.tasks)}.")
        for task in range(1, len(self.tasks) + 1):
            if not self.block_lengths(task):
                raise ValueError(f'task {task} has no trials. Add a phase with kind = "trials".')
        stimuli = self.stimuli.levels**2
        for phase in self.trial_phases:
            blocks, length = self.shape(phase)
            if blocks * length % stimuli:
                raise ValueError(
                    f"phase {phase.name}: {blocks} blocks of {length} trials cannot show {stimuli} "
                    f"stimuli equally often. Make the total a multiple of {stimuli}."
                )
        return self


def _no_repeats(key: str, names: Iterable[str]) -> None:
    seen = set()
    for name in names:
        if name.casefold() in seen:
            raise ValueError(f"{key}: {name} is there twice. Change or remove one.")
        seen.add(name.casefold())


def load_study(name: str | Path = DEFAULT_STUDY, changes: Sequence[str] = ()) -> Study:
    """A shipped study or a TOML file, with any `key=value` changes applied."""
    path = shipped_or_file(name, CONFIG / "studies", "--study")
    return validate(Study, _with_base(path), path, changes)


def _with_base(path: Path, descendants: tuple[Path, ...] = ()) -> Table:
    if path.resolve() in descendants:
        raise InputError(f"{path}: extends leads back to this file. Remove the loop.")
    # Named after its file unless it says otherwise, so it never shares its base's data folder.
    table = {"name": "-".join(path.stem.split())} | read_toml(path)
    if "extends" not in table:
        return table
    base = str(table.pop("extends"))
    beside = path.parent / base
    base_path = shipped_or_file(
        beside if beside.is_file() else base, CONFIG / "studies", f"{path}: extends"
    )
    inherited = _with_base(base_path, (*descendants, path.resolve()))
    if "breaks" in table:
        del inherited["breaks"]  # Otherwise no study could have fewer cells than its base.
    return merged(inherited, table)
