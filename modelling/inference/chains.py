"""Chains as they stood after their last round, so that a killed run goes on from there."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from modelling.inference.guide import Guide
from modelling.inference.moves import State
from study.arrays import Floats, Integers


class Chains(NamedTuple):
    guide: Guide
    states: Sequence[State]
    rounds: int  # done so far, with those of the warm-up
    thinning: int  # One draw in this many is kept.
    groups: Floats  # (chains, kept draws, group)
    latents: Floats  # (chains, kept draws, people, size)

    @property
    def draws(self) -> int:
        """How many each chain has made since its warm-up."""
        return self.groups.shape[1] * self.thinning

    def arrays(self) -> dict[str, Any]:
        """Flat, for a store."""
        arrays = self._asdict() | self.guide._asdict()
        arrays |= zip(State._fields, zip(*arrays.pop("states"), strict=True), strict=True)
        del arrays["guide"]
        return arrays

    @classmethod
    def from_arrays(cls, **found: Any) -> "Chains":
        return cls(
            Guide(*map(found.__getitem__, Guide._fields)),
            [State(*own) for own in zip(*map(found.__getitem__, State._fields), strict=True)],
            int(found["rounds"]),
            int(found["thinning"]),
            found["groups"],
            found["latents"],
        )


def spaced(length: int, count: int) -> Integers:
    """Up to this many places, from all along a sequence."""
    return np.linspace(0, length - 1, min(count, length)).astype(int)
