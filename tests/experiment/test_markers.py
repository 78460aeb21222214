"""Markers, read back from the other end of a pseudo-terminal."""

import os
import select
import threading
import time
from contextlib import closing, suppress
from statistics import median
from types import SimpleNamespace

import pytest

from experiment.rig.markers import Markers
from study.category.screens import Feedback
from study.errors import InputError
from study.scenes.screens import Fixation, Message

pty = pytest.importorskip("pty", reason="Windows has none", exc_type=ImportError)


class Cable:
    def __init__(self):
        self.far_end, self.near_end = pty.openpty()
        self.port = os.ttyname(self.near_end)

    def next_byte(self):
        """With the time at which it was read."""
        assert select.select([self.far_end], [], [], 5)[0], "nothing came"
        return os.read(self.far_end, 1)[0], time.perf_counter()

    def received(self):
        found = b""
        while select.select([self.far_end], [], [], 0.1)[0]:
            found += os.read(self.far_end, 4096)
        return list(found)

    def hold(self, held=True):
        """As flow control does, for a box that has hung."""
        import termios

        termios.tcflow(self.near_end, termios.TCOOFF if held else termios.TCOON)

    def close(self):
        for end in (self.far_end, self.near_end):
            with suppress(OSError):
                os.close(end)


@pytest.fixture
def cable():
    with closing(Cable()) as opened:
        yield opened


@pytest.mark.parametrize("pulse_ms", [10, 40])
def test_each_code_is_a_pulse_of_the_length_asked_for(cable, pulse_ms):
    lengths = []
    with closing(Markers(cable.port, 115200, pulse_ms)) as markers:
        assert cable.next_byte()[0] == 0
        for _ in range(9):
            start = time.perf_counter()
            markers.send(Fixation())
            (code, _), (rest, end) = cable.next_byte(), cable.next_byte()
            assert (code, rest) == (1, 0)
            lengths.append((end - start) * 1000)
    assert pulse_ms <= min(lengths) <= median(lengths) < pulse_ms + 100
    assert (markers.lost, cable.received()) == (0, [])


def test_codes_in_quick_succession_each_rise_from_zero_and_closing_ends_the_last(cable):
    with closing(Markers(cable.port, 115200, 200)) as markers:
        for screen in (Feedback("a"), Message("not a trial's"), Feedback("b"), Fixation()):
            markers.send(screen)
    assert cable.received() == [0, 4, 0, 4, 0, 1, 0]


def test_the_zeros_can_be_turned_off(cable):
    with closing(Markers(cable.port, 115200, 0)) as markers:
        markers.send(Fixation())
        markers.send(Feedback("a"))
    assert cable.received() == [1, 4]


def test_a_stuck_port_costs_its_markers_and_recovers(cable):
    with closing(Markers(cable.port, 115200)) as markers:
        cable.hold()
        for _ in range(3):
            markers.send(Fixation())
        cable.hold(False)
        markers.send(Feedback("a"))
    assert (markers.lost, cable.received()) == (3, [0, 4, 0])


def test_a_code_that_waits_in_the_drivers_queue_is_counted_as_lost(cable, monkeypatch):
    monkeypatch.setattr("serial.Serial.out_waiting", 1)  # A pseudo-terminal has no such queue.
    with closing(Markers(cable.port, 115200)) as markers:
        markers.send(Fixation())
    assert markers.lost == 1


def test_an_unplugged_port_costs_its_markers(cable):
    with closing(Markers(cable.port, 115200)) as markers:
        os.close(cable.far_end)
        cable.far_end = -1
        markers.send(Fixation())
    assert markers.lost == 1


def test_a_port_that_is_missing_or_stuck_from_the_start_is_refused(cable):
    with pytest.raises(InputError, match="cannot be opened"):
        Markers("no-such-port", 115200)
    cable.hold()
    with pytest.raises(InputError, match="takes no data"):
        Markers(cable.port, 115200)


class Cedrus(threading.Thread):
    """Knows three of its maker's commands, and drops any other byte."""

    def __init__(self, cable):
        super().__init__(daemon=True)
        self.end, self.lines, self.pulse_ms, self.is_on = cable.far_end, [], 300, True
        self.start()

    def run(self):
        heard = b""
        with suppress(OSError):
            while heard := (heard + os.read(self.end, 1))[-6:]:
                if not self.is_on:
                    heard = b""
                elif heard[-4:-2] == b"mh":
                    heard = self.lines.append(heard[-2] + 256 * heard[-1]) or b""
                elif heard[-6:-4] == b"mp":
                    self.pulse_ms, heard = int.from_bytes(heard[-4:], "little"), b""
                elif heard.endswith(b"_d2"):
                    heard = os.write(self.end, b"S") and b""


@pytest.mark.parametrize("named", [False, True])
def test_a_cedrus_box_gets_its_commands_and_confirms_each_code(cable, monkeypatch, named):
    listed = SimpleNamespace(device=cable.port, manufacturer="Cedrus", description="c-pod")
    monkeypatch.setattr("serial.tools.list_ports.comports", lambda: [listed] * named)
    box = Cedrus(cable)
    with closing(Markers(cable.port, 115200, box="auto" if named else "cedrus")) as markers:
        markers.send(Fixation())
        markers.send(Feedback("a"))
        assert (markers.lost, box.pulse_ms) == (0, 0)
        time.sleep(0.2)
        box.is_on = False  # The port still takes every byte.
        for _ in range(3):
            markers.send(Fixation())
        assert markers.lost == 3
    assert box.lines == [0, 1, 0, 4, 0]


def test_a_cedrus_box_that_does_not_answer_stops_the_start(cable):
    with pytest.raises(InputError, match="no Cedrus box that answers at a marker_baud of 9600"):
        Markers(cable.port, 9600, box="cedrus")
