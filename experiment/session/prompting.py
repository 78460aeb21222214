"""What every trial has: a fixation, a prompt, the key that answers it, and their times."""

import math
from collections.abc import Sequence
from typing import Any

from experiment.session.live import LiveSession
from experiment.session.stage import ESCAPE
from study.design.timing import Durations
from study.scenes.screens import Fixation, Prompt, TrialScreen


def fixate(
    live: LiveSession[Any],
    fixation: Fixation,
    prompt: Prompt,
    durations: Durations,
    follows_a_trial: bool,
) -> tuple[float, dict[str, Any]]:
    """Leaves the prompt up. Returns its onset, and the trial file's columns of times so far."""
    stage = live.stage
    fixation_onset = stage.show(fixation)
    if not follows_a_trial:
        stage.take_dropped_frames()  # Frames lost on an untimed page do not matter.
    stage.hold(durations.fixation)
    onset = stage.show(prompt)
    times = {"fixation_onset": live.clock(fixation_onset), "stimulus_onset": live.clock(onset)}
    return onset, times


def fixate_and_ask(
    live: LiveSession[Any],
    fixation: Fixation,
    prompt: Prompt,
    keys: Sequence[str],
    durations: Durations,
    follows_a_trial: bool,
) -> tuple[str | None, dict[str, Any]]:
    """The key, unless they missed the deadline, and the trial file's columns of times so far.

    With no deadline to wait for, Escape and the pause key act at once, and the trial begins again.
    """
    stage = live.stage
    while True:
        onset, times = fixate(live, fixation, prompt, durations, follows_a_trial)
        if durations.response < math.inf:
            press = stage.wait_for_key(keys, durations.response)
        else:
            press = stage.wait_for_key((*keys, live.study.keys.pause, ESCAPE))
        if not press or press.key in keys:
            break
        live.attend_to_requests(press.key)
        follows_a_trial = False
    return (press.key, times | {"rt": round(press.time - onset, 6)}) if press else (None, times)


def show_feedback(live: LiveSession[Any], screen: TrialScreen) -> dict[str, Any]:
    """The last columns of times. Frames are counted since the last trial's feedback appeared."""
    onset = live.stage.show(screen)
    return {"feedback_onset": live.clock(onset), "dropped_frames": live.stage.take_dropped_frames()}
