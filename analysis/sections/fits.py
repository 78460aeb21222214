"""Which learner predicts people's choices best."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from analysis.page.blocks import Heading, Section, Table, picture
from analysis.page.style import GUIDE, Figure, strips
from analysis.stats.statistic import counted, interval, number
from modelling.comparison import bound_warnings, compare, places, separated
from modelling.own_learners import FIT_COLUMNS
from study.results import Results


def fits(
    stored: Results | None,
    included: Sequence[str],
    checks: Callable[[Section, Results, list[str]], None],
) -> Section:
    """`checks` adds the paradigm's predictive checks of the models, which come best first."""
    section = Section("Model fits")
    if not stored:
        section.say("No fits are shown. Run `subspace fit` on these data, then the report again.")
        return section
    table = stored.table("fits.csv").query("participant in @included")
    if table.empty or table.groupby("participant").size().max() < table["model"].nunique():
        section.say("No included participant has a fit of every model.")
        return section
    settings = stored.settings["fitting"]
    flexible = stored.table("yardstick.csv") if stored.has("yardstick.csv") else None
    ranking = compare(table, settings["prior_count"], flexible)
    models = list(ranking["model"])
    section.say(_verdict(ranking))
    if ranking["yardstick_nats"].notna().all():
        section.say(_against_yardstick(ranking))
    section.add(_ranking(ranking), _scores(table, models))
    if len(models) > 1:
        section.say(_selection(ranking, settings["prior_count"]))
    for note in stored.settings["notes"]:
        section.warn(f"Left out of the comparison: {note}.")
    if warnings := bound_warnings(table):
        section.warn("Some estimates are at a bound. Read those as limits, not as measurements.")
        listed = pd.DataFrame({"Estimates at a bound": warnings})
        section.add(Table("Which they are", listed, folded=len(warnings) > 3))
    section.add(_parameters(table))
    if settings["group_prior"]:
        section.say("Each fit was drawn towards the group's by an empirical Bayes prior.")
    copies = stored.table("copies.csv").query("participant in @included")
    if len(copies):
        _against_copies(section, table, copies, ranking)
    checks(section, stored, models)
    return section


def _against_yardstick(ranking: pd.DataFrame) -> str:
    best = ranking.iloc[0]
    low, high = best["yardstick_ci_low"], best["yardstick_ci_high"]
    place = "behind" if low > 0 else "ahead of" if high < 0 else "not clearly apart from"
    return (
        "The yardstick is a flexible predictor with no theory, which sees a person's earlier "
        f"choices and learnt its weights from other people. It scores "
        f"{number(best['yardstick_nats'], 3)}, and {best['model']} is {place} it (difference "
        f"{number(best['behind_yardstick'], 3)}, 95% CI {interval(low, high, 3)})."
    )


def _selection(ranking: pd.DataFrame, prior_count: float) -> str:
    top = ranking.loc[ranking["protected_exceedance"].idxmax()]
    return (
        f"Letting people differ in their model, {top['model']} is the likeliest to be the most "
        f"common: it describes an estimated {top['frequency']:.0%} of them, with a protected "
        f"exceedance probability of {_probability(top['protected_exceedance'])}. The probability "
        f"that all are equally common is {_probability(top['omnibus_risk'])} (Dirichlet prior of "
        f"{prior_count:g} for each model)."
    )


def _probability(p: float) -> str:
    return "under .001" if p < 0.001 else "over .999" if p > 0.999 else number(p, 3, True)


def _against_copies(
    section: Section, fits: pd.DataFrame, copies: pd.DataFrame, ranking: pd.DataFrame
) -> None:
    section.add(Heading("Stochastic learners"))
    score = "cv_log_likelihood" if ranking["cv_nats"].notna().all() else "log_likelihood"
    complete = (
        fits.dropna(subset=score).groupby("participant").filter(lambda x: len(x) == len(ranking))
    )
    copies = copies.merge(complete[["participant", "model", "n_trials"]])
    copies["nats"] = -copies[score] / copies["n_trials"]
    nats = copies.pivot_table("nats", "model", "copies")
    fixed = (
        (-complete[score] / complete["n_trials"]).groupby(complete["model"]).mean().drop(nats.index)
    )
    shared = nats.dropna(axis=1)  # Models may differ in how many copies they have.
    orders = {k: list(pd.concat([fixed, shared[k]]).sort_values().index) for k in shared}
    most = max(orders)
    settled = min(k for k in orders if all(orders[j] == orders[most] for j in orders if j >= k))
    stability = (
        f"The ranking of the models is the same from K = {settled} to {most}"
        if settled < most
        else f"The ranking of the models has not settled by K = {most}"
    )
    section.say(
        "A stochastic learner's likelihood is a mean over K runs, which underestimates it, the "
        f"more so the fewer runs carry the weight. {stability}. To try more, fit with "
        f"--set copies={most * 4}."
    )
    shown = nats.map(lambda x: number(x, 3)).rename(columns=lambda k: f"K = {k}")
    effective = ranking.set_index("model")["effective_copies"]
    shown["Effective runs"] = [number(effective[model], 1) for model in shown.index]
    kind = "Held-out" if score.startswith("cv") else "In-sample"
    caption = f"{kind} nats a choice against K, at the parameters fitted with the largest"
    section.add(Table(caption, shown.rename_axis("Model").reset_index()))


