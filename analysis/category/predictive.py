"""Do the fitted models, left to themselves, learn as people did?"""

import re
from functools import partial
from itertools import product

import numpy as np
import pandas as pd

from analysis.category.attention import against_self_reports
from analysis.category.choice_maps import by_stimulus, commonest, is_grid, share_maps
from analysis.category.curves import curve_panels
from analysis.category.designed_sample import DesignedSample
from analysis.category.options import answers_are_known, by_option, one_hot
from analysis.category.preferences import is_bandit, share_curves
from analysis.category.sample import MOST_LEVELS, Factor, Sample, levels_in
from analysis.page.blocks import Heading, Picture, Section, Table, picture
from analysis.page.style import BLUE, GUIDE, Figure, name_rows, panels
from analysis.stats.statistic import number
from study.arrays import Floats
from study.best_options import right_options
from study.category.maps import RELATIONS
from study.reading.labels import in_natural_order
from study.results import Results

_IN_A_FIGURE = 5  # models
_MOST_PANELS = 16  # in all the figures of curves
_MOST_MAPS = 3  # models whose choice maps are drawn
_EFFECTS = {"gain": "Gain, same − different", "r_same": "r, same", "r_different": "r, different"}


def predictive_checks(sample: Sample, section: Section, stored: Results, models: list[str]) -> None:
    predictions = stored.table("predictions.csv")
    keys = [predictions["participant"], predictions.groupby(["participant", "model"]).cumcount()]
    place = pd.Series(np.arange(len(predictions))).groupby([*keys, predictions["model"]]).first()
    trials = sample.trials[sample.trials["in_time"]]
    if scored := answers_are_known(trials):
        trials = trials[trials["correct"].notna()]
    rows = place.unstack().reindex(pd.MultiIndex.from_frame(trials[["participant", "row"]]))[models]
    rows = rows.set_index(trials.index).dropna().astype(int)
    if rows.empty:
        return
    chances = by_option(predictions, "simulated_option", sample.places)
    chosen, trials = {model: chances[rows[model]] for model in models}, trials.loc[rows.index]
    section.add(Heading("Predictive checks"))
    section.say(
        "Each fitted model played its participant's own trials, with no sight of their choices: "
        "one that uses earlier choices had only its own. "
        "Only trials that were answered in time count here, so people's accuracy can differ from "
        "that above."
    )
    if scored:
        right = right_options(trials, sample.places)
        played = pd.DataFrame(
            {"People": trials["correct"]}
            | {name: (own * right).sum(axis=1) for name, own in chosen.items()}
        )
        named = [
            each for each in sample.factors[1:] if each.key in {*sample.named_factors} - {"task"}
        ]
        for factor in (sample.group_factor, *named):
            if factor not in named or 1 < len(levels_in(trials, factor)) <= MOST_LEVELS:
                _accuracy(section, sample, trials, played, factor)
    elif sample.has_answers:
        section.say(
            "The data do not say which answer was right after an error, so no model is scored."
        )
    if is_bandit(sample) or not scored:
        _preferences(section, sample, trials, chosen)
    if not isinstance(sample, DesignedSample):
        return
    if is_grid(sample) and not sample.study.has_items:
        each = {"People": one_hot(trials["choice"], sample.places)}
        each |= {name: chosen[name] for name in models[:_MOST_MAPS]}
        table = pd.DataFrame()
        for name, own in each.items():
            shares = pd.DataFrame(own, trials.index)[~trials["retest"]]
            means = by_stimulus(sample, shares)
            p, table = means[shares.columns].to_numpy(), table if len(table) else means
            table[name] = commonest(p) if sample.places > 2 else p[:, 0]
        draw = share_maps(sample, table, {name: name for name in each})
        caption = "What people chose, and what the best models choose."
        section.add(Picture("predicted-choices", caption, draw))
    _transfer(section, sample, stored, models)
    if is_grid(sample) and sample.study.is_two_way:
        against_self_reports(section, sample, stored)


def _preferences(
    section: Section, sample: Sample, trials: pd.DataFrame, chosen: dict[str, Floats]
) -> None:
    lines = {"People": one_hot(trials["choice"], sample.places)} | dict(
        [*chosen.items()][:_IN_A_FIGURE]
    )
    if drawn := share_curves(sample, trials, lines):
        caption = "How often people and the best models chose each option, within a standard error."
        section.add(
            Picture(
                "predicted-preferences", caption, partial(curve_panels, drawn, [*lines], "share")
            )
        )


