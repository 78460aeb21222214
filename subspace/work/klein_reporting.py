"""The report on a Klein study's data, written out."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import pandas as pd

from analysis.blocks import Section
from analysis.klein.build import write_klein_report
from analysis.klein.table_one import TITLE, table_one
from modelling.klein.learners import KLEIN_LEARNERS
from modelling.klein.settings import klein_settings
from modelling.klein.transfer import DEFAULT_RUNS, MAX_ITEMS, measure_transfer
from modelling.workers import Workers
from study.dataset import KleinDataset
from study.errors import InputError
from study.klein.design import KleinStudy
from study.klein.scoring import RULES_USED
from study.results import result_folder
from study.scoring import load_rules
from subspace.places import SIMULATIONS
from subspace.work.klein_simulating import Measured, find_measured

QUICK_RUNS = 40  # where no simulation is saved
_QUICK_ITEMS = 8  # A larger table takes minutes.


def report_klein(
    data: KleinDataset,
    out: Path,
    results: Path,
    seed: int,
    changes: Sequence[str],
    workers: Workers,
) -> pd.DataFrame:
    rules = load_rules(data, changes)
    for change in changes:
        if change.partition("=")[0].strip() not in RULES_USED:
            raise InputError(
                f"--set {change}: a Klein report uses only {' and '.join(RULES_USED)}."
            )
    measured = find_measured([results, SIMULATIONS], data.study.group)
    settings = {
        "rules": rules.model_dump(include=set(RULES_USED)),
        "study": data.study.model_dump(mode="json"),
        "learners": klein_settings().model_dump(),
        "results": {"simulations": measured.provenance} if measured else {},
    }
    section = partial(_table_one, data.study, measured, seed, workers)
    with result_folder(out, "report", settings, seed, data.checksums) as folder:
        return write_klein_report(folder.path, data, rules, section, seed, workers)


def _table_one(
    study: KleinStudy, measured: Measured | None, seed: int, workers: Workers
) -> Section:
    command = f"`subspace simulate --study {'klein4' if study.name == 'klein4' else 'STUDY.toml'}`"
    if measured:
        table = measured.table
        section = table_one(table, measured.provenance["settings"]["changes"])
    elif study.n_items <= _QUICK_ITEMS:
        settings = klein_settings()
        table = measure_transfer(
            study.group, KLEIN_LEARNERS, QUICK_RUNS, seed, settings, workers
        ).table
        section = table_one(table)
        section.say(
            f"These were measured for this page, from few runs. {command} uses {DEFAULT_RUNS}, "
            "and later reports then show its results without measuring again."
        )
    else:
        section = Section(TITLE)
        section.say(
            f"Run {command}, then this report again."
            if study.n_items <= MAX_ITEMS
            else f"Transfer is measured for up to {MAX_ITEMS} items, not {study.n_items}."
        )
        return section
    section.files["table1.csv"] = table
    return section
