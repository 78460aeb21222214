"""Responses of a user's own: three options, feedback that follows the choice, RTs and own rules."""

from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special, stats

import subspace
from modelling.fitting.settings import fit_settings
from modelling.learners import find_learner
from modelling.paradigm import Fitting, ModelDeclaration
from modelling.responding import respond
from study import registry
from study.design.base import Study
from study.design.wording import SessionText
from study.reading.cells import origins, participant_ids
from subspace import Learner, Parameter, Response, Trials
from tests import toy
from tests.modelling.inference.calibration import QUICK

ONE_CORE = subspace.Workers(jobs=1)
LAPSE, TRIALS = 0.02, 200
PAYS = ["pays1", "pays2", "pays3"]


class Softmax(Response):
    parameters = (Parameter("precision", 1, 20, 5, log=True),)

    def chances(self, values, precision, lapse):
        weights = np.exp(np.reshape(precision, (-1, 1)) * values)
        return lapse / values.shape[1] + (1 - lapse) * weights / weights.sum(axis=1, keepdims=True)

    def log_likelihood(self, values, trials, **parameters):
        return np.log(self.chances(values, **parameters)[np.arange(len(trials)), trials.response])

    def sample(self, values, noise, **parameters):
        below = self.chances(values, **parameters).cumsum(axis=1)[:, :-1]
        return (noise[:, None] > below).sum(axis=1), None


def q_values(trials, rate):
    now, found = [0.5] * trials.options, []
    paid = trials.feedback[np.arange(len(trials)), trials.response].tolist()
    for chosen, reward in zip(trials.response.tolist(), paid, strict=True):
        found += now
        if chosen >= 0:
            now[chosen] += rate * (reward - now[chosen])
    return np.reshape(found, trials.feedback.shape)


Q = Learner("q", q_values, (Parameter("rate", 0.02, 1, 0.3, log=True),), response=Softmax())


class Row(NamedTuple):
    participant: str
    task: int
    trial: int
    order: int
    choice: float
    outcome: int
    pays1: float
    pays2: float
    pays3: float


def read_trials(sheet, study):
    columns = {name: sheet.numbers(name) for name in Row._fields[1:]}
    table = pd.DataFrame(columns).astype({"task": int})
    table["correct"] = table["choice"] == table["outcome"]
    return table.assign(participant=participant_ids(sheet), origin=origins(sheet), rt=np.nan)


def trials_shown(rows, study=None):
    """A three-armed bandit, which shows only what the chosen arm paid."""
    after = np.where(np.eye(3, dtype=bool)[:, None], rows[PAYS].to_numpy(float), np.nan)
    response = rows["choice"].fillna(0).to_numpy(int) - 1
    unplayed = Trials(np.zeros(len(rows)), response, after[0], rows["task"], feedback_after=after)
    return unplayed.after(response, None)


RECORDS = replace(
    toy.RECORDS,
    row=Row,
    required=Row._fields,
    read_trials=read_trials,
    has_planned_trials=lambda person, study: True,
)
MODELS = ModelDeclaration("q", toy.player, Fitting(trials_shown))


@pytest.fixture
def bandit(monkeypatch):
    monkeypatch.setitem(registry.PARADIGMS, "bandit", __name__)
    shared = subspace.load_study("klein4").model_dump(include=set(Study.model_fields))
    text = {name: shared["text"][name] for name in SessionText.model_fields}
    phases = [{"kind": "numbers", "name": "arms"}, {"kind": "debrief", "name": "debrief"}]
    own = {"kind": "bandit", "name": "bandit", "numbers": TRIALS, "skip": [], "phases": phases}
    return subspace.load_study(shared | own | {"text": text})


def chances(q, precision):
    return LAPSE / 3 + (1 - LAPSE) * special.softmax(precision * q)


def played(person, rate, precision, count=TRIALS):
    """Trial by trial, with none of the product's code. The best arm changes every 25 trials."""
    rng, q, rows = np.random.default_rng(person), np.full(3, 0.5), []
    noise = rng.random(count)
    for t in range(count):
        best, missed = t // 25 % 3, t % 40 == 7
        pays = 1.0 * (rng.random(3) < np.where(np.arange(3) == best, 0.8, 0.2))
        arm = np.searchsorted(chances(q, precision).cumsum(), noise[t])
        q[arm] += 0 if missed else rate * (pays[arm] - q[arm])
        task, choice = 1 + 2 * t // count, np.nan if missed else arm + 1
        rows.append(Row(str(person), task, t + 1, t + 1, choice, best + 1, *pays))
    return pd.DataFrame(rows)


