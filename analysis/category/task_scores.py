"""Each person's scores in each task of a design, for its report and for its power alike."""

import numpy as np
import pandas as pd

from analysis.stats.simple import group_means


def task_scores(trials: pd.DataFrame, tasks: list[int], people: pd.Index) -> pd.DataFrame:
    """Accuracies by task and participant, with NaN where no trial counts. `tasks` are sorted.

    Those of first learning are over `trials`, over `blocks`, and in each block, under its number.
    `interference` is what was lost from the last block of learning to the retest's first. `gap1`
    is the change from the last block of session 1 to the first of session 2, and `before_gap1`
    is the first of those.
    """
    retest, silent = trials["retest"], trials["feedback"] == 0
    kinds = {"trials": ~retest, "probes": silent & ~retest, "test": silent & retest}
    for flag, kind in enumerate(("trained", "held_out")):
        kinds[kind] = silent & (trials.get("held_out") == flag)
    runs, correct = pd.MultiIndex.from_product([tasks, people]), trials["correct"]
    run = np.searchsorted(tasks, trials["task"]) * len(people)
    run += people.get_indexer(trials["participant"])
    scores = {kind: group_means(run, correct.where(own), len(runs)) for kind, own in kinds.items()}
    block = trials["block"].to_numpy()
    shape = len(runs), 2, block.max(initial=0) + 1  # Block 0 stays empty, and stands for none.
    place = np.ravel_multi_index((run, retest.astype(int), block), shape)
    shown = np.bincount(place, minlength=np.prod(shape)).reshape(shape)
    first, again = group_means(place, correct, shown.size).reshape(shape).swapaxes(0, 1)
    last = np.where(shown[:, 0] > 0, np.arange(shape[2]), 0).max(axis=1)
    following, each = (shown[:, 1] > 0).argmax(axis=1), np.arange(len(runs))
    by_block = pd.DataFrame(first, runs).drop(columns=0)
    lost = first[each, last] - again[each, following]
    session = trials["session"].to_numpy() if "session" in trials else np.ones(len(run))
    for gap in range(1, int(session.max(initial=1))):
        before, after = (
            group_means(run, correct.where(own == own.groupby(run).transform(end)), len(runs))
            for number, end in ((gap, "max"), (gap + 1, "min"))
            for own in [trials["block"].where(session == number)]
        )
        scores |= {f"gap{gap}": after - before, f"before_gap{gap}": before}
    return by_block.assign(**scores, blocks=by_block.mean(axis=1), interference=lost)
