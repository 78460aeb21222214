"""Power against sample size."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from analysis.page.report import write_section
from analysis.paradigm import PowerRequest, analyses_of
from analysis.sections.power import basis_of, power_section
from analysis.stats.power import ANY_ACCURACY, power_table
from analysis.stats.statistic import ALPHA
from modelling.fitting.saved_fits import (
    check_fits_are_of,
    checksums_of,
    find_fits,
    fitted_learners,
    study_for,
)
from modelling.learner import Learner
from modelling.learners import Learners, find_learner
from modelling.own_files import files_record
from modelling.paradigm import models_of
from modelling.workers import Workers
from study.design.loading import StudyLike
from study.design.settings import Changes
from study.errors import InputError, check_range, listed_names
from study.paradigm import offered, rules_for
from study.reading.numbers import parse_number
from study.reading.reader import DataLike, read_data
from study.result_folders import optional_folder
from study.results import Results, ResultsLike
from subspace.work.telling_apart import Contest, tell_apart

DEFAULT_SIZES = (20, 40, 80, 120, 160, 240, 320, 480)
SmallestEffect = float | str | Sequence[str] | Mapping[str, float] | None


def power(
    out: str | Path | None = None,
    model: Learners | None = None,
    results: ResultsLike | None = None,
    data: DataLike | None = None,
    *,
    study: StudyLike | None = None,
    sizes: int | str | Sequence[int] = DEFAULT_SIZES,
    replications: int = 2000,
    alpha: float = ALPHA,
    smallest_effect: SmallestEffect = None,
    pool: int = 1000,
    seed: int = 0,
    changes: Changes = (),
    workers: Workers | None = None,
) -> pd.DataFrame:
    """Estimate the power of each of a design's tests against the number of participants.

    The effect is `smallest_effect`, else that of the `model` or `data`, else that of the paper's 80
    people. A test that has none of these gets the effect that each size can detect. With two
    learners, the test is instead whether a study picks the one that made its data.

    Parameters
    ----------
    out : path, optional
        A folder for the table and its page. Without it, nothing is drawn or written.
    model : str, Learner or a list of two, optional
        Assume the effects of people simulated by this learner, or tell two learners apart. The
        default is the study's `models`, else the best in `results`, if those are given.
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
    alpha : float
        The level of each two-sided test.
    smallest_effect : float or mapping, optional
        The smallest effect of interest, in place of any other. A number is for every difference
        in accuracy, ``{"d": 0.5}`` for every difference in SDs, and ``{"gain_all": 0.05}`` for one.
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
        One row for each test and size, with `power` and the effect that it assumes, or else
        with `detectable_effect`. With two learners, one row for each true learner and size.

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
    check_range("--alpha", alpha, 0.0001, 0.25)
    smallest = _smallest_effects(smallest_effect)
    fits = None if model is None and data is not None else find_fits(results)
    dataset = None if data is None else read_data(data, study_for(None, fits) if fits else study)
    if fits and dataset:
        check_fits_are_of(fits, dataset)
    design = dataset.study if dataset and not fits else study_for(study, fits)
    if model is None and data is None and not smallest:
        model = design.models or None
    given_models = _each_of(model)
    if len(given_models) == 2:
        if smallest or changes:
            raise InputError(
                "Two learners are compared as they are. Remove --smallest-effect and --set."
            )
        known = fitted_learners(results)
        pair = [find_learner(known.get(str(x), x), "--model") for x in given_models]
        trial = Contest(design, pair, fits, dataset, pool, seed, workers or Workers())
        return tell_apart(out, trial, totals, replications, alpha)
    model = given_models[0] if given_models else None
    if fits and model is None:
        best = fits.table("comparison.csv")["model"][0]
        model = fitted_learners(results).get(best, best)
    rules = rules_for(design, dataset.path if dataset and dataset.on_disk else None, changes)
    settings: dict[str, Any] = {
        "sizes": totals,
        "replications": replications,
        "alpha": alpha,
        "pool": pool,
    }
    settings |= {"smallest_effect": smallest, "model": model and str(getattr(model, "name", model))}
    settings |= {"study": design.model_dump(mode="json"), "rules": rules.model_dump()}
    inputs = checksums_of(fits) | (dataset.checksums if dataset else {})
    if model is not None and models_of(design.kind).fitting:
        settings["files"] = files_record(out, [find_learner(model, "--model")])
    people = dataset.identities if dataset else fits.people if fits else {}
    record = Results("power", settings, seed, inputs, people=people)
    request = PowerRequest(design, rules, dataset, model, fits, pool, seed, workers or Workers())
    plan_of = offered(analyses_of(design.kind).power, design, "power")
    with optional_folder(out, record, ("power.csv", "power.html")) as folder:
        plan = plan_of(request)._replace(primary=rules.primary_in(design))
        table = power_table(plan, totals, replications, seed, alpha, smallest)
        table.attrs |= {"basis": basis_of(plan, table), "whose": plan.whose}
        write_section(power_section(table), folder, "power.html")
    return table


def _each_of(model: Learners | None) -> list[Any]:
    if isinstance(model, str) and not os.path.isfile(model):  # noqa: PTH113
        model = listed_names(model)
    given = (
        [] if model is None else [model] if isinstance(model, Learner | Path | str) else [*model]
    )
    if len(given) > 2:
        raise InputError(
            "--model: give one learner, or two to tell apart. For more, use `subspace recover`."
        )
    return given


def _smallest_effects(given: SmallestEffect) -> dict[str, float]:
    if isinstance(given, Mapping):
        given = [f"{name}={size}" for name, size in given.items()]
    found = {}
    for text in map(str, [] if given is None else np.ravel(given)):
        name, _, size = text.rpartition("=")
        found[name.strip() or ANY_ACCURACY] = number = parse_number(size)
        if not 0 < number < np.inf:
            raise InputError(
                f"--smallest-effect {text}: give a size above 0, as 0.05, d=0.5 or gain_all=0.05."
            )
    return found
