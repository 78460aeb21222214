"""The one rule for a study that changes half-way, and the versions that a folder may hold.

Wording and administration may change between participants. The design may not. A folder that has
several designs all the same opens whole, and each is analysed apart.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from study.design.base import Study
from study.design.changes import Change, named
from study.design.settings import Role
from study.errors import InputError
from study.records.schema import Session, json_bytes

Wanted = int | Literal["all"] | None  # None for the version that most people finished
# Answers to these are tabulated by each person's own questions, so they split no analysis.
_QUESTIONS = ("surveys", "demographics")
_SEVERAL = "This folder holds {} versions of the design, which the report keeps apart."


@dataclass
class Version:
    """The sessions that share a design, from the oldest."""

    number: int
    sessions: list[Session] = field(default_factory=list)

    @property
    def study(self) -> Study:
        return self.sessions[-1].study

    @cached_property
    def participants(self) -> set[str]:
        return {session.participant for session in self.sessions}


def design_changes(old: Study, new: Study) -> list[Change]:
    return [change for change in new.changes_from(old) if change.role is Role.DESIGN]


def task_changes(old: Study, new: Study) -> list[Change]:
    """Those changes of design that keep people apart in an analysis."""
    return [
        change
        for change in design_changes(old, new)
        if change.key.removeprefix("the order of ").partition(".")[0] not in _QUESTIONS
    ]


def began_at(started: str | None) -> float:
    """In seconds, or 0 if unknown. As text, times would be out of order across time zones."""
    try:
        return datetime.fromisoformat(started or "").timestamp()
    except ValueError:  # An export has each person's turn in place of the time.
        return 0.0


def start_order(started: str | None, participant: str) -> tuple[float, str, int, str]:
    """Sorts sessions from the oldest. Simulated ones have no time, and their IDs count up."""
    return began_at(started), started or "", len(participant), participant


def oldest_first(sessions: Iterable[Session]) -> list[Session]:
    return sorted(sessions, key=lambda session: start_order(session.started, session.participant))


def versions_of(sessions: Iterable[Session]) -> list[Version]:
    versions: list[Version] = []
    known: dict[bytes, Version] = {}
    for session in oldest_first(sessions):
        if (stored := json_bytes(session.study)) not in known:
            same = (each for each in versions if not task_changes(each.study, session.study))
            if not (version := next(same, None)):
                versions.append(version := Version(len(versions) + 1))
            known[stored] = version
        known[stored].sessions.append(session)
    return versions


def analysed(versions: Sequence[Version], wanted: Wanted = None) -> Version | None:
    """The one version to analyse, or None if nobody is kept apart."""
    if len(versions) < 2 or wanted == "all":
        return None
    if wanted is None:
        return max(
            versions, key=lambda v: (sum(s.status == "complete" for s in v.sessions), v.number)
        )
    if not 1 <= wanted <= len(versions):
        raise InputError(f'design_version is {wanted}. Use 1 to {len(versions)}, or "all".')
    return versions[wanted - 1]


def kept_apart(participant: str, versions: Sequence[Version], wanted: Wanted) -> str:
    """Why someone is not analysed with the others, or nothing."""
    if chosen := analysed(versions, wanted):
        for version in versions:
            if version is not chosen and participant in version.participants:
                return f"another version of the design (version {version.number})"
    return ""


class Joining(NamedTuple):
    study: Study  # as newcomers get it
    notes: list[str]  # for the researcher: what has changed, and for whom


def joining(data: Path, stored: Iterable[Session], study: Study) -> Joining:
    """Newcomers may have any design that the folder holds, and no other."""
    if not (sessions := oldest_first(stored)):
        return Joining(study, [])
    for session in reversed(sessions):
        if not design_changes(session.study, own := study.going_on_from(session.study)):
            return Joining(own, _notes(sessions, session, study, own))
    last = sessions[-1]
    changes = design_changes(last.study, study.going_on_from(last.study))
    raise InputError(
        f"{data} holds participant {last.participant}, whose study differs from this one in: "
        f"{named(changes)}. People with different designs cannot be analysed together. Change that "
        "back to go on in this folder, where unfinished sessions can then be finished too. Or "
        "give another --data folder, to begin a new data set."
    )


def _notes(sessions: list[Session], last: Session, asked: Study, own: Study) -> list[str]:
    changes, notes = own.changes_from(last.study), []
    since = f"Changed since participant {last.participant}"
    if wording := [change.key for change in changes if change.role is Role.WORDING]:
        notes.append(
            f"{since}, in the wording: {named(wording)}. Newcomers get the new words. Anyone who "
            "is part of the way through keeps their own."
        )
    if others := [change for change in changes if change.role is Role.ADMINISTRATIVE]:
        keys = named([change.key for change in others])
        notes.append(f"{since}: {keys}. That holds from now on, also for anyone who has begun.")
    tables = {".".join(change.key.split(".")[:2]) for change in design_changes(own, asked)}
    if kept := sorted(tables - {"revision"}):
        notes.append(
            "This folder was begun with an earlier release. So that everyone has one design, "
            f"newcomers keep its {named(kept)}."
        )
    if len(versions := versions_of(sessions)) > 1:
        number = next(each.number for each in versions if last.participant in each.participants)
        notes.append(f"{_SEVERAL.format(len(versions))} Newcomers join version {number}.")
    return notes


def merging(folders: Mapping[Path, Sequence[Session]], data: Path) -> list[str]:
    """Notes on putting these folders' sessions into `data`.

    As for newcomers, they may have any design that `data` holds. If that is empty, they may have
    any that one of the folders holds.
    """
    studies = {
        folder: [*{json_bytes(each.study): each for each in oldest_first(own)}.values()]
        for folder, own in folders.items()
    }
    everyone = [(folder, session) for folder, own in studies.items() for session in own]
    if not everyone:
        return []

    def misfits(home: Path) -> list[tuple[Path, Session]]:
        return [
            (folder, session)
            for folder, session in everyone
            if all(design_changes(each.study, session.study) for each in studies[home])
        ]

    home = data if data in studies else min(studies, key=lambda folder: len(misfits(folder)))
    last = studies[home][-1]
    for folder, session in misfits(home):
        raise InputError(
            f"Participants {last.participant} in {home} and {session.participant} in {folder} are "
            f"from studies that differ in: {named(design_changes(last.study, session.study))}. "
            "Nothing was collected. Give each its own --data folder."
        )
    changes = (change for _, each in everyone for change in each.study.changes_from(last.study))
    notes = []
    if wording := [*dict.fromkeys(each.key for each in changes if each.role is Role.WORDING)]:
        notes.append(f"Not everyone read the same {named(wording)}. Each record has its own words.")
    if len(versions := versions_of(session for _, session in everyone)) > 1:
        notes.append(_SEVERAL.format(len(versions)))
    return notes
