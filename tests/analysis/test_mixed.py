"""Mixed models, against lme4 and against a second implementation."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import subspace
from analysis.sections.mixed import levels, progress
from analysis.stats.mixed import mixed_logistic
from analysis.stats.statistic import Unavailable
from tests.analysis.expected_mixed import expected_mixed
from tests.analysis.expected_statistics import mismatches
from tests.helpers import REFERENCE


def test_the_80_agree_with_glmer(archive):
    """benchmarks/against_lme4.py made the reference, with lme4 1.1-31 on single trials."""
    subspace.import_archive(archive, "data")
    theirs = pd.read_csv(REFERENCE / "glmer.csv", index_col="id")
    ours = subspace.report("data").set_index("id").loc[theirs.index]
    assert (abs(ours["value"] - theirs["b"]) < 0.01 * theirs["error"]).all()
    assert (abs(ours["value"] / ours["t"] - theirs["error"]) < 0.01 * theirs["error"]).all()


def made_up(tasks=2):
    rng, rows = np.random.default_rng(0), []
    for person in range(18):
        ability, by_task, slope = rng.normal(0, 0.6), rng.normal(0, 0.5, tasks), rng.normal(1, 0.7)
        for task, trial in np.ndindex(tasks, 60):
            log_odds = ability + by_task[task] + 0.5 * (person % 3) + slope * (trial // 20 - 1) / 2
            choice = 2 - (rng.random() < expit(log_odds))
            rows.append(
                (person, "cab"[person % 3], task + 1, trial, 1 + trial // 20, trial % 4, choice, 1)
            )
    names = ["participant", "condition", "task", "trial", "block", "u1", "choice", "outcome"]
    return pd.DataFrame(rows, columns=names).assign(correct=lambda t: 2.0 - t["choice"])


def test_observed_data_with_three_conditions():
    rows = made_up()
    fixed = pd.DataFrame({f"condition[{x}]": (rows["condition"] == x) - 1 / 3 for x in "bc"})
    fixed["task[2]"] = rows["task"] - 1.5
    for name in ("condition[b]", "condition[c]"):
        fixed[f"{name}:task[2]"] = fixed[name] * fixed["task[2]"]
    fixed["progress"] = (rows["block"] - 2) / 2
    reported = subspace.report(rows, study="observed")
    expected = expected_mixed(rows, fixed, ["task[2]", "progress"])
    assert not mismatches(reported[reported["id"].str.startswith("mixed")], expected)
    assert expected["mixed_condition[c]"]["value"] < 0 < expected["mixed_progress"]["ci_low"]


def test_many_levels_within_people_share_one_spread_and_a_repeated_factor_is_dropped():
    rows = made_up(tasks=5)
    factors = pd.DataFrame({name: levels(rows["task"], range(1, 6)) for name in ("task", "twin")})
    found = mixed_logistic(rows["correct"], factors, [["task"], ["twin"]], rows["participant"])
    assert [term[0] for term in found.effects] == [("task", str(n)) for n in range(2, 6)]
    assert found.spreads["cells"] == pytest.approx(0.5, abs=0.15)


def test_data_that_cannot_give_a_mixed_model_say_why():
    rows = made_up()
    factors = pd.DataFrame({"task": levels(rows["task"], [1, 2])})
    for correct, people, reason in (
        (rows["correct"], rows["participant"] % 5, "needs 12 participants"),
        (rows["correct"] * 0, rows["participant"], "does not vary"),
        (rows["task"] - 1.0, rows["participant"], "too few trials|does not converge"),
    ):
        with pytest.raises(Unavailable, match=reason):
            mixed_logistic(correct, factors, [["task"]], people)


def test_progress_runs_from_the_first_block_to_the_last():
    block, run = pd.Series([3, 4, 5, 1, *range(1, 10)]), pd.Series([0, 0, 0, 1, *[2] * 9])
    found = progress(block, [run])
    assert found[:4].tolist() == [-0.5, 0, 0.5, 0]
    assert (found[4], found[8], found[12], found[4:].nunique()) == (-0.5, 0, 0.5, 5)
