"""Learners that see choices: against enumeration, their equations, and their own simulations."""

from itertools import product

import numpy as np
import pytest
from scipy.special import expit

from modelling.fitting.settings import fit_settings
from modelling.learners import find_learner, shipped
from modelling.learners.bayesian_rule import rules_of
from modelling.learners.switching import Switching, filtered, smoothed
from modelling.responding import respond
from tests.modelling.predictions import (
    altered,
    of_choices,
    on_grid,
    p_option1,
    random_trials,
    typical,
)

SEEING = ["habit", "hidden-rule", "attention", "graded-attention", "attention+carry_over"]


def plain_delta_rule(points, task, target, rate, width):
    """Each value as a sum over the lessons so far, with no table."""
    likeness = np.exp(-((points[:, None] - points) ** 2).sum(axis=2) / (2 * width**2))
    likeness *= task[:, None] == task
    lessons, values = np.zeros(len(task)), np.zeros(len(task))
    for t in range(len(task)):
        values[t] = np.clip(0.5 + lessons @ likeness[t], 0, 1)
        lessons[t] = rate * np.nan_to_num(target[t] - values[t])
    return values


@pytest.mark.parametrize("seed", range(5))
def test_the_filter_and_the_smoother_against_every_path_of_states(seed):
    rng, count, states = np.random.default_rng(seed), 7, 3
    chances, hazard = rng.uniform(0.05, 0.95, (states, count)), rng.uniform(0.05, 0.6, count)
    choice = np.append(rng.choice([0.0, 1.0], count - 1), np.nan)[rng.permutation(count)]
    paths = np.array([*product(range(states), repeat=count)])
    stays = (paths[:, 1:] == paths[:, :-1]) * (1 - hazard[1:]) + hazard[1:] / states
    on_path = chances[paths, np.arange(count)]
    weights = stays.prod(axis=1)[:, None] * of_choices(on_path, choice).cumprod(axis=1)
    before = np.column_stack([stays.prod(axis=1), weights[:, :-1]])

    model = Switching(np.zeros(count, np.int64), choice, chances, hazard, 0.0)
    forward = filtered(model)
    assert forward.p_option1 == pytest.approx((before * on_path).sum(axis=0) / before.sum(axis=0))
    expected = [weights[:, -1] @ (paths == k) / weights[:, -1].sum() for k in range(states)]
    assert smoothed(model, forward) == pytest.approx(np.array(expected))


def test_attention_against_its_equations_and_every_path():
    trials = random_trials([1] * 6, seed=3, missed=0)
    changes = {"hazard": 0.1, "inverse_temperature": 2.0, "bias": 0.3}
    p = typical(shipped()["attention"]) | changes
    u1, u2 = trials.u1[:, None], trials.u2[:, None]
    own = []
    for view in (u1 + u2, u1 - u2, u1, u2, np.hstack([u1, u2])):
        value = plain_delta_rule(
            view, trials.task, trials.outcome, p["learning_rate"], view.shape[1]
        )
        habit = plain_delta_rule(view, trials.task, trials.choice, p["habit_rate"], 1)
        own.append(2 * (2 * value - 1) + p["habit_weight"] * (2 * habit - 1))
    recent = [
        sum(0.7 * 0.3 ** (t - 1 - s) * (2 * trials.outcome[s] - 1) for s in range(t))
        for t in range(6)
    ]
    sequence = p["repeat"] * np.append(0, 2 * trials.choice[:-1] - 1) + p["recency"] * np.array(
        recent
    )
    drive = np.array([*own, sequence]) + p["whole_share"] * own[-1] + sequence + 0.3
    chances = of_choices(0.01 + 0.98 * expit(drive), trials.choice)
    paths = np.array([*product(range(6), repeat=6)])
    priors = ((paths[:, 1:] == paths[:, :-1]) * 0.9 + 0.1 / 6).prod(axis=1) / 6
    found = of_choices(p_option1("attention", trials, **changes), trials.choice).prod()
    assert found == pytest.approx(priors @ chances[paths, np.arange(6)].prod(axis=1))


def test_hidden_rule_against_every_sequence_of_rules():
    trials = random_trials([1] * 4, seed=1, levels=2, missed=0)
    changes = {"hazard": 0.1, "hazard_after_error": 0.6, "rule_weight": 2.0, "bias": -0.2}
    p, (views, rules) = typical(shipped()["hidden-rule"]) | changes, rules_of(trials)
    projection = np.repeat(np.arange(4), np.diff(rules.first))
    says = rules.says[views.level[:, projection], np.arange(len(projection))].T
    value = plain_delta_rule(
        trials.features, trials.task, trials.outcome, p["learning_rate"], p["width"]
    )
    drive = 2 * (2 * says - 1) + p["inverse_temperature"] * (2 * value - 1) - 0.2
    chances = of_choices(0.01 + 0.98 * expit(drive), trials.choice)
    paths, trial = np.array([*product(range(len(says)), repeat=4)]), np.arange(4)
    leaves = np.where(says == trials.outcome, 0.1, 0.6)[paths, trial][:, :-1]
    moves = (paths[:, 1:] == paths[:, :-1]) * (1 - leaves) + leaves * rules.prior[paths[:, 1:]]
    expected = (rules.prior[paths[:, 0]] * moves.prod(axis=1)) @ chances[paths, trial].prod(axis=1)
    found = of_choices(p_option1("hidden-rule", trials, **changes), trials.choice).prod()
    assert found == pytest.approx(expected)


