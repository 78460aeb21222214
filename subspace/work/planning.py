"""Power against sample size."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from analysis.page.report import write_section
from analysis.paradigm import analyses_of
from analysis.sections.power import power_section
from modelling.fitting.earlier import checksums_of, earlier_fits, fitted_learners, study_for
from modelling.learner import Learner
from modelling.learners import find_learner
from modelling.population import population_of
from modelling.workers import Workers
from study.analysis_rules import load_rules, rules_for
from study.design.loading import StudyLike
from study.design.settings import Changes
from study.errors import InputError, check_range, listed_names
from study.paradigm import offered
from study.reading.dataset import DataLike, Dataset, read_data
from study.result_folders import optional_folder
from study.results import Results, ResultsLike

DEFAULT_SIZES = (20, 40, 80, 120, 160, 240, 320, 480)


def power(
    out: str | Path | None = None,
    model: str | Learner | None = None,
    results: ResultsLike | None = None,
    data: DataLike | None = None,
    *,
    study: StudyLike | None = None,
    sizes: int | str | Sequence[int] = DEFAULT_SIZES,
    replications: int = 2000,
    pool: int = 1000,
    seed: int = 0,
    changes: Changes = (),
    workers: Workers | None = None,
) -> pd.DataFrame:
    """Estimate each transfer test's power against the number of participants.

    Parameters
    ----------
    out : path, optional
        A folder for the table and its page. Without it, nothing is drawn or written.
    model : str or Learner, optional
        Simulate people with this learner. The default is the best in `results`, else subspace.
    results : Fitted or path, optional
        Fits to take the learner's parameters from.
    data : Dataset, pandas.DataFrame or path, optional
        Without a `model`, studies are made by resampling these participants.
    study : str, path, mapping or Study, optional
        The design. The default is that of the fits, else menghi2021.
    sizes : int, str or list of int
        The total numbers of participants to try.
    replications : int
        How many studies of each size to simulate.
    pool : int
        How many people a model simulates, for those studies to draw from.
    seed : int
        Fixes everything that is random.
    changes : mapping, str or list of str
        Changes to the analysis rules.
    workers : Workers, optional
        Where the work runs. The default is every core.

    Returns
    -------
    pandas.DataFrame
        One row for each test and size.

    Examples
    --------
    >>> subspace.power(sizes="40,80", pool=40, replications=100)["participants"].unique().tolist()
    [40, 80]
    """
    given = listed_names(sizes if isinstance(sizes, str) else ",".join(map(str, np.ravel(sizes))))
    if not given or not all(size.isdecimal() and 8 <= int(size) <= 10_000 for size in given):
        raise InputError("--sizes: give whole numbers of participants from 8 to 10,000, as 40,80.")
    check_range("--replications", replications, 1, 100_000)
    check_range("--pool", pool, 20, 100_000)
    totals = sorted(set(map(int, given)))
    settings: dict[str, object] = {"sizes": totals, "replications": replications}
    people: Any
    if model is None and data is not None:
        people = read_data(data, study)
        design, rules, inputs = people.study, load_rules(people, changes), people.checksums
    else:
        fits = earlier_fits(results, data)
        design, inputs = study_for(study, fits), checksums_of(fits)
        best = fits.table("comparison.csv")["model"][0] if fits else "subspace"
        learner = find_learner(model or fitted_learners(results).get(best, best), "--model")
        people = design, population_of(learner, fits), pool, workers or Workers()
        beside = (data.path if data.on_disk else None) if isinstance(data, Dataset) else data
        rules = rules_for(
            design, Path(beside) if isinstance(beside, str | os.PathLike) else None, changes
        )
        settings |= {"model": learner.name, "pool": pool, "study": design.model_dump(mode="json")}
    estimate = offered(analyses_of(design.kind).power, design, "power")
    record = Results("power", settings | {"rules": rules.model_dump()}, seed, inputs)
    record.people = people.identities if isinstance(people, Dataset) else {}
    with optional_folder(out, record, ("power.csv", "power.html")) as folder:
        table, basis = estimate(people, rules, totals, replications, seed)
        write_section(power_section(table, basis), folder, "power.html")
    return table
