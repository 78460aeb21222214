"""The stimuli and the fixation mark, in degrees of visual angle."""

from typing import Any

from psychopy import visual

from study.design.images import read_image
from study.reward_maps.design import Colours
from study.reward_maps.geometry import fixation_parts, layers_of
from study.reward_maps.stimuli import FixationMark, Stimuli


def stimulus_parts(window: Any, stimuli: Stimuli, colours: Colours) -> list[list[Any]]:
    """What to draw for each stimulus, by its number."""
    if not stimuli.is_grid:
        return [[_picture(window, stimuli, file, 0)] for file in stimuli.image_files()]
    sides = _sides(window, stimuli, colours)
    return [[*sides[-1, int(u1)], *sides[1, int(u2)]] for u1, u2 in stimuli.features]


def _sides(window: Any, stimuli: Stimuli, colours: Colours) -> dict[tuple[int, int], list[Any]]:
    """By side (−1 left, 1 right) and level."""
    keys = [(side, level) for side in (-1, 1) for level in range(1, stimuli.levels + 1)]
    if stimuli.shape == "images":
        files = zip(keys, stimuli.image_files(), strict=True)
        return {key: [_picture(window, stimuli, file, key[0])] for key, file in files}
    # Built from `ShapeStim`, because `visual.Pie` ignores its fill colour.
    return {
        (side, level): [
            visual.ShapeStim(
                window,
                units="deg",
                vertices=part.points * stimuli.diameter_deg / 2,
                pos=(side * stimuli.offset_deg, 0),
                fillColor=None if part.colour == "outline" else getattr(colours, part.colour),
                lineColor=colours.outline if part.colour == "outline" else None,
                closeShape=part.colour != "outline",
                lineWidth=1,
                autoLog=False,
            )
            for part in layers_of(stimuli, side, level)
        ]
        for side, level in keys
    }


def _picture(window: Any, stimuli: Stimuli, file: Any, side: int) -> Any:
    image = read_image(file)
    size = [length / max(image.size) * stimuli.diameter_deg for length in image.size]
    place = (side * stimuli.offset_deg, 0)
    return visual.ImageStim(
        window, image, units="deg", size=size, pos=place, interpolate=True, autoLog=False
    )


def fixation_mark(window: Any, stimuli: Stimuli, mark: FixationMark, colours: Colours) -> list[Any]:
    style = {"units": "deg", "fillColor": colours.fixation, "lineColor": None, "autoLog": False}
    return [
        visual.ShapeStim(window, vertices=points, **style)
        for points in fixation_parts(stimuli, mark)
    ]
