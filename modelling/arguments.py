"""How a learner's parameters, fitted, fixed or varying, become the arguments of its functions."""

import dis
import inspect
from collections.abc import Callable, Mapping
from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np

from modelling.parameters import Varying
from modelling.trials import Trials


class Arguments(NamedTuple):
    """Those of one function: a learner's values, its habit or its response."""

    defaults: dict[str, float]  # of all that it takes
    fixed: Mapping[str, float]
    varies: tuple[Varying, ...]
    by_trial: tuple[str, ...] = ()  # those that it can take as one value a trial

    def on(self, trials: Trials, named: Mapping[str, float]) -> dict[str, Any]:
        """The value of each, or its value on each trial if it varies."""
        known: Mapping[str, Any] = {**named, **self.fixed} if self.fixed else named
        settings = {name: known.get(name, x) for name, x in self.defaults.items()}
        for each in self.varies:
            if each.parameter in settings and each.parameter not in named:
                settings[each.parameter] = each.by_trial(trials, named)
        return settings

    def call(
        self, function: Callable[..., Any], given: tuple[Any, ...], named: Mapping[str, float]
    ) -> Any:
        """`given` holds the trials, and then any draws."""
        settings = self.on(given[0], named)
        if self.varies:
            arrays = [name for name, x in settings.items() if isinstance(x, np.ndarray)]
            if scalars := [name for name in arrays if name not in self.by_trial]:
                return _pieced(function, given, settings, scalars)
        return function(*given, **settings)


def unread_arguments(function: Callable[..., Any]) -> set[str]:
    """Those that its code never mentions, and that BIC therefore must not count."""
    code = getattr(inspect.unwrap(function), "__code__", None)
    if code is None or {"locals", "vars"} & {*code.co_names}:
        return set()
    operands = [step.argval for step in dis.get_instructions(code)]
    read = {x for each in operands for x in (each if isinstance(each, tuple) else [each])}
    return {*code.co_varnames} - read


def _pieced(
    function: Callable[..., Any], given: tuple[Any, ...], settings: dict[str, Any], names: list[str]
) -> Any:
    """These parameters must be single numbers, so each trial comes from a run with its own."""
    table = np.column_stack([settings[name] for name in names])
    changes = np.append(True, (table[1:] != table[:-1]).any(axis=1))
    whole: Any = None
    for row in dict.fromkeys(map(tuple, table[changes].tolist())):
        single = settings | dict(zip(names, row, strict=True))
        run = function(*given[:1], *deepcopy(given[1:]), **single)
        own = (table == row).all(axis=1)
        if isinstance(run, Mapping):
            whole = {
                name: np.where(own, np.transpose(x), np.transpose((whole or run)[name])).T
                for name, x in run.items()
            }
        else:
            shape = np.shape(run)
            by_option = shape[-2:] == given[0].feedback.shape or shape[-1] != len(own)
            whole = (
                run if whole is None else np.where(own[:, None] if by_option else own, run, whole)
            )
    return whole
