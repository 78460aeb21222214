"""Against reference/network.json. The tolerances are those that come with that file."""

import json
from pathlib import Path

import numpy as np
import pytest

from modelling.sbl import equations as eq
from tests.modelling.engine_calls import counts, engine_fit

CASES = json.loads(
    (Path(__file__).parents[1] / "reference" / "network.json").read_text(encoding="utf-8")
)
every_case = pytest.mark.parametrize("case", CASES, ids=[case["name"] for case in CASES])
FITTED = [case for case in CASES if case.get("fit_from_theta")]


def problem(case):
    net = eq.Architecture(case["features"], 4, {"cos": "cosine"}.get(*[case["activation"]] * 2))
    option1 = (np.array(case["choice"]) == 1) == (np.array(case["reward"]) == 1)
    prior = eq.Gaussian(np.array(case["prior_mean"], float), np.array(case["prior_precision"]))
    return np.array(case["theta"]), net, counts(case["u1"], case["u2"], option1), prior


def assert_derivative_agrees(ours, expected, case):
    # The reference rounds a constant in GELU's derivative to four places.
    share = 5e-4 if case["activation"] == "gelu" else 1e-6
    assert ours == pytest.approx(expected, abs=share * np.abs(expected).max())


def precision_at(theta, net, batch, prior):
    return eq.posterior_precision(prior.precision, theta, net, batch)


@every_case
def test_equations_at_theta(case):
    theta, net, batch, prior = problem(case)
    expected = case["at_theta"]
    inputs = np.column_stack([case["u1"], case["u2"], np.full(len(case["u1"]), 6)])
    value = eq.value(theta, net, inputs)
    of_choice = np.where(np.array(case["choice"]) == 1, value, 1 - value)
    assert of_choice == pytest.approx(expected["value_of_choice"], abs=1e-6)
    assert eq.log_likelihood(theta, net, batch) == pytest.approx(
        expected["log_likelihood"], abs=1e-6
    )
    assert eq.log_joint(theta, net, batch, prior) == pytest.approx(expected["log_joint"], abs=1e-6)
    assert eq.accuracy(theta, net, batch) == pytest.approx(expected["accuracy"], abs=1e-6)
    assert_derivative_agrees(eq.gradient(theta, net, batch, prior), expected["gradient"], case)
    assert_derivative_agrees(precision_at(theta, net, batch, prior), expected["precision"], case)


@every_case
def test_engine_at_theta(case):
    theta, net, batch, prior = problem(case)
    _, precision, accuracy = engine_fit(theta, net, batch, prior, max_steps=0)
    log_likelihood = np.log(accuracy) * batch.trials.sum()
    assert log_likelihood == pytest.approx(case["at_theta"]["log_likelihood"], abs=1e-6)
    assert_derivative_agrees(precision, case["at_theta"]["precision"], case)
    moved = engine_fit(theta, net, batch, prior, max_steps=1)[0] - theta
    gradient = np.array(case["at_theta"]["gradient"])
    as_gradient = moved / np.linalg.norm(moved) * np.linalg.norm(gradient)
    assert_derivative_agrees(as_gradient, gradient, case)


@pytest.mark.parametrize("version", ["equations", "engine"])
@pytest.mark.parametrize("case", FITTED, ids=[case["name"] for case in FITTED])
def test_a_whole_fit(case, version):
    theta, net, batch, prior = problem(case)
    if version == "engine":
        mean, precision, accuracy = engine_fit(theta, net, batch, prior)
    else:
        mean = eq.climb(theta, net, batch, prior)
        precision, accuracy = precision_at(mean, net, batch, prior), eq.accuracy(mean, net, batch)
    expected = case["fit_from_theta"]
    assert accuracy == pytest.approx(expected["accuracy"], abs=0.002)
    assert mean == pytest.approx(expected["mean"], abs=0.01)
    assert precision == pytest.approx(expected["precision"], rel=0.02)
    assert eq.log_joint(mean, net, batch, prior) == pytest.approx(expected["log_joint"], abs=0.05)


@every_case
def test_gradient_against_finite_differences(case):
    theta, *rest = problem(case)
    nudges = np.eye(len(theta)) * 1e-6
    slopes = [
        (eq.log_joint(theta + h, *rest) - eq.log_joint(theta - h, *rest)) / 2e-6 for h in nudges
    ]
    assert eq.gradient(theta, *rest) == pytest.approx(slopes, rel=1e-5, abs=1e-5)
