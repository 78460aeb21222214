"""Checksums of everything that a model's result depends on."""

import hashlib
from dataclasses import fields
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from study.design.settings import CONFIG
from study.records.schema import versions

if TYPE_CHECKING:  # A report needs no numba.
    from modelling.learner import Learner
    from modelling.trials import Trials


@cache
def fingerprint() -> str:
    """Of our own models and their settings."""
    package, found = Path(__file__).parent, hashlib.sha256()
    files = [*package.rglob("*.py"), *(CONFIG / "models").glob("*.toml")]
    for file in sorted(files, key=Path.as_posix):
        found.update(file.read_text(encoding="utf-8").encode())  # the same with Windows line ends
    return found.hexdigest()


def digest(*parts: object) -> str:
    found = hashlib.sha256()
    for part in parts:
        found.update(part.tobytes() if isinstance(part, np.ndarray) else repr(part).encode())
        found.update(b"/")
    return found.hexdigest()[:24]


def of_trials(trials: "Trials") -> str:
    return digest(*(getattr(trials, field.name) for field in fields(trials)))


def learner_parts(learner: "Learner") -> list[object]:
    """A learner's definition, and the software that runs it."""
    parts: list[object] = [fingerprint(), learner.name, learner.checksums]
    parts += [learner.all_parameters, learner.fixed, learner.own_rule]
    parts += [learner.weak_priors, learner.by_trial]
    return [*parts, *map(versions().get, ("numpy", "scipy", "numba"))]
