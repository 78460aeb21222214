"""A trial's screen as shapes, words and pictures, which each painter draws in its own way.

Places are from the middle of the screen, with y upwards.
"""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from PIL import Image

from study.arrays import Floats
from study.scenes.grating import Grating
from study.scenes.screens import TrialScreen
from study.typesetting.rooms import Room

Unit = Literal["deg", "height"]  # a degree of visual angle, or the window's height
Point = tuple[float, float]
CLICK = "click"  # Among the keys, a click on the second button is called click2.


class Shape(NamedTuple):
    unit: Unit
    points: bytes  # from `points_of`
    fill: str | None = None
    line: str | None = None
    line_px: float = 1
    closed: bool = True
    at: Point = (0, 0)
    key: str = ""  # If it is a button, a click within its bounds is a press of this.

    @property
    def vertices(self) -> Floats:
        return np.frombuffer(self.points).reshape(-1, 2).copy()

    @property
    def is_a_line(self) -> bool:
        return not self.closed and len(self.points) == 4 * 8


class Words(NamedTuple):
    unit: Unit
    text: str
    room: Room  # Letters are made smaller if they must be, to fit it.
    at: Point = (0, 0)
    side: int = 0  # 1 to stand on `at`, −1 to hang from it, and 0 to be centred there
    fitting: tuple[str, ...] = ()  # Each of these would fit on one line, at the same size.


class Picture(NamedTuple):
    unit: Unit
    file: Path
    size: float  # of its longer side
    at: Point = (0, 0)


Part = Shape | Words | Picture | Grating


class Scenery(NamedTuple):
    parts: Callable[[TrialScreen], list[Part]]  # from back to front
    # All that a trial may show, to be made beforehand. One grating or line stands for any other.
    everything: list[Part]
    extent_deg: Point = (0, 0)  # across and down, of all that is measured in degrees
    # What makes each image that a page can show, by the name that the page gives it.
    illustrations: Mapping[str, Callable[[], Image.Image]] = {}
    least_degree_px: float = 0  # for the finest grating


def points_of(vertices: Iterable[Any]) -> bytes:
    """Parts are looked up for each screen, and bytes work out their hash only once."""
    return np.array([*vertices], dtype=float).tobytes()


def rectangle(width: float, height: float) -> bytes:
    corners = [(-1, -1), (-1, 1), (1, 1), (1, -1)]
    return points_of((x * width / 2, y * height / 2) for x, y in corners)
