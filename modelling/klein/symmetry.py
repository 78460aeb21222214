"""Subsets of a table's items, and which of them differ only in their labels.

Items are numbered operator by operator, and a subset is a number with one bit for each item.
"""

from collections.abc import Sequence

from study.klein.deduction import Deduction, Item
from study.klein.group import Group


def labelled_items(group: Group, strings: Sequence[str], shapes: Sequence[str]) -> list[Item]:
    """The instance that gives these tokens to the states and operators, in order."""
    return [
        Item(string, shape, strings[group.step(state, operator)])
        for operator, shape in enumerate(shapes)
        for state, string in enumerate(strings)
    ]


def symmetries(group: Group) -> list[list[int]]:
    """Where each item goes, under each relabelling that leaves the table as it was."""
    names = group.states, list(group.operators)
    deduction = Deduction(group, *names)
    for item in labelled_items(group, *names):
        deduction.observe(item)
    return [
        [int(operator) * len(states) + int(state) for operator in operators for state in states]
        for states, operators in zip(*deduction.alignments(), strict=True)
    ]


def members(subset: int) -> list[int]:
    return [item for item in range(subset.bit_length()) if subset >> item & 1]


def representatives(group: Group) -> list[int]:
    """For every subset, the lowest-numbered subset of its symmetry class."""
    moves = symmetries(group)
    found: dict[int, int] = {}
    for subset in range(2 ** len(moves[0])):
        if subset not in found:
            for move in moves:
                found[sum(1 << move[item] for item in members(subset))] = subset
    return [found[subset] for subset in range(len(found))]
