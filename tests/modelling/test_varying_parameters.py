"""Parameters that differ by task or phase."""

import numpy as np
import pandas as pd
import pytest

import subspace
from modelling.learners import find_learners
from tests.modelling.predictions import p_option1, random_trials


@pytest.mark.parametrize(
    ("name", "parameter", "second"),
    [
        ("similarity", "inverse_temperature", 9),
        ("similarity", "learning_rate", 0.5),
        ("similarity", "width", 0.7),
        ("gaussian-process", "noise", 1),
        ("attention", "hazard", 0.09),
    ],
)
def test_a_parameter_that_differs_by_task_acts_in_its_own_task(name, parameter, second):
    trials = random_trials([1, 2] * 40)
    found = p_option1(f"{name}+{parameter}~task", trials, **{f"{parameter}_task2": second})
    each = p_option1(name, trials), p_option1(name, trials, **{parameter: second})
    assert found == pytest.approx(np.where(trials.task == 1, *each))


def test_a_parameter_by_phase_goes_through_cohort_and_fit():
    model = "similarity+inverse_temperature~phase"
    study = {"extends": "retest", "blocks": {"per_phase": 2}}
    parameters = {
        "learning_rate": 0.4,
        "width": 1,
        "inverse_temperature": 6,
        "inverse_temperature_phase_coin": 0,
    }
    data = subspace.cohort(study=study, model=model, participants=8, parameters=parameters)
    fits = subspace.fit(data, models=model).fits
    assert fits["inverse_temperature_phase_coin"].median() < 1
    assert fits["inverse_temperature_phase_weather"].median() > 3


def test_a_list_of_models_may_be_longer_than_a_files_name():
    names = [f"similarity+inverse_temperature~task+width={n}" for n in range(1, 9)]
    assert [learner.name for learner in find_learners(",".join(names))] == names


@pytest.mark.slow
@pytest.mark.parametrize(
    ("change", "names"),
    [
        ("inverse_temperature~task", ["inverse_temperature_task1", "inverse_temperature_task2"]),
        ("bias~task", ["bias_task1", "bias_task2"]),
    ],
)
def test_a_parameter_that_varies_is_recovered_for_each_task(cli, change, names):
    cli("recover", "--models", f"similarity+{change}", "--participants", 20, "--out", "out")
    found = pd.read_csv("out/recovery.csv", index_col="parameter")
    table = pd.read_csv("out/recovered.csv")
    assert len(found) == 5
    for name in names:
        assert found.loc[name, "r"] == pytest.approx(table[name].corr(table[f"true_{name}"]))
        assert found.loc[name, "r"] > 0.3


@pytest.mark.slow
@pytest.mark.parametrize("model", ["similarity-by-task", "habit+habit_weight~phase"])
@pytest.mark.usefixtures("figures_unsaved")
def test_a_learner_that_varies_goes_through_every_command(cli, cohort, model):
    cli("fit", "--data", cohort, "--models", model, "--out", "out")
    cli("report", "--data", cohort, "--results", "out")
    cli("cohort", "--study", "quick", "--model", model, "--results", "out", "--data", "again")
    cli("recover", "--results", "out")
    cli("power", "--results", "out", "--pool", 40, "--sizes", 20, "--replications", 50)
    assert pd.read_csv("out/recovery.csv")["r"].notna().all()
    assert pd.read_csv("out/power.csv")["power"].between(0, 1).all()
