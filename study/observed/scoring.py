"""Which trials count, how each is scored, and whom the rules leave out."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import bdtr

from study.analysis_rules import Scored, unusable
from study.arrays import Floats
from study.errors import InputError, pick
from study.observed.rules import ObservedRules
from study.reading.dataset import Dataset
from study.reading.labels import in_natural_order, label_key
from study.reading.sheet import Mask, column_name


@dataclass(frozen=True)
class ObservedScored(Scored):
    """Each array has one entry a trial."""

    analysed: Mask  # not left out by `leave_out`
    in_time: Mask  # answered, within the RT limits
    score: Floats  # 1 right, 0 wrong, and NaN where the trial does not count


def column_called(data: Dataset, name: str, setting: str) -> str:
    """The table's column, by our name for it or by the files' own."""
    known = {column_name(theirs): ours for ours, theirs in data.log.names.items()}
    known |= {theirs: ours for ours, theirs in data.log.others.items()}
    known |= {ours: ours for ours in data.participants[0].trials}
    return known[pick(column_name(name), known, f"analysis.toml: {setting}")]


def score(data: Dataset, rules: ObservedRules) -> list[ObservedScored]:
    trials = data.trials()
    analysed = ~_left_out(data, trials, rules)
    rt, correct = trials["rt"].to_numpy(float), trials["correct"].to_numpy(float)
    missed = trials["choice"].isna().to_numpy() | (rt > (rules.rt_ceiling or np.inf))
    in_time = ~missed & ~(rt < (rules.rt_floor or -np.inf))
    scores = np.where(in_time, correct, np.nan)
    if rules.misses == "wrong":
        scores[missed & trials["outcome"].notna().to_numpy()] = 0
    scores[~analysed] = np.nan
    ends = np.cumsum([len(person.trials) for person in data.participants])[:-1]
    scored = []
    for person, *own in zip(
        data.participants, *(np.split(x, ends) for x in (analysed, in_time, scores)), strict=True
    ):
        exclusion = unusable(person, data, rules) or _too_poor(person.trials, own[2], rules)
        scored.append(ObservedScored(person, exclusion if own[0].any() else "by leave_out", *own))
    return scored


def _left_out(data: Dataset, trials: pd.DataFrame, rules: ObservedRules) -> Mask:
    rows = np.zeros(len(trials), bool)
    for name, values in rules.leave_out.items():
        codes, cells = pd.factorize(trials[column_called(data, name, "leave_out")].fillna(""))
        keys = [label_key(cell) for cell in cells]
        for value in values:
            if label_key(value) not in keys:
                known = in_natural_order(map(str, cells))
                raise InputError(
                    f"analysis.toml: leave_out.{name} has {value!r}, which no trial has. Use any "
                    f"of: {', '.join(known[:12])}{', …' * (len(known) > 12)}."
                )
        wanted = set(map(label_key, values))
        rows |= np.array([key in wanted for key in keys])[codes]
    return rows


def _too_poor(trials: pd.DataFrame, scores: Floats, rules: ObservedRules) -> str:
    if not rules.chance_percentile:
        return ""
    tasks = pd.Series(scores).groupby(trials["task"].to_numpy()).agg(["sum", "count"]).astype(int)
    tasks = tasks[tasks["count"] > 0]
    if (bdtr(tasks["sum"], tasks["count"], 0.5) >= rules.chance_percentile / 100).any():
        return ""
    counts = ", ".join(f"{right}/{count}" for right, count in tasks.to_numpy().tolist())
    return f"not above chance in any task ({counts or 'none'} correct)"
