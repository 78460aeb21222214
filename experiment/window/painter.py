"""The window's painter: screens as PsychoPy objects. A trial's are all made before the first."""

from typing import Any, NamedTuple

import numpy as np
from PIL import Image
from psychopy import visual
from psychopy.tools.monitorunittools import convertToPix

from experiment.paradigm import sessions_of
from experiment.window.grating import GratingProp
from experiment.window.lettering import Lettering
from study.design.base import Study
from study.design.images import read_image
from study.scenes.grating import Grating
from study.scenes.pages import Illustration, PageLayout, Text, pointed_at, set_words
from study.scenes.parts import Part, Picture, Point, Shape, Unit, Words, rectangle
from study.scenes.screens import Form, Message, Screen, TrialScreen, Typing
from study.typesetting.legibility import typesetter_for

_PATCH = 0.08  # of the window's height
_NARROWEST = 1.25  # A window that is narrower, to its height, has its pages drawn smaller.
_RULER_Y, _RULER_THICKNESS_CM = -0.12, 0.3


class _Placed(NamedTuple):
    """One object can be drawn in several places, which spares making text during a trial."""

    prop: Any
    position: Point

    def draw(self) -> None:
        if tuple(self.prop.pos) != self.position:
            self.prop.pos = self.position
        self.prop.draw()


