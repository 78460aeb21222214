"""Which trials count, how each is scored, and whom the rules leave out."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from study.analysis_rules import Scored, not_above_chance, unusable
from study.arrays import Floats, Mask
from study.category.design import CategoryStudy
from study.category.options import chance_of
from study.category.rules import CategoryRules
from study.category.schedule import make_schedule
from study.errors import InputError, pick
from study.reading.dataset import Dataset, Participant
from study.reading.labels import in_natural_order, meant_by
from study.reading.sheet import column_name


@dataclass(frozen=True)
class CategoryScored(Scored):
    """Each array has one entry a trial."""

    analysed: Mask  # not left out by `leave_out`
    in_time: Mask  # answered, within the RT limits
    score: Floats  # 1 right, 0 wrong, and NaN where the trial does not count


def score(data: Dataset, rules: CategoryRules) -> list[CategoryScored]:
    scored, ceiling = [], rt_ceiling(data, rules)
    always_right = data.study.HAS_SESSIONS and not getattr(data.study, "rewards", None)
    has_answers = always_right or any(p.trials["correct"].count() for p in data.participants)
    for person, analysed in zip(data.participants, _analysed(data, rules), strict=True):
        trials = person.trials
        rt = trials["rt"].to_numpy(float)  # A trial with none is within any limit.
        missed = np.isnan(trials["choice"].to_numpy(float)) | (rt > ceiling)
        in_time = ~missed & ~(rt < _rt_floors(person, rules))
        scores = np.where(in_time, trials["correct"].to_numpy(float), np.nan)
        if rules.misses == "wrong":
            scores[missed & ~flagged(trials, "watched") & trials["outcome"].notna().to_numpy()] = 0
        scores[~analysed] = np.nan
        guessing = at_chance(trials, scores, rules.chance_percentile) if has_answers else None
        exclusion = unusable(person, data, rules) if analysed.any() else "by leave_out"
        # Other labs' tasks may have no right answers, but every design of ours has.
        counted = in_time & analysed if "worth1" in trials else scores >= 0
        if data.study.HAS_SESSIONS and not counted[~flagged(trials, "retest")].any():
            exclusion = exclusion or "no response within the RT limits"
        if rules.chance_percentile:
            exclusion = exclusion or guessing or ""
        scored.append(
            CategoryScored(person, exclusion, analysed, in_time, scores, at_chance=guessing)
        )
    return scored


def flagged(trials: pd.DataFrame, column: str) -> Mask:
    """`watched` trials asked for no response, and a `retest` is no first learning."""
    return trials[column].to_numpy() if column in trials else np.zeros(len(trials), bool)


def rt_ceiling(data: Dataset, rules: CategoryRules) -> float:
    if isinstance(data.study, CategoryStudy):
        return data.study.longest_response
    return rules.rt_ceiling or math.inf


def _rt_floors(person: Participant, rules: CategoryRules) -> Floats | float:
    if not rules.rt_floor_exceptions:
        return rules.rt_floor
    maps = tuple(name for _, name in sorted(person.maps.items()))
    floors = {task: rules.floor(task, maps) for task in person.maps}
    return np.array([floors[task] for task in person.trials["task"].tolist()])


def at_chance(trials: pd.DataFrame, scores: Floats, percentile: float) -> str:
    """Of one person's first learning of each task, as `not_above_chance` words it."""
    first = ~flagged(trials, "retest")
    task = pd.factorize(trials["task"].to_numpy(), sort=True)[0]
    counts = (np.bincount(task, own & first).astype(int) for own in (scores == 1, scores >= 0))
    counted = (scores >= 0) & first
    chance = np.bincount(task, chance_of(trials) * counted) / np.bincount(task, counted).clip(1)
    return not_above_chance(zip(*counts, chance, strict=True), percentile)


def column_called(data: Dataset, name: str, setting: str) -> str:
    """The table's column, by our name for it or by the files' own."""
    known = {column_name(theirs): ours for ours, theirs in data.log.names.items()}
    known |= {theirs: ours for ours, theirs in data.log.others.items()}
    known |= {ours: ours for ours in data.participants[0].trials}
    return known[pick(column_name(name), known, f"analysis.toml: {setting}")]


def _analysed(data: Dataset, rules: CategoryRules) -> list[Mask]:
    """For each participant, the trials that `leave_out` leaves."""
    ends = np.cumsum([len(person.trials) for person in data.participants])
    rows = np.zeros(ends[-1], bool)
    for name, values in rules.leave_out.items():
        column = column_called(data, name, "leave_out")
        codes, cells = pd.factorize(data.trials()[column].fillna(""))
        cells = [str(cell) for cell in cells]
        for value in values:
            if not (meant := meant_by(value, cells)):
                known = in_natural_order(cells)
                shown = known if len(known) <= 12 else [*known[:12], "…"]
                raise InputError(
                    f"analysis.toml: leave_out.{name} has {value!r}, which no trial has. Use any "
                    f"of: {', '.join(shown)}."
                )
            rows |= np.array([cell in meant for cell in cells])[codes]
    return np.split(~rows, ends[:-1])


def has_planned_trials(person: Participant, study: CategoryStudy) -> bool:
    if not study.has_criterion:
        return len(person.trials) == study.n_trials
    cells = [cell for cell in study.cells if cell.name == condition_of(person)] or study.cells
    correct = person.trials["correct"].tolist()
    return len(correct) == len(make_schedule(study, cells[0], person.id, correct))


def winnings(study: CategoryStudy, trials: Iterable[Any]) -> dict[str, object]:
    if not (points := study.points):
        return {}
    total = study.points_of(trials)
    return {"points": total} | ({"bonus": points.money(total)} if points.worth else {})


def condition_of(person: Participant) -> str:
    """For a lab's own file that names none, it is the maps."""
    if person.session:
        return person.session.condition
    maps = (name for _, name in sorted(person.maps.items()))
    return person.trials["condition"].iloc[0] or "-".join(maps)
