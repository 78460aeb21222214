"""A virtual screen, a real session on it, and a participant who sees only its pixels."""

import math
import os
import struct
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
from platformdirs import user_cache_dir

from tests import forked

WIDTH, HEIGHT = 1024, 768
PIXELS_PER_DEGREE = 60 * math.radians(1) * 1920 / 53  # the default profile's
PROFILE = f"""
width_cm = {53 * WIDTH / 1920}
distance_cm = 60
width_px = {WIDTH}
height_px = {HEIGHT}
"""
_BACKGROUND = 0x50


class Booth:
    def __init__(self, folder):
        self.folder = Path(folder)
        self.session = None
        self._left_behind = []

    def __enter__(self):
        frames = self.folder / "frames"
        frames.mkdir()
        size = f"{WIDTH}x{HEIGHT}x24"
        self._server = subprocess.Popen(
            ["Xvfb", "-displayfd", "1", "-screen", "0", size, "-fbdir", frames, "-noreset"],
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        display = f":{int(self._server.stdout.readline())}"
        # PsychoPy keeps its settings at home. Fonts and shaders need not be gone through again.
        own = {"DISPLAY": display, "HOME": str(self.folder), "XDG_CACHE_HOME": user_cache_dir()}
        self.environment = os.environ | own
        dump = frames / "Xvfb_screen0"
        header = struct.unpack(">25I", dump.read_bytes()[:100])  # the XWD format's
        pixels = np.memmap(dump, np.uint8, "r", header[0] + 12 * header[19], (HEIGHT, WIDTH, 4))
        self._rgb = pixels[..., 2::-1]
        return self

    def __exit__(self, *_):
        self.kill()
        # A killed session's keyboard server lingers until the next session starts.
        for process in self._left_behind:
            with suppress(psutil.Error):
                process.kill()
        self._server.terminate()
        self._server.communicate()

    def watch(self, mirror):
        """Look at a file of pixels that the session keeps, in place of the screen."""
        self._rgb = np.memmap(self.folder / mirror, np.uint8, "w+", shape=(HEIGHT, WIDTH, 3))

    def start(self, *arguments, program=("-m", "subspace"), python=sys.executable):
        (printed := self.folder / "printed.txt").write_bytes(b"")
        command = [*program, *arguments]
        self.session = forked.start(
            command, printed, printed, self.folder, self.environment, python
        )

    def kill(self):
        if self.session and self.session.poll() is None:
            self._left_behind += psutil.Process(self.session.pid).children()
            self.session.kill()
            self.session.wait()

    def printed(self):
        return (self.folder / "printed.txt").read_text(encoding="utf-8")

    def ends_with(self, status):
        assert self.session.wait(60) == status, self.printed()
        return self.printed()

    def xdotool(self, *arguments):
        subprocess.run(["xdotool", *map(str, arguments)], env=self.environment, check=True)

    def press(self, *keys):
        self.xdotool("key", "--delay", 40, *keys)

    def look(self):
        return np.array(self._rgb)

    def until(self, see, seconds=180):
        deadline = time.monotonic() + seconds
        while not (seen := see()):
            assert self.session.poll() is None, f"the session ended: {self.printed()}"
            assert time.monotonic() < deadline, f"{see} never came true: {self.printed()}"
            time.sleep(0.004)
        return seen

    def text(self):
        """The white pixels, as a fingerprint of a page; empty for a trial's screens."""
        white = self._rgb[140::2, ::2, 1] > 230  # from below the photodiode's corner
        columns = np.flatnonzero(white.any(axis=0))
        return white.tobytes() if len(columns) and columns[-1] - columns[0] > 75 else b""

    def page(self, other_than=b""):
        """Wait for a new page to be up and still."""

        def settled():
            seen = self.text()
            if seen not in (b"", other_than):
                time.sleep(0.1)
                return seen == self.text() and seen

        return self.until(settled)

    def turn(self, *keys):
        """Press keys on a page, and wait for it to go."""
        seen = self.page()
        self.press(*keys)
        self.until(lambda: self.text() != seen)

    def pies(self):
        """Each pie's slices from the top, outwards and round, as True for red. None if absent."""
        near = np.array(self._rgb[HEIGHT // 2 - 30 : HEIGHT // 2 + 30]).astype(int)
        found = []
        for side in (-1, 1):
            angles = (np.arange(6) + 0.5) * np.pi / 3
            x = WIDTH / 2 + side * PIXELS_PER_DEGREE * (1 + 0.32 * np.sin(angles))
            y = 30 - PIXELS_PER_DEGREE * 0.32 * np.cos(angles)
            colours = near[y.astype(int), x.astype(int)]
            red = (np.abs(colours - (0xE0, 0, 0)) < 20).all(axis=1)
            if not (red.any() and (red | (np.abs(colours - 0xD0) < 20).all(axis=1)).all()):
                return None
            found.append(red.tolist())
        return found

    def stimulus(self):
        """Wait for the pies, and react no faster than a person can.

        On a busy machine pixels can appear before the flip is stamped, and a key sent at once
        would rightly be ignored as early.
        """
        seen = self.until(self.pies)
        time.sleep(0.12)
        return seen

    def answer(self, key):
        """Play one trial, with None for a miss, and return the pies that were seen."""
        seen = self.stimulus()
        if key:
            self.press(key)
        self.until(lambda: not self.pies())
        return seen

    def is_fixation(self):
        middle = self._rgb[HEIGHT // 2, WIDTH // 2 - 40 : WIDTH // 2 + 1 : 40, 0].tolist()
        return middle == [_BACKGROUND, 0]

    def open_pages(self, count=2):
        """The key check, then this many pages."""
        for key in ("g", "j", *["space"] * count):
            self.turn(key)

    def sit_out_break(self):
        while not self.is_fixation() and not self.pies():
            self.press("space")
            time.sleep(0.05)
            assert self.session.poll() is None, self.printed()
