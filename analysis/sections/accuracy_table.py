"""accuracy.csv, which every report has: each person's accuracy in each block."""

import numpy as np
import pandas as pd

from analysis.paradigm import Findings

KEYS = ["participant", "condition", "task", "phase", "block"]


def accuracy_table(found: Findings) -> pd.DataFrame:
    """`n` counts the trials that are scored, for the included participants."""
    trials = found.scored_trials
    if trials is None:
        tables = [each.participant.trials for each in found.scored if not each.exclusion]
        trials = pd.concat(tables or [pd.DataFrame({"correct": []})], ignore_index=True)
        trials["task"] = trials.get(found.task_column, 1)
    trials = trials.reindex(columns=KEYS, fill_value="").assign(correct=trials["correct"])
    scored = trials[trials["correct"].notna().to_numpy(np.bool_)]
    return scored.groupby(KEYS, sort=False)["correct"].agg(n="size", accuracy="mean").reset_index()
