"""The whole report on a Klein study."""

from collections.abc import Callable
from pathlib import Path

import matplotlib
import pandas as pd

from analysis.blocks import Section
from analysis.build import BANNERS
from analysis.klein.learning import learning
from analysis.klein.people import participants
from analysis.klein.resemblance import closest_learners, replay_all, resemblance
from analysis.klein.transfer import questions, transfer
from analysis.klein.write_up import write_up
from analysis.page import maker, statistics_table, write_page
from analysis.sections.timing import timing
from analysis.stats.statistic import counted
from analysis.style import RC
from modelling.workers import Workers
from study.dataset import KleinDataset
from study.klein.scoring import score_klein
from study.results import write_table
from study.scoring import Rules

_BANNERS = BANNERS | {
    "simulated": "Simulated data. A model gave these answers, and its RTs are random."
}


def write_klein_report(
    folder: Path,
    data: KleinDataset,
    rules: Rules,
    table_one: Callable[[], Section],
    seed: int,
    workers: Workers,
) -> pd.DataFrame:
    """Returns the statistics."""
    study, scored = data.study, score_klein(data, rules)
    included = [each for each in scored if not each.exclusion]
    origins = {each.participant.origin for each in included or scored}
    banners = [banner for origin, banner in _BANNERS.items() if origin in origins]
    replays = replay_all(study, included, seed, workers)
    with matplotlib.rc_context(RC):
        main = [learning(study, included), transfer(study, included), questions(study, included)]
        sections = [
            participants(data, scored, closest_learners(replays)),
            *main,
            resemblance(replays),
            table_one(),
            timing(data),
            write_up(folder, data, [(s.participant, s.exclusion) for s in scored], main, banners),
        ]
        write_page(
            folder / "report.html",
            f"Report on {data.path.resolve().name}",
            f"Study {study.name} · {counted(len(included), 'participant')} · {maker()}",
            banners,
            sections,
        )
    statistics = statistics_table(sections, {}).assign(origin=" and ".join(sorted(origins)))
    write_table(statistics, folder / "statistics.csv")
    return statistics
