"""Many fits at once: spread over workers, taken from the store, and pooled by a group prior."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from modelling.choice import all_parameters
from modelling.fitting.group_prior import estimate_prior, wide_prior
from modelling.fitting.participant import Fit, Job, fit_participant
from modelling.fitting.store import FitStore
from modelling.workers import Workers
from study.errors import InputError

FEWEST_FOR_A_GROUP = 5
_ROUNDS = 3


def fit_jobs(
    jobs: Sequence[Job], store: FitStore | None, workers: Workers, label: str = "Fitting"
) -> list[Fit | str]:
    """Each job's fit, or why it has none. One learner's jobs are one group, if there is a prior."""
    if not jobs[0].settings.group_prior:
        return _run(jobs, store, workers, label)
    names = [job.learner.name for job in jobs]
    if names.count(names[0]) < FEWEST_FOR_A_GROUP:
        raise InputError(
            f"group_prior needs {FEWEST_FOR_A_GROUP} participants or more. Turn it off."
        )
    priors = {job.learner.name: [wide_prior(all_parameters(job.learner))] * 3 for job in jobs}
    for round in range(1, _ROUNDS + 1):
        with_priors = [job._replace(priors=priors[job.learner.name]) for job in jobs]
        fits = _run(with_priors, store, workers, f"{label}, round {round} of {_ROUNDS}")
        for name, earlier in priors.items():
            own = [f for f, n in zip(fits, names, strict=True) if n == name and isinstance(f, Fit)]
            if own:
                precisions, shifts = (
                    np.array([f.precisions for f in own]),
                    np.array([f.shifts for f in own]),
                )
                # Each fold has a prior of its own, which has never met the other fold's choices.
                priors[name] = [
                    estimate_prior(precisions[:, i], shifts[:, i], earlier[i]) for i in range(3)
                ]
    return fits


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
