"""The log likelihood at θ, with its gradient (equation 18) or curvature (equation 22)."""

from modelling.compiling import helper, inlined
from modelling.sbl.engine import functions, workspace
from modelling.sbl.engine.functions import LINEAR, activate, log_sum, sigmoid, slope, softplus
from modelling.sbl.engine.lanes import Lanes, filled, if_positive, load, store, total
from modelling.sbl.engine.workspace import ANSWERS, COUNT_ROWS, OFFERED, PAID, TRIALS, count
from modelling.sbl.equations import ABSENT, GAIN
from study.arrays import Floats


@inlined
def first_layer(space: workspace.Workspace, weights: Floats, group: int, first_row: int) -> None:
    """Equation 6 before its activation function, into `space.layer`."""
    D, F = space.dimensions, space.features
    for f in range(F):
        drive = filled(weights[D * F + f] * space.constant_input + weights[(D + 1) * F + f])
        for i in range(D - 1, -1, -1):
            drive += load(space.inputs, group * D + i) * weights[i * F + f]
        store(space.layer, first_row + f, drive)


@helper
def _against_the_rest(top: Floats, counts: Floats, group: int, K: int) -> None:
    """Turn a softmax's outputs into each option's log-odds against the others on offer."""
    earlier = later = filled(ABSENT)
    for k in range(K):
        offered = load(counts, (group * K + k) * COUNT_ROWS + OFFERED)
        store(top, K + k, if_positive(offered, load(top, k) * GAIN, ABSENT))
        store(top, 2 * K + k, earlier)
        earlier = log_sum(earlier, load(top, K + k))
    for k in range(K - 1, -1, -1):
        store(top, 2 * K + k, log_sum(load(top, 2 * K + k), later))
        store(top, k, load(top, K + k) - load(top, 2 * K + k))
        later = log_sum(later, load(top, K + k))


@inlined
def forward(
    space: workspace.Workspace, weights: Floats, task: int, group: int, with_slopes: bool
) -> None:
    """Equations 4 to 6: a group's log-odds, into `space.top`."""
    F, H, K = space.features, space.hidden, space.outputs
    W2, b2, w, b = workspace.subnetwork(space, task)
    first_layer(space, weights, group, 0)
    if space.feature_activation != LINEAR:
        for f in range(F):
            if with_slopes:
                store(space.layer, F + f, slope(space.feature_activation, load(space.layer, f)))
            store(space.layer, f, activate(space.feature_activation, load(space.layer, f)))
    kind = space.activations[task]
    for h in range(H):
        drive = filled(weights[b2 + h])
        for f in range(F):
            drive += load(space.layer, f) * weights[W2 + f * H + h]
        store(space.units, h, activate(kind, drive))
        if with_slopes:
            store(space.units, H + h, slope(kind, drive))
    for k in range(K):
        output = filled(weights[b + k])
        for h in range(H):
            output += load(space.units, h) * weights[w + k * H + h]
        store(space.top, k, output)
    if K > 1:
        _against_the_rest(space.top, space.counts, group, K)


@inlined
def _by_output(space: workspace.Workspace, option: int, output: int) -> Lanes:
    """The slope of an option's log-odds by one of the outputs."""
    K = space.outputs
    if output == option:
        return filled(GAIN if K > 1 else 1.0)
    return functions.decay(load(space.top, 2 * K + option) - load(space.top, K + output)) * -GAIN


@inlined
def _backpropagate(space: workspace.Workspace, task: int, group: int, option: int) -> None:
    """After `forward`, put the option's η (equation 15) in `space.sensitivities`."""
    D, F, H, K = space.dimensions, space.features, space.hidden, space.outputs
    theta, eta = space.theta, space.sensitivities
    W2, b2, w, b = workspace.subnetwork(space, task)
    for k in range(K):
        store(eta, b + k, _by_output(space, option, k))
    for h in range(H):
        by_activity = filled(0.0)
        for k in range(K):
            by_activity += load(eta, b + k) * theta[w + k * H + h]
            store(eta, w + k * H + h, load(eta, b + k) * load(space.units, h))
        store(eta, b2 + h, load(space.units, H + h) * by_activity)
    for f in range(F):
        by_feature = filled(0.0)
        for h in range(H):
            by_feature += load(eta, b2 + h) * theta[W2 + f * H + h]
            store(eta, W2 + f * H + h, load(eta, b2 + h) * load(space.layer, f))
        if space.feature_activation != LINEAR:
            by_feature *= load(space.layer, F + f)
        for i in range(D):
            store(eta, i * F + f, by_feature * load(space.inputs, group * D + i))
        store(eta, D * F + f, by_feature * space.constant_input)
        store(eta, (D + 1) * F + f, by_feature)


@inlined
def differentiate(space: workspace.Workspace, curvature: bool, result: Floats) -> float:
    """Put Σ (r − n v) η, or for `curvature` Σ n v (1 − v) η², in `result`.

    Returns the log likelihood of `space.theta`.
    """
    for p in range(len(result)):
        store(space.sums, p, filled(0.0))
    log_likelihood, K = filled(0.0), space.outputs
    for task in range(len(space.activations)):
        first, _, _, b = workspace.subnetwork(space, task)
        for group in range(space.ends[task], space.ends[task + 1]):
            forward(space, space.theta, task, group, True)
            answers = filled(0.0)
            for k in range(K if curvature else 0):
                answers += count(space, group, k, ANSWERS)
            for k in range(K):
                trials, paid = count(space, group, k, TRIALS), count(space, group, k, PAID)
                if K > 1 and total(trials + answers) == 0:
                    continue
                log_odds = load(space.top, k)
                log_likelihood += paid * log_odds - trials * softplus(log_odds)
                value = sigmoid(log_odds)
                if curvature:
                    trials += answers * (1.0 - value) - count(space, group, k, ANSWERS)
                weight = trials * value * (1.0 - value) if curvature else paid - trials * value
                _backpropagate(space, task, group, k)
                for start, end in ((0, workspace.shared_size(space)), (first, b + K)):
                    for p in range(start, end):
                        eta = load(space.sensitivities, p)
                        term = weight * (eta * eta if curvature else eta)
                        store(space.sums, p, load(space.sums, p) + term)
    for p in range(len(result)):
        result[p] = total(load(space.sums, p))
    return total(log_likelihood)
