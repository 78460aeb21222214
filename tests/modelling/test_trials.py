import pickle
from dataclasses import FrozenInstanceError, replace

import numpy as np
import pytest

from modelling.features import MOST_FEATURES, FeatureSpace
from modelling.trials import MOST_TRIALS, Trials
from study.errors import InputError


@pytest.mark.parametrize(
    ("values", "levels"),
    [
        ([0, 1], 2),
        ([10, 30, 90], 5),
        ([0, 0.33, 0.67, 1], 4),
        ([7, 7], 1),
        (range(20), 20),
        (range(21), 0),
        ([0, 0.3, 0.41, 1], 0),
        ([0, 1e-300, 1], 0),
    ],
)
def test_a_features_levels_are_counted_only_if_evenly_spaced(values, levels):
    assert FeatureSpace.of(list(values)).levels == (levels,)


def test_two_features_with_the_same_levels_are_a_grid_in_any_units():
    trials = Trials.from_features([[10, -1], [50, 1], [90, 0]], [1, 0, np.nan])
    assert (trials.u1.tolist(), trials.u2.tolist(), trials.levels) == ([1, 2, 3], [1, 3, 2], 3)
    assert (trials.task.tolist(), len(trials)) == ([1] * 3, 3)
    assert trials.features[1].tolist() == [50, 1]


def test_stated_ranges_set_the_scale():
    trials = Trials.from_features([[25.0], [51.0], [25.0]], [1, 0, 1], ranges=[(0, 100)])
    assert trials.scaled[:, 0] == pytest.approx([2, 3.04, 2])
    assert (trials.stimulus.tolist(), trials.levels) == ([0, 1, 0], 0)


def test_everything_survives_a_change_and_a_journey_to_a_worker():
    given = {"choice": [1, np.nan], "rt": [0.5, 1], "phase": ["a", "b"], "task": [4, 2]}
    trials = Trials.from_features([[1, 2, 3], [4, 5, 6]], [1, 0], **given)
    assert trials.outcome.tolist() == [1, 0]
    changed = pickle.loads(pickle.dumps(trials.replacing(feedback=np.eye(2)[[1, 1]])))
    for name, expected in (given | {"outcome": [0, 0], "features": trials.features}).items():
        np.testing.assert_array_equal(getattr(changed, name), expected)
    on_grid = Trials.from_features([[1, 1], [2, 2]], [1, 0])
    assert on_grid.stimulus.tolist() == [0, 3]
    assert replace(on_grid, features=[[2, 1], [2, 2]]).stimulus.tolist() == [2, 3]
    with pytest.raises(FrozenInstanceError):
        on_grid.task = np.zeros(2)


def test_what_has_no_meaning_for_the_options_is_refused():
    with pytest.raises(InputError, match="0 to 2, or -1"):
        Trials([1, 2], [0, 3], np.eye(3)[:2])
    with pytest.raises(InputError, match="one column an option"):
        Trials([1, 2], [0, 1], [1, 0])
    with pytest.raises(InputError, match=r"Use trials\.response"):
        _ = Trials([1, 2], [0, 2], np.eye(3)[:2]).choice


@pytest.mark.parametrize(
    ("features", "options", "message"),
    [
        (np.ones((2, MOST_FEATURES + 1)), {}, "up to 32 features"),
        (np.ones(MOST_TRIALS + 1), {}, "up to 50,000 trials"),
        ([1, np.nan], {}, "needs a number"),
        ([1, 9], {"ranges": [(0, 5)]}, "outside its stated range"),
        ([1, 2], {"choice": [1, 2]}, "0 for option 2"),
        ([1, 2], {"task": [1]}, "one task for each"),
    ],
)
def test_bad_or_oversized_trials_are_refused(features, options, message):
    with pytest.raises(InputError, match=message):
        Trials.from_features(features, np.ones(len(features)), **options)
