"""A long series of tasks: what the last task's subspace, and practice, do within each person."""

from functools import partial

import numpy as np
import pandas as pd

from analysis.category.curves import curve_panels
from analysis.category.designed_sample import DesignedSample
from analysis.category.sample import ACCURACY
from analysis.page.blocks import Picture, Section
from study.reading.labels import in_natural_order


def series_effects(tasks: pd.DataFrame) -> pd.Series:
    """One person's regression of `accuracy` on `same`, the `task`'s place and its `subspace`.

    Subspaces differ in difficulty, and people gain most from practice early on. So the place is
    logged, and `practice` is for each doubling of it. An effect that the order leaves open is NaN.
    """
    wanted = pd.DataFrame({"same": tasks["same"], "practice": np.log2(tasks["task"])})
    x = wanted.join(pd.get_dummies(tasks["subspace"], prefix="of")).to_numpy(float)
    inverse = np.linalg.pinv(x)
    settled = np.isclose(np.diag(inverse @ x), 1)
    return pd.Series(np.where(settled, inverse @ tasks["accuracy"], np.nan)[:2], wanted.columns)


def series(sample: DesignedSample) -> Section:
    section, trials = Section("From task to task"), sample.learning_trials
    if trials.empty:
        return section
    maps, group = sample.study.maps, sample.group_factor.column
    trials = trials.assign(subspace=[maps[name].subspace or name for name in trials["map"]])
    keys = ["participant", "task", "subspace", group]
    tasks = trials.groupby(keys, as_index=False).agg(accuracy=("correct", "mean"))
    section.files["series.csv"] = tasks.rename(columns={group: "after_the_last"})
    within = trials.assign(level=trials[group], block=sample.fifths, accuracy=trials["correct"])
    across = tasks.assign(
        level=tasks["subspace"], block=tasks["task"], chance=trials["chance"].mean()
    )
    for name, rows, step, by in (
        (
            "learning-curves",
            within,
            "Fifth of a task",
            "whether the last task had the same subspace",
        ),
        ("series", across, "Task", "the task's subspace"),
    ):
        draw = partial(
            curve_panels, {"": rows}, in_natural_order(rows["level"]), "accuracy", "", step
        )
        section.add(Picture(name, f"Accuracy by {by}: the mean, within its standard error.", draw))
    later = tasks[tasks[group] != "first task"].assign(same=lambda x: x[group] == "same subspace")
    effects = pd.DataFrame(
        [series_effects(own) for _, own in later.groupby("participant")],
        columns=["same", "practice"],
    )
    section.say(
        "Each person's accuracy in the tasks after the first was regressed on the task's subspace, "
        "the log of its place in the series, and whether the task before had the same subspace.",
        for_paper=True,
    )
    wording = "Accuracy was [higher|lower|not clearly different] after a task in the same subspace"
    section.paired("series_gain", "Same − different subspace", effects["same"], wording)
    wording = "Accuracy [rose|fell|did not clearly change] with each doubling of the task's place"
    section.paired("series_practice", "Practice", effects["practice"], wording)
    for name, own in tasks.groupby("subspace"):
        scores, context = own.groupby("participant")["accuracy"].mean(), f"In the subspace {name}"
        section.mean(f"series_accuracy_{name}", context, scores, ACCURACY.on_average, context)
    return section
