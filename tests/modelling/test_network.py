"""The network over tasks, and the paper's simulations."""

import json

import numpy as np
import pandas as pd
import pytest

from modelling.category.simulation import Condition, simulate
from modelling.sbl import equations as eq
from modelling.sbl.beliefs import carried_over, initial_first_layer, initial_subnetwork
from modelling.sbl.settings import simulation_settings
from modelling.workers import Workers
from study.arrays import stimulus_grid
from study.design.loading import load_study
from subspace import InputError, Network, network_settings
from tests.helpers import REFERENCE
from tests.modelling.engine_calls import INPUTS, engine_order

U1, U2 = (np.tile(u, 4) for u in stimulus_grid(5))
DIAGONAL, LEFT_WINS = np.where(abs(U1 - U2) < 2, 1, 2), np.where(U1 > U2, 1, 2)


def trained(**settings):
    network = Network(network_settings(**settings), copies=20, seed=1)
    network.learn(1, U1, U2, DIAGONAL)
    return network


def test_predictions_are_equation_3_at_the_posterior_mean():
    network = trained(features=2, hidden=3)
    network.learn(2, U1, U2, LEFT_WINS)
    for task, activation in ((1, "gelu"), (2, "linear")):
        net = eq.Architecture(2, 3, activation)
        theta = np.append(network.first_layer.mean[7], network.subnetworks[task].mean[7])
        expected = eq.value(theta[np.argsort(engine_order(net))], net, INPUTS)
        assert network.predict(task)[7].ravel() == pytest.approx(expected)
    assert (network.predict(3) == 0.5).all()


@pytest.mark.parametrize("units", ["linear", "gelu"])
def test_four_inputs_with_any_first_layer_follow_the_equations(units):
    rng = np.random.default_rng(0)
    stimuli, outcome = rng.uniform(1, 5, (60, 4)), rng.integers(1, 3, 60)
    network = Network({"features": 2, "feature_activation": units}, copies=3, dimensions=4)
    assert list(network.first_layer.precision[0]) == [0.6] * 10 + [1] * 2
    accuracy = network.learn_stimuli(1, stimuli, outcome)
    net, inputs = eq.Architecture(2, 4, "gelu", 5, units), np.column_stack([stimuli, [6] * 60])
    theta = np.append(network.first_layer.mean[2], network.subnetworks[1].mean[2])
    theta = theta[np.argsort(engine_order(net))]
    assert network.predict_stimuli(1, stimuli)[2] == pytest.approx(eq.value(theta, net, inputs))
    batch = eq.Counts(inputs, np.ones(60), 2.0 - outcome)
    assert accuracy[2] == pytest.approx(eq.accuracy(theta, net, batch))
    assert network.feature_weights()[2] == pytest.approx(eq.unpack(theta, net).W1[:, :4])


def test_a_grid_given_as_stimuli_is_learnt_identically_and_a_missing_outcome_is_passed_over():
    network = Network(copies=20, seed=1)
    stimuli = np.column_stack([[2.5, *U1], [9, *U2]])
    network.learn_stimuli(1, stimuli, [np.nan, *DIAGONAL])
    assert (network.predict(1) == trained().predict(1)).all()


@pytest.mark.parametrize(
    ("stimuli", "outcome"),
    [([[1, 2]], 1), ([[1, 2, np.nan]], 1), ([["a"] * 3], 1), ([[1] * 3], 0), ([[1] * 3], [1, 2])],
)
def test_bad_stimuli_are_refused(stimuli, outcome):
    with pytest.raises(InputError):
        Network(dimensions=3).learn_stimuli(1, stimuli, outcome)


def test_what_needs_two_inputs_or_fewer_than_33_says_so():
    with pytest.raises(InputError, match="1 to 128 inputs, not 129"):
        Network(dimensions=129)
    with pytest.raises(InputError, match="no grid"):
        Network(dimensions=3).learn(1, [1], [1], [1])
    with pytest.raises(InputError, match="slip needs two inputs"):
        Network({"reading": "archive", "variant": "increased"}, dimensions=3)


def test_with_no_carry_over_a_second_task_is_learnt_as_if_it_were_the_first():
    later = trained(carry_over="none").branch(seed=4)
    later.learn(2, U1, U2, LEFT_WINS)
    fresh = Network({"first_activation": "linear"}, copies=20, seed=4)
    fresh.learn(1, U1, U2, LEFT_WINS)
    assert (later.predict(2) == fresh.predict(1)).all()


