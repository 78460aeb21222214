"""Each screen of each trial as an event, for lining up with a recording."""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any

import pandas as pd

from study.category.design import CategoryStudy
from study.category.features import FEATURES
from study.category.markers import MarkerCodes, result_of
from study.category.options import ITEMS
from study.export.contents import Column, Described, described
from study.onsets import zeros_of
from study.reading.dataset import Dataset, Participant
from study.reading.surveys import own_study
from study.volumes import Volumes

_SCREENS = ("fixation", "stimulus", "confirmation", "confidence", "feedback")
_CARRIED = ("order", "task", "phase", *FEATURES, "stimulus", "choice", "outcome", "correct")


def _was_recorded(person: Participant, study: CategoryStudy) -> bool:
    profile = person.session.rig.get("profile", {}) if person.session else {}
    equipped = profile.get("marker_port") or profile.get("marker_stream")
    return bool(study.markers or equipped or "trigger_onset" in person.trials)


def events(
    data: Dataset[CategoryStudy], columns: Mapping[str, Column], volumes: Volumes, always: bool
) -> Described | None:
    """`columns` are those of the trials. With nothing recording there are none, unless `always`."""
    people = [person for person in data.participants if always or _was_recorded(person, data.study)]
    if not (rows := [row for person in people for row in _events_of(person, data.study, volumes)]):
        return None
    own = {
        "onset": Column(
            "When the screen appeared: from the run's first stored volume in a scanner, and "
            "otherwise from the start of the session.",
            "s",
        ),
        "duration": Column("How long it stayed. For feedback, as planned.", "s"),
        "trial_type": Column("The screen.", levels={name: name.capitalize() for name in _SCREENS}),
        "value": Column("The marker code that was sent as it appeared."),
        "response_time": Column("From this screen's onset to its key press.", "s"),
    }
    names = (*_CARRIED, *ITEMS, "reward", "watched", "confidence", "run", "session")
    carried = {name: columns[name] for name in names if name in columns}
    return described("One row a screen.", rows, own | carried)


def _events_of(
    person: Participant, study: CategoryStudy, volumes: Volumes
) -> Iterator[dict[str, Any]]:
    own = own_study(person, study)
    codes = getattr(own, "markers", None) or MarkerCodes()
    planned = own.planned_durations(person.id, person.trials)["feedback"]
    trials, zeros = person.trials.to_dict("records"), zeros_of(person, study, volumes)
    for trial, shown_for, zero in zip(trials, planned, zeros.tolist(), strict=True):
        if pd.isna(zero):
            continue
        onsets = {name: trial.get(f"{name}_onset") for name in _SCREENS}
        times = [(name, onset) for name, onset in onsets.items() if pd.notna(onset)]
        times.append(("", trial["feedback_onset"] + shown_for))
        response_times = {"stimulus": trial["rt"], "confidence": trial.get("confidence_rt")}
        for (screen, onset), (_, end) in pairwise(times):
            result = result_of(trial, screen, study.rewards)
            yield trial | {
                "onset": round(onset - zero, 6),
                "duration": round(end - onset, 6),
                "trial_type": screen,
                "value": codes.code(screen, trial["task"], result) or None,
                "response_time": response_times.get(screen),
            }
