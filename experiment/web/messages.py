"""All that a browser may send. It reports keys and times, and never what they amount to."""

import re
from typing import Annotated, Literal

from pydantic import Field

from experiment.session.forms import MAX_CHARACTERS
from study.design.settings import Settings

STUDY_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}")
MAX_ENTRIES = 50  # in one request
Seconds = Annotated[float, Field(ge=0, le=1e8)]  # on the session's clock
KeyName = Annotated[str, Field(max_length=10)]
AskId = Annotated[str, Field(max_length=40)]
Token = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]
Pixels = Annotated[int, Field(ge=0, le=50_000)]
Word = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9 ]{0,29}$")]


class Browser(Settings):
    """Its family and version alone, since all that a browser says of itself can name someone."""

    browser: Word
    system: Word
    screen_px: tuple[Pixels, Pixels]
    window_px: tuple[Pixels, Pixels]
    refresh_hz: float = Field(ge=0.1, le=2000)
    px_per_cm: float = Field(ge=1, le=1000)
    sized_by_card: bool
    full_screen: bool
    clock_ms: float | None = Field(default=None, ge=0, le=1000)  # the step of its clock


class Step(Settings):
    """One screen of a trial."""

    onset: Seconds
    key: KeyName | None = None
    pressed: Seconds = 0


class Played(Settings):
    kind: Literal["trial"]
    to: AskId
    index: int = Field(ge=0)  # within the block
    order: int = Field(ge=0)
    steps: list[Step] = Field(min_length=1, max_length=12)
    dropped_frames: int = Field(ge=0, le=10**6)
    # What paused the block since the trial before.
    pauses: list[Literal["paused", "hidden", "unfocused", "windowed"]] = Field(max_length=4)


class Reply(Settings):
    """To a page, a countdown or a question."""

    kind: Literal["reply"]
    to: AskId
    time: Seconds = 0
    key: KeyName = ""
    typed: str = Field(default="", max_length=MAX_CHARACTERS)
    number: int | None = None  # an option's index, or a mark on the line
    item: int | None = None  # the question's place in its questionnaire
    back: bool = False


class Arrival(Settings):
    """The page has been opened again, and its screen checked."""

    kind: Literal["arrival"]
    browser: Browser
    study_id: str = Field(default="", max_length=2000)  # A later session is another study there.


class Stop(Settings):
    """They have chosen to stop, and have said whether their data may be kept."""

    kind: Literal["stop"]
    keep: bool


Entry = Annotated[Played | Reply | Arrival | Stop, Field(discriminator="kind")]


class Link(Settings):
    """What their address holds. Before consent it is only checked, and never stored."""

    id: str = Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$")
    on_platform: bool
    study_id: str = Field(default="", max_length=2000)
    signature: str = Field(default="", max_length=16_000)  # Prolific's prolific_token


class Enrolment(Link):
    token: Token  # The browser makes it, so that a lost answer cannot lock someone out.
    agreed: Literal[True]
    browser: Browser


class Report(Settings):
    token: Token
    tab: int = Field(ge=0, lt=2**53)  # A later tab has a higher number.
    has: AskId = ""  # It need not be sent again.
    opening: bool = False  # The page has just been opened.
    entries: list[Entry] = Field(default_factory=list, max_length=MAX_ENTRIES)


class Presence(Settings):
    """Sent every few seconds, so that someone who is reading is not taken for a leaver."""

    token: Token
    # "active" if they have used a key or the mouse since the last one.
    state: Literal["active", "visible", "hidden", "closed"]


class Refused(Exception):
    """`reason` is a word that the browser acts on."""

    def __init__(self, status: int, reason: str) -> None:
        super().__init__(reason)
        self.status, self.reason = status, reason
