"""Event markers for EEG or an eye tracker: on a serial port, or over Lab Streaming Layer."""

import os
import socket
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from study.errors import InputError
from study.scenes.screens import Screen, TrialScreen

_REST = 0
_BITS_A_BYTE = 10  # with its start and stop bits
_USB_DELAY = 0.005  # seconds that a working adapter may take to pass a byte on
# Cedrus's commands: set the lines to two bytes, hold them until the next, and give the box's ID.
_SET_LINES, _HOLD_LINES, _IDENTIFY = b"mh", b"mp" + bytes(4), b"_d2"
_ANSWER_SECONDS = 0.5


class Markers:
    """A trigger box holds the last byte on its lines, and recorders note only a change or a rise.

    So each code is followed by 0 after `pulse_ms`. With a `pulse_ms` of 0, only codes are sent.
    Nothing here waits for the port: a stuck or unplugged one costs markers, never a frame.

    A Cedrus box drops bare bytes. It is asked for its ID after each code, which shows that the code
    arrived. No other box can be asked, since it would take the question for three codes.
    """

    def __init__(self, port: str, baud: int, pulse_ms: float = 10, box: str = "auto") -> None:
        import serial

        try:
            self._port = serial.Serial(port, baud, timeout=0, write_timeout=0)
        except (OSError, ValueError) as error:
            raise _unusable(port, f"cannot be opened ({error})") from None
        self._is_cedrus = box == "cedrus" or (box == "auto" and _is_named_cedrus(port))
        self._id, self._answers, self._failed, self._tried = b"", 0, 0, 0
        self._pulse = pulse_ms / 1000
        self._transit = (11 if self._is_cedrus else 2) * _BITS_A_BYTE / baud + _USB_DELAY
        self._sent = 0  # codes so far
        self._resting = False  # Another program may have left the lines high.
        self._lock = threading.Lock()
        # Frames are too far apart to end a pulse on time.
        self._timer = ThreadPoolExecutor(1, "markers")
        if not self._rest():
            self._port.close()
            raise _unusable(port, "takes no data")
        if self._is_cedrus:
            self._port.reset_input_buffer()
            self._write(_HOLD_LINES + _IDENTIFY)
            time.sleep(_ANSWER_SECONDS)
            self._id = self._read()[-1:]
            if not self._id:
                self.close()
                raise _unusable(port, f"has no Cedrus box that answers at a marker_baud of {baud}")

    @property
    def lost(self) -> int:
        """How many codes did not leave the computer, or were not confirmed by a Cedrus box."""
        if not self._is_cedrus:
            return self._failed
        deadline = time.perf_counter() + _ANSWER_SECONDS
        while self._count_answers() < self._tried and time.perf_counter() < deadline:
            time.sleep(0.01)
        return max(self._failed, self._tried - self._answers)

    def send(self, screen: Screen) -> None:
        if not (isinstance(screen, TrialScreen) and screen.marker):
            return
        with self._lock:
            self._rest()  # A screen may be shorter than a pulse.
            self._tried += 1
            if not self._write(self._command(screen.marker) + _IDENTIFY * self._is_cedrus):
                self._failed += 1
                return
            self._resting = False
            self._sent += 1
        self._timer.submit(self._follow_up, self._sent, time.perf_counter())

    def close(self) -> None:
        self._timer.shutdown()
        self._rest()
        time.sleep(self._transit)
        self._discard_unsent()  # or closing would wait for a stuck port
        self._port.close()

    def _follow_up(self, number: int, sent_at: float) -> None:
        """Ends the pulse, unless a later code already has."""
        ends_at = sent_at + max(self._pulse, self._transit)
        time.sleep(max(ends_at - time.perf_counter(), 0))
        with self._lock:
            if number == self._sent:
                # A code that is still queued would arrive late, and mark the wrong moment.
                self._failed += self._discard_unsent()
                self._rest()
        if self._is_cedrus:
            self._count_answers()

    def _count_answers(self) -> int:
        with self._lock:
            self._answers += self._read().count(self._id)
            return self._answers

    def _read(self) -> bytes:
        with suppress(OSError):
            return self._port.read(4096)
        return b""

    def _command(self, code: int) -> bytes:
        return _SET_LINES + code.to_bytes(2, "little") if self._is_cedrus else bytes([code])

    def _rest(self) -> bool:
        self._resting = self._resting or not self._pulse or self._write(self._command(_REST))
        return self._resting

    def _discard_unsent(self) -> bool:
        with suppress(Exception):  # pyserial lets termios's own error through.
            if self._port.out_waiting:
                self._port.reset_output_buffer()
                return True
        return False

    def _write(self, command: bytes) -> bool:
        try:
            if sys.platform == "win32":
                return self._port.write(command) == len(command)
            # Here pyserial's own `write` would try a full port again for ever.
            return os.write(self._port.fileno(), command) == len(command)
        except OSError:
            return False


def _is_named_cedrus(port: str) -> bool:
    """Windows may name only the maker of the box's USB chip, and then `marker_box` must say."""
    from serial.tools.list_ports import comports

    own = (each for each in comports() if each.device in (port, os.path.realpath(port)))
    return any("cedrus" in f"{each.manufacturer} {each.description}".lower() for each in own)


def _unusable(port: str, why: str) -> InputError:
    return InputError(
        f'marker_port {port} {why}. Plug the device in, or set marker_port = "" in the monitor '
        "profile."
    )


class MarkerStream:
    """One whole number a marker, stamped with its screen's onset. Nothing waits for a recorder."""

    def __init__(self, name: str) -> None:
        try:
            import pylsl
        except (ImportError, RuntimeError) as error:
            raise InputError(
                f"marker_stream needs Lab Streaming Layer ({error}). Install it: pip install "
                '".[lsl]". Or set marker_stream = "" in the monitor profile.'
            ) from None
        # With the same source, a recorder takes up a resumed session's stream by itself.
        source = f"subspace-lab/{socket.gethostname()}/{name}"
        about = pylsl.StreamInfo(name, "Markers", 1, pylsl.IRREGULAR_RATE, "int32", source)
        self._outlet, self._clock = pylsl.StreamOutlet(about), pylsl.local_clock
        self.unheard = 0  # markers that were sent while nothing was recording

    def send(self, code: int, seconds_ago: float) -> None:
        self._outlet.push_sample([code], self._clock() - seconds_ago)
        self.unheard += not self._outlet.have_consumers()

    def close(self) -> None:
        del self._outlet
