"""The network of Menghi, Kacar and Penny (2021), one function an equation, in plain NumPy.

This version is for reading, and is what the tests hold the compiled `engine` against.
Shapes: S stimuli, D inputs (the constant among them), F features, H hidden units, P parameters.
Two options have the paper's one sigmoid output. K options have a softmax over K outputs, and then
what is (S,) below is (S, K): each option has log-odds of its own, against all the others on offer.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import scipy
from scipy.special import expit, log_expit, ndtr, softmax

from study.arrays import Floats, Mask

Function = Callable[[Floats], Floats]

# With this on a softmax's outputs, the log-odds between any two have the prior of the sigmoid's.
GAIN = 0.5**0.5
ABSENT = -1e300  # the drive of an option that is not on offer

# Each activation function, and its derivative.
ACTIVATIONS: dict[str, tuple[Function, Function]] = {
    "linear": (lambda a: a, np.ones_like),
    "gelu": (
        lambda a: a * ndtr(a),
        lambda a: ndtr(a) + a * np.exp(-(a**2) / 2) / np.sqrt(2 * np.pi),
    ),
    "relu": (lambda a: np.maximum(a, 0), lambda a: (a > 0).astype(float)),
    "cosine": (np.cos, lambda a: -np.sin(a)),
}


class Architecture(NamedTuple):
    features: int
    hidden: int
    activation: str
    inputs: int = 3
    feature_activation: str = "linear"
    outputs: int = 1


class Weights(NamedTuple):
    W1: Floats  # (F, D)
    W2: Floats  # (H, F)
    w: Floats  # (H,) or (H, K)
    b1: Floats  # (F,)
    b2: Floats  # (H,)
    b: Floats  # () or (K,)


class Gaussian(NamedTuple):
    """Independent beliefs about each parameter."""

    mean: Floats
    precision: Floats


class Counts(NamedTuple):
    """A batch, as what was seen of each option for each stimulus. A sigmoid needs only option 1."""

    inputs: Floats  # (S, D)
    trials: Floats  # (S,): n, how often the option's payoff was seen
    paid: Floats  # (S,): r, the sum of those payoffs, each from 0 to 1
    answers: Floats | float = 0.0  # on how many of those it was shown as the answer, for a softmax
    offered: Mask | bool = True


def unpack(theta: Floats, net: Architecture) -> Weights:
    """Equations 7 and 8: θ = [vec W1, vec W2, vec w, b1, b2, b], matrices column by column."""
    D, F, H, K = net.inputs, net.features, net.hidden, net.outputs
    W2, w, b1, b2 = np.cumsum([F * D, H * F, H * K, F]).tolist()
    each = (K,) if K > 1 else ()
    return Weights(
        theta[:W2].reshape(D, F).T,
        theta[W2:w].reshape(F, H).T,
        theta[w:b1].reshape(*each, H).T,
        theta[b1:b2],
        theta[b2:-K],
        theta[-K:].reshape(each),
    )


def feature_drive(weights: Weights, inputs: Floats) -> Floats:
    """Equation 6, before the activation function: W1 u + b1. (S, F)"""
    return inputs @ weights.W1.T + weights.b1


def first_layer(weights: Weights, inputs: Floats, activation: str = "linear") -> Floats:
    """Equation 6: x1 = f1(W1 u + b1). (S, F)"""
    activate, _ = ACTIVATIONS[activation]
    return activate(feature_drive(weights, inputs))


def hidden_drive(weights: Weights, features: Floats) -> Floats:
    """Equation 5, before the activation function: W2 x1 + b2. (S, H)"""
    return features @ weights.W2.T + weights.b2


def outputs(theta: Floats, net: Architecture, inputs: Floats) -> Floats:
    """Equation 4: wᵀ x2 + b. (S,)"""
    weights = unpack(theta, net)
    activate, _ = ACTIVATIONS[net.activation]
    features = first_layer(weights, inputs, net.feature_activation)
    return activate(hidden_drive(weights, features)) @ weights.w + weights.b


def rivals(outputs: Floats, offered: Mask | bool) -> Floats:
    """For each option of a softmax, the drives of the others on offer. (S, K, K)"""
    drives = np.where(offered, GAIN * outputs, ABSENT)
    return np.where(np.eye(outputs.shape[-1], dtype=bool), ABSENT, drives[..., None, :])


def against_the_rest(outputs: Floats, offered: Mask | bool) -> Floats:
    """The log-odds a of each option, so that σ(a) is the softmax over those on offer. (S, K)"""
    rest = np.logaddexp.reduce(rivals(outputs, offered), axis=-1)
    return np.where(offered, GAIN * outputs - rest, ABSENT)


def log_odds(
    theta: Floats, net: Architecture, inputs: Floats, offered: Mask | bool = True
) -> Floats:
    """Equation 4's a. (S,)"""
    found = outputs(theta, net, inputs)
    return found if net.outputs == 1 else against_the_rest(found, offered)


