"""Which bonuses have been listed for payment, and which of those lists have been paid.

The ledger alone says who is listed, so the lists themselves may be edited or deleted. It names
people by checksum, and the server never writes to it.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from pathlib import Path

from pydantic import BaseModel

from study.errors import InputError, message_of
from study.records.schema import FORMAT_VERSION, read_stored
from study.records.tickets import PLATFORM, Debt, debts_of, erased_debts, tickets_in

LEDGER, PAYMENTS = Path(PLATFORM, "ledger.json"), Path(PLATFORM, "payments")
LIST_NAME = re.compile(r"(?:round|by-hand)-([0-9]+)")


class Batch(BaseModel):
    """One list, as it was written."""

    keys: list[str]  # of its debts
    total: Decimal
    people: int | None = None  # Someone may be owed for several sessions.

    def __str__(self) -> str:
        count = self.people or len(self.keys)
        return f"{self.total:f} to {count:,} {'person' if count == 1 else 'people'}"


def batch_of(debts: list[Debt]) -> Batch:
    total, people = Decimal(sum(Decimal(d.bonus) for d in debts)), {d.participant for d in debts}
    return Batch(keys=[d.key for d in debts], total=total, people=len(people))


class Round(BaseModel):
    number: int
    written: str
    lists: dict[str, Batch]  # by the name of the file
    paid: bool = False
    people: int | None = None

    @property
    def whole(self) -> Batch:
        keys = [key for batch in self.lists.values() for key in batch.keys]
        total = Decimal(sum(batch.total for batch in self.lists.values()))
        return Batch(keys=keys, total=total, people=self.people)


class Ledger(BaseModel):
    format_version: int = FORMAT_VERSION
    last_number: int = 0
    rounds: list[Round] = []
    paid_otherwise: list[str] = []


def read_ledger(data: Path) -> Ledger:
    if not (file := data / LEDGER).exists():
        return Ledger()
    try:
        return read_stored(Ledger, file)
    except InputError as error:
        raise InputError(
            f"{message_of(error)} If you have no copy, delete it: `subspace pay` then asks who "
            "was already paid."
        ) from None


@dataclass
class Accounts:
    ledger: Ledger
    debts: dict[str, Debt]  # every bonus earned, paid or not, by key, in the order of finishing
    last_on_disk: int  # the highest number of any list
    has_gaps: bool  # Lists were written that the ledger does not know.
    problems: list[str]  # tickets that cannot be read

    @cached_property
    def round_of(self) -> dict[str, Round]:
        return {key: each for each in self.ledger.rounds for key in each.whole.keys}

    @cached_property
    def paid(self) -> set[str]:
        return {*self.ledger.paid_otherwise, *(k for k, r in self.round_of.items() if r.paid)}

    @property
    def unlisted(self) -> list[Debt]:
        return self.of(k for k in self.debts if k not in self.round_of and k not in self.paid)

    @property
    def doubtful(self) -> list[Debt]:
        """Those of whom only the lab knows whether they were paid."""
        return [debt for debt in self.unlisted if debt.maybe_paid or self.has_gaps]

    @property
    def open_rounds(self) -> list[Round]:
        return [each for each in self.ledger.rounds if not each.paid]

    def of(self, keys: Iterable[str]) -> list[Debt]:
        return [self.debts[key] for key in keys if key in self.debts]


def read_accounts(data: Path) -> Accounts:
    names = (LIST_NAME.match(file.name) for file in (data / PAYMENTS).glob("*"))
    last = max((int(found[1]) for found in names if found), default=0)
    lost = (data / PAYMENTS).exists() and not (data / LEDGER).exists()
    ledger, problems = read_ledger(data), list[str]()
    tickets = sorted(tickets_in(data, problems.append), key=lambda ticket: ticket.finished)
    # A debt is written before its ticket goes, so reading in this order misses nobody.
    earned = [debt for ticket in tickets for debt in debts_of(ticket)]
    earned += erased_debts(data, problems.append)
    debts = {debt.key: debt for debt in earned}
    return Accounts(ledger, debts, last, lost or last > ledger.last_number, problems)
