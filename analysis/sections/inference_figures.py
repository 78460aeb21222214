"""Figures of a hierarchical posterior."""

import re
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from analysis.page import style
from analysis.page.blocks import Picture
from analysis.page.style import BLUE, GREY, GUIDE, SERIES, Axes, Figure, grid_of_panels, panels
from study.results import Results

_MOST_PANELS = 12


def pictures(stored: Results, model: str, fits: Results | None, chance: float) -> Iterator[Picture]:
    group, levels, people, priors, curves = (
        (table := stored.table(f"{name}.csv"))[table["model"] == model]
        for name in ("group", "levels", "people", "priors", "posterior-curves")
    )
    ending = re.sub(r"[^\w.-]", "_", model)
    logs = set(priors["parameter"][priors["log"]])
    yield Picture(
        f"group-{ending}",
        f"The parameters of {model}. Dots are people's posterior means. Black marks are a typical "
        "person's value, with its 95% credible interval.",
        partial(_group, group, levels, people, logs),
    )
    separate = fits.table("fits.csv").query("model == @model") if fits else pd.DataFrame()
    # A separate fit has one value for all of a person's cells.
    separate = separate.drop(columns=people["parameter"][people["cell"].notna()], errors="ignore")
    drawn = len(separate) and {*separate} & {*people["parameter"]}
    crosses = " Crosses are the separate fits of fits.csv." if drawn else ""
    yield Picture(
        f"people-{ending}",
        f"Each person's parameters under {model}, in order, with 95% credible intervals. They are "
        f"drawn towards the group as far as their own data leave room.{crosses}",
        partial(_people, people, separate, logs),
    )
    if len(curves):
        yield Picture(
            f"posterior-curves-{ending}",
            f"People's accuracy (points), and that of {model} playing their trials with parameters "
            "from the posterior. Bands hold 95% of the simulated repeats of the study.",
            partial(_curves, curves, stored.settings["level"], chance),
        )
    if len(effects := group[group["p_positive"].notna()]):
        yield Picture(
            f"effects-{ending}",
            f"Effects on the parameters of {model}, with 95% credible intervals. Those that were "
            "asked for are in blue.",
            partial(_effects, effects.sort_values("asked", ascending=False, kind="stable")),
        )


def _scale(panel: Axes, name: str, is_log: bool) -> None:
    panel.set_title(name.replace("_", " "))
    if is_log and panel.dataLim.ymax > 5 * panel.dataLim.ymin:  # Less would leave too few labels.
        panel.set_yscale("log")
        style.label_plainly(panel.yaxis, subs=(1, 2, 5))


def _group(
    group: pd.DataFrame, levels: pd.DataFrame, people: pd.DataFrame, logs: set[str]
) -> Figure:
    names = list(group["parameter"].unique())[:_MOST_PANELS]
    figure, axes = grid_of_panels(len(names), 2.3)
    for panel, name in zip(axes, names, strict=True):
        own, typical = people[people["parameter"] == name], levels[levels["parameter"] == name]
        if typical.empty:
            typical = group.query("parameter == @name and term == 'mean'").assign(level="everyone")
            own = own.assign(level="everyone")
        for place, level in enumerate(typical["level"]):
            y = own["mean"][own["level"] == level]
            x = place + np.linspace(-0.3, 0.1, len(y) + 2)[1:-1]
            panel.plot(x, y, "o", color=BLUE, alpha=0.45, mew=0, markersize=2.5)
        x = np.arange(len(typical)) + 0.22
        panel.vlines(x, typical["ci_low"], typical["ci_high"], "black")
        panel.plot(x, typical["mean"], "o", color="black")
        labels = [level.replace(", ", "\n")[:48] for level in typical["level"]]
        crowded = len(labels) * max(len(line) for each in labels for line in each.split("\n")) > 40
        turned = {"rotation": 40, "ha": "right", "size": 7} if crowded else {}
        panel.set_xticks(range(len(labels)), labels, **turned)
        panel.set_xlim(-0.6, len(labels) - 0.4)
        _scale(panel, name, name in logs)
    return figure


def _people(people: pd.DataFrame, separate: pd.DataFrame, logs: set[str]) -> Figure:
    names = list(people["parameter"].unique())[:_MOST_PANELS]
    figure, axes = grid_of_panels(len(names), 2.0)
    for panel, name in zip(axes, names, strict=True):
        own = people[people["parameter"] == name].sort_values("mean")
        x, within = np.arange(len(own)) + 1, own["cell"].notna().any()
        panel.vlines(x, own["ci_low"], own["ci_high"], BLUE, alpha=0.3, linewidth=0.8)
        panel.plot(x, own["mean"], ".", color=BLUE, markersize=3)
        if name in separate:
            alone = own["participant"].map(separate.set_index("participant")[name])
            panel.plot(x, alone, "x", color=GREY, markersize=2.5, mew=0.6)
        panel.set_xlabel("Participants' cells, in order" if within else "Participants, in order")
        panel.xaxis.get_major_locator().set_params(integer=True)
        _scale(panel, name, name in logs)
    return figure


def _effects(effects: pd.DataFrame) -> Figure:
    figure, ((axes,),) = panels(1, 1, 0.8 + 0.22 * len(effects), width=6)
    rows = range(len(effects))
    colours = [BLUE if asked else GREY for asked in effects["asked"]]
    axes.hlines(rows, effects["ci_low"], effects["ci_high"], colours)
    axes.scatter(effects["mean"], rows, color=colours, zorder=3)
    axes.axvline(0, **GUIDE)
    axes.set_xlabel("Effect on the unbounded scale")
    style.name_rows(axes, [f"{row.parameter}: {row.term}"[:60] for row in effects.itertuples()])
    return figure


def _curves(curves: pd.DataFrame, factor: str, chance: float) -> Figure:
    """With many levels, each has a panel. Otherwise each task has."""
    curves = curves.assign(level=factor + " " + curves["level"].fillna(""))
    curves = curves.assign(task="Task " + curves["task"].astype(str))
    panel_by, line_by = ("level", "task") if curves["level"].nunique() > 3 else ("task", "level")
    parts = list(curves.groupby(panel_by))[:_MOST_PANELS]
    lines = list(curves[line_by].unique())
    height = 2.6 if len(parts) < 4 else 2.0
    figure, axes = grid_of_panels(len(parts), height, chance=chance, sharey=True)
    for panel, (title, part) in zip(axes, parts, strict=True):
        for name, own in part.groupby(line_by):
            look = SERIES[lines.index(name) % len(SERIES)]
            band = (own[column] for column in ("tenth", "predicted", "ci_low", "ci_high"))
            style.banded(panel, *band, color=look["color"])
            label = name.strip()[:40] or None
            panel.plot(
                own["tenth"], own["observed"], **look, linestyle="", markersize=3, label=label
            )
        panel.set(title=title[:32], xlabel="Tenth of the task")
    figure.supylabel("Accuracy", size=8.5)
    return figure
