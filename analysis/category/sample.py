"""A data set after its analysis rules have been applied: what every section works from."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from analysis.category.options import places_in
from analysis.stats.variables import Variables
from study.category.features import Feature
from study.category.options import chance_of
from study.category.rules import CategoryRules
from study.category.scoring import CategoryScored, column_called, flagged, score
from study.errors import InputError
from study.reading.dataset import Dataset
from study.reading.labels import in_natural_order

MOST_LEVELS = 12
_MOST_BLOCKS = 12
_FEW_UNPAID = 0.02
_IF_PRESENT = re.compile(
    r"reversals|reward|options|feedback_shown|cued_task|(p_option|item|worth)\d"
)
_BLOCK_LENGTHS = (5, 10, 20, 25, 50, 100, 200, 250, 500, 1000, 2000)


class Factor(NamedTuple):
    key: str  # in statistics' ids
    name: str  # as the files have it
    column: str  # of `Sample.trials`


class Measure(NamedTuple):
    key: str
    title: str
    places: int
    subject: str  # of a sentence
    on_average: str  # a sentence on its mean


ACCURACY = Measure(
    "accuracy", "Accuracy", 4, "Accuracy", "On average, {:.1%} of choices were right"
)
ERRORS = Measure(
    "errors",
    "Errors a task",
    2,
    "The number of errors a task",
    "People made {:.1f} errors a task on average",
)
RT = Measure("rt", "RT (s)", 3, "RT in seconds", "People's median RTs averaged {:.2f} s")
REWARD = Measure(
    "reward", "Reward a trial", 3, "The reward a trial", "A choice paid {:.3f} on average"
)


class Part(NamedTuple):
    """Trials that are analysed together: a phase, or all the phases of one kind."""

    name: str  # empty if the data have no other
    is_test: bool  # It has no feedback.
    trials: pd.DataFrame

    @property
    def title(self) -> str:
        name = self.name[:1].upper() + self.name[1:] or "All trials"
        return f"{name} (no feedback)" if self.is_test and "feedback" not in name else name

    @property
    def open_ended(self) -> bool:
        """Whether it ended once someone did well. A last block is then good by selection."""
        return not self.is_test and self.trials["open_ended"].any()

    @property
    def shows_learning(self) -> bool:
        """Whether a change from block to block can be put down to learning."""
        return not (self.is_test or self.open_ended or self.trials["uneven"].any())

    def person_scores(self, measure: Measure, *by: str) -> pd.Series:
        """By participant, and by any further columns. A person's RT is their median."""
        trials, keys = self.trials, ["participant", *by]
        if measure == RT:
            return trials.groupby(keys)["rt"].median()
        if measure != ERRORS:
            return trials.groupby(keys)["reward" if measure == REWARD else "correct"].mean()
        wrong = trials.assign(wrong=1 - trials["correct"]).groupby([*keys, "task"])["wrong"]
        return wrong.sum(min_count=1).groupby(keys).mean()

    def chance(self, *by: str) -> pd.Series:
        """Each person's accuracy if they had guessed, on the trials that are scored."""
        scored = self.trials[["participant", *by, "chance"]][self.trials["correct"].notna()]
        return scored.groupby(["participant", *by])["chance"].mean()

    def level_scores(self, measure: Measure, factor: Factor) -> pd.DataFrame:
        """(people, levels), with NaN where someone did not have a level."""
        scores = self.person_scores(measure, factor.column).unstack()
        return scores.reindex(columns=levels_in(self.trials, factor)).dropna(how="all", axis=1)


