"""The group moves, and takes its people with it."""

import math
from typing import Any

import numpy as np

from modelling.compiling import kernel
from modelling.inference.steps.algebra import (
    TAILS,
    colour,
    frame,
    log_gaussian,
    log_t,
    squared,
    whiten,
)
from modelling.inference.steps.group import fill_means, fill_precision, log_prior
from study.arrays import Floats


@kernel
def offer_groups(
    guide: Any, state: Any, normal: Floats, wide: float, groups: Floats, weights: Floats
) -> None:
    """Fill `groups` with the present one and others, and `weights` with −log t of each.

    One Crank–Nicolson step leads to a hub, and another from there to each proposal. Any of them
    could then have been the start, so one can be picked by the weights alone.
    """
    size = len(state.group)
    white, hub = np.empty(size), np.empty(size)
    whiten(guide.root, guide.offset, state.group, white)
    scale = math.sqrt((TAILS + squared(white)) / wide)
    length = state.steps[-1] * math.exp(0.4 * normal[0, size])
    for n in range(len(groups)):
        for j in range(size):
            share = min(length * guide.reach[j], 1.0)
            kept = math.sqrt(1 - share * share)  # over both steps
            noise = math.sqrt(1 - kept) * scale * normal[n, j]
            if n:
                white[j] = math.sqrt(kept) * hub[j] + noise
            else:
                hub[j], groups[0, j] = math.sqrt(kept) * white[j] + noise, state.group[j]
        if n:
            colour(guide.root, guide.offset, white, groups[n])
        weights[n] = -log_t(white)


@kernel
def carry(
    hierarchy: Any, guide: Any, latent: Floats, groups: Floats, points: Floats, weights: Floats
) -> None:
    """Fill `points` with where people go, as the group goes from the first to each of the others.

    Everyone keeps their place in their own approximate posterior. `weights` gains the log density
    of each group and its people's places, but for the likelihood.
    """
    people, size = latent.shape
    work = np.empty((3, len(hierarchy.paired), len(hierarchy.paired)))
    precision, root, offset = np.empty((size, size)), np.empty((size, size)), np.empty(size)
    means, white = np.empty((people, size)), np.empty((people, size))
    for n in range(len(groups)):
        total = log_prior(hierarchy, groups[n])
        group = groups[n] if total > -math.inf else groups[0]
        total += people * fill_precision(hierarchy, group, precision, work)
        fill_means(hierarchy, group, means)
        for i in range(people):
            total += frame(guide.precision[i], guide.shift[i], precision, means[i], root, offset)
            x = points[n - 1, i] if n else latent[i]
            if n:
                colour(root, offset, white[i], x)
            else:
                whiten(root, offset, x, white[i])
            total += log_gaussian(x, means[i], precision)
        weights[n] += total
