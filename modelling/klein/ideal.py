"""The ideal learner, who is told the group and so has only the labels to work out."""

from collections.abc import Sequence

from study.klein.deduction import Asked, Deduction, Item
from study.klein.group import Group


class IdealLearner:
    def __init__(self, group: Group) -> None:
        self._group = group

    def begin(self, strings: Sequence[str], shapes: Sequence[str]) -> None:
        self._deduction = Deduction(self._group, strings, shapes)

    def learn(self, item: Item) -> None:
        self._deduction.observe(item)

    def probabilities(self, item: Item, asked: Asked) -> dict[str, float]:
        return self._deduction.probabilities(item, asked)
