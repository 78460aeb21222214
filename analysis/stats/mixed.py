"""Logistic regression of single trials with random effects by participant, as in lme4's glmer."""

import warnings
from collections.abc import Sequence
from contextlib import suppress
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy

from analysis.stats.statistic import NAN, Statistic, Unavailable
from analysis.stats.trial_model import FEWEST, LARGEST_EFFECT

_MOST_SLOPES = 3
_NONE_AT_ALL = 1e-3  # an SD of the random effects
Term = tuple[tuple[str, str], ...]  # each factor's name, with its level or "" for a number


class MixedModel(NamedTuple):
    effects: dict[Term, Statistic]
    formula: str  # of the random part, as lme4 writes it
    spreads: dict[str, float]  # the SDs of the random effects
    singular: bool


def mixed_logistic(
    correct: pd.Series,
    factors: pd.DataFrame,
    terms: Sequence[Sequence[str]],
    participant: pd.Series,
) -> MixedModel:
    """Categories are coded as each level less the first, averaged over the other factors' levels.

    Whatever varies within people has a random slope. If that makes too many, the categories have
    one random intercept for each person's cell instead.
    """
    if (people := participant.nunique()) < FEWEST:
        raise Unavailable(f"it needs {FEWEST} participants, and has {people}")
    # Trials that share every predictor are one binomial count, with the same likelihood.
    keys = [participant.rename("participant"), *(factors[name] for name in factors)]
    counts = correct.groupby(keys, observed=True).agg(["sum", "size"])
    cells = counts.index.to_frame(index=False)
    if not 0 < counts["sum"].sum() < counts["size"].sum():
        raise Unavailable("the outcome does not vary")
    columns = _columns(cells, terms)
    names = {term: f"x{number}" for number, term in enumerate(columns)}
    table = pd.DataFrame({names[term]: values for term, values in columns.items()}, cells.index)
    table["participant"] = pd.factorize(cells["participant"])[0]
    changing = cells.groupby("participant").nunique().gt(1).mean() > 0.5
    slopes = [term for term in columns if all(changing[name] for name, _ in term)]
    nested = []
    if len(slopes) > _MOST_SLOPES:
        nested = [name for name in factors.select_dtypes("category") if changing[name]]
        slopes = [term for term in slopes if not any(level for _, level in term)]
        table["cell"] = cells.groupby(["participant", *nested], observed=True).ngroup()
    random = f"({' + '.join(['1', *(names[term] for term in slopes)])} | participant)"
    formula = " + ".join(["y ~ 1", *names.values(), random, *["(1 | cell)"] * bool(nested)])
    sizes = counts["size"].to_numpy(float)
    table["y"] = counts["sum"].to_numpy() / sizes
    fitted = _fit(formula, table, sizes)
    if not nested and (start := _past_the_edge(fitted.theta, 1 + len(slopes))) is not None:
        with suppress(Unavailable):
            fitted = min(fitted, _fit(formula, table, sizes, start), key=lambda fit: fit.deviance)
    estimates, errors = fitted.fixef(), np.sqrt(np.diag(fitted.vcov()))
    errors = dict(zip(estimates, errors, strict=True))
    if not all(abs(estimates[x]) < LARGEST_EFFECT > errors[x] > 0 for x in estimates):
        raise Unavailable("too few trials decide one of its effects")
    titles = {"(Intercept)": "intercept"} | {x: term_name(term) for term, x in names.items()}
    spreads = {
        titles[x] if group == "participant" else "cells": float(np.sqrt(variance))
        for group, own in fitted.VarCorr().groups.items()
        for x, variance in own.variance.items()
    }
    shown = f"({' + '.join(['1', *map(term_name, slopes)])} | participant)"
    return MixedModel(
        {term: _wald(estimates[x], errors[x], people) for term, x in names.items()},
        shown + f" + (1 | participant:{':'.join(nested)})" * bool(nested),
        spreads,
        bool(fitted.isSingular(_NONE_AT_ALL)),
    )


def term_name(term: Term) -> str:
    return ":".join(f"{name}[{level}]" if level else name for name, level in term)


def _columns(cells: pd.DataFrame, terms: Sequence[Sequence[str]]) -> dict[Term, np.ndarray]:
    """Without any term that the data cannot tell from those before it."""
    coded: dict[str, dict[str, np.ndarray]] = {}
    for name, values in cells.drop(columns="participant").items():
        if isinstance(values.dtype, pd.CategoricalDtype):
            levels = values.cat.remove_unused_categories().cat.categories
            coded[name] = {str(x): (values == x).to_numpy() - 1 / len(levels) for x in levels[1:]}
        else:
            coded[name] = {"": values.to_numpy(float)}
    found: dict[Term, np.ndarray] = {}
    for names in terms:
        own = {
            tuple(zip(names, levels, strict=True)): np.prod(
                [coded[name][level] for name, level in zip(names, levels, strict=True)], axis=0
            )
            for levels in product(*(coded[name] for name in names))
        }
        design = np.column_stack([np.ones(len(cells)), *found.values(), *own.values()])
        if np.linalg.matrix_rank(design.T @ design, rtol=1e-10) == design.shape[1]:
            found |= own
    return found


def _past_the_edge(theta: np.ndarray, size: int) -> np.ndarray | None:
    """Where to search again, if the search may have been stopped by a bound.

    A column of the covariance's root that has 0 on its diagonal gives the same fit with its sign
    changed. But the diagonal may not go below 0, so only one of the two can lead any higher.
    """
    root, lower = np.zeros((size, size)), np.tril_indices(size)
    root[lower] = theta
    stuck = (np.diag(root) < _NONE_AT_ALL) & (abs(root).max(axis=0) >= _NONE_AT_ALL)
    return (root * np.where(stuck, -1, 1) + np.diag(stuck * 0.01))[lower] if stuck.any() else None


def _fit(
    formula: str, table: pd.DataFrame, sizes: np.ndarray, start: np.ndarray | None = None
) -> Any:
    import mixedlm

    # L-BFGS-B is three times as quick. But where a step makes the deviance infinite, it stops and
    # claims to have converged. Only the invalid arithmetic gives that away.
    for method, invalid in (("L-BFGS-B", "raise"), ("COBYQA", "ignore")):
        control = mixedlm.GlmerControl(optimizer=method, nAGQ0initStep=False, tolPwrss=1e-6)
        with (
            warnings.catch_warnings(action="ignore"),
            np.errstate(all="ignore", invalid=invalid),  # type: ignore[arg-type]
            suppress(ValueError, FloatingPointError, np.linalg.LinAlgError),
        ):
            family = mixedlm.families.Binomial()
            fitted = mixedlm.glmer(
                formula, table, family, weights=sizes, control=control, start=start
            )
            if fitted.converged:
                return fitted
    raise Unavailable("the model does not converge")


def _wald(b: float, error: float, people: int) -> Statistic:
    low, high = b + np.array([-1, 1]) * scipy.special.ndtri(0.975) * error
    p, odds = 2 * scipy.special.ndtr(-abs(b / error)), np.exp([b, low, high])
    return Statistic("b", b, people, NAN, NAN, p, low, high, b / error, "OR", *odds)
