"""A study's stimuli: shapes that each show a level, one drawn from its features, or a table."""

import math
from collections.abc import Iterable, Sequence
from itertools import combinations, product
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from study.arrays import Floats
from study.design.settings import Role, Settings
from study.errors import suggestion

ANY = "any"
Features = tuple[int | float, ...]  # of one stimulus
# What each shape is drawn from, in the order of u1, u2, …, with its unit and its limits.
_ANGLE = ("° anticlockwise from horizontal", -180, 360)
DRAWN_FROM: dict[str, dict[str, tuple[str, float, float]]] = {
    "grating": {
        "frequency": (" cycles a degree", 0.01, 60),
        "angle": _ANGLE,
        "contrast": (" (Michelson)", 0, 1),
        "phase": ("°", -360, 360),
    },
    "line": {"length": ("°", 0.05, 30), "angle": _ANGLE},
}
_MOST_COMBINATIONS = 2500
_COUNTS = ("two", "three", "four", "five", "six", "seven", "eight")
SDS_ACROSS = 6  # a grating's Gaussian window, whose rim is then too faint to see


def _name(given: object) -> object:
    features = isinstance(given, list | tuple) and all(
        type(each) in (int, float) or str(each).lower() == ANY for each in given
    )
    if not (features or given is None or isinstance(given, str | bool)):
        raise ValueError(
            f'{given!r:.40} is no stimulus. Give its features as [1, 5] or [1, "{ANY}"], or its '
            "name in the table."
        )
    return list(given) if isinstance(given, tuple) else given


def _selection(given: object) -> object:
    if not isinstance(given, list) or not all(isinstance(x, list | tuple | str) for x in given):
        raise ValueError("give a list of stimuli, each in its own brackets: [[1, 1], [5, 5]].")
    return given


def _fixed_or_range(given: Any) -> object:
    ends = given if isinstance(given, list | tuple) else [given, math.inf]
    if len(ends) != 2 or not {*map(type, ends)} <= {int, float} or ends[0] >= ends[1]:
        raise ValueError("give a number, or for a feature its lowest and highest, as [1, 4].")
    return given


_Attribute = Annotated[float | tuple[float, float], BeforeValidator(_fixed_or_range)]
StimulusName = Annotated[Any, BeforeValidator(_name)]
Selection = Annotated[list[StimulusName], BeforeValidator(_selection)]
_Files = Annotated[list[str], Role.FILE]


class TabledStimulus(Settings):
    name: str
    image: Annotated[str, Role.FILE]
    features: list[int | float]
    frequency: int = Field(ge=0)
    p: dict[str, float]  # the probability of option 1, by the name of its column


class FixationMark(Settings):
    shape: Literal["cross", "dot", "ring", "none"] = "cross"
    stays: bool | None = None  # between the stimuli. `CategoryStudy.fixation_stays` decides None.


