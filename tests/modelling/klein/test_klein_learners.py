from collections import Counter
from copy import deepcopy

import numpy as np
import pytest
from scipy.special import expit

from modelling.klein.backpropagation import respond
from modelling.klein.backpropagation import train as descend
from modelling.klein.learners import KLEIN_LEARNERS, new_learner
from modelling.klein.probing import QUESTIONS, begin_instance, score, train
from modelling.klein.settings import klein_settings
from study.errors import InputError
from tests.modelling.klein.tables import CYCLIC, KLEIN

HEBBIAN = KLEIN_LEARNERS[2:-1]


def experienced(name, seed, earlier=KLEIN, later=KLEIN, changes=()):
    """A learner built for the Klein group, at the start of its second instance."""
    rng = np.random.default_rng(seed)
    learner = new_learner(name, KLEIN, rng, klein_settings(changes))
    assert train(learner, begin_instance(learner, earlier, "earlier", rng), rng, 6)
    return learner, begin_instance(learner, later, "new", rng), rng


@pytest.mark.parametrize("name", KLEIN_LEARNERS)
def test_asking_neither_reads_the_answer_nor_teaches(name):
    learner, items, rng = experienced(name, 1)
    unasked = deepcopy(learner)
    for item in [items[n] for n in np.random.default_rng(2).permutation(8)]:
        state = rng.bit_generator.state
        for asked in QUESTIONS:
            probabilities = learner.probabilities(item, asked)
            assert set(probabilities) == {getattr(each, asked) for each in items}
            assert sum(probabilities.values()) == pytest.approx(1)
            assert learner.probabilities(item._replace(**{asked: "?"}), asked) == probabilities
        assert rng.bit_generator.state == state
        learner.learn(item)
        unasked.learn(item)
    assert all(
        learner.probabilities(item, "end") == unasked.probabilities(item, "end") for item in items
    )


@pytest.mark.parametrize("name", HEBBIAN)
def test_a_network_starts_with_no_table_and_shares_ties(name):
    rng = np.random.default_rng(3)
    learner = new_learner(name, KLEIN, rng)
    items = begin_instance(learner, KLEIN, "first", rng)
    assert all(set(learner.probabilities(item, "end").values()) == {0.25} for item in items)


@pytest.mark.parametrize("name", HEBBIAN)
def test_the_core_is_whatever_the_first_instance_taught(name):
    learner, items, rng = experienced(name, 4, earlier=CYCLIC, later=CYCLIC)
    assert train(learner, items[:7], rng, 6)
    assert score(learner, items[7], "end") == 1


def test_a_core_learnt_from_another_group_misleads():
    learner, items, rng = experienced("tensor", 5, earlier=CYCLIC, later=KLEIN)
    assert not train(learner, items, rng, 6)


@pytest.mark.parametrize("name", KLEIN_LEARNERS[:-1])
def test_guesses_favour_no_place_in_the_list(name):
    picks = Counter()
    learner, _, rng = experienced(name, 6)
    for _ in range(400):
        probabilities = learner.probabilities(begin_instance(learner, KLEIN, "new", rng)[0], "end")
        picks.update(dict(enumerate(probabilities.values())))
    assert all(65 < picks[place] < 135 for place in range(4))  # 100, within 4 standard errors


def test_only_normalisation_aligns_the_string_that_was_never_shown():
    right = Counter()
    for name in ("bidirectional", "non-local"):
        for seed in range(200):
            learner, items, rng = experienced(name, seed)
            a_to_b, a_to_d, c_to_d, d_to_c = items[0], items[4], items[2], items[3]
            assert train(learner, [a_to_b, a_to_d], rng, 6)
            right[name] += score(learner, c_to_d, "end") + score(learner, d_to_c, "end")
    assert right["non-local"] == 400
    assert 65 < right["bidirectional"] < 135  # a guess among four


def test_the_bidirectional_network_leaves_unshown_weights_alone():
    learner, items, _ = experienced("bidirectional", 7)
    before = learner.weights[0].copy()
    for _ in range(5):
        learner.learn(items[0])
    assert np.count_nonzero(learner.weights[0] != before) == 2


@pytest.mark.parametrize("name", KLEIN_LEARNERS[:5])
def test_a_one_way_network_guesses_at_reverse_questions(name):
    learner, items, rng = experienced(name, 8)
    train(learner, items, rng, 6)
    assert {score(learner, item, "operator") for item in items} == {0.5}
    assert {score(learner, item, "start") for item in items} == {0.25}


@pytest.mark.parametrize("frozen", [True, False])
def test_weight_sharing_carries_its_core_and_nothing_else(frozen):
    learner, _, rng = experienced("weight-sharing", 9, changes=[f"freeze_core={frozen}"])
    before = deepcopy(learner.layers)
    items = begin_instance(learner, KLEIN, "third", rng)
    kept = [np.array_equal(*pair) for pair in zip(before, learner.layers, strict=True)]
    assert kept == [False, True, False]
    assert [layer.shape for layer in before] == [(3, 7), (2, 4), (4, 3)]
    train(learner, items, rng, 1)
    assert np.array_equal(before[1], learner.layers[1]) == frozen


@pytest.mark.parametrize("gaussian", [False, True])
def test_one_epoch_descends_the_numerical_gradient(gaussian):
    rng = np.random.default_rng(10)
    layers = tuple(rng.normal(size=shape) for shape in [(3, 7), (2, 4), (4, 3)])
    seen = np.array([[0, 0, 1], [2, 1, 3], [3, 0, 2]])

    def outputs(start, shape):
        activity = np.concatenate([np.eye(4)[start], np.eye(2)[shape]])
        for depth, layer in enumerate(layers):
            net = layer @ np.append(activity, 1)
            activity = [0, net, np.exp(-(net**2))][depth] if gaussian and depth else expit(net)
        return activity

    def error():
        y, t = np.array([outputs(s, o) for s, o, _ in seen]), np.eye(4)[seen[:, 2]]
        if gaussian:
            return ((y - t) ** 2 - t * np.log(y)).sum() / 2
        return -np.log(abs(1 - t - y)).sum()

    assert respond(layers, 2, 1, gaussian) == pytest.approx(outputs(2, 1))
    stepped = deepcopy(layers)
    descend(stepped, seen, True, 1.0, 0.9, 0.999, 1, gaussian)
    for layer, after in zip(layers, stepped, strict=True):
        for index in np.ndindex(layer.shape):
            weight, here = layer[index], error()
            layer[index] += 1e-7
            slope = (error() - here) / 1e-7
            layer[index] = weight
            assert weight - after[index] == pytest.approx(slope, abs=1e-5)


def test_mistakes_are_named():
    with pytest.raises(InputError, match="Did you mean non-local"):
        new_learner("nonlocal", KLEIN, np.random.default_rng(0))
    with pytest.raises(InputError, match="Did you mean normalise"):
        klein_settings(["normalize=false"])
    with pytest.raises(InputError, match="margin must exceed initial_weight"):
        klein_settings(["margin=0.01"])
