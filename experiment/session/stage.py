"""The little that a session needs from a screen and a keyboard."""

from collections.abc import Collection
from typing import NamedTuple, Protocol, TypeVar

from experiment.session.screens import Choosing, Marking, Screen, Typing

ESCAPE = "escape"
AnyForm = TypeVar("AnyForm", Typing, Choosing, Marking)


class Press(NamedTuple):
    key: str
    time: float  # of the key going down, on the stage's clock


class Stage(Protocol):
    def now(self) -> float: ...

    def show(self, screen: Screen) -> float:
        """Put it up, and return its onset."""

    def split(self, text: str) -> list[str]:
        """The text in parts that each fit the screen."""

    def hold(self, seconds: float) -> None:
        """Return just in time for the next screen to appear `seconds` after this one's onset."""

    def wait_for_key(self, keys: Collection[str], seconds: float | None = None) -> Press | None:
        """The first of these keys to go down after the onset, and within `seconds` of it."""

    def ask(self, form: AnyForm) -> tuple[AnyForm, bool]:
        """The form as filled in, and whether it was submitted rather than left by Escape."""

    def take_stray_keys(self) -> set[str]:
        """Keys pressed since the last call that nothing was waiting for."""

    def take_dropped_frames(self) -> int | None:
        """Since the last call; None where frames cannot be counted."""
