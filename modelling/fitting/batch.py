"""Many fits at once: spread over workers, taken from the store, and pooled by a group prior."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from modelling.fitting.participant import Fit, Job, fit_participant
from modelling.fitting.pooling import Pooled, pool
from modelling.fitting.store import FitStore
from modelling.workers import Workers


def fit_jobs(
    jobs: Sequence[Job], store: FitStore | None, workers: Workers, label: str = "Fitting"
) -> tuple[list[Fit | str], list[Pooled]]:
    """Each job's fit, or why it has none, and each learner's group prior if those are wanted."""
    pooled = {}
    if jobs[0].settings.group_prior:
        for name in dict.fromkeys(job.learner.name for job in jobs):
            pooled[name] = pool([job for job in jobs if job.learner.name == name], workers, label)
        jobs = [job._replace(priors=pooled[job.learner.name].priors) for job in jobs]
    return _run(jobs, store, workers, label), list(pooled.values())


def _run(
    jobs: Sequence[Job], store: FitStore | None, workers: Workers, label: str
) -> list[Fit | str]:
    paths: dict[int, Path] = {}
    found: dict[int, Fit | str] = {}
    for number, job in enumerate(jobs):
        with suppress(Exception):  # A learner that fails here will fail, and say why, below.
            if store and (fit := store.get(paths.setdefault(number, store.path(job)))):
                found[number] = fit
    missing = [number for number in range(len(jobs)) if number not in found]
    results = workers.map(label, _attempt, [(jobs[number],) for number in missing])
    for number, result in zip(missing, results, strict=True):
        found[number] = result
        if store and number in paths and isinstance(result, Fit):
            store.put(paths[number], result)
    return [found[number] for number in range(len(jobs))]


def _attempt(job: Job) -> Fit | str:
    try:
        return fit_participant(job)
    except Exception as error:  # One participant must not cost the others their fits.
        return f"{type(error).__name__}: {error}"
