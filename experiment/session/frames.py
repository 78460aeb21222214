"""A stage that keeps time by counting a display's frames."""

import math
from collections.abc import Callable, Collection
from typing import Protocol

from experiment.session.forms import Edit, can_be_submitted, edited
from experiment.session.stage import ESCAPE, Press, Stage
from study.scenes.screens import Blank, Form, Screen


class Display(Protocol):
    period: float  # seconds a frame
    synchronised: bool  # False where a clock stands in for the screen's refresh

    def now(self) -> float: ...

    def sleep(self, seconds: float) -> None: ...

    def flip(self, screen: Screen) -> float:
        """Draw it, wait for the next refresh, and return that refresh's time."""

    def presses(self) -> list[Press]:
        """Since the last call, oldest first."""

    def edits(self) -> list[Edit]:
        """Since the last call, oldest first."""


def whole_frames(seconds: float, period: float) -> int:
    return max(1, math.floor(seconds / period + 0.5 + 1e-9))  # An exact half goes up.


class FrameStage(Stage):
    def __init__(
        self, display: Display, split: Callable[[str], list[str]] = lambda text: [text]
    ) -> None:
        self._display, self._split = display, split
        self._screen: Screen = Blank()
        self._onset = self._last_flip = display.flip(self._screen)
        self._frames = 0  # refreshes since the onset, dropped ones included
        self._dropped = 0
        self._strays: set[str] = set()

    def now(self) -> float:
        return self._display.now()

    def show(self, screen: Screen) -> float:
        self._screen = screen
        self._flip()
        self._onset, self._frames = self._last_flip, 0
        return self._onset

    def split(self, text: str) -> list[str]:
        return self._split(text)

    def hold(self, seconds: float) -> None:
        while self._frames + 1 < whole_frames(seconds, self._display.period):
            self._poll(())
            self._flip()

    def wait_for_key(self, keys: Collection[str], seconds: float | None = None) -> Press | None:
        period = self._display.period
        frames = math.inf if seconds is None else whole_frames(seconds, period)
        deadline = self._onset + (seconds or math.inf)
        while self._frames + 1 < frames:
            if press := self._poll(keys, deadline):
                return press
            self._flip()
        if press := self._poll(keys, deadline):
            return press
        # A key that goes down in the last frame is read only after it. One blank frame ends the
        # screen on time and still lets that key count.
        self._screen = Blank()
        self._flip()
        self._display.sleep(period / 3)
        return self._poll(keys, deadline)

    def ask(self, form: Form) -> tuple[Form, bool]:
        self.show(form)
        self._display.edits()  # typed before the question was up
        while not self._poll([ESCAPE]):
            for edit in self._display.edits():
                if edit.action == "enter" and can_be_submitted(form):
                    self._poll(())
                    self._strays.clear()  # Typed letters are not requests to pause.
                    return form, True
                self._screen = form = edited(form, edit)
            self._flip()
        return form, False

    def take_stray_keys(self) -> set[str]:
        strays, self._strays = self._strays, set()
        return strays

    def take_dropped_frames(self) -> int | None:
        dropped, self._dropped = self._dropped, 0
        return dropped if self._display.synchronised else None

    def _flip(self) -> None:
        time = self._display.flip(self._screen)
        # Counted flip by flip, so a small error in the period never adds up.
        refreshes = whole_frames(time - self._last_flip, self._display.period)
        self._last_flip = time
        self._frames += refreshes
        self._dropped += refreshes - 1

    def _poll(self, keys: Collection[str], deadline: float = math.inf) -> Press | None:
        found = None
        for press in self._display.presses():
            if press.key == self.trigger_key:
                self._triggers += (press.time,)
            if not found and press.key in keys and self._onset <= press.time <= deadline:
                found = press
            else:
                self._strays.add(press.key)
        return found
