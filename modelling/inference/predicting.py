"""The study played again from the posterior, beside what people did."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from modelling.inference.chains import Chains, spaced
from modelling.inference.likelihood import GroupLikelihood
from modelling.inference.model import Model
from modelling.inference.settings import Run
from modelling.trials import responses_of
from modelling.workers import seeded_rng
from study.best_options import right_options
from study.design.base import MOST_OPTIONS
from study.reading.dataset import Participant

_PARTS = 10
_PIECE = 8  # draws, which fill the lanes
KEYS = ["level", "task", "tenth"]


def predicted_curves(
    model: Model, chains: Chains, people: Sequence[Participant], level: Sequence[str], run: Run
) -> pd.DataFrame:
    """Accuracy in each tenth of each task, by each trial's `level`, with a 95% interval."""
    trials = pd.concat([p.trials for p in people], ignore_index=True)
    runs = trials.groupby(["participant", "task"])["choice"]
    trials["level"], trials["tenth"] = level, 1 + _PARTS * runs.cumcount() // runs.transform("size")
    scored = trials.dropna(subset=["choice", "outcome"])
    # Where an error does not say which option was right, no other choice can be marked.
    if (trials["outcome"].isna() & trials["choice"].notna() & (trials["correct"] == 0)).any():
        scored = scored[:0]
    is_right = right_options(trials, MOST_OPTIONS + 1)  # The last column is for a miss.
    observed = is_right[scored.index, responses_of(scored["choice"])]
    groups = pd.Series(observed, scored.index).groupby([scored[key] for key in KEYS])
    table = groups.agg(n="size", observed="mean").reset_index()
    if table.empty:
        return table.assign(predicted=[], ci_low=[], ci_high=[])
    bins = groups.ngroup().reindex(trials.index, fill_value=len(table)).to_numpy()
    latents = chains.latents.reshape(-1, *chains.latents.shape[2:])
    unbounded = latents[spaced(len(latents), run.settings.predictions)] @ model.hierarchy.rotation
    pieces = [
        (model.likelihood, unbounded[n : n + _PIECE], seeded_rng(run.seed, "predicted", n))
        for n in range(0, len(unbounded), _PIECE)
    ]
    label, rows = f"Simulating {model.name}", np.arange(len(trials))
    threads = bool(model.likelihood.lanes)
    # A model of RTs may miss the deadline, and accuracy is among the answers, as people's is.
    right = [
        np.bincount(bins, is_right[rows, chose]) / np.maximum(np.bincount(bins, chose >= 0), 1)
        for played in run.workers.map(label, GroupLikelihood.simulate, pieces, threads=threads)
        for chose in played
    ]
    right = [each[: len(table)] for each in right]
    low, high = np.quantile(right, [0.025, 0.975], axis=0)
    return table.assign(predicted=np.mean(right, axis=0), ci_low=low, ci_high=high)
