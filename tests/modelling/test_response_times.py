"""`+diffusion` and `+race`, joined to learners, through every command."""

import re
from dataclasses import replace
from itertools import product
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import subspace
from analysis.sections.response_times import shortfall
from benchmarks.response_times import alarms
from modelling.category.playing import player
from modelling.category.shown import trials_shown
from modelling.fitting.rt_quantiles import rt_quantiles
from modelling.fitting.settings import fit_settings
from modelling.learner import Draws
from modelling.learners import find_learner
from modelling.responding import respond
from modelling.responses.scorers import scorer_for
from modelling.trials import Trials
from subspace import Learner, Parameter
from tests.helpers import ROOT

ONE_CORE = {"workers": subspace.Workers(1)}
QUICK = {"changes": {"yardstick": False, "starts": 2}, **ONE_CORE}


def typical(learner, **changes):
    return {p.name: p.typical for p in learner.all_parameters} | {"lapse": 0.02} | changes


def likelihoods(learner, trials, named):
    values = learner.trajectories(trials, Draws(1, np.random.default_rng(0), {}), named)
    scorer, settings = scorer_for(learner.rule, trials), learner.rule_settings(trials, named)
    return np.exp(scorer.by_trial(values, settings)[0]), scorer.probabilities(values, settings)[0]


def on_a_grid(count):
    rng = np.random.default_rng(0)
    features = np.vstack([[[1, 5], [5, 1], [2, 3], [4, 4]], rng.integers(1, 6, (count - 4, 2))])
    outcome, choice = rng.integers(0, 2, (2, count))
    return Trials.from_features(features, outcome, choice=choice, rt=rng.uniform(0.4, 1.5, count))


def bandit(model, people=4, count=200, **changes):
    """Rows of people who learn two arms, with a deadline of 1.5 s."""
    learner, tables = find_learner(model), []
    for person in range(people):
        rng = np.random.default_rng(person)
        paid = 1.0 * (rng.random((count, 2)) < [0.75, 0.3])
        after = np.array([np.where(np.arange(2) == arm, paid, np.nan) for arm in range(2)])
        trials = Trials(
            np.zeros((count, 1)), np.full(count, -1), paid * np.nan, feedback_after=after
        )
        trials = replace(trials, reward_range=(0, 1), deadline=np.full(count, 1.5))
        made = respond(learner, typical(learner, **changes), trials, fit_settings(), rng)
        columns = {"participant": person + 1, "trial": range(count), "outcome": 1, "deadline": 1.5}
        columns["choice"] = np.where(made.answered, made.response + 1, np.nan)
        columns["reward"] = made.feedback[np.arange(count), made.response]
        tables.append(pd.DataFrame({**columns, "rt": made.rt}))
    return pd.concat(tables, ignore_index=True)


@pytest.mark.slow
def test_scoring_the_misses_finds_a_boundary_that_dropping_them_does_not():
    rows = bandit("q-learning+diffusion", 1, 4000, boundary=2.4, drift_scale=1.2)
    assert rows["choice"].isna().mean() > 0.3
    known, unknown = (
        subspace.fit(each, models="q-learning+diffusion", study="observed", **QUICK).fits.iloc[0]
        for each in (rows, rows.drop(columns="deadline"))
    )
    assert abs(known["boundary"] - 2.4) < 3 * known["boundary_se"] < 0.15
    assert unknown["boundary"] < 2
    assert known["non_decision"] == pytest.approx(0.3, abs=0.03)


def test_a_few_wild_rts_hardly_move_a_fit():
    rows = bandit("q-learning+race", 1, 600).drop(columns="deadline")
    wild = rows.copy()
    wild.loc[wild["rt"].dropna().index[:8], "rt"] = [0.01, 0.03, 0.05, 0.1, 12, 25, 40, np.nan]
    clean, spoilt = (
        subspace.fit(each, models="q-learning+race+urgency=1.8", study="observed", **QUICK).fits
        for each in (rows, wild)
    )
    for name in ("boundary", "non_decision"):
        assert spoilt[name][0] == pytest.approx(clean[name][0], rel=0.05)


def test_someone_very_slow_is_fitted_as_well_as_anyone():
    model, pace = "q-learning+race", 12
    rows = bandit(model, 1).drop(columns="deadline")
    usual, scaled = (
        subspace.fit(each, models=model, study="observed", **QUICK).fits.iloc[0]
        for each in (rows, rows.assign(rt=pace * rows["rt"]))
    )
    # A change of the unit of time divides each density by it, and changes nothing else.
    joint = scaled["joint_log_likelihood"] + scaled["n_trials"] * np.log(pace)
    assert joint == pytest.approx(usual["joint_log_likelihood"], abs=0.05 * len(rows))


def test_only_falling_short_of_a_clear_change_is_a_miss():
    rng = np.random.default_rng(0)
    sizes = [*product((-100, 0, 100), (-150, -50, 0, 50, 150))]
    studies = rng.normal(0, 40, (len(sizes), 2, 30)) + np.array(sizes)[..., None]
    found = [shortfall(*map(pd.Series, study)).clear for study in studies]
    assert found == [people * (people - model) > 0 for people, model in sizes]
    assert found == alarms(studies[:, 0], studies[:, 1])[0].tolist()


