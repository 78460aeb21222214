"""Reversals are found where they are, measured as by hand, and found nowhere else."""

import numpy as np
import pandas as pd
import pytest

import subspace
from analysis.category.changes_of_answer import find_reversals
from analysis.category.reversals import reversals
from analysis.category.sample import Sample
from study.paradigm import load_rules
from tests.analysis.choice_tasks import bandit, categories, drifting, iowa, reversing
from tests.observed.made_up import rows as blank_rows


def sample_of(table, **rules):
    data = subspace.read_data(table, "observed")
    return Sample(data, load_rules(data, rules))


def test_the_measures_are_those_counted_by_hand():
    best = "AAAAAA" + "BBBBBBBBBB"
    took = "CAAAAA" + "AACBABBBBA"
    paid = "011101" + "0001011010"
    rows, rng = [], np.random.default_rng(0)
    for person in (1, 2):
        for trial, (right, chosen, reward) in enumerate(zip(best, took, paid, strict=True), 1):
            items = [*rng.permutation([*"ABC"])]  # They change sides.
            places = items.index(chosen) + 1, items.index(right) + 1
            rows.append((person, trial, *items, *places, int(reward)))
    names = ["participant", "trial", "item1", "item2", "item3", "choice", "outcome", "reward"]
    section = reversals(sample_of(pd.DataFrame(rows, columns=names), reversal_criterion=[3, 4]))
    assert {each.id: each.statistic.value for each in section.findings} == pytest.approx(
        {
            "reversal_accuracy_before": 5 / 6,
            "reversal_accuracy_after": 0.5,
            "perseverative_errors": 2,
            "regressive_errors": 2,
            "other_errors": 1,
            "trials_to_criterion": 7,
            "reached_criterion": 1,
            "win_stay": 6 / 8,
            "lose_shift": 4 / 7,
        }
    )


def test_a_bandit_with_only_rewards_has_stays_and_shifts_around_no_reward():
    own = {"trial": range(1, 8), "choice": [1, 1, 2, 2, 2, 1, 2]}
    own["reward"] = [50, -20, -900, 0, 50, 50, 50]
    table = pd.concat(pd.DataFrame(own).assign(participant=person) for person in (1, 2))
    found = {each.id: each.statistic.value for each in reversals(sample_of(table)).findings}
    assert found == pytest.approx({"win_stay": 1 / 3, "lose_shift": 1 / 2})


def test_many_reversals_are_compared_by_condition():
    section = reversals(sample_of(bandit(reversing(), people=30)))
    assert set(section.files["reversals.csv"]["first_trial"]) == {31, 61, 91}
    found = {each.id: each.statistic for each in section.findings}
    assert found["reversal_accuracy_after_condition_a_b"].ci_low > 0


@pytest.mark.parametrize(
    ("high", "stimuli", "shared"), [(1, 8, False), (0.8, 2, False), (0.85, 1, True)]
)
def test_reversals_are_found_from_the_outcomes_alone(high, stimuli, shared):
    first = np.resize([high, 1 - high], stimuli)
    odds = np.repeat([first, 1 - first, first], 60, axis=0)
    found = find_reversals(sample_of(categories(odds, shared=shared)))
    starts = found.trials.query("reversal >= 0").groupby("participant")["reversal"].unique()
    assert found.estimated == (high < 1) and len(starts) == 12
    assert np.mean([len(own) == 2 and np.allclose(own, [60, 120], atol=6) for own in starts]) > 0.8


def test_stimuli_that_never_repeat_can_reverse_too():
    table = categories(np.full((200, 1), 0.5))
    table["u1"] = np.random.default_rng(1).random(len(table))
    table["outcome"] = 1 + ((table["u1"] > 0.5) ^ (table["trial"] > 100))
    found = find_reversals(sample_of(table))
    assert found.trials.query("reversal >= 0")["reversal"].median() == pytest.approx(100, abs=1)


@pytest.mark.parametrize("seed", range(4))
def test_chance_a_drift_and_a_new_rule_are_no_reversals(seed):
    steady = np.tile([0.95, 0.8, 0.5, 0.3], (120, 1))
    new_rule = np.repeat([[1, 1, 0, 0], [1, 0, 1, 0]], 60, axis=0)
    for table in (
        categories(steady, seed=seed),
        categories(steady[:, 1:2], seed=seed, shared=True),
        categories(new_rule, seed=seed),
        bandit(drifting, 6, seed),
        bandit(iowa, 6, seed),
    ):
        assert find_reversals(sample_of(table)) is None


@pytest.mark.slow
def test_a_design_tells_its_own_reversal():
    odds = np.where(np.add.outer(range(5), range(5)) > 3, 0.8, 0.2)
    maps = {
        name: {"kind": "table", "subspace": "add", "table": p.tolist()}
        for name, p in (("A", odds), ("B", 1 - odds))
    }
    phases = [{"kind": "trials", "name": "before", "task": 1}]
    phases += [{"kind": "trials", "name": "after", "task": 2, "shown_as": 1}]
    study = {"extends": "quick", "maps": maps, "map_orders": [["A", "B"]], "phases": phases}
    study |= {"blocks": {"per_phase": 1, "trials": 25}}
    table = subspace.analyse(subspace.cohort(None, study, "chance", 4)).tables["reversals"]
    assert table["first_trial"].tolist() == [26] * 4


def test_a_pilot_with_only_rewards_has_the_power_of_its_primary_test():
    table, rng = blank_rows(people=8, trials=20)
    table["choice"], table["block"] = rng.integers(1, 3, 160), 1 + (table["trial"] > 10)
    table["reward"] = rng.normal(table["block"])
    found = subspace.power(data=table, study="observed", sizes=40, replications=50).iloc[0]
    gain = table.groupby("block")["reward"].mean().diff()[2]
    assert (found["test"], found["effect"]) == ("growth", pytest.approx(gain))


def test_a_planned_reversal_is_no_interference_and_watching_is_no_phase_of_scores():
    data = subspace.cohort(study="four-way", model="chance", participants=4)
    report = subspace.analyse(data, changes={"reversal_criterion": [10, 10], "rt_floor": 0})
    found = report.statistics.set_index("id")
    assert not found.index.str.contains("interference|all-phases|trials_to_criterion_").any()
    assert "interference_task1" not in report.tables["participants"]
    assert found.loc["reached_criterion", "ci_high"] == pytest.approx(0.49, abs=0.005)  # 0 of 4
    said = [getattr(block, "text", "") for section in report.sections for block in section.blocks]
    assert "nan%" not in " ".join(said)
    answered = data.trials().dropna(subset="choice").groupby("reversals").size()
    assert report.tables["confusions"].groupby("level")["n"].sum().tolist() == answered.tolist()
