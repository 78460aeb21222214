"""Reading the lab's answer to "who was already paid?".

A slip would have someone paid twice or never, so whatever is not understood is refused.
"""

import os
import re
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path

from study.errors import InputError
from study.files import read_text
from study.records.ledger import Accounts
from study.records.tickets import Debt, tickets_in, was_erased

ANSWERS = "all, none, their IDs with commas between, or a file of the lines that you paid"
_BY_SESSION = "Give a file with a line for each bonus that you paid: the ID and the amount."
_LINE = re.compile(r"""[\s,;|"']*([^\s,;|"']+)[\s,;|"'£$€]*(.*?)[\s,;|"'£$€]*""")
_AMOUNT = re.compile(r"[0-9]*[.,]?[0-9]+([eE][+-]?[0-9]{1,2})?")


def debts_named(answer: str, accounts: Accounts, data: Path) -> list[Debt]:
    answer = answer.strip().strip("\"'")  # A terminal quotes a file that is dropped on it.
    if answer.casefold() in ("all", "none"):
        return accounts.doubtful if answer.casefold() == "all" else []
    known: dict[str, list[Debt]] = {}  # one for each session with a bonus
    for ticket in tickets_in(data):
        known |= {name.casefold(): [] for name in (ticket.participant, ticket.platform_id)}
    for each in accounts.debts.values():
        for name in {each.participant.casefold(), each.payee.casefold()}:
            known.setdefault(name, []).append(each)
    if not (entries := [*_entries(answer, known)]):
        raise InputError(f"--already-paid {answer!r} names nobody. If nobody was paid, give none.")
    named: list[Debt] = []
    for place, name, amount in entries:
        if name.casefold() not in known and not was_erased(data, name):
            raise _refusal(f"{place}: {name} is nobody's ID here", "Correct it, or take it out.")
        if amount and not _AMOUNT.fullmatch(amount):
            cure = "Keep only those who were paid, and no column but the ID and the amount."
            raise _refusal(f"{place}: {amount!r} is no amount", cure)
        if not (debts := known.get(name.casefold())):
            continue
        bonuses, cure = " and ".join(each.bonus for each in debts), _BY_SESSION
        if len(debts) == 1:
            cure = "If that settles it, give their ID alone. If not, take the line out."
        elif not amount:
            raise _refusal(f"{place}: {name} earned {bonuses}, in several sessions", cure)
        meant = [
            d for d in debts if Decimal(amount.replace(",", ".") or d.bonus) == Decimal(d.bonus)
        ]
        if not meant:
            raise _refusal(f"{place}: the bonus of {name} is {bonuses}, not {amount}", cure)
        debt = min(meant, key=lambda each: (each in named, each.key in accounts.round_of))
        if (listed := accounts.round_of.get(debt.key)) and not listed.paid:
            cure = f"Pay the rest of that round, and then give --paid {listed.number}."
            raise _refusal(f"{place}: {name} is in round {listed.number} already", cure)
        named.append(debt)
    return named


def _entries(answer: str, known: dict[str, list[Debt]]) -> Iterator[tuple[str, str, str]]:
    """Each ID with where it stands, and any amount beside it."""
    if not os.path.isfile(file := os.path.expanduser(answer)):  # noqa: PTH111, PTH113
        if "." in answer or os.sep in answer:
            raise _refusal(f"{answer}: there is no such file", f"Give {ANSWERS}.")
        yield from (("--already-paid", name, "") for name in answer.replace(",", " ").split())
        return
    in_heading = True
    for number, line in enumerate(read_text(Path(file)).splitlines(), 1):
        if found := _LINE.fullmatch(line):
            name, amount = found.groups()
            if name.casefold() not in known and amount and amount.casefold() in known:
                name, amount = amount, name
            in_heading &= name.casefold() not in known and not re.search("[0-9]", line)
            if not in_heading:
                yield f"{answer}, line {number}", name, amount


def _refusal(fault: str, cure: str) -> InputError:
    return InputError(f"{fault}, so nothing was written. {cure}")
