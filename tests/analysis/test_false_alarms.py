"""A seeded few of the null data sets of benchmarks/false_alarms.py, and what a criterion fakes."""

import numpy as np
import pandas as pd
import pytest

import subspace
from benchmarks import false_alarms
from benchmarks.null_people import OBSERVED, Null, behave, drawing, observed_rules
from modelling.workers import seeded_rng


def null_report(design, null, **options):
    return subspace.analyse(drawing(design)(np.random.default_rng(0), null), **options)


@pytest.mark.slow
@pytest.mark.parametrize("design", ["quick", "klein4", "between", "models"])
def test_every_test_has_a_null_and_seldom_rings_under_it(design):
    null = false_alarms.NULLS[design][0]
    assert not false_alarms.uncounted(design)
    table = false_alarms.measure(design, null, sets=8)
    assert len(table) >= 5 and (table["sets"] == 8).all() and table["passed"].all()
    # The tests of one data set ring together, so this is far looser than the benchmark's rule.
    assert table["alarms"].sum() <= 0.15 * table["sets"].sum()


@pytest.mark.parametrize("options", [2, 3, 4])
def test_null_people_are_at_chance_with_any_number_of_options(options):
    rng, (person, trial) = np.random.default_rng(0), np.divmod(np.arange(60_000), 30)
    outcome = rng.integers(1, options + 1, 2000)[person]
    trials = pd.DataFrame({"person": person, "task": 1, "trial": trial + 1, "outcome": outcome})
    played = behave(rng, false_alarms.FLAT, trials.assign(options=options), np.ones(2000), [])[0]
    scores = played.groupby("person")["correct"].mean()
    assert abs(scores.mean() - 1 / options) < 4 * scores.sem()
    assert sorted(played["choice"].dropna().unique()) == [*range(1, options + 1)]


def test_an_effect_that_is_there_fails_the_benchmark(monkeypatch):
    monkeypatch.setattr(false_alarms, "is_null", lambda *_: True)
    table = false_alarms.measure("one-group", false_alarms.LEARNERS, sets=4, only="growth")
    assert table[["test", "fresh_sets", "passed"]].to_numpy().tolist() == [["growth", 4, False]]


@pytest.mark.parametrize("design", ["own-between", "own-2x2", "own-mixed"])
@pytest.mark.slow
def test_the_quick_count_of_own_contrasts_has_the_reports_p_values(design):
    null = false_alarms.FLAT
    data = drawing(design)(seeded_rng(0, design, null.name, 7), null)
    whole = subspace.analyse(data, changes=observed_rules(OBSERVED[design])).statistics
    wanted = whole.set_index("id")["p"].dropna().filter(regex="^own-")
    quick = false_alarms.own_tests(design, null, 7).findings
    assert {each.id: each.statistic.p for each in quick} == pytest.approx(wanted.to_dict())


def test_a_test_with_no_null_stops_the_benchmark():
    with pytest.raises(SystemExit, match="no null"):
        false_alarms.is_null("r_sleep_accuracy", false_alarms.FLAT)


@pytest.mark.slow
def test_a_criterion_fakes_no_learning_and_no_forgetting():
    found = null_report("retest-to-criterion", Null("flat")).statistics.set_index("id")
    for id in ("interference", "F_task2_block", "b_progress"):
        assert "criterion" in found.loc[id, "note"]
    assert found.loc[["interference_subspace", "gain_all"], "p"].notna().all()


@pytest.mark.parametrize(("design", "task"), [("probes", "_task1"), ("one-group", "")])
def test_one_task_is_answered_by_accuracy_and_its_growth(design, task):
    report = null_report(design, false_alarms.LEARNERS)
    primary = report.statistics.query("primary == 1").set_index("id")
    assert {f"accuracy{task}", f"growth{task}"} <= set(primary.index)
    assert primary.loc[f"growth{task}", "ci_low"] > 0
    assert report.lead.picture.name.startswith("learning")


def test_the_tables_count_the_trials_that_the_statistics_use():
    trials = subspace.cohort(study="quick", model="chance", participants=4).trials()
    twins = trials.assign(participant=trials["participant"] + "b", rt=trials["rt"] * 0.99)
    report = subspace.analyse(pd.concat([trials, twins]), study="quick", changes={"rt_floor": 0.8})
    maps, blocks = report.tables["maps"], report.tables["accuracy"]
    assert (maps["slope_trials"].sum(), maps["trials"].sum()) == (len(trials), 2 * len(trials))
    rts = pd.concat([trials["rt"], twins["rt"]])
    assert blocks["n"].sum() == (rts >= 0.8).sum() < rts.count()
