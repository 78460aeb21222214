"""Simulation-based calibration of `infer`, and the coverage of its contrasts' intervals.

uv run python -m benchmarks.calibration [DATA SETS] [choices | effects | diffusion | race ...]
"""

import sys
from collections.abc import Callable
from functools import partial

import joblib
import numpy as np
import pandas as pd
from scipy import stats

from benchmarks.timed_calibration import timed_trial
from tests.modelling.inference.calibration import CONTRASTS, QUICK, RANKS, trial

UNTIL_CONVERGED = QUICK | {"chains": 4, "most_draws": 20_000}


def many(count: int, one: Callable[..., pd.DataFrame]) -> pd.DataFrame:
    calls = (joblib.delayed(one)(seed, changes=UNTIL_CONVERGED) for seed in range(count))
    found = joblib.Parallel(-1)(calls)
    print(f"{sum(not each['converged'].all() for each in found)} of {count} did not converge.")
    return pd.concat(found).set_index(["parameter", "term"]).sort_index()


def uniformity(ranks: pd.Series) -> float:
    return stats.chisquare(np.bincount(ranks * 10 // (RANKS + 1), minlength=10)).pvalue


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 200
    for kind in sys.argv[2:] or ("choices", "diffusion", "race", "effects"):
        if kind == "effects":
            for effect in (0.0, 0.8):
                print(f"With both effects at {effect}:")
                found = many(count, partial(trial, effect=effect)).loc[CONTRASTS]
                print(found.groupby(level=[0, 1])["covered"].mean(), flush=True)
            continue
        print(f"For {kind}, with the truth drawn from the prior:")
        found = many(count, trial if kind == "choices" else partial(timed_trial, response=kind))
        columns = {"p_of_uniform_ranks": ("rank", uniformity), "covered": ("covered", "mean")}
        print(found.groupby(["parameter", "term"]).agg(**columns).round(3), flush=True)
