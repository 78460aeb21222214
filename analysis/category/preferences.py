"""Choices with more than a map can show: which options people took, and which they confused."""

from collections.abc import Mapping
from functools import partial
from textwrap import fill

import numpy as np
import pandas as pd

from analysis.category.curves import curve_panels
from analysis.category.options import answers_are_known, offers, one_hot, share_of
from analysis.category.sample import MOST_LEVELS, Sample, statistic_id
from analysis.page.blocks import Picture, Section, Table, picture
from analysis.page.style import Figure, grid_of_panels
from analysis.stats.statistic import estimate, number
from study.arrays import Floats
from study.reading.labels import in_natural_order

_MOST_TABLED = 100  # items


def is_bandit(sample: Sample) -> bool:
    """Whether there is no stimulus to go by, so that a choice is a liking for an option."""
    trials = sample.trials
    return not sample.features and ("stimulus" not in trials or trials["stimulus"].nunique() < 2)


def share_curves(
    sample: Sample, trials: pd.DataFrame, chosen: Mapping[str, Floats | pd.Series]
) -> dict[str, pd.DataFrame]:
    """For each item, people's blocks, as `curve_panels` takes them. It is empty for many items.

    `chosen` has the (trials, places) of each line, or one such for the lines of the conditions.
    """
    names, items = offers(trials, sample.places)
    keys, drawn = [trials["participant"], trials["block"]], {}
    for item, name in enumerate(names if len(names) <= MOST_LEVELS else ()):
        lines = []
        for line, own in chosen.items():
            level = (
                trials[sample.group_factor.column].rename("level")
                if not line
                else pd.Series(line, trials.index, name="level")
            )
            shares = pd.DataFrame(
                {"share": share_of(item, items, own), "chance": 1 / (items >= 0).sum(axis=1)},
                trials.index,
            )
            lines.append(shares.dropna().groupby([level, *keys]).mean().reset_index())
        if len(blocks := pd.concat(lines)):
            drawn[name] = blocks
    return drawn


def add_preferences(section: Section, sample: Sample, trials: pd.DataFrame) -> None:
    names, items = offers(trials, sample.places)
    chosen = one_hot(trials["choice"], sample.places)
    if drawn := share_curves(sample, trials, {"": chosen}):
        levels = in_natural_order(trials[sample.group_factor.column].unique())[:MOST_LEVELS]
        caption = (
            "How often each option was chosen when it was on offer: the mean over people, within "
            "its standard error. The grey line is indifference."
        )
        draw = partial(curve_panels, drawn, levels, "share", sample.group_factor.name)
        section.add(Picture("preferences", caption, draw))
    trial, place = np.nonzero(items >= 0)
    paid = trials["reward"].to_numpy() if "reward" in trials else np.full(len(trials), np.nan)
    offered = pd.DataFrame(
        {
            "option": items[trial, place],
            "participant": trials["participant"].to_numpy()[trial],
            "chosen": chosen[trial, place],
            "reward": np.where(chosen[trial, place] == 1, paid[trial], np.nan),
        }
    )
    people = offered.groupby(["option", "participant"]).agg(
        offered=("chosen", "size"), chosen=("chosen", "mean"), reward=("reward", "mean")
    )
    table = people.reset_index()
    section.files["preferences.csv"] = table.assign(option=np.array(names)[table["option"]])
    found, rows = Section(""), []
    for item, own in people.groupby("option") if len(names) <= _MOST_TABLED else ():
        name, wording = names[item], "It was chosen on {:.1%} of the trials that offered it"
        id, label = statistic_id("chose", name), f"Choices of {name}"
        if mean := found.mean(id, label, own["chosen"], wording, f"As for {name}"):
            rows.append((name, mean.n, estimate(*mean.with_ci, 3), number(own["reward"].mean(), 2)))
    if rows:
        shown = pd.DataFrame(
            rows, columns=["Option", "People", "Chosen when offered", "Mean reward"]
        )
        caption = "Each option: the mean over people (each person's is in preferences.csv)"
        section.add(
            Table(caption, shown.loc[:, (shown != "–").any()], len(rows) > 12, found.findings)
        )


def add_confusions(section: Section, sample: Sample, trials: pd.DataFrame) -> None:
    """For each `level` of these trials."""
    trials = trials.dropna(subset="correct")
    if sample.places == 2 or not answers_are_known(trials):
        return
    keys = [trials["level"], trials["outcome"].astype(int)]
    counts = pd.crosstab(keys, trials["choice"].astype(int))
    counts = counts.reindex(columns=range(1, sample.places + 1), fill_value=0)
    table = counts.stack().rename("n").reset_index()
    table["share"] = table["n"] / table.groupby(["level", "outcome"])["n"].transform("sum")
    section.files["confusions.csv"] = table
    section.add(_confusions(table, sample.map_factor.name))


@picture("confusions", "For each right answer, the share of choices that went to each option.")
def _confusions(table: pd.DataFrame, factor: str) -> Figure:
    levels, places = in_natural_order(table["level"])[:MOST_LEVELS], table["choice"].max()
    height = 1.2 + 0.3 * places
    figure, axes = grid_of_panels(
        len(levels), height, 3 if places < 6 else 2, ylabel="Right answer"
    )
    for panel, level in zip(axes, levels, strict=True):
        own = table[table["level"] == level].pivot(
            index="outcome", columns="choice", values="share"
        )
        own = own.loc[:, own.any() | own.columns.isin(own.index)]
        panel.pcolormesh(own.to_numpy(), cmap="Blues", vmin=0, vmax=1)
        for (row, column), share in np.ndenumerate(own):
            look = {"ha": "center", "va": "center", "color": "white" if share > 0.6 else "black"}
            panel.text(column + 0.5, row + 0.5, number(share, 2, True), size=7, **look)
        panel.set_xticks(np.arange(own.shape[1]) + 0.5, own.columns)
        panel.set_yticks(np.arange(len(own)) + 0.5, own.index)
        panel.set(title=fill(f"{factor} {level}"[:52], 22) if level else "", xlabel="Choice")
        panel.invert_yaxis()
    return figure
