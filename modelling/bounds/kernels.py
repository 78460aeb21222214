"""The compiled likelihood of any bound, and Fisher scoring on it.

Every bound turns a few quantities z, each linear in the parameters, into the probabilities of some
regions, and each region gives one category. `design` is (trials, z's, parameters).
"""

import math

import numpy as np
from scipy.special import ndtr

from modelling.bounds.shapes import CROSS, CUTS
from modelling.compiling import inlined, kernel
from modelling.fitting.fisher_steps import damped_step
from study.arrays import Floats, Integers

_REACH, _STEPS = 7, 256
_Z = np.arange(-_REACH * _STEPS, _REACH * _STEPS + 2) / _STEPS
# Read from a table, Φ is within 10⁻⁶ and several times quicker. Reported scores use the real one.
_CDF, _PDF = ndtr(_Z), np.exp(-(_Z**2) / 2) / math.sqrt(2 * math.pi)
_MOST_STEPS = 300
_NEGLIGIBLE = 2e-5  # nats


@inlined
def _read(table: Floats, z: float) -> float:
    place = (min(max(z, -_REACH), _REACH) + _REACH) * _STEPS
    below = np.uint64(place)
    return table[below] + (place - below) * (table[below + np.uint64(1)] - table[below])


@inlined
def _regions(design: Floats, t: int, link: int, point: Floats, z: Floats, p: Floats) -> None:
    """Fill `z`, and `p` with each region's probability."""
    count = len(z)
    for j in range(count):
        total = 0.0
        for i in range(len(point)):
            total += design[t, j, i] * point[i]
        z[j] = total
    if link == CUTS:
        beyond = 1.0
        for j in range(count):
            further = _read(_CDF, z[j])
            p[j], beyond = beyond - further, further
        p[count] = beyond
    elif link == CROSS:
        a, b = _read(_CDF, z[0]), _read(_CDF, z[1])
        p[0], p[1], p[2], p[3] = (1 - a) * (1 - b), (1 - a) * b, a * (1 - b), a * b
    else:
        most = total = 0.0
        for j in range(count):
            most = max(most, z[j])
        for j in range(count + 1):
            p[j] = math.exp((z[j] if j < count else 0.0) - most)
            total += p[j]
        for j in range(count + 1):
            p[j] /= total


@kernel
def scores(
    design: Floats,
    link: int,
    gives: Integers,
    chosen: Integers,
    lapse: float,
    floor: float,
    points: Floats,
) -> Floats:
    """Each point's log likelihood. `floor` is the chance of any one option by a lapse."""
    z, p, found = np.empty(design.shape[1]), np.empty(len(gives)), np.zeros(len(points))
    for n in range(len(points)):
        point, product = points[n], 1.0
        for j in range(2, len(point) if link == CUTS and len(z) > 1 else 0):
            if point[j] < point[j - 1]:  # The criteria have crossed.
                found[n] = -np.inf
        for t in range(len(chosen)):
            _regions(design, t, link, point, z, p)
            own = 0.0
            for r in range(len(gives)):
                own += p[r] * (gives[r] == chosen[t])
            product *= floor + (1 - lapse) * max(own, 0.0)
            if product < 1e-250:
                found[n], product = found[n] + math.log(product), 1.0
        found[n] += math.log(product)
    return found


@kernel
def _survey(
    design: Floats,
    link: int,
    gives: Integers,
    chosen: Integers,
    lapse: float,
    floor: float,
    point: Floats,
    system: Floats,
) -> None:
    """Fill `system` with Fisher's information, and below it the gradient."""
    _, count, size = design.shape
    z, p = np.empty(count), np.empty(len(gives))
    by_z, slope = np.zeros((len(gives), count)), system[size + 1]
    system[:] = 0.0
    for t in range(len(chosen)):
        _regions(design, t, link, point, z, p)
        if link == CROSS:
            a, b, da, db = p[2] + p[3], p[1] + p[3], _read(_PDF, z[0]), _read(_PDF, z[1])
            for r in range(4):
                by_z[r, 0] = (da if r >= 2 else -da) * (b if r % 2 else 1 - b)
                by_z[r, 1] = (db if r % 2 else -db) * (a if r >= 2 else 1 - a)
        for j in range(0 if link == CROSS else count):
            if link == CUTS:
                by_z[j + 1, j] = _read(_PDF, z[j])
                by_z[j, j] = -by_z[j + 1, j]
            else:
                for r in range(count + 1):
                    by_z[r, j] = p[r] * ((r == j) - p[j])
        for category in range(len(gives)):
            own, any_region = 0.0, False
            for i in range(size):
                slope[i] = 0.0
            for r in range(len(gives)):
                if gives[r] == category:
                    own, any_region = own + p[r], True
                    for j in range(count):
                        for i in range(size):
                            slope[i] += by_z[r, j] * design[t, j, i]
            weight = (1 - lapse) / (floor + (1 - lapse) * max(own, 0.0))
            for i in range(size if any_region else 0):
                system[size, i] += weight * slope[i] * (category == chosen[t])
                for k in range(i + 1):
                    system[i, k] += (1 - lapse) * weight * slope[i] * slope[k]


@kernel
def climb(
    design: Floats,
    link: int,
    gives: Integers,
    chosen: Integers,
    lapse: float,
    floor: float,
    point: Floats,
    low: Floats,
    high: Floats,
    system: Floats,
) -> float:
    """Move `point` to the nearest optimum, and return its log likelihood."""
    tried, work, damping = np.empty((1, len(point))), np.empty_like(system), 100.0
    for i in range(len(point)):
        tried[0, i] = point[i]
    total = scores(design, link, gives, chosen, lapse, floor, tried)[0]
    for _ in range(_MOST_STEPS):
        _survey(design, link, gives, chosen, lapse, floor, point, system)
        gained = expected = 0.0
        while not gained > 0 and damping < 1e12:
            for i in range(len(point)):
                tried[0, i] = point[i]
            expected = damped_step(system, tried[0], low, high, damping, work)
            if 0 <= expected < _NEGLIGIBLE and damping < 1:
                break
            gained = scores(design, link, gives, chosen, lapse, floor, tried)[0] - total
            damping = max(damping / 8, 1e-2) if gained > expected / 2 > 0 else damping * 6 + 1
        if not gained > 0:
            break
        total += gained
        for i in range(len(point)):
            point[i] = tried[0, i]
        if max(gained, expected) < _NEGLIGIBLE:
            break
    return total
