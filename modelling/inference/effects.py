"""Formulas such as `learning_rate ~ condition * task`, turned into a design for each parameter."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from formulaic import Formula
from formulaic.errors import FormulaicError

from modelling.inference.variables import Variables
from study.arrays import Floats, Integers
from study.errors import InputError

EVERY_PARAMETER = "all"
MOST_CELLS = 8  # values that one parameter takes in one person
_MOST_VARIABLES = 6
_MOST_TERMS = 64
# Names alone are let through, since formulaic would run anything else as Python.
_VARIABLE = re.compile(r"C\(\s*(?P<levels>[^\W\d][\w.]*)\s*\)|`(?P<quoted>[^`]+)`|[^\W\d][\w.]*")
_EXAMPLE = '"learning_rate ~ condition"'


class Effect(NamedTuple):
    parameters: tuple[str, ...]  # as they were typed
    formula: str  # with each variable as v0, v1, …
    variables: tuple[str, ...]
    as_levels: tuple[str, ...]


def parse_effect(text: str, known: Variables) -> Effect:
    left, tilde, right = text.partition("~")
    parameters = tuple(re.findall(r"[^\s+,]+", left.casefold()))
    if not (parameters and tilde and right.strip()):
        raise InputError(f"--effect {text}: write it as {_EXAMPLE}, with the quotes.")
    names: list[str] = []
    as_levels = []

    def renamed(found: re.Match[str]) -> str:
        name = known.called(found["levels"] or found["quoted"] or found[0])
        names.extend([name] * (name not in names))
        as_levels.extend([name] * bool(found["levels"]))
        return f"v{names.index(name)}"

    hint = "join names with +, : or *, as in condition * task + age"
    if re.search(r"[^\s+:*()1]|\*\*", _VARIABLE.sub("", right)) or re.search(
        r"[\w`)]\s*\(", re.sub(r"\bC\(|`[^`]+`", "v", right)
    ):
        raise InputError(f"--effect {text}: {hint}. A formula takes no functions or random terms.")
    formula = _VARIABLE.sub(renamed, right)
    if len(names) > _MOST_VARIABLES or len(formula) > 200:
        raise InputError(f"--effect: a formula takes up to {_MOST_VARIABLES} variables.")
    try:
        Formula(formula)
    except FormulaicError:
        raise InputError(f"--effect {text}: {hint}.") from None
    return Effect(parameters, formula, tuple(names), tuple(as_levels))


class Design(NamedTuple):
    """One parameter's predictors. A cell is a set of someone's trials that share its value."""

    terms: list[str]  # the first is "mean"
    scales: Floats  # 1 for a contrast, and for a covariate its SD
    of_covariate: list[bool]
    matrix: Floats  # (people, cells, terms), centred, and 0 in the cells that someone lacks
    cell_of_trial: list[Integers]  # for each person
    cells: pd.DataFrame  # the variables, indexed by person and cell

    @property
    def within(self) -> bool:
        return self.matrix.shape[1] > 1


def design_of(effect: Effect | None, table: pd.DataFrame, parameter: str) -> Design:
    """`table` is as `Variables.table` gives it, with no gaps."""
    names = list(effect.variables if effect else ())
    rows = table[names].rename_axis("_person").reset_index()
    group = rows.groupby(list(rows), sort=False, observed=True).ngroup()
    cells = rows[~group.duplicated()].set_index("_person")
    person, place = cells.index.to_numpy(), cells.groupby(level=0).cumcount().to_numpy()
    if place.max() >= MOST_CELLS:
        raise InputError(
            f"--effect: {parameter} would take {place.max() + 1:,} values in one person, and the "
            f"most is {MOST_CELLS}. Leave out a variable that changes within people."
        )
    columns, scales = _columns(effect, cells) if effect else (pd.DataFrame(index=person), [])
    centred = np.column_stack([np.ones(len(cells)), columns - columns.mean()])
    terms = ["mean", *columns]
    _check_rank(centred / np.nan_to_num([1, *scales], nan=1), terms, parameter)
    matrix = np.zeros((person.max() + 1, place.max() + 1, len(terms)))
    matrix[person, place] = centred
    ends = np.flatnonzero(np.diff(table.index)) + 1
    cells.index = pd.MultiIndex.from_arrays([person, place])
    return Design(
        terms,
        np.nan_to_num([1, *scales], nan=1),
        [False, *np.isfinite(scales)],
        matrix,
        np.split(place[group], ends),
        cells,
    )


def _columns(effect: Effect, cells: pd.DataFrame) -> tuple[pd.DataFrame, list[float]]:
    """Each level less the first. Covariates are centred, so that they move no other term.

    With the columns comes the SD of each one's covariates, or NaN if it has none.
    """
    given = pd.DataFrame(index=range(len(cells)))
    titles, sds = {}, {}
    for number, (name, values) in enumerate(cells.items()):
        if values.nunique() < 2:
            raise InputError(f"--effect: {name} is {values.iloc[0]} for everyone. Leave it out.")
        if values.dtype == float:
            given[f"v{number}"] = values.to_numpy() - values.mean()
            titles[f"v{number}"], sds[f"v{number}"] = name, values.std()
            continue
        levels = values.cat.remove_unused_categories().cat
        given[f"v{number}"] = pd.Categorical(levels.codes.to_numpy())
        for code, level in enumerate(levels.categories):
            titles[f"v{number}[T.{code}]"] = titles[f"v{number}[{code}]"] = f"{name}[{level}]"
    if np.prod([values.nunique() for _, values in given.items() if values.dtype != float]) > 4096:
        raise InputError("--effect: these factors have too many levels. Leave one out.")
    columns = Formula(effect.formula).get_model_matrix(given).drop(columns="Intercept")
    if columns.shape[1] > _MOST_TERMS:
        raise InputError(f"--effect makes {columns.shape[1]} terms. The most is {_MOST_TERMS}.")
    parts = [name.split(":") for name in columns]
    named = pd.DataFrame(
        columns.to_numpy(float), columns=[":".join(map(titles.__getitem__, p)) for p in parts]
    )
    return named, [pd.Series(sds, dtype=float).reindex(each).prod(min_count=1) for each in parts]


def _check_rank(matrix: Floats, terms: Sequence[str], parameter: str) -> None:
    for count in range(2, len(terms) + 1):
        if np.linalg.matrix_rank(matrix[:, :count], tol=1e-8) < count:
            raise InputError(
                f"--effect: for {parameter}, these data cannot tell {terms[count - 1]} from the "
                "terms before it. One variable may follow from another, or a combination of "
                "levels may have nobody. Leave a variable or an interaction out."
            )
