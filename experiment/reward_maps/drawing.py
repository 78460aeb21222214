"""The screens of a trial of a reward map, in degrees of visual angle."""

from typing import Any

from experiment.reward_maps.screens import Confirmation, Feedback, PracticeWord, Stimulus
from experiment.reward_maps.stimuli import fixation_mark, stimulus_parts
from experiment.reward_maps.trials import rating_screen
from experiment.session.screens import Fixation, Rating, TrialScreen
from experiment.window.lettering import Lettering, degree_in_heights
from study.reward_maps.design import RewardMapStudy
from study.typesetting.legibility import typesetter_for
from study.typesetting.rooms import LABEL, PAGE, Room

_WORD_DEG, _LINE_DEG = 0.6, 20
_ABOVE, _BELOW = 1, -1


class RewardMapPainter:
    def __init__(self, window: Any, study: RewardMapStudy) -> None:
        typesetter, degree = typesetter_for(study), degree_in_heights(window)
        letters = _WORD_DEG * degree
        width = min(_LINE_DEG * degree, 0.95 * window.size[0] / window.size[1])
        room = Room(width, LABEL.height * letters / LABEL.letters, letters)

        def written(text: str, side: int = 0, diameter: float = 0, room: Room = room) -> Lettering:
            """Above or below stimuli of this size, or else in their place."""
            block = typesetter.block(text, room)
            y = side * (diameter * degree + letters + block.height) / 2
            return Lettering(window, study.colours.text).write(block, (0, y))

        versions, tasks = [*study.versions().values()], range(1, len(study.tasks) + 1)
        options = {option for task in study.tasks for option in task.options}
        verdicts = ("correct", "incorrect", "too_slow", "no_feedback")
        words = {getattr(each.text, name) for each in versions for name in verdicts} | options
        beside = {(each.cue(task), _ABOVE) for each in versions for task in tasks}
        beside |= {(option, _BELOW) for option in options}
        looks = study.looks
        self._stimuli = [stimulus_parts(window, stimuli, study.colours) for stimuli, _ in looks]
        self._marks = [fixation_mark(window, *look, study.colours) for look in looks]
        self._centred = {text: written(text) for text in words}
        self._beside = {
            (look, text, side): written(text, side, stimuli.diameter_deg)
            for look, (stimuli, _) in enumerate(looks)
            for text, side in beside
        }
        rated = any(phase.confidence for phase in study.every_trial_phase)
        ratings = {rating_screen(each).text for each in versions if rated}
        self._ratings = {text: written(text, room=PAGE) for text in ratings}

    def everything(self) -> list[Any]:
        drawn = [*self._marks, *(parts for each in self._stimuli for parts in each)]
        written = (self._centred, self._beside, self._ratings)
        once = {id(part): part for parts in drawn for part in parts}
        return [*once.values(), *(box for each in written for box in each.values())]

    def parts(self, screen: TrialScreen) -> list[Any]:
        look = screen.look
        match screen:
            case Fixation(cue):
                return [*self._marks[look], *self._cue(look, cue)]
            case Stimulus(number, _, cue, with_fixation):
                mark = self._marks[look] if with_fixation else []
                return [*mark, *self._cue(look, cue), *self._stimuli[look][number]]
            case PracticeWord(word) | Feedback(word):
                return [self._centred[word]]
            case Confirmation(prompt, chosen):
                return [*(self.parts(prompt) if prompt else ()), self._beside[look, chosen, _BELOW]]
            case Rating():
                return [self._ratings[screen.text]]
        raise TypeError(f"{screen} is no part of a trial of a reward map.")

    def _cue(self, look: int, cue: str) -> list[Any]:
        return [self._beside[look, cue, _ABOVE]] if cue else []