class Painter:
    """PsychoPy's objects take several frames to make, and are never freed, so all are reused."""

    def __init__(self, window: Any, study: Study, photodiode: str) -> None:
        self._window, self._colour = window, study.colours.text
        self._scenery = sessions_of(study.kind).scenery(study)
        self._typesetter = typesetter_for(study)
        self._layout = PageLayout(self._typesetter, study.colours, self._scenery.illustrations)
        self._aspect, self._degree = window.size[0] / window.size[1], self._in_heights("deg")
        self._scale = min(1, self._aspect / _NARROWEST)
        self._props: dict[Part, tuple[Any, float]] = {}
        self._slots: dict[object, Any] = {}  # for parts that change: a page's, a grating, a line
        self._written: dict[int, Text] = {}
        self._patches = {lit: self._patch(photodiode, lit) for lit in (False, True)}
        for part in self._scenery.everything:  # The first drawing of anything is slow.
            self._placed(part).draw()
        window.clearBuffer()
        self.has_buttons = any(getattr(part, "key", "") for part in self._scenery.everything)

    def parts(self, screen: Screen) -> list[Any]:
        if isinstance(screen, TrialScreen):
            return [*map(self._placed, self._scenery.parts(screen)), *self._patches[screen.lit]]
        page = self._page(screen) if isinstance(screen, Message | Form) else []
        return page + self._patches[False]

    def pointed_at(self, screen: Screen, x: float, y: float) -> int | None:
        return pointed_at(screen, x / self._scale, y / self._scale)

    def button_at(self, screen: Screen, x: float, y: float) -> str:
        """The key that a click at this place stands for, if any."""
        for part in self._scenery.parts(screen) if isinstance(screen, TrialScreen) else ():
            if isinstance(part, Shape) and part.key:
                corners = (part.vertices + part.at) * (self._degree if part.unit == "deg" else 1)
                if ((corners.min(axis=0) <= (x, y)) & ((x, y) <= corners.max(axis=0))).all():
                    return part.key
        return ""

    def _patch(self, corner: str, lit: bool) -> list[Any]:
        """For a photodiode, if there is one."""
        if corner == "off":
            return []
        x = (self._aspect - _PATCH) / 2 * (-1 if "left" in corner else 1)
        y = (1 - _PATCH) / 2 * (1 if "top" in corner else -1)
        patch = Shape("height", rectangle(_PATCH, _PATCH), "white" if lit else "black", at=(x, y))
        return [self._shape_stim(patch)]

    def _placed(self, part: Part) -> Any:
        if isinstance(part, Grating):
            if Grating not in self._slots:
                self._slots[Grating] = GratingProp(
                    (2 * self._degree / self._aspect, 2 * self._degree)
                )
            return self._slots[Grating].showing(part)
        if isinstance(part, Shape) and part.is_a_line:  # A trial has one, which may be new.
            if (slot := part._replace(points=b"")) not in self._slots:
                self._slots[slot] = self._shape_stim(part)
            self._slots[slot].vertices = part.vertices
            return self._slots[slot]
        # Words are made once for all places. Moving a shape would work out its vertices again.
        key = part._replace(at=(0, 0)) if part.unit == "height" or isinstance(part, Words) else part
        if key not in self._props:
            self._props[key] = self._prop(key)
        (prop, rise), (x, y) = self._props[key], part.at
        scale = self._degree if isinstance(part, Words) and part.unit == "deg" else 1
        return _Placed(prop, (x * scale, y * scale + rise))

    def _prop(self, part: Shape | Words | Picture) -> tuple[Any, float]:
        """With how far its middle is above its place."""
        if isinstance(part, Shape):
            return self._shape_stim(part), 0
        if isinstance(part, Words):
            text = set_words(part, self._typesetter, self._degree, self._aspect)
            return Lettering(self._window, self._colour).write(text.block), text.at[1]
        image = read_image(part.file)
        across, up = (length / max(image.size) * part.size for length in image.size)
        return self._image_stim(image, part.unit, (across, up), part.at), 0

    def _page(self, screen: Message | Form) -> list[Any]:
        parts = self._layout.parts(screen)
        if isinstance(screen, Typing) and screen.ruler_cm is not None:
            parts.append(self._ruler(screen.ruler_cm))
        drawn, texts = [], 0
        for place, part in enumerate(parts):
            if isinstance(part, Text):
                drawn.append(self._text(texts := texts + 1, part))
            elif isinstance(part, Shape):
                drawn.append(self._shape(place, part))
            else:
                drawn.append(self._illustration(part))
        return drawn

    def _text(self, slot: int, text: Text) -> Lettering:
        if slot not in self._slots:
            self._slots[slot] = Lettering(self._window, self._colour, self._scale)
        if self._written.get(slot) != text:
            self._written[slot] = text
            self._slots[slot].write(text.block, self._scaled(text.at))
        return self._slots[slot]

    def _shape(self, place: int, shape: Shape) -> Any:
        slot = (place, shape.fill, shape.line, shape.line_px)
        if slot not in self._slots:
            self._slots[slot] = self._shape_stim(shape)
        self._slots[slot].vertices = shape.vertices * self._scale
        self._slots[slot].pos = self._scaled(shape.at)
        return self._slots[slot]

    def _illustration(self, part: Illustration) -> Any:
        if part.name not in self._slots:
            size = self._scaled(part.size)
            # Made smaller here, since the graphics card would drop thin lines.
            across, up = (max(1, round(side * self._window.size[1])) for side in size)
            image = part.image.resize((across, up))
            self._slots[part.name] = self._image_stim(image, "height", size, self._scaled(part.at))
        return self._slots[part.name]

    def _ruler(self, length_cm: float) -> Shape:
        """It keeps its true size in a narrow window too."""
        cm = self._in_heights("cm") / self._scale
        points = rectangle(length_cm * cm, _RULER_THICKNESS_CM * cm)
        return Shape("height", points, self._colour, at=(0, _RULER_Y))

    def _scaled(self, point: Point) -> Point:
        return point[0] * self._scale, point[1] * self._scale

    def _in_heights(self, unit: str) -> float:
        """As a share of the window's height. On a Retina screen, `size` counts other pixels."""
        own, height = (
            convertToPix(np.ones(2), np.zeros(2), each, self._window)[1]
            for each in (unit, "height")
        )
        return float(own / height)

    def _image_stim(self, image: Image.Image, unit: Unit, size: Point, at: Point) -> Any:
        return visual.ImageStim(
            self._window, image, units=unit, size=size, pos=at, interpolate=True, autoLog=False
        )

    def _shape_stim(self, shape: Shape) -> Any:
        # Pies too are built from `ShapeStim`, because `visual.Pie` ignores its fill colour.
        return visual.ShapeStim(
            self._window,
            units=shape.unit,
            pos=shape.at,
            vertices=shape.vertices,
            fillColor=shape.fill,
            lineColor=shape.line,
            lineWidth=shape.line_px,
            closeShape=shape.closed,
            autoLog=False,
        )
