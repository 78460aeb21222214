"""Key presses with their own time stamps, on the clock that flips are timed by."""

import io
import os
import socket
import subprocess
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager, nullcontext, redirect_stdout, suppress
from pathlib import Path

import psutil
from psychopy import logging

from experiment.rig.key_names import key_name
from experiment.rig.system import require_keyboard_permission
from experiment.session.live import Stopped
from experiment.session.stage import Press
from study.errors import InputError

_OWNER = "SUBSPACE_SESSION_PID"
_PATIENCE = 10  # seconds
_UNLISTED = {"win32": {110: "num_decimal"}}  # keys that PsychoPy has no name for
_SHIFT_KEYS = {"win32": (160, 161), "darwin": (225, 229)}
_SHIFTED = {"5": "%", "6": "^"}  # as scanners send them
_PTB_PROBE = """
from psychopy.hardware.keyboard import KeyboardDevice
keyboard = KeyboardDevice(backend="ptb")
keyboard.dispatchMessages()
assert keyboard.getBackend() == "ptb"
"""


class PtbKeys:
    backend = "ptb"

    def __init__(self, used: Collection[str]) -> None:
        from psychopy.hardware.keyboard import KeyboardDevice, keyNames

        self._device = KeyboardDevice(backend="ptb", muteOutsidePsychopy=False)
        self._places, self._used = keyNames | _UNLISTED.get(sys.platform, {}), used
        self._is_shifted = False

    def presses(self) -> list[Press]:
        # Straight from Psychtoolbox's queues: PsychoPy loses short taps, and what a key types.
        found = set()
        for queue in self._device._devs.values():
            while queue.flush():  # With no argument, it only counts the events.
                event, _ = queue.queue_get_event()
                if event["Keycode"] in _SHIFT_KEYS.get(sys.platform, ()):
                    self._is_shifted = bool(event["Pressed"])
                if event["Pressed"]:
                    time = event["Time"] - logging.defaultClock.getLastResetTime()
                    found.add(Press(self._name(event), time))
        return sorted(found, key=lambda press: press.time)

    def _name(self, event: dict[str, float]) -> str:
        name = self._places.get(int(event["Keycode"]), "unknown")
        # On Windows too, since PsychoPy's names of marks are those of a British keyboard.
        typed = chr(max(int(event["CookedKey"]), 0))
        if self._is_shifted:  # Psychtoolbox looks at Shift later, when a scanner may have let go.
            typed = _SHIFTED.get(name, typed)
        return key_name(name, typed, self._used)

    def close(self) -> None:
        self._device.stop()


class IohubKeys:
    backend = "iohub"

    def __init__(self, used: Collection[str]) -> None:
        from psychopy.iohub import launchHubServer

        self._used = used
        _end_abandoned_servers()
        os.environ[_OWNER] = str(os.getpid())  # The server inherits it.
        # A port of its own: after a crash, the old server may linger on the usual one.
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as spare:
            spare.bind(("127.0.0.1", 0))
            port = spare.getsockname()[1]
        try:
            # It warns about a monitor that it has no use for. A Windows console's streams do not
            # survive being swapped.
            with nullcontext() if sys.platform == "win32" else _children_silenced():
                self._hub = launchHubServer(udp_port=port, Keyboard={"use_keymap": "psychopy"})
        except RuntimeError as error:
            raise InputError(f"The iohub keyboard did not start ({error}). Try again.") from None
        self._hub.udp_client.sock.settimeout(_PATIENCE)  # or a dead server would freeze the screen
        self._hub.syncClock(logging.defaultClock)
        # Not through PsychoPy's Keyboard, which can turn a key coming up into a press.
        self._device = self._hub.getDevice("keyboard")

    def presses(self) -> list[Press]:
        try:
            events = self._device.getKeys()
        except (RuntimeError, TypeError):  # what PsychoPy makes of no reply
            raise Stopped("the keyboard's server stopped answering") from None
        down = (event for event in events if event.type == "KEYBOARD_PRESS")
        # Its names of letters follow the layout already.
        return [
            Press(key_name(e.key, "" if e.char.isalpha() else e.char, self._used), e.time)
            for e in down
        ]

    def close(self) -> None:
        # It has nothing to save, and after Ctrl-C `quit` would wait for it for ever.
        self._hub._server_process.kill()
        with redirect_stdout(io.StringIO()):
            self._hub.quit()


def _end_abandoned_servers() -> None:
    """A crashed session's server never exits. Only those that our sessions started are ended."""
    for process in psutil.process_iter(["cmdline"]):
        if any(part.endswith("start_iohub_process.py") for part in process.info["cmdline"] or ()):
            with suppress(psutil.Error):
                owner = process.environ().get(_OWNER, "")
                if owner.isdecimal() and not psutil.pid_exists(int(owner)):
                    process.kill()


@contextmanager
def _children_silenced() -> Iterator[None]:
    """A process that is started meanwhile prints nowhere, for as long as it lives."""
    usual = {descriptor: os.dup(descriptor) for descriptor in (1, 2)}
    try:
        with Path(os.devnull).open("w", encoding="utf-8") as nowhere:
            for descriptor in usual:
                os.dup2(nowhere.fileno(), descriptor)
            yield
    finally:
        for descriptor, saved in usual.items():
            os.dup2(saved, descriptor)
            os.close(saved)


def choose_backend(wanted: str) -> tuple[str, list[str]]:
    """A backend that is safe here, and a warning if it is not the usual one. Never `event`."""
    if wanted == "iohub" or (wanted == "auto" and sys.platform == "linux"):
        require_keyboard_permission("iohub")
        return "iohub", []
    if sys.platform == "linux" and os.geteuid() != 0:
        # It crashes on some starts and not on others, so no probe can clear it.
        raise InputError('On Linux the ptb keyboard crashes. Set keyboard = "auto" in the profile.')
    require_keyboard_permission("ptb")
    if _ptb_works():
        return "ptb", []
    if wanted == "ptb":
        raise InputError('The ptb keyboard does not start. Set keyboard = "auto" in the profile.')
    require_keyboard_permission("iohub")
    return "iohub", ["The ptb keyboard did not start, so iohub was used."]


def _ptb_works() -> bool:
    """Tried in another process, because it fails by crashing."""
    try:
        probe = subprocess.run([sys.executable, "-c", _PTB_PROBE], capture_output=True, timeout=60)
    except subprocess.TimeoutExpired:
        return False
    return probe.returncode == 0