def people(count):
    """No rate is near 0, where only its product with the precision shows in the choices."""
    truth = [*product((0.25, 0.45, 0.8), (2, 3.5, 6, 10))][:count]
    rows = pd.concat([played(n + 1, *own) for n, own in enumerate(truth)], ignore_index=True)
    return rows, pd.DataFrame(truth, columns=["rate", "precision"])


def test_the_closed_loop_is_playing_trial_by_trial_when_feedback_follows_the_choice():
    expected = trials_shown(played(5, 0.4, 6))
    other = expected.after((expected.response + 1) % 3, None)
    rng, named = np.random.default_rng(5), {"rate": 0.4, "precision": 6}
    found = respond(Q, named, other, fit_settings(), rng, ~expected.answered)
    assert found.response.tolist() == expected.response.tolist()
    np.testing.assert_array_equal(found.feedback, expected.feedback)


def test_a_fit_of_three_options_is_the_one_that_scipy_finds(bandit):
    rows, _ = people(2)
    fitted = subspace.fit(rows, "out", [Q, "similarity"], study=bandit, workers=ONE_CORE)

    def cost(x):
        q, total = np.full(3, 0.5), 0.0
        for row in rows[:TRIALS].dropna().itertuples():
            arm = int(row.choice) - 1
            total -= np.log(chances(q, x[1])[arm])
            q[arm] += x[0] * (getattr(row, PAYS[arm]) - q[arm])
        return total

    best, fit = optimize.minimize(cost, [0.3, 5], bounds=[(0.02, 1), (1, 20)]), fitted.fits.iloc[0]
    assert fit["log_likelihood"] == pytest.approx(-best.fun, abs=0.01)
    assert fit["bic"] == pytest.approx(2 * best.fun + 2 * np.log(195), abs=0.02)
    assert [fit["rate"], fit["precision"]] == pytest.approx(best.x, rel=0.03)
    own = fitted.predictions[:TRIALS]
    chosen = [own[f"p_choice{arm:.0f}"][t] for t, arm in rows["choice"][:TRIALS].dropna().items()]
    assert np.log(chosen).sum() == pytest.approx(fit["log_likelihood"])
    assert own.filter(like="simulated_option").sum(axis=1).tolist() == [1] * TRIALS
    assert "similarity was skipped, because it learns from the features" in fitted.notes[0]


@pytest.mark.slow
def test_three_options_go_through_fit_infer_and_recover(bandit):
    rows, truth = people(12)
    fitted = subspace.fit(rows, models=Q, study=bandit, workers=ONE_CORE)
    for name in truth:
        errors = (fitted.fits[name] - truth[name]) / fitted.fits[f"{name}_se"]
        assert np.log(fitted.fits[name]).corr(np.log(truth[name])) > 0.7
        assert 0.4 < errors.std() < 2

    found = subspace.infer(rows, model=Q, study=bandit, changes=QUICK, workers=ONE_CORE)
    assert found.converged
    for mean in found.group.query("term == 'mean'").itertuples():
        assert mean.ci_low < np.exp(np.log(truth[mean.parameter]).mean()) < mean.ci_high
    curves = found.results.table("posterior-curves.csv")
    assert curves["predicted"].mean() == pytest.approx(curves["observed"].mean(), abs=0.03)
    assert curves["predicted"].corr(curves["observed"]) > 0.7

    recovered = subspace.recover(results=fitted, workers=ONE_CORE).recovery
    assert recovered["parameter"].tolist() == ["rate", "precision"]
    assert (recovered["r"] > 0.7).all()


class Timed(Response):
    """The logistic rule, and log RTs that are shorter the clearer the choice is."""

    parameters = (Parameter("hurry", 0, 3, 1), Parameter("precision", 0, 20, 4))
    uses_rt, noise_per_trial = True, 2

    def probabilities(self, values, trials, hurry, precision, lapse):
        p = lapse / 2 + (1 - lapse) * special.expit(precision * (2 * values - 1))
        return np.column_stack([p, 1 - p])

    def log_likelihood(self, values, trials, **parameters):
        p = self.probabilities(values, trials, **parameters)
        z = (np.log(trials.rt) + parameters["hurry"] * abs(2 * values - 1)) / 0.2
        return np.log(p[np.arange(len(p)), trials.response] / trials.rt / 0.2) - z**2 / 2 - 0.9189

    def sample(self, values, noise, **parameters):
        p = self.probabilities(values, None, **parameters)[:, 0]
        log_rt = 0.2 * special.ndtri(noise[:, 1]) - parameters["hurry"] * abs(2 * values - 1)
        return (noise[:, 0] >= p).astype(int), np.exp(log_rt)


def sized(trials):
    return trials.u1 / 10


