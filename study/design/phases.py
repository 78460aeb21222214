"""What every study's list of phases has in common."""

from collections.abc import Iterable, Sequence
from typing import Literal

from study.design.base import no_repeats
from study.design.settings import Name, Settings


class OpeningOrClosingPhase(Settings):
    """Its wording is in the study's table of the same name as its kind."""

    kind: Literal["consent", "demographics", "debrief"]
    name: Name


def check_phase_names(names: Sequence[str], skipped: Iterable[str]) -> None:
    no_repeats("phases", names)
    for name in skipped:
        if name not in names:
            raise ValueError(f"skip: there is no phase {name}. Use any of: {', '.join(names)}.")
