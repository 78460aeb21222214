"""Every learner's posterior in one data set, as tables."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from modelling.bounds.model import refuse_pooling
from modelling.inference.diagnostics import fewest_draws, has_converged
from modelling.inference.evidence import compare_evidence, left_out_evidence
from modelling.inference.formulas import parse_effect
from modelling.inference.hierarchy import scale_of
from modelling.inference.model import Model, build_model, effects_by_parameter
from modelling.inference.predicting import predicted_curves
from modelling.inference.sampling import sample
from modelling.inference.settings import COVARIATES, Run
from modelling.inference.summaries import Posterior
from modelling.inference.variables import Covariates, Variables
from modelling.learner import Learner, suited
from modelling.paradigm import fitting_of, with_choices
from modelling.parameters import ZERO_IS_NO_TEST, zero_is_no_test
from modelling.peeking import check_at, check_once
from modelling.workers import seeded_rng
from study.errors import InputError
from study.reading.dataset import Dataset, Participant

FEWEST = 3
_ROUGH_R_HAT = 1.05  # for one person's parameter


class Inference(NamedTuple):
    tables: dict[str, pd.DataFrame]  # by the name of their CSV
    posteriors: dict[str, Posterior]
    level: str  # the variable that the predicted curves are split by, if any
    notes: list[str]
    warnings: list[str]


def infer_cohort(
    data: Dataset,
    included: Sequence[Participant],
    learners: Sequence[Learner],
    formulas: Sequence[str],
    covariates: Covariates | None,
    run: Run,
) -> Inference:
    refuse_pooling(learners, "`subspace infer`")
    fitting = fitting_of(data.study)
    people = _enough(with_choices(included))
    known = Variables.of(people, data, covariates)
    effects = [parse_effect(formula, known) for formula in formulas]
    names = list(dict.fromkeys(name for effect in effects for name in effect.variables))
    table = known.table(names, [name for effect in effects for name in effect.as_levels])
    people, table, notes = _with_every_variable(people, table)
    everyone = {person.id: fitting.trials_shown(person.trials, data.study) for person in people}
    learners, skipped = suited(learners, [*everyone.values()])
    if len({learner.rule.uses_rt for learner in learners}) > 1:
        raise InputError(
            "--model: the evidence for a model of RTs cannot be compared with that for a model of "
            "choices alone. Infer them apart, and compare them with `subspace fit`."
        )
    for learner in learners:
        check_once(learner, *everyone.values())
    learners = [learner.on([*everyone.values()]) for learner in learners]
    by_parameter = effects_by_parameter(effects, learners, run.settings)
    models = [build_model(learner, everyone, by_parameter, table, run) for learner in learners]
    level = next((n for n in table.select_dtypes("category") if n not in ("task", "phase")), "")
    levels = table[level].astype(str).tolist() if level else [""] * len(table)
    conditions = {person.id: fitting.condition(person, data.study) for person in people}
    found = Inference({}, {}, level, notes + skipped, [])
    tables: dict[str, list[pd.DataFrame]] = {}
    for model in models:
        chains = sample(model, run)
        _check_for_peeking(model, chains.states[0].latent)
        evidence, logs = left_out_evidence(model, chains, run)
        posterior = found.posteriors[model.name] = Posterior(model, chains, logs)
        group = posterior.group()
        own = {
            "group": group.assign(converged=has_converged(group, run.settings)),
            "levels": posterior.levels(),
            "people": posterior.people(conditions),
            "priors": stated_priors(model),
            "evidence-people": evidence,
            "posterior-curves": predicted_curves(model, chains, people, levels, run),
        }
        _remark(found, model, own, chains.draws, run)
        for name, each in own.items():
            each.insert(0, "model", model.name)
            tables.setdefault(f"{name}.csv", []).append(each)
    for name, parts in tables.items():
        found.tables[name] = pd.concat([t for t in parts if len(t)] or parts, ignore_index=True)
    found.tables["evidence.csv"] = compare_evidence(found.tables["evidence-people.csv"])
    if (used := known.covariates_used(names)).shape[1] > 1:
        found.tables[COVARIATES] = used
    if not formulas and known.varying:
        found.notes.append(f"no effect was asked for. These data have: {', '.join(known.varying)}")
    return found


def _enough(people: list[Participant]) -> list[Participant]:
    if len(people) < FEWEST:
        raise InputError(
            f"A group needs {FEWEST} participants with choices, and {len(people)} can be used. "
            "The report says whom the analysis rules leave out, and `subspace fit` takes anyone."
        )
    return people


def _with_every_variable(
    people: list[Participant], table: pd.DataFrame
) -> tuple[list[Participant], pd.DataFrame, list[str]]:
    lacking = table.isna().groupby(level=0).any()
    for name in lacking.columns[lacking.all()]:
        raise InputError(f"--effect: {name} is empty for everyone. Leave it out.")
    notes = [
        f"left out, as they have no {name}: {', '.join(people[n].id for n in own.index[own])}"
        for name, own in lacking.items()
        if own.any()
    ]
    kept = ~lacking.any(axis=1)
    table = table[kept[table.index].to_numpy()]
    table.index = pd.factorize(table.index)[0]
    return _enough([people[number] for number in kept.index[kept]]), table, notes


def _check_for_peeking(model: Model, latent: np.ndarray) -> None:
    """A user's learner may peek only at the values that the chains find."""
    likelihood = model.likelihood
    if likelihood.learner.source and not likelihood.learner.stochastic:
        found = likelihood.named(latent @ model.hierarchy.rotation)
        for person, named in zip(likelihood.people[:10], found, strict=False):
            single = {name: float(np.ravel(value)[0]) for name, value in named.items()}
            check_at(likelihood.learner, person.trials, single, seeded_rng(0, person.id))


