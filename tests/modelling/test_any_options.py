"""Learners on more options, rewards, items and names, against their plain equations."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize

from modelling import yardstick
from modelling.fitting.information import information
from modelling.fitting.likelihood import Likelihood
from modelling.fitting.participant import Job, fit_participant
from modelling.fitting.settings import fit_settings
from modelling.learner import Learner, suited
from modelling.learners import find_learner, likeness, shipped
from modelling.parameters import Parameter
from modelling.peeking import check_at, check_once
from modelling.summaries import of_each_option
from modelling.trials import Trials
from modelling.workers import Workers
from study.errors import InputError
from tests.modelling.choice_tasks import KINDS, chances, observed, plain_softmax, played, task
from tests.modelling.predictions import p_option1, random_trials, typical

GENERAL = ["chance", "win-stay-lose-shift", "elemental", "configural", "similarity", "habit"]
GENERAL += ["gaussian-process", "alcove", "bayesian-rule", "subspace", "graded-attention"]
GENERAL += ["q-learning", "working-memory"]
ON_OPTION1 = np.array([1, 0, 0, 0])


def plain_values(trials, gain, loss, forgetting):
    """Every value fades on every trial, as the equation has it."""
    table, found = {}, np.zeros(trials.feedback.shape)
    for t in range(len(trials)):
        start = 0.25 if trials.reward_range else 1 / trials.offered[t].sum()  # 0, from -5 to 15
        for k in np.flatnonzero(trials.offered[t]):
            key = trials.task[t], *trials.features[t], trials.names is None or trials.names[t]
            cell = table.setdefault((*key, trials.items[t, k]), [start, start])
            found[t, k] = cell[0]
            if not np.isnan(error := trials.payoff[t, k] - cell[0]):
                cell[0] += (gain if error > 0 else loss) * error
        for cell in table.values():
            cell[0] += forgetting * (cell[1] - cell[0])
    return found


@pytest.mark.parametrize("kind", KINDS)
def test_q_learning_against_its_equations(kind):
    trials = observed(kind, features=kind == "answer")
    drives = 4 * plain_values(trials, 0.4, 0.1, 0.05) + 0.3 * ON_OPTION1[: trials.options]
    given = {"learning_rate": 0.4, "loss_rate": 0.1, "forgetting": 0.05, "bias": 0.3}
    found = chances("q-learning+loss_rate+forgetting", trials, inverse_temperature=4, **given)
    assert found == pytest.approx(plain_softmax(drives, trials.offered), abs=1e-10)


@pytest.mark.parametrize("kind", ["right-or-wrong", "rewards"])
def test_working_memory_against_its_equations(kind):
    trials, p = observed(kind, features=False), typical(shipped()["working-memory"])
    value = plain_values(trials, p["learning_rate"], p["learning_rate"], 0)
    memory = plain_values(trials, 1, 1, p["forgetting"])
    stimuli, expected = [*zip(trials.task, trials.names, strict=True)], []
    by_memory, by_value = defaultdict(lambda: 1.0), defaultdict(lambda: 1.0)
    for t, (stimulus, k) in enumerate(zip(stimuli, trials.response, strict=True)):
        held = min(1, p["capacity"] / len({*stimuli[stimuli.index(stimulus) : t + 1]}))
        prior, offered = p["reliance"] * held, trials.offered[t]
        w = prior * by_memory[stimulus]
        w /= w + (1 - prior) * by_value[stimulus]
        slow = plain_softmax(p["inverse_temperature"] * value[t], offered)
        fast = plain_softmax(p["memory_precision"] * memory[t], offered)
        expected.append((1 - w) * slow + w * fast)
        if k >= 0:
            r, guess = trials.payoff[t, k], 0.25 if kind == "rewards" else 1 / offered.sum()
            recalled = held * memory[t, k] + (1 - held) * guess
            by_memory[stimulus] *= r * recalled + (1 - r) * (1 - recalled)
            by_value[stimulus] *= r * value[t, k] + (1 - r) * (1 - value[t, k])
    assert chances("working-memory", trials) == pytest.approx(np.array(expected), abs=1e-9)


def test_working_memory_shows_an_effect_of_set_size_and_q_learning_does_not():
    def accuracy(name, size):
        rng, blocks = np.random.default_rng(size), 600 // size
        names = np.concatenate([rng.permutation(size) for _ in range(6 * blocks)])
        pays = np.eye(3)[names % 3]
        after = np.where(np.eye(3, dtype=bool)[:, None], pays, np.nan)
        block, none = np.arange(len(names)) // (6 * size), np.full(len(names), -1)
        trials = Trials(0 * none, none, pays, task=block, feedback_after=after, names=names)
        return (played(name, trials).response == names % 3).mean()

    assert accuracy("working-memory", 2) - accuracy("working-memory", 6) > 0.05
    assert abs(accuracy("q-learning", 2) - accuracy("q-learning", 6)) < 0.05


@pytest.mark.slow
@pytest.mark.parametrize("name", sorted({*GENERAL} - {"subspace"}))
def test_two_rewards_that_add_up_to_one_teach_what_a_right_answer_does(name):
    trials = random_trials([1] * 30 + [2, 1] * 20)
    rewarded = replace(trials, feedback=10 * trials.feedback, reward_range=(0, 10))
    assert chances(name, rewarded) == pytest.approx(chances(name, trials), abs=1e-9)


def test_subspace_weighs_the_evidence_of_every_item():
    trials = random_trials([1] * 30 + [2, 1] * 20)
    found = chances("subspace+evidence=0.5", replace(trials, reward_range=(0, 1)))
    assert found[:, 0] == pytest.approx(p_option1("subspace", trials))


@pytest.mark.slow
@pytest.mark.parametrize("name", GENERAL)
@pytest.mark.parametrize("kind", KINDS)
def test_a_learner_uses_only_the_past_and_what_is_offered(name, kind):
    trials, learner = observed(kind), shipped()[name]
    check_at(learner, trials, typical(learner), np.random.default_rng(0))
    found = chances(name, trials)
    assert found.sum(axis=1) == pytest.approx(1)
    assert ((found > 0) == trials.offered).all()


@pytest.mark.parametrize("name", GENERAL)
def test_an_items_value_goes_with_it_from_place_to_place(name):
    trials, swap = observed("items"), np.random.default_rng(1).random(80) < 0.5

    def swapped(table):
        return np.where(swap[:, None], table[:, ::-1], table)

    response = np.where(swap & trials.answered, 1 - trials.response, trials.response)
    moved = replace(
        trials, items=swapped(trials.items), feedback=swapped(trials.feedback), response=response
    )
    assert chances(name, moved) == pytest.approx(swapped(chances(name, trials)))


@pytest.mark.parametrize("name", sorted({*GENERAL} - {"chance", "win-stay-lose-shift", "habit"}))
def test_the_best_of_four_options_is_learnt_from_right_or_wrong(name):
    trials = observed("right-or-wrong", 400)
    # The typical widths suit five levels, and blur the middle one of these three.
    best = chances(name, trials, reliability=0.5, width=1).argmax(axis=1)
    assert (best == trials.features[:, 0] - 1)[200:].mean() > 0.7


def test_win_stay_lose_shift_stays_after_a_win_and_shifts_after_a_loss():
    feedback = np.full((3, 3), np.nan)
    feedback[0, 2], feedback[1, 2] = 1, 0
    trials = Trials(np.zeros(3), [2, 2, -1], feedback)
    found = shipped()["win-stay-lose-shift"].values(trials)
    assert found == pytest.approx(np.array([[1 / 3] * 3, [0, 0, 1], [0.5, 0.5, 0]]))


def test_a_small_loss_is_a_loss_though_a_rare_one_is_far_greater():
    feedback = np.full((3, 3), np.nan)
    feedback[0, 2], feedback[1, 2] = 50, -200
    trials = Trials(np.zeros(3), [2, 2, -1], feedback, reward_range=(-1150, 100))
    found = shipped()["win-stay-lose-shift"].values(trials)
    assert found[1:].tolist() == [[0, 0, 1], [0.5, 0.5, 0]]
    in_points = 1250 * shipped()["q-learning"].values(trials, learning_rate=0.5) - 1150
    assert in_points == pytest.approx(np.array([[0, 0, 0], [0, 0, 25], [0, 0, -87.5]]))


def test_a_trial_that_offers_one_option_is_certain():
    trials = observed("items")
    trials = replace(trials, items=np.where(np.arange(80)[:, None] % 5, trials.items, [0, -1]))
    for name in ("chance", "q-learning", "working-memory"):
        assert chances(name, trials)[::5] == pytest.approx(np.tile([1, 0], (16, 1)))


@pytest.mark.parametrize(
    ("name", "kind", "features", "reason"),
    [
        ("hidden-rule", "answer", True, "two options, and there are 4"),
        ("hidden-rule", "items", True, "the feedback is a reward"),
        ("similarity", "answer", False, "features of the stimuli"),
    ],
)
def test_a_learner_that_does_not_apply_says_why(name, kind, features, reason):
    kept, notes = suited([shipped()[name], shipped()["chance"]], [task(kind, features=features)])
    assert [each.name for each in kept] == ["chance"] and reason in notes[0]


@pytest.mark.parametrize("name", ["q-learning+habit", "working-memory", "attention"])
@pytest.mark.parametrize("kind", ["right-or-wrong", "items"])
def test_the_closed_loop_is_playing_one_trial_at_a_time(name, kind):
    trials, missed = task(kind, 40), np.arange(40) == 7
    noise, response = np.random.default_rng(3).random(40), np.full(40, -1)
    for t in np.flatnonzero(~missed):
        p = chances(name, trials.after(response, None))[t]
        response[t] = np.searchsorted(p.cumsum(), noise[t])
    assert played(name, trials, 3, missed).response.tolist() == response.tolist()


def test_a_fit_of_four_options_is_the_maximum_and_its_information_is_fishers():
    trials, learner = observed("rewards", 400, features=False), shipped()["q-learning"]
    fit = fit_participant(Job(learner, trials, fit_settings(), "1"))
    answered = trials.answered

    def p(point):
        rate, beta, bias = (
            x.from_unit(s) for x, s in zip(learner.all_parameters, point, strict=True)
        )
        drives = beta * plain_values(trials, rate, rate, 0) + bias * ON_OPTION1
        return plain_softmax(drives, trials.offered)[answered]

    def cost(point):
        return -np.log(p(point)[np.arange(answered.sum()), trials.response[answered]]).sum()

    assert cost(fit.point) == pytest.approx(-fit.log_likelihood)
    assert minimize(cost, fit.point, options={"maxiter": 5}).fun > cost(fit.point) - 0.01
    slopes = np.array([(p(fit.point + d) - p(fit.point - d)) / 2e-5 for d in 1e-5 * np.eye(3)])
    expected = np.einsum("itk,jtk->ij", slopes / np.maximum(p(fit.point), 1e-9), slopes)
    found = information(Likelihood(learner, trials, fit_settings(), "1"), answered, fit.point)[1]
    assert found == pytest.approx(expected, rel=1e-3)


def own(values, **fields):
    return find_learner(Learner("mine", values, (Parameter("rate", 0, 1, 0.3),), **fields))


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (lambda trials, rate: np.nan_to_num(trials.payoff), "that trial's outcome"),
        (lambda trials, rate: 1.0 * np.isnan(trials.payoff), "that trial's choice"),
        (lambda trials, rate: np.full(len(trials), rate), "one for each option"),
        (lambda trials, rate: trials.outcome, "learner mine: trials.outcome is for two"),
        (lambda trials, rate: np.full(trials.payoff.shape, 15), "like trials.payoff, from 0 to 1"),
    ],
)
def test_a_users_learner_that_peeks_or_does_not_suit_four_options_is_refused(values, message):
    with pytest.raises(InputError, match=message):
        check_once(own(values), observed("rewards"))


def test_a_users_own_rule_cannot_gain_by_adding_up_to_more_than_one():
    trials = observed("rewards")
    greedy = own(lambda trials, rate: np.ones(trials.payoff.shape), own_rule=True)
    assert chances(greedy, trials) == pytest.approx(chances("chance", trials))


def test_a_need_that_is_misspelt_is_refused():
    with pytest.raises(InputError, match="two options"):
        own(lambda trials, rate: None, needs=("two option",))


@pytest.mark.parametrize("kind", ["right-or-wrong", "items"])
def test_the_yardsticks_summaries_use_only_earlier_trials(kind):
    trials = observed(kind)
    other = played("chance", task(kind), seed=5).response
    changed = trials.after(np.where(np.arange(80) < 50, trials.response, other), None)
    expected, found = of_each_option(trials), of_each_option(changed)
    assert (found[:51] == expected[:51]).all() and (found != expected).any()


def test_the_yardstick_is_level_with_guessing_on_noise_and_near_the_truth_otherwise():
    def behind(name, group_prior):
        tasks = (task("rewards", 300, seed, features=False) for seed in range(4))
        everyone = [played(name, trials, seed) for seed, trials in enumerate(tasks, 9)]
        everyone.append(played(name, task("items", 300, features=False)))
        truth = [np.log(chances(name, t)[np.arange(300), t.response]).sum() for t in everyone]
        settings = fit_settings({"group_prior": group_prior})
        scores = yardstick.held_out_log_likelihoods(everyone, settings, Workers(jobs=1))
        return (truth - scores).mean() / 300

    assert 0 < behind("chance", False) < 0.03
    assert 0 < behind("q-learning", False) < 0.08
    assert 0 < behind("q-learning", True) < 0.08


@pytest.mark.parametrize("features", [1, 2, 3])
@pytest.mark.parametrize("name", ["similarity", "subspace"])
def test_rounding_many_stimuli_changes_the_values_little(monkeypatch, name, features):
    def values():
        x = np.random.default_rng(0).random((2100, features))
        trials = Trials.from_features(x, 1.0 * (x.mean(axis=1) > 0.5))
        assert not shipped()["similarity"].why_unsuited([trials])
        return p_option1(name, trials), likeness.rounding_notes([trials])

    if name == "subspace" and features == 1:
        name = "alcove"
    rounded, notes = values()
    monkeypatch.setattr(likeness, "MOST_STIMULI", 3000)
    exact, no_notes = values()
    assert notes and not no_notes
    assert 0 < abs(rounded - exact).mean() < 0.04
