"""The template of a self-contained HTML page, with the filters that it uses."""

import base64
import io
import re
from collections.abc import Iterator
from itertools import cycle, product
from pathlib import Path

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape
from PIL import Image

from analysis.page.blocks import Bands, Grid
from analysis.page.style import OPTION_COLOURS, share_colour
from analysis.stats.statistic import Statistic, number

_NUMERIC = re.compile(r"(under|over)?[\d\[\]., %−–+<>=✓]*")
_UNBROKEN = re.compile(r"(F\(\S+ )?\S+ (=|&lt;|&gt;) \S+|95% Cr?I \[.*?\]")
_COMMAND = re.compile(r"`(subspace [^`]*)`")
templates = Environment(
    loader=FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
templates.filters["kind"] = lambda block: type(block).__name__
templates.filters["anchor"] = lambda title: re.sub(r"\W+", "-", title.lower()).strip("-")
templates.filters["unbroken"] = lambda text: Markup(
    _UNBROKEN.sub(r'<span class="unbroken">\g<0></span>', str(escape(text)))
)
templates.filters["commands"] = lambda text: Markup(
    _COMMAND.sub(r"<kbd>\1</kbd>", str(escape(text)))
)
templates.filters["beside"] = lambda printed, ours: _beside(printed, ours)
templates.filters["base64"] = lambda content: base64.b64encode(content).decode()
templates.filters["inches"] = lambda png: _inches(Image.open(io.BytesIO(png)))
templates.filters["stacked"] = lambda plot: _stacked(plot)
templates.filters["dots"] = lambda points: "".join(
    f"M{35 + 160 * x:.1f} {170 - 160 * y:.1f}h.01" for x, y in points.tolist()
)
templates.filters["squares"] = lambda plot: _squares(plot)
templates.filters["option_colour"] = lambda n: _option_colour(n)
templates.tests["numeric"] = lambda column: all(_NUMERIC.fullmatch(str(cell)) for cell in column)


def _inches(image: Image.Image) -> float:
    return image.width / round(image.info["dpi"][0])


def _beside(printed: str, ours: Statistic | None) -> dict[str, object]:
    """It differs if it is out by more than one unit of its last printed digit."""
    places = len(printed.partition(".")[2])
    return {
        "printed": printed.replace("-", "−"),
        "ours": number(ours.value, places) if ours else "–",
        "differs": bool(ours and abs(ours.value - float(printed)) > 10**-places),
    }


def _option_colour(option: float) -> str:
    return OPTION_COLOURS[int(option) - 1] if option > 0 else "#dddddd"


def _squares(plot: Grid) -> Markup:
    """A report has tens of thousands, and a template is slow to fill in so many."""
    colours = (
        _option_colour(x) if plot.of_options else share_colour(round(x, 2)) for x in plot.shares
    )
    places = product(range(plot.levels), reversed(range(plot.levels)))
    return Markup(
        "".join(
            f'<rect x="{x}" y="{y}" width="1" height="1" fill="{colour}"/>'
            for (x, y), colour in zip(places, colours, strict=True)
        )
    )


def _stacked(plot: Bands) -> Iterator[tuple[str, str, str]]:
    """Each band's name, colour and outline. It runs to the floor, and the next is drawn over it."""
    shares = np.array([*plot.shares.values()])
    tops = 10 + 100 * (shares.cumsum(axis=0) - shares)
    xs = np.linspace(20, 370, shares.shape[1]).tolist()
    colours = cycle(OPTION_COLOURS)
    for name, top in zip(plot.shares, tops.tolist(), strict=True):
        outline = " ".join(f"{x:.1f},{y:.0f}" for x, y in zip(xs, top, strict=True))
        yield name, "#dddddd" if name == "nothing" else next(colours), f"20,110 {outline} 370,110"
