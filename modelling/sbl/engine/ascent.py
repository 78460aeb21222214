"""Gradient ascent with restarts, for many networks in one call."""

import math
from typing import NamedTuple

from modelling.compiling import helper, kernel
from modelling.sbl.engine import line
from modelling.sbl.engine.derivatives import differentiate
from modelling.sbl.engine.search import bounded_search
from modelling.sbl.engine.workspace import Workspace, pack
from study.arrays import Floats

_MIN_STEPS = 7
_SEARCHES = 4
_search = bounded_search(line.cost)
_search_in_full = bounded_search(line.cost_in_full)


class Problems(NamedTuple):
    """K networks, S stimuli of D dimensions, P parameters."""

    inputs: Floats  # (S, D)
    counts: Floats  # (K, tasks, S, outputs × COUNT_ROWS), or (1, …) if all have one batch
    mean: Floats  # (K, P), of the prior
    precision: Floats  # (K, P)
    starts: Floats  # (K, starts, P)
    good_enough: float
    max_steps: int
    tolerance: float


class Posteriors(NamedTuple):
    mean: Floats  # (K, P)
    precision: Floats  # (K, P)
    accuracy: Floats  # (K,)


@helper
def _climb(space: Workspace, mean: Floats, precision: Floats, steps: int, tolerance: float) -> None:
    """Move `space.theta` uphill by equation 19."""
    theta, direction = space.theta, space.direction
    prior_constant = 0.0
    for p in range(len(theta)):
        prior_constant += space.freedom[p] * math.log(precision[p] / (2 * math.pi)) / 2
    for step in range(1, steps + 1):
        log_likelihood = differentiate(space, False, direction)
        squared_length = 0.0
        for p in range(len(theta)):
            direction[p] -= precision[p] * (theta[p] - mean[p])
            squared_length += direction[p] ** 2
        if not 0 < squared_length < math.inf:
            return
        to_unit_length = 1 / math.sqrt(squared_length)
        for p in range(len(theta)):
            direction[p] *= to_unit_length
        line.prepare(space, mean, precision, prior_constant)
        before = log_likelihood + space.line_prior[0]
        for halvings in range(_SEARCHES):
            if line.has_short_cut(space):
                size, cost = _search(space, 1 / (1 << halvings))
            else:
                size, cost = _search_in_full(space, 1 / (1 << halvings))
            if -cost > before:
                break
        else:
            return  # θ stays put, and so it would on every later step.
        for p in range(len(theta)):
            theta[p] += size * direction[p]
        if step >= _MIN_STEPS and -cost - before < tolerance * abs(before):
            return


@kernel
def fit_all(space: Workspace, problems: Problems, results: Posteriors) -> None:
    """Keep each network's first fit that is good enough, or else its most accurate."""
    trials = 0.0
    for k in range(len(problems.mean)):
        mean, precision = problems.mean[k], problems.precision[k]
        if k < len(problems.counts):
            trials = pack(space, problems.inputs, problems.counts[k])
        for start in range(problems.starts.shape[1]):
            for p in range(len(mean)):
                space.theta[p] = problems.starts[k, start, p]
            _climb(space, mean, precision, problems.max_steps, problems.tolerance)
            curvature = space.direction  # free until the next climb
            accuracy = math.exp(differentiate(space, True, curvature) / trials)
            if start == 0 or accuracy > results.accuracy[k]:
                results.accuracy[k] = accuracy
                for p in range(len(mean)):
                    results.mean[k, p] = space.theta[p]
                    results.precision[k, p] = precision[p] + curvature[p] / space.freedom[p]
            if accuracy > problems.good_enough:
                break
