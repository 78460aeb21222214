"""Merging booths' folders into one. Sources are only read, and a conflict changes nothing."""

import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import reduce
from itertools import count, pairwise
from pathlib import Path

from study.errors import InputError
from study.files import check_can_be_folder, place_for_edited, read_text, remove
from study.records import schema
from study.records.days import check_not_running_elsewhere
from study.records.holders import DATA_FOLDER, note_holder
from study.records.journal import edited_files, recover, stored_session, unfinished
from study.records.locks import LOCKS, folder_lock, is_running
from study.records.roster import read_roster, study_to_join
from study.records.schema import RecordPaths
from study.records.tickets import PLATFORM
from study.records.versions import merging
from study.records.withdrawal import erase_all_but_notice
from study.staging import same_file_contents, staged

_RULES = "analysis.toml"


@dataclass
class Collected:
    """Participants' IDs by what happened to them, and the files worth a mention."""

    added: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)  # resumed or withdrawn since last time
    identical: list[str] = field(default_factory=list)
    running: list[str] = field(default_factory=list)  # left for next time
    renamed: dict[Path, Path] = field(default_factory=dict)  # since the name was taken
    passed_over: list[Path] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # on how the sessions' studies differ


@dataclass
class _Plan:
    result: Collected = field(default_factory=Collected)
    copies: dict[Path, Path] = field(default_factory=dict)  # each new file's source
    replaced: set[Path] = field(default_factory=set)  # records that a further copy overtakes
    stale_journals: list[Path] = field(default_factory=list)
    to_erase: list[RecordPaths] = field(default_factory=list)
    people: dict[Path, dict[str, str]] = field(default_factory=dict)  # by data folder


def collect(sources: Sequence[Path], data: Path) -> Collected:
    check_can_be_folder(data)
    if not (data / LOCKS).exists():  # A refusal must not leave a new folder of locks.
        _plan(sources, data)
    with folder_lock(data):
        plan = _plan(sources, data)
        for folder, people in plan.people.items():
            note_holder(folder, DATA_FOLDER, people, adding=True)
        _carry_out(plan, data)
    return plan.result


def fetch(participant: str, source: Path, data: Path) -> None:
    """Collect one person alone, from the folder that has their second copy, if they are there."""
    key = schema.id_key(participant)
    theirs = schema.records_by_id(source).get(key)
    if not theirs or source.resolve() == data.resolve() or is_running(data, participant):
        return
    if session := stored_session(theirs):
        check_not_running_elsewhere(session, theirs)
    check_can_be_folder(data)
    with folder_lock(data):
        plan, here = _Plan(), schema.records_by_id(data)
        copies = [*filter(None, [here.get(key)]), theirs]
        _merge(plan, copies, here.get(key) or _new_home(data, theirs, here), other_files=False)
        if plan.copies and session:
            if key not in here:
                study_to_join(data, read_roster(data), session.study, session.origin)
            note_holder(data, DATA_FOLDER, {schema.identity(session): key}, adding=True)
        _carry_out(plan, data)


def _carry_out(plan: _Plan, data: Path) -> None:
    with staged(data, plan.replaced.__contains__) as scratch:
        for target, source in plan.copies.items():
            draft = scratch / target.relative_to(data)
            draft.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, draft)
    for journal in plan.stale_journals:
        remove(journal)
    for paths in plan.to_erase:
        erase_all_but_notice(paths)


def _plan(sources: Sequence[Path], data: Path) -> _Plan:
    plan, here, everyone = _Plan(), schema.records_by_id(data), schema.records_in(data)
    for source in sources:
        if not (records := schema.records_in(source)):
            raise InputError(f"{source} holds no sub-… folders. Give each booth's data folder.")
        for paths in records:
            if is_running(source, paths.participant) or is_running(data, paths.participant):
                plan.result.running.append(paths.participant)
            else:
                everyone.append(paths)
        taken = {paths.folder for paths in records} | {source / _RULES, source / data.name}
        taken.add(source / PLATFORM)  # Platforms' IDs stay where they were collected.
        plan.result.passed_over += sorted(set(source.glob("[!.]*")) - taken)
    found: dict[str, list[RecordPaths]] = {}
    for paths in everyone:
        found.setdefault(schema.id_key(paths.participant), []).append(paths)
    sessions = {paths: session for paths in everyone if (session := stored_session(paths))}
    for key, copies in found.items():
        if any(paths.folder.parent != data for paths in copies):
            before = len(plan.copies)
            _merge(plan, copies, here.get(key) or _new_home(data, copies[0], here))
            changed = plan.result.updated if len(plan.copies) > before else plan.result.identical
            (changed if key in here else plan.result.added).append(copies[0].participant)
    by_folder: dict[Path, list[schema.Session]] = {}
    for paths, session in sessions.items():
        by_folder.setdefault(paths.folder.parent, []).append(session)
        for folder in (paths.folder.parent, data):
            people = plan.people.setdefault(folder, {})
            people[schema.identity(session)] = schema.id_key(paths.participant)
    plan.result.notes = merging(by_folder, data)
    _refuse_mixed_origins(sessions)
    if rules := _shared_rules([data, *sources]):
        plan.copies[data / _RULES] = rules
    return plan


