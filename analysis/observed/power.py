"""The power of the report's comparisons, from studies drawn out of the participants in hand."""

import warnings
from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy

from analysis.observed.measures import (
    ACCURACY,
    ERRORS,
    compared_factors,
    level_scores,
    measures_of,
    person_scores,
    statistic_id,
)
from analysis.observed.sample import Sample
from analysis.observed.transfer import first_runs, paired_scores, transfer_measure
from analysis.sections.power import rate
from analysis.stats.levels import layout_of, pair_tests
from analysis.stats.statistic import ALPHA
from modelling.workers import seeded_rng
from study.arrays import Floats
from study.errors import InputError
from study.observed.rules import ObservedRules
from study.reading.dataset import Dataset

_FEWEST = 4  # at each level
_MOST_PAIRED = 6  # levels


class Test(NamedTuple):
    id: str  # as in statistics.csv
    title: str
    scores: pd.DataFrame  # (people, levels)


def planned_tests(sample: Sample) -> Iterator[Test]:
    """Test phases come first, as they are usually what a study is planned for."""
    parts = [
        (part, ERRORS if sample.rules.to_criterion and not part.is_test else ACCURACY)
        for part in sorted(sample.parts, key=lambda part: not part.is_test)
        if ACCURACY in measures_of(sample, part)
    ]
    for part, measure in parts:
        for factor in compared_factors(sample, part):
            scores = level_scores(part.trials, measure, factor)
            key = statistic_id(measure.key, part.name, factor.key)
            title = f"{measure.title}, {part.name}, {factor.name}".replace(", ,", ",")
            if scores.shape[1] > 2 and layout_of(scores.notna().to_numpy()) == "between":
                yield Test(f"F_{key}", f"{title}: any difference", scores)
            names = list(scores)
            pairs = combinations(names, 2) if len(names) <= _MOST_PAIRED else pairwise(names)
            for a, b in pairs:
                yield Test(statistic_id(key, a, b), f"{title}: {a} − {b}", scores[[a, b]])
    if len(runs := first_runs(sample)):
        scores = paired_scores(runs, 2, transfer_measure(sample))[[2, 1]]
        yield Test("transfer_second", "From the task met first to the second", scores)
    for part, _ in parts:
        scores = person_scores(part.trials, ACCURACY).dropna().to_frame().assign(chance=0.5)
        title = f"Accuracy against chance, {part.name}".removesuffix(", ")
        yield Test(statistic_id("above_chance", part.name), title, scores)


def power_of(
    people: Any, rules: ObservedRules, sizes: Sequence[int], replications: int, seed: int
) -> tuple[pd.DataFrame, str]:
    if not isinstance(people, Dataset):
        raise InputError(
            "The power of observed data is found by resampling their participants. Give --data and "
            "--study observed, with no --model."
        )
    sample = Sample(people, rules)
    ids = [person.participant.id for person in sample.included]
    found = planned_tests(sample) if len(ids) >= _FEWEST else ()
    if not (tests := [test for test in found if test.scores.count().min() >= _FEWEST]):
        raise InputError(f"Power needs {_FEWEST} included participants or more, with scores.")
    rows = []
    for test in tests:
        scores = test.scores.reindex(ids).to_numpy(float)
        for size in sizes:
            rng = seeded_rng(seed, "power", test.id, size)
            hits, false = _significant(scores, size, replications, rules.t_test == "student", rng)
            rows.append(
                {"test": test.id, "participants": size, "replications": replications}
                | rate(hits, replications, "power", "ci")
                | rate(false, replications, "false_positive_rate", "false_positive_ci")
                | {"title": test.title}
            )
    return pd.DataFrame(rows), (
        f"Studies are drawn, with replacement, from the {len(ids)} included participants of "
        f"{people.name}, with each group in its present proportion. This takes their effects, and "
        "the directions of those, for the true ones, and so is optimistic if that study was lucky. "
        "To remove an effect, every level's scores are shifted to the same mean."
    )


def _significant(
    scores: Floats, size: int, replications: int, pooled: bool, rng: np.random.Generator
) -> tuple[int, int]:
    """How many studies find the effect as it is, and how many find one once it is removed."""
    had = ~np.isnan(scores)
    if layout_of(had) == "within":  # Only those with every level are tested.
        scores = np.where(had.all(axis=1, keepdims=True), scores, np.nan)
    means = np.nanmean(scores, axis=0)
    group = np.unique(np.isnan(scores), axis=0, return_inverse=True)[1].ravel()
    members = [np.flatnonzero(group == each) for each in range(group.max() + 1)]
    counts = np.diff(np.rint(np.cumsum([0, *map(len, members)]) * size / len(scores))).astype(int)
    hits = false = 0
    step = max(1, 200_000 // size)
    for start in range(0, replications, step):
        studies = min(step, replications - start)
        drawn = [rng.choice(own, (studies, n)) for own, n in zip(members, counts, strict=True)]
        real = scores[np.hstack(drawn)]
        sign, p = _tested(real, pooled)
        as_seen = np.sign(sign) == np.sign(means[0] - means[1]) if len(means) == 2 else True
        hits += int((as_seen & (p < ALPHA)).sum())
        false += int((_tested(real - means, pooled)[1] < ALPHA).sum())
    return hits, false


def _tested(studies: Floats, pooled: bool) -> tuple[Floats, Floats]:
    """Each study's effect and p. Too few people, or scores that do not vary, give no result."""
    had = ~np.isnan(studies[0])
    if had.sum(axis=0).min() < 2:
        return np.zeros(len(studies)), np.ones(len(studies))
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        if had.shape[1] > 2:
            groups = (studies[:, own, level] for level, own in enumerate(had.T))
            f, p = scipy.stats.f_oneway(*groups, axis=1)
            return f, np.where(np.isfinite(f), p, 1)
        gap, error, df = pair_tests(studies, pooled=pooled)
        return gap, np.where(error > 1e-12, 2 * scipy.stats.t.sf(np.abs(gap / error), df), 1)
