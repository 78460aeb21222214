"""What analysis.toml can say of a category study, with a design or with none."""

from typing import Literal, Self

from pydantic import Field, model_validator

from study.analysis_rules import Rules
from study.category.design import CategoryStudy
from study.category.observed_design import FeedbackShows, ObservedStudy
from study.design.settings import Count
from study.errors import InputError, pick
from study.reading.mapping import Codes, Names


class CategoryRules(Rules):
    factors: Names = Field(default_factory=list)  # columns to compare, besides condition and task
    maps_by: str = "map"
    reversal_criterion: tuple[Count, Count] = (8, 10)  # so many right, within so many trials

    # A design settles the rest.
    rt_ceiling: float | None = Field(default=None, gt=0, le=600)  # A slower response is a miss.
    misses: Literal["dropped", "wrong"] = "dropped"
    leave_out: dict[str, Codes] = Field(default_factory=dict)  # rows with any of these values
    block_trials: int | None = Field(default=None, ge=1)
    to_criterion: bool = False
    feedback_shows: FeedbackShows | None = None
    t_test: Literal["welch", "student"] = "welch"

    @model_validator(mode="after")
    def _check_limits(self) -> Self:
        if self.rt_ceiling and self.rt_ceiling <= self.rt_floor:
            raise ValueError("rt_ceiling must be above rt_floor. Both are in seconds.")
        if self.reversal_criterion[0] > self.reversal_criterion[1]:
            raise ValueError("reversal_criterion: write 8 right in 10 trials as [8, 10].")
        return self

    @property
    def classical(self) -> bool:
        return self.t_test == "student" or super().classical


class ObservedRules(CategoryRules):
    """By default nobody and nothing is left out."""

    rt_floor: float = Field(default=0, ge=0, le=10)
    maps_by: str = "condition"


_OWN = [name for name in CategoryRules.model_fields if name not in Rules.model_fields]
WITH_A_DESIGN = (*Rules.model_fields, "factors", "maps_by", "reversal_criterion")
WITH_NO_DESIGN = (*_OWN, "rt_floor", "chance_percentile", "include_with_real", "tests")


def check_rules(rules: Rules, study: object, source: object) -> None:
    pair = rules.source_task, rules.target_task
    if isinstance(study, ObservedStudy) and isinstance(rules, CategoryRules):
        study.check_feedback(rules.feedback_shows)
    if not isinstance(study, CategoryStudy):
        if rules.rt_floor_exceptions or pair != (1, 2):
            raise InputError(
                f"{source}: observed data have no source_task, target_task or rt_floor_exceptions. "
                f"Transfer is from the task met first. Use any of: {', '.join(WITH_NO_DESIGN)}."
            )
        return
    if settled := sorted(rules.model_fields_set - {*WITH_A_DESIGN}):
        raise InputError(
            f"{source}: {settled[0]} is for data with no design, and these have that of "
            f"{study.name}. Remove it, or read a CSV of the trials with --study observed."
        )
    for name in (name for each in rules.rt_floor_exceptions for name in each.maps or ()):
        pick(name, study.maps, f"{source}: rt_floor_exceptions.maps")
    if max(pair) > len(study.tasks) and pair != (1, 2):  # One task alone needs no rule.
        raise InputError(
            f"source_task or target_task is {max(pair)}, but the study {study.name} has no "
            "such task. Correct the rule, or describe your design with --study."
        )
