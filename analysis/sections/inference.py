"""The group's parameters, and how they differ between conditions."""

import re
from collections.abc import Sequence
from functools import partial
from typing import Any

import pandas as pd

from analysis.page.blocks import Finding, Heading, Section, Table
from analysis.sections import inference_figures as figures
from analysis.stats import simple
from analysis.stats.statistic import (
    Statistic,
    counted,
    estimate,
    interval,
    listed,
    number,
    places_for,
)
from modelling.parameters import ZERO_IS_NO_TEST, zero_is_no_test
from study.results import Results

ABOUT_TERMS = (
    "A mean is a typical person's value, in the parameter's own units. Spreads and effects are on "
    "the unbounded scale: the logit of the parameter's share of its range, or of its log range for "
    "one on a log scale (see priors.csv). An effect such as condition[B] is B less the first "
    "level, and in own units it is that difference for a typical person. Only effects are tests: "
    "a mean or a spread is not set against 0."
)
_OF_THE_GROUP = re.compile("mean|spread|spread_within|correlation with .*")
_MOST_DRAWN = 3  # models


def _estimate(mean: float, low: float, high: float) -> str:
    return estimate(mean, low, high, places_for(high - low))


def _in_own_units(row: Any) -> str:
    return _estimate(row.own_units, row.own_units_ci_low, row.own_units_ci_high)


def _is_effect(group: pd.DataFrame) -> pd.Series:
    return ~group["term"].str.fullmatch(_OF_THE_GROUP.pattern)


def effect_tables(group: pd.DataFrame) -> list[pd.DataFrame]:
    """The effects that were asked for, and then those that were allowed for beside them."""
    tables, effects = [], group[_is_effect(group)]
    for asked, title in ((True, "Effect asked for"), (False, "Also allowed for")):
        rows = [
            (
                row.model,
                f"{row.parameter}: {row.term}{_where(row)}",
                _estimate(row.mean, row.ci_low, row.ci_high),
                _in_own_units(row),
            )
            for row in effects[effects["asked"] == asked].itertuples()
        ]
        table = pd.DataFrame(rows, columns=["Model", title, "Unbounded scale [95%]", "Own units"])
        tables.append(table.iloc[:, int(group["model"].nunique() == 1) :])
    return [table for table in tables if len(table)]


def _where(row: Any) -> str:
    return f" at {row.at}" if isinstance(row.at, str) and row.at else ""


