"""The two pies and the fixation cross, in degrees of visual angle."""

from typing import Any

import numpy as np
from psychopy import visual

from study.design import Colours, Stimuli
from study.maps import Floats

_POINTS_PER_SLICE = 16


def _rim(turns: Floats, side: int) -> Floats:
    """Points on a unit circle, from the top: clockwise on the right, mirrored on the left."""
    return np.column_stack([side * np.sin(2 * np.pi * turns), np.cos(2 * np.pi * turns)])


class Pies:
    """Built from `ShapeStim`, because `visual.Pie` ignores its fill colour."""

    def __init__(self, window: Any, stimuli: Stimuli, colours: Colours) -> None:
        def shape(points: Floats, side: int, **style: Any) -> Any:
            return visual.ShapeStim(
                window,
                units="deg",
                vertices=points * stimuli.diameter_deg / 2,
                pos=(side * stimuli.offset_deg, 0),
                **{"fillColor": None, "lineColor": None, "lineWidth": 1, "autoLog": False} | style,
            )

        steps = stimuli.slices * _POINTS_PER_SLICE
        self._layers: dict[tuple[int, int], list[Any]] = {}
        for side in (-1, 1):
            rim = _rim(np.arange(steps + 1) / steps, side)
            disc = shape(rim[:-1], side, fillColor=colours.empty)
            # One path: round the rim, then out and back along each spoke.
            spokes = [point for tip in rim[::_POINTS_PER_SLICE] for point in (tip, (0, 0))]
            outline = shape(
                np.vstack([rim, spokes]), side, lineColor=colours.outline, closeShape=False
            )
            for level in range(1, stimuli.levels + 1):
                arc = rim[: level * _POINTS_PER_SLICE + 1]
                wedge = rim[:-1] if level == stimuli.slices else np.vstack([(0, 0), arc])
                filled = shape(wedge, side, fillColor=colours.filled)
                self._layers[side, level] = [disc, filled, outline]

    def parts(self, u1: int, u2: int) -> list[Any]:
        return [*self._layers[-1, u1], *self._layers[1, u2]]


def fixation_cross(window: Any, stimuli: Stimuli, colours: Colours) -> Any:
    gap = stimuli.offset_deg - stimuli.diameter_deg / 2
    return visual.ShapeStim(
        window,
        units="deg",
        vertices="cross",
        size=min(0.4 * stimuli.diameter_deg, 1.2 * gap),
        fillColor=colours.fixation,
        lineColor=None,
        autoLog=False,
    )
