"""Points, and the bonus that they earn."""

from collections.abc import Mapping
from decimal import ROUND_HALF_UP, Decimal
from typing import Annotated, Any

from pydantic import Field

from study.category.markers import result_of
from study.design.settings import Settings
from study.design.wording import allowing

_Points = Annotated[int, Field(ge=-(10**6), le=10**6)]


class Points(Settings):
    correct: _Points = 1
    incorrect: _Points = 0
    missed: _Points = 0
    worth: float = Field(default=0, ge=0, le=10**6)  # the money that one point earns
    most: float | None = Field(default=None, gt=0)  # the largest bonus
    decimals: int = Field(default=2, ge=0, le=3)  # of the currency
    score: Annotated[str, allowing("points")] = "You have {points} points so far."
    bonus: Annotated[str, allowing("points", "bonus")] = (
        "You won {points} points in all, which earns a bonus of {bonus}."
    )

    def of(self, trial: Mapping[str, Any], pays_rewards: bool) -> int:
        """From its row."""
        if (result := result_of(trial)) == "watched":
            return 0
        is_paid = pays_rewards and result != "missed"
        return int(trial["reward"]) if is_paid else getattr(self, result)

    def money(self, points: int) -> str:
        """Never below 0. Half of the smallest coin is rounded up."""
        amount = max(points, 0) * Decimal(str(self.worth))
        amount = min(amount, Decimal(str(self.most))) if self.most else amount
        return f"{amount.quantize(Decimal(10) ** -self.decimals, ROUND_HALF_UP):f}"
