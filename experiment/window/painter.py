"""Turns each kind of screen into PsychoPy objects, all made before the first trial."""

from typing import Any

from psychopy import visual

from experiment.screens import (
    Blank,
    Confirmation,
    Feedback,
    Fixation,
    PracticeWord,
    Screen,
    Stimulus,
)
from experiment.window.pages import Pages, text_box
from experiment.window.stimuli import fixation_cross, stimulus_layers
from study.design import Study
from study.errors import InputError

_WORD_DEG = 0.6
_PATCH = 0.08  # of the window's height


class Painter:
    def __init__(self, window: Any, study: Study, photodiode: str) -> None:
        self._window = window
        text, stimuli = study.text, study.stimuli

        def words(texts: set[str], y: float) -> dict[str, Any]:
            layout = {"units": "deg", "letterHeight": _WORD_DEG, "pos": (0, y), "size": (20, 2)}
            return {
                t: text_box(window, t or " ", text.font, study.colours.text, **layout)
                for t in texts
            }

        options = {option for task in study.tasks for option in task.options}
        try:
            self.pages = Pages(window, text.font, study.colours)
        except Exception as error:
            if "font" not in repr(error).lower():
                raise
            raise InputError(f"text.font: {text.font} is not installed. Use Noto Sans.") from None
        self._layers = stimulus_layers(window, stimuli, study.colours)
        self._cross = fixation_cross(window, stimuli, study.colours)
        self._centred = words(
            {text.correct, text.incorrect, text.too_slow, text.no_feedback} | options, 0
        )
        self._below = words(options, -stimuli.diameter_deg / 2 - 1.2 * _WORD_DEG)
        cues = {study.cue(task + 1) for task in range(len(study.tasks))}
        self._cues = words(cues, stimuli.diameter_deg / 2 + 1.2 * _WORD_DEG)
        self._patches = _photodiode_patches(window, photodiode)

        # The first drawing of anything is slow.
        layers = [part for parts in self._layers.values() for part in parts]
        written = [
            box for each in (self._centred, self._below, self._cues) for box in each.values()
        ]
        for part in (self._cross, *layers, *written):
            part.draw()
        window.clearBuffer()

    def parts(self, screen: Screen) -> list[Any]:
        lit = isinstance(screen, Stimulus | PracticeWord | Feedback)
        return [*self._content(screen), *self._patches[lit]]

    def _content(self, screen: Screen) -> list[Any]:
        match screen:
            case Blank():
                return []
            case Fixation(cue):
                return [self._cross, self._cues[cue]] if cue else [self._cross]
            case Stimulus(u1, u2, _, cue):
                return [*self._content(Fixation(cue)), *self._layers[-1, u1], *self._layers[1, u2]]
            case PracticeWord(word) | Feedback(word):
                return [self._centred[word]]
            case Confirmation(stimulus, chosen):
                return [*self._content(stimulus), self._below[chosen]]
            case _:
                return self.pages.parts(screen)


def _photodiode_patches(window: Any, corner: str) -> dict[bool, list[Any]]:
    if corner == "off":
        return {False: [], True: []}
    x = (window.size[0] / window.size[1] - _PATCH) / 2 * (-1 if "left" in corner else 1)
    y = (1 - _PATCH) / 2 * (1 if "top" in corner else -1)
    layout = {"units": "height", "size": (_PATCH, _PATCH), "pos": (x, y), "lineColor": None}
    return {
        lit: [visual.Rect(window, fillColor="white" if lit else "black", autoLog=False, **layout)]
        for lit in (False, True)
    }
