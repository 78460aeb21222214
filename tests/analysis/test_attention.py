"""Inferred attention in the report, and its check against what people said."""

from pathlib import Path

import numpy as np
import pandas as pd
import pingouin
import pytest

from analysis.category.attention import inferred_attention, onset, relevant_projection
from study.design.loading import load_study
from study.results import Results


def test_each_of_the_papers_maps_depends_on_its_own_projection():
    maps = load_study("menghi2021").maps
    found = {name: relevant_projection(each.probabilities(5), 5) for name, each in maps.items()}
    assert found == {"Sub1": "u1 - u2", "Sub2": "u1 - u2", "Add1": "u1 + u2", "Add2": "u1 + u2"}


def test_a_better_learner_that_lacks_the_wanted_states_is_passed_over():
    keys = {"participant": "1", "task": 1, "trial": 1}
    rows = [{"model": "gcm", "u1": 1.0}, {"model": "attention", "u1": 0.5, "nothing": 0.5}]
    fits = Results("fit", {}, 0, {}, computed={"states.csv": pd.DataFrame(rows).assign(**keys)})
    assert [*inferred_attention(fits)["model"]] == ["gcm"]
    assert [*inferred_attention(fits, having=["nothing"])["model"]] == ["attention"]


@pytest.mark.parametrize("seed", range(20))
def test_the_onset_is_the_upward_step_with_the_least_squared_error(seed):
    rng = np.random.default_rng(seed)
    level = rng.normal(size=50) + (np.arange(50) >= rng.integers(5, 45))
    errors = {
        at: at * level[:at].var() + (50 - at) * level[at:].var()
        for at in range(1, 50)
        if level[at:].mean() > level[:at].mean()
    }
    assert onset(level) == pytest.approx(2 * min(errors, key=errors.get))


def test_a_series_that_never_rises_starts_at_once():
    assert onset(np.ones(9)) == onset(np.arange(9.0)[::-1]) == onset(np.ones(1)) == 0


@pytest.mark.slow
@pytest.mark.usefixtures("figures_unsaved")
def test_the_self_report_statistics_agree_with_pingouin(cli, archive):
    cli("import", archive, "--data", "d")
    where = "--data", "d", "--out", "out"
    cli("fit", *where, "--models", "attention", "--set", "starts=1")
    cli("report", *where)
    found = pd.read_csv("out/statistics.csv", index_col="id")
    table = pd.read_csv("out/attention.csv")
    assert len(table) == 160
    for task, own in table.groupby("task"):
        marked = own.dropna(subset="mark")
        for name, expected in {
            "attention_declared": pingouin.corr(own["knew_rule"], own["attention"]),
            "late_accuracy_declared": pingouin.corr(own["knew_rule"], own["accuracy"]),
            "attention_declared_given_accuracy": pingouin.partial_corr(
                own, "knew_rule", "attention", "accuracy"
            ),
            "attention_onset": pingouin.corr(marked["mark"], marked["attention_onset"]),
            "accuracy_onset": pingouin.corr(marked["mark"], marked["accuracy_onset"]),
        }.items():
            row, other = found.loc[f"r_{name}_task{task}"], expected.iloc[0]
            assert row["value"] == pytest.approx(other["r"], abs=1e-5)
            assert row["p"] == pytest.approx(other.filter(regex="^p.val").item(), rel=1e-3)


@pytest.mark.slow
@pytest.mark.usefixtures("figures_unsaved")
def test_networks_with_different_numbers_of_copies_are_ranked_where_they_share_them(cli, cohort):
    where = "--data", cohort, "--out", "out"
    cli("fit", *where, "--models", "sbl,sbl-spread,chance")
    cli("report", *where)
    page = Path("out/report.html").read_text(encoding="utf-8")
    assert "K = 256" in page
    assert "to 32." in page or "settled by K = 32." in page
