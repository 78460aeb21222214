"""A person's RTs through learning, beside those of their fitted model when left to itself."""

import numpy as np
import pandas as pd

from modelling.fitting.participant import Fit
from modelling.trials import Trials, responses_of
from study.arrays import Floats, Integers

STAGES = 5  # of each task
QUANTILES = {"q10": 0.1, "q50": 0.5, "q90": 0.9}


def rt_quantiles(rows: pd.DataFrame, trials: Trials, fit: Fit) -> pd.DataFrame:
    """A row for each stage and kind of answer, with the person's count and quantiles, in seconds.

    The model's are found in each replicate and then averaged, since a quantile of few RTs is
    biased, and the two must be biased alike.
    """
    by_task = pd.Series(trials.task).groupby(trials.task)
    stage = (STAGES * by_task.cumcount() // by_task.transform("size")).to_numpy()
    responses, rt = (
        np.vstack([trials.response, fit.simulated]),
        np.vstack([trials.rt, fit.simulated_rt]),
    )
    timed, answer = (responses >= 0) & (rt > 0) & (trials.rt > 0), responses_of(rows["outcome"])
    kinds = {"any": timed}
    # Where only `correct` was kept, an error may not say what the model should have chosen.
    if (answer >= 0).any() and not (rows["correct"].notna() & (answer < 0)).any():
        kinds["right"] = timed & (responses == answer)
        kinds["wrong"] = timed & (responses != answer) & (answer >= 0)
    table = []
    for kind, chosen in kinds.items():
        for each in np.unique(stage):
            own = chosen[:, stage == each]
            counts = own.sum(axis=1)
            found = _quantiles(np.where(own, rt[:, stage == each], np.nan), counts)
            played = counts[1:] @ np.nan_to_num(found[1:]) / (counts[1:].sum() or np.nan)
            table.append((kind, each + 1, counts[0], *found[0], counts[1:].mean(), *played))
    names = ["n", *QUANTILES]
    return pd.DataFrame(table, columns=["answer", "stage", *names, *(f"model_{n}" for n in names)])


def _quantiles(rt: Floats, counts: Integers) -> Floats:
    """Of each row, as `np.nanquantile` gives them, but many times as quickly."""
    places = np.outer(np.maximum(counts - 1, 0), [*QUANTILES.values()])
    rt = np.sort(rt, axis=1)
    low, high = (np.take_along_axis(rt, f(places).astype(int), 1) for f in (np.floor, np.ceil))
    return low + places % 1 * (high - low)
