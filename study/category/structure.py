"""A category study's settings, and what follows from them: its cells, phases and blocks."""

from collections import Counter
from collections.abc import Collection, Iterable
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field

from study.arrays import Floats
from study.category.maps import RewardMap
from study.category.markers import MarkerCodes
from study.category.overrides import Overrides, changed
from study.category.phases import Phase, QuestionnairePhase, TaskPhase, TrialsPhase
from study.category.points import Points
from study.category.responses import Responses, Rewards
from study.category.stimuli import FixationMark, Stimuli, image_path
from study.category.wording import Confidence, Practice, Questionnaire, Scanner, Text
from study.design import base
from study.design.settings import Count, Name, Role, Settings
from study.design.timing import Deadline, Rest, SessionTiming, ends_of, typical
from study.design.wording import Label

REVISION = 2
_LATER_STRATEGIES = ("recent", "guess")  # The shipped list gained these in revision 2.


class Blocks(Settings):
    per_phase: Count
    trials: Count


class Timing(SessionTiming):
    response: Deadline


class Keys(base.SessionKeys):
    options: tuple[base.Key, ...] = Field(min_length=2, max_length=base.MOST_OPTIONS)

    def first(self, count: int) -> tuple[str, ...]:
        """The key of each option, where a trial has this many."""
        return self.options[:count]


class SwappedKeys(Keys):
    """Those of a cell that has them in the reverse order."""

    def first(self, count: int) -> tuple[str, ...]:
        return self.options[-count:]


class Colours(base.SessionColours):
    empty: base.Colour
    outline: base.Colour


class Task(Settings):
    name: Annotated[Label, Role.DESIGN]
    options: Annotated[
        tuple[Label, ...], Role.DESIGN, Field(min_length=2, max_length=base.MOST_OPTIONS)
    ]
    images: Annotated[list[str], Role.FILE] = Field(default_factory=list)  # one for each option
    # Filled in on loading.
    image_folder: Annotated[str, Role.FILE] = ""
    image_checksums: list[str] = Field(default_factory=list)

    def image_files(self) -> list[Path]:
        return [image_path(self.image_folder, name) for name in self.images]


class Arm(Overrides):
    """A between-participant version of the procedure."""

    skip: list[str] = Field(default_factory=list)  # the phases that it leaves out


