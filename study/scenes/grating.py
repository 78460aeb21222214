"""A sine grating. Each painter works out this one formula, pixel by pixel:

light = 1 + contrast × exp(−falloff × r²) × sin(2π (wave · place + phase / 360)), within the disc,
pixel = colour × light ^ (1 / gamma).
"""

import math
from typing import Literal, NamedTuple

import numpy as np
from PIL import Image, ImageColor

PIXELS_A_CYCLE = 4  # With fewer, stripes beat against the pixels, and differ with their angle.


class Grating(NamedTuple):
    unit: Literal["deg"]
    size: float  # of its disc
    frequency: float  # cycles a degree
    angle: float  # of its stripes, in degrees anticlockwise from horizontal
    contrast: float  # Michelson's, of the light, on a screen that has this gamma
    phase: float  # in degrees, at its middle
    falloff: float  # 0 for a hard edge
    gamma: float
    colour: str  # of its mean
    at: tuple[float, float] = (0, 0)

    @property
    def wave(self) -> tuple[float, float]:
        """Cycles a degree, rightwards and upwards."""
        angle = math.radians(self.angle)
        return -self.frequency * math.sin(angle), self.frequency * math.cos(angle)

    def image(self, degree_px: float) -> Image.Image:
        """Its middle lies between four pixels, and what is outside its disc is clear."""
        half = math.ceil(self.size * degree_px / 2)
        x = (np.arange(-half, half) + 0.5) / degree_px
        y, (across, up) = -x[:, None], self.wave
        squared, turns = x**2 + y**2, across * x + up * y + self.phase / 360
        light = 1 + self.contrast * np.exp(-self.falloff * squared) * np.sin(2 * np.pi * turns)
        colours = light[..., None] ** (1 / self.gamma) * ImageColor.getrgb(self.colour)
        pixels = np.dstack([colours, 255 * (squared <= self.size**2 / 4)])
        return Image.fromarray(np.rint(pixels).astype(np.uint8))
