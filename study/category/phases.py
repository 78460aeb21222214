"""The kinds of phase that a study is a list of, and which stimuli a phase of trials shows."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Discriminator, Field, StrictBool, Tag, model_validator

from study.category.overrides import Overrides
from study.category.stimuli import Selection, Stimuli, StimulusName
from study.category.wording import TASK_PLACEHOLDERS, TaskQuestion, TaskText
from study.design.base import OpeningOrClosingPhase
from study.design.gaps import GapPhase
from study.design.settings import Count, Name, Role, Settings
from study.design.surveys import SurveyPhase
from study.design.wording import Wording


class IllustratedPage(Settings):
    text: Annotated[str, Wording("caption", TASK_PLACEHOLDERS)]
    picture: str = ""  # a file, by its path from the study file
    example: StimulusName = None  # or true, for any one stimulus
    image_folder: str = ""  # filled in on loading

    @model_validator(mode="after")
    def _check(self) -> Self:
        if bool(self.picture) == bool(self.example):
            raise ValueError("give a picture or an example. A page with neither is plain text.")
        return self


Page = Annotated[
    Annotated[TaskText, Tag("<text>")] | Annotated[IllustratedPage, Tag("<illustrated>")],
    Discriminator(lambda page: "<illustrated>" if isinstance(page, dict | Settings) else "<text>"),
]


class TaskPhase(Overrides):
    name: Name
    task: Count


class InstructionsPhase(TaskPhase):
    kind: Literal["instructions"]
    pages: list[Page] = Field(min_length=1)


class PracticePhase(TaskPhase):
    """A word takes the pies' place, so practice teaches the keys and the pace but no map."""

    kind: Literal["practice"]


_QuizOption = Annotated[str, Wording("option", TASK_PLACEHOLDERS)]


class QuizQuestion(Settings):
    text: TaskQuestion
    right: Annotated[_QuizOption, Role.WORDING]  # Each answer is stored as right or wrong.
    wrong: Annotated[list[_QuizOption], Role.WORDING] = Field(min_length=1, max_length=5)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.right in self.wrong:
            raise ValueError("the right answer is among the wrong ones too. Remove it there.")
        return self


class QuizPhase(TaskPhase):
    kind: Literal["quiz"]
    questions: list[QuizQuestion] = Field(min_length=1, max_length=50)
    attempts: int = Field(default=3, ge=1, le=20)
    back_to: Name | None = None  # the instructions to read again, if not the last before it
    again: TaskText = "Not all of those answers were right. Please read the instructions again."
    failed: TaskText = "Not all of those answers were right. If in doubt, ask the researcher."


class Frequency(Settings):
    stimuli: Selection
    times: int = Field(ge=1, le=100)


class Criterion(Settings):
    accuracy: float = Field(gt=0, le=1)
    in_a_row: Count = 1  # blocks


class ListedTrial(Settings):
    stimulus: int = Field(ge=0)  # its place among the study's stimuli
    features: tuple[float, ...] = ()  # in its place, for a stimulus that is drawn
    block: int | None = None
    outcome: Count | None = None  # None to draw it from the map
    feedback: bool = True


def _as_criterion(given: Any) -> Any:
    return {"accuracy": given} if isinstance(given, int | float) else given


