"""Every file here that defines `LEARNERS` is found by name: adding a learner is adding a file."""

import pkgutil
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from pathlib import Path

from modelling.learner import Learner
from modelling.own_learners import load_learners
from study.errors import InputError, pick

OWN = Path("learners")


@cache
def shipped() -> dict[str, Learner]:
    modules = [
        import_module(f"{__name__}.{found.name}") for found in pkgutil.iter_modules(__path__)
    ]
    return {each.name: each for module in modules for each in getattr(module, "LEARNERS", ())}


def find_learner(name: str, place: str = "--models") -> Learner:
    """A shipped learner, one in a file of the folder `learners`, or the one in a .py file."""
    if name.lower().endswith(".py"):
        first, *others = load_learners(Path(name), shipped())
        if others:
            raise InputError(f"{name} defines several learners. Put it in {OWN}/, and use a name.")
        return first
    known = dict(shipped())
    if name.strip().casefold() not in known:  # Nobody's file is run unless it may be needed.
        for path in sorted(OWN.glob("[!._]*.py")):
            known |= {learner.name: learner for learner in load_learners(path, known)}
    return known[pick(name, known, place)]


def find_learners(names: Sequence[str]) -> list[Learner]:
    """`all` stands for every shipped learner."""
    names = [names] if isinstance(names, str) else names
    wanted = [each for name in names for each in (shipped() if name.lower() == "all" else [name])]
    if not wanted:
        raise InputError("--models is empty. Name at least one, such as --models sbl,chance.")
    return list({learner.name: learner for learner in map(find_learner, wanted)}.values())
