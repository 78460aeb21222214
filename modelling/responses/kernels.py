"""The logistic rule, compiled. Its plain equations are in `logistic`.

`rule` is [inverse temperature, bias]. `sign` is +1 where option 1 was chosen, −1 for option 2 and 0
for a miss. Only the trials in `scored` count.
"""

import math

import numpy as np

from modelling.compiling import PerTrial, at, decay, inlined, kernel
from modelling.sbl.engine.functions import sigmoid
from modelling.sbl.engine.lanes import WIDTH, filled, load, logarithm, store
from study.arrays import Floats, Integers, Mask

_SAFE_PRODUCT = 32  # This many probabilities cannot underflow, even at the smallest lapse.


@inlined
def quick_with_lapses(drive: float, lapse: float) -> float:
    """`with_lapses` within 10⁻¹³, for a loop that is to run on several trials at once."""
    odds = decay(abs(drive))
    return lapse / 2 + (1 - lapse) * (1.0 if drive > 0 else odds) / (1 + odds)


@kernel
def log_mean_likelihood(
    values: Floats, sign: Floats, beta: PerTrial, bias: PerTrial, lapse: float
) -> float:
    """Over the copies. If β is NaN, the values are already probabilities of choosing."""
    chosen, logs = np.empty(len(sign)), np.zeros(len(values))
    for copy in range(len(values)):
        own, improper = values[copy], 0
        for t in range(len(sign)):
            improper += not abs(own[t] - 0.5) <= 0.5 + 1e-9
        if improper:
            return -math.inf
        if math.isnan(at(beta, 0)):
            for t in range(len(sign)):
                p = min(max(0.5 + sign[t] * (own[t] - 0.5), lapse / 2), 1 - lapse / 2)
                chosen[t] = p if sign[t] else 1.0
        else:
            for t in range(len(sign)):
                drive = sign[t] * (at(beta, t) * (2 * own[t] - 1) + at(bias, t))
                p = quick_with_lapses(drive, lapse)
                chosen[t] = p if sign[t] else 1.0
        for start in range(0, len(sign), _SAFE_PRODUCT):
            product = 1.0
            for p in chosen[start : start + _SAFE_PRODUCT]:
                product *= p
            logs[copy] += math.log(product)
    best, total = max(logs), 0.0
    for each in logs:
        total += math.exp(each - best)
    return best + math.log(total / len(logs))


@inlined
def _trial(drive: float, sign: float, lapse: float) -> tuple[float, float, float]:
    """The choice's probability, and the score and information that it gives about the drive."""
    preference = 1 / (1 + math.exp(-sign * drive))
    p = lapse / 2 + (1 - lapse) * preference
    slope = (1 - lapse) * preference * (1 - preference)
    shared = slope / (p * (1 - p))
    return p, sign * shared * (1 - p), shared * slope


@kernel
def survey_rule(
    values: Floats, scored: Integers, sign: Floats, beta: float, bias: PerTrial, lapse: float
) -> tuple[float, float, float, float, float, float]:
    """The log likelihood, its gradient by β and the bias, and their information matrix."""
    total = by_beta = by_bias = beta_beta = beta_bias = bias_bias = 0.0
    product = 1.0
    for t in scored:
        x = 2 * values[t] - 1
        p, score, information = _trial(beta * x + at(bias, t), sign[t], lapse)
        product *= p
        if product < 1e-250:  # A log for every trial would take most of the time.
            total, product = total + math.log(product), 1.0
        by_beta, by_bias = by_beta + score * x, by_bias + score
        beta_beta += information * x * x
        beta_bias, bias_bias = beta_bias + information * x, bias_bias + information
    return (
        total + math.log(product),
        by_beta,
        by_bias,
        beta_beta + 1e-9,
        beta_bias,
        bias_bias + 1e-9,
    )