def _new_home(data: Path, paths: RecordPaths, here: dict[str, RecordPaths]) -> RecordPaths:
    home = schema.paths_in(data / f"sub-{paths.participant}")
    for other in here.values():
        if other.folder.name.casefold() == home.folder.name.casefold():
            raise _conflict(other, paths)
    return home


def _merge(
    plan: _Plan, copies: list[RecordPaths], home: RecordPaths, other_files: bool = True
) -> None:
    """Plan one participant's folder, from every copy of them."""
    notices = [(notice, p) for p in copies if (notice := schema.read_withdrawal(p.withdrawal))]
    notice, holder = max(notices, key=lambda pair: pair[0].erased, default=(None, copies[0]))
    if notice:
        _bring_record(plan, holder.withdrawal, home.withdrawal)
    if notice and notice.erased:
        for other in copies:
            session = stored_session(other)
            if other.trials.exists() and not (session and notice.is_of(session)):
                raise _conflict(holder, other)
            if other.folder.parent == home.folder.parent:
                plan.to_erase.append(other)
        return
    best = reduce(_further, copies)
    live = _has_live_journal(best)
    if best != home:
        overtaken = edited_files(home, recover(home)) if home in copies else {}
        for path, content in overtaken.items():
            # One that matches the newer copy is no edit: a killed run had already brought it.
            if not same_file_contents(path, best[home.index(path)]):
                plan.copies[place_for_edited(path, content)] = path
        for name in ("trials", "answers", "session", *(["journal"] if live else [])):
            if getattr(best, name).exists():
                _bring_record(plan, getattr(best, name), getattr(home, name))
    if not live:
        plan.stale_journals.append(home.journal)
    for other in copies if other_files else ():
        if other.folder.parent != home.folder.parent:
            for file in _other_files(other, plan.result):
                _bring_other(plan, file, home.folder / file.relative_to(other.folder))


def _has_live_journal(paths: RecordPaths) -> bool:
    try:
        return unfinished(paths) is not None
    except InputError:  # A damaged journal is still worth having.
        return True


def _bring_record(plan: _Plan, source: Path, target: Path) -> None:
    if not same_file_contents(source, target):
        plan.copies[target] = source
        plan.replaced.add(target)


def _other_files(paths: RecordPaths, result: Collected) -> Iterator[Path]:
    """Notes, recordings and whatever else the lab keeps in a participant's folder."""
    neighbours = schema.records_in(paths.folder.parent) if not paths.in_own_folder else [paths]
    records = {file for each in neighbours for file in each[1:]}
    for entry in sorted(paths.folder.rglob("*")):
        parts = entry.relative_to(paths.folder).parts
        if entry in records or any(part.startswith((".", "~$")) for part in parts):
            continue
        # In a folder that several people share, there is no telling whose a file is.
        alone = sum(each.folder == paths.folder for each in neighbours) == 1
        if entry.is_file() and alone:
            yield entry
        elif (entry.is_symlink() or entry.is_file()) and entry not in result.passed_over:
            result.passed_over.append(entry)


def _bring_other(plan: _Plan, source: Path, target: Path) -> None:
    for number in count(1):
        name = target if number == 1 else target.with_stem(f"{target.stem} ({number})")
        if same_file_contents(source, plan.copies.get(name, name)):
            return
        if name not in plan.copies and not name.exists():
            plan.copies[name] = source
            if name != target:
                plan.result.renamed[source] = name
            return


