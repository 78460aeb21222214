"""Learners fitted to a data set, and written out."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from modelling.comparison import bound_warnings, compare
from modelling.fitting.cohort import fit_cohort
from modelling.fitting.settings import fit_settings
from modelling.fitting.store import FitStore
from modelling.learners import find_learners
from modelling.sbl.settings import network_settings
from modelling.workers import Workers
from study.dataset import read_data
from study.results import result_folder
from study.scoring import load_rules, score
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
    learners, settings = find_learners(models), fit_settings(changes)
    out, dataset = Path(out), read_data(data, study)
    check_apart(out, dataset.path)
    recorded: dict[str, object] = {
        "fitting": settings.model_dump(),
        "models": {learner.name: learner.source for learner in learners},
        "network_defaults": network_settings().model_dump(),
        "study": dataset.study.model_dump(mode="json"),
    }
    scored = score(dataset, load_rules(dataset))
    store = FitStore(out / ".finished-fits")
    with result_folder(out, "fit", recorded, seed, dataset.checksums) as folder:
        found = fit_cohort(dataset, learners, settings, seed, workers or Workers(), store)
        recorded["notes"] = found.notes
        # Everyone is fitted, so that a change of exclusion rule needs no new fit.
        left_out = recorded["left_out"] = [p.participant.id for p in scored if p.exclusion]
        compared = found.fits[~found.fits["participant"].isin(left_out)]
        comparison = compare(found.fits if compared.empty else compared, settings.prior_count)
        for name in ("fits", "predictions", "replicates", "copies"):
            folder.write(f"{name}.csv", getattr(found, name))
        folder.write("comparison.csv", comparison)

    notes = [*found.notes, *bound_warnings(found.fits)]
    cut = [
        person.id
        for person in dataset.participants
        if person.session and person.finished and len(person.trials) != dataset.study.n_trials
    ]
    if cut:
        notes.append(f"marked complete, but without all of the study's trials: {', '.join(cut)}")
    if left_out and compared.empty:
        notes.append("the analysis rules exclude everyone, so all are compared regardless")
    elif left_out:
        notes.append(f"fitted, but excluded from the comparison: {', '.join(left_out)}")
    if store.reused:
        notes.append(f"finished fits used again: {store.reused}")
    return Fitted(found.fits, found.predictions, comparison, notes)
