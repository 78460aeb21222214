"""Learners fitted to a data set, and written out."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from modelling.comparison import compare
from modelling.fitting.cohort import fit_cohort
from modelling.fitting.settings import fit_settings
from modelling.learners import find_learner
from modelling.sbl.settings import network_settings
from modelling.workers import Workers
from study.dataset import read_data
from study.errors import InputError
from study.results import result_folder
from subspace.places import check_apart

DEFAULT_MODELS = ("sbl", "chance")


class Fitted(NamedTuple):
    fits: pd.DataFrame
    predictions: pd.DataFrame
    comparison: pd.DataFrame
    notes: list[str]


def fit(
    data: str | Path,
    out: str | Path,
    models: Sequence[str] = DEFAULT_MODELS,
    *,
    study: str | Path | None = None,
    seed: int = 0,
    changes: Sequence[str] = (),
    workers: Workers | None = None,
) -> Fitted:
    """Write fits.csv, predictions.csv and comparison.csv into `out`, and return them."""
    learners = list({each.name: each for each in map(find_learner, models)}.values())
    if not learners:
        raise InputError("--models is empty. Name at least one, such as --models sbl,chance.")
    settings, dataset = fit_settings(changes), read_data(data, study)
    check_apart(Path(out), dataset.path)
    recorded = settings.model_dump() | {"models": [learner.name for learner in learners]}
    recorded["network_defaults"] = network_settings().model_dump()
    with result_folder(Path(out), "fit", recorded, seed, dataset.checksums) as folder:
        found = fit_cohort(dataset, learners, settings, seed, workers or Workers())
        comparison = compare(found.fits)
        folder.write("fits.csv", found.fits)
        folder.write("predictions.csv", found.predictions)
        folder.write("comparison.csv", comparison)
    return Fitted(found.fits, found.predictions, comparison, found.passed_over)
