"""The gap between two sessions of a study that takes several days."""

import re
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from study.design.settings import Name, Role, Settings
from study.design.wording import allowing

_SECONDS_IN = {"second": 1, "minute": 60, "hour": 3600, "day": 86_400, "week": 604_800}
_LENGTH = re.compile(rf"([0-9]{{1,9}}(?:\.[0-9]{{1,9}})?) *({'|'.join(_SECONDS_IN)})s?")
_LONGEST = 366 * _SECONDS_IN["day"]


def seconds_in(length: str) -> float:
    found = _LENGTH.fullmatch(length)
    return float(found[1]) * _SECONDS_IN[found[2]] if found else float("nan")


def _checked(given: object) -> str:
    if not seconds_in(length := str(given).strip().lower()) <= _LONGEST:
        raise ValueError(
            f'is {given!r:.40}. Give a number and its unit, in quotes, as "20 hours". Use minutes, '
            "hours, days or weeks, up to a year."
        )
    return length


def length_in_words(seconds: float) -> str:
    units = (unit for unit in ("day", "hour", "minute") if seconds >= 3 * _SECONDS_IN[unit])
    unit = next(units, "second")
    return f"{round(seconds / _SECONDS_IN[unit], int(unit in ('day', 'hour'))):g} {unit}s"


Length = Annotated[str, BeforeValidator(_checked)]


class GapPhase(Settings):
    """A session ends before it, and the next begins with its welcome."""

    kind: Literal["gap"]
    name: Name
    at_least: Length  # Both run from the end of the session before.
    at_most: Length
    goodbye: Annotated[str, allowing("session", "sessions", "earliest", "latest")] = (
        "That is the end of session {session} of {sessions}. Thank you!\n\n"
        "You can begin the next session\nfrom {earliest}\nuntil {latest}."
    )
    welcome: Annotated[str, allowing("session", "sessions")] = (
        "Welcome back. This is session {session} of {sessions}."
    )
    dates: Annotated[str, Role.WORDING] = Field(
        "%A %d %B, %H:%M", pattern=r"^([^%]|%[aAbBdHImMpyY])+$"
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.limits[0] >= self.limits[1]:
            raise ValueError("at_most must be longer than at_least, or nobody could come back.")
        return self

    @property
    def limits(self) -> tuple[float, float]:
        return seconds_in(self.at_least), seconds_in(self.at_most)

    @property
    def in_words(self) -> str:
        return f"{self.at_least} to {self.at_most}"
