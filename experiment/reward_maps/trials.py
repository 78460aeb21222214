"""Trials, the blocks that they come in, and the breaks between."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from experiment.reward_maps.screens import Confirmation, Feedback, PracticeWord, Stimulus
from experiment.session.live import LiveSession
from experiment.session.screens import Fixation, Message
from study.randomness import schedule_rng, shuffled
from study.records.schema import Break, PracticeTrial
from study.reward_maps.design import RewardMapStudy
from study.reward_maps.phases import PracticePhase, TrialsPhase
from study.reward_maps.schedule import PlannedTrial
from study.reward_maps.table import TrialRow


class _Played(NamedTuple):
    choice: int | None
    rt: float | None
    fixation_onset: float
    stimulus_onset: float
    confirmation_onset: float | None
    feedback_onset: float
    dropped_frames: int | None  # since the previous trial's feedback appeared


def run_trials(
    live: LiveSession[RewardMapStudy], phase: TrialsPhase, planned: Sequence[PlannedTrial]
) -> None:
    """One phase's trials, leaving out those that are already recorded."""
    session, timing = live.session, live.study.timing
    live.stage.take_stray_keys()
    follows_a_trial = False
    for before, trial in zip([planned[0], *planned], planned, strict=False):
        if trial.order <= len(live.record.trials):
            continue
        if trial.round != before.round and _rest(live, before, planned[-1].round):
            follows_a_trial = False
        cue = live.study.cue(trial.task) if phase.interleaved_with else ""
        stimulus = Stimulus(trial.u1, trial.u2, trial.order, cue)
        outcome = trial.outcome if trial.feedback else None
        played = _play(live, stimulus, trial.cued_task, outcome, follows_a_trial)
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
        live.start_saving(row)  # while the feedback is up
        live.stage.hold(timing.feedback)
        live.finish_saving()
        follows_a_trial = not live.attend_to_requests()


def run_practice(live: LiveSession[RewardMapStudy], phase: PracticePhase) -> None:
    study, session = live.study, live.session
    live.page(live.study.worded(study.practice.before, phase.task))
    rng = schedule_rng(study.seed, session.participant, phase.name)
    for option in shuffled((1 + i % 2 for i in range(study.practice.trials)), rng):
        word = PracticeWord(study.tasks[phase.task - 1].options[option - 1])
        played = _play(live, word, phase.task, option, follows_a_trial=False)
        session.practice.append(PracticeTrial(option=option, choice=played.choice, rt=played.rt))
        live.stage.hold(study.timing.feedback)
        live.attend_to_requests()
    live.page(live.study.worded(study.practice.after, phase.task))


def _play(
    live: LiveSession[RewardMapStudy],
    stimulus: Stimulus | PracticeWord,
    task: int,
    outcome: int | None,
    follows_a_trial: bool,
) -> _Played:
    """A trial up to the moment when its feedback appears. A probe has no `outcome`."""
    stage, study = live.stage, live.study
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
        confirmation_onset = live.clock(stage.show(Confirmation(stimulus, chosen)))
        stage.hold(study.timing.confirmation)
        verdict = study.text.correct if choice == outcome else study.text.incorrect
        verdict = verdict if outcome else study.text.no_feedback
    feedback_onset = stage.show(Feedback(verdict))
    return _Played(
        choice,
        rt,
        live.clock(fixation_onset),
        live.clock(stimulus_onset),
        confirmation_onset,
        live.clock(feedback_onset),
        stage.take_dropped_frames(),
    )


def _rest(live: LiveSession[RewardMapStudy], last: PlannedTrial, rounds: int) -> bool:
    """The break after `last`, unless it was taken before an interruption."""
    study, session = live.study, live.session
    if any((taken.task, taken.after_block) == (last.task, last.block) for taken in session.breaks):
        return False
    began = live.record.trials[-1].feedback_onset + study.timing.feedback
    earliest = began + study.cell(session.condition).break_seconds
    text = live.study.worded(study.text.rest, block=last.round, blocks=rounds)
    while (left := earliest - live.clock()) > 1e-6:
        seconds = math.ceil(left - 0.05) or 1
        live.stage.show(Message(text, live.study.worded(study.text.countdown, seconds=seconds)))
        live.stage.hold(left - seconds + 1)
        live.attend_to_requests()
    live.page(text)
    length = round(live.clock() - began, 3)
    session.breaks.append(Break(task=last.task, after_block=last.block, seconds=length))
    live.save()
    live.stage.take_stray_keys()
    return True