def stated_priors(model: Model) -> pd.DataFrame:
    """With each parameter's range, from which the unbounded scale is made."""
    ranges = pd.DataFrame([*model.designs]).rename(columns={"name": "parameter"})
    table = ranges.drop(columns="typical").merge(model.priors)
    return table.assign(scale=table["parameter"].map({p.name: scale_of(p) for p in model.designs}))


def _remark(
    found: Inference, model: Model, tables: dict[str, pd.DataFrame], draws: int, run: Run
) -> None:
    group, settings = tables["group"], run.settings
    if (copies := model.likelihood.people[0].copies) is not None:
        found.notes.append(
            f"{model.name} learns at random, so only its choice rule was inferred. Its learning "
            f"stayed at its usual settings, in {len(copies)} runs for each "
            "person, and so few runs understate its evidence"
        )
    if model.held:
        found.notes.append(
            f"under {model.name}, you ruled out effects on {', '.join(model.held)}. If there are "
            "any, they can show as effects on another parameter"
        )
    found.notes.extend(
        ZERO_IS_NO_TEST.format(name=name, model=model.name).rstrip(".")
        for name in filter(zero_is_no_test, group["parameter"].unique())
    )
    if not group["converged"].all():
        found.warnings.append(
            f"The chains of {model.name} have not converged after {draws:,} draws each: R-hat is "
            f"up to {group['r_hat'].max():.3f} (wanted under {settings.r_hat:g}), with as few as "
            f"{fewest_draws(group):,.0f} effective draws (wanted {settings.effective_draws:,}). Do "
            f"not report its numbers. To go on, run it again with --set most_draws={4 * draws}; or "
            "fix a parameter that the choices cannot tell from another."
        )
        return
    people, evidence = tables["people"], tables["evidence-people"]
    if len(ids := people["participant"][people["r_hat"] > _ROUGH_R_HAT].unique()):
        found.notes.append(
            f"under {model.name}, these people's own estimates are rough: {', '.join(ids)}"
        )
    if len(ids := evidence["participant"][evidence["refits"] > 0]):
        found.notes.append(
            f"under {model.name}, the group was sampled again without each of these people, "
            f"for their evidence: {', '.join(ids)}"
        )
    if len(ids := evidence["participant"][~evidence["reliable"]]):
        found.warnings.append(
            f"The evidence for {model.name} has not settled for {', '.join(ids)}. Do not report "
            f"it. To go on, run it again with --set most_draws={4 * settings.most_draws}."
        )
