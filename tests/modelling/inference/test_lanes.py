"""Each model on lanes, against its plain functions, on trials as untidy as real ones."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import subspace
from modelling.inference.formulas import Effect
from modelling.inference.lanes import cohort
from modelling.inference.model import build_model
from modelling.inference.settings import Run, inference_settings
from modelling.learners import find_learner
from modelling.trials import Trials

SPACE = Trials.from_features([[1, 1], [2, 2], [3, 3]], [1, 1, 1]).space


def person(rng, count, options, rewards):
    """Tasks take turns. Some trials are missed or watched, and some lack feedback or an RT."""
    response = np.where(rng.random(count) < 0.1, -1, rng.integers(2, size=count))
    items = np.tile(np.arange(options), (count, 1))
    paid, after = np.eye(options)[rng.integers(2, size=count)], None
    if rewards:
        items = rng.permuted(np.tile(np.arange(4), (count, 1)), axis=1)[:, :options]
        items[rng.random(count) < 0.3, 2:] = -1
        response[(items[:, -1] >= 0) & (rng.random(count) < 0.3)] = options - 1
        after = np.where(np.eye(options)[:, None], 2.0 * items + rng.random(items.shape), np.nan)
        paid = np.where(response[:, None] < 0, np.nan, after[response, np.arange(count)])
    paid[rng.random(count) < 0.1] = np.nan
    return Trials(
        rng.integers(1, 4, size=(count, 2)) * (not rewards) + rewards,
        response,
        paid,
        task=1 + np.arange(count) // 11 % 3,
        rt=np.where(
            (response < 0) | (rng.random(count) < 0.05), np.nan, rng.uniform(0.1, 2, count)
        ),
        space=SPACE,
        feedback_after=after,
        items=items,
        reward_range=(0, 7) if rewards else None,
        watched=(response < 0) & (rng.random(count) < 0.3),
        deadline=np.where(np.arange(count) % 5, 2.0, np.inf),
    )


def likelihood_of(name, options, rewards, within):
    rng = np.random.default_rng(0)
    shapes = zip((70, 33, 101), (options, 2, options), strict=True)
    everyone = {str(n): person(rng, *shape, rewards) for n, shape in enumerate(shapes)}
    table = pd.concat(
        pd.DataFrame({"task": t.task, "half": np.arange(len(t)) >= 40}, [n] * len(t))
        for n, t in enumerate(everyone.values())
    )
    learner = find_learner(name).on([*everyone.values()])
    effect = Effect(terms=((within,),) if within else ())
    effects = {p.name: effect for p in learner.all_parameters}
    run = Run(inference_settings(), 0, subspace.Workers(jobs=1))
    return build_model(
        learner, everyone, effects, table.astype(str).astype("category"), run
    ).likelihood


MODELS = [
    ("similarity", 2, False),
    ("habit+habit_width", 2, False),
    ("attention", 2, False),
    ("graded-attention", 2, False),
    ("attention+width+grades+after_error+carry_over", 2, False),
    ("configural", 2, False),
    ("q-learning+loss_rate+forgetting+initial_value", 2, True),
    ("q-learning+forgetting=0.1+bias=0.3", 3, True),
    ("q-learning+diffusion", 2, True),
    ("q-learning+race", 3, True),
]


@pytest.mark.slow
@pytest.mark.parametrize(("name", "options", "rewards"), MODELS)
def test_lanes_give_the_plain_likelihood(name, options, rewards):
    for within in ("", "task", "half"):
        quick = likelihood_of(name, options, rewards, within)
        points = np.random.default_rng(1).normal(0, 1.5, (11, 3, sum(quick.sizes)))
        assert quick.lanes
        expected = replace(quick, lanes=None).log_likelihoods(points)
        assert quick.log_likelihoods(points) == pytest.approx(expected, abs=1e-7)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "options", "rewards"), [MODELS[n] for n in (1, 4, 7, 8, 9)])
def test_lanes_play_as_the_plain_learner_does(name, options, rewards):
    quick, rng = likelihood_of(name, options, rewards, "half"), np.random.default_rng(2)
    point = rng.normal(0, 0.5, (3, sum(quick.sizes)))
    ours = np.vstack([quick.simulate(np.array([point] * 8), rng) for _ in range(100)])
    plain = replace(quick, lanes=None).simulate(np.array([point] * 60), rng)
    # Each response's share on each trial, and how often it repeats the last, which shows learning.
    ours, plain = (
        np.hstack([*(x == k for k in range(-1, options)), x[:, 1:] == x[:, :-1]])
        for x in (ours, plain)
    )
    share = np.vstack([ours, plain]).mean(axis=0)
    errors = np.sqrt(share * (1 - share) * (1 / len(ours) + 1 / len(plain)))
    z = (ours.mean(axis=0) - plain.mean(axis=0))[errors > 0] / errors[errors > 0]
    assert (z**2).mean() < 1.35


@pytest.mark.slow
def test_threads_and_neighbours_change_no_number(monkeypatch):
    monkeypatch.setattr(cohort, "_WORTH_A_THREAD", 1e-12)
    one = likelihood_of("similarity+inverse_temperature~task", 2, False, "")
    several, points = one.on_lanes(3), np.random.default_rng(3).normal(size=(9, 3, 6))
    found = one.log_likelihoods(points)
    assert found == pytest.approx(replace(one, lanes=None).log_likelihoods(points), abs=1e-7)
    for n in range(9):
        assert (several.log_likelihoods(points[n]) == found[n]).all()


@pytest.mark.parametrize("name", ["q-learning+habit", "attention+diffusion", "elemental"])
def test_other_models_are_left_to_their_plain_functions(name):
    assert likelihood_of(name, 2, False, "").lanes is None
