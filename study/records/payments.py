"""Writing each round of bonuses once, and forgetting erased people when they have been paid."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from study.errors import InputError
from study.files import (
    MAX_FILE_MB,
    clear_drafts,
    holds,
    move,
    place_for_edited,
    remove,
    replace_file,
    sync_folder,
)
from study.records.ledger import (
    LEDGER,
    LIST_NAME,
    PAYMENTS,
    Accounts,
    Round,
    batch_of,
    read_accounts,
)
from study.records.locks import folder_lock
from study.records.schema import json_bytes, timestamp
from study.records.tickets import PLATFORM, PROLIFIC_ID, Debt, debt_file, erased_debts

MOST_IN_A_LIST = 200  # as Prolific advises
OLD_LIST = Path(PLATFORM, "prolific-bonus.txt")  # It had everyone, paid or not.
NAMES_THE_ERASED = "It has the ID of someone who is erased. Take them out of it, or delete it."


def in_batches(people: Iterable[Debt]) -> list[list[Debt]]:
    """Those with Prolific IDs. It refuses a whole list for one ID that is not of its study."""
    studies: dict[tuple[int, str], list[Debt]] = {}
    for person in people:
        if PROLIFIC_ID.fullmatch(person.platform_id):
            studies.setdefault((person.session, person.study_id.casefold()), []).append(person)
    return [
        own[start : start + MOST_IN_A_LIST]
        for _, own in sorted(studies.items(), key=lambda study: (study[0][0], -len(study[1])))
        for start in range(0, len(own), MOST_IN_A_LIST)
    ]


def study_of(batch: list[Debt]) -> str:
    later = f"session {batch[0].session}, in " if batch[0].session > 1 else ""
    if given := batch[0].study_id:
        return f"{later}Prolific's study {given}"
    return f"{later}Prolific (their links had no STUDY_ID)"


def list_bytes(debts: Iterable[Debt]) -> bytes:
    return "".join(f"{debt.payee},{debt.bonus}\n" for debt in debts).encode()


@contextmanager
def _changing(data: Path) -> Iterator[Accounts]:
    with folder_lock(data, PLATFORM):
        _tidy(data, read_accounts(data))
        yield read_accounts(data)
        _tidy(data, read_accounts(data))


def _save(data: Path, accounts: Accounts) -> None:
    replace_file(data / LEDGER, json_bytes(accounts.ledger), durable=True)


def write_round(data: Path, already_paid: set[str] | None) -> Round | None:
    """Everyone who is owed and in no round. With None, the lab has not been asked who was paid.

    The lists are hidden until the ledger has them, and are then moved into sight. So after a
    crash, a list that has yet to appear is never taken for one that the lab has deleted.
    """
    with _changing(data) as accounts:
        if accounts.doubtful and already_paid is None:
            raise InputError("Some may have been paid already. Say who, with --already-paid.")
        if accounts.has_gaps and accounts.problems:  # Mended later, it would be listed again.
            raise InputError(f"Nothing was written. First mend this: {accounts.problems[0]}")
        ledger, unlisted, paid = accounts.ledger, accounts.unlisted, already_paid or set()
        ledger.paid_otherwise += [debt.key for debt in unlisted if debt.key in paid]
        ledger.last_number = max(ledger.last_number, accounts.last_on_disk)
        made = None
        if owed := [debt for debt in unlisted if debt.key not in paid]:
            ledger.last_number += 1
            made = Round(number=ledger.last_number, written=timestamp(), lists={})
            made.people = batch_of(owed).people
            for name, debts in _lists_for(owed, made.number).items():
                replace_file(data / PLATFORM / f".{name}.ready", list_bytes(debts), durable=True)
                made.lists[name] = batch_of(debts)
            ledger.rounds.append(made)
        if unlisted or accounts.has_gaps:
            _save(data, accounts)
    return made


def _lists_for(owed: list[Debt], number: int) -> dict[str, list[Debt]]:
    names = (f"round-{number}{f'-{part}' if part > 1 else ''}.txt" for part in count(1))
    lists = dict(zip(names, in_batches(owed), strict=False))
    if others := [debt for debt in owed if not PROLIFIC_ID.fullmatch(debt.platform_id)]:
        lists[f"by-hand-{number}.txt"] = others
    return lists


def _round(accounts: Accounts, number: int) -> Round:
    if found := next((each for each in accounts.ledger.rounds if each.number == number), None):
        return found
    waiting = ", ".join(str(each.number) for each in accounts.open_rounds) or "none"
    raise InputError(f"There is no round {number}. The rounds not marked as paid are: {waiting}.")


def mark_paid(data: Path, numbers: Iterable[int]) -> list[Debt]:
    """Returns those whose lines the lab had taken out of the lists, who count as paid too."""
    with _changing(data) as accounts:
        taken_out = []
        for each in [_round(accounts, number) for number in numbers]:
            for name, batch in each.lists.items():
                if not each.paid and (file := data / PAYMENTS / name).is_file():
                    taken_out += [d for d in accounts.of(batch.keys) if not _names(file, d.payee)]
            each.paid = True
        _save(data, accounts)
    return taken_out


def write_again(data: Path, number: int) -> Round:
    """A list that the lab has edited is kept beside it."""
    with _changing(data) as accounts:
        if (again := _round(accounts, number)).paid:
            raise InputError(f"Round {number} is marked as paid, so it is not written again.")
        if accounts.problems and not accounts.debts.keys() >= {*again.whole.keys}:
            raise InputError(f"Nothing was written. First mend this: {accounts.problems[0]}")
        (data / PAYMENTS).mkdir(exist_ok=True)
        for name, batch in again.lists.items():
            file, content = data / PAYMENTS / name, list_bytes(accounts.of(batch.keys))
            if file.exists() and not holds(file, content):
                move(file, place_for_edited(file, file.read_bytes()))
            replace_file(file, content, durable=True)
    return again


def _tidy(data: Path, accounts: Accounts) -> None:
    """Bring the files into line with the ledger. Each step may be cut short, and done again."""
    for folder, start in ((PLATFORM, "."), (PLATFORM, LEDGER.name), (PAYMENTS, "")):
        clear_drafts(data / folder, start)
    listed = {name for each in accounts.ledger.rounds for name in each.lists}
    for file in sorted((data / PLATFORM).glob(".*.ready")):
        if (name := file.stem[1:]) in listed:
            (data / PAYMENTS).mkdir(exist_ok=True)
            move(file, data / PAYMENTS / name)
            for changed in (PAYMENTS, PLATFORM):
                sync_folder(data / changed)
        else:
            remove(file)
    if (old := data / OLD_LIST).is_file() and not accounts.doubtful:
        ours = list_bytes(accounts.debts.values()).splitlines()
        if {*old.read_bytes().splitlines()} <= {*ours}:  # It has nothing of the lab's own.
            remove(old)
    for debts in erased_and_paid(data, accounts):
        _forget(data, debts)


def erased_and_paid(data: Path, accounts: Accounts) -> list[list[Debt]]:
    """By person, and only once every session is paid, since two may have the same line."""
    people: dict[str, list[Debt]] = {}
    for debt in erased_debts(data):
        people.setdefault(debt.participant, []).append(debt)
    return [own for own in people.values() if all(debt.key in accounts.paid for debt in own)]


def _forget(data: Path, debts: list[Debt]) -> None:
    """While a file of the lab's names them, their debts stay, so that the lab is reminded."""
    payee, theirs = debts[0].payee, list_bytes(debts).splitlines()
    for file in files_naming(data, payee):
        if _is_a_list(file):
            lines = file.read_bytes().splitlines(keepends=True)
            others = b"".join(line for line in lines if line.strip() not in theirs)
            replace_file(file, others, durable=True)
    for debt in () if files_naming(data, payee) else debts:
        remove(debt_file(data, debt.participant, debt.session))


