"""The two stimuli and the fixation cross, in degrees of visual angle."""

from typing import Any

from psychopy import visual

from study.design.images import read_image
from study.reward_maps.design import Colours
from study.reward_maps.geometry import layers_of
from study.reward_maps.stimuli import Stimuli


def stimulus_layers(
    window: Any, stimuli: Stimuli, colours: Colours
) -> dict[tuple[int, int], list[Any]]:
    """What to draw, by side (−1 left, 1 right) and level."""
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