def test_habit_against_its_equations():
    trials, p = random_trials([1, 2] * 30), typical(shipped()["habit"])
    value = plain_delta_rule(
        trials.features, trials.task, trials.outcome, p["learning_rate"], p["width"]
    )
    habit = plain_delta_rule(trials.features, trials.task, trials.choice, p["habit_rate"], 1)
    drive = p["inverse_temperature"] * (2 * value - 1) + p["habit_weight"] * (2 * habit - 1)
    assert p_option1("habit", trials) == pytest.approx(0.01 + 0.98 * expit(drive))


@pytest.mark.parametrize("name", [*SEEING, "alcove", "attention+hazard~task", "habit+width~task"])
@pytest.mark.parametrize("now", [0, 17, 39, 40, 79])
def test_a_later_choice_or_outcome_changes_no_earlier_prediction(name, now):
    trials, later = random_trials([1] * 40 + [2] * 40, missed=0), np.arange(80) >= now
    expected = p_option1(name, trials)
    for column in ("choice", "outcome"):
        given = getattr(trials, column)
        found = p_option1(name, altered(trials, **{column: np.where(later, 1 - given, given)}))
        assert (found[: now + 1] == expected[: now + 1]).all()
        if now < 39 and (name, column) != ("alcove", "choice"):
            assert (found != expected).any()


@pytest.mark.parametrize("name", ["habit", "hidden-rule", "attention"])
@pytest.mark.slow
def test_simulated_sequences_come_as_often_as_their_likelihood_says(name):
    trials = on_grid(np.ones(4, int), np.array([1, 1, 2, 1]), np.array([2, 2, 2, 2]), np.ones(4), 5)
    learner, rng = shipped()[name], np.random.default_rng(0)
    strong = {"habit_rate": 0.6, "habit_weight": 4.0, "rule_weight": 3.0, "bias": -0.5}
    made = [
        tuple(2 - respond(learner, typical(learner) | strong, trials, fit_settings(), rng).choice)
        for _ in range(1500)
    ]
    sequences = [*product((1.0, 2.0), repeat=4)]
    expected = 1500 * np.array(
        [
            of_choices(p_option1(name, altered(trials, choice=choice), **strong), choice).prod()
            for choice in 2 - np.array(sequences)
        ]
    )
    assert expected.sum() == pytest.approx(1500)
    counts = np.array([made.count(sequence) for sequence in sequences])
    assert ((counts - expected) ** 2 / expected).sum() < 37.7  # χ²(15) at p = .001


@pytest.mark.parametrize("name", SEEING)
def test_the_closed_loop_is_choosing_one_trial_at_a_time(name):
    trials, learner = random_trials([1] * 30 + [2] * 30), find_learner(name)
    missed = np.isnan(trials.choice)
    made = respond(
        learner, typical(learner), trials, fit_settings(), np.random.default_rng(4), missed
    )
    draws, choice = np.random.default_rng(4).random(60), np.full(60, np.nan)
    for t in np.flatnonzero(~missed):
        choice[t] = draws[t] < p_option1(name, altered(trials, choice=choice.copy()))[t]
    np.testing.assert_array_equal(made.choice, choice)


def test_carry_over_changes_only_the_later_task():
    trials = random_trials([1] * 60 + [2] * 60)
    plain, carried = p_option1("attention", trials), p_option1("attention+carry_over", trials)
    assert (plain[:60] == carried[:60]).all() and not np.allclose(plain[60:], carried[60:])
    assert (p_option1("attention+carry_over=0", trials) == plain).all()


def plain_rule_filter(trials, update):
    """The share of belief in rules that say option 1, with the belief scaled to 1 on each trial."""
    views, rules = rules_of(trials)
    projection = np.repeat(np.arange(views.level.shape[1]), np.diff(rules.first))
    belief, shares = rules.prior, []
    for t, says in enumerate(rules.says[views.level[:, projection], np.arange(len(projection))]):
        shares.append(belief @ says)
        belief = update(belief, says, rules.prior, t)
        belief = belief / belief.sum()
    return np.array(shares)


@pytest.mark.parametrize("answer", [0.0, 1.0])
def test_rounding_does_not_grow_in_a_long_run_of_one_answer(answer):
    trials = random_trials([1] * 3000, missed=0)
    trials = altered(trials, choice=np.full(3000, answer), outcome=np.full(3000, answer))
    sure = 0.01 + 0.98 * expit(4)

    def held(belief, says, prior, t):
        belief = belief * np.where(says == answer, sure, 1 - sure)
        return 0.999 * belief + 0.001 * belief.sum() * prior

    share = plain_rule_filter(trials, held)
    same = {"hazard": 0.001, "hazard_after_error": 0.001, "inverse_temperature": 0, "bias": 0}
    found = p_option1("hidden-rule", trials, rule_weight=4, **same)
    assert found == pytest.approx(share * sure + (1 - share) * (1 - sure))
    found = shipped()["bayesian-rule"].values(trials, reliability=2 * sure - 1, hazard=0.001)
    assert found == pytest.approx(share)


@pytest.mark.parametrize("seed", range(5))
def test_without_feedback_the_hidden_rule_is_never_drawn_anew(seed):
    trials = random_trials([1] * 1000, seed=seed, missed=0)
    # The person turns to a rule that had become all but impossible.
    choice = np.where(np.arange(1000) < 100, trials.u1 > 2, trials.u1 <= 2).astype(float)
    trials = altered(trials, choice=choice, outcome=np.full(1000, np.nan))
    sure = 0.01 + 0.98 * expit(3)
    share = plain_rule_filter(
        trials, lambda belief, says, _, t: belief * np.where(says == choice[t], sure, 1 - sure)
    )
    found = p_option1("hidden-rule", trials, rule_weight=3, inverse_temperature=0, bias=0)
    assert found == pytest.approx(share * sure + (1 - share) * (1 - sure))
