"""Power and recovery."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.power import TTestIndPower

import subspace
from analysis.reward_maps.power.tests import TESTS, power_table
from analysis.sections.power import verdicts
from analysis.stats import simple
from analysis.stats.anova import split_plot


def test_the_quick_tests_are_the_reports_tests():
    rng = np.random.default_rng(0)
    same, different = rng.random((11, 3)), rng.random((14, 3)) * 2
    both = np.vstack([same, different])
    anova = split_plot(both[:, :2], {"subspace": ("sd", list("s" * 11 + "d" * 14))}, "task")
    r_same, r_different = (simple.correlation(*group.T[:2]) for group in (same, different))
    reported = {
        "z_all": simple.fisher_z(r_same, r_different),
        "r_same_all": r_same,
        "gain_all": simple.difference(same[:, 1], different[:, 1]),
        "F_interaction_all": anova["task:subspace"],
        "F_subspace_all": anova["subspace"],
        "interference_subspace": simple.difference(same[:, 2], different[:, 2]),
        "change": simple.paired_difference(both[:, 1] - both[:, 0]),
        "above_chance": simple.paired_difference(both[:, 0] - 0.5),
    }
    ours = {name: test.run(same[None], different[None])[1][0] for name, test in TESTS.items()}
    assert ours == pytest.approx({name: found.p for name, found in reported.items()})


def test_power_matches_theory_and_false_positives_are_one_in_twenty():
    people = np.random.default_rng(1).normal(size=(20_000, 3))
    people = (people - people.mean(axis=0)) / people.std(axis=0)
    cells = {("a", "same"): people + np.array([0, 0.5, 0]), ("a", "different"): people}
    table = power_table(cells, list(TESTS), [40, 128], 4000, 0)
    for row in table[table["test"] == "gain_all"].itertuples():
        assert row.power == pytest.approx(
            TTestIndPower().power(0.5, row.participants / 2, 0.05), abs=0.025
        )
    assert list(table["false_positive_rate"]) == pytest.approx([0.05] * 16, abs=0.012)
    assert not verdicts(table.assign(title=""))["False positives"].str.contains("too many").any()


def test_a_test_that_is_too_liberal_for_the_data_is_called_out():
    rng = np.random.default_rng(2)
    heavy = rng.normal(size=(4000, 3)) * rng.lognormal(size=(4000, 1))
    table = power_table({("a", "same"): heavy, ("a", "different"): heavy}, ["z_all"], [80], 1000, 0)
    assert "too many" in verdicts(table.assign(title=""))["False positives"][0]


def test_power_by_resampling_a_data_set(cli, cohort):
    cli("power", "--data", cohort, "--sizes", "16,200", "--replications", 300)
    table = pd.read_csv("results/cohort/power.csv")
    assert len(table) == 10
    assert (table["ci_low"] <= table["power"]).all()
    assert "16 included simulated participants" in Path("results/cohort/power.html").read_text(
        encoding="utf-8"
    )


def test_power_refuses_an_empty_cell_and_stale_fits(cli, cohort):
    cli("fit", "--data", cohort, "--models", "chance")
    cli("power", "--data", cohort, "--model", "chance", "--pool", 20, "--sizes", 20)
    assert " 0 more were left out" in Path("results/cohort/power.html").read_text(encoding="utf-8")
    for person in subspace.read_data(cohort).participants:
        if person.session.condition.startswith("Add1-Add2"):
            cli("withdraw", person.id, "--data", cohort)
    assert "Add1 then Add2 has 0" in cli("power", "--data", cohort, status=2)
    assert "other data" in cli("power", "--data", cohort, "--model", "chance", status=2)
    assert "other data" in cli("recover", "--data", cohort, status=2)


def test_recovery_finds_what_made_the_data(cli):
    cli("recover", "--models", "configural,win-stay-lose-shift", "--participants", 12)
    found = pd.read_csv("results/recovery/recovery.csv", index_col=["model", "parameter"])
    assert found["ci_low"]["configural", "bias"] > 0.8
    assert found["ci_low"]["win-stay-lose-shift", "inverse_temperature"] > 0.5
    confusion = pd.read_csv("results/recovery/confusion.csv")
    assert list(confusion.groupby("generator")["share"].sum()) == pytest.approx([1, 1])
    assert confusion["share"][confusion["generator"] == confusion["best"]].min() > 0.6
