"""What a participant reads in a category study, beyond what every study says."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from study.design.base import MOST_OPTIONS, Key
from study.design.settings import Role, Settings
from study.design.wording import Label, Option, PlainPage, SessionText, Wording, allowing

_OPTIONS, _KEYS = ([f"{stem}{n + 1}" for n in range(MOST_OPTIONS)] for stem in ("option", "key"))
TASK_PLACEHOLDERS = (
    *("task", "tasks", "options", "how_to_answer", "seconds", "blocks", "proceed"),
    *(*_OPTIONS, *_KEYS),
)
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
    hide_other_tasks: bool = False


class Confidence(Settings):
    question: Annotated[str, Wording("question")] = "How sure are you?"
    options: list[Option] = Field(
        default=["guessing", "a little sure", "fairly sure", "very sure"],
        min_length=2,
        max_length=9,
    )
    keys: list[Key] = Field(default_factory=list)  # by default the digits

    @property
    def keys_used(self) -> list[str]:
        return self.keys or [str(number + 1) for number in range(len(self.options))]

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not len(self.options) == len(self.keys_used) == len(set(self.keys_used)):
            raise ValueError("keys needs a different key for each of the options.")
        return self


class Scanner(Settings):
    key: Key = "t"  # that it sends with each volume
    dummy_volumes: int = Field(default=0, ge=0, le=100)  # to let pass before a run's first trial
    # Of those that sent a trigger. It changes only where onsets count from.
    discarded_volumes: Annotated[int | None, Role.ADMINISTRATIVE] = Field(None, ge=0, le=100)
    waiting: PlainPage = "Please keep still. The task will start in a moment."


class Text(SessionText):
    too_slow: Label
    no_feedback: Label
    cue: Annotated[str, Wording("label", ("task", "options", *_OPTIONS))]
    rest: Annotated[str, allowing("block", "blocks")]
    countdown: Annotated[str, Wording("footer", ("seconds",))]
    reminder: Annotated[str, Wording("page", TASK_PLACEHOLDERS)] = ""  # of the keys, in breaks
    resumed: TaskText
    # It opens trials that no instructions or practice have just led up to.
    ready: TaskText = "A new part is about to begin. You will answer with {key1} and {key2}."
    # It takes the place of `proceed` on any page that trials follow.
    begin: Annotated[str, Wording("footer", ("proceed",))] = (
        "Put your fingers on the keys, then press {proceed} to begin."
    )
    answer: Annotated[str, Wording("label", ("answer",))] = "The answer is {answer}."
    reward: Annotated[str, Wording("label", ("points",))] = "{points} points"
    watch: Label = "Just watch."
    # {options} and {how_to_answer} are made from these.
    last_option: Annotated[str, Wording("label", ("others", "last"))] = "{others} or {last}"
    by_key: Annotated[str, allowing("keys")] = "Press\n\n{keys}"
    each_key: Annotated[str, allowing("key", "option")] = "{key} for {option}"
    by_place: PlainPage = (
        "The options change places. Press the key that is shown under your choice."
    )
    by_click: PlainPage = "Click on your choice with the mouse."

    def for_watching(self, has_begun: bool) -> Self:
        """With no word of keys. The pages before such trials may still explain them for later."""
        unasked = dict.fromkeys(("by_key", "by_place", "by_click"), self.watch) if has_begun else {}
        return self.model_copy(update=unasked | {"begin": self.proceed})
