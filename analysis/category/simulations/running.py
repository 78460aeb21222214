"""The network's simulations, run and written out."""

from functools import partial
from pathlib import Path

import pandas as pd

from analysis.category.simulations.section import long_run_table, simulations
from analysis.page.report import write_section
from analysis.paradigm import Cases
from modelling.sbl import settings as named
from modelling.workers import Workers
from study.category.design import CategoryStudy
from study.design.loading import load_study
from study.design.settings import change_texts
from study.errors import InputError, pick
from study.result_folders import optional_folder
from study.results import Results

_SHOWN = {
    "task1_accuracy": "Task 1",
    "same_accuracy": "Same",
    "different_accuracy": "Different",
    "r_same": "r same",
    "r_different": "r diff.",
}
shown_summary = partial(long_run_table, titles=_SHOWN, r_places=3)


def run_simulations(
    study: CategoryStudy, out: Path | None, cases: Cases, seed: int, workers: Workers
) -> pd.DataFrame:
    readings, variants, sweep, runs, changes = cases
    from modelling.category import simulation  # It needs numba, which a report may not.

    if study.is_two_way and not study.stimuli.is_grid:
        raise InputError(
            f"The paper's simulations are of a grid of two, and {study.name} has other stimuli. To "
            "let the network play it, use `subspace cohort --model sbl`."
        )
    if not study.is_two_way:
        raise InputError(
            f"The paper's simulations are of two fixed options, one of them right, unlike "
            f"{study.name}. To let the network play it, use `subspace cohort --model sbl`."
        )
    readings = _chosen(readings, [*named.sbl_toml()["readings"]], "--reading")
    variants = _chosen(variants, [*named.sbl_toml()["variants"]], "--variant")

    def condition(reading: str, variant: str) -> simulation.Condition:
        return simulation.Condition(
            reading, variant, named.simulation_settings(reading, variant, changes)
        )

    conditions = [condition(reading, variant) for reading in readings for variant in variants]
    original = load_study()
    unchanged = all(c.settings == named.simulation_settings(*c[:2]) for c in conditions)
    same_maps = all(
        getattr(study, key) == getattr(original, key) for key in ("maps", "map_orders", "stimuli")
    )
    settings = {
        "study": study.name,
        "maps": {name: each.model_dump() for name, each in study.maps.items()},
        "runs": runs,
        "changes": change_texts(changes),
        "as_published": unchanged and same_maps,
        "networks": {f"{c.reading}/{c.variant}": c.settings.model_dump() for c in conditions},
    }
    results = Results("simulate", settings, seed, {})
    with optional_folder(out, results, ("simulations.html",)) as folder:
        found = simulation.simulate(study, conditions, runs, seed, workers)
        results.computed = {f"{name}.csv": table for name, table in found._asdict().items()}
        if len(variants) == len(named.sbl_toml()["variants"]) if sweep is None else sweep:
            minimal = [condition(reading, "minimal") for reading in readings]
            results.computed["starts.csv"] = simulation.sweep_starts(
                study, minimal, runs, seed, workers
            )
        section = simulations(results)
        write_section(section, folder, "simulations.html")
    return section.files["simulation-summary.csv"]


def _chosen(names: list[str], known: list[str], flag: str) -> list[str]:
    picked = [pick(name, [*known, "all"], flag) for name in names or [""]]
    return known if "all" in picked else list(dict.fromkeys(picked))
