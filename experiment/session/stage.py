"""The little that a session needs from a screen and a keyboard."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any, NamedTuple

from study.scenes.screens import Form, Message, Screen

ESCAPE = "escape"


class Press(NamedTuple):
    key: str
    time: float  # of the key going down, on the stage's clock


class Stage(ABC):
    """The defaults are those of a stage with no screen or keyboard of its own."""

    trigger_key = ""  # that a scanner sends
    _triggers: tuple[float, ...] = ()

    @abstractmethod
    def now(self) -> float: ...

    @abstractmethod
    def show(self, screen: Screen) -> float:
        """Put it up, and return its onset."""

    @abstractmethod
    def hold(self, seconds: float) -> None:
        """Return just in time for the next screen to appear `seconds` after this one's onset."""

    @abstractmethod
    def wait_for_key(self, keys: Collection[str], seconds: float | None = None) -> Press | None:
        """The first of these keys to go down after the onset, and within `seconds` of it."""

    def ask(self, form: Form) -> tuple[Form, bool]:
        """The form as filled in, and whether it was submitted rather than left by Escape."""
        raise NotImplementedError  # A remote stage has `ask_among` in its place.

    def split(self, text: str) -> list[str]:
        """The text in parts that each fit the screen."""
        return [text]

    def take_stray_keys(self) -> set[str]:
        """Keys pressed since the last call that nothing was waiting for."""
        return set()

    def take_triggers(self) -> tuple[float, ...]:
        """The time of each since the last call, whether or not anything was waiting for it."""
        taken, self._triggers = self._triggers, ()
        return taken

    def take_dropped_frames(self) -> int | None:
        """Since the last call; None where frames cannot be counted."""
        return None


class Upcoming(NamedTuple):
    """A trial that is yet to be played."""

    order: int  # 0 in practice
    play: Callable[[Any], object]  # Given the live session, it goes up to the last screen's onset.
    last_seconds: float  # for which that screen stays


class RemoteStage(Stage):
    """A stage across a network, which has to be told beforehand of all that is timed.

    Its clock is the session's own, and goes on through any interruption. The browser scrolls a
    long page, and sees to its own pauses.
    """

    @abstractmethod
    def expect(self, trials: Iterable[Upcoming], live: Any) -> None:
        """These come next, in a row. They are not looked at while earlier ones remain."""

    @abstractmethod
    def count_down(self, page: Message, until: float) -> None:
        """Show the page until then. Its footer has {seconds}, for those that are left."""

    @abstractmethod
    def ask_among(self, forms: Sequence[Form], at: int, reached: int) -> tuple[int, Form, bool]:
        """Show one of a questionnaire's forms. After a restart, any up to `reached` may come back.

        Returns the place of the form that came back, that form, and whether they asked to go back.
        """
