"""How every figure looks: journal widths, embedded fonts, and Okabe and Ito's colours."""

from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from string import ascii_uppercase
from typing import TYPE_CHECKING, Any

import numpy as np

from study.arrays import Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes as Axes
    from matplotlib.figure import Figure as Figure
else:  # Numbers can be had without waiting for matplotlib.
    Axes = Figure = Any

BLUE, VERMILLION, GREEN, GREY = "#0072B2", "#D55E00", "#009E73", "#666666"
# Shape and dash differ as well as colour, for greyscale print.
LINES: dict[str, dict[str, Any]] = {
    "same": {"color": BLUE, "marker": "o", "linestyle": "-"},
    "different": {"color": VERMILLION, "marker": "s", "linestyle": "--"},
    "other": {"color": GREY, "marker": "^", "linestyle": ":"},
}
SERIES: list[dict[str, Any]] = [
    {"color": colour, "marker": marker}
    for colour, marker in zip(
        (BLUE, VERMILLION, GREEN, "#CC79A7", "#E69F00", "#56B4E9"), "os^Dv<", strict=True
    )
]
OPTION_COLOURS = (*(each["color"] for each in SERIES), "#F0E442", "#000000", GREY)
GUIDE: dict[str, Any] = {"color": "#bbbbbb", "linewidth": 0.8, "zorder": 0}
STRIPS = "Dots are participants, and the bar their mean."  # for a caption
WIDTH = 7.0  # inches: two journal columns


def panels(
    rows: int,
    columns: int,
    height: float,
    width: float | None = None,
    *,
    ylabel: str = "",
    chance: float | None = None,
    **options: Any,
) -> tuple[Figure, Any]:
    """A figure and its (rows, columns) axes. `height` is of one row, in inches."""
    from analysis.page.saving import StyledFigure

    width = width or min(WIDTH, 1.2 + 3 * columns)
    figure = StyledFigure(figsize=(width, rows * height), layout="constrained")
    axes = figure.subplots(rows, columns, squeeze=False, **options)
    for (_, column), panel in np.ndenumerate(axes):
        panel.set_ylabel("" if column else ylabel)
        if chance is not None:
            panel.axhline(chance, **GUIDE)
    return figure, axes


