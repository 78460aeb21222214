"""The group's distribution of parameters, and its priors.

A parameter is on the unbounded scale: the logit of its share of its range, or of its log range. In
each of a person's cells it is the formula's prediction, plus that person's deviation, with SD
`spread`. If it has several cells, each has a further deviation of its own, with SD `spread_within`.

A person's cells are rotated into their mean and contrasts, which are then independent. These are
the person's `latent` values. A `group` is the coefficients, and then the square roots of the
spreads, on which scale a spread near 0 is as easily moved as a large one.

If people's deviations may correlate between parameters, the group ends with the inverse tanh of
their partial correlations, each given the parameters before. Any values of these make a valid
matrix, and independent beta priors on them make it LKJ (Lewandowski, Kurowicka and Joe, 2009).
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.linalg import block_diag, helmert
from scipy.special import expit, logit

from modelling.inference.effects import Design
from modelling.inference.settings import InferenceSettings, OwnPrior
from modelling.parameters import Parameter
from study.arrays import Floats, Integers, Mask
from study.errors import InputError


def natural(parameter: Parameter, unbounded: Floats) -> Floats:
    share, low, high = expit(unbounded), parameter.low, parameter.high
    return low * (high / low) ** share if parameter.log else low + (high - low) * share


def scale_of(parameter: Parameter) -> str:
    """The inverse of `natural`, as a formula in the parameter's value x."""
    low, high = parameter.low, parameter.high
    if parameter.log:
        return f"logit(log(x / {low:g}) / log({high:g} / {low:g}))"
    shifted = f"(x {'-' if low > 0 else '+'} {abs(low):g})" if low else "x"
    return f"logit({shifted} / {high - low:g})"


def priors_of(designs: Mapping[Parameter, Design], settings: InferenceSettings) -> pd.DataFrame:
    """A row for each entry of a `group`. `centre` and `sd` are on the unbounded scale."""
    coefficients, spreads = [], []
    for p, design in designs.items():
        own = settings.priors.get(p.name, OwnPrior()).model_dump(exclude_none=True)
        prior = {"mean": p.typical} | settings.prior.model_dump() | own
        if not p.low < prior["mean"] < p.high:
            raise InputError(f"--set priors.{p.name}.mean: use between {p.low:g} and {p.high:g}.")
        centre = logit(p.to_unit(prior["mean"]))
        coefficients.append((p.name, "mean", "normal", centre, prior["mean_sd"]))
        coefficients += [
            (p.name, term, "normal", 0.0, prior["effect_sd"] / scale)
            for term, scale in zip(design.terms[1:], design.scales[1:], strict=True)
        ]
        for term in ("spread", "spread_within")[: 1 + design.within]:
            spreads.append((p.name, term, "half-normal", 0.0, prior["spread_sd"]))
    names, shape = [p.name for p in designs], settings.prior.correlation_shape
    # This is the SD of each correlation, on its own scale.
    lkj = f"LKJ({shape:g})", 0.0, (2 * shape + len(names) - 1) ** -0.5
    pairs = zip(*np.tril_indices(len(names) if settings.correlations else 0, -1), strict=True)
    correlations = [(names[b], f"correlation with {names[a]}", *lkj) for a, b in pairs]
    columns = ["parameter", "term", "distribution", "centre", "sd"]
    return pd.DataFrame(coefficients + spreads + correlations, columns=columns)