@dataclass(frozen=True)
class Sample:
    """All that the trials show by themselves. `DesignedSample` adds what a study file knows."""

    data: Dataset
    rules: CategoryRules

    @cached_property
    def scored(self) -> list[CategoryScored]:
        return score(self.data, self.rules)

    @cached_property
    def ids(self) -> list[str]:
        """Of the included participants."""
        return [person.participant.id for person in self.scored if not person.exclusion]

    @cached_property
    def everyone(self) -> pd.DataFrame:
        """A row for each participant, included or not."""
        conditions = {
            person.id: ", ".join(
                in_natural_order(filter(None, person.trials["condition"].unique()))
            )
            for person in self.data.participants
        }
        return pd.Series(conditions).to_frame("condition")

    @property
    def features(self) -> list[Feature]:
        return self.data.study.features

    @cached_property
    def places(self) -> int:
        """The most options that a trial had."""
        return places_in(self.everyones_trials)

    @property
    def has_rewards(self) -> bool:
        return "reward" in self.everyones_trials

    @cached_property
    def has_answers(self) -> bool:
        """Whether any choice was right or wrong, or of a better option or a worse."""
        always = self.data.study.HAS_SESSIONS and not self.has_rewards
        return always or bool(self.everyones_trials["correct"].count())

    @property
    def to_criterion(self) -> bool:
        """Whether all learning ended once someone did well, so that errors are the measure."""
        return self.rules.to_criterion

    @property
    def pools_variances(self) -> bool:
        """Whether two groups are compared by Student's t test, and not by Welch's."""
        return self.rules.classical

    @cached_property
    def factors(self) -> list[Factor]:
        """The condition, then those of the rules, then the task and any sessions."""
        names = ["condition", *self.named_factors, "task"]
        tables = (person.trials for person in self.data.participants)
        if not self.data.study.HAS_SESSIONS and any(
            own.get("session", pd.Series()).nunique() > 1 for own in tables
        ):
            names.append("session")
        return [self.factor(name) for name in dict.fromkeys(names)]

    @cached_property
    def named_factors(self) -> list[str]:
        return [column_called(self.data, name, "factors") for name in self.rules.factors]

    def is_planned(self, factor: Factor) -> bool:
        """Sessions pass whether or not a study is about them, unless its rules name them."""
        return factor.key != "session" or "session" in self.named_factors

    def factor(self, column: str) -> Factor:
        name = self.data.log.names.get(column) or self.data.log.others.get(column, column)
        return Factor(column, name, f"level of {column}")

    @property
    def group_factor(self) -> Factor:
        """The one by which curves are drawn."""
        return self.factors[0]

    def compared_in(self, part: Part) -> list[Factor]:
        return [f for f in self.factors if 1 < len(levels_in(part.trials, f)) <= MOST_LEVELS]

    def measures_in(self, part: Part) -> list[Measure]:
        scored, timed = (part.trials[name].notna().any() for name in ("correct", "rt"))
        counted = scored and not part.is_test and (self.lengths_differ or part.open_ended)
        paid = self.has_rewards and part.trials["reward"].notna().any()
        wanted = {ACCURACY: scored, ERRORS: counted, REWARD: paid, RT: timed}
        return [measure for measure, had in wanted.items() if had]

    @property
    def learning_measure(self) -> Measure:
        return ERRORS if self.to_criterion else ACCURACY

    def main_measures(self) -> list[tuple[Part, Measure]]:
        """Each part that can be scored, with test phases first."""
        parts = sorted(self.parts, key=lambda part: not part.is_test)
        if not self.has_answers:
            return [(part, REWARD) for part in parts if REWARD in self.measures_in(part)]
        scored = [part for part in parts if ACCURACY in self.measures_in(part)]
        return [(part, ACCURACY if part.is_test else self.learning_measure) for part in scored]

    def no_measure_of_transfer(self) -> dict[str, pd.Series]:
        """Which of the `trials` would make a test of transfer invalid, by what they are."""
        return {}

    @cached_property
    def map_factor(self) -> Factor:
        return self.factor(column_called(self.data, self.rules.maps_by, "maps_by"))

    @cached_property
    def everyones_trials(self) -> pd.DataFrame:
        """Those that `leave_out` leaves, with `correct` and `rt` as the rules count them."""
        read = self.data.trials()
        analysed, in_time, scores = (
            np.concatenate([getattr(person, name) for person in self.scored])
            for name in ("analysed", "in_time", "score")
        )
        names = ["participant", "task", "phase", "condition", "choice", "outcome", "feedback"]
        names += filter(_IF_PRESENT.fullmatch, read)
        names += ["stimulus"] if "stimulus" in read and not self.features else []
        trials = read[[*names, *(each.column for each in self.features)]].assign(
            row=read.groupby("participant", sort=False).cumcount(),
            watched=flagged(read, "watched"),
            retest=flagged(read, "retest"),
            open_ended=self.rules.to_criterion,
            uneven=False,  # whether some blocks are harder than others by design
            chance=chance_of(read),
            in_time=in_time,
            correct=scores,
            rt=read["rt"].where(in_time),
            block=read.get("block", 0),
        )
        if "reward" in trials:  # Nobody earns a reward that they only watch.
            trials["reward"] = trials["reward"].mask(trials["watched"])
        for factor in (*self.factors, self.map_factor):
            cells = read[factor.key].fillna("")
            if factor.key in ("condition", "phase", "task", "session"):  # These are levels already.
                trials[factor.column] = cells.astype(str).astype(object)
            else:
                trials[factor.column] = self.data.levels(factor.name, cells, self.data.participants)
        trials = trials.assign(**self._known_by_design(read))[analysed].reset_index(drop=True)
        trials["part"] = _parts(trials)
        if self.blocks_are_ours:
            place = trials.groupby(["participant", "task", "phase"]).cumcount()
            trials["block"] = place // (self.rules.block_trials or _block_length(place)) + 1
        return trials

    def _known_by_design(self, read: pd.DataFrame) -> dict[str, Any]:
        return {}

    @cached_property
    def trials(self) -> pd.DataFrame:
        """Of the included participants, each in the order of their session."""
        trials = self.of_included(self.everyones_trials)
        for factor in self.factors:
            planned = factor.key == "condition" and self.data.study.HAS_SESSIONS
            count = trials[factor.column].nunique()
            if count > 100 and not planned and factor.key not in ("task", "session"):
                raise InputError(
                    f"{factor.name} has {count:,} different values, which are too many to compare. "
                    "Name another column as the condition or among the factors."
                )
        return trials

    def variables(self) -> Variables:
        """Every column of the files, with those that the rules and any design add or change."""
        data, ours = self.data, self.everyones_trials
        analysed = np.concatenate([person.analysed for person in self.scored])
        whole, people = data.trials(), self._between_people()
        trials = whole[analysed].reset_index(drop=True)
        trials = trials.assign(**ours[["correct", "rt", "block", "in_time", "chance"]])
        if ours["part"].any():
            trials["phase"] = ours["part"].where(trials["phase"] == "", trials["phase"])

        def mended(column: str) -> pd.Series | None:
            if column not in data.log.others or column in people:
                return None
            name, cells = data.log.others[column], whole[column].fillna("")
            return pd.Series(data.levels(name, cells, data.participants)[analysed])

        trials = trials.drop(columns=[*people], errors="ignore").join(people, on="participant")
        names = {theirs: name for name, theirs in (data.log.names | data.log.others).items()}
        names = {theirs: name for theirs, name in names.items() if name in trials}
        return Variables.of(data, trials, self.ids, names=names, mended=mended)

    def _between_people(self) -> pd.DataFrame:
        """The factors that a design gives each participant."""
        return self.everyone[[]]

    def of_included(self, table: pd.DataFrame) -> pd.DataFrame:
        included = table["participant"].isin(self.ids)
        return table.copy(deep=False) if included.all() else table[included]

    @cached_property
    def blocks_are_ours(self) -> bool:
        return bool(self.rules.block_trials) or "block" not in self.data.participants[0].trials

    @cached_property
    def phases(self) -> list[Part]:
        """In the order in which they typically came."""
        by_part = self.trials.groupby("part")
        parts = [Part(name, not own["feedback"].any(), own) for name, own in by_part]
        return sorted(parts, key=lambda part: (part.trials["row"].mean(), part.name))

    @cached_property
    def parts(self) -> list[Part]:
        """The phases, and then those of each kind together, for conditions that differ in them.

        A retest is never pooled with first learning.
        """
        pooled, phases = [], [p for p in self.phases if p.is_test or not p.trials["retest"].any()]
        phases = [part for part in phases if not part.trials["watched"].all()]
        for is_test, name in ((False, "all phases with feedback"), (True, "all test phases")):
            if len(own := [part.name for part in phases if part.is_test == is_test]) > 1:
                within = self.trials["part"].isin(own)
                pooled.append(Part(name, is_test, self.trials[within]))
        return [*(self.phases if len(self.phases) <= MOST_LEVELS else ()), *pooled]

    @cached_property
    def lengths_differ(self) -> bool:
        """Whether a task ran much longer for some people, so that errors say more than accuracy."""
        sizes = self.trials.groupby(["task", "participant"]).size().groupby("task")
        return self.rules.to_criterion or bool(
            (sizes.quantile(0.1) < 0.8 * sizes.quantile(0.9)).any()
        )


