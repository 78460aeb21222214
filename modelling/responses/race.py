"""A racing diffusion: each option has a Wiener process with unit noise, and the first to rise by
`boundary` is chosen. The RT is its time plus `non_decision`. With values v:

    e(i) = drift_scale v(i), plus `bias` for option 1
    speed(i) = urgency + e(i) − the mean of the other options' e + sum_weight Σ v

For two options these are the speeds of Miletić and colleagues (2021). A learner that has its own
choice rule gives no values, so e is half the log of each option's chance, and there is no sum.
"""

import numpy as np
from scipy.special import ndtri

from modelling.parameters import BIAS, Parameter
from modelling.responses import passage_kernels as kernels
from modelling.responses.diffusion import DRIFT_SCALE
from modelling.responses.timed import (
    BOUNDARY,
    NON_DECISION,
    Settings,
    Timed,
    by_option,
    log_chances,
)
from modelling.trials import Trials
from study.arrays import Floats, Integers, Mask

SUM_WEIGHT = Parameter("sum_weight", 0, 10, 0.7)
URGENCY = Parameter("urgency", 0.05, 15, 1.8, log=True)
PARAMETERS = (DRIFT_SCALE._replace(typical=1.5), SUM_WEIGHT, URGENCY, BOUNDARY, BIAS, NON_DECISION)
_MOST_OPTIONS = 9
_NEVER = -1e3  # the speed of an option that is not on offer


class Race(Timed):
    noise_per_trial = 2 + 2 * _MOST_OPTIONS

    def speeds(self, values: Floats, settings: Settings) -> Floats:
        """(rows, options, trials)"""
        (offered, count), shared = self.trials.derived(_on_offer), settings["urgency"]
        habit = settings["habit"].T if "habit" in settings else 0.0
        if self.reads == "values":
            own = np.where(offered, by_option(values), 0.0)
            shared = shared + settings.get("sum_weight", 0.0) * own.sum(axis=1, keepdims=True)
            evidence = settings.get("drift_scale", 0.0) * own + habit
            evidence[:, 0] += settings["bias"]
        else:
            evidence = (log_chances(values) + habit) / 2
        evidence = np.where(offered, evidence, 0.0)
        lead = (count * evidence - evidence.sum(axis=1, keepdims=True)) / np.maximum(count - 1, 1)
        return np.where(offered, shared + lead, _NEVER)

    def densities(self, table: Floats) -> Floats:
        return kernels.race_likelihoods(table, self.trials.options)

    def finished(self, table: Floats) -> Floats:
        return kernels.race_probabilities(table, self.trials.options)

    def decide(self, speeds: Floats, noise: Floats, settings: Settings) -> tuple[Integers, Floats]:
        """Each racer's time is inverse Gaussian, and drawn as the root of a χ² variable."""
        normal, which = (noise.T[first::2][: len(speeds)] for first in (0, 1))
        boundary, pace = settings["boundary"], np.maximum(abs(speeds), 1e-9)
        # One that drifts away may still arrive, and then takes as long as if it drifted there.
        arrives = np.exp(np.maximum(2 * boundary * np.minimum(speeds, 0), -600))
        half = ndtri(normal) ** 2 / (2 * boundary * pace)
        factor = 1 + half + np.sqrt(half * (half + 2))
        times = (
            boundary / pace * np.where(which / arrives < factor / (1 + factor), 1 / factor, factor)
        )
        times[which > arrives] = np.inf
        return times.argmin(axis=0), times.min(axis=0)


def _on_offer(trials: Trials) -> tuple[Mask, Floats]:
    return np.ascontiguousarray(trials.offered.T), trials.offered.sum(axis=1, dtype=float)
