"""Power and recovery."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.power import TTestIndPower

import subspace
from analysis.reward_maps.power import MEASURED
from analysis.sections.power import verdicts
from analysis.stats import simple
from analysis.stats.anova import split_plot
from analysis.stats.contrasts import Correlation, Difference, against, by_group
from analysis.stats.power import HumanEffect, Plan, power_table
from study.analysis_rules import load_rules
from study.klein.scoring import score_klein

GROUPS = np.array([*"s" * 11, *"d" * 14])


def table_of(contrast, sizes, alpha=0.05, smallest=None, humans=None):
    plan = Plan([contrast], "", "model", humans or {})
    return power_table(plan, sizes, 4000, 0, alpha, smallest or {})


def normal_groups(gap, columns=1):
    x = np.random.default_rng(1).normal(size=(20_000, columns))
    x = (x - x.mean(axis=0)) / x.std(axis=0) * 0.1
    return by_group(np.vstack([x + gap, x]), np.repeat([0, 1], len(x)), (0, 1))


def test_the_quick_tests_are_the_reports_tests():
    both = np.random.default_rng(0).random((25, 2)) * (1 + (GROUPS == "d"))[:, None]
    same, different, pairs = both[:11], both[11:], by_group(both, GROUPS, "sd")
    anova = split_plot(both, {"subspace": ("sd", list(GROUPS))}, "task")
    r_same, r_different = (simple.correlation(*group.T) for group in (same, different))
    change, total = (by_group(both @ [sign, 1], GROUPS, "sd") for sign in (-1, 1))
    for contrast, reported in (
        (Correlation("", "", pairs), simple.fisher_z(r_same, r_different)),
        (Correlation("", "", pairs[:, :2]), r_same),
        (Difference("", "", pairs[:, 1::2]), simple.difference(same[:, 1], different[:, 1])),
        (Difference("", "", change, pooled=True), anova["task:subspace"]),
        (Difference("", "", total, pooled=True), anova["subspace"]),
        (Difference("", "", against(both[:, 0], 0.5)), simple.paired_difference(both[:, 0] - 0.5)),
    ):
        assert contrast.tested(contrast.scores[None])[1][0] == pytest.approx(reported.p)
        assert contrast.with_effect(0.3).effect == pytest.approx(0.3)
        assert contrast.tested(contrast.with_effect(0).scores[None])[1][0] == pytest.approx(1)


@pytest.mark.parametrize("alpha", [0.05, 0.005])
def test_power_matches_theory_at_the_assumed_the_smallest_and_the_human_effect(alpha):
    contrast, theory = Difference("gain", "", normal_groups(0.05)), TTestIndPower().power
    assumed = table_of(contrast, [40, 128], alpha)
    # People differ twice as much as the model's people do.
    humans = {"gain": HumanEffect(0.06, 0, 1, 0.2, "text")}
    smallest = table_of(contrast, [40, 128], alpha, {"accuracy": 0.16}, humans)
    for found, d in (
        (assumed["power"], 0.5),
        (smallest["power"], 0.8),
        (smallest["power_at_human_effect"], 0.3),
    ):
        assert list(found) == pytest.approx(theory(d, np.array([20, 64]), alpha), abs=0.025)
    assert assumed["standardised_effect"][0] == pytest.approx(0.5)
    error = np.sqrt(alpha / 4000)
    assert list(assumed["false_positive_rate"]) == pytest.approx([alpha] * 2, abs=3.5 * error)
    assert not verdicts(assumed)["False positives"].str.contains("too many").any()


def test_the_power_of_two_correlations_matches_theory():
    found = table_of(Correlation("z", "", normal_groups(0, 2)), [120], smallest={"z": 0.5})
    assert found["power"][0] == pytest.approx(
        stats.norm.sf(1.96 - 0.5 / np.sqrt(2 / 57)), abs=0.025
    )


def test_a_test_that_is_too_liberal_for_the_data_is_called_out():
    heavy = normal_groups(0, 2) * np.random.default_rng(2).lognormal(size=(40_000, 1))
    assert "too many" in verdicts(table_of(Correlation("z", "", heavy), [80]))["False positives"][0]


def test_a_models_effect_is_shown_beside_peoples_with_a_warning(cli):
    printed = " ".join(cli("power", "--pool", 120, "--replications", 400).split())
    assert "WARNING: The model's standardised effects are not people's" in printed
    assert "0.043 in accuracy" in printed
    gain = (
        pd.read_csv("results/power/power.csv").query("test == 'gain_all'").set_index("participants")
    )
    assert gain["standardised_effect"][20] > 2 * gain["human_standardised_effect"][20]
    assert gain["power_at_human_effect"][80] < 0.8 < gain["power"][80]


def test_the_shipped_human_effects_are_those_of_the_archive(archive):
    subspace.import_archive(archive, "data")
    found = subspace.power(data="data", sizes=80, replications=1).set_index("test")
    shipped = pd.read_csv(MEASURED, index_col="test")
    shipped["human_standardised_effect"] = shipped["human_effect"] / shipped.pop("human_scale")
    pd.testing.assert_frame_equal(found[list(shipped)], shipped, rtol=2e-4, check_like=True)
    reported = subspace.report("data").set_index("id")
    assert found["effect"]["gain_all"] == pytest.approx(reported["value"]["gain_all"])
    assert np.tanh(found["effect"]["r_same_all"]) == pytest.approx(reported["value"]["r_same_all"])


@pytest.mark.parametrize(
    ("study", "people", "first"),
    [
        ("retest", 32, ["interference", "interference_warned_unwarned", "interference_subspace"]),
        ("interleaved", 32, ["accuracy_blocked_interleaved"]),
        ("klein4", 6, ["transfer_gain", "transfer_over_chance", "errors_saved"]),
    ],
)
def test_each_design_has_its_own_contrasts_with_the_reports_effects(study, people, first):
    klein = study == "klein4"
    design = subspace.load_study(
        study, {} if klein else {"blocks.per_phase": 2, "blocks.trials": 25}
    )
    data = subspace.cohort(None, design, "ideal" if klein else "similarity", people)
    rules, quick = {} if klein else {"chance_percentile": 0}, {"sizes": 40, "replications": 20}
    found = subspace.power(data=data, changes=rules, **quick).set_index("test")
    simulated = subspace.power(study=design, pool=40, changes=rules, **quick)
    assert list(found.index[: len(first)]) == list(simulated["test"][: len(first)]) == first
    if not klein:
        reported = subspace.report(data, changes=rules).set_index("id")["value"]
        assert list(found["effect"][first]) == pytest.approx(list(reported[first]))
    else:
        scores = [each.transfer for each in score_klein(data, load_rules(data))]
        assert found["effect"]["transfer_over_chance"] == pytest.approx(np.mean(scores) - 0.25)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--alpha 5", "use 0.0001 to 0.25"),
        ("--smallest-effect 5", "Write 5% as 0.05"),
        ("--smallest-effect big", "give a size above 0"),
        ("--smallest-effect gain=0.1", "Did you mean gain_all"),
    ],
)
def test_power_refuses_an_impossible_level_or_effect(cli, cohort, flags, message):
    assert message in cli("power", "--data", cohort, *flags.split(), status=2)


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
