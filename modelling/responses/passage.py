"""When a Wiener process with unit noise first reaches a bound, for eight trials or people at once.

Every argument is a `Lanes`, and nothing branches. `time` has had the non-decision time taken off,
and may be zero or less. Densities are within a part in 10¹⁰ of RWiener's, and probabilities within
10⁻¹¹.

Between two bounds there are two series, of mirror images and of sine waves. With time in units of
the boundary's square, five terms of one suffice before `_EARLY`, and three of the other after.
"""

import math
from collections.abc import Callable
from typing import Any

from numpy.polynomial import chebyshev
from scipy.special import erfcx

from modelling.compiling import helper, inlined
from modelling.sbl.engine.lanes import (
    Lanes,
    doubled,
    filled,
    if_positive,
    larger,
    magnitude,
    nearest_whole,
    polynomial,
    smaller,
    square_root,
)
from study.arrays import Floats

_EARLY = 0.4
_SOONEST, _LATEST = 1e-9, 1e9  # in seconds
_NORMAL = 1 / math.sqrt(2 * math.pi)
_PIVOT = 4.0


def _series(function: Callable[[Any], Any], degree: int) -> tuple[float, ...]:
    """A polynomial that is close to `function` from −1 to 1."""
    return tuple(chebyshev.cheb2poly(chebyshev.chebinterpolate(function, degree)))


def _gentle_tail(y: Floats) -> Floats:
    """(z + pivot) Φ(−z) exp(z²/2), as z runs from 0 to ∞ and y from −1 to 1."""
    z = _PIVOT * (1 + y) / (1 - y)
    return (z + _PIVOT) * erfcx(z / math.sqrt(2)) / 2


_EXP = tuple(1 / math.factorial(k) for k in range(11))
_MEAN_DECAY = tuple((-1) ** k / math.factorial(k + 1) for k in range(9))
_COSINE = tuple((-(math.pi**2)) ** k / math.factorial(2 * k) for k in range(10))
_SINE = tuple(math.pi * (-(math.pi**2)) ** k / math.factorial(2 * k + 1) for k in range(9))
_TAIL = _series(_gentle_tail, 19)


@inlined
def exponential(x: Lanes) -> Lanes:
    """Within a part in 10¹², between e⁻⁶⁰⁰ and e⁶⁰⁰, where it stops."""
    x = smaller(larger(x, -600.0), 600.0)
    twos = nearest_whole(x * (1 / math.log(2)))
    return doubled(polynomial(_EXP, x - twos * math.log(2)), twos)


@inlined
def _scaled_tail(z: Lanes) -> Lanes:
    """Φ(−|z|) exp(z²/2), which neither underflows nor overflows."""
    inverse = 1.0 / (magnitude(z) + _PIVOT)
    return polynomial(_TAIL, 1.0 - inverse * (2 * _PIVOT)) * inverse


@inlined
def _sine_and_cosine(share: Lanes) -> tuple[Lanes, Lanes]:
    """Of π × share, for a share from 0 to 1."""
    x = 0.5 - share
    return polynomial(_COSINE, x * x), x * polynomial(_SINE, x * x)


@inlined
def wiener_density(time: Lanes, drift: Lanes, boundary: Lanes, distance: Lanes) -> Lanes:
    """Of reaching one of two bounds at this time, and not the other before.

    `drift` is towards that bound. The start is `distance` from it, as a share of `boundary`.
    """
    t, area = larger(time, _SOONEST), boundary * boundary
    shared = 1.0 / (t * area)
    u, per_u, per_area = t * t * shared, area * area * shared, t * shared
    late, mode = u - _EARLY, u * (-(math.pi**2) / 2)
    first = if_positive(late, mode, distance * distance * per_u * -0.5)
    scale = exponential(drift * (boundary * distance - drift * t * 0.5) + first) * per_area
    far = exponential(larger(if_positive(late, mode, (distance - 1.0) * per_u * 2.0), -40.0))
    near = exponential(larger(distance * per_u * -2.0, -40.0))
    far2, near2 = far * far, near * near
    far4 = far2 * far2

    outer = far4 * ((distance - 4.0) + (distance + 4.0) * near2 * near2)
    images = distance + far * (distance - 2.0) + near2 * (far * (distance + 2.0) + outer)
    sine, cosine = _sine_and_cosine(distance)
    modes = 1.0 + far2 * far * cosine * 4.0 + far4 * far4 * (cosine * cosine * 12.0 - 3.0)
    series = if_positive(
        late, modes * sine * math.pi, images * per_u * square_root(per_u) * _NORMAL
    )
    return if_positive(time, scale * series, 0.0)


