"""Do the models of RTs, left to themselves, take as long as people did, through learning?"""

from collections.abc import Sequence
from functools import partial
from itertools import product

import numpy as np
import pandas as pd

from analysis.page.blocks import Heading, Picture, Section, Table
from analysis.page.style import BLUE, Figure, panels
from analysis.stats import simple
from analysis.stats.statistic import counted, interval, listed, number, or_gap
from modelling.comparison import held_out_nats
from study.results import Results

_FILE = "response_times.csv"
_QUANTILES = ("q10", "q50", "q90")
_MOST_DRAWN = 4  # models
_PROCESSES = {
    "diffusion": "a Wiener diffusion process with unit noise, whose drift came from the learner",
    "race": "a race of one diffusion process for each option, whose speeds came from the learner",
}


def response_times(section: Section, stored: Results, fits: pd.DataFrame) -> None:
    """`fits` has the rows of those who are included."""
    if not stored.has(_FILE):
        return
    fits = fits.dropna(subset="joint_log_likelihood")
    fits = fits[fits.groupby("participant")["model"].transform("size") == fits["model"].nunique()]
    table = stored.table(_FILE).merge(fits[["participant", "model"]])
    nats = held_out_nats(fits, "cv_joint_log_likelihood")
    models = [*nats.mean().sort_values().index] if len(nats) else [*fits["model"].unique()]
    section.add(Heading("Response times", "We compared the models' response times with people's."))
    section.method.append(_method(models, stored.settings["fitting"]["lapse"]))
    section.say(
        "The scores above are of choices alone, so that any two models compare. Here each model of "
        "RTs played its participant's own trials, with no sight of their choices or RTs."
    )
    if "initial_value" in fits and any("race" in model.split("+") for model in models):
        section.say(
            "The race also fits where values start, which can help it to predict choices by "
            "itself. To give a rival the same freedom, add +initial_value to its name."
        )
    if len(models) > 1 and len(nats):
        _joint_scores(section, nats[models])
    if table["stage"].nunique() > 1:
        _changes(section, table, models)
    pooled = section.files["predicted-rt.csv"] = _pooled(table)
    caption = (
        "RTs through learning: the 10th, 50th and 90th percentiles, from the bottom up. Dots are "
        "people's, within a standard error, and lines the model's. Each person counts by their "
        "number of such answers."
    )
    section.add(Picture("predicted-rt", caption, partial(_figure, pooled, models[:_MOST_DRAWN])))
    _misses(section, table, models)


def _method(models: Sequence[str], lapse: float) -> str:
    text = f"Response times were fitted together with choices in {listed(models)}."
    ours = {part: [m for m in models if part in m.casefold().split("+")] for part in _PROCESSES}
    if not any(ours.values()):
        return text
    for part, named in ours.items():
        if named:
            text += f" In {listed(named)}, the choice rule was replaced by {_PROCESSES[part]}."
    return text + (
        f" A share of {lapse:g} of responses were taken to be contaminants, with a random choice "
        "and a heavy-tailed (Lomax) time of mean 2 s. A missed deadline was scored as the "
        "probability of no response by then."
    )


def _joint_scores(section: Section, nats: pd.DataFrame) -> None:
    best, *others = nats.columns
    for model in others:
        section.find(
            f"cv_joint_behind_{model}",
            f"Held-out nats a choice and its RT, {model} − {best}",
            partial(simple.behind_best, nats[model] - nats[best], len(others)),
            "Held-out choices and RTs together were predicted [worse|better|no clearly worse] by "
            f"{model} than by {best}",
        )


