"""The sampler's answers, against quadrature, the prior and the fitting code."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from arviz_stats.base import array_stats
from scipy import stats
from scipy.signal import lfilter
from scipy.special import expit, logit, logsumexp

import subspace
from benchmarks import compiled_learner
from modelling.fitting.likelihood import Likelihood
from modelling.fitting.settings import fit_settings
from modelling.inference import moves
from modelling.inference.diagnostics import diagnosed
from modelling.inference.formulas import parse_effect
from modelling.inference.guide import first_guide, improved, revisited
from modelling.inference.likelihood import GroupLikelihood
from modelling.inference.model import build_model
from modelling.inference.settings import Run, inference_settings
from modelling.inference.variables import Variables
from modelling.learners import find_learner, shipped
from modelling.paradigm import fitting_of
from tests.modelling.inference import calibration

ONE_CORE = subspace.Workers(jobs=1)
SETTINGS = inference_settings(["copies=3", "same_effects=false"])


@pytest.fixture(scope="module")
def people():
    return subspace.cohort(study="quick", model="similarity", participants=4)


def model_of(data, learner, formula=None, settings=SETTINGS):
    known = Variables.of(data.participants, data)
    effect = formula and parse_effect(formula, known)
    shown = fitting_of(data.study).trials_shown
    everyone = {p.id: shown(p.trials, data.study) for p in data.participants}
    effects = dict.fromkeys(effect.parameters, effect) if effect else {}
    table = known.table(effect.variables if effect else [])
    return build_model(
        learner.on([*everyone.values()]), everyone, effects, table, Run(settings, 0, ONE_CORE)
    )


def as_in_fitting(learner, person, shares):
    likelihood = Likelihood(learner, person.trials, fit_settings("copies=3"), f"0/{int(person.id)}")
    own = [p.to_unit(p.typical) for p in learner.own_parameters if learner.stochastic]
    totals = likelihood.by_trial(np.array([*own, *shares])).sum(axis=1)
    return logsumexp(totals) - np.log(len(totals))


@pytest.mark.parametrize("name", [n for n in shipped() if n == "sbl" or not n.startswith("sbl")])
def test_the_likelihood_is_the_one_that_fit_uses(people, name):
    likelihood = model_of(people, find_learner(name)).likelihood
    shares = np.random.default_rng(0).uniform(0.1, 0.9, (4, len(likelihood.parameters)))
    expected = [
        as_in_fitting(likelihood.learner, *own)
        for own in zip(likelihood.people, shares, strict=True)
    ]
    assert likelihood.log_likelihoods(logit(shares)) == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize(
    ("name", "parameter"),
    [
        ("similarity", "learning_rate"),
        ("similarity", "width"),
        ("similarity", "bias"),
        ("attention", "hazard"),
    ],
)
def test_an_effect_of_task_is_a_parameter_for_each_task(people, name, parameter):
    likelihood = model_of(people, find_learner(name), f"{parameter} ~ task").likelihood
    by_task = find_learner(f"{name}+{parameter}~task").on([likelihood.people[0].trials])
    shares = np.random.default_rng(1).uniform(0.1, 0.9, (4, sum(likelihood.sizes)))
    expected = [as_in_fitting(by_task, *own) for own in zip(likelihood.people, shares, strict=True)]
    assert likelihood.log_likelihoods(logit(shares)) == pytest.approx(expected, abs=1e-8)


@pytest.mark.slow
def test_with_no_information_and_a_wrong_guide_the_chain_draws_the_prior(people, monkeypatch):
    settings = SETTINGS.model_copy(update={"correlations": True})
    model = model_of(people, find_learner("configural"), "bias ~ task * first_map", settings)
    monkeypatch.setattr(GroupLikelihood, "log_likelihoods", lambda self, x: np.zeros(x.shape[:-1]))
    rng, hierarchy = np.random.default_rng(2), model.hierarchy
    state = moves.first_state(model.likelihood, hierarchy, rng)._replace(steps=np.full(5, 0.4))
    guide = first_guide(4, 4, np.full(13, 0.5))._replace(
        precision=np.tile(np.eye(4) / 2 + 0.2, (4, 1, 1)),
        shift=rng.normal(size=(4, 4)),
        root=np.eye(13) * 0.8 + np.tri(13, k=-1) / 20,
        offset=np.full(13, 0.5),
    )
    guide = revisited(guide, hierarchy, rng.normal(0.5, 2, (2, 100, 4, 4)), state.group)
    (found,) = moves.advance(model.likelihood, hierarchy, guide, [(state, rng)], 30_000, 1, False)
    draws = hierarchy.plain(found.groups)
    priors = [stats.norm(calibration.typical(name), 1.5) for name in calibration.RANGES]
    priors += [*[stats.norm()] * 3, *[stats.halfnorm()] * 4, *[stats.beta(2.5, 2.5, -1, 2)] * 3]
    quantiles = np.column_stack(
        [prior.cdf(own) for prior, own in zip(priors, draws.T, strict=True)]
    )
    errors = diagnosed(quantiles.reshape(2, -1, 13))["ess"].to_numpy() ** -0.5
    assert errors.max() < 0.07
    for share in (0.1, 0.5, 0.9):
        gaps = abs((quantiles < share).mean(axis=0) - share)
        assert (gaps < 4 * errors * np.sqrt(share * (1 - share))).all()


@pytest.mark.slow
def test_a_lesser_mode_that_was_left_in_warm_up_gets_its_share(people, monkeypatch):
    model, rng = model_of(people, find_learner("configural")), np.random.default_rng(4)
    # With the group pinned, each mode's mass is known.
    group, likelihood = np.array([0.7, -1.8, 0, 1, 1, 1]), model.likelihood
    hierarchy = model.hierarchy._replace(centres=group, sds=np.full(6, 0.01))
    modes, weights, sd = np.array([[0.5, -2, 0.3], [1, -1.5, -0.3]]), np.array([0.75, 0.25]), 0.01

    def two_peaks(self, x):
        return logsumexp(-(((x[..., None, :] - modes) / sd) ** 2).sum(-1) / 2, -1, weights)

    def run(guide, mode, draws, warming):
        latent = np.tile(modes[mode], (4, 1))
        state = moves.State(group, latent, likelihood.log_likelihoods(latent), np.full(5, 0.3))
        return moves.advance(likelihood, hierarchy, guide, [(state, rng)], draws, 1, warming)[0]

    monkeypatch.setattr(GroupLikelihood, "log_likelihoods", two_peaks)
    guide = first_guide(4, 3, np.ones(6))._replace(every=4)
    guide = guide._replace(trail=improved(guide, run(guide, 1, 12, True).tried[None]).trail)
    settled = rng.normal(modes[0], sd, (1, 200, 4, 3))
    found = run(revisited(guide, hierarchy, settled, group), 0, 3000, False)
    masses = weights * stats.norm.pdf(modes, group[:3]).prod(axis=1)
    assert (found.latents[..., 2] < 0).mean() == pytest.approx(masses[1] / masses.sum(), abs=0.06)


@pytest.mark.slow
def test_people_with_many_values_get_their_posterior_from_a_wrong_guide(people, monkeypatch):
    model, rng = model_of(people, find_learner("similarity+habit")), np.random.default_rng(5)
    size = len(model.likelihood.parameters)
    assert size > 5
    # With the group pinned to N(0, 1), this likelihood gives each value N(0.5, 0.5).
    monkeypatch.setattr(GroupLikelihood, "log_likelihoods", lambda _, x: (x - x**2 / 2).sum(-1))
    group, latent = np.repeat([0.0, 1.0], size), np.zeros((4, size))
    hierarchy = model.hierarchy._replace(centres=group, sds=np.full(2 * size, 0.001))
    guide = first_guide(4, size, group)._replace(precision=np.tile(np.eye(size) / 2, (4, 1, 1)))
    guide = revisited(guide, hierarchy, rng.normal(size=(1, 200, 4, size)), group)._replace(every=4)
    state = moves.State(group, latent, np.zeros(4), np.full(5, 2.0))
    (found,) = moves.advance(model.likelihood, hierarchy, guide, [(state, rng)], 4000, 1, False)
    assert (found.latents.mean(), found.latents.var()) == pytest.approx((0.5, 0.5), abs=0.02)


@pytest.mark.slow
def test_the_posterior_and_the_evidence_are_those_of_quadrature():
    ones, count = np.array([4, 11, 13, 16, 19, 27]), 30
    rows = [(n, t, 1, 1 + (t >= k), 1) for n, k in enumerate(ones) for t in range(count)]
    table = pd.DataFrame(rows, columns=["participant", "trial", "u1", "choice", "outcome"])
    changes = {"effective_draws": 3000, "evidence_draws": 2048}
    found = subspace.infer(
        table, model="chance", study="observed", changes=changes, workers=ONE_CORE
    )

    mean, spread = np.meshgrid(np.linspace(-2, 2, 121), np.arange(0.005, 3, 0.02), indexing="ij")
    z = np.linspace(-6, 6, 401)
    bias = 10 * expit(mean[..., None] + spread[..., None] * z) - 5
    p = 0.01 + 0.98 * expit(bias)
    each = np.array([p**k * (1 - p) ** (count - k) * stats.norm.pdf(z) * 0.03 for k in ones])
    given_group = each.sum(axis=-1)
    weight = stats.norm.pdf(mean, 0, 1.5) * stats.norm.pdf(spread) * given_group.prod(axis=0)
    weight /= weight.sum()
    for row, grid in zip(found.group.itertuples(), (10 * expit(mean) - 5, spread), strict=True):
        exact = (weight * grid).sum()
        assert row.mean == pytest.approx(exact, abs=4 * row.sd / np.sqrt(row.ess))
        assert row.sd == pytest.approx(np.sqrt((weight * (grid - exact) ** 2).sum()), rel=0.08)
        assert weight[grid <= row.ci_high].sum() == pytest.approx(0.975, abs=0.015)
    shrunken = ((each * bias).sum(axis=-1) / given_group * weight).sum(axis=(1, 2))
    assert found.people["mean"].to_numpy() == pytest.approx(shrunken, abs=0.03)
    left_out = -np.log((weight / given_group).sum(axis=(1, 2)))
    evidence = found.results.table("evidence-people.csv")
    assert (abs(evidence["log_evidence"] - left_out) < 0.02 + 4 * evidence["mc_error"]).all()
    # The evidence with each person still in the group is further off than that.
    assert (np.log((weight * given_group).sum(axis=(1, 2))) - left_out).max() > 0.3
    curves = found.results.table("posterior-curves.csv")
    assert curves["observed"].mean() == pytest.approx(ones.mean() / count)
    assert curves["predicted"].mean() == pytest.approx(ones.mean() / count, abs=0.02)


@pytest.mark.slow
def test_a_few_data_sets_drawn_from_the_prior_are_calibrated():
    found = pd.concat(calibration.trial(seed) for seed in range(4))
    assert stats.binomtest(int(found["covered"].sum()), len(found), 0.95).pvalue > 0.002
    assert stats.chisquare(np.bincount(found["rank"] // 5, minlength=4)).pvalue > 0.002
    assert 0.6 < (found["z"] ** 2).mean() < 1.7


@pytest.mark.slow
def test_a_plain_python_learner_gives_the_chains_of_its_compiled_twin():
    data = calibration.simulated(calibration.with_effects(0.8), np.random.default_rng(3))
    changes = calibration.QUICK | {"effective_draws": 10, "r_hat": 2}
    models = [calibration.LEARNER, "configural"]
    found = subspace.infer(data, None, models, study="observed", changes=changes, workers=ONE_CORE)
    plain, compiled = (
        found.group.query("model == @name")["mean"] for name in ("plain", "configural")
    )
    assert plain.to_numpy() == pytest.approx(compiled.to_numpy(), rel=1e-6)


def test_values_that_are_no_probabilities_are_never_accepted(people):
    def values(trials, level):
        if level > 0.9:
            raise OverflowError
        return np.full(len(trials.task), np.nan if level < 0.1 else level + 0.15)

    learner = replace(
        calibration.LEARNER, values=values, parameters=(subspace.Parameter("level", 0, 1, 0.5),)
    )
    likelihood = model_of(people, learner).likelihood
    shares = np.array([[level, 0.1, 0.5] for level in (0.05, 0.5, 0.88, 0.95)])
    assert np.isfinite(likelihood.log_likelihoods(logit(shares))).tolist() == [
        False,
        True,
        False,
        False,
    ]


@pytest.mark.parametrize("length", [9, 40, 301])
def test_the_diagnostics_are_those_of_arviz(length):
    noise = np.random.default_rng(length).normal(size=(3, length, 12))
    pulls = np.linspace(-0.6, 0.99, 12)
    draws = np.stack([lfilter([1], [1, -x], noise[..., n]) for n, x in enumerate(pulls)], axis=-1)
    draws[..., ::3] = draws[..., ::3].round(1)  # A chain that stays put makes ties.
    draws[0, :, 4] += 3
    found, tails = diagnosed(draws), {"method": "tail", "prob": (0.05, 0.95)}
    assert found["ess"].to_numpy() == pytest.approx(array_stats.ess(draws, 0, 1))
    assert found["ess_tail"].to_numpy() == pytest.approx(array_stats.ess(draws, 0, 1, **tails))
    assert found["r_hat"].to_numpy() == pytest.approx(array_stats.rhat(draws, 0, 1))


@pytest.mark.slow
def test_correlations_between_parameters_are_recovered_and_reported():
    rng = np.random.default_rng(0)
    own = rng.multivariate_normal([0, 0, 0], [[1, 0, 0], [0, 1, 0.8], [0, 0.8, 1]], 40)
    data = calibration.choices_of([0.5, -2.3, 0] + own * [0.4, 0.6, 0.3], 300, rng)
    changes = calibration.QUICK | {"correlations": True}
    found = subspace.infer(data, None, "configural", None, study="observed", changes=changes)
    terms = found.group.set_index(["parameter", "term"])
    planted = terms.loc["inverse_temperature", "correlation with bias"]
    absent = terms.loc["learning_rate", "correlation with bias"]
    assert 0.4 < planted["ci_low"] < np.corrcoef(own.T)[1, 2] < planted["ci_high"]
    assert absent["ci_low"] < 0 < absent["ci_high"]
    assert "correlation with bias" in repr(found)
    shown = subspace.analyse(data, inference=found, study="observed").statistics.set_index("id")
    id = "group_configural_inverse_temperature_correlation-with-bias"
    assert shown["ci_low"][id] == pytest.approx(planted["ci_low"])


def test_the_manuals_compiled_learner_gives_the_numbers_of_its_plain_one(people, tmp_path):
    plain, compiled = compiled_learner.likelihoods(people, tmp_path)
    points = np.random.default_rng(0).normal(size=(4, 3))
    assert compiled.log_likelihoods(points) == pytest.approx(plain.log_likelihoods(points))
