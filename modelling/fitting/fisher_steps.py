"""Compiled steps of Fisher scoring, for a learner with one trajectory.

`rule` is [inverse temperature, bias], and `sign` is +1 where option 1 was chosen and −1 otherwise.
Only the trials in `scored` count.
"""

import math

from modelling.compiling import helper, inlined, kernel
from study.arrays import Floats, Integers


@inlined
def _trial(drive: float, sign: float, lapse: float) -> tuple[float, float, float]:
    """The choice's probability, and the score and information that it gives about the drive."""
    preference = 1 / (1 + math.exp(-sign * drive))
    p = lapse / 2 + (1 - lapse) * preference
    slope = (1 - lapse) * preference * (1 - preference)
    shared = slope / (p * (1 - p))
    return p, sign * shared * (1 - p), shared * slope


@helper
def _survey(
    values: Floats, scored: Integers, sign: Floats, lapse: float, beta: float, bias: float
) -> tuple[float, float, float, float, float, float]:
    """The log likelihood, its gradient by β and the bias, and their information matrix."""
    total = by_beta = by_bias = beta_beta = beta_bias = bias_bias = 0.0
    product = 1.0
    for t in scored:
        x = 2 * values[t] - 1
        p, score, information = _trial(beta * x + bias, sign[t], lapse)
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
        total, g0, g1, h00, h01, h11 = _survey(values, scored, sign, lapse, beta, bias)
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
def survey_all(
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


@kernel
def survey_choices(
    runs: Floats,
    nudges: Floats,
    scored: Integers,
    sign: Floats,
    precision: Floats,
    from_mean: Floats,
    system: Floats,
) -> None:
    """As `survey_all`, but `runs` are probabilities of option 1, and there is a Gaussian prior."""
    size = len(nudges)
    system[:] = 0
    effects = system[size + 1]
    for t in scored:
        p = runs[0, t]
        information = 1 / (p * (1 - p))
        score = ((sign[t] > 0) - p) * information
        for i in range(size):
            effects[i] = (runs[i + 1, t] - p) / nudges[i]
            system[size, i] += score * effects[i]
            for j in range(i + 1):
                system[i, j] += information * effects[i] * effects[j]
    for i in range(size):
        system[i, i] += precision[i]
        system[size, i] -= precision[i] * from_mean[i]


@kernel
def damped_step(
    system: Floats, point: Floats, low: Floats, high: Floats, damping: float, work: Floats
) -> float:
    """Move `point` by a Levenberg–Marquardt step within its limits. Returns the gain expected.

    A parameter that the step would push past a limit is put at it, and the rest solved again.
    """
    size, gradient = len(point), system[len(point)]
    step, held = work[size], work[size + 1]
    for i in range(size):
        stuck = point[i] <= low[i] if gradient[i] < 0 else point[i] >= high[i]
        step[i], held[i] = 0.0, 1.0 if stuck else 0.0
    for _ in range(size):
        _solve_free(system, step, held, low, high, damping, work)
        first, share = -1, 1.0
        for i in range(size):
            room = (high[i] if step[i] > 0 else low[i]) - point[i]
            if not held[i] and abs(step[i]) * share > abs(room):
                first, share = i, room / step[i]
        if first < 0:
            break
        step[first], held[first] = step[first] * share, 1.0
    gain = 0.0
    for i in range(size):
        moved = min(max(point[i] + step[i], low[i]), high[i])
        gain, point[i] = gain + gradient[i] * (moved - point[i]) / 2, moved
    return gain


@helper
def _solve_free(
    system: Floats,
    step: Floats,
    held: Floats,
    low: Floats,
    high: Floats,
    damping: float,
    work: Floats,
) -> None:
    """Gauss–Jordan elimination, which needs no pivoting as the matrix is positive definite."""
    size = len(step)
    for i in range(size):
        for j in range(size):
            work[i, j] = 0.0 if held[i] else system[max(i, j), min(i, j)]
        work[i, i] += 1.0 if held[i] else damping / (high[i] - low[i]) ** 2
        if not held[i]:
            step[i] = system[size, i]
    for i in range(size):
        for k in range(size):
            if k != i:
                factor = work[k, i] / work[i, i]
                step[k] -= factor * step[i]
                for j in range(size):
                    work[k, j] -= factor * work[i, j]
    for i in range(size):
        step[i] /= work[i, i]
