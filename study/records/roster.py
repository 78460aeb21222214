"""Who is in a data folder, how far each got, and which cells they fill."""

import hashlib
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from time import time
from typing import Literal

from pydantic import TypeAdapter

from study.design.base import Cell, Study
from study.design.settings import CONFIG
from study.errors import InputError, message_of
from study.files import check_can_be_folder, holds, read_if_sound, replace_or_remove
from study.randomness import schedule_rng, shuffled
from study.records import schema
from study.records.days import Due, Standing, due_of
from study.records.journal import recover, stored_session, unfinished
from study.records.locks import is_running
from study.records.notices import Notices
from study.records.versions import Joining, joining, start_order

State = Literal[
    "complete",
    "running",
    "unfinished",
    "excluded",
    "withdrawn",
    "unreadable",
    "duplicate",
    Standing,
]


INDEX = ".roster.json"
_SETTLING_SECONDS = 5
Plan = tuple[str, tuple[str, ...], int]  # a study's name, its cells, and the people for each


@dataclass(frozen=True)
class Place:
    """One participant's folder. The fields after `note` are empty if its session cannot be read."""

    paths: schema.RecordPaths
    state: State
    note: str = ""
    condition: str = ""
    booth: str = ""
    origin: str = ""
    design: str = ""  # a checksum of the stored study
    started: str = ""
    in_a_browser: bool = False
    plan: Plan | None = None
    key: str = ""  # in the index
    is_closed: bool = False  # Its files are final, with no journal ahead of them.
    day: int = 1  # the last session that they have begun, until they are complete
    due: Due | None = None  # if they are between sessions

    @property
    def participant(self) -> str:
        return self.paths.participant

    @property
    def ids_used(self) -> list[str]:
        """A renamed folder uses up both its old ID and its new one."""
        name = self.paths.folder.name
        renamed = name.lower().startswith("sub-") and not self.paths.in_own_folder
        return [self.participant, name[4:]] if renamed else [self.participant]

    @property
    def fills_a_cell(self) -> bool:
        """Withdrawn, excluded, unfinished and overdue people fill none."""
        filling = ("complete", "running", "unreadable", "waiting", "due")
        return bool(self.condition) and self.state in filling


# What each session came to, by a checksum of all that it depends on. Reading 800 people takes
# seconds, so this is kept in the folder's index, which names nobody and may be deleted.
_Facts = tuple[str, str, str, str, str, bool, Plan | None]  # a `Place`, from `condition` to `plan`
_Verdict = tuple[State, str, _Facts, int]  # with the note and the day
_INDEX_READER = TypeAdapter(dict[str, _Verdict])
_verdicts: dict[str, _Verdict] = {}


def read_roster(data: Path) -> list[Place]:
    """One damaged folder never hides the others, or stops the next session."""
    check_can_be_folder(data)
    _verdicts.update(_read_index(data))
    records, basis = schema.records_in(data), rules_in_force(data)
    notices, roster = Notices(records), []
    first: dict[str, schema.RecordPaths] = {}
    for paths in records:
        place = _place(paths, notices, basis)
        original = first.setdefault(schema.id_key(paths.participant), paths)
        if original is not paths and place.state != "withdrawn":
            note = f"{paths.folder.name} has the same ID as {original.folder.name}: move one out."
            place = replace(place, state="duplicate", note=note)
        roster.append(place)
    return roster


def place_of(paths: schema.RecordPaths) -> Place:
    """One line of the roster, for a caller who keeps the rest."""
    return _place(paths, Notices([paths]), rules_in_force(paths.folder.parent))


def rules_in_force(data: Path) -> bytes:
    """When this changes, so may who is excluded: the roster must be read again."""
    rules = [CONFIG / "analysis.toml", data / "analysis.toml"]
    read = (file.read_bytes() for file in rules if file.is_file())
    return b"/".join([*read, repr(schema.versions()).encode()])


