"""The design of observed data, which is whatever their trials show."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar, Literal, Self, get_args

import numpy as np
import pandas as pd
from pydantic import Field

from study.category.features import FEATURES, Feature
from study.category.options import FURTHER, REWARDS
from study.design.base import Study
from study.design.settings import Name, read_toml
from study.errors import InputError
from study.reading.labels import in_natural_order
from study.reading.log import ReadingLog

FeedbackShows = Literal["answer", "right-or-wrong"]
_ASK = (
    'Put feedback_shows = "answer" in analysis.toml if it showed the right answer, or '
    'feedback_shows = "right-or-wrong" if it only said which the choice was.'
)
_OF_A_REWARD = re.compile(r"rew|point|pay|paid|win|won|gain|money|coin|reinf")


class ObservedStudy(Study):
    HAS_SESSIONS: ClassVar[bool] = False

    kind: Literal["observed"] = "observed"
    name: Name = "observed"
    # Each feature's low and high, if they are not to be those that occur.
    ranges: list[tuple[float, float]] | None = None
    features: list[Feature] = Field(default_factory=list)
    tasks: list[str] = Field(default_factory=list)
    further_columns: list[str] = Field(default_factory=list)  # They are ours when read again.
    reward_range: tuple[float, float] | None = None  # of the rewards that anyone saw
    # These two come from analysis.toml, if it has them.
    feedback_shows: FeedbackShows | None = None
    rt_ceiling: float | None = None
    doubt: str = ""  # about the feedback. It must be settled by `feedback_shows`.

    # These describe a session, and no session is ever run.
    seed: int = 0
    participants_per_cell: int = 1
    skip: list[str] = Field(default_factory=list)
    demographics: dict[str, Any] = Field(default_factory=dict)
    timing: Any = None
    keys: Any = None
    colours: Any = None
    consent: Any = None
    debrief: Any = None
    text: Any = None

    @property
    def feature_columns(self) -> list[str]:
        return [feature.column for feature in self.features]

    def _design(self) -> dict[str, Any]:
        return {"ranges": self.ranges}

    def differences(self, other: Study) -> list[str]:
        """Fits are stale once the feedback is said to have shown something else."""
        found = super().differences(other)
        if isinstance(other, ObservedStudy) and self.feedback_shows and other.feedback_shows:
            found += ["feedback_shows"] if self.feedback_shows != other.feedback_shows else []
        return found

    def check_feedback(self, shows: str | None = None) -> None:
        if self.doubt and not (shows or self.feedback_shows):
            raise InputError(self.doubt)

    def as_seen_in(
        self, tables: Sequence[pd.DataFrame], log: ReadingLog, folder: Path | None
    ) -> Self:
        features = [
            Feature.of(u, log.names.get(u, u), np.concatenate([own[u] for own in tables]))
            for u in FEATURES
            if u in tables[0]
        ]
        tasks = {str(task) for own in tables for task in own["task"].unique()}
        seen: dict[str, Any] = {"features": features, "tasks": in_natural_order(tasks)}
        seen |= {"reward_range": _reward_range(tables), **_from_rules(folder)}
        seen["further_columns"] = [
            *filter(FURTHER.fullmatch, (n for n in tables[0] if n not in log.others))
        ]
        seen["doubt"] = _doubt(tables, log, "feedback_shows" in seen)
        return self.model_copy(update=seen)


def _from_rules(folder: Path | None) -> dict[str, Any]:
    """What learners need of analysis.toml. Its faults are told when all of it is loaded."""
    try:
        rules = read_toml(folder / "analysis.toml") if folder else {}
    except (InputError, FileNotFoundError):
        return {}
    found = {}
    if (shows := rules.get("feedback_shows")) in get_args(FeedbackShows):
        found["feedback_shows"] = shows
    if isinstance(ceiling := rules.get("rt_ceiling"), int | float) and ceiling > 0:
        found["rt_ceiling"] = float(ceiling)
    return found


def _reward_range(tables: Sequence[pd.DataFrame]) -> tuple[float, float] | None:
    if not (names := [name for name in ("reward", *REWARDS) if name in tables[0]]):
        return None
    paid = np.concatenate([own.loc[own["feedback"] == 1, names].to_numpy(float) for own in tables])
    return (0.0, 1.0) if np.isnan(paid).all() else (float(np.nanmin(paid)), float(np.nanmax(paid)))


def _doubt(tables: Sequence[pd.DataFrame], log: ReadingLog, settled: bool) -> str:
    """The question that the table leaves open, if any."""
    if "reward" in tables[0] or "feedback_shown" in tables[0]:
        return ""
    theirs = log.names.get("correct", "correct")
    shown = [name for name in tables[0] if re.fullmatch(r"task|stimulus|u\d+|item\d", name)]
    answers = (own.groupby(shown)["outcome"].nunique().max() for own in tables)
    if log.by_correct and any(count > 1 for count in answers):
        doubt = (
            f"the column {theirs} has the same choice right on some trials and wrong on others, "
            "so it may be a reward and no right answer. If it is what the choice paid, put "
            f'reward = "{theirs}" under [columns] in columns.toml, in the place of correct and '
            'derive. If each trial had one right answer, put feedback_shows = "right-or-wrong" '
            "in analysis.toml"
        )
        if "u1" not in shown or _OF_A_REWARD.search(theirs.lower()):
            return f"T{doubt[1:]}."
        if not settled:  # Features with uncertain answers are usual, as in weather prediction.
            log.remark(doubt)
    if "options" in tables[0] and any(
        ((own["options"] > 2) & (own["feedback"] == 1) & own["choice"].notna()).any()
        for own in tables
    ):
        return f"With three options or more, it matters what the feedback showed. {_ASK}"
    return ""
