"""What a page is made of."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import partial
from typing import ParamSpec

import pandas as pd
from numpy.typing import ArrayLike

from analysis.page.style import Figure
from analysis.stats import simple
from analysis.stats.statistic import Statistic, Unavailable
from study.arrays import Floats

P = ParamSpec("P")
Wording = str | Callable[[Statistic], str]
_CHOICE = re.compile(r"\[([^\[\]]*\|.*?)]")
_VALUE = re.compile(r"\{:\.\d[f%]}")


@dataclass(frozen=True)
class Heading:
    text: str
    opening: str = ""  # the sentence that begins its paragraph in a paper


@dataclass(frozen=True)
class Paragraph:
    text: str
    warning: bool = False
    for_paper: bool = False  # It is a result, worded so that it can go into the write-up.


@dataclass(frozen=True)
class Table:
    caption: str
    shown: pd.DataFrame  # its cells as they are to be read
    folded: bool = False  # long, so closed until clicked
    findings: Sequence["Finding"] = ()  # the results in it, for statistics.csv


@dataclass(frozen=True, eq=False)
class Picture:
    """It may be drawn as soon as it is added to a section, so its data must be final by then."""

    name: str  # of its files
    caption: str
    draw: Callable[[], Figure]  # It is called only if the figure is wanted.


ON_PICTURE = ContextVar[Callable[[Picture], None] | None]("on_picture", default=None)


def picture(name: str, caption: str) -> Callable[[Callable[P, Figure]], Callable[P, Picture]]:
    """Turns a function that draws into one that returns a `Picture` to be drawn later."""
    return lambda draw: lambda *args, **named: Picture(name, caption, partial(draw, *args, **named))


@dataclass(frozen=True)
class Curves:
    """A person's shares from 0 to 1, and perhaps a model's."""

    caption: str
    labels: Sequence[object]
    lines: Sequence[Sequence[float]]
    chance: float = 0.5


@dataclass(frozen=True)
class Grid:
    caption: str
    levels: int
    shares: Sequence[float]  # in the order of the stimulus grid
    of_options: bool = False  # Each is an option's number, and no share.


@dataclass(frozen=True)
class Bands:
    """Shares that add up to 1 on each trial, stacked."""

    caption: str
    shares: Mapping[str, Sequence[float]]
    trials: int


@dataclass(frozen=True)
class Scatter:
    """Choices among stimuli, and a bound. Points are rows of two shares, across and up."""

    caption: str
    choices: Mapping[int, Floats]  # by option
    bound: Floats
    axes: Sequence[tuple[str, float, float]]  # each one's name and range


@dataclass(frozen=True)
class Plots:
    """A row of small plots. They are plain SVG, so that 800 participants' pages take seconds."""

    plots: Sequence[Bands | Curves | Grid | Scatter]


@dataclass(frozen=True)
class Finding:
    id: str
    label: str
    statistic: Statistic | None
    sentence: str  # what it says, or why it is missing
    context: str = ""  # a phrase that stands in for the label, as in "In task 2"
    same_as: str = ""  # the id under which the page tells this result

    @property
    def stated(self) -> str:
        """As a sentence that needs no label."""
        if not (self.context and self.statistic):
            return self.sentence
        return f"{self.context}, {lowered(self.sentence)}"


def lowered(text: str) -> str:
    """For the middle of a sentence. A name such as RT or Add1 keeps its capitals."""
    return re.sub(r"^[A-Z](?=[a-z]*\b)", lambda first: first[0].lower(), text)


@dataclass(frozen=True)
class Links:
    caption: str
    targets: dict[str, str]  # relative addresses, by their text


Block = Heading | Links | Paragraph | Table | Picture | Plots | Finding


def findings_in(block: Block) -> Sequence[Finding]:
    return [block] if isinstance(block, Finding) else getattr(block, "findings", ())


DATA, PRIMARY, EXPLORATORY, FOR_A_PAPER = PARTS = (
    "The data",
    "Primary results, in their context",
    "Exploratory results",
    "Writing it up",
)


@dataclass
class Section:
    title: str
    blocks: list[Block] = field(default_factory=list)
    files: dict[str, pd.DataFrame] = field(default_factory=dict)  # CSVs, by name
    part: str = EXPLORATORY  # of a report
    opening: str = ""  # as a `Heading` has
    method: list[str] = field(default_factory=list)  # paragraphs for the write-up
    gist: str = ""  # shown while it is folded away

    @property
    def findings(self) -> list[Finding]:
        return [each for block in self.blocks for each in findings_in(block)]

    def add(self, *blocks: Block) -> None:
        self.blocks += blocks
        for block in blocks:
            if isinstance(block, Picture) and (draw := ON_PICTURE.get()):
                draw(block)

    def say(self, text: str, *, for_paper: bool = False) -> None:
        self.add(Paragraph(text, False, for_paper))

    def warn(self, text: str, *, for_paper: bool = False) -> None:
        self.add(Paragraph(text, True, for_paper))

    def state(self, id: str, label: str, found: Statistic, words: str, context: str = "") -> None:
        self.add(Finding(id, label, found, f"{words}, {found.apa()}.", context))

    def withhold(self, id: str, label: str, reason: object) -> None:
        self.add(Finding(id, label, None, f"Not computed: {reason}."))

    def find(
        self,
        id: str,
        label: str,
        compute: Callable[[], Statistic],
        wording: Wording,
        unclear: str = "",
        sign: float | None = None,
        context: str = "",
    ) -> Statistic | None:
        """Add a result with its sentence, or the reason why the data cannot give it.

        In "Accuracy [rose|fell|stayed level]" the three stand for a positive, a negative and an
        unclear result, and `unclear` is a whole sentence for the last. An F has no sign, so give
        that of the means. In "{:.1%} were right" the braces stand for the value.
        """
        try:
            found = compute()
        except Unavailable as reason:
            self.withhold(id, label, reason)
            return None
        if callable(wording):
            words = wording(found)
        elif unclear and not found.clear:
            words = unclear
        else:
            which = int((found.value if sign is None else sign) <= 0) if found.clear else 2
            words = _CHOICE.sub(lambda choice: choice[1].split("|")[which], wording)
            words = _VALUE.sub(lambda braces: braces[0].format(found.value), words)
        self.state(id, label, found, words, context)
        return found

    def mean(
        self, id: str, label: str, scores: ArrayLike, wording: Wording, context: str = ""
    ) -> Statistic | None:
        return self.find(id, label, partial(simple.mean, scores), wording, context=context)

    def paired(self, id: str, label: str, gaps: ArrayLike, wording: str, unclear: str = "") -> None:
        """A t test of each person's own difference."""
        self.find(id, label, partial(simple.paired_difference, gaps), wording, unclear)

    def between(
        self,
        id: str,
        label: str,
        groups: Iterable[ArrayLike],
        wording: str,
        unclear: str = "",
        *,
        classical: bool,
    ) -> None:
        """Welch's t test of the first of two groups less the second."""
        test = partial(simple.difference, *groups, hsu=not classical)
        self.find(id, label, test, wording, unclear)