def _read_index(data: Path) -> dict[str, _Verdict]:
    return read_if_sound(data / INDEX, _INDEX_READER.validate_json) or {}


def write_index(data: Path, roster: Iterable[Place]) -> None:
    content = _INDEX_READER.dump_json({p.key: _verdicts[p.key] for p in roster if p.key})
    with suppress(OSError):  # It only saves time.
        if not holds(data / INDEX, content):
            replace_or_remove(data / INDEX, content)


def prune_index(data: Path) -> None:
    """Of whoever has withdrawn, with no need to read anyone else's trials again."""
    if index := _read_index(data):
        basis, records = rules_in_force(data), schema.records_in(data)
        withdrawn = {schema.id_key(r.participant) for r in records if r.withdrawal.exists()}
        keys = (_key(r, basis) for r in records if schema.id_key(r.participant) not in withdrawn)
        index = {key: index[key] for key in keys if key in index}
    with suppress(OSError):
        replace_or_remove(data / INDEX, _INDEX_READER.dump_json(index) if index else None)


def _key(paths: schema.RecordPaths, basis: bytes) -> str:
    """A session's start asks three times, so files that stay as they were are read only once."""
    files, stamps = (paths.session, paths.trials, paths.answers, paths.journal), []
    for file in files:
        with suppress(OSError):
            about = file.stat()
            stamps.append(
                (max(about.st_mtime, about.st_ctime), about.st_mtime, about.st_size, about.st_ino)
            )
    # Some disks keep times to 2 s, so a file that has just changed could do so again unseen.
    is_settled = all(stamp[0] < time() - _SETTLING_SECONDS for stamp in stamps)
    return (
        _checksum(files, basis, (*stamps,)) if is_settled else _checksum.__wrapped__(files, basis)
    )


@lru_cache(20_000)
def _checksum(files: tuple[Path, ...], basis: bytes, stamps: object = None) -> str:
    digest = hashlib.sha256(basis)
    for file in files:
        try:
            digest.update(b"%d/" % len(content := file.read_bytes()))
            digest.update(content)
        except OSError as error:
            digest.update(b"error %d/" % (error.errno or 0))
    return digest.hexdigest()


def _place(paths: schema.RecordPaths, notices: Notices, basis: bytes) -> Place:
    try:
        if withdrawal := notices.of(paths):
            note = f"{withdrawal.reason} (erased)" if withdrawal.erased else withdrawal.reason
            return Place(paths, "withdrawn", note, *_facts(stored_session(paths)))
        verdict = _verdicts.get(key := _key(paths, basis)) or _verdict(paths)
        if isinstance(verdict, Place):
            return verdict
        # A session that is being played may have gone on while it was read.
        key = key if key in _verdicts or key == _key(paths, basis) else ""
        _verdicts.update({key: verdict} if key else {})
        state, note, facts, day = verdict
        is_closed = state != "running"
        if not (is_closed or is_running(paths.folder.parent, paths.participant)):
            state = "unfinished"
        return Place(paths, state, note, *facts, key, is_closed, day)
    except (InputError, OSError) as error:
        return Place(paths, "unreadable", message_of(error), *_facts(stored_session(paths)))


def _verdict(paths: schema.RecordPaths) -> _Verdict | Place:
    """Its state is "running" for any open session. Who is due changes, and so is not kept."""
    # Whoever is in the index needs none of this, which takes longer to load than 800 to list.
    from study.paradigm import exclusions
    from study.reading.reader import read_data

    record = unfinished(paths)
    session = record.session if record else schema.read_session(paths.session)
    facts = _facts(session)
    if due := due_of(session):
        return Place(paths, due.standing, str(due), *facts, day=session.day, due=due)
    if record or session.status == "waiting":  # A second copy has no journal.
        note = session.study.progress(len((record or recover(paths)).trials))
        note += f", in session {session.day}" if session.days else ""
        return "running", note, facts, session.day
    if session.status != "complete":
        paths.trials.stat()  # Without it they are unreadable.
        return "unfinished", "", facts, 1
    own = replace(read_data(paths.trials), path=paths.folder.parent)
    exclusion = exclusions(own).get(session.participant, "")
    return "excluded" if exclusion else "complete", exclusion, facts, 1


