"""A fitted learner's regressors, each on the event that it belongs to."""

from dataclasses import replace

import pandas as pd

from study.errors import InputError
from study.export.contents import Column, Described, described

_EVENTS = ("stimulus", "response", "feedback")
_CARRIED = ("order", "task", "phase", "choice", "outcome", "correct", "session")
_REGRESSORS = {  # The event, the meaning, and the units where they are not the feedback's.
    "chosen_value": ("stimulus", "What {} expected the chosen option to pay.", ""),
    "entropy": ("stimulus", "The entropy of {}'s probabilities of each choice.", "nat"),
    "choice_surprise": ("response", "Minus the log of {}'s probability of this choice.", "nat"),
    "reward_prediction_error": ("feedback", "What the choice paid, less {}'s chosen_value.", ""),
    "unsigned_prediction_error": ("feedback", "The size of {}'s reward_prediction_error.", ""),
    "surprise": ("feedback", "Minus the log of {}'s probability of this feedback.", "nat"),
}


def with_regressors(
    events: Described | None, trials: Described, predicted: pd.DataFrame, model: str
) -> Described:
    """`predicted` has the learner's predictions and the `order` of their trials.

    Without `events`, as for another lab's data, they are made from the predictions' onsets.
    """
    keys = ["participant", "order"]
    if "onset_stimulus" not in predicted:
        raise InputError(
            "Events need onsets, and these trials have none. Give them the columns stimulus_onset "
            "and feedback_onset, in seconds, or name yours so in columns.toml. Then fit again. "
            "predictions.csv has the regressors meanwhile."
        )
    if events is None:
        events = _from_onsets(trials, predicted)
    shown = events.rows.astype({"order": int, "onset": float})
    responses = shown[shown["trial_type"] == "stimulus"].dropna(subset="response_time")
    responses = responses.assign(
        onset=(responses["onset"] + responses["response_time"].astype(float)).round(6),
        duration=0,
        trial_type="response",
        value=None,
        response_time=None,
    )
    rows = pd.concat([shown, responses]).dropna(subset="onset")
    rows = rows.sort_values([*keys, "onset"], kind="stable")
    rows = rows.merge(predicted[[*keys, *_REGRESSORS]], "left", keys)
    kinds = events.columns["trial_type"]
    levels = {**kinds.levels, "response": "The key press."}
    columns = {**events.columns, "trial_type": replace(kinds, levels=levels)}
    for name, (event, meaning, units) in _REGRESSORS.items():
        rows[name] = rows[name].where(rows["trial_type"] == event)
        scale = "" if units else " A right answer pays 1, and rewards keep their own units."
        how = f" On {event} events, from the participant's own fit, and not centred."
        columns[name] = Column(meaning.format(f"the learner {model}") + scale + how, units)
    found = described(events.description, rows, columns)
    # BIDS asks for a duration, even if none is known.
    return replace(
        found,
        columns={"onset": columns["onset"], "duration": columns["duration"]} | dict(found.columns),
    )


def _from_onsets(trials: Described, predicted: pd.DataFrame) -> Described:
    carried = {name: trials.columns[name] for name in _CARRIED if name in trials.columns}
    runs = {"run": Column("The scanner's run.")} if "run" in predicted else {}
    times = predicted[["participant", "order", *runs, *(f"onset_{name}" for name in _EVENTS)]]
    rows = trials.rows[["participant", *carried]].merge(times)
    each_run = [name for name in ("participant", "session", "run") if name in rows]
    timed = rows.dropna(subset="onset_stimulus")
    if (back := timed.groupby(each_run, dropna=False)["onset_stimulus"].diff() < 0).any():
        raise InputError(
            f"The onsets of {timed['participant'][back].iloc[0]} start again part of the way "
            "through. Name the column that numbers the runs as run in columns.toml, and fit again."
        )
    rt = (rows["onset_response"] - rows["onset_stimulus"]).round(6)
    stimuli = {"onset": rows["onset_stimulus"], "duration": rt, "response_time": rt}
    events = [
        rows.assign(trial_type="stimulus", **stimuli),
        rows.assign(trial_type="feedback", onset=rows["onset_feedback"], duration=0),
    ]
    columns = {
        "onset": Column("When it came, as the lab's files count time.", "s"),
        "duration": Column("For a stimulus, until the key press. The rest count as instants.", "s"),
        "trial_type": Column("The event.", levels={name: name.capitalize() for name in _EVENTS}),
        "response_time": Column("From the stimulus to the key press.", "s"),
    }
    return Described("One row an event.", pd.concat(events), columns | carried | runs)
