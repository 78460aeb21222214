import pickle
from itertools import product

import numpy as np
import pytest
from scipy.special import expit

from modelling.learner import Draws
from modelling.learners import sbl_window, shipped
from modelling.sbl.network import Network
from tests.modelling.predictions import altered, on_grid

NAMES = sorted(shipped())
LEARNING = [name for name in NAMES if shipped()[name].learns]
IN_BATCHES = ["sbl", "sbl-increased", "sbl-reduced-precision", "sbl-loosening"]
IN_BATCHES += ["sbl-mixture", "sbl-spread"]
TRANSFERRING = ["subspace", *(name for name in NAMES if name.startswith("sbl"))]
UNTIMED = sorted({*NAMES} - {"working-memory"})  # Its memory fades, and fills, on every trial.
NAN = np.nan
SUM, DIFFERENCE = 1, -1


def random_trials(task, levels=5, seed=0, missed=0.1):
    rng, task = np.random.default_rng(seed), np.array(task, dtype=np.int64)
    u1, u2 = rng.integers(1, levels + 1, (2, len(task)))
    outcome = ((u1 > u2) ^ (rng.random(len(task)) < 0.15)).astype(float)
    outcome[rng.random(len(task)) < missed] = NAN
    return on_grid(task, u1, u2, outcome, levels)


def listed(*rows):
    """From rows of task, u1, u2 and outcome."""
    *counts, outcome = np.array(rows, dtype=float).T.copy()
    return on_grid(*(each.astype(np.int64) for each in counts), outcome, 5)


def columns(trials):
    return trials.task, trials.u1, trials.u2, trials.outcome


def only(trials, kept):
    return on_grid(*(each[kept] for each in columns(trials)), trials.levels)


def run(name, trials, copies=2, **changes):
    learner = shipped()[name]
    parameters = {p.name: p.typical for p in learner.parameters} | changes
    values = learner.trajectories(trials, Draws(copies, np.random.default_rng(1), {}), parameters)
    return values[..., 0] if values.ndim == 3 else values  # The ratio rule takes both options'.


def two_tasks(first, second, seed):
    """A band in one projection (SUM or DIFFERENCE), then a threshold in another."""
    trials = random_trials([1] * 250 + [2] * 250, seed=seed)
    feature = trials.u1 - 3 + np.where(trials.task == 1, first, second) * (trials.u2 - 3)
    outcome = np.where(trials.task == 1, abs(feature) <= 1, feature > 0)
    return altered(trials, outcome=outcome.astype(float))


def accuracy(values, trials, scored):
    return np.where(trials.outcome == 1, values, 1 - values)[:, scored].mean()


@pytest.mark.parametrize("name", NAMES)
def test_a_learner_can_be_fitted_and_sent_to_a_worker(name):
    learner = pickle.loads(pickle.dumps(shipped()[name]))
    for parameter in learner.parameters:
        assert parameter.low < parameter.typical < parameter.high
        assert parameter.name.isidentifier()
        assert parameter.name not in ("bias", "inverse_temperature")


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("now", [0, 24, 25, 40, 59, 60, 85, 110])
def test_no_learner_sees_the_future(name, now):
    trials = random_trials([1] * 60 + [2] * 60, missed=0)
    other = random_trials([1] * 30 + [3, 2, 1] * 30, seed=5)
    later = np.arange(120) > now
    mixed = [np.where(later, b, a) for a, b in zip(columns(trials), columns(other), strict=True)]
    mixed[-1][now] = 1 - trials.outcome[now]
    changed = on_grid(*mixed)
    expected = run(name, trials)[:, ~later]
    np.testing.assert_array_equal(run(name, changed)[:, ~later], expected)
    np.testing.assert_array_equal(run(name, only(trials, ~later)), expected)


@pytest.mark.parametrize("name", NAMES)
def test_with_no_feedback_every_value_is_a_half(name):
    np.testing.assert_allclose(run(name, random_trials([1] * 40 + [2] * 40, missed=1)), 0.5)


@pytest.mark.parametrize("name", UNTIMED)
def test_the_stimulus_of_a_trial_with_no_feedback_teaches_nothing(name):
    trials = random_trials([1] * 60 + [2] * 60, missed=0.3)
    seen = ~np.isnan(trials.outcome)
    changed = altered(trials, u1=np.where(seen, trials.u1, trials.u1 % 5 + 1))
    np.testing.assert_array_equal(run(name, changed)[:, seen], run(name, trials)[:, seen])


