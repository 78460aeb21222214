"""Learners on stimuli that are not two counts: ALCOVE, units, and the limits."""

from itertools import permutations, product

import numpy as np
import pytest
from scipy.special import expit

from modelling.learner import Draws, suited
from modelling.learners import shipped
from modelling.trials import Trials
from study.errors import InputError

CORNERS = np.array([*product((0, 1), repeat=3)])
# Shepard, Hovland and Jenkins's (1961) six types, by the category of each corner.
TYPES = ["00001111", "00111100", "00011011", "00010111", "00011110", "01101001"]

BY_ROTE = ("configural", "q-learning", "working-memory")


def run(name, trials, **changes):
    learner = shipped()[name].on([trials])
    named = {p.name: p.typical for p in learner.all_parameters} | {"lapse": 0.0} | changes
    values = learner.trajectories(trials, Draws(2, np.random.default_rng(1), {}), named)
    return values[..., 0] if values.ndim == 3 else values  # The ratio rule takes both options'.


def continuous(count=60, features=3, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.random((count, features))
    outcome = np.where(rng.random(count) < 0.1, np.nan, x[:, 0] > 0.5)
    return x, outcome, rng.integers(0, 2, count).astype(float)


def test_the_six_types_are_all_different_problems():
    def forms(labels):
        category = dict(zip(map(tuple, CORNERS), labels, strict=True))
        return {
            "".join(str(int(category[tuple(c)]) ^ swap) for c in CORNERS[:, order] ^ flip)
            for order, flip, swap in product(permutations(range(3)), CORNERS, (0, 1))
        }

    assert [len(forms(labels)) for labels in TYPES] == [6, 6, 24, 8, 24, 2]
    assert len(set().union(*map(forms, TYPES))) == 70


def errors_by_type(blocks=50, **changes):
    """With Kruschke's (1992) parameters, over blocks of the eight stimuli."""
    rng, errors = np.random.default_rng(0), np.zeros(6)
    published = {"specificity": 6.5, "learning_rate": 0.03, "attention_rate": 0.0033}
    for _, (kind, labels) in product(range(30), enumerate(TYPES)):
        shown = np.concatenate([rng.permutation(8) for _ in range(blocks)])
        outcome = np.array([*labels], float)[shown]
        trials = Trials.from_features(CORNERS[shown], outcome)
        p = run("alcove", trials, inverse_temperature=4, **published | changes)[0]
        errors[kind] += abs(p - outcome).sum() / 30
    return errors


def test_alcove_gives_the_known_order_of_the_six_types_and_needs_attention_for_it():
    one, two, *middle, six = errors_by_type()
    assert one < two < min(middle) <= max(middle) < six
    _, two, *middle, _ = errors_by_type(attention_rate=0)
    assert two > min(middle)


def test_slow_attention_gives_type_two_no_lead_in_sixteen_blocks():
    _, two, *middle, _ = errors_by_type(16)
    assert two > min(middle)
    one, two, *middle, six = errors_by_type(16, attention_rate=0.033)
    assert one < two < min(middle) <= max(middle) < six


def test_alcove_against_numerical_descent_of_its_error():
    x, outcome, _ = continuous(25)
    trials = Trials.from_features(x, outcome, ranges=[(0, 1)] * 3)
    attention, weights, stored, expected = np.full(3, 1 / 3), np.zeros((2, 0)), x[:0], []

    def outputs(attention, stimulus):
        active = np.exp(-3 * abs(stored - stimulus) @ attention)
        return weights @ active, active

    for stimulus, y in zip(x, outcome, strict=True):
        out, _ = outputs(attention, stimulus)
        expected.append(expit(2 * (out[0] - out[1])))  # Luce's rule, with φ = 2
        if np.isnan(y):
            continue
        stored, weights = np.vstack([stored, stimulus]), np.hstack([weights, np.zeros((2, 1))])
        teacher = np.where([y == 1, y == 0], np.maximum(out, 1), np.minimum(out, -1))
        errors = [
            [
                ((teacher - outputs(attention + sign * step, stimulus)[0]) ** 2).sum() / 2
                for sign in (1, -1)
            ]
            for step in np.eye(3) * 1e-6
        ]
        weights = weights + 0.3 * np.outer(teacher - out, outputs(attention, stimulus)[1])
        attention = np.maximum(attention + 0.2 * np.diff(errors).ravel() / 2e-6, 0)
    given = {
        "learning_rate": 0.3,
        "attention_rate": 0.2,
        "specificity": 3,
        "inverse_temperature": 4,
    }
    assert run("alcove", trials, **given)[0] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("name", shipped())
def test_a_features_units_change_nothing(name):
    x, outcome, choice = continuous()
    first, second = (
        run(name, Trials.from_features(features, outcome, choice=choice))
        for features in (x, x * [80, 0.001, 1] + [10, 0, -5])
    )
    assert first == pytest.approx(second, abs=0.02 if name.startswith("sbl") else 1e-9)


@pytest.mark.parametrize(
    "name", sorted(set(shipped()) - {"chance", *BY_ROTE, "win-stay-lose-shift"})
)
@pytest.mark.parametrize("feature", [0, 3])
def test_any_one_of_four_continuous_features_is_learnt(name, feature):
    x = np.random.default_rng(0).uniform(10, 90, (250, 4))
    outcome = (x[:, feature] > 50).astype(float)
    p = run(name, Trials.from_features(x, outcome)).mean(axis=0)
    assert ((p > 0.5) == outcome)[150:].mean() > 0.7


def test_similarity_off_the_grid_is_a_sum_over_past_lessons():
    x, outcome, _ = continuous()
    x, task = np.vstack([x[:30], x[:30]]), np.arange(60) // 7 % 2
    trials = Trials.from_features(x, outcome, task=task, ranges=[(0, 1)] * 3)
    likeness = np.exp(-((4 * (x[:, None] - x)) ** 2).sum(axis=2) / (2 * 1.5**2)) * (
        task[:, None] == task
    )
    lessons, expected = np.zeros(60), []
    for t in range(60):
        expected.append(np.clip(0.5 + lessons @ likeness[t], 0, 1))
        lessons[t] = 0.4 * np.nan_to_num(outcome[t] - expected[t])
    assert run("similarity", trials, learning_rate=0.4, width=1.5)[0] == pytest.approx(expected)


@pytest.mark.parametrize("count", [40, 150])  # few stimuli go into a table, and many do not
def test_gaussian_process_off_the_grid_agrees_with_a_batch_solve(count):
    x, outcome, _ = continuous(count)
    covariance, expected = np.exp(-((4 * (x[:, None] - x)) ** 2).sum(axis=2) / 8), []
    for t in range(count):
        seen = np.flatnonzero(~np.isnan(outcome[:t]))
        noisy = covariance[np.ix_(seen, seen)] + 0.3 * np.eye(len(seen))
        expected.append(0.5 + covariance[t, seen] @ np.linalg.solve(noisy, outcome[seen] - 0.5))
    trials = Trials.from_features(x, outcome, ranges=[(0, 1)] * 3)
    assert run("gaussian-process", trials, noise=0.3, width=2)[0] == pytest.approx(
        np.clip(expected, 0, 1)
    )


@pytest.mark.parametrize(
    ("features", "skipped"),
    [
        (1, {*BY_ROTE, "subspace"}),
        (
            9,
            {
                *BY_ROTE,
                "subspace",
                "bayesian-rule",
                "hidden-rule",
                "attention",
                "graded-attention",
            },
        ),
    ],
)
def test_a_learner_whose_idea_does_not_carry_over_says_why(features, skipped):
    trials = Trials.from_features(*continuous(features=features)[:2])
    kept, notes = suited([*shipped().values()], [trials])
    assert set(shipped()) - {learner.name for learner in kept} == skipped
    assert {note.partition(" was skipped, because ")[0] for note in notes} == skipped
    for learner in kept:
        assert np.isfinite(run(learner.name, trials)).all()


@pytest.mark.parametrize(
    ("count", "features", "message"),
    [
        (10, 33, "up to 32 features"),
        (50_001, 1, "up to 50,000"),
    ],
)
def test_the_limits_are_refused(count, features, message):
    with pytest.raises(InputError, match=message):
        Trials.from_features(*continuous(count, features)[:2])
