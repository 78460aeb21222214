"""A browser's entries, each stored once, by playing them back to the session's flow."""

from experiment.paradigm import sessions_of
from experiment.web.asks import Block, Page, question_id
from experiment.web.messages import Arrival, Browser, Played, Refused, Reply
from experiment.web.running import RunningFlow
from study.design.endings import Json
from study.design.online import Online
from study.errors import InputError
from study.records.days import begin_day
from study.records.schema import IN_A_BROWSER, Day, RecordPaths, Session, timestamp
from study.records.writer import RecordWriter

MOST_REOPENINGS = 100
_LEAD_SECONDS = 30  # No two clocks drift this far apart in a session.


def rig_of(browser: Browser, settings: Online) -> Json:
    profile = {"distance_cm": settings.distance_cm}
    return browser.model_dump(mode="json") | {"timed_by": "frames", "profile": profile}


class Playback:
    """The caller holds the participant's lock."""

    def __init__(self, paths: RecordPaths, settings: Online) -> None:
        self._paths, self._settings = paths, settings
        self._flow: RunningFlow | None = None
        self._greeted, self._catching_up = -1, False

    def begin(self, writer: RecordWriter) -> RunningFlow:
        self._flow = RunningFlow(writer, check_keys=True, remind=False)
        return self._flow

    def begin_next_day(self, arrival: Arrival, tab: int) -> None:
        self.drop()
        writer = self._reopened()
        if (session := writer.record.session).status == "waiting":  # Or a crash came in between.
            begin_day(session, len(writer.record.trials), Day(started=timestamp()))
            self._note_rig(session, arrival)
        self.begin(writer)
        self._greeted, self._catching_up = tab, False

    def _note_rig(self, session: Session, arrival: Arrival) -> None:
        rig = rig_of(arrival.browser, self._settings) | {"time": timestamp()}
        session.rig.setdefault("resumed_on", []).append(rig)

    def drop(self) -> None:
        if self._flow:
            self._flow.abandon()
        self._flow = None

    def resumed(self) -> RunningFlow:
        """After trouble at our end, the browser may be deep in a block and know nothing of it."""
        if not self._flow:
            self._flow = RunningFlow(self._reopened(), check_keys=False, remind=False)
            self._catching_up = True
        return self._flow

    def _reopened(self) -> RecordWriter:
        writer = RecordWriter.reopen(self._paths)
        study = writer.record.session.study
        # The record has the code that they will be given, which may have changed at a restart.
        ways_back = ("completion_code", "completion_url", "endings", "earlier_sessions")
        online = study.online.model_copy(update={n: getattr(self._settings, n) for n in ways_back})
        writer.record.session.study = study.model_copy(update={"online": online})
        if not sessions_of(study.kind).follows_schedule(study, writer.record):
            raise InputError(f"{self._paths.trials} does not follow this session's schedule.")
        return writer

    def store(self, entry: Played | Reply) -> bool:
        """False if it cannot have happened. An entry that has come before changes nothing."""
        if (flow := self.resumed()).ask is None:
            return True
        if isinstance(entry, Played):
            return self._store_trial(entry, flow)
        return self._store_reply(entry, flow)

    def greet(self, arrival: Arrival, tab: int) -> None:
        """Someone who is back finds the same page. Before trials, their keys are checked again."""
        if self._greeted == tab or (flow := self.resumed()).ask is None:
            return
        session = flow.live.session
        if len(session.rig.get("resumed_on", ())) >= MOST_REOPENINGS * session.day:
            raise Refused(403, "ended")
        self._note_rig(session, arrival)
        flow.live.note_interruption(IN_A_BROWSER["reopened"])
        if self._catching_up or isinstance(flow.ask, Block):
            self.drop()
            self._flow = RunningFlow(flow.writer, check_keys=True, remind=True)
        else:
            flow.live.save()
        self._greeted, self._catching_up = tab, False

    def _catch_up(self, flow: RunningFlow) -> None:
        """Past the pages that they must have read, to have been asked what they are answering."""
        proceed = flow.live.study.keys.proceed
        while self._catching_up and isinstance(flow.ask, Page) and proceed in flow.ask.keys:
            flow.answer(Reply(kind="reply", to=flow.ask.id, key=proceed))
        self._catching_up = False

    def _store_reply(self, reply: Reply, flow: RunningFlow) -> bool:
        if reply.to == question_id(flow.writer.record):
            self._catch_up(flow)
        if not flow.ask or reply.to != flow.ask.id:
            return True
        if isinstance(flow.ask, Block) or not flow.ask.accepts(reply):
            return False
        self._catching_up = False
        flow.answer(reply)
        return True

    def _store_trial(self, played: Played, flow: RunningFlow) -> bool:
        live, ask = flow.live, flow.ask
        if played.order == 0:  # Practice is not resumed part of the way through.
            if not isinstance(ask, Block) or (played.to, played.index) != (ask.id, ask.done):
                return True
        elif played.order <= len(live.record.trials):
            return True
        self._catch_up(flow)
        if not isinstance(flow.ask, Block) or not flow.ask.accepts(played):
            return False
        done = len(live.record.trials)
        noted = {each.reason for each in live.session.interruptions if each.after_trial == done}
        if reasons := sorted({IN_A_BROWSER[name] for name in played.pauses} - noted):
            for reason in reasons:
                live.note_interruption(reason)
            live.save()
        flow.answer(played)
        if flow.ask and flow.stage.lead() > _LEAD_SECONDS and "too_quick" not in live.session.rig:
            live.session.rig["too_quick"] = True
            live.save()
        return True
