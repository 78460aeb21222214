"""The phases of a study of reward maps."""

from typing import Any

from experiment.paradigm import Sessions, TrialPainter
from experiment.reward_maps.questionnaire import ask_strategy
from experiment.reward_maps.trials import run_practice, run_trials
from experiment.session.live import LiveSession
from study.records.journal import Record
from study.reward_maps import phases
from study.reward_maps.design import RewardMapStudy
from study.reward_maps.schedule import make_schedule
from study.reward_maps.stimuli import check_images_unchanged


class RewardMapProcedure:
    def __init__(self, live: LiveSession[RewardMapStudy]) -> None:
        self._live, study, session = live, live.study, live.session
        self._cell = study.cell(session.condition)
        self._schedule = make_schedule(study, self._cell, session.participant)

    def remaining(self) -> list[phases.Phase]:
        live = self._live
        with_trials = {trial.phase for trial in self._schedule[len(live.record.trials) :]}
        return [
            phase
            for phase in live.study.phases_in(self._cell.arm)
            if phase.name in with_trials
            or not (isinstance(phase, phases.TrialsPhase) or phase.name in live.session.phases_done)
        ]

    def remind(self, phase: phases.Phase) -> None:
        live = self._live
        if isinstance(phase, phases.TrialsPhase):
            for task in phase.tasks:
                live.page(live.study.worded(live.study.text.resumed, phase.shown_as or task))

    def run(self, phase: phases.Phase) -> None:
        live = self._live
        match phase:
            case phases.InstructionsPhase():
                live.page(*(live.study.worded(page, phase.task) for page in phase.pages))
            case phases.PracticePhase():
                run_practice(live, phase)
            case phases.TrialsPhase():
                run_trials(live, phase, [t for t in self._schedule if t.phase == phase.name])
            case phases.QuestionnairePhase():
                ask_strategy(live, phase)


def _follows_schedule(study: RewardMapStudy, record: Record) -> bool:
    session = record.session
    planned = make_schedule(study, study.cell(session.condition), session.participant)
    done = [(row.order, row.u1, row.u2, row.outcome) for row in record.trials]
    return done == [(t.order, t.u1, t.u2, t.outcome) for t in planned[: len(done)]]


def _painter(window: Any, study: RewardMapStudy) -> TrialPainter:
    from experiment.reward_maps.drawing import RewardMapPainter  # It needs PsychoPy.

    return RewardMapPainter(window, study)


SESSIONS = Sessions(
    RewardMapProcedure,
    _follows_schedule,
    _painter,
    lambda study: check_images_unchanged(study.stimuli),
)
