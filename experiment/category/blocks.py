"""A phase's blocks of trials, the breaks between them, and the practice."""

import math
from collections.abc import Sequence
from dataclasses import replace

from experiment.category.trials import Trial, play
from experiment.session.live import LiveSession
from experiment.session.stage import ESCAPE
from study.category.buttons import answer_keys, buttons_for
from study.category.design import CategoryStudy
from study.category.phases import PracticePhase, TrialsPhase
from study.category.schedule import PlannedTrial, held_out, make_schedule, practice_trials
from study.category.screens import PracticeWord, Stimulus
from study.design.timing import drawn
from study.randomness import schedule_rng
from study.records.schema import Break, PracticeTrial
from study.scenes.screens import Message


def before_trials(study: CategoryStudy, page: str | Message) -> Message:
    message = Message(page) if isinstance(page, str) else page
    begin = study.text.unless_translated("begin", study.text.proceed)
    footer = study.worded(study.text.proceed if study.is_clicked else begin)
    return replace(message, footer=footer, before_trials=True)


class Blocks:
    """One phase's trials, leaving out those that are already recorded."""

    def __init__(self, live: LiveSession[CategoryStudy], phase: TrialsPhase) -> None:
        self._live, self._phase = live, phase
        self._look, self._row = live.whole_study.looks.index(live.study.look), live.record.row_type
        self._held_out = {task: held_out(live.study, task, live.cell.arm) for task in phase.tasks}
        self._names = live.study.stimuli.names
        self._run: dict[str, float] = {}

    def run(self, expected: bool) -> None:
        """`expected` if they know that trials come next, and so need no page to say so."""
        live, done = self._live, self._live.record.trials
        live.stage.take_stray_keys()
        # The schedule is drawn again after each block, since a criterion may have ended the phase.
        schedule: Sequence[PlannedTrial] = ()
        while True:
            if self._phase.criterion or not schedule:
                correct = [row.correct for row in done]
                who = live.session.participant
                schedule = make_schedule(live.whole_study, live.cell, who, correct)
            left = [trial for trial in schedule[len(done) :] if trial.phase == self._phase.name]
            if not left:
                return
            last = schedule[len(done) - 1] if done else left[0]
            if last.phase == left[0].phase and last.round != left[0].round:
                self._rest(last)
            elif not expected and (not done or last.phase != left[0].phase):
                live.page(before_trials(live.study, self._ready_text()))
                live.stage.take_stray_keys()
            if self._phase.scanner:
                self._wait_for_scanner()
            block, follows_a_trial = [t for t in left if t.round == left[0].round], False
            live.announce(self._trial(planned).upcoming() for planned in block)
            for planned in block:
                self._play(planned, follows_a_trial)
                follows_a_trial = not live.attend_to_requests()

    def _trial(self, planned: PlannedTrial) -> Trial:
        study, phase = self._live.study, self._phase
        durations = self._live.durations(planned.order)
        cue = study.cue(planned.task) if phase.interleaved_with else ""
        stays = study.fixation_stays and study.stimuli.has_levels
        keys = answer_keys(study, len(planned.offered))
        if planned.watched:
            cue, keys = study.watching(planned.task if phase.interleaved_with else 0), ()
        buttons = buttons_for(study, planned.cued_task, planned.offered, keys)
        which = planned.features if study.stimuli.is_drawn else planned.stimulus
        stimulus = Stimulus(
            which, planned.order, cue, stays, buttons, planned.watched, look=self._look
        )
        return Trial(stimulus, planned, durations, phase.confidence)

    def _play(self, planned: PlannedTrial, follows_a_trial: bool) -> None:
        live, trial = self._live, self._trial(planned)
        study, session, durations = live.study, live.session, trial.durations
        played = play(live, trial, follows_a_trial)
        known = planned._asdict() | played | self._run | planned.of_each_place(study, played)
        known |= {f"u{n}": x for n, x in enumerate(planned.features, 1)}
        known |= {
            "participant": session.participant,
            "condition": session.condition,
            "origin": session.origin,
            "stimulus": self._names[planned.stimulus],
            "held_out": int(planned.stimulus in self._held_out[planned.task]),
            "deadline": durations.response if durations.response < math.inf else None,
            "points": study.points and study.points.of(played, bool(study.rewards)),
        }
        live.save(self._row(*map(known.get, self._row._fields)), holding=durations.feedback)

    def _rest(self, last: PlannedTrial) -> None:
        """The break after `last`, unless it was taken before an interruption."""
        live, study, session = self._live, self._live.study, self._live.session
        if any(
            (taken.task, taken.after_block) == (last.task, last.block) for taken in session.breaks
        ):
            return
        began = live.record.trials[-1].feedback_onset + live.durations(last.order).feedback
        rng = schedule_rng(study.seed, session.participant, "break", last.order)
        earliest = began + drawn(study.breaks[live.cell.rest], rng)
        text = self._break_text(last.round)
        live.count_down(text, study.worded(study.text.countdown, seconds="{seconds}"), earliest)
        live.page(before_trials(study, text))
        length = round(live.clock() - began, 3)
        session.breaks.append(Break(task=last.task, after_block=last.block, seconds=length))
        live.save()
        live.stage.take_stray_keys()

    def _break_text(self, block: int) -> str:
        study, trials = self._live.study, self._live.record.trials
        parts = [study.worded(study.text.rest, block=block, blocks=study.shape(self._phase)[0])]
        if study.points:
            # Points from trials with no feedback would be feedback, so they wait for the end.
            told = [row for row in trials if row.feedback or row.choice is None]
            parts.append(study.worded(study.points.score, points=study.points_of(told)))
        return self._with_reminders(*parts)

    def _ready_text(self) -> str:
        study, phase, text = self._live.study, self._phase, self._live.study.text
        ready = text.unless_translated("ready", "") if text.reminder else text.ready
        return self._with_reminders(study.worded(ready, phase.shown_as or phase.task))

    def _with_reminders(self, *parts: str) -> str:
        study, phase = self._live.study, self._phase
        keys = [study.worded(study.text.reminder, phase.shown_as or task) for task in phase.tasks]
        return "\n\n".join(filter(None, [*parts, *keys]))

    def _wait_for_scanner(self) -> None:
        """A block that was interrupted goes on as a new run. Each day's count from 1."""
        live, scanner = self._live, self._live.study.scanner
        live.stage.show(Message(scanner.waiting))
        triggers: list[float] = []
        while len(triggers) <= scanner.dummy_volumes:
            press = live.stage.wait_for_key((scanner.key, ESCAPE))
            assert press, "a wait with no limit ends with a key"
            if press.key == ESCAPE:
                live.offer_to_stop()
                live.stage.show(Message(scanner.waiting))
                triggers.clear()
            else:
                triggers.append(press.time)
        earlier = sum(day.after_trial for day in live.session.days[-1:])
        runs = [row.run or 0 for row in live.record.trials[earlier:]]
        self._run = {"run": max(runs, default=0) + 1, "trigger_onset": live.clock(triggers[-1])}


