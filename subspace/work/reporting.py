"""The report on a data set, written out."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from analysis.build import Results, write_report
from analysis.evidence import Evidence
from analysis.stored import find_fits, find_stored
from modelling.workers import Workers
from study.coding import CODING_SHEET, read_ratings
from study.dataset import KleinDataset, read_any_data
from study.errors import InputError
from study.files import checksum
from study.results import result_folder
from study.scoring import load_rules
from subspace.places import SIMULATIONS, check_apart
from subspace.work.klein_reporting import report_klein


def report(
    data: str | Path,
    out: str | Path,
    results: str | Path | None = None,
    *,
    study: str | Path | None = None,
    fits: bool = True,
    coding: str | Path | None = None,
    seed: int = 0,
    changes: Sequence[str] = (),
    workers: Workers | None = None,
) -> pd.DataFrame:
    """Write report.html with its tables and figures into `out`, and return the statistics.

    Fits and simulations are taken from `results`, which is `out` unless given.
    """
    out, dataset = Path(out), read_any_data(data, study)
    check_apart(out, dataset.path)
    source = Path(results or out)
    if source.is_file():
        raise InputError(f"--results {source} is a file. Give the folder that holds it.")
    if isinstance(dataset, KleinDataset):
        if coding:
            raise InputError("--coding: a Klein study has no descriptions to rate. Leave it out.")
        return report_klein(dataset, out, source, seed, changes, workers or Workers())
    rules = load_rules(dataset, changes)
    found = Results(
        find_fits(source, dataset) if fits else None,
        find_stored(source, "simulate", "runs.csv")
        or find_stored(SIMULATIONS, "simulate", "runs.csv"),
    )
    sheets = [folder / CODING_SHEET for folder in (source, out, dataset.folder)]
    sheet = Path(coding) if coding else next(filter(Path.exists, sheets), None)
    evidence = Evidence(dataset, rules, read_ratings(sheet, dataset) if sheet else None)
    inputs = dataset.checksums | ({sheet.name: checksum(sheet)} if sheet else {})
    settings = {"rules": rules.model_dump(), "study": dataset.study.model_dump(mode="json")}
    settings["results"] = {name: each.provenance for name, each in vars(found).items() if each}
    with result_folder(out, "report", settings, seed, inputs) as folder:
        return write_report(folder.path, evidence, found, seed, workers or Workers())
