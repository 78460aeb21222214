"""The choice rule that every learner shares."""

from typing import NamedTuple

import numpy as np

from modelling.learner import Learner, Parameter
from study.arrays import Floats

INVERSE_TEMPERATURE = Parameter("inverse_temperature", 0.0, 30.0, 3.0)
BIAS = Parameter("bias", -5.0, 5.0, 0.0)


def all_parameters(learner: Learner) -> tuple[Parameter, ...]:
    """The learner's own, then those of the choice rule."""
    temperature = INVERSE_TEMPERATURE._replace(typical=learner.typical_inverse_temperature)
    return (*learner.parameters, *([temperature] if learner.learns else []), BIAS)


class ChoiceRule(NamedTuple):
    inverse_temperature: float
    bias: float
    lapse: float

    def preference(self, values: Floats) -> Floats:
        """σ(β (2v − 1) + bias): the probability of choosing option 1 when not lapsing."""
        return 1 / (1 + np.exp(self.inverse_temperature * (1 - 2 * values) - self.bias))

    def p_option1(self, values: Floats) -> Floats:
        return self.lapse / 2 + (1 - self.lapse) * self.preference(values)
