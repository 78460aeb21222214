"""A Wiener process with unit noise, between a bound for each of two options.

The bounds are `boundary` apart. It starts a share `start` of the way from option 2's to option 1's,
and the RT is its time plus `non_decision`. With the options' values v₁ and v₂:

    drift = drift_scale (v₁ − v₂)

A learner that has its own choice rule gives log odds instead, and the drift is those over
`boundary`. From a start of ½, the process then makes each choice just as often as that rule does.
"""

from collections.abc import Sequence

import numpy as np

from modelling.needs import two_options
from modelling.parameters import Parameter
from modelling.responses import passage_kernels as kernels
from modelling.responses.timed import BOUNDARY, NON_DECISION, Settings, Timed, log_chances
from modelling.trials import Trials
from study.arrays import Floats, Integers

DRIFT_SCALE = Parameter("drift_scale", 0, 20, 2.5)
PARAMETERS = (DRIFT_SCALE, BOUNDARY, Parameter("start", 0.1, 0.9, 0.5), NON_DECISION)


class Diffusion(Timed):
    noise_per_trial = 4

    def speeds(self, values: Floats, settings: Settings) -> Floats:
        """(rows, trials): the drift towards option 1."""
        habit = settings["habit"] @ [1.0, -1.0] if "habit" in settings else 0.0
        if self.reads != "values":
            logs = log_chances(values)
            return (logs[:, 0] - logs[:, 1] + habit) / settings["boundary"]
        scale = settings.get("drift_scale", 0.0)
        if values.ndim == 2:
            return 2 * scale * values + (habit - scale)
        return scale * (values[..., 0] - values[..., 1]) + habit

    def densities(self, table: Floats) -> Floats:
        return kernels.diffusion_likelihoods(table)

    def finished(self, table: Floats) -> Floats:
        return kernels.diffusion_probabilities(table)

    def decide(self, speeds: Floats, noise: Floats, settings: Settings) -> tuple[Integers, Floats]:
        table = kernels.table_of(speeds, *noise.T, settings["boundary"], settings["start"])
        response, time = kernels.diffusion_quantiles(table)[:, : len(speeds)]
        return response.astype(np.int64), time

    def unsuited(self, everyone: Sequence[Trials]) -> str:
        if why := two_options(everyone):
            return f"{why} (+race takes any number)"
        return super().unsuited(everyone)
