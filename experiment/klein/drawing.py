"""The screens of a Klein trial. Sizes are shares of the window's height."""

from typing import Any, NamedTuple

from psychopy import visual

from experiment.klein.screens import Answered, Question
from experiment.session.screens import Fixation, TrialScreen
from experiment.window.lettering import Lettering
from study.klein.design import KleinStudy
from study.klein.shapes import SHAPES
from study.typesetting.legibility import typesetter_for
from study.typesetting.rooms import LABEL, WIDTH, Room

_PROMPT_Y, _ITEM_Y, _OPTIONS_Y, _KEYS_Y = 0.27, 0.1, -0.15, -0.255
_SLOTS_X = (-0.28, -0.06, 0.28)  # of the string, the shape and the string that they lead to
_ARROW = [(0.04, 0), (0.13, 0), (0.11, 0.015), (0.13, 0), (0.11, -0.015)]
_WIDEST_STEP, _BOX_HEIGHT = 0.26, 0.13
_SHAPE_RADIUS = 0.05
_STRING_LETTERS = 0.055


class _Placed(NamedTuple):
    """One object can be drawn in several places, which spares making text during a trial."""

    part: Any
    position: tuple[float, float]

    def draw(self) -> None:
        if tuple(self.part.pos) != self.position:
            self.part.pos = self.position
        self.part.draw()


class KleinPainter:
    def __init__(self, window: Any, study: KleinStudy) -> None:
        text, colours = study.text, study.colours
        self._step = min(_WIDEST_STEP, WIDTH / len(study.answer_keys))
        typesetter, tokens = typesetter_for(study), (*study.tokens.strings, "?")
        # Every string has the same size, which is that at which the widest fits its box.
        widest = max(typesetter.block(token, LABEL).lines[0].width for token in tokens)
        string_room = Room(WIDTH, 1, min(_STRING_LETTERS, 0.8 * self._step / widest))

        def write(words: str, room: Room) -> Lettering:
            return Lettering(window, colours.text).write(typesetter.block(words, room))

        def shape(vertices: Any, **style: Any) -> Any:
            style = {"fillColor": None, "lineColor": None} | style
            return visual.ShapeStim(
                window, units="height", vertices=vertices, autoLog=False, **style
            )

        self._strings = {token: write(token, string_room) for token in tokens}
        self._shapes = {
            name: shape(SHAPES[name] * _SHAPE_RADIUS, fillColor=colours.filled)
            for name in study.tokens.shapes
        }
        prompts = (text.ask_end, text.ask_operator, text.ask_start, text.correct, text.incorrect)
        self._prompts = {prompt: write(prompt, LABEL) for prompt in (*prompts, "")}
        key_room = Room(0.95 * self._step, 0.075)
        self._keys = [write(study.key_name(key), key_room) for key in study.answer_keys]
        corners = [(-1, -1), (-1, 1), (1, 1), (1, -1)]
        box = [(x * 0.45 * self._step, y * _BOX_HEIGHT / 2) for x, y in corners]
        self._box = shape(box, lineColor=colours.fixation, lineWidth=1)
        self._chosen = shape(box, lineColor=colours.text, lineWidth=4)
        self._revealed = shape(box, lineColor=colours.filled, lineWidth=4)
        self._arrow = shape(_ARROW, lineColor=colours.text, lineWidth=3, closeShape=False)
        self._cross = shape(SHAPES["cross"] * 0.012, fillColor=colours.fixation)

    def everything(self) -> list[Any]:
        named = (self._strings, self._shapes, self._prompts)
        single = (self._box, self._chosen, self._revealed, self._arrow, self._cross)
        return [*(part for each in named for part in each.values()), *self._keys, *single]

    def parts(self, screen: TrialScreen) -> list[Any]:
        match screen:
            case Fixation():
                return [_Placed(self._cross, (0, _ITEM_Y))]
            case Question():
                return self._question(screen, screen.prompt)
            case Answered(question, chosen, right, verdict):
                place = (self._option_x(question, question.options.index(chosen)), _OPTIONS_Y)
                parts = [*self._question(question, verdict, right), _Placed(self._chosen, place)]
                gap = (_SLOTS_X[question.tokens.index(None)], _ITEM_Y)
                return [*parts, _Placed(self._revealed, gap)] if right else parts
        raise TypeError(f"{screen} is no part of a Klein trial.")

    def _question(self, question: Question, prompt: str, right: str | None = None) -> list[Any]:
        parts = [_Placed(self._prompts[prompt], (0, _PROMPT_Y)), _Placed(self._arrow, (0, _ITEM_Y))]
        kinds = (self._strings, self._shapes, self._strings)
        for x, kind, token in zip(_SLOTS_X, kinds, question.tokens, strict=True):
            shown = token or right
            parts.append(_Placed(kind[shown] if shown else self._strings["?"], (x, _ITEM_Y)))
        asked = kinds[question.tokens.index(None)]
        for place, option in enumerate(question.options):
            x = self._option_x(question, place)
            parts += [_Placed(part, (x, _OPTIONS_Y)) for part in (self._box, asked[option])]
            parts.append(_Placed(self._keys[place], (x, _KEYS_Y)))
        return parts

    def _option_x(self, question: Question, place: int) -> float:
        return (place - (len(question.options) - 1) / 2) * self._step