def _verdict(ranking: pd.DataFrame) -> str:
    best, people = ranking.iloc[0], counted(ranking["participants"].iloc[0], "participant")
    if np.isnan(best["cv_nats"]):
        return f"The sessions are too short to cross-validate. By BIC, {best['model']} is first."
    text = (
        f"{best['model']} predicted held-out choices at {number(best['cv_nats'], 3)} nats a choice"
    )
    if len(ranking) == 1:
        return f"For {people}, {text}."
    second = ranking.iloc[1]
    apart = separated(ranking["cv_nats"], ranking["mc_error"])[0, 1]
    clear = "ahead of" if second["ci_low"] > 0 and apart else "not clearly ahead of"
    span = interval(second["ci_low"], second["ci_high"], 3)
    return (
        f"For {people}, {text}, {clear} {second['model']} (by {number(second['cv_behind_best'], 3)}"
        + (f", 95% CI {span})." if span != "–" else ").")
    )


def _ranking(ranking: pd.DataFrame) -> Table:
    def thousandths(name: str) -> list[str]:
        return [number(value, 3) for value in ranking[name]]

    columns = {
        "Rank": places(ranking),
        "Model": ranking["model"],
        "Held out": thousandths("cv_nats"),
        "Monte Carlo error": [number(value, 4) for value in ranking["mc_error"]],
        "Behind the best": thousandths("cv_behind_best"),
        "95% CI": [interval(row.ci_low, row.ci_high, 3) for row in ranking.itertuples()],
        "In sample": thousandths("nats"),
        "Summed BIC": [number(value, 0) for value in ranking["bic"]],
        "Best for": ranking["best_for"],
        "Protected exceedance": ranking["protected_exceedance"].map(_probability),
    }
    caption = "Nats a choice, averaged over participants. Lower is better, and guessing is 0.693."
    if ranking["mc_error"].isna().all():
        del columns["Rank"], columns["Monte Carlo error"]
    else:
        caption += " Models share a rank, marked =, where another seed could reorder some of them."
    return Table(caption, pd.DataFrame(columns))


@picture("fits", "How well each model predicts each participant. The black bar is the mean.")
def _scores(table: pd.DataFrame, models: list[str]) -> Figure:
    held_out = table["cv_log_likelihood"].notna().any()
    nats = -table["cv_log_likelihood" if held_out else "log_likelihood"] / table["n_trials"]
    label = f"Nats a choice, {'held out' if held_out else 'in sample'} (lower is better)"
    rows = {model: nats[table["model"] == model].dropna() for model in models}
    figure, axes = strips(rows, pd.Series.mean, label)
    axes.axvline(np.log(2), **GUIDE)
    return figure


def _parameters(table: pd.DataFrame) -> Table:
    names = [name for name in table.select_dtypes("number") if name not in FIT_COLUMNS]
    rows = [
        (
            model,
            name,
            number(x.median(), _places(x)),
            interval(x.quantile(0.25), x.quantile(0.75), _places(x)),
        )
        for model, own in table.groupby("model", sort=False)
        for name in names
        if len(x := own[name].dropna())
    ]
    shown = pd.DataFrame(rows, columns=["Model", "Parameter", "Median", "Quartiles"])
    return Table("Fitted parameters (each participant's are in fits.csv)", shown, folded=True)


def _badness(fit: dict[str, Any]) -> float:
    return fit["bic"] / 2 if np.isnan(fit["cv_log_likelihood"]) else -fit["cv_log_likelihood"]


def _fit_row(fit: dict[str, Any]) -> list[str]:
    others = ("participant", "model", "at_bound", *FIT_COLUMNS)
    bounded = str(fit["at_bound"]).split()
    parameters = [
        f"{name} {number(value, 3)}{' (at a bound)' * (name in bounded)}"
        for name, value in fit.items()
        if name not in others and not np.isnan(value)
    ]
    nats = (
        number(-fit[name] / fit["n_trials"], 3) for name in ("cv_log_likelihood", "log_likelihood")
    )
    return [fit["model"], *nats, ", ".join(parameters)]


def own_fits(fits: pd.DataFrame) -> dict[str, tuple[str, Section]]:
    """For each participant, their best model and a table of their fits."""
    ranked: dict[str, list[list[str]]] = {}
    for row in sorted(fits.to_dict("records"), key=_badness):
        ranked.setdefault(row["participant"], []).append(_fit_row(row))
    columns, caption = ["Model", "Held out", "In sample", "Parameters"], "Nats a choice, best first"
    return {
        person: (rows[0][0], Section("Fits", [Table(caption, pd.DataFrame(rows, columns=columns))]))
        for person, rows in ranked.items()
    }


def _places(estimates: pd.Series) -> int:
    """Enough that a small rate is not shown as 0."""
    return 6 if 0 < abs(estimates.median()) < 0.001 else 3
