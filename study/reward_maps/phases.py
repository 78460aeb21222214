"""The kinds of phase that a study is a list of."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from study.design.phases import OpeningOrClosingPhase
from study.design.settings import Count, Name, Settings
from study.reward_maps.wording import TaskText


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
    interleaved_with: list[Count] = Field(default_factory=list)  # Each block is mixed with theirs.
    blocks: Count | None = None
    trials_per_block: Count | None = None  # of each task
    probes_per_block: int = Field(default=0, ge=0)  # trials with no feedback
    retest: bool = False  # scored apart from the task's first learning
    shown_as: Count | None = None  # the task that the participant believes this is

    @property
    def tasks(self) -> list[int]:
        return [self.task, *self.interleaved_with]

    @model_validator(mode="after")
    def _check_tasks(self) -> Self:
        if len(set(self.tasks)) < len(self.tasks):
            raise ValueError("interleaved_with repeats a task. List only the other tasks.")
        if self.interleaved_with and self.shown_as:
            raise ValueError("interleaved tasks are each shown as themselves. Remove shown_as.")
        return self


class QuestionnairePhase(Settings):
    kind: Literal["questionnaire"]
    name: Name
    task: Count


Phase = Annotated[
    OpeningOrClosingPhase | InstructionsPhase | PracticePhase | TrialsPhase | QuestionnairePhase,
    Field(discriminator="kind"),
]
