"""Approximations that steer the sampler. They change its speed, and never its result."""

from typing import NamedTuple

import numpy as np

from modelling.inference.hierarchy import Hierarchy
from study.arrays import Floats, Mask

_POINTS = 128  # that are remembered of each person
_FRESH = 0.1
_TRAIL = 48  # points of each person, from each round of warm-up
_OUTPOSTS = 8  # of the `_POINTS`, which come from the trail
_SLOW = 0.8  # Axes that are slower than this share of them are moved in full,
_FAR_SLOWER = 3.0  # unless another is over this many times as slow.
_QUICK = 3.0  # If no axis is slower than this, it is people who hold the group back.
_SELDOM = 4
_WIDER = 0.2  # A slow axis's SD is underestimated, and chains stick beyond a frame that is narrow.


class Guide(NamedTuple):
    # A person's log likelihood is roughly shift·x − xᵀ precision x / 2.
    precision: Floats  # (people, size, size)
    shift: Floats
    # The group's posterior is roughly this Gaussian, in the form that `steps.algebra` takes.
    root: Floats
    offset: Floats
    reach: Floats  # how far each of its axes is moved, relative to the others
    every: int  # The group and its people move together once in this many draws.
    # Some people have two modes, so they are also offered points near those of any chain so far.
    visited: Floats  # (people, size, points), straightened and multiplied by `unmixing`
    unmixing: Floats  # (people, size, size): it makes the scatter around a point standard
    fresh: float  # This share of those offers are drawn from the group instead, to find new modes.
    trail: Floats  # (people, points, size + 1): where they were in warm-up, and the log likelihood

    def log_likelihoods(self, x: Floats) -> Floats:
        """Of (..., people, size)."""
        return ((self.shift - (self.precision @ x[..., None])[..., 0] / 2) * x).sum(axis=-1)


def first_guide(people: int, size: int, group: Floats) -> Guide:
    flat = np.zeros((people, size, size)), np.zeros((people, size))
    frame = _frame(group, np.eye(len(group)) / 100)
    visited, trail = np.zeros((people, size, 0)), np.zeros((people, 0, size + 1))
    return Guide(*flat, *frame, np.ones(len(group)), 1, visited, flat[0], 1.0, trail)


def _frame(centre: Floats, covariance: Floats) -> tuple[Floats, Floats]:
    root = np.linalg.cholesky(np.linalg.inv(covariance))
    offset = centre @ root
    np.fill_diagonal(root, 1 / np.diag(root))
    return root, offset


