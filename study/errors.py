"""The one error that means "the input needs mending", as opposed to a fault in the program."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(Exception):
    """Bad input. The message names the place and the cure."""


def suggestion(wrong: str, known: Iterable[str]) -> str:
    """A "Did you mean" sentence with a leading space, or nothing if no name is close."""
    by_lower = {name.lower(): name for name in known}
    close = get_close_matches(wrong.lower(), by_lower, n=1, cutoff=0.66)
    return f" Did you mean {by_lower[close[0]]}?" if close else ""


def pick(name: str, known: Iterable[str], place: str) -> str:
    """The entry of `known` that `name` spells, in any letter case."""
    names = list(known)
    for candidate in names:
        if candidate.casefold() == name.strip().casefold():
            return candidate
    raise InputError(
        f"{place}: {name!r} is unknown.{suggestion(name, names)} Use one of: {', '.join(names)}."
    )
