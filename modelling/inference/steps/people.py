"""Each person's two proposals with the group held, and whether they are taken."""

import math
from typing import Any

import numpy as np

from modelling.compiling import helper, kernel
from modelling.inference.steps.algebra import (
    TAILS,
    colour,
    factor,
    frame,
    log_gaussian,
    log_t,
    squared,
    whiten,
)
from modelling.inference.steps.group import fill_means, fill_precision
from modelling.sbl.engine.lanes import WIDTH, filled, load, total
from study.arrays import Floats

WANTED = 0.3  # the share of proposals that are accepted
NEAR_TAILS = 8
SHORT = 0.4  # the share of steps that are cut short, to find the way back from a long thin tail
# With more values than this, points near those visited are seldom taken. So where the
# t distribution fits well, it makes this share of the second proposals too.
_FEW_VALUES, _GUIDED = 5, 0.7


@helper
def tuned(step: float, chance: float) -> float:
    return min(max(step * math.exp((chance - WANTED) / 4), 0.01), 2.0)


@helper
def _log_near(hierarchy: Any, visited: Floats, unmixing: Floats, x: Floats, white: Floats) -> float:
    """The density of the mixture of t distributions around the points that someone has visited."""
    size, rows, stretch = len(x), visited.shape[1] // WIDTH, 1.0
    tails = NEAR_TAILS + size % 2  # so that the power is a whole number
    for j in range(size):
        unbounded = 0.0
        for k in range(size):
            unbounded += x[k] * hierarchy.rotation[k, j]
        odds = math.exp(-unbounded)
        share = 1 / (1 + odds)
        white[j] = share if hierarchy.is_log[j] else math.log(share)
        stretch *= odds * share * (share if hierarchy.is_log[j] else 1.0)
    for j in range(size - 1, -1, -1):
        white[j] *= unmixing[j, j]
        for k in range(j):
            white[j] += unmixing[j, k] * white[k]
    density = filled(1e-300)
    for row in range(rows):
        spread = filled(1.0 * tails)
        for j in range(size):
            apart = load(visited, j * rows + row) - white[j]
            spread += apart * apart
        base, term, power = 1.0 * tails / spread, filled(1.0), (tails + size) // 2
        while power:
            if power & 1:
                term *= base
            base, power = base * base, power >> 1
        density += term
    return math.log(total(density)) + math.log(stretch)


@helper
def _unstraightened(hierarchy: Any, straight: Floats, x: Floats) -> bool:
    """The inverse of `Hierarchy.straightened`, if these are within the parameters' ranges."""
    for j in range(len(x)):
        share = straight[j] if hierarchy.is_log[j] else math.exp(straight[j])
        if not 0 < share < 1:
            return False
        straight[j] = math.log(share / (1 - share))
    for k in range(len(x)):
        x[k] = 0.0
        for j in range(len(x)):
            x[k] += hierarchy.rotation[k, j] * straight[j]
    return True


