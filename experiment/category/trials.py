"""One trial, from its fixation until its feedback appears."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from experiment.session.live import LiveSession
from experiment.session.prompting import fixate, fixate_and_ask, show_feedback
from experiment.session.stage import ESCAPE, Upcoming
from study.category.buttons import answer_keys
from study.category.design import CategoryStudy
from study.category.markers import MarkerCodes, result_of
from study.category.schedule import PlannedTrial
from study.category.screens import Confirmation, Feedback, PracticeWord, Stimulus, rating_screen
from study.design.timing import Durations
from study.design.wording import fill
from study.scenes.screens import Fixation


@dataclass(frozen=True)
class Trial:
    prompt: Stimulus | PracticeWord
    planned: PlannedTrial
    durations: Durations
    asks_confidence: bool = False

    def upcoming(self) -> Upcoming:
        alone = partial(play, trial=self, follows_a_trial=True)
        return Upcoming(self.prompt.order, alone, self.durations.feedback)

    def code(self, study: CategoryStudy, screen: str, result: str = "") -> int:
        """With a study's own codes, practice sends one code alone, so that it is never analysed."""
        if isinstance(self.prompt, PracticeWord):
            if study.markers and screen != "stimulus":
                return 0
            screen = "practice" if screen == "stimulus" else screen
        return (study.markers or _USUAL_CODES).code(screen, self.planned.task, result)


_USUAL_CODES = MarkerCodes()
_FEEDBACK_TEXTS = {"missed": "too_slow", "withheld": "no_feedback"}


def play(live: LiveSession[CategoryStudy], trial: Trial, follows_a_trial: bool) -> dict[str, Any]:
    """What happened, by the names of the trial file's columns."""
    stage, study, planned = live.stage, live.study, trial.planned
    cue, keys = getattr(trial.prompt, "cue", ""), answer_keys(study, len(planned.offered))
    fixation = Fixation(cue, marker=trial.code(study, "fixation"), look=trial.prompt.look)
    prompt = replace(trial.prompt, marker=trial.code(study, "stimulus"))
    if planned.watched:
        key, row = None, fixate(live, fixation, prompt, trial.durations, follows_a_trial)[1]
        stage.hold(trial.durations.response)
    else:
        key, row = fixate_and_ask(live, fixation, prompt, keys, trial.durations, follows_a_trial)
    choice = keys.index(key) + 1 if key else None
    row = {"rt": None, "confirmation_onset": None} | row | planned.result(choice)
    if choice:
        row["confirmation_onset"] = live.clock(stage.show(_confirmation(study, trial, row)))
        stage.hold(trial.durations.confirmation)
        row |= _rate(live, trial) if trial.asks_confidence else {}
    return row | show_feedback(live, _feedback(study, trial, row))


def _confirmation(study: CategoryStudy, trial: Trial, row: dict[str, Any]) -> Confirmation:
    prompt, option = trial.prompt, trial.planned.offered[row["choice"] - 1]
    has_buttons = bool(prompt.buttons.row)
    # In practice, the word would otherwise stand above itself.
    is_kept = study.revision == 1 or isinstance(prompt, Stimulus) or has_buttons
    return Confirmation(
        prompt if is_kept else None,
        "" if has_buttons else study.tasks[trial.planned.cued_task - 1].options[option - 1],
        prompt.buttons,
        option,
        marker=trial.code(study, "confirmation", result_of(row)),
        look=prompt.look,
    )


def _feedback(study: CategoryStudy, trial: Trial, row: dict[str, Any]) -> Feedback:
    """A browser is sent every screen, so one that withholds feedback holds nothing of it."""
    planned, prompt, text = trial.planned, trial.prompt, study.text
    result = result_of(row, "feedback", study.rewards if planned.rewards else None)
    words = "" if planned.watched else getattr(text, _FEEDBACK_TEXTS.get(result, result))
    screen = Feedback(words, marker=trial.code(study, "feedback", result))
    if not row["feedback"] or not (prompt.buttons.row or planned.watched or _shows_answer(study)):
        return screen
    acted = row["choice"] or planned.choice_watched
    marked = planned.offered[acted - 1] if acted else 0
    screen = replace(screen, buttons=prompt.buttons, option=marked, look=prompt.look)
    if isinstance(prompt, PracticeWord):
        return screen
    if planned.rewards:
        paid = {
            option: fill(text.reward, points=amount)
            for option, amount in zip(planned.offered, planned.rewards, strict=True)
            if option == marked or planned.tells_all
        }
        rewards = tuple(paid.get(button.option, "") for button in prompt.buttons.row)
        return replace(screen, text="", stimulus=prompt.number, rewards=rewards)
    if planned.watched or _shows_answer(study):
        right = planned.offered[planned.outcome - 1]
        answer = fill(text.answer, answer=study.tasks[planned.cued_task - 1].options[right - 1])
        # The answer's button is marked, since that is what they are to remember.
        return replace(screen, stimulus=prompt.number, answer=answer, option=right)
    return screen


def _shows_answer(study: CategoryStudy) -> bool:
    return study.feedback_shows == "answer"


def _rate(live: LiveSession[CategoryStudy], trial: Trial) -> dict[str, Any]:
    """Escape skips the rating, so that the choice is saved before the question about stopping."""
    study, keys = live.study, live.study.confidence.keys_used
    onset = live.stage.show(replace(rating_screen(study), marker=trial.code(study, "confidence")))
    press = live.stage.wait_for_key((*keys, ESCAPE))
    row: dict[str, Any] = {"confidence_onset": live.clock(onset)}
    if press and press.key in keys:
        return row | {
            "confidence": keys.index(press.key) + 1,
            "confidence_rt": round(press.time - onset, 6),
        }
    live.requests.add(ESCAPE)
    return row
