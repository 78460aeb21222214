"""Files as other tools write them. Each folder of tests/inputs stands for one kind."""

import shutil
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import subspace

INPUTS = Path(__file__).parents[1] / "inputs"


def copy_of(name, first_lines=""):
    folder = Path(shutil.copytree(INPUTS / name, name))
    if first_lines:
        mapping = folder / "columns.toml"
        mapping.write_text(
            f"{first_lines}\n{mapping.read_text(encoding='utf-8') if mapping.exists() else ''}",
            encoding="utf-8",
        )
    return folder


def read(folder, *columns, study="observed"):
    table = subspace.read_data(folder, study=study).trials()
    return table[list(columns)].astype(float).fillna(-1).to_numpy().tolist()


@pytest.mark.parametrize(
    ("name", "columns", "expected"),
    [
        ("three-features", ["u3"], [[1], [2]]),
        ("continuous", ["u1", "u2"], [[2.4, 3.7]]),
        ("unequal-frequencies", ["u1", "choice"], [[1, 1]]),
        ("no-right-answer", ["choice", "outcome", "correct"], [[1, 1, 1], [2, -1, -1]]),
        ("list-rt", ["choice", "rt"], [[1, 0.61], [2, 0.74]]),
        ("nested-loop", ["block", "trial"], [[1, 1], [1, 2], [2, 3], [2, 4]]),
    ],
)
def test_a_file_is_read_and_fitted_as_it_comes(name, columns, expected):
    folder = copy_of(name)
    assert read(folder, *columns) == expected
    fits = subspace.fit(folder, study="observed", models="chance").fits
    assert fits["n_trials"].sum() == len(expected)


@pytest.mark.parametrize(
    ("name", "cure", "line", "expected"),
    [
        ("no-trial-column", "rows_in_order", "rows_in_order = true", [[1, 1], [2, 2]]),
        ("utf16", "encoding", 'encoding = "utf-16"', [[1, 1]]),
    ],
)
@pytest.mark.parametrize("study", ["observed", "menghi2021"])
def test_what_is_never_guessed_is_read_once_it_is_said(name, cure, line, expected, study):
    with pytest.raises(subspace.InputError, match=cure):
        read(INPUTS / name, "trial", study=study)
    assert read(copy_of(name, line), "trial", "choice", study=study) == expected


def test_a_txt_table_in_a_folder_is_seen():
    folder = copy_of("utf16", 'encoding = "utf-16"')
    (folder / "t.tsv").rename(folder / "t.txt")
    assert read(folder, "choice") == [[1]]


def test_the_task_follows_from_which_loop_is_filled():
    folder = copy_of("loop-per-task", 'task_from = "trial"')
    mapping = folder / "columns.toml"
    kept = [
        line
        for line in mapping.read_text(encoding="utf-8").splitlines()
        if not line.startswith("skip_")
    ]
    mapping.write_text("\n".join(kept).replace("task = 1", ""), encoding="utf-8")
    assert read(folder, "task", "trial") == [[1, 1], [1, 2], [2, 1], [2, 2]]


def test_a_study_of_maps_does_not_drop_a_third_feature_in_silence(cli):
    assert "u3" in cli("fit", "--data", copy_of("three-features"), "--models", "chance")


@pytest.mark.usefixtures("no_figures")
def test_an_impossible_rt_costs_that_trial_at_most_and_is_counted(cli):
    cli("report", "--data", copy_of("one-slow-rt"), "--study", "observed", "--out", "out")
    assert read("one-slow-rt", "choice") == [[1], [2], [1]]
    assert "1 odd row, where the choice was kept without its RT" in Path(
        "out/report.html"
    ).read_text("utf-8")


def test_transfer_is_from_the_task_met_first():
    data = subspace.read_data(INPUTS / "task2-first", study="quick")
    trials = data.trials()
    first = trials["task"] == trials.groupby("participant")["task"].transform("first")
    expected = trials.groupby(~first)["correct"].mean().tolist()
    assert expected == pytest.approx([0.70, 0.95], abs=0.02)
    people = subspace.analyse(data).tables["participants"]
    assert people[["accuracy_task1", "accuracy_task2"]].mean().tolist() == pytest.approx(expected)
    found = subspace.analyse(INPUTS / "task2-first", study="observed").statistics.set_index("id")
    assert found.loc[["accuracy_first", "accuracy_second"], "value"].tolist() == pytest.approx(
        expected
    )


