"""The real window and keyboard, as a `Display`."""

import gc
import math
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import pyglet
from psychopy import core, logging, monitors, visual

from experiment.rig.escape_watch import EscapeWatch
from experiment.rig.markers import Markers, MarkerStream
from experiment.rig.monitor import Profile
from experiment.rig.screen_test import measure_refresh, refresh_warnings
from experiment.session.forms import Edit
from experiment.session.live import Stopped
from experiment.session.stage import ESCAPE, Press
from experiment.window.keys import IohubKeys, PtbKeys, choose_backend
from experiment.window.painter import Painter
from experiment.window.typing_events import TypingEvents
from study.design.base import Study
from study.scenes.screens import Blank, Choosing, Marking, Prompt, Screen, TrialScreen

PILOT_SIZE = (800, 600)
_CLOCK_HZ = 60  # for a screen with no measurable refresh
_DISPLAY_LINK_PATIENCE = 2  # seconds


class WindowDisplay:
    def __init__(self, study: Study, profile: Profile, windowed: bool, closing: ExitStack) -> None:
        backend, self.warnings = choose_backend(profile.keyboard)
        self.markers = None
        if profile.marker_port:
            self.markers = Markers(
                profile.marker_port,
                profile.marker_baud,
                profile.marker_pulse_ms,
                profile.marker_box,
            )
            closing.callback(self.markers.close)
        self.stream = MarkerStream(profile.marker_stream) if profile.marker_stream else None
        if self.stream:
            closing.callback(self.stream.close)
        elif getattr(study, "markers", None) and not self.markers:
            self.warnings.append(
                "The study has marker codes, but the monitor profile has no marker_port or "
                "marker_stream, so none were sent."
            )
        self.window = _open_window(study, profile, windowed)
        closing.callback(self.window.close)
        _drop_dead_display_link(self.window)
        screen = self.window.winHandle.screen
        self.screen_px = (int(screen.width), int(screen.height))
        self.keys = (PtbKeys if backend == "ptb" else IohubKeys)(study.every_key)
        closing.callback(self.keys.close)

        self._painter = Painter(self.window, study, profile.photodiode)
        self._screen: Screen = Blank()
        self._parts = self._painter.parts(self._screen)
        self._clicks: list[Press] = []
        self._prompt: Screen = self._screen  # the last that asked for an answer
        self._listened = self.now()
        self._typing = TypingEvents(
            self.window.winHandle,
            lambda x, y: self._painter.pointed_at(self._screen, x, y),
            self._note_click,
        )
        # A full collection of PsychoPy's many objects would take several frames.
        gc.collect()
        gc.freeze()
        # On Linux it takes an administrator, and would put drawing ahead of the keyboard's server.
        self._high_priority = sys.platform != "linux" and bool(core.rush(True))
        if self._high_priority:
            closing.callback(core.rush, False)
        steady_ms = min(profile.warn_jitter_ms, profile.max_jitter_ms)
        self.refresh = measure_refresh(self.window.flip, time.sleep, steady_ms)
        self.warnings += refresh_warnings(profile, self.refresh)
        self.synchronised = self.refresh.hz is not None
        self.period = 1 / (self.refresh.hz or _CLOCK_HZ)
        self._typing.take_escape()  # pressed before the keyboard was listening
        self._escape_watch = EscapeWatch()

    def now(self) -> float:
        return logging.defaultClock.getTime()

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    def flip(self, screen: Screen) -> float:
        changed = screen != self._screen
        if changed:
            self._screen, self._parts = screen, self._painter.parts(screen)
            self._prompt = screen if isinstance(screen, Prompt) else self._prompt
            clicking = self._painter.has_buttons and isinstance(screen, TrialScreen)
            pointing = clicking or isinstance(screen, Choosing | Marking)
            if self.window.mouseVisible != pointing:
                self.window.mouseVisible = pointing
        for part in self._parts:
            part.draw()
        if not self.synchronised:
            time.sleep(self.period - math.fmod(self.now(), self.period))
        self._listen_for_clicks()  # The flip would, without noting when.
        onset = self.window.flip()
        if changed and self.markers:
            self.markers.send(screen)
        if changed and self.stream and (code := getattr(screen, "marker", 0)):
            self.stream.send(code, self.now() - onset)
        return onset

    def _note_click(self, x: float, y: float) -> None:
        """A click has no time stamp, so it gets the middle of the frame in which it came.

        One from just before the deadline is heard only once its buttons have gone.
        """
        if key := self._painter.button_at(self._prompt, x, y):
            self._clicks.append(Press(key, (self._listened + self.now()) / 2))

    def _listen_for_clicks(self) -> None:
        if self._painter.has_buttons:
            self.window.winHandle.dispatch_events()
            self._listened = self.now()

    def presses(self) -> list[Press]:
        self._listen_for_clicks()
        presses = self.keys.presses()
        if self._escape_watch.keyboard_is_deaf(
            window_escape=self._typing.take_escape(), any_key=bool(presses), now=self.now()
        ):
            # Nothing could answer the question whether to stop.
            raise Stopped(
                f"Escape reached the window but not the {self.keys.backend} keyboard, as happens "
                "over a remote desktop, after a keyboard is plugged in again, or on a Mac without "
                "the Input Monitoring permission"
            )
        if self._typing.close_requested:
            self._typing.close_requested = False
            presses.append(Press(ESCAPE, self.now()))
        clicks, self._clicks = self._clicks, []
        return presses + clicks

    def edits(self) -> list[Edit]:
        return self._typing.take()

    def marker_warnings(self) -> list[str]:
        found = []
        if lost := self.markers and self.markers.lost:
            found.append(f"{lost} markers could not be sent.")
        if unheard := self.stream and self.stream.unheard:
            found.append(f"{unheard} markers were streamed while nothing was recording them.")
        return found

    def description(self) -> dict[str, Any]:
        """For the session's record."""
        return {
            "screen_px": self.screen_px,
            "window_px": [int(side) for side in self.window.size],
            "refresh_hz": self.refresh.hz,
            "jitter_ms": round(self.refresh.jitter_ms, 4),
            "timed_by": "frames" if self.synchronised else "clock",
            "keyboard": self.keys.backend,
            "high_priority": self._high_priority,
        }


def count_screens() -> int:
    """As PsychoPy numbers them. Asked for one more, it would silently use the first."""
    count = len(pyglet.canvas.get_display().get_screens())
    if sys.platform == "linux":  # Each may instead be an X screen of its own.
        from pyglet.libs.x11 import xlib

        count = max(count, xlib.XScreenCount(pyglet.canvas.get_display()._display))
    return count


def _drop_dead_display_link(window: Any) -> None:
    """On a Mac, each flip waits for a call from a display link, which needs macOS 14.

    PsychoPy waits even if it could not make the link. Without the handler, vertical sync is used.
    """
    if handler := getattr(window.backend, "refreshEventHandlerMacOS", None):
        handler.frameLock = True
        deadline = time.monotonic() + _DISPLAY_LINK_PATIENCE
        while handler.frameLock and time.monotonic() < deadline:
            window.winHandle.dispatch_events()
        if handler.frameLock:
            del window.backend.refreshEventHandlerMacOS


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
