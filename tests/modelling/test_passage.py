"""The diffusion and the race: their densities, their probabilities and their samples."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats

from modelling.responses import diffusion, race
from modelling.responses.response import draw_noise
from modelling.responses.scorers import scorer_for
from modelling.trials import Trials

DIFFUSION, RACE = diffusion.Diffusion(diffusion.PARAMETERS), race.Race(race.PARAMETERS)
PLAIN = {"drift_scale": 1.0, "non_decision": 0.2, "lapse": 0.0}
RACING = PLAIN | {"urgency": 0.4, "sum_weight": 0.5, "bias": 0.3, "boundary": 1.2}
CASES = {
    "diffusion": (DIFFUSION, [0.9, 0.2], PLAIN | {"boundary": 1.7, "start": 0.35}),
    "wide": (DIFFUSION, [-2.0, 2.0], PLAIN | {"boundary": 4.0, "start": 0.85}),
    "race": (RACE, [0.9, 0.2], RACING),
    # The last drifts away from its threshold, and the second is not on offer.
    "four": (RACE, [0.8, np.nan, 0.7, 0.0], RACING | {"drift_scale": 2.0}),
}


def trials_of(response, rt, values=(0, 0), **more):
    count, items = len(rt), np.where(np.isnan(values), -1, np.arange(len(values)))
    blank = np.full((count, len(values)), np.nan)
    response, items = np.broadcast_to(response, count), np.tile(items, (count, 1))
    return Trials(np.zeros((count, 1)), response, blank, rt=rt, items=items, **more)


def likelihood(case, response, rt, lapse=0.0, **more):
    rule, values, settings = CASES[case]
    trials, values = trials_of(response, rt, values, **more), np.tile(values, (len(rt), 1))
    return np.exp(rule.log_likelihood(values, trials, **settings | {"lapse": lapse}))


def by_then(case, option, lapse):
    """The integral of the density, as a function of time."""
    logs = np.linspace(-16, 14, 12_001)
    # The contaminants begin at 0, and the process at the non-decision time.
    rt = np.unique(np.append(np.exp(logs[logs < np.log(0.2)]), 0.2 + np.exp(logs)))
    total = integrate.cumulative_simpson(likelihood(case, option, rt, lapse), x=rt, initial=0)
    return lambda time: np.interp(time, rt, total)


def test_the_wiener_density_and_its_integral_are_rwieners():
    cases = pd.read_csv(Path(__file__).parents[1] / "reference" / "wiener.csv")
    settings = PLAIN | {name: cases[name].to_numpy() for name in ("boundary", "start")}
    values, time = (1 + cases["drift"].to_numpy()) / 2, cases["time"].to_numpy() + 0.2
    response = np.where(cases["bound"] == "upper", 0, 1)
    found = DIFFUSION.log_likelihood(values, trials_of(response, time), **settings)
    np.testing.assert_allclose(np.exp(found), cases["density"], rtol=1e-10)
    untimed = trials_of(response, np.full(len(time), np.nan), deadline=time)
    found = DIFFUSION.log_likelihood(values, untimed, **settings | {"lapse": 1e-30})
    np.testing.assert_allclose(np.exp(found), cases["probability"], rtol=0, atol=1e-11)


def test_the_race_is_scipys_inverse_gaussians():
    rng, count = np.random.default_rng(0), 300
    values, boundary = rng.random((count, 3)), rng.uniform(0.5, 3, count)
    time, response = rng.lognormal(-0.5, 0.7, count), rng.integers(-1, 3, count)
    evidence = values + np.array([0.3, 0, 0])
    others = (evidence.sum(axis=1, keepdims=True) - evidence) / 2
    speeds = 1.5 + evidence - others + 0.5 * values.sum(axis=1, keepdims=True)
    each = stats.invgauss(1 / (speeds.T * boundary), scale=boundary**2)
    won = response == np.arange(3)[:, None]
    expected = np.where(won, each.pdf(time), each.sf(time)).prod(axis=0)
    trials = trials_of(response, time + 0.2, (0, 0, 0), deadline=time + 0.2)
    settings = RACING | {"urgency": 1.5, "boundary": boundary}
    found = np.exp(RACE.log_likelihood(values, trials, **settings))
    np.testing.assert_allclose(found, expected, rtol=1e-8, atol=1e-15)


@pytest.mark.parametrize("case", CASES)
def test_the_densities_add_up_to_one_and_give_the_other_probabilities(case):
    rule, values, settings = CASES[case]
    offered, deadline = np.flatnonzero(~np.isnan(values)), np.array([0.1, 0.5, 1.3, 3, np.inf])
    reached = np.array([by_then(case, option, 0.1)(deadline) for option in offered])
    assert reached[:, -1].sum() == pytest.approx(1, abs=1e-7)
    missed = likelihood(case, -1, np.full(4, np.nan), 0.1, deadline=deadline[:4])
    np.testing.assert_allclose(missed, 1 - reached[:, :4].sum(axis=0), atol=1e-5)
    trials = trials_of(-1, np.full(5, np.nan), values, deadline=deadline)
    found = rule.probabilities(np.tile(values, (5, 1)), trials, **settings | {"lapse": 0.1})
    np.testing.assert_allclose(found[:, offered], (reached / reached.sum(axis=0)).T, atol=1e-5)


@pytest.mark.parametrize("case", CASES)
def test_simulated_trials_follow_the_densities(case):
    (rule, values, settings), count = CASES[case], 40_000
    trials = trials_of(-1, np.full(count, np.nan), values, deadline=np.full(count, 1.5))
    noise, every = draw_noise(rule, np.random.default_rng(0), count), np.tile(values, (count, 1))
    response, rt = rule.for_trials(trials).sample(every, noise, **settings | {"lapse": 0.1})
    edges, offered = (
        np.array([0, 0.2, 0.35, 0.5, 0.7, 0.9, 1.2, 1.5]),
        np.flatnonzero(~np.isnan(values)),
    )
    shares = np.concatenate([np.diff(by_then(case, option, 0.1)(edges)) for option in offered])
    counts = np.concatenate([np.histogram(rt[response == option], edges)[0] for option in offered])
    found = [*counts, (response < 0).sum()]
    assert stats.chisquare(found, count * np.append(shares, 1 - shares.sum())).pvalue > 0.001
    assert np.isnan(rt[response < 0]).all()


def test_every_corner_of_the_ranges_gives_a_likelihood_and_a_sample():
    rng, count = np.random.default_rng(1), 4000
    rt, deadline = rng.lognormal(0, 2, count), rng.choice([0.01, 2, 60, np.inf], count)
    trials = trials_of(rng.integers(-1, 2, count), rt, deadline=deadline)
    values = rng.choice([0, 0.5, 1], (count, 2))
    for rule in (DIFFUSION, RACE):
        settings = {p.name: rng.choice([p.low, p.typical, p.high], count) for p in rule.parameters}
        settings["lapse"] = 1e-6
        logs = rule.log_likelihood(values, trials, **settings)
        total = scorer_for(rule, trials).total(values[None], settings)
        assert np.isfinite(total) and total == pytest.approx(logs.sum())
        assert (rule.probabilities(values, trials, **settings) > 0).all()
        response, rt = rule.for_trials(trials).sample(
            values, draw_noise(rule, rng, count), **settings
        )
        assert (response >= 0)[np.isinf(deadline)].all() and (rt[response >= 0] < np.inf).all()
        assert scorer_for(rule, trials).total(values[None] * np.nan, settings) == -np.inf


def test_only_a_miss_of_a_known_deadline_is_scored():
    more = {"watched": [False, True, False], "deadline": [1.0, 1.0, np.inf]}
    missed, watched, unknown = likelihood("diffusion", -1, np.full(3, np.nan), 0.02, **more)
    assert missed < 0.5 and watched == unknown == 1
