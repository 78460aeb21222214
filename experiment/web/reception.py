"""Who may start, whose place has lapsed, and who is to be erased."""

import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import BoundedSemaphore, Lock, RLock
from time import time

from experiment.session.enrolment import new_session
from experiment.web import jspsych
from experiment.web.artwork import Gallery
from experiment.web.entries import rig_of
from experiment.web.messages import STUDY_ID, Enrolment, Link, Presence, Refused, Report, Stop
from experiment.web.places import Places, log
from experiment.web.signatures import AFTER_CONSENT, AT_THE_DOOR, Signatures
from experiment.web.visit import Visit
from study.design.base import Cell, Study
from study.design.endings import Json, ending
from study.errors import InputError, message_of
from study.files import replace_file
from study.records import schema
from study.records.journal import Record
from study.records.locks import folder_lock
from study.records.quota import Quota, write_quota
from study.records.roster import Place, booth_id, place_using, read_roster, study_to_join
from study.records.tickets import (
    PLATFORM,
    PROLIFIC_ID,
    Ticket,
    checksum_of,
    ticket_file,
    tickets_in,
    was_erased,
    write_ticket,
)
from study.records.writer import RecordWriter

ENROLLING_AT_ONCE = 8  # Others are told to try again, so that arrivals never delay a save.
_ERASE_AGAIN_SECONDS = 60


