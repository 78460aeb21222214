"""The network with more than two actions, and with feedback on the chosen one alone."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import optimize, special

from modelling.fitting.settings import fit_settings
from modelling.learner import Draws
from modelling.learners import find_learner, shipped
from modelling.responding import respond
from modelling.sbl import batches
from modelling.sbl import equations as eq
from modelling.sbl.engine.workspace import ANSWERS, OFFERED, PAID, TRIALS
from modelling.sbl.network import Network
from modelling.trials import Trials
from study.errors import InputError
from tests.modelling.engine_calls import engine_order
from tests.modelling.predictions import typical

NAMES = sorted(name for name in shipped() if name.startswith("sbl"))
NAN = np.nan


def run(name, trials, copies=4):
    return find_learner(name).as_given(trials, Draws(copies, np.random.default_rng(1), {}), {})


def chosen_only(paid, features, rng, **fields):
    """Someone chooses at random, and sees only what their choice paid."""
    after = np.where(np.eye(paid.shape[1], dtype=bool)[:, None], paid, NAN)
    blank = Trials(features, np.full(len(paid), -1), paid * NAN, feedback_after=after, **fields)
    return blank.after(rng.integers(paid.shape[1], size=len(paid)), None)


def three_bands(count, **fields):
    rng = np.random.default_rng(0)
    features = rng.random((count, 2))
    right = (features[:, 0] * 3).astype(int)
    return chosen_only(np.eye(3)[right], features, rng, **fields), right


class SplitNoise:
    """Gives two outputs the starting points that one output gets from the same seed."""

    def __init__(self, seed, hidden):
        self.rng, self.hidden = np.random.default_rng(seed), hidden

    def standard_normal(self, shape):
        noise = self.rng.standard_normal((*shape[:2], shape[2] - self.hidden - 1))
        rest, w, b = np.split(noise, [-self.hidden - 1, -1], axis=-1)
        # Any part that the outputs share must make no difference.
        parts = rest, eq.GAIN * w + 1, 1 - eq.GAIN * w, eq.GAIN * b - 2, -eq.GAIN * b - 2
        return np.concatenate(parts, axis=-1)


@pytest.mark.parametrize("rewards", [False, True])
def test_two_softmax_outputs_learn_what_the_sigmoid_learns(rewards):
    settings, rng = {"max_steps": 12}, np.random.default_rng(0)
    one, two = Network(settings, 20, seed=3), Network(settings, 20)
    two.outputs, two._rng = 2, SplitNoise(3, hidden=4)
    for task in (1, 1, 2, 2):
        stimuli = rng.uniform(-2, 2, (25, 2))
        payoff = np.eye(2)[(stimuli.sum(axis=1) > 0) * 1]
        if rewards:
            payoff = np.where(rng.random((25, 2)) < 0.4, NAN, abs(payoff - rng.random((25, 2)) / 3))
        scores = [each.learn_payoffs(task, stimuli, payoff, rewards=rewards) for each in (one, two)]
        assert scores[1] == pytest.approx(scores[0], abs=1e-4)
        p = one.predict_stimuli(task, stimuli)
        assert two.predict_stimuli(task, stimuli) == pytest.approx(np.dstack([p, 1 - p]), abs=1e-4)
        assert two.first_layer.precision == pytest.approx(one.first_layer.precision, rel=1e-3)


def test_the_likelihood_is_equation_12_trial_by_trial_with_a_softmax_over_what_is_offered():
    rng, net = np.random.default_rng(0), eq.Architecture(1, 4, "gelu", outputs=4)
    stimuli = rng.integers(1, 3, (60, 2)).astype(float)
    offered = rng.permuted(np.tile([True, True, True, False], (60, 1)), axis=1)
    payoff = np.where(offered & (rng.random((60, 4)) < 0.5), rng.random((60, 4)), NAN)
    network = Network(options=4, copies=2)
    accuracy = network.learn_payoffs(1, stimuli, payoff, offered, rewards=True)[1]
    theta = np.append(network.first_layer.mean[1], network.subnetworks[1].mean[1])
    outputs = eq.outputs(theta[np.argsort(engine_order(net))], net, np.c_[stimuli, [6] * 60])
    v = special.softmax(np.where(offered, outputs / np.sqrt(2), -np.inf), axis=1)
    assert network.predict_stimuli(1, stimuli, offered)[1] == pytest.approx(v)
    r, v = payoff[~np.isnan(payoff)], v[~np.isnan(payoff)]
    assert np.log(accuracy) == pytest.approx(np.mean(r * np.log(v) + (1 - r) * np.log(1 - v)))


def test_shown_answers_add_the_curvature_of_the_likelihood_to_the_precision():
    rng, net = np.random.default_rng(0), eq.Architecture(1, 4, "gelu", outputs=3)
    theta, answers = rng.normal(0, 0.5, len(engine_order(net))), rng.poisson(2.0, (5, 3))
    batch = eq.Counts(rng.normal(size=(5, 3)), answers, answers, answers)
    flat = eq.Gaussian(0 * theta, 0 * theta)
    curvature = -np.diag(optimize.approx_fprime(theta, eq.gradient, 1e-7, net, batch, flat))
    # The outputs are linear in their own weights, so there the outer product is exact.
    top = eq.unpack(np.arange(len(theta)), net).w.ravel()
    found = eq.posterior_precision(0 * theta, theta, net, batch)
    assert found[top] == pytest.approx(curvature[top] * 3 / 2, rel=1e-4)


def test_an_answer_counts_once_a_reward_for_each_option_and_a_forced_option_against_all():
    payoff = np.array([[0, 1, 0], [NAN, 0, NAN], [0, NAN, NAN]])
    offered = np.array([[1, 1, 1], [0, 1, 1], [1, 0, 0]], bool)
    right, paid = (batches.lessons_of(payoff, offered, rewards, 3) for rewards in (False, True))
    assert right[..., TRIALS].tolist() == [[0, 1, 0], [0, 1, 0], [1, 0, 0]]
    assert (
        right[..., ANSWERS].tolist() == right[..., PAID].tolist() == [[0, 1, 0], [0] * 3, [0] * 3]
    )
    assert right[..., OFFERED].tolist() == [[1, 1, 1], [0, 1, 1], [1, 1, 1]]
    assert paid[0, :, TRIALS].tolist() == [1, 1, 1]
    assert not paid[..., ANSWERS].any()


@pytest.mark.parametrize("name", NAMES)
def test_three_categories_are_learnt_from_right_or_wrong_in_each_of_two_tasks(name):
    trials, right = three_bands(300, task=np.repeat([1, 2], 150))
    values = run(name, trials, 2 if "window" in name else 8)
    assert values.sum(axis=2) == pytest.approx(1)
    assert values[:, [0, 150]] == pytest.approx(1 / 3)
    for late in (slice(110, 150), slice(260, 300)):
        assert (values.mean(axis=0).argmax(axis=1) == right)[late].mean() > 0.7


def test_no_option_is_favoured_by_its_number():
    trials, turned = three_bands(51)[0], [1, 2, 0]
    first = run("sbl", trials, 200)[:, 25::5, turned]
    second = run("sbl", replace(trials, feedback=trials.feedback[:, turned]), 200)[:, 25::5]
    errors = np.sqrt((first.var(axis=0) + second.var(axis=0)) / 200)
    assert (abs(first.mean(axis=0) - second.mean(axis=0)) <= 4 * errors).all()


@pytest.mark.parametrize("count", [2, 4])
def test_rewards_are_learnt_for_items_wherever_they_stand(count):
    rng = np.random.default_rng(0)
    items = rng.permuted(np.tile(np.arange(count), (200, 1)), axis=1)[:, :2]
    paid = np.clip(100 * items / (count - 1) + rng.normal(0, 5, items.shape), 0, 100)
    trials = chosen_only(paid, np.zeros(200), rng, items=items, reward_range=(0, 100))
    left_is_better = run("sbl", trials).mean(axis=0)[150:] > 0.5
    assert (left_is_better == (items[150:, 0] > items[150:, 1])).mean() > 0.9


def test_stimuli_that_are_only_names_are_told_apart():
    rng = np.random.default_rng(0)
    names = rng.integers(6, size=200)
    trials = chosen_only(np.eye(3)[names % 3], np.zeros(200), rng, names=names)
    assert (run("sbl", trials, 8).mean(axis=0).argmax(axis=1) == names % 3)[150:].all()
    too_many = replace(trials, names=np.arange(200))
    assert "up to 128, and not 200" in shipped()["sbl"].why_unsuited([too_many])
    too_many = replace(trials, items=np.arange(600).reshape(200, 3))
    assert "up to 32, and not 600" in shipped()["sbl"].why_unsuited([too_many])


@pytest.mark.parametrize("name", ["sbl", "sbl-mixture", "sbl-spread", "sbl-window", "sbl+habit"])
def test_a_closed_loop_learns_each_batch_about_once_and_ends_where_whole_replays_do(
    name, monkeypatch
):
    def counted(network, *given):
        batches_learnt.append(1)
        return learn(network, *given)

    count = 24 if "window" in name else 160
    trials, learner = three_bands(count, task=np.repeat([1, 2], count // 2))[0], find_learner(name)
    learn, batches_learnt, played, costs = Network.learn_batch, [], [], []
    monkeypatch.setattr(Network, "learn_batch", counted)
    for each in (learner, replace(learner, source="replayed whole, as a user's own is")):
        monkeypatch.setattr("modelling.responding.check_once", lambda *_: None)
        rng = np.random.default_rng(2)
        played.append(respond(each, typical(learner), trials, fit_settings(), rng).response)
        costs.append(len(batches_learnt) - sum(costs))
    np.testing.assert_array_equal(*played)
    batches_learnt.clear()
    learner.as_given(trials, Draws(1, np.random.default_rng(2), {}), typical(learner))
    # One run makes the first guess. A habit settles a batch's choices in several passes.
    assert costs[0] <= (6 if learner.habit else 2) * len(batches_learnt) <= costs[1]


@pytest.mark.parametrize("payoff", [[[1, 0]], [[2, 0, 0]], [["a"] * 3], [[1, 0, 0]] * 2])
def test_bad_payoffs_are_refused(payoff):
    with pytest.raises(InputError, match="payoff"):
        Network(options=3).learn_payoffs(1, [[1, 2]], payoff)
