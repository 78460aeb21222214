"""What every part of a session shares: its clock, saving, pages, questions, pauses and Escape."""

import math
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any, Generic, TypeVar, cast

from experiment.session.booklet import Booklet
from experiment.session.simulated import SimulatedStage
from experiment.session.stage import ESCAPE, RemoteStage, Stage, Upcoming
from study.design.base import Study
from study.design.timing import Durations
from study.design.wording import fill
from study.records.journal import Entry, Record
from study.records.schema import record_paths
from study.records.writer import RecordWriter
from study.scenes.screens import Message

OwnStudy = TypeVar("OwnStudy", bound=Study, covariant=True)


class Stopped(Exception):
    """The session ends early. The message says why."""


class LiveSession(Generic[OwnStudy]):
    def __init__(
        self, stage: Stage, writer: RecordWriter, disk: ThreadPoolExecutor | None = None
    ) -> None:
        """`disk` is the thread that writes while frames are being drawn."""
        self.stage, self.writer, self._disk = stage, writer, disk
        self.record, self.session = writer.record, writer.record.session
        self.whole_study = cast(OwnStudy, self.session.study)
        self.study = self.whole_study  # A paradigm may put in a phase's overrides while it runs.
        self.cell = self.whole_study.cell(self.session.condition)
        self.requests: set[str] = set()  # Escape or the pause key, where a wait took one
        self.phase: Any = None  # the one that is running
        self.phases_left = 0.0  # with the part of this one that is left, for a progress bar
        self._offset = 0 if isinstance(stage, RemoteStage) else self._seconds_so_far() - stage.now()

    def clock(self, stage_time: float | None = None) -> float:
        """Seconds since the session first began, interruptions included."""
        return round(self._offset + (self.stage.now() if stage_time is None else stage_time), 6)

    def _seconds_so_far(self) -> float:
        seed, participant, at_least = self.study.seed, self.session.participant, 0.0
        if self.record.trials:
            last = self.record.trials[-1]
            timing = self.study.timing_in(self.session.condition, getattr(last, "phase", ""))
            at_least = last.feedback_onset + timing.on_trial(seed, participant, last.order).feedback
        if self.session.started is None:
            return at_least
        since = datetime.now().astimezone() - datetime.fromisoformat(self.session.started)
        return max(since.total_seconds(), at_least)  # A power cut can set the clock back.

    def durations(self, trial: int | str) -> Durations:
        return self.study.timing.on_trial(self.study.seed, self.session.participant, trial)

    def announce(self, trials: Iterable[Upcoming]) -> None:
        """Call it before playing trials, with all that follow whatever the answers are."""
        if isinstance(self.stage, RemoteStage):
            self.stage.expect(trials, self)

    def count_down(self, text: str, footer: str, until: float) -> None:
        """`footer` has {seconds}, for those that are left on the session's clock."""
        while (left := until - self.clock()) > 1e-6:
            if isinstance(self.stage, RemoteStage):
                self.stage.count_down(Message(text, footer), until)
                continue
            seconds = math.ceil(left - 0.05) or 1
            self.stage.show(Message(text, fill(footer, seconds=seconds)))
            self.stage.hold(left - seconds + 1)
            self.attend_to_requests()

    def save(self, entry: Entry | None = None, *, holding: float | None = None) -> None:
        """Nothing goes on until the entry is on the disk. If it cannot be, ask for help.

        With no entry, the session's changed details. The screen is held meanwhile for `holding`.
        """
        write = partial(self.writer.add, entry or self.session, self._take_triggers())
        attempt = self._disk.submit(write) if self._disk else write()
        if holding is not None:
            self.stage.hold(holding)
        while self._disk and attempt and (error := attempt.exception()):
            if not isinstance(error, OSError):
                raise error
            problem = error.strerror or str(error)
            failure = Stopped(f"could not save: {problem} ({self.writer.paths.journal})")
            if isinstance(self.stage, SimulatedStage):  # Nobody is there to make room.
                raise failure
            message = self._with_footer(fill(self.study.text.not_saved, problem=problem))
            stopping = self._key(message, self.study.keys.proceed) == ESCAPE and self._confirm()
            attempt = self._disk.submit(write)
            if stopping:
                raise failure

    def listen_for_triggers(self, key: str) -> None:
        self.stage.trigger_key = key
        self.session.listening.append(self.clock())
        self.save()

    def _take_triggers(self) -> list[float]:
        self.session.triggers += (new := [*map(self.clock, self.stage.take_triggers())])
        return new

    def note_interruption(self, reason: str) -> None:
        """The caller saves the session next."""
        self._take_triggers()
        self.session.note_interruption(len(self.record.trials), reason)

    def page(self, *texts: str | Message) -> None:
        """Show these in a row, with a way back from each to the one before."""
        if texts:
            self.choose(self._with_footer(texts[-1]), self.study.keys.proceed, after=texts[:-1])

    def choose(self, message: Message, *keys: str, after: Sequence[str | Message] = ()) -> str:
        """`after` holds pages that come first, and that the reader can go back to."""
        booklet = Booklet(self.stage, self.study, [*map(self._with_footer, after), message])
        while (key := booklet.read(keys, ESCAPE)) == ESCAPE:
            self.offer_to_stop()
        assert key, "a wait with no limit ends with a key"
        return key

    def attend_to_requests(self, *pressed: str) -> bool:
        """Escape and the pause key wait for the end of a trial, so that none is cut short.

        Returns whether either had been pressed, as a stray key or as one of `pressed`.
        """
        keys = {*self.stage.take_stray_keys(), *pressed, *self.requests}
        self.requests.clear()
        if ESCAPE in keys:
            self.offer_to_stop()
        elif self.study.keys.pause in keys:
            self.page(self.study.text.paused)
        else:
            return False
        self.note_interruption("paused")
        self.save()
        self.stage.take_stray_keys()
        return True

    def offer_to_stop(self) -> None:
        if self._confirm():
            raise Stopped("stopped with Escape")

    def _confirm(self) -> bool:
        keys = self.study.keys
        question = Message(self.study.worded(self.study.text.stop))
        stopping = self._key(question, keys.no, keys.yes) != keys.no
        self.stage.take_stray_keys()
        return stopping

    def _with_footer(self, text: str | Message) -> Message:
        message = Message(text) if isinstance(text, str) else text
        return replace(message, footer=message.footer or self.study.worded(self.study.text.proceed))

    def _key(self, message: Message, *keys: str) -> str | None:
        """One of `keys`, or Escape."""
        return Booklet(self.stage, self.study, [message]).read(keys, ESCAPE)


def dry_writer(record: Record) -> RecordWriter:
    """For a flow that is run only to find its screens. Never finished, it writes no file."""
    return RecordWriter(record_paths(Path(), record.session.participant), record, durable=False)
