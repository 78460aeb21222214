"""Paints parts into an image, with no window: for the preview, and for examples on a page."""

import math
from collections.abc import Iterable

import numpy as np
from PIL import Image, ImageDraw

from study.design.images import read_image
from study.scenes.grating import PIXELS_A_CYCLE, Grating
from study.scenes.pages import Illustration, PagePart, Text
from study.scenes.parts import Picture, Point, Shape

_FINER = 4  # Shapes are drawn this much larger and then reduced, which smooths their edges.


class Canvas:
    """The middle of a window that is `height_px` high, and on which a degree is `degree_px`."""

    def __init__(
        self,
        size: tuple[int, int],
        background: str,
        height_px: float,
        degree_px: float,
        line_scale: float = 1,
    ) -> None:
        self.image = Image.new("RGBA", size, background)
        self._px, self._line_scale = {"height": height_px, "deg": degree_px}, line_scale

    def paint(self, parts: Iterable[PagePart | Picture | Grating], text_colour: str) -> Image.Image:
        for part in parts:
            if isinstance(part, Text):
                self._write(part, text_colour)
            elif isinstance(part, Shape):
                self._draw(part)
            elif isinstance(part, Illustration):
                self._paste(part.image, max(part.size), part.at, self._px["height"])
            elif isinstance(part, Grating):
                # In a small picture, stripes that are too fine fade and do not turn into others.
                px = self._px[part.unit]
                image = part.image(fine := max(px, PIXELS_A_CYCLE * part.frequency))
                self._paste(image, image.width / fine, part.at, px)
            else:
                self._paste(read_image(part.file), part.size, part.at, self._px[part.unit])
        return self.image

    def _write(self, text: Text, colour: str) -> None:
        ink = text.block.ink(self._px["height"])
        if ink.pixels.size:
            x, y = (round(each * self._px["height"]) for each in text.at)
            left, top = self.image.width // 2 + x + ink.left, self.image.height // 2 - y - ink.top
            self._cover(Image.fromarray(ink.pixels), colour, left, top)

    def _draw(self, shape: Shape) -> None:
        px, line_px = self._px[shape.unit], shape.line_px * self._line_scale
        points = (shape.vertices + shape.at) * (px, -px) + np.divide(self.image.size, 2)
        left, top = (math.floor(each - line_px) for each in points.min(axis=0))
        right, bottom = (math.ceil(each + line_px) for each in points.max(axis=0))
        size = (_FINER * (right - left), _FINER * (bottom - top))
        path = ((points - (left, top)) * _FINER).ravel().tolist()
        if shape.fill:
            ImageDraw.Draw(mask := Image.new("L", size)).polygon(path, 255)
            self._cover(mask.reduce(_FINER), shape.fill, left, top)
        if shape.line:
            path += path[:4] if shape.closed else []  # One more side joins the last corner too.
            pen = ImageDraw.Draw(mask := Image.new("L", size))
            pen.line(path, 255, round(_FINER * line_px), "curve")
            self._cover(mask.reduce(_FINER), shape.line, left, top)

    def _cover(self, mask: Image.Image, colour: str, left: int, top: int) -> None:
        layer = Image.new("RGBA", mask.size, colour)
        layer.putalpha(mask)
        self.image.alpha_composite(layer, (left, top))

    def _paste(self, image: Image.Image, longer_side: float, at: Point, px: float) -> None:
        scale = longer_side * px / max(image.size)
        across, up = (max(1, round(side * scale)) for side in image.size)
        left = round((self.image.width - across) / 2 + at[0] * px)
        top = round((self.image.height - up) / 2 - at[1] * px)
        self.image.alpha_composite(image.resize((across, up)), (left, top))
