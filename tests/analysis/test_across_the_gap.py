"""The shipped study of two days, from its cohort to its report and its export."""

import json
import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pandas as pd
import pytest
from scipy import stats

import subspace
from analysis.category.questions import retested_tasks, subspace_bears_on
from study.paradigm import rules_for
from tests.helpers import rows_of, trial_file, write_rows

SHORT = {"blocks.per_phase": 2, "blocks.trials": 15}


def stay_away(id, hours):
    """As their folder was at the end of session 1, this long ago."""
    file = Path("data", f"sub-{id}", f"sub-{id}_session.json")
    session = json.loads(file.read_text(encoding="utf-8"))
    finished = (datetime.now(UTC) - timedelta(hours=hours)).isoformat()
    session |= {"status": "waiting", "days": [session["days"][0] | {"finished": finished}]}
    session["breaks"] = session["breaks"][:1]
    file.write_text(json.dumps(session), encoding="utf-8")
    rows = rows_of(trial_file("data", id))
    write_rows(trial_file("data", id), [row for row in rows if row["session"] == "1"])


@pytest.mark.slow
def test_the_change_and_who_did_not_return():
    ids = subspace.cohort("data", "two-days", "configural", 28, changes=SHORT)
    trials = pd.concat(
        pd.read_csv(trial_file("data", id), dtype={"participant": str}) for id in ids
    )
    trials["correct"] = trials["correct"].where(trials["rt"] >= 0.1)
    cells = trials.groupby("participant")["condition"].first()
    absent = cells.index[cells.str.startswith("Add1")][:7]
    expected = cells.index[cells.str.startswith("Sub1")][:2]
    for id in (*absent, *expected):
        stay_away(id, 40 if id in absent else 20)
    report = subspace.analyse("data")
    found = report.statistics.set_index("id")
    back = cells.index.difference([*absent, *expected])

    phases = trials.groupby(["participant", "phase"])["correct"].mean().unstack().loc[back]
    paired, row = stats.ttest_rel(phases["retest"], phases["test"]), found.loc["gap1_task1"]
    change = phases["retest"] - phases["test"]
    assert (row["value"], row["p"], row["n"]) == pytest.approx((change.mean(), paired.pvalue, 19))
    assert row["primary"] == found.loc["gain_all", "primary"] == 1
    means = found.loc[["gap1_task1_before", "gap1_task1_after"], "value"]
    assert means.tolist() == pytest.approx(phases[["test", "retest"]].mean().tolist())
    add = cells[back].str.match("Add1")
    welch = stats.ttest_ind(change[add], change[~add], equal_var=False)
    assert found.loc["gap1_task1_add_sub", "p"] == pytest.approx(welch.pvalue)
    # Task 2 has not begun by then, so it can neither interfere nor help.
    assert not {"interference", "gap1_task1_subspace"} & {*found.index}

    assert found.loc["returned_session2", "value"] == pytest.approx(19 / 26)
    chi2 = stats.chi2_contingency([[7, 7], [12, 0]], correction=False).statistic * 25 / 26
    row = found.loc["returned_session2_add_sub"]
    assert (row["value"], row["p"]) == pytest.approx((-0.5, stats.chi2.sf(chi2, 1)))
    rates = pd.Series(cells.index.isin(back), cells.index).drop(expected)
    rates = rates.groupby(cells.str.match("Add1-Add2|Sub1-Sub2")).mean()
    row = found.loc["returned_session2_same_different"]
    assert (row["value"], row["n"]) == pytest.approx((rates[True] - rates[False], 26))
    first = trials[trials["session"] == 1].groupby("participant")["correct"].mean()
    welch = stats.ttest_ind(first[back], first[absent], equal_var=False)
    assert found.loc["returned_session2_accuracy", "p"] == pytest.approx(welch.pvalue)
    reasons = report.tables["participants"].set_index("participant")["exclusion"]
    assert reasons[absent].str.startswith("has not returned for session 2").all()

    subspace.export("bundle", "data", out="bundle.zip")  # It has no times.
    shutil.unpack_archive("bundle.zip", "shared")
    again = subspace.analyse(next(Path("shared").rglob("sub-001")).parent).statistics
    assert again.set_index("id").loc["returned_session2", "value"] == pytest.approx(19 / 26)

    assert len(subspace.fit("data", models="configural").fits)
    subspace.export("bids", "data", out="bids")
    names = {file.relative_to("bids").as_posix() for file in Path("bids").glob("sub-*/**/*.tsv")}
    assert all(name.split("/")[1] in ("ses-1", "ses-2") for name in names)
    for id, sessions in ((back[0], [1, 2]), (absent[0], [1])):
        own = sorted(n for n in names if n.startswith(f"sub-{id}") and "twodays_beh" in n)
        assert [len(pd.read_csv(Path("bids", n), sep="\t")) for n in own] == [45] * len(sessions)


def test_a_second_task_before_the_retest_can_interfere():
    study = subspace.load_study("two-days")
    phases = [each.model_dump(exclude_unset=True) for each in study.phases if each.name != "test"]
    phases.sort(key=lambda each: each["name"].startswith(("retest", "debrief")))
    moved, rules = subspace.load_study("two-days", {"phases": phases}), rules_for(study, None, {})
    assert (retested_tasks(study), retested_tasks(moved)) == ({}, {1: True})
    assert [subspace_bears_on(each, rules, 1, 1) for each in (study, moved)] == [False, True]


def test_power_has_the_change_across_the_gap():
    study = subspace.load_study("two-days", SHORT)
    found = subspace.power(study=study, model="configural", pool=24, sizes=[40], replications=100)
    assert "gap1_task1" in found["test"].tolist()
