"""Held-out scores, the yardstick, and the ranking of models."""

import numpy as np
import pandas as pd
import pytest

import subspace
from modelling.comparison import compare, places
from modelling.fitting.settings import fit_settings
from modelling.learners import shipped
from modelling.responding import respond
from modelling.summaries import of_option1 as summaries
from tests.modelling.predictions import (
    altered,
    of_choices,
    p_option1,
    random_trials,
    typical,
)


def test_a_later_choice_or_outcome_changes_none_of_the_yardsticks_earlier_summaries():
    trials, later = random_trials([1] * 40 + [2] * 40, missed=0), np.arange(80) >= 50
    flipped = {name: abs(getattr(trials, name) - later) for name in ("choice", "outcome")}
    before, after = summaries(trials), summaries(altered(trials, **flipped))
    assert (before[:51] == after[:51]).all() and (before[51] != after[51]).any()


@pytest.mark.slow
def test_nothing_predicts_coin_flips():
    trials, rng = (
        subspace.cohort(model="chance", participants=16).trials(),
        np.random.default_rng(0),
    )
    trials["choice"] = rng.integers(1, 3, len(trials))
    models = [name for name in shipped() if not name.startswith("sbl-")]
    found = subspace.fit(
        trials.drop(columns="correct"), models=models, changes="starts=1"
    ).comparison
    assert found["cv_nats"].min() > 0.69 and found["yardstick_nats"][0] > 0.69


def said(report):
    return " ".join(getattr(block, "text", "") for each in report.sections for block in each.blocks)


def habitual(people, length):
    """Their rows, and the true model's score."""
    learner, rng, tables, truth = shipped()["habit"], np.random.default_rng(0), [], []
    for person in range(people):
        t = random_trials([1] * length, person, missed=0)
        t = respond(learner, typical(learner), t, fit_settings(), rng)
        truth.append(-np.log(of_choices(p_option1("habit", t), t.choice)).mean())
        columns = {"u1": t.u1, "u2": t.u2, "choice": 2 - t.choice, "outcome": 2 - t.outcome}
        tables.append(pd.DataFrame({"participant": person, "trial": range(length), **columns}))
    return pd.concat(tables, ignore_index=True), np.mean(truth)


def yardstick(rows, *changes):
    models, changes = "chance,win-stay-lose-shift", ["starts=1", *changes]
    found = subspace.fit(rows, models=models, study="observed", changes=changes)
    own = found.results.table("yardstick.csv")
    return -own["cv_log_likelihood"] / own["n_trials"]


@pytest.mark.slow
def test_the_yardstick_learns_from_other_people_only_if_the_learners_do():
    rows, truth = habitual(10, 300)
    changed = rows.assign(choice=rows["choice"].where(rows["participant"] != 0, 1))
    alone, pooled = yardstick(rows), yardstick(rows, "group_prior=true")
    assert yardstick(changed)[1:].tolist() == alone[1:].tolist()
    assert (yardstick(changed, "group_prior=true")[1:] != pooled[1:]).all()
    # It has seen no held-out choice if it does not beat the truth, and is no straw man if close.
    assert truth < pooled.mean() < alone.mean() < truth + 0.03


@pytest.mark.slow
def test_a_yardstick_that_had_more_to_go_on_is_not_set_against_the_learners(cli, cohort):
    cli("fit", "--data", cohort, "--out", "out", "--models", "chance,configural")
    assert "fitted to the same choices as the learners" in said(subspace.analyse(cohort, "out"))
    table = pd.read_csv("out/yardstick.csv").drop(columns="learnt_from")  # as a release stored it
    assert compare(pd.read_csv("out/fits.csv"), 1, table)["yardstick_nats"].isna().all()


def test_among_equal_models_one_is_seldom_called_worse_than_the_best():
    rng, index = np.random.default_rng(0), pd.MultiIndex.from_product([range(12), range(10)])
    fits = index.to_frame(index=False, name=["participant", "model"])
    fits = fits.assign(n_trials=100, log_likelihood=-60.0, bic=130.0)
    found = [compare(fits.assign(cv_log_likelihood=rng.normal(-65, 3, 120))) for _ in range(40)]
    assert (pd.concat(found)["ci_low"] > 0).mean() < 0.07  # It is 15% with no correction.


def test_a_positive_habit_weight_is_never_offered_as_evidence_of_a_habit():
    data = subspace.cohort(study="quick", model="similarity", participants=4)
    fitted = subspace.fit(data, models="habit+habit_weight~task", changes="starts=1")
    report = subspace.analyse(data, fitted)
    assert not report.statistics["id"].str.contains("habit_weight_task").any()
    assert said(report).count("A positive habit_weight shows nothing") == 1


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_on_a_quick_cohort_the_true_model_beats_chance(seed):
    data = subspace.cohort(study="quick", model="similarity", seed=seed)
    found = subspace.fit(data, models="similarity,chance", changes="yardstick=false").comparison
    assert found["model"][0] == "similarity"


def test_models_that_chance_could_reorder_share_a_rank():
    rows = [
        (person, model, 100, -50, 100, -100 * nats, 3, error, error)
        for model, nats, error in (
            ("a", 0.5, np.nan),
            ("b", 0.505, 1),
            ("c", 0.53, 1),
            ("d", 0.6, np.nan),
        )
        for person in "pqrs"
    ]
    names = ["participant", "model", "n_trials", "log_likelihood", "bic", "cv_log_likelihood"]
    fits = pd.DataFrame(rows, columns=[*names, "effective_copies", "mc_error", "cv_mc_error"])
    ranking = compare(fits)
    assert ranking["mc_error"].tolist() == pytest.approx(
        [np.nan, 0.005, 0.005, np.nan], nan_ok=True
    )
    assert places(ranking) == ["1=", "1=", "3", "4"]
    assert places(compare(fits.iloc[:, :-2])) == ["1", "2", "3", "4"]  # as the first release stored

    # A noisy model that could pass two exact ones joins all three, so ranks never run backwards.
    fits["cv_log_likelihood"] = fits["model"].map({"a": -50, "b": -50.1, "c": -50.2, "d": -60})
    fits.loc[fits["model"] == "b", "cv_mc_error"] = np.nan
    assert places(compare(fits)) == ["1=", "1=", "1=", "4"]


def test_attention_on_the_real_participants(archive):
    data = subspace.import_archive(archive, "data")
    assert subspace.fit(data, models="attention").comparison["cv_nats"][0] <= 0.515