def _is_a_list(file: Path) -> bool:
    return file.name == OLD_LIST.name or bool(LIST_NAME.match(file.name))


def _names(file: Path, payee: str) -> bool:
    """In any encoding that a spreadsheet may have saved it in."""
    mention = rb"(?i)(?<![\w.-])" + re.escape(payee.encode()) + rb"(?![\w-]|\.\d)"
    if not file.is_file() or file.stat().st_size > MAX_FILE_MB * 2**20:
        return False
    return bool(re.search(mention, file.read_bytes().replace(b"\0", b"")))


def files_naming(data: Path, payee: str) -> list[Path]:
    """Any table may have a short ID by chance, so that is looked for among the lists alone."""
    files = [*(data / PAYMENTS).rglob("*"), data / OLD_LIST]
    if PROLIFIC_ID.fullmatch(payee):
        files += data.glob("[!.]*")
        files += (file for file in (data / PLATFORM).glob("*") if file.suffix != ".json")
    return [file for file in sorted({*files}) if _names(file, payee)]


def settle_erased(data: Path, participant: str, payee: str) -> dict[Path, str]:
    """Forget their bonus if it is paid. Returns each file that still names them, and why."""
    debts = [each for each in erased_debts(data) if each.participant == participant]
    unpaid = {debt.key: ("may still be owed", "Run `{}`, which says what to do.") for debt in debts}
    if debts:
        payee = debts[0].payee
        with suppress(InputError), _changing(data) as accounts:  # No ledger may stop an erasure.
            for debt in debts:
                if debt.key in accounts.paid:
                    del unpaid[debt.key]
                elif listed := accounts.round_of.get(debt.key):
                    number = listed.number
                    cure = (
                        f"It is in round {number}. Once that is paid, run `{{}} --paid {number}`."
                    )
                    unpaid[debt.key] = "may still be owed", cure
                elif debt not in accounts.doubtful:
                    unpaid[debt.key] = "are owed", "Run `{}`, pay that round, and mark it as paid."
    pay, left = f'subspace pay --data "{data}"', {}
    for file in files_naming(data, payee) if payee else ():
        goes = unpaid and _is_a_list(file)
        left[file] = "Their line goes once they are paid." if goes else NAMES_THE_ERASED
    for debt in debts:
        if (kept := debt_file(data, participant, debt.session)).exists():
            left[kept] = f"It has their ID. Once no other file does, `{pay}` deletes it."
        if debt.key in unpaid:
            owed, cure = unpaid[debt.key]
            left[kept] = (
                f"They {owed} a bonus of {debt.bonus}, so their ID and that amount are kept until "
                f"it is marked as paid. {cure.format(pay)}"
            )
    return left
