"""A way out of a full screen when the response keyboard has gone deaf."""

import math

_PATIENCE = 2  # seconds for the keyboard to report what the window has heard
_MEMORY = 10  # seconds for which any key shows that the keyboard works


class EscapeWatch:
    """The window hears Escape too, before or after the keyboard, and needs no permission to."""

    def __init__(self) -> None:
        self._keyboard_at = -math.inf
        self._unanswered_since = math.inf

    def keyboard_is_deaf(self, *, window_escape: bool, any_key: bool, now: float) -> bool:
        """Takes what the window and the keyboard have each heard since the last call."""
        if any_key:
            self._keyboard_at, self._unanswered_since = now, math.inf
        elif window_escape and now - self._keyboard_at > _MEMORY:
            self._unanswered_since = min(self._unanswered_since, now)
        return now - self._unanswered_since > _PATIENCE
