"""How every figure looks: journal widths, embedded fonts, and Okabe and Ito's colours."""

import io
import math
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from study.arrays import Floats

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
RC: dict[Any, Any] = {
    "font.size": 8.5,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "lines.markersize": 4,
    "lines.linewidth": 1.3,
    "pdf.fonttype": 42,  # TrueType, which journals ask for
    "text.parse_math": False,  # A $ in a name is a dollar.
}
DOTS_AN_INCH = 200
WIDTH = 7.0  # inches: two journal columns


def panels(
    rows: int, columns: int, height: float, width: float | None = None, **options: Any
) -> tuple[Figure, Any]:
    """A figure and its (rows, columns) axes. `height` is of one row, in inches."""
    width = width or min(WIDTH, 1.2 + 3 * columns)
    figure = _Figure(figsize=(width, rows * height), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False, **options)


def shared_legend(figure: Figure, columns: int = 4) -> None:
    entries = {
        label: handle
        for axes in figure.axes
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    if entries:
        figure.legend(
            entries.values(), entries, loc="outside lower center", ncols=min(len(entries), columns)
        )


def draw_map(axes: Axes, probabilities: Floats, title: str) -> Any:
    """`probabilities` is in the order of the stimulus grid; a NaN is left grey."""
    levels = round(np.sqrt(len(probabilities)))
    edges = np.arange(levels + 1) + 0.5
    grid = np.ma.masked_invalid(probabilities.reshape(levels, levels).T)
    mesh = axes.pcolormesh(edges, edges, grid, cmap="cividis", vmin=0, vmax=1)
    ticks = range(1, levels + 1, 1 + levels // 8)
    axes.set(title=title, xticks=ticks, yticks=ticks, aspect="equal", facecolor="#dddddd")
    return mesh


def label_maps(figure: Figure, mesh: Any, meaning: str) -> None:
    figure.supxlabel("Left stimulus (u1)", size=8.5)
    figure.supylabel("Right stimulus (u2)", size=8.5)
    figure.colorbar(mesh, ax=figure.axes, label=meaning, shrink=0.7, aspect=25)


def chance_line(axes: Axes) -> None:
    axes.axhline(0.5, color="#bbbbbb", linewidth=0.8, zorder=0)


def plain_log_axes(axes: Axes) -> None:
    """Labelled 0.01 and not with powers, which would need maths text."""
    axes.set(xscale="log", yscale="log")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(LogLocator(numticks=5))
        axis.set_major_formatter("{x:g}")
        axis.set_minor_formatter(NullFormatter())


class _Figure(Figure):
    """It keeps our style wherever it is saved, and shows in a notebook with no pyplot."""

    def savefig(self, *args: Any, **options: Any) -> None:
        with matplotlib.rc_context(RC):
            super().savefig(*args, **options)

    def _repr_png_(self) -> bytes:
        return png_of(self)


def drawn(draw: Callable[[], Figure], banners: Sequence[str]) -> Figure:
    with matplotlib.rc_context(RC):
        figure = draw()
        if banners:  # A figure travels without its page.
            marks = " ".join(f"{banner.partition('.')[0]}." for banner in banners)
            figure.suptitle(marks, x=0.995, ha="right", size=7, color="#a33000")
    return figure


def png_of(figure: Figure) -> bytes:
    figure.savefig(png := io.BytesIO(), format="png", dpi=DOTS_AN_INCH)
    return png.getvalue()


def save(figure: Figure, stem: Path) -> bytes:
    """Write the PNG and the PDF, and return the PNG for the page to hold."""
    Path(f"{stem}.png").write_bytes(png := png_of(figure))
    figure.set_layout_engine("none")  # It is laid out now, and that is the slow part.
    figure.savefig(f"{stem}.pdf", metadata={"CreationDate": None})
    return png


@cache
def _share_colours() -> list[str]:
    return [to_hex(colour) for colour in colormaps["cividis"](np.linspace(0, 1, 101))]


def share_colour(share: float) -> str:
    return "#ddd" if math.isnan(share) else _share_colours()[round(share * 100)]
