"""A row of the trial file. A study has further columns only for what it uses."""

import re
from functools import cache
from typing import Any, NamedTuple

from study.category.design import CategoryStudy
from study.category.stimuli import Stimuli
from study.export.contents import SESSION, Column, yes_or_no
from study.records.schema import Origin

NAMING = re.compile(r"stimulus|item\d")  # the further columns that hold text


class TrialRow(NamedTuple):
    """The first eight columns are enough to analyse and fit."""

    participant: str
    task: int
    map: str
    trial: int
    u1: int | float
    u2: int | float
    choice: int | None
    outcome: int | None
    order: int
    phase: str
    condition: str
    block: int
    feedback: int
    correct: int | None
    rt: float | None
    p_option1: float | None
    fixation_onset: float
    stimulus_onset: float
    confirmation_onset: float | None
    feedback_onset: float
    dropped_frames: int | None
    origin: Origin


def further_columns(study: CategoryStudy) -> dict[str, Column]:
    phases, stimuli, found = study.every_trial_phase, study.stimuli, {}
    if study.n_sessions > 1:
        found["session"] = SESSION
    if not stimuli.values:
        found["stimulus"] = Column("The stimulus, by its name in the study's table.")
    found |= dict([*feature_columns(stimuli).items()][2:])
    chooses = any(phase.chooses_stimuli for phase in phases) or 0 in stimuli.frequencies
    if chooses and not study.is_continuous:
        untaught = "Never shown with feedback in this task."
        found["held_out"] = yes_or_no(
            "Whether the stimulus was held out of training.", untaught, "Trained."
        )
    found |= of_options(study)
    if study.revision > 1 and _deadline_varies(study):
        found["deadline"] = Column("The time allowed for the choice. Missing if self-paced.", "s")
    if any(phase.confidence for phase in phases):
        ratings = {str(n): text for n, text in enumerate(study.confidence.options, 1)}
        found |= {
            "confidence": Column(f"The answer to “{study.confidence.question}”", levels=ratings),
            "confidence_rt": Column("From the question about confidence to its key press.", "s"),
            "confidence_onset": Column("When that question appeared, on the session's clock.", "s"),
        }
    if study.points:
        found["points"] = Column("The points that the trial won, whether or not it had feedback.")
    if any(phase.scanner for phase in phases):
        found["run"] = Column("The scanner's run, counted from 1. Each begins with a trigger.")
        found["trigger_onset"] = Column("When the run's trigger came, on the session's clock.", "s")
    return found


def feature_columns(stimuli: Stimuli) -> dict[str, Column]:
    """A trial file has at least two."""
    count, levels = len(stimuli.features[0]), f"from 1 to {stimuli.levels}"
    about = [f"Feature {number} of the stimulus." for number in range(1, count + 1)]
    if stimuli.is_grid:
        about = [f"The level of the {side} stimulus, {levels}." for side in ("left", "right")]
    elif stimuli.has_levels:
        where = "counting clockwise from the top left"
        about = [f"The level of stimulus {n + 1}, {where}, {levels}." for n in range(count)]
    elif stimuli.is_drawn:
        about = [f"The {stimuli.shape}'s {stimuli.described(name)}." for name in stimuli.ranges]
    about += ["Always 0, since the stimuli have one feature."] if count == 1 else []
    return {f"u{number}": Column(text) for number, text in enumerate(about, 1)}


def of_options(study: CategoryStudy) -> dict[str, Column]:
    """The same columns as another lab's task would have, as observed data."""
    places, phases, found = study.most_places, study.every_trial_phase, {}
    shows = {own.feedback_shows for own, _, _ in study.each_task_as_met()}

    def of_each(stem: str, about: str, first: int = 1) -> dict[str, Column]:
        return {f"{stem}{n}": Column(about.format(n)) for n in range(first, places + 1)}

    if places > 2:
        found["options"] = Column("How many options were on offer.")
    if study.has_items:
        found |= of_each("item", "The option that was in place {}, by its name.")
    if study.rewards:
        found["reward"] = Column("What the chosen option paid, whether or not it was shown.")
        if "all-rewards" in shows:
            found |= of_each("reward", "What option {} was shown to pay.")
        found |= of_each("worth", "What option {} was worth, which the participant was not shown.")
    elif places > 2:
        found |= of_each("p_option", "The probability of option {} for this stimulus.", 2)
    if any(phase.watched for phase in phases):
        found["watched"] = yes_or_no("Whether the trial asked for no answer.")
        if "reward" in shows:
            found["choice_watched"] = Column("The option whose reward was shown, if watched.")
    if any(phase.reversals for phase in phases):
        found["reversals"] = Column("How often the task's map had been reversed by then.")
    return found


def _deadline_varies(study: CategoryStudy) -> bool:
    layers = [*study.arms.values(), *study.every_trial_phase]
    return isinstance(study.timing.response, tuple) or any("response" in x.timing for x in layers)


def row_type(study: CategoryStudy) -> type[Any]:
    return _with_columns(tuple(further_columns(study)))


@cache
def _with_columns(names: tuple[str, ...]) -> type[Any]:
    further = [(name, str if NAMING.fullmatch(name) else int | float | None) for name in names]
    fields = [*TrialRow.__annotations__.items(), *further]
    return NamedTuple("TrialRow", fields) if names else TrialRow  # type: ignore[return-value]
