"""Phillips's learners by name."""

import numpy as np

from modelling.klein.hebbian import Architecture, HebbianNetwork
from modelling.klein.ideal import IdealLearner
from modelling.klein.learner import KleinLearner
from modelling.klein.settings import KleinSettings, klein_settings
from modelling.klein.weight_sharing import WeightSharingNetwork
from study.errors import pick
from study.klein.group import Group

_ARCHITECTURES = {
    "reduced": Architecture(),
    "reduced-one-to-one": Architecture(normalised=True),
    "bidirectional": Architecture(tied=True),
    "non-local": Architecture(tied=True, normalised=True),
    "tensor": Architecture(tied=True, normalised=True, omnidirectional=True),
}
KLEIN_LEARNERS = ("weight-sharing", "single-unit", *_ARCHITECTURES, "ideal")


def new_learner(
    name: str, group: Group, rng: np.random.Generator, settings: KleinSettings | None = None
) -> KleinLearner:
    """The networks are told only how many states and operators there are."""
    name = pick(name, KLEIN_LEARNERS, "learner")
    if name == "ideal":
        return IdealLearner(group)
    given = len(group.states), len(group.operators), rng, settings or klein_settings()
    if name in _ARCHITECTURES:
        return HebbianNetwork(_ARCHITECTURES[name], *given)
    return WeightSharingNetwork(*given, single_unit=name == "single-unit")
