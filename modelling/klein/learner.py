"""The one interface of a Klein learner, and what the networks share in meeting it."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from study.arrays import Floats, Integers
from study.klein.deduction import Asked, Item


class KleinLearner(Protocol):
    """Used alike for measuring transfer, playing a session and replaying a person's trials."""

    def begin(self, strings: Sequence[str], shapes: Sequence[str]) -> None:
        """Start an instance with new tokens, keeping what earlier instances taught."""

    def learn(self, item: Item) -> None:
        """One trial's feedback."""

    def probabilities(self, item: Item, asked: Asked) -> dict[str, float]:
        """The probability of each answer. It neither reads the asked slot nor learns."""


class Instance:
    """A network's input and output unit for each token, and the items it has been shown."""

    def __init__(
        self, strings: Sequence[str], shapes: Sequence[str], states: int, operators: int
    ) -> None:
        for tokens, needed in ((strings, states), (shapes, operators)):
            if not len(tokens) == len(set(tokens)) == needed:
                raise ValueError(f"The group needs {needed} different tokens, not {list(tokens)}.")
        self.strings = {token: unit for unit, token in enumerate(strings)}
        self.shapes = {token: unit for unit, token in enumerate(shapes)}
        self.seen: Integers = np.empty((0, 3), dtype=np.int64)  # units of start, shape and end
        self._items: set[Item] = set()

    def remember(self, item: Item) -> tuple[int, int, int]:
        """Add the item to `seen` if it is new, and give its units."""
        units = self.strings[item.start], self.shapes[item.operator], self.strings[item.end]
        if item not in self._items:
            self._items.add(item)
            self.seen = np.concatenate((self.seen, [units]))
        return units

    def answer(self, asked: Asked, activity: Floats) -> dict[str, float]:
        """The most active unit answers, and units that tie share equally."""
        levels = activity.tolist()
        highest = max(levels)
        share = 1 / levels.count(highest)
        return {
            token: share if levels[unit] == highest else 0.0
            for token, unit in self._candidates(asked).items()
        }

    def guess(self, asked: Asked) -> dict[str, float]:
        candidates = self._candidates(asked)
        return dict.fromkeys(candidates, 1 / len(candidates))

    def _candidates(self, asked: Asked) -> dict[str, int]:
        return self.shapes if asked == "operator" else self.strings
