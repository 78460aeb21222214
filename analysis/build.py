"""The whole report, from a data set and whatever other commands have found."""

import csv
from dataclasses import dataclass
from pathlib import Path

import matplotlib
import pandas as pd

from analysis.evidence import Evidence
from analysis.page import maker, statistics_table, write_page
from analysis.participant_pages import write_participant_pages
from analysis.sections.accuracy import accuracy_by_subspace
from analysis.sections.correlations import correlations
from analysis.sections.designs import designs
from analysis.sections.fits import fits
from analysis.sections.further import further
from analysis.sections.learning import learning
from analysis.sections.maps import maps
from analysis.sections.participants import participants
from analysis.sections.simulations import simulations
from analysis.sections.strategies import strategies
from analysis.sections.timing import timing
from analysis.sections.write_up import write_up
from analysis.stats.statistic import counted
from analysis.stored import Stored
from analysis.style import RC
from modelling.workers import Workers
from study.files import read_text
from study.results import write_table
from study.settings import CONFIG

BANNERS = {
    "simulated": "Simulated data. A model made these choices, and its RTs and answers are random.",
    "pilot": "Pilot data. These sessions were run to try the study.",
}


@dataclass(frozen=True)
class Results:
    fits: Stored | None = None
    simulations: Stored | None = None


def write_report(
    folder: Path, evidence: Evidence, results: Results, seed: int, workers: Workers
) -> pd.DataFrame:
    """Returns the statistics."""
    data, published = evidence.data, _published(evidence)
    origins = {person.participant.origin for person in evidence.included or evidence.scored}
    banners = [banner for origin, banner in BANNERS.items() if origin in origins]
    size = counted(len(evidence.included), "participant")
    with matplotlib.rc_context(RC):
        people = participants(evidence)
        people.add(write_participant_pages(folder, evidence, results.fits, banners))
        main = [
            correlations(evidence),
            accuracy_by_subspace(evidence),
            learning(evidence, seed, workers),
            designs(evidence),
        ]
        sections = [
            people,
            maps(evidence),
            *main,
            strategies(evidence),
            further(evidence),
            fits(evidence, results.fits),
            simulations(results.simulations),
            timing(data),
            write_up(folder, evidence, main, banners),
        ]
        write_page(
            folder / "report.html",
            f"Report on {data.path.resolve().name}",
            f"Study {data.study.name} · {size} · {maker()}",
            banners,
            sections,
            published,
        )
    statistics = statistics_table(sections, published).assign(origin=" and ".join(sorted(origins)))
    write_table(statistics, folder / "statistics.csv")
    return statistics


def _published(evidence: Evidence) -> dict[str, str]:
    """Only beside the authors' own data: another lab may borrow their analysis rules."""
    sessions = [person.session for person in evidence.data.participants]
    theirs = all(session and "archive" in session.source for session in sessions)
    if not (evidence.rules.published and theirs and evidence.pair == (1, 2)):
        return {}
    text = read_text(CONFIG / "published" / f"{evidence.rules.published}-behaviour.csv")
    return {
        row["id"]: row["published"] for row in csv.DictReader(text.splitlines()) if row["published"]
    }
