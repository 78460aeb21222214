"""A trial's options as a row of buttons, to be clicked or to show where the keys are."""

from collections.abc import Sequence

from study.category.design import CategoryStudy
from study.category.screens import NO_BUTTONS, Button, Buttons
from study.category.stimuli import Stimuli
from study.category.structure import SwappedKeys
from study.design.wording import fill
from study.scenes.parts import CLICK, Part, Picture, Shape, Words, rectangle
from study.typesetting.rooms import Room

# In degrees.
_WIDEST_ROW, _WIDEST_STEP, _GAP = 19.0, 4.2, 0.3
_LINE, _LETTERS, _MARK = 1.1, 0.6, 0.12
_FLAT, _TALL = 1.4, 3.0  # the height of a button with a word, and the most of one with a picture


def answer_keys(study: CategoryStudy, places: int) -> tuple[str, ...]:
    """What chooses each place."""
    if not study.is_clicked:
        return study.keys.first(places)
    return tuple(f"{CLICK}{place + 1}" for place in range(places))


def buttons_for(
    study: CategoryStudy, task: int, offered: Sequence[int], keys: Sequence[str]
) -> Buttons:
    """With swapped keys the row is reversed too, so that each option stays above its finger."""
    if not study.has_buttons:
        return NO_BUTTONS
    row = [
        Button(option, key, study.key_name(key) if key and not study.is_clicked else "")
        for option, key in zip(offered, keys or [""] * len(offered), strict=True)
    ]
    return Buttons(task, tuple(row[::-1] if isinstance(study.keys, SwappedKeys) else row))


class ButtonRow:
    """Below the stimulus, with a line between them for the answer or the rewards."""

    def __init__(self, study: CategoryStudy, stimuli: Stimuli) -> None:
        self._study, rewards = study, study.rewards
        self._images = [task.image_files() for task in study.tasks]
        ends = (rewards.least, rewards.most) if rewards else ()
        self._widest_rewards = tuple(fill(study.text.reward, points=each) for each in ends)
        self._height = _TALL if any(self._images) else _FLAT
        self.top = stimuli.extent_deg[1] / 2 + _GAP + _LINE  # These two are distances downwards.
        self.bottom = self.top + self._height + _LINE
        self.width = min(_WIDEST_ROW, _WIDEST_STEP * study.most_places)

    def parts(self, buttons: Buttons, marked: int = 0, rewards: Sequence[str] = ()) -> list[Part]:
        if not (count := len(buttons.row)):
            return []
        colours, step = self._study.colours, min(_WIDEST_STEP, _WIDEST_ROW / count)
        names, images = self._study.tasks[buttons.task - 1].options, self._images[buttons.task - 1]
        width, height = step - _GAP, min(self._height, step - _GAP)
        room, y = Room(width - _GAP, _LINE, _LETTERS), -self.top - height / 2
        parts: list[Part] = []
        for place, (option, key, key_name) in enumerate(buttons.row):
            at = x, _ = (place - (count - 1) / 2) * step, y
            # Filled shapes, since a thick line is drawn differently by each graphics card.
            edge, colour = (_MARK, colours.text) if option == marked else (_MARK / 4, colours.empty)
            frame = rectangle(width + 2 * edge, height + 2 * edge)
            click = key if key.startswith(CLICK) else ""
            parts.append(Shape("deg", frame, colour, at=at, key=click))
            parts.append(Shape("deg", rectangle(width, height), colours.background, at=at))
            if images:
                parts.append(Picture("deg", images[option - 1], height - _GAP, at))
            else:
                parts.append(Words("deg", names[option - 1], room, at, fitting=names))
            if key_name:
                below = x, y - height / 2 - _GAP
                parts.append(Words("deg", key_name, room, below, -1, (key_name,)))
            if place < len(rewards) and rewards[place]:
                above = x, _GAP - self.top
                parts.append(Words("deg", rewards[place], room, above, 1, self._widest_rewards))
        return parts
