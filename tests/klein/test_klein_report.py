"""Reading Klein data, and from a cohort to its report."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import subspace
from analysis.klein import simulating
from analysis.klein.resemblance import closest_learners, replay_all
from modelling.klein.replay import fit_lapse
from modelling.workers import Workers
from study.errors import InputError
from study.klein.scoring import score_klein
from study.paradigm import rules_for
from study.reading.reader import read_data
from tests.experiment.players import Crash, crash_after
from tests.helpers import rows_of, snapshot, trial_file, write_rows
from tests.klein.klein_players import CYCLIC, session

ONE_CORE = ("--jobs", 1)


@pytest.fixture(autouse=True)
def _few_runs(monkeypatch):
    monkeypatch.setattr(simulating, "QUICK_RUNS", 1)


def page():
    return Path("out/report.html").read_text(encoding="utf-8")


def test_scores_are_those_counted_by_hand():
    wrong = {1: (1, 2, 3, 4, 9), 2: (1, 5), 3: range(8, 49, 8), 4: ()}
    session(lambda q: q.asked == "start" or q.trial in wrong.get(q.instance, ()))
    (scored,) = score_klein(read_data("data"), rules_for(subspace.load_study("klein4"), None))
    table = pd.DataFrame(scored.instances).T
    assert table["errors"].tolist() == [5, 2, 6, 0]
    assert table["trials"].tolist() == [24, 16, 48, 8]
    assert table["reached"].tolist() == [1, 1, 0, 1]
    assert table["deducible"].tolist() == pytest.approx([4 / 6, 5 / 6, 5 / 6, 1])
    assert scored.transfer == pytest.approx(16 / 18)
    assert scored.questions == {"end": 1, "operator": 1, "start": 0}


def test_the_lapse_rate_is_the_one_that_algebra_gives():
    likelihood, lapse = fit_lapse(np.array([1.0] * 85 + [0.0] * 15), np.full(100, 0.25))
    assert (lapse, likelihood) == pytest.approx((0.2, 85 * np.log(0.85) + 15 * np.log(0.05)))


@pytest.mark.slow
def test_replaying_finds_the_learner_that_made_the_answers():
    for model, lapse in (("weight-sharing", 0), ("tensor", 0), ("ideal", 0), ("tensor", 1)):
        subspace.cohort(
            "data", "klein4", model, 1, changes=["skip=[]"], parameters={"lapse": lapse}
        )
    data = read_data("data")
    replays = replay_all(
        data.study, score_klein(data, rules_for(subspace.load_study("klein4"), None)), 0, Workers(1)
    )
    found = [names.split(" or ")[0] for names in closest_learners(replays).values()]
    assert found == ["weight-sharing", "tensor", "ideal", "guessing"]


@pytest.mark.slow
def test_a_cohort_and_a_simulation_end_in_a_report(cli):
    cli("cohort", "--study", "klein4", "--participants", 4, "--set", "skip=[]", "--data", "data")
    kept = Path("results/simulations/provenance-simulate.json")
    kept.parent.mkdir(parents=True)
    kept.write_text("the other study's", encoding="utf-8")
    cli("simulate", "--study", "klein4", "--runs", 2, "--set", "max_epochs=50", *ONE_CORE)
    assert kept.read_text(encoding="utf-8") == "the other study's"
    cli("report", "--data", "data", "--out", "out", *ONE_CORE)
    for text in ("Simulated data", "measured from 2 runs", "max_epochs=50", "humans: 6++"):
        assert text in page()
    assert rows_of("out/table1.csv") == rows_of("results/simulations/klein.csv")

    trials = pd.concat(pd.read_csv(file) for file in Path("data").glob("*/*_trials.csv"))
    new = trials.query("block == 1 and deducible == 1 and instance < 5")
    first, later = (
        new.query(which).groupby("participant")["correct"].mean()
        for which in ("instance == 1", "instance > 1")
    )
    found = pd.read_csv("out/statistics.csv", index_col="id")
    assert found["value"]["transfer"] == pytest.approx(later.mean())
    assert found["p"]["transfer_gain"] == pytest.approx(stats.ttest_rel(later, first).pvalue)

    Path("results/simulations/klein.csv").write_text("edited", encoding="utf-8")
    refusal = cli("report", "--data", "data", "--out", "out", status=2)
    assert "Run `subspace simulate` again" in refusal


def test_one_participant_of_another_group_is_reported_without_published_values(cli):
    Path("cyclic.toml").write_text(CYCLIC, encoding="utf-8")
    cli("cohort", "--study", "cyclic.toml", "--participants", 1, "--data", "data")
    cli("report", "--data", "data", "--out", "out", *ONE_CORE)
    for text in ("needs 2 participants, and has 1", "not the Klein 4-group", "from few runs"):
        assert text in page()


def test_an_unfinished_session_is_left_out_unless_asked_for(cli, monkeypatch):
    monkeypatch.setattr(simulating, "_QUICK_ITEMS", 0)
    for writes in (1, 3):
        with pytest.raises(Crash), crash_after(writes):
            session()
    cli("report", "--data", "data", "--out", "out", *ONE_CORE)
    assert "0 participants of 2" in page() and "unfinished session (0 trials)" in page()
    assert not any(row["value"] for row in rows_of("out/statistics.csv"))
    cli("report", "--data", "data", "--out", "out", "--set", "include_unfinished=true", *ONE_CORE)
    people = rows_of("out/participants.csv")
    assert [(p["included"], p["trials"], p["errors_instance1"]) for p in people] == [
        ("1", "0", ""),
        ("1", "1", ""),
    ]


def test_a_file_sorted_and_saved_by_a_spreadsheet_reads_the_same():
    session(lambda q: q.trial == 3)
    before, rows = read_data("data").trials(), rows_of(trial_file("data"))
    saved = [row | {"participant": "1", "rt": row["rt"].replace(".", ",")} for row in rows]
    write_rows(trial_file("data"), sorted(saved, key=lambda row: row["end"]), delimiter=";")
    pd.testing.assert_frame_equal(read_data("data").trials(), before)
    shutil.copy(trial_file("data"), "own.csv")
    Path("five.toml").write_text('extends = "klein4"\nskip = []', encoding="utf-8")
    assert read_data("own.csv", "five.toml").trials()["correct"].equals(before["correct"])


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda rows: rows[5].update(end=rows[5]["start"]), "line 7: .* cannot lead to"),
        (lambda rows: rows[5].update(response="XYZ"), "line 7: response is 'XYZ'"),
        (lambda rows: rows[5].update(correct="0"), "line 7: correct is '0'"),
        (lambda rows: rows[5].update(asked="middle"), "line 7: asked: 'middle' is unknown"),
        (lambda rows: rows.pop(5), "line 7: trial is 7 where 6 is due"),
        (lambda rows: rows.pop(15), "instance 2 stops short"),
        (lambda rows: rows.pop(), "instance 5 stops short"),
    ],
)
def test_an_edited_file_is_refused_with_its_place(edit, message):
    session()
    edit(rows := rows_of(trial_file("data")))
    write_rows(trial_file("data"), rows)
    with pytest.raises(InputError, match=message):
        read_data("data")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("fit --data data", "has nothing for"),
        ("export coding --data data", "Klein"),
        ("recover --study klein4", "has nothing for"),
        ("report --data data --set rt_floor=1", "uses only include_unfinished"),
        ("simulate --study klein4 --reading archive", "mean nothing in a Klein study"),
        ("cohort --study klein4 --model sbl", "Use one of: weight-sharing"),
        ("cohort --study klein4 --parameter lapse=2", "use 0 to 1"),
    ],
)
def test_what_means_nothing_for_klein_is_refused(cli, command, message):
    subspace.cohort("data", "klein4", "ideal", 1)
    before = snapshot(".")
    assert message in cli(*command.split(), status=2)
    assert snapshot(".") == before
