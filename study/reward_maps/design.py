"""A study of reward maps: its maps, cells, timing and list of phases."""

import math
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from study.design import base
from study.design.phases import check_phase_names
from study.design.settings import Count, Name, Settings, Table
from study.design.wording import Label, fill
from study.files import file_name
from study.reward_maps.maps import RewardMap, TableMap
from study.reward_maps.phases import Phase, TrialsPhase
from study.reward_maps.stimuli import Stimuli, located
from study.reward_maps.wording import Practice, Questionnaire, Text


class Blocks(Settings):
    per_phase: Count
    trials: Count


class Timing(base.SessionTiming):
    response: base.Seconds


class Keys(base.SessionKeys):
    options: tuple[base.Key, base.Key]


class Colours(base.SessionColours):
    empty: base.Colour
    outline: base.Colour


class Task(Settings):
    name: Label
    options: tuple[Label, Label]


class Arm(Settings):
    """A between-participant version of the procedure."""

    skip: list[str]  # the phases that it leaves out


class RewardMapStudy(base.Study):
    REPLACED_WHOLE = ("demographics", "breaks", "arms", "questionnaire.strategies")

    kind: Literal["subspace"] = "subspace"
    map_orders: list[tuple[str, ...]] = Field(min_length=1)
    breaks: dict[Name, Annotated[float, Field(ge=0, le=3600)]] = Field(min_length=1)
    arms: dict[Name, Arm] = Field(default_factory=dict)
    blocks: Blocks
    timing: Timing
    keys: Keys
    stimuli: Stimuli
    colours: Colours
    maps: dict[Name, RewardMap]
    tasks: list[Task] = Field(min_length=1)
    phases: list[Phase]
    practice: Practice
    questionnaire: Questionnaire
    text: Text

    @property
    def cells(self) -> list[base.Cell]:
        return [
            base.Cell("-".join(filter(None, (*maps, label, arm))), maps, seconds, arm)
            for arm in self.arms or [""]
            for label, seconds in self.breaks.items()
            for maps in self.map_orders
        ]

    @staticmethod
    def anchor(table: Table, folder: Path) -> None:
        if isinstance(stimuli := table.get("stimuli"), dict) and "images" in stimuli:
            stimuli["image_folder"] = str(folder)

    def with_materials(self, source: object) -> Self:
        return self.model_copy(update={"stimuli": located(self.stimuli, source)})

    def shareable(self) -> Table:
        design = self.model_dump(mode="json", exclude={"stimuli": {"image_folder"}})
        for side in ("images", "right_images"):
            design["stimuli"][side] = [file_name(name) for name in design["stimuli"][side]]
        return design

    def progress(self, trials: int) -> str:
        return f"{trials} of {self.n_trials} trials"

    def placeholders(self, task: int | None) -> dict[str, object]:
        values: dict[str, object] = {"seconds": f"{self.timing.response:g}"}
        if task is not None:
            own = self.tasks[task - 1]
            values |= {"task": own.name, "option1": own.options[0], "option2": own.options[1]}
            values["blocks"] = len(self.block_lengths(task, retests=False))
        return values

    def cue(self, task: int) -> str:
        own = self.tasks[task - 1]
        return fill(self.text.cue, task=own.name, option1=own.options[0], option2=own.options[1])

    def phases_in(self, arm: str) -> list[Phase]:
        skipped = [*self.skip, *(self.arms[arm].skip if arm else ())]
        return [phase for phase in self.phases if phase.name not in skipped]

    def trial_phases(self, arm: str | None = None) -> list[TrialsPhase]:
        """By default the first arm's. Every arm gives each task the same blocks."""
        phases = self.phases_in(next(iter(self.arms), "") if arm is None else arm)
        return [phase for phase in phases if isinstance(phase, TrialsPhase)]

    def shape(self, phase: TrialsPhase) -> tuple[int, int]:
        """A phase's number of blocks, and of trials in each."""
        return phase.blocks or self.blocks.per_phase, phase.trials_per_block or self.blocks.trials

    def block_phases(self, task: int, arm: str | None = None) -> list[TrialsPhase]:
        """The phase of each of a task's blocks, retests included."""
        own = [phase for phase in self.trial_phases(arm) if task in phase.tasks]
        return [phase for phase in own for _ in range(self.shape(phase)[0])]

    def block_lengths(self, task: int, *, retests: bool = True) -> list[int]:
        return [self.shape(p)[1] for p in self.block_phases(task) if retests or not p.retest]

    @property
    def n_trials(self) -> int:
        return self._trials_in(None)

    def _trials_in(self, arm: str | None) -> int:
        return sum(math.prod(self.shape(p)) * len(p.tasks) for p in self.trial_phases(arm))

    def _design(self) -> dict[str, Any]:
        design = {key: getattr(self, key) for key in ("name", "map_orders", "breaks", "timing")}
        names = {name for order in self.map_orders for name in order}
        return design | {
            "stimuli": self.stimuli.model_dump(exclude={"images", "right_images", "image_folder"}),
            "maps": {name: self.maps[name] for name in names},
            "blocks": {
                arm: [
                    (self.shape(p), p.model_dump(exclude={"blocks", "trials_per_block"}))
                    for p in self.trial_phases(arm)
                ]
                for arm in self.arms or [""]
            },
        }

    @model_validator(mode="after")
    def _check_cells(self) -> Self:
        base.no_repeats("maps", self.maps)
        base.no_repeats("map_orders", ("-".join(order) for order in self.map_orders))
        self.keys.check_distinct()
        for order in self.map_orders:
            if len(order) != len(self.tasks):
                raise ValueError(
                    f"map_orders: {list(order)} needs one map for each of {len(self.tasks)} tasks."
                )
            for name in order:
                if name not in self.maps:
                    known = ", ".join(self.maps)
                    raise ValueError(f"map_orders: there is no map {name}. Use one of: {known}.")
        levels = self.stimuli.levels
        for name in dict.fromkeys(name for order in self.map_orders for name in order):
            reward_map = self.maps[name]
            if reward_map.right_strategy not in (None, *self.questionnaire.strategies):
                raise ValueError(
                    f"maps.{name}.right_strategy: use one of questionnaire.strategies "
                    f"({', '.join(self.questionnaire.strategies)})."
                )
            if isinstance(reward_map, TableMap) and {levels} != {
                len(reward_map.table),
                *map(len, reward_map.table),
            }:
                raise ValueError(
                    f"maps.{name}.table needs {levels} rows of {levels} probabilities."
                )
        return self

    @model_validator(mode="after")
    def _check_phases(self) -> Self:
        skipped = (*self.skip, *(name for arm in self.arms.values() for name in arm.skip))
        check_phase_names([phase.name for phase in self.phases], skipped)
        for phase in self.phases:
            named = [*phase.tasks, phase.shown_as or 1] if isinstance(phase, TrialsPhase) else []
            if max(getattr(phase, "task", 1), *named, 1) > len(self.tasks):
                raise ValueError(f"phase {phase.name}: use tasks from 1 to {len(self.tasks)}.")
        for arm in self.arms or [""]:
            if self._trials_in(arm) > base.MAX_TRIALS:
                raise ValueError(
                    f"a session may have {base.MAX_TRIALS:,} trials at most. Use fewer."
                )
            for phase in self.trial_phases(arm):
                self._check_blocks(phase)
            for task in range(1, len(self.tasks) + 1):
                self._check_task(task, arm)
        return self

    def _check_blocks(self, phase: TrialsPhase) -> None:
        length = self.shape(phase)[1]
        if phase.probes_per_block > length:
            raise ValueError(f"phase {phase.name}: probes_per_block may be {length} at most.")

    def _check_task(self, task: int, arm: str) -> None:
        own, usual = (
            [(phase.retest, self.shape(phase)[1]) for phase in self.block_phases(task, each)]
            for each in (arm, None)
        )
        retests = [retest for retest, _ in own]
        if not own:
            raise ValueError(f'task {task} has no trials. Add a phase with kind = "trials".')
        if retests[0] or retests != sorted(retests):
            raise ValueError(f"task {task}: put its retests after all of its other trials.")
        if own != usual:
            raise ValueError(f"arms.{arm}: give task {task} the same blocks in every arm.")