def sized_rows(person=0):
    rng = np.random.default_rng(person)
    u1 = rng.integers(1, 10, 300)
    first = rng.random(300) < special.expit(3 * (u1 / 5 - 1))
    rt = np.exp(rng.normal(-1.5 * abs(u1 / 5 - 1), 0.2))
    columns = {"trial": range(300), "u1": u1, "choice": 2 - first, "outcome": 1, "rt": rt}
    return pd.DataFrame({"participant": person, **columns})


def test_a_response_with_rts_is_fitted_to_both_and_compared_on_choices_alone():
    rows, timed = sized_rows(), Learner("timed", sized, response=Timed())
    fitted = subspace.fit(
        rows, models=[timed, Learner("plain", sized).fixing("bias", 0)], study="observed"
    )
    ours, plain = fitted.fits.to_dict("records")
    clarity = abs(rows["u1"] / 5 - 1)
    assert ours["hurry"] == pytest.approx(-np.log(rows["rt"]) @ clarity / (clarity @ clarity), 2e-3)
    assert ours["log_likelihood"] == pytest.approx(plain["log_likelihood"], abs=0.01)
    recovered = subspace.recover(models=timed, data=rows, study="observed", participants=6).recovery
    assert recovered["r"][0] > 0.95
    with pytest.raises(subspace.InputError, match="it models RTs, and some choices have none"):
        subspace.fit(rows.drop(columns="rt"), models=timed, study="observed")
    three = pd.concat([sized_rows(n) for n in range(3)])
    with pytest.raises(subspace.InputError, match="cannot be compared"):
        subspace.infer(three, model=[timed, "chance"], study="observed")


def test_a_learner_with_its_own_rule_has_only_the_parameters_that_it_uses():
    def greedy(trials, epsilon, bias, **ignored):
        return np.where(trials.u1 > 5, 1 - epsilon / 2, epsilon / 2)

    def as_released(trials, inverse_temperature, bias, lapse):
        drive = inverse_temperature * (2 * sized(trials) - 1) + bias
        return lapse / 2 + (1 - lapse) * special.expit(drive)

    rows = sized_rows()
    models = [
        Learner("greedy", greedy, (Parameter("epsilon", 0, 1, 0.2),), own_rule=True),
        Learner("released", as_released, own_rule=True),
        Learner("plain", sized),
    ]
    own, released, plain = subspace.fit(rows, models=models, study="observed").fits.to_dict(
        "records"
    )
    slips = ((rows["u1"] > 5) != (rows["choice"] == 1)).astype(int)
    best = stats.bernoulli.logpmf(slips, slips.mean()).sum()
    assert own["bic"] == pytest.approx(np.log(300) - 2 * best, abs=0.02)
    assert np.isnan([own["inverse_temperature"], own["bias"]]).all()
    assert released["bic"] == pytest.approx(plain["bic"], abs=0.02)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"log_likelihood": lambda _, values, trials, **__: np.zeros(len(trials))}, "add up to 1"),
        ({"sample": lambda _, values, noise, **__: (1 + (noise < 0.5), None)}, "from 0 to 1"),
        ({"sample": lambda _, values, noise: None}, "TypeError.*lapse"),
        ({"parameters": (Parameter("lapse", 0, 1, 0.1),)}, "lapse is taken"),
    ],
)
def test_a_faulty_response_is_refused_with_its_fault(changes, message):
    faulty = type("Faulty", (Softmax,), changes)()
    learner = Learner("faulty", lambda trials: np.ones(trials.feedback.shape), response=faulty)
    with pytest.raises(subspace.InputError, match=message):
        subspace.fit(sized_rows(), models=learner, study="observed")


def test_a_response_goes_through_cohort_and_power_and_may_vary_by_task():
    def both(trials, learning_rate):
        value = find_learner("configural").values(trials, learning_rate)
        return np.column_stack([value, 1 - value])

    learner = Learner("soft", both, (Parameter("learning_rate", 0, 1, 0.5),), response=Softmax())
    data = subspace.cohort(study="quick", model=learner, participants=2)
    assert set(data.participants[0].session.source["parameters"]) == {"learning_rate", "precision"}
    by_task = learner.varying("learning_rate", "task").varying("precision", "task")
    fits = subspace.fit(data, models=[learner, by_task], changes="starts=1").fits
    gains = fits["log_likelihood"].diff()[1::2]
    assert gains.between(-0.01, 8).all()
    changes = {"sizes": 20, "pool": 20, "replications": 10, "changes": "chance_percentile=0"}
    assert subspace.power(model=learner, study="quick", **changes)["power"].between(0, 1).all()