def map_tiles(
    rows: Sequence[Sequence[tuple[str, Floats]]],
    meaning: str,
    names: Sequence[str] = (),
    features: Sequence[tuple[str, Floats]] | None = None,
    options: int = 0,
) -> Figure:
    """Titled maps in rows, which may have `names`. They share one Axes, which is far quicker.

    `features` has the name and the values of each side, unless the maps are of a study's grid.
    The maps are of shares, or else each place has the number of one of so many `options`.
    """
    from matplotlib.colors import ListedColormap

    colours = {"cmap": share_colours(), "vmin": 0, "vmax": 1}
    if options:
        each = ListedColormap(OPTION_COLOURS[:options]).with_extremes(bad="#dddddd")
        colours = {"cmap": each, "vmin": 0.5, "vmax": options + 0.5}
    levels, across = np.arange(round(np.sqrt(len(rows[0][0][1])))) + 1, len(rows[0])
    features = features or [("Left stimulus (u1)", levels), ("Right stimulus (u2)", levels)]
    (x_name, xs), (y_name, ys) = features
    lefts, bottoms = 1.2 * np.arange(across), -1.35 * np.arange(len(rows))
    width = min(WIDTH, 1.6 + 1.4 * across)
    margin = 0.75 if any("\n" in title for title, _ in rows[0]) else 0.55
    figure, ((axes,),) = panels(1, 1, margin + len(rows) * 1.15 * (width - 1.5) / across, width)
    for down, (row, bottom) in enumerate(zip(rows, bottoms, strict=True)):
        for (title, shares), left in zip(row, lefts, strict=False):
            x, y = left + np.linspace(0, 1, len(xs) + 1), bottom + np.linspace(0, 1, len(ys) + 1)
            grid = shares.reshape(len(xs), len(ys)).T
            mesh = axes.pcolormesh(x, y, grid, **colours)
            size = 8 if "\n" in title else 9
            axes.text(left + 0.5, bottom + 1.03, title, ha="center", va="bottom", size=size)
        if len(rows) > 1:
            axes.text(-0.03, bottom + 1.03, ascii_uppercase[down], ha="right", va="bottom", size=10)
        for name in names[down : down + 1]:
            axes.text(lefts[-1] + 1.1, bottom + 0.5, name, rotation=-90, ha="center", va="center")
    for axis, starts, values in ((axes.xaxis, lefts, xs), (axes.yaxis, bottoms, ys)):
        labels = [f"{value:.3g}" for value in values]
        shown = range(0, len(values), 1 + len("".join(labels)) // 8)
        places = np.add.outer(starts, (np.array(shown) + 0.5) / len(values)).ravel()
        axis.set_ticks(places, [labels[n] for _ in starts for n in shown])
    axes.set(xlabel=x_name, ylabel=y_name, aspect="equal")
    axes.spines[:].set_visible(False)
    figure.colorbar(mesh, label=meaning, shrink=0.7, aspect=25, ticks=range(1, options + 1) or None)
    return figure


@cache
def share_colours() -> Any:
    from matplotlib import colormaps

    return colormaps["cividis"].with_extremes(bad="#dddddd")


def banded(axes: Axes, x: Any, y: Any, low: Any, high: Any, **style: Any) -> None:
    """A line within its band. A lone point has an error bar instead."""
    x, y, low, high = (np.asarray(each, float) for each in (x, y, low, high))
    (line,) = axes.plot(x, y, **style)
    if np.isfinite(low).sum() > 1:
        axes.fill_between(x, low, high, color=line.get_color(), alpha=0.16, linewidth=0)
    else:
        axes.vlines(x, low, high, line.get_color())


def with_errors(axes: Axes, x: Any, means: Any, errors: Any, **style: Any) -> None:
    banded(axes, x, means, means - errors, means + errors, **style)


def grid_of_panels(count: int, height: float, most: int = 3, **options: Any) -> tuple[Figure, Any]:
    """A figure and its first `count` axes, in rows of up to `most`."""
    columns = 2 if count == 4 and most == 3 else min(count, most)
    figure, axes = panels(-(-count // columns), columns, height, **options)
    for spare in axes.flat[count:]:
        spare.remove()
    return figure, axes.ravel()[:count]


def name_rows(axes: Axes, names: Sequence[str]) -> None:
    """From the top down."""
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.5, -0.5)


def strips(
    rows: Mapping[str, Any],
    label: str,
    guide: float | None = None,
    centre: str = "mean",
    **options: Any,
) -> Figure:
    """A row of dots for each group of people, with a bar at its centre."""
    figure, ((axes,),) = panels(1, 1, 0.9 + 0.32 * len(rows), width=6)
    for row, own in enumerate(rows.values()):
        spread = np.linspace(-0.25, 0.25, len(own) + 2)[1:-1]
        axes.plot(own, row + spread, "o", color=BLUE, alpha=0.5, mew=0, markersize=3)
        axes.plot([own.agg(centre)] * 2, [row - 0.38, row + 0.38], color="black")
    if guide is not None:
        axes.axvline(guide, **GUIDE)
    name_rows(axes, list(rows))
    axes.set(xlabel=label, **options)
    return figure


def label_plainly(axis: Any, **ticks: Any) -> None:
    """A log axis has 0.01 and not powers, which would need maths text."""
    axis.get_major_locator().set_params(**ticks)
    axis.set_major_formatter("{x:g}")
    axis.set_minor_formatter("")


@lru_cache(1000)
def share_colour(share: float) -> str:
    return f"#{bytes(share_colours()(share, bytes=True)[:3]).hex()}"
