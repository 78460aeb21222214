"""The network's simulations, run and written out."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from analysis.page import write_section
from analysis.sections.simulations import simulations
from analysis.stored import Stored
from modelling.klein import transfer
from modelling.sbl import settings as named
from modelling.sbl import simulation
from modelling.workers import Workers
from study.errors import InputError, pick
from study.klein.design import KleinStudy
from study.loading import DEFAULT_STUDY, load_study
from study.results import read_provenance, result_folder
from subspace.work.klein_simulating import simulate_klein

DEFAULT_RUNS = 1000
MAX_RUNS = 1_000_000


def simulate(
    out: str | Path,
    study: str | Path = DEFAULT_STUDY,
    readings: Sequence[str] = ("paper",),
    variants: Sequence[str] = ("all",),
    runs: int | None = None,
    *,
    seed: int = 0,
    changes: Sequence[str] = (),
    sweep: bool | None = None,
    workers: Workers | None = None,
) -> pd.DataFrame:
    """Write runs.csv, the audit and its figures into `out`, and return the summary.

    `sweep` adds the sweep of `max_starts`; by default it comes with a run of every variant.
    A Klein study writes and returns klein.csv instead.
    """
    design, workers = load_study(study), workers or Workers()
    if runs is None:
        runs = transfer.DEFAULT_RUNS if isinstance(design, KleinStudy) else DEFAULT_RUNS
    if not 1 <= runs <= MAX_RUNS:
        raise InputError(f"--runs {runs}: use 1 to {MAX_RUNS:,}.")
    if isinstance(design, KleinStudy):
        if sweep or [*readings, *variants] != ["paper", "all"]:
            raise InputError(
                "--reading, --variant and --sweep mean nothing in a Klein study. Leave them out."
            )
        return simulate_klein(Path(out), design, runs, seed, changes, workers)
    readings = _chosen(readings, named.readings(), "--reading")
    variants = _chosen(variants, named.variants(), "--variant")

    def condition(reading: str, variant: str) -> simulation.Condition:
        return simulation.Condition(
            reading, variant, named.simulation_settings(reading, variant, changes)
        )

    conditions = [condition(reading, variant) for reading in readings for variant in variants]
    original = load_study()
    unchanged = all(c.settings == named.simulation_settings(*c[:2]) for c in conditions)
    same_maps = all(
        getattr(design, key) == getattr(original, key) for key in ("maps", "map_orders", "stimuli")
    )
    settings = {
        "study": design.name,
        "maps": {name: each.model_dump() for name, each in design.maps.items()},
        "runs": runs,
        "changes": list(changes),
        "as_published": unchanged and same_maps,
        "networks": {f"{c.reading}/{c.variant}": c.settings.model_dump() for c in conditions},
    }
    with result_folder(Path(out), "simulate", settings, seed, {}) as folder:
        found = simulation.simulate(design, conditions, runs, seed, workers)
        for name, table in found._asdict().items():
            folder.write(f"{name}.csv", table)
        if len(variants) == len(named.variants()) if sweep is None else sweep:
            minimal = [condition(reading, "minimal") for reading in readings]
            folder.write(
                "starts.csv", simulation.sweep_starts(design, minimal, runs, seed, workers)
            )
        folder.record()
        stored = Stored(folder.path, "simulate", read_provenance(folder.path, "simulate"))
        page = write_section(folder.path / "simulations.html", lambda: simulations(stored))
    return page.files["simulation-summary.csv"]


def _chosen(names: Sequence[str], known: list[str], flag: str) -> list[str]:
    picked = [
        pick(name, [*known, "all"], flag)
        for name in ([names] if isinstance(names, str) else names or [""])
    ]
    return known if "all" in picked else list(dict.fromkeys(picked))
