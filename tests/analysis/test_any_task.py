"""The report and power follow the options and the feedback that the data have."""

import numpy as np
import pytest
from scipy import stats

import subspace
from tests.analysis.choice_tasks import bandit, categories, iowa


def analysed(table, model=None, **rules):
    data = subspace.read_data(table, "observed")
    fitted = model and subspace.fit(data, models=model, workers=subspace.Workers(1))
    report = subspace.analyse(data, fitted, changes=rules)
    return report, report.statistics.set_index("id"), dict(report.texts())


@pytest.mark.slow
def test_accuracy_is_of_the_best_options_and_earnings_are_apart():
    table = bandit(iowa)
    report, found, texts = analysed(table, "q-learning")
    people = table.assign(good=table["choice"] > 2, third=table["choice"] == 3).groupby(
        "participant"
    )
    good = people["good"].mean()
    wanted = {"accuracy": good.mean(), "earnings": people["reward"].sum().mean()}
    wanted |= {"reward": table["reward"].mean(), "chose_option-3": people["third"].mean().mean()}
    assert found["value"][[*wanted]].to_dict() == pytest.approx(wanted)
    assert found["t"]["above_chance"] == pytest.approx(stats.ttest_1samp(good, 0.5).statistic)
    # Either good deck is right, whichever the person took.
    predicted = report.tables["predicted-accuracy"]
    assert [*predicted["q-learning"]] == pytest.approx([*predicted["People"]], abs=0.06)
    assert "between four options" in texts["write-up.txt"]


def test_a_reward_that_is_only_watched_is_not_earned():
    table = bandit(iowa, people=4).assign(watched=lambda own: (own["trial"] % 4 == 0).astype(int))
    own = table.query("watched == 0").groupby("participant")["reward"]
    wanted = {"earnings": own.sum().mean(), "reward": own.mean().mean()}
    assert analysed(table)[1]["value"][[*wanted]].to_dict() == pytest.approx(wanted)


def test_with_no_right_answer_nothing_is_said_of_accuracy():
    table = bandit(iowa).filter(regex="^(?!worth)")
    _, found, texts = analysed(table)
    assert found.query("primary == 1").index.tolist() == ["reward_condition_a_b"]
    assert not found.index.str.contains("accuracy|chance").any()
    assert not any("above chance" in text for text in texts.values())
    power = subspace.power(data=table, study="observed", sizes=40, replications=50)
    assert power["effect"].tolist() == pytest.approx([found["value"]["reward_condition_a_b"]])


def test_chance_is_one_in_the_number_of_options():
    table, rng = categories(np.full((90, 3), 0.5)), np.random.default_rng(0)
    table = table.assign(outcome=table["u1"] + 1, choice=rng.integers(1, 4, len(table)))
    report, found, _ = analysed(table, feedback_shows="answer")
    gain = (table["choice"] == table["outcome"]).mean() - 1 / 3
    assert found["value"]["above_chance"] == pytest.approx(gain)
    lines = report.figure("learning-curves").axes[0].lines
    assert [*lines[-1].get_ydata()] == pytest.approx([1 / 3] * 2, abs=0.005)
    confused = report.tables["confusions"].set_index(["outcome", "choice"])["n"]
    assert confused.to_dict() == table.groupby(["outcome", "choice"]).size().to_dict()
    rules = {"feedback_shows": "answer"}
    power = subspace.power(data=table, study="observed", sizes=40, replications=50, changes=rules)
    assert power["effect"].tolist() == pytest.approx([found["value"]["growth"], gain])


def test_a_contrast_says_when_chance_differs_between_its_cells():
    table = categories(np.full((30, 3), 0.5))
    table["options"] = np.where(table["participant"].factorize()[0] % 2, 2, 4)
    contrasts = {"keys": {"test": "options"}}
    *_, texts = analysed(table, feedback_shows="answer", contrasts=contrasts)
    assert any("Chance differed between these cells" in text for text in texts.values())


def test_sixteen_sessions_are_a_factor():
    table = categories(np.tile([1, 0], (160, 1)))
    table["session"] = (table["trial"] - 1) // 10 + 1
    report, found, _ = analysed(table)
    right = table["choice"] == table["outcome"]
    days = right.groupby([table["participant"], table["session"]]).mean().unstack()
    assert found["t"]["sessions_accuracy"] == pytest.approx(stats.ttest_rel(days[16], days[1])[0])
    assert [*report.tables["sessions"]["accuracy"]] == pytest.approx([*days.mean()])
    assert found["p"]["F_accuracy_session"] > 0


def test_a_small_cohort_lists_no_pair_that_it_cannot_compare(cohort):
    missing = subspace.report(cohort).query("value.isna()")["id"]
    assert not missing.str.contains("^accuracy.*_condition_.*_").any()
