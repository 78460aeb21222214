"""The real window and keyboard, as a `Display`."""

import gc
import math
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from psychopy import logging, monitors, visual

from experiment.rig.markers import Markers
from experiment.rig.monitor import Profile
from experiment.rig.screen_test import measure_refresh
from experiment.session.forms import Edit
from experiment.session.screens import Blank, Choosing, Marking, Screen
from experiment.session.stage import ESCAPE, Press
from experiment.window.keys import IohubKeys, PtbKeys, choose_backend
from experiment.window.painter import Painter
from experiment.window.typing_events import TypingEvents
from study.design.base import Study

PILOT_SIZE = (800, 600)
_CLOCK_HZ = 60  # for a screen with no measurable refresh


class WindowDisplay:
    def __init__(self, study: Study, profile: Profile, windowed: bool, closing: ExitStack) -> None:
        backend, self.warnings = choose_backend(profile.keyboard)
        self.markers = None
        if profile.marker_port:
            self.markers = Markers(profile.marker_port, profile.marker_baud)
            closing.callback(self.markers.close)
        self.window = _open_window(study, profile, windowed)
        closing.callback(self.window.close)
        screen = self.window.winHandle.screen
        self.screen_px = (int(screen.width), int(screen.height))
        self.keys = PtbKeys() if backend == "ptb" else IohubKeys()
        closing.callback(self.keys.close)

        self._painter = Painter(self.window, study, profile.photodiode)
        self._screen: Screen = Blank()
        self._parts = self._painter.parts(self._screen)
        self._typing = TypingEvents(
            self.window.winHandle, lambda x, y: self._painter.pages.pointed_at(self._screen, x, y)
        )
        # A full collection of PsychoPy's many objects would take several frames.
        gc.collect()
        gc.freeze()
        self.refresh = measure_refresh(self.window.flip, time.sleep, profile.max_jitter_ms)
        self.synchronised = self.refresh.hz is not None
        self.period = 1 / (self.refresh.hz or _CLOCK_HZ)

    def now(self) -> float:
        return logging.defaultClock.getTime()

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    def flip(self, screen: Screen) -> float:
        changed = screen != self._screen
        if changed:
            self._screen, self._parts = screen, self._painter.parts(screen)
            if self.window.mouseVisible != (pointing := isinstance(screen, Choosing | Marking)):
                self.window.mouseVisible = pointing
        for part in self._parts:
            part.draw()
        if not self.synchronised:
            time.sleep(self.period - math.fmod(self.now(), self.period))
        onset = self.window.flip()
        if changed and self.markers:
            self.markers.send(screen)
        return onset

    def presses(self) -> list[Press]:
        presses = self.keys.presses()
        if self._typing.close_requested:
            self._typing.close_requested = False
            presses.append(Press(ESCAPE, self.now()))
        return presses

    def edits(self) -> list[Edit]:
        return self._typing.take()

    def description(self) -> dict[str, Any]:
        """For the session's record."""
        return {
            "screen_px": self.screen_px,
            "window_px": [int(side) for side in self.window.size],
            "refresh_hz": self.refresh.hz,
            "jitter_ms": round(self.refresh.jitter_ms, 4),
            "timed_by": "frames" if self.synchronised else "clock",
            "keyboard": self.keys.backend,
        }


def _open_window(study: Study, profile: Profile, windowed: bool) -> Any:
    logging.console.setLevel(logging.ERROR)
    monitor = monitors.Monitor("subspace-lab", profile.width_cm, profile.distance_cm, autoLog=False)
    monitor.setSizePix((profile.width_px, profile.height_px))
    window = visual.Window(
        size=PILOT_SIZE if windowed else (profile.width_px, profile.height_px),
        fullscr=not windowed,
        screen=profile.screen,
        monitor=monitor,
        color=study.colours.background,
        units="height",
        winType="pyglet",
        title="Subspace Lab",
        checkTiming=False,  # It would assume 60 Hz on failing; `measure_refresh` does not.
        autoLog=False,
    )
    window.mouseVisible = False
    return window


@contextmanager
def open_display(study: Study, profile: Profile, *, windowed: bool) -> Iterator[WindowDisplay]:
    with ExitStack() as closing:
        yield WindowDisplay(study, profile, windowed, closing)
