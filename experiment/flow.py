"""A session from start to end, or from wherever its record stops."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress

from experiment.conductor import Conductor, Stopped
from experiment.questions import ask_consent, ask_demographics, ask_strategy
from experiment.screens import Message
from experiment.stage import ESCAPE, Stage
from experiment.trials import run_practice, run_trials
from study.phases import InstructionsPhase, Phase, PracticePhase, QuestionnairePhase, TrialsPhase
from study.records import timestamp
from study.schedule import PlannedTrial, make_schedule
from study.writer import RecordWriter

GOODBYE_SECONDS = 10


def run_session(stage: Stage, writer: RecordWriter, *, resuming: bool = False) -> None:
    """Leaves the record complete, or marks it aborted and raises. The caller ends the writer."""
    session = writer.record.session
    with ThreadPoolExecutor(1) if writer.durable else nullcontext() as disk:
        conductor = Conductor(stage, writer, disk)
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


def _run_phases(conductor: Conductor, resuming: bool) -> None:
    study, session = conductor.study, conductor.session
    cell = study.cell(session.condition)
    schedule = make_schedule(study, cell, session.participant)
    remaining = [
        phase for phase in study.phases_in(cell.arm) if _is_due(conductor, phase, schedule)
    ]
    if remaining:
        # A wrong layout or a dead keyboard shows up here, and not as 500 misses.
        for key in study.keys.options:
            text = conductor.worded(study.text.key_check, key=conductor.key_name(key))
            conductor.choose(Message(text), key)
    if resuming and remaining and isinstance(remaining[0], TrialsPhase):
        for task in remaining[0].tasks:
            conductor.page(conductor.worded(study.text.resumed, remaining[0].shown_as or task))
    for phase in remaining:
        _run_phase(conductor, phase, schedule)
        session.phases_done = [*dict.fromkeys([*session.phases_done, phase.name])]
        conductor.save()


def _is_due(conductor: Conductor, phase: Phase, schedule: list[PlannedTrial]) -> bool:
    if isinstance(phase, TrialsPhase):
        return any(trial.phase == phase.name for trial in schedule[len(conductor.record.trials) :])
    return phase.name not in conductor.session.phases_done


def _run_phase(conductor: Conductor, phase: Phase, schedule: list[PlannedTrial]) -> None:
    match phase:
        case InstructionsPhase():
            for page in phase.pages:
                conductor.page(conductor.worded(page, phase.task))
        case PracticePhase():
            run_practice(conductor, phase)
        case TrialsPhase():
            run_trials(conductor, phase, [trial for trial in schedule if trial.phase == phase.name])
        case QuestionnairePhase():
            ask_strategy(conductor, phase)
        case _ if phase.kind == "consent":
            ask_consent(conductor)
        case _ if phase.kind == "demographics":
            ask_demographics(conductor)
        case _:
            for page in conductor.study.debrief.pages:
                conductor.page(page)
