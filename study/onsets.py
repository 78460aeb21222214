"""When each trial's stimulus, response and feedback came, as a recording counts time."""

import numpy as np
import pandas as pd

from study.arrays import Floats
from study.reading.dataset import Participant

_LONGEST_TRIAL = 120  # seconds. A lab's onsets that are typically further apart are in other units.


def onsets_of(person: Participant) -> dict[str, Floats]:
    """In seconds from a scanner run's trigger, or else from the start of the session.

    A lab's own columns are taken as they stand. Without any, there are none.
    """
    trials = person.trials

    def numbers(name: str) -> Floats:
        cells = trials[name] if name in trials else np.full(len(trials), np.nan)
        return np.asarray(pd.to_numeric(cells, errors="coerce"), float)

    stimulus, run = numbers("stimulus_onset"), numbers("run")
    known = stimulus[~np.isnan(stimulus)]
    if not len(known) or (len(known) > 1 and np.median(abs(np.diff(known))) > _LONGEST_TRIAL):
        return {}
    zero = np.zeros(len(trials))
    if days := person.session and person.session.days:
        zero = np.array([day.onset for day in days])[trials["session"].to_numpy(int) - 1]
    trigger = numbers("trigger_onset")
    zero = np.where((run > 0) & ~np.isnan(trigger), trigger, zero)
    times = {
        "onset_stimulus": stimulus,
        "onset_response": stimulus + numbers("rt"),
        "onset_feedback": numbers("feedback_onset"),
    }
    found = {name: (each - zero).round(6) for name, each in times.items()}
    return found if np.isnan(run).all() else {"run": run} | found
