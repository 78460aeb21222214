"""Every shipped design, from cohort to report, and the analyses that only some data allow."""

import re
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import subspace
from analysis.category.breaks import half_block_changes
from analysis.category.designed_sample import DesignedSample
from analysis.category.self_reports import answers
from modelling.category.shown import trials_shown
from study.category.coding import read_ratings, write_coding_sheet
from study.design.loading import load_study
from study.paradigm import load_rules
from tests.helpers import rows_of, write_rows

DESIGNS = {
    "retest": ("interference_warned_unwarned", "presented as the coin task"),
    "interleaved": ("accuracy_task2_blocked_interleaved", "interleaved and cued"),
    "angles": ("gain_a20", "two bars"),
    "rings": ("gain_distance", "(weather/coin) were Ring/Disc"),
    "probes": ("accuracy_probes_task1", "each with 1 to 7 dots"),
    "pictures": ("z_all", "two pictures"),
}


@pytest.mark.parametrize("name", DESIGNS)
@pytest.mark.slow
def test_a_design_runs_from_cohort_to_report(cli, name):
    short = ("--study", name, "--set", "blocks.per_phase=2")
    cli("cohort", *short, "--model", "similarity", "--participants", 16, "--data", "d")
    Path("d/analysis.toml").write_text("chance_percentile = 0", encoding="utf-8")
    cli(
        "fit", "--data", "d", "--models", "sbl,similarity", "--set", "copies=4", "--set", "starts=1"
    )
    cli(
        "power",
        "--results",
        "results/d",
        "--pool",
        48,
        "--sizes",
        24,
        "--replications",
        50,
        "--set",
        "chance_percentile=0",
    )
    cli("report", "--data", "d")
    statistic, method = DESIGNS[name]
    assert pd.read_csv("results/d/statistics.csv", index_col="id")["value"].notna()[statistic]
    assert method in Path("results/d/write-up.txt").read_text(encoding="utf-8")
    for page in ("report.html", "power.html", "participants/sub-001.html"):
        text = re.sub(r'src="[^"]*"', "", Path("results/d", page).read_text(encoding="utf-8"))
        assert not re.search(r"\bnan\b", text), page


def sample_of(study, people=8):
    subspace.cohort("d", study, "similarity", people)
    data = subspace.read_data("d")
    return DesignedSample(data, load_rules(data, ["chance_percentile=0"]))


def test_a_retest_is_scored_apart_and_a_silent_one_is_hidden_from_learners():
    sample = sample_of("retest")
    for person in sample.included:
        trials, scores = person.trials, sample.scores.loc[1]
        assert list(trials["trial"][500:]) == list(range(251, 351))
        assert (trials["task"][500:] == 1).all()
        right = trials["correct"]
        assert scores["trials"][person.id] == pytest.approx(right[:250].mean())
        assert scores["interference"][person.id] == pytest.approx(
            right[200:250].mean() - right[500:550].mean()
        )
        told = 2 if person.session.condition.endswith("unwarned") else 1
        assert set(trials_shown(trials, load_study("retest")).task[500:]) == {told}


def test_someone_with_no_trial_in_the_last_block_has_no_interference():
    trials = subspace.cohort(study="retest", model="similarity", participants=2).trials()
    last = trials.eval("participant == '001' and task == 1 and block == 5")
    trials.loc[last, "choice"] = None
    lost = subspace.analyse(trials, study="retest").tables["participants"]["interference_task1"]
    assert list(lost.isna()) == [True, False]


@pytest.mark.parametrize(
    ("study", "column"), [("retest", "order"), ("retest", "phase"), ("interleaved", "order")]
)
def test_a_file_that_does_not_say_when_its_trials_came_is_refused(study, column):
    rows = rows_of(sample_of(study, 1).data.participants[0].file)
    write_rows("own.csv", rows, [name for name in rows[0] if name != column])
    with pytest.raises(subspace.InputError, match=f"need the column {column}"):
        subspace.read_data("own.csv", study)


