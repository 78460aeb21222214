"""The report on a data set."""

import os
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from analysis.assembly import assemble
from analysis.page.drawing_ahead import drawing_ahead
from analysis.page.report import Report
from analysis.paradigm import Request
from modelling.fitting.saved_fits import as_fitted, check_inputs
from modelling.paradigm import models_of
from modelling.workers import Workers
from study.analysis_rules import FOR_ANY_STUDY
from study.design.loading import StudyLike
from study.design.settings import Changes
from study.errors import InputError
from study.files import checksum, file_name
from study.paradigm import load_rules, offered, records_of
from study.reading.dataset import Dataset
from study.reading.discovery import CODING_SHEET
from study.reading.reader import DataLike, read_data
from study.result_folders import optional_folder
from study.results import Results, ResultsLike, find_results
from subspace.places import check_apart, simulations_folder


def analyse(
    data: DataLike,
    results: ResultsLike | None = None,
    *,
    inference: ResultsLike | None = None,
    study: StudyLike | None = None,
    fits: bool = True,
    coding: str | Path | None = None,
    seed: int = 0,
    changes: Changes = (),
    workers: Workers | None = None,
) -> Report:
    """Work out the report, and leave its figures to be drawn on request. Nothing is written.

    Parameters
    ----------
    data : Dataset, pandas.DataFrame or path
        The trials: see `read_data`.
    results : Fitted or path, optional
        What `fit` returned, or the folder that holds fits and simulations.
    inference : Inferred or path, optional
        What `infer` returned, or its folder, if that is not `results`.
    study : str, path, mapping or Study, optional
        The design, for trials that do not record it.
    fits : bool
        Whether to show the fits and the posteriors, if there are any.
    coding : path, optional
        Rated strategy descriptions. The default is coding.csv beside the results or the data.
    seed : int
        Fixes everything that is random.
    changes : mapping, str or list of str
        Changes to the analysis rules, such as ``{"rt_floor": 0.2}``.
    workers : Workers, optional
        Where the work runs. The default is every core.

    Returns
    -------
    Report

    Examples
    --------
    >>> found = subspace.analyse(subspace.cohort(study="quick", model="subspace", participants=16))
    >>> len(found.tables["participants"])
    16
    >>> found.figure("accuracy").savefig("accuracy.pdf")
    """
    return assemble(
        _request(read_data(data, study), [results], inference, fits, coding, seed, changes, workers)
    )


def report(
    data: DataLike,
    out: str | Path | None = None,
    results: ResultsLike | None = None,
    *,
    inference: ResultsLike | None = None,
    study: StudyLike | None = None,
    fits: bool = True,
    coding: str | Path | None = None,
    seed: int = 0,
    changes: Changes = (),
    workers: Workers | None = None,
) -> pd.DataFrame:
    """Write the report, with its tables and figures, and return its statistics.

    Parameters
    ----------
    data : Dataset, pandas.DataFrame or path
        The trials: see `read_data`.
    out : path, optional
        The folder for report.html. Without it, nothing is drawn or written.
    results : Fitted or path, optional
        What `fit` returned, or the folder that holds fits and simulations. The default is `out`.
    inference : Inferred or path, optional
        What `infer` returned, or its folder, if that is not `results`.
    study : str, path, mapping or Study, optional
        The design, for trials that do not record it.
    fits : bool
        Whether to show the fits and the posteriors, if there are any.
    coding : path, optional
        Rated strategy descriptions. The default is coding.csv beside the results or the data.
    seed : int
        Fixes everything that is random.
    changes : mapping, str or list of str
        Changes to the analysis rules, such as ``{"rt_floor": 0.2}``.
    workers : Workers, optional
        Where the work runs. The default is every core.

    Returns
    -------
    pandas.DataFrame
        One row a result, as in statistics.csv.

    Examples
    --------
    >>> data = subspace.cohort(study="quick", model="subspace", participants=16)
    >>> "gain_all" in subspace.report(data).set_index("id").index
    True
    """
    with drawing_ahead(0 if out is None else (workers or Workers()).cores) as drawing:
        check_apart(out, dataset := read_data(data, study))
        request = _request(
            dataset, [results or out, out], inference, fits, coding, seed, changes, workers
        )
        with optional_folder(out, request.record) as folder:
            found = assemble(request, drawing)
            request.record.computed["statistics.csv"] = found.statistics
            if folder:
                found.write(folder / "report.html", drawing)
    return found.statistics


def coding_sheet_for(data: Dataset, folders: Sequence[Path]) -> Path | None:
    """The first in these folders, else the one beside the data."""
    if not records_of(data.study.kind).write_coding_sheet:
        return None
    places = [*folders, data.folder] if data.on_disk else folders
    return next(filter(Path.is_file, (place / CODING_SHEET for place in places)), None)


def _request(
    data: Dataset,
    places: Sequence[ResultsLike | None],
    inference: ResultsLike | None,
    fits: bool,
    coding: str | Path | None,
    seed: int,
    changes: Changes,
    workers: Workers | None,
) -> Request:
    """Fits and simulations come from the first of `places`, and ratings from any."""
    study, source, records = data.study, places[0], records_of(data.study.kind)
    folders = [Path(place) for place in places if isinstance(place, str | os.PathLike)]
    if isinstance(source, str | os.PathLike) and Path(source).is_file():
        raise InputError(f"--results {source} is a file. Give the folder that holds it.")
    rules = load_rules(data, changes)
    fitted = inferred = None
    if fits and models_of(study.kind).fitting:
        fitted = find_results(source, "fit", "fits.csv")
        inferred = find_results(inference or source, "infer", "posterior-curves.csv")
        if inference and not inferred:
            raise InputError(
                f"--inference {inference}: run `subspace infer` first, or check the path."
            )
    used = {name: each for name, each in (("fits", fitted), ("inference", inferred)) if each}
    data, later = as_fitted(data, [*used.values()])
    for each in used.values():
        cure = f"Run `subspace {each.command}` again, or add --no-fits."
        if gone := check_inputs(each, data, cure, later):
            names = ", ".join(map(file_name, gone))
            data.log.remark(
                f"used by `subspace {each.command}`, and since moved or deleted: {names}"
            )
    if coding:
        offered(records.write_coding_sheet, study, "export coding")
    sheet = Path(coding) if coding else coding_sheet_for(data, folders)
    settings = {
        "rules": rules.model_dump(include={*records.rules, *FOR_ANY_STUDY}),
        "study": study.model_dump(mode="json", exclude={"online"}),
        "results": {name: each.provenance for name, each in used.items()},
    }
    rated = {sheet.name: checksum(sheet)} if sheet and sheet.is_file() else {}
    record = Results("report", settings, seed, data.checksums | rated, people=data.identities)
    sources = [place for place in (source, simulations_folder(study)) if place]
    return Request(
        data, rules, fitted, sources, sheet, seed, workers or Workers(), record, inferred
    )
