"""The engine's baseline: the same algorithm in straightforward numba, with `math.erf`.

One feature and four hidden units, fixed so that LLVM can unroll, with θ in the paper's order.
It allocates nothing in its loops, and uses the engine's own search.
"""

import math
from typing import Any

import numba
import numpy as np

from modelling.compiling import helper, inlined
from modelling.sbl.engine.search import bounded_search
from study.arrays import Floats

W2, W, B1, B2, B = 3, 7, 11, 12, 16


@inlined
def _cdf(x: float) -> float:
    return 0.5 * (1 + math.erf(x * math.sqrt(0.5)))


@inlined
def _forward(theta: Floats, inputs: Floats, s: int, gelu: bool) -> tuple[float, float]:
    feature = theta[B1]
    for i in range(3):
        feature += theta[i] * inputs[s, i]
    log_odds = theta[B]
    for h in range(4):
        drive = theta[W2 + h] * feature + theta[B2 + h]
        log_odds += theta[W + h] * (drive * _cdf(drive) if gelu else drive)
    return feature, log_odds


@helper
def _log_likelihood(theta: Floats, batch: Any) -> float:
    inputs, trials, option1, gelu = batch
    total = 0.0
    for s in range(len(trials)):
        if trials[s]:
            a = _forward(theta, inputs, s, gelu)[1]
            total += option1[s] * a - trials[s] * (max(a, 0) + math.log1p(math.exp(-abs(a))))
    return total


@helper
def _cost(problem: Any, size: float) -> float:
    theta, direction, moved, precision, constant, batch = problem
    log_prior = constant
    for p in range(17):
        moved[p] = theta[p] + size * direction[p]
        log_prior -= precision[p] * moved[p] ** 2 / 2
    return -_log_likelihood(moved, batch) - log_prior


@helper
def _uphill(theta: Floats, precision: Floats, batch: Any, result: Floats) -> None:
    inputs, trials, option1, gelu = batch
    for p in range(17):
        result[p] = -precision[p] * theta[p]
    for s in range(len(trials)):
        feature, log_odds = _forward(theta, inputs, s, gelu)
        error, by_feature = option1[s] - trials[s] / (1 + math.exp(-log_odds)), 0.0
        for h in range(4):
            drive = theta[W2 + h] * feature + theta[B2 + h]
            gate = _cdf(drive) if gelu else 1.0
            slope = (
                gate + drive * math.exp(-(drive**2) / 2) / math.sqrt(2 * math.pi) if gelu else 1.0
            )
            result[W + h] += error * drive * gate
            result[B2 + h] += error * slope * theta[W + h]
            result[W2 + h] += error * slope * theta[W + h] * feature
            by_feature += error * slope * theta[W + h] * theta[W2 + h]
        for i in range(3):
            result[i] += by_feature * inputs[s, i]
        result[B1] += by_feature
        result[B] += error


_search = bounded_search(_cost)


@numba.njit(error_model="numpy")
def climb_all(
    starts: Floats, trials: Floats, option1: Floats, inputs: Floats, precision: Floats, gelu: bool
) -> Floats:
    accuracy, direction, moved = np.empty(len(starts)), np.empty(17), np.empty(17)
    constant = np.log(precision / (2 * np.pi)).sum() / 2
    for k in range(len(starts)):
        theta, batch = starts[k].copy(), (inputs, trials[k], option1[k], gelu)
        problem = (theta, direction, moved, precision, constant, batch)
        direction[:] = 0
        before = _cost(problem, 0.0)
        for step in range(1, 64):
            _uphill(theta, precision, batch, direction)
            direction /= math.sqrt(np.dot(direction, direction))
            for halvings in range(4):
                size, cost = _search(problem, 1 / (1 << halvings))
                if cost < before:
                    break
            else:
                break
            for p in range(17):
                theta[p] += size * direction[p]
            if step >= 7 and before - cost < 0.001 * abs(before):
                break
            before = cost
        accuracy[k] = math.exp(_log_likelihood(theta, batch) / trials[k].sum())
    return accuracy