class TrialsPhase(TaskPhase):
    kind: Literal["trials"]
    interleaved_with: list[Count] = Field(default_factory=list)  # Each block is mixed with theirs.
    blocks: Count | None = None
    trials_per_block: Count | None = None  # of each task
    probes_per_block: int = Field(default=0, ge=0)  # trials with no feedback
    feedback: bool = True
    retest: bool = False  # scored apart from the task's first learning
    shown_as: Count | None = None  # the task that the participant believes this is
    # Trials that ask for no answer: true for all, or how many in each block.
    watched: StrictBool | Annotated[int, Field(ge=0)] = False
    # After so many of the phase's trials of a task, its map is reversed, until it is again.
    reversals: list[Annotated[int, Field(ge=0)]] = Field(default_factory=list)

    only: Selection | None = None
    without: Selection = Field(default_factory=list)
    frequencies: list[Frequency] = Field(default_factory=list)
    order: Literal["random", "easy-to-hard", "hard-to-easy"] = "random"
    trial_list: Annotated[str, Role.FILE] = ""
    listed: list[ListedTrial] = Field(default_factory=list)  # its rows, filled in on loading
    criterion: Annotated[Criterion | None, BeforeValidator(_as_criterion)] = None

    confidence: bool = False
    scanner: bool = False  # Each block waits for the scanner's trigger.

    @property
    def tasks(self) -> list[int]:
        return [self.task, *self.interleaved_with]

    @property
    def chooses_stimuli(self) -> bool:
        return bool(self.only is not None or self.without or self.frequencies or self.trial_list)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len(set(self.tasks)) < len(self.tasks):
            raise ValueError("interleaved_with repeats a task. List only the other tasks.")
        if self.interleaved_with and self.shown_as:
            raise ValueError("interleaved tasks are each shown as themselves. Remove shown_as.")
        if self.criterion and not (self.blocks or self.trial_list):
            raise ValueError(
                "a criterion needs a limit, or someone who never learns would never finish. Add "
                "the most blocks to this phase, as blocks = 10."
            )
        if self.criterion and not self.feedback:
            raise ValueError(
                "nobody can learn to a criterion with no feedback. Remove one of them."
            )
        if self.criterion and self.watched:
            raise ValueError("a criterion needs an answer on every trial. Remove it, or watched.")
        if self.reversals != sorted({*self.reversals}):
            raise ValueError("list the reversals in order, each once, as [40, 80].")
        own = ["only", "without", "frequencies", "blocks", "probes_per_block", "interleaved_with"]
        given = [name for name in own if getattr(self, name)]
        if self.order != "random":
            given.append("order")
        if self.trial_list and given:
            raise ValueError(f"a trial_list is played as it is written. Remove {given[0]}.")
        return self


class QuestionnairePhase(TaskPhase):
    kind: Literal["questionnaire"]
    strategies: list[str] = Field(default_factory=list)  # the names of those to list


class BonusPhase(Settings):
    kind: Literal["bonus"]
    name: Name


Phase = Annotated[
    OpeningOrClosingPhase
    | SurveyPhase
    | InstructionsPhase
    | QuizPhase
    | PracticePhase
    | TrialsPhase
    | QuestionnairePhase
    | BonusPhase
    | GapPhase,
    Field(discriminator="kind"),
]


def _chosen(stimuli: Stimuli, selection: Selection, key: str) -> set[int]:
    try:
        return {number for name in selection for number in stimuli.called(name)}
    except ValueError as error:
        raise ValueError(f"{key}: {error}") from None


def deck_of(stimuli: Stimuli, phase: TrialsPhase) -> list[int]:
    """The stimuli's numbers, each as often as it comes in one round of them."""
    if phase.listed:
        return [trial.stimulus for trial in phase.listed]
    times = dict(enumerate(stimuli.frequencies))
    if phase.only is not None:  # Named here, even one that the table gives no frequency is shown.
        times = {n: max(times[n], 1) for n in sorted(_chosen(stimuli, phase.only, "only"))}
    for number in _chosen(stimuli, phase.without, "without"):
        times.pop(number, None)
    for each in phase.frequencies:
        if not (own := _chosen(stimuli, each.stimuli, "frequencies") & times.keys()):
            raise ValueError(f"frequencies: {each.stimuli} is not shown in this phase. Remove it.")
        times |= dict.fromkeys(own, each.times)
    if not any(times.values()):
        raise ValueError(
            "no stimulus is left to show. Add some to only, or take some out of without."
        )
    return [number for number, count in times.items() for _ in range(count)]
