"""Held-out scores, the yardstick, and the ranking of models."""

import numpy as np
import pandas as pd
import pytest

import subspace
from modelling.choosing import choose
from modelling.comparison import compare, places
from modelling.fitting.settings import fit_settings
from modelling.learners import shipped
from modelling.yardstick import held_out_log_likelihoods, summaries
from tests.modelling.predictions import LAPSE, of_choices, p_option1, random_trials, typical


def test_a_later_choice_or_outcome_changes_none_of_the_yardsticks_earlier_summaries():
    trials, later = random_trials([1] * 40 + [2] * 40, missed=0), np.arange(80) >= 50
    flipped = {name: abs(getattr(trials, name) - later) for name in ("choice", "outcome")}
    before, after = summaries(trials), summaries(trials._replace(**flipped))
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


def test_the_yardstick_learns_a_habit_from_other_people_and_never_from_its_own():
    learner, rng = shipped()["habit"], np.random.default_rng(0)
    everyone = [random_trials([1] * 300, seed, missed=0) for seed in range(10)]
    everyone = [
        t._replace(choice=2 - choose(learner, typical(learner), t, fit_settings(), rng))
        for t in everyone
    ]
    truth = [np.log(of_choices(p_option1("habit", t), t.choice)).sum() for t in everyone]
    found = held_out_log_likelihoods(everyone, LAPSE)
    assert found.sum() / 3000 == pytest.approx(sum(truth) / 3000, abs=0.015)
    # The first and the sixth are in one fold, and so teach each other nothing.
    again = held_out_log_likelihoods(
        [everyone[0]._replace(choice=np.ones(300)), *everyone[1:]], LAPSE
    )
    assert again[5] == found[5] and again[1] != found[1]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(10))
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