class Structure(base.Study):
    REPLACED_WHOLE = (
        *base.Study.REPLACED_WHOLE,
        *("map_orders", "breaks", "arms", "questionnaire.strategies"),
    )
    TABLES_OF_PHASES = (*base.Study.TABLES_OF_PHASES, "practice", "questionnaire")

    kind: Literal["subspace"] = "subspace"
    # Loading a file sets it. A study that was stored with none keeps the screens that it had.
    revision: int = Field(default=1, ge=1, le=REVISION)
    map_orders: list[tuple[str, ...]] = Field(min_length=1)
    order_names: list[Name] = Field(default_factory=list)  # filled in on loading, from a table
    breaks: dict[Name, Rest] = Field(min_length=1)
    arms: dict[Name, Arm] = Field(default_factory=dict)
    counterbalance: list[Literal["keys", "task_order"]] = Field(default_factory=list)
    blocks: Blocks
    timing: Timing
    keys: Keys
    responses: Responses = Responses()
    rewards: Rewards | None = None
    stimuli: Stimuli
    fixation: FixationMark = FixationMark()
    colours: Colours
    maps: dict[Name, RewardMap]
    tasks: list[Task] = Field(min_length=1)
    phases: list[Phase]
    practice: Practice
    questionnaire: Questionnaire
    confidence: Confidence = Confidence()
    points: Points | None = None
    markers: MarkerCodes | None = None
    scanner: Scanner = Scanner()
    text: Text

    def going_on_from(self, stored: base.Study) -> base.Study:
        if not isinstance(stored, Structure) or stored.revision >= self.revision:
            return self
        old = stored.questionnaire
        strategies = {
            name: text
            for name, text in self.questionnaire.strategies.items()
            if name in old.strategies or name not in _LATER_STRATEGIES
        }
        listing = {"strategies": strategies, "hide_other_tasks": old.hide_other_tasks}
        parts = {
            "revision": stored.revision,
            "fixation": self.fixation.model_copy(update={"stays": stored.fixation.stays}),
            "questionnaire": self.questionnaire.model_copy(update=listing),
        }
        return self.model_copy(update=parts)

    @property
    def maps_used(self) -> dict[str, RewardMap]:
        return {name: self.maps[name] for order in self.map_orders for name in order}

    def in_use(self) -> Self:
        parts: dict[str, object] = {
            "maps": dict(sorted(self.maps_used.items())),
            "fixation": self.fixation.model_copy(update={"stays": self.fixation_stays}),
            "counterbalance": sorted(self.counterbalance),
        }
        for name in ("confidence", "scanner"):
            if not any(getattr(phase, name) for phase in self.every_trial_phase):
                parts[name] = None
        return super().in_use().model_copy(update=parts)

    def chances(self, name: str) -> Floats:
        """A map's, as (stimuli, options)."""
        p = self.maps[name].chances(self.stimuli.points)
        return np.broadcast_to(p, (len(self.stimuli.features), p.shape[1]))

    @property
    def is_continuous(self) -> bool:
        """Whether any stimulus may lie between the levels: a sampled one, or one from a list."""
        sampled = any(own.kind == "gaussian" for own in self.maps_used.values())
        return sampled or any(row.features for p in self.every_trial_phase for row in p.listed)

    def offers(self, task: int) -> list[tuple[int, ...]]:
        """The sets of options that a trial may have, by their numbers."""
        return self.responses.offers or [(*range(1, len(self.tasks[task - 1].options) + 1),)]

    def places(self, task: int) -> int:
        return max(map(len, self.offers(task)))

    def each_task_as_met(self, arms: Collection[str] = ()) -> list[tuple[Self, TrialsPhase, int]]:
        cells = [base.Cell("", arm=arm) for arm in arms or self.arms or [""]]
        met = [(self.during(p, cell), p) for cell in cells for p in self.trial_phases(cell.arm)]
        return [(own, phase, task) for own, phase in met for task in phase.tasks]

    @property
    def most_places(self) -> int:
        if all(len(task.options) == 2 for task in self.tasks):
            return 2
        return max(own.places(task) for own, _, task in self.each_task_as_met())

    @property
    def has_items(self) -> bool:
        """Whether an option is ever in a place other than its own."""
        layers = [*self.arms.values(), *self.every_trial_phase]
        given = (each.responses.get(name) for each in layers for name in ("shuffle", "offers"))
        return self.responses.moves_options or any(given)

    @property
    def is_two_way(self) -> bool:
        """Whether a map says, of every trial, how likely the first of two keys is to be right."""
        has_two = all(len(task.options) == 2 for task in self.tasks)
        changes = self.has_items or any(phase.reversals for phase in self.every_trial_phase)
        return has_two and not (self.rewards or changes or self.stimuli.shape == "none")

    @property
    def is_clicked(self) -> bool:
        return self.responses.by == "clicks"

    @property
    def feedback_shows(self) -> str:
        return self.responses.feedback_shows or ("reward" if self.rewards else "right-or-wrong")

    def tells_all(self, places: int, watched: bool) -> bool:
        """Whether a trial's feedback tells of the options that were not chosen."""
        if self.rewards:
            return self.responses.feedback_shows == "all-rewards"
        return watched or places == 2 or self.responses.feedback_shows == "answer"

    @property
    def needs_buttons(self) -> bool:
        has_images = any(task.images for task in self.tasks)
        return bool(self.rewards or self.is_clicked or self.responses.moves_options or has_images)

    @property
    def has_buttons(self) -> bool:
        """Whether the options are on the screen during a trial."""
        if self.responses.buttons is not None:
            return self.responses.buttons
        many = any(len(task.options) > 2 for task in self.tasks)
        return self.needs_buttons or many or self.stimuli.shape == "none"

    def relation(self, maps: Iterable[str]) -> str:
        """Whether these maps' subspaces are the "same" or "different". Empty if one is unknown."""
        subspaces = {self.maps[name].subspace for name in maps}
        if not subspaces or "" in subspaces:
            return ""
        return "same" if len(subspaces) == 1 else "different"

    @property
    def cells(self) -> list[base.Cell]:
        swaps = {"": False}
        if "keys" in self.counterbalance:
            swaps = {"keys1": False, "keys2": True}
        firsts = {"": 1}
        if "task_order" in self.counterbalance:
            firsts = {f"first{task}": task for task in range(1, len(self.tasks) + 1)}
        orders = zip(
            self.order_names or map("-".join, self.map_orders), self.map_orders, strict=True
        )
        return [
            base.Cell(
                "-".join(filter(None, (order, rest, arm, first, keys))),
                *(maps, typical(self.breaks[rest]), arm, rest, swaps[keys], firsts[first]),
            )
            for keys, first, arm, rest, (order, maps) in product(
                swaps, firsts, self.arms or [""], self.breaks, orders
            )
        ]

    def tasks_in_order(self, cell: base.Cell) -> list[int]:
        count = len(self.tasks)
        return [1 + (cell.first_task - 1 + place) % count for place in range(count)]

    def phases_in(self, arm: str) -> list[Phase]:
        skipped = [*self.skip, *(self.arms[arm].skip if arm else ())]
        return [phase for phase in self.phases if phase.name not in skipped]

    def first_runs(self, arm: str) -> dict[int, range]:
        """Where each task's phases lie, up to the first phase of another task."""
        runs: dict[int, range] = {}
        for place, phase in enumerate(self.phases_in(arm)):
            if isinstance(phase, TaskPhase):
                if phase.task in runs and phase.task != [*runs][-1]:
                    break
                runs[phase.task] = range(runs.get(phase.task, [place])[0], place + 1)
        return runs

    def phases_of(self, cell: base.Cell) -> list[Phase]:
        """Where the order of tasks is counterbalanced, each takes its phases with it."""
        phases = self.phases_in(cell.arm)
        if cell.first_task == 1:
            return phases
        runs, moved = self.first_runs(cell.arm), list(phases)
        for slot, task in reversed([*zip(runs.values(), self.tasks_in_order(cell), strict=True)]):
            moved[slot.start : slot.stop] = phases[runs[task].start : runs[task].stop]
        return moved

    def trial_phases(self, arm: str | None = None) -> list[TrialsPhase]:
        """By default the first arm's. Every arm gives each task the same blocks."""
        phases = self.phases_in(next(iter(self.arms), "") if arm is None else arm)
        return [phase for phase in phases if isinstance(phase, TrialsPhase)]

    @property
    def every_trial_phase(self) -> list[TrialsPhase]:
        return [*{p.name: p for arm in self.arms or [""] for p in self.trial_phases(arm)}.values()]

    def shape(self, phase: TrialsPhase) -> tuple[int, int]:
        """A phase's number of blocks, and of trials in the longest."""
        if phase.listed:
            return len(self.lengths(phase)), max(self.lengths(phase))
        return phase.blocks or self.blocks.per_phase, phase.trials_per_block or self.blocks.trials

    def lengths(self, phase: TrialsPhase) -> list[int]:
        """Of each block, for one of its tasks."""
        length = phase.trials_per_block or self.blocks.trials
        if not phase.listed:
            return [length] * min(self.shape(phase)[0], base.MAX_TRIALS + 1)
        blocks = [n // length if t.block is None else t.block for n, t in enumerate(phase.listed)]
        return list(Counter(blocks).values())

    def block_phases(self, task: int, arm: str | None = None) -> list[TrialsPhase]:
        """The phase of each of a task's blocks, retests included."""
        own = [phase for phase in self.trial_phases(arm) if task in phase.tasks]
        return [phase for phase in own for _ in self.lengths(phase)]

    def block_lengths(
        self, task: int, *, retests: bool = True, arm: str | None = None
    ) -> list[int]:
        own = [p for p in self.trial_phases(arm) if task in p.tasks and (retests or not p.retest)]
        return [length for phase in own for length in self.lengths(phase)]

    @property
    def n_trials(self) -> int:
        """For someone who meets no criterion early."""
        return sum(sum(self.lengths(phase)) * len(phase.tasks) for phase in self.trial_phases())

    @property
    def has_criterion(self) -> bool:
        return any(phase.criterion for phase in self.every_trial_phase)

    def points_of(self, trials: Iterable[Any]) -> int:
        """Of rows that are named tuples."""
        own, pays = self.points, bool(self.rewards)
        return sum(own.of(row._asdict(), pays) for row in trials) if own else 0

    def progress(self, trials: int) -> str:
        return f"{trials} of {'up to ' if self.has_criterion else ''}{self.n_trials} trials"

    def during(self, phase: object, cell: base.Cell) -> Self:
        """The study with its arm's and this phase's overrides, and the cell's keys.

        What leads up to a task's trials takes their overrides too, so that it tells the truth.
        """
        layers: list[object] = [self.arms.get(cell.arm), phase]
        if isinstance(phase, TaskPhase) and not isinstance(phase, TrialsPhase | QuestionnairePhase):
            later = self.phases[[each.name for each in self.phases].index(phase.name) :]
            coming = (p for p in self.trial_phases(cell.arm) if p in later)
            led_up_to = next((p for p in coming if phase.task in (*p.tasks, p.shown_as)), None)
            layers.insert(1, led_up_to)
        parts: dict[str, Any] = {}
        for layer in (each for each in layers if isinstance(each, Overrides)):
            for name, own in layer.changes.items():
                parts[name] = changed(parts.get(name, getattr(self, name)), own, name)
        if phase is not None and getattr(layers[1], "watched", False) is True:
            parts["text"] = parts.get("text", self.text).for_watching(layers[1] is phase)
        # Options that move are counted from the left, whatever the cell.
        if cell.swapped_keys and not parts.get("responses", self.responses).moves_options:
            keys = parts.get("keys", self.keys)
            parts["keys"] = SwappedKeys(**dict(keys) | {"options": keys.options[::-1]})
        return self.model_copy(update=parts) if parts else self

    def versions(self) -> dict[tuple[str, str], Self]:
        """The study as it is in each phase of each arm, by their names."""
        return {
            (arm, phase.name): self.during(phase, base.Cell("", arm=arm))
            for arm in self.arms or [""]
            for phase in self.phases_in(arm)
        }

    @property
    def look(self) -> tuple[Stimuli, FixationMark]:
        return self.stimuli, self.fixation

    @property
    def looks(self) -> list[tuple[Stimuli, FixationMark]]:
        """Each different way in which a trial is drawn."""
        found = [self.look]
        for each in self.versions().values():
            if each.look not in found:
                found.append(each.look)
        return found

    @property
    def fixation_stays(self) -> bool:
        return self.revision == 1 if self.fixation.stays is None else self.fixation.stays

    @property
    def longest_response(self) -> float:
        return max(ends_of(own.timing.response)[1] for own, _, _ in self.each_task_as_met())

    def in_cell(self, condition: str) -> Self:
        return self.during(None, self.cell(condition))

    def in_phase(self, condition: str, phase: str) -> Self:
        """By their names, which a lab's own file may lack."""
        cell = next((each for each in self.cells if each.name == condition), base.Cell(""))
        return self.during(next((p for p in self.phases if p.name == phase), None), cell)

    def timing_in(self, condition: str, phase: str) -> Timing:
        return self.in_phase(condition, phase).timing

    @property
    def answer_keys(self) -> tuple[str, ...]:
        return self.keys_checked("")

    @property
    def every_key(self) -> set[str]:
        return {*super().every_key, *self.confidence.keys_used, self.scanner.key}

    def keys_checked(self, condition: str) -> tuple[str, ...]:
        met = self.each_task_as_met([cell.arm for cell in self.cells if cell.name == condition])
        used = (own.keys.first(own.places(t)) for own, _, t in met if not own.is_clicked)
        return tuple(dict.fromkeys(key for keys in used for key in keys))
