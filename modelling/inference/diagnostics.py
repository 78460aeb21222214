"""Whether chains have mixed, by the measures of Vehtari and colleagues (2021).

They equal ArviZ's, but are worked out for all quantities at once, which is many times quicker.
"""

import numpy as np
import pandas as pd
from scipy import fft
from scipy.special import ndtri

from modelling.inference.settings import InferenceSettings
from study.arrays import Floats

_AT_ONCE = 2**16  # numbers


def diagnosed(draws: Floats, tails: bool = True) -> pd.DataFrame:
    """A row for each quantity of (chains, draws, quantities). A stuck one has an ESS of 0."""
    each = np.moveaxis(draws, -1, 0)
    step = max(_AT_ONCE // each[0].size, 1)
    with np.errstate(all="ignore"):
        found = np.vstack([_measures(each[n : n + step], tails) for n in range(0, len(each), step)])
    found[~np.isfinite(found).all(axis=1) | (np.ptp(draws, axis=1) == 0).any(axis=0)] = 0.0
    found[found[:, 1] == 0, 1] = np.inf
    return pd.DataFrame(found, columns=["ess", "r_hat", "ess_tail"][: found.shape[1]])


def _measures(draws: Floats, tails: bool) -> Floats:
    halves = split(draws)
    scores, middle = _normal_scores(halves)
    folded = _normal_scores(abs(halves - middle))[0]
    columns = [effective_draws(scores), np.maximum(_r_hat(scores), _r_hat(folded))]
    if tails:
        ends = np.quantile(draws, [0.05, 0.95], axis=(1, 2), keepdims=True)
        columns.append(np.minimum(*(effective_draws(1.0 * (halves <= end)) for end in ends)))
    return np.column_stack(columns)


def split(draws: Floats) -> Floats:
    """Each half of a chain becomes a chain, in (quantities, chains, draws)."""
    half = draws.shape[-1] // 2
    return np.concatenate([draws[..., :half], draws[..., -half:]], axis=1, dtype=float)


def _normal_scores(draws: Floats) -> tuple[Floats, Floats]:
    """From the ranks, where ties share their mean. Also the medians."""
    count, flat = draws[0].size, draws.ravel()
    order = draws.reshape(-1, count).argsort(axis=1) + np.arange(0, flat.size, count)[:, None]
    ordered = flat[order]
    firsts = np.flatnonzero(np.diff(ordered, axis=1, prepend=np.nan) != 0)
    ties, scores = np.diff(firsts, append=flat.size), np.empty(flat.size)
    by_half_rank = ndtri((np.arange(2 * count) / 2 + 5 / 8) / (count + 1 / 4))
    scores[order.ravel()] = by_half_rank[2 * (firsts % count) + ties - 1].repeat(ties)
    middle = ordered[:, count // 2 - 1 : count // 2 + 1].mean(axis=1)
    return scores.reshape(draws.shape), middle[:, None, None]


def _r_hat(draws: Floats) -> Floats:
    length, within = draws.shape[-1], draws.var(axis=2, ddof=1).mean(axis=1)
    return np.sqrt(draws.mean(axis=2).var(axis=1, ddof=1) / within + (length - 1) / length)


def effective_draws(draws: Floats) -> Floats:
    """Of each of (quantities, chains, draws), by Geyer's initial monotone sequence."""
    (count, chains, length), means = draws.shape, draws.mean(axis=2, keepdims=True)
    spectrum = fft.rfft(draws - means, padded := fft.next_fast_len(2 * length, real=True))
    power = (spectrum.real**2 + spectrum.imag**2).mean(axis=1)
    covariance = fft.irfft(power, padded)[:, : 2 * max((length - 1) // 2, 1)] / length
    variance = covariance[:, :1] + means.var(axis=1, ddof=1)
    rho = 1 - (covariance[:, :1] * length / (length - 1) - covariance) / np.maximum(
        variance, 1e-300
    )
    rho[:, 0] = 1
    pairs = rho[:, ::2] + rho[:, 1::2]
    ends = np.column_stack([pairs[:, :-1] <= 0, np.ones(count, bool)]).argmax(axis=1)
    kept = np.minimum.accumulate(pairs, axis=1) * (np.arange(pairs.shape[1]) < ends[:, None])
    last, pair = rho[np.arange(count), 2 * ends], pairs[np.arange(count), ends]
    time = 2 * kept.sum(axis=1) - 1 + last * ((last > 0) | (pair >= 0))
    found = chains * length / np.maximum(time, 1 / np.log10(chains * length))
    return np.where(variance[:, 0] > 1e-30, found, chains * length)


def fewest_draws(table: pd.DataFrame) -> float:
    return float(min(table["ess"].min(), table["ess_tail"].min()))


def has_converged(table: pd.DataFrame, settings: InferenceSettings) -> bool:
    return fewest_draws(table) >= settings.effective_draws and table["r_hat"].max() < settings.r_hat
