"""When each trial's stimulus, response and feedback came, as a recording counts time."""

from contextlib import suppress

import numpy as np
import pandas as pd

from study.arrays import Floats
from study.design.base import Study
from study.errors import InputError
from study.reading.dataset import Participant
from study.reading.surveys import own_study
from study.volumes import Volumes

_LONGEST_TRIAL = 120  # seconds. A lab's onsets that are typically further apart are in other units.


def _numbers(trials: pd.DataFrame, name: str) -> Floats:
    cells = trials[name] if name in trials else np.full(len(trials), np.nan)
    return np.array(cells if cells.dtype == float else pd.to_numeric(cells, errors="coerce"), float)


def zeros_of(person: Participant, study: Study, volumes: Volumes) -> Floats:
    """For each trial, its run's first stored volume, or else the start of its session."""
    trials, zero = person.trials, np.zeros(len(person.trials))
    if days := person.session and person.session.days:
        zero = np.array([day.onset for day in days], float)[trials["session"].to_numpy(int) - 1]
    run, trigger = _numbers(trials, "run"), _numbers(trials, "trigger_onset")
    scanner = getattr(own_study(person, study), "scanner", None)
    for began in np.unique(trigger[(run > 0) & ~np.isnan(trigger)]):
        zero[own := trigger == began] = began
        if scanner:
            name = f"run {run[own][0]:g}"
            name += f" in session {trials['session'][own].iloc[0]}" if days else ""
            span = np.array([began, np.fmax.reduce(_numbers(trials, "feedback_onset")[own])])
            zero[own] = volumes.first_stored(person, scanner, name, span)
    return zero


def onsets_of(person: Participant, study: Study) -> dict[str, Floats]:
    """In seconds from `zeros_of`, and empty where the study does not say enough to tell.

    A lab's own columns are taken as they stand. Without any, there are none.
    """
    trials = person.trials
    stimulus, run = _numbers(trials, "stimulus_onset"), _numbers(trials, "run")
    known = stimulus[~np.isnan(stimulus)]
    if not len(known) or (len(known) > 1 and np.median(abs(np.diff(known))) > _LONGEST_TRIAL):
        return {}
    zero = np.full(len(trials), np.nan)
    with suppress(InputError):  # The export asks for what is missing.
        zero = zeros_of(person, study, Volumes())
    times = {
        "onset_stimulus": stimulus,
        "onset_response": stimulus + _numbers(trials, "rt"),
        "onset_feedback": _numbers(trials, "feedback_onset"),
    }
    found = {name: (each - zero).round(6) for name, each in times.items()}
    return found if np.isnan(run).all() else {"run": run} | found
