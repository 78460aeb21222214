"""One person's likelihood given the group alone, with their own parameters integrated out.

It is estimated by importance sampling. The chain's own draw of the person is one of the samples,
which makes the estimate's reciprocal unbiased, and keeps a bridge between two posteriors exact.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy.special import gammaln

from modelling.inference.chains import Chains, spaced
from modelling.inference.guide import Guide
from modelling.inference.likelihood import GroupLikelihood
from modelling.inference.model import Model
from modelling.inference.steps.algebra import TAILS
from study.arrays import Floats

_SAMPLES = 8  # and twice as many for someone with over five values
_FROM_THE_GROUP = 0.25  # This share of the samples bounds the weights where the guide is poor.


class Groups(NamedTuple):
    """Some draws of the posterior, from all along every chain, one after another."""

    chains: int
    groups: Floats
    latents: Floats
    precisions: Floats  # of anyone's latent values
    roots: Floats  # The covariance is root @ rootᵀ.

    @classmethod
    def of(cls, model: Model, chains: Chains, draws: int) -> "Groups":
        count, length = chains.groups.shape[:2]
        picked = spaced(length, max(draws // count, 8))
        groups, latents = (np.concatenate(x[:, picked]) for x in (chains.groups, chains.latents))
        covariance: Any = model.hierarchy.covariance(groups)
        roots = np.linalg.cholesky(covariance)
        return cls(count, groups, latents, np.linalg.inv(covariance), roots)


class OnePerson(NamedTuple):
    likelihood: GroupLikelihood  # of this person alone
    rotation: Floats
    precision: Floats  # of their guide, as is `shift`
    shift: Floats
    means: Floats  # that each group gives them
    given: Groups  # with their latent values alone

    @classmethod
    def of(cls, model: Model, who: int, given: Groups, guide: Guide) -> "OnePerson":
        return cls(
            replace(model.likelihood, people=[model.likelihood.people[who]]),
            model.hierarchy.rotation,
            guide.precision[who],
            guide.shift[who],
            model.hierarchy.means(given.groups, who),
            given._replace(latents=given.latents[:, who]),
        )


def given_groups(one: OnePerson, powers: tuple[float, ...], rng: np.random.Generator) -> Floats:
    """(powers, chains, draws): the log of the mean of their likelihood, raised to each power."""
    given, means, (draws, size) = one.given, one.means[:, None], one.means.shape
    samples = _SAMPLES if size <= 5 else 2 * _SAMPLES
    root: Any = np.linalg.cholesky(one.precision + given.precisions)
    inverse = np.linalg.inv(root)
    centre = (one.shift + means @ given.precisions) @ inverse.mT @ inverse
    white = rng.standard_normal((draws, samples, size))
    stretched = white * np.sqrt(TAILS / rng.chisquare(TAILS, (draws, samples, 1)))
    from_the_group = rng.random((draws, samples, 1)) < _FROM_THE_GROUP
    latent = np.where(from_the_group, means + white @ given.roots.mT, centre + stretched @ inverse)
    latent[:, 0] = given.latents

    apart, white = latent - means, (latent - centre) @ root
    prior = -(_dot(apart @ given.precisions, apart) + size * np.log(2 * np.pi)) / 2
    prior -= _log_determinant(given.roots)
    guided = _log_determinant(root) - (TAILS + size) / 2 * np.log1p(_dot(white, white) / TAILS)
    guided += gammaln((TAILS + size) / 2) - gammaln(TAILS / 2) - size / 2 * np.log(TAILS * np.pi)
    ratios = -np.logaddexp(np.log(_FROM_THE_GROUP), guided - prior + np.log1p(-_FROM_THE_GROUP))
    logs = one.likelihood.log_likelihoods((latent @ one.rotation)[:, :, None])[..., 0]
    # A power of 0 leaves the person out, even where their likelihood is 0.
    weights = np.array([ratios + p * logs if p else ratios for p in powers])
    top = np.maximum(weights.max(axis=-1), -1e300)
    with np.errstate(divide="ignore"):
        found = top + np.log(np.exp(weights - top[..., None]).mean(axis=-1))
    return found.reshape(len(powers), given.chains, -1)


def _dot(one: Floats, other: Floats) -> Floats:
    return np.einsum("...i,...i", one, other)


def _log_determinant(roots: Floats) -> Floats:
    return np.log(np.diagonal(roots, axis1=1, axis2=2)).sum(axis=1, keepdims=True)
