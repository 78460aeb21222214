"""What a participant reads in a study of reward maps, beyond what every study says."""

from typing import Annotated

from pydantic import Field

from study.design.settings import Settings
from study.design.wording import SessionText, allowing

TASK_PLACEHOLDERS = ("task", "option1", "option2", "key1", "key2", "seconds", "blocks", "proceed")
TaskText = Annotated[str, allowing(*TASK_PLACEHOLDERS)]


class Practice(Settings):
    trials: int = Field(ge=1, le=200)
    before: TaskText
    after: TaskText


class Questionnaire(Settings):
    description: TaskText
    strategy: TaskText
    timeline: TaskText
    timeline_ends: tuple[str, str]
    strategies: dict[str, str] = Field(min_length=2, max_length=9)  # one digit key each


class Text(SessionText):
    too_slow: str
    no_feedback: str
    cue: Annotated[str, allowing("task", "option1", "option2")]
    rest: Annotated[str, allowing("block", "blocks")]
    countdown: Annotated[str, allowing("seconds")]
    line_help: str
    resumed: TaskText
