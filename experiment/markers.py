"""Event markers for EEG or an eye tracker: one byte on a serial port as each screen appears."""

from experiment.screens import (
    Answered,
    Confirmation,
    Feedback,
    Fixation,
    PracticeWord,
    Question,
    Screen,
    Stimulus,
)
from study.errors import InputError

CODES = {Fixation: 1, Stimulus: 2, Confirmation: 3, Feedback: 4, PracticeWord: 5, Question: 2}


class Markers:
    def __init__(self, port: str, baud: int) -> None:
        import serial

        try:
            # With no time allowed for writing, a stuck port cannot hold up a frame.
            self._port = serial.Serial(port, baud, timeout=0, write_timeout=0)
        except (OSError, ValueError) as error:
            raise InputError(
                f"marker_port {port} cannot be opened ({error}). Plug the device in, or set "
                'marker_port = "" in the monitor profile.'
            ) from None
        self.lost = 0

    def send(self, screen: Screen) -> None:
        kind: type = type(screen)
        if isinstance(screen, Answered):
            kind = Feedback if screen.right else Confirmation
        if code := CODES.get(kind):
            try:
                self.lost += self._port.write(bytes([code])) != 1
            except OSError:  # An unplugged cable costs markers, never the session.
                self.lost += 1

    def close(self) -> None:
        self._port.close()
