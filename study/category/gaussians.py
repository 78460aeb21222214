"""A category as a Gaussian distribution of features, and samples of it."""

from itertools import combinations
from random import Random
from typing import Self

import numpy as np
from pydantic import Field, PositiveFloat, model_validator

from study.arrays import Floats
from study.category.stimuli import Features, Stimuli
from study.design.base import MOST_OPTIONS
from study.design.settings import Settings
from study.randomness import normal

FEWEST_MATCHED = 10  # A smaller sample would be bent out of shape by matching its moments.
_MARGIN = 3  # SDs. Cutting off what lies beyond changes a category by a quarter of a percent.
_MOST_ROUNDS = 200


class Gaussian(Settings):
    mean: list[float] = Field(min_length=1)
    sd: list[PositiveFloat]
    correlation: float | list[float] = 0  # of each pair: 1 with 2, 1 with 3, 2 with 3, …
    option: int | None = Field(default=None, ge=1, le=MOST_OPTIONS)  # By default, its place.
    frequency: int = Field(default=1, ge=1, le=100)

    @model_validator(mode="after")
    def _check(self) -> Self:
        pairs = len([*combinations(self.mean, 2)])
        if len(self.sd) != len(self.mean):
            raise ValueError("give a mean and an sd for each feature.")
        if isinstance(self.correlation, list) and len(self.correlation) != pairs:
            raise ValueError(f"give one correlation, or one for each of the {pairs} pairs.")
        if np.linalg.eigvalsh(self._correlations).min() < 1e-6:
            raise ValueError("no distribution has this correlation. Bring it nearer to 0.")
        return self

    @property
    def _correlations(self) -> Floats:
        above = np.zeros((len(self.mean),) * 2)
        above[np.triu_indices(len(above), 1)] = self.correlation
        return above + above.T + np.eye(len(above))

    @property
    def root(self) -> Floats:
        """Cholesky's factor of the covariance."""
        return np.array(self.sd)[:, None] * np.linalg.cholesky(self._correlations)

    def of_one(self, feature: int) -> Self:
        alone = {"mean": [self.mean[feature]], "sd": [self.sd[feature]], "correlation": 0}
        return self.model_copy(update=alone)

    def log_weight(self, points: Floats) -> Floats:
        """Of its density times its frequency, but for a constant."""
        root = self.root
        z = np.linalg.solve(root, (points - self.mean).T)
        return np.log(self.frequency / root.diagonal().prod()) - (z**2).sum(axis=0) / 2

    def check_within(self, stimuli: Stimuli) -> None:
        for (name, (low, high)), mean, sd in zip(
            stimuli.ranges.items(), self.mean, self.sd, strict=True
        ):
            least, most = mean - _MARGIN * sd, mean + _MARGIN * sd
            if least < low - 1e-9 or most > high + 1e-9:
                raise ValueError(
                    f"a category's {name} runs from {least:g} to {most:g}, at {_MARGIN} SDs from "
                    f"its mean, and stimuli.{name} only from {low:g} to {high:g}. Widen that "
                    "range, or narrow the category."
                )

    def sample(self, count: int, stimuli: Stimuli, rng: Random) -> list[Features]:
        """With just the stated means, SDs and correlations, but for rounding.

        Rounding also hides the last digits, in which two computers' arithmetic may differ.
        """
        root, z = self.root, np.zeros((count, len(self.mean)))
        low, high = np.transpose([*stimuli.ranges.values()])
        outside, rounds = np.ones(count, bool), 0
        while outside.any():  # These are drawn again, since clipping would pile them on the edge.
            z[outside] = [[normal(rng) for _ in low] for _ in range(outside.sum())]
            rounds, matched = rounds + 1, z
            if count >= FEWEST_MATCHED and rounds < _MOST_ROUNDS:
                own = np.linalg.cholesky(np.atleast_2d(np.cov(z.T)))
                matched = np.linalg.solve(own, (z - z.mean(axis=0)).T).T
            points = self.mean + matched @ root.T
            outside = ((points < low) | (points > high)).any(axis=1)
        return stimuli.rounded(points.tolist())
