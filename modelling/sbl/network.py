"""The network over its life: a shared first layer, and a subnetwork for each task it meets."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from modelling.sbl.engine.ascent import Posteriors, Problems, fit_all
from modelling.sbl.engine.functions import ACTIVATIONS
from modelling.sbl.engine.workspace import new_workspace
from modelling.sbl.equations import ACTIVATIONS as FUNCTIONS
from modelling.sbl.settings import NetworkSettings, network_settings
from study.arrays import Floats, Integers, sigmoid, stimulus_grid, stimulus_index
from study.errors import InputError


@dataclass(frozen=True)
class Part:
    """Beliefs about the first layer, [vec W1, b1], or a subnetwork, [vec W2, b2, w, b].

    Each array is (copies, parameters).
    """

    mean: Floats
    precision: Floats
    start_precision: Floats  # of the starting points for the latest task's first batch


class Network:
    """`copies` networks that learn side by side, each from its own random starting points.

    Parameters
    ----------
    settings : NetworkSettings or mapping, optional
        From `network_settings`, or that function's arguments. The default is the paper's network.
    copies : int
    seed : int or numpy.random.Generator
    levels : int
        Each of the two stimuli runs from 1 to this.

    Examples
    --------
    >>> network = subspace.Network({"max_starts": 8}, copies=10)
    >>> accuracy = network.learn(1, u1=[1, 5, 2], u2=[5, 1, 4], outcome=[1, 2, 1])
    >>> network.predict(1).shape
    (10, 5, 5)
    """

    def __init__(
        self,
        settings: NetworkSettings | Mapping[str, Any] | None = None,
        copies: int = 1,
        seed: int | np.random.Generator = 0,
        levels: int = 5,
    ) -> None:
        self.settings = (
            settings
            if isinstance(settings, NetworkSettings)
            else network_settings(**settings or {})
        )
        self.copies = copies
        self.levels = levels
        self.first_layer = self._initial_first_layer()
        self.subnetworks: dict[int, Part] = {}  # by task, in the order met
        self._rng = np.random.default_rng(seed)
        self._u1, self._u2 = (u.astype(float) for u in stimulus_grid(levels))

    def learn(
        self,
        task: ArrayLike,
        u1: ArrayLike,
        u2: ArrayLike,
        outcome: ArrayLike,
        start_at: "Network | None" = None,
    ) -> Floats:
        """Learn one batch, and return each copy's accuracy on it. An empty batch changes nothing.

        Parameters
        ----------
        task : int or (trials,) array
        u1, u2, outcome : int, (trials,) array or (copies, trials) array
            An outcome is 1 or 2.
        start_at : Network, optional
            If it has met these tasks, its means are the first starting point.

        Returns
        -------
        (copies,) ndarray
        """
        task = _whole_numbers("task", task, 10**6)
        u1, u2 = _whole_numbers("u1", u1, self.levels), _whole_numbers("u2", u2, self.levels)
        outcome = _whole_numbers("outcome", outcome, 2)
        shapes = [array.shape for array in (task, u1, u2, outcome)]
        try:
            shape = (self.copies, np.broadcast_shapes((1,), *shapes)[-1])
            np.broadcast_to(task, shape[1:])
            stimulus = np.broadcast_to(stimulus_index(u1, u2, self.levels), shape)
            option1 = np.broadcast_to(outcome == 1, shape)
        except ValueError:
            raise InputError(
                f"task, u1, u2 and outcome have the shapes {shapes}. Give one value for each trial."
            ) from None
        if not stimulus.size:
            return np.full(self.copies, 0.5)
        tasks = list(dict.fromkeys(task.reshape(-1).tolist()))
        position = (task[..., None] == np.array(tasks)).argmax(axis=-1)
        cells = (
            np.arange(self.copies)[:, None] * len(tasks) + position
        ) * self.levels**2 + stimulus
        size = (self.copies, len(tasks), self.levels**2)
        trials, wins = (
            np.bincount(cells.ravel(), weights.ravel(), np.prod(size)).reshape(size).astype(float)
            for weights in (np.ones(shape), option1)
        )
        return self._learn_counts(tasks, trials, wins, start_at)

    def predict(self, task: int) -> Floats:
        """P(option 1), as (copies, levels, levels): `[k, u1 - 1, u2 - 1]`. 0.5 in a new task."""
        return sigmoid(self.log_odds(task)).reshape(self.copies, self.levels, self.levels)

    def log_odds(self, task: int) -> Floats:
        """Equations 4 to 6 at the posterior mean, for every stimulus: (copies, stimuli)."""
        if task not in self.subnetworks:
            return np.zeros((self.copies, self.levels**2))
        F, H = self.settings.features, self.settings.hidden
        ones = np.ones_like(self._u1)
        inputs = np.stack([self._u1, self._u2, self.settings.constant_input * ones, ones], axis=1)
        features = inputs @ self.first_layer.mean.reshape(-1, 4, F)
        own = self.subnetworks[task].mean
        rows = own[:, :-1].reshape(-1, F + 2, H)
        W2, b2, w, b = rows[:, :F], rows[:, F, None], rows[:, F + 1, :, None], own[:, -1:]
        activate, _ = FUNCTIONS[self._activation(task)]
        return (activate(features @ W2 + b2) @ w)[..., 0] + b

    def feature_weights(self) -> Floats:
        """Each feature's weights on u1 and u2: (copies, features, 2)."""
        return self.first_layer.mean.reshape(self.copies, 4, -1)[:, :2].transpose(0, 2, 1).copy()

    def branch(self, seed: int | np.random.Generator) -> "Network":
        """A network that knows what this one knows now, and goes on by itself."""
        twin = copy.copy(self)
        twin.subnetworks = dict(self.subnetworks)
        twin._rng = np.random.default_rng(seed)
        return twin

    def loosen(self, share: Floats) -> None:
        """Move each copy's first-layer log precision this share of the way back to the initial."""
        precision, initial = self.first_layer.precision, self._initial_first_layer().precision
        loosened = precision * (initial / precision) ** share[:, None]
        self.first_layer = replace(self.first_layer, precision=loosened)

    def _learn_counts(
        self, tasks: list[int], trials: Floats, option1: Floats, start_at: "Network | None"
    ) -> Floats:
        new_tasks = [task for task in tasks if task not in self.subnetworks]
        if new_tasks and self.subnetworks:
            self.first_layer = self._carried_over()
        for task in new_tasks:
            self.subnetworks[task] = self._initial_subnetwork()

        settings = self.settings
        parts = [self.first_layer, *(self.subnetworks[task] for task in tasks)]
        mean = np.hstack([part.mean for part in parts])
        precision = spread = np.hstack([part.precision for part in parts])
        if new_tasks or settings.restart_spread == "first-batch":
            spread = np.hstack([part.start_precision for part in parts])
        noise = self._rng.standard_normal((self.copies, settings.max_starts, mean.shape[1]))
        starts = mean[:, None] + noise / np.sqrt(spread)[:, None]
        if start_at and start_at.subnetworks.keys() >= set(tasks):
            known = [start_at.first_layer, *(start_at.subnetworks[task] for task in tasks)]
            starts[:, 0] = np.hstack([part.mean for part in known])
        elif not new_tasks:
            starts[:, 0] = mean

        kinds = np.array([ACTIVATIONS.index(self._activation(task)) for task in tasks], np.int64)
        space = new_workspace(
            settings.features, settings.hidden, settings.constant_input, kinds, self.levels**2
        )
        limits = settings.good_enough, settings.max_steps, settings.tolerance
        problems = Problems(self._u1, self._u2, trials, option1, mean, precision, starts, *limits)
        fitted = Posteriors(np.empty_like(mean), np.empty_like(mean), np.empty(self.copies))
        fit_all(space, problems, fitted)

        end, learnt = 0, []
        for part in parts:
            own = slice(end, end := end + part.mean.shape[1])
            learnt.append(Part(fitted.mean[:, own], fitted.precision[:, own], part.start_precision))
        self.first_layer = learnt[0]
        self.subnetworks.update(zip(tasks, learnt[1:], strict=True))
        return fitted.accuracy

    def _activation(self, task: int) -> str:
        is_first = task == next(iter(self.subnetworks))
        return self.settings.first_activation if is_first else self.settings.later_activation

    def _initial_part(self, fan_ins: list[int]) -> Part:
        precision = np.tile((np.array(fan_ins) + 1) / self.settings.prior_scale, (self.copies, 1))
        return Part(np.zeros_like(precision), precision, precision)

    def _initial_first_layer(self) -> Part:
        scaled = self._initial_part([3] * 4 * self.settings.features)
        precision = scaled.precision.copy()
        precision[:, 3 * self.settings.features :] = 1.0  # The biases' prior is not scaled.
        return replace(scaled, precision=precision)

    def _initial_subnetwork(self) -> Part:
        F, H = self.settings.features, self.settings.hidden
        return self._initial_part([F] * (F + 1) * H + [H] * (H + 1))

    def _carried_over(self) -> Part:
        """The first layer's prior for a new task."""
        mean, precision = self.first_layer.mean, self.first_layer.precision
        initial = self._initial_first_layer().precision
        if self.settings.carry_over == "archive-slip" and self.settings.features == 2:
            # The archive reads unit 1's means from the wrong places, and starts unit 2 afresh.
            misread, mean, precision = mean[:, 4:], np.zeros_like(mean), precision.copy()
            mean[:, 0::2], precision[:, 1::2] = misread, initial[:, 1::2]
        if not self.settings.keep_precision:
            precision = initial
        return Part(mean, precision, precision)


def _whole_numbers(name: str, values: ArrayLike, highest: int) -> Integers:
    given = np.asarray(values)
    if given.dtype.kind not in "iuf" or not ((given >= 1) & (given <= highest)).all():
        raise InputError(f"{name} must hold numbers from 1 to {highest}.")
    whole = given.astype(np.int64)
    if (whole != given).any():
        raise InputError(f"{name} must hold whole numbers.")
    return whole
