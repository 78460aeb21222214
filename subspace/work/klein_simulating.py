"""Transfer in Phillips's learners, measured and written out, or found again."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from analysis.klein.table_one import table_one
from analysis.page import write_section
from analysis.stored import find_stored
from modelling.klein.learners import KLEIN_LEARNERS
from modelling.klein.settings import klein_settings
from modelling.klein.transfer import measure_transfer
from modelling.workers import Workers
from study.errors import InputError
from study.group import Group
from study.klein.design import KleinStudy
from study.results import result_folder

_COMMAND = "simulate-klein"  # A name of its own, so that it can share a folder with runs.csv.


class Measured(NamedTuple):
    table: pd.DataFrame
    folder: Path
    provenance: dict


def simulate_klein(
    out: Path, study: KleinStudy, runs: int, seed: int, changes: Sequence[str], workers: Workers
) -> pd.DataFrame:
    learners = klein_settings(changes)
    settings = {
        "study": study.name,
        "group": study.group.model_dump(),
        "runs": runs,
        "changes": list(changes),
        "learners": learners.model_dump(),
    }
    with result_folder(out, _COMMAND, settings, seed, {}) as folder:
        found = measure_transfer(study.group, KLEIN_LEARNERS, runs, seed, learners, workers)
        folder.write("klein.csv", found.table)
        folder.write("klein-subsets.csv", found.subsets)
        write_section(folder.path / "klein.html", lambda: table_one(found.table, changes))
    return found.table


def find_measured(folders: Sequence[Path], group: Group) -> Measured | None:
    """From the first of these folders that has a measurement for this group."""
    for folder in folders:
        try:
            stored = find_stored(folder, _COMMAND, "klein.csv")
            if stored and stored.settings.get("group") == group.model_dump():
                return Measured(stored.table("klein.csv"), folder, stored.provenance)
        except InputError as error:
            cure = f"subspace simulate --study klein4 --out {folder}"
            raise InputError(str(error).replace(f"subspace {_COMMAND}", cure)) from None
    return None
