"""Randomness that can be drawn again, on any machine and in any later release."""

from collections.abc import Iterable
from functools import partial
from random import Random
from statistics import NormalDist
from typing import TypeVar

Shuffled = TypeVar("Shuffled")


def schedule_rng(seed: int, *purpose: object) -> Random:
    """A generator that depends on the seed and the purpose alone.

    Python promises the same `random()` values from a seed in every release and NumPy does not,
    so a schedule drawn from this can be drawn again on another machine, years later.
    """
    return Random("/".join(map(str, (seed, *purpose))).casefold())


def shuffled(items: Iterable[Shuffled], rng: Random) -> list[Shuffled]:
    """In the order of a random number each, since `shuffle` carries no such promise."""
    return sorted(items, key=partial(next, iter(rng.random, None)))


def normal(rng: Random) -> float:
    """A standard normal deviate, from `random` alone for the same reason."""
    return NormalDist().inv_cdf(rng.random() or 0.5)
