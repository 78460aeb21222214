"""Accuracy and RT by block, for each phase, task and group of people."""

from collections.abc import Mapping, Sequence
from functools import partial
from textwrap import fill
from typing import Any

import pandas as pd

from analysis.category.sample import MOST_LEVELS, Factor, Sample, levels_in
from analysis.page.blocks import Picture
from analysis.page.style import GUIDE, LINES, SERIES, Figure, grid_of_panels, with_errors
from study.reading.labels import in_natural_order

Curves = Mapping[Factor, pd.DataFrame]  # each person's blocks, by each factor that is drawn
_RUN = ["part", "task", "level", "participant"]
_LABELS = {
    "accuracy": "Accuracy",
    "rt": "Median RT (s)",
    "reward": "Reward a trial",
    "share": "Share chosen",
}


def person_blocks(sample: Sample) -> Curves:
    named = [
        each
        for each in sample.factors[1:]
        if each.key in sample.named_factors and each.key != "task"
    ]
    drawn = [each for each in named if 0 < len(levels_in(sample.trials, each)) <= MOST_LEVELS]
    return {each: blocks_by(sample, each) for each in (sample.group_factor, *drawn)}


def curves_table(curves: Curves) -> pd.DataFrame:
    table = pd.concat(_summary(own).assign(factor=f.key) for f, own in curves.items())
    return table[["factor", *table.columns[:-1]]].rename(columns={"part": "phase"})


def curve_pictures(
    sample: Sample, curves: Curves, column: str, name: str, step: str = "block"
) -> list[Picture]:
    """One for each factor. `step` says what the curves' blocks are."""
    phases, task, pictures = [part.name for part in sample.phases], sample.factor("task").name, []
    for count, (factor, blocks) in enumerate(curves.items(), 1):
        if blocks["level"].nunique() > MOST_LEVELS:
            blocks = blocks.assign(level="")
        if blocks[column].notna().any():
            by = f"{step} and {factor.name}" if (blocks["level"] != "").any() else step
            caption = f"{_LABELS[column]} by {by}: the mean over people, within its standard error."
            draw = partial(_draw, blocks, column, phases, task, factor.name, step)
            pictures.append(Picture(f"{name}-{count}" if count > 1 else name, caption, draw))
    return pictures


def blocks_by(sample: Sample, factor: Factor, steps: pd.Series | None = None) -> pd.DataFrame:
    """A row for each block of each person's tasks, or for each of other `steps`."""
    names = [*_RUN[:2], "participant", "block", "correct", "rt", "watched", "chance", "reward"]
    trials = sample.trials.filter(names).assign(level=sample.trials[factor.column])
    if steps is not None:
        trials["block"] = steps
    to_criterion = sample.rules.to_criterion and steps is None
    trials = trials[~trials["watched"]]
    trials = trials[trials["level"] != ""] if (trials["level"] != "").any() else trials
    if to_criterion:  # A later task's blocks may be numbered on from the one before.
        first = trials.groupby(["participant", "task", "part"])["block"].transform("min")
        trials = trials.assign(block=trials["block"] - first + 1)
    means = {name: (name, "mean") for name in ("chance", "reward") if name in trials}
    blocks = trials.groupby([*_RUN, "block"]).agg(
        n=("correct", "count"), accuracy=("correct", "mean"), rt=("rt", "median"), **means
    )
    if to_criterion:
        tests = {part.name for part in sample.phases if part.is_test}
        by_part = blocks.groupby("part")
        blocks = pd.concat(own if name in tests else _carried_on(own) for name, own in by_part)
    return blocks.reset_index()


def _carried_on(blocks: pd.DataFrame) -> pd.DataFrame:
    """With no error from each run's last trial to the end of the longest run."""
    n, accuracy = blocks["n"].unstack(), blocks["accuracy"].unstack()
    from_last = n.bfill(axis=1).shift(-1, axis=1).isna()
    errors = (n * (1 - accuracy)).fillna(0)
    filled = accuracy.mask(from_last, 1 - errors / n.max())
    return filled.stack().dropna().to_frame("accuracy").join(blocks.drop(columns="accuracy"))


def _summary(blocks: pd.DataFrame) -> pd.DataFrame:
    paid = (
        {"reward": ("reward", "mean"), "reward_sem": ("reward", "sem")}
        if "reward" in blocks
        else {}
    )
    summary = blocks.groupby([*_RUN[:3], "block"]).agg(
        people=("reward" if paid and blocks["accuracy"].isna().all() else "accuracy", "count"),
        accuracy=("accuracy", "mean"),
        accuracy_sem=("accuracy", "sem"),
        rt=("rt", "mean"),
        rt_sem=("rt", "sem"),
        **paid,
    )
    return summary.reset_index()


def _draw(
    blocks: pd.DataFrame, column: str, phases: list[str], task: str, factor: str, step: str
) -> Figure:
    """A panel for each phase and task, unless they are so many that they must be pooled."""
    keys = next(
        keys
        for keys in (["part", "task"], ["part"], [])
        if not keys or len(blocks[keys].drop_duplicates()) <= MOST_LEVELS
    )
    found = {}
    for part in phases if keys else [""]:
        own = blocks[blocks["part"] == part] if keys else blocks
        if "task" not in keys or blocks["task"].nunique() == 1:
            found[part] = own
            continue
        for name in in_natural_order(own["task"].astype(str)):
            title = f"{part}, {task} {name}".removeprefix(", ")
            found[title] = own[own["task"].astype(str) == name]
    drawn = {title: own for title, own in found.items() if len(own)}
    return curve_panels(drawn, in_natural_order(blocks["level"]), column, factor, step.capitalize())


def curve_panels(
    drawn: Mapping[str, pd.DataFrame],
    levels: Sequence[str],
    column: str,
    prefix: str = "",
    xlabel: str = "Block",
) -> Figure:
    """A panel for each title's blocks, with a line for each level. Numbers get the `prefix`."""
    from analysis.page.saving import shared_legend  # Only a figure waits for matplotlib.

    height, width = (2.8 if len(drawn) <= 3 else 2.2), (5 if len(drawn) == 1 else None)
    figure, axes = grid_of_panels(
        len(drawn), height, width=width, ylabel=_LABELS[column], sharey=True
    )
    for panel, (title, blocks) in zip(axes, drawn.items(), strict=True):
        each = blocks.groupby(["level", "participant", "block"])[column].mean()
        for place, name in enumerate(levels):
            size = 3 if blocks["block"].nunique() <= 40 else 0
            style: dict[str, Any] = SERIES[place % len(SERIES)] | {"markersize": size}
            style |= {"linestyle": "-" if place < len(SERIES) else "--"}
            if name in ("same subspace", "different subspace", "first task"):  # as elsewhere
                style |= LINES.get(name.removesuffix(" subspace"), LINES["other"])
            if name in each.dropna().index:
                text = (f"{prefix} {name}" if name[:1].isdecimal() else name).lstrip("_ ")[:30]
                own = each[name].unstack()
                with_errors(panel, own.columns, own.mean(), own.sem(), label=text, **style)
        if column in ("accuracy", "share") and "chance" in blocks:
            for chance in blocks.groupby("level")["chance"].mean().round(2).unique():
                panel.axhline(chance, **GUIDE)
        panel.set(title=fill(title[:52], 26), xlabel=xlabel)
        panel.locator_params(axis="x", integer=True, min_n_ticks=1)
    long_names = max(map(len, levels)) > 20
    shared_legend(figure, 2 if long_names else 4 if len(drawn) > 1 else 3)
    return figure
