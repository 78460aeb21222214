"""`gcm`, `prototype` and `sustain`, against their equations and what they are known for."""

from itertools import product

import numpy as np
import pytest
from scipy.special import softmax

from modelling.fitting.participant import fit_participant, jobs_for
from modelling.fitting.settings import fit_settings
from modelling.learner import Draws
from modelling.learners import find_learner, gcm, sustain
from modelling.responding import respond
from modelling.trials import Trials
from tests.modelling.predictions import typical

NAN = np.nan
CORNERS = np.array([*product((0, 1), repeat=3)])
SHEPARD = ["00001111", "00111100", "00011011", "00010111", "00011110", "01101001"]


def chances(name, trials, **changes):
    learner = find_learner(name).on([trials])
    named = typical(learner) | {"lapse": 0.0} | changes
    values = learner.trajectories(trials, Draws(1, np.random.default_rng(0), {}), named)[0]
    rule = learner.rule.for_trials(trials)
    return rule.probabilities(values, trials, **learner.rule_settings(trials, named))


def categories(options, feedback="answer", count=120):
    """Two interleaved tasks on 30 stimuli, and the category on each trial where it is known."""
    rng = np.random.default_rng(options)
    x = rng.random((30, 3))[rng.integers(30, size=count)]
    right = (x[:, 0] * options + (rng.random(count) < 0.2)).astype(int) % options
    paid, chosen = np.eye(options)[right], rng.integers(options, size=count)
    paid[rng.random(count) < 0.1] = NAN
    known = paid.copy()
    if feedback == "right-or-wrong":
        paid[np.arange(options) != chosen[:, None]] = NAN
        known[chosen != right] = paid[chosen != right]
    trials = Trials(x, chosen, paid, task=rng.choice([3, 7], count))
    return trials, trials.space.shares(x), known


def earlier(trials, t, taught):
    return [s for s in range(t) if trials.task[s] == trials.task[t] and taught[s]]


ATTENTION = {"attention_task3_u2": 2, "attention_task3_u3": 0.5, "attention_task7_u3": 4}
WEIGHTS = {3: np.array([1, 2, 0.5]) / 3.5, 7: np.array([1, 1, 4]) / 6}


@pytest.mark.parametrize(("options", "metric"), [(2, 1), (3, 2), (4, 1.4)])
def test_gcm_is_the_ratio_of_summed_similarities(options, metric):
    (trials, x, known), expected = categories(options), []
    for t in range(len(trials)):
        past = earlier(trials, t, ~np.isnan(known[:, 0]))
        apart = (abs(x[past] - x[t]) ** metric @ WEIGHTS[trials.task[t]]) ** (1 / metric)
        summed = (0.9 ** np.arange(len(past))[::-1] * np.exp(-5 * apart)) @ known[past]
        evidence = (summed + 0.3 / options) ** 2.5 * np.exp(0.4 * (np.arange(options) == 0))
        expected.append(evidence / evidence.sum())
    settings = {"sensitivity": 5, "background": 0.3, "inverse_temperature": 2.5, "bias": 0.4}
    found = chances(f"gcm+forgetting=0.1+metric={metric}", trials, **settings, **ATTENTION)
    assert found == pytest.approx(np.array(expected))


def test_gcm_averages_the_rewards_of_each_item_and_keeps_only_the_latest_stimuli(monkeypatch):
    monkeypatch.setattr(gcm, "MOST_STIMULI", 10)
    rng = np.random.default_rng(0)
    x, items = np.append([0, 1], rng.random(58)), rng.permuted(np.tile([0, 1, 2], (60, 1)), axis=1)
    paid = np.where([True, False], rng.uniform(-5, 5, (60, 2)), NAN)
    trials = Trials(x, [0] * 60, paid, items=items[:, :2], reward_range=(-5, 5))
    found = gcm.values(trials, sensitivity=3, background=0.4)
    for t, place in product(range(60), range(2)):
        past = [s for s in range(max(t - 10, 0), t) if items[s, 0] == items[t, place]]
        alike = np.exp(-3 * abs(x[past] - x[t]))
        expected = (alike @ (paid[past, 0] + 5) / 10 + 0.2) / (alike.sum() + 0.4)
        assert found[t, place] == pytest.approx(expected)


@pytest.mark.parametrize(("options", "feedback"), [(2, "answer"), (4, "right-or-wrong")])
def test_prototype_compares_a_stimulus_with_each_categorys_mean(options, feedback):
    (trials, x, known), expected = categories(options, feedback), []
    for t in range(len(trials)):
        past = earlier(trials, t, (known == 1).any(axis=1))
        members = known[past].T * 0.95 ** np.arange(len(past))[::-1]
        counts = members.sum(axis=1) + 2
        means = (members @ x[past] + 2 * 0.5) / counts[:, None]
        alike = counts * np.exp(-9 * abs(means - x[t]) @ WEIGHTS[trials.task[t]])
        expected.append(alike / alike.sum())
    found = chances("prototype+forgetting=0.05", trials, sensitivity=9, background=2, **ATTENTION)
    assert found == pytest.approx(np.array(expected))


