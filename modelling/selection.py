"""Random-effects model selection: people may differ in which model describes them.

The variational method of Stephan et al. (2009), protected as in Rigoux et al. (2014).
"""

from typing import NamedTuple

import numpy as np
import scipy

from study.arrays import Floats


class Selection(NamedTuple):
    counts: Floats  # of the Dirichlet posterior over the models' frequencies
    exceedance: Floats  # the probability that each is the most frequent
    omnibus_risk: float  # the probability that all are equally frequent

    @property
    def frequency(self) -> Floats:
        return self.counts / self.counts.sum()

    @property
    def protected_exceedance(self) -> Floats:
        return (1 - self.omnibus_risk) * self.exceedance + self.omnibus_risk / len(self.counts)


def select(log_evidence: Floats, prior_count: float = 1.0) -> Selection:
    """`log_evidence` is (people, models)."""
    people, models = log_evidence.shape
    log_evidence = log_evidence - log_evidence.max(axis=1, keepdims=True)
    prior = np.full(models, prior_count)
    counts = prior + people / models
    for _ in range(100_000):
        assigned = scipy.special.softmax(log_evidence + scipy.special.digamma(counts), axis=1)
        before, counts = counts, prior + assigned.sum(axis=0)
        if np.abs(counts - before).max() < 1e-9:
            break
    # The free energy, in which the terms in E[log frequency] cancel at this optimum.
    frequencies_differ = (
        (assigned * log_evidence + scipy.special.entr(assigned)).sum()
        + _log_beta(counts)
        - _log_beta(prior)
    )
    frequencies_equal = (scipy.special.logsumexp(log_evidence, axis=1) - np.log(models)).sum()
    risk = float(scipy.special.expit(frequencies_equal - frequencies_differ))
    return Selection(counts, exceedance(counts), risk)


def exceedance(counts: Floats) -> Floats:
    """A Dirichlet is independent gammas, normalised, so the largest gamma is the most frequent.

    Integrating over each gamma's quantiles stays accurate however narrow it is.
    """

    def others_below(quantile: float) -> Floats:
        own = scipy.special.gammaincinv(counts, quantile)
        below = scipy.special.gammainc(counts, own[:, None])
        np.fill_diagonal(below, 1)
        return below.prod(axis=1)

    found = (
        scipy.integrate.quad_vec(others_below, 0, 1, epsabs=1e-9)[0] if counts[1:].size else counts
    )
    return found / found.sum()


def _log_beta(counts: Floats) -> float:
    return scipy.special.gammaln(counts).sum() - scipy.special.gammaln(counts.sum())
