"""Every learner fitted to every participant, as tables."""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from modelling import yardstick
from modelling.fitting.batch import data_name, fit_jobs
from modelling.fitting.information import NEAR_BOUND
from modelling.fitting.participant import Fit, Job, jobs_for
from modelling.fitting.rt_quantiles import rt_quantiles
from modelling.fitting.settings import FitSettings
from modelling.learner import Learner, suited
from modelling.learners.likeness import rounding_notes
from modelling.needs import is_paired
from modelling.paradigm import fitting_of, with_choices
from modelling.parameters import FIT_COLUMNS
from modelling.peeking import check_once
from modelling.regressors import regressors
from modelling.store import Store
from modelling.trials import Trials
from modelling.workers import Workers
from study.best_options import right_options
from study.errors import InputError
from study.onsets import onsets_of
from study.reading.dataset import Dataset, Participant
from study.records.schema import id_key


class Fits(NamedTuple):
    fits: pd.DataFrame  # one row a participant and learner
    predictions: pd.DataFrame  # one row a trial and learner
    replicates: pd.DataFrame  # each fitted model's accuracy when left to itself, by task
    copies: pd.DataFrame  # stochastic learners' scores against K
    states: pd.DataFrame  # one row a trial, for each learner that shows its states
    response_times: pd.DataFrame  # people's quantiles and those of each model of RTs
    yardstick: pd.DataFrame  # one row a participant, if there are models to compare
    group_prior: pd.DataFrame  # one row a learner and parameter, if there is a prior
    notes: list[str]  # why each missing fit is missing
    caveats: list[str]  # about the fits that were made


def fit_cohort(
    data: Dataset,
    learners: Sequence[Learner],
    settings: FitSettings,
    seed: int,
    workers: Workers,
    store: Store | None = None,
) -> Fits:
    fitting = fitting_of(data.study)
    people = with_choices(data.participants)
    if not people:
        raise InputError(f"{data.path} holds no choices to fit. Check the choice column.")
    everyone = [fitting.trials_shown(person.trials, data.study) for person in people]
    learners, skipped = suited(learners, everyone)
    for learner in learners:
        check_once(learner, *everyone)
    # A seed of one's own means that a fit does not depend on who else is there.
    seeds = [f"{seed}/{id_key(person.id)}" for person in people]
    jobs = jobs_for(learners, [*zip(everyone, seeds, strict=True)], settings)
    owners = [person for person in people for _ in learners]

    conditions = {person.id: fitting.condition(person, data.study) for person in people}
    silent = [person.id for person in data.participants if person.id not in conditions]
    notes = skipped + [f"participant {id} made no choices" for id in silent]
    onsets = {person.id: onsets_of(person, data.study) for person in people}
    rows, later, tables = [], [], []
    found, pooled = fit_jobs(jobs, store, workers)
    for person, job, fit in zip(owners, jobs, found, strict=True):
        if isinstance(fit, str):
            notes.append(f"{job.learner.name} could not be fitted to {person.id} ({fit})")
            continue
        keys = {"participant": person.id, "model": job.learner.name}
        rows.append(keys | summary(job.learner, fit))
        errors = zip(job.learner.all_parameters, fit.standard_errors, strict=True)
        later.append({"condition": conditions[person.id]} | {f"{p.name}_se": x for p, x in errors})
        each_trial = keys | {name: np.asarray(person.trials[name]) for name in ("task", "trial")}
        predicted = _predictions(each_trial, job, fit, onsets[person.id])
        replicated = _replicates(keys, person, job, fit)
        states, timed = _states(each_trial, fit), _response_times(keys, person, job, fit)
        tables.append((predicted, replicated, _copies(keys, job, fit), states, timed))
    if not tables:
        raise InputError(f"No fit succeeded: {notes[-1]}. Mend the learner.")
    if store:
        store.keep_only({*map(data_name, jobs[:: len(learners)])})
    fits = pd.DataFrame(rows)
    fits["at_bound"] = fits.pop("at_bound")  # after every learner's parameters
    fits = fits.join(pd.DataFrame(later).drop(columns=list(fits), errors="ignore"))
    if not all(map(is_paired, everyone)):
        guessing = {p.id: _guessing_nats(own) for p, own in zip(people, everyone, strict=True)}
        fits["guessing_nats"] = fits["participant"].map(guessing)
    predictions, replicates, copies, shown, timed = (
        pd.concat([table for table in each if len(table)] or each[:1], ignore_index=True)
        for each in zip(*tables, strict=True)
    )
    flexible = pd.DataFrame(columns=["participant", "n_trials", "cv_log_likelihood"])
    if settings.yardstick and len(learners) > 1 and yardstick.suits(everyone):
        flexible["participant"] = [person.id for person in people]
        flexible["n_trials"] = [int(trials.answered.sum()) for trials in everyone]
        flexible["cv_log_likelihood"] = yardstick.held_out_log_likelihoods(
            everyone, settings, workers
        )
        flexible["learnt_from"] = "everyone" if settings.group_prior else "own choices"
    priors = pd.concat([each.table() for each in pooled] or [pd.DataFrame()], ignore_index=True)
    rounded = rounding_notes(everyone) if any(map(_may_round, learners)) else []
    return Fits(
        fits, predictions, replicates, copies, shown, timed, flexible, priors, notes, rounded
    )


