"""The preview's painter: screens as images, made from the parts that the window draws."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image

from analysis.page.saving import DOTS_AN_INCH, StyledFigure
from analysis.page.style import WIDTH, Figure
from study.design.base import Study
from study.scenes.canvas import Canvas
from study.scenes.grating import Grating
from study.scenes.pages import Illustration, PageLayout, PagePart, Text, set_words
from study.scenes.parts import Part, Picture, Scenery, Shape, Words
from study.scenes.screens import Form, Message, TrialScreen
from study.typesetting.rooms import Room
from study.typesetting.typesetter import Typesetter

ASPECT = 4 / 3  # the narrowest of the usual screens, which wastes least of a page
DEGREE = 0.035  # as a share of the height of a 24-inch screen that is seen from 60 cm
_USUAL_HEIGHT_PX = 1080
_SHEET_PX, _STIMULUS_PX = round(WIDTH * DOTS_AN_INCH), 220  # across
_GAP_PX, _TITLE_PX, _TITLE_LETTERS_PX = 16, 40, 20
_MARGIN = 1.15  # around what a close-up shows

Parts = Sequence[PagePart | Picture | Grating]


class Tile(NamedTuple):
    parts: Parts
    title: str = ""


class Painter:
    def __init__(
        self, study: Study, scenery: Scenery, typesetter: Typesetter, degree: float = DEGREE
    ) -> None:
        self._colours, self._scenery = study.colours, scenery
        self._typesetter, self._degree = typesetter, degree
        self._pages = PageLayout(typesetter, study.colours, scenery.illustrations)

    def parts(self, screen: TrialScreen | Message | Form) -> Parts:
        if isinstance(screen, TrialScreen):
            return [self._set(part) for part in self._scenery.parts(screen)]
        return self._pages.parts(screen)

    def _set(self, part: Part) -> Text | Shape | Picture | Grating:
        if isinstance(part, Words):
            return set_words(part, self._typesetter, self._degree, ASPECT)
        return part

    def paint(self, parts: Parts, size: tuple[int, int], share: float = 1) -> Image.Image:
        """The middle of the window, with this share of its height."""
        height_px = size[1] / share
        line_scale = max(1, height_px / _USUAL_HEIGHT_PX)
        canvas = Canvas(
            size, self._colours.background, height_px, height_px * self._degree, line_scale
        )
        return canvas.paint(parts, self._colours.text)

    def share_filled(self, tiles: Sequence[Tile], aspect: float = ASPECT) -> float:
        """The share of the window's height that a close-up needs, to hold all of each tile."""
        reaches = (self._reach(part) / (aspect, 1) for tile in tiles for part in tile.parts)
        return 2 * _MARGIN * max((float(each.max()) for each in reaches), default=0.5)

    def _reach(self, part: PagePart | Picture | Grating) -> np.ndarray:
        """How far it goes from the middle of the window, across and up."""
        if isinstance(part, Text):
            width = part.block.letters * max((line.width for line in part.block.lines), default=0)
            return np.abs(part.at) + np.divide((width, part.block.height), 2)
        if isinstance(part, Illustration):
            return np.abs(part.at) + np.divide(part.size, 2)
        unit = self._degree if part.unit == "deg" else 1
        if isinstance(part, Shape):
            return unit * np.abs(part.vertices + part.at).max(axis=0)
        return unit * (np.abs(part.at) + part.size / 2)

    def screens(self, tiles: Sequence[Tile], across: int, share: float = 1) -> Figure:
        return self._sheet(tiles, across, _SHEET_PX // across, share, ASPECT)

    def stimuli(self, tiles: Sequence[Tile], across: int) -> Figure:
        """Each fills a square."""
        step = min(_SHEET_PX // across, _STIMULUS_PX)
        return self._sheet(tiles, across, step, self.share_filled(tiles, 1), 1)

    def _sheet(
        self, tiles: Sequence[Tile], across: int, step: int, share: float, aspect: float
    ) -> Figure:
        """The tiles in rows, as one image: a figure with axes for each would be far slower."""
        size = (step - _GAP_PX, round((step - _GAP_PX) / aspect))
        above = _TITLE_PX if any(tile.title for tile in tiles) else _GAP_PX
        rows = -(-len(tiles) // across)
        sheet = Image.new("RGB", (step * across, rows * (above + size[1])), "white")
        for number, tile in enumerate(tiles):
            left, top = number % across * step, number // across * (above + size[1])
            sheet.paste(self._title(tile.title, (size[0], above)), (left, top))
            sheet.paste(self.paint(tile.parts, size, share), (left, top + above))
        return _figure_of(sheet)

    def _title(self, title: str, size: tuple[int, int]) -> Image.Image:
        block = self._typesetter.block(title, Room(*size, _TITLE_LETTERS_PX))
        return Canvas(size, "white", 1, 1).paint([Text(block, (0, 0))], "black")


def _figure_of(image: Image.Image) -> Figure:
    figure = StyledFigure(figsize=(image.width / DOTS_AN_INCH, image.height / DOTS_AN_INCH))
    axes = figure.add_axes((0, 0, 1, 1))
    axes.imshow(image, interpolation="none", aspect="auto")
    axes.set_axis_off()
    return figure
