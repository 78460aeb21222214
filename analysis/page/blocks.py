"""What a page is made of."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, ParamSpec

import pandas as pd

from analysis.stats.statistic import Statistic, Unavailable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

P = ParamSpec("P")


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Paragraph:
    text: str
    warning: bool = False


@dataclass(frozen=True)
class Table:
    caption: str
    shown: pd.DataFrame  # its cells as they are to be read
    folded: bool = False  # long, so closed until clicked


@dataclass(frozen=True)
class Picture:
    name: str  # of its files
    caption: str
    draw: Callable[[], "Figure"]  # It is called only if the figure is wanted.


def picture(name: str, caption: str) -> Callable[[Callable[P, "Figure"]], Callable[P, Picture]]:
    """Turns a function that draws into one that returns a `Picture` to be drawn later."""
    return lambda draw: lambda *args, **named: Picture(name, caption, partial(draw, *args, **named))


@dataclass(frozen=True)
class Curves:
    """A person's shares from 0 to 1, and perhaps a model's."""

    caption: str
    labels: Sequence[object]
    lines: Sequence[Sequence[float]]


@dataclass(frozen=True)
class Grid:
    caption: str
    levels: int
    shares: Sequence[float]  # in the order of the stimulus grid


@dataclass(frozen=True)
class Plots:
    """A row of small plots. They are plain SVG, so that 800 participants' pages take seconds."""

    plots: Sequence[Curves | Grid]


@dataclass(frozen=True)
class Finding:
    id: str
    label: str
    statistic: Statistic | None
    sentence: str  # what it says, or why it is missing


@dataclass(frozen=True)
class Links:
    caption: str
    targets: dict[str, str]  # relative addresses, by their text


Block = Heading | Links | Paragraph | Table | Picture | Plots | Finding


@dataclass
class Section:
    title: str
    blocks: list[Block] = field(default_factory=list)
    files: dict[str, pd.DataFrame] = field(default_factory=dict)  # CSVs, by name

    def add(self, *blocks: Block) -> None:
        self.blocks += blocks

    def say(self, text: str) -> None:
        self.add(Paragraph(text))

    def warn(self, text: str) -> None:
        self.add(Paragraph(text, warning=True))

    def find(
        self,
        id: str,
        label: str,
        compute: Callable[[], Statistic],
        word: Callable[[Statistic], str],
    ) -> Statistic | None:
        """Add a result with its sentence, or the reason why the data cannot give it."""
        try:
            statistic = compute()
        except Unavailable as reason:
            self.add(Finding(id, label, None, f"Not computed: {reason}."))
            return None
        self.add(Finding(id, label, statistic, f"{word(statistic)}, {statistic.apa()}."))
        return statistic


def by_direction(
    more: str, less: str, unclear: str, sign: float | None = None
) -> Callable[..., str]:
    """Wording that follows the result. An F has no sign, so give that of the means."""

    def word(statistic: Statistic) -> str:
        if not statistic.clear:
            return unclear
        return more if (statistic.value if sign is None else sign) > 0 else less

    return word


def if_clear(clear: str, unclear: str) -> Callable[..., str]:
    return by_direction(clear, clear, unclear)
