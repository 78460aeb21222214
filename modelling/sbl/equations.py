"""The network of Menghi, Kacar and Penny (2021), one function an equation, in plain NumPy.

This version is for reading, and is what the tests hold the compiled `engine` against.
Shapes: S stimuli, D inputs (the constant among them), F features, H hidden units, P parameters.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import scipy
from scipy.special import expit, log_expit, ndtr

from study.arrays import Floats

Function = Callable[[Floats], Floats]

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


class Weights(NamedTuple):
    W1: Floats  # (F, D)
    W2: Floats  # (H, F)
    w: Floats  # (H,)
    b1: Floats  # (F,)
    b2: Floats  # (H,)
    b: float


class Gaussian(NamedTuple):
    """Independent beliefs about each parameter."""

    mean: Floats
    precision: Floats


class Counts(NamedTuple):
    """A batch. Feedback reveals the outcome, so two counts a stimulus say all that matters."""

    inputs: Floats  # (S, D)
    trials: Floats  # (S,)
    option1: Floats  # (S,): on how many of those trials the outcome was option 1


def unpack(theta: Floats, net: Architecture) -> Weights:
    """Equations 7 and 8: θ = [vec W1, vec W2, w, b1, b2, b], matrices column by column."""
    D, F, H = net.inputs, net.features, net.hidden
    W2, w, b1, b2 = np.cumsum([F * D, H * F, H, F]).tolist()
    return Weights(
        theta[:W2].reshape(D, F).T,
        theta[W2:w].reshape(F, H).T,
        theta[w:b1],
        theta[b1:b2],
        theta[b2:-1],
        theta[-1],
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


def log_odds(theta: Floats, net: Architecture, inputs: Floats) -> Floats:
    """Equation 4: a = wᵀ x2 + b. (S,)"""
    weights = unpack(theta, net)
    activate, _ = ACTIVATIONS[net.activation]
    features = first_layer(weights, inputs, net.feature_activation)
    return activate(hidden_drive(weights, features)) @ weights.w + weights.b


def value(theta: Floats, net: Architecture, inputs: Floats) -> Floats:
    """Equation 3: v = σ(a), the probability that option 1 is the outcome. (S,)"""
    return expit(log_odds(theta, net, inputs))


def log_likelihood(theta: Floats, net: Architecture, batch: Counts) -> float:
    """Equations 12 and 13: Σ n1 log v + (n − n1) log(1 − v), in a form that cannot overflow."""
    a = log_odds(theta, net, batch.inputs)
    return float(batch.option1 @ a - batch.trials @ np.logaddexp(0, a))


def accuracy(theta: Floats, net: Architecture, batch: Counts) -> float:
    """The geometric mean of the probabilities given to the outcomes."""
    return float(np.exp(log_likelihood(theta, net, batch) / batch.trials.sum()))


def sensitivity(theta: Floats, net: Architecture, inputs: Floats) -> Floats:
    """Equation 15: η = da/dθ, by backpropagation. (S, P)"""
    weights = unpack(theta, net)
    activate, slope = ACTIVATIONS[net.activation]
    _, feature_slope = ACTIVATIONS[net.feature_activation]
    features = first_layer(weights, inputs, net.feature_activation)
    drive = hidden_drive(weights, features)
    by_drive = slope(drive) * weights.w
    by_feature = by_drive @ weights.W2 * feature_slope(feature_drive(weights, inputs))
    by_W1 = (inputs[:, :, None] * by_feature[:, None, :]).reshape(len(inputs), -1)
    by_W2 = (features[:, :, None] * by_drive[:, None, :]).reshape(len(inputs), -1)
    by_b = np.ones((len(inputs), 1))
    return np.hstack([by_W1, by_W2, activate(drive), by_feature, by_drive, by_b])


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
    """Equation 18: dJ/dθ = Σ (n1 − n v) η − λ (θ − m)."""
    errors = batch.option1 - batch.trials * value(theta, net, batch.inputs)
    return errors @ sensitivity(theta, net, batch.inputs) + prior_gradient(theta, prior)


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


def posterior_precision(
    prior: Floats, trials: Floats, value: Floats, sensitivity: Floats
) -> Floats:
    """Equation 22: λ + Σ n v (1 − v) η², the diagonal of the Laplace approximation."""
    return prior + (trials * value * (1 - value)) @ sensitivity**2


def log_evidence(log_likelihood: Floats, prior: Gaussian, posterior: Gaussian) -> Floats:
    """Equation 9's denominator, log p(R), by the Laplace approximation of equation 20.

    Parameters run along the last axis, and `log_likelihood` is that at the posterior mean.
    """
    narrowing = np.log(posterior.precision / prior.precision)
    distance = prior.precision * (posterior.mean - prior.mean) ** 2
    return log_likelihood - (narrowing + distance).sum(axis=-1) / 2


def mixed_log_odds(first: Floats, second: Floats, lead: Floats) -> Floats:
    """The log-odds of σ(lead) σ(first) + σ(−lead) σ(second), in a form that cannot overflow."""
    option1, option2 = (
        np.logaddexp(log_expit(sign * first) + lead, log_expit(sign * second)) for sign in (1, -1)
    )
    return option1 - option2
