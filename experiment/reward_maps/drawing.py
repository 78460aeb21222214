"""The screens of a trial of a reward map, in degrees of visual angle."""

from typing import Any

from experiment.reward_maps.screens import Confirmation, Feedback, PracticeWord, Stimulus
from experiment.reward_maps.stimuli import fixation_cross, stimulus_layers
from experiment.session.screens import Fixation, TrialScreen
from experiment.window.pages import text_box
from study.reward_maps.design import RewardMapStudy

_WORD_DEG = 0.6


class RewardMapPainter:
    def __init__(self, window: Any, study: RewardMapStudy) -> None:
        text, stimuli = study.text, study.stimuli

        def words(texts: set[str], y: float) -> dict[str, Any]:
            layout = {"units": "deg", "letterHeight": _WORD_DEG, "pos": (0, y), "size": (20, 2)}
            return {
                t: text_box(window, t or " ", text.font, study.colours.text, **layout)
                for t in texts
            }

        options = {option for task in study.tasks for option in task.options}
        self._layers = stimulus_layers(window, stimuli, study.colours)
        self._cross = fixation_cross(window, stimuli, study.colours)
        self._centred = words(
            {text.correct, text.incorrect, text.too_slow, text.no_feedback} | options, 0
        )
        self._below = words(options, -stimuli.diameter_deg / 2 - 1.2 * _WORD_DEG)
        cues = {study.cue(task + 1) for task in range(len(study.tasks))}
        self._cues = words(cues, stimuli.diameter_deg / 2 + 1.2 * _WORD_DEG)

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
