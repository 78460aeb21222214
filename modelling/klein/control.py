"""The control for transfer: a first instance that has as many tokens, and another structure."""

from itertools import combinations

from modelling.klein.symmetry import labelled_items
from study.klein.deduction import Deduction
from study.klein.group import Group


def wrong_group(group: Group) -> Group | None:
    """Steps round a circle, such as +1 and −1, that no relabelling turns into this group."""
    states, count = group.states, len(group.states)
    steps = dict.fromkeys(sign * size % count for size in range(1, count + 1) for sign in (1, -1))
    for chosen in combinations(steps, len(group.operators)):
        tables = [states[step:] + states[:step] for step in chosen]
        other = Group(states=states, operators=dict(zip(group.operators, tables, strict=True)))
        if not _is_relabelling(group, other):
            return other
    return None


def _is_relabelling(group: Group, other: Group) -> bool:
    names = group.states, list(group.operators)
    deduction = Deduction(group, *names)
    try:
        for item in labelled_items(other, *names):
            deduction.observe(item)
    except ValueError:
        return False
    return True
