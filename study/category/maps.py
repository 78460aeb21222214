"""Reward maps: how likely each option is to be right, or to pay, for each stimulus."""

from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, field_validator

from study.arrays import Floats, sigmoid, stimulus_grid
from study.category.responses import MOST_OPTIONS, Probability
from study.design.settings import Settings

RELATIONS = ("same", "different")  # of two maps' subspaces
_NEVER = 1e-6  # a probability that no study would see come about
_Chances = Annotated[list[Probability], Field(min_length=2, max_length=MOST_OPTIONS)]


class _Map(Settings):
    subspace: str = Field(pattern=r"^[a-z][a-z0-9]*$")
    right_strategy: str | None = None

    @field_validator("subspace")
    @classmethod
    def _not_all(cls, name: str) -> str:
        if name == "all":
            raise ValueError("the report uses all for everyone together. Choose another name.")
        return name

    def log_odds(self, levels: int) -> Floats:
        """Of option 1, for each stimulus. A kind of map defines either this or `probabilities`."""
        p = np.clip(self.probabilities(levels), 1e-12, 1 - 1e-12)
        return np.log(p / (1 - p))

    def probabilities(self, levels: int) -> Floats:
        """The probability of option 1 for each stimulus."""
        return sigmoid(self.log_odds(levels))

    def chances(self, levels: int) -> Floats:
        """Of every option, as (stimuli, options)."""
        return _of_each(self.probabilities(levels))

    def is_deterministic(self, levels: int) -> bool:
        p = self.chances(levels)
        return bool(np.minimum(p, 1 - p).max() < _NEVER)

    def best_accuracy(self, levels: int, frequencies: list[int] | None = None) -> float:
        """The expected accuracy of someone who always picks the likeliest option."""
        best = self.chances(levels).max(axis=1)
        return float(np.average(best, weights=frequencies if len(best) > 1 else None))


class _ManyWayMap(_Map):
    """It defines `chances`, for any number of options."""

    subspace: str = Field(default="", pattern=r"^[a-z][a-z0-9]*$|^$")  # empty if it is unknown

    def probabilities(self, levels: int) -> Floats:
        return self.chances(levels)[:, 0]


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
    centre: float

    def log_odds(self, levels: int) -> Floats:
        x1, x2 = (u - self.centre for u in stimulus_grid(levels))
        form = self.squares * (x1**2 + x2**2) + self.product * x1 * x2
        return np.asarray(self.intercept + self.gain * form, dtype=float)


class LinearMap(_Map):
    """Option 1 is likely on one side of a line."""

    kind: Literal["linear"]
    gain: float
    weights: tuple[float, float]
    threshold: float

    def log_odds(self, levels: int) -> Floats:
        u1, u2 = stimulus_grid(levels)
        projection = self.weights[0] * u1 + self.weights[1] * u2
        return np.asarray(self.gain * (projection - self.threshold), dtype=float)


class AngledMap(_Map):
    """Depends on x, the distance from the centre along an axis: 45° is the sum, 135° u2 − u1."""

    kind: Literal["band", "step"]  # option 1 is likely near x = 0, or beyond it
    degrees: float = Field(ge=-360, le=360)
    gain: float
    intercept: float
    centre: float

    def log_odds(self, levels: int) -> Floats:
        x1, x2 = (u - self.centre for u in stimulus_grid(levels))
        angle = np.radians(self.degrees)
        x = np.cos(angle) * x1 + np.sin(angle) * x2
        return self.intercept + self.gain * (-(x**2) if self.kind == "band" else x)


class NearestMap(_ManyWayMap):
    """Each option has a centre, and is the likelier the nearer the stimulus is to it."""

    kind: Literal["nearest"]
    centres: list[tuple[float, float]] = Field(min_length=2, max_length=MOST_OPTIONS)
    gain: float = Field(ge=0, le=10**6)

    def chances(self, levels: int) -> Floats:
        stimuli = np.column_stack(stimulus_grid(levels))
        distances = ((stimuli[:, None] - np.array(self.centres)) ** 2).sum(axis=2)
        weights = np.exp(-self.gain * (distances - distances.min(axis=1, keepdims=True)))
        return weights / weights.sum(axis=1, keepdims=True)


class FixedMap(_ManyWayMap):
    """The same whatever is shown, as in a bandit. Its one row serves for every stimulus."""

    kind: Literal["fixed"]
    p: _Chances

    def chances(self, levels: int) -> Floats:
        return np.array([self.p])


class TableMap(_ManyWayMap):
    """Any map at all: a row for each u1, and in it an entry for each u2."""

    kind: Literal["table"]
    table: list[list[Probability | _Chances]]

    def chances(self, levels: int) -> Floats:
        return _of_each([each for row in self.table for each in row])


class ListedMap(_ManyWayMap):
    """A column of a table of stimuli, or one for each option."""

    kind: Literal["listed"]
    # Filled in on loading. A session that was stored without it has made-up subspaces.
    subspace_as_given: bool = True
    p: list[Probability | _Chances]

    def chances(self, levels: int) -> Floats:
        return _of_each(self.p)


RewardMap = Annotated[
    QuadraticMap | LinearMap | AngledMap | NearestMap | FixedMap | TableMap | ListedMap,
    Field(discriminator="kind"),
]
