"""Shipped studies in the real window and in Chromium, each with a kill and a resume.

Either must give the trial file that the same answers give on a stage with no screen. To play one
more study, add it to `KILLED_AT`, and to `SHORT` in tests/online/short.py.
"""

import os
import pickle
import re
import time
from pathlib import Path

import pytest
from PIL import Image

from study.category.scenery import scenery
from study.design.loading import load_study
from study.scenes.screens import Choosing, Message, Prompt
from tests.experiment.booth import HEIGHT, PIXELS_PER_DEGREE, WIDTH
from tests.helpers import ROOT
from tests.online.in_the_lab import assert_as_in_the_lab
from tests.online.served import Server
from tests.online.short import KILLED_AT, short_study

X_NAMES = {";": "semicolon", "=": "equal", "+": "KP_Add", "1": "KP_End", "/": "KP_Divide"}


class InTheBooth:
    """Knows which screen is up, and answers it with real keys and clicks."""

    def __init__(self, booth, study):
        self.booth, self.study, self.keys, self._shots = booth, load_study(study), {}, set()
        self._scenery = scenery(self.study)

    def play(self, *flags, killed_at=None):
        (file := Path("screen.pickle")).unlink(missing_ok=True)
        who = ("--participant", "001", "--data", "data")
        self.booth.start("run", *who, *flags, program=[ROOT / "tests/experiment/announcing.py"])
        done, deadline = None, time.monotonic() + 300
        while self.booth.session.poll() is None:
            assert time.monotonic() < deadline, self.booth.printed()
            time.sleep(0.01)
            number, screen = pickle.loads(file.read_bytes()) if file.exists() else (done, None)
            if killed_at and getattr(screen, "order", 0) == killed_at:
                return self.booth.kill()
            if number != done:
                done = number
                self._photograph(screen)
                self._answer(screen)
        return self.booth.ends_with(0)

    def _photograph(self, screen):
        words = getattr(screen, "text", "")[:30] if isinstance(screen, Message) else ""
        name = re.sub(r"[\W\d]+", "-", f"{getattr(screen, 'gist', '')} {words}")[:90]
        if (folder := os.environ.get("SUBSPACE_SCREENSHOTS")) and name not in self._shots:
            self._shots.add(name)
            file = Path(folder, f"window-{self.study.name}-{len(self._shots):02}{name}.png")
            Image.fromarray(self.booth.look()).save(file)

    def _answer(self, screen):
        time.sleep(0.03)
        if isinstance(screen, Message):
            checked = re.search(r"keyboard, press (?:[\w ]+ \( )?(.)( \))?\.", screen.text)
            otherwise = "y" if "Do you agree" in screen.text else "space"
            self._press(checked[1].lower() if checked else otherwise, screen)
        elif isinstance(screen, Choosing) and screen.chosen is None:
            self.booth.press(str((screen.right or 0) + 1), "Return")
        elif isinstance(screen, Prompt) and not getattr(screen, "is_watched", False):
            keys = [button.key for button in screen.buttons.row] or self.study.keys.options
            self.keys[screen.order, 1] = key = keys[screen.order % len(keys)]
            self._press(key, screen)

    def _press(self, key, screen):
        if not key.startswith("click"):
            return self.booth.press(X_NAMES.get(key, key))
        (x, y), *_ = (p.at for p in self._scenery.parts(screen) if getattr(p, "key", "") == key)
        x, y = round(WIDTH / 2 + x * PIXELS_PER_DEGREE), round(HEIGHT / 2 - y * PIXELS_PER_DEGREE)
        # A click beside the buttons, or with the other finger, is no answer.
        self.booth.xdotool("mousemove", WIDTH // 2, 150, "click", 1)
        self.booth.xdotool("mousemove", WIDTH // 2, y, "click", 3, "mousemove", x, y, "click", 1)


@pytest.mark.parametrize("name", KILLED_AT)
def test_in_the_window(booth, name):
    visitor = InTheBooth(booth, study := short_study(name))
    visitor.play("--study", study, "--pilot", killed_at=KILLED_AT[name])
    assert "is complete" in visitor.play("--resume")
    rows = assert_as_in_the_lab("data", "001", visitor.keys)
    assert len(rows) == visitor.study.n_trials and len({row["choice"] for row in rows}) > 1


@pytest.mark.slow
@pytest.mark.parametrize("name", KILLED_AT)
def test_in_chromium(browser, name):
    from tests.online.visitor import Visitor

    with (
        Server("data", study := short_study(name), "--pilot") as server,
        Visitor(browser, f"{server.address}?participant={name}") as visitor,
    ):
        visitor.play(lambda seen: seen.get("trial") == KILLED_AT[name] and seen["keys"])
        server.restart()
        visitor.reload()
        visitor.play()
    rows = assert_as_in_the_lab("data", name, visitor.keys)
    assert len(rows) == load_study(study).n_trials
    assert not any("{" in text for text in visitor.texts)