def test_the_initial_prior_is_the_reference_one():

    case = json.loads((REFERENCE / "network.json").read_text(encoding="utf-8"))[1]
    network = Network(network_settings(features=2))
    ours = np.append(
        network.first_layer.precision, initial_subnetwork(network.settings, 1).precision
    )
    order = engine_order(eq.Architecture(2, 4, "gelu"))
    assert ours == pytest.approx(np.array(case["prior_precision"])[order])


def test_a_new_task_keeps_the_old_subnetwork_and_precision_protects_the_old_task():
    kept = {}
    for keep in (True, False):
        network = trained(keep_precision=keep, max_starts=30)
        subnetwork = network.subnetworks[1].mean.copy()
        network.learn(2, U1, U2, np.where(U1 + U2 > 6, 1, 2))
        assert (network.subnetworks[1].mean == subnetwork).all()
        retest = network.predict(1)[:, U1 - 1, U2 - 1] > 0.5
        kept[keep] = (retest == (DIAGONAL == 1)).mean()
    assert kept[True] > kept[False] + 0.1


def test_three_interleaved_tasks_are_learnt_together():
    network = Network(network_settings(features=3, first_activation="linear"), copies=10)
    rules = np.column_stack([LEFT_WINS, np.where(U1 + U2 > 6, 1, 2), np.where(U2 > 2, 1, 2)])
    for _ in range(3):
        network.learn(np.tile([1, 2, 3], 100), U1.repeat(3), U2.repeat(3), rules.ravel())
    for task, rule in enumerate(rules.T, 1):
        assert ((network.predict(task)[:, U1 - 1, U2 - 1] > 0.5) == (rule == 1)).mean() > 0.9


def test_the_archives_slip():
    network = trained(reading="archive", variant="increased")
    before = network.first_layer
    after = carried_over(network.settings, before, initial_first_layer(network.settings, 20, 2))
    W1, b1 = before.mean[0, :6].reshape(3, 2).T, before.mean[0, 6:]
    assert list(after.mean[0, 0::2]) == [W1[0, 2], W1[1, 2], b1[0], b1[1]]
    assert list(after.precision[0, 0::2]) == list(before.precision[0, 0::2])
    assert (list(after.mean[0, 1::2]), list(after.precision[0, 1::2])) == ([0] * 4, [0.4] * 3 + [1])


def test_an_empty_batch_changes_nothing_and_a_branch_leaves_its_parent_alone():
    network = trained()
    before = network.predict(1)
    assert (network.learn(2, [], [], []) == 0.5).all()
    network.branch(seed=3).learn(2, U1, U2, LEFT_WINS)
    assert (network.predict(1) == before).all()
    assert list(network.subnetworks) == [1]


@pytest.mark.parametrize(
    "trials",
    [
        ([0], [1], [1]),
        ([1], [6], [1]),
        ([1], [1], [0]),
        ([1.5], [1], [1]),
        ([1, 2], [1, 2, 3], [1]),
    ],
)
def test_bad_trials_are_refused(trials):
    with pytest.raises(InputError):
        Network().learn(1, *trials)


EXPECTED = pd.read_csv(REFERENCE / "simulations.csv").query("source != 'published'")


def runs_of(reading, variant, runs, jobs=None):
    condition = Condition(reading, variant, simulation_settings(reading, variant))
    return simulate(load_study(), [condition], runs, 0, Workers(jobs)).runs


@pytest.mark.parametrize(("case", "rows"), list(EXPECTED.groupby(["source", "variant"])))
@pytest.mark.slow
def test_long_run_values_match_the_reference(case, rows):
    runs = runs_of(*case, int(rows["runs"].max()))
    for row in rows.itertuples():
        own = runs[runs["task1"] == row.task1]
        for name in ("task1_accuracy", "same_accuracy", "different_accuracy"):
            assert own[name].mean() == pytest.approx(getattr(row, name), abs=0.02)
        for name in ("same", "different"):
            r = own["task1_accuracy"].corr(own[f"{name}_accuracy"])
            assert r == pytest.approx(getattr(row, f"r_{name}"), abs=0.10)


def test_a_run_is_the_same_whatever_the_cores_and_the_number_of_runs():
    many = runs_of("paper", "minimal", 350, jobs=2)
    few = runs_of("paper", "minimal", 130, jobs=1)
    pd.testing.assert_frame_equal(
        few, many[many["run"] <= 130].reset_index(drop=True), check_exact=True
    )


def test_learners_find_the_subspace_of_their_map():
    learners = runs_of("paper", "minimal", 200).query("learnt == 1").groupby("task1")
    assert learners["direction"].median().to_dict() == pytest.approx(
        {"Add1": 45, "Sub1": 135}, abs=3
    )
