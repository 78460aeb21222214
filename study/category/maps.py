"""Reward maps: how likely each option is to be right, or to pay, for each stimulus."""

from itertools import combinations
from typing import Annotated, Any, Literal, Self

import numpy as np
import scipy
from pydantic import Field, field_validator, model_validator

from study.arrays import Floats, sigmoid, stimulus_grid
from study.category.gaussians import Gaussian
from study.category.responses import Probability
from study.category.stimuli import Stimuli
from study.design.base import MOST_OPTIONS
from study.design.settings import Settings

RELATIONS = ("same", "different")  # of two maps' subspaces
_NEVER = 1e-6  # a probability that no study would see come about
_Chances = Annotated[list[Probability], Field(min_length=2, max_length=MOST_OPTIONS)]
At = Floats | int  # (stimuli, features), or the number of levels of a square grid
_QUADRATURE = 2**15  # points of each Gaussian, which give an accuracy to about 0.0001


def _points(at: At) -> Floats:
    return at if isinstance(at, np.ndarray) else np.column_stack(stimulus_grid(at)).astype(float)


class _Map(Settings):
    subspace: str = Field(pattern=r"^[a-z][a-z0-9]*$")
    right_strategy: str | None = None

    @field_validator("subspace")
    @classmethod
    def _not_all(cls, name: str) -> str:
        if name == "all":
            raise ValueError("the report uses all for everyone together. Choose another name.")
        return name

    def per_feature(self) -> dict[str, Any]:
        """The settings that have a number for each feature, or one for all."""
        return {}

    def check(self, stimuli: Stimuli) -> None:
        names = stimuli.feature_names
        for key, own in self.per_feature().items():
            if isinstance(own, list | tuple) and len(own) != len(names):
                raise ValueError(f"{key} needs a number for each feature: {', '.join(names)}.")

    def log_odds(self, at: At) -> Floats:
        """Of option 1, for each stimulus. A kind of map defines either this or `probabilities`."""
        p = np.clip(self.probabilities(at), 1e-12, 1 - 1e-12)
        return np.log(p / (1 - p))

    def probabilities(self, at: At) -> Floats:
        """The probability of option 1 for each stimulus."""
        return sigmoid(self.log_odds(at))

    def chances(self, at: At) -> Floats:
        """Of every option, as (stimuli, options)."""
        return _of_each(self.probabilities(at))

    def is_deterministic(self, at: At) -> bool:
        p = self.chances(at)
        return bool(np.minimum(p, 1 - p).max() < _NEVER)

    def weighted(self, at: At, frequencies: list[int] | None = None) -> tuple[Floats, Floats]:
        """The stimuli that are met, and each one's share of the trials."""
        points = _points(at)
        weights = np.array(frequencies or [1] * len(points), float)
        return points, weights / weights.sum()

    def best_accuracy(self, at: At, frequencies: list[int] | None = None) -> float:
        """The expected accuracy of someone who always picks the likeliest option."""
        points, weights = self.weighted(at, frequencies)
        return float((weights * self.chances(points).max(axis=1)).sum())

    def best_by(self, feature: int, at: At, frequencies: list[int] | None = None) -> float:
        """The same, for someone who sees just this feature."""
        points, weights = self.weighted(at, frequencies)
        value = np.unique(points[:, feature], return_inverse=True)[1]
        joint = (weights[:, None] * self.chances(points)).T
        return float(np.max([np.bincount(value, each) for each in joint], axis=0).sum())


class _ManyWayMap(_Map):
    """It defines `chances`, for any number of options."""

    subspace: str = Field(default="", pattern=r"^[a-z][a-z0-9]*$|^$")  # empty if it is unknown

    def probabilities(self, at: At) -> Floats:
        return self.chances(at)[:, 0]