class Hierarchy(NamedTuple):
    """Its methods take any number of groups at once. `steps.group` has them compiled."""

    predictors: Floats  # (people, latent values, coefficients)
    spans: Integers  # (coefficients, 2): where the latent values of its parameter begin and end
    products: Floats  # (cells, coefficients, coefficients): of the predictors, summed over people
    rotation: Floats  # latent @ rotation gives the value in each cell of each parameter in turn
    is_log: Mask  # for each of those values
    loadings: Floats  # loadings @ spreads² gives the latent values' variances
    centres: Floats  # of the priors of the coefficients and the spreads, as are `sds`
    sds: Floats
    paired: Integers  # for each parameter that correlates, its first latent value and its spread
    shapes: Floats  # of the partial correlations' priors

    @classmethod
    def of(
        cls, of: Mapping[Parameter, Design], priors: pd.DataFrame, settings: InferenceSettings
    ) -> "Hierarchy":
        designs = [*of.values()]
        sizes = np.array([design.matrix.shape[1] for design in designs])
        rotations = [helmert(size, full=True) for size in sizes]
        blocks = [
            np.column_stack([size * np.eye(size)[0], np.ones(size)])[:, : 1 + (size > 1)]
            for size in sizes
        ]
        rotated = [each @ design.matrix for each, design in zip(rotations, designs, strict=True)]
        ends, terms = np.cumsum(sizes), [len(design.terms) for design in designs]
        spans = np.column_stack([ends - sizes, ends]).repeat(terms, axis=0)
        stacked = np.dstack(
            [np.pad(x, [(0, 0), (0, max(sizes) - len(x[0])), (0, 0)]) for x in rotated]
        )
        predictors = np.zeros((len(stacked), ends[-1], len(spans)))
        for c, (begin, end) in enumerate(spans):
            predictors[:, begin:end, c] = stacked[:, : end - begin, c]
        products = np.einsum("ikc,ikd->kcd", stacked, stacked, order="C")
        loadings = block_diag(*blocks)
        count = len(designs) if settings.correlations else 0
        paired = np.column_stack([ends - sizes, loadings[ends - sizes].argmax(axis=1)])[:count]
        shapes = settings.prior.correlation_shape + (count - 2 - np.tril_indices(count, -1)[1]) / 2
        centres, sds = priors[["centre", "sd"]].to_numpy()[: len(priors) - len(shapes)].T.copy()
        scales = block_diag(*rotations), np.repeat([p.log for p in of], sizes)
        return cls(predictors, spans, products, *scales, loadings, centres, sds, paired, shapes)

    def means(self, groups: Floats, who: int | slice = slice(None)) -> Floats:
        """Of the latent values of one person, or of everyone under one group."""
        return np.inner(groups[..., : len(self.spans)], self.predictors[who])

    def covariance(self, groups: Floats) -> Floats:
        """Of anyone's latent values."""
        squares, (j, s) = groups[..., len(self.spans) : len(self.sds)] ** 4, self.paired.T
        covariance = np.eye(len(self.loadings)) * (squares @ self.loadings.T)[..., None]
        sds = np.sqrt(self.loadings[j, s] * squares[..., s])
        shared = (self._correlations(groups) - np.eye(len(j))) * sds[..., None] * sds[..., None, :]
        covariance[..., j[:, None], j] += shared
        return covariance

    def _correlations(self, groups: Floats) -> Floats:
        count = len(self.paired)
        partial = np.zeros((*groups.shape[:-1], count, count)) + np.eye(count)
        partial[..., *np.tril_indices(count, -1)] = np.tanh(groups[..., len(self.sds) :])
        root = partial.copy()
        root[..., 1:] *= np.sqrt(np.cumprod(1 - partial**2, axis=-1))[..., :-1]
        return root @ root.mT

    def plain(self, groups: Floats) -> Floats:
        """With the spreads and the correlations themselves."""
        coefficients, roots, _ = np.split(groups, [len(self.spans), len(self.sds)], axis=-1)
        correlations = self._correlations(groups)[..., *np.tril_indices(len(self.paired), -1)]
        return np.concatenate([coefficients, roots**2, correlations], axis=-1)

    def straightened(self, latents: Floats) -> Floats:
        """In effect, the logs of the parameters in each cell.

        Choices often fix only a product, as of a rate and an inverse temperature. That ridge is
        straight here, while on the unbounded scale it bends, and runs on without end.
        """
        shares = expit(latents @ self.rotation)
        return np.where(self.is_log, shares, np.log(shares))

    def start(self, rng: np.random.Generator) -> Floats:
        """Scattered, but where the choices can still pull a chain in."""
        count, sds = len(self.spans), np.minimum(self.sds, 1)
        coefficients = rng.normal(self.centres[:count], sds[:count] / 2)
        roots = np.sqrt(sds[count:] * rng.uniform(0.4, 1.2, len(sds) - count))
        return np.concatenate([coefficients, roots, rng.normal(0, 0.2, len(self.shapes))])