def test_a_rule_of_its_own_keeps_its_choices_under_a_diffusion():
    def greedy(trials, epsilon, bias):
        return np.where(trials.u1 + bias > trials.u2, 1 - epsilon / 2, epsilon / 2)

    own = Learner("greedy", greedy, (Parameter("epsilon", 0, 1, 0.2),), own_rule=True)
    timed, trials = own.joining("diffusion"), on_a_grid(30)
    names = [p.name for p in timed.all_parameters]
    assert names == ["epsilon", "bias", "boundary", "start", "non_decision"]
    chances = likelihoods(timed, trials, typical(timed, boundary=2.3))[1]
    np.testing.assert_allclose(chances[:, 0], 0.01 + 0.98 * greedy(trials, 0.2, 0), atol=1e-9)
    data = subspace.cohort(None, "quick", timed, 1, parameters={"non_decision": 0.6})
    assert subspace.fit(data, models=timed, **QUICK).fits["non_decision"][0] == pytest.approx(
        0.6, 0.1
    )


@pytest.mark.slow
@pytest.mark.parametrize("model", ["attention+diffusion", "hidden-rule+habit+race"])
def test_an_rt_tells_of_the_hidden_state(model):
    learner, trials = find_learner(model), on_a_grid(40)
    named = typical(learner, inverse_temperature=5.0)
    before = likelihoods(learner, trials, named)[1]
    slower = trials.replacing(rt=np.where(np.arange(40) == 30, 3.0, trials.rt))
    after = likelihoods(learner, slower, named)[1]
    np.testing.assert_array_equal(before[:31], after[:31])
    assert abs(before[31:] - after[31:]).max() > 1e-3


@pytest.mark.slow
def test_the_filter_on_rts_is_a_sum_over_every_path_of_attention():
    learner, trials = find_learner("attention+diffusion"), on_a_grid(5)
    named = typical(learner, hazard=0.1, inverse_temperature=8.0, learning_rate=0.9)
    chances = np.split(learner.run(trials, named)[0], 2, axis=1)[1].T
    plain, states = find_learner("similarity+diffusion").rule, len(chances)
    settings = learner.rule_settings(trials, named) | {"drift_scale": 1.0}
    drifts = np.log(chances / (1 - chances)) / named["boundary"]
    each = np.exp([plain.log_likelihood((1 + own) / 2, trials, **settings) for own in drifts])
    paths = np.array([*product(range(states), repeat=5)])
    moves = 0.1 / states + 0.9 * (paths[:, 1:] == paths[:, :-1])
    total = (moves.prod(axis=1) * each[paths, np.arange(5)].prod(axis=1)).sum() / states
    assert likelihoods(learner, trials, named)[0].prod() == pytest.approx(total, rel=1e-9)


def test_the_sum_is_fitted_only_where_it_varies(cohort):
    data = subspace.read_data(cohort)
    trials = [trials_shown(data.participants[0].trials, data.study)]
    for model, has_sum in (("similarity+race", False), ("q-learning+race", True)):
        names = [p.name for p in find_learner(model).on(trials).all_parameters]
        assert ("sum_weight" in names) == has_sum


