"""The phases of a study of category learning."""

from experiment.category.blocks import Blocks, before_trials, run_practice
from experiment.category.pages import ask_strategy, run_quiz, show_instructions
from experiment.paradigm import SessionDeclaration
from experiment.session.live import LiveSession
from study.category import phases
from study.category.design import CategoryStudy
from study.category.scenery import scenery
from study.category.schedule import PlannedTrial, make_schedule
from study.records.journal import Record


def _schedule(study: CategoryStudy, record: Record) -> list[PlannedTrial]:
    session, correct = record.session, [row.correct for row in record.trials]
    return make_schedule(study, study.cell(session.condition), session.participant, correct)


class CategoryProcedure:
    """While a phase runs, the session's `study` has that phase's overrides."""

    def __init__(self, live: LiveSession[CategoryStudy]) -> None:
        self._live, self._whole = live, live.whole_study
        self._announced = ""  # the phase of trials that the last page has led up to
        self._enter(None)
        if any(phase.scanner for phase in self._whole.every_trial_phase):
            live.listen_for_triggers(self._whole.scanner.key)

    def _enter(self, phase: phases.Phase | None) -> CategoryStudy:
        self._live.study = self._whole.during(phase, self._live.cell)
        return self._live.study

    def remaining(self) -> list[phases.Phase]:
        live = self._live
        to_come = _schedule(self._whole, live.record)[len(live.record.trials) :]
        with_trials = {trial.phase for trial in to_come}
        return [
            phase
            for phase in self._whole.phases_of(self._live.cell)
            if phase.name in with_trials
            or not (isinstance(phase, phases.TrialsPhase) or phase.name in live.session.phases_done)
        ]

    def remind(self, phase: phases.Phase) -> None:
        if isinstance(phase, phases.TrialsPhase):
            study = self._enter(phase)
            *earlier, last = (
                study.worded(study.text.resumed, phase.shown_as or task) for task in phase.tasks
            )
            self._live.page(*earlier, before_trials(study, last))
            self._announced = phase.name

    def _lead_on_from(self, phase: phases.Phase) -> bool:
        """Whether trials come next, which this phase's last page then has to say."""
        own = self._whole.phases_of(self._live.cell)
        following = own[own.index(phase) + 1 :]
        self._announced = following[0].name if following and following[0].kind == "trials" else ""
        return bool(self._announced)

    def _is_hidden_change(self, phase: phases.TrialsPhase) -> bool:
        """Whether it passes for more of the trials before it, which a page would give away."""
        cell, own = self._live.cell, self._whole.phases_of(self._live.cell)
        before = [None, *own][own.index(phase)]
        return (
            isinstance(before, phases.TrialsPhase)
            and bool(before.shown_as or phase.shown_as)
            and (before.shown_as or before.task) == (phase.shown_as or phase.task)
            and self._whole.during(before, cell).keys == self._live.study.keys
        )

    def run(self, phase: phases.Phase) -> None:
        live, study = self._live, self._enter(phase)
        match phase:
            case phases.InstructionsPhase():
                show_instructions(live, phase, self._lead_on_from(phase))
            case phases.QuizPhase():
                run_quiz(live, phase)
            case phases.PracticePhase():
                run_practice(live, phase, self._lead_on_from(phase))
            case phases.TrialsPhase():
                expected = self._announced == phase.name or self._is_hidden_change(phase)
                Blocks(live, phase).run(expected)
            case phases.QuestionnairePhase():
                ask_strategy(live, phase)
            case phases.BonusPhase() if study.points:
                live.page(bonus_text(study, study.points_of(live.record.trials)))
        self._enter(None)


def _follows_schedule(study: CategoryStudy, record: Record) -> bool:
    done = [(row.order, row.u1, row.u2, row.outcome) for row in record.trials]
    pairs = zip(_schedule(study, record), record.trials, strict=False)
    return done == [(t.order, t.u1, t.u2, t.outcome_after(row.choice)) for t, row in pairs]


def _needs_hardware(study: CategoryStudy) -> list[str]:
    found = ["[markers] sends codes to recording equipment. Remove it."] if study.markers else []
    waiting = (phase.name for phase in study.every_trial_phase if phase.scanner)
    return found + [f"Phase {name} waits for a scanner. Remove scanner = true." for name in waiting]


def _share_done(study: CategoryStudy, record: Record) -> float:
    if days := record.session.days:
        today = sum(trial.session == len(days) for trial in _schedule(study, record))
        return (len(record.trials) - days[-1].after_trial) / max(today, 1)
    total = len(_schedule(study, record)) if study.has_criterion else study.n_trials
    return len(record.trials) / max(total, 1)


def bonus_text(study: CategoryStudy, points: int) -> str:
    assert study.points, "a study with a bonus has points"
    return study.worded(study.points.bonus, points=points, bonus=study.points.money(points))


def _bonus(study: CategoryStudy, record: Record) -> str:
    if not (study.points and study.points.worth):
        return ""
    return bonus_text(study, study.points_of(record.trials))


SESSIONS = SessionDeclaration(
    CategoryProcedure,
    _follows_schedule,
    scenery,
    CategoryStudy.check_images_unchanged,
    _needs_hardware,
    _share_done,
    _bonus,
)
