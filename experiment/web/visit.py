"""One online participant: what they are to do next, and how their session ends."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from decimal import Decimal
from functools import partial
from pathlib import Path
from threading import Lock
from time import time

from experiment.paradigm import sessions_of
from experiment.web.artwork import Gallery
from experiment.web.asks import Block, Countdown
from experiment.web.attendance import Attendance
from experiment.web.closing import Closing
from experiment.web.entries import Playback
from experiment.web.messages import STUDY_ID, Arrival, Refused, Report, Stop
from experiment.web.running import RunningFlow
from study.design.base import Study
from study.design.endings import Json, ending
from study.errors import InputError
from study.paradigm import records_of
from study.records.days import due_of, goodbye_text
from study.records.journal import recover
from study.records.locks import participant_lock, set_lease
from study.records.schema import IN_A_BROWSER, Session, record_paths
from study.records.tickets import Ticket, write_ticket
from study.records.writer import RecordWriter

REQUESTS_A_SECOND, REQUESTS_IN_A_BURST = 20, 100
_PATIENCE = 5  # seconds, for an earlier request of the same session
_COME_IN = "come in"  # the id of the ask that an arrival answers
_INTERRUPTIONS = {"lapsed": "away for too long", "stopped": IN_A_BROWSER["stopped"]}


class Visit:
    """`study` is the server's, whose [online] settings hold for everyone."""

    def __init__(self, data: Path, ticket: Ticket, study: Study, gallery: Gallery) -> None:
        self.ticket, self.paths = ticket, record_paths(data, ticket.participant)
        self.attendance = Attendance(data, ticket, study.online)
        self.playback = Playback(self.paths, study.online)
        self._data, self._study, self._gallery = data, study, gallery
        self._lock, self._tab = Lock(), 0
        self._allowance, self._asked_at = float(REQUESTS_IN_A_BURST), time()

    @property
    def link_id(self) -> str:
        return self.ticket.platform_id or self.ticket.link_id or self.ticket.participant

    @property
    def is_gone(self) -> bool:
        return self.paths.withdrawal.exists() or not self.paths.folder.exists()

    def begin(self, writer: RecordWriter) -> None:
        with self._working():
            self._note_progress(self.playback.begin(writer))

    def take(self, report: Report) -> Json:
        """Once this returns, the browser may forget the entries."""
        self.check_rate()
        with self._working():
            if self.is_gone:
                self.playback.drop()
                return {"end": ending(self._study, "ended")}
            if self.ticket.state == "waiting" and (answer := self._between_sessions(report)):
                return answer
            if report.tab < self._tab:
                raise Refused(409, "other_tab")
            self._tab = report.tab
            stopping = any(isinstance(entry, Stop) for entry in report.entries)
            if self.ticket.state == "open" or (self.ticket.state == "lapsed" and report.entries):
                stored = self._store(report)
                flow = self.playback.resumed()
                self._note_progress(flow)
                if flow.ask and self.ticket.state == "open" and not stopping:
                    return self._next(flow, report.has) | {"refused": not stored}
                self._close("stopped" if stopping else "lapsed")
            return {"end": self._ending()}

    def _between_sessions(self, report: Report) -> Json | None:
        """None if their next session has now begun.

        That waits until their screen has been checked, so a look at the link costs no place.
        """
        if any(isinstance(entry, Stop) for entry in report.entries):
            writer = RecordWriter.reopen(self.paths)
            session = writer.record.session
            session.note_interruption(len(writer.record.trials), IN_A_BROWSER["stopped"])
            session.status = "aborted"
            writer.add(session)
            self._set_ticket(state="stopped", last_seen=time())
            return {"end": self._ending()}
        due, is_asked = due_of(recover(self.paths).session), report.has == _COME_IN
        # Whoever was let in on time may take a while over the checks.
        grace = 60 * self._study.online.away_minutes if is_asked else 0
        on_time = not due or due.standing == "due" or 0 < due.away - due.gap.limits[1] < grace
        if not (on_time and (report.opening or is_asked)):
            end = self._ending()
            if report.opening and due and due.standing == "waiting":
                end["text"] = f"{self._study.online.text.too_early}\n\n{end['text']}"
            return {"end": end}
        arrival = next((each for each in report.entries if isinstance(each, Arrival)), None)
        if not arrival:
            ask = {"kind": "page", "page": {"text": ""}, "keys": []}  # It is never shown.
            return {"id": _COME_IN, "done": 0, "clock": 0, "ask": ask}
        self._tab = report.tab  # Their last browser's clock may have been ahead.
        self.playback.begin_next_day(arrival, report.tab)
        self._set_ticket(
            state="open",
            earlier=[*self.ticket.earlier, self.ticket.earned],
            study_id=arrival.study_id if STUDY_ID.fullmatch(arrival.study_id) else "",
            started=time(),
            finished=0,
            bonus="",
        )
        return None

    def lapse(self) -> None:
        """Their place is free again. Trials that they have played are still taken."""
        with self._working():
            if self.ticket.state == "open" and not self.is_gone:
                with suppress(InputError):  # A damaged record must not hold its place for ever.
                    self._close("lapsed")
            self.playback.drop()
            if self.ticket.state == "open":
                self._set_ticket(state="lapsed", last_seen=self.attendance.seen)

    def complete_if_answered(self) -> None:
        """For someone whose last answer came in before this server was started."""
        with self._working():
            if not self.is_gone and Closing(recover(self.paths)).is_all_answered():
                files = (file for file in (self.paths.trials, self.paths.answers) if file.exists())
                self.attendance.seen = max((file.stat().st_mtime for file in files), default=0)
                self._close("lapsed")

    def _store(self, report: Report) -> bool:
        for entry in report.entries:
            if isinstance(entry, Arrival):
                if self.ticket.state == "open":
                    self.playback.greet(entry, report.tab)
            elif isinstance(entry, Stop):
                break
            elif not self.playback.store(entry):
                return False
        return True

    def _close(self, state: str) -> None:
        """`state` is theirs if any answer is still to come."""
        flow = self.playback.resumed()
        self.playback.drop()
        record, seen = flow.writer.record, self.attendance.seen or time()
        if flow.ask is None:
            study = record.session.study
            bonus = str(records_of(study.kind).winnings(study, record.trials).get("bonus", ""))
            if bonus and (earlier := self.ticket.earlier):  # A limit on it holds for all sessions.
                rest = Decimal(bonus) - sum(Decimal(each.bonus or 0) for each in earlier)
                bonus = f"{max(rest, Decimal(0)):f}"
            state = record.session.status
            return self._set_ticket(state=state, finished=seen, last_seen=seen, bonus=bonus)
        if self.ticket.state != state:
            flow.live.note_interruption(_INTERRUPTIONS[state])
        record.session.status = "aborted"
        flow.live.save()
        self._set_ticket(state=state, last_seen=seen)

    def check_rate(self) -> None:
        earned = (time() - self._asked_at) * REQUESTS_A_SECOND
        self._allowance = min(self._allowance + max(earned, 0), REQUESTS_IN_A_BURST)
        self._asked_at = time()
        if self._allowance < 1:
            raise Refused(429, "busy")
        self._allowance -= 1

    @contextmanager
    def _working(self) -> Iterator[None]:
        """The folder is locked for the request alone, so that `withdraw` can come in between."""
        if not self._lock.acquire(timeout=_PATIENCE):
            raise Refused(429, "busy")
        try:
            with participant_lock(self._data, self.ticket.participant):
                yield
        except Refused:
            raise
        except Exception:
            self.playback.drop()
            if self.ticket.state == "open":
                self.attendance.renew()  # Our own trouble is not counted as their being away.
            raise
        finally:
            self._lock.release()

    def _note_progress(self, flow: RunningFlow) -> None:
        self.attendance.see()
        if self.ticket.state == "open":
            self.attendance.has_trials = bool(flow.writer.record.trials)
            break_ends = flow.ask.until if isinstance(flow.ask, Countdown) else 0
            self.attendance.renew(max(break_ends - flow.stage.now(), 0))

    def _next(self, flow: RunningFlow, has: str) -> Json:
        ask, record = flow.ask, flow.writer.record
        assert ask, "there is more to do"
        study, done = record.session.study, ask.done if isinstance(ask, Block) else 0
        answer: Json = {"id": ask.id, "done": done}
        if has != ask.id:
            answer["ask"] = ask.as_json(self._gallery.of(study))
            answer["progress"] = flow.progress
        return answer | {"clock": flow.stage.now()}

    def _set_ticket(self, **changes: object) -> None:
        ticket = self.ticket.model_copy(update=changes)
        if not self.is_gone:  # An erased ticket must not come back.
            write_ticket(self._data, ticket)
        self.ticket = ticket
        set_lease(self._data, ticket.participant, 0)

    def _ending(self) -> Json:
        study, ticket, id = self._study, self.ticket, self.link_id
        if ticket.state == "lapsed":
            return ending(study, "away", id=id)
        if ticket.state == "stopped":
            earned = f"session-{ticket.session}" if ticket.finished else ""
            return ending(study, "stopped", study.online.text.kept, id=id, name=earned)
        won, pages, session = "", {}, None
        with suppress(InputError):  # A record that has been damaged since must not hide the code.
            own = (session := (record := recover(self.paths)).session).study
            won = sessions_of(own.kind).bonus_words(own, record)
            won += f" {study.online.text.paid_apart}" if won and session.days else ""
            pages = Closing(record).as_json(self._gallery.of(own))
        if ticket.state == "waiting":
            return self._until_next_time(session, won, pages) | {"bonus": ticket.bonus}
        return ending(study, "finished", won, id=id) | pages | {"bonus": ticket.bonus}

    def _until_next_time(self, session: Session | None, won: str, pages: Json) -> Json:
        """The browser writes the dates, in its own time zone."""
        end = partial(ending, self._study, id=self.link_id, name=f"session-{self.ticket.session}")
        if not (session and (due := due_of(session))):
            return end("ended")
        times = {"times": {"earliest": due.earliest, "latest": due.latest}}
        if due.standing == "overdue":
            return end("too_late", won) | times
        goodbye = goodbye_text(session, "{earliest}", "{latest}")
        words = end("", goodbye, won, self._study.online.text.come_back)
        return words | times | pages | {"link": self.ticket.own_link}
