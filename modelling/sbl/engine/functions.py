"""Φ, exp and log as polynomials, so that eight stimuli share each instruction.

Each is within 1e-10 of the exact function everywhere.
"""

import math
from collections.abc import Callable

import numpy as np
from numpy.polynomial import chebyshev

from modelling.compiling import inlined
from modelling.sbl.engine import lanes
from modelling.sbl.engine.lanes import Lanes, if_positive, larger, magnitude, polynomial, smaller

ACTIVATIONS = ("linear", "gelu", "relu", "cosine")
LINEAR, GELU, RELU, COSINE = range(4)

# Past these, the functions differ from zero by under 1e-13.
_TAIL_END = 7.5
_DECAY_END = 32.0


def _approximate(
    function: Callable[[float], float], end: float, degree: int, root: int
) -> tuple[float, ...]:
    """A polynomial in 2x/end − 1 whose `root`th power is `function` on [0, end].

    A fast-falling function has a gentle root, and squaring is cheaper than more terms.
    """
    nodes = chebyshev.chebpts1(400)
    x = (nodes + 1) * end / 2
    y = np.array([function(point) for point in x])
    weights = y ** (1 - 1 / root) * (1 + x) + 1e-13  # how far an error in the root carries
    return tuple(chebyshev.cheb2poly(chebyshev.chebfit(nodes, y ** (1 / root), degree, w=weights)))


_TAIL = _approximate(lambda t: math.erfc(t / math.sqrt(2)) / 2, _TAIL_END, 14, 16)
_DECAY = _approximate(lambda t: math.exp(-t), _DECAY_END, 7, 32)
_LOG1P = _approximate(math.log1p, 1.0, 13, 1)


@inlined
def _sixteenth_power(x: Lanes) -> Lanes:
    for _ in range(4):
        x = x * x
    return x


@inlined
def _tail(t: Lanes) -> Lanes:
    """Φ(−t), for t from 0 to `_TAIL_END`."""
    return _sixteenth_power(polynomial(_TAIL, t * (2 / _TAIL_END) - 1.0))


@inlined
def decay(t: Lanes) -> Lanes:
    """exp(−t), for t ≥ 0."""
    root = polynomial(_DECAY, smaller(t, _DECAY_END) * (2 / _DECAY_END) - 1.0)
    return _sixteenth_power(root * root)


@inlined
def softplus(x: Lanes) -> Lanes:
    """log(1 + exp x)"""
    return larger(x, 0.0) + polynomial(_LOG1P, decay(magnitude(x)) * 2.0 - 1.0)


@inlined
def log_sum(a: Lanes, b: Lanes) -> Lanes:
    """log(exp a + exp b)"""
    return larger(a, b) + softplus(0.0 - magnitude(a - b))


@inlined
def sigmoid(x: Lanes) -> Lanes:
    odds_against = decay(magnitude(x))
    return if_positive(x, 1.0, odds_against) / (1.0 + odds_against)


@inlined
def gelu(x: Lanes) -> Lanes:
    t = smaller(magnitude(x), _TAIL_END)
    return larger(x, 0.0) - t * _tail(t)


@inlined
def activate(kind: int, x: Lanes) -> Lanes:
    if kind == GELU:
        return gelu(x)
    if kind == RELU:
        return larger(x, 0.0)
    return lanes.cosine(x) if kind == COSINE else x


@inlined
def slope(kind: int, x: Lanes) -> Lanes:
    if kind == GELU:
        t = smaller(magnitude(x), _TAIL_END)
        at_minus_t = _tail(t) - t * decay(t * t * 0.5) * (1 / math.sqrt(2 * math.pi))
        return if_positive(x, 1.0 - at_minus_t, at_minus_t)
    if kind == RELU:
        return if_positive(x, 1.0, 0.0)
    return 0.0 - lanes.sine(x) if kind == COSINE else lanes.filled(1.0)
