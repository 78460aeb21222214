"""Subspace Lab's public Python API. docs/python.md shows it in use."""

from importlib import import_module
from typing import Any

# Imported on first use, so that `subspace --help` does not wait for numba or PsychoPy.
_HOMES = {
    "InputError": "study.errors",
    "load_study": "study.loading",
    "read_any_data": "study.dataset",
    "read_data": "study.dataset",
    "Network": "modelling.sbl.network",
    "network_settings": "modelling.sbl.settings",
    "Learner": "modelling.learner",
    "Parameter": "modelling.learner",
    "Trials": "modelling.learner",
    "Workers": "modelling.workers",
    "design": "subspace.work.previewing",
    "cohort": "subspace.work.cohorts",
    "import_archive": "subspace.work.importing",
    "simulate": "subspace.work.simulating",
    "fit": "subspace.work.fitting",
    "recover": "subspace.work.recovering",
    "power": "subspace.work.planning",
    "report": "subspace.work.reporting",
    "export": "subspace.work.exporting",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'subspace' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return sorted(__all__)
