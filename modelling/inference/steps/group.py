"""What a group implies for its people, and its move with them held. `Hierarchy` has the model."""

import math
from typing import Any

import numpy as np

from modelling.compiling import helper, kernel
from modelling.inference.steps.algebra import colour, factor, forward
from study.arrays import Floats

SWEEPS = 4  # over the spreads and correlations, in each move


@helper
def fill_means(hierarchy: Any, group: Floats, means: Floats) -> None:
    for person in range(len(means)):
        for j in range(means.shape[1]):
            means[person, j] = 0.0
        for c in range(len(hierarchy.spans)):
            for j in range(hierarchy.spans[c, 0], hierarchy.spans[c, 1]):
                means[person, j] += hierarchy.predictors[person, j, c] * group[c]


@helper
def fill_precision(hierarchy: Any, group: Floats, precision: Floats, work: Floats) -> float:
    """Of a person's latent values. It returns half the log of the determinant."""
    loadings, paired, first = hierarchy.loadings, hierarchy.paired, len(hierarchy.spans)
    for j in range(len(precision)):
        variance = 0.0
        for s in range(loadings.shape[1]):
            spread = group[first + s] * group[first + s]
            variance += loadings[j, s] * spread * spread
        for k in range(len(precision)):
            precision[j, k] = 0.0
        precision[j, j] = 1 / variance
    # Each row of `loads` is a parameter's spread, split between independent sources.
    loads, block, inverse, place = work[0], work[1], work[2], len(hierarchy.sds)
    for a in range(len(paired)):
        j, s = paired[a, 0], paired[a, 1]
        left = math.sqrt(loadings[j, s]) * group[first + s] * group[first + s]
        for b in range(a):
            partial = math.tanh(group[place])
            loads[a, b], left = left * partial, left * math.sqrt(1 - partial * partial)
            place += 1
        loads[a, a], block[a, a] = left, 1 / precision[j, j]
        precision[j, j] = 1.0
        for b in range(a):
            block[a, b] = 0.0
            for k in range(b + 1):
                block[a, b] += loads[a, k] * loads[b, k]
    log = factor(block)
    for j in range(len(precision)):
        log += math.log(precision[j, j]) / 2
    for a in range(len(paired)):
        for k in range(len(paired)):
            inverse[a, k] = 1.0 if k == a else 0.0
        forward(block, inverse[a])
        for b in range(a + 1):
            total = 0.0
            for k in range(a, len(paired)):
                total += inverse[a, k] * inverse[b, k]
            precision[paired[a, 0], paired[b, 0]] = precision[paired[b, 0], paired[a, 0]] = total
    return log


@helper
def log_prior(hierarchy: Any, group: Floats) -> float:
    """Up to a constant, and as a density of the group as it is kept."""
    total, count = 0.0, len(hierarchy.sds)
    for c in range(count):
        x = group[c]
        if c >= len(hierarchy.spans):
            if x <= 0:
                return -math.inf
            total, x = total + math.log(x), x * x
        z = (x - hierarchy.centres[c]) / hierarchy.sds[c]
        total -= z * z / 2
    for c in range(count, len(group)):
        total -= 2 * hierarchy.shapes[c - count] * math.log(math.cosh(group[c]))
    return total


@kernel
def move_group(
    hierarchy: Any, group: Floats, latent: Floats, normal: Floats, uniform: Floats
) -> None:
    """The coefficients are drawn exactly. The rest take Metropolis steps of very different lengths.

    The noise is (1 + 2 × SWEEPS, group) and (SWEEPS, group).
    """
    (people, size), spans, count = latent.shape, hierarchy.spans, len(hierarchy.spans)
    work = np.empty((3, len(hierarchy.paired), len(hierarchy.paired)))
    precision, root, pull = np.empty((size, size)), np.empty((count, count)), np.empty(count)
    fill_precision(hierarchy, group, precision, work)
    for c in range(count):
        pull[c] = hierarchy.centres[c] / (hierarchy.sds[c] * hierarchy.sds[c])
        for j in range(spans[c, 0], spans[c, 1]):
            for k in range(size):
                if precision[j, k]:
                    total = 0.0
                    for person in range(people):
                        total += hierarchy.predictors[person, j, c] * latent[person, k]
                    pull[c] += precision[j, k] * total
        for d in range(c + 1):
            root[c, d] = 1 / (hierarchy.sds[c] * hierarchy.sds[c]) if c == d else 0.0
            for k in range(min(spans[c, 1] - spans[c, 0], spans[d, 1] - spans[d, 0])):
                weight = precision[spans[c, 0] + k, spans[d, 0] + k]
                root[c, d] += weight * hierarchy.products[k, c, d]
    factor(root)
    forward(root, pull)
    colour(root, pull, normal[0], group[:count])

    means, scatter = np.empty((people, size)), np.empty((size, size))
    fill_means(hierarchy, group, means)
    for j in range(size):
        for k in range(j + 1):
            total = 0.0
            for i in range(people):
                total += (latent[i, j] - means[i, j]) * (latent[i, k] - means[i, k])
            scatter[j, k] = total / 2 if j == k else total
    now, moving = 0.0, len(group) - count
    for step in range(-1, SWEEPS * moving):  # The first only scores the group as it is.
        sweep, c = max(step, 0) // moving, count + step % moving
        length = min(1.7 * math.exp(normal[1 + sweep, c]) / math.sqrt(people), 3.0)
        change, old = length * normal[1 + SWEEPS + sweep, c] if step >= 0 else 0.0, group[c]
        is_spread = c < len(hierarchy.sds)
        group[c] = old * math.exp(change / 2) if is_spread else old + change
        new = people * fill_precision(hierarchy, group, precision, work)
        new += log_prior(hierarchy, group)
        for j in range(size):
            for k in range(j + 1):
                new -= precision[j, k] * scatter[j, k]
        if step < 0 or uniform[sweep, c] < math.exp(new - now + (change / 2 if is_spread else 0)):
            now = new
        else:
            group[c] = old
