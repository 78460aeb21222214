"""Every learner fitted to every participant."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from modelling.fitting.participant import Fit, fit_participant
from modelling.fitting.settings import FitSettings
from modelling.learner import Learner, Trials, shown
from modelling.workers import Workers
from study.dataset import Dataset, Participant
from study.errors import InputError
from study.records import id_key


class Fits(NamedTuple):
    fits: pd.DataFrame  # one row a participant and learner
    predictions: pd.DataFrame  # one row a trial and learner
    passed_over: list[str]  # why each participant with no fit has none


def fit_cohort(
    data: Dataset, learners: Sequence[Learner], settings: FitSettings, seed: int, workers: Workers
) -> Fits:
    people = [person for person in data.participants if _has_choices(person)]
    if not people:
        raise InputError(f"{data.path} holds no choices to fit. Check the choice column.")
    seen = {person.id: shown(person.trials, data.study.stimuli.levels) for person in people}
    pairs = [(person, learner) for person in people for learner in learners]
    pieces = [
        (
            learner,
            seen[person.id],
            person.trials["choice"].to_numpy(float),
            settings,
            f"{seed}/{id_key(person.id)}",  # so a fit does not depend on who else is there
        )
        for person, learner in pairs
    ]
    rows, predictions = [], []
    results = workers.map("Fitting", fit_participant, pieces)
    for (person, learner), fit in zip(pairs, results, strict=True):
        keys = {"participant": person.id, "model": learner.name}
        scores = ("n_trials", "log_likelihood", "bic", "cv_log_likelihood", "effective_copies")
        rows.append(keys | {name: getattr(fit, name) for name in scores} | fit.parameters)
        predictions.append(_predictions(keys, person, seen[person.id], fit))
    return Fits(
        pd.DataFrame(rows),
        pd.concat(predictions, ignore_index=True),
        [f"{p.id} made no choices" for p in data.participants if not _has_choices(p)],
    )


def _has_choices(person: Participant) -> bool:
    return len(person.trials) > 0 and bool(person.trials["choice"].notna().any())


def _predictions(keys: dict[str, str], person: Participant, seen: Trials, fit: Fit) -> pd.DataFrame:
    return pd.DataFrame(
        {
            **keys,
            "task": seen.task,
            "trial": np.asarray(person.trials["trial"]),
            "value": fit.value,
            "p_option1": fit.p_option1,
            "prediction_error": seen.outcome - fit.value,
        }
    )
