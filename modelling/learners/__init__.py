"""Every file here that defines `LEARNERS` is found by name: adding a learner is adding a file."""

import pkgutil
from functools import cache
from importlib import import_module

from modelling.learner import Learner
from study.errors import pick


@cache
def shipped() -> dict[str, Learner]:
    modules = [
        import_module(f"{__name__}.{found.name}") for found in pkgutil.iter_modules(__path__)
    ]
    return {each.name: each for module in modules for each in getattr(module, "LEARNERS", ())}


def find_learner(name: str, place: str = "--models") -> Learner:
    return shipped()[pick(name, shipped(), place)]