def _of_each(given: Any) -> Floats:
    """For each stimulus, a list of every option's probability, or else that of the first of two."""
    if len({np.shape(each) for each in given} if isinstance(given, list) else ()) > 1:
        raise ValueError("give every stimulus the same number of probabilities.")
    p = np.array(given, float)
    return p if p.ndim == 2 else np.column_stack([p, 1 - p])


class QuadraticMap(_Map):
    """Equation 2: option 1 is likely along one diagonal of the grid."""

    kind: Literal["quadratic"]
    intercept: float
    gain: float
    squares: float
    product: float
    centre: float | list[float]

    def per_feature(self) -> dict[str, Any]:
        return {"centre": self.centre}

    def log_odds(self, at: At) -> Floats:
        x = (_points(at) - self.centre).T
        products = sum(self.product * one * other for one, other in combinations(x, 2))
        return self.intercept + self.gain * (self.squares * (x**2).sum(axis=0) + products)


class LinearMap(_Map):
    """Option 1 is likely on one side of a line, or of a plane."""

    kind: Literal["linear"]
    gain: float
    weights: tuple[float, ...]
    threshold: float

    def per_feature(self) -> dict[str, Any]:
        return {"weights": self.weights}

    def log_odds(self, at: At) -> Floats:
        return self.gain * ((_points(at) * self.weights).sum(axis=1) - self.threshold)


class AngledMap(_Map):
    """Depends on x, the distance from the centre along an axis: 45° is the sum, 135° u2 − u1."""

    kind: Literal["band", "step"]  # option 1 is likely near x = 0, or beyond it
    degrees: float | None = Field(default=None, ge=-360, le=360)
    # For any number of features. With several axes, a band's x is the distance in their span.
    axes: list[list[float]] = Field(default_factory=list)
    gain: float
    intercept: float
    centre: float | list[float]

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.degrees is None) != bool(self.axes):
            raise ValueError("give either degrees, or axes such as [[1, 1, -1]].")
        if self.kind == "step" and len(self.axes) > 1:
            raise ValueError("a step is along one axis. Remove the others.")
        return self

    def per_feature(self) -> dict[str, Any]:
        axes = {f"axes[{n}]": own for n, own in enumerate(self.axes, 1)}
        return (axes or {"degrees is for two features. In its place, axes": [0, 0]}) | {
            "centre": self.centre
        }

    def check(self, stimuli: Stimuli) -> None:
        super().check(stimuli)
        if self.axes and np.linalg.matrix_rank(self.axes) < len(self.axes):
            raise ValueError("each of the axes needs a direction that the others do not give.")

    def log_odds(self, at: At) -> Floats:
        offsets, angle = _points(at) - self.centre, np.radians(self.degrees or 0)
        units = np.array([(np.cos(angle), np.sin(angle))])
        if self.axes:
            across, lengths = np.linalg.qr(np.transpose(self.axes))
            units = (across * np.sign(lengths.diagonal())).T
        x = (offsets[:, None] * units).sum(axis=2)
        return self.intercept + self.gain * (-(x**2) if self.kind == "band" else x).sum(axis=1)


class NearestMap(_ManyWayMap):
    """Each option has a centre, and is the likelier the nearer the stimulus is to it."""

    kind: Literal["nearest"]
    centres: list[tuple[float, ...]] = Field(min_length=2, max_length=MOST_OPTIONS)
    gain: float = Field(ge=0, le=10**6)

    def per_feature(self) -> dict[str, Any]:
        return {f"centres[{n}]": own for n, own in enumerate(self.centres, 1)}

    def chances(self, at: At) -> Floats:
        distances = ((_points(at)[:, None] - np.array(self.centres)) ** 2).sum(axis=2)
        weights = np.exp(-self.gain * (distances - distances.min(axis=1, keepdims=True)))
        return weights / weights.sum(axis=1, keepdims=True)


