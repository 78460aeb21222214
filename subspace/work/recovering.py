"""Parameter recovery and model confusion, run and written out."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from analysis.page import write_section
from analysis.sections.recovery import recovery
from modelling import recovery as simulation
from modelling.fitting.store import FitStore
from modelling.learners import find_learners
from modelling.workers import Workers
from study.errors import InputError
from study.results import result_folder
from subspace.work.populations import population, saved_fits, study_for

DEFAULT_MODELS = ("configural", "similarity", "subspace")
_WIDE = 1.0  # Recovery needs people who differ, so typical parameters are spread widely.


class Recovered(NamedTuple):
    recovery: pd.DataFrame
    confusion: pd.DataFrame


def recover(
    out: str | Path,
    models: Sequence[str] | None = None,
    results: str | Path | None = None,
    participants: int | None = None,
    *,
    data: str | Path | None = None,
    study: str | Path | None = None,
    seed: int = 0,
    changes: Sequence[str] = (),
    workers: Workers | None = None,
) -> Recovered:
    """With `results`, people are simulated from the fits there: by default one for each."""
    out, fits = Path(out), saved_fits(results, data)
    names = models or (list(fits.settings["models"]) if fits else DEFAULT_MODELS)
    populations = [
        replace(population(each, fits, changes), spread=_WIDE) for each in find_learners(names)
    ]
    count = (len(populations[0].fitted) or 40) if participants is None else participants
    if not 1 <= count <= 10_000:
        raise InputError(f"--participants {count}: use 1 to 10,000.")
    design = study_for(study, fits)
    settings = {
        "models": [each.learner.name for each in populations],
        "participants": count,
        "fitting": populations[0].settings.model_dump(),
        "study": design.model_dump(mode="json"),
    }
    inputs = {"fits.csv": fits.provenance["outputs"]["fits.csv"]} if fits else {}
    with result_folder(out, "recover", settings, seed, inputs) as folder:
        store = FitStore(out / ".finished-recovery")
        table = simulation.recover(design, populations, count, seed, workers or Workers(), store)
        folder.write("recovered.csv", table)
        learners = [each.learner for each in populations]
        section = write_section(
            folder.path / "recovery.html", lambda: recovery(table, learners, bool(fits))
        )
    return Recovered(section.files["recovery.csv"], section.files["confusion.csv"])
