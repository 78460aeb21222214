"""The whole of `subspace withdraw`."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import pandas as pd

from study.errors import InputError
from study.files import checksum, has_checksum
from study.ownership import commands_in, is_export, recorded, trial_files_if_any
from study.reading.dataset import fingerprint
from study.reading.discovery import trial_files
from study.reading.stored import is_stored
from study.reading.withdrawn import NOTICES_FILE, FileWithdrawal
from study.records import schema
from study.records.holders import holders
from study.records.journal import stored_session
from study.records.locks import participant_lock, remove_locks
from study.records.payments import settle_erased
from study.records.roster import find_participant
from study.records.tickets import (
    PLATFORM,
    Ticket,
    debt_file,
    participant_called,
    sessions_finished,
    ticket_file,
    tickets_in,
)
from study.records.withdrawal import Outcome, is_our_record, withdraw_record
from study.result_folders import pending_path
from study.results import provenance_path
from subspace.work.remaking import commands_for
from subspace.work.withdrawing.erasing import edited_in, erase_results
from subspace.work.withdrawing.finding import Found, find_results_of, is_in
from subspace.work.withdrawing.own_files import withdraw_from_files
from subspace.work.withdrawing.person import Person, as_read

_ON_REQUEST = "chose to stop, and to be erased"
_REMAKE = "Results or exports here were made with their data. Make them again, or delete them."
_EDITED = "It was made with their data, and has been edited since. Take them out, or delete it."
_NAMES_THEM = "It has their ID, or an answer of theirs. Take out what is theirs, or delete it."
_NOT_SEARCHED = "A file of this kind is not searched. Take out anything of theirs, or delete it."
_EXPORT_AGAIN = "You have edited it. Exporting again drops their rows, and keeps your other work."
_LISTS_EDITED = "It lists their edited files. Withdraw them again once those are gone."
_UNPLUGGED = "Results with their data were put here. Connect the drive, and withdraw them again."
_DAMAGED_TICKET = (
    "Their ticket was damaged, so any bonus of theirs is not known. If they are in a list here, "
    "pay them, and take their line out."
)
log = logging.getLogger("subspace.serve")


def withdraw(
    data: Path, name: str, reason: str, *, erase: bool, study: str | None, copy_to: Path | None
) -> Outcome:
    above = schema.records_in(data.parent.parent) if data.is_file() else []
    if any(paths.trials == data and is_our_record(paths) for paths in above):
        data = data.absolute().parent.parent
    if paths := _record_in(data, name):

        def first(done: Outcome, copies: list[Path]) -> None:
            files = {paths.trials.name: checksum(paths.trials) if paths.trials.exists() else ""}
            person = Person(done.notice, data, code, files, {p.name for p in paths[1:]}, copies)
            _erase_or_list_results(person, study, done)

        with participant_lock(data, paths.participant, patience=5):
            code, had_ticket = _fingerprint_of(paths), ticket_file(data, paths.participant).exists()
            ticket = next((t for t in tickets_in(data) if t.participant == paths.participant), None)
            done = withdraw_record(paths, reason, erase=erase, copy_to=copy_to, first=first)
        if done.notice.erased:
            payee = ticket.platform_id if ticket else ""
            done.left |= settle_erased(data, paths.participant, payee)
            if had_ticket and not ticket:
                done.left[data / PLATFORM] = _DAMAGED_TICKET
            elif ticket and payee and not ticket_file(data, paths.participant).exists():
                done.erased[data / PLATFORM] = _of_the_ticket(data, ticket)
            for folder in {data, *(folder.parent for folder in done.changed)}:
                remove_locks(folder, paths.participant)
        return done
    if copy_to:
        raise InputError("Your own files have no copy that we made. Leave out --copy-to.")
    done, person = withdraw_from_files(data, name, reason, erase=erase, study=study)
    _erase_or_list_results(person, study, done)
    return done


def erase_on_request(data: Path, participant: str) -> None:
    """For someone who asks in their browser. The log says what `subspace withdraw` would."""
    done = withdraw(data, participant, _ON_REQUEST, erase=True, study=None, copy_to=None)
    if ticket_file(data, participant).exists():  # It is the last to go.
        raise InputError(f"{participant} is not yet erased. {' '.join(done.unreached.values())}")
    log.info("%s asked to be erased, and has been.", participant)
    for place, cure in (done.unreached | done.left).items():
        log.warning("%s may still have their data. %s", place, cure)
    if done.remakes:
        log.warning("To make again the results that went, run: %s", "; ".join(done.remakes))


def _of_the_ticket(data: Path, ticket: Ticket) -> list[str]:
    said = ["Their ticket. A checksum of their ID stays, so that it is not used again."]
    kept = (debt_file(data, ticket.participant, each.session) for each in sessions_finished(ticket))
    if not all(file.exists() for file in kept):
        said.append("They finished. If you have yet to approve them, do so: no list has them now.")
    return said


def _record_in(data: Path, name: str) -> schema.RecordPaths | None:
    """None if they can only be in a lab's own files."""
    if not data.exists():
        raise InputError(f"{data}: there is no such folder or file. Check the path in --data.")
    ours = [paths for paths in schema.records_in(data) if is_our_record(paths)]
    key = schema.id_key(name := participant_called(data, name))
    if not any(schema.id_key(paths.participant) == key for paths in ours):
        with suppress(InputError):
            if {*trial_files(data)[0]} - {paths.trials for paths in ours}:
                return None
    return find_participant(data, name) if data.is_dir() else None