class Stimuli(Settings):
    shape: Literal["pies", "bars", "dots", "images", "grating", "line", "table", "none"] = "pies"
    count: int = Field(default=2, ge=2, le=8)
    levels: int = Field(ge=2, le=20)
    slices: int = Field(ge=2, le=24)  # of a pie or a bar, or places for a dot
    diameter_deg: float = Field(gt=0, le=30)
    offset_deg: float = Field(gt=0, le=30)
    frequency: _Attribute = 2
    length: _Attribute = 4
    angle: _Attribute = 45
    contrast: _Attribute = 0.5
    phase: _Attribute = 0
    edge: Literal["gaussian", "hard"] = "gaussian"
    gamma: float = Field(default=2.2, ge=1, le=3)
    line_px: float = Field(default=3, ge=1, le=7)  # Some graphics cards draw none thicker.
    images: _Files = Field(default_factory=list)  # a file for each level
    right_images: _Files = Field(default_factory=list)  # if the right side has its own
    table: Annotated[str, Role.FILE] = ""
    # Filled in on loading, so that a session can tell that it shows the same stimuli.
    rows: list[TabledStimulus] = Field(default_factory=list)
    image_folder: Annotated[str, Role.FILE] = ""
    image_checksums: list[str] = Field(default_factory=list)

    @property
    def has_levels(self) -> bool:
        """Whether each feature is a shape of its own, which shows a level from 1 up."""
        return self.shape in ("pies", "bars", "dots", "images")

    @property
    def is_grid(self) -> bool:
        """As in the paper: one level on the left, and one on the right."""
        return self.has_levels and self.count == 2

    @property
    def is_drawn(self) -> bool:
        """Whether its features may have any values within their `ranges`."""
        return self.shape in DRAWN_FROM

    @property
    def ranges(self) -> dict[str, tuple[float, float]]:
        own = {name: getattr(self, name) for name in DRAWN_FROM.get(self.shape, ())}
        return {name: ends for name, ends in own.items() if isinstance(ends, tuple)}

    def attributes(self, features: Sequence[float]) -> dict[str, float]:
        """All that one stimulus is drawn from."""
        fixed = {name: getattr(self, name) for name in DRAWN_FROM[self.shape]}
        return fixed | dict(zip(self.ranges, features, strict=True))

    def described(self, name: str) -> str:
        amount = " to ".join(f"{x:g}" for x in np.atleast_1d(getattr(self, name)))
        return f"{name} of {amount}{DRAWN_FROM[self.shape][name][0]}"

    @property
    def in_words(self) -> str:
        """As a paper's method has it."""
        size, filled = f"{self.diameter_deg:g}° across", f"1 to {self.levels} of its {self.slices}"
        if self.is_drawn:
            *own, last = (self.described(name) for name in DRAWN_FROM[self.shape])
            having = f"with {', '.join(own)} and {last}"
            if self.shape == "line":
                return f"a line, {self.line_px:g} pixels thick, {having}"
            window = f"in a Gaussian window (SD {self.diameter_deg / SDS_ACROSS:.2g}°)"
            window = window if self.edge == "gaussian" else "with a hard edge"
            return f"a sine grating, {size} {window}, {having}, for a gamma of {self.gamma:g}"
        if not self.has_levels:
            return f"one of {len(self.rows)} pictures, {size}" if self.rows else "no stimulus"
        what = {
            "pies": f"{'mirrored ' if self.is_grid else ''}pies, each with {filled} slices filled",
            "bars": f"bars, each with {filled} segments filled",
            "dots": f"cards, each with 1 to {self.levels} dots",
            "images": f"pictures, each one of {self.levels}",
        }[self.shape]
        where = "to either side" if self.is_grid else "from the middle, in a ring"
        return f"{_COUNTS[self.count - 2]} {what}, {size} and centred {self.offset_deg:g}° {where}"

    def most(self, name: str) -> float:
        return float(np.max(getattr(self, name)))

    def rounded(self, stimuli: Iterable[Sequence[float]]) -> list[Features]:
        """To a thousandth of each range or finer, so that a row says just what was drawn."""
        ends = [*self.ranges.values()]
        digits = [3 - math.floor(math.log10(high - low) + 1e-9) for low, high in ends]
        return [
            tuple(
                min(max(round(x, n) + 0.0, low), high)
                for x, n, (low, high) in zip(own, digits, ends, strict=True)
            )
            for own in stimuli
        ]

    @property
    def values(self) -> list[Features]:
        """The levels of each feature, unless there is a table."""
        if self.is_drawn:
            low, high = np.transpose([*self.ranges.values()])
            steps = self.rounded(np.linspace(low, high, self.levels).tolist())
            return [*zip(*steps, strict=True)]
        return [(*range(1, self.levels + 1),)] * self.count if self.has_levels else []

    @property
    def features(self) -> list[Features]:
        """Of each stimulus. Its place in this list is its number."""
        if values := self.values:
            return [*product(*values)]
        return [tuple(row.features) for row in self.rows] or [(0,)]

    @property
    def points(self) -> Floats:
        """The features, as (stimuli, features)."""
        return np.array(self.features, float)

    @property
    def names(self) -> list[str]:
        if self.values:
            return [str([*own]) for own in self.features]
        return [row.name for row in self.rows] or ["none"]

    @property
    def feature_names(self) -> list[str]:
        return [*self.ranges] or [f"u{n + 1}" for n in range(len(self.features[0]))]

    @property
    def places(self) -> list[tuple[float, float]]:
        """Of the shapes that have levels: clockwise round the middle, from the left or top left."""
        angles = (math.pi * (0.5 + (1 - 2 * n) / self.count) for n in range(self.count))
        units = ((round(math.cos(each), 9), round(math.sin(each), 9)) for each in angles)
        return [(self.offset_deg * x, self.offset_deg * y) for x, y in units]

    @property
    def extent_deg(self) -> tuple[float, float]:
        """Across and down."""
        size = self.most("length") if self.shape == "line" else self.diameter_deg
        across, down = np.abs(self.places if self.has_levels else [(0, 0)]).max(axis=0).tolist()
        return size + 2 * across, size + 2 * down

    @property
    def frequencies(self) -> list[int]:
        return [row.frequency for row in self.rows] or [1] * len(self.features)

    def called(self, name: Any) -> list[int]:
        """The numbers of the stimuli that a study file means by this. There is at least one."""
        features = self.features
        if name is True:
            usual = (2, *(min(3 + n % 2, self.levels) for n in range(self.count - 1)))
            middle = tuple(own[len(own) // 2] for own in self.values)
            return [features.index(usual if self.has_levels else middle) if middle else 0]
        if isinstance(name, str):
            found = [n for n, own in enumerate(self.names) if own.casefold() == name.casefold()]
        else:
            found = [
                number
                for number, own in enumerate(features)
                if len(own) == len(name)
                and all(isinstance(x, str) or x == y for x, y in zip(name, own, strict=True))
            ]
        if found:
            return found
        cure = f"Give [{', '.join(self.feature_names)}], each from 1 to {self.levels}."
        if self.is_drawn:
            levels = dict(zip(self.ranges, self.values, strict=True))
            cure = f"Give a level of each: {', '.join(f'{n} {[*x]}' for n, x in levels.items())}."
        elif not self.has_levels:
            cure = f"Give a name from {self.table}, or all {len(features[0])} of a row's features."
            cure = f"{suggestion(str(name), self.names)} {cure}".strip()
        raise ValueError(f"{name!r:.60} names no stimulus. {cure}")

    def image_files(self) -> list[Path]:
        """The left side's and then the right's, or the table's."""
        names = [*self.images, *(self.right_images or self.images), *(r.image for r in self.rows)]
        return [image_path(self.image_folder, name) for name in names]

    @model_validator(mode="after")
    def _can_be_drawn(self) -> Self:
        if {bool(self.rows), bool(self.table)} != {self.shape == "table"}:
            raise ValueError(
                'a table of stimuli is named in a study file, as table = "stimuli.csv", and has '
                "no other shape."
            )
        if self.shape == "images":
            if {len(self.images), len(self.right_images or self.images)} != {self.levels}:
                raise ValueError(f"images needs {self.levels} files, one for each level.")
        elif self.images or self.right_images:
            raise ValueError('there are images, so add shape = "images".')
        elif self.levels > self.slices and not self.is_drawn:
            raise ValueError("levels is more than slices. Lower it, or add slices.")
        if self.has_levels:
            self._check_places()
        elif self.is_drawn:
            self._check_attributes()
        if (count := self.levels ** len(self.values)) > _MOST_COMBINATIONS:
            raise ValueError(
                f"the levels make {count:,} stimuli, over the limit of {_MOST_COMBINATIONS:,}. "
                "Lower levels."
            )
        return self

    def _check_places(self) -> None:
        if self.right_images and self.count > 2:
            raise ValueError("right_images is for a count of 2. Remove it.")
        gap = min(np.abs(np.subtract(*pair)).max() for pair in combinations(self.places, 2))
        if gap <= self.diameter_deg:
            times = self.offset_deg / gap
            least = "half of" if self.count == 2 else f"{math.ceil(100 * times) / 100:g} times"
            raise ValueError(
                f"the stimuli overlap. Make offset_deg more than {least} diameter_deg."
            )

    def _check_attributes(self) -> None:
        own = DRAWN_FROM[self.shape]
        for name, (_, least, most) in own.items():
            if np.min(getattr(self, name)) < least or self.most(name) > most:
                raise ValueError(f"{name} must lie between {least:g} and {most:g}.")
        if not self.ranges:
            raise ValueError(
                f"a {self.shape} needs a feature. Give a range for any of {', '.join(own)}, as "
                "angle = [0, 90]."
            )
        if np.ptp(self.angle) > 180:
            raise ValueError("angles that are 180° apart look the same. Narrow the range of angle.")


def image_path(folder: str, name: str) -> Path:
    return Path(folder, name.replace("\\", "/"))  # A study written on Windows runs elsewhere too.
