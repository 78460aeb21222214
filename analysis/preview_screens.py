"""Sketches of a session's screens, drawn with no window."""

import math
import textwrap
from collections.abc import Callable, Mapping, Sequence
from itertools import groupby
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names
from matplotlib.patches import Polygon
from PIL import Image, ImageOps

from analysis.blocks import Heading, Picture, Section, Table
from analysis.preview_script import Moment, Page
from analysis.style import WIDTH
from study.common import BaseStudy
from study.design import Study
from study.outlines import outlines

_ASPECT = 0.625  # a screen's height over its width
_WORD_DEG = 0.6
_LINE_LETTERS = 66
_PAGE_POINTS = 6.5
_PAGE_LINES = 15  # A longer page is drawn smaller.
_THUMBNAIL_PIXELS = 400


def add_script(
    section: Section,
    script: Mapping[str, Sequence[Any]],
    study: BaseStudy,
    draw_trials: Callable[[Sequence[Any]], Figure],
) -> None:
    """`script` holds each part's screens by its caption: pages, and what `draw_trials` takes."""
    section.add(Heading("Screens, in order"))
    section.say(
        "Screens that repeat are shown once a phase. These are sketches: a session run with "
        "--pilot shows the real ones."
    )
    wording, number = [], 0
    for caption, screens in {**script, "The end": [Page(study.text.goodbye)]}.items():
        for kind, run in groupby(screens, type):
            alike, number = list(run), number + 1
            if kind is Page:
                wording += [(caption, f"{page.text}\n\n{page.footer}".strip()) for page in alike]
            figure = _draw_pages(alike, study) if kind is Page else draw_trials(alike)
            section.add(Picture(f"screens-{number:02}", f"{caption}.", figure))
    shown = pd.DataFrame(wording, columns=["Where", "Wording"])
    section.add(Table("The wording, as text to copy", shown, folded=True))


def blank_screens(
    count: int, across: int, background: str, extra: float
) -> tuple[Figure, list[Axes]]:
    """`extra` is each row's height for titles and gaps, in inches."""
    down, width = math.ceil(count / across), WIDTH / across
    height = down * (0.97 * width * _ASPECT + extra)
    figure = Figure(figsize=(WIDTH, height))
    screens = []
    for number in range(count):
        row, column = divmod(number, across)
        place = (column / across, 1 - (row + 1) / down, 0.97 / across, 1 / down - extra / height)
        screens.append(axes := figure.add_axes(place, facecolor=background, xticks=[], yticks=[]))
        axes.spines[:].set_visible(False)
    return figure, screens


def lettering(study: BaseStudy) -> dict[str, Any]:
    font, colour = study.text.font, study.colours.text
    family = [font, "DejaVu Sans"] if font in get_font_names() else ["DejaVu Sans"]
    return {"family": family, "color": colour, "ha": "center", "va": "center", "clip_on": True}


def _draw_pages(pages: Sequence[Page], study: BaseStudy) -> Figure:
    figure, screens = blank_screens(len(pages), 2, study.colours.background, 0.08)
    style = lettering(study)
    for axes, page in zip(screens, pages, strict=True):
        text = _wrapped(page.text)
        size = _PAGE_POINTS * min(1, _PAGE_LINES / (text.count("\n") + 1))
        axes.text(0.5, 0.55, text, size=size, **style)
        axes.text(0.5, 0.07, _wrapped(page.footer), size=0.85 * _PAGE_POINTS, **style)
    return figure


def _wrapped(text: str) -> str:
    return "\n".join(textwrap.fill(line, _LINE_LETTERS) for line in text.split("\n"))


def draw_moments(moments: Sequence[Moment], study: Study) -> Figure:
    """The middle of the screen, with sizes in proportion."""
    figure, screens = blank_screens(len(moments), 4, study.colours.background, 0.24)
    stimuli, style = study.stimuli, lettering(study)
    beyond = stimuli.diameter_deg / 2 + 1.2 * _WORD_DEG
    reach = max(stimuli.offset_deg + stimuli.diameter_deg, (beyond + _WORD_DEG) / _ASPECT)
    for axes, moment in zip(screens, moments, strict=True):
        axes.set_title(moment.title, size=7, pad=3)
        if moment.cross:
            arm = min(
                0.2 * stimuli.diameter_deg, 0.6 * (stimuli.offset_deg - stimuli.diameter_deg / 2)
            )
            for x, y in (((-arm, arm), (0, 0)), ((0, 0), (-arm, arm))):
                axes.plot(x, y, color=study.colours.fixation, solid_capstyle="butt")
        for side, level in zip((-1, 1), moment.levels or (), strict=False):
            _draw_stimulus(axes, study, side, level, (side * stimuli.offset_deg, 0))
        for words, height in ((moment.above, beyond), (moment.centre, 0), (moment.below, -beyond)):
            axes.text(0, height, words, size=8, **style)
        axes.set(xlim=(-reach, reach), ylim=(-reach * _ASPECT, reach * _ASPECT))
    return figure


def draw_levels(study: Study) -> Figure:
    levels, step = study.stimuli.levels, 1.3 * study.stimuli.diameter_deg
    cell = min(0.8, (WIDTH - 0.8) / levels)
    figure = Figure(figsize=(cell * levels + 0.8, 2 * cell + 0.4), layout="constrained")
    axes = figure.add_subplot(facecolor=study.colours.background)
    for level in range(1, levels + 1):
        for side in (-1, 1):
            _draw_stimulus(axes, study, side, level, (level * step, -side * step / 2))
    axes.set_xticks([n * step for n in range(1, levels + 1)], map(str, range(1, levels + 1)))
    axes.set_yticks([step / 2, -step / 2], ["Left", "Right"])
    axes.set(xlim=(step / 2, (levels + 0.5) * step), ylim=(-step, step), aspect="equal")
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    return figure


def _draw_stimulus(
    axes: Axes, study: Study, side: int, level: int, centre: tuple[float, float]
) -> None:
    stimuli, (x, y) = study.stimuli, centre
    radius = stimuli.diameter_deg / 2
    if stimuli.shape == "images":
        with Image.open(stimuli.image_files()[level - 1 + (side > 0) * stimuli.levels]) as stored:
            image = ImageOps.exif_transpose(stored).convert("RGBA")
        image.thumbnail((_THUMBNAIL_PIXELS, _THUMBNAIL_PIXELS))
        across, up = (radius * length / max(image.size) for length in image.size)
        axes.imshow(image, extent=(x - across, x + across, y - up, y + up), aspect="auto")
        return
    for part in outlines(stimuli, side, level):
        points, colour = part.points * radius + centre, getattr(study.colours, part.colour)
        if part.colour == "outline":
            axes.plot(*points.T, color=colour, linewidth=0.5)
        else:
            axes.add_patch(Polygon(points, facecolor=colour, linewidth=0))
