"""Linear algebra for matrices so small that a call to a library would cost more than the sums.

A `root` is the lower Cholesky factor L of a precision, with reciprocals on its diagonal.
"""

import math

from modelling.compiling import helper
from study.arrays import Floats

TAILS = 6  # the degrees of freedom of the t distributions that proposals come from


@helper
def factor(matrix: Floats) -> float:
    """Turn a precision into its root, and return the log of the volume that `colour` gives."""
    volume = 1.0
    for j in range(len(matrix)):
        for i in range(j, len(matrix)):
            rest = matrix[i, j]
            for k in range(j):
                rest -= matrix[i, k] * matrix[j, k]
            matrix[i, j] = 1 / math.sqrt(rest) if i == j else rest * matrix[j, j]
        volume *= matrix[j, j]
    return math.log(volume)


@helper
def forward(root: Floats, x: Floats) -> None:
    """x ← L⁻¹ x"""
    for i in range(len(x)):
        rest = x[i]
        for k in range(i):
            rest -= root[i, k] * x[k]
        x[i] = rest * root[i, i]


@helper
def colour(root: Floats, offset: Floats, white: Floats, x: Floats) -> None:
    """x ← L⁻ᵀ (offset + white), which is Gaussian with this precision if `white` is standard."""
    for i in range(len(x) - 1, -1, -1):
        rest = offset[i] + white[i]
        for k in range(i + 1, len(x)):
            rest -= root[k, i] * x[k]
        x[i] = rest * root[i, i]


@helper
def whiten(root: Floats, offset: Floats, x: Floats, white: Floats) -> None:
    """The inverse of `colour`."""
    for i in range(len(x)):
        total = x[i] / root[i, i] - offset[i]
        for k in range(i + 1, len(x)):
            total += root[k, i] * x[k]
        white[i] = total


@helper
def log_gaussian(x: Floats, mean: Floats, precision: Floats) -> float:
    """Without its constant."""
    total = 0.0
    for i in range(len(x)):
        row = precision[i, i] * (x[i] - mean[i]) / 2
        for k in range(i):
            row += precision[i, k] * (x[k] - mean[k])
        total -= row * (x[i] - mean[i])
    return total


@helper
def squared(x: Floats) -> float:
    total = 0.0
    for i in range(len(x)):
        total += x[i] * x[i]
    return total


@helper
def log_t(white: Floats) -> float:
    """The standard t distribution's log density, without its constant."""
    return -(TAILS + len(white)) / 2 * math.log(1 + squared(white) / TAILS)


@helper
def frame(
    curvature: Floats, shift: Floats, precision: Floats, mean: Floats, root: Floats, offset: Floats
) -> float:
    """Fill `root` and `offset` for a guide's likelihood times a Gaussian, as `factor` does."""
    for i in range(len(mean)):
        pull = shift[i]
        for k in range(len(mean)):
            root[i, k] = curvature[i, k] + precision[i, k]
            pull += precision[i, k] * mean[k]
        offset[i] = pull
    volume = factor(root)
    forward(root, offset)
    return volume
