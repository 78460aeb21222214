"""What people chose for each stimulus: a map for two features, and else a curve for each."""

from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from analysis.category.designed_sample import DesignedSample
from analysis.category.options import answers_are_known, offers, one_hot
from analysis.category.preferences import add_confusions, add_preferences, is_bandit
from analysis.category.sample import Sample
from analysis.page.blocks import Picture, Section, picture
from analysis.page.style import GREY, OPTION_COLOURS, SERIES, Figure, grid_of_panels, map_tiles
from analysis.stats.statistic import listed
from study.arrays import Floats, Integers
from study.category.features import Feature
from study.reading.labels import in_natural_order

_MOST_VALUES = 12  # A feature with more is put into bins, unless it counts up to 20 levels.
_BINS = 8
_MOST_MAPS = 16
_MOST_CURVES = 6
_REVERSED = ", reversed"


def binned(feature: Feature, values: pd.Series) -> tuple[Floats, Integers]:
    """The centres of the bins, and each value's bin."""
    counts_levels = feature.lowest_values == [*range(1, min(feature.distinct, 20) + 1)]
    if feature.distinct <= _MOST_VALUES or counts_levels:
        centres = np.array(feature.lowest_values)
        return centres, np.searchsorted(centres, values.to_numpy())
    edges = np.linspace(feature.low, feature.high, _BINS + 1)
    return (edges[1:] + edges[:-1]) / 2, np.digitize(values.to_numpy(), edges[1:-1])


def is_grid(sample: Sample) -> bool:
    return isinstance(sample, DesignedSample) and sample.study.stimuli.is_grid


def choices(sample: Sample) -> Section:
    section, features = Section("Choices"), sample.features
    trials = sample.trials[sample.trials["in_time"]]
    if trials.empty:
        return section
    if is_bandit(sample):
        add_preferences(section, sample, trials)
        return section
    if "item1" in trials:
        trials = _by_item(section, sample, trials)
    shares = _shares(sample, trials)
    if not features:
        keys = {"task": trials["task"].astype(str), "stimulus": trials["stimulus"]}
        section.files["choices.csv"] = _means(sample, shares, keys)
        section.say(
            "The stimuli have no features to draw them by. choices.csv has each one's choices."
        )
    elif len(features) != 2:
        section.files["choices.csv"] = table = pd.concat(
            _means(sample, shares, {"value": _centres(each, trials)}).assign(feature=each.column)
            for each in features
        )
        draw = _curves if sample.places == 2 else _option_curves
        section.add(draw(table, features[: 2 * _MOST_CURVES], sample.map_factor.name))
    else:
        _add_maps(section, sample, by_stimulus(sample, shares))
    add_confusions(section, sample, trials.assign(level=_maps_in_force(sample)))
    if len(sample.phases) > 1:
        section.say("People's trials are pooled over phases.")
    if sample.has_answers and not isinstance(sample, DesignedSample):
        section.say(
            "If the right answers differ between people, or reverse, they cancel out here: name "
            "the column that says how as maps_by in analysis.toml."
        )
    return section


def _by_item(section: Section, sample: Sample, trials: pd.DataFrame) -> pd.DataFrame:
    """Where the same options change places, each keeps one number."""
    names, items = offers(trials, sample.places)
    if len(names) != sample.places:
        section.say("An option here is a place on the screen, whichever item stood in it.")
        return trials
    order = names
    if isinstance(sample, DesignedSample) and {*sample.study.tasks[0].options} == {*names}:
        order = [*sample.study.tasks[0].options]
    section.say(f"Wherever they stood, the options are numbered in the order {listed(order)}.")
    numbers = np.array([order.index(name) + 1 for name in names])[items]
    return trials.assign(
        **{
            column: (one_hot(trials[column], sample.places) * numbers).sum(axis=1)
            for column in ("choice", "outcome")
        }
    )


def _shares(sample: Sample, trials: pd.DataFrame) -> pd.DataFrame:
    """Of two options, the second's says nothing new."""
    outcome = trials["outcome"].where(np.full(len(trials), answers_are_known(trials)))
    shares = {
        f"{name}_option{n}": own
        for name, option in (("chose", trials["choice"]), ("outcome", outcome))
        for n, own in enumerate(one_hot(option, sample.places).T, 1)
        if n == 1 or sample.places > 2
    }
    return pd.DataFrame(shares, trials.index)


def commonest(shares: Floats) -> Floats:
    """From (stimuli, options), the number of each one's commonest, or NaN if it has none."""
    return np.where(np.isnan(shares[:, 0]), np.nan, np.nan_to_num(shares).argmax(axis=1) + 1)


def _add_maps(section: Section, sample: Sample, table: pd.DataFrame) -> None:
    section.files["choices.csv"] = table
    rows, what = (
        {"outcome_option1": "Right answers", "chose_option1": "Choices"},
        "right answers, and of choices,",
    )
    # The figure of a design's reward maps has the right answers.
    if is_grid(sample) or table["outcome_option1"].isna().all():
        rows, what = {"chose_option1": "Choices"}, "choices"
    caption = f"The share of {what} that were option 1."
    if sample.places > 2:
        caption = f"The commonest of the {what} for each stimulus. choices.csv has their shares."
        modes = {name: commonest(table.filter(like=name[:-1]).to_numpy()) for name in rows}
        table = table.assign(**modes)
    section.add(Picture("choice-maps", caption, share_maps(sample, table, rows)))
    if (count := table.groupby(["level", "task"]).ngroups) > _MOST_MAPS:
        section.say(f"These are the first {_MOST_MAPS} of {count}. choices.csv has all.")


