"""Key presses with their own time stamps, on the clock that flips are timed by."""

import os
import socket
import subprocess
import sys

from psychopy import logging

from experiment.stage import Press
from study.errors import InputError

_PTB_PROBE = """
from psychopy.hardware.keyboard import KeyboardDevice
keyboard = KeyboardDevice(backend="ptb")
keyboard.dispatchMessages()
assert keyboard.getBackend() == "ptb"
"""


class PtbKeys:
    backend = "ptb"

    def __init__(self) -> None:
        from psychopy.hardware.keyboard import KeyboardDevice

        self._device = KeyboardDevice(backend="ptb", muteOutsidePsychopy=False)
        self._latest = -1.0

    def presses(self) -> list[Press]:
        # `getKeys` loses short taps. Here a key comes twice, going down and coming up.
        self._device.dispatchMessages()
        found = {Press(str(key.name).lower(), key.tDown) for key in self._device.responses}
        self._device.responses.clear()
        fresh = sorted((p for p in found if p.time > self._latest), key=lambda press: press.time)
        self._latest = fresh[-1].time if fresh else self._latest
        return fresh

    def close(self) -> None:
        self._device.stop()


class IohubKeys:
    backend = "iohub"

    def __init__(self) -> None:
        from psychopy.iohub import launchHubServer

        # A port of its own: after a crash, the old server may linger on the usual one.
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as spare:
            spare.bind(("127.0.0.1", 0))
            port = spare.getsockname()[1]
        self._hub = launchHubServer(udp_port=port, Keyboard={"use_keymap": "psychopy"})
        self._hub.syncClock(logging.defaultClock)
        # Not through PsychoPy's Keyboard, which can turn a key coming up into a press.
        self._device = self._hub.getDevice("keyboard")

    def presses(self) -> list[Press]:
        events = self._device.getKeys()
        return [Press(e.key.lower(), e.time) for e in events if e.type == "KEYBOARD_PRESS"]

    def close(self) -> None:
        self._hub.quit()


def choose_backend(wanted: str) -> tuple[str, list[str]]:
    """A backend that is safe here, and a warning if it is not the usual one. Never `event`."""
    if wanted == "iohub" or (wanted == "auto" and sys.platform == "linux"):
        return "iohub", []
    if sys.platform == "linux" and os.geteuid() != 0:
        # It crashes on some starts and not on others, so no probe can clear it.
        raise InputError('On Linux the ptb keyboard crashes. Set keyboard = "auto" in the profile.')
    if _ptb_works():
        return "ptb", []
    if wanted == "ptb":
        raise InputError('The ptb keyboard does not start. Set keyboard = "auto" in the profile.')
    return "iohub", ["The ptb keyboard did not start, so iohub was used."]


def _ptb_works() -> bool:
    """Tried in another process, because it fails by crashing."""
    try:
        probe = subprocess.run([sys.executable, "-c", _PTB_PROBE], capture_output=True, timeout=60)
    except subprocess.TimeoutExpired:
        return False
    return probe.returncode == 0
