"""The shapes, words and pictures of a scene, as PsychoPy objects."""

from functools import cache
from typing import Any, NamedTuple

from psychopy import visual

from experiment.session.scenes import Part, Picture, Point, Shape, Words
from experiment.window.lettering import Lettering, degree_in_heights
from study.design.base import Study
from study.design.images import read_image
from study.typesetting.legibility import typesetter_for
from study.typesetting.rooms import LABEL, WIDTH, Room


class _Placed(NamedTuple):
    """One object can be drawn in several places, which spares making text during a trial."""

    prop: Any
    position: Point

    def draw(self) -> None:
        if tuple(self.prop.pos) != self.position:
            self.prop.pos = self.position
        self.prop.draw()


class Props:
    """Making one takes several frames, so each is made once, before the first trial."""

    def __init__(self, window: Any, study: Study) -> None:
        self._window, self._colour = window, study.colours.text
        self._typesetter, self._degree = typesetter_for(study), degree_in_heights(window)
        self._made: dict[Part, tuple[Any, float]] = {}
        self._widest = cache(self._widest_of)

    def placed(self, part: Part) -> Any:
        # Words are made once for all places. Moving a shape would work out its vertices again.
        key = part._replace(at=(0, 0)) if part.unit == "height" or isinstance(part, Words) else part
        if key not in self._made:
            self._made[key] = self._words(part) if isinstance(part, Words) else (self._of(part), 0)
        (prop, rise), (x, y) = self._made[key], part.at
        scale = self._degree if isinstance(part, Words) and part.unit == "deg" else 1
        return _Placed(prop, (x * scale, y * scale + rise))

    def _of(self, part: Shape | Picture) -> Any:
        place = {"units": part.unit, "pos": part.at, "autoLog": False}
        if isinstance(part, Picture):
            image = read_image(part.file)
            size = [length / max(image.size) * part.size for length in image.size]
            return visual.ImageStim(self._window, image, size=size, interpolate=True, **place)
        # Pies too are built from `ShapeStim`, because `visual.Pie` ignores its fill colour.
        return visual.ShapeStim(
            self._window,
            vertices=part.vertices,
            fillColor=part.fill,
            lineColor=part.line,
            lineWidth=part.line_px,
            closeShape=part.closed,
            **place,
        )

    def _words(self, part: Words) -> tuple[Lettering, float]:
        """With how far its middle is above its place."""
        room = part.room
        if part.unit == "deg":
            width, height, letters = (each * self._degree for each in room)
            across, up = self._window.size
            room = Room(min(width, 0.95 * across / up), height, letters)
        if part.fitting:
            letters = min(room.letters, room.width / self._widest(part.fitting))
            room = Room(WIDTH, room.height, letters)
        block = self._typesetter.block(part.text, room)
        return Lettering(self._window, self._colour).write(block), part.side * block.height / 2

    def _widest_of(self, texts: tuple[str, ...]) -> float:
        return max(self._typesetter.block(text, LABEL).lines[0].width for text in texts)
