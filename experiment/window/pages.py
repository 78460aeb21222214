"""Untimed screens: messages and questions. Sizes are shares of the window's height."""

from collections import defaultdict
from typing import Any, Literal

from psychopy import visual

from experiment.session.screens import Choosing, Form, Marking, Message, Screen, Typing
from experiment.window.lettering import Lettering
from study.design.base import SessionColours
from study.typesetting import rooms
from study.typesetting.paragraphs import runs_right_to_left
from study.typesetting.rooms import WIDTH, Room
from study.typesetting.typesetter import Typesetter

_NARROWEST = 1.25  # A window that is narrower, to its height, has everything drawn smaller.
_PAGE_Y, _QUESTION_Y, _TYPED_Y, _FOOTER_Y, _PLACE_Y = 0.04, 0.37, -0.05, -0.415, -0.472
_LINE_ENDS, _ENDS_TOP = 0.5, -0.06
_OPTIONS_TOP = 0.24


class Pages:
    """One set of objects, reused: PsychoPy's are slow to make, and are never freed."""

    def __init__(self, window: Any, typesetter: Typesetter, colours: SessionColours) -> None:
        def rectangle(size: tuple[float, float], y: float = 0, **style: Any) -> Any:
            style = {"fillColor": colours.text, "lineColor": None, "units": "height"} | style
            place = {"size": self._scaled(*size), "pos": self._scaled(0, y)}
            return visual.Rect(window, autoLog=False, **place, **style)

        self._typesetter = typesetter
        self._scale = min(1, window.size[0] / window.size[1] / _NARROWEST)
        self._slots: dict[str, Lettering] = defaultdict(
            lambda: Lettering(window, colours.text, self._scale)
        )
        self._shown: dict[str, object] = {}
        outlined: dict[str, Any] = {"fillColor": None, "lineColor": colours.text}
        self._frame = rectangle((WIDTH, rooms.TYPED.height + 0.04), _TYPED_Y, **outlined)
        self._cursor = rectangle((0.003, 1.2 * rooms.LETTERS))
        self._highlight = rectangle((WIDTH, 0.1), lineWidth=2, **outlined)
        self._line = rectangle((2 * _LINE_ENDS, 0.005))
        self._mark = rectangle((0.012, 0.07), fillColor=colours.filled)
        self._ruler = rectangle((1, 0.3), units="cm")

    def parts(self, screen: Message | Form) -> list[Any]:
        if isinstance(screen, Message):
            top = _PAGE_Y + rooms.PAGE.height / 2
            return [
                self._write("body", screen.text, rooms.PAGE, (0, top), "start", hanging=True)
                if screen.is_part
                else self._write("body", screen.text, rooms.PAGE, (0, _PAGE_Y)),
                self._write("footer", screen.footer, rooms.FOOTER, (0, _FOOTER_Y)),
                self._write("place", screen.place, rooms.PLACE, (0, _PLACE_Y)),
            ]
        heading = [
            self._write("question", screen.question, rooms.QUESTION, (0, _QUESTION_Y)),
            self._write("footer", screen.help, rooms.FOOTER, (0, _FOOTER_Y)),
        ]
        if isinstance(screen, Typing):
            return [*heading, *self._typing(screen)]
        if isinstance(screen, Choosing):
            return [*heading, *self._choosing(screen)]
        return [*heading, *self._marking(screen)]

    def pointed_at(self, screen: Screen, x: float, y: float) -> int | None:
        x, y = x / self._scale, y / self._scale
        if isinstance(screen, Choosing) and abs(x) <= WIDTH / 2:
            row = int((_OPTIONS_TOP - y) // rooms.option_room(len(screen.options)).height)
            return row if 0 <= row < len(screen.options) else None
        if isinstance(screen, Marking) and abs(y) <= 0.08:
            return min(max(round((x / _LINE_ENDS + 1) * 50), 0), 100)
        return None

    def _typing(self, form: Typing) -> list[Any]:
        backwards = runs_right_to_left(form.question)
        block, x, y = self._typesetter.typed(form.typed, form.cursor, backwards)
        middle = _TYPED_Y + (rooms.TYPED.height - block.height) / 2
        self._cursor.pos = self._scaled(x, middle + y)
        typed = self._slots["typed"].write(block, self._scaled(0, middle))
        if form.ruler_cm is None:
            return [self._frame, typed, self._cursor]
        self._ruler.size = (form.ruler_cm, 0.3)
        return [self._frame, typed, self._cursor, self._ruler]

    def _choosing(self, form: Choosing) -> list[Any]:
        room, parts = rooms.option_room(len(form.options)), []
        backwards = runs_right_to_left(" ".join([form.question, *form.options]))
        for row, option in enumerate(form.options):
            pos, text = (0, _OPTIONS_TOP - (row + 0.5) * room.height), f"{row + 1}.  {option}"
            parts.append(self._write(f"option {row}", text, room, pos, "start", backwards))
            if row == form.chosen:
                self._highlight.pos = self._scaled(*pos)
                self._highlight.size = self._scaled(WIDTH, room.height)
                parts.append(self._highlight)
        return parts

    def _marking(self, form: Marking) -> list[Any]:
        ends = [
            self._write(f"end {x}", text, rooms.LINE_END, (x, _ENDS_TOP), hanging=True)
            for x, text in zip((-_LINE_ENDS, _LINE_ENDS), form.ends, strict=True)
        ]
        if form.mark is None:
            return [*ends, self._line]
        self._mark.pos = self._scaled((form.mark / 50 - 1) * _LINE_ENDS, 0)
        return [*ends, self._line, self._mark]

    def _write(
        self,
        slot: str,
        text: str,
        room: Room,
        pos: tuple[float, float],
        align: Literal["centre", "start"] = "centre",
        right_to_left: bool | None = None,
        *,
        hanging: bool = False,
    ) -> Lettering:
        """`pos` is the middle of the text, or its top if it is `hanging`."""
        if self._shown.get(slot) != (wanted := (text, room, pos, align, right_to_left)):
            self._shown[slot] = wanted
            block = self._typesetter.block(text, room, align, right_to_left)
            self._slots[slot].write(
                block, self._scaled(pos[0], pos[1] - hanging * block.height / 2)
            )
        return self._slots[slot]

    def _scaled(self, x: float, y: float) -> tuple[float, float]:
        return x * self._scale, y * self._scale
