"""The habit as a part, and the joining of parts."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import subspace
from modelling.fitting.likelihood import Likelihood
from modelling.fitting.participant import Job, fit_participant
from modelling.fitting.settings import fit_settings
from modelling.learner import Learner
from modelling.learners import find_learner, shipped
from modelling.responses.scorers import log_mean_exp
from study.errors import InputError
from tests.modelling.choice_tasks import KINDS, chances, observed, plain_softmax, played, task
from tests.modelling.predictions import random_trials, typical


def plain_habit(trials, rate=0.15):
    """A sum over each item's earlier lessons, with no table of stimuli."""
    found, lessons = np.zeros(trials.feedback.shape), []
    for t, k in zip(*trials.offered.nonzero(), strict=True):
        own = trials.task[t], trials.items[t, k], trials.names is None or trials.names[t]
        taught = sum(
            size * np.exp(-((trials.scaled[t] - x) ** 2).sum() / 2)
            for key, x, size in lessons
            if key == own
        )
        found[t, k] = np.clip(1 / trials.options + taught, 0, 1)
        if trials.answered[t]:
            lessons.append(
                (own, trials.scaled[t], rate * ((trials.response[t] == k) - found[t, k]))
            )
    return found


@pytest.mark.parametrize("name", ["q-learning", "chance", "alcove"])
@pytest.mark.parametrize("kind", [*KINDS, "two", "names"])
def test_a_habit_multiplies_each_options_odds(name, kind):
    if kind == "names":
        trials, name = observed("rewards", features=False), name.replace("alcove", "configural")
    else:
        trials = random_trials([1, 2] * 30) if kind == "two" else observed(kind)
    without = np.log(np.maximum(chances(name, trials, lapse=0), 1e-300))
    expected = plain_softmax(without + 1.7 * plain_habit(trials), trials.offered)
    assert chances(f"{name}+habit", trials) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("name", ["hidden-rule", "working-memory"])
def test_a_learner_that_asks_for_the_habit_is_given_it_once(name):
    """With its own values weighing nothing, only the habit is left."""
    trials = random_trials([1, 2] * 30)
    idle = {"rule_weight": 0, "inverse_temperature": 0, "memory_precision": 0}
    assert chances(f"{name}+habit", trials, **idle) == pytest.approx(
        chances("chance+habit", trials)
    )


def test_a_habits_parameters_can_be_fixed_freed_and_varied_in_any_order():
    trials, name = observed("rewards"), "q-learning+habit_width+forgetting+habit+habit_weight~task"
    learner = find_learner(name).on([trials])
    assert learner.name == name
    assert [p.name for p in learner.all_parameters] == [
        *("learning_rate", "forgetting", "habit_rate", "habit_weight_task1", "habit_weight_task2"),
        *("habit_width", "inverse_temperature", "bias"),
    ]
    second, found = trials.task == 2, chances(name, trials, habit_weight_task2=0)
    without = chances("q-learning+forgetting", trials)
    assert found[second] == pytest.approx(without[second])
    assert found[~second] == pytest.approx(chances("q-learning+forgetting+habit", trials)[~second])
    assert chances("q-learning+forgetting+habit+habit_weight=0", trials) == pytest.approx(without)


def test_a_habit_whose_parameters_are_all_fixed_is_still_fitted_with():
    trials = played("habit", random_trials([1] * 200))
    learner = find_learner("similarity+habit+habit_rate=0.15+habit_weight=1.7")
    fit = fit_participant(Job(learner, trials, fit_settings(), "1"))
    likelihood = Likelihood(learner, trials, fit_settings(), "1")
    nearby = np.clip(fit.point + 0.01 * np.vstack([np.eye(4), -np.eye(4)]), 0, 1)
    assert max(likelihood.by_trial(x).sum() for x in nearby) < fit.log_likelihood + 0.02


@pytest.mark.parametrize("name", ["habit", "attention", "sbl+habit", "habit+habit_weight=0"])
def test_a_learner_that_has_a_habit_says_so(name):
    with pytest.raises(InputError, match="already has a habit"):
        find_learner(f"{name}+habit")


@pytest.mark.parametrize("options", [2, 4])
def test_a_stochastic_learner_runs_once_for_a_fit_of_its_habit(options):
    trials = random_trials([1] * 300) if options == 2 else task("answer", 300)
    trials, runs = played("chance+habit", trials, habit_weight=3), []

    def values(trials, draws):
        runs.append(draws.copies)
        return draws.rng.random((draws.copies, *trials.feedback.shape))

    learner = Learner("noise", values, stochastic=True).joining("habit")
    fit = fit_participant(Job(learner, trials, fit_settings(), "1"))
    assert runs == [32]

    likelihood, point = Likelihood(learner, trials, fit_settings(), "1"), np.full(4, 0.4)

    def total(at):
        return log_mean_exp(likelihood.by_trial(at).sum(axis=1))[0]

    truth = [p.to_unit(x) for p, x in zip(learner.all_parameters, (0.15, 3, 0, 0), strict=True)]
    assert total(np.array(truth)) < fit.log_likelihood < total(np.array(truth)) + 10
    expected = [(total(point + d) - total(point - d)) / 2e-5 for d in 1e-5 * np.eye(4)]
    assert likelihood.with_gradient(point, trials.answered)[1] == pytest.approx(expected, rel=1e-3)


def test_a_response_with_no_place_for_a_habit_says_how_to_make_one():
    class Deaf(subspace.Response):
        log_likelihood = sample = None

    with pytest.raises(InputError, match="takes_habit"):
        replace(shipped()["chance"], response=Deaf()).joining("habit")


@pytest.mark.slow
@pytest.mark.parametrize(("part", "kind"), [("diffusion", "items"), ("race", "rewards")])
def test_a_habit_joins_a_model_of_rts_in_either_order(part, kind):
    trials = played(f"q-learning+{part}", task(kind, 40))
    found = chances(f"q-learning+habit+{part}+forgetting", trials)
    assert found == pytest.approx(chances(f"q-learning+forgetting+{part}+habit", trials))
    without = chances(f"q-learning+{part}+forgetting", trials)
    favoured = np.arange(40), np.where(trials.offered, plain_habit(trials), -1).argmax(axis=1)
    gain = (found - without)[favoured]
    assert gain.min() > -1e-6 and gain.max() > 0.02


def test_a_joined_learner_is_still_ours_when_it_is_handed_back():
    assert not find_learner(find_learner("sbl+habit")).source


def test_a_labs_own_learner_keeps_the_name_of_a_standard_one():
    Path("learners").mkdir()
    code = "from subspace import Learner\nLEARNERS = [Learner('q-learning', lambda t: t.u1 / 6)]"
    Path("learners/mine.py").write_text(code, encoding="utf-8")
    assert find_learner("q-learning+habit").source
    assert typical(find_learner("working-memory"))["capacity"]


def test_the_number_of_replicates_changes_no_score():
    trials = played("habit", random_trials([1] * 100))
    usual, one = (
        fit_participant(Job(find_learner("habit"), trials, fit_settings(changes), "1"))
        for changes in ((), "replicates=1")
    )
    assert (len(usual.simulated), len(one.simulated)) == (32, 1)
    assert one.cv_log_likelihood == usual.cv_log_likelihood
    assert one.point.tolist() == usual.point.tolist()
