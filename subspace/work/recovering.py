"""Parameter recovery and model confusion."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from analysis.page.report import write_section
from analysis.sections.recovery import recovery
from modelling import recovery as simulation
from modelling.fitting.saved_fits import checksums_of, find_fits, fitted_learners, study_for
from modelling.learner import suited
from modelling.learners import Learners, find_learners
from modelling.needs import has_features
from modelling.own_files import files_record
from modelling.paradigm import models_of
from modelling.population import population_of
from modelling.replaying import in_order_of_fits, trials_to_replay
from modelling.store import Store
from modelling.workers import Workers
from study.design.loading import StudyLike
from study.design.settings import Changes
from study.errors import check_range
from study.paradigm import offered
from study.reading.reader import DataLike, read_data
from study.result_folders import STORES, optional_folder
from study.results import Results, ResultsLike

DEFAULT_MODELS = ("configural", "similarity", "subspace")
WITHOUT_FEATURES = ("q-learning", "win-stay-lose-shift", "working-memory")
_WIDE = 1.0  # Recovery needs people who differ, so typical parameters are spread widely.


class Recovered(NamedTuple):
    """What `recover` returns.

    Attributes
    ----------
    recovery : pandas.DataFrame
        For each parameter, how well its fitted values follow the true ones.
    confusion : pandas.DataFrame
        How often each model was picked as best for the people made by each.
    """

    recovery: pd.DataFrame
    confusion: pd.DataFrame

    def _repr_html_(self) -> str:
        return "".join(table.round(3).to_html(index=False) for table in self)


def recover(
    out: str | Path | None = None,
    models: Learners | None = None,
    results: ResultsLike | None = None,
    participants: int | None = None,
    *,
    data: DataLike | None = None,
    study: StudyLike | None = None,
    seed: int = 0,
    changes: Changes = (),
    workers: Workers | None = None,
) -> Recovered:
    """Check that fitting finds the parameters, and the model, that made simulated data.

    Parameters
    ----------
    out : path, optional
        A folder for the tables and their page. Without it, nothing is drawn or written.
    models : str, Learner or a list of them, optional
        The default is those in `results`, else configural, similarity and subspace, or for stimuli
        with no features q-learning, win-stay-lose-shift and working-memory.
    results : Fitted or path, optional
        Simulate people from these fits, and not from widely spread parameters.
    participants : int, optional
        How many each model simulates. The default is one for each fit, else 40.
    data : Dataset, pandas.DataFrame or path, optional
        Refuse `results` unless they are the fits of these data. Simulated people replay the
        trials of observed data, which the fits hold too.
    study : str, path, mapping or Study, optional
        The design. The default is that of the fits, else menghi2021.
    seed : int
        Fixes everything that is random.
    changes : mapping, str or list of str
        Changes to the fitting settings.
    workers : Workers, optional
        Where the work runs. The default is every core.

    Returns
    -------
    Recovered

    Examples
    --------
    >>> found = subspace.recover(models="configural", study="quick", participants=8)
    >>> found.recovery["parameter"].tolist()
    ['learning_rate', 'inverse_temperature', 'bias']
    """
    fits = find_fits(results, data)
    fitted = [*fitted_learners(results).values()] or (fits and [*fits.settings["models"]])
    learners = find_learners(models or fitted or DEFAULT_MODELS)
    design = study_for(study, fits)
    replays = offered(models_of(design.kind).fitting, design, "recover").replays
    people = trials_to_replay(design, fits, data) if replays else {}
    if not (models or fitted or all(map(has_features, people.values()))):
        learners = find_learners(WITHOUT_FEATURES)
    learners, skipped = suited(learners, [*people.values()]) if replays else (learners, [])
    replayed = {each.name: in_order_of_fits(people, fits, each.name) for each in learners if people}
    populations = [replace(population_of(each, fits, changes), spread=_WIDE) for each in learners]
    count = (len(populations[0].fitted) or 40) if participants is None else participants
    check_range("--participants", count, 1, 10_000)
    settings = {
        "models": [learner.name for learner in learners],
        "files": files_record(out, learners),
        "participants": count,
        "fitting": populations[0].settings.model_dump(),
        "study": design.model_dump(mode="json"),
    }
    record = Results("recover", settings, seed, checksums_of(fits))
    if fits:
        record.people = fits.people
    elif replays and data is not None:
        record.people = read_data(data, design).identities
    with optional_folder(out, record) as folder:
        store = None if out is None else Store(Path(out, STORES["recover"]))
        workers = workers or Workers()
        table = simulation.recover(design, populations, count, seed, workers, store, replayed)
        record.computed["recovered.csv"] = table
        section = recovery(table, learners, bool(fits))
        for note in skipped:
            section.warn(f"{note}.")
        write_section(section, folder, "recovery.html")
    return Recovered(section.files["recovery.csv"], section.files["confusion.csv"])