class Reception:
    """The caller holds the folder's `server_lock`."""

    def __init__(
        self,
        data: Path,
        study: Study,
        origin: schema.Origin,
        erase: Callable[[Path, str], None],  # a data folder's participant, from its results too
        booth: str = "",
        condition: str | None = None,
    ) -> None:
        roster = read_roster(data)
        self.study, self.gallery = study_to_join(data, roster, study, origin).study, Gallery()
        self.data, self.origin, self._eraser, self._booth = data, origin, erase, booth
        online = self.study.online
        signed = online.signed_links
        self._signatures = Signatures(signed, online.platform_ids) if signed else None
        cells = self.study.cells if condition is None else [self.study.cell(condition)]
        quota = Quota(
            study=study.name, cells=[c.name for c in cells], per_cell=study.participants_per_cell
        )
        write_quota(data, quota)
        self._places = Places(data, roster, self.study, quota)
        self._lock, self._erasing = RLock(), Lock()
        self._enrolling = BoundedSemaphore(ENROLLING_AT_ONCE)
        self._visits: dict[str, Visit] = {}  # by the checksum of the token
        self._tokens: dict[str, str] = {}  # those checksums, by the checksum of a link's own key
        self._to_erase: dict[Visit, float] = {}  # with the time of the next attempt
        self._platform_ids: set[str] = set()
        for ticket in tickets_in(data, log.warning):
            if place := self._places.all.get(f"sub-{ticket.participant}"):
                self._take_over(self._admit(ticket), place)
            elif ticket.state == "open":  # The server was stopped before it had made their folder.
                ticket_file(data, ticket.participant).unlink()
            else:
                self._platform_ids.add(ticket.platform_id.casefold())

    def _admit(self, ticket: Ticket) -> Visit:
        visit = Visit(self.data, ticket, self.study, self.gallery)
        self._visits[ticket.token_checksum] = visit
        if ticket.key:
            self._tokens[checksum_of(ticket.key)] = ticket.token_checksum
        self._platform_ids.add(ticket.platform_id.casefold())
        if ticket.state == "open":
            visit.attendance.renew()  # The time for which no server ran is not being away.
            self._places.held[visit.paths.folder.name] = visit
        return visit

    def _take_over(self, visit: Visit, place: Place) -> None:
        """What an earlier server left undone. The first release waited for the last page."""
        ticket = visit.ticket
        if self._wish(ticket.token_checksum).exists():
            self._to_erase[visit] = 0
        elif ticket.state in ("open", "lapsed") and (place.is_closed or not ticket.started):
            with _logging_trouble(visit), self._settling(visit):
                visit.complete_if_answered()

    @contextmanager
    def _settling(self, visit: Visit) -> Iterator[None]:
        before = visit.ticket.state
        try:
            yield
        finally:
            if visit.ticket.state != before:
                with self._lock:
                    self._places.settle(visit)

    def _checksum_for(self, token: str) -> str:
        return self._tokens.get(checksum := checksum_of(token), checksum)

    def take(self, report: Report) -> Json:
        checksum = self._checksum_for(report.token)
        visit = self._visits.get(checksum)
        if visit and any(isinstance(entry, Stop) and not entry.keep for entry in report.entries):
            with self._erasing:
                self._note_wish(visit.ticket)
                self._to_erase.setdefault(visit, time() + _ERASE_AGAIN_SECONDS)
            with suppress(InputError, Refused):  # Nothing keeps them from being erased.
                visit.take(report)  # Its last answer may earn them a bonus.
        elif not self._wish(checksum).exists():
            if not visit:
                raise Refused(403, "unknown")
            with self._settling(visit):
                return visit.take(report)
        if visit:
            self._erase(visit)
        id = visit.link_id if visit else ""
        name = self._wish(checksum).read_text(encoding="utf-8") or "stopped"
        erased = self.study.online.text.erased
        return {"end": ending(self.study, "stopped", erased, id=id, name=name)}

    def _wish(self, token_checksum: str) -> Path:
        """A wish to be erased stays, so that the browser can be told again what became of them."""
        return self.data / PLATFORM / f"stopped-{token_checksum}"

    def _note_wish(self, ticket: Ticket) -> None:
        """It comes first, to outlast a crash. Whoever had finished is still given their code."""
        names = {"complete": "finished", "waiting": f"session-{ticket.session}"}
        if not (wish := self._wish(ticket.token_checksum)).exists() or ticket.state in names:
            replace_file(wish, names.get(ticket.state, "stopped").encode(), durable=True)

    def _erase(self, visit: Visit) -> None:
        with self._erasing:
            if visit.ticket.token_checksum not in self._visits:
                return
            self._to_erase[visit] = time() + _ERASE_AGAIN_SECONDS
            self._note_wish(visit.ticket)
            visit.lapse()
            self._eraser(self.data, visit.ticket.participant)
            with self._lock:
                self._visits.pop(visit.ticket.token_checksum, None)
                self._places.settle(visit)
            del self._to_erase[visit]

    def note(self, presence: Presence) -> Json:
        """Nothing is read from the disk, and no flow is woken."""
        if not (visit := self._visits.get(self._checksum_for(presence.token))):
            raise Refused(403, "unknown")
        visit.check_rate()
        attendance, is_open, warn = visit.attendance, visit.ticket.state == "open", False
        if is_open and presence.state == "closed":
            attendance.closed = True
        elif is_open and presence.state != "hidden":
            attendance.see()
            if presence.state == "active":
                attendance.renew()
            warn = attendance.warn(lambda: self._is_needed(visit))
        return {"warn": warn, "over": not is_open, "again": attendance.between_signs}

    def knock(self, link: Link) -> Json:
        """Refuses a link that could not begin, so that nobody consents in vain.

        Prolific's signature proves who is back for another session, so it earns them their key.
        """
        self._study_id(link, AT_THE_DOOR)
        for visit in list(self._visits.values()) if self._signatures and link.on_platform else ():
            if visit.ticket.key and visit.ticket.platform_id.casefold() == link.id.casefold():
                return {"key": visit.ticket.key}
        on_platform = bool(self._named(link)[1])
        shortage = self._places.shortage(on_platform)
        if shortage == "full" or (shortage and not self._idlers()):
            raise Refused(403, shortage)
        return {}

    def enrol(self, request: Enrolment) -> None:
        """With a token that has a session already, it does nothing."""
        if not self._enrolling.acquire(blocking=False):
            raise Refused(429, "busy")
        try:
            with self._lock:
                if self._checksum_for(request.token) not in self._visits:
                    self._enrol(request)
        finally:
            self._enrolling.release()

    def _enrol(self, request: Enrolment) -> None:
        study_id = self._study_id(request, AFTER_CONSENT)
        with folder_lock(self.data):
            self._read_folders()
            participant, platform_id = self._named(request)
            cell = self._free_cell(bool(platform_id))
            ticket = Ticket(
                participant=participant,
                token_checksum=checksum_of(request.token),
                platform_id=platform_id,
                link_id="" if request.id in (participant, platform_id) else request.id,
                study_id=study_id,
                started=time(),
                key=secrets.token_hex(32) if self.study.n_sessions > 1 else "",
            )
            session = new_session(self.study, participant, self.origin, cell, self._booth)
            session.rig = rig_of(request.browser, self.study.online)
            phases = getattr(self.study, "phases", ())
            session.phases_done = [phase.name for phase in phases if phase.kind == "consent"]
            session.versions = session.versions | {"jspsych": jspsych.VERSION}
            write_ticket(self.data, ticket)
            try:
                writer = RecordWriter.create(self.data, Record(session))
            except OSError:
                if not schema.record_paths(self.data, participant).folder.exists():
                    ticket_file(self.data, participant).unlink()
                raise
        place = Place(writer.paths, "running", condition=cell.name)
        visit = self._admit(ticket)
        self._places.all[writer.paths.folder.name] = place
        visit.begin(writer)
        log.info("%s has begun, in the cell %s.", participant, cell.name)

    def _study_id(self, link: Link, leeway: float) -> str:
        """Once links are signed, only a pilot can be opened without Prolific."""
        given = link.study_id
        if self._signatures and (link.on_platform or self.origin != "pilot"):
            given = self._signatures.study_id(link, leeway) or given
        return given if STUDY_ID.fullmatch(given) else ""

    def _named(self, link: Link) -> tuple[str, str]:
        """Their participant ID, and their platform's if they came from one."""
        if link.on_platform or PROLIFIC_ID.fullmatch(link.id):
            if link.id.casefold() in self._platform_ids or was_erased(self.data, link.id):
                raise Refused(409, "taken")
            return booth_id(f"w{secrets.token_hex(5)}", self._booth), link.id
        try:
            participant = booth_id(link.id, self._booth)
        except InputError:
            raise Refused(422, "no_id") from None
        if place_using(list(self._places.all.values()), participant):
            raise Refused(409, "taken")
        return participant, ""

    def _is_needed(self, visit: Visit) -> bool:
        """Whether another like them would find no place."""
        return self._places.shortage(bool(visit.ticket.platform_id)) == "no_place"

    def _idlers(self) -> list[Visit]:
        idle = (v for v in self._places.holders() if v.attendance.gives_way and self._is_needed(v))
        return sorted(idle, key=lambda visit: visit.attendance.active_until)

    def _free_cell(self, on_platform: bool) -> Cell:
        if self._places.shortage(on_platform):
            self._free_places()
        while self._places.shortage(on_platform) == "no_place" and (idlers := self._idlers()):
            idlers[0].lapse()
            self._places.settle(idlers[0])
        if shortage := self._places.shortage(on_platform):
            raise Refused(403, shortage)
        return self._places.next_cell(self._booth)

    def sweep(self) -> None:
        for visit, due in list(self._to_erase.items()):
            if due <= time():
                with _logging_trouble(visit):
                    self._erase(visit)
        with self._lock:
            self._free_places()

    def _free_places(self) -> None:
        """Of those who have been away too long, or have been withdrawn."""
        for visit in self._places.holders():
            with _logging_trouble(visit):
                if visit.attendance.has_run_out or visit.is_gone:
                    visit.lapse()
                    self._places.settle(visit)
        self._places.follow_the_lab()
        self._read_folders()

    def _read_folders(self) -> None:
        if gone := self._places.read_folders():
            self._visits = {
                k: v for k, v in self._visits.items() if v.paths.folder.name not in gone
            }


@contextmanager
def _logging_trouble(visit: Visit) -> Iterator[None]:
    """One person's trouble stops nobody else."""
    try:
        yield
    except (InputError, OSError, Refused) as error:
        log.warning("%s: %s", visit.ticket.participant, message_of(error))