def test_interleaving_mixes_the_same_balanced_trials():
    for person in sample_of("interleaved").included:
        trials = person.trials
        assert set(trials.groupby(["task", "block", "u1", "u2"]).size()) == {2}
        switches = (trials["task"].diff().fillna(0) != 0).sum()
        assert switches > 200 if person.session.condition.endswith("interleaved") else switches == 1


def test_probes_are_scored_but_teach_nothing():
    trials = sample_of("probes", 1).included[0].trials
    withheld = pd.Series(trials_shown(trials, load_study("probes")).outcome).isna()
    assert withheld[245:].all()
    assert all(7 <= count <= 10 for count in Counter(trials["block"][withheld][:-49]).values())
    assert trials["correct"][245:].count() > 40


def test_half_block_changes_by_hand():
    sample = sample_of("menghi2021", 1)
    halves = (
        sample.trials["correct"]
        .groupby(sample.trials.index // 25)
        .mean()
        .to_numpy()
        .reshape(2, 5, 2)
    )
    changes = half_block_changes(sample).iloc[0]
    assert changes["within"] == pytest.approx((halves[..., 1] - halves[..., 0]).mean())
    steps = np.diff(halves.reshape(2, 10))
    around = (steps[:, :-1:2] + steps[:, 2::2]) / 2
    assert changes["contrast"] == pytest.approx((around - steps[:, 1::2]).mean())
    assert changes["between"] == pytest.approx((halves[:, 1:, 0] - halves[:, :-1, 1]).mean())


@pytest.mark.slow
@pytest.mark.usefixtures("no_figures")
def test_a_blind_coding_sheet_is_rated_and_read_back(cli, cohort):
    for file in cohort.glob("*/*_questionnaire.csv"):
        rows = rows_of(file)
        for row in rows[::3]:
            row["answer"] = "=I compared them" if row["map"] == "Sub1" else "I guessed"
        write_rows(file, rows)
    data, sheet = subspace.read_data(cohort), Path("results/cohort/coding.csv")
    sheet.parent.mkdir(parents=True)
    assert write_coding_sheet(data, sheet, sheet.parent) == 32
    assert not re.search(r"Sub\d|Add\d|\b0\d\d\b|,=", sheet.read_text(encoding="utf-8"))
    table = pd.read_csv(sheet)
    table["rating"] = table["rating2"] = [
        "Equal" if "compared" in text else "other" for text in table["description"]
    ]
    table.loc[table["description"].str.contains("compared").idxmax(), "rating2"] = "memory"
    table.to_csv(sheet, sep=";", index=False)
    write_coding_sheet(data, sheet, sheet.parent)  # Exporting again keeps the ratings.

    declared = answers(DesignedSample(data, load_rules(data), read_ratings(sheet, data))).query(
        "question == 'declared'"
    )
    assert declared[declared["valid"]].groupby("map")["correct"].sum().to_dict() == {
        "Add1": 0,
        "Add2": 0,
        "Sub1": 7,
        "Sub2": 0,
    }
    cli("report", "--data", cohort)
    assert "agreed on 31 of 32" in Path("results/cohort/report.html").read_text(encoding="utf-8")
    sheet.write_text(
        sheet.read_text(encoding="utf-8").replace("memory", "memroy"), encoding="utf-8"
    )
    assert "Did you mean memory" in cli("report", "--data", cohort, status=2)


def test_a_skipped_answer_does_not_turn_a_surveys_contrast_round():
    subspace.cohort("own", "weather", "chance", 4)
    file = Path("own/sub-001/sub-001_questionnaire.csv")
    write_rows(file, [row for row in rows_of(file) if row["phase"] != "before"])
    assert "mood.calm_after_before" in set(subspace.analyse("own").statistics["id"])


def test_samples_that_are_matched_to_their_moments_get_no_slope():
    data = subspace.cohort(None, "gratings", "chance", 4, changes=["blocks.per_phase=1"])
    maps = subspace.analyse(data).tables["maps"]
    assert maps["slope"].isna().all() and (maps["best_shown"] > 0.85).all()
