"""What follows from the trials so far, for someone who knows the group but not the labels."""

from collections.abc import Sequence
from functools import cache
from itertools import permutations
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from study.klein.group import Group

Asked = Literal["end", "operator", "start"]
_Positions = NDArray[np.uint8]


class Item(NamedTuple):
    """A string, a shape, and the string that they lead to. All three are opaque tokens."""

    start: str
    operator: str
    end: str


class Deduction:
    """The ideal reasoner: it keeps every alignment of tokens with the group that is still possible.

    The order of `strings` and `shapes` tells it nothing.
    """

    def __init__(self, group: Group, strings: Sequence[str], shapes: Sequence[str]) -> None:
        states, operators = len(group.states), len(group.operators)
        for tokens, needed in ((strings, states), (shapes, operators)):
            if not len(tokens) == len(set(tokens)) == needed:
                raise ValueError(f"The group needs {needed} different tokens, not {list(tokens)}.")
        self._strings, self._shapes = list(strings), list(shapes)
        self._table = np.array(
            [[group.step(s, o) for o in range(operators)] for s in range(states)], dtype=np.uint8
        )
        self._states, self._operators = _every_alignment(states, operators)
        self._observed: set[Item] = set()

    def observe(self, item: Item) -> None:
        if item in self._observed:
            return
        possible = np.flatnonzero(self._holds(item))
        if not len(possible):
            raise ValueError(f"{item} contradicts the group, given the items before it.")
        self._states = self._states.take(possible, axis=1)
        self._operators = self._operators.take(possible, axis=1)
        self._observed.add(item)

    def probabilities(self, item: Item, asked: Asked) -> dict[str, float]:
        """The probability of each candidate for the asked slot, given the other two."""
        candidates = self._shapes if asked == "operator" else self._strings
        if asked == "end":
            reached = self._reached(item.start, item.operator)
            holds = [reached == state for state in self._states]
        else:
            holds = [self._holds(item._replace(**{asked: token})) for token in candidates]
        counts = [int(np.count_nonzero(each)) for each in holds]
        if not any(counts):  # No operator joins these two strings.
            counts = [1] * len(candidates)
        return {token: n / sum(counts) for token, n in zip(candidates, counts, strict=True)}

    def deducible(self, item: Item, asked: Asked) -> bool:
        """Whether only one answer is possible."""
        return max(self.probabilities(item, asked).values()) == 1

    def alignments(self) -> tuple[_Positions, _Positions]:
        """Each string's state and each shape's operator, one row for each possible alignment."""
        return self._states.T, self._operators.T

    def _reached(self, start: str, shape: str) -> _Positions:
        states = self._states[self._strings.index(start)]
        operators = self._operators[self._shapes.index(shape)]
        return self._table.take(states * self._table.shape[1] + operators)

    def _holds(self, item: Item) -> NDArray[np.bool_]:
        ends = self._states[self._strings.index(item.end)]
        return np.asarray(self._reached(item.start, item.operator) == ends)


@cache
def _every_alignment(states: int, operators: int) -> tuple[_Positions, _Positions]:
    """Shapes (states, alignments) and (operators, alignments)."""
    of_strings = np.array(list(permutations(range(states))), dtype=np.uint8).T
    of_shapes = np.array(list(permutations(range(operators))), dtype=np.uint8).T
    both = (
        np.repeat(of_strings, of_shapes.shape[1], axis=1),
        np.tile(of_shapes, of_strings.shape[1]),
    )
    for shared in both:
        shared.setflags(write=False)
    return both
