"""How options are offered and chosen, and what a choice pays."""

from random import Random
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from study.design.base import MOST_OPTIONS
from study.design.settings import Count, Settings
from study.randomness import normal

_MOST_AMOUNTS = 200  # Each is set in type before the first trial.
_Amount = Annotated[int, Field(ge=-(10**6), le=10**6)]
_Offer = Annotated[tuple[Count, ...], Field(min_length=2, max_length=MOST_OPTIONS)]
Probability = Annotated[float, Field(ge=0, le=1)]


class Responses(Settings):
    by: Literal["keys", "clicks"] = "keys"
    shuffle: bool = False  # The options change places from trial to trial.
    offers: list[_Offer] = Field(default_factory=list)  # sets of options, of which a trial has one
    # The study decides each of these two, if it is not given.
    buttons: bool | None = None
    feedback_shows: Literal["right-or-wrong", "answer", "reward", "all-rewards"] | None = None

    @property
    def moves_options(self) -> bool:
        return self.shuffle or bool(self.offers)


class Rewards(Settings):
    """A map gives each option a value from 0 to 1, which these turn into points."""

    least: _Amount = 0
    most: _Amount = 1
    noise: float | None = Field(default=None, ge=0)  # With none, the value is the chance of `most`.
    drift: float = Field(default=0, ge=0, le=1)  # the SD of a value's step
    bounds: tuple[Probability, Probability] = (0, 1)  # A drifting value turns back at these.

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.least >= self.most:
            raise ValueError("most must be more than least. Raise it.")
        if self.bounds[0] >= self.bounds[1]:
            raise ValueError("give the lower of the bounds first, as [0.25, 0.75].")
        if self.noise is not None and self.most - self.least > _MOST_AMOUNTS:
            raise ValueError(
                f"with noise, least and most may be {_MOST_AMOUNTS} apart at most. Use smaller "
                "numbers, and raise points.worth."
            )
        return self

    @property
    def amounts(self) -> range:
        """All that may be paid."""
        return range(self.least, self.most + 1, self.most - self.least if self.noise is None else 1)

    def worth(self, value: float) -> float:
        return round(self.least + value * (self.most - self.least), 4)

    def paid(self, value: float, rng: Random) -> int:
        if self.noise is None:
            return self.most if rng.random() < value else self.least
        amount = round(self.worth(value) + self.noise * normal(rng))
        return min(max(amount, self.least), self.most)

    def drifted(self, value: float, rng: Random) -> float:
        """Rounded, so that no computer's last digit decides a reward."""
        low, high = self.bounds
        there_and_back = (value + self.drift * normal(rng) - low) % (2 * (high - low))
        return round(high - abs(there_and_back - (high - low)), 6)

    def is_a_win(self, amount: float) -> bool:
        return amount > (self.least + self.most) / 2
