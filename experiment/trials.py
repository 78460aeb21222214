"""Trials, the blocks that they come in, and the breaks between."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from experiment.conductor import Conductor
from experiment.screens import Confirmation, Feedback, Fixation, Message, PracticeWord, Stimulus
from study.design import Study
from study.phases import PracticePhase, TrialsPhase
from study.records import Break, PracticeTrial, TrialRow
from study.schedule import PlannedTrial, random_stream, shuffled


class _Played(NamedTuple):
    choice: int | None
    rt: float | None
    fixation_onset: float
    stimulus_onset: float
    confirmation_onset: float | None
    feedback_onset: float
    dropped_frames: int | None  # since the previous trial's feedback appeared


def run_trials(
    conductor: Conductor[Study], phase: TrialsPhase, planned: Sequence[PlannedTrial]
) -> None:
    """One phase's trials, leaving out those that are already recorded."""
    session, timing = conductor.session, conductor.study.timing
    conductor.stage.take_stray_keys()
    follows_a_trial = False
    for before, trial in zip([planned[0], *planned], planned, strict=False):
        if trial.order <= len(conductor.record.trials):
            continue
        if trial.round != before.round and _rest(conductor, before, planned[-1].round):
            follows_a_trial = False
        cue = conductor.study.cue(trial.task) if phase.interleaved_with else ""
        stimulus = Stimulus(trial.u1, trial.u2, trial.order, cue)
        outcome = trial.outcome if trial.feedback else None
        played = _play(conductor, stimulus, trial.cued_task, outcome, follows_a_trial)
        plan = {name: value for name, value in trial._asdict().items() if name in TrialRow._fields}
        plan["feedback"] = int(trial.feedback and played.choice is not None)
        row = TrialRow(
            participant=session.participant,
            condition=session.condition,
            origin=session.origin,
            correct=None if played.choice is None else int(played.choice == trial.outcome),
            **plan,
            **played._asdict(),
        )
        conductor.start_saving(row)  # while the feedback is up
        conductor.stage.hold(timing.feedback)
        conductor.finish_saving()
        follows_a_trial = not conductor.attend_to_requests()


def run_practice(conductor: Conductor[Study], phase: PracticePhase) -> None:
    study, session = conductor.study, conductor.session
    conductor.page(conductor.study.worded(study.practice.before, phase.task))
    chance = random_stream(study.seed, session.participant, phase.name)
    for option in shuffled((1 + i % 2 for i in range(study.practice.trials)), chance):
        word = PracticeWord(study.tasks[phase.task - 1].options[option - 1])
        played = _play(conductor, word, phase.task, option, follows_a_trial=False)
        session.practice.append(PracticeTrial(option=option, choice=played.choice, rt=played.rt))
        conductor.stage.hold(study.timing.feedback)
        conductor.attend_to_requests()
    conductor.page(conductor.study.worded(study.practice.after, phase.task))


def _play(
    conductor: Conductor[Study],
    stimulus: Stimulus | PracticeWord,
    task: int,
    outcome: int | None,
    follows_a_trial: bool,
) -> _Played:
    """A trial up to the moment when its feedback appears. A probe has no `outcome`."""
    stage, study = conductor.stage, conductor.study
    fixation_onset = stage.show(Fixation(stimulus.cue if isinstance(stimulus, Stimulus) else ""))
    if not follows_a_trial:
        stage.take_dropped_frames()  # Frames lost on an untimed page do not matter.
    stage.hold(study.timing.fixation)
    stimulus_onset = stage.show(stimulus)
    choice = rt = confirmation_onset = None
    verdict = study.text.too_slow
    if press := stage.wait_for_key(study.keys.options, study.timing.response):
        choice, rt = study.keys.options.index(press.key) + 1, round(press.time - stimulus_onset, 6)
        chosen = study.tasks[task - 1].options[choice - 1]
        confirmation_onset = conductor.clock(stage.show(Confirmation(stimulus, chosen)))
        stage.hold(study.timing.confirmation)
        verdict = study.text.correct if choice == outcome else study.text.incorrect
        verdict = verdict if outcome else study.text.no_feedback
    feedback_onset = stage.show(Feedback(verdict))
    return _Played(
        choice,
        rt,
        conductor.clock(fixation_onset),
        conductor.clock(stimulus_onset),
        confirmation_onset,
        conductor.clock(feedback_onset),
        stage.take_dropped_frames(),
    )


def _rest(conductor: Conductor[Study], last: PlannedTrial, rounds: int) -> bool:
    """The break after `last`, unless it was taken before an interruption."""
    study, session = conductor.study, conductor.session
    if any((taken.task, taken.after_block) == (last.task, last.block) for taken in session.breaks):
        return False
    began = conductor.record.trials[-1].feedback_onset + study.timing.feedback
    earliest = began + study.cell(session.condition).break_seconds
    text = conductor.study.worded(study.text.rest, block=last.round, blocks=rounds)
    while (left := earliest - conductor.clock()) > 1e-6:
        seconds = math.ceil(left - 0.05) or 1
        conductor.stage.show(
            Message(text, conductor.study.worded(study.text.countdown, seconds=seconds))
        )
        conductor.stage.hold(left - seconds + 1)
        conductor.attend_to_requests()
    conductor.page(text)
    length = round(conductor.clock() - began, 3)
    session.breaks.append(Break(task=last.task, after_block=last.block, seconds=length))
    conductor.save()
    conductor.stage.take_stray_keys()
    return True
