"""What ties an online session to a person. It is kept apart from the trials, and never exported."""

import hashlib
import os
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Field, model_validator

from study.errors import InputError, message_of
from study.files import replace_file, replace_or_remove, sync_folder
from study.records.locks import folder_lock
from study.records.schema import FORMAT_VERSION, Stored, id_key, json_bytes, read_stored

PLATFORM = "platform"
PROLIFIC_ID = re.compile(r"[0-9a-fA-F]{24}")

Moment = Annotated[float, BeforeValidator(lambda given: given or 0)]  # Unix time, or 0 for none
Money = Annotated[str, Field(pattern=r"^([0-9]+(\.[0-9]+)?)?$")]  # an exact decimal, or empty


class Earned(BaseModel):
    """What a finished session left to pay and to approve."""

    study_id: str
    bonus: Money
    started: Moment
    finished: Moment


class Ticket(BaseModel):
    """With several sessions, its times, `study_id` and `bonus` are of the last that was begun."""

    format_version: int = FORMAT_VERSION
    participant: str
    token_checksum: str  # The token itself is in the participant's browser alone.
    platform_id: str = ""
    study_id: str = ""  # the platform's, from the link
    link_id: str = ""  # the link's own ID, where that is neither of those above
    # Someone whose time has `lapsed` went away without a word. Someone `stopped` chose to.
    state: Literal["open", "lapsed", "stopped", "waiting", "complete"] = "open"
    started: Moment = 0
    last_seen: Moment = 0
    finished: Moment = 0
    bonus: Money = ""  # what they are owed, once that is settled
    maybe_paid: bool = False  # They finished before any ledger was kept.
    key: str = ""  # It serves as a token in their own link, which the lab can send them again.
    earlier: list[Earned] = []

    @property
    def session(self) -> int:
        return len(self.earlier) + 1

    @property
    def earned(self) -> Earned:
        return Earned(**self.model_dump(include={*Earned.model_fields}))

    @property
    def own_link(self) -> str:
        return f"?participant={self.participant}&key={self.key}"

    @model_validator(mode="before")
    @classmethod
    def _from_before_the_ledger(cls, stored: Any) -> Any:
        if isinstance(stored, dict) and "format_version" in stored and "maybe_paid" not in stored:
            return stored | {"maybe_paid": bool(stored.get("bonus"))}
        return stored


class Debt(BaseModel):
    """All that it takes to pay a bonus, which is all that is kept of someone who is erased."""

    format_version: int = FORMAT_VERSION
    key: str  # their name in the ledger
    participant: str
    platform_id: str
    study_id: str
    bonus: Money
    maybe_paid: bool
    session: int = 1

    @property
    def payee(self) -> str:
        return self.platform_id or self.participant


def checksum_of(text: str) -> str:
    return hashlib.sha256(text.casefold().encode()).hexdigest()


def ticket_file(data: Path, participant: str) -> Path:
    return data / PLATFORM / f"ticket-{id_key(participant)}.json"


def debt_file(data: Path, participant: str, session: int = 1) -> Path:
    later = f".{session}" if session > 1 else ""
    return data / PLATFORM / f"debt-{id_key(participant)}{later}.json"


def _erased_mark(data: Path, platform_id: str) -> Path:
    return data / PLATFORM / f"erased-{checksum_of(platform_id)}"


def tickets_in(data: Path, tell: Callable[[str], None] = lambda problem: None) -> list[Ticket]:
    """One damaged ticket never keeps the others from going on, or anyone from withdrawing."""
    return _read_all(Ticket, (data / PLATFORM).glob("ticket-*.json"), tell)


def _read_all(
    kind: type[Stored], files: Iterable[Path], tell: Callable[[str], None] = lambda problem: None
) -> list[Stored]:
    found = []
    for file in sorted(files):
        try:
            found.append(read_stored(kind, file))
        except (InputError, OSError) as error:
            if file.exists():  # Otherwise it has just been erased.
                tell(message_of(error))
    return found


def write_ticket(data: Path, ticket: Ticket) -> None:
    if not (data / PLATFORM).is_dir():
        (data / PLATFORM).mkdir(mode=0o700, exist_ok=True)
        sync_folder(data)
    replace_file(ticket_file(data, ticket.participant), json_bytes(ticket), durable=True)


def note_seen(data: Path, participant: str) -> None:
    """Quick enough for every request, since only the time of the ticket's file changes."""
    with suppress(OSError):
        os.utime(ticket_file(data, participant))


def last_seen(data: Path, ticket: Ticket) -> float:
    if ticket.state == "open":
        with suppress(OSError):
            return ticket_file(data, ticket.participant).stat().st_mtime
    return ticket.last_seen or ticket.finished


def erased_debts(data: Path, tell: Callable[[str], None] = lambda problem: None) -> list[Debt]:
    return _read_all(Debt, (data / PLATFORM).glob("debt-*.json"), tell)


def sessions_finished(ticket: Ticket) -> list[Debt]:
    """Each is approved and paid apart, and may have earned no bonus."""
    earned = [*ticket.earlier]
    if ticket.state == "complete" or ticket.finished or ticket.bonus:
        earned.append(ticket.earned)
    who = ticket.model_dump(include={"participant", "platform_id", "maybe_paid"})
    name = ticket.platform_id or ticket.token_checksum
    return [
        Debt(key=checksum_of(f"{name}/{n}" if n > 1 else name), session=n, **who, **dict(each))
        for n, each in enumerate(earned, 1)
    ]


def debts_of(ticket: Ticket) -> list[Debt]:
    return [debt for debt in sessions_finished(ticket) if Decimal(debt.bonus or 0)]


def participant_called(data: Path, name: str) -> str:
    """People who write in give their platform's ID, and do not know their participant ID."""
    known: list[Ticket | Debt] = [*tickets_in(data), *erased_debts(data)]
    own = (each.participant for each in known if each.platform_id.casefold() == name.casefold())
    return next(own, name) if name else name


def was_erased(data: Path, platform_id: str) -> bool:
    return _erased_mark(data, platform_id).exists()


def erase_ticket(data: Path, participant: str) -> None:
    """A checksum of the platform's ID stays, tied to no session, so that it is not used again.

    So does any bonus, until the ledger says that it is paid.
    """
    if not (file := ticket_file(data, participant)).exists():
        return
    with folder_lock(data, PLATFORM):
        for ticket in _read_all(Ticket, [file]):  # A damaged ticket must still go.
            if ticket.platform_id:
                _erased_mark(data, ticket.platform_id).touch()
            for debt in debts_of(ticket):
                kept = debt_file(data, participant, debt.session)
                replace_or_remove(kept, json_bytes(debt), durable=True)
        replace_or_remove(file, None)
