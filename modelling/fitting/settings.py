from typing import Any, Literal

from pydantic import Field, field_validator

from modelling.sbl.settings import network_settings
from study.design.settings import CONFIG, Changes, Settings, read_toml, validate


class FitSettings(Settings):
    copies: int | None = Field(None, ge=1, le=10_000)
    lapse: float = Field(ge=1e-6, le=0.5)
    starts: int = Field(ge=1, le=1000)
    fold_run: int = Field(ge=1)
    prior_sd: float = Field(default=1.0, ge=0.01, le=100)
    replicates: int = Field(default=32, ge=1, le=1000)
    yardstick: bool = True
    bounds_by: Literal["block", "session", "phase", "task"] | int = "block"
    group_prior: bool
    prior_count: float = Field(ge=0.01, le=1000)
    network: dict[str, Any]

    @field_validator("bounds_by", mode="before")
    @classmethod
    def _check_stretch(cls, by: object) -> object:
        if by in ("block", "session", "phase", "task") or (isinstance(by, int) and by >= 10):
            return by
        raise ValueError("use block, session, phase, task, or a number of trials from 10 up.")


def fit_settings(changes: Changes = ()) -> FitSettings:
    path = CONFIG / "models" / "fitting.toml"
    settings = validate(FitSettings, read_toml(path), path, changes)
    network_settings(**settings.network)  # refuses a misspelt key before any work is done
    return settings
