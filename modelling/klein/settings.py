"""The settings of Phillips's learners and of the measurement of transfer."""

from functools import cache
from typing import Self

from pydantic import Field, model_validator

from study.design.settings import CONFIG, Changes, Settings, Table, read_toml, validate

_FILE = CONFIG / "models" / "klein.toml"


class KleinSettings(Settings):
    initial_weight: float = Field(ge=1e-6, le=1)
    hebbian_rate: float = Field(gt=0, le=100)
    weight_cap: float = Field(gt=0, le=100)
    max_restarts: int = Field(ge=0, le=100_000)
    tie_weights: bool
    normalise: bool
    first_hidden: int = Field(ge=1, le=64)
    second_hidden: int = Field(ge=1, le=64)
    weight_range: float = Field(gt=0, le=10)
    learning_rate: float = Field(gt=0, le=10)
    momentum: float = Field(ge=0, lt=1)
    max_epochs: int = Field(ge=1, le=100_000)
    first_restarts: int = Field(ge=0, le=1000)
    freeze_core: bool
    later_restarts: int = Field(0, ge=0, le=1000)
    gaussian_rate: float = Field(0.02, gt=0, le=10)
    margin: float = Field(gt=0, lt=1)
    max_blocks: int = Field(ge=1, le=100)
    sufficient: float = Field(gt=0, le=1)

    @model_validator(mode="after")
    def _check_margin(self) -> Self:
        if self.margin <= self.initial_weight:
            raise ValueError(
                "margin must exceed initial_weight, or a lucky start would pass for learning. "
                "Raise margin or lower initial_weight."
            )
        return self


@cache
def _shipped() -> Table:
    return read_toml(_FILE)


def klein_settings(changes: Changes = ()) -> KleinSettings:
    return validate(KleinSettings, _shipped(), _FILE, changes)
