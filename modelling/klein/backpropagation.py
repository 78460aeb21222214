"""Compiled backpropagation through three layers of sigmoid units, with cross-entropy error.

Each layer is (units, inputs + 1), with the bias last. The first layer's inputs are one unit for
each string and then one for each shape. An item is the units of its start, shape and end.

With `gaussian`, the second layer is linear and an output is y = exp(−net²). Its error is then
½ (y − t)² + ½ t net², for a target t. The second term draws in an output that should be on from
far out on its flank, where y has no slope.
"""

import math

import numpy as np

from modelling.compiling import inlined, kernel
from study.arrays import Floats, Integers

Layers = tuple[Floats, Floats, Floats]


@inlined
def _sigmoid(net: float) -> float:
    return 1 / (1 + math.exp(-net))


@inlined
def _net(layer: Floats, unit: int, below: Floats) -> float:
    net = layer[unit, len(below)]
    for source in range(len(below)):
        net += layer[unit, source] * below[source]
    return net


@inlined
def _forward(layers: Layers, start: int, shape: int, activity: Layers, gaussian: bool) -> None:
    first, strings = layers[0], len(layers[2])
    for unit in range(len(first)):
        net = first[unit, start] + first[unit, strings + shape] + first[unit, -1]
        activity[0][unit] = _sigmoid(net)
    for unit in range(len(layers[1])):
        net = _net(layers[1], unit, activity[0])
        activity[1][unit] = net if gaussian else _sigmoid(net)
    for unit in range(strings):
        net = _net(layers[2], unit, activity[1])
        activity[2][unit] = math.exp(-net * net) if gaussian else _sigmoid(net)


@inlined
def _back(
    layer: Floats, below: Floats, error: Floats, slope: Floats, passed: Floats, linear: bool
) -> None:
    """Add this layer's share of the gradient to `slope`, and pass the error to the layer below."""
    for source in range(len(below)):
        total = 0.0
        for unit in range(len(error)):
            slope[unit, source] += error[unit] * below[source]
            total += error[unit] * layer[unit, source]
        passed[source] = total if linear else total * below[source] * (1 - below[source])
    for unit in range(len(error)):
        slope[unit, len(below)] += error[unit]


@inlined
def _add_gradient(
    layers: Layers, item: Integers, activity: Layers, error: Layers, slope: Layers, gaussian: bool
) -> None:
    strings = len(layers[2])
    for unit in range(strings):
        output, target = activity[2][unit], unit == item[2]
        error[2][unit] = output - target
        if gaussian:
            net = _net(layers[2], unit, activity[1])
            error[2][unit] = net * (target - 2 * output * (output - target))
    _back(layers[2], activity[1], error[2], slope[2], error[1], gaussian)
    _back(layers[1], activity[0], error[1], slope[1], error[0], False)
    for unit in range(len(layers[0])):
        slope[0][unit, item[0]] += error[0][unit]
        slope[0][unit, strings + item[1]] += error[0][unit]
        slope[0][unit, -1] += error[0][unit]


@inlined
def _leads(outputs: Floats, right: int, margin: float) -> bool:
    rivals = 0
    for unit in range(len(outputs)):
        rivals += unit != right and outputs[right] - outputs[unit] < margin
    return rivals == 0


@inlined
def _descend(layer: Floats, slope: Floats, rate: float, momentum: float) -> None:
    """What is left of `slope` carries into the next epoch, as momentum."""
    for unit in range(layer.shape[0]):
        for source in range(layer.shape[1]):
            layer[unit, source] -= rate * slope[unit, source]
            slope[unit, source] *= momentum


@kernel
def _units(layers: Layers) -> Layers:
    return np.empty(len(layers[0])), np.empty(len(layers[1])), np.empty(len(layers[2]))


@kernel
def respond(layers: Layers, start: int, shape: int, gaussian: bool = False) -> Floats:
    activity = _units(layers)
    _forward(layers, start, shape, activity, gaussian)
    return activity[2]


@kernel
def train(
    layers: Layers,
    seen: Integers,
    core_learns: bool,
    rate: float,
    momentum: float,
    margin: float,
    max_epochs: int,
    gaussian: bool = False,
) -> int:
    """Descend the summed error of `seen` until all of it is learnt. Gives how many items are."""
    activity, error = _units(layers), _units(layers)
    slope = np.zeros(layers[0].shape), np.zeros(layers[1].shape), np.zeros(layers[2].shape)
    learnt = 0
    for epoch in range(max_epochs + 1):
        learnt = 0
        for row in range(len(seen)):
            _forward(layers, seen[row, 0], seen[row, 1], activity, gaussian)
            learnt += _leads(activity[2], seen[row, 2], margin)
            _add_gradient(layers, seen[row], activity, error, slope, gaussian)
        if learnt == len(seen) or epoch == max_epochs:
            break
        _descend(layers[0], slope[0], rate, momentum)
        _descend(layers[1], slope[1], rate if core_learns else 0.0, momentum)
        _descend(layers[2], slope[2], rate, momentum)
    return learnt