@kernel
def fit_rule(
    values: Floats, scored: Integers, sign: Floats, lapse: float, limits: Floats, rule: Floats
) -> float:
    """Move `rule` to its best within `limits` (lows, then highs), and return the log likelihood."""
    best, beta, bias = -math.inf, rule[0], rule[1]
    for _ in range(200):
        total, g0, g1, h00, h01, h11 = survey_rule(values, scored, sign, beta, bias, lapse)
        if total < best:  # The step was too long.
            beta, bias = (beta + rule[0]) / 2, (bias + rule[1]) / 2
            if abs(beta - rule[0]) + abs(bias - rule[1]) < 1e-7:
                break
            continue
        best, rule[0], rule[1] = total, beta, bias
        wanted = beta + (h11 * g0 - h01 * g1) / max(h00 * h11 - h01 * h01, 1e-30)
        move = min(max(wanted, limits[0]), limits[2]) - beta
        wanted = bias + (g1 - h01 * move) / h11
        shift = min(max(wanted, limits[1]), limits[3]) - bias
        if not limits[1] <= wanted <= limits[3]:
            move = min(max(beta + (g0 - h01 * shift) / h00, limits[0]), limits[2]) - beta
        if g0 * move + g1 * shift < 2e-5:
            break
        beta, bias = beta + move, bias + shift
    return best


@kernel
def survey_with_rule(
    runs: Floats,
    nudges: Floats,
    scored: Integers,
    sign: Floats,
    lapse: float,
    rule: Floats,
    system: Floats,
) -> None:
    """Fill `system` with the information matrix, and below it the gradient, for all parameters.

    `runs` holds the values, then the values with each of the learner's own parameters nudged.
    """
    own, size = len(nudges), len(nudges) + 2
    system[:] = 0
    effects = system[size + 1]  # a spare row: each parameter's effect on the trial's drive
    for t in scored:
        effects[own], effects[own + 1] = 2 * runs[0, t] - 1, 1.0
        for i in range(own):
            effects[i] = 2 * rule[0] * (runs[i + 1, t] - runs[0, t]) / nudges[i]
        _, score, information = _trial(rule[0] * effects[own] + rule[1], sign[t], lapse)
        for i in range(size):
            system[size, i] += score * effects[i]
            for j in range(i + 1):
                system[i, j] += information * effects[i] * effects[j]


@kernel
def score_choices(p: Floats, scored: Integers, sign: Floats) -> float:
    """The log likelihood, from each trial's probability of option 1."""
    total, product = 0.0, 1.0
    for t in scored:
        product *= p[t] if sign[t] > 0 else 1 - p[t]
        if product < 1e-250:
            total, product = total + math.log(product), 1.0
    return total + math.log(product)


class Copies:
    """A stochastic learner's values, (copies, trials), laid out to be scored eight at a time.

    Fitting a network's inverse temperature and bias scores every copy on every trial some 200
    times, which in NumPy takes twice as long as the network's learning.
    """

    def __init__(self, values: Floats) -> None:
        self._count, trials = values.shape
        margins = np.pad(2 * values - 1, ((0, -self._count % WIDTH), (0, 0)))
        self._margins = margins.reshape(-1, WIDTH, trials).transpose(0, 2, 1).copy()

    def scores(
        self, sign: Floats, scored: Mask, beta: float, bias: PerTrial, lapse: float
    ) -> Floats:
        """(3, copies): the scored choices' log likelihood, and its slopes by `beta` and `bias`."""
        sums = np.empty((3, len(self._margins), WIDTH))
        _add_up(self._margins, sign * scored, float(beta), 1.0 * bias, float(lapse), sums)
        return sums.reshape(3, -1)[:, : self._count]


@kernel
def _add_up(
    margins: Floats, sign: Floats, beta: float, bias: PerTrial, lapse: float, sums: Floats
) -> None:
    groups, trials, _ = margins.shape
    for group in range(groups):
        logs, by_beta, by_bias = filled(0.0), filled(0.0), filled(0.0)
        for first in range(0, trials, _SAFE_PRODUCT):
            product = filled(1.0)
            for t in range(first, min(first + _SAFE_PRODUCT, trials)):
                if sign[t]:
                    margin = load(margins, group * trials + t)
                    preference = sigmoid((margin * beta + at(bias, t)) * sign[t])
                    of_choice = preference * (1 - lapse) + lapse / 2
                    by_drive = preference * (1.0 - preference) * (sign[t] * (1 - lapse)) / of_choice
                    product *= of_choice
                    by_beta += by_drive * margin
                    by_bias += by_drive
            logs += logarithm(product)
        store(sums, group, logs)
        store(sums, groups + group, by_beta)
        store(sums, 2 * groups + group, by_bias)
