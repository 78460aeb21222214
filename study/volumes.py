"""When a scanner run's first stored volume began, which is where BIDS counts its onsets from."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from study.arrays import Floats
from study.errors import InputError
from study.reading.dataset import Participant

_SLACK = 0.1  # of a volume, by which a trigger may be off the beat
_SAME = 0.006  # seconds, since a spreadsheet may have rounded a trigger's time


@dataclass
class Volumes:
    """What the lab says after the event, which outranks a session's study, and what to tell it."""

    discarded: int | None = None
    repetition_time: float | None = None
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        if self.discarded is not None and self.discarded not in range(101):
            raise InputError("--discarded-volumes: give a whole number from 0 to 100.")
        if self.repetition_time is not None and not 0 < self.repetition_time <= 30:
            raise InputError("--repetition-time: give it in seconds, such as 1.5.")

    def first_stored(self, person: Participant, scanner: Any, run: str, span: Floats) -> float:
        """NaN if nothing can tell. `span` has the trigger that began the trials, and their end."""
        who, dummies = f"{run} of {person.id}", scanner.dummy_volumes
        discarded = scanner.discarded_volumes if self.discarded is None else self.discarded
        if discarded is None and dummies:
            raise InputError(
                f"Onsets count from the first stored volume, and the study of {person.id} does "
                f"not say whether its {dummies} dummy volumes are stored. If your images begin "
                "with them, add --discarded-volumes 0. If they do not, add --discarded-volumes "
                f"{dummies}. For later sessions, set scanner.discarded_volumes."
            )
        discarded, (began, ended) = discarded or 0, span
        heard = np.array(person.session.triggers if person.session else [])
        if not len(places := np.flatnonzero(abs(heard - began) < _SAME)):
            if discarded != dummies and not self.repetition_time:
                raise InputError(
                    f"Only one trigger of {who} was recorded, and it is not that of the first "
                    "stored volume. Add --repetition-time, in seconds."
                )
            return began + (discarded - dummies) * (self.repetition_time or 0)

        at = places[0]
        counted = heard[max(at - dummies, 0) :]
        counted = counted[counted <= ended]
        steps = np.diff(counted)
        beat = float(np.median(steps)) if len(steps) else 0
        if not beat or _on_the_beat(steps, beat).mean() < 0.7:  # as when a pulse gates the scan
            if discarded < len(counted):
                return counted[discarded]
            return self._unknown(who, "too few of its triggers came")

        # Counting alone would go wrong if a trigger was lost, or the scan began before the wait.
        first = heard[at]
        while len(earlier := heard[_on_the_beat(first - heard, beat)]):
            first = earlier.min()
        if counted[-1] > heard[at] and not _on_the_beat(counted - heard[at], beat).any():
            return self._unknown(who, "the key that began it is out of step with the scanner")
        listening = person.session.listening if person.session else []
        if any(first - (1 + _SLACK) * beat < since <= began for since in listening):
            return self._unknown(who, "the scanner was already running when the session opened")
        if (lead := round((began - first) / beat)) != dummies:
            self.notes.append(
                f"The trials of {who} began {lead} volumes into a scan, not {dummies}. Their "
                "onsets count from that scan's first stored volume."
            )
        due = first + discarded * beat
        nearest = heard[abs(heard - due).argmin()]
        return nearest if abs(nearest - due) < beat / 2 else due

    def _unknown(self, who: str, why: str) -> float:
        self.notes.append(f"No events were written for {who}: {why}, so its start is not known.")
        return np.nan


def _on_the_beat(steps: Floats, beat: float) -> np.ndarray:
    """One trigger may be missing."""
    return np.minimum(abs(steps / beat - 1), abs(steps / beat - 2)) < _SLACK
