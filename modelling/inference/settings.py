"""The settings of `subspace infer`."""

from typing import Annotated, Any, NamedTuple

from pydantic import Field

from modelling.fitting.settings import fit_settings
from modelling.sbl.settings import network_settings
from modelling.store import Store
from modelling.workers import Workers
from study.design.settings import CONFIG, Changes, Settings, read_toml, validate

COVARIATES = "covariates-used.csv"
_Scale = Annotated[float, Field(ge=0.001, le=10)]
_AS_IN_FITTING = {"lapse", "copies", "network"}


class Prior(Settings):
    mean_sd: _Scale
    effect_sd: _Scale
    spread_sd: _Scale
    correlation_shape: float = Field(ge=1, le=100)


class OwnPrior(Settings):
    mean: float | None = None
    mean_sd: _Scale | None = None
    effect_sd: _Scale | None = None
    spread_sd: _Scale | None = None


class InferenceSettings(Settings):
    same_effects: bool
    correlations: bool
    chains: int = Field(ge=2, le=64)
    effective_draws: int = Field(ge=10, le=20_000)
    r_hat: float = Field(gt=1, le=2)
    most_draws: int = Field(ge=20, le=1_000_000)
    evidence_draws: int = Field(ge=32, le=4096)
    predictions: int = Field(ge=10, le=1000)
    prior: Prior
    priors: dict[str, OwnPrior]
    lapse: float = Field(ge=1e-6, le=0.5)
    copies: int | None = Field(None, ge=1, le=1024)
    network: dict[str, Any]

    @property
    def checking_draws(self) -> int:
        """For someone whose evidence is in doubt."""
        return max(min(8 * self.evidence_draws, 2048), self.evidence_draws)

    @property
    def for_a_refit(self) -> "InferenceSettings":
        """It gives one mean and no interval, so a quarter of the draws will do."""
        fewer = {"effective_draws": self.effective_draws // 4, "r_hat": 4 * self.r_hat - 3}
        return self.model_copy(update=fewer)


def inference_settings(changes: Changes = ()) -> InferenceSettings:
    path = CONFIG / "models" / "inference.toml"
    table = fit_settings().model_dump(include=_AS_IN_FITTING) | read_toml(path)
    settings = validate(InferenceSettings, table, path, changes)
    network_settings(**settings.network)  # refuses a misspelt key before any work is done
    return settings


class Run(NamedTuple):
    """What every step of one `infer` shares."""

    settings: InferenceSettings
    seed: int
    workers: Workers
    store: Store | None = None
