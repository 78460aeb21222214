"""The room that each kind of text has. Sizes are shares of the window's height.

Nothing here depends on pixels, so a page breaks at the same word in every booth.
"""

from typing import NamedTuple

WIDTH = 1.2  # fits a 4:3 window
LETTERS = 0.03
SMALLEST = 0.6  # of a room's usual letters: 19 pixels on a screen that is 1,080 high
OPTIONS_HEIGHT = 0.6


class Room(NamedTuple):
    width: float
    height: float
    letters: float = LETTERS


PAGE = Room(WIDTH, 0.78)
CAPTION = Room(WIDTH, 0.5)  # a page's text, above its picture
PICTURE = Room(WIDTH, 0.28)
QUESTION = Room(WIDTH, 0.22)
TYPED = Room(WIDTH - 0.06, 0.52)
FOOTER = Room(WIDTH, 0.075, 0.8 * LETTERS)
PLACE = Room(WIDTH, 0.04, 0.7 * LETTERS)  # the page's number, and the way back
LINE_END = Room(0.24, 0.28, 0.8 * LETTERS)
LABEL = Room(WIDTH, 0.16, 0.035)  # feedback, a cue or a prompt, within a trial


def option_room(options: int) -> Room:
    return Room(WIDTH - 0.06, min(0.1, OPTIONS_HEIGHT / options))
