"""One batch laid out in groups of eight stimuli, and the scratch space for fitting it."""

from typing import NamedTuple

import numpy as np

from modelling.compiling import helper, inlined
from modelling.sbl.engine.functions import LINEAR
from modelling.sbl.engine.lanes import WIDTH, Lanes, load
from modelling.sbl.equations import freedom
from study.arrays import Floats, Integers

# Each output of each group has these rows in `Workspace.counts`: see `equations.Counts`.
TRIALS, PAID, ANSWERS, OFFERED, COUNT_ROWS = range(5)


class Workspace(NamedTuple):
    dimensions: int  # of a stimulus: the inputs, apart from the constant one
    features: int
    hidden: int
    outputs: int  # one sigmoid, or a softmax of several
    constant_input: float
    feature_activation: int
    activations: Integers  # (tasks,)
    ends: Integers  # (tasks + 1,): task t has the groups from ends[t] up to ends[t + 1]
    inputs: Floats  # (groups × dimensions, WIDTH)
    counts: Floats  # (groups × outputs × COUNT_ROWS, WIDTH)
    layer: Floats  # (2 × features, WIDTH): one group's features, then their rates of change
    units: Floats  # (2 × hidden, WIDTH): likewise for its hidden units
    top: Floats  # (3 × outputs, WIDTH): each option's log-odds, its drive, and that of the rest
    sensitivities: Floats  # (parameters, WIDTH), of one group
    sums: Floats  # (parameters, WIDTH)
    line: Floats  # (groups × line_rows, WIDTH): see `line.prepare`
    line_prior: Floats  # (3,)
    theta: Floats  # (parameters,)
    direction: Floats  # (parameters,)
    probe: Floats  # (parameters,): a point on the line
    freedom: Floats  # (parameters,): see `equations.freedom`


def new_workspace(
    features: int,
    hidden: int,
    constant_input: float,
    activations: Integers,
    stimuli: int,
    dimensions: int = 2,
    feature_activation: int = LINEAR,
    outputs: int = 1,
) -> Workspace:
    tasks = len(activations)
    groups = tasks * -(-stimuli // WIDTH)
    own = [1.0] * (features + 1) * hidden + [freedom(outputs)] * (hidden + 1) * outputs
    shares = np.array([1.0] * (dimensions + 2) * features + own * tasks)
    parameters = len(shares)
    return Workspace(
        dimensions,
        features,
        hidden,
        outputs,
        float(constant_input),
        feature_activation,
        activations,
        np.zeros(tasks + 1, dtype=np.int64),
        _rows(groups * dimensions),
        _rows(groups * outputs * COUNT_ROWS),
        _rows(2 * features),
        _rows(2 * hidden),
        _rows(3 * outputs),
        _rows(parameters),
        _rows(parameters),
        _rows(groups * (3 * hidden + 1)),
        np.zeros(3),
        np.zeros(parameters),
        np.zeros(parameters),
        np.zeros(parameters),
        shares,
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
    F, H, K = space.features, space.hidden, space.outputs
    W2 = shared_size(space) + task * ((F + 1) * H + (H + 1) * K)
    return W2, W2 + F * H, W2 + (F + 1) * H, W2 + (F + 1 + K) * H


@inlined
def count(space: Workspace, group: int, output: int, kind: int) -> Lanes:
    return load(space.counts, (group * space.outputs + output) * COUNT_ROWS + kind)


@helper
def pack(space: Workspace, inputs: Floats, counts: Floats) -> float:
    """Lay out the stimuli that were shown, and count the trials.

    `counts` is (tasks, stimuli, outputs × COUNT_ROWS).
    """
    for rows in (space.inputs, space.counts):
        for row in range(len(rows)):
            for lane in range(WIDTH):
                rows[row, lane] = 0.0
    in_all, height = 0.0, counts.shape[2]
    for task in range(len(counts)):
        place = space.ends[task] * WIDTH
        for stimulus in range(len(inputs)):
            trials = 0.0
            for k in range(space.outputs):
                trials += counts[task, stimulus, k * COUNT_ROWS + TRIALS]
            if trials > 0:
                group, lane = place // WIDTH, place % WIDTH
                for i in range(space.dimensions):
                    space.inputs[group * space.dimensions + i, lane] = inputs[stimulus, i]
                for row in range(height):
                    space.counts[group * height + row, lane] = counts[task, stimulus, row]
                in_all += trials
                place += 1
        space.ends[task + 1] = (place + WIDTH - 1) // WIDTH
    return in_all
