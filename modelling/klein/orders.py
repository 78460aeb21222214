"""From what each subset of the items achieves to what each order of them does, exactly.

Every sequence here has one entry for each subset, numbered as in `symmetry`.
"""

from collections.abc import Sequence
from math import comb
from typing import NamedTuple

from modelling.klein.symmetry import members


class OverOrders(NamedTuple):
    best: int
    worst: int
    mean: float


def transfer_over_orders(suffices: Sequence[bool]) -> OverOrders:
    """An order's transfer is the number of items left when those before them first suffice."""
    everything = len(suffices) - 1
    onward = {everything: OverOrders(0, 0, 0.0)}
    for subset in reversed(range(everything)):
        left = members(everything ^ subset)
        if suffices[subset]:
            onward[subset] = OverOrders(len(left), len(left), float(len(left)))
        else:
            best, worst, mean = zip(*(onward[subset | 1 << item] for item in left), strict=True)
            onward[subset] = OverOrders(max(best), min(worst), sum(mean) / len(left))
    return onward[0]


def first_pass_score(held_out_accuracy: Sequence[float]) -> float:
    """The expected number right in a random order, each item being asked before it is taught."""
    everything = len(held_out_accuracy) - 1
    return sum(
        held_out_accuracy[subset] / comb(everything.bit_count(), subset.bit_count())
        for subset in range(everything)
    )
