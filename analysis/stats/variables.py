"""The scores that a lab's own contrast is of: its measure, for each person in each cell."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from math import prod
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from analysis.stats.factorial import Factorial, Levels
from analysis.stats.levels import layout_of
from study.design.contrasts import OwnContrast, check_measure, levels_meant
from study.errors import InputError, pick
from study.reading.dataset import Dataset
from study.reading.labels import in_natural_order
from study.reading.numbers import parse_number
from study.reading.sheet import column_name
from study.reading.surveys import survey_answers

MOST_CELLS = 400
_LEAST_COMPLETE = 0.5  # of people: with fewer, those who had every cell are a chosen few
_CHANCE_GAP = 0.01
_OF_TIME = {"phase", "retest", "block", "session", "feedback", "trial", "order"}


class Scores(NamedTuple):
    values: pd.Series  # by participant and factor. With no factor, it is accuracy less chance.
    levels: Levels  # of each factor, in the order of subtraction
    measure: str
    chosen: Levels  # by `where`
    without_retests: bool
    chance: float  # of a right answer, if that is the measure and all of the trials share it
    in_time: Levels  # as `levels`, but with phases in the order in which they came
    uneven_chance: bool = False  # A guess is likelier to be right in some cells.

    @property
    def factorial(self) -> Factorial:
        return Factorial.of(self.values, self.levels, _LEAST_COMPLETE)

    @property
    def overlapping(self) -> pd.DataFrame | None:
        """(people, levels), if there is one factor, of which only some had several levels."""
        if len(self.levels) != 1:
            return None
        table = self.values.unstack().reindex(columns=next(iter(self.levels.values())))
        return table if layout_of(table.notna().to_numpy()) == "partly" else None


def as_levels(cells: pd.Series) -> pd.Series:
    """Text, with "" for none."""
    codes, distinct = pd.factorize(cells)
    names = [each if isinstance(each, str) else f"{float(each):.12g}" for each in distinct]
    return pd.Series(np.array([*names, ""], object)[codes], cells.index)


@dataclass(frozen=True)
class Variables:
    """All that a contrast can name."""

    # Everyone's, with `participant`, `correct` and `rt` as the rules count them, and any `chance`.
    trials: pd.DataFrame
    included: Sequence[object]
    planned: Levels = field(default_factory=dict)  # by a design, in its order
    answers: Mapping[str, pd.DataFrame] = field(default_factory=dict)  # by a survey's item
    names: Mapping[str, str] = field(default_factory=dict)  # our columns, by the files' own names
    mended: Callable[[str], pd.Series | None] = lambda column: None  # a typed column's levels
    made_up: Sequence[str] = ()  # measures that are only noise, as simulated people have none

    @classmethod
    def of(
        cls, data: Dataset, trials: pd.DataFrame, included: Sequence[str], **more: object
    ) -> Self:
        """With what people said of themselves."""
        said = {p.id: p.session.demographics for p in data.participants if p.session}
        for name in {*data.study.demographics} - {*trials}:
            own = {id: str(each.get(name, "")) for id, each in said.items()}
            trials = trials.assign(**{name: trials["participant"].map(own)})
        table, items = survey_answers(data.participants, data.study)
        answers = dict.fromkeys(data.study.rated_items, table[:0]) | {
            name: table[table["question"] == name]
            for name, item in items.items()
            if item.kind not in ("choice", "text")
        }
        return cls(trials, included, data.study.factor_levels(), answers, **more)  # type: ignore[arg-type]

    @classmethod
    def as_read(cls, data: Dataset, included: Sequence[str]) -> Self:
        return cls.of(data, data.trials(), included)

    def scores(self, name: str, contrast: OwnContrast) -> Scores:
        place = f"contrasts.{name}"
        measure = self._measure(contrast, place)
        factors = [self._column(each, f"{place}.test") for each in contrast.factors]
        where = {self._column(each, f"{place}.where"): x for each, x in contrast.where.items()}
        rows = self._rows(measure, [*dict.fromkeys([*factors, *where])], place)
        known = {each: self._known(each, rows[each]) for each in (*factors, *where)}
        chosen = {n: levels_meant(x, known[n], f"{place}.where.{n}") for n, x in where.items()}
        kept = rows["participant"].isin(self.included) & rows["_value"].notna()
        for column, own in chosen.items():
            kept &= rows[column].isin(own)
        for column in factors:
            kept &= rows[column] != ""
        rows = rows[kept]
        # A retest is never taken together with first learning, unless the contrast says when.
        if apart := rows["_retest"].nunique() > 1 and _OF_TIME.isdisjoint(known):
            rows = rows[~rows["_retest"]]
        had = {each: {*rows[each].unique()} for each in factors}
        levels = {n: [x for x in chosen.get(n, known[n]) if x in had[n]] for n in factors}
        if (cells := prod(map(len, levels.values()))) > MOST_CELLS:
            raise InputError(
                f"{place}.test has {cells:,} cells, over the limit of {MOST_CELLS}. Name factors "
                "with fewer levels, or choose some of them in where."
            )
        values = rows["_value"] if factors else rows["_value"] - rows["_chance"]
        grouped = values.groupby([rows[each] for each in ("participant", *factors)])
        chances = rows["_chance"].unique() if measure == "accuracy" else []
        chance = chances[0] if len(chances) == 1 else np.nan
        found = grouped.median() if measure == "rt" else grouped.mean()
        in_time = levels | ({"phase": [*rows["phase"].unique()]} if "phase" in levels else {})
        uneven = bool(factors) and len(chances) > 1
        uneven = uneven and np.ptp(rows.groupby(factors)["_chance"].mean()) > _CHANCE_GAP
        return Scores(found, levels, measure, chosen, apart, chance, in_time, uneven)

    def _column(self, given: str, place: str, *more: str) -> str:
        own = [each for each in self.trials if each != "participant"]
        known = {**self.names, **{each: each for each in (*more, *own)}}
        spelt = {column_name(each): each for each in known}
        return known[pick(spelt.get(column_name(given), given), known, place)]

    def _measure(self, contrast: OwnContrast, place: str) -> str:
        measure = self._column(contrast.measure, f"{place}.measure", "accuracy", *self.answers)
        measure = "accuracy" if measure == "correct" else measure
        check_measure(contrast, measure, place)
        return measure

    def _known(self, column: str, cells: pd.Series) -> list[str]:
        return [*dict.fromkeys([*self.planned.get(column, ()), *in_natural_order(cells.unique())])]

    def _rows(self, measure: str, columns: list[str], place: str) -> pd.DataFrame:
        """A row for each trial or answer, with its `_value` and its level in these columns."""
        trials, rows = self.trials, self.trials[["participant"]].copy()
        for column in columns:
            mended = self.mended(column)
            rows[column] = as_levels(trials[column]) if mended is None else mended
        if measure in self.answers:
            return self._answered(measure, rows.drop(columns="phase", errors="ignore"), place)
        values = trials["correct" if measure == "accuracy" else measure]
        if not pd.api.types.is_numeric_dtype(values):
            values = values.map({each: parse_number(str(each)) for each in values.unique()})
            if np.isinf(values).any():
                odd = trials[measure][np.isinf(values)].iloc[0]
                raise InputError(
                    f"{place}.measure: {measure} has {odd!r}, which is no number. Mend that cell, "
                    "or name another measure."
                )
        if measure != "accuracy":
            values = values.where(trials["in_time"]) if "in_time" in trials else values
        rows["_chance"], rows["_retest"] = trials.get("chance", np.nan), trials.get("retest", False)
        return rows.assign(_value=values.astype(float))

    def _answered(self, item: str, rows: pd.DataFrame, place: str) -> pd.DataFrame:
        """An answer has the phase in which it was given, and whatever holds for its person."""
        people = rows.mask(rows == "").groupby("participant")
        for column in (name for name, counts in people.nunique().items() if counts.max() > 1):
            raise InputError(
                f"{place}: {column} changes from trial to trial, so an answer to {item} has no "
                "level of it. Use phase, or a factor that is between people."
            )
        own = self.answers[item].rename(columns={"number": "_value"})
        own = own[["participant", "phase", "_value"]].join(people.first(), on="participant")
        return own.fillna(dict.fromkeys(rows, "")).assign(_chance=np.nan, _retest=False)