def plain_sustain(x, known, most, focus, competition, learning_rate):
    def winner(stimulus):
        apart = abs(np.array([place for place, _ in clusters]) - stimulus)
        active = np.exp(-tuning * apart) @ tuning**focus / (tuning**focus).sum()
        out = active.max() ** (competition + 1) / (active**competition).sum()
        return *clusters[np.flatnonzero(active == active.max())[-1]], out

    clusters, tuning = [], np.ones(x.shape[1])
    for stimulus, target in zip(x, known, strict=True):
        output = np.zeros(len(target))
        if clusters:
            place, w, out = winner(stimulus)
            output = w * out
        yield output
        if np.isnan(target).all():
            continue
        if not clusters or (target[output == output.max()] == 0).all():
            clusters = [*clusters, (stimulus.copy(), 0 * output)][-most:]
            place, w, out = winner(stimulus)
        teacher = np.where(target == 1, np.maximum(w * out, 1), np.minimum(w * out, 0))
        w += learning_rate * (teacher - w * out) * out * ~np.isnan(target)
        apart = abs(stimulus - place)
        tuning += learning_rate * np.exp(-tuning * apart) * (1 - tuning * apart)
        place += learning_rate * (stimulus - place)


@pytest.mark.parametrize(
    ("options", "feedback", "most"),
    [(2, "answer", 99), (3, "answer", 5), (4, "right-or-wrong", 99)],
)
def test_sustain_follows_its_equations(options, feedback, most, monkeypatch):
    monkeypatch.setattr(sustain, "MOST_CLUSTERS", most)
    trials, x, known = categories(options, feedback)
    settings = {"focus": 3, "competition": 2, "learning_rate": 0.2}
    found = chances("sustain", trials, inverse_temperature=7, **settings)
    for own in (trials.task == 3, trials.task == 7):
        outputs = np.array([*plain_sustain(x[own], known[own], most, **settings)])
        assert found[own] == pytest.approx(softmax(7 * outputs, axis=1))


def shepard_errors(name, blocks=32, people=40, **changes):
    """The chance of an error, as (types, trials). Each person is a task."""
    rng, errors = np.random.default_rng(0), []
    shown = rng.permuted(np.tile(np.arange(8), (people * blocks, 1)), axis=1).ravel()
    for kind in SHEPARD:
        outcome = np.array([*kind], float)[shown]
        task = np.arange(people).repeat(8 * blocks)
        p = chances(name, Trials.from_features(CORNERS[shown], outcome, task=task), **changes)
        errors.append(abs(outcome - p[:, 0]).reshape(people, -1).mean(axis=0))
    return np.array(errors)


def test_sustain_with_its_published_parameters_learns_shepards_types_in_the_known_order():
    one, two, *middle, six = shepard_errors("sustain").sum(axis=1)
    assert one < two < min(middle) <= max(middle) < six


def test_gcm_needs_selective_attention_to_find_type_two_easier_than_type_four():
    even, selective = (shepard_errors("gcm", attention_tasks_u3=x).sum(axis=1) for x in (1, 0.01))
    assert even.argmin() == 0
    assert even.argmax() == 5
    assert even[1] > even[3]
    assert selective[1] < selective[3]


def test_prototype_learns_only_the_types_that_a_plane_can_part():
    late = shepard_errors("prototype", sensitivity=30)[:, -32:].mean(axis=1)
    assert late[[0, 3]].max() < 0.1
    assert late[[1, 5]].min() >= 0.5  # Exclusive or, of two features and of three.


def test_attention_is_fitted_for_each_task_and_each_feature_that_varies_but_the_first():
    def names(model, features):
        trials = Trials.from_features(features, [1, 0], task=[1, 2])
        return [p.name for p in find_learner(model).on([trials]).own_parameters][2:]

    assert names("gcm", [[5, 0, 1], [5, 1, 0]]) == ["attention_task1_u3", "attention_task2_u3"]
    assert names("gcm", [[5, 0], [5, 1]]) == names("gcm+attention=1", [[0, 1], [1, 0]]) == []


@pytest.mark.parametrize("name", ["gcm", "prototype", "gcm+habit"])
def test_a_fit_finds_which_feature_a_simulated_person_attended_to(name):
    rng = np.random.default_rng(0)
    x = rng.random((400, 2))
    trials = Trials.from_features(x, x.sum(axis=1) > 1)
    learner, settings = find_learner(name), fit_settings()
    for attention in (0.2, 5):
        true = typical(learner.on([trials])) | {"attention_task1_u2": attention}
        (job,) = jobs_for(
            [learner], [(respond(learner, true, trials, settings, rng), "")], settings
        )
        found = job.learner.all_parameters[2].from_unit(fit_participant(job).point[2])
        assert found / (1 + found) == pytest.approx(attention / (1 + attention), abs=0.15)


@pytest.mark.parametrize("name", ["gcm", "prototype"])
def test_the_textbook_model_with_no_background_begins_by_guessing(name):
    found = chances(f"{name}+background=0", categories(3)[0])
    assert found[0] == pytest.approx(1 / 3)
    assert found.sum(axis=1) == pytest.approx(1)


def test_a_fit_of_sustain_climbs_as_high_as_the_true_parameters_despite_the_cliffs():
    rng, learner, settings = np.random.default_rng(0), find_learner("sustain"), fit_settings()
    x, true = rng.random((300, 2)), typical(learner) | {"learning_rate": 0.25, "competition": 6}
    trials = respond(learner, true, Trials.from_features(x, x.sum(axis=1) > 1), settings, rng)
    (job,) = jobs_for([learner], [(trials, "")], settings)
    at_truth = np.log(chances("sustain", trials, **true)[np.arange(300), trials.response]).sum()
    assert fit_participant(job).log_likelihood > at_truth - 5