def _further(one: RecordPaths, other: RecordPaths) -> RecordPaths:
    """Of two copies of one session, the one that got further, or else the first."""
    if one.participant == other.participant:
        pairs = zip(one[1:-1], other[1:-1], strict=True)
        if all(same_file_contents(a, b) if a.exists() else not b.exists() for a, b in pairs):
            return one
        first, second = stored_session(one), stored_session(other)
        if first and second and schema.identity(first) == schema.identity(second):
            if first == second and _leads_to(one, other) and _leads_to(other, one):
                # One may have been saved again by a spreadsheet, or stopped just short of its end.
                unclosed = first.status == "complete" and _has_live_journal(one)
                return other if unclosed else one
            for behind, ahead, session in ((one, other, first), (other, one, second)):
                if session.status != "complete" and _leads_to(behind, ahead):
                    return ahead
            for number, days in enumerate(zip(first.days, second.days, strict=False), 1):
                if days[0].started != days[1].started:
                    raise _run_twice(number, {one: days[0], other: days[1]})
    raise _conflict(one, other)


def _run_twice(number: int, days: dict[RecordPaths, schema.Day]) -> InputError:
    runs = [
        f"{paths.folder} (begun {(day.started or '')[:16].replace('T', ' ')}, with "
        f"{len(recover(paths).trials) - day.after_trial} trials)"
        for paths, day in days.items()
    ]
    return InputError(
        f"Session {number} of {next(iter(days)).participant} was run twice, so nothing was "
        f"collected: in {' and in '.join(runs)}. Each folder has their earlier sessions too. Move "
        "the one that is not to be analysed out of its data folder, and keep it: as a rule, that "
        "is the later one."
    )


def _conflict(one: RecordPaths, other: RecordPaths) -> InputError:
    return InputError(
        f"{one.folder} and {other.folder} have one ID but different contents, so nothing was "
        "collected. If they are one person, move the wrong copy elsewhere; if they are two, "
        "keep one in another data folder, and use --booth from now on."
    )


def _leads_to(behind: RecordPaths, ahead: RecordPaths) -> bool:
    early, late = recover(behind), recover(ahead)
    pairs: list[tuple[Sequence[object], Sequence[object]]] = [
        (early.trials, late.trials),
        (early.answers, late.answers),
    ]
    days = early.session.days
    # A later session that was given up before any trial may be begun again in another booth.
    if len(days) > 1 and days[-1].after_trial == len(early.trials) < len(late.trials):
        pairs.append((_times(days[:-1]), _times(late.session.days)))
    else:
        pairs += [
            (_times(days), _times(late.session.days)),
            (early.session.interruptions, late.session.interruptions),
            (early.session.phases_done, late.session.phases_done),
        ]
    return all(_cells(some) == _cells(more[: len(some)]) for some, more in pairs)


def _times(days: list[schema.Day]) -> list[str]:
    return [time for day in days for time in (day.started, day.finished) if time]


def _cells(rows: Sequence[object]) -> list[object]:
    """As a CSV would hold them, since one copy may be a journal and the other not."""
    return [
        ["" if cell is None else str(cell).removesuffix(".0") for cell in row]
        if isinstance(row, tuple)
        else row
        for row in rows
    ]


def _refuse_mixed_origins(stored: dict[RecordPaths, schema.Session]) -> None:
    for (one, first), (other, second) in pairwise(stored.items()):
        if not schema.may_be_mixed(first.origin, second.origin):
            raise InputError(
                f"{one.folder} and {other.folder} are from studies that differ in: origin "
                f"({first.origin} and {second.origin}). Nothing was collected. Give each its own "
                "--data folder."
            )


def _shared_rules(folders: list[Path]) -> Path | None:
    """The analysis rules to bring along. The data folder's own are kept."""
    files = [file for folder in folders if (file := folder / _RULES).exists()]
    if not files or files[0].parent == folders[0]:
        return None
    for file in files[1:]:
        if read_text(file) != read_text(files[0]):
            raise InputError(f"{files[0]} and {file} differ. Copy the right one to {folders[0]}.")
    return files[0]


def first_session(sources: Sequence[Path]) -> schema.Session:
    for source in sources:
        for paths in schema.records_in(source):
            if session := stored_session(paths):
                return session
    raise InputError(f"{sources[0]} holds no sessions. Give each booth's data folder.")
