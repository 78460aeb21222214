"""The phases that are one kind of study's own, and the subspace study's."""

from typing import Protocol, TypeVar

from experiment.conductor import Conductor
from experiment.questions import ask_strategy
from experiment.trials import run_practice, run_trials
from study.design import Study
from study.phases import InstructionsPhase, Phase, PracticePhase, QuestionnairePhase, TrialsPhase
from study.schedule import make_schedule

OwnPhase = TypeVar("OwnPhase")


class Procedure(Protocol[OwnPhase]):
    def remaining(self) -> list[OwnPhase]:
        """The phases that the record does not yet hold the whole of."""

    def remind(self, phase: OwnPhase) -> None:
        """Whatever someone needs to be told on resuming at this phase."""

    def run(self, phase: OwnPhase) -> None:
        """Any phase but consent, demographics and the debrief, which all studies share."""


class SubspaceProcedure:
    def __init__(self, conductor: Conductor[Study]) -> None:
        self._conductor, study, session = conductor, conductor.study, conductor.session
        self._cell = study.cell(session.condition)
        self._schedule = make_schedule(study, self._cell, session.participant)

    def remaining(self) -> list[Phase]:
        conductor = self._conductor
        with_trials = {trial.phase for trial in self._schedule[len(conductor.record.trials) :]}
        return [
            phase
            for phase in conductor.study.phases_in(self._cell.arm)
            if phase.name in with_trials
            or not (isinstance(phase, TrialsPhase) or phase.name in conductor.session.phases_done)
        ]

    def remind(self, phase: Phase) -> None:
        conductor = self._conductor
        if isinstance(phase, TrialsPhase):
            for task in phase.tasks:
                conductor.page(
                    conductor.study.worded(conductor.study.text.resumed, phase.shown_as or task)
                )

    def run(self, phase: Phase) -> None:
        conductor = self._conductor
        match phase:
            case InstructionsPhase():
                for page in phase.pages:
                    conductor.page(conductor.study.worded(page, phase.task))
            case PracticePhase():
                run_practice(conductor, phase)
            case TrialsPhase():
                run_trials(conductor, phase, [t for t in self._schedule if t.phase == phase.name])
            case QuestionnairePhase():
                ask_strategy(conductor, phase)
