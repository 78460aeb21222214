"""One batch laid out in groups of eight stimuli, and the scratch space for fitting it."""

from typing import NamedTuple

import numpy as np

from modelling.compiling import helper, inlined
from modelling.sbl.engine.functions import LINEAR
from modelling.sbl.engine.lanes import WIDTH
from study.arrays import Floats, Integers

# Each group has these rows in `Workspace.counts`.
TRIALS, OPTION1, COUNT_ROWS = range(3)


class Workspace(NamedTuple):
    dimensions: int  # of a stimulus: the inputs, apart from the constant one
    features: int
    hidden: int
    constant_input: float
    feature_activation: int
    activations: Integers  # (tasks,)
    ends: Integers  # (tasks + 1,): task t has the groups from ends[t] up to ends[t + 1]
    inputs: Floats  # (groups × dimensions, WIDTH)
    counts: Floats  # (groups × COUNT_ROWS, WIDTH)
    layer: Floats  # (2 × features, WIDTH): one group's features, then their rates of change
    sensitivities: Floats  # (parameters, WIDTH), of one group
    sums: Floats  # (parameters, WIDTH)
    line: Floats  # (groups × line_rows, WIDTH): see `line.prepare`
    line_prior: Floats  # (3,)
    theta: Floats  # (parameters,)
    direction: Floats  # (parameters,)
    probe: Floats  # (parameters,): a point on the line


def new_workspace(
    features: int,
    hidden: int,
    constant_input: float,
    activations: Integers,
    stimuli: int,
    dimensions: int = 2,
    feature_activation: int = LINEAR,
) -> Workspace:
    tasks = len(activations)
    groups = tasks * -(-stimuli // WIDTH)
    parameters = (dimensions + 2) * features + tasks * ((features + 2) * hidden + 1)
    return Workspace(
        dimensions,
        features,
        hidden,
        float(constant_input),
        feature_activation,
        activations,
        np.zeros(tasks + 1, dtype=np.int64),
        _rows(groups * dimensions),
        _rows(groups * COUNT_ROWS),
        _rows(2 * features),
        _rows(parameters),
        _rows(parameters),
        _rows(groups * (3 * hidden + 1)),
        np.zeros(3),
        np.zeros(parameters),
        np.zeros(parameters),
        np.zeros(parameters),
    )


def _rows(count: int) -> Floats:
    """Zeros, with each row in one 64-byte cache line: a row across two loads at half speed."""
    spare = np.zeros((count + 1) * WIDTH)
    skip = -spare.ctypes.data % 64 // 8
    return spare[skip : skip + count * WIDTH].reshape(count, WIDTH)


@inlined
def shared_size(space: Workspace) -> int:
    """How many parameters the first layer has."""
    return (space.dimensions + 2) * space.features


@inlined
def subnetwork(space: Workspace, task: int) -> tuple[int, int, int, int]:
    """Where a task's W2, b2, w and b begin in θ."""
    W2 = shared_size(space) + task * ((space.features + 2) * space.hidden + 1)
    b2 = W2 + space.features * space.hidden
    return W2, b2, b2 + space.hidden, b2 + 2 * space.hidden


@helper
def pack(space: Workspace, inputs: Floats, trials: Floats, option1: Floats) -> float:
    """Lay out the stimuli that were shown, and count the trials. Counts are (tasks, stimuli)."""
    for rows in (space.inputs, space.counts):
        for row in range(len(rows)):
            for lane in range(WIDTH):
                rows[row, lane] = 0.0
    count = 0.0
    for task in range(len(trials)):
        place = space.ends[task] * WIDTH
        for stimulus in range(len(inputs)):
            if trials[task, stimulus] > 0:
                group, lane = place // WIDTH, place % WIDTH
                for i in range(space.dimensions):
                    space.inputs[group * space.dimensions + i, lane] = inputs[stimulus, i]
                space.counts[group * COUNT_ROWS + TRIALS, lane] = trials[task, stimulus]
                space.counts[group * COUNT_ROWS + OPTION1, lane] = option1[task, stimulus]
                count += trials[task, stimulus]
                place += 1
        space.ends[task + 1] = (place + WIDTH - 1) // WIDTH
    return count
