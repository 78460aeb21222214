"""Figures, drawn in our style and saved as PNG and PDF."""

import io
import string
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib
from fontTools import subset
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import FontEntry, findfont, fontManager

from study.files import replace_file

DOTS_AN_INCH = 200
RC: dict[Any, Any] = {
    "font.size": 8.5,
    "axes.titlesize": 9,
    "axes.titley": 1.0,  # Searching for room for each title is slow.
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "lines.markersize": 4,
    "lines.linewidth": 1.3,
    "pdf.fonttype": 42,  # TrueType, which journals ask for
    "text.hinting": "none",  # It is slow, and of no use at this resolution.
    "text.parse_math": False,  # A $ in a name is a dollar.
}


class StyledFigure(Figure):
    """It keeps our style wherever it is saved, and shows in a notebook with no pyplot."""

    def savefig(self, *args: Any, **options: Any) -> None:
        with matplotlib.rc_context(RC):
            super().savefig(*args, **options)

    def _repr_png_(self) -> bytes:
        return png_of(self)


def drawn(draw: Callable[[], Figure], banners: Sequence[str]) -> Figure:
    with matplotlib.rc_context(RC):
        figure = draw()
        shared_legend(figure)
        _letter_panels(figure)
        if banners:  # A figure travels without its page.
            marks = " ".join(f"{banner.partition('.')[0]}." for banner in banners)
            figure.suptitle(marks, x=0.995, ha="right", size=7, color="#a33000")
    return figure


def shared_legend(figure: Figure, columns: int = 4) -> None:
    """Every figure gets one as it is drawn. A call of its own can ask for fewer columns."""
    entries = {
        label: handle
        for axes in figure.axes
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    if entries and not figure.legends:
        figure.legend(
            entries.values(), entries, loc="outside lower center", ncols=min(len(entries), columns)
        )


def _letter_panels(figure: Figure) -> None:
    shown = [axes for axes in figure.axes if axes.axison and axes.get_label() != "<colorbar>"]
    for letter, axes in zip(string.ascii_uppercase, shown if len(shown) > 1 else (), strict=False):
        title = axes.get_title()
        axes.set_title("")
        axes.set_title(f"{letter}   {title}", loc="left")


def png_of(figure: Figure) -> bytes:
    figure.savefig(
        png := io.BytesIO(), format="png", dpi=DOTS_AN_INCH, pil_kwargs={"compress_level": 3}
    )
    return png.getvalue()


def png_and_pdf(draw: Callable[[], Figure], banners: Sequence[str]) -> tuple[bytes, bytes]:
    with matplotlib.rc_context(RC | {"font.family": [_trimmed_font(), "DejaVu Sans"]}):
        figure = drawn(draw, banners)
        FigureCanvasAgg(figure)  # The PNG then finds its texts measured by the layout.
        for axes in figure.axes:
            _spare_measuring(axes)
        # Laid out once for both files. With any layout engine left, each would be drawn twice.
        if engine := figure.get_layout_engine():
            figure.set_dpi(DOTS_AN_INCH)
            engine.execute(figure)
            figure.set_layout_engine(None)
        png = png_of(figure)
        figure.savefig(pdf := io.BytesIO(), format="pdf", metadata={"CreationDate": None})
        return png, pdf.getvalue()


def _spare_measuring(axes: Axes) -> None:
    """To place even an empty label, its ticks would be worked out and measured on every pass."""
    for axis in (axes.xaxis, axes.yaxis):
        if not axis.get_label_text():
            axis.set_label_coords(0.5, 0.5)


@cache
def _trimmed_font() -> str:
    """Each PDF embeds the letters that it uses. Picking them from a whole font is slow."""
    path = Path(matplotlib.get_cachedir(), f"subspace-sans-{matplotlib.__version__}.ttf")
    if not path.exists():
        options = subset.Options(layout_features=[], legacy_kern=True, glyph_names=True)
        options.drop_tables += ["GSUB", "GPOS", "GDEF", "MATH", "FFTM"]
        with subset.load_font(findfont("DejaVu Sans"), options, dontLoadGlyphNames=False) as font:
            trimmer = subset.Subsetter(options)
            trimmer.populate(text=string.printable + "−–°×→")
            trimmer.subset(font)
            font.save(content := io.BytesIO())
        replace_file(path, content.getvalue())
    fontManager.ttflist.append(
        FontEntry(str(path), name="Trimmed Sans", weight=400, size="scalable")
    )
    return "Trimmed Sans"
