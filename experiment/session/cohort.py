"""Many simulated participants, through the same flow and writer as real ones."""

from collections.abc import Callable
from pathlib import Path

from experiment.session.flow import run_session
from experiment.session.launch import Player, simulated_stage
from study.design.base import Study
from study.files import staged
from study.records.journal import Record
from study.records.roster import (
    check_can_join,
    filled_cells,
    next_cell,
    next_id,
    read_roster,
    write_index,
)
from study.records.schema import Session, versions
from study.records.writer import RecordWriter


def run_cohort(
    data: Path,
    study: Study,
    player: Player,
    participants: int,
    booth: str = "",
    progress: Callable[[int], None] = lambda done: None,
) -> list[str]:
    """Add this many people to the folder, all or none, and return their IDs."""
    roster = read_roster(data)
    check_can_join(data, roster, study, "simulated")
    taken = list(filled_cells(roster, booth or None).elements())
    added = [next_id((place.participant for place in roster), booth)]
    while len(added) < participants:
        added.append(next_id(added[-1:], booth))
    with staged(data) as scratch:
        for done, participant in enumerate(added, 1):
            taken.append(next_cell(study, taken, booth).name)
            session = Session(
                participant=participant,
                origin="simulated",
                condition=taken[-1],
                booth=booth,
                seed=study.seed,
                versions=versions(),
                study=study,
            )
            writer = RecordWriter.create(scratch, Record(session), durable=False)
            run_session(simulated_stage(writer.record, player), writer)
            writer.finish()
            progress(done)
    write_index(data, read_roster(data))  # The next session then starts at once.
    return added
