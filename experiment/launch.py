"""A whole visit: the rig is tested, the folder taken, the session run and its files closed."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from experiment.booking import NewSession, ResumedSession
from experiment.conductor import Stopped
from experiment.copier import Copier
from experiment.flow import run_session, say_goodbye
from experiment.frames import FrameStage
from experiment.monitor import load_profile
from experiment.questions import ConsentDeclined
from experiment.rig import refresh_problems, size_problems, unchecked
from experiment.simulated import SimulatedStage
from experiment.stage import Stage
from study.errors import InputError
from study.journal import Record
from study.records import AnySession, KleinSession, Session, timestamp
from study.schedule import make_schedule, random_stream
from study.stimuli import check_images_unchanged
from study.withdrawal import record_withdrawal
from study.writer import RecordWriter

Booking = NewSession | ResumedSession
# Notes what it is in the session, and returns a choice for each trial. It is given the schedule,
# or in a Klein study, where that depends on the answers, the rows so far.
Player = Callable[[Any, Sequence[Any]], Sequence[int | None]]
_COPY_PATIENCE = 10  # seconds, once the session is over


@dataclass
class Ending:
    writer: RecordWriter
    problem: str = ""  # why the session is not complete
    copy_problem: str = ""


def require_a_screen() -> None:
    if find_spec("psychopy") is None:
        raise InputError("A session needs PsychoPy. Install it: pip install -r requirements.txt")
    if sys.platform == "linux" and not os.environ.get("DISPLAY"):
        raise InputError("There is no screen (DISPLAY is not set). Run this on a desktop.")


def run_in_window(
    booking: Booking, monitor: str, override: str | None, copy_to: Path | None
) -> Ending:
    """`override` is the reason for running a real session on a rig that fails its tests."""
    planned = booking.plan()
    if isinstance(planned, Session):
        check_images_unchanged(planned.study.stimuli)
    require_a_screen()
    profile, pilot = load_profile(monitor), planned.origin == "pilot"
    strict = not pilot and override is None
    problems = unchecked(profile)
    _refuse_rig(problems if strict else [])
    from experiment.window.display import open_display

    with open_display(planned.study, profile, windowed=pilot) as display:
        problems += size_problems(profile, display.screen_px)
        problems += refresh_problems(profile, display.refresh)
        _refuse_rig(problems if strict else [])
        rig = {"monitor": monitor, "profile": profile.model_dump(), **display.description()}
        rig |= {"problems": problems, "override": override if problems else None}
        with booking.open() as writer:
            session = writer.record.session
            _note_rig(session, rig, [*display.warnings, *problems])
            stage = FrameStage(display)
            with _closing(writer, copy_to) as ending:
                _run(stage, writer, booking)
                if display.markers and display.markers.lost:
                    session.warnings.append(f"{display.markers.lost} markers could not be sent.")
                    writer.add(session)
                _finish(writer)
                with suppress(Stopped):  # The session is complete, whatever the keyboard does now.
                    say_goodbye(stage, writer)
    return ending


def run_simulated(booking: Booking, player: Player, copy_to: Path | None = None) -> Ending:
    booking.plan()
    with booking.open() as writer, _closing(writer, copy_to) as ending:
        _run(simulated_stage(writer.record, player), writer, booking)
        _finish(writer)
    return ending


def simulated_stage(record: Record[AnySession], player: Player) -> SimulatedStage:
    session = record.session
    if isinstance(session, KleinSession):
        choices = player(session, record.trials)
    else:
        cell = session.study.cell(session.condition)
        choices = player(session, make_schedule(session.study, cell, session.participant))
    return SimulatedStage(choices, random_stream(session.study.seed, session.participant))


def _refuse_rig(problems: list[str]) -> None:
    if problems:
        raise InputError(
            f"This computer is not ready for a real session. {' '.join(problems)} "
            'To try the study, add --pilot. To go on regardless, add --override-rig "the reason".'
        )


def _note_rig(session: AnySession, rig: dict[str, Any], warnings: list[str]) -> None:
    if session.rig:
        session.rig.setdefault("resumed_on", []).append(rig | {"time": timestamp()})
    else:
        session.rig = rig
    session.warnings = list(dict.fromkeys([*session.warnings, *warnings]))


def _run(stage: Stage, writer: RecordWriter, booking: Booking) -> None:
    if writer.record.session.status != "complete":  # If it is, only its files remain to be written.
        run_session(stage, writer, resuming=isinstance(booking, ResumedSession))


def _finish(writer: RecordWriter) -> None:
    try:
        writer.finish()
    except OSError as error:
        raise Stopped(
            f"every trial is saved, but the final files could not be written ({error}). "
            "Close any program that has them open"
        ) from None


@contextmanager
def _closing(writer: RecordWriter, copy_to: Path | None) -> Iterator[Ending]:
    """Keeps the second copy, and turns an early end into an `Ending` that says why."""
    session, ending = writer.record.session, Ending(writer)
    session.copy_to = str(copy_to.absolute()) if copy_to else session.copy_to
    copier = Copier(Path(session.copy_to), session) if session.copy_to else None
    if copier:
        writer.on_change = copier.offer
    try:
        yield ending
    except ConsentDeclined as declined:
        ending.problem = str(declined)
        record_withdrawal(writer.paths, ending.problem, erase=False)
    except Stopped as stopped:
        ending.problem = str(stopped)
    except KeyboardInterrupt:
        ending.problem = "stopped with Ctrl-C" if writer.paths.journal.exists() else ""
    finally:
        if copier:
            copier.offer(writer.files())
            ending.copy_problem = copier.wait(_COPY_PATIENCE)
