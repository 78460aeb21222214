"""What a participant reads in a study of reward maps, beyond what every study says."""

from typing import Annotated

from pydantic import Field

from study.design.settings import Settings
from study.design.wording import Footer, Label, Option, SessionText, Wording, allowing

TASK_PLACEHOLDERS = ("task", "option1", "option2", "key1", "key2", "seconds", "blocks", "proceed")
TaskText = Annotated[str, allowing(*TASK_PLACEHOLDERS)]
TaskQuestion = Annotated[str, Wording("question", TASK_PLACEHOLDERS)]


class Practice(Settings):
    trials: int = Field(ge=1, le=200)
    before: TaskText
    after: TaskText


class Questionnaire(Settings):
    description: TaskQuestion
    strategy: TaskQuestion
    timeline: TaskQuestion
    timeline_ends: Annotated[tuple[str, str], Wording("line end")]
    strategies: dict[str, Option] = Field(min_length=2, max_length=9)  # one digit key each


class Text(SessionText):
    too_slow: Label
    no_feedback: Label
    cue: Annotated[str, Wording("label", ("task", "option1", "option2"))]
    rest: Annotated[str, allowing("block", "blocks")]
    countdown: Annotated[str, Wording("footer", ("seconds",))]
    line_help: Footer
    resumed: TaskText
