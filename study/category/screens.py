"""The screens of a trial of category learning."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from study.category.design import CategoryStudy
from study.category.stimuli import Features
from study.scenes.screens import Prompt, Rating, TrialScreen


class Button(NamedTuple):
    option: int  # among its task's
    key: str  # that chooses it. It is empty on a trial that is only watched.
    key_name: str = ""  # It is shown below.


class Buttons(NamedTuple):
    """The options on the screen, from left to right."""

    task: int = 1
    row: tuple[Button, ...] = ()


NO_BUTTONS = Buttons()


@dataclass(frozen=True)
class Stimulus(Prompt):
    told_apart_by = ("cue", "is_watched")
    number: int | Features  # among the study's stimuli, or else what it is drawn from
    order: int
    cue: str = ""
    with_fixation: bool = False
    buttons: Buttons = NO_BUTTONS
    is_watched: bool = False


@dataclass(frozen=True)
class PracticeWord(Prompt):
    order = 0
    word: str
    buttons: Buttons = NO_BUTTONS
    image: Path | None = None  # takes the word's place


@dataclass(frozen=True)
class Confirmation(TrialScreen):
    timed_by = "confirmation"
    told_apart_by = ("of", "chosen")
    of: Stimulus | PracticeWord | None
    chosen: str  # the option's name, where there are no buttons
    buttons: Buttons = NO_BUTTONS
    option: int = 0  # whose button is marked


@dataclass(frozen=True)
class Feedback(TrialScreen):
    marker: int = field(default=4, kw_only=True, compare=False)
    lit = True
    timed_by = "feedback"
    told_apart_by = ("text", "has_answer", "rewards_shown")
    text: str
    buttons: Buttons = NO_BUTTONS
    option: int = 0  # whose button is marked
    stimulus: int | Features | None = None  # if it stays. The text then goes above it.
    answer: str = ""  # goes below it
    rewards: tuple[str, ...] = ()  # Each goes above its button.

    @property
    def has_answer(self) -> bool:
        return bool(self.answer)

    @property
    def rewards_shown(self) -> int:
        return sum(map(bool, self.rewards))


def rating_screen(study: CategoryStudy) -> Rating:
    own = study.confidence
    options = zip(map(study.key_name, own.keys_used), own.options, strict=True)
    return Rating(own.question, tuple(options))
