"""What the models of RTs find in real people, and how often the report's test of them misleads.

    uv run python -m benchmarks.response_times fall MILETIC
    uv run python -m benchmarks.response_times false_alarms MILETIC [ROUNDS] [WANDER] [SEED]
    uv run python -m benchmarks.response_times added MENGHI

MILETIC is a folder with that study's trials and docs/examples/miletic2021, and MENGHI is the folder
that `subspace import` writes.
"""

import sys
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import signal, stats

import subspace
from modelling.category.shown import trials_shown
from modelling.comparison import held_out_nats, paired_margin
from modelling.fitting.group_prior import weak_prior
from modelling.fitting.likelihood import Likelihood
from modelling.fitting.participant import Job, folds_of, left_to_itself, starting_points
from modelling.fitting.rt_quantiles import STAGES
from modelling.fitting.search import maximise
from modelling.fitting.settings import fit_settings
from modelling.learners import find_learner
from modelling.population import Population, population_of
from modelling.responding import respond
from modelling.trials import Trials, choices_of
from modelling.workers import seeded_rng
from study.arrays import Floats, Mask

SETTINGS, FEW_PLAYS = fit_settings(), fit_settings({"replicates": 8})
# Miletić's people have slow and quick spells, like this AR(1) process in their residual log RTs.
WANDER, PERSISTENCE = "0.13", 0.9
QUICK = {"changes": {"yardstick": False}, "workers": subspace.Workers(1)}
RACE = "q-learning+race"
RIVALS = (
    "q-learning",
    "q-learning+initial_value",
    "q-learning+diffusion",
    "q-learning+diffusion+initial_value",
    "q-learning+diffusion+initial_value+boundary~phase",
    f"{RACE}+initial_value=0.5",
    f"{RACE}+sum_weight=0",
    f"{RACE}+sum_weight=0+boundary~phase",
    f"{RACE}+initial_value=0",
    RACE,
)


def with_margin(values: pd.Series, digits: int) -> str:
    mean, margin = values.mean(), paired_margin(values)
    return f"{mean:.{digits}f} [{mean - margin:.{digits}f}, {mean + margin:.{digits}f}]"


def fall(folder: str) -> None:
    """With the controls: the same starting values, no sum, and a boundary for each third."""
    rows = subspace.read_data(folder, "observed").trials()
    rows = rows[["participant", "trial", "choice", "outcome", "reward", "rt", "item1", "item2"]]
    third = 3 * rows.groupby("participant").cumcount() // rows["trial"].max()
    rows = rows.assign(phase=third.map(["early", "middle", "late"].__getitem__))
    fitted = subspace.fit(rows, models=RIVALS, study="observed", **QUICK)
    medians = fitted.results.computed["response_times.csv"].query("answer == 'any'")
    medians = medians.set_index(["stage", "model", "participant"])[["q50", "model_q50"]]
    change = 1000 * (medians.loc[5] - medians.loc[1]).astype(float)
    choices = held_out_nats(fitted.fits)
    joint = held_out_nats(
        fitted.fits.dropna(subset="joint_log_likelihood"), "cv_joint_log_likelihood"
    )
    print("People's change in median RT:", with_margin(change.loc[RACE, "q50"], 0))
    for model in RIVALS:
        print(
            f"{model}\n  choices, less the race's: {with_margin(choices[model] - choices[RACE], 3)}"
        )
        if model in joint:
            own = change.loc[model]
            print(f"  with RTs, less the race's: {with_margin(joint[model] - joint[RACE], 3)}")
            print(f"  change {own['model_q50'].mean():.0f}, less people's", end=" ")
            print(with_margin(own["model_q50"] - own["q50"], 0))