@pytest.mark.parametrize("name", sorted(set(UNTIMED) - set(IN_BATCHES)))
@pytest.mark.slow
def test_a_trial_with_no_feedback_might_as_well_not_have_happened(name):
    trials = random_trials([1] * 60 + [2] * 60, missed=0.3)
    seen = ~np.isnan(trials.outcome)
    # Sums over fewer stimuli are grouped otherwise, which can change the last bit.
    np.testing.assert_allclose(run(name, only(trials, seen)), run(name, trials)[:, seen], 1e-14)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("levels", [2, 5, 20])
def test_values_are_probabilities_at_the_corners_of_the_bounds(name, levels):
    learner = shipped()[name]
    long = 1 if learner.stochastic or levels == 20 else 60
    trials = random_trials([7] * 30 * long + [2, 7, 40] * 20 + [7] * 30, levels)
    always = altered(trials, outcome=np.ones(len(trials.task)))
    for corner in product(*((p.low, p.high) for p in learner.parameters)):
        parameters = {p.name: float(x) for p, x in zip(learner.parameters, corner, strict=True)}
        for shown in (trials, always):
            values = run(name, shown, **parameters)
            assert ((values >= 0) & (values <= 1)).all()


@pytest.mark.parametrize("name", LEARNING)
@pytest.mark.parametrize("levels", [2, 7])
def test_interleaved_tasks_with_opposite_outcomes_are_both_learnt(name, levels):
    trials = random_trials([3, 8] * 100, levels)
    trials = altered(trials, outcome=(trials.task == 3).astype(float))
    values = run(name, trials, reliability=0.5)  # `bayesian-rule` is typically too slow for this.
    for task in (3, 8):
        late = (trials.task == task) & (np.arange(200) >= 150)
        assert accuracy(values, trials, late) > 0.55


@pytest.mark.parametrize("name", LEARNING)
def test_only_the_network_and_subspace_carry_anything_between_tasks(name):
    trials = random_trials([1] * 40 + [2, 1] * 40 + [2] * 20)
    second = trials.task == 2
    changed = altered(trials, outcome=np.where(second, trials.outcome, trials.u1 > 2))
    is_same = np.array_equal(run(name, changed)[:, second], run(name, trials)[:, second])
    assert is_same == (name not in TRANSFERRING)


def test_win_stay_lose_shift_by_hand():
    trials = listed((1, 1, 1, 1), (1, 2, 5, NAN), (2, 1, 1, 0), (1, 3, 3, 0), (1, 1, 1, 1))
    assert run("win-stay-lose-shift", trials)[0].tolist() == [0.5, 1, 0.5, 1, 0]


def test_configural_by_hand():
    trials = listed((1, 1, 2, 1), (1, 2, 1, 0), (1, 1, 2, 0), (1, 1, 2, 1), (1, 2, 1, 1))
    values = run("configural", trials, learning_rate=0.4)[0]
    assert values == pytest.approx([0.5, 0.5, 0.7, 0.42, 0.3])


def test_elemental_by_hand():
    trials = listed((1, 1, 2, 1), (1, 2, 1, NAN), (1, 1, 3, 0), (1, 1, 2, 1))
    values = run("elemental", trials, learning_rate=0.4)[0]
    assert values == pytest.approx([0.5, 0.5, expit(0.2), expit(0.4 - 0.4 * expit(0.2))])


def test_similarity_by_hand():
    trials = listed((1, 1, 1, 1), (1, 2, 3, 0), (1, 1, 1, 1))
    likeness = np.exp(-5 / 8)  # a squared distance of 1 + 4, at a width of 2
    second = 0.5 + 0.2 * likeness
    values = run("similarity", trials, learning_rate=0.4, width=2)[0]
    assert values == pytest.approx([0.5, second, 0.7 - 0.4 * second * likeness])


def test_gaussian_process_agrees_with_a_batch_solve():
    trials = random_trials([1] * 80, levels=6, missed=0)
    points = np.column_stack([trials.u1, trials.u2])
    covariance = np.exp(-((points[:, None] - points) ** 2).sum(axis=2) / (2 * 1.5**2))
    expected = [
        covariance[t, :t]
        @ np.linalg.solve(covariance[:t, :t] + 0.3 * np.eye(t), trials.outcome[:t] - 0.5)
        for t in range(80)
    ]
    values = run("gaussian-process", trials, noise=0.3, width=1.5)[0]
    assert values == pytest.approx(np.clip(0.5 + np.array(expected), 0, 1))


