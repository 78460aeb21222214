"""Which learner predicts people's choices best."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from analysis.page.blocks import Finding, Heading, Picture, Section, Table, picture
from analysis.page.style import Figure, strips
from analysis.sections.response_times import response_times
from analysis.stats import simple
from analysis.stats.statistic import Statistic, counted, interval, listed, number
from modelling.bounds.equations import KINDS
from modelling.comparison import (
    bound_warnings,
    compare,
    guessing_nats,
    held_out_nats,
    paired_margin,
    places,
    separated,
    unsettled_priors,
)
from modelling.parameters import ZERO_IS_NO_TEST, estimates_among, zero_is_no_test
from study.analysis_rules import MODEL_COMPARISON
from study.results import Results

_PAIR = "The study's two learners. Dots are participants, and the bar their mean with its 95% CI."


def fits(
    stored: Results | None,
    included: Sequence[str],
    checks: Callable[[Section, Results, list[str]], None],
    planned: Sequence[str] = (),
) -> Section:
    """`checks` adds the paradigm's predictive checks of the models, which come best first."""
    section = Section("Model fits")
    if planned:
        _planned(section, stored, included, *planned)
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
    section.gist, section.opening = _verdict(ranking), "We compared the learners' predictions."
    own_rules, guessing = stored.settings.get("own_rules", []), guessing_nats(table)
    rule = "softmax" if "guessing_nats" in table else "logistic"
    section.method.append(_method(models, settings, own_rules, rule, guessing))
    section.method += [f"In these data {note}." for note in stored.settings.get("caveats", [])]
    section.say(section.gist, for_paper=True)
    if ranking["yardstick_nats"].notna().all():
        section.say(_against_yardstick(ranking, settings["group_prior"]), for_paper=True)
    scores = held_out_nats(table).reindex(columns=models)
    section.add(replace(_ranking(ranking, guessing), findings=_findings(ranking, scores)))
    if len(scores):
        section.add(_differences(scores) if len(models) > 1 else _scores(scores, guessing))
    if len(models) > 1:
        section.say(_selection(ranking, settings["prior_count"]), for_paper=True)
    for note in stored.settings["notes"]:
        section.warn(f"Left out of the comparison: {note}.")
    if warnings := bound_warnings(table):
        section.warn(
            "Some fitted parameters are at a bound. Read those as limits, not as measurements."
        )
        which = pd.DataFrame({"Estimates at a bound": warnings})
        section.add(Table("Which they are", which, folded=len(warnings) > 3))
    # A bound's parameters name features and answers, which have no median.
    if len(learners := table[~table["model"].isin(KINDS)]):
        section.add(_parameters(learners))
    for text in _no_tests(table):
        section.say(text)
    if settings["group_prior"]:
        section.say("Each fit was drawn towards the group's by an empirical Bayes prior.")
        for note in unsettled_priors(stored):
            section.warn(f"For {note}.")
    copies = stored.table("copies.csv").query("participant in @included")
    if len(copies):
        _against_copies(section, table, copies, ranking)
    checks(section, stored, models)
    response_times(section, stored, table)
    return section


def _planned(section: Section, stored: Results | None, included: Sequence[str], *pair: str) -> None:
    """The study's own two learners were named beforehand, so no other fit bears on their test."""
    (first, second), scores = pair, pd.DataFrame()
    label = f"Held-out nats a choice, {second} − {first}"
    if stored:
        scores = held_out_nats(
            stored.table("fits.csv").query("participant in @included and model in @pair")
        )
    if len(scores.columns) < len(pair):
        reason = f"it needs fits of {first} and {second}. Run `subspace fit`, then the report again"
        section.withhold(MODEL_COMPARISON, label, reason)
        return
    section.add(replace(_differences(scores[[*pair]]), name="model-comparison", caption=_PAIR))
    wording = f"Held-out choices were predicted [worse|better|] by {second} than by {first}"
    unclear = f"Held-out choices did not decide between {first} and {second}"
    section.paired(MODEL_COMPARISON, label, scores[second] - scores[first], wording, unclear)


def _method(
    models: Sequence[str],
    settings: dict[str, Any],
    own_rules: Sequence[str],
    rule: str,
    guessing: float,
) -> str:
    how = (
        "under a Gaussian prior estimated from the group (empirical Bayes)"
        if settings["group_prior"]
        else "by maximum likelihood, or with weak priors for learners that have many parameters"
    )
    who = f"learners {listed(models)} were" if len(models) > 1 else f"learner {models[0]} was"
    bounds = any(model in KINDS for model in models)
    text = (
        f"The {who} fitted to each participant's choices {how}. "
        f"{'Any but a decision bound' if bounds else 'Each'} "
        f"predicted every choice from earlier trials alone, through a {rule} choice rule with a "
        f"lapse rate of {settings['lapse']:g}. Models were scored by two-fold cross-validation "
        "over alternating runs of trials, with priors in each fold, as the negative log "
        "probability of a held-out choice (in nats; lower is better, and guessing is "
        f"{guessing:.3f})."
    )
    if theirs := [model for model in models if model in own_rules]:
        text += f" For {listed(theirs)}, a rule of our own took the place of the {rule} one."
    if bounds:
        text += " Decision bounds learn nothing, choose with Gaussian noise and had no priors."
    if len(models) > 3:
        text += " Tests against the best model allow for its selection, by Bonferroni's method."
    return text


