"""What a paradigm declares about its report, its preview and its simulations."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from analysis.page.blocks import Block, Section
from analysis.stats.contrasts import Contrast
from analysis.stats.power import THESE_DATA, HumanEffect, Plan
from analysis.stats.variables import Variables
from modelling.workers import Workers
from study.analysis_rules import Rules, Scored
from study.design.settings import Changes
from study.reading.dataset import Dataset
from study.registry import find_part
from study.results import Results, ResultsLike, find_results


@dataclass(frozen=True)
class Request:
    """All that a report is made from. A paradigm adds to `record` whatever else it uses."""

    data: Dataset
    rules: Rules
    fits: Results | None
    sources: Sequence[ResultsLike]  # where simulations may be, best first
    coding: Path | None
    seed: int
    workers: Workers
    record: Results
    inference: Results | None = None

    def simulated(self, command: str, file: str, suit: Callable[[Results], bool]) -> Results | None:
        """The first results in `sources` that suit the study. They are added to `record`."""
        for source in self.sources:
            if (found := find_results(source, command, file)) and suit(found):
                self.record.settings["results"]["simulations"] = found.provenance
                return found
        return None


@dataclass(frozen=True)
class Findings:
    """A paradigm's share of a report. Who took part, timing and the write-up are added to it."""

    scored: Sequence[Scored]
    sections: Sequence[Section]
    main: Sequence[Section]  # those of them whose results go into the write-up
    method: Sequence[str]  # paragraphs on the task
    analysis: str  # a paragraph on the rules
    row_of: Callable[[Any], dict[str, object]]  # someone's columns of participants.csv
    page_of: Callable[[Any], list[Section]]  # someone's own page
    question: str = "What did people do?"
    primary: Sequence[str] = ()  # the ids of the results that answer it, unless a study has its own
    counts: str = ""  # a sentence on the included participants' trials
    about_people: Sequence[Block] = ()
    cautions: Sequence[str] = ()  # about the method
    block_columns: Sequence[str] = ("phase", "block")  # A page may come where one changes.
    published: Mapping[str, str] = field(default_factory=dict)
    # For accuracy.csv: `correct` is NaN on those that do not count. By default, all trials as read.
    scored_trials: pd.DataFrame | None = None
    task_column: str = "task"
    variables: Callable[[], Variables] | None = (
        None  # for contrasts. By default, the trials as read.
    )


class Cases(NamedTuple):
    """What `subspace.simulate` was asked for."""

    readings: list[str]
    variants: list[str]
    sweep: bool | None
    runs: int
    changes: Changes


@dataclass(frozen=True)
class Simulating:
    run: Callable[[Any, Any, Cases, int, Workers], pd.DataFrame]  # study, out, cases, seed
    shown: Callable[[pd.DataFrame], pd.DataFrame]  # the summary, for a terminal
    page: str
    runs: int  # by default


@dataclass(frozen=True)
class PowerRequest:
    """Whom a power analysis may draw on: the data's people, unless there is a model."""

    study: Any
    rules: Rules
    data: Dataset | None
    model: Any  # a learner, or its name
    fits: Results | None
    pool: int  # how many people to simulate
    seed: int
    workers: Workers

    def resampling(self, contrasts: Sequence[Contrast], included: int, how: str = "") -> Plan:
        """The plan that draws on the data's own people. `how` goes on from its basis."""
        assert self.data
        real = self.data.has_real_people
        basis = (
            f"Studies are drawn, with replacement, from the {included} included "
            f"{'real' if real else self.data.participants[0].origin} participants. This takes "
            f"their effects for the true ones, and so is optimistic if that study was lucky.{how}"
        )
        humans = {each.id: HumanEffect.of(each) for each in contrasts if real}
        source = THESE_DATA if real else "these simulated data"
        return Plan(contrasts, basis, source, humans, "these participants")


@dataclass(frozen=True)
class AnalysisDeclaration:
    report: Callable[[Request], Findings]
    # From the study, its storyboard and a painter, the `Section` that comes before the screens. It
    # is given as "module:function", so that only `design` waits for the fonts.
    preview: str | None = None
    simulating: Simulating | None = None
    power: Callable[[PowerRequest], Plan] | None = None


def analyses_of(kind: str) -> AnalysisDeclaration:
    return find_part(AnalysisDeclaration, kind)
