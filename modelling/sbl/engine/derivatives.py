"""The log likelihood at θ, with its gradient (equation 18) or curvature (equation 22)."""

from modelling.compiling import inlined
from modelling.sbl.engine import workspace
from modelling.sbl.engine.functions import LINEAR, activate, sigmoid, slope, softplus
from modelling.sbl.engine.lanes import Lanes, filled, load, store, total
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


@inlined
def _backpropagate(space: workspace.Workspace, task: int, group: int) -> Lanes:
    """A group's log-odds (equations 4 and 5), leaving η (equation 15) in `space.sensitivities`."""
    D, F, H = space.dimensions, space.features, space.hidden
    theta, eta = space.theta, space.sensitivities
    W2, b2, w, b = workspace.subnetwork(space, task)
    first_layer(space, theta, group, 0)
    if space.feature_activation != LINEAR:
        for f in range(F):
            store(space.layer, F + f, slope(space.feature_activation, load(space.layer, f)))
            store(space.layer, f, activate(space.feature_activation, load(space.layer, f)))
    log_odds = filled(theta[b])
    store(eta, b, filled(1.0))
    for h in range(H):
        drive = filled(theta[b2 + h])
        for f in range(F):
            drive += load(space.layer, f) * theta[W2 + f * H + h]
        activity = activate(space.activations[task], drive)
        by_drive = slope(space.activations[task], drive) * theta[w + h]
        log_odds += activity * theta[w + h]
        store(eta, w + h, activity)
        store(eta, b2 + h, by_drive)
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
    return log_odds


@inlined
def differentiate(space: workspace.Workspace, curvature: bool, result: Floats) -> float:
    """Put Σ (n1 − n v) η, or for `curvature` Σ n v (1 − v) η², in `result`.

    Returns the log likelihood of `space.theta`.
    """
    for p in range(len(result)):
        store(space.sums, p, filled(0.0))
    log_likelihood = filled(0.0)
    for task in range(len(space.activations)):
        first, _, _, last = workspace.subnetwork(space, task)
        for group in range(space.ends[task], space.ends[task + 1]):
            trials = load(space.counts, group * workspace.COUNT_ROWS + workspace.TRIALS)
            option1 = load(space.counts, group * workspace.COUNT_ROWS + workspace.OPTION1)
            log_odds = _backpropagate(space, task, group)
            log_likelihood += option1 * log_odds - trials * softplus(log_odds)
            value = sigmoid(log_odds)
            weight = trials * value * (1.0 - value) if curvature else option1 - trials * value
            for start, end in ((0, workspace.shared_size(space)), (first, last + 1)):
                for p in range(start, end):
                    eta = load(space.sensitivities, p)
                    term = weight * (eta * eta if curvature else eta)
                    store(space.sums, p, load(space.sums, p) + term)
    for p in range(len(result)):
        result[p] = total(load(space.sums, p))
    return total(log_likelihood)
