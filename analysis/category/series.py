"""A long series of tasks: what the last task's subspace, and practice, do within each person."""

from functools import partial

import numpy as np
import pandas as pd

from analysis.category.attention import KEYS, inferred_attention
from analysis.category.curves import curve_panels
from analysis.category.designed_sample import DesignedSample
from analysis.category.sample import ACCURACY
from analysis.page.blocks import Heading, Picture, Section
from analysis.page.style import STRIPS, strips
from study.arrays import Floats
from study.reading.labels import in_natural_order
from study.results import Results

_OF_NO_SUBSPACE = ["whole", "nothing"]


def series_effects(tasks: pd.DataFrame) -> pd.Series:
    """One person's regression of `accuracy` on `same`, the `task`'s place and its `subspace`.

    Subspaces differ in difficulty, and people gain most from practice early on. So the place is
    logged, and `practice` is for each doubling of it. An effect that the order leaves open is NaN.
    """
    same, task, subspace, accuracy = (
        tasks[name].to_numpy() for name in ("same", "task", "subspace", "accuracy")
    )
    x = [same, np.log2(task), subspace[:, None] == np.unique(subspace)]
    return pd.Series(_slopes(x, accuracy)[:2], ["same", "practice"])


def _slopes(predictors: list[np.ndarray], scores: Floats) -> Floats:
    """By least squares, with NaN for any that the predictors leave open."""
    x = np.column_stack(predictors).astype(float)
    inverse = np.linalg.pinv(x)
    return np.where(np.isclose(np.diag(inverse @ x), 1), inverse @ scores, np.nan)


def attention_carried(attention: pd.DataFrame, subspaces: pd.Series) -> float:
    """How much more alike one person's attention was in successive tasks than in tasks apart.

    Both are by task, with a column for each state of attention. A lasting favourite makes all
    pairs of tasks alike. Centring keeps a spell of attending to nothing from counting as a match.
    """
    shares = attention.drop(columns=_OF_NO_SUBSPACE).to_numpy(float)
    shares = shares - shares.mean(axis=1, keepdims=True)
    task, subspace = attention.index.to_numpy(), subspaces[attention.index].to_numpy()
    a, b = np.triu_indices(len(task), 1)
    x = [task[b] - task[a] == 1, subspace[a] == subspace[b], np.ones(len(a))]
    return _slopes(x, (shares[a] * shares[b]).sum(axis=1))[0]


def _attention(section: Section, tasks: pd.DataFrame, fits: Results | None) -> None:
    """A learner that carries attention over would infer what it assumes, so it is not asked."""
    states = inferred_attention(fits, without="carry_over", having=_OF_NO_SUBSPACE)
    id, label = "series_attention", "Likeness of attention, successive tasks − others"
    section.add(Heading("Attention from task to task"))
    if states.empty:
        reason = "it needs fits of attention. Run `subspace fit`, then the report again"
        return section.withhold(id, label, reason)
    section.say(
        f"Attention to each projection in each task was inferred by {states['model'].iloc[0]}, "
        "which carries nothing over. Two tasks' likeness was the sum of the products of those "
        "shares, each less its task's mean. In each person, it was regressed on whether the tasks "
        "were successive and whether they had the same subspace.",
        for_paper=True,
    )
    keys = ["participant", "task"]
    shares = states.groupby(keys)[[name for name in states if name not in KEYS]].mean()
    known = shares.join(tasks.set_index(keys)["subspace"], how="inner").reset_index("participant")
    people = (own for _, own in known.groupby("participant"))
    carried = pd.Series([attention_carried(own[shares.columns], own["subspace"]) for own in people])
    if carried.count():
        caption = f"How much more alike attention was in successive tasks than in others. {STRIPS}"
        draw = partial(strips, {"Everyone": carried.dropna()}, "Difference in likeness", 0)
        section.add(Picture("series-attention", caption, draw))
    wording = "Attention was [more|less|not clearly more] alike in successive tasks than in others"
    section.paired(id, label, carried, wording)


def series(sample: DesignedSample, fits: Results | None) -> Section:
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
    if sample.features:
        _attention(section, tasks, fits)
    return section