def improved(guide: Guide, tried: Floats) -> Guide:
    """From the `Stretch.tried` of every chain in a round of warm-up."""
    people, columns = tried.shape[-2:]
    # The start of a round may still be on its way to where the posterior lies.
    guide = refitted(guide, tried[:, tried.shape[1] // 4 :].reshape(-1, people, columns))
    held = tried[:, :, 0].reshape(-1, people, columns)
    held = held[:: max(len(held) // _TRAIL, 1), :, :-1].swapaxes(0, 1)
    trail = np.ascontiguousarray(np.concatenate([guide.trail, held], axis=1))
    return guide._replace(trail=trail)


def refitted(guide: Guide, tried: Floats) -> Guide:
    """From (points, people, size + 2): each point, its log likelihood and its weight."""
    each = zip(guide.precision, guide.shift, tried.swapaxes(0, 1), strict=True)
    fitted = [_quadratic(precision, shift, own.astype(float)) for precision, shift, own in each]
    precision, shift = map(np.array, zip(*fitted, strict=True))
    return guide._replace(precision=precision, shift=shift)


def framed(guide: Guide, jumps: Floats, groups: Floats) -> Guide:
    """From those of `Stretch`, for every chain."""
    jumps, groups = np.concatenate(jumps), np.concatenate(groups)
    covariance = np.atleast_2d(np.cov(groups.T))
    trust = len(groups) / (len(groups) + 20 * len(covariance))
    covariance = trust * covariance + (1 - trust) * np.diag(np.diag(covariance) + 1e-12)
    # The third move's errors add up over the axes, so it is spent where the first does least.
    slowness = np.diag(covariance) / (np.mean(jumps**2, axis=0) + 1e-300)
    in_full = max(np.quantile(slowness, _SLOW), slowness.max() / _FAR_SLOWER)
    reach = np.minimum(slowness / in_full, 1)
    wider = 1 + _WIDER * reach**2
    root, offset = _frame(groups.mean(axis=0), covariance * np.outer(wider, wider))
    every = _SELDOM if slowness.max() < _QUICK else 1
    return guide._replace(root=root, offset=offset, reach=reach, every=every)


def revisited(guide: Guide, hierarchy: Hierarchy, latents: Floats, group: Floats) -> Guide:
    """With points from all along (chains, draws, people, size).

    The more values a person has, the less a few points describe. So they are then blurred more, and
    drawn in to make up for it, until the mixture is little more than one Gaussian.

    Every chain may have passed through a lesser mode and left it for good. So a few of the points
    are the farthest of the trail's that are still plausible under this group.
    """
    pooled, size = latents.reshape(-1, *latents.shape[2:]), latents.shape[-1]
    own = hierarchy.straightened(pooled[:: max(len(pooled) // 512, 1)].swapaxes(0, 1))
    centre = own.mean(axis=1, keepdims=True)
    covariance = (own - centre).mT @ (own - centre) / own.shape[1]
    covariance += np.eye(size) * (covariance * 2 * size / own.shape[1] + 1e-10)
    blur = _POINTS ** (-1 / size)
    blur = min(max(1.6 * blur, 0.3), 0.9)
    unmixing = np.linalg.inv(np.linalg.cholesky(covariance)) / blur
    picked = own[:, ((np.arange(_POINTS) + 0.5) * own.shape[1] / _POINTS).astype(int)]
    picked = centre + (picked - centre) * min(np.sqrt(1.05 - blur**2), 1)
    if guide.trail.size:
        trail = hierarchy.straightened(guide.trail[..., :-1])
        far = (((trail - centre) @ unmixing.mT) ** 2).sum(axis=-1)
        farthest = (far * _is_plausible(guide.trail, hierarchy, group)).argsort()[:, -_OUTPOSTS:]
        picked[:, :: _POINTS // _OUTPOSTS] = np.take_along_axis(trail, farthest[..., None], axis=1)
    return guide._replace(visited=(unmixing @ picked.mT).copy(), unmixing=unmixing, fresh=_FRESH)


def _is_plausible(trail: Floats, hierarchy: Hierarchy, group: Floats) -> Mask:
    """Whether each point's density is near enough the best one's for it to lie in a mode."""
    apart = trail[..., :-1] - hierarchy.means(group)[:, None]
    logs = trail[..., -1] - (apart @ np.linalg.inv(hierarchy.covariance(group)) * apart).sum(-1) / 2
    return logs > logs.max(axis=1, keepdims=True) - apart.shape[-1] - 5


def _quadratic(precision: Floats, shift: Floats, tried: Floats) -> tuple[Floats, Floats]:
    """Corrects the last approximation by a ridge regression of its errors, and keeps it concave."""
    tried = tried[(tried[:, -1] > 1e-3) & np.isfinite(tried[:, -2])]
    if not len(tried):
        return precision, shift
    x, logs, weights, size = tried[:, :-2], tried[:, -2], tried[:, -1], len(shift)
    centre = weights @ x / weights.sum()
    sds = np.sqrt(weights @ (x - centre) ** 2 / weights.sum()) + 1e-6
    z, (i, j) = (x - centre) / sds, np.triu_indices(size)
    errors = logs - x @ shift + ((x @ precision) * x).sum(axis=1) / 2
    errors -= weights @ errors / weights.sum()
    features = np.column_stack([np.ones(len(z)), z, z[:, i] * z[:, j]])
    weighted = features.T * weights
    found = np.linalg.solve(weighted @ features + np.eye(len(weighted)), weighted @ errors)
    curved = np.zeros((size, size))
    curved[i, j] = found[1 + size :]
    slope = shift - precision @ centre + found[1 : 1 + size] / sds
    scales, axes = np.linalg.eigh(precision * np.outer(sds, sds) - curved - curved.T)
    precision = (axes * np.maximum(scales, 0) @ axes.T) / np.outer(sds, sds)
    return precision, slope + precision @ centre