def group_table(group: pd.DataFrame) -> pd.DataFrame:
    """The means, the spreads and any correlations."""
    rows = [
        (
            *(row.model, row.parameter, row.term),
            number(row.mean, places := places_for(row.ci_high - row.ci_low)),
            interval(row.ci_low, row.ci_high, places),
            number(min(row.ess, row.ess_tail), 0),
            number(row.r_hat, 3),
        )
        for row in group[~_is_effect(group)].itertuples()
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


def inference(
    stored: Results | None, included: Sequence[str], fits: Results | None, chance: float
) -> Section:
    section = Section("Group parameters")
    if not stored:
        section.say("To estimate the group's parameters and effects on them, run `subspace infer`.")
        return section
    if "held" not in stored.settings:
        section.warn(
            "The group's parameters were inferred by an earlier release, which could put an effect "
            "on the wrong parameter, so are not shown. Run `subspace infer` again."
        )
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
        _terms(section, own, count)
        if rank < _MOST_DRAWN:
            section.add(*figures.pictures(stored, model, fits, chance))
    priors = stored.table("priors.csv")
    shown = priors.assign(
        centre=priors["centre"].map(number),
        sd=priors["sd"].map("{:.3g}".format),
    )[["model", "parameter", "scale", "term", "distribution", "centre", "sd"]]
    shown = shown.rename(columns=str.capitalize).rename(columns={"Sd": "SD"})
    section.add(Table("The priors, on the unbounded scale", shown, folded=True))
    asked = group[group["asked"] & group["converged"]]
    if len(asked):
        clear = ((asked["ci_low"] > 0) | (asked["ci_high"] < 0)).sum()
        effects = counted(len(asked), "effect")
        section.gist = f"The 95% interval leaves out zero for {clear} of {effects} asked for."
    return section


def _method(stored: Results) -> str:
    settings, group = stored.settings["inference"], stored.table("group.csv")
    models = [model for model in stored.settings["models"] if model in {*group["model"]}]
    prior, ranges = settings["prior"], stored.table("priors.csv")
    scale = "the logit of its share of its range"
    if logs := list(ranges["parameter"][ranges["log"]].unique()):
        scale += f" (of its log range, for {listed(logs)})"
    sentences = [
        f"The parameters of {listed(models)} were estimated in a hierarchical Bayesian model. Each "
        f"varied normally between people around a group mean, on an unbounded scale: {scale}"
    ]
    if _is_effect(group).any():
        formulas = listed([f"“{each}”" for each in stored.settings["effects"]])
        held = list(dict.fromkeys(name for own in stored.settings["held"].values() for name in own))
        but = f", except that they were ruled out for {listed(held)}" if held else ""
        sentences.append(
            f"We asked about {formulas}. Since parameters trade off, every parameter was allowed "
            f"the same effects{but}"
            if settings["same_effects"]
            else f"The only effects allowed were {formulas}"
        )
    if (group["term"] == "spread_within").any():
        sentences.append(
            "Where a parameter changed within people, each person had a further normal deviation "
            "in each cell"
        )
    if settings.get("correlations"):
        sentences.append(
            "People's deviations could correlate between parameters, under an LKJ prior of shape "
            f"{prior['correlation_shape']:g}"
        )
    others = f", with others for {listed([*settings['priors']])}" if settings["priors"] else ""
    sentences.append(
        f"Priors were normal for means (SD {prior['mean_sd']:g}, around the learner's typical "
        f"values) and for effects (SD {prior['effect_sd']:g}, around 0), and half-normal for "
        f"spreads (SD {prior['spread_sd']:g}){others}"
    )
    if networks := [model for model in models if model in stored.settings["stochastic"]]:
        sentences.append(f"For {listed(networks)}, only the choice rule was inferred")
    sentences.append(
        f"We ran {settings['chains']} Metropolis-within-Gibbs chains. For the group's parameters, "
        f"R-hat was at most {group['r_hat'].max():.3f}, with at least "
        f"{group[['ess', 'ess_tail']].min(axis=None):,.0f} effective draws"
    )
    return " ".join(f"{sentence}." for sentence in sentences)


def _opening(model: str, group: pd.DataFrame, people: int) -> str:
    if not group["converged"].all():
        return ""
    means = group[group["term"] == "mean"]
    values = [
        f"{row.parameter.replace('_', ' ')} {_estimate(row.mean, row.ci_low, row.ci_high)}"
        for row in means.itertuples()
    ]
    cautions = [
        ZERO_IS_NO_TEST.format(name=name, model=model)
        for name in filter(zero_is_no_test, means["parameter"])
    ]
    typical = (
        f"Under the learner {model}, the typical person among the {people} had {listed(values)} "
        "(posterior means and 95% credible intervals)."
    )
    return " ".join([typical, *cautions])


def _terms(section: Section, group: pd.DataFrame, people: int) -> None:
    """What was asked has sentences. The rest is in tables."""
    allowed, tabled = Section(""), Section("")
    for row in group.itertuples():
        is_effect = not _OF_THE_GROUP.fullmatch(row.term)
        id = f"{'effect' if is_effect else 'group'}_{row.model}_{row.parameter}_{row.term}"
        id, label = id.replace(" ", "-"), f"{row.parameter}, {row.term}"
        target = section if row.asked else allowed if is_effect else tabled
        found = Statistic("posterior", row.mean, people, ci_low=row.ci_low, ci_high=row.ci_high)
        if row.converged:
            target.state(id, label, found, _sentence(row, found))
        else:
            target.withhold(id, label, "the chains have not converged")
    if group["converged"].all() and not _is_effect(group).any():
        section.say("No effect on these parameters was tested.", for_paper=True)
    if allowed.findings:
        if group["converged"].all():
            section.say(_besides(allowed.findings), for_paper=True)
        shown = effect_tables(group)[-1]
        section.add(Table("The effects that were not asked for", shown, findings=allowed.findings))
    paired = group["term"].str.startswith("correlation with ").any()
    terms = "means, spreads and correlations" if paired else "means and spreads"
    caption = f"The group's {terms} (also in group.csv)"
    section.add(Table(caption, group_table(group), findings=tabled.findings))


def _besides(others: Sequence[Finding]) -> str:
    clear = [each.sentence for each in others if each.statistic and each.statistic.clear]
    count = (
        f"The model also allowed for {counted(len(others), 'effect')} besides those asked about. "
        f"By chance one interval in 20 leaves out zero, and here {len(clear) or 'none'} did."
    )
    return " ".join([count, *clear])


def _sentence(row: Any, found: Statistic) -> str:
    what = f"The parameter “{row.parameter.replace('_', ' ')}”"
    if _OF_THE_GROUP.fullmatch(row.term):
        term = row.term.replace("_", " ")
        return f"{what} of {row.model} had this {term}, which is an estimate and not a test"
    way = ("higher" if found.value > 0 else "lower") if found.clear else "not clearly different"
    if ":" in row.term:
        has = "had an" if found.clear else "had no clear"
        claim = f"{has} interaction {row.term.replace(':', ' × ')}"
    elif pd.isna(row.against):
        claim = f"was {way} with each unit of {row.term}"
    else:
        name, _, level = row.term.removesuffix("]").partition("[")
        than = "than" if found.clear else "from that"
        claim = f"was {way} for {name} {level} {than} for {row.against}"
    return (
        f"{what} {claim}{_where(row)}: in its own units, {_in_own_units(row)}; on the unbounded "
        "scale"
    )


def _evidence(section: Section, stored: Results) -> None:
    evidence, people = stored.table("evidence.csv"), stored.table("evidence-people.csv")
    nats = people.assign(nats=-people["log_evidence"] / people["n_trials"])
    nats = nats.pivot(index="participant", columns="model", values="nats")
    best, tabled = evidence["model"].iloc[0], Section("")
    scored, scale = "choices", ", and guessing between two options is 0.693"
    if stored.settings.get("uses_rt"):
        scored, scale = "choices and RTs", ". Unlike a score of choices alone, it can be under 0"
    opening = (
        f"Learners were compared by the probability of each person's {scored} under the group "
        "posterior of everyone else, in nats a choice."
    )
    section.add(Heading("Evidence on people left out", opening))
    section.say(f"{opening} Lower is better{scale}.")
    for model in evidence["model"][evidence["reliable"]]:
        wording = f"The learner {model} had this score"
        tabled.mean(f"evidence_{model}", f"Left-out nats a choice, {model}", nats[model], wording)
        if model != best and evidence["reliable"].iloc[0]:
            section.find(
                f"evidence_behind_{model}",
                f"{model} − {best}",
                partial(simple.behind_best, nats[model] - nats[best], len(evidence) - 1),
                f"New people were predicted [worse|better|no clearly worse] by {model} than by "
                f"{best}",
            )
    section.add(Table("Also in evidence.csv", evidence_table(evidence), findings=tabled.findings))
