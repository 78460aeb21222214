"""Power and recovery."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.power import TTestIndPower, TTestPower

import subspace
from analysis.category.planned_contrasts import MEASURED
from analysis.paradigm import PowerRequest, analyses_of
from analysis.sections.power import cautions
from analysis.stats.contrasts import Correlation, Difference, against, by_group
from analysis.stats.power import HumanEffect, Plan, power_table
from benchmarks.null_people import Null, drawing
from study.klein.scoring import score_klein
from study.paradigm import load_rules, rules_for

GROUPS = np.array([*"s" * 11, *"d" * 14])


def table_of(contrast, sizes, alpha=0.05, smallest=None, humans=None):
    plan = Plan([contrast], "", "model", humans or {})
    return power_table(plan, sizes, 4000, 0, alpha, smallest or {})


def normal_groups(gap, columns=1):
    x = np.random.default_rng(1).normal(size=(20_000, columns))
    x = (x - x.mean(axis=0)) / x.std(axis=0) * 0.1
    return by_group(np.vstack([x + gap, x]), np.repeat([0, 1], len(x)), (0, 1))


def test_an_effect_can_be_set_and_removed():
    both = np.random.default_rng(0).random((25, 2)) * (1 + (GROUPS == "d"))[:, None]
    pairs = by_group(both, GROUPS, "sd")
    for contrast in (
        Correlation("", "", pairs),
        Correlation("", "", pairs[:, :2]),
        Difference("", "", pairs[:, 1::2]),
        Difference("", "", against(both[:, 0], 0.5)),
    ):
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
    assert not cautions(assumed)


def test_the_power_of_two_correlations_matches_theory():
    found = table_of(
        Correlation("z", "", normal_groups(0, 2), classical=True), [120], smallest={"z": 0.5}
    )
    assert found["power"][0] == pytest.approx(
        stats.norm.sf(1.96 - 0.5 / np.sqrt(2 / 57)), abs=0.025
    )


def test_a_test_that_is_too_liberal_for_the_data_is_called_out():
    heavy = normal_groups(0, 2) * np.random.default_rng(2).lognormal(size=(40_000, 1))
    assert "flatters" in cautions(table_of(Correlation("z", "", heavy, classical=True), [80]))[0]


QUICK = "--pool", 40, "--sizes", "40,160", "--replications", 1000


def printed(cli, *flags):
    return " ".join(cli("power", *QUICK, "--out", "out", *flags).split())


def test_power_leads_with_peoples_effect_and_its_uncertainty(cli):
    said = printed(cli)
    assert "Participants for 80% power, with the effects in Menghi" in said[:100]
    assert "WARNING" not in said and "[−0.001, 0.086]" in said
    table = pd.read_csv("out/power.csv").set_index(["test", "participants"])
    gain = table.loc["gain_all"]
    assert set(table["effect_source"]) == {"published"}
    for column, effect in (("power", 0.0429), ("power_at_human_ci_high", 0.0863)):
        theory = TTestIndPower().power(effect / 0.09626, np.array([20, 80]), 0.05)
        assert list(gain[column]) == pytest.approx(theory, abs=0.045)
    assert gain["power_at_human_ci_low"].max() < 0.05


def test_a_smallest_effect_comes_first_and_a_chosen_model_is_labelled(cli):
    said = printed(cli, "--model", "subspace", "--smallest-effect", "F_subspace_all=0.05")
    captions = "your smallest effect", "model subspace, which are not people's", "effects in Menghi"
    assert sorted(captions, key=said.index) == list(captions)
    table = pd.read_csv("out/power.csv").query("participants == 40").set_index("test")
    assert table["standardised_effect"]["F_subspace_all"] == pytest.approx(0.05 / 0.074609)
    assert table["power_at_human_effect"]["gain_all"] < 0.4 < table["power"]["gain_all"]


@pytest.mark.parametrize(
    ("study", "theory", "groups"), [("klein4", TTestPower, 1), ("interleaved", TTestIndPower, 2)]
)
@pytest.mark.slow
def test_with_no_known_effect_it_gives_what_each_size_can_detect(cli, study, theory, groups):
    assert "No effect is known in people" in printed(cli, "--study", study)[:80]
    first = pd.read_csv("out/power.csv")[:2]
    expected = [theory().solve_power(None, n / groups, 0.05, 0.8) for n in (40, 160)]
    assert list(first["detectable_effect"]) == pytest.approx(expected, rel=0.06)
    assert first[["power", "effect"]].isna().all(axis=None)


def test_a_smallest_effect_is_never_set_against_a_models_narrow_spread(cli):
    quick = {"sizes": 40, "pool": 40, "replications": 1000}
    found = subspace.power(study="interleaved", smallest_effect=0.05, **quick)
    assert found["standardised_effect"][0] <= 0.05 / 0.0746
    refused = cli("power", "--study", "klein4", "--smallest-effect", 0.05, status=2)
    assert "d=0.5" in refused
    found = subspace.power(study="klein4", smallest_effect={"d": 0.5}, **quick)
    assert found["power"][0] == pytest.approx(TTestPower().power(0.5, 40, 0.05), abs=0.035)


@pytest.mark.slow
def test_tasks_that_are_unrelated_in_a_model_are_unrelated_in_its_power():
    """Dropping those at chance in both tasks would make this about −.5."""
    found = subspace.power(model="chance", study="quick", pool=400, sizes=40, replications=10)
    assert abs(found.set_index("test")["effect"]["r_same_all"]) < 0.2


@pytest.mark.parametrize("tests", ["robust", "classical"])
@pytest.mark.parametrize("design", ["retest", "between", "partly"])
@pytest.mark.slow
def test_power_runs_the_reports_own_tests(design, tests):
    if design == "retest":
        short = subspace.load_study(design, {"blocks.per_phase": 2, "blocks.trials": 25})
        data = subspace.cohort(None, short, "similarity", 32)
    else:
        data = drawing(design)(np.random.default_rng(0), Null("", learning=True, unequal=True))
    rules = rules_for(data.study, None, {"tests": tests})
    request = PowerRequest(data.study, rules, data, None, None, 0, 0, subspace.Workers(1))
    ours = analyses_of(data.study.kind).power(request).contrasts
    reported = subspace.report(data, changes={"tests": tests}).set_index("id")["p"].dropna()
    found = {each.id: each.tested(each.scores[None])[1][0] for each in ours if each.id in reported}
    assert len(found) >= 3
    assert found == pytest.approx(reported[list(found)].to_dict())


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
@pytest.mark.slow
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


@pytest.mark.slow
def test_power_refuses_an_empty_cell_and_stale_fits(cli, cohort):
    cli("fit", "--data", cohort, "--models", "chance")
    cli("power", "--data", cohort, "--model", "chance", "--pool", 20, "--sizes", 20)
    assert "more were left out" not in Path("results/cohort/power.html").read_text(encoding="utf-8")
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
    beta = found.loc["win-stay-lose-shift", "inverse_temperature"]
    assert beta["r"] > 0.84 and beta["ci_low"] > 0
    confusion = pd.read_csv("results/recovery/confusion.csv")
    assert list(confusion.groupby("generator")["share"].sum()) == pytest.approx([1, 1])
    assert confusion["share"][confusion["generator"] == confusion["best"]].min() > 0.6