class GaussianMap(_ManyWayMap):
    """Stimuli are sampled from its categories, so its chances are those of Bayes's rule."""

    kind: Literal["gaussian"]
    categories: list[Gaussian] = Field(min_length=2, max_length=20)

    @property
    def options(self) -> list[int]:
        """Of each category."""
        return [each.option or place for place, each in enumerate(self.categories, 1)]

    def per_feature(self) -> dict[str, Any]:
        return {f"categories[{n}].mean": own.mean for n, own in enumerate(self.categories, 1)}

    def check(self, stimuli: Stimuli) -> None:
        if not stimuli.is_drawn:
            raise ValueError(
                'its samples take any value. Set stimuli.shape to "grating" or "line".'
            )
        super().check(stimuli)
        for option in sorted({*range(1, max(2, *self.options) + 1)} - {*self.options}):
            raise ValueError(f"no category has option {option}. Give it one.")
        for each in self.categories:
            each.check_within(stimuli)

    def chances(self, at: At) -> Floats:
        logs = np.column_stack([each.log_weight(_points(at)) for each in self.categories])
        weights = np.exp(logs - logs.max(axis=1, keepdims=True))
        p = weights @ np.eye(max(self.options))[np.subtract(self.options, 1)]
        return np.round(p / p.sum(axis=1, keepdims=True), 9)  # alike on every computer

    def is_deterministic(self, at: At) -> bool:
        return False

    def weighted(self, at: At, frequencies: list[int] | None = None) -> tuple[Floats, Floats]:
        even = scipy.stats.qmc.Sobol(len(self.categories[0].mean), seed=0).random(_QUADRATURE)
        z = scipy.special.ndtri(even.clip(1e-12))
        weights = np.repeat([each.frequency for each in self.categories], _QUADRATURE)
        points = np.vstack([each.mean + z @ each.root.T for each in self.categories])
        return points, weights / weights.sum()

    def best_by(self, feature: int, at: At, frequencies: list[int] | None = None) -> float:
        alone = [each.of_one(feature) for each in self.categories]
        return self.model_copy(update={"categories": alone}).best_accuracy(at)


class FixedMap(_ManyWayMap):
    """The same whatever is shown, as in a bandit. Its one row serves for every stimulus."""

    kind: Literal["fixed"]
    p: _Chances

    def chances(self, at: At) -> Floats:
        return np.array([self.p])


class TableMap(_ManyWayMap):
    """Any map at all: a row for each u1, in it an entry for each u2, and so on."""

    kind: Literal["table"]
    table: list[Any]

    def check(self, stimuli: Stimuli) -> None:
        if not stimuli.has_levels:
            raise ValueError(
                f"a table has an entry for each level, and no {stimuli.shape} has any."
            )
        levels, count, entries = stimuli.levels, stimuli.count, [self.table]
        for _ in range(count):
            if not all(isinstance(each, list) and len(each) == levels for each in entries):
                rows = f"{levels} rows of " * (count - 1)
                raise ValueError(f"table needs {rows}{levels} probabilities.")
            entries = [each for row in entries for each in row]
        numbers = (x for each in entries for x in (each if isinstance(each, list) else [each]))
        for odd in (x for x in numbers if type(x) not in (int, float) or not 0 <= x <= 1):
            raise ValueError(f"table has {odd!r:.30}. Give probabilities, from 0 to 1.")
        _of_each(entries)

    def chances(self, at: At) -> Floats:
        places = _points(at).astype(int).T - 1
        return _of_each(np.array(self.table, float)[(*places,)])


class ListedMap(_ManyWayMap):
    """A column of a table of stimuli, or one for each option."""

    kind: Literal["listed"]
    # Filled in on loading. A session that was stored without it has made-up subspaces.
    subspace_as_given: bool = True
    p: list[Probability | _Chances]

    def chances(self, at: At) -> Floats:
        return _of_each(self.p)


RewardMap = Annotated[
    QuadraticMap
    | LinearMap
    | AngledMap
    | NearestMap
    | GaussianMap
    | FixedMap
    | TableMap
    | ListedMap,
    Field(discriminator="kind"),
]
