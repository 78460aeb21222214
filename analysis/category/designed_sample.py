"""What a study file adds to a sample: cells, arms and maps, and the role of each phase."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from analysis.category.questions import is_series, relations
from analysis.category.sample import Factor, Part, Sample
from analysis.category.task_scores import task_scores
from study.analysis_rules import Measure
from study.category.design import CategoryStudy
from study.category.designed_trials import features_shown
from study.category.features import FEATURES, Feature
from study.category.maps import RELATIONS
from study.category.phases import TrialsPhase
from study.category.scoring import condition_of
from study.reading.dataset import Participant

Scores = TypeVar("Scores", pd.Series, pd.DataFrame)
_RECORDED = ["trial", "map", "stimulus", "held_out", "confidence", "session"]


class Group(NamedTuple):
    """Included participants who had both the source and the target task."""

    key: str  # ends the statistics' ids
    title: str
    members: pd.Index
    among: str = "over all participants"


@dataclass(frozen=True)
class DesignedSample(Sample):
    ratings: pd.DataFrame | None = None  # of the strategy descriptions: see `read_ratings`

    @property
    def study(self) -> CategoryStudy:
        return self.data.study

    @cached_property
    def included(self) -> list[Participant]:
        return [person.participant for person in self.scored if not person.exclusion]

    @cached_property
    def everyone(self) -> pd.DataFrame:
        """`sign` is the source task's subspace, and `relation` whether the target's is the same.

        Either is empty if a task or its subspace is lacking. What a cell says is NaN for a lab's
        own file that does not name it.
        """
        cells, rows = {cell.name.casefold(): cell for cell in self.study.cells}, {}
        for person in self.data.participants:
            condition = condition_of(person)
            cell = cells.get(condition.casefold())
            maps = [person.maps.get(task, "") for task in self.pair]
            rows[person.id] = {
                "condition": condition,
                "arm": cell.arm if cell else self._arm_named_in(condition),
                "sign": self._sign_of(maps[0]) if maps[0] else "",
                "relation": self.study.relation(maps) if all(maps) and not self.is_series else "",
                "break_seconds": cell.break_seconds if cell else np.nan,
                "keys": cell.swapped_keys if cell else np.nan,
                "task_order": cell.first_task > 1 if cell else np.nan,
            } | {f"map_task{task}": person.maps.get(task) for task in self.tasks}
        return pd.DataFrame.from_dict(rows, "index")

    def _between_people(self) -> pd.DataFrame:
        cells = {cell.name.casefold(): self.study.factors_of(cell) for cell in self.study.cells}
        people = self.everyone
        table = pd.DataFrame(
            [cells.get(n.casefold(), {}) for n in people["condition"]], people.index
        )
        # A lab's own file may name no cell, and still tell these.
        table = table.assign(
            condition=people["condition"],
            arm=people["arm"],
            subspace=people["relation"],
            first_map=[next(iter(person.maps.values()), "") for person in self.data.participants],
        )
        planned = self.study.factor_levels()
        return table.reindex(columns=[n for n in next(iter(cells.values())) if n in planned])

    def _arm_named_in(self, condition: str) -> str:
        """A lab's own file may name the arm alone as the condition."""
        words = f"-{condition.casefold()}-"
        named = [arm for arm in self.study.arms if f"-{arm.casefold()}-" in words]
        return max(named, key=len, default="")

    def _sign_of(self, name: str) -> str:
        """A map whose subspace is unknown is grouped with no other."""
        return self.study.maps[name].subspace or name.lower()

    @cached_property
    def people(self) -> pd.DataFrame:
        """The included participants' rows of `everyone`."""
        return self.everyone.loc[self.ids]

    def split(self, scores: Scores, by: str, levels: Iterable[object]) -> list[Scores]:
        """Scores by participant, for each level of a column of `people`."""
        column = self.people[by].reindex(scores.index)
        return [scores[(column == level).to_numpy()] for level in levels]

    def by_relation(self, scores: Scores) -> list[Scores]:
        """Of those whose two tasks shared a subspace, and of those whose tasks did not."""
        return self.split(scores, "relation", RELATIONS)

    def by_arm(self, scores: Scores) -> dict[str, Scores]:
        """In a study with no arms, everyone is in one with no name."""
        arms = [*self.study.arms] or [""]
        return dict(zip(arms, self.split(scores, "arm", arms), strict=True))

    @cached_property
    def tasks(self) -> list[int]:
        """Those that the study plans, and any others that a lab's own file has."""
        met = (task for person in self.data.participants for task in person.maps)
        return sorted({*range(1, len(self.study.tasks) + 1), *met})

    @cached_property
    def scores(self) -> pd.DataFrame:
        """Everyone's: see `task_scores`."""
        tasks = sorted({*self.tasks, *self.pair})
        return task_scores(self.everyones_trials, tasks, self.everyone.index)

    def accuracy(self, task: int, kind: str) -> pd.Series:
        """The included participants', of one of the kinds in `scores`."""
        return self.scores[kind].loc[task].loc[self.people.index]

    def chance(self, task: int) -> float:
        """The accuracy of guessing."""
        return self.trials.loc[self.trials["task"] == task, "chance"].mean()

    def by_task(self) -> pd.DataFrame:
        """Accuracy, as ANOVAs and means take it."""
        return pd.DataFrame({t: self.accuracy(t, self.rules.anova_accuracy) for t in self.tasks})

    def both_tasks(self, people: pd.Index, measure: Measure) -> pd.DataFrame:
        """Accuracy in the source task and in the target task."""
        return pd.DataFrame({task: self.accuracy(task, measure) for task in self.pair}).loc[people]

    def block_accuracies(self, task: int) -> pd.DataFrame:
        blocks = range(1, len(self.block_lengths(task)) + 1)
        return self.scores.loc[task].reindex(index=self.people.index, columns=blocks)

    def block_lengths(self, task: int) -> list[int]:
        """The study's, unless a lab's own file has blocks of another number or length."""
        return self._block_lengths.get(task) or self.study.block_lengths(task, retests=False)

    @cached_property
    def _block_lengths(self) -> dict[int, list[int]]:
        if all(person.session for person in self.included):
            return {}
        sizes = self.trials[~self.trials["retest"]].groupby(["task", "block", "participant"]).size()
        lengths = {}
        for task, own in sizes.groupby("task"):
            # Blocks that most people have: one person's extra trial makes no block for everyone.
            people = own.groupby("block").size()
            last = people.index[people > people.max() / 2].max()
            usual = own.groupby("block").median().round().astype(int)
            lengths[task] = usual.reindex(range(1, last + 1), fill_value=0).tolist()
        return lengths

    @cached_property
    def learning_trials(self) -> pd.DataFrame:
        """Those that are scored, without retests."""
        return self.trials[self.trials["correct"].notna() & ~self.trials["retest"]]

    def open_ended(self, task: int | None = None) -> list[str]:
        """The phases that end at a criterion. A last block there is good by selection."""
        phases = self.study.every_trial_phase
        return [p.name for p in phases if p.criterion and (task is None or task in p.tasks)]

    @property
    def pair(self) -> tuple[int, int]:
        return self.rules.source_task, self.rules.target_task

    @cached_property
    def is_series(self) -> bool:
        return is_series(self.study, self.rules)

    @cached_property
    def fifths(self) -> pd.Series:
        """Which fifth of its task each of the `trials` is in, from 1."""
        lengths = {task: sum(self.block_lengths(task)) for task in self.tasks}
        return 1 + 5 * (self.trials["trial"] - 1) // self.trials["task"].map(lengths)

    def _after_the_last(self, read: pd.DataFrame) -> list[str]:
        """For each trial of a series, how its task's subspace stands to that of the one before."""
        named = {}
        for person in self.data.participants:
            for task, name in person.maps.items():
                relation = self.study.relation([person.maps.get(task - 1, name), name])
                is_first = task - 1 not in person.maps
                named[person.id, task] = (
                    "first task" if is_first else f"{relation or 'unknown'} subspace"
                )
        return [named[key] for key in zip(read["participant"], read["task"], strict=True)]

    @property
    def has_transfer(self) -> bool:
        """Whether the study has both tasks of the transfer, and says which subspaces they have."""
        return any(relations(self.study, self.rules))

    @cached_property
    def paired(self) -> pd.Index:
        """The included participants who had both of those tasks, with known subspaces."""
        return self.people.index[self.people["relation"] != ""]

    @cached_property
    def signs(self) -> dict[str, list[str]]:
        """The source task's maps, by subspace."""
        source = self.rules.source_task
        names = [order[source - 1] for order in self.study.map_orders if len(order) >= source]
        names += [person.maps[source] for person in self.included if source in person.maps]
        signs: dict[str, list[str]] = {}
        for name in dict.fromkeys(names):
            signs.setdefault(self._sign_of(name), []).append(name)
        return signs

    @cached_property
    def groups(self) -> list[Group]:
        """Everyone who is `paired`, then those who began in each subspace."""
        own, found = self.people["sign"].loc[self.paired], []
        for sign, maps in self.signs.items():
            if self.study.maps[maps[0]].subspace:
                names = " or ".join(maps)
                title, among = (
                    f"Task {self.pair[0]} = {names}",
                    f"among those who began with {names}",
                )
                found.append(Group(sign, title, own.index[own == sign], among))
        return [Group("all", "All participants", self.paired), *(found if len(found) > 1 else [])]

    @cached_property
    def features(self) -> list[Feature]:
        if self.study.stimuli.shape == "none":
            return []
        stimuli = self.study.stimuli
        points = stimuli.points
        if self.study.is_continuous:
            points = np.vstack([points, features_shown(self.data.trials(), self.study)])
        return [*map(Feature.of, FEATURES, stimuli.feature_names, points.T)]

    @property
    def to_criterion(self) -> bool:
        taught = [p for p in self.study.every_trial_phase if p.feedback and not p.retest]
        return self.study.has_criterion and all(phase.criterion for phase in taught)

    @property
    def pools_variances(self) -> bool:
        """Never, as in the design's own contrasts, or one contrast would have two results."""
        return False

    @property
    def group_factor(self) -> Factor:
        return self.factor("group")

    def compared_in(self, part: Part) -> list[Factor]:
        """Tasks are compared only within people, and only if they end by the same rule."""
        within = part.trials.groupby("participant")["task"].nunique().max() > 1
        fair = within and (self.to_criterion or not part.open_ended)
        return [each for each in super().compared_in(part) if fair or each.key != "task"]

    def no_measure_of_transfer(self) -> dict[str, pd.Series]:
        trials = self.trials
        return {
            "retests": trials["retest"],
            "trials that were shown as another task": trials["unannounced"],
            "held-out stimuli": trials["untaught"],
            "phases that ended at a criterion": trials["open_ended"] & (not self.to_criterion),
        }

    def _known_by_design(self, read: pd.DataFrame) -> dict[str, Any]:
        phases, (which, names) = self.study.every_trial_phase, pd.factorize(read["phase"])
        named = names.str.casefold()
        unnamed = ~named.isin([phase.name.casefold() for phase in phases])

        def may_be_in(some: list[TrialsPhase]) -> pd.Series:
            """A lab's own file may not name its phases as the study does."""
            found = named.isin([phase.name.casefold() for phase in some]) | (unnamed & bool(some))
            return pd.Series(found[which], read.index)

        people = self.everyone[["sign", "relation", "condition", "arm"]]
        subspaces = people["relation"].replace({r: f"{r} subspace" for r in RELATIONS})
        people = people.assign(group=(people["arm"] + ", " + subspaces).str.strip(", "))
        who, ids = pd.factorize(read["participant"])
        people = people.loc[ids].iloc[who].set_index(read.index)
        groups = self._after_the_last(read) if self.is_series else read["map"]
        if self.study.arms or self.has_transfer:
            groups = people["group"]
        untaught = read["held_out"] == 1 if "held_out" in read else False
        return dict(read.filter(_RECORDED).items()) | {
            "sign": people["sign"],
            "relation": people["relation"],
            self.factors[0].column: people["condition"],
            self.group_factor.column: groups,
            "open_ended": may_be_in([p for p in phases if p.criterion]),
            "unannounced": may_be_in([p for p in phases if p.shown_as and not p.retest]),
            "untaught": untaught,
            "uneven": may_be_in([p for p in phases if p.order != "random"]) | untaught,
        }
