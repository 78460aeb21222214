"""Fits that were made earlier, used only if they are of the data in hand."""

import hashlib
from pathlib import Path

from modelling.learner import Learner
from study.design.base import Study
from study.design.loading import DEFAULT_STUDY, StudyLike, load_study
from study.design.settings import validate
from study.errors import InputError
from study.paradigm import records_of
from study.reading.dataset import DataLike, Dataset, read_data
from study.results import Results, ResultsLike, find_results


def earlier_fits(results: ResultsLike | None, data: DataLike | None = None) -> Results | None:
    if results is None:
        return None
    if isinstance(results, str | Path) and Path(results).name == "fits.csv":
        results = Path(results).parent
    if not (fits := find_results(results, "fit", "fits.csv")):
        raise InputError(f"{results} holds no fits. Run `subspace fit` first, or check --results.")
    if data is not None:
        check_fits_are_of(fits, read_data(data, study_for(None, fits)))
    return fits


def study_for(study: StudyLike | None, fits: Results | None) -> Study:
    """The named study, else the one that the fitted people did."""
    if study is None and fits:
        table = fits.settings["study"]
        return validate(records_of(table["kind"]).study, table, fits.place)
    return load_study(study or DEFAULT_STUDY)


def check_fits_are_of(fits: Results, data: Dataset, other_cure: str = "") -> None:
    cure = f"Run `subspace {fits.command}` again{other_cure}."
    if odd := sorted(dict(fits.inputs.items() ^ data.checksums.items())):
        more = f" and {len(odd) - 1} more" if len(odd) > 1 else ""
        raise InputError(
            f"The fits in {fits.place} were made from other data than {data.path} "
            f"({odd[0]}{more} added, changed or gone). {cure}"
        )
    if (fitted := study_for(None, fits)).differences(data.study):
        raise InputError(
            f"The fits in {fits.place} were made under another design, {fitted.name}. "
            f"Give that as --study. Otherwise: {cure}"
        )


def checksums_of(fits: Results | None) -> dict[str, str]:
    return {"fits.csv": hashlib.sha256(fits.content("fits.csv")).hexdigest()} if fits else {}


def fitted_learners(results: object) -> dict[str, Learner]:
    """Those that `fit` handed back, since one from a notebook cannot be found by its name."""
    return {learner.name: learner for learner in getattr(results, "learners", ())}
