"""Luce's ratio rule, which the exemplar and prototype models were published with."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from modelling.parameters import INVERSE_TEMPERATURE
from modelling.responses.softmax import Softmax
from modelling.trials import Trials
from study.arrays import Floats, Mask

_UNKNOWN: Any = None


@dataclass(frozen=True, eq=False)
class Ratio(Softmax):
    """P(k) ∝ v(k) ^ inverse_temperature: a softmax of log values. The power is 1 unless fitted."""

    offered: Mask = field(default=_UNKNOWN, kw_only=True)
    takes_habit = True

    def chances(self, values: Floats, settings: Mapping[str, Any]) -> Floats:
        logs = np.log(np.maximum(values, 1e-300))
        return super().chances(logs, {INVERSE_TEMPERATURE.name: 1.0, **settings})

    def for_trials(self, trials: Trials) -> "Ratio":
        return replace(self, offered=trials.offered)
