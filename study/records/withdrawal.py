"""Recording that a person has withdrawn, erasing their data, and saying what is left."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from study.errors import InputError
from study.files import remove, replace_or_remove
from study.records import schema
from study.records.days import place_here
from study.records.holders import holders
from study.records.journal import recover, stored_session
from study.records.roster import prune_index
from study.records.schema import RecordPaths, Withdrawal, id_key
from study.records.tickets import erase_ticket, ticket_file
from study.staging import sweep

NO_REASON = "no reason given"


@dataclass
class Outcome:
    """Each place that was not changed comes with what to do about it."""

    notice: Withdrawal
    changed: list[Path] = field(default_factory=list)
    unreached: dict[Path, str] = field(default_factory=dict)  # where the work is not done
    left: dict[Path, str] = field(default_factory=dict)  # which are not ours to change
    erased: dict[Path, list[str]] = field(default_factory=dict)  # what was done to results
    remakes: list[str] = field(default_factory=list)  # the commands that make them again


def is_our_record(paths: RecordPaths) -> bool:
    """A file of trials with nothing beside it is the lab's own, whatever it is called."""
    kept = (paths.session, paths.journal, paths.withdrawal)
    return any(map(Path.exists, kept)) or any(_copies_noted(paths))


def withdraw_record(
    paths: RecordPaths,
    reason: str,
    *,
    erase: bool,
    copy_to: Path | None,
    first: Callable[[Outcome, list[Path]], None],
) -> Outcome:
    """Withdraw someone from every copy of their record, in the data folder and its copies.

    `first` is called with those copies once the withdrawal is on record, and before any erasing.
    """
    data = paths.folder.parent
    sweep(data)
    notice = _notice(paths, reason, erase)
    known = [h for h in holders() if not h.is_result and h.holds(notice)]
    noted, copies = notice.copies, [*map(Path, notice.copies)]
    if copy_to:
        # Whoever names a place that has the copy, or the data folder itself, has the last word.
        copies = [copy_to, *(each for each in copies if _of_id(each, notice))]
    copies = [*dict.fromkeys(each for each in copies if each.resolve() != data.resolve())]
    for copy in copies:
        if erase and not copy.is_dir():
            raise InputError(
                f"This session was copied to {copy}, which cannot be reached, so nothing was "
                "erased. Connect it, or say where the copy is now with --copy-to (if there is "
                "none, give the data folder itself)."
            )
    done, theirs = Outcome(notice), []
    for root in (*copies, data):
        found = _of_id(root, notice)
        if root != data and not found:
            done.unreached[root] = _NO_COPY
        for other in found:
            if (same := other == paths or _same_person(other, paths, notice)) is None:
                place = other.folder if root == data else root
                done.unreached[place] = _UNSURE.format(other.folder)
            elif same:
                theirs.append(other)
            else:
                done.left[other.folder] = "It holds another session with the same ID."
    session = stored_session(paths)
    if session and session.in_a_browser and not ticket_file(data, paths.participant).exists():
        done.left[Path("the server's data folder")] = _ON_THE_SERVER
    done.left |= _other_booths(theirs, data, notice)
    if not copy_to and not notice.session and not known:
        done.unreached[paths.session] = _NO_SESSION
    notice.copies = [str(place.absolute()) for place in copies if place in done.unreached]
    if copy_to in done.unreached:  # A mistyped path must not make us forget the right one.
        notice.copies = [*dict.fromkeys([*notice.copies, *noted])]

    # If this is cut short, the next attempt finds every place again from the first notice.
    everywhere = notice.model_copy(update={"copies": [str(each.absolute()) for each in copies]})
    _write_notice(paths, everywhere if copies else notice)
    first(done, copies)
    for other in sorted(theirs, key=lambda each: each == paths):
        try:
            _write_notice(other, notice)
            if notice.erased:
                erase_all_but_notice(other)
            done.changed.append(other.folder)
        except OSError as error:
            done.unreached[other.folder] = f"{error.strerror}. Mend that, and withdraw them again."
            notice.copies += [str(c.absolute()) for c in copies if other.folder.is_relative_to(c)]
        if other.in_own_folder or other.folder.name.startswith(paths.folder.name):
            for entry in sorted(other.folder.iterdir()) if notice.erased else ():
                if not other.owns(entry) and entry.name != ".DS_Store":
                    done.left[entry] = "Subspace Lab did not write it. Delete it yourself."
    reached = {place.resolve() for place in (data, *copies)}
    for place in filter(Path.is_dir, reached):
        prune_index(place)
    for holder in known:
        if holder.place not in reached and _may_have_trials(holder.place, notice):
            again = f'subspace withdraw {notice.participant} --data "{holder.place}"'
            done.left[holder.place] = f"Run `{again}{' --erase' if notice.erased else ''}`."
    return done


