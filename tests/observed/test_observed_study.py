"""A made-up study with three groups and continuous stimuli, through every command."""

from pathlib import Path

import numpy as np
import pandas as pd
import pingouin
import pytest
import statsmodels.formula.api as regression
from scipy import stats

import subspace
from analysis.stats.levels import any_difference, pair_difference


@pytest.fixture
def table():
    rng, people = np.random.default_rng(3), []
    for person in range(18):
        size, tilt = rng.uniform(10, 90, 100).round(1), rng.random(100).round(3)
        task = np.repeat(["trees", "fish"][:: 1 if person % 2 else -1], 50)
        outcome = np.where(np.where(task == "trees", size > 50, tilt > 0.5), 1.0, 2)
        right = rng.random(100) < 0.6 + 0.1 * (person % 3) + 0.1 * (np.arange(100) >= 50)
        choice = np.where(rng.random(100) < 0.05, np.nan, np.where(right, outcome, 3 - outcome))
        test = np.arange(100) % 50 >= 40
        people.append(
            pd.DataFrame(
                {"participant": f"p{person}", "condition": "abc"[person % 3], "task": task}
                | {"order": range(1, 101), "phase": np.where(test, "test", "learn")}
                | {"u1": size, "u2": tilt, "choice": choice, "feedback": ~test * 1}
                | {"outcome": np.where(rng.random(100) < 0.1, np.nan, outcome)}
                | {"rt": np.where(np.isnan(choice), np.nan, rng.uniform(0.3, 3, 100).round(3))}
            )
        )
    whole = pd.concat(people, ignore_index=True)
    Path("lab").mkdir()
    whole.to_csv("lab/t.csv", index=False)
    scored = whole[["choice", "outcome"]].notna().all(axis=1)
    return whole.assign(right=(whole["choice"] == whole["outcome"]).astype(float).where(scored))


def statistics(**changes):
    return subspace.analyse("lab", study="observed", changes=changes).statistics.set_index("id")


def means(trials, *by):
    return trials.groupby(["participant", *by])["right"].mean().reset_index()


@pytest.mark.filterwarnings("ignore:The inplace keyword")  # It comes from pingouin.
def test_groups_and_tasks_are_compared_in_each_phase_as_other_libraries_do(table):
    found, textbook = statistics(), statistics(t_test="student")
    for phase, trials in table.groupby("phase"):
        people, name = means(trials, "condition"), f"accuracy_{phase}"
        a, b, c = (own["right"] for _, own in people.groupby("condition"))
        tasks = means(trials, "condition", "task")
        fish, trees = (own["right"].to_numpy() for _, own in tasks.groupby("task"))
        mixed = pingouin.mixed_anova(tasks, "right", "task", "participant", "condition")
        assert found.loc[f"{name}_condition_c", "value"] == pytest.approx(c.mean())
        assert textbook.loc[f"F_{name}_condition", "p"] == pytest.approx(stats.f_oneway(a, b, c)[1])
        assert textbook.loc[f"F_{name}_condition_by_task", "value"] == pytest.approx(mixed["F"][2])
        for key, test in {
            "condition_a_b": stats.ttest_ind(a, b, equal_var=False),
            "task_fish_trees": stats.ttest_rel(fish, trees),
        }.items():
            assert found.loc[f"{name}_{key}", ["t", "p"]].tolist() == pytest.approx([*test])
        median = trials.groupby("participant")["rt"].median().mean()
        assert found.loc[f"rt_{phase}", "value"] == pytest.approx(median)


def test_transfer_follows_each_persons_own_order(table):
    learnt = table[table["phase"] == "learn"]
    first, second = (means(own)["right"] for _, own in learnt.groupby(learnt["order"] > 50))
    row = statistics().loc["transfer_second"]
    assert row["value"] == pytest.approx((second - first).mean())
    assert row["t"] == pytest.approx(stats.ttest_rel(second, first)[0])


def test_misses_slow_responses_and_rows_left_out_are_settings(table):
    trials = table[(table["phase"] == "learn") & table["outcome"].notna()]
    wrong = trials.assign(right=trials["right"].where(trials["rt"] <= 2, 0))
    for changes, counted in [
        ({"misses": "wrong", "rt_ceiling": 2}, wrong),
        ({"rt_ceiling": 2}, trials[trials["rt"] <= 2]),
        ({"leave_out": {"task": "fish"}}, trials[trials["task"] != "fish"]),
    ]:
        value = statistics(**changes).loc["accuracy_learn", "value"]
        assert value == pytest.approx(means(counted)["right"].mean())


