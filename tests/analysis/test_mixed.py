"""Mixed models, against lme4 and against a second implementation."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit, logit

import subspace
from analysis.sections.mixed import levels, progress
from analysis.stats.mixed import mixed_logistic
from analysis.stats.statistic import Unavailable
from tests.analysis.expected_mixed import expected_mixed
from tests.analysis.expected_statistics import mismatches
from tests.helpers import REFERENCE


def test_the_80_agree_with_glmer(archive):
    """benchmarks/against_lme4.py made the reference, with lme4 1.1-31."""
    subspace.import_archive(archive, "data")
    theirs = pd.read_csv(REFERENCE / "glmer.csv", index_col="id")
    ours = subspace.report("data").set_index("id").loc[theirs.index]
    assert (abs(ours["value"] - theirs["b"]) < 0.01 * theirs["error"]).all()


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


def from_log_odds(log_odds, trials, seed=0):
    """A lab's table, from (people, levels of a, levels of b)."""
    person, a, b, _ = np.indices((*log_odds.shape, trials)).reshape(4, -1)
    right = np.random.default_rng(seed).random(len(a)) < expit(log_odds[person, a, b])
    rows = pd.DataFrame({"participant": person, "a": a, "b": b, "choice": 2 - right, "outcome": 1})
    return rows.assign(trial=rows.groupby("participant").cumcount() + 1, block=1, u1=rows.index % 2)


def mixed_rows(rows, factors=("a", "b"), out=None):
    found = subspace.report(rows, out=out, study="observed", changes={"factors": list(factors)})
    return found.set_index("id").filter(like="mixed", axis=0)


@pytest.mark.slow
def test_with_many_trials_it_is_the_paired_t_test_or_welchs():
    """Each person's log-odds are then known, so people are the only source of error."""
    rng = np.random.default_rng(0)
    rows = from_log_odds(rng.normal(0.3, [[0.5, 0.6], [0.7, 0.8]], (12, 2, 2)), 1000)
    seen = logit(2 - rows.groupby(["participant", "a", "b"])["choice"].mean())
    by_a = seen.groupby(["participant", "a"]).mean().unstack()
    found, theirs = mixed_rows(rows).loc["mixed_a[1]"], stats.ttest_rel(by_a[1], by_a[0])
    assert [found["t"], found["df1"]] == pytest.approx([theirs.statistic, 11], rel=0.02)
    few = np.arange(16) < 5
    rows = from_log_odds(rng.normal(0.4 * few, np.where(few, 0.9, 0.3))[:, None, None], 3000)
    rows["a"] = (rows["participant"] < 5).astype(int)
    seen = logit(2 - rows.groupby("participant")["choice"].mean())
    theirs = stats.ttest_ind(seen[few], seen[~few], equal_var=False)
    found = mixed_rows(rows, "a").loc["mixed_a[1]"]
    assert [found["t"], found["df1"]] == pytest.approx([theirs.statistic, theirs.df], rel=0.02)


def test_a_group_that_only_varies_more_has_no_other_mean():
    """One variance for both groups would give about 0.3 here."""
    spread = stats.norm.ppf((np.arange(300) + 0.5) / 300)
    rows = from_log_odds(1.5 + np.append(1.4 * spread, 0.3 * spread)[:, None, None], 40)
    found = mixed_rows(rows.assign(a=rows["participant"] // 300), "a").loc["mixed_a[1]"]
    assert abs(found["value"]) < 0.12


@pytest.mark.parametrize(
    ("shape", "said"),
    [
        ((2, 2), "(1 + a[1] + b[1] + a[1]:b[1] | participant)"),
        ((3, 4), "slopes for a, b and a × b. The slopes were correlated with the intercept"),
    ],
)
def test_every_within_person_term_keeps_its_slope_and_the_page_says_how(shape, said, tmp_path):
    rows = from_log_odds(np.random.default_rng(0).normal(0.5, 0.7, (12, *shape)), 30)
    found = mixed_rows(rows, out=tmp_path / "out")
    assert found["df1"].between(8, 11).all()
    assert said in (tmp_path / "out/report.html").read_text(encoding="utf-8")


def test_a_repeated_factor_is_dropped_and_a_group_of_one_is_not_tested():
    rows = from_log_odds(np.random.default_rng(0).normal(0.5, 0.7, (14, 1, 1)), 60)
    groups = rows["participant"].map(lambda person: 2 if person == 13 else person % 2)
    found = mixed_rows(rows.assign(a=groups, b=groups))
    assert found["p"].notna().to_dict() == {"mixed_a[1]": True, "mixed_a[2]": False}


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
