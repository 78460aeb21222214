"""Typed text, editing keys and clicks, straight from the window.

The response keyboard knows keys but not characters: only the window can compose é or ñ.
"""

from collections import deque
from collections.abc import Callable
from typing import Any

from pyglet.window import key, mouse

from experiment.session.forms import Action, Edit

_MOTIONS: dict[int, Action] = {
    key.MOTION_LEFT: "left",
    key.MOTION_RIGHT: "right",
    key.MOTION_UP: "up",
    key.MOTION_DOWN: "down",
    key.MOTION_BEGINNING_OF_LINE: "home",
    key.MOTION_END_OF_LINE: "end",
    key.MOTION_BACKSPACE: "backspace",
    key.MOTION_DELETE: "delete",
}


def _compose_under_pointer(handle: Any) -> None:
    """On X11, keys go to the inner window while the pointer is over it.

    pyglet's input method listens only to the outer one, so a dead key's accent would be lost.
    """
    if look_up := getattr(handle, "_event_text_symbol", None):

        def readdressed(event: Any) -> Any:
            event.xkey.window = handle._window
            return look_up(event)

        handle._event_text_symbol = readdressed


class TypingEvents:
    """pyglet calls the `on_…` methods. Returning True keeps an event from PsychoPy's buffers."""

    def __init__(
        self,
        handle: Any,
        pointed_at: Callable[[float, float], int | None],
        clicked: Callable[[float, float], None] = lambda x, y: None,
    ) -> None:
        """Both are given a place, in heights of the window from its middle."""
        self._handle, self._pointed_at, self._clicked = handle, pointed_at, clicked
        self._edits: deque[Edit] = deque(maxlen=1000)
        self._first_half = ""
        self._escape = False
        self.close_requested = False
        handle.push_handlers(self)
        _compose_under_pointer(handle)

    def take(self) -> list[Edit]:
        edits = list(self._edits)
        self._edits.clear()
        return edits

    def take_escape(self) -> bool:
        pressed, self._escape = self._escape, False
        return pressed

    def on_text(self, text: str) -> bool:
        # Windows sends an emoji or a rare kanji as two halves, and no file can hold one alone.
        units = (self._first_half + text).encode("utf-16-le", "surrogatepass")
        self._first_half = text[-1:] if "\ud800" <= text[-1:] <= "\udbff" else ""
        text = units.decode("utf-16-le", "ignore")
        if text and all(ord(character) >= 32 and character != "\x7f" for character in text):
            self._edits.append(Edit(text=text))
        return True

    def on_text_motion(self, motion: int) -> bool:
        if motion in _MOTIONS:
            self._edits.append(Edit(action=_MOTIONS[motion]))
        return True

    on_text_motion_select = on_text_motion  # the same keys with Shift held

    def on_key_press(self, symbol: int, modifiers: int) -> bool:
        self._escape |= symbol == key.ESCAPE
        if symbol in (key.RETURN, key.NUM_ENTER):
            self._edits.append(
                Edit(text="\n") if modifiers & key.MOD_SHIFT else Edit(action="enter")
            )
        return True

    def on_mouse_press(self, x: int, y: int, button: int = mouse.LEFT, *_: int) -> bool:
        if button == mouse.LEFT:
            self._clicked(*self._place(x, y))
        return self.on_mouse_drag(x, y)

    def on_mouse_drag(self, x: int, y: int, *_: int) -> bool:
        if (target := self._pointed_at(*self._place(x, y))) is not None:
            self._edits.append(Edit(pointed_at=target))
        return True

    def _place(self, x: int, y: int) -> tuple[float, float]:
        width, height = self._handle.get_size()  # in the mouse's units, even on a Retina screen
        return (x - width / 2) / height, y / height - 0.5

    def on_close(self) -> bool:
        self.close_requested = True
        return True
