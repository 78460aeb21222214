"""A session from start to end, or from wherever its record stops."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress
from datetime import datetime
from typing import Any

from experiment.paradigm import Procedure, sessions_of
from experiment.session.booklet import Booklet
from experiment.session.live import LiveSession, Stopped
from experiment.session.questions import ask_consent, ask_demographics, ask_survey
from experiment.session.stage import ESCAPE, RemoteStage, Stage
from study.design.wording import fill
from study.records.days import begin_day, due_of, goodbye_text
from study.records.schema import Day, Session, timestamp
from study.records.writer import RecordWriter
from study.scenes.screens import Blank, Message

GOODBYE_SECONDS = 10
ONLY_READ = ("instructions", "bonus", "debrief")  # kinds of phase that ask nothing


def run_session(stage: Stage, writer: RecordWriter, *, resuming: bool = False) -> None:
    """Leaves the record complete, or marks it aborted and raises. The caller ends the writer."""
    session = writer.record.session
    with ThreadPoolExecutor(1) if writer.durable else nullcontext() as disk:
        live = LiveSession[Any](stage, writer, disk)
        try:
            if resuming and session.status == "running":
                live.note_interruption("ended without warning, as by a crash or a power cut")
            if writer.durable:
                run_to_the_end(live, remind=resuming)
            else:  # A cohort does not wait.
                run_every_session(live)
        except BaseException as error:
            if disk:
                disk.shutdown()  # lets a trial that is being written reach the disk
            session.status, session.finished = "aborted", None
            live.note_interruption(_reason(error))
            with suppress(OSError):
                writer.add(session)
            raise


def say_goodbye(stage: Stage, writer: RecordWriter) -> None:
    session = writer.record.session
    study = session.study.in_cell(session.condition)
    page, seconds = Message(study.text.goodbye), GOODBYE_SECONDS
    if session.status == "waiting":  # They may want to write the dates down.
        dates = ["(earliest)", "(latest)"]
        if due := due_of(session):
            times = map(datetime.fromtimestamp, (due.earliest, due.latest))
            dates = [time.strftime(due.gap.dates) for time in times]
        page = Message(goodbye_text(session, *dates), study.worded(study.text.proceed))
        seconds = 300
    Booklet(stage, study, [page]).read([study.keys.proceed], ESCAPE, seconds=seconds)


def _reason(error: BaseException) -> str:
    if isinstance(error, Stopped):
        return str(error)
    return "stopped with Ctrl-C" if isinstance(error, KeyboardInterrupt) else f"failed: {error!r}"


def run_every_session(live: LiveSession[Any], between: Callable[[], None] = lambda: None) -> None:
    """On a virtual clock, with each gap half-way between its limits."""
    run_to_the_end(live)
    for gap in live.session.gaps:
        between()
        live.stage.show(Blank())
        live.stage.hold(seconds := sum(gap.limits) / 2)
        begin_day(live.session, len(live.record.trials), Day(gap=seconds))
        run_to_the_end(live)


def left_today(session: Session, procedure: Procedure) -> list[Any]:
    numbers = session.study.session_numbers(session.study.cell(session.condition))
    return [p for p in procedure.remaining() if not session.days or numbers[p.name] == session.day]


def run_to_the_end(
    live: LiveSession[Any], *, check_keys: bool = True, remind: bool = False
) -> None:
    """Every phase of this session that the record does not yet hold.

    In a browser it ends at the last answer, since a tab may be closed on any page after that.
    """
    study, session = live.study, live.session
    if session.status in ("complete", "waiting"):
        return  # Only its files remain to be written.
    session.status = "running"
    if session.day > 1 and not session.days[-1].onset:
        session.days[-1].onset = live.clock()
    live.save()
    procedure = sessions_of(study.kind).procedure(live)
    remaining = left_today(session, procedure)
    while isinstance(live.stage, RemoteStage) and remaining and remaining[-1].kind in ONLY_READ:
        remaining.pop()
    live.phases_left = len(remaining)
    if remaining:
        # A wrong layout or a dead keyboard shows up here, and not as 500 misses.
        for key in study.keys_checked(session.condition) if check_keys else ():
            text = live.study.worded(live.study.text.key_check, key=live.study.key_name(key))
            live.choose(Message(text), key)
        if remind:
            procedure.remind(remaining[0])
    for number, phase in enumerate(remaining):
        live.phase, live.phases_left = phase, len(remaining) - number
        run_phase(live, procedure, phase)
        session.phases_done = [*dict.fromkeys([*session.phases_done, phase.name])]
        live.save()
    live.phase = None
    for today in session.days[-1:]:
        today.finished = today.finished or (today.started and timestamp())
    if session.day < study.n_sessions:
        session.status = "waiting"
    else:
        session.status, session.finished = "complete", session.started and timestamp()
    live.save()


def run_phase(live: LiveSession[Any], procedure: Procedure, phase: Any) -> None:
    if phase.kind == "consent":
        ask_consent(live)
    elif phase.kind == "demographics":
        ask_demographics(live, phase.name)
    elif phase.kind == "survey":
        ask_survey(live, phase)
    elif phase.kind == "debrief":
        live.page(*live.study.debrief.pages)
    elif phase.kind == "gap":
        live.page(fill(phase.welcome, session=live.session.day, sessions=live.study.n_sessions))
    else:
        procedure.run(phase)
