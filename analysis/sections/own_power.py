"""A lab's own contrasts, as `power` tests them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from analysis.page.repeats import yielded
from analysis.sections.own_contrasts import title_of
from analysis.stats.contrasts import Contrast, Difference, Term, against
from analysis.stats.statistic import Unavailable
from analysis.stats.variables import Scores, Variables
from study.analysis_rules import Rules
from study.design.base import Study
from study.errors import InputError

_FEWEST = 4  # in a group


def with_own_contrasts(
    usual: Sequence[Contrast],
    study: Study,
    rules: Rules,
    variables: Callable[[], Variables],
) -> list[Contrast]:
    """The primary ones come first."""
    own, known, found = rules.contrasts_in(study), cache(variables), []
    for name, contrast in own.items():
        scores = known().scores(name, contrast)
        try:
            each = _contrast(name, scores, rules.classical)
        except Unavailable as reason:
            raise InputError(
                f"contrasts.{name}: its power cannot be found, as {reason}. Change its test or its "
                "where, or use more data or a larger --pool."
            ) from None
        groups = np.unique(np.isnan(each.scores), axis=0, return_inverse=True)[1].ravel()
        evenly = study.HAS_SESSIONS and scores.overlapping is None
        found.append(
            replace(
                each, cells=groups if evenly else None, made_up=scores.measure in known().made_up
            )
        )
    found += [replace(each, id=yielded(each.id, own)) for each in usual]
    first = rules.primary_in(study)
    return sorted(found, key=lambda each: first.index(each.id) if each.id in first else len(first))


def _contrast(name: str, scores: Scores, classical: bool) -> Contrast:
    title, unit = title_of(scores), scores.measure
    found: Contrast
    if not scores.levels:
        found = Difference(name, title, against(scores.values.dropna().to_numpy()), predicted=True)
    elif (table := scores.overlapping) is None:
        found = Term.of(name, title, scores.factorial, unit=unit, pooled=classical)
    elif table.shape[1] == 2:
        found = Difference(name, title, table.to_numpy(), unit=unit)
    else:
        raise Unavailable("it has more than two levels, which only some people share")
    if (~np.isnan(found.scores)).sum(axis=0).min() < _FEWEST:
        raise Unavailable(f"it needs {_FEWEST} participants with scores in each cell")
    return found


def of_simulated(study: Study, trials: pd.DataFrame, seed: int) -> Variables:
    """With noise for whatever a model does not give."""
    rng, people = np.random.default_rng(seed), trials["participant"].unique()
    made_up = [
        name for name in ("rt", "confidence") if name not in trials or trials[name].isna().all()
    ]
    trials = trials.assign(**{name: rng.random(len(trials)) for name in made_up})
    for name, question in study.demographics.items():
        if question.options and name not in trials:
            given = dict(zip(people, np.resize(question.options, len(people)), strict=True))
            trials[name] = trials["participant"].map(given)
    answers = {}
    for item in study.rated_items:
        phases = [
            phase.name
            for phase in getattr(study, "phases", ())
            if phase.kind == "survey" and phase.asked == item.partition(".")[0]
            if phase.name not in study.skip
        ]
        asked = pd.MultiIndex.from_product([people, phases], names=["participant", "phase"])
        answers[item] = asked.to_frame(index=False).assign(number=rng.random(len(asked)))
    return Variables(trials, people, study.factor_levels(), answers, made_up=[*made_up, *answers])
