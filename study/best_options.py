"""Which of a trial's options count as right, where several may tie."""

import numpy as np
import pandas as pd

from study.arrays import Floats, Mask


def best_of(worths: Floats) -> Mask:
    """Where all are worth the same, or none is known, none is best."""
    best = worths == np.fmax.reduce(worths, axis=1)[:, None]
    return best & (best.sum(axis=1) < np.isfinite(worths).sum(axis=1))[:, None]


def right_options(trials: pd.DataFrame, places: int) -> Mask:
    """(trials, places): the outcome, with every option that ties with it for the best."""
    right = trials[["outcome"]].to_numpy(float) == np.arange(1, places + 1)
    if "worth1" not in trials:
        return right
    worths = trials.reindex(columns=[f"worth{n + 1}" for n in range(places)])
    best = best_of(worths.to_numpy(float))
    return np.where((best & right).any(axis=1, keepdims=True), best, right)
