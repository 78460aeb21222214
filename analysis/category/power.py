"""The tests whose power is found: a design's contrasts, or else the report's comparisons."""

from collections.abc import Iterator
from itertools import combinations, pairwise
from typing import Any, cast

import numpy as np
import pandas as pd

from analysis.category.learning import last_and_first, parts_with_growth
from analysis.category.planned_contrasts import plan_by_design
from analysis.category.sample import ACCURACY, Measure, Sample, statistic_id
from analysis.category.transfer import first_runs, paired_scores
from analysis.paradigm import PowerRequest
from analysis.sections.own_power import with_own_contrasts
from analysis.stats.contrasts import Contrast, Difference, Term
from analysis.stats.levels import layout_of
from analysis.stats.power import Plan
from study.category.design import CategoryStudy
from study.category.rules import CategoryRules
from study.errors import InputError

_FEWEST = 4  # at each level
_MOST_PAIRED = 6  # levels


def _tests(sample: Sample) -> Iterator[tuple[str, str, pd.DataFrame, Measure]]:
    """Each one's id in statistics.csv, its title, its (people, levels) scores and their measure."""
    parts = sample.main_measures()
    for part, measure in parts:
        for factor in sample.compared_in(part):
            scores = part.level_scores(measure, factor)
            key = statistic_id(measure.key, part.name, factor.key)
            title = f"{measure.title}, {part.name}, {factor.name}".replace(", ,", ",")
            if scores.shape[1] > 2 and layout_of(scores.notna().to_numpy()) != "partly":
                yield f"F_{key}", f"{title}: any difference", scores, measure
            names = list(scores)
            for a, b in combinations(names, 2) if len(names) <= _MOST_PAIRED else pairwise(names):
                yield statistic_id(key, a, b), f"{title}: {a} − {b}", scores[[a, b]], measure
    for part in parts_with_growth(sample):
        title = f"From the first block to the last, {part.name}".removesuffix(", ")
        yield (
            statistic_id("growth", part.name),
            title,
            *last_and_first(part.trials, sample.has_answers),
        )
    if not sample.has_answers:
        return
    if len(runs := first_runs(sample)):
        scores = paired_scores(runs, 2, measure := sample.learning_measure)[[2, 1]]
        yield "transfer_second", "From the task met first to the second", scores, measure
    for part, _ in parts:
        scores = part.person_scores(ACCURACY).dropna().to_frame().assign(chance=part.chance())
        title = f"Accuracy against chance, {part.name}".removesuffix(", ")
        yield statistic_id("above_chance", part.name), title, scores, ACCURACY


def power_plan(request: PowerRequest) -> Plan:
    rules = cast(CategoryRules, request.rules)
    if isinstance(request.study, CategoryStudy):
        return plan_by_design(request, rules)
    if not request.data or request.model is not None:
        raise InputError(
            "The power of observed data is found by resampling their participants. Give --data and "
            "--study observed, with no --model."
        )
    sample, contrasts = Sample(request.data, rules), list[Contrast]()
    ids, pooled = sample.ids, sample.pools_variances
    for id, title, table, measure in _tests(sample) if len(ids) >= _FEWEST else ():
        scores = table.reindex(ids).to_numpy(float)
        had = ~np.isnan(scores)
        if layout_of(had) == "within":  # Only those with every level are tested.
            scores = np.where(had.all(axis=1, keepdims=True), scores, np.nan)
        if (~np.isnan(scores)).sum(axis=0).min() < _FEWEST:
            continue
        if (levels := scores.shape[1]) == 2:
            contrasts.append(Difference(id, title, scores, unit=measure.key, pooled=pooled))
        else:
            between, within = ((), (levels,)) if layout_of(had) == "within" else ((levels,), ())
            options: dict[str, Any] = {"unit": measure.key, "pooled": pooled}
            contrasts.append(Term(id, title, scores, between=between, within=within, **options))
    contrasts = with_own_contrasts(contrasts, request.study, rules, sample.variables)
    if not contrasts:
        raise InputError(
            f"Power needs {_FEWEST} included participants or more, and something to test: right "
            "answers, two blocks, a condition, or factors or contrasts in analysis.toml."
        )
    return request.resampling(contrasts, len(ids), " Each group keeps its present proportion.")