def test_arms_named_in_the_condition_column_are_compared():
    folder = INPUTS / "arm-names"
    data = subspace.read_data(folder, study=folder / "s.toml")
    found = subspace.analyse(data, changes={"chance_percentile": 0}).statistics.set_index("id")
    means = data.trials().groupby("condition")["correct"].mean()
    assert found.loc["accuracy_blocked_interleaved", "value"] == pytest.approx(
        means["blocked"] - means["interleaved"]
    )


def test_a_test_phase_without_feedback_has_its_accuracy():
    data = subspace.cohort(study=INPUTS / "retest-probes/s.toml", participants=8)
    found = subspace.analyse(data, changes={"chance_percentile": 0}).statistics.set_index("id")
    means = (
        data.trials().query("phase == 'test'").groupby(["task", "participant"])["correct"].mean()
    )
    for task in (1, 2):
        assert found.loc[f"accuracy_test_task{task}", "value"] == pytest.approx(means[task].mean())


def plain(rows=40):
    rng = np.random.default_rng(0)
    drawn = {name: rng.integers(1, 3, rows) for name in ("u1", "choice", "outcome")}
    return pd.DataFrame({"participant": "a", "trial": range(1, rows + 1), **drawn}).astype(object)


def test_an_odd_row_costs_that_row_and_many_stop_the_file(cli):
    table = plain()
    table.loc[7, "u1"] = "#VALUE!"
    table.to_csv("t.csv", index=False)
    assert read("t.csv", "u1", "choice") == table.drop(7)[["u1", "choice"]].to_numpy().tolist()
    assert "line 9: u1 is '#VALUE!'" in cli(
        "fit", "--data", "t.csv", "--study", "observed", "--models", "chance"
    )
    table.loc[7:12, "u1"] = "#VALUE!"
    table.to_csv("t.csv", index=False)
    with pytest.raises(subspace.InputError, match="#VALUE!"):
        read("t.csv", "u1")


@pytest.mark.parametrize("responses", [np.arange(40) % 3 + 1, np.linspace(0.5, 359, 40)])
def test_a_third_response_that_is_never_right_or_an_angle_is_refused(responses):
    plain().assign(choice=responses).to_csv("t.csv", index=False)
    with pytest.raises(subspace.InputError, match=r"more than 2 options|no rating or angle"):
        read("t.csv", "choice")


def test_a_file_without_maps_is_sent_this_way(cli):
    plain().assign(task=1, u2=1).to_csv("t.csv", index=False)
    assert "--study observed" in cli("fit", "--data", "t.csv", status=2)


def test_a_file_that_cannot_be_mapped_gets_a_draft_that_reads_it_once_completed(cli):
    Path("lab").mkdir()
    table = plain().set_axis(["Subject", "TrialNum", "size", "Response", "corrAns"], axis=1)
    table.replace({"Response": {1: "f", 2: "j"}, "corrAns": {1: "f", 2: "j"}}).to_csv(
        "lab/t.csv", index=False
    )
    assert "columns-draft.toml" in cli("fit", "--data", "lab", "--study", "observed", status=2)
    draft = Path("lab/columns-draft.toml").read_text("utf-8")
    assert tomllib.loads(draft)["columns"]["choice"] == "response"
    Path("lab/columns.toml").write_text(
        draft.replace("[columns]", '[columns]\nu1 = "size"'), encoding="utf-8"
    )
    assert read("lab", "u1", "choice", "outcome") == table.iloc[:, 2:].to_numpy().tolist()


@pytest.mark.parametrize(
    ("table", "limit"),
    [(plain().assign(**{f"u{n}": 1 for n in range(2, 34)}), "32"), (plain(50_001), "50,000")],
)
def test_the_limits_are_stated(table, limit):
    table.to_csv("t.csv", index=False)
    with pytest.raises(subspace.InputError, match=limit):
        read("t.csv", "u1")


@pytest.mark.parametrize(
    ("u1", "rt", "expected"),
    [
        (["1,001", "2,500"], ["0.5", "0.7"], None),
        (["1.001", "2.500"], ["0,5", "0,7"], None),
        (["1.001", "950"], ["0.5", "0.7"], None),
        (["1,001", "2,500"], ["0,5", "0,7"], [[1.001], [2.5]]),
        (["1.001", "2.500"], ["0.5", "0.7"], [[1.001], [2.5]]),
    ],
)
def test_a_mark_between_thousands_is_not_taken_for_a_decimal(u1, rt, expected):
    plain(2).assign(u1=u1, rt=rt).to_csv("t.csv", index=False, sep=";")
    if expected:
        assert read("t.csv", "u1") == expected
    else:
        with pytest.raises(subspace.InputError, match="a decimal or thousands"):
            read("t.csv", "u1")