def test_a_cohort_takes_its_rts_and_misses_from_the_model():
    asked = {"boundary": 2.2, "non_decision": 0.45, "drift_scale": 0, "start": 0.5}
    hurried = ["timing.response=[1.2, 1.8]"]
    data = subspace.cohort(
        None, "quick", "similarity+diffusion", 8, parameters=asked, changes=hurried
    )
    rows = data.trials()
    missed = rows["choice"].isna()
    # With no drift, the chance of no decision yet is a short series.
    u, k = (np.linspace(1.2, 1.8, 61)[:, None] - 0.45) / 2.2**2, np.arange(1, 9, 2)
    late = (4 / np.pi * (-1.0) ** (k // 2) / k * np.exp(-(k**2) * np.pi**2 * u / 2)).sum(axis=1)
    assert stats.binomtest(missed.sum(), len(rows), late.mean()).pvalue > 0.001
    assert (rows["rt"] < 0.45).mean() < 0.02 and not rows["feedback"][missed].any()
    waited = (rows["feedback_onset"] - rows["stimulus_onset"])[missed]
    shown = [trials_shown(person.trials, data.study) for person in data.participants]
    np.testing.assert_allclose(np.concatenate([t.deadline for t in shown])[missed], waited)


def test_a_resumed_session_has_the_same_rts_and_misses():
    changes = ["timing.response=1.2"]
    whole = subspace.cohort(None, "quick", "habit+race", 1, changes=changes).participants[0]
    recorded = [SimpleNamespace(choice=None if np.isnan(x) else x) for x in whole.trials["choice"]]
    record = SimpleNamespace(session=whole.session, trials=recorded[:37])
    answers = player(whole.session.study, "habit+race", None, {})(record)
    rest = np.array([each or (np.nan, np.nan) for each in answers[37:]])
    np.testing.assert_allclose(rest, whole.trials[["choice", "rt"]][37:].astype(float), atol=1e-5)
    assert np.isnan(rest).any()


@pytest.mark.slow
def test_the_manuals_learner_with_hidden_states_is_simulated_and_recovered():
    page = (ROOT / "docs/how-to/response-times.md").read_text(encoding="utf-8")
    Path("learners").mkdir()
    code = re.search(r"```python\n(.*?)```", page, re.DOTALL)[1]
    Path("learners/drifter.py").write_text(code, encoding="utf-8")
    data = subspace.cohort(None, "quick", "drifter+diffusion", 1, parameters={"boundary": 2.2})
    fits = subspace.fit(data, models="drifter,drifter+diffusion", **QUICK).fits
    assert fits["boundary"][1] == pytest.approx(2.2, rel=0.2)


def test_a_models_choice_of_the_other_best_option_is_right_too():
    rows = pd.DataFrame({"outcome": [1] * 5, "correct": 1, "worth1": 9, "worth2": 9, "worth3": 0})
    trials = Trials(np.zeros((5, 1)), np.zeros(5, int), np.ones((5, 3)), rt=np.ones(5))
    fit = SimpleNamespace(simulated=np.array([[0, 1, 1, 2, -1]]), simulated_rt=np.ones((1, 5)))
    counts = rt_quantiles(rows, trials, trials.answered, fit).groupby("answer")["model_n"].sum()
    assert counts.to_dict() == {"any": 4, "right": 3, "wrong": 1, "missed": 1}


def test_power_tells_two_models_of_rts_apart_on_a_design():
    pair = "configural+diffusion,configural+diffusion+drift_scale=0"
    found = subspace.power(study="quick", model=pair, pool=20, sizes=[20], **ONE_CORE)
    assert {*found["generator"]} == {*pair.split(",")}


def test_what_cannot_be_done_is_refused():
    rows = bandit("q-learning+race", 2, 20)
    with pytest.raises(subspace.InputError, match="it models RTs, and the data have none"):
        subspace.fit(rows.drop(columns="rt"), models="q-learning+race", study="observed")
    with pytest.raises(subspace.InputError, match="two options, and there are 4"):
        subspace.cohort("four", "four-way", "q-learning+diffusion", 1)
    assert not [*Path().glob("four/sub-*")]
    with pytest.raises(subspace.InputError, match="two options, and there are 3"):
        subspace.recover(models="q-learning+diffusion", study="bandit", participants=2, **ONE_CORE)
    with pytest.raises(subspace.InputError, match="already models RTs"):
        find_learner("similarity+diffusion+race")
    with pytest.raises(subspace.InputError, match=r"as in q-learning\+race"):
        find_learner("race")
    with pytest.raises(subspace.InputError, match=r"join one of: .*diffusion"):
        find_learner("similarity+ddm")
    with pytest.raises(subspace.InputError, match="boundary"):
        find_learner("similarity+diffusion+boundary=0")
    clash = Learner("mine", lambda trials, start: trials.u1 / 6, (Parameter("start", 0, 1, 0.5),))
    with pytest.raises(subspace.InputError, match="has a parameter start"):
        clash.joining("diffusion")


@pytest.mark.slow
def test_the_report_shows_which_model_catches_a_fall_in_rt(tmp_path):
    truth = {"initial_value": 0.0, "learning_rate": 0.03, "sum_weight": 3.0, "drift_scale": 0.5}
    rows = bandit("q-learning+race", 8, **truth)
    models = ["q-learning", "q-learning+diffusion", "q-learning+race"]
    fitted = subspace.fit(rows, models=models, study="observed", **QUICK)
    fits = fitted.fits.set_index(["model", "participant"])
    assert fits.loc["q-learning", "cv_joint_log_likelihood"].isna().all()
    assert fitted.comparison.set_index("model")["bic"].dropna().index.tolist() == ["q-learning"]
    found = subspace.report(rows, None, fitted, study="observed").set_index("id")

    medians = rows.groupby([rows["trial"] // 40, "participant"])["rt"].median()
    change = stats.ttest_1samp(1000 * (medians[4] - medians[0]), 0)
    assert found.loc["rt_change_in_learning", ["t", "p"]].tolist() == pytest.approx(
        [*change], rel=1e-4
    )
    nats = -fits["cv_joint_log_likelihood"] / fits["n_trials"]
    behind = stats.ttest_rel(nats[models[1]], nats[models[2]]).statistic
    assert found.loc[f"cv_joint_behind_{models[1]}", "t"] == pytest.approx(behind, rel=1e-4)
    table = fitted.results.computed["response_times.csv"].query("answer == 'any'")
    for model in models[1:]:
        played = table[table["model"] == model].set_index(["stage", "participant"])["model_q50"]
        gap = stats.ttest_rel(
            (played[5] - played[1]).to_numpy(), (medians[4] - medians[0]).to_numpy()
        )
        row = found.loc[f"rt_change_missed_{model}"]
        ends = [*gap.confidence_interval()]
        assert (row[["ci_low", "ci_high"]] / 1000).tolist() == pytest.approx(ends, rel=1e-3)
        assert (row["p"] < 0.01) == (model == "q-learning+diffusion")
