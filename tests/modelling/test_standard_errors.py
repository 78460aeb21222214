"""The standard errors and conditions of fits.csv, and the group prior's table."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit

import subspace
from modelling.fitting import pooling
from tests.modelling.inference import calibration

ONE_CORE = subspace.Workers(jobs=1)


def test_the_choice_rules_errors_are_those_of_logistic_regression():
    rng = np.random.default_rng(0)
    u1 = rng.integers(1, 10, 300)
    chose_1 = rng.random(300) < expit(2 * (u1 / 5 - 1) + 0.4)
    rows = pd.DataFrame({"participant": 1, "trial": range(300), "u1": u1, "choice": 2 - chose_1})
    learner = subspace.Learner("sized", lambda trials: trials.u1 / 10)
    rows = rows.assign(outcome=1, condition=np.where(rows["trial"] < 150, "b", "a"))
    fit = subspace.fit(rows, models=learner, study="observed", changes="lapse=1e-6").fits.iloc[0]
    theirs = sm.Logit(chose_1, np.column_stack([u1 / 5 - 1, np.ones(300)])).fit(disp=0)
    assert list(fit[["inverse_temperature_se", "bias_se"]]) == pytest.approx(theirs.bse, rel=2e-3)
    assert fit["condition"] == "b, a"


@pytest.mark.slow
def test_errors_are_the_scatter_of_estimates_and_are_all_empty_beside_a_bound(monkeypatch):
    monkeypatch.setattr(calibration, "TRIALS", 400)
    monkeypatch.setattr(calibration, "PEOPLE", 60)
    truth = {
        key: 0.0 if "spread" in key[1] else x for key, x in calibration.with_effects(0).items()
    }
    rows = calibration.simulated(truth, np.random.default_rng(1))
    rows.loc[rows["participant"] == 1, "choice"] = 1
    fits = subspace.fit(rows, models="configural", study="observed", workers=ONE_CORE).fits
    assert "bias" in fits["at_bound"][0]
    bounded, errors = fits["at_bound"] != "", fits.filter(like="_se")
    assert errors[bounded].isna().all(axis=None) and errors[~bounded].notna().all(axis=None)
    for name in ("learning_rate", "inverse_temperature", "bias"):
        # An SD from 59 estimates is itself uncertain by 9%.
        assert fits[f"{name}_se"][1:].median() == pytest.approx(fits[name][1:].std(), rel=0.27)


@pytest.mark.slow
def test_the_group_prior_is_written_and_says_if_it_has_not_settled(cli, cohort, monkeypatch):
    flags = [
        "--data",
        cohort,
        "--out",
        "out",
        "--models",
        "configural",
        "--set",
        "group_prior=true",
    ]
    assert "still moving" not in cli("fit", *flags)
    prior = pd.read_csv("out/group_prior.csv", index_col="parameter")
    assert prior["converged"].all()
    assert prior["mean"]["bias"] == pytest.approx(
        pd.read_csv("out/fits.csv")["bias"].mean(), abs=0.02
    )
    monkeypatch.setattr(pooling, "MOST_ROUNDS", 1)
    assert "still moving after 1 rounds" in cli("fit", *flags)
    assert any("still moving" in text for text in subspace.analyse(cohort, "out").lead.warnings)
