"""Stimuli and fixation marks as shapes and pictures, in degrees of visual angle."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple, cast

import numpy as np

from study.arrays import Floats
from study.category.stimuli import SDS_ACROSS, Features, FixationMark, Stimuli
from study.category.structure import Colours
from study.scenes.grating import Grating
from study.scenes.parts import Picture, Shape, points_of

Drawn = list[Shape | Picture | Grating]
_POINTS_PER_SLICE = 16


class _Drawing(NamedTuple):
    """Each area or open path is (n, 2) points, within ±1."""

    empty: Floats
    filled: list[Floats]
    outlines: list[Floats]


def stimulus_parts(stimuli: Stimuli, colours: Colours) -> Callable[[int | Features], Drawn]:
    """What draws a stimulus, by its number or else by its features."""
    every, pictures, places = stimuli.features, stimuli.image_files(), stimuli.places

    @cache
    def placed(place: int, level: int) -> Drawn:
        side = -1 if place == 0 and stimuli.is_grid else 1
        own = one_side(stimuli, colours, side, level)
        return [part._replace(at=places[place]) for part in own]

    def parts(which: int | Features) -> Drawn:
        features = which if isinstance(which, tuple) else every[which]
        if stimuli.is_drawn:
            return [_drawn(stimuli, colours, stimuli.attributes(features))]
        if stimuli.has_levels:
            return [part for n, level in enumerate(features) for part in placed(n, level)]
        return (
            [Picture("deg", pictures[cast(int, which)], stimuli.diameter_deg)] if pictures else []
        )

    return parts


def _drawn(stimuli: Stimuli, colours: Colours, own: dict[str, Any]) -> Grating | Shape:
    if stimuli.shape == "line":
        angle = math.radians(own["angle"])
        end = np.array([math.cos(angle), math.sin(angle)]) * own["length"] / 2
        return Shape("deg", points_of([-end, end]), None, colours.filled, stimuli.line_px, False)
    size = stimuli.diameter_deg
    falloff = 0.5 / (size / SDS_ACROSS) ** 2 if stimuli.edge == "gaussian" else 0
    return Grating(
        "deg", size, **own, falloff=falloff, gamma=stimuli.gamma, colour=colours.background
    )


def one_side(stimuli: Stimuli, colours: Colours, side: int, level: int) -> list[Shape | Picture]:
    """Back to front, and centred. The left of two, `side` −1, is the mirror image of the right."""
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
    radius = (min(0.4 * stimuli.diameter_deg, 1.2 * gap) if stimuli.has_levels else 0.5) / 2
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