def levels_in(trials: pd.DataFrame, factor: Factor) -> list[str]:
    """An empty cell is no level: the factor does not apply to that trial."""
    return in_natural_order(filter(None, trials[factor.column].unique()))


def statistic_id(*words: str) -> str:
    return "_".join("-".join(word.split()) for word in words if word)


def _parts(trials: pd.DataFrame) -> pd.Series:
    """The phase. With no phases named, trials without feedback still stand apart."""
    if (trials["phase"] != "").any():
        return trials["phase"].replace("", "no phase")
    if trials["retest"].any():
        return trials["retest"].map({True: "retest", False: "first learning"})
    has_answer = trials["outcome"].notna() | trials["correct"].notna() | ("reward" in trials)
    could_learn = trials["choice"].notna() & has_answer
    withheld = could_learn & (trials["feedback"] == 0)
    # The odd late answer that was not paid is no test.
    few = _FEW_UNPAID * could_learn.sum() if "reward" in trials else 0
    if withheld.sum() <= few or withheld.sum() == could_learn.sum():
        return trials["phase"]
    # A miss, or a trial with no right answer, goes with the trial before it.
    each = withheld.astype(float).where(could_learn).groupby(trials["participant"]).ffill()
    return (each == 1).map({True: "trials without feedback", False: "trials with feedback"})


def _block_length(place: pd.Series) -> int:
    longest = place.max() + 1 if len(place) else 0
    return next(length for length in _BLOCK_LENGTHS if length * _MOST_BLOCKS >= longest)
