"""What `status` knows of a data folder at one moment."""

from dataclasses import dataclass, replace
from pathlib import Path

from study.design.loading import load_study
from study.errors import InputError
from study.records.journal import stored_session
from study.records.locks import is_served
from study.records.quota import Count, Quota, count_places, served_quota
from study.records.roster import Place, read_roster, write_index
from study.records.schema import records_in
from study.records.tickets import PLATFORM, Ticket, tickets_in
from study.records.versions import began_at, start_order
from subspace.places import DATA, existing_data, only_data_set, the_data_set

_STATES = {"open": "running", "stopped": "stopped", "lapsed": "dropped out"}


@dataclass(frozen=True)
class Overview:
    data: Path
    roster: list[Place]
    tickets: dict[str, Ticket]  # by participant
    problems: list[str]
    is_online: bool
    is_served: bool
    count: Count | None  # None if nothing says what the study is
    wished: Count | None  # by another quota than the running server's, if one was asked for

    def state(self, place: Place) -> str:
        ticket = self.tickets.get(place.participant)
        if ticket and place.state in ("running", "unfinished"):
            return _STATES.get(ticket.state, place.state)
        return place.state


def data_or_served(data: Path | None, study: str | None = None) -> Path:
    """A new server's folder is found too, though it holds no trials."""
    if data:
        return data
    found = the_data_set(study)
    new = [each for each in (DATA, *DATA.glob("*")) if served_quota(each) and not records_in(each)]
    running = [*filter(is_served, new)]
    choices = [found, *running] if found else running or new
    return only_data_set(choices) or existing_data(None, study)


def unsettled(data: Path) -> int:
    """How many sessions only a server can close. The first release waited for the last page."""
    states = ("open",) if served_quota(data) else ("open", "lapsed")
    return 0 if is_served(data) else sum(ticket.state in states for ticket in tickets_in(data))


def is_of_pilots(data: Path) -> bool:
    """Pilots never share a folder with anyone else."""
    sessions = filter(None, map(stored_session, records_in(data)))
    return next((session.origin == "pilot" for session in sessions), False)


def overview(data: Path, study: str | None, per_cell: int | None) -> Overview:
    # Tickets come first, so that someone who finishes meanwhile is still counted once.
    problems: list[str] = []
    tickets = {ticket.participant: ticket for ticket in tickets_in(data, problems.append)}
    roster, served = read_roster(data), is_served(data)
    online = served or (data / PLATFORM).is_dir() or bool(served_quota(data))
    if not (roster or online):
        raise InputError(f"{data} holds no sub-… folders. Check the path in --data.")
    write_index(data, roster)
    count = wished = None
    if quota := _quota(data, roster, served):
        holding = {name for name, ticket in tickets.items() if ticket.state == "open"}
        count = count_places(quota, roster, holding)
        per_cell = per_cell or (load_study(study).participants_per_cell if study else None)
        if per_cell and per_cell != quota.per_cell:
            asked = replace(count, quota=quota.model_copy(update={"per_cell": per_cell}))
            count, wished = (count, asked) if served else (asked, None)
    return Overview(data, roster, tickets, problems, online, served, count, wished)


def _quota(data: Path, roster: list[Place], served: bool) -> Quota | None:
    """A running server's, else whichever was used last."""
    quota, since = served_quota(data) or (None, 0.0)
    if quota and served:
        return quota
    by_age = sorted(roster, key=lambda place: start_order(place.started, place.participant))
    last = next((place for place in by_age[::-1] if place.plan), None)
    is_newer = last and began_at(last.started) > since and not last.in_a_browser
    if last and last.plan and (is_newer or not quota):
        name, cells, per_cell = last.plan
        quota = Quota(study=name, cells=[*cells], per_cell=per_cell)
    return quota