def _centres(feature: Feature, trials: pd.DataFrame) -> Floats:
    centres, index = binned(feature, trials[feature.column])
    return centres[index]


def _maps_in_force(sample: Sample) -> pd.Series:
    level = sample.trials[sample.map_factor.column].rename("level")
    if isinstance(sample, DesignedSample) and "reversals" in sample.trials:
        times = pd.to_numeric(sample.trials["reversals"], errors="coerce")
        level = level.mask(times % 2 == 1, level + _REVERSED)
    return level


def _means(sample: Sample, shares: pd.DataFrame, keys: dict[str, Any]) -> pd.DataFrame:
    keys = {"level": _maps_in_force(sample)} | keys
    grouped = shares.assign(**keys).groupby([*keys])
    return grouped.mean().assign(n=grouped.size()).reset_index()


def by_stimulus(sample: Sample, shares: pd.DataFrame) -> pd.DataFrame:
    """The means of some of the sample's trials, in each task of each level of `maps_by`."""
    trials = sample.trials[["task", *(each.column for each in sample.features)]].loc[shares.index]
    stimulus = {each.column: _centres(each, trials) for each in sample.features}
    if isinstance(sample, DesignedSample) and sample.is_series:
        trials = trials.assign(task="any")
    return _means(sample, shares, {"task": trials["task"].astype(str)} | stimulus)


def share_maps(sample: Sample, table: pd.DataFrame, rows: dict[str, str]) -> Callable[[], Figure]:
    """What draws these columns of `by_stimulus`, each under its name."""
    x, y = (binned(each, pd.Series([], dtype=float))[0] for each in sample.features)
    tasks, maps = in_natural_order(table["task"]), []
    for level, task in product(in_natural_order(filter(None, table["level"])) or [""], tasks):
        plain = level.removesuffix(_REVERSED)
        words = [f"{sample.map_factor.name} {plain}"] if plain else []
        words += ["reversed"] if plain != level else []
        if len(tasks) > 1:
            words.append(f"{sample.factor('task').name} {task}")
        if len(own := table[(table["level"] == level) & (table["task"] == task)]):
            grid = own.set_index(["u1", "u2"]).reindex(pd.MultiIndex.from_product([x, y]))
            maps.append(("\n".join(word[:20] for word in words), grid))
    starts, first = range(0, min(len(maps), _MOST_MAPS), 4), next(iter(rows))
    tiles = [
        [
            (title if name == first else "", own[name].to_numpy(float))
            for title, own in maps[n : n + 4]
        ]
        for n in starts
        for name in rows
    ]
    names = [name for _ in starts for name in rows.values()]
    axes = None if is_grid(sample) else [(sample.features[0].name, x), (sample.features[1].name, y)]
    if sample.places > 2:
        return partial(map_tiles, tiles, "Commonest option", names, axes, sample.places)
    return partial(map_tiles, tiles, "Share for option 1", names, axes)


@picture("choice-curves", "The share of choices that were option 1, against each feature.")
def _curves(table: pd.DataFrame, features: list[Feature], factor: str) -> Figure:
    figure, axes = grid_of_panels(len(features), 2.3, 4, ylabel="Share for option 1", sharey=True)
    levels = in_natural_order(table["level"])[:_MOST_CURVES]
    for panel, feature in zip(axes, features, strict=True):
        for level, style in zip(levels, SERIES, strict=False):
            own = table[(table["feature"] == feature.column) & (table["level"] == level)]
            name = f"{factor} {level}"[:30] if level else "choices"
            panel.plot(own["value"], own["chose_option1"], **style, label=name)
            panel.plot(own["value"], own["outcome_option1"], ":", color=style["color"])
        panel.set(xlabel=feature.name, ylim=(-0.02, 1.02))
        if feature.distinct <= 5:
            panel.set_xticks(feature.lowest_values)
    if table["outcome_option1"].notna().any():
        axes[0].plot([], ":", color=GREY, label="right answers")
    return figure


@picture("choice-curves", "The share of choices that went to each option, against each feature.")
def _option_curves(table: pd.DataFrame, features: list[Feature], factor: str) -> Figure:
    """A row for each level, since the lines are the options."""
    levels = in_natural_order(table["level"])[: max(1, 12 // len(features))]
    cells = [*product(levels, features)]
    figure, axes = grid_of_panels(
        len(cells), 2.3, min(4, max(3, len(features))), ylabel="Share", sharey=True
    )
    for panel, (level, feature) in zip(axes, cells, strict=True):
        own = table[(table["feature"] == feature.column) & (table["level"] == level)]
        for n, colour in enumerate(OPTION_COLOURS[: table.filter(like="chose").shape[1]], 1):
            panel.plot(
                own["value"], own[f"chose_option{n}"], ".-", color=colour, label=f"option {n}"
            )
            panel.plot(own["value"], own[f"outcome_option{n}"], ":", color=colour)
        title = f"{factor} {level}"[:20] if level else ""
        panel.set(xlabel=feature.name, ylim=(-0.02, 1.02), title=title)
    if table["outcome_option1"].notna().any():
        axes[0].plot([], ":", color=GREY, label="right answers")
    return figure