def _may_round(learner: Learner) -> bool:
    return "features" in learner.needs or learner.habit is not None


def _guessing_nats(trials: Trials) -> float:
    return np.log(trials.offered.sum(axis=1)[trials.answered]).mean()


def summary(learner: Learner, fit: Fit) -> dict[str, object]:
    """A fit's scores and parameters, as its row of fits.csv has them."""
    pairs = list(zip(learner.all_parameters, fit.point, strict=True))
    bounded = [p.name for p, share in pairs if min(share, 1 - share) < NEAR_BOUND]
    scores = [name for name in FIT_COLUMNS if learner.rule.uses_rt or "joint" not in name]
    return (
        {name: getattr(fit, name) for name in scores}
        | {parameter.name: parameter.from_unit(share) for parameter, share in pairs}
        | {"at_bound": " ".join(bounded)}
    )


def _predictions(keys: dict[str, Any], job: Job, fit: Fit, onsets: dict[str, Any]) -> pd.DataFrame:
    columns = keys | regressors(job.trials, fit.value, fit.probabilities)
    answers = np.maximum((fit.simulated >= 0).sum(axis=0), 1)  # A model of RTs may miss.
    for n in range(1 if job.trials.options == 2 else job.trials.options):
        columns[f"simulated_option{n + 1}"] = (fit.simulated == n).sum(axis=0) / answers
    if fit.simulated_rt.size:
        columns["simulated_rt"] = pd.DataFrame(fit.simulated_rt, dtype=float).median().to_numpy()
    return pd.DataFrame(columns | onsets)


def _replicates(keys: dict[str, str], person: Participant, job: Job, fit: Fit) -> pd.DataFrame:
    right = right_options(person.trials, job.trials.options)[range(len(job.trials)), fit.simulated]
    tasks = person.trials["task"].to_numpy()
    counted = job.trials.answered & person.trials["outcome"].notna().to_numpy()
    if "retest" in person.trials:
        counted &= ~person.trials["retest"].to_numpy()
    by_task = {}
    for task in np.unique(tasks[counted]):
        own = counted & (tasks == task) & (fit.simulated >= 0)
        with np.errstate(invalid="ignore"):  # A model of RTs may miss them all.
            by_task[f"accuracy_task{task}"] = (right & own).sum(axis=1) / own.sum(axis=1)
    return pd.DataFrame({**keys, "replicate": np.arange(len(right)) + 1, **by_task})


def _response_times(keys: dict[str, str], person: Participant, job: Job, fit: Fit) -> pd.DataFrame:
    if not fit.simulated_rt.size:
        return _no_rows(*keys)
    scored = job.learner.rule.scored(job.trials)
    return pd.DataFrame({**keys, **rt_quantiles(person.trials, job.trials, scored, fit)})


def _copies(keys: dict[str, str], job: Job, fit: Fit) -> pd.DataFrame:
    names = "copies", "log_likelihood", "cv_log_likelihood"
    if not job.learner.stochastic:
        return _no_rows(*keys, *names)
    return pd.DataFrame({**keys, **pd.DataFrame(fit.by_copies, columns=names)})


def _states(keys: dict[str, Any], fit: Fit) -> pd.DataFrame:
    states = dict(zip(fit.state_names.tolist(), fit.states, strict=True))
    return pd.DataFrame(keys | states) if states else _no_rows(*keys)


@cache
def _no_rows(*columns: str) -> pd.DataFrame:
    """Most fits have three such tables, and each takes pandas a millisecond."""
    return pd.DataFrame(columns=columns)
