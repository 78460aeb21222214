"""A whole visit: the rig is tested, the folder taken, the session run and its files closed."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from experiment.paradigm import sessions_of
from experiment.rig.monitor import load_profile
from experiment.rig.screen_test import missing_screen, refresh_problems, size_problems, too_coarse
from experiment.session.copier import Copier
from experiment.session.enrolment import NewSession, ResumedSession
from experiment.session.flow import run_session, say_goodbye
from experiment.session.frames import FrameStage
from experiment.session.live import Stopped
from experiment.session.questions import ConsentDeclined
from experiment.session.simulated import Answer, SimulatedStage
from study.errors import InputError
from study.randomness import schedule_rng
from study.records.holders import COPY, note_holder
from study.records.journal import Record
from study.records.schema import Session, id_key, identity, timestamp
from study.records.withdrawal import new_notice
from study.records.writer import RecordWriter
from study.typesetting.legibility import typesetter_for, unreadable

Enrolment = NewSession | ResumedSession
# It notes what it is in the session, and returns a choice for each trial, those recorded included.
Player = Callable[[Record], Sequence[Answer]]
_COPY_PATIENCE = 10  # seconds, once the session is over


@dataclass
class Ending:
    writer: RecordWriter
    problem: str = ""  # why the session is not complete
    copy_problem: str = ""


def require_a_screen() -> None:
    if find_spec("psychopy") is None:
        too_new = sys.version_info >= (3, 13)
        python = " with Python 3.11, as it does not run on this one" if too_new else ""
        raise InputError(
            f"A session needs PsychoPy. Install it{python}: pip install -r requirements.txt"
        )
    if sys.platform == "linux" and not os.environ.get("DISPLAY"):
        raise InputError("There is no screen (DISPLAY is not set). Run this on a desktop.")


def run_in_window(
    enrolment: Enrolment, monitor: str, override: str | None, copy_to: Path | None
) -> Ending:
    """`override` is the reason for running a real session on a rig that fails its tests."""
    planned, resuming = enrolment.plan(), isinstance(enrolment, ResumedSession)
    sessions = sessions_of(planned.study.kind)
    sessions.check_materials(planned.study)
    typesetter, unread = typesetter_for(planned.study), unreadable(planned.study)
    if unread and not resuming:  # One that has begun must be able to end.
        raise InputError(unread[0])
    require_a_screen()
    profile, pilot = load_profile(monitor), planned.origin == "pilot"
    for problem in too_coarse(profile, sessions.scenery(planned.study).least_degree_px):
        raise InputError(problem)
    problems: list[str] = []

    def note(*found: str) -> None:
        problems.extend(found)
        if problems and not pilot and override is None:
            raise InputError(
                f"This computer is not ready for a real session. {' '.join(problems)} To try the "
                'study, add --pilot. To go on regardless, add --override-rig "the reason".'
            )

    if not profile.checked:
        note("This screen's size has not been checked. Run `subspace check`.")
    from experiment.window.display import count_screens, open_display

    note(*missing_screen(profile, count_screens()))
    with open_display(planned.study, profile, windowed=pilot) as display:
        sizes = size_problems(profile, display.screen_px)
        note(*sizes, *refresh_problems(profile, display.refresh))
        rig = {"monitor": monitor, "profile": profile.model_dump(), **display.description()}
        rig |= {"problems": problems, "override": override if problems else None}
        rig["fonts"] = [font.name for font in typesetter.fonts.used]
        with enrolment.open(copy_to) as writer:
            session = writer.record.session
            _note_rig(session, rig, [*display.warnings, *problems, *unread])
            stage = FrameStage(display, typesetter.pages)
            with _closing(writer) as ending:
                try:
                    run_session(stage, writer, resuming=type(enrolment) is ResumedSession)
                finally:
                    if about_markers := display.marker_warnings():
                        session.warnings += about_markers
                        with suppress(OSError):
                            writer.add(session)
                _finish(writer)
                with suppress(Stopped):  # The session is complete, whatever the keyboard does now.
                    say_goodbye(stage, writer)
    return ending


def run_simulated(enrolment: Enrolment, player: Player, copy_to: Path | None = None) -> Ending:
    with enrolment.open(copy_to) as writer, _closing(writer) as ending:
        stage = simulated_stage(writer.record, player)
        run_session(stage, writer, resuming=type(enrolment) is ResumedSession)
        _finish(writer)
    return ending


def simulated_stage(record: Record, player: Player) -> SimulatedStage:
    session = record.session
    return SimulatedStage(player(record), schedule_rng(session.study.seed, session.participant))


def _note_rig(session: Session, rig: dict[str, Any], warnings: list[str]) -> None:
    if session.rig:
        session.rig.setdefault("resumed_on", []).append(rig | {"time": timestamp()})
    else:
        session.rig = rig
    session.warnings = list(dict.fromkeys([*session.warnings, *warnings]))


def _finish(writer: RecordWriter) -> None:
    try:
        writer.finish()
    except OSError as error:
        raise Stopped(
            f"every trial is saved, but the final files could not be written ({error}). "
            "Close any program that has them open"
        ) from None


@contextmanager
def _closing(writer: RecordWriter) -> Iterator[Ending]:
    """Keeps the second copy, and turns an early end into an `Ending` that says why."""
    session, ending = writer.record.session, Ending(writer)
    copier = Copier(Path(session.copy_to), session) if session.copy_to else None
    if copier:
        people = {identity(session): id_key(session.participant)}
        note_holder(copier.folder, COPY, people, adding=True, source=writer.paths.folder.parent)
        writer.on_change = copier.offer
    try:
        yield ending
    except ConsentDeclined as declined:
        ending.problem = str(declined)
        writer.withdraw(new_notice(writer.paths, ending.problem))
    except Stopped as stopped:
        ending.problem = str(stopped)
    except KeyboardInterrupt:
        if writer.paths.journal.exists() and session.status != "waiting":
            ending.problem = "stopped with Ctrl-C"
    finally:
        if copier:
            copier.offer(writer.files())
            ending.copy_problem = copier.wait(_COPY_PATIENCE)
