"""Analysis rules, and the accuracies and exclusions that follow from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import Field, model_validator
from scipy.special import bdtr

from study.common import BaseStudy
from study.dataset import BaseDataset, BaseParticipant, Dataset, Participant
from study.design import Study
from study.errors import InputError, pick
from study.settings import CONFIG, Settings, merged, read_toml, validate

Measure = Literal["trials", "blocks"]


class FloorException(Settings):
    task: int = Field(ge=1)
    maps: tuple[str, ...] | None = None  # only for people who had these maps, in this order
    seconds: float = Field(ge=0, le=10)


class Rules(Settings):
    source_task: int = Field(ge=1)
    target_task: int = Field(ge=1)
    rt_floor: float = Field(ge=0, le=10)
    rt_floor_exceptions: list[FloorException] = Field(default_factory=list)
    correlation_accuracy: Measure
    anova_accuracy: Measure
    chance_percentile: float = Field(ge=0, lt=100)
    include_unfinished: bool
    include_with_real: list[Literal["pilot", "simulated"]]
    map_check_skips: int = Field(ge=0)
    published: Literal["menghi2021"] | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.source_task == self.target_task:
            raise ValueError("source_task and target_task are the same. Change one.")
        if 0 < self.chance_percentile < 1:
            raise ValueError("chance_percentile is a percentage: write 95, not 0.95.")
        return self

    def floor(self, task: int, maps: tuple[str, ...]) -> float:
        """The last exception that applies, else the general floor."""
        floor = self.rt_floor
        for exception in self.rt_floor_exceptions:
            wanted = [name.casefold() for name in exception.maps or maps]
            if exception.task == task and wanted == [name.casefold() for name in maps]:
                floor = exception.seconds
        return floor


def load_rules(data: BaseDataset, changes: Sequence[str] = ()) -> Rules:
    return rules_for(data.study, data.path, changes)


def rules_for(study: BaseStudy, data: Path | None, changes: Sequence[str] = ()) -> Rules:
    """The shipped rules, then those beside the data, then `--set`."""
    source = CONFIG / "analysis.toml"
    table = read_toml(source)
    if data and (own := (data if data.is_dir() else data.parent) / "analysis.toml").exists():
        source, table = own, merged(table, read_toml(own))
    rules = validate(Rules, table, source, changes)
    if isinstance(study, Study):
        for name in (name for each in rules.rt_floor_exceptions for name in each.maps or ()):
            pick(name, study.maps, f"{source}: rt_floor_exceptions.maps")
        pair = rules.source_task, rules.target_task
        if max(pair) > len(study.tasks) and pair != (1, 2):  # One task alone needs no rule.
            raise InputError(
                f"source_task or target_task is {max(pair)}, but the study {study.name} has no "
                "such task. Correct the rule, or describe your design with --study."
            )
    return rules


@dataclass(frozen=True)
class TaskScore:
    """Of a task's first learning. Its retests are in `retest_by_block` alone."""

    map: str
    trials: int
    missed: int
    kept: int  # answered within the RT rules
    correct: int  # of those kept
    by_block: dict[int, float]  # for the blocks with a kept trial
    retest_by_block: dict[int, float]

    @property
    def interference(self) -> float:
        """Accuracy lost from the last block of learning to the first block of the retest."""
        if not (self.by_block and self.retest_by_block):
            return np.nan
        return self.by_block[max(self.by_block)] - self.retest_by_block[min(self.retest_by_block)]

    def accuracy(self, measure: Measure) -> float:
        if not self.kept:
            return np.nan
        if measure == "trials":
            return self.correct / self.kept
        return float(np.mean(list(self.by_block.values())))


@dataclass(frozen=True)
class Scored:
    participant: Participant
    tasks: dict[int, TaskScore]
    exclusion: str  # empty for someone who is included
    kept: NDArray[np.bool_]  # for each trial: answered within the RT rules


def score(data: Dataset, rules: Rules) -> list[Scored]:
    scored = []
    for person in data.participants:
        rows = person.trials
        maps = tuple(name for _, name in sorted(person.maps.items()))
        floors = {task: rules.floor(task, maps) for task in person.maps}
        task, rt = rows["task"].to_numpy(int), rows["rt"].to_numpy(float)
        # A trial with no RT is kept.
        kept = rows["choice"].notna().to_numpy() & ~(
            (rt < np.array([floors[t] for t in task.tolist()])) | (rt > data.study.timing.response)
        )
        tasks = score_tasks(rows, kept)
        exclusion = unusable(person, data, rules) or poor_performance(
            list(tasks.values()), rules.chance_percentile
        )
        scored.append(Scored(person, tasks, exclusion, kept))
    return scored


def unusable(person: BaseParticipant, data: BaseDataset, rules: Rules) -> str:
    """Why someone is left out however well they did, in any kind of study."""
    if person.origin not in ("real", *rules.include_with_real) and data.has_real_people:
        return f"{person.origin} data among real participants"
    if not person.finished and not rules.include_unfinished:
        return f"unfinished session ({data.study.progress(len(person.trials))})"
    return ""


def score_tasks(rows: pd.DataFrame, kept: NDArray[np.bool_]) -> dict[int, TaskScore]:
    columns = ("task", "map", "block", "correct", "retest")
    tasks, maps, block, correct, retest = (rows[name].to_numpy() for name in columns)

    def by_block(own: NDArray[np.bool_]) -> dict[int, float]:
        return {int(b): float(correct[own & (block == b)].mean()) for b in np.unique(block[own])}

    scores = {}
    for task in np.unique(tasks).tolist():
        first = (tasks == task) & ~retest
        scores[task] = TaskScore(
            map=maps[tasks == task][0],
            trials=int(first.sum()),
            missed=int(np.isnan(correct[first]).sum()),
            kept=int(kept[first].sum()),
            correct=int(correct[first & kept].sum()),
            by_block=by_block(first & kept),
            retest_by_block=by_block((tasks == task) & retest & kept),
        )
    return scores


def poor_performance(tasks: list[TaskScore], percentile: float) -> str:
    usable = [task for task in tasks if task.kept]
    if not usable:
        return "no response within the RT limits"
    if all(bdtr(task.correct, task.kept, 0.5) < percentile / 100 for task in usable):
        scores = ", ".join(f"{task.correct}/{task.kept}" for task in usable)
        return f"not above chance in any task ({scores} correct)"
    return ""
