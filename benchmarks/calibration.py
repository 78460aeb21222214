"""Simulation-based calibration of `infer`, and the coverage of its contrasts' intervals.

uv run python -m benchmarks.calibration [DATA SETS]
"""

import sys

import joblib
import numpy as np
import pandas as pd
from scipy import stats

from tests.modelling.inference.calibration import CONTRASTS, RANKS, trial


def many(count: int, effect: float | None) -> pd.DataFrame:
    found = joblib.Parallel(-1)(joblib.delayed(trial)(seed, effect) for seed in range(count))
    print(f"{sum(not each['converged'].all() for each in found)} of {count} did not converge.")
    return pd.concat(found).set_index(["parameter", "term"]).sort_index()


def uniformity(ranks: pd.Series) -> float:
    return stats.chisquare(np.bincount(ranks * 10 // (RANKS + 1), minlength=10)).pvalue


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 200
    print("With the truth drawn from the prior:")
    terms = many(count, None).groupby(["parameter", "term"])
    print(terms.agg(p_of_uniform_ranks=("rank", uniformity), covered=("covered", "mean")).round(3))
    for effect in (0.0, 0.8):
        print(f"With both effects at {effect}:")
        print(
            many(count, effect).loc[CONTRASTS].groupby(level=[0, 1])["covered"].mean(), flush=True
        )
