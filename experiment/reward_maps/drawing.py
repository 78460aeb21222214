"""The screens of a trial of a reward map, in degrees of visual angle."""

from typing import Any

from experiment.reward_maps.screens import Confirmation, Feedback, PracticeWord, Stimulus
from experiment.reward_maps.stimuli import fixation_cross, stimulus_layers
from experiment.session.screens import Fixation, TrialScreen
from experiment.window.lettering import Lettering, degree_in_heights
from study.reward_maps.design import RewardMapStudy
from study.typesetting.legibility import typesetter_for
from study.typesetting.rooms import LABEL, Room

_WORD_DEG, _LINE_DEG = 0.6, 20


class RewardMapPainter:
    def __init__(self, window: Any, study: RewardMapStudy) -> None:
        text, stimuli = study.text, study.stimuli
        typesetter, degree = typesetter_for(study), degree_in_heights(window)
        letters = _WORD_DEG * degree
        width = min(_LINE_DEG * degree, 0.95 * window.size[0] / window.size[1])
        room = Room(width, LABEL.height * letters / LABEL.letters, letters)

        def words(texts: set[str], side: int) -> dict[str, Lettering]:
            """Above the stimuli (1), below them (−1) or in their place (0)."""
            written = {}
            for each in texts:
                block = typesetter.block(each, room)
                y = side * (stimuli.diameter_deg * degree + letters + block.height) / 2
                written[each] = Lettering(window, study.colours.text).write(block, (0, y))
            return written

        options = {option for task in study.tasks for option in task.options}
        self._layers = stimulus_layers(window, stimuli, study.colours)
        self._cross = fixation_cross(window, stimuli, study.colours)
        self._centred = words(
            {text.correct, text.incorrect, text.too_slow, text.no_feedback} | options, 0
        )
        self._below = words(options, -1)
        cues = {study.cue(task + 1) for task in range(len(study.tasks))}
        self._cues = words(cues, 1)

    def everything(self) -> list[Any]:
        layers = [part for parts in self._layers.values() for part in parts]
        written = (self._centred, self._below, self._cues)
        return [self._cross, *layers, *(box for each in written for box in each.values())]

    def parts(self, screen: TrialScreen) -> list[Any]:
        match screen:
            case Fixation(cue):
                return [self._cross, self._cues[cue]] if cue else [self._cross]
            case Stimulus(u1, u2, _, cue):
                return [*self.parts(Fixation(cue)), *self._layers[-1, u1], *self._layers[1, u2]]
            case PracticeWord(word) | Feedback(word):
                return [self._centred[word]]
            case Confirmation(stimulus, chosen):
                return [*self.parts(stimulus), self._below[chosen]]
        raise TypeError(f"{screen} is no part of a trial of a reward map.")