_NO_COPY = (
    "The session was copied here, but the copy is not there. Connect the drive and withdraw them "
    "again, or say where it is with --copy-to (if there is none, give the data folder itself)."
)
_UNSURE = "{} has their ID, but is too damaged to tell whose it is. If it is theirs, delete it."
_NO_SESSION = (
    "It is missing or damaged, so any second copy is unknown. Name it with --copy-to (if there "
    "is none, give the data folder itself)."
)
_ON_THE_SERVER = "They took part online. Withdraw them there too, where any Prolific ID is kept."


def _other_booths(copies: list[RecordPaths], data: Path, notice: Withdrawal) -> dict[Path, str]:
    """Each booth in which they had a session holds all of their earlier ones too."""
    days = [day for each in filter(None, map(stored_session, copies)) for day in each.days]
    left, here = {}, place_here(data)
    for computer, folder in sorted({place for day in days for place in day.places} - {here}):
        again = f'subspace withdraw {notice.participant} --data "{folder}"'
        again += " --erase" if notice.erased else ""
        place = Path(folder if computer == here[0] else f"{folder} on {computer}")
        left[place] = f"One of their sessions was run there. Run `{again}` there too."
    return left


def new_notice(paths: RecordPaths, reason: str) -> Withdrawal:
    notice = Withdrawal(
        participant=paths.participant, reason=reason, time=schema.timestamp(), erased=False
    )
    if session := stored_session(paths):
        notice.session = schema.identity(session)
        notice.copies = [*session.earlier_copies, *filter(None, [session.copy_to])]
    with suppress(InputError, OSError):
        notice.answer_codes = answer_codes(paths.participant, recover(paths).answers)
    return notice


def answer_codes(participant: str, answers: Iterable[Any]) -> list[str]:
    return [
        schema.answer_code(participant, row.task or 0, str(row.answer))
        for row in answers
        if row.question == "description" and row.answer
    ]


def joined_reasons(*reasons: str) -> str:
    given = (each for reason in reasons for each in reason.split("; ") if each != NO_REASON)
    return "; ".join(dict.fromkeys(given)) or NO_REASON


def _copies_noted(paths: RecordPaths) -> Iterator[tuple[str, Path]]:
    """The identity of each session of this ID that a run here has copied, and where to."""
    for holder in holders():
        if holder.source == paths.folder.parent.resolve():
            yield from ((key, holder.place) for key in holder.keys_of(paths.participant))


def _notice(paths: RecordPaths, reason: str, erase: bool) -> Withdrawal:
    """What is known now, added to any earlier notice."""
    notice = new_notice(paths, reason)
    if not notice.session:  # The record is damaged or erased, but a run here may have noted it.
        for session, copy in _copies_noted(paths):
            notice.session = session
            notice.copies.append(str(copy))
    if earlier := schema.read_withdrawal(paths.withdrawal):
        notice.reason = joined_reasons(earlier.reason, reason)
        notice.time, notice.erased = earlier.time, earlier.erased
        notice.session = notice.session or earlier.session
        notice.copies = [*earlier.copies, *([] if earlier.erased else notice.copies)]
        notice.answer_codes = earlier.answer_codes or notice.answer_codes
    notice.erased |= erase
    return notice


def _of_id(root: Path, notice: Withdrawal) -> list[RecordPaths]:
    key = id_key(notice.participant)
    return [
        paths
        for paths in schema.records_under(root)
        if id_key(paths.participant) == key and any(file.exists() for file in paths[1:])
    ]


def _may_have_trials(root: Path, notice: Withdrawal) -> bool:
    """Or, for a withdrawal that erases nothing, trials that would still be analysed."""
    if not (found := _of_id(root, notice)):
        return not root.is_dir() or not any(root.iterdir())  # Its drive may be disconnected.
    return any(
        paths.trials.exists() and (notice.erased or not paths.withdrawal.exists())
        for paths in found
    )


def _same_person(other: RecordPaths, paths: RecordPaths, notice: Withdrawal) -> bool | None:
    """None if there is no telling."""
    if notice.session and (session := stored_session(other)):
        return notice.is_of(session)
    with suppress(InputError):
        if (theirs := schema.read_withdrawal(other.withdrawal)) and (
            theirs.erased or theirs.session == notice.session
        ):
            return theirs.session == notice.session or not other.trials.exists()
    with suppress(OSError):  # No two people's trials agree, times and all.
        rows = sorted((each.trials.read_bytes().splitlines() for each in (other, paths)), key=len)
        if len(rows[0]) > 1 and rows[1][: len(rows[0])] == rows[0]:
            return True
    return None


def _write_notice(paths: RecordPaths, notice: Withdrawal) -> None:
    replace_or_remove(paths.withdrawal, schema.json_bytes(notice), durable=True)


def erase_all_but_notice(paths: RecordPaths) -> None:
    """Files that we did not write are left for the lab to decide."""
    for entry in list(paths.folder.iterdir()):
        if paths.owns(entry) and entry != paths.withdrawal:
            remove(entry)
    erase_ticket(paths.folder.parent, paths.participant)
