"""The log joint along the line θ + α d, where a fit spends most of its time.

Along a line, a hidden unit's drive and the log prior are quadratic in α, and the output of a
linear subnetwork is cubic. Their coefficients are found once a step, so each of the search's
evaluations skips the first two layers. Nonlinear features allow no such short cut, and a softmax
gains little by it, so those take `cost_in_full`.
"""

from modelling.compiling import inlined
from modelling.sbl.engine.derivatives import first_layer, forward
from modelling.sbl.engine.functions import LINEAR, activate, softplus
from modelling.sbl.engine.lanes import Lanes, filled, load, store, total
from modelling.sbl.engine.workspace import PAID, TRIALS, Workspace, count, subnetwork
from study.arrays import Floats


@inlined
def has_short_cut(space: Workspace) -> bool:
    return space.feature_activation == LINEAR and space.outputs == 1


@inlined
def prepare(space: Workspace, mean: Floats, precision: Floats, prior_constant: float) -> None:
    """Fill `space.line_prior`, and each group's rows of `space.line`, lowest power first.

    A group has three rows for each hidden unit, or four in all if its subnetwork is linear.
    """
    F, H, theta, d = space.features, space.hidden, space.theta, space.direction
    constant, linear, square = prior_constant, 0.0, 0.0
    for p in range(len(theta)):
        constant -= precision[p] * (theta[p] - mean[p]) ** 2 / 2
        linear -= precision[p] * (theta[p] - mean[p]) * d[p]
        square -= precision[p] * d[p] ** 2 / 2
    space.line_prior[0], space.line_prior[1], space.line_prior[2] = constant, linear, square
    if not has_short_cut(space):
        return

    for task in range(len(space.activations)):
        W2, b2, w, b = subnetwork(space, task)
        for group in range(space.ends[task], space.ends[task + 1]):
            first_layer(space, theta, group, 0)
            first_layer(space, d, group, F)
            row = group * (3 * H + 1)
            out0, out1, out2, out3 = filled(theta[b]), filled(d[b]), filled(0.0), filled(0.0)
            for h in range(H):
                drive0, drive1, drive2 = filled(theta[b2 + h]), filled(d[b2 + h]), filled(0.0)
                for f in range(F):
                    feature, change = load(space.layer, f), load(space.layer, F + f)
                    drive0 += feature * theta[W2 + f * H + h]
                    drive1 += feature * d[W2 + f * H + h] + change * theta[W2 + f * H + h]
                    drive2 += change * d[W2 + f * H + h]
                if space.activations[task] == LINEAR:
                    out0 += drive0 * theta[w + h]
                    out1 += drive1 * theta[w + h] + drive0 * d[w + h]
                    out2 += drive2 * theta[w + h] + drive1 * d[w + h]
                    out3 += drive2 * d[w + h]
                else:
                    store(space.line, row + 3 * h, drive0)
                    store(space.line, row + 3 * h + 1, drive1)
                    store(space.line, row + 3 * h + 2, drive2)
            if space.activations[task] == LINEAR:
                store(space.line, row, out0)
                store(space.line, row + 1, out1)
                store(space.line, row + 2, out2)
                store(space.line, row + 3, out3)


@inlined
def _quadratic(rows: Floats, row: int, size: float) -> Lanes:
    return (load(rows, row + 2) * size + load(rows, row + 1)) * size + load(rows, row)


@inlined
def _add_surprise(surprise: Lanes, space: Workspace, group: int, k: int, log_odds: Lanes) -> Lanes:
    surprise += count(space, group, k, TRIALS) * softplus(log_odds)
    return surprise - count(space, group, k, PAID) * log_odds


@inlined
def _log_prior(space: Workspace, size: float) -> float:
    prior = space.line_prior
    return prior[0] + size * (prior[1] + size * prior[2])


@inlined
def cost(space: Workspace, size: float) -> float:
    """Minus the log joint after a step of this size."""
    H, theta, d = space.hidden, space.theta, space.direction
    surprise = filled(0.0)
    for task in range(len(space.activations)):
        _, _, w, b = subnetwork(space, task)
        kind = space.activations[task]
        for group in range(space.ends[task], space.ends[task + 1]):
            row = group * (3 * H + 1)
            if kind == LINEAR:
                log_odds = _quadratic(space.line, row + 1, size) * size + load(space.line, row)
            else:
                log_odds = filled(theta[b] + size * d[b])
                for h in range(H):
                    activity = activate(kind, _quadratic(space.line, row + 3 * h, size))
                    log_odds += activity * (theta[w + h] + size * d[w + h])
            surprise = _add_surprise(surprise, space, group, 0, log_odds)
    return total(surprise) - _log_prior(space, size)


@inlined
def cost_in_full(space: Workspace, size: float) -> float:
    """`cost`, through every layer."""
    probe = space.probe
    for p in range(len(probe)):
        probe[p] = space.theta[p] + size * space.direction[p]
    surprise = filled(0.0)
    for task in range(len(space.activations)):
        for group in range(space.ends[task], space.ends[task + 1]):
            forward(space, probe, task, group, False)
            for k in range(space.outputs):
                surprise = _add_surprise(surprise, space, group, k, load(space.top, k))
    return total(surprise) - _log_prior(space, size)
