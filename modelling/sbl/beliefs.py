"""What a network believes about its parameters: at first, and on entering a new task."""

from typing import NamedTuple

import numpy as np

from modelling.sbl.settings import NetworkSettings
from study.arrays import Floats, Mask


class Part(NamedTuple):
    """Beliefs about the first layer, [vec W1, b1], or a subnetwork, [vec W2, b2, vec w, b].

    Each array is (copies, parameters).
    """

    mean: Floats
    precision: Floats
    start_precision: Floats  # of the starting points for the latest task's first batch

    def taking(self, other: "Part", chosen: Mask) -> "Part":
        """These beliefs, with the other's in the chosen copies."""
        return Part(*np.where(chosen[:, None], other, self))


def initial_first_layer(settings: NetworkSettings, copies: int, dimensions: int) -> Part:
    D, F = dimensions + 1, settings.features  # The constant is an input too.
    scaled = _initial_part(settings, copies, [D] * (D + 1) * F)
    precision = scaled.precision.copy()
    precision[:, D * F :] = 1.0  # The biases' prior is not scaled.
    return scaled._replace(precision=precision)


def initial_subnetwork(settings: NetworkSettings, copies: int, outputs: int = 1) -> Part:
    F, H = settings.features, settings.hidden
    return _initial_part(settings, copies, [F] * (F + 1) * H + [H] * (H + 1) * outputs)


def centre_outputs(noise: Floats, hidden: int, outputs: int) -> None:
    """Take from the noise on a subnetwork what its outputs share, which a softmax ignores."""
    w, b = noise[..., -(hidden + 1) * outputs : -outputs], noise[..., -outputs:]
    w -= np.tile(w.reshape(*w.shape[:-1], outputs, hidden).mean(axis=-2), outputs)
    b -= b.mean(axis=-1, keepdims=True)


def slips(settings: NetworkSettings) -> bool:
    return settings.carry_over == "archive-slip" and settings.features == 2


def carried_over(settings: NetworkSettings, learnt: Part, initial: Part) -> Part:
    """The first layer's prior for a new task."""
    if settings.carry_over == "none":
        return initial
    mean, precision = learnt.mean, learnt.precision
    if slips(settings):
        # The archive reads unit 1's means from the wrong places, and starts unit 2 afresh.
        misread, mean, precision = mean[:, 4:], np.zeros_like(mean), precision.copy()
        mean[:, 0::2], precision[:, 1::2] = misread, initial.precision[:, 1::2]
    if not settings.keep_precision:
        precision = initial.precision
    return Part(mean, precision, precision)


def _initial_part(settings: NetworkSettings, copies: int, fan_ins: list[int]) -> Part:
    precision = np.tile((np.array(fan_ins) + 1) / settings.prior_scale, (copies, 1))
    return Part(np.zeros_like(precision), precision, precision)
