"""Simulate people whose model and parameters are known, and see whether fitting finds them."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import cycle
from operator import call

import numpy as np
import pandas as pd

from modelling.fitting.batch import data_name, fit_jobs
from modelling.fitting.cohort import summary
from modelling.fitting.participant import held_out_score, jobs_for
from modelling.fitting.settings import FitSettings
from modelling.learner import Learner
from modelling.paradigm import fitting_of
from modelling.peeking import check_once
from modelling.population import Population, Simulated
from modelling.store import Store
from modelling.trials import Trials
from modelling.workers import Workers
from study.design.base import Study
from study.errors import InputError


def makers(
    study: Study,
    source: Population,
    count: int,
    seed: int,
    replayed: Mapping[str, Sequence[Trials]],
) -> list[Callable[[], Simulated]]:
    """For each person, what simulates them: in the cells in turn, or on real people's trials."""
    if simulate := fitting_of(study).simulate_person:
        turns = zip(range(count), cycle(study.cells))
        return [partial(simulate, study, source, cell, n, seed) for n, cell in turns]
    real = replayed[source.learner.name]
    return [partial(source.replay, real[n % len(real)], n, seed) for n in range(count)]


def held_out_pool(
    people: Sequence[Callable[[], Simulated]],
    learners: Sequence[Learner],
    settings: FitSettings,
    seed: int,
    workers: Workers,
    label: str = "Simulating and fitting",
) -> pd.DataFrame:
    """(people, learners): held-out nats a choice, as `fit` gives them for each person alone."""
    example, alone = people[0]().trials, settings.model_copy(update={"group_prior": False})
    for learner in learners:
        check_once(learner, example)
    pieces = [(person, learners, alone, f"{seed}/{n}") for n, person in enumerate(people)]
    nats = pd.DataFrame(workers.map(label, _held_out_nats, pieces))
    if not np.isfinite(nats).all(axis=None):
        raise InputError(
            "Some simulated people have no held-out score. Give the design more trials, or mend "
            "a learner that rules out choices."
        )
    return nats


def _held_out_nats(
    person: Callable[[], Simulated], learners: Sequence[Learner], settings: FitSettings, seed: str
) -> dict[str, float]:
    jobs = jobs_for(learners, [(trials := person().trials, seed)], settings)
    return {job.learner.name: -held_out_score(job) / trials.answered.sum() for job in jobs}


def recover(
    study: Study,
    populations: Sequence[Population],
    participants: int,
    seed: int,
    workers: Workers,
    store: Store | None,
    replayed: Mapping[str, Sequence[Trials]],  # by learner, where there is no schedule
) -> pd.DataFrame:
    """One row for each simulated person and fitted model. `true_…` columns made the choices."""
    rows, all_jobs = [], []
    for source in populations:
        name = source.learner.name
        pieces = [(each,) for each in makers(study, source, participants, seed, replayed)]
        people = list(workers.map(f"Simulating {name}", call, pieces))
        learners = [fitted.learner for fitted in populations]
        for learner in learners:
            check_once(learner, people[0].trials)
        made = [(each.trials, f"{seed}/{n}") for n, each in enumerate(people)]
        # Recovery has no predictive checks, whose plays can take longer than the fit.
        jobs = jobs_for(learners, made, source.settings.model_copy(update={"replicates": 1}))
        labels = [
            {"generator": name, "participant": number, "model": learner.name}
            | {f"true_{key}": value for key, value in person.parameters.items()}
            for number, person in enumerate(people, 1)
            for learner in learners
        ]
        fits, _ = fit_jobs(jobs, store, workers, f"Fitting the people made by {name}")
        for label, job, fit in zip(labels, jobs, fits, strict=True):
            if isinstance(fit, str):
                raise InputError(
                    f"{job.learner.name} could not be fitted ({fit}). Mend the learner."
                )
            rows.append(label | summary(job.learner, fit))
        all_jobs += jobs[:: len(populations)]
    if store:
        store.keep_only({*map(data_name, all_jobs)})
    table = pd.DataFrame(rows)
    return table[sorted(table.columns, key=lambda column: column.startswith("true_"))]
