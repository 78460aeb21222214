"""Does the search for a decision bound find the optimum? `python -m benchmarks.bounds_search`

The rival is brute force on the plain equations: differential evolution, for every layout of the
bound, with the same limits. People are made up, from random bounds with more or less noise.
"""

import sys
import time
from collections.abc import Callable
from itertools import product

import numpy as np
import pandas as pd
from scipy.optimize import differential_evolution
from scipy.special import ndtr

from modelling.bounds.equations import CONJUNCTION, KINDS, QUADRATIC, SINGLE, chances
from modelling.bounds.search import Search
from modelling.bounds.shapes import Choices
from study.arrays import Floats

LAPSE = 0.02


def person(rng: np.random.Generator, trials: int) -> Choices:
    x = rng.random((trials, 2))
    a, b = (x - rng.uniform(0.3, 0.7, 2) + rng.normal(0, rng.choice([0.03, 0.1, 0.3]), x.shape)).T
    first = [a > 0, (a > 0) & (b < 0), a > b * rng.normal(), np.hypot(a, b) < 0.35][rng.integers(4)]
    chosen = np.where(rng.random(trials) < 0.05, rng.integers(2, size=trials), first)
    return Choices(x, chosen.astype(np.int64), (0, 1), 2, LAPSE)


def ours(kind: str, data: Choices) -> float:
    p = chances(kind, data.x, data.options, Search(data).best(kind))
    return np.log(
        data.lapse / data.options + (1 - data.lapse) * p[np.arange(len(p)), data.chosen]
    ).sum()


def brute_force(kind: str, data: Choices) -> float:
    (a, b), first = data.x.T[:, :, None], data.chosen[:, None] == 0
    signs, criterion, noise = (1, -1), (-0.5, 1.5), (np.log(0.005), np.log(10))

    def beyond(x: Floats, sign: int, cut: Floats | float, log_noise: Floats) -> Floats:
        return ndtr(sign * (x - cut) / np.exp(log_noise))

    if kind == SINGLE:
        limits = [criterion, noise]
        rules = [lambda v, x=x, s=s: beyond(x, s, *v) for x, s in product((a, b), signs)]
    elif kind == CONJUNCTION:
        limits = [criterion, criterion, noise]
        rules = [
            lambda v, s=s, t=t, k=k: abs(k - beyond(a, s, v[0], v[2]) * beyond(b, t, v[1], v[2]))
            for s, t, k in product(signs, signs, (0, 1))
        ]
    else:
        a, b = a - 0.5, b - 0.5
        terms = np.hstack([a**0, a, b, *([a * a, a * b, b * b] if kind == QUADRATIC else [])])
        limits = [(-1, 1)] * terms.shape[1] + [noise]
        rules = [lambda v: beyond(terms @ v[:-1], 1, 0, v[-1])]

    def cost(v: Floats, rule: Callable[[Floats], Floats]) -> Floats:
        p = rule(v)
        return -np.log(LAPSE / 2 + (1 - LAPSE) * np.where(first, p, 1 - p)).sum(axis=0)

    options = {"vectorized": True, "updating": "deferred", "polish": False, "rng": 0}
    options |= {"tol": 0, "atol": 0.01, "maxiter": 400, "init": "sobol"}
    return -min(differential_evolution(cost, limits, (rule,), **options).fun for rule in rules)


def main(people: int = 60) -> None:
    rng, rows = np.random.default_rng(0), []
    for number in range(people):
        data = person(rng, (50, 100, 300)[number % 3])
        for kind in KINDS:
            if not number:
                ours(kind, data)  # compiles
            start, found = time.process_time(), ours(kind, data)
            middle, rival = time.process_time(), brute_force(kind, data)
            rows.append((kind, found - rival, middle - start, time.process_time() - middle))
    table = pd.DataFrame(rows, columns=["kind", "ahead", "ours", "rival"])
    for kind, own in table.groupby("kind"):
        print(
            f"{kind}: behind by over 0.05 nats for {(own.ahead < -0.05).sum()} of {people} (at "
            f"most {-own.ahead.min():.2f}), and ahead for {(own.ahead > 0.05).sum()}; "
            f"{1000 * own.ours.mean():.0f} ms, {own.rival.sum() / own.ours.sum():.0f} times as fast"
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
