"""Every file here that defines `LEARNERS` is found by name: adding a learner is adding a file."""

import os
import pkgutil
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from modelling.bounds.model import BOUNDS, Bound
from modelling.learner import Learner
from modelling.own_files import OWN
from modelling.own_learners import checked, load_learners
from study.errors import InputError, listed_names, pick

# Labs often write these themselves, and a lab's own of the same name is the one that it means.
_STANDARD = {"q-learning", "working-memory", "gcm", "prototype", "sustain"}
Learners = str | Path | Learner | Sequence[str | Path | Learner]


def _declared(name: str) -> list[Any]:
    modules = (import_module(f"{__name__}.{each.name}") for each in pkgutil.iter_modules(__path__))
    return [getattr(module, name) for module in modules if hasattr(module, name)]


@cache
def shipped() -> dict[str, Learner]:
    return {each.name: each for learners in _declared("LEARNERS") for each in learners}


@cache
def parts() -> dict[str, Callable[[Learner], Learner]]:
    """What `+` can join to any learner. A file here declares its own as `PARTS`."""
    return {name: join for declared in _declared("PARTS") for name, join in declared.items()}


def find_learner(name: str | Path | Learner, place: str = "--models") -> Learner:
    """A shipped learner, one in a file of the folder `learners`, a .py file's, or one as given."""
    taken = shipped().keys() - _STANDARD
    if isinstance(name, Learner):
        return name if name.source or _is_ours(name) else checked(name, taken)
    name, changes = str(name), list[str]()
    while "+" in name and not name.lower().endswith(".py"):
        name, _, change = name.rpartition("+")
        changes.insert(0, change.strip())
    if changes:
        return with_changes(find_learner(name, place), changes, place)
    if name.lower().endswith(".py"):
        first, *others = load_learners(Path(name), taken)
        if others:
            raise InputError(f"{name} defines several learners. Put it in {OWN}/, and use a name.")
        return first
    known, helpers = {**shipped(), **BOUNDS}, []
    wanted, taken = name.strip().casefold(), taken | BOUNDS.keys()
    # Nobody's file is run unless it may be needed.
    for path in [] if wanted in taken else sorted(OWN.glob("[!._]*.py")):
        if b"LEARNERS" not in (code := path.read_bytes()):
            helpers.append(path.as_posix())
        elif wanted not in _STANDARD or wanted.encode() in code:
            own = {learner.name: learner for learner in load_learners(path, taken)}
            known, taken = known | own, taken | own.keys()
    if wanted in parts() and wanted not in map(str.casefold, known):
        raise InputError(f"{place}: {wanted} joins a learner, as in q-learning+{wanted}.")
    try:
        return known[pick(name, known, place)]
    except InputError as error:
        if not helpers:
            raise
        raise InputError(
            f"{error.with_flags} If it is in {' or '.join(helpers)}, end that file with "
            "LEARNERS = [Learner(name, values, parameters)]."
        ) from None


def _is_ours(learner: Learner) -> bool:
    """Whether it is a shipped one, perhaps with parts and changes."""
    base, changed, _ = learner.name.partition("+")
    if not changed or base not in shipped():
        return isinstance(learner, Bound) or learner in shipped().values()
    return getattr(learner.values, "func", learner.values).__module__.startswith("modelling.")


def with_changes(learner: Learner, changes: Sequence[str], place: str) -> Learner:
    """Parts join first, so their parameters may be named anywhere. The name keeps the order."""
    if isinstance(learner, Bound):
        learner.refuse_change()
    name, endings = learner.name, [""] * len(changes)
    for n in sorted(range(len(changes)), key=lambda n: changes[n].casefold() not in parts()):
        changed = _changed(learner, changes[n], place)
        learner, endings[n] = changed, changed.name.removeprefix(learner.name)
    return replace(learner, name=name + "".join(endings))


def _changed(learner: Learner, change: str, place: str) -> Learner:
    """`rate~task` lets a parameter differ by task, `rate=0.1` fixes it, and `rate` frees it."""
    if (part := change.casefold()) in parts():
        return replace(parts()[part](learner), name=f"{learner.name}+{part}")
    if "~" in change:
        return learner.varying(*change.split("~", 1))
    parameter, fixed, value = change.partition("=")
    try:
        return learner.fixing(parameter, float(value)) if fixed else learner.freeing(parameter)
    except InputError as error:
        if fixed or "is unknown" not in str(error):
            raise
        raise InputError(f"{error.with_flags} Or join one of: {', '.join(parts())}.") from None
    except ValueError:
        raise InputError(f"{place}: in {change}, give a number after the =.") from None


def find_learners(models: Learners) -> list[Learner]:
    """`all` stands for every shipped learner, and `bounds` for the decision bounds and guessing."""
    if isinstance(models, str):
        # Path.is_file raises an error for a list that is too long to be a file's name.
        models = [models] if os.path.isfile(models) else listed_names(models)  # noqa: PTH113
    given = [models] if isinstance(models, Learner | Path) else models
    groups = {"all": [*shipped()], "bounds": [*BOUNDS, "chance"]}
    wanted = [each for one in given for each in groups.get(str(one).lower(), [one])]
    if not wanted:
        raise InputError("--models is empty. Name at least one, such as sbl,chance.")
    return list({learner.name: learner for learner in map(find_learner, wanted)}.values())
