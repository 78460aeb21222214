"""Many fits at once: spread over workers, taken from the store, and pooled by a group prior."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from modelling.bounds.model import refuse_pooling
from modelling.fingerprint import digest, learner_parts, of_trials
from modelling.fitting.participant import Fit, Job, fit_participant
from modelling.fitting.pooling import Pooled, pool
from modelling.learner import Draws
from modelling.store import Store
from modelling.workers import Workers
from study.records.holders import id_code


def fit_jobs(
    jobs: Sequence[Job], store: Store | None, workers: Workers, label: str = "Fitting"
) -> tuple[list[Fit | str], list[Pooled]]:
    """Each job's fit, or why it has none, and each learner's group prior if those are wanted."""
    pooled = {}
    if jobs[0].settings.group_prior:
        refuse_pooling([job.learner for job in jobs], "group_prior")
        for name in dict.fromkeys(job.learner.name for job in jobs):
            pooled[name] = pool([job for job in jobs if job.learner.name == name], workers, label)
        jobs = [job._replace(priors=pooled[job.learner.name].priors) for job in jobs]
    return _run(jobs, store, workers, label), list(pooled.values())


def _run(jobs: Sequence[Job], store: Store | None, workers: Workers, label: str) -> list[Fit | str]:
    names: dict[int, str] = {}
    found: dict[int, Fit | str] = {}
    for number, job in enumerate(jobs):
        with suppress(Exception):  # A learner that fails here will fail, and say why, below.
            if store and (fit := store.get(names.setdefault(number, _name(job)), Fit)):
                found[number] = fit
                store.reused.append(job.learner.name)
    missing = [number for number in range(len(jobs)) if number not in found]
    results = workers.map(label, _attempt, [(jobs[number],) for number in missing])
    for number, result in zip(missing, results, strict=True):
        found[number] = result
        if store and number in names and isinstance(result, Fit):
            store.put(names[number], result._asdict())
    return [found[number] for number in range(len(jobs))]


def data_name(job: Job) -> str:
    """In the store. It starts with the person's code, by which erasing them finds their fits."""
    return f"{id_code(job.seed.partition('/')[2])}-{of_trials(job.trials)}"


def _name(job: Job) -> str:
    learner, parts = job.learner, learner_parts(job.learner)
    parts += [job.settings.model_dump(exclude={"prior_count", "yardstick", "bounds_by"}), job.seed]
    parts += [array for prior in job.priors for array in prior or ()]
    if learner.source:  # A user's code may read files that we know nothing of, so run it.
        named = {p.name: p.typical for p in learner.all_parameters} | {"lapse": job.settings.lapse}
        draws = Draws(1, np.random.default_rng(0), job.settings.network)
        values = learner.trajectories(job.trials, draws, named)
        rule, settings = (
            learner.rule.for_trials(job.trials),
            learner.rule_settings(job.trials, named),
        )
        parts += [values, rule.log_likelihood(values[0], job.trials, **settings)]
    return f"{data_name(job)}-{digest(*parts)}"


def _attempt(job: Job) -> Fit | str:
    try:
        return fit_participant(job)
    except Exception as error:  # One participant must not cost the others their fits.
        return f"{type(error).__name__}: {error}"
