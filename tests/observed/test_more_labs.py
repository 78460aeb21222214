"""Further public data sets, read by their examples' settings, against independent figures."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from scipy.stats import ttest_ind

import subspace
from study.category.scoring import score
from study.paradigm import load_rules
from tests.conftest import real_data

EXAMPLES = Path(__file__).parents[2] / "docs/examples"


def trials_of(example, file):
    """With each trial's `score` by the example's rules."""
    source = real_data("SUBSPACE_OTHER_LABS") / "more" / file
    shutil.copy(source, shutil.copytree(EXAMPLES / example, example))
    data = subspace.read_data(example, "observed")
    scored = score(data, load_rules(data))
    tables = [each.participant.trials.assign(score=each.score) for each in scored]
    return pd.concat(tables, ignore_index=True)


def accuracy(trials, by, digits=4):
    each = trials.groupby([by, "participant"])["score"].mean()
    return each.groupby(by).mean().round(digits).to_dict()


@pytest.mark.parametrize(
    ("example", "file", "size"),
    [
        ("collins2012", "collins2012_set_size.csv", "set_size"),
        ("collins2012_mat", "collins2012_Expe1.mat", "ns"),
    ],
)
def test_collins(example, file, size):
    trials = trials_of(example, file)
    assert (trials["participant"].nunique(), len(trials)) == (79, 53_573)
    assert trials["choice"].isna().sum() == 484
    assert set(trials["options"]) == {3}
    assert [*accuracy(trials, size).values()] == [0.8749, 0.8631, 0.8064, 0.7776, 0.7457]
    assert trials.groupby(size)["rt"].median().tolist() == pytest.approx(
        [0.494, 0.597, 0.641, 0.692, 0.731], abs=0.00055
    )


def test_miletic():
    trials = trials_of("miletic2021", "miletic2021_bandit.csv")
    assert (trials["participant"].nunique(), trials["choice"].count()) == (55, 11_424)
    assert [*accuracy(trials, "ease").values()] == [0.6631, 0.6679, 0.7424, 0.8632]
    assert len({*trials["item1"], *trials["item2"]}) == 8


def test_crossley_switching():
    trials = trials_of("crossley_switching", "crossley_switching.csv")
    assert trials.groupby("options")["participant"].nunique().to_dict() == {2: 70, 4: 80}
    assert accuracy(trials, "options") == {2: 0.5905, 4: 0.6621}
    raw = trials_of("crossley_switching_raw", "crossley_switching_raw.txt")
    columns = ["task", "u1", "u2", "choice", "outcome", "rt", "options"]
    people = (own[columns].reset_index(drop=True) for _, own in trials.groupby("participant"))
    assert sum(own.equals(raw[columns]) for own in people) == 1


def test_quiescence():
    trials = trials_of("menghi_quiescence", "menghi_quiescence.csv")
    means = trials.pivot_table("score", ["condition", "participant"], ["novelty", "phase"])
    new, old = (means[kind]["posttest"] - means[kind]["pretest"] for kind in ("new", "old"))
    assert new.groupby("condition").mean().round(4).tolist() == [0.0387, -0.0119]
    assert round(ttest_ind(new["rest"], new["two-back"]).statistic, 2) == 2.54
    assert round(ttest_ind((new - old)["rest"], (new - old)["two-back"]).statistic, 3) == 1.397


def test_flesch_1b():
    found = accuracy(
        trials_of("flesch2018_exp1b", "flesch2018_exp1b.csv").query("phase == 'test'"), "condition"
    )
    assert (found["b200"], found["interleaved"]) == (0.7911, 0.7919)


def test_lewandowsky():
    trials = trials_of("lewandowsky2011", "lewandowsky2011_shj.csv")
    assert trials.groupby("task")["session"].mean().tolist() == [1, 1, 1, 2, 2, 2]
    # The trials that were never run count as free of errors.
    errors = (trials["score"] == 0).groupby(trials["task"]).sum() / (113 * 192)
    assert errors[[1, 6]].round(3).tolist() == [0.210, 0.087]


def test_crossley_unlearning():
    trials = trials_of("crossley_unlearning", "crossley_unlearning.csv")
    assert trials["feedback_shown"].sum() == 46_098
    theirs = pd.read_csv("crossley_unlearning/crossley_unlearning.csv").dropna(subset="choice")
    theirs["score"] = theirs["choice"] == theirs["category"]
    found, expected = (own.query("phase == 'test'") for own in (trials, theirs))
    assert accuracy(found, "condition") == accuracy(expected, "condition")


def test_conaway():
    found = accuracy(trials_of("conaway2017", "conaway2017_xor.csv"), "condition")
    assert sorted(found.values()) == [0.8236, 0.9302]
