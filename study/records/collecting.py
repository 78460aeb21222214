"""Merging booths' folders into one. Sources are only read, and a conflict changes nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from study.errors import InputError
from study.files import check_can_be_folder, staged
from study.records import schema
from study.records.journal import recover
from study.records.locks import is_running
from study.records.withdrawal import erase_all_but_notice, stored_session


@dataclass
class Collected:
    """Participants' IDs by what happened to them."""

    added: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)  # resumed or withdrawn since last time
    identical: list[str] = field(default_factory=list)
    running: list[str] = field(default_factory=list)  # left for next time


def collect(sources: Sequence[Path], data: Path) -> Collected:
    check_can_be_folder(data)
    here = {
        key: schema.paths_in(folder) for key, folder in schema.participant_folders(data).items()
    }
    found: dict[str, list[schema.RecordPaths]] = {}
    for folder in schema.all_folders(data):
        found.setdefault(schema.id_key(folder.name[4:]), []).append(schema.paths_in(folder))
    result = Collected()
    for source in sources:
        if not (folders := schema.all_folders(source)):
            raise InputError(f"{source} holds no sub-… folders. Give each booth's data folder.")
        for folder in folders:
            if is_running(source, folder.name[4:]) or is_running(data, folder.name[4:]):
                result.running.append(folder.name[4:])
            else:
                found.setdefault(schema.id_key(folder.name[4:]), []).append(schema.paths_in(folder))

    plans = {key: _merge(copies) for key, copies in found.items()}
    _refuse_mixed_studies([paths for copies in found.values() for paths in copies])
    rules = _shared_rules([data, *sources])
    with staged(data) as scratch:
        for key, (name, files) in plans.items():
            if key in here and files == _contents(here[key]):
                result.identical += [name[4:]] * (len(found[key]) > 1)
                continue
            (result.updated if key in here else result.added).append(name[4:])
            (scratch / name).mkdir()
            for file, content in files.items():
                (scratch / name / file).write_bytes(content)
        if rules is not None:
            (scratch / "analysis.toml").write_bytes(rules)
    for key, paths in here.items():
        if (notice := schema.read_withdrawal(paths.withdrawal)) and notice.erased:
            erase_all_but_notice(paths)
        elif paths.journal.name not in plans[key][1]:
            paths.journal.unlink(missing_ok=True)
    return result


def _contents(paths: schema.RecordPaths) -> dict[str, bytes]:
    files = (file for file in paths.folder.iterdir() if file.is_file())
    return {file.name: file.read_bytes() for file in files if not file.name.startswith((".", "~$"))}


def _merge(copies: list[schema.RecordPaths]) -> tuple[str, dict[str, bytes]]:
    """One participant's folder name and files, from every copy of them."""
    name = copies[0].folder.name
    notices = [(notice, p) for p in copies if (notice := schema.read_withdrawal(p.withdrawal))]
    notice, holder = max(notices, key=lambda pair: pair[0].erased, default=(None, copies[0]))
    withdrawal = {copies[0].withdrawal.name: holder.withdrawal.read_bytes()} if notice else {}
    if notice and notice.erased:
        for other in copies:
            session = stored_session(other)
            if other.trials.exists() and not (
                session and schema.identity(session) == notice.session
            ):
                raise _conflict(holder, other)
        return name, withdrawal
    best = copies[0]
    for other in copies[1:]:
        best = _further(best, other)
    files = {file: content for paths in copies for file, content in _contents(paths).items()}
    files.pop(best.journal.name, None)
    return name, files | _contents(best) | withdrawal


def _further(one: schema.RecordPaths, other: schema.RecordPaths) -> schema.RecordPaths:
    """Of two copies of one session, the one that got further."""
    if one.folder.name == other.folder.name:
        ours, theirs = _contents(one), _contents(other)
        records = (one.trials.name, one.answers.name, one.session.name, one.journal.name)
        if all(ours.get(name) == theirs.get(name) for name in records):
            return one
        first, second = stored_session(one), stored_session(other)
        if first and second and schema.identity(first) == schema.identity(second):
            for behind, ahead, session in ((one, other, first), (other, one, second)):
                unfinished = behind.journal.exists() or session.status != "complete"
                if unfinished and _leads_to(behind, ahead):
                    return ahead
    raise _conflict(one, other)


def _conflict(one: schema.RecordPaths, other: schema.RecordPaths) -> InputError:
    return InputError(
        f"{one.folder} and {other.folder} have one ID but different contents, so nothing was "
        "collected. If they are one person, move the wrong copy elsewhere; if they are two, "
        "keep one in another data folder, and use --booth from now on."
    )


def _leads_to(behind: schema.RecordPaths, ahead: schema.RecordPaths) -> bool:
    early, late = recover(behind), recover(ahead)
    pairs = (
        (early.trials, late.trials),
        (early.answers, late.answers),
        (early.session.interruptions, late.session.interruptions),
        (early.session.phases_done, late.session.phases_done),
    )
    return all(_cells(some) == _cells(more[: len(some)]) for some, more in pairs)


def _cells(rows: Sequence[object]) -> list[object]:
    """As a CSV would hold them, since one copy may be a journal and the other not."""
    return [
        ["" if cell is None else str(cell).removesuffix(".0") for cell in row]
        if isinstance(row, tuple)
        else row
        for row in rows
    ]


def _refuse_mixed_studies(copies: list[schema.RecordPaths]) -> None:
    sessions = [(paths.folder, session) for paths in copies if (session := stored_session(paths))]
    for folder, session in sessions[1:]:
        first_folder, first = sessions[0]
        differences = first.study.differences(session.study)
        if first.origin != session.origin:
            differences.append(f"origin ({first.origin} and {session.origin})")
        if differences:
            raise InputError(
                f"{first_folder} and {folder} are from studies that differ in: "
                f"{', '.join(differences)}. Nothing was collected. Give each its own --data folder."
            )


def _shared_rules(folders: list[Path]) -> bytes | None:
    """The analysis rules to bring along. The data folder's own are kept."""
    files = [file for folder in folders if (file := folder / "analysis.toml").exists()]
    if not files or files[0].parent == folders[0]:
        return None
    for file in files[1:]:
        if file.read_bytes() != files[0].read_bytes():
            raise InputError(f"{files[0]} and {file} differ. Copy the right one to {folders[0]}.")
    return files[0].read_bytes()


def first_session(sources: Sequence[Path]) -> schema.Session:
    for source in sources:
        for folder in schema.all_folders(source):
            if session := stored_session(schema.paths_in(folder)):
                return session
    raise InputError(f"{sources[0]} holds no sessions. Give each booth's data folder.")