@kernel
def offer(
    hierarchy: Any,
    guide: Any,
    state: Any,
    noise: tuple[Floats, ...],
    points: Floats,
    weights: Floats,
) -> None:
    """Fill `points`, (2, people, size), and `weights`, (people, 5).

    The first point is a Crank–Nicolson step, part of the way to a fresh draw from a t distribution
    that fits the person's posterior. Where it fits well, long steps are accepted in any number of
    dimensions. The second owes nothing to where they are, and so can change their mode. It comes
    from the group, from that t distribution, or from near a point that a chain has visited.

    A weight is the log of the group's density over the proposal's. They are of the present point
    and the first under the first proposal, and then of those and the second under the second.
    """
    (normal, uniform, shortened, wide, anew, narrow), (people, size) = noise, state.latent.shape
    work = np.empty((3, len(hierarchy.paired), len(hierarchy.paired)))
    precision, of_group, root = (
        np.empty((size, size)),
        np.empty((size, size)),
        np.empty((size, size)),
    )
    means, offset, white = np.empty((people, size)), np.empty(size), np.empty(size)
    fill_means(hierarchy, state.group, means)
    fill_precision(hierarchy, state.group, precision, work)
    fill_precision(hierarchy, state.group, of_group, work)
    factor(of_group)
    for i in range(people):
        mean, now, first, second = means[i], state.latent[i], points[0, i], points[1, i]
        frame(guide.precision[i], guide.shift[i], precision, mean, root, offset)
        whiten(root, offset, now, white)
        before = log_t(white)
        share = min(state.steps[i] * shortened[i], 1.0)
        kept = math.sqrt(1 - share * share)
        scale = share * math.sqrt((TAILS + squared(white)) / wide[i])
        for j in range(size):
            white[j] = kept * white[j] + scale * normal[i, j]
        colour(root, offset, white, first)
        weights[i, 2] = log_gaussian(now, mean, precision)
        weights[i, 3] = log_gaussian(first, mean, precision)
        weights[i, 0], weights[i, 1] = weights[i, 2] - before, weights[i, 3] - log_t(white)

        if uniform[i, 0] < guide.fresh:
            for j in range(size):
                offset[j] = 0.0
            colour(of_group, offset, normal[i, size:], second)
            for j in range(size):
                second[j] += mean[j]
            weights[i, 2] = weights[i, 3] = weights[i, 4] = 0.0
            continue
        if size > _FEW_VALUES and state.steps[i] >= 1 and uniform[i, 0] > 1 - _GUIDED:
            weights[i, 2], weights[i, 3] = weights[i, 0], weights[i, 1]
            scale = math.sqrt(TAILS / anew[i])
            for j in range(size):
                white[j] = scale * normal[i, size + j]
            colour(root, offset, white, second)
            weights[i, 4] = log_gaussian(second, mean, precision) - log_t(white)
            continue
        visited, unmixing = guide.visited[i], guide.unmixing[i]
        near = int(uniform[i, 1] * visited.shape[1])
        scale = math.sqrt((NEAR_TAILS + size % 2) / narrow[i])
        for j in range(size):
            rest = visited[j, near] + scale * normal[i, size + j]
            for k in range(j):
                rest -= unmixing[j, k] * white[k]
            white[j] = rest / unmixing[j, j]
        if _unstraightened(hierarchy, white, second):
            weights[i, 2] -= _log_near(hierarchy, visited, unmixing, now, white)
            weights[i, 3] -= _log_near(hierarchy, visited, unmixing, first, white)
            weights[i, 4] = log_gaussian(second, mean, precision)
            weights[i, 4] -= _log_near(hierarchy, visited, unmixing, second, white)
        else:
            weights[i, 4] = -math.inf
            for j in range(size):
                second[j] = now[j]


@kernel
def settle(
    state: Any, points: Floats, logs: Floats, weights: Floats, uniform: Floats, tried: Floats
) -> None:
    """Two Metropolis–Hastings steps, one after the other.

    In warm-up, the steps are tuned, and `tried` is (3, people, size + 2). It gets the old point and
    the two new ones, each with its log likelihood and how much it counts.
    """
    people, size = state.latent.shape
    for i in range(people):
        now, at = state.logs[i], -1
        first = math.exp(min(logs[0, i] + weights[i, 1] - now - weights[i, 0], 0.0))
        if uniform[i, 2] < first:
            now, at = logs[0, i], 0
        second = math.exp(min(logs[1, i] + weights[i, 4] - now - weights[i, 3 + at], 0.0))
        if uniform[i, 3] < second:
            now, at = logs[1, i], 1
        if len(tried):
            if uniform[i, 4] > SHORT:
                state.steps[i] = tuned(state.steps[i], first)
            for j in range(size):
                tried[0, i, j] = state.latent[i, j]
                tried[1, i, j], tried[2, i, j] = points[0, i, j], points[1, i, j]
            tried[0, i, size], tried[0, i, size + 1] = state.logs[i], (1 - first) * (2 - second)
            tried[1, i, size], tried[1, i, size + 1] = logs[0, i], first * (2 - second)
            tried[2, i, size], tried[2, i, size + 1] = logs[1, i], second
        if at >= 0:
            state.logs[i] = now
            for j in range(size):
                state.latent[i, j] = points[at, i, j]