def value(theta: Floats, net: Architecture, inputs: Floats, offered: Mask | bool = True) -> Floats:
    """Equation 3: v = σ(a), the probability that the option pays. (S,)"""
    return expit(log_odds(theta, net, inputs, offered))


def log_likelihood(theta: Floats, net: Architecture, batch: Counts) -> float:
    """Equations 12 and 13: Σ r log v + (n − r) log(1 − v), in a form that cannot overflow."""
    a = log_odds(theta, net, batch.inputs, batch.offered)
    return float(np.vdot(batch.paid, a) - np.vdot(batch.trials, np.logaddexp(0, a)))


def accuracy(theta: Floats, net: Architecture, batch: Counts) -> float:
    """The geometric mean of the probabilities given to the outcomes."""
    return float(np.exp(log_likelihood(theta, net, batch) / batch.trials.sum()))


def sensitivity(
    theta: Floats, net: Architecture, inputs: Floats, offered: Mask | bool = True
) -> Floats:
    """Equation 15: η = da/dθ, by backpropagation. (S, P)"""
    weights, found = unpack(theta, net), outputs(theta, net, inputs)
    activate, slope = ACTIVATIONS[net.activation]
    _, feature_slope = ACTIVATIONS[net.feature_activation]
    features = first_layer(weights, inputs, net.feature_activation)
    drive = hidden_drive(weights, features)
    by_b = np.ones((len(inputs), 1, 1))  # Each slope is (S, options, parameters).
    if net.outputs > 1:
        by_b = GAIN * (np.eye(net.outputs) - softmax(rivals(found, offered), axis=-1))
    by_drive = slope(drive)[:, None] * (by_b @ weights.w.T.reshape(net.outputs, -1))
    by_feature = by_drive @ weights.W2 * feature_slope(feature_drive(weights, inputs))[:, None]
    by_W1 = np.einsum("sd,sof->sodf", inputs, by_feature)
    by_W2 = np.einsum("sf,soh->sofh", features, by_drive)
    by_w = np.einsum("sok,sh->sokh", by_b, activate(drive))
    slopes = by_W1, by_W2, by_w, by_feature, by_drive, by_b
    return np.concatenate([each.reshape(*found.shape, -1) for each in slopes], axis=-1)


def log_prior(theta: Floats, prior: Gaussian) -> float:
    """Equations 10 and 16: log N(θ; m, diag 1/λ)."""
    terms = np.log(prior.precision / (2 * np.pi)) - prior.precision * (theta - prior.mean) ** 2
    return float(terms.sum() / 2)


def prior_gradient(theta: Floats, prior: Gaussian) -> Floats:
    """Equation 17: −λ (θ − m)."""
    return -prior.precision * (theta - prior.mean)


def log_joint(theta: Floats, net: Architecture, batch: Counts, prior: Gaussian) -> float:
    """Equation 18: J = log likelihood + log prior."""
    return log_likelihood(theta, net, batch) + log_prior(theta, prior)


