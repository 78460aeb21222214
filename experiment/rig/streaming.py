"""Event markers over Lab Streaming Layer, stamped with the time of each screen's onset."""

import socket

from study.errors import InputError


class MarkerStream:
    """One whole number a marker. Nothing here waits for a recorder once the session has begun."""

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
