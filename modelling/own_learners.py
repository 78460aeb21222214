"""Learners that users write, in files of their own."""

import hashlib
import marshal
import re
import runpy
import traceback
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from modelling.helper_files import helpers_beside
from modelling.learner import Learner, OwnFile
from modelling.needs import NEEDS
from modelling.own_files import OWN, relative
from modelling.parameters import FIT_COLUMNS
from modelling.responses.response import Response
from study.errors import InputError, pick
from study.files import checksum

YARDSTICK = "yardstick"  # the name of the flexible predictor, which is not a learner
_RESERVED = {"participant", "model", "at_bound", "guessing_nats", "lapse", *FIT_COLUMNS}


def load_learners(path: Path, taken: Collection[str]) -> list[Learner]:
    """Run the file. Its functions belong to no module, so they travel to workers whole."""
    if not path.is_file():
        raise InputError(f"{path}: there is no such file. Check the path.")
    files = [OwnFile(path.absolute(), checksum(path), (OWN / path.name).as_posix())]
    try:
        with helpers_beside(path) as helpers:
            learners = runpy.run_path(str(path), run_name="own_learner").get("LEARNERS")
        if not (isinstance(learners, list) and {type(each) for each in learners} == {Learner}):
            raise InputError("end it with LEARNERS = [Learner(name, values, parameters)].")
        found = [checked(each, taken, files[0].checksum) for each in learners]
        return [replace(each, files=(*files, *helpers)) for each in found]
    except InputError as error:
        raise InputError(f"{path}: {error.with_flags}") from None
    except Exception as error:  # Whatever goes wrong in the user's code is theirs to mend.
        place = place_of(error, path.parent.glob("*.py")) or path
        raise InputError(f"{place}: {type(error).__name__}: {error}") from None


def place_of(error: Exception, files: Iterable[str | Path]) -> str:
    """The last line of these files that an error came through, if any."""
    theirs = {Path(file).resolve() for file in files}
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if Path(frame.filename).resolve() in theirs:
            return f"{relative(Path(frame.filename))}, line {frame.lineno}"
    return ""


def checked(learner: Learner, taken: Collection[str], source: str = "") -> Learner:
    """One that was defined in a notebook has no file, so its code stands for one."""
    _check_definition(learner, taken)
    functions = functions_of(learner)
    code = marshal.dumps([getattr(each, "__code__", None) or repr(each) for each in functions], 2)
    # What the notebook imported does have a file, which may be edited later.
    homes = (getattr(each, "__globals__", {}) for each in functions)
    paths = {Path(h.get("__file__") or "") for h in homes if h.get("__name__") != "__main__"}
    files = [
        OwnFile(each.absolute(), checksum(each), "") for each in sorted(paths) if each.is_file()
    ]
    source = source or hashlib.sha256(code).hexdigest()
    needs = tuple(pick(need, NEEDS, f"the needs of {learner.name}") for need in learner.needs)
    return replace(learner, source=source, needs=needs, files=tuple(files) or learner.files)


def functions_of(learner: Learner) -> list[Callable[..., object]]:
    """Those that a user wrote."""
    values = learner.values
    if learner.response and learner.has_own_response:
        return [values, learner.response.log_likelihood, learner.response.sample]
    # A model of RTs wraps a rule of the user's own.
    while learner.response and isinstance(values, partial) and any(map(callable, values.args[:1])):
        values = values.args[0]
    return [values]


def _check_definition(learner: Learner, taken: Collection[str]) -> None:
    if not re.fullmatch(r"[a-z][a-z0-9_-]{0,39}", learner.name.partition("+")[0]):
        raise InputError(f"name {learner.name!r} with small letters, digits, - and _.")
    if learner.name in (*taken, "all", YARDSTICK):
        raise InputError(f"there is already a learner called {learner.name}. Rename this one.")
    is_response = isinstance(learner.response, Response)
    if learner.has_own_response and (learner.own_rule or not is_response):
        raise InputError(
            f"give {learner.name} either own_rule=True or response=YourResponse(), where that is "
            "a subclass of subspace.Response."
        )
    if isinstance(learner.needs, str):
        raise InputError(f'give {learner.name} a list of needs, as in needs=["{learner.needs}"].')
    parameters = (*learner.rule.parameters, *learner.parameters, *learner.optional)
    names = [parameter.name for parameter in parameters]
    # The usual rule's are ours, and may have any typical value.
    parameters = parameters if learner.response else (*learner.parameters, *learner.optional)
    for p in parameters:
        if p.name in _RESERVED or names.count(p.name) > 1:
            raise InputError(f"the parameter name {p.name} is taken. Rename it.")
        if not (p.low < p.typical < p.high and np.isfinite(p.high - p.low)):
            raise InputError(f"parameter {p.name} needs finite limits with low < typical < high.")
        if p.log and p.low <= 0:
            raise InputError(f"parameter {p.name} is on a log scale, so low must be above 0.")
