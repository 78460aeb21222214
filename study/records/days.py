"""When someone who is between two sessions may come back.

Times are stored with their offset from UTC, so no time zone or summer time changes a gap.
"""

import math
import platform
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from time import time
from typing import Literal, NamedTuple

from study.design.gaps import GapPhase, length_in_words
from study.design.wording import fill
from study.errors import InputError
from study.files import touch_in
from study.records.schema import Day, RecordPaths, Session, timestamp

Standing = Literal["waiting", "due", "overdue"]
_QUIET_SECONDS = 300  # longer than most breaks


class Due(NamedTuple):
    session: int  # the one that is next
    gap: GapPhase
    since: float  # when the last one ended, in Unix time

    @property
    def earliest(self) -> float:
        """As people are told it: rounded up, so that they may come in the minute that it names."""
        return 60 * math.ceil((self.since + self.gap.limits[0]) / 60)

    @property
    def latest(self) -> float:
        return self.since + self.gap.limits[1]

    @property
    def away(self) -> float:
        return time() - self.since

    @property
    def standing(self) -> Standing:
        least, most = self.gap.limits
        return "waiting" if self.away < least else "due" if self.away <= most else "overdue"

    def __str__(self) -> str:
        if self.standing == "waiting":
            return f"session {self.session} from {date_of(self.earliest)}"
        verb = "by" if self.standing == "due" else "was due by"
        return f"session {self.session} {verb} {date_of(self.latest)}"


def date_of(moment: float) -> str:
    return datetime.fromtimestamp(moment).strftime("%a %d %b %H:%M")


def due_of(session: Session, clock_ahead: float | None = None) -> Due | None:
    """None unless they are between sessions. `clock_ahead` is this computer's, as in a `Day`."""
    if session.status != "waiting" or not (last := session.days[-1]).finished:
        return None
    since = datetime.fromisoformat(last.finished).timestamp()
    if clock_ahead is not None and last.clock_ahead is not None:
        since += clock_ahead - last.clock_ahead
    return Due(session.day + 1, session.gaps[session.day - 1], since)


def is_expected_back(session: Session) -> bool | None:
    """None unless their last session is over."""
    if due := due_of(session):
        return due.standing != "overdue"
    return False if session.days[-1].finished else session.days[-1].expected_back


def goodbye_text(session: Session, earliest: str, latest: str) -> str:
    """For someone who is between sessions."""
    numbers = {"session": session.day, "sessions": session.study.n_sessions}
    return fill(session.gaps[session.day - 1].goodbye, **numbers, earliest=earliest, latest=latest)


def clock_ahead_of(folder: Path) -> float | None:
    """A network drive dates a new file by its own clock, which all booths can then go by."""
    with suppress(OSError):
        return round((time() - touch_in(folder)) / 60) * 60
    return None


def check_on_time(participant: str, due: Due) -> None:
    if due.standing == "due":
        return
    now, ended = (
        datetime.fromtimestamp(at).strftime("%d %b %Y %H:%M") for at in (time(), due.since)
    )
    if due.away < 0:
        problem = f"Session {due.session - 1} of {participant} ended in the future, on {ended}."
    else:
        fault, limit = ("early", "from") if due.standing == "waiting" else ("late", "until")
        problem = (
            f"{participant} is too {fault} for session {due.session}, which may begin {limit} "
            f"{date_of(due.earliest if fault == 'early' else due.latest)}. They have been away for "
            f"{length_in_words(due.away)}, and the study asks for {due.gap.in_words}."
        )
    raise InputError(
        f"{problem} This computer's clock says {now}: set it, if that is wrong. To go on "
        'regardless, add --override-gap "the reason".'
    )


def check_not_running_elsewhere(session: Session, copy: RecordPaths) -> None:
    """No lock reaches from one booth to another, but a running session keeps its copy fresh."""
    if session.status != "running" or not (session.days and session.days[-1].places):
        return
    computer = session.days[-1].places[-1][0]
    changed = max(file.stat().st_mtime for file in copy[1:] if file.exists())
    quiet = time() - (clock_ahead_of(copy.folder) or 0) - changed
    if computer != platform.node() and quiet < _QUIET_SECONDS:
        raise InputError(
            f"{session.participant} seems to be in session {session.day} on {computer} right "
            "now. Check the ID. If that computer has failed, try again in "
            f"{length_in_words(_QUIET_SECONDS - quiet)}."
        )


def place_here(data: Path) -> tuple[str, str]:
    return platform.node(), str(data.resolve())


def day_in_a_booth(data: Path, booth: str, copy_to: str | None) -> Day:
    """One that begins now."""
    return Day(
        started=timestamp(),
        booth=booth,
        places=[place_here(data)],
        clock_ahead=clock_ahead_of(Path(copy_to)) if copy_to else None,
    )


def begin_day(session: Session, trials: int, day: Day) -> None:
    """The next session of someone who has this many trials. The flow then goes on into it."""
    if due := due_of(session, day.clock_ahead):
        day.gap = round(due.away, 3) if due.away >= 0 else None
    day.after_trial = trials
    session.days.append(day)
    session.status = "running"
