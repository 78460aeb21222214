"""Compiled Hebbian learning of the weights between an instance's tokens and the core.

`weights` is (inputs, shapes, outputs), each (tokens, hidden units). Tied networks pass one array
as both inputs and outputs. `core` is (start state, operator, end state). An item is the units of
its three tokens, and a triple is three hidden units.
"""

from typing import NamedTuple

import numpy as np

from modelling.compiling import helper, kernel
from study.arrays import Floats, Integers

Weights = tuple[Floats, Floats, Floats]
Triple = tuple[int, int, int]
UNCLEAR = -1


class Rule(NamedTuple):
    tied: bool
    normalised: bool
    rate: float
    cap: float
    margin: float
    initial_weight: float
    max_restarts: int


@helper
def _normalise(weights: Floats, cap: float) -> None:
    """Section 4.3: each unit's outgoing weights sum to zero, then each unit's incoming ones."""
    size = len(weights)
    for side in (0, 1):
        for unit in range(size):
            mean = 0.0
            for other in range(size):
                mean += weights[(unit, other) if side == 0 else (other, unit)] / size
            for other in range(size):
                weights[(unit, other) if side == 0 else (other, unit)] -= mean
    for token in range(size):
        for unit in range(size):
            weights[token, unit] = min(weights[token, unit], cap)


@kernel
def strengthen(weights: Weights, item: Triple, triple: Triple, rule: Rule) -> None:
    """Hebb's rule: each token's weight to the hidden unit that is active with it grows."""
    for slot in range(3):
        weights[slot][item[slot], triple[slot]] += rule.rate
    if rule.normalised:
        _normalise(weights[0], rule.cap)
        _normalise(weights[1], rule.cap)


@kernel
def bind(weights: Weights, core: Floats, item: Triple, rule: Rule) -> None:
    """Strengthen the item's links to the stored triple with the greatest summed weight."""
    inputs, shapes, outputs = weights
    greatest, triple = -np.inf, (0, 0, 0)
    for start in range(core.shape[0]):
        for operator in range(core.shape[1]):
            for end in range(core.shape[2]):
                if core[start, operator, end] > 0:
                    support = inputs[item[0], start] + outputs[item[2], end]
                    support += shapes[item[1], operator]
                    if support > greatest:
                        greatest, triple = support, (start, operator, end)
    strengthen(weights, item, triple, rule)


@helper
def _winner(activity: Floats, margin: float) -> int:
    """The unit that leads every other by the margin, or UNCLEAR."""
    best = 0
    for unit in range(len(activity)):
        if activity[unit] > activity[best]:
            best = unit
    for unit in range(len(activity)):
        if unit != best and activity[best] - activity[unit] < margin:
            return UNCLEAR
    return best


@helper
def _returns(weights: Floats, token: int, margin: float) -> bool:
    """Whether the token leads to one hidden unit, and that unit back to it alone."""
    unit = _winner(weights[token], margin)
    return unit != UNCLEAR and _winner(weights[:, unit], margin) == token


@helper
def _is_learnt(weights: Weights, core: Floats, item: Triple, rule: Rule) -> bool:
    inputs, shapes, outputs = weights
    start, operator = _winner(inputs[item[0]], rule.margin), _winner(shapes[item[1]], rule.margin)
    if start == UNCLEAR or operator == UNCLEAR:
        return False
    end = _winner(core[start, operator], rule.margin)
    if end == UNCLEAR or _winner(outputs[:, end], rule.margin) != item[2]:
        return False
    if (rule.tied or rule.normalised) and not (
        _returns(inputs, item[0], rule.margin) and _returns(shapes, item[1], rule.margin)
    ):
        return False
    return not rule.tied or _returns(outputs, item[2], rule.margin)


@kernel
def count_learnt(weights: Weights, core: Floats, seen: Integers, rule: Rule) -> int:
    learnt = 0
    for row in range(len(seen)):
        learnt += _is_learnt(weights, core, (seen[row, 0], seen[row, 1], seen[row, 2]), rule)
    return learnt


@helper
def _copy(source: Weights, target: Weights) -> None:
    for slot in range(3):
        for token in range(len(source[slot])):
            for unit in range(len(source[slot])):
                target[slot][token, unit] = source[slot][token, unit]


@kernel
def revise(
    weights: Weights, core: Floats, seen: Integers, rule: Rule, rng: np.random.Generator
) -> None:
    """Start afresh and replay `seen` until all of it is learnt. Keep the best attempt."""
    inputs = np.empty_like(weights[0])
    attempt = (inputs, np.empty_like(weights[1]), inputs if rule.tied else np.empty_like(inputs))
    order = np.arange(len(seen))
    most = count_learnt(weights, core, seen, rule)
    for _ in range(rule.max_restarts):
        if most == len(seen):
            return
        for slot in range(2 if rule.tied else 3):
            for token in range(len(attempt[slot])):
                for unit in range(len(attempt[slot])):
                    attempt[slot][token, unit] = rule.initial_weight * rng.random()
        for left in range(len(seen), 0, -1):  # Each item once, in a random order.
            drawn = int(left * rng.random())
            row = order[drawn]
            order[drawn], order[left - 1] = order[left - 1], row
            bind(attempt, core, (seen[row, 0], seen[row, 1], seen[row, 2]), rule)
        learnt = count_learnt(attempt, core, seen, rule)
        if learnt > most:
            most = learnt
            _copy(attempt, weights)