def _findings(ranking: pd.DataFrame, scores: pd.DataFrame) -> list[Finding]:
    found, best = Section(""), ranking["model"].iloc[0]
    for row in ranking.itertuples():
        model, label = row.model, f"Held-out nats a choice, {row.model}"
        wording = f"The learner {model} scored {{:.3f}} nats a held-out choice"
        found.mean(f"cv_nats_{model}", label, scores[model], wording)
        if model != best:
            found.find(
                f"cv_behind_{model}",
                f"{label} − {best}",
                partial(simple.behind_best, scores[model] - scores[best], len(ranking) - 1),
                f"Held-out choices were predicted [worse|better|no clearly worse] by {model} than "
                f"by {best}",
            )
        if len(ranking) > 1:
            verdict = "likely" if row.protected_exceedance > 0.95 else "not shown"
            found.state(
                f"exceedance_{model}",
                f"Protected exceedance probability, {model}",
                Statistic("probability", row.protected_exceedance, len(scores) or row.participants),
                f"The learner {model} is {verdict} to be the most common",
            )
    return found.findings


def _against_yardstick(ranking: pd.DataFrame, group_prior: bool) -> str:
    best = ranking.iloc[0]
    low, high = best["yardstick_ci_low"], best["yardstick_ci_high"]
    place = "behind" if low > 0 else "ahead of" if high < 0 else "not clearly apart from"
    taught = (
        "each person's, under a prior from everyone's" if group_prior else "each person's alone"
    )
    return (
        "The yardstick is a flexible predictor with no theory, which sees a person's earlier "
        f"choices. It was fitted to the same choices as the learners: {taught}. It scores "
        f"{number(best['yardstick_nats'], 3)}, and {best['model']} is {place} it (difference "
        f"{number(best['behind_yardstick'], 3)}, 95% CI {interval(low, high, 3)}). It is a rival, "
        "and not the limit of what can be predicted."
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


def _ranking(ranking: pd.DataFrame, guessing: float) -> Table:
    columns = {
        "Rank": places(ranking),
        "Model": ranking["model"],
        "Held out": [number(value, 3) for value in ranking["cv_nats"]],
        "Monte Carlo error": [number(value, 4) for value in ranking["mc_error"]],
        "Behind the best": [number(value, 3) for value in ranking["cv_behind_best"]],
        "95% CI": [interval(row.ci_low, row.ci_high, 3) for row in ranking.itertuples()],
        "In sample": [number(value, 3) for value in ranking["nats"]],
        "Summed BIC": [number(value, 0) for value in ranking["bic"]],
        "Best for": ranking["best_for"],
        "Protected exceedance": ranking["protected_exceedance"].map(_probability),
    }
    caption = "Nats a choice, averaged over participants. "
    caption += f"Lower is better, and guessing is {guessing:.3f}."
    if len(ranking) == 1:
        for name in ("Behind the best", "95% CI", "Best for", "Protected exceedance"):
            del columns[name]
    if ranking["mc_error"].isna().all():
        del columns["Rank"], columns["Monte Carlo error"]
    else:
        caption += " Models share a rank, marked =, where another seed could reorder some of them."
    return Table(caption, pd.DataFrame(columns))


def _scores(scores: pd.DataFrame, guessing: float) -> Picture:
    draw = partial(strips, dict(scores), "Nats a choice, held out (lower is better)", guessing)
    caption = "How well the model predicts each participant. The black bar is the mean."
    return Picture("fits", caption, draw)


@picture(
    "fits",
    "Each model against the best, person by person. Dots are participants, and the black bar is "
    "their mean difference with its 95% interval.",
)
def _differences(scores: pd.DataFrame) -> Figure:
    best = scores.columns[0]
    behind = scores.sub(scores[best], axis=0).drop(columns=best)
    label = f"Held-out nats a choice, less those of {best}\nRight of the line, {best} is better"
    figure, rows = strips(dict(behind), label, 0), range(behind.shape[1])
    margins = behind.apply(paired_margin, rivals=len(rows))
    figure.axes[0].errorbar(behind.mean(), rows, xerr=margins, fmt="none", color="black")
    return figure


def _parameters(table: pd.DataFrame) -> Table:
    rows = []
    for (model, own), name in product(table.groupby("model", sort=False), estimates_among(table)):
        if own[name].notna().any():
            median, low, high = own[name].quantile([0.5, 0.25, 0.75])
            digits = 6 if 0 < abs(median) < 0.001 else 3  # A small rate is not to show as 0.
            rows.append((model, name, number(median, digits), interval(low, high, digits)))
    shown = pd.DataFrame(rows, columns=["Model", "Parameter", "Median", "Quartiles"])
    return Table("Fitted parameters (each participant's are in fits.csv)", shown, folded=True)


def _no_tests(table: pd.DataFrame) -> Iterator[str]:
    """What a reader might take for evidence of a mechanism, though it comes without one too."""
    models = list(dict.fromkeys(table["model"]))
    weights = table.set_index("model")[[*filter(zero_is_no_test, estimates_among(table))]]
    first = {
        re.sub("_(task|phase).*", "", name): own.first_valid_index()
        for name, own in weights.items()
    }
    yield from (ZERO_IS_NO_TEST.format(name=n, model=model) for n, model in first.items() if model)
    if any(model.startswith("subspace+") and "carry_over" in model for model in models):
        yield (
            "A gain from carry_over in the learner subspace is no evidence of carry-over, since "
            "people who have habits and carry nothing over can give one too. The test is "
            "attention+carry_over=0.5 against attention."
        )


def _badness(fit: dict[str, Any]) -> float:
    return fit["bic"] / 2 if np.isnan(fit["cv_log_likelihood"]) else -fit["cv_log_likelihood"]


def _fit_row(fit: dict[str, Any]) -> list[str]:
    bounded = str(fit["at_bound"]).split()
    parameters = [
        f"{name} {number(fit[name], 3)}{' (at a bound)' if name in bounded else ''}"
        for name in estimates_among(fit)
        if not np.isnan(fit[name])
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
