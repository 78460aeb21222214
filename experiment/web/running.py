"""The lab's own flow, held at each ask until the browser's answer comes."""

import math
from contextlib import suppress
from queue import SimpleQueue
from threading import Thread
from typing import Any

from experiment.paradigm import sessions_of
from experiment.session.flow import run_to_the_end
from experiment.session.live import LiveSession
from experiment.web.asks import Ask
from experiment.web.stage import WebStage
from study.records.writer import RecordWriter


class _Abandoned(Exception):
    pass


class RunningFlow:
    """The flow has a thread, but runs only while a caller waits for it.

    So whatever it saves is on the disk when the call returns, and a failure is raised there.
    Nothing is kept that the record lacks: after any failure, make another from the record.
    """

    def __init__(self, writer: RecordWriter, *, check_keys: bool, remind: bool) -> None:
        self.writer, self.stage = writer, WebStage(writer.record, self._answer_to)
        self.live = LiveSession[Any](self.stage, writer)
        self.ask: Ask | None = None  # None once the session is complete
        self._entries: SimpleQueue[Any] = SimpleQueue()
        self._asks: SimpleQueue[Ask | Exception | None] = SimpleQueue()
        Thread(target=self._run, args=(check_keys, remind), daemon=True).start()
        self._wait()

    @property
    def progress(self) -> float:
        """Trials fill most of the bar, and pages and questions the rest."""
        session, done = self.live.session, len(self.live.session.phases_done)
        trials = sessions_of(session.study.kind).share_done(session.study, self.live.record)
        if session.days:  # The bar is of this session alone.
            numbers = session.study.session_numbers(self.live.cell)
            done = sum(numbers[name] == session.day for name in session.phases_done)
        phases = 1 - self.live.phases_left / max(done + math.ceil(self.live.phases_left), 1)
        return 0.7 * trials + 0.3 * phases

    def answer(self, entry: object) -> None:
        self._entries.put(entry)
        self._wait()

    def abandon(self) -> None:
        self._entries.put(None)

    def _wait(self) -> None:
        if isinstance(reached := self._asks.get(), Exception):
            raise reached
        self.ask = reached

    def _answer_to(self, ask: Ask) -> Any:
        self._asks.put(ask)
        if (entry := self._entries.get()) is None:
            raise _Abandoned
        return entry

    def _run(self, check_keys: bool, remind: bool) -> None:
        try:
            with suppress(_Abandoned):
                run_to_the_end(self.live, check_keys=check_keys, remind=remind)
                self.writer.finish()
            self._asks.put(None)
        except Exception as error:
            self._asks.put(error)