def _accuracy(
    section: Section, sample: Sample, trials: pd.DataFrame, played: pd.DataFrame, factor: Factor
) -> None:
    """`played` has people's scores, and then each model's chance of being right."""
    by, ending = (
        ("condition", "")
        if factor == sample.group_factor
        else (factor.name, "-" + re.sub(r"\W", "_", factor.key))
    )
    keys, step = {"phase": trials["part"], by: trials[factor.column]}, "Block"
    phases = [part.name for part in sample.phases]
    if isinstance(sample, DesignedSample) and sample.is_series:  # Its tasks are taken together.
        trials = trials.assign(part="", block=sample.fifths)
        phases, step, keys["phase"] = [""], "Fifth of a task", trials["part"]
    elif isinstance(sample, DesignedSample) and len(sample.tasks) > 1:
        keys["task"] = "task " + trials["task"].astype(str)
    by_person = played.groupby([*keys.values(), trials["participant"]]).mean()
    overall = by_person.groupby(level=[*range(len(keys))]).mean()
    blocks = played.groupby([*keys.values(), trials["participant"], trials["block"]]).mean()
    orders = [in_natural_order(own.unique()) for own in keys.values()]
    cells = product(phases, *orders[1:])
    overall = overall.loc[[cell for cell in cells if cell in overall.index]]
    drawn, chance = {}, trials["chance"].groupby([*keys.values()]).mean()
    for cell in overall.index[:MOST_LEVELS]:
        phase, group, *task = cell
        group = f"{factor.name} {group}" if group[:1].isdecimal() else group
        scores = blocks.loc[cell].rename_axis(columns="level").stack().reset_index(name="accuracy")
        drawn[", ".join(filter(None, (phase, *task, group)))] = scores.assign(chance=chance[cell])
    starts = range(1, played.shape[1], _IN_A_FIGURE)[: _MOST_PANELS // len(drawn)]
    for count, start in enumerate(starts, 1):
        names = ["People", *played.columns[start : start + _IN_A_FIGURE]]
        which = "best" if count == 1 else "next best"
        caption = f"People's learning and the {which} models', within a standard error."
        name = f"predicted-curves{ending}" + (f"-{count}" if count > 1 else "")
        section.add(
            Picture(name, caption, partial(curve_panels, drawn, names, "accuracy", "", step))
        )
    table = overall.rename_axis([*keys]).reset_index()
    section.files[f"predicted-accuracy{ending}.csv"] = table
    shown = table.loc[:, (table != "").any()].rename(columns={key: key.title() for key in keys})
    shown[[*played]] = shown[[*played]].map(lambda value: number(value, 3))
    section.add(Table("Accuracy of people and of each model", shown))


def _transfer(section: Section, sample: DesignedSample, stored: Results, models: list[str]) -> None:
    if min(map(len, sample.by_relation(sample.people))) < 4:
        return
    effects = _transfer_effects(sample, sample.of_included(stored.table("replicates.csv")))
    if len(effects):
        section.files["predicted-transfer.csv"] = effects
        section.add(_effects_figure(effects, models))
        section.say(
            "A person's parameters were fitted to both tasks, so a model can inherit a group "
            "difference from them: `subspace power` tests whether it makes one by itself."
        )


def _transfer_effects(sample: DesignedSample, replicates: pd.DataFrame) -> pd.DataFrame:
    """People's effects, and each model's median and range over its replications of the study."""
    columns = [f"accuracy_task{task}" for task in sample.pair]
    relations = sample.people["relation"]

    def effects(scores: pd.DataFrame) -> Floats:
        both, relation = scores[columns].to_numpy(), scores["relation"].to_numpy()
        same, different = (both[(relation == r) & ~np.isnan(both).any(axis=1)].T for r in RELATIONS)
        with np.errstate(all="ignore"):  # Scores that do not vary have no correlation.
            correlations = [np.corrcoef(group)[0, 1] for group in (same, different)]
        return np.array([same[1].mean() - different[1].mean(), *correlations])

    people = sample.both_tasks(sample.paired, "trials").set_axis(columns, axis=1)
    theirs, rows = effects(people.join(relations)), []
    for model, own in replicates.join(relations, on="participant").groupby("model"):
        each = pd.DataFrame([effects(scores) for _, scores in own.groupby("replicate")])
        found = zip(_EFFECTS, theirs, each.median(), each.min(), each.max(), strict=True)
        rows += [(model, *row) for row in found]
    return pd.DataFrame(rows, columns=["model", "effect", "people", "median", "lowest", "highest"])


@picture(
    "predicted-transfer",
    "Transfer effects, by mean accuracy over trials. Each model shows the median and range of "
    "its replications of this study.",
)
def _effects_figure(effects: pd.DataFrame, models: list[str]) -> Figure:
    figure, axes = panels(1, 3, 1.2 + 0.22 * len(models), sharey=True)
    for panel, (name, title) in zip(axes[0], _EFFECTS.items(), strict=True):
        own = effects[effects["effect"] == name].set_index("model").reindex(models)
        panel.hlines(range(len(models)), own["lowest"], own["highest"], BLUE, alpha=0.5)
        panel.plot(own["median"], range(len(models)), "o", color=BLUE, label="model")
        panel.axvline(own["people"].iloc[0], color="black", linestyle="--", label="people")
        panel.axvline(0, **GUIDE)
        panel.set_xlabel(title)
    name_rows(axes[0, 0], models)
    return figure
