"""The network as a learner, on stimuli that are no grid."""

import tracemalloc

import numpy as np
import pytest

from modelling.learner import Draws, Trials
from modelling.learners import shipped

NAMES = sorted(name for name in shipped() if name.startswith("sbl"))


def run(name, trials, copies=2, **network):
    return shipped()[name].trajectories(
        trials, Draws(copies, np.random.default_rng(1), network), {}
    )


def never_repeating(count, dimensions, seed=0):
    features = np.random.default_rng(seed).random((count, dimensions))
    return features, (features[:, 0] > 0.5).astype(float)


def accuracy(values, outcome):
    return ((values > 0.5) == outcome).mean()


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("dimensions", [1, 2, 6])
def test_a_rule_is_learnt_from_stimuli_that_never_repeat_and_kept_without_feedback(
    name, dimensions
):
    features, outcome = never_repeating(160, dimensions)
    shown = np.where(np.arange(160) < 100, outcome, np.nan)
    values = run(name, Trials.from_features(features, shown), 2 if "window" in name else 16)
    assert accuracy(values[:, 100:], outcome[100:]) > 0.75


@pytest.mark.parametrize("name", NAMES)
def test_the_units_of_a_feature_do_not_matter(name):
    rng = np.random.default_rng(0)
    features, outcome = rng.integers(0, [2, 3, 7], (60, 3)), rng.integers(2, size=60)
    recoded = features * [80, 0.001, 1e6] + [10, -5, 0]
    first, second = (run(name, Trials.from_features(x, outcome)) for x in (features, recoded))
    np.testing.assert_array_equal(first, second)


def test_the_direction_of_a_feature_does_not_matter_on_average():
    features, _ = never_repeating(75, 3)
    outcome = (features.sum(axis=1) > 1.2).astype(float)
    first, second = (
        run("sbl", Trials.from_features(features * signs, outcome), 400)
        for signs in ([1, 1, 1], [1, -1, 1])
    )
    errors = np.sqrt((first.var(axis=0) + second.var(axis=0)) / 400)
    assert (abs(first.mean(axis=0) - second.mean(axis=0)) <= 4 * errors).all()


@pytest.mark.parametrize("name", NAMES)
def test_later_trials_change_no_earlier_value(name):
    (features, outcome), (other, _) = never_repeating(80, 3), never_repeating(80, 3, seed=1)
    given = {"task": [5] * 30 + [2, 5] * 25, "ranges": [(0, 1)] * 3}
    before = run(name, Trials.from_features(features, outcome, **given))
    features[57:], outcome[56:] = other[57:], 1 - outcome[56:]
    after = run(name, Trials.from_features(features, outcome, **given))
    np.testing.assert_array_equal(before[:, :57], after[:, :57])


def test_memory_grows_in_step_with_the_trials():
    peaks = []
    for count in (50, 500, 2000):  # The first loads the engine.
        trials = Trials.from_features(*never_repeating(count, 4))
        tracemalloc.start()
        run("sbl", trials, 4)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 4.5 * peaks[1]
