"""Sections, written out as one self-contained page with its tables and figures beside it."""

import base64
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

import matplotlib
import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from analysis.blocks import Finding, Picture, Section
from analysis.stats.statistic import Statistic, number
from analysis.style import RC
from study.records import versions
from study.results import write_table

_FIRST_COLUMNS = ["id", "value", "df1", "df2", "p", "ci_low", "ci_high", "n"]
_NUMERIC = re.compile(r"(under|over)?[\d\[\]., %−–+<>=✓]*")
_UNBROKEN = re.compile(r"(F\(\S+ )?\S+ (=|&lt;|&gt;) \S+|95% CI \[.*?\]")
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
templates.tests["numeric"] = lambda column: all(_NUMERIC.fullmatch(str(cell)) for cell in column)


def write_page(
    path: Path,
    title: str,
    subtitle: str,
    banners: Sequence[str],
    sections: Sequence[Section],
    published: Mapping[str, str] | None = None,
) -> None:
    """`published` holds values by statistic, as they were printed."""
    blocks = [block for section in sections for block in section.blocks]
    images = {b.name: _save(b, path.parent, banners) for b in blocks if isinstance(b, Picture)}
    for section in sections:
        for name, table in section.files.items():
            write_table(table, path.parent / name)
    beside = {
        block.id: _beside(published[block.id], block.statistic)
        for block in blocks
        if isinstance(block, Finding) and published and block.id in published
    }
    page = templates.get_template("page.html").render(
        title=title,
        subtitle=subtitle,
        banners=banners,
        sections=[section for section in sections if section.blocks],
        images=images,
        published=beside,
    )
    path.write_text(page, encoding="utf-8")


def write_section(path: Path, make: Callable[[], Section]) -> Section:
    """A page of one section, for a command other than `report`."""
    with matplotlib.rc_context(RC):
        section = make()
        write_page(path, section.title, maker(), [], [section])
    return section


def maker() -> str:
    return f"Subspace Lab {versions().get('subspace-lab', '')}".strip()


def statistics_table(sections: Sequence[Section], published: Mapping[str, str]) -> pd.DataFrame:
    rows = [
        {"id": block.id}
        | (asdict(block.statistic) if block.statistic else {})
        | {"published": float(published.get(block.id, "nan"))}
        | {"label": block.label, "note": "" if block.statistic else block.sentence}
        for section in sections
        for block in section.blocks
        if isinstance(block, Finding)
    ]
    others = [name for name in Statistic.__dataclass_fields__ if name not in _FIRST_COLUMNS]
    return pd.DataFrame(rows, columns=[*_FIRST_COLUMNS, *others, "published", "label", "note"])


def _beside(printed: str, ours: Statistic | None) -> dict[str, object]:
    """It differs if it is out by more than one unit of its last printed digit."""
    places = len(printed.partition(".")[2])
    return {
        "printed": printed.replace("-", "−"),
        "ours": number(ours.value, places) if ours else "–",
        "differs": bool(ours and abs(ours.value - float(printed)) > 10**-places),
    }


def _save(picture: Picture, folder: Path, banners: Sequence[str]) -> str:
    """Write the PNG and the PDF, and return the PNG for the page to hold."""
    figure, stem = picture.figure, folder / "figures" / picture.name
    stem.parent.mkdir(exist_ok=True)
    if banners:  # A figure travels without its page.
        marks = " ".join(f"{banner.partition('.')[0]}." for banner in banners)
        figure.suptitle(marks, x=0.995, ha="right", size=7, color="#a33000")
    figure.savefig(f"{stem}.png", dpi=200)
    figure.set_layout_engine("none")  # It is laid out now, and that is the slow part.
    figure.savefig(f"{stem}.pdf", metadata={"CreationDate": None})
    return base64.b64encode(Path(f"{stem}.png").read_bytes()).decode()