def _fingerprint_of(paths: schema.RecordPaths) -> str:
    """By way of a data frame, since the file of someone who has withdrawn is never read."""
    with suppress(ValueError, OSError):
        if session := stored_session(paths):
            trials = pd.read_csv(paths.trials, dtype=str, keep_default_na=False)
            if person := as_read(trials, session.study, paths.participant):
                return fingerprint(person)
    return ""


def _erase_or_list_results(person: Person, study: str | None, done: Outcome) -> None:
    found = find_results_of(person)
    for out, source in found.of_copies.items():
        again = f'subspace withdraw "{person.id}" --data "{source}"'
        again += " --erase" if person.notice.erased else ""
        done.left[out] = (
            f"It was made from a copy of their data. Run `{again}`." if source else _REMAKE
        )
    done.left |= dict.fromkeys(found.unreachable, _UNPLUGGED)
    if not person.notice.erased:
        done.left |= {out: _REMAKE for out, _ in found.holding}
        return
    removed, own_files = erase_results(found, person, done), isinstance(done.notice, FileWithdrawal)
    done.remakes = commands_for(removed, person.data, study, needs_study=own_files)
    for file, cure in _what_is_left(found, person):
        if file.resolve() not in {place.resolve() for place in done.left}:
            done.left[file] = cure
    _forget(person, found, done)


def _what_is_left(found: Found, person: Person) -> Iterator[tuple[Path, str]]:
    """Edited results, and any other file near the results or the data that names them."""
    ours: set[Path] = set()
    merged: set[Path] = set()
    for out, command in found.related:
        with suppress(InputError):
            for file in edited_in(out, command, person):
                yield file, _EDITED
        if command.startswith("export-coding") and person.notice.answer_codes is None:
            yield out, "A coding sheet here may have their descriptions. Export it again."
    for out in dict.fromkeys(out for out, _ in found.related):
        commands = commands_in(out)
        for command in commands:
            outputs = recorded(out, command, "outputs")
            ours |= {out / n for n, x in outputs.items() if has_checksum(out / n, x)}
            ours.add(provenance_path(out, command))
            if is_export(command):
                merged |= {out / "participants.tsv", *out.glob("coding*.csv")}
        patterns = ["**/*"] if "export-bids" in commands else ["*", "figures/*", "participants/*"]
        for file in sorted(f for pattern in patterns for f in out.glob(pattern) if f.is_file()):
            skipped = file.name == NOTICES_FILE or file.name.startswith(".made-")
            if skipped or (file in ours and not person.has_telling_id):
                continue
            if person.is_named_in(file, out):
                if file in (pending_path(out, command) for command in commands):
                    yield file, _LISTS_EDITED
                else:
                    yield file, _EXPORT_AGAIN if file in merged - ours else _NAMES_THEM
            elif is_stored(file):
                yield file, _NOT_SEARCHED
    if person.data.is_dir():
        trials = trial_files_if_any(person.data)
        for file in sorted(person.data.glob("[!.]*")):
            other = file.is_file() and file not in trials and file.name != NOTICES_FILE
            if other and person.is_named_in(file, person.data):
                yield file, _NAMES_THEM
            elif other and is_stored(file):
                yield file, _NOT_SEARCHED


def _forget(person: Person, found: Found, done: Outcome) -> None:
    """Our own list of holders keeps no ID of theirs, and no place that is rid of them."""
    related = {out for out, _ in found.related} - {*done.unreached}
    for holder in filter(lambda each: is_in(each, person), holders()):
        gone = not holder.place.exists() and holder.place not in found.unreachable
        rid = gone or (holder.place in related and commands_in(holder.place))
        for key in holder.keys_of(person.id):
            if rid and holder.is_result:
                del holder.people[key]
            else:
                holder.people[key] = person.code
        holder.save()
