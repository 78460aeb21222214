"""Do the models of RTs, left to themselves, take as long as people did, through learning?"""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import product

import numpy as np
import pandas as pd

from analysis.page.blocks import Heading, Picture, Section
from analysis.page.style import BLUE, SERIES, Figure, panels
from analysis.stats import simple
from analysis.stats.statistic import Statistic, counted, listed
from modelling.comparison import held_out_nats
from study.results import Results

_FILE = "response_times.csv"
_QUANTILES = ("q10", "q50", "q90")
_MOST_DRAWN = 4  # models
_DOTS = {"fmt": "o", "color": "black", "markersize": 3, "linewidth": 0.8}
_WHAT_IS_TESTED = (
    "A model was tested only for falling short of a clear change, since fits take some of people's "
    "slow and quick spells for learning, and so can overshoot."
)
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
    section.method.append(_method(models, stored.settings["fitting"]["lapse"], table))
    section.say(
        "The scores above are of choices alone, so that any two models compare. Here each model of "
        "RTs played its participant's own trials, with no sight of their choices or RTs."
    )
    races = fits[["race" in model.casefold().split("+") for model in fits["model"]]]
    if "initial_value" in races and races["initial_value"].notna().any():
        section.say(
            "The race also fits where values start, which can help it to predict choices by "
            "itself. To give a rival the same freedom, add +initial_value to its name."
        )
    if races["at_bound"].astype(str).str.contains("non_decision").any():
        section.say(
            "A race can trade its non_decision for a higher boundary, with almost the same RTs, so "
            "one person's estimate of it often falls to the limit. That does not harm its "
            "predictions. To compare either between people or conditions, use `subspace infer`."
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


def _method(models: Sequence[str], lapse: float, table: pd.DataFrame) -> str:
    text = f"Response times were fitted together with choices in {listed(models)}."
    ours = {part: [m for m in models if part in m.casefold().split("+")] for part in _PROCESSES}
    if not any(ours.values()):
        return text
    for part, named in ours.items():
        if named:
            text += f" In {listed(named)}, the choice rule was replaced by {_PROCESSES[part]}."
    text += (
        f" A share of {lapse:g} of responses were taken to be contaminants, with a random choice "
        "and a heavy-tailed (Lomax) time of mean 2 s."
    )
    kinds = {*table["answer"][table["n"] > 0]}
    if "missed" in kinds:
        text += " A missed deadline was scored as the probability of no response by then."
    if "left out" in kinds:
        text += " Trials with no response and no known deadline were left out."
    return text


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
    """In each person's median RT since the first fifth of a task, in ms."""
    medians = table[table["answer"] == "any"].pivot(
        index=["model", "participant"], columns="stage", values=["q50", "model_q50"]
    )
    ends = [medians.columns.get_level_values("stage")[end] for end in (0, -1)]
    medians = 1000 * medians.dropna(subset=[*product(("q50", "model_q50"), ends)])
    if not {*models} <= {*medians.index.get_level_values("model")}:
        return
    people, played = (medians[q].sub(medians[q, ends[0]], axis=0) for q in ("q50", "model_q50"))
    section.paired(
        "rt_change_in_learning",
        "Change in median RT, last fifth of a task − first, in ms",
        people.loc[models[0], ends[1]],
        "From the first fifth of a task to the last, people's median RT [rose|fell|did not clearly "
        "change]",
    )
    section.say(_WHAT_IS_TESTED, for_paper=True)
    missing = []
    for model in models:
        theirs, its = people.loc[model, ends[1]], played.loc[model, ends[1]]
        found = section.find(
            f"rt_change_missed_{model}",
            f"Change in median RT, {model} − people, in ms",
            partial(shortfall, theirs, its),
            partial(_verdict, model, theirs.mean(), its.mean()),
        )
        if found and found.clear:
            missing.append(model)
    if missing:
        others = [model for model in models if model not in missing]
        but = f", and not by {listed(others)}" if others else ""
        section.gist += f" The change in RT was clearly missed by {listed(missing)}{but}."
    caption = (
        "The change in median RT since the first fifth of a task. Dots are people's mean, within a "
        "standard error, and lines the models'."
    )
    lines = {model: played.loc[model].mean() for model in models[: len(SERIES)]}
    draw = partial(_change_figure, people.loc[models[0]], lines)
    section.add(Picture("predicted-rt-change", caption, draw))


def shortfall(people: pd.Series, model: pd.Series) -> Statistic:
    """The model's change less people's. It is a test only if it falls short of a clear change.

    A fit takes some of a person's slow and quick spells for learning, so even the true model
    overshoots, and a test of both sides rings too often.
    """
    gap, change = simple.paired_difference(model - people), simple.paired_difference(people)
    if change.clear and gap.value * change.value < 0:
        return gap
    return Statistic(gap.kind, gap.value, gap.n, ci_low=gap.ci_low, ci_high=gap.ci_high)


def _verdict(model: str, people: float, own: float, found: Statistic) -> str:
    both = f"gave {_in_words(own)}, where people had {_in_words(people)}"
    if np.isnan(found.p):
        return f"The model {model} {both}"
    verdict = "missed" if found.clear else "did not clearly miss"
    return f"The model {model} {verdict} the change in RT: it {both}"


def _in_words(change: float) -> str:
    if not round(change):
        return "no change"
    return f"a {'rise' if change > 0 else 'fall'} of {abs(change):,.0f} ms"


def _change_figure(people: pd.DataFrame, models: Mapping[str, pd.Series]) -> Figure:
    figure, ((axes,),) = panels(1, 1, 2.8, 5.5, ylabel="Change in median RT (ms)", chance=0)
    axes.errorbar(people.columns, people.mean(), people.sem(), label="People", **_DOTS)
    for (model, line), look in zip(models.items(), SERIES, strict=False):
        axes.plot(line.index, line, label=model, markersize=3, markerfacecolor="none", **look)
    axes.set(xlabel="Fifth of each task", xticks=people.columns)
    return figure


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
            panel.errorbar(each["stage"], each["people"], each["people_se"], **_DOTS)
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
            f"{listed(each)}. A trial with no response was scored as a slow one."
        )
    if "left out" in counts.index:
        section.warn(
            f"No deadline is known for {counted(int(counts.loc['left out', 'n'].max()), 'trial')} "
            "with no response, which could not be scored. If there was one, RTs are fitted as too "
            "fast: give it as rt_ceiling in analysis.toml, or in a column called deadline."
        )
