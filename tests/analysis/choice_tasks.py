"""Made-up people in choice tasks of other labs' kinds."""

import numpy as np
import pandas as pd


def bandit(odds, people=12, seed=0, pay=lambda rng, p: float(rng.random() < p)):
    """`odds(rng)` is (trials, options). Group b learns more slowly than group a."""
    rng, rows = np.random.default_rng(seed), []
    for person in range(people):
        worths = odds(rng)
        values, rate = np.full(worths.shape[1], 0.5), (0.5, 0.15)[person % 2]
        for trial, worth in enumerate(worths, 1):
            choice = np.argmax(6 * values + rng.gumbel(size=len(values)))
            reward = pay(rng, worth[choice])
            values[choice] += rate * (reward - values[choice])
            rows.append((person + 1, "ab"[person % 2], trial, choice + 1, reward, *worth))
    names = ["participant", "condition", "trial", "choice", "reward"]
    table = pd.DataFrame(rows, columns=[*names, *(f"worth{n + 1}" for n in range(len(values)))])
    return table.assign(rt=rng.lognormal(-0.5, 0.3, len(table)))


def reversing(options=2, run=30, runs=4, high=0.8):
    best = np.repeat(np.arange(runs) % options, run)
    return lambda rng: np.where(np.eye(options)[best] == 1, high, 1 - high)


def drifting(rng):
    return 0.5 + 0.3 * np.sin(np.cumsum(rng.normal(0, 0.15, (200, 4)), axis=0))


def iowa(rng):
    return np.tile([0.3, 0.3, 0.7, 0.7], (100, 1))


def categories(p_first, people=12, seed=0, shared=False):
    """`p_first` is (trials, stimuli): the chance that the outcome is option 1. People guess."""
    rng, tables = np.random.default_rng(seed), []
    for person in range(people):
        own = np.random.default_rng(seed) if shared else rng
        stimulus = own.integers(p_first.shape[1], size=len(p_first))
        first = own.random(len(p_first)) < p_first[np.arange(len(p_first)), stimulus]
        columns = {"participant": person + 1, "trial": np.arange(len(first)) + 1}
        columns |= {"u1": stimulus, "outcome": 2 - first, "choice": rng.integers(1, 3, len(first))}
        tables.append(pd.DataFrame(columns))
    return pd.concat(tables, ignore_index=True)
