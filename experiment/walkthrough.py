"""A session's screens for its preview, from running the real flow with a stand-in."""

import re
from collections.abc import Callable, Hashable
from dataclasses import replace
from random import Random

from experiment.paradigm import sessions_of
from experiment.session.enrolment import new_session
from experiment.session.flow import run_every_session, say_goodbye
from experiment.session.live import LiveSession, dry_writer
from experiment.session.questions import ask_consent
from experiment.session.simulated import SimulatedStage
from study.design.base import MAX_TRIALS, Cell, Study
from study.design.endings import ending
from study.design.timing import SELF_PACED, in_words
from study.records.journal import Record
from study.scenes import storyboard
from study.scenes.screens import (
    Choosing,
    Form,
    Marking,
    Message,
    Prompt,
    Screen,
    TrialScreen,
    Typing,
)
from study.scenes.storyboard import Shown, Storyboard

Split = Callable[[str], list[str]]  # a text into the parts that each fit a page


def storyboard_of(study: Study, split: Split) -> Storyboard:
    """For the first cell of each arm."""
    firsts: dict[str, Cell] = {}
    for cell in study.cells:
        firsts.setdefault(cell.arm, cell)
    return {arm: _StandIn(study, cell, split).walk() for arm, cell in firsts.items()}


class _StandIn(SimulatedStage):
    """Presses the first key on every trial, fails every quiz, and notes each new screen."""

    def __init__(self, study: Study, cell: Cell, split: Split) -> None:
        super().__init__([1] * MAX_TRIALS, Random(0))
        session = new_session(study, "001", "simulated", cell, booth="")
        self._live = LiveSession[Study](self, dry_writer(Record(session)))
        self._split, self._whole_texts = split, dict[str, str]()
        self._shown: list[Shown] = []
        self._outside, self._when = storyboard.START, ""  # of a page that is in no phase
        self._seen: set[tuple[str, Hashable]] = set()  # the phase and the gist of each screen
        self._with_trials: set[str] = set()
        self._with_an_error: set[str] = set()

    def walk(self) -> list[Shown]:
        live, study = self._live, self._live.study
        self._when = storyboard.ONLINE  # A browser asks for consent first, whatever the phases are.
        ask_consent(live)
        live.page(study.online.text.full_screen)
        live.page(study.online.text.card)
        self._when = ""
        run_every_session(live, self._leave_for_the_day)
        self._outside, self._when = storyboard.END, storyboard.BOOTH
        say_goodbye(self, live.writer)
        self._when = storyboard.ONLINE
        self._end("finished", sessions_of(study.kind).bonus_words(study, live.record))
        self._when = storyboard.UNFINISHED
        self._end("stopped", study.online.text.kept)
        for reason in ("declined", "phone", "full", "away"):
            self._end(reason)
        return self._shown

    def _leave_for_the_day(self) -> None:
        live = self._live
        live.phase = live.session.gaps[live.session.day - 1]
        say_goodbye(self, live.writer)
        self._outside = live.phase.name  # The keys are checked again.
        live.phase = None

    def _end(self, reason: str, *more: str) -> None:
        study = self._live.study
        end = ending(study, reason, *more)
        code = end["code"] and study.worded(study.online.text.code, code=end["code"])
        self.show(Message(f"{end['text']}\n\n{code}".strip(), end["address"]))

    def split(self, text: str) -> list[str]:
        *earlier, last = parts = self._split(text)
        self._whole_texts |= dict.fromkeys(earlier, "") | {last: text}
        return parts

    def show(self, screen: Screen) -> float:
        if isinstance(screen, TrialScreen):
            self._note_trial(screen)
        elif isinstance(screen, Message):
            self._note_page(screen)
        return super().show(screen)

    def ask(self, form: Form) -> tuple[Form, bool]:
        options = frozenset(getattr(form, "options", ()))  # Each attempt has its own order.
        if self._is_new((form.question, options)) or self._phase not in self._with_an_error:
            self._shown.append(Shown(form, self._phase, form, wording=_wording(form)))
        if isinstance(form, Choosing) and form.right is not None:
            self._with_an_error.add(self._phase)
            return replace(form, chosen=1 if form.right == 0 else 0), True
        return super().ask(form)

    @property
    def _phase(self) -> str:
        return self._live.phase.name if self._live.phase else self._outside

    def _is_new(self, gist: Hashable) -> bool:
        is_new = (self._phase, gist) not in self._seen
        self._seen.add((self._phase, gist))
        return is_new

    def _note_trial(self, screen: TrialScreen) -> None:
        if self._is_new(screen.gist):
            self._with_trials.add(self._phase)
            title = _title(screen, self._live.study)
            self._shown.append(Shown(screen, self._phase, (screen.gist, title), title=title))

    def _note_page(self, page: Message) -> None:
        kind, when = getattr(self._live.phase, "kind", ""), self._when
        numberless = re.sub(r"[-−]?\d+", "", page.text + page.footer)
        # Pages that come between trials, as breaks do, repeat with other numbers in them.
        between_trials = self._phase in self._with_trials
        if not self._is_new(numberless) and between_trials:
            return
        if self._phase in self._with_an_error:
            when = storyboard.AFTER_AN_ERROR
            if any(page.text == getattr(each.screen, "text", None) for each in self._shown):
                return  # The instructions come again.
        elif kind == "consent":
            when = storyboard.BOOTH
        may_have_points = between_trials or kind == "bonus" or when == storyboard.ONLINE
        gist = numberless if may_have_points else page
        wording = self._whole_texts.get(page.text, page.text)
        self._shown.append(Shown(page, self._phase, gist, when, wording))


def _title(screen: TrialScreen, study: Study) -> str:
    duration = getattr(study.timing, screen.timed_by, SELF_PACED)
    answer = "a click" if isinstance(screen, Prompt) and study.is_clicked else "a key"
    if duration == SELF_PACED:
        return f"Until {answer}"
    if getattr(screen, "is_watched", False):
        return f"Watched, {in_words(duration)} s"
    if screen.timed_by == "response":
        return f"Until {answer}, or {in_words(duration)} s"
    return f"{screen.timed_by.capitalize()}, {in_words(duration)} s"


def _wording(form: Form) -> str:
    if isinstance(form, Typing):
        return form.question
    if isinstance(form, Marking):
        return f"{form.question}\n\n{' ———————— '.join(form.ends)}"
    listed = (f"{number}  {option}" for number, option in enumerate(form.options, 1))
    return "\n".join([form.question, "", *listed])
