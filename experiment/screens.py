"""What a participant can be shown, as plain descriptions with no drawing in them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Blank:
    pass


@dataclass(frozen=True)
class Fixation:
    cue: str = ""  # names the task, where tasks are interleaved


@dataclass(frozen=True)
class Stimulus:
    u1: int
    u2: int
    order: int
    cue: str = ""


@dataclass(frozen=True)
class PracticeWord:
    word: str


@dataclass(frozen=True)
class Confirmation:
    of: Stimulus | PracticeWord
    chosen: str


@dataclass(frozen=True)
class Feedback:
    text: str


@dataclass(frozen=True)
class Question:
    """A string, a shape and the string that they lead to, with one of the three to be chosen."""

    tokens: tuple[str | None, str | None, str | None]  # None for the one that is asked
    options: tuple[str, ...]
    prompt: str
    order: int


@dataclass(frozen=True)
class Answered:
    of: Question
    chosen: str
    right: str | None = None  # None where feedback is withheld
    verdict: str = ""


@dataclass(frozen=True)
class Message:
    text: str
    footer: str = ""


@dataclass(frozen=True)
class Typing:
    question: str
    help: str
    typed: str = ""
    cursor: int = 0
    range: tuple[int, int] | None = None  # if set, only a whole number within it, or nothing
    ruler_cm: float | None = None  # if set, a line of this length is drawn, to be measured


@dataclass(frozen=True)
class Choosing:
    question: str
    help: str
    options: tuple[str, ...]
    chosen: int | None = None


@dataclass(frozen=True)
class Marking:
    question: str
    help: str
    ends: tuple[str, str]
    mark: int | None = None  # 0 to 100; none at first, so that it anchors nobody


Form = Typing | Choosing | Marking
TrialScreen = Fixation | Stimulus | PracticeWord | Confirmation | Feedback | Question | Answered
Screen = Blank | TrialScreen | Message | Form
