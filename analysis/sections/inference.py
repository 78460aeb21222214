"""The group's parameters, and how they differ between conditions."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import pandas as pd

from analysis.page.blocks import Finding, Heading, Section, Table
from analysis.sections import inference_figures as figures
from analysis.sections.write_up import listed
from analysis.stats import simple
from analysis.stats.statistic import Statistic, counted, interval, number, places_for
from study.results import Results

ABOUT_TERMS = (
    "A mean is a typical person's value, in the parameter's own units. Spreads and effects are on "
    "the unbounded scale: the logit of the parameter's share of its range. An effect such as "
    "condition[B] is B less the first level."
)
_OF_THE_GROUP = ("mean", "spread", "spread_within")
_MOST_DRAWN = 3  # models


def group_table(group: pd.DataFrame) -> pd.DataFrame:
    rows = [
        (
            *(row.model, row.parameter, row.term),
            number(row.mean, places := places_for(row.ci_high - row.ci_low)),
            interval(row.ci_low, row.ci_high, places),
            number(min(row.ess, row.ess_tail), 0),
            number(row.r_hat, 3),
        )
        for row in group.itertuples()
    ]
    columns = ["Model", "Parameter", "Term", "Estimate", "95% interval", "Effective draws", "R-hat"]
    return pd.DataFrame(rows, columns=columns).iloc[:, int(group["model"].nunique() == 1) :]


def evidence_table(evidence: pd.DataFrame) -> pd.DataFrame:
    columns = {
        "Model": evidence["model"],
        "Nats a choice, left out": [number(x, 3) for x in evidence["nats"]],
        "Behind the best": [number(x, 3) for x in evidence["behind_best"]],
        "95% CI": [interval(row.ci_low, row.ci_high, 3) for row in evidence.itertuples()],
        "Monte Carlo error": [number(x, 4) for x in evidence["mc_error"]],
    }
    return pd.DataFrame(columns)


def inference(stored: Results | None, included: Sequence[str], fits: Results | None) -> Section:
    section = Section("Group parameters")
    if not stored:
        section.say("To estimate the group's parameters and effects on them, run `subspace infer`.")
        return section
    group, evidence = stored.table("group.csv"), stored.table("evidence.csv")
    people = stored.table("people.csv")
    count, sampled = people["participant"].nunique(), {*people["participant"]}
    if sampled - {*included} or {*included} & {*stored.settings["left_out"]}:
        section.warn(
            "The group's parameters were inferred under other exclusion rules, so are not shown. "
            "Put the rules in analysis.toml, and run `subspace infer` again."
        )
        return section
    for text in stored.settings["warnings"]:
        section.warn(text)
    section.method.append(_method(stored))
    section.say(f"{section.method[0]} {ABOUT_TERMS}")
    for note in stored.settings["notes"]:
        section.say(f"Note: {note}.")
    if len(evidence) > 1:
        _evidence(section, stored)
    for rank, model in enumerate(evidence["model"]):
        own = group[group["model"] == model]
        section.add(Heading(f"The learner {model}", _opening(model, own, count)))
        if rank < _MOST_DRAWN:
            section.add(*figures.pictures(stored, model, fits))
        _terms(section, own, count)
    priors = stored.table("priors.csv")
    shown = priors.assign(
        range=[f"{r.low:g} to {r.high:g}{', log' * r.log}" for r in priors.itertuples()],
        centre=priors["centre"].map(number),
        sd=priors["sd"].map("{:.3g}".format),
    )[["model", "parameter", "range", "term", "distribution", "centre", "sd"]]
    shown = shown.rename(columns=str.capitalize).rename(columns={"Sd": "SD"})
    section.add(Table("The priors, on the unbounded scale", shown, folded=True))
    effects = [
        each for each in section.findings if each.id.startswith("effect_") and each.statistic
    ]
    clear = sum(each.statistic.clear for each in effects if each.statistic)
    if effects:
        section.gist = (
            f"The 95% interval leaves out zero for {clear} of {counted(len(effects), 'effect')}."
        )
    return section


def _method(stored: Results) -> str:
    settings, models = stored.settings["inference"], list(stored.settings["models"])
    prior, group = settings["prior"], stored.table("group.csv")
    models = [model for model in models if model in {*group["model"]}]
    formulas = listed([f"“{each}”" for each in stored.settings["effects"]] or [""])
    own = listed([*settings["priors"]] or [""])
    networks = [model for model in models if model in stored.settings["stochastic"]]
    sentences = [
        f"The parameters of {listed(models)} were estimated in a hierarchical Bayesian model. On "
        "the logit of its range, each parameter varied normally between people around a group mean"
        + f", with the effects {formulas}"
        * bool(formulas),
        "Where a parameter changed within people, each person had a further normal deviation in "
        "each cell" * (group["term"] == "spread_within").any().item(),
        f"Priors were normal for means (SD {prior['mean_sd']:g}, around the learner's typical "
        f"values) and for effects (SD {prior['effect_sd']:g}, around 0), and half-normal for "
        f"spreads (SD {prior['spread_sd']:g})" + f", with others for {own}" * bool(own),
        f"For {listed(networks or [''])}, only the choice rule was inferred" * bool(networks),
        f"We ran {settings['chains']} Metropolis-within-Gibbs chains. For the group's parameters, "
        f"R-hat was at most {group['r_hat'].max():.3f}, with at least "
        f"{group[['ess', 'ess_tail']].min(axis=None):,.0f} effective draws",
    ]
    return " ".join(f"{sentence}." for sentence in sentences if sentence)


def _opening(model: str, group: pd.DataFrame, people: int) -> str:
    if not group["converged"].all():
        return ""
    values = [
        f"{row.parameter.replace('_', ' ')} {number(row.mean, places)} {span}"
        for row in group[group["term"] == "mean"].itertuples()
        for places in [places_for(row.ci_high - row.ci_low)]
        for span in [interval(row.ci_low, row.ci_high, places)]
    ]
    return (
        f"Under the learner {model}, the typical person among the {people} had {listed(values)} "
        "(posterior means and 95% credible intervals)."
    )


def _terms(section: Section, group: pd.DataFrame, people: int) -> None:
    tabled = Section("")
    for row in group.itertuples():
        is_effect = row.term not in _OF_THE_GROUP
        id = f"{'effect' if is_effect else 'group'}_{row.model}_{row.parameter}_{row.term}"
        id, label = id.replace(" ", "-"), f"{row.parameter}, {row.term}"
        target = section if is_effect else tabled
        if not row.converged:
            target.add(Finding(id, label, None, "Not computed: the chains have not converged."))
            continue
        found = partial(
            Statistic, "posterior", row.mean, people, ci_low=row.ci_low, ci_high=row.ci_high
        )
        target.find(id, label, found, partial(_sentence, row))
    if group["term"].isin(_OF_THE_GROUP).all() and group["converged"].all():
        section.say("No effect on these parameters was tested.", for_paper=True)
    caption = "The group's posterior (also in group.csv)"
    section.add(Table(caption, group_table(group), findings=tabled.findings))


def _sentence(row: Any, found: Statistic) -> str:
    what = f"The parameter “{row.parameter.replace('_', ' ')}”"
    if row.term in _OF_THE_GROUP:
        return f"{what} of {row.model} had this {row.term.replace('_', ' ')}"
    way = ("higher" if found.value > 0 else "lower") if found.clear else "not clearly different"
    if ":" in row.term:
        has = "had an" if found.clear else "had no clear"
        return f"{what} {has} interaction {row.term.replace(':', ' × ')}"
    if pd.isna(row.against):
        return f"{what} was {way} with each unit of {row.term}"
    name, _, level = row.term.removesuffix("]").partition("[")
    than = "than" if found.clear else "from that"
    return f"{what} was {way} for {name} {level} {than} for {row.against}"


def _evidence(section: Section, stored: Results) -> None:
    evidence, people = stored.table("evidence.csv"), stored.table("evidence-people.csv")
    nats = people.assign(nats=-people["log_evidence"] / people["n_trials"])
    nats = nats.pivot(index="participant", columns="model", values="nats")
    best, tabled = evidence["model"].iloc[0], Section("")
    opening = (
        "Learners were compared by the probability of each person's choices under the group "
        "posterior of everyone else, in nats a choice."
    )
    section.add(Heading("Evidence on people left out", opening))
    section.say(f"{opening} Lower is better, and guessing is 0.693.")
    mixed = stored.table("group.csv").groupby("model")["converged"].all()
    for model in evidence["model"][evidence["model"].map(mixed).to_numpy(bool)]:
        tabled.find(
            f"evidence_{model}",
            f"Left-out nats a choice, {model}",
            partial(simple.mean, nats[model]),
            f"The learner {model} had this score",
        )
        if model != best and mixed[best]:
            section.find(
                f"evidence_behind_{model}",
                f"{model} − {best}",
                partial(simple.paired_difference, nats[model] - nats[best]),
                f"New people were predicted [worse|better|no clearly worse] by {model} than by "
                f"{best}",
            )
    section.add(Table("Also in evidence.csv", evidence_table(evidence), findings=tabled.findings))
