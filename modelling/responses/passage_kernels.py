"""The diffusion and the race on one person's trials, eight at a time.

Each kernel reads one `table`, whose rows are those named below and then the drifts or the speeds.
There may be several sets of those, for a learner's copies or its hidden states.
"""

import math

import numpy as np

from modelling.compiling import PerTrial, inlined, kernel
from modelling.responses.passage import (
    exponential,
    wald,
    wiener_density,
    wiener_probability,
    wiener_survival,
)
from modelling.sbl.engine.lanes import (
    WIDTH,
    Lanes,
    filled,
    if_positive,
    larger,
    load,
    logarithm,
    magnitude,
    smaller,
    square_root,
    store,
    total,
)
from study.arrays import Floats, Integers, Mask

# The time is net of the non-decision time. The response is from 0, and −1 for a miss.
TIME, RESPONSE, BOUNDARY, START, SPEEDS = range(5)
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(48)
_SURE = 6.0  # standard deviations from its threshold, within which a racer finishes
_MOST_STEPS, _SETTLED = 60, 1e-7


def table_of(speeds: Floats, *rows: PerTrial | Integers) -> Floats:
    """`speeds` has trials last. Harmless trials are added, to make a multiple of eight."""
    count = speeds.shape[-1]
    table = np.empty((SPEEDS + speeds.size // count, count + -count % WIDTH))
    if count % WIDTH:
        table[:, count:] = 0.5
    for number, row in enumerate(rows):
        table[number, :count] = row
    table[SPEEDS:, :count] = speeds.reshape(-1, count)
    return table


@inlined
def _row(table: Floats, row: int, group: int) -> Lanes:
    return load(table, row * (table.shape[1] // WIDTH) + group)


@inlined
def _put(table: Floats, row: int, group: int, x: Lanes) -> None:
    store(table, row * (table.shape[1] // WIDTH) + group, x)


@kernel
def with_contaminants(found: Floats, stray: Floats, scored: Mask, lapse: float) -> Floats:
    """(sets, trials), without the trials that were added, and 1 where nothing is scored."""
    mixed = np.empty((len(found), len(stray)))
    for each in range(len(found)):
        for t in range(len(stray)):
            mixed[each, t] = (1 - lapse) * found[each, t] + lapse * stray[t] if scored[t] else 1.0
    return mixed


@kernel
def log_mean_product(likelihoods: Floats) -> float:
    """The log of the mean over rows of each one's product, or −∞ if any is not a number."""
    found = -math.inf
    for row in likelihoods:
        logs, product = 0.0, 1.0
        for each in row:
            product *= each
            if not 1e-40 < product < 1e40:  # A log for every trial would take most of the time.
                logs, product = logs + math.log(product), 1.0
        found = np.logaddexp(found, logs + math.log(product))
    return -math.inf if math.isnan(found) else found - math.log(len(likelihoods))


@kernel
def diffusion_likelihoods(table: Floats) -> Floats:
    """(sets, trials): the density of each response, or for a miss the probability of none."""
    found = np.empty((len(table) - SPEEDS, table.shape[1]))
    for group in range(table.shape[1] // WIDTH):
        time, response = _row(table, TIME, group), _row(table, RESPONSE, group)
        boundary, start = _row(table, BOUNDARY, group), _row(table, START, group)
        sign, distance = if_positive(response, -1.0, 1.0), if_positive(response, start, 1.0 - start)
        any_missed = total(smaller(response, 0.0)) < 0
        for each in range(len(found)):
            drift = _row(table, SPEEDS + each, group) * sign
            likelihood = wiener_density(time, drift, boundary, distance)
            if any_missed:
                survival = wiener_survival(time, drift, boundary, distance)
                likelihood = if_positive(0.0 - response, survival, likelihood)
            _put(found, each, group, likelihood + drift * 0.0)  # A NaN is not to pass unseen.
    return found


@kernel
def diffusion_probabilities(table: Floats) -> Floats:
    """(sets × 2, trials): of having chosen each option by the time."""
    found = np.empty((2 * (len(table) - SPEEDS), table.shape[1]))
    for group in range(table.shape[1] // WIDTH):
        time, boundary = _row(table, TIME, group), _row(table, BOUNDARY, group)
        start = _row(table, START, group)
        for each in range(len(table) - SPEEDS):
            drift = _row(table, SPEEDS + each, group)
            _put(found, 2 * each, group, wiener_probability(time, drift, boundary, 1.0 - start))
            _put(found, 2 * each + 1, group, wiener_probability(time, 0.0 - drift, boundary, start))
    return found


@kernel
def diffusion_quantiles(table: Floats) -> Floats:
    """(2, trials): a response and its time, where the first two rows hold uniform noise.

    The time is the quantile of that response's, by Newton's method on its log, kept in a bracket.
    A trial stops moving once it has settled, so that its neighbours have no effect on it.
    """
    found = np.empty((2, table.shape[1]))
    for group in range(table.shape[1] // WIDTH):
        boundary, start = _row(table, BOUNDARY, group), _row(table, START, group)
        drift, never = _row(table, SPEEDS, group), filled(np.inf)
        first = wiener_probability(never, drift, boundary, 1.0 - start)
        second = if_positive(_row(table, RESPONSE, group) - first, 1.0, 0.0)
        drift, distance = drift * (1.0 - second * 2.0), if_positive(second, start, 1.0 - start)
        # Given where it ends, a path takes as long with the drift as against it.
        drift = magnitude(drift)
        wanted = _row(table, TIME, group) * wiener_probability(never, drift, boundary, distance)
        x = logarithm(boundary * distance / (drift + 2.0 / boundary))
        low, high, moving = x - 12.0, x + 8.0, filled(1.0)
        for _ in range(_MOST_STEPS):
            time = exponential(x)
            excess = wiener_probability(time, drift, boundary, distance) - wanted
            low, high = if_positive(excess, low, x), if_positive(excess, x, high)
            step = excess / (wiener_density(time, drift, boundary, distance) * time)
            tried = x - smaller(larger(step, -1.0), 1.0)
            tried = if_positive((low - tried) * (high - tried), (low + high) * 0.5, tried)
            change = (tried - x) * moving
            x, moving = x + change, if_positive(magnitude(change) - _SETTLED, 1.0, 0.0)
            if not total(moving):
                break
        _put(found, 0, group, second)
        _put(found, 1, group, exponential(x))
    return found


@kernel
def race_likelihoods(table: Floats, options: int) -> Floats:
    """As `diffusion_likelihoods`. The chosen racer finishes at the time, and no other has yet."""
    found = np.empty(((len(table) - SPEEDS) // options, table.shape[1]))
    for group in range(table.shape[1] // WIDTH):
        time, response = _row(table, TIME, group), _row(table, RESPONSE, group)
        boundary = _row(table, BOUNDARY, group)
        for each in range(len(found)):
            likelihood = filled(1.0)
            for option in range(options):
                speed = _row(table, SPEEDS + each * options + option, group)
                density, survival = wald(time, speed, boundary)
                likelihood *= if_positive(magnitude(response - 1.0 * option), survival, density)
                likelihood += speed * 0.0
            _put(found, each, group, likelihood)
    return found


@kernel
def race_probabilities(table: Floats, options: int) -> Floats:
    """(sets × options, trials): of each having won by the time.

    It is integrated over the log of the times at which the fastest racer might finish.
    """
    found, hazards = np.zeros((len(table) - SPEEDS, table.shape[1])), np.empty((options, WIDTH))
    for group in range(table.shape[1] // WIDTH):
        limit, boundary = _row(table, TIME, group), _row(table, BOUNDARY, group)
        for first in range(0, len(found), options):
            fastest = filled(1e-3)
            for row in range(first, first + options):
                fastest = larger(fastest, _row(table, SPEEDS + row, group))
            reach = square_root(fastest * boundary * 4.0 + _SURE**2) + _SURE
            low = logarithm(boundary * 2.0 / reach) * 2.0
            high = logarithm(
                smaller(reach * reach / (fastest * fastest * 4.0), larger(limit, 1e-9))
            )
            half = larger(high - low, 0.0) * 0.5
            for node in range(len(_NODES)):
                time = exponential(low + half * (_NODES[node] + 1.0))
                running = half * time * _WEIGHTS[node]
                for option in range(options):
                    speed = _row(table, SPEEDS + first + option, group)
                    density, survival = wald(time, speed, boundary)
                    survival = larger(survival, 1e-30)
                    running *= survival
                    store(hazards, option, density / survival)
                for option in range(options):
                    so_far = _row(found, first + option, group)
                    _put(found, first + option, group, so_far + running * load(hazards, option))
    return found
