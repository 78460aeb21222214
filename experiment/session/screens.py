"""What a participant can be shown, as plain descriptions with no drawing in them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Blank:
    pass


class TrialScreen:
    """A timed screen. Each kind declares how recording equipment is told of it."""

    marker: int  # the byte that is sent as it appears
    lit = False  # whether the photodiode's patch is white


class Prompt(TrialScreen):
    """A screen that waits for the trial's answer."""

    marker, lit = 2, True
    order: int  # of the trial in the session, and 0 in practice


@dataclass(frozen=True)
class Fixation(TrialScreen):
    marker = 1
    cue: str = ""  # names the task, where tasks are interleaved


@dataclass(frozen=True)
class Message:
    text: str
    footer: str = ""
    place: str = ""  # among several pages, and the way back
    is_part: bool = False  # of a text that is too long for one page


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
Screen = Blank | TrialScreen | Message | Form
