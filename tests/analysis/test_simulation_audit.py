"""The audit's control and the errors of its shares, against values worked out afresh."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import subspace
from analysis.category.simulations import audit, control
from analysis.page.blocks import Section
from modelling.category.simulation import CHUNK, Condition, simulate
from modelling.sbl.settings import simulation_settings
from modelling.workers import seeded_rng
from study.arrays import stimulus_grid

ONE_CORE = subspace.Workers(jobs=1)


@pytest.fixture(scope="module")
def runs():
    condition = Condition("paper", "minimal", simulation_settings())
    return simulate(subspace.load_study(), [condition], CHUNK, 0, ONE_CORE).runs


def test_the_control_is_a_new_network_on_the_same_trials(runs):
    rng, (u1, u2) = seeded_rng(0, "trials", "Sub1", "Add2", 0), stimulus_grid(5)
    shown = rng.integers(25, size=(CHUNK, 100))
    true_map = stats.logistic.cdf(5.5 * (u1 + u2 - 6.1))
    outcome = 2 - (rng.random(shown.shape) < true_map[shown])
    starts = seeded_rng(0, "starts", "Sub1", "Add2", 0)
    network = subspace.Network({"first_activation": "linear"}, CHUNK, starts)
    expected = network.learn(1, u1[shown], u2[shown], outcome)
    assert list(runs.query("task1 == 'Sub1'")["skipped_different_accuracy"]) == list(expected)


def test_the_effects_of_task_1_are_paired_t_intervals(runs):
    table, passed = control.effects_of_task1(runs), runs["task1_accuracy"] > 0.6
    sets = {"all": runs, "learners": runs[passed], "non-learners": runs[~passed]}
    assert len(table) == 6
    for row in table.itertuples():
        names = f"{row.relation}_accuracy", f"skipped_{row.relation}_accuracy"
        a, b = (sets[row.networks][name] for name in names)
        ends = stats.ttest_rel(a, b).confidence_interval()
        assert row[5:] == pytest.approx((len(a), a.mean(), b.mean(), a.mean() - b.mean(), *ends))


@pytest.mark.parametrize(("shift", "verb"), [(0.1, "helped (0.1"), (-0.1, "hindered (−0.1")])
def test_the_verdict_follows_the_sign(runs, shift, verb):
    section = Section("")
    planted = runs["skipped_same_accuracy"] + shift + np.resize([0.01, -0.01], len(runs))
    control.against_skipping(section, runs.assign(same_accuracy=planted))
    assert f"in the same subspace {verb}" in section.blocks[2].text


def test_simulations_that_were_stored_without_the_control_say_so(runs):
    control.against_skipping(section := Section(""), runs.filter(regex="^(?!skipped)"))
    assert "Run them again" in section.blocks[0].text


def made_up_runs(rng, gain, count=600):
    first, different = rng.normal(size=(2, 2 * count))
    columns = {"task1_accuracy": first, "different_accuracy": different}
    columns["same_accuracy"] = different + rng.normal(gain, size=2 * count)
    keys = {"reading": "paper", "variant": "minimal", "task1": np.repeat(["A", "B"], count)}
    return pd.DataFrame(keys | columns)


@pytest.mark.parametrize(("first", "tests"), [("A", 1), ("all", 2)])
@pytest.mark.slow
def test_a_shares_interval_matches_its_spread_over_independent_simulations(first, tests):
    rng = np.random.default_rng(0)
    found = pd.concat([audit.claims(made_up_runs(rng, 0.35)) for _ in range(60)])
    found = found[found["task1"] == first]
    power = stats.nct.sf(stats.t.ppf(0.975, 39), 39, 0.35 * np.sqrt(40)) ** tests
    low, high = found["gain_found_low"], found["gain_found_high"]
    assert ((low < power) & (power < high)).mean() > 0.85
    # An SD from 60 simulations is good to about a tenth of itself.
    assert (high - low).mean() / 3.92 == pytest.approx(found["gain_found"].std(), rel=0.25)


def test_a_share_of_all_has_the_interval_of_the_replications_that_do_not_overlap():
    row = audit.claims(made_up_runs(np.random.default_rng(0), 5)).iloc[0]
    ends = stats.binomtest(15, 15).proportion_ci(method="wilson")
    assert [*row[["gain_found", "gain_found_low", "gain_found_high"]]] == pytest.approx([1, *ends])