def false_alarms(folder: str, rounds: str = "30", wander: str = WANDER, seed: str = "0") -> None:
    """People who are the model itself, with real people's parameters, trials and slow spells."""
    data = subspace.read_data(folder, "observed")
    for model in ("q-learning+diffusion", RACE):
        fitted = subspace.fit(data, models=model, **QUICK).results
        population, rng = population_of(find_learner(model), fitted), seeded_rng(int(seed), model)
        changes = [
            changes_in_rt(population, number, person.trials, data.study, float(wander), rng)
            for _ in range(int(rounds))
            for number, person in enumerate(data.participants)
        ]
        count_alarms(model, np.array(changes), len(data.participants))


def changes_in_rt(
    population: Population, number: int, rows: pd.DataFrame, study: Any, wander: float, rng: Any
) -> tuple[float, float]:
    """One new person's change in median RT, and that under their fit, in ms.

    They play for fresh rewards and are read back from rows, so that their fit's own plays rest on
    stand-ins for unseen rewards, as a real person's do.
    """
    learner, planned = population.learner, trials_shown(rows, study)
    paid = 100.0 * (rng.random(planned.feedback.shape) < rows[["worth1", "worth2"]].to_numpy())
    after = np.array([np.where(np.arange(2) == option, paid, np.nan) for option in range(2)])
    parameters, planned = population.fitted[number], replace(planned, feedback_after=after)
    made = respond(learner, parameters, planned, SETTINGS, rng, ~planned.answered)
    steps = rng.normal(0, wander, len(rows))
    steps[1:] *= np.sqrt(1 - PERSISTENCE**2)
    rt = made.rt * np.exp(signal.lfilter([1], [1, -PERSISTENCE], steps))
    reward = made.feedback[np.arange(len(rows)), made.response]
    rows = rows.assign(choice=choices_of(made.response), reward=reward, rt=rt, correct=np.nan)

    # This is the fit to all trials and its plays, without the folds that take most of a fit's time.
    job = Job(learner, trials_shown(rows, study), FEW_PLAYS, str(rng.integers(2**62)))
    likelihood = Likelihood(*job[:4])
    best = maximise(likelihood, likelihood.scorer.scored, starting_points(job))
    rt = np.vstack([rt, left_to_itself(job, likelihood, best)[1]])
    stage = STAGES * np.arange(len(rows)) // len(rows)
    first, last = (np.nanmedian(rt[:, stage == each], 1) for each in (0, STAGES - 1))
    return 1000 * (last - first)[0], 1000 * (last - first)[1:].mean()


