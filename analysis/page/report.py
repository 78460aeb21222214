"""A report: its sections, as numbers, as figures and as files."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from html import escape
from pathlib import Path

import pandas as pd

from analysis.page.blocks import PARTS, PRIMARY, Picture, Section
from analysis.page.drawing_ahead import Drawing
from analysis.page.lead import Lead
from analysis.page.rendering import templates
from analysis.page.style import Figure
from analysis.stats.statistic import Statistic
from study.errors import pick
from study.records.schema import maker
from study.results import table_bytes

_FIRST_COLUMNS = ["id", "value", "df1", "df2", "p", "ci_low", "ci_high", "n"]


@dataclass(repr=False)
class Report:
    """Results with their wording. Nothing is drawn or written until it is asked for.

    In a notebook it shows as the whole page.

    Attributes
    ----------
    statistics : pandas.DataFrame
        One row a result, as in statistics.csv.
    tables : dict of pandas.DataFrame
        The numbers behind the page, by the name of their CSV file without its ending.
    captions : dict of str
        Each figure's caption, by the name that `figure` takes.
    """

    title: str
    sections: Sequence[Section]
    subtitle: str = field(default_factory=maker)
    banners: Sequence[str] = ()
    published: Mapping[str, str] = field(default_factory=dict)  # as printed, by statistic
    origin: str = ""  # of the data
    texts: Callable[[], Iterable[tuple[str, str]]] = tuple  # further files, each after its name
    lead: Lead | None = None

    @cached_property
    def statistics(self) -> pd.DataFrame:
        rows = [
            {"id": block.id}
            | (asdict(block.statistic) if block.statistic else {})
            | {"published": float(self.published.get(block.id, "nan"))}
            | {"label": block.label, "note": "" if block.statistic else block.sentence}
            for section in self.sections
            for block in section.findings
        ]
        columns = dict.fromkeys([*_FIRST_COLUMNS, *Statistic.__dataclass_fields__])
        table = pd.DataFrame(rows, columns=[*columns, "published", "label", "note"])
        primary = [each.finding.id for each in self.lead.answers] if self.lead else []
        return table.assign(origin=self.origin, primary=table["id"].isin(primary).astype(int))

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {Path(name).stem: t for each in self.sections for name, t in each.files.items()}

    @property
    def captions(self) -> dict[str, str]:
        return {name: picture.caption for name, picture in self._pictures.items()}

    def figure(self, name: str) -> Figure:
        """Draw one figure.

        Parameters
        ----------
        name : str
            One of the keys of `captions`.

        Returns
        -------
        matplotlib.figure.Figure
            Change it as you like, and keep it with its ``savefig``.
        """
        from analysis.page.saving import drawn

        return drawn(self._pictures[pick(name, self._pictures, "figure")].draw, self.banners)

    def write(self, page: Path, drawing: Drawing | None = None) -> None:
        """Write the page, and beside it the tables, the figures and any further files."""
        files = {f"{name}.csv": table_bytes(table) for name, table in self.tables.items()}
        pngs = {}
        saved = (drawing or Drawing()).finish(
            self.banners,
            [*self._pictures.values()],
            lambda: files.update((name, text.encode()) for name, text in self.texts()),
        )
        for name, (png, pdf) in zip(self.captions, saved, strict=True):
            pngs[name] = png
            files |= {f"figures/{name}.png": png, f"figures/{name}.pdf": pdf}
        for name, content in (files | {page.name: render(self, pngs).encode()}).items():
            (page.parent / name).parent.mkdir(exist_ok=True)
            (page.parent / name).write_bytes(content)

    @property
    def _pictures(self) -> dict[str, Picture]:
        return {b.name: b for each in self.sections for b in each.blocks if isinstance(b, Picture)}

    def _repr_html_(self) -> str:
        """In a frame, so that the page's style leaves the notebook's alone."""
        from analysis.page.saving import png_of

        page = escape(render(self, {name: png_of(self.figure(name)) for name in self.captions}))
        return f'<iframe srcdoc="{page}" style="width: 100%; height: 40rem; border: 0"></iframe>'

    def __repr__(self) -> str:
        return (
            f"<{self.title}: {len(self.statistics)} statistics; figures {', '.join(self.captions)}>"
        )


def render(report: Report, pngs: Mapping[str, bytes] | None = None) -> str:
    sections, lead = [section for section in report.sections if section.blocks], report.lead
    if lead:
        with_primary = {answer.section for answer in lead.answers}
        sections = [replace(s, part=PRIMARY) if s.title in with_primary else s for s in sections]
        sections.sort(key=lambda section: PARTS.index(section.part))
    pictures = [b for section in sections for b in section.blocks if isinstance(b, Picture)]
    names = dict.fromkeys(each.name for each in (lead and lead.picture, *pictures) if each)
    numbers = {name: number for number, name in enumerate(names, 1)}
    primary = {each.finding.id for each in lead.answers} if lead else ()
    page = templates.get_template("page.html")
    return page.render(vars(report), sections=sections, primary=primary, numbers=numbers, pngs=pngs)


def write_section(section: Section, folder: Path | None, name: str) -> None:
    """A page of one section, for a command other than `report`, if there is a folder for it."""
    if folder:
        Report(section.title, [section]).write(folder / name)
