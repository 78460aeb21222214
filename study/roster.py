"""Who is in a data folder, how far each got, and which cells they fill."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Literal

from study.common import BaseStudy
from study.dataset import KleinDataset, read_any_data
from study.errors import InputError
from study.files import check_can_be_folder, checksum
from study.journal import read_journal
from study.locks import is_running
from study.records import (
    AnySession,
    Origin,
    RecordPaths,
    all_folders,
    checked_id,
    id_key,
    participant_folders,
    paths_in,
    read_session,
    read_withdrawal,
)
from study.scoring import load_rules, score

State = Literal["complete", "running", "unfinished", "excluded", "withdrawn", "unreadable"]


@dataclass(frozen=True)
class Place:
    participant: str
    state: State
    session: AnySession | None
    note: str = ""


def read_roster(data: Path) -> list[Place]:
    """One damaged folder never hides the others, or stops the next session."""
    check_can_be_folder(data)
    return [_place(paths_in(folder)) for folder in all_folders(data)]


def _place(paths: RecordPaths) -> Place:
    data, participant = paths.folder.parent, paths.folder.name[4:]
    session = None
    try:
        if withdrawal := read_withdrawal(paths.withdrawal):
            session = read_session(paths.session) if paths.session.exists() else None
            erased = " (erased)" if withdrawal.erased else ""
            return Place(participant, "withdrawn", session, withdrawal.reason + erased)
        if paths.journal.exists():
            record = read_journal(paths.journal)
            note = record.session.study.progress(len(record.trials))
            state: State = "running" if is_running(data, participant) else "unfinished"
            return Place(participant, state, record.session, note)
        session = read_session(paths.session)
        if session.status != "complete":
            return Place(participant, "unfinished", session)
        inputs = (paths.trials, paths.session, data / "analysis.toml")
        exclusion = _exclusion(paths, tuple(checksum(file) for file in inputs if file.exists()))
        return Place(participant, "excluded" if exclusion else "complete", session, exclusion)
    except (InputError, OSError) as error:
        return Place(participant, "unreadable", session, str(error))


@lru_cache(maxsize=10_000)
def _exclusion(paths: RecordPaths, checksums: tuple[str, ...]) -> str:
    """Starting a session reads the roster more than once, so this is kept until a file changes."""
    found = read_any_data(paths.trials)
    if isinstance(found, KleinDataset):
        return ""  # Nobody who finishes a Klein session is excluded.
    own = replace(found, path=paths.folder.parent)
    return score(own, load_rules(own))[0].exclusion


def filled_cells(roster: Iterable[Place], booth: str | None = None) -> Counter[str]:
    """Withdrawn, excluded and unfinished people fill no cell."""
    return Counter(
        place.session.condition
        for place in roster
        if place.session
        and place.state in ("complete", "running", "unreadable")
        and (booth is None or place.session.booth.casefold() == booth.casefold())
    )


def check_can_join(data: Path, roster: Iterable[Place], study: BaseStudy, origin: Origin) -> None:
    for session in (place.session for place in roster if place.session):
        if session.origin != origin:
            raise InputError(
                f"{data} holds {session.origin} data, which {origin} data must not be mixed with. "
                "Give another --data folder."
            )
        if differences := study.differences(session.study):
            raise InputError(
                f"{data} holds participant {session.participant}, whose study differs from this "
                f"one in: {', '.join(differences)}. Give another --data folder."
            )


def booth_id(participant: str, booth: str) -> str:
    """Each booth has IDs of its own, so that booths need no network: A-001, B-001."""
    if booth and not (booth.isascii() and booth.isalnum() and len(booth) <= 10):
        raise InputError(f"--booth {booth!r}: use up to 10 letters (a to z) and digits, such as A.")
    prefix = f"{booth}-" if booth else ""
    own = checked_id(participant).casefold().startswith(prefix.casefold())
    return checked_id(participant if own else prefix + participant)


def next_id(used: Iterable[str], booth: str = "") -> str:
    prefix = f"{booth}-".casefold() if booth else ""
    ends = [name[len(prefix) :] for name in used if name.casefold().startswith(prefix)]
    highest = max((int(end) for end in ends if end.isdecimal()), default=0)
    return booth_id(f"{highest + 1:03}", booth)


def find_participant(data: Path, participant: str) -> RecordPaths:
    folders = participant_folders(data)
    if folder := folders.get(id_key(checked_id(participant))):
        return paths_in(folder)
    raise InputError(f"{data} has no participant {participant}. Check the ID and --data.")
