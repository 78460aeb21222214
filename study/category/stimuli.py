"""A study's stimuli: a grid of two levels, or a table with an image and features for each."""

from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from study.design.settings import Role, Settings
from study.errors import suggestion

ANY = "any"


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
    shape: Literal["pies", "bars", "dots", "images", "table", "none"] = "pies"
    levels: int = Field(ge=2, le=20)
    slices: int = Field(ge=2, le=24)  # of a pie or a bar, or places for a dot
    diameter_deg: float = Field(gt=0, le=30)
    offset_deg: float = Field(gt=0, le=30)
    images: _Files = Field(default_factory=list)  # a file for each level
    right_images: _Files = Field(default_factory=list)  # if the right side has its own
    table: Annotated[str, Role.FILE] = ""
    # Filled in on loading, so that a session can tell that it shows the same stimuli.
    rows: list[TabledStimulus] = Field(default_factory=list)
    image_folder: Annotated[str, Role.FILE] = ""
    image_checksums: list[str] = Field(default_factory=list)

    @property
    def is_grid(self) -> bool:
        return self.shape not in ("table", "none")

    @property
    def features(self) -> list[tuple[int | float, ...]]:
        """Of each stimulus. Its place in this list is its number."""
        if self.is_grid:
            return list(product(range(1, self.levels + 1), repeat=2))
        return [tuple(row.features) for row in self.rows] or [(0,)]

    @property
    def names(self) -> list[str]:
        if self.is_grid:
            return [f"[{u1}, {u2}]" for u1, u2 in self.features]
        return [row.name for row in self.rows] or ["none"]

    @property
    def frequencies(self) -> list[int]:
        return [row.frequency for row in self.rows] or [1] * len(self.features)

    def called(self, name: Any) -> list[int]:
        """The numbers of the stimuli that a study file means by this. There is at least one."""
        features = self.features
        if name is True:
            return [features.index((2, min(3, self.levels))) if self.is_grid else 0]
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
        cure = f"Give [u1, u2], each from 1 to {self.levels}."
        if not self.is_grid:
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
        elif self.levels > self.slices:
            raise ValueError("levels is more than slices. Lower it, or add slices.")
        if self.is_grid and self.offset_deg <= self.diameter_deg / 2:
            raise ValueError("the stimuli overlap. Make offset_deg more than half of diameter_deg.")
        return self


def image_path(folder: str, name: str) -> Path:
    return Path(folder, name.replace("\\", "/"))  # A study written on Windows runs elsewhere too.