def test_bayesian_rule_agrees_with_a_sum_over_every_rule_and_last_change():
    trials, reliability, hazard = random_trials([1] * 12, levels=3, missed=0), 0.7, 0.1
    grid = list(product((1, 2, 3), repeat=2))
    says, prior = [], []
    for a, b in ((1, 1), (1, -1), (1, 0), (0, 1)):
        feature = [a * u1 + b * u2 for u1, u2 in grid]
        ranges = {
            tuple((low <= x <= high) == inside for x in feature)
            for low, high, inside in product(feature, feature, (True, False))
        }
        rules = [rule for rule in ranges if len(set(rule)) == 2]
        says += [[rule[s] for s in trials.stimulus] for rule in rules]
        prior += [1 / 4 / len(rules)] * len(rules)
    says, prior = np.array(says), np.array(prior)
    likelihood = np.where(says == trials.outcome, 1 + reliability, 1 - reliability) / 2

    evidence, expected = [], []  # evidence[t] is the probability of the outcomes before trial t
    for t in range(12):
        joint = prior * likelihood[:, :t].prod(axis=1) * (1 - hazard) ** t
        for change in range(1, t + 1):
            since = likelihood[:, change:t].prod(axis=1) * (1 - hazard) ** (t - change)
            before = evidence[change] if change < t else joint.sum() / (1 - hazard)
            joint = joint + before * hazard * prior * since
        evidence.append(joint.sum())
        expected.append(joint @ says[:, t] / joint.sum())
    values = run("bayesian-rule", trials, reliability=reliability, hazard=hazard)[0]
    assert values == pytest.approx(expected)


def test_subspace_agrees_with_its_equations_as_sums_over_past_trials():
    trials = random_trials([1] * 40 + [2, 1] * 20, missed=0)
    u1, u2 = trials.u1[:, None], trials.u2[:, None]
    views = [(u1 + u2) / 1.5, (u1 - u2) / 1.5, u1 / 1.5, u2 / 1.5, np.hstack([u1, u2]) / 2.5]
    likeness = np.array([np.exp(-((x[:, None] - x) ** 2).sum(axis=2) / 2) for x in views])
    likeness *= trials.task[:, None] == trials.task
    errors, lessons, expected = np.zeros((5, 80)), np.zeros((5, 80)), []
    for t in range(80):
        belief = np.array([0.35, 0.35, 0.1, 0.1, 0.1])
        belief *= np.exp(-(errors**2).sum(axis=1) / 2)
        belief /= belief.sum()
        each = np.clip(0.5 + (lessons * likeness[:, t]).sum(axis=1), 0, 1)
        expected.append(belief @ each)
        errors[:, t] = trials.outcome[t] - each
        lessons[:, t] = 0.6 * belief * errors[:, t]
    values = run("subspace", trials, learning_rate=0.6, relational_prior=0.7)[0]
    assert values == pytest.approx(expected)


@pytest.mark.parametrize("name", ["subspace", "sbl-window"])
@pytest.mark.parametrize("second", [SUM, DIFFERENCE])
def test_a_second_task_is_easier_in_the_same_subspace(name, second):
    same, different = (two_tasks(first, second, seed=2) for first in (second, -second))
    changes = {"learning_rate": 0.3} if name == "subspace" else {}
    scores = [accuracy(run(name, t, 4, **changes), t, slice(250, 300)) for t in (same, different)]
    assert scores[0] > scores[1] + 0.1


def test_loosening_leaves_the_first_task_alone_and_recovers_from_the_wrong_subspace():
    trials = two_tasks(SUM, DIFFERENCE, seed=3)
    tight, loose = run("sbl", trials, 16), run("sbl-loosening", trials, 16)
    np.testing.assert_array_equal(loose[:, :275], tight[:, :275])
    late = slice(400, 500)
    assert accuracy(loose, trials, late) > accuracy(tight, trials, late) + 0.05


def test_loosening_moves_only_the_chosen_copies_towards_the_initial_precision():
    network, trials = Network(copies=3), random_trials([1] * 50, missed=0)
    initial = network.first_layer.precision[0]
    network.learn(1, trials.u1, trials.u2, 2 - trials.outcome)
    learnt = network.first_layer.precision
    network.loosen(np.array([0, 0.5, 1]))
    expected = [learnt[0], np.sqrt(learnt[1] * initial), initial]
    np.testing.assert_allclose(network.first_layer.precision, expected)


def test_the_window_learns_from_one_trial_and_forgets_what_has_left_it():
    window = sbl_window.WINDOW
    trials = random_trials([1] * (4 * window + 20))
    flipped = np.arange(len(trials.task)) >= 3 * window
    trials = altered(trials, outcome=((trials.u1 > 2) ^ flipped).astype(float))
    values = run("sbl-window", trials, 8)
    assert (values[:, 1] != 0.5).all()
    assert accuracy(values, trials, slice(-20, None)) > 0.8