def run_practice(live: LiveSession[CategoryStudy], phase: PracticePhase, trials_next: bool) -> None:
    """It goes on from the last practice trial that is recorded."""
    study, session, look = live.study, live.session, live.whole_study.looks.index(live.study.look)
    phases = study.phases_of(live.cell)
    earlier = sum(p.kind == "practice" and p.name in session.phases_done for p in phases)
    done = max(len(session.practice) - earlier * study.practice.trials, 0)
    task, trials = study.tasks[phase.task - 1], list[Trial]()
    for number, planned in [*enumerate(practice_trials(study, session.participant, phase))][done:]:
        option, offered = planned.offered[planned.outcome - 1], planned.offered
        buttons = buttons_for(study, phase.task, offered, answer_keys(study, len(offered)))
        image = task.image_files()[option - 1] if task.images else None
        word = PracticeWord(task.options[option - 1], buttons, image, look=look)
        trials.append(Trial(word, planned, live.durations(f"{phase.name}/{number}")))
    if trials:
        live.page(before_trials(study, study.worded(study.practice.before, phase.task)))
        live.announce(trial.upcoming() for trial in trials)
    for trial in trials:
        played = play(live, trial, False)
        session.practice.append(
            PracticeTrial(option=trial.planned.outcome, choice=played["choice"], rt=played["rt"])
        )
        live.save(holding=trial.durations.feedback)
        live.attend_to_requests()
    after = study.worded(study.practice.after, phase.task)
    live.page(before_trials(study, after) if trials_next else after)
