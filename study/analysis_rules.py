"""The rules of an analysis, and whom they leave out in any kind of study."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, Self

import scipy
from pydantic import Field, model_validator

from study.design import settings
from study.design.base import Primary, Question, Study
from study.design.contrasts import Contrasts
from study.reading.dataset import Dataset, Participant
from study.records.schema import REAL_PEOPLE
from study.records.versions import Wanted, kept_apart

Measure = Literal["trials", "blocks"]
FOR_ANY_STUDY = ("question", "primary", "contrasts", "design_version")
MODEL_COMPARISON = "model_comparison"  # the id of the test of a study's two `models`
NAMING_PERCENTILE = 95  # of guessing: with no rule, whoever is below it is named but kept


class FloorException(settings.Settings):
    task: int = Field(ge=1)
    maps: tuple[str, ...] | None = None  # only for people who had these maps, in this order
    seconds: float = Field(ge=0, le=10)


class Rules(settings.Settings):
    source_task: int = Field(ge=1)
    target_task: int = Field(ge=1)
    rt_floor: float = Field(ge=0, le=10)
    rt_floor_exceptions: list[FloorException] = Field(default_factory=list)
    correlation_accuracy: Measure
    anova_accuracy: Measure
    chance_percentile: float = Field(ge=0, lt=100)
    include_unfinished: bool
    include_with_real: list[Literal["pilot", "simulated"]]
    design_version: Wanted = None
    map_check_skips: int = Field(ge=0)
    published: Literal["menghi2021"] | None = None
    tests: Literal["robust", "classical"] | None = None  # A paper's rules imply classical.
    question: Question = ""  # If given, these take the place of the study's.
    primary: Primary = Field(default_factory=list)
    contrasts: Contrasts = Field(default_factory=dict)  # These join the study's.

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.source_task == self.target_task:
            raise ValueError("source_task and target_task are the same. Change one.")
        if 0 < self.chance_percentile < 1:
            raise ValueError("chance_percentile is a percentage: write 95, not 0.95.")
        return self

    @property
    def classical(self) -> bool:
        """Whether tests assume normal scores with equal spreads, as the published ones did."""
        return self.tests == "classical" if self.tests else bool(self.published)

    def contrasts_in(self, study: Study) -> Contrasts:
        return study.contrasts | self.contrasts

    def primary_in(self, study: Study) -> list[str]:
        """Empty if the lab has named nothing, so that the design's usual results lead."""
        of_models = [MODEL_COMPARISON] if study.models else []
        return self.primary or study.primary or [*of_models, *self.contrasts_in(study)]

    def floor(self, task: int, maps: tuple[str, ...]) -> float:
        """The last exception that applies, else the general floor."""
        floor = self.rt_floor
        for exception in self.rt_floor_exceptions:
            wanted = [name.casefold() for name in exception.maps or maps]
            if exception.task == task and wanted == [name.casefold() for name in maps]:
                floor = exception.seconds
        return floor


@dataclass(frozen=True)
class Scored:
    """Each paradigm adds its own scores."""

    participant: Participant
    exclusion: str  # empty for someone who is included
    # As `not_above_chance` words it, or None in a paradigm that does not ask.
    at_chance: str | None = field(default=None, kw_only=True)

    @property
    def left_out_for_accuracy(self) -> bool:
        return bool(self.exclusion) and self.exclusion == self.at_chance


def not_above_chance(tasks: Iterable[tuple[int, int, float]], percentile: float) -> str:
    """Each task has its right and its scored answers, and its chance. Empty if one beats it."""
    counts = [task for task in tasks if task[1]]
    level = (percentile or NAMING_PERCENTILE) / 100
    if any(scipy.special.bdtr(*task) >= level for task in counts):
        return ""
    scores = ", ".join(f"{right}/{scored}" for right, scored, _ in counts)
    return f"not above chance in any task ({scores or 'none'} correct)"


def unusable(person: Participant, data: Dataset, rules: Rules, cut_off: bool = False) -> str:
    """Why someone is left out however well they did, in any kind of study."""
    if person.origin not in (*REAL_PEOPLE, *rules.include_with_real) and data.has_real_people:
        return f"{person.origin} data among real participants"
    if (cut_off or not person.finished) and not rules.include_unfinished:
        how = "chose to stop" if person.session and person.session.stopped else "unfinished session"
        if person.session and person.session.status == "waiting":
            how = f"has not returned for session {person.session.day + 1}"
        return f"{how} ({data.study.progress(len(person.trials))})"
    return kept_apart(person.id, data.versions, rules.design_version)
