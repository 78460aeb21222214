"""Simulated populations, from saved fits or from typical parameters."""

from collections.abc import Sequence
from pathlib import Path

from analysis.stored import Stored, check_fits_are_of, find_stored
from modelling.fitting.settings import FitSettings, fit_settings
from modelling.learner import Learner
from modelling.learners import find_learner
from modelling.population import Population, fitted_sets
from study.dataset import read_data
from study.design import Study
from study.errors import InputError
from study.loading import DEFAULT_STUDY, load_subspace_study
from study.settings import validate


def saved_fits(results: str | Path | None, data: str | Path | None = None) -> Stored | None:
    """With `data`, only fits that are of those data as they are now."""
    if results is None:
        return None
    folder = Path(results).parent if Path(results).name == "fits.csv" else Path(results)
    if not (stored := find_stored(folder, "fit", "fits.csv")):
        raise InputError(f"{folder} holds no fits. Run `subspace fit` first, or check --results.")
    if data is not None:
        check_fits_are_of(stored, read_data(data, study_for(None, stored)))
    return stored


def study_for(study: str | Path | None, fits: Stored | None, changes: Sequence[str] = ()) -> Study:
    """The named study, else the one that the fitted people did."""
    if study is None and fits:
        return validate(Study, fits.settings["study"], fits.folder, changes)
    return load_subspace_study(study or DEFAULT_STUDY, changes)


def population(learner: Learner, fits: Stored | None, changes: Sequence[str] = ()) -> Population:
    if not fits:
        return Population(learner, fit_settings(changes))
    if fits.settings["models"].get(learner.name, learner.source) != learner.source:
        raise InputError(
            f"{learner.name} has changed since it was fitted. Run `subspace fit` again."
        )
    table = fits.table("fits.csv")
    included = table[~table["participant"].isin(fits.settings["left_out"])]
    sets = fitted_sets(included if len(included) else table, learner, fits.folder)
    return Population(
        learner, validate(FitSettings, fits.settings["fitting"], fits.folder, changes), sets
    )


def population_of(model: str, results: str | Path | None = None) -> Population:
    return population(find_learner(model, "--model"), saved_fits(results))
