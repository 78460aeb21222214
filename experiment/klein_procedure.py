"""The Klein study's own phases: instructions, and instances of self-paced questions."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

from experiment.conductor import Conductor
from experiment.screens import Answered, Fixation, Question
from experiment.stage import ESCAPE, Press
from study.klein.design import KleinPhase, KleinStudy, LearningPhase, PagesPhase, ProbePhase
from study.klein.schedule import PlannedQuestion, planned_questions
from study.records import KleinRow, KleinSession


class KleinProcedure:
    def __init__(self, conductor: Conductor[KleinStudy]) -> None:
        self._conductor = conductor
        self._correct = [row.correct for row in conductor.record.trials]
        plan = planned_questions(conductor.study, conductor.session.participant, self._correct)
        self._plan = islice(plan, len(self._correct), None)
        self._next = next(self._plan, None)

    def remaining(self) -> list[KleinPhase]:
        phases = self._conductor.study.phases_run
        names = [phase.name for phase in phases]
        # The rows decide: files restored from a copy may be behind the session's own notes.
        finished = names[: names.index(self._next.phase)] if self._next else names
        done = set(finished) & set(self._conductor.session.phases_done)
        return [phase for phase in phases if phase.name not in done]

    def remind(self, phase: KleinPhase) -> None:
        if self._next and self._next.phase == phase.name:
            self._show(self._conductor.study.text.resumed)

    def run(self, phase: KleinPhase) -> None:
        if isinstance(phase, PagesPhase):
            self._show(*phase.pages)
        elif isinstance(phase, LearningPhase | ProbePhase):
            self._run_instances(phase)

    def _run_instances(self, phase: LearningPhase | ProbePhase) -> None:
        conductor, text = self._conductor, self._conductor.study.text
        follows_a_trial = False
        while (planned := self._next) and planned.phase == phase.name:
            pages = []
            if planned.trial == 1:
                pages = [*(phase.pages if isinstance(phase, ProbePhase) else ()), text.new_instance]
            elif not planned.feedback and conductor.record.trials[-1].feedback:
                pages = [text.no_more_feedback]
            self._show(*pages, instance=planned.instance)
            if pages or not follows_a_trial:
                conductor.stage.take_stray_keys()
            row = _play(conductor, planned, follows_a_trial and not pages)
            conductor.start_saving(row)  # while the feedback is up
            timing = conductor.study.timing
            conductor.stage.hold(timing.feedback if planned.feedback else timing.confirmation)
            conductor.finish_saving()
            self._correct.append(row.correct)
            self._next = next(self._plan, None)
            follows_a_trial = not conductor.attend_to_requests()

    def _show(self, *pages: str, **values: Any) -> None:
        for page in pages:
            self._conductor.page(self._conductor.study.worded(page, **values))


def _play(
    conductor: Conductor[KleinStudy], planned: PlannedQuestion, follows_a_trial: bool
) -> KleinRow:
    """A trial up to the moment when its feedback appears."""
    stage, session, text = conductor.stage, conductor.session, conductor.study.text
    start, operator, end = (
        None if slot == planned.asked else token for slot, token in planned.item._asdict().items()
    )
    prompt = getattr(text, f"ask_{planned.asked}")
    question = Question((start, operator, end), planned.options, prompt, planned.order)
    keys = conductor.study.answer_keys[: len(planned.options)]
    fixation_onset, onset, press = _ask(conductor, question, keys, follows_a_trial)
    response = planned.options[keys.index(press.key)]
    correct = response == planned.answer
    verdict = text.correct if correct else text.incorrect
    feedback = (planned.answer, verdict) if planned.feedback else (None, "")
    feedback_onset = stage.show(Answered(question, response, *feedback))
    return KleinRow(
        participant=session.participant,
        **_as_planned(planned),
        response=response,
        correct=int(correct),
        condition=session.condition,
        rt=round(press.time - onset, 6),
        fixation_onset=conductor.clock(fixation_onset),
        stimulus_onset=conductor.clock(onset),
        feedback_onset=conductor.clock(feedback_onset),
        dropped_frames=stage.take_dropped_frames(),
        origin=session.origin,
    )


def _ask(
    conductor: Conductor[KleinStudy], question: Question, keys: Sequence[str], follows_a_trial: bool
) -> tuple[float, float, Press]:
    """The onsets of fixation and question, and the answer.

    A question has no deadline for Escape and the pause key to wait for. They act at once, and the
    trial then begins again.
    """
    stage, study = conductor.stage, conductor.study
    while True:
        fixation_onset = stage.show(Fixation())
        if not follows_a_trial:
            stage.take_dropped_frames()  # Frames lost on an untimed page do not matter.
        stage.hold(study.timing.fixation)
        onset = stage.show(question)
        press = stage.wait_for_key((*keys, study.keys.pause, ESCAPE))
        assert press, "a wait with no limit ends with a key"
        if press.key in keys:
            return fixation_onset, onset, press
        conductor.attend_to_requests(press.key)
        follows_a_trial = False


def _as_planned(planned: PlannedQuestion) -> dict[str, Any]:
    """The columns that are settled before the answer."""
    columns = {name: value for name, value in planned._asdict().items() if name != "item"}
    flags = {"feedback": int(planned.feedback), "deducible": int(planned.deducible)}
    return columns | planned.item._asdict() | flags | {"options": " ".join(planned.options)}


def follows_plan(session: KleinSession, rows: Sequence[KleinRow]) -> bool:
    plan = planned_questions(session.study, session.participant, [row.correct for row in rows])
    planned = list(islice(plan, len(rows)))
    return len(planned) == len(rows) and all(
        _as_planned(question).items() <= row._asdict().items()
        and row.correct == (row.response == question.answer)
        for question, row in zip(planned, rows, strict=True)
    )