def gradient(theta: Floats, net: Architecture, batch: Counts, prior: Gaussian) -> Floats:
    """Equation 18: dJ/dθ = Σ (r − n v) η − λ (θ − m)."""
    errors = batch.paid - batch.trials * value(theta, net, batch.inputs, batch.offered)
    eta = sensitivity(theta, net, batch.inputs, batch.offered)
    return np.tensordot(errors, eta, errors.ndim) + prior_gradient(theta, prior)


def step(theta: Floats, net: Architecture, batch: Counts, prior: Gaussian) -> Floats:
    """Equation 19: θ + α g/|g|, with α from a bounded search. θ stays put if nothing is gained."""
    uphill = gradient(theta, net, batch, prior)
    if not uphill.any():
        return theta
    uphill /= np.linalg.norm(uphill)
    before = log_joint(theta, net, batch, prior)
    for longest in (1, 1 / 2, 1 / 4, 1 / 8):
        best = scipy.optimize.minimize_scalar(
            lambda size: -log_joint(theta + size * uphill, net, batch, prior),
            bounds=(0, longest),
            method="bounded",
            options={"xatol": 1e-4},
        )
        if -best.fun > before:
            return theta + best.x * uphill
    return theta


def climb(
    theta: Floats,
    net: Architecture,
    batch: Counts,
    prior: Gaussian,
    max_steps: int = 63,
    tolerance: float = 0.001,
) -> Floats:
    """One fit from one starting point. Its end is the posterior mean."""
    joint = log_joint(theta, net, batch, prior)
    for steps in range(1, max_steps + 1):
        stepped = step(theta, net, batch, prior)
        if stepped is theta:
            break
        theta, before, joint = stepped, joint, log_joint(stepped, net, batch, prior)
        if steps >= 7 and abs(joint - before) < tolerance * abs(before):
            break
    return theta


def freedom(outputs: int) -> float:
    """A softmax ignores what its K outputs share, so each one's weights count as (K − 1)/K."""
    return 1 - 1 / outputs if outputs > 1 else 1.0


def posterior_precision(prior: Floats, theta: Floats, net: Architecture, batch: Counts) -> Floats:
    """Equation 22: λ + Σ n v (1 − v) η², the diagonal of the Laplace approximation.

    A shown answer tells of every option, and counts as 1 − v of a trial of each. That makes the
    sum the Fisher information of the softmax.
    """
    v, trials = value(theta, net, batch.inputs, batch.offered), batch.trials
    if np.any(batch.answers):
        trials = trials - batch.answers + np.sum(batch.answers, 1, keepdims=True) * (1 - v)
    eta = sensitivity(theta, net, batch.inputs, batch.offered)
    curvature: Any = np.tensordot(trials * v * (1 - v), eta**2, v.ndim)
    parts = unpack(curvature, net)  # These are views, so this changes `curvature`.
    for each in (parts.w, parts.b):
        each /= freedom(net.outputs)
    return prior + curvature


def log_evidence(
    log_likelihood: Floats, prior: Gaussian, posterior: Gaussian, freedom: Floats | float = 1.0
) -> Floats:
    """Equation 9's denominator, log p(R), by the Laplace approximation of equation 20.

    Parameters run along the last axis, and `log_likelihood` is that at the posterior mean.
    """
    narrowing = freedom * np.log(posterior.precision / prior.precision)
    distance = prior.precision * (posterior.mean - prior.mean) ** 2
    return log_likelihood - (narrowing + distance).sum(axis=-1) / 2


def mixed_log_odds(first: Floats, second: Floats, lead: Floats) -> Floats:
    """The log-odds of σ(lead) σ(first) + σ(−lead) σ(second), in a form that cannot overflow."""
    option1, option2 = (
        np.logaddexp(log_expit(sign * first) + lead, log_expit(sign * second)) for sign in (1, -1)
    )
    return option1 - option2