def count_alarms(model: str, changes: Floats, size: int) -> None:
    """The pool is dealt into studies again and again, with nobody twice in one deal.

    Each such study is a true sample, so the rate is unbiased. The studies share the pool's chance
    mean, though, so the interval comes from resampling the pool, and not from their number.
    """
    rng, gaps = np.random.default_rng(0), pd.Series(changes[:, 1] - changes[:, 0])

    def rates(pool: Floats, people: int, deals: int) -> Floats:
        order = rng.permuted(np.tile(np.arange(len(pool)), (deals, 1)), axis=1)
        studies = pool[order[:, : len(pool) // people * people].reshape(-1, people)]
        return np.mean(alarms(studies[..., 0], studies[..., 1]), axis=1)

    print(f"{model}: the change in {len(gaps)} people is {changes[:, 0].mean():.0f} ms")
    print(f"  the fits', less that: {with_margin(gaps, 1)}, with an SD of {gaps.std():.0f}")
    for people in (20, size):
        again = [rates(rng.choice(changes, len(changes)), people, 100) for _ in range(200)]
        found = rates(changes, people, 1000), *np.quantile(again, [0.025, 0.975], axis=0)
        for test, *rate in zip(("the report's test", "both sides"), *found, strict=True):
            print(f"  {people} people, {test}:", "{:.1%} [{:.1%}, {:.1%}]".format(*rate))


def alarms(people: Floats, model: Floats) -> tuple[Mask, Mask]:
    """For (studies, people): whether the report's `shortfall` is clear, and a plain t test."""
    change, gap = (stats.ttest_1samp(each, 0, axis=1) for each in (people, model - people))
    short = (change.pvalue < 0.05) & (gap.statistic * change.statistic < 0)
    return short & (gap.pvalue < 0.05), gap.pvalue < 0.05


def of_learning(named: Mapping[str, float]) -> list[float]:
    """From a start of ½, a diffusion's inverse temperature is its drift scale × its boundary."""
    beta = named.get("inverse_temperature") or named.get("drift_scale", 0) * named.get(
        "boundary", 0
    )
    return [named["learning_rate"], named["width"], beta]


def estimates(model: str, trials: Trials, halves: bool) -> Floats:
    """Under the same weak priors, from each fold or from all the trials."""
    job = Job(find_learner(model), trials, SETTINGS, "0")
    likelihood = Likelihood(*job[:4])
    prior, starts = weak_prior(likelihood.parameters, SETTINGS.prior_sd), starting_points(job)[:1]
    parts = folds_of(job) if halves else [likelihood.scorer.scored]
    named = [likelihood.named(maximise(likelihood, own, starts, prior)) for own in parts]
    timing = [[each.get(name, np.nan) for name in ("boundary", "non_decision")] for each in named]
    return np.log(np.hstack([[*map(of_learning, named)], timing]))


def held_out(model: str, trials: Trials) -> float:
    """The score that `fit` ranks by, without the rest of its work."""
    job = Job(find_learner(model).on([trials]), trials, SETTINGS, "0")
    likelihood, total = Likelihood(*job[:4]), 0.0
    prior, starts = weak_prior(likelihood.parameters, SETTINGS.prior_sd), starting_points(job)[:1]
    for fold in folds_of(job):
        total -= likelihood.of_choices(maximise(likelihood, fold, starts, prior))[0, ~fold].sum()
    return total / trials.answered.sum()


def compare_correlations(title: str, without: Floats, timed: Floats) -> None:
    """Each is (people, 2, parameters). The interval is from resampling people."""

    def r(pairs: Floats) -> Floats:
        return stats.pearsonr(pairs[..., 0, :], pairs[..., 1, :], axis=-2).statistic

    picked = np.random.default_rng(0).integers(len(timed), size=(2000, len(timed)))
    low, high = np.quantile(r(timed[picked]) - r(without[picked]), [0.025, 0.975], axis=0)
    names = ["learning_rate", "width", "inverse_temperature", "boundary", "non_decision"]
    table = {"choices alone": r(without), "with RTs": r(timed), "gain from": low, "to": high}
    print(title, pd.DataFrame(table, names).round(2), sep="\n")


def added(folder: str) -> None:
    """What RTs add to what choices say about learning."""
    data, pair = subspace.read_data(folder), ("similarity", "similarity+diffusion")
    real = [trials_shown(person.trials, data.study) for person in data.participants]
    fitted = subspace.fit(data, models=pair[1], **QUICK)
    population = population_of(find_learner(pair[1]), fitted.results)
    halves = (np.array([estimates(model, trials, True) for trials in real]) for model in pair)
    compare_correlations("Split-half reliability", *halves)
    made = [population.replay(real[n % len(real)], n, 0) for n in range(3 * len(real))]
    truth = np.log(
        [
            [*of_learning(p.parameters), p.parameters["boundary"], p.parameters["non_decision"]]
            for p in made
        ]
    )
    found = (np.array([estimates(model, p.trials, False)[0] for p in made]) for model in pair)
    compare_correlations("Recovery", *(np.stack([truth, each], axis=1) for each in found))
    for base in ("similarity", "attention"):
        plain = pd.Series([held_out(base, trials) for trials in real])
        print(f"{base}: {plain.mean():.4f} nats a held-out choice")
        for model in (f"{base}+diffusion", f"{base}+race"):
            nats = pd.Series([held_out(model, trials) for trials in real])
            print(f"{model}, less that:", with_margin(nats - plain, 4))


if __name__ == "__main__":
    {"fall": fall, "false_alarms": false_alarms, "added": added}[sys.argv[1]](*sys.argv[2:])
