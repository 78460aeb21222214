"""The highest term of any crossed factors, each of which is between people or within them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from analysis.stats import simple
from analysis.stats.anova import Factors, cells_of, crossed, highest_term, term_of
from analysis.stats.statistic import Statistic, Unavailable, listed
from study.arrays import Floats

Levels = Mapping[str, Sequence[str]]


def differencing(factors: int) -> Floats:
    """The weights of the first level less the second, of each of some factors in turn."""
    return crossed([np.array([1.0, -1.0])] * factors)


@dataclass(frozen=True)
class Factorial:
    between: Levels
    within: Levels
    table: pd.DataFrame  # (people, cells within), indexed by participant and the `between` factors
    incomplete: int  # people who lack a cell, and are not in the table

    @classmethod
    def of(cls, scores: pd.Series, levels: Levels, least_share: float) -> Self:
        """`scores` are by participant and factor. This share of people must have every cell."""
        cells = scores.dropna().rename(None).reset_index()
        for name, own in levels.items():
            cells = cells[cells[name].isin(own)]
        if single := [name for name in levels if cells[name].nunique() < 2]:
            raise Unavailable(f"it needs two levels of {listed(single)}")
        most = cells.groupby("participant")[[*levels]].nunique().max()
        had = {name: [x for x in own if x in {*cells[name]}] for name, own in levels.items()}
        between = {name: own for name, own in had.items() if most[name] == 1}
        within = {name: own for name, own in had.items() if most[name] > 1}
        table = cells.pivot_table(0, ["participant", *between], [*within] or None)
        if within:
            every = pd.MultiIndex.from_product([*within.values()])
            table = table.reindex(columns=every if len(within) > 1 else every.get_level_values(0))
        if (whole := table.notna().all(axis=1)).mean() < least_share:
            raise Unavailable(
                f"only {whole.sum()} of {len(whole)} people had every level of "
                f"{' × '.join(within)}, so it is neither between people nor within them"
            )
        return cls(between, within, table[whole], int((~whole).sum()))

    @property
    def groups(self) -> Factors:
        index = self.table.index
        return {n: (own, index.get_level_values(n).tolist()) for n, own in self.between.items()}

    @property
    def has_one_df(self) -> bool:
        return all(len(own) == 2 for own in (*self.between.values(), *self.within.values()))

    @cached_property
    def scores(self) -> pd.Series:
        """Of the people in the table, by participant and factor."""
        if not self.within:
            return self.table[0]
        return self.table.rename_axis(columns=[*self.within]).stack([*self.within])

    def f_test(self, *, classical: bool) -> Statistic:
        contrasts = term_of([len(own) for own in self.within.values()])
        return highest_term(self.table.to_numpy() @ contrasts.T, self.groups, classical=classical)

    def test(self, *, classical: bool) -> Statistic:
        """With two levels of each factor it is a t test, of a difference of differences."""
        if not self.has_one_df:
            sizes = map(len, cells_of(self.table.to_numpy(), self.groups, classical))
            if not classical and min(sizes) < 3:
                raise Unavailable("it needs 3 participants in each group")
            return self.f_test(classical=classical)
        gaps = self.table.to_numpy() @ differencing(len(self.within))
        if not self.between:
            return simple.paired_difference(gaps)
        groups = [own[:, 0] for own in cells_of(gaps[:, None], self.groups, classical)]
        return simple.weighted_means(groups, differencing(len(self.between)), pooled=classical)
