"""Event markers for EEG or an eye tracker: one byte on a serial port as each screen appears."""

from experiment.session.screens import Screen, TrialScreen
from study.errors import InputError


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
        if isinstance(screen, TrialScreen):
            try:
                self.lost += self._port.write(bytes([screen.marker])) != 1
            except OSError:  # An unplugged cable costs markers, never the session.
                self.lost += 1

    def close(self) -> None:
        self._port.close()
