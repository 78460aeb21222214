"""What the models of RTs find in real people, and how often the report's test of them misleads.

    uv run python -m benchmarks.response_times fall MILETIC
    uv run python -m benchmarks.response_times false_alarms MILETIC [STUDIES]
    uv run python -m benchmarks.response_times added MENGHI

MILETIC is a folder with that study's trials and docs/examples/miletic2021, and MENGHI is the folder
that `subspace import` writes.
"""

import sys
from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy import stats

import subspace
from modelling.category.shown import trials_shown
from modelling.comparison import held_out_nats, paired_margin
from modelling.fitting.group_prior import weak_prior
from modelling.fitting.likelihood import Likelihood
from modelling.fitting.participant import Job, fit_participant, folds_of, starting_points
from modelling.fitting.search import maximise
from modelling.fitting.settings import fit_settings
from modelling.learners import find_learner
from modelling.population import population_of
from modelling.trials import Trials
from study.arrays import Floats

SETTINGS = fit_settings()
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


def false_alarms(folder: str, rounds: str = "4") -> None:
    """People who are the model itself, with real people's parameters and trials."""
    data = subspace.read_data(folder, "observed")
    real = [trials_shown(person.trials, data.study) for person in data.participants]
    for model in ("q-learning+diffusion", RACE):
        learner, gaps = find_learner(model), []
        population = population_of(learner, subspace.fit(data, models=model, **QUICK).results)
        for number in range(int(rounds) * len(real)):
            trials = population.replay(real[number % len(real)], number, 0).trials
            fit = fit_participant(Job(learner.on([trials]), trials, SETTINGS, str(number)))
            stage = 5 * np.arange(len(trials)) // len(trials)
            rt = np.vstack([trials.rt, fit.simulated_rt])
            change = np.nanmedian(rt[:, stage == 4], 1) - np.nanmedian(rt[:, stage == 0], 1)
            gaps.append(1000 * (change[1:].mean() - change[0]))
        count_alarms(model, np.reshape(gaps, (-1, len(real))))


def count_alarms(model: str, studies: Floats) -> None:
    """`studies` is (rounds, people). Each round is a study that shares no trial with another.

    Studies that are resampled from one pool all share that pool's chance mean, and a test is right
    to find it. So those are tested against the pool's mean, and the bias is told separately.
    """
    gaps, rang = studies.ravel(), stats.ttest_1samp(studies, 0, axis=1).pvalue < 0.05
    print(f"{model}: the mean gap of {len(gaps)} people is {with_margin(pd.Series(gaps), 1)} ms")
    print(f"  false alarms in separate studies: {rang.sum()} of {len(rang)}")
    for size in (20, studies.shape[1]):
        drawn = np.random.default_rng(0).choice(gaps, (4000, size))
        alarms = (stats.ttest_1samp(drawn, gaps.mean(), axis=1).pvalue < 0.05).mean()
        print(f"  with no bias, in studies of {size} drawn from them: {alarms:.3f}")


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