def _facts(session: schema.Session | None) -> _Facts:
    if session is None:
        return "", "", "", "", "", False, None
    study = session.study
    design = hashlib.sha256(schema.json_bytes(study)).hexdigest()[:16]
    plan = study.name, tuple(cell.name for cell in study.cells), study.participants_per_cell
    who = session.condition, session.booth, session.origin
    return *who, design, session.started or "", session.in_a_browser, plan


def filled_cells(roster: Iterable[Place], booth: str | None = None) -> Counter[str]:
    return Counter(
        place.condition
        for place in roster
        if place.fills_a_cell and (booth is None or place.booth.casefold() == booth.casefold())
    )


def study_to_join(
    data: Path, roster: Iterable[Place], study: Study, origin: schema.Origin
) -> Joining:
    """The study for the folder's next participant, if they can join it."""
    if origin != "simulated" and (untrue := study.untrue_wording()):
        raise InputError(f"{untrue[0]} `subspace design` lists every such text.")
    in_order = sorted(roster, key=lambda place: start_order(place.started, place.participant))
    last_of_each = {(place.origin, place.design): place for place in in_order}
    first_of_each = {(place.origin, place.design): place for place in reversed(in_order)}
    places = {*first_of_each.values(), *last_of_each.values()}
    sessions = [session for place in places if (session := stored_session(place.paths))]
    for session in sessions:
        if not schema.may_be_mixed(session.origin, origin):
            raise InputError(
                f"{data} holds {session.origin} data, which {origin} data must not be mixed with. "
                "Give another --data folder."
            )
    return joining(data, sessions, study)


def booth_id(participant: str, booth: str) -> str:
    """Each booth has IDs of its own, so that booths need no network: A-001, B-001."""
    if booth and not (booth.isascii() and booth.isalnum() and len(booth) <= 10):
        raise InputError(f"--booth {booth!r}: use up to 10 letters (a to z) and digits, such as A.")
    prefix = f"{booth}-" if booth else ""
    own = schema.checked_id(participant).casefold().startswith(prefix.casefold())
    return schema.checked_id(participant if own else prefix + participant)


def place_using(roster: Iterable[Place], participant: str) -> Place | None:
    key = schema.id_key(participant)
    return next((place for place in roster if key in map(schema.id_key, place.ids_used)), None)


def next_id(used: Iterable[str], booth: str = "") -> str:
    prefix = f"{booth}-".casefold() if booth else ""
    ends = [name[len(prefix) :] for name in used if name.casefold().startswith(prefix)]
    highest = max((int(end) for end in ends if end.isdecimal()), default=0)
    return booth_id(f"{highest + 1:03}", booth)


def find_participant(data: Path, participant: str) -> schema.RecordPaths:
    records, key = schema.records_by_id(data), schema.id_key(schema.checked_id(participant))
    if key in records:
        return records[key]
    for paths in records.values():
        if schema.id_key(paths.folder.name[4:]) == key:
            raise InputError(
                f"{paths.folder} has been renamed: its files are those of participant "
                f"{paths.participant}. If that is who you mean, give that ID."
            )
    raise InputError(f"{data} has no participant {participant}. Check the ID and --data.")


def next_cell(study: Study, taken: Iterable[str], booth: str = "") -> Cell:
    """One of the emptiest cells, at random: every round of participants fills each cell once."""
    counts = Counter(taken)
    fewest = min(counts[cell.name] for cell in study.cells)
    this_round = shuffled(study.cells, schedule_rng(study.seed, "allocation", booth, fewest))
    return next(cell for cell in this_round if counts[cell.name] == fewest)
