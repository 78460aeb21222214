"""Untimed screens: messages and questions. Sizes are shares of the window's height."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
from PIL import Image
from psychopy import visual
from psychopy.tools.monitorunittools import convertToPix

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
_CAPTION_Y, _PICTURE_Y = 0.2, -0.21
_NUMBER_BOX, _NUMBER_Y, _RULER_Y = (0.26, 0.08), 0.12, -0.12


class Pages:
    """One set of objects, reused: PsychoPy's are slow to make, and are never freed."""

    def __init__(
        self,
        window: Any,
        typesetter: Typesetter,
        colours: SessionColours,
        pictures: Mapping[str, Image.Image],
    ) -> None:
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
        self._number_frame = rectangle(_NUMBER_BOX, _NUMBER_Y, **outlined)
        self._alarm = rectangle(
            (WIDTH, rooms.FOOTER.height),
            _FOOTER_Y,
            fillColor=None,
            lineColor=colours.filled,
            lineWidth=4,
        )
        self._ruler = rectangle((1, 0.3), units="cm")
        self._ruler.pos = (
            0,
            _RULER_Y
            * self._scale
            * window.size[1]
            / convertToPix(np.ones(2), np.zeros(2), "cm", window)[1],
        )
        self._pictures = {name: self._placed(window, image) for name, image in pictures.items()}

    def _placed(self, window: Any, image: Image.Image) -> Any:
        factor = min(rooms.PICTURE.width / image.width, rooms.PICTURE.height / image.height)
        size = self._scaled(image.width * factor, image.height * factor)
        # Made smaller here, since the graphics card would drop thin lines.
        pixels = [max(1, round(side * window.size[1])) for side in size]
        place = {"units": "height", "size": size, "pos": self._scaled(0, _PICTURE_Y)}
        return visual.ImageStim(
            window, image.resize((pixels[0], pixels[1])), interpolate=True, autoLog=False, **place
        )

    def parts(self, screen: Message | Form) -> list[Any]:
        if isinstance(screen, Message):
            return [
                *self._body(screen),
                self._write("footer", screen.footer, rooms.FOOTER, (0, _FOOTER_Y)),
                self._write("place", screen.place, rooms.PLACE, (0, _PLACE_Y)),
            ]
        # Someone whose number was refused is looking at the box, so the help comes to them.
        help_y = (
            _NUMBER_Y - 0.12 if screen.refused and getattr(screen, "range", None) else _FOOTER_Y
        )
        self._alarm.pos = self._scaled(0, help_y)
        heading = [
            self._write("question", screen.question, rooms.QUESTION, (0, _QUESTION_Y)),
            self._write("footer", screen.help, rooms.FOOTER, (0, help_y)),
            *[self._alarm] * screen.refused,
        ]
        if isinstance(screen, Typing):
            return [*heading, *self._typing(screen)]
        if isinstance(screen, Choosing):
            return [*heading, *self._choosing(screen)]
        return [*heading, *self._marking(screen)]

    def _body(self, page: Message) -> list[Any]:
        if page.picture:
            return [
                self._write("body", page.text, rooms.CAPTION, (0, _CAPTION_Y)),
                self._pictures[page.picture],
            ]
        if page.is_part:
            top = _PAGE_Y + rooms.PAGE.height / 2
            return [self._write("body", page.text, rooms.PAGE, (0, top), "start", hanging=True)]
        return [self._write("body", page.text, rooms.PAGE, (0, _PAGE_Y))]

    def pointed_at(self, screen: Screen, x: float, y: float) -> int | None:
        x, y = x / self._scale, y / self._scale
        if isinstance(screen, Choosing) and abs(x) <= WIDTH / 2:
            row = int((_OPTIONS_TOP - y) // rooms.option_room(len(screen.options)).height)
            return row if 0 <= row < len(screen.options) else None
        if isinstance(screen, Marking) and abs(y) <= 0.08:
            return min(max(round((x / _LINE_ENDS + 1) * 50), 0), 100)
        return None

    def _typing(self, form: Typing) -> list[Any]:
        if form.range:
            return self._number(form)
        backwards = runs_right_to_left(form.question)
        block, x, y = self._typesetter.typed(form.typed, form.cursor, backwards)
        middle = _TYPED_Y + (rooms.TYPED.height - block.height) / 2
        self._cursor.pos = self._scaled(x, middle + y)
        typed = self._slots["typed"].write(block, self._scaled(0, middle))
        return [self._frame, typed, self._cursor]

    def _number(self, form: Typing) -> list[Any]:
        """One short line."""
        block, x, y = self._typesetter.typed(form.typed.replace("\n", " "), form.cursor, False)
        shift = (rooms.TYPED.width - _NUMBER_BOX[0]) / 2 + 0.02
        self._cursor.pos = self._scaled(x + shift, _NUMBER_Y + y)
        parts = [
            self._number_frame,
            self._slots["typed"].write(block, self._scaled(shift, _NUMBER_Y)),
        ]
        if form.ruler_cm is not None:
            self._ruler.size = (form.ruler_cm, 0.3)
        return [*parts, self._cursor, *[self._ruler] * (form.ruler_cm is not None)]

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
