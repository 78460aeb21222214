"""Untimed screens: messages and questions. Sizes are shares of the window's height."""

from functools import cached_property
from typing import Any

from psychopy import visual

from experiment.session.screens import Choosing, Form, Marking, Message, Screen, Typing
from study.design.base import SessionColours

WIDTH = 1.2  # fits a 4:3 window
_LETTERS = 0.03
_SMALLEST_LETTERS = 0.012
_LINE_ENDS = 0.5
_OPTIONS_TOP, _OPTIONS_HEIGHT = 0.24, 0.6
_TYPED_SHOWN = 1500  # characters around the cursor


class _TextBox(visual.TextBox2):
    @cached_property
    def palette(self) -> Any:
        """Ours never changes. PsychoPy works it out thrice a drawing, which is most of its cost."""
        return super().palette


def text_box(window: Any, text: str, font: str, colour: str, **layout: Any) -> Any:
    settings = {"units": "height", "letterHeight": _LETTERS, "alignment": "center"} | layout
    return _TextBox(
        window,
        text,
        font=font,
        color=colour,
        formattingSyntax="raw",  # Otherwise 2*3 and 4*5 would be drawn as 23 and 45.
        placeholder="",
        padding=0,
        autoLog=False,
        **settings,
    )


class Pages:
    """One set of objects, reused: PsychoPy's text is slow to make, and is never freed."""

    def __init__(self, window: Any, font: str, colours: SessionColours) -> None:
        def box(y: float, width: float = WIDTH, **layout: Any) -> Any:
            return text_box(
                window, " ", font, colours.text, pos=(0, y), size=(width, 0.1), **layout
            )

        def rectangle(size: tuple[float, float], y: float = 0, **style: Any) -> Any:
            style = {"fillColor": colours.text, "lineColor": None, "units": "height"} | style
            return visual.Rect(window, size=size, pos=(0, y), autoLog=False, **style)

        outlined: dict[str, Any] = {"fillColor": None, "lineColor": colours.text}
        self._body, self._question = box(0.04), box(0.36)
        self._footer = box(-0.43, letterHeight=0.8 * _LETTERS)
        self._typed = box(0.15, WIDTH - 0.06, alignment="top-left")
        self._frame = rectangle((WIDTH, 0.56), -0.05, **outlined)
        self._options = [box(0, WIDTH - 0.06, alignment="center-left") for _ in range(9)]
        self._highlight = rectangle((WIDTH, 0.1), lineWidth=2, **outlined)
        self._line = rectangle((2 * _LINE_ENDS, 0.005))
        self._mark = rectangle((0.012, 0.07), fillColor=colours.filled)
        self._ends = [box(-0.08, 0.3, letterHeight=0.8 * _LETTERS) for _ in range(2)]
        for side, end in zip((-1, 1), self._ends, strict=True):
            end.pos = (side * _LINE_ENDS, -0.08)
        self._ruler = rectangle((1, 0.3), units="cm")
        self._shown: dict[int, str] = {}

    def parts(self, screen: Message | Form) -> list[Any]:
        if isinstance(screen, Message):
            return [
                self._write(self._body, screen.text, room=0.8),
                self._write(self._footer, screen.footer),
            ]
        heading = [
            self._write(self._question, screen.question, room=0.2),
            self._write(self._footer, screen.help),
        ]
        if isinstance(screen, Typing):
            return [*heading, *self._typing(screen)]
        if isinstance(screen, Choosing):
            return [*heading, *self._choosing(screen)]
        ends = [self._write(box, text) for box, text in zip(self._ends, screen.ends, strict=True)]
        if screen.mark is None:
            return [*heading, *ends, self._line]
        self._mark.pos = ((screen.mark / 50 - 1) * _LINE_ENDS, 0)
        return [*heading, *ends, self._line, self._mark]

    def pointed_at(self, screen: Screen, x: float, y: float) -> int | None:
        if isinstance(screen, Choosing) and abs(x) <= WIDTH / 2:
            row = int((_OPTIONS_TOP - y) // _row_height(screen))
            return row if 0 <= row < len(screen.options) else None
        if isinstance(screen, Marking) and abs(y) <= 0.08:
            return min(max(round((x / _LINE_ENDS + 1) * 50), 0), 100)
        return None

    def _typing(self, form: Typing) -> list[Any]:
        before, after = form.typed[: form.cursor], form.typed[form.cursor :]
        shown = f"{before[-_TYPED_SHOWN:]}|{after[: _TYPED_SHOWN // 3]}"
        typed = self._write(self._typed, shown, room=0.5)
        if form.ruler_cm is None:
            return [self._frame, typed]
        self._ruler.size = (form.ruler_cm, 0.3)
        return [self._frame, typed, self._ruler]

    def _choosing(self, form: Choosing) -> list[Any]:
        height, parts = _row_height(form), []
        for row, (box, option) in enumerate(zip(self._options, form.options, strict=False)):
            box.pos = (0, _OPTIONS_TOP - (row + 0.5) * height)
            parts.append(self._write(box, f"{row + 1}.  {option}", room=height))
            if row == form.chosen:
                self._highlight.pos, self._highlight.size = box.pos, (WIDTH, height)
                parts.append(self._highlight)
        return parts

    def _write(self, box: Any, text: str, room: float | None = None) -> Any:
        """With `room`, long text is made smaller until it fits that height."""
        if self._shown.get(id(box)) != text:
            self._shown[id(box)] = text
            if room and box.letterHeight != _LETTERS:
                box.letterHeight = _LETTERS
            box.text = text or " "
            while room and box.boundingBox.size[1] > room and box.letterHeight > _SMALLEST_LETTERS:
                box.letterHeight *= 0.85
                box.text = text
        return box


def _row_height(form: Choosing) -> float:
    return min(0.1, _OPTIONS_HEIGHT / len(form.options))