def test_levels_that_only_some_people_share():
    rng = np.random.default_rng(1)
    scores = rng.normal(size=(30, 4)) + rng.normal(size=(30, 1))
    scores[rng.random((30, 4)).argsort() < 2] = np.nan
    long = pd.DataFrame(scores).stack().dropna().rename_axis(["person", "level"]).rename("y")
    full, people = (
        regression.ols(f"y ~ C(person){more}", long.reset_index()).fit()
        for more in (" + C(level)", "")
    )
    found = any_difference(scores, classical=True)
    assert (found.value, found.p) == pytest.approx(full.compare_f_test(people)[:2])


@pytest.mark.slow
def test_a_pair_that_is_partly_within_people_holds_its_error_rate():
    rng, hits = np.random.default_rng(2), 0
    for _ in range(1000):
        scores = rng.normal(size=(30, 2)) + 2 * rng.normal(size=(30, 1))
        scores[:10, 0] = scores[20:, 1] = np.nan
        hits += pair_difference(scores, pooled=False).p < 0.05
    assert stats.binomtest(int(hits), 1000, 0.05).pvalue > 0.001


@pytest.mark.slow
def test_fit_report_recover_power_and_export(table, cli):
    where = "--data", "lab", "--study", "observed"
    cli("fit", *where, "--models", "alcove,sbl,chance", "--set", "starts=2", "--out", "out")
    fits = pd.read_csv("out/fits.csv")
    assert (fits.groupby("model")["n_trials"].sum() == table["choice"].count()).all()

    cli("report", *where, "--out", "out")
    cells = pd.read_csv("out/accuracy.csv")
    assert cells["n"].sum() == table["right"].count()
    assert (cells["n"] * cells["accuracy"]).sum() == pytest.approx(table["right"].sum())
    assert Path("out/figures/choice-maps.png").exists()

    cli("recover", *where, "--models", "elemental,chance", "--participants", "6", "--out", "out")
    confusion = pd.read_csv("out/confusion.csv")
    assert {"elemental", "chance"} <= {*confusion.columns, *confusion.to_numpy().ravel()}

    cli("export", "excel", *where, "--out", "all.xlsx")
    sheets = pd.read_excel("all.xlsx", sheet_name=None)
    exported = next(sheet for sheet in sheets.values() if "u2" in sheet)
    assert sorted(exported["u2"]) == sorted(table["u2"])
    cli("export", "bids", *where, "--out", "bids")
    assert len([*Path("bids").glob("sub-*")]) == 18


@pytest.mark.filterwarnings("ignore:Precision loss")  # Four draws are sometimes one person.
def test_power_against_plain_resampling(table):
    found = subspace.power(data="lab", study="observed", sizes=[12, 90], replications=400)
    people = means(table[table["phase"] == "test"], "condition").groupby("condition")["right"]
    (_, a), (_, b), _ = people
    rng = np.random.default_rng(0)
    drawn = (rng.choice(own, (4000, 4)) for own in (a, b))
    t = stats.ttest_ind(*drawn, axis=1, equal_var=False).statistic
    expected = (abs(t) > stats.t.ppf(0.975, 3)).mean()  # Groups of 4 have Hsu's 3 df.
    small, large = found[found["test"] == "accuracy_test_condition_a_b"]["power"]
    assert small == pytest.approx(expected, abs=3 * (0.25 / 400) ** 0.5) and large > 0.99
    assert 0.03 < found.query("participants == 90")["false_positive_rate"].mean() < 0.07


def test_an_export_withholds_the_names_of_stimuli_that_have_features(table, cli):
    rows = pd.read_csv("lab/t.csv").query("order <= 10")
    rows.assign(stimulus="C:/Users/marker/tree.png").to_csv("lab/t.csv", index=False)
    where = "export", "excel", "--data", "lab", "--study", "observed"
    for out, more, shown in (("a.xlsx", (), False), ("b.xlsx", ("--include", "stimulus"), True)):
        cli(*where, "--out", out, *more)
        sheets = pd.read_excel(out, sheet_name=None).values()
        assert any("marker" in sheet.to_csv() for sheet in sheets) == shown
