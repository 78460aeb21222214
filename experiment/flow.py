"""A session from start to end, or from wherever its record stops."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress
from typing import Any

from experiment.conductor import Conductor, Stopped
from experiment.klein_procedure import KleinProcedure
from experiment.procedure import Procedure, SubspaceProcedure
from experiment.questions import ask_consent, ask_demographics
from experiment.screens import Message
from experiment.stage import ESCAPE, Stage
from study.klein.design import KleinStudy
from study.records import timestamp
from study.writer import RecordWriter

GOODBYE_SECONDS = 10


def run_session(stage: Stage, writer: RecordWriter, *, resuming: bool = False) -> None:
    """Leaves the record complete, or marks it aborted and raises. The caller ends the writer."""
    session = writer.record.session
    with ThreadPoolExecutor(1) if writer.durable else nullcontext() as disk:
        conductor = Conductor(session.study, stage, writer, disk)
        try:
            if resuming and session.status == "running":
                conductor.note_interruption("ended without warning, as by a crash or a power cut")
            session.status = "running"
            conductor.save()
            _run_phases(conductor, resuming)
            session.status = "complete"
            session.finished = session.started and timestamp()
            conductor.save()
        except BaseException as error:
            if disk:
                disk.shutdown()  # lets a trial that is being written reach the disk
            session.status, session.finished = "aborted", None
            conductor.note_interruption(_reason(error))
            with suppress(OSError):
                writer.add(session)
            raise


def say_goodbye(stage: Stage, writer: RecordWriter) -> None:
    study = writer.record.session.study
    stage.show(Message(study.text.goodbye))
    stage.wait_for_key((study.keys.proceed, ESCAPE), GOODBYE_SECONDS)


def _reason(error: BaseException) -> str:
    if isinstance(error, Stopped):
        return str(error)
    return "stopped with Ctrl-C" if isinstance(error, KeyboardInterrupt) else f"failed: {error!r}"


def _run_phases(conductor: Conductor[Any], resuming: bool) -> None:
    study, session = conductor.study, conductor.session
    procedure: Procedure[Any] = (
        KleinProcedure(conductor) if isinstance(study, KleinStudy) else SubspaceProcedure(conductor)
    )
    if remaining := procedure.remaining():
        # A wrong layout or a dead keyboard shows up here, and not as 500 misses.
        for key in study.answer_keys:
            text = conductor.study.worded(study.text.key_check, key=conductor.study.key_name(key))
            conductor.choose(Message(text), key)
        if resuming:
            procedure.remind(remaining[0])
    for phase in remaining:
        if phase.kind == "consent":
            ask_consent(conductor)
        elif phase.kind == "demographics":
            ask_demographics(conductor)
        elif phase.kind == "debrief":
            for page in study.debrief.pages:
                conductor.page(page)
        else:
            procedure.run(phase)
        session.phases_done = [*dict.fromkeys([*session.phases_done, phase.name])]
        conductor.save()