@inlined
def _mean_decay(x: Lanes) -> Lanes:
    """(1 − exp(−x)) / x, for x ≥ 0."""
    return if_positive(x - 0.1, (1.0 - exponential(0.0 - x)) / x, polynomial(_MEAN_DECAY, x))


@helper
def wiener_probability(time: Lanes, drift: Lanes, boundary: Lanes, distance: Lanes) -> Lanes:
    """Of having reached that bound by this time, which may be infinite."""
    t, gap, speed = smaller(larger(time, _SOONEST), _LATEST), boundary * distance, magnitude(drift)
    lean, fading = drift * gap, drift * drift * t * -0.5

    early, path, sign, per_root = filled(0.0), gap, 1.0, 1.0 / square_root(t)
    for image in range(5):
        before, after = (path - speed * t) * per_root, (path + speed * t) * per_root
        height = exponential(lean + fading - path * path * per_root * per_root * 0.5)
        tail = height * _scaled_tail(before)
        passed = if_positive(before, tail, exponential(lean - speed * path) - tail)
        early += (passed + height * _scaled_tail(after)) * sign
        sign = -sign
        path = boundary * (image + 1.0) + (gap if sign > 0 else boundary - gap)

    ever = _mean_decay(speed * (boundary - gap) * 2.0) / _mean_decay(speed * boundary * 2.0)
    ever *= (1.0 - distance) * exponential(lean - speed * gap)
    sine, cosine = _sine_and_cosine(distance)
    u, pull = t / (boundary * boundary), drift * boundary * drift * boundary
    to_come, wave, last = filled(0.0), sine, filled(0.0)
    for k in range(1, 4):
        rate = (k * math.pi) ** 2
        height = exponential(lean + fading - u * (rate / 2))
        to_come += height * wave * (2 * math.pi * k) / (pull + rate)
        wave, last = cosine * wave * 2.0 - last, wave
    return if_positive(time, if_positive(u - _EARLY, ever - to_come, early), 0.0)


@inlined
def wiener_survival(time: Lanes, drift: Lanes, boundary: Lanes, distance: Lanes) -> Lanes:
    """The probability that neither bound has been reached by this time."""
    one = wiener_probability(time, drift, boundary, distance)
    return larger(1.0 - one - wiener_probability(time, 0.0 - drift, boundary, 1.0 - distance), 0.0)


@inlined
def wald(time: Lanes, speed: Lanes, threshold: Lanes) -> tuple[Lanes, Lanes]:
    """With one bound: the density of reaching it at this time, and the probability of not yet."""
    t = smaller(larger(time, _SOONEST), _LATEST)
    per_root = 1.0 / square_root(t)
    before, after = (threshold - speed * t) * per_root, (threshold + speed * t) * per_root
    height = exponential(before * before * -0.5)
    density = threshold * height * per_root * per_root * per_root * _NORMAL
    tail, mirrored = height * _scaled_tail(before), height * _scaled_tail(after)
    returned = if_positive(after, mirrored, exponential(threshold * speed * 2.0) - mirrored)
    survival = larger(if_positive(before, 1.0 - tail, tail) - returned, 0.0)
    return if_positive(time, density, 0.0), if_positive(time, survival, 1.0)