def _changes(section: Section, table: pd.DataFrame, models: Sequence[str]) -> None:
    """In each person's median RT, from the first fifth of a task to the last, in ms."""
    medians = table[table["answer"] == "any"].pivot(
        index=["model", "participant"], columns="stage", values=["q50", "model_q50"]
    )
    change = pd.DataFrame(
        {q: 1000 * (medians[q].iloc[:, -1] - medians[q].iloc[:, 0]) for q in ("q50", "model_q50")}
    ).dropna()
    if not {*models} <= {*change.index.get_level_values("model")}:
        return
    section.paired(
        "rt_change",
        "Change in median RT, last fifth of a task − first, in ms",
        change.loc[models[0], "q50"],
        "From the first fifth of a task to the last, people's median RT [rose|fell|did not clearly "
        "change]",
    )
    rows = []
    for model in models:
        people, played = (change.loc[model, q] for q in ("q50", "model_q50"))
        less, more = "less of a fall", "more of a fall"
        if people.mean() > 0:
            less, more = "more of a rise", "less of a rise"
        section.paired(
            f"rt_change_missed_{model}",
            f"Change in median RT, {model} − people, in ms",
            played - people,
            f"The model {model} missed the change in RT, and gave [{less}|{more}|] than people",
            f"The model {model} was not clearly apart from people in its change in RT",
        )
        gap = or_gap(simple.mean, played - people)
        means = (number(each.mean(), 0) for each in (people, played, played - people))
        rows.append((model, *means, interval(gap.ci_low, gap.ci_high, 0)))
    shown = pd.DataFrame(rows, columns=["Model", "People", "Predicted", "Difference", "95% CI"])
    section.add(
        Table("Change in median RT from the first fifth of a task to the last, in ms", shown)
    )


def _pooled(table: pd.DataFrame) -> pd.DataFrame:
    """Each quantile's mean over people, with its standard error, and the model's mean."""
    rows = []
    timed = table[table["answer"].isin(["any", "right", "wrong"])]
    for keys, own in timed.groupby(["model", "answer", "stage"]):
        for q in _QUANTILES:
            people, error = _weighted_mean(own[q], own["n"])
            played = _weighted_mean(own[f"model_{q}"], own["model_n"])[0]
            rows.append((*keys, int(q[1:]), int(own["n"].sum()), people, error, played))
    names = ["model", "answer", "stage", "percentile", "n", "people", "people_se", "predicted"]
    return pd.DataFrame(rows, columns=names)


def _weighted_mean(values: pd.Series, counts: pd.Series) -> tuple[float, float]:
    values, shares = values[counts > 0], counts[counts > 0] / counts.sum()
    mean, people = (values * shares).sum(min_count=1), len(values)
    if people < 2:
        return mean, np.nan
    return mean, np.sqrt(((shares * (values - mean)) ** 2).sum() * people / (people - 1))


def _figure(pooled: pd.DataFrame, models: Sequence[str]) -> Figure:
    answers = ["right", "wrong"] if (pooled["answer"] == "right").any() else ["any"]
    figure, axes = panels(len(models), len(answers), 2.2, ylabel="RT (s)", sharex=True, sharey=True)
    for panel, (model, answer) in zip(axes.flat, product(models, answers), strict=True):
        own = pooled[(pooled["model"] == model) & (pooled["answer"] == answer)]
        for _, each in own.groupby("percentile"):
            panel.plot(each["stage"], each["predicted"], color=BLUE)
            dots = {"fmt": "o", "color": "black", "markersize": 3, "linewidth": 0.8}
            panel.errorbar(each["stage"], each["people"], each["people_se"], **dots)
        panel.set_title(model if answer == "any" else f"{model}: {answer} answers")
    for panel in axes[-1]:
        panel.set(xlabel="Fifth of each task", xticks=pooled["stage"].unique())
    return figure


def _misses(section: Section, table: pd.DataFrame, models: Sequence[str]) -> None:
    counts = table.groupby(["answer", "model"])[["n", "model_n"]].sum()
    missed = counts.loc["missed"].loc[models]
    if missed.any(axis=None):
        each = [f"{row.model_n:,.0f} by {row.Index}" for row in missed.itertuples()]
        section.say(
            f"People missed the deadline on {counted(int(missed['n'].max()), 'trial')}, against "
            f"{listed(each)}. Each miss was scored as a response that came too late."
        )
    if "left out" in counts.index:
        section.warn(
            f"No deadline is known for {counted(int(counts.loc['left out', 'n'].max()), 'trial')} "
            "with no response, which could not be scored. If there was one, RTs are fitted as too "
            "fast: give it as rt_ceiling in analysis.toml, or in a column called deadline."
        )
