"""Stimuli and fixation marks as shapes and pictures, in degrees of visual angle."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from study.arrays import Floats
from study.category.stimuli import FixationMark, Stimuli
from study.category.structure import Colours
from study.scenes.parts import Picture, Shape, points_of

_POINTS_PER_SLICE = 16


class _Drawing(NamedTuple):
    """Each area or open path is (n, 2) points, within ±1."""

    empty: Floats
    filled: list[Floats]
    outlines: list[Floats]


def stimulus_parts(stimuli: Stimuli, colours: Colours) -> list[list[Shape | Picture]]:
    """For each stimulus, by its number."""
    if not stimuli.is_grid:
        pictures = stimuli.image_files()
        return [[Picture("deg", file, stimuli.diameter_deg)] for file in pictures] or [[]]

    @cache
    def placed(side: int, level: int) -> list[Shape | Picture]:
        at = (side * stimuli.offset_deg, 0)
        return [part._replace(at=at) for part in one_side(stimuli, colours, side, level)]

    return [[*placed(-1, int(u1)), *placed(1, int(u2))] for u1, u2 in stimuli.features]


def one_side(stimuli: Stimuli, colours: Colours, side: int, level: int) -> list[Shape | Picture]:
    """Back to front, and centred. The left one, `side` −1, is the mirror image of the right."""
    size = stimuli.diameter_deg
    if stimuli.shape == "images":
        first = stimuli.levels if side > 0 else 0
        return [Picture("deg", stimuli.image_files()[first + level - 1], size)]
    drawing = {"pies": _pie, "bars": _bar, "dots": _dots}[stimuli.shape](stimuli.slices, level)

    def sized(points: Floats) -> bytes:
        return points_of(points * (side, 1) * size / 2)

    return [
        Shape("deg", sized(drawing.empty), colours.empty),
        *(Shape("deg", sized(area), colours.filled) for area in drawing.filled),
        *(Shape("deg", sized(p), line=colours.outline, closed=False) for p in drawing.outlines),
    ]


def _rim(steps: int) -> Floats:
    """A unit circle, clockwise from the top and back to it."""
    angles = np.linspace(0, 2 * np.pi, steps + 1)
    return np.column_stack([np.sin(angles), np.cos(angles)])


def _pie(slices: int, level: int) -> _Drawing:
    rim = _rim(slices * _POINTS_PER_SLICE)
    arc = rim[: level * _POINTS_PER_SLICE + 1]
    wedge = rim[:-1] if level == slices else np.vstack([(0, 0), arc])
    # One path: round the rim, then out and back along each spoke.
    spokes = [point for tip in rim[::_POINTS_PER_SLICE] for point in (tip, (0, 0))]
    return _Drawing(rim[:-1], [wedge], [np.vstack([rim, spokes])])


def _bar(slices: int, level: int) -> _Drawing:
    def up_to(top: float) -> Floats:
        return np.array([(-0.4, -1), (-0.4, top), (0.4, top), (0.4, -1)])

    heights = np.linspace(-1, 1, slices + 1)
    rungs = [(x, y) for y in heights for x in (-0.4, 0.4, -0.4)]
    path = np.vstack([rungs, (0.4, 1), (0.4, -1)])
    return _Drawing(up_to(1), [up_to(heights[level])], [path])


def _dots(places: int, level: int) -> _Drawing:
    across = math.ceil(math.sqrt(places))
    down, step = math.ceil(places / across), 2 / across
    centres = [
        ((n % across - (across - 1) / 2) * step, ((down - 1) / 2 - n // across) * step)
        for n in range(level)
    ]
    card = np.array([(-1, -1), (-1, 1), (1, 1), (1, -1)], dtype=float)
    return _Drawing(card, [_rim(24)[:-1] * 0.36 * step + centre for centre in centres], [])


def fixation_parts(stimuli: Stimuli, mark: FixationMark, colours: Colours) -> list[Shape]:
    """Small enough to clear the stimuli."""
    gap = stimuli.offset_deg - stimuli.diameter_deg / 2
    radius = (min(0.4 * stimuli.diameter_deg, 1.2 * gap) if stimuli.is_grid else 0.5) / 2
    bar, rim = np.array([(-1, -0.2), (-1, 0.2), (1, 0.2), (1, -0.2)]), _rim(32)
    shapes = {
        "cross": [bar, bar[:, ::-1]],
        "dot": [0.5 * rim[:-1]],
        "ring": [
            np.vstack([0.8 * rim[half], 0.5 * rim[half][::-1]])
            for half in (slice(17), slice(16, None))
        ],
        "none": [],
    }
    return [Shape("deg", points_of(radius * each), colours.fixation) for each in shapes[mark.shape]]
