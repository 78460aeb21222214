"""A person's RTs through learning, beside those of their fitted model when left to itself."""

import numpy as np
import pandas as pd

from modelling.fitting.participant import Fit
from modelling.trials import Trials, responses_of
from study.arrays import Floats, Mask
from study.best_options import right_options

STAGES = 5  # of each task
QUANTILES = {"q10": 0.1, "q50": 0.5, "q90": 0.9}
_COLUMNS = ["answer", "stage", "n", "model_n", *QUANTILES, *(f"model_{q}" for q in QUANTILES)]


def rt_quantiles(rows: pd.DataFrame, trials: Trials, scored: Mask, fit: Fit) -> pd.DataFrame:
    """Counts and quantiles, in seconds, for each stage and kind of answer.

    The model's are found in each replicate and then averaged, since a quantile of few RTs is
    biased, and the two must be biased alike. Misses are "missed", or "left out" if not scored.
    """
    by_task = pd.Series(trials.task).groupby(trials.task)
    stage = (STAGES * by_task.cumcount() // by_task.transform("size")).to_numpy() + 1
    # A late answer is a miss here, as the model's would be.
    responses = np.vstack(
        [np.where(trials.rt > trials.deadline, -1, trials.response), fit.simulated]
    )
    rt, answer = np.vstack([trials.rt, fit.simulated_rt]), responses_of(rows["outcome"])
    timed = (responses >= 0) & (rt > 0) & scored & ((trials.rt > 0) | ~trials.answered)
    kinds = {"any": timed}
    # Where only `correct` was kept, an error may not say what the model should have chosen.
    if (answer >= 0).any() and not (rows["correct"].notna() & (answer < 0)).any():
        right = right_options(rows, trials.options)[np.arange(len(rows)), responses]
        kinds |= {"right": timed & right, "wrong": timed & ~right & (answer >= 0)}
    table, untimed = [], [np.nan] * 2 * len(QUANTILES)
    for each in np.unique(stage):
        own = stage == each
        for kind, chosen in kinds.items():
            counts = chosen[:, own].sum(axis=1)
            found = _quantiles(np.where(chosen[:, own], rt[:, own], np.nan))
            played = counts[1:] @ np.nan_to_num(found[1:]) / (counts[1:].sum() or np.nan)
            table.append((kind, each, counts[0], counts[1:].mean(), *found[0], *played))
        missed = (responses[:, own & scored] < 0).sum(axis=1)
        table.append(("missed", each, missed[0], missed[1:].mean(), *untimed))
        if left_out := (own & ~scored & ~trials.watched).sum():
            table.append(("left out", each, left_out, np.nan, *untimed))
    return pd.DataFrame(table, columns=_COLUMNS)


def _quantiles(rt: Floats) -> Floats:
    """Of each row, as `np.nanquantile` gives them, but many times as quickly."""
    last = np.maximum((~np.isnan(rt)).sum(axis=1) - 1, 0)
    places, rt = np.outer(last, [*QUANTILES.values()]), np.sort(rt, axis=1)
    low, high = (np.take_along_axis(rt, f(places).astype(int), 1) for f in (np.floor, np.ceil))
    return low + places % 1 * (high - low)
