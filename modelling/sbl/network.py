"""The network over its life: a shared first layer, and a subnetwork for each task it meets."""

import copy
from collections.abc import Mapping
from dataclasses import astuple, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from modelling.features import MOST_FEATURES
from modelling.sbl.engine.ascent import Posteriors, Problems, fit_all
from modelling.sbl.engine.functions import ACTIVATIONS
from modelling.sbl.engine.workspace import new_workspace
from modelling.sbl.equations import ACTIVATIONS as FUNCTIONS
from modelling.sbl.settings import NetworkSettings, network_settings
from study.arrays import Floats, Integers, sigmoid, stimulus_grid, stimulus_index
from study.design.settings import validate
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
    dimensions : int
        How many numbers describe a stimulus, up to 32. Any but a pair of whole numbers from 1 to
        `levels` go through `learn_stimuli` and `predict_stimuli`.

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
        dimensions: int = 2,
    ) -> None:
        self.settings = (
            settings
            if isinstance(settings, NetworkSettings)
            else network_settings(**settings or {})
        )
        if not 1 <= dimensions <= MOST_FEATURES:
            raise InputError(f"The network takes 1 to {MOST_FEATURES} features, not {dimensions}.")
        if dimensions != 2 and self._slips:
            raise InputError("The archive's slip needs two inputs. Set network.carry_over=whole.")
        self.copies = copies
        self.levels = levels
        self.dimensions = dimensions
        self.first_layer = self._initial_first_layer()
        self.subnetworks: dict[int, Part] = {}  # by task, in the order met
        self._rng = np.random.default_rng(seed)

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
            shape = np.broadcast_shapes((1, 1), *shapes)
            np.broadcast_to(np.empty(shape, bool), (self.copies, shape[-1]))
            np.broadcast_to(task, shape[1:])
            stimulus = np.broadcast_to(stimulus_index(u1, u2, self.levels), shape)
            option1 = np.broadcast_to(outcome == 1, shape)
        except ValueError:
            raise InputError(
                f"task, u1, u2 and outcome have the shapes {shapes}. Give one value for each trial."
            ) from None
        return self._learn_batch(task, self._grid, stimulus, option1, start_at)

    def learn_stimuli(
        self,
        task: ArrayLike,
        stimuli: ArrayLike,
        outcome: ArrayLike,
        start_at: "Network | None" = None,
    ) -> Floats:
        """`learn`, for stimuli that are any numbers. The prior suits numbers within about 5 of 0.

        Parameters
        ----------
        task : int or (trials,) array
        stimuli : (trials, dimensions) array
        outcome : int or (trials,) array
            1 or 2, or NaN on a trial that teaches nothing.
        start_at : Network, optional

        Returns
        -------
        (copies,) ndarray

        Examples
        --------
        >>> network = subspace.Network(dimensions=3)
        >>> accuracy = network.learn_stimuli(1, [[1, 2.5, 5], [4, 1, 1.5]], outcome=[1, 2])
        >>> network.predict_stimuli(1, [[2, 2, 2]]).shape
        (1, 1)
        """
        stimuli = self._checked(stimuli)
        try:
            task = np.broadcast_to(task, len(stimuli))
            outcome = np.broadcast_to(np.asarray(outcome, float), len(stimuli))
        except ValueError:
            raise InputError("task and outcome need one number for each row of stimuli.") from None
        taught = ~np.isnan(outcome)
        option1 = _whole_numbers("outcome", outcome[taught], 2) == 1
        distinct, stimulus = _distinct_rows(stimuli[taught])
        task = _whole_numbers("task", task[taught], 10**6)
        return self._learn_batch(task, distinct, stimulus[None], option1[None], start_at)

    def predict(self, task: int) -> Floats:
        """P(option 1), as (copies, levels, levels): `[k, u1 - 1, u2 - 1]`. 0.5 in a new task."""
        return sigmoid(self.log_odds(task)).reshape(self.copies, self.levels, self.levels)

    def predict_stimuli(self, task: int, stimuli: ArrayLike) -> Floats:
        """P(option 1) for each row of `stimuli`, as (copies, rows). 0.5 in a new task."""
        return sigmoid(self.log_odds(task, self._checked(stimuli)))

    def log_odds(self, task: int, stimuli: Floats | None = None) -> Floats:
        """Equations 4 to 6 at the posterior mean: (copies, stimuli). The default is the grid."""
        stimuli = self._grid if stimuli is None else stimuli
        if task not in self.subnetworks:
            return np.zeros((self.copies, len(stimuli)))
        F, H = self.settings.features, self.settings.hidden
        ones = np.ones(len(stimuli))
        inputs = np.column_stack([stimuli, self.settings.constant_input * ones, ones])
        extract, _ = FUNCTIONS[self.settings.feature_activation]
        features = extract(inputs @ self.first_layer.mean.reshape(self.copies, -1, F))
        own = self.subnetworks[task].mean
        rows = own[:, :-1].reshape(-1, F + 2, H)
        W2, b2, w, b = rows[:, :F], rows[:, F, None], rows[:, F + 1, :, None], own[:, -1:]
        activate, _ = FUNCTIONS[self._activation(task)]
        return (activate(features @ W2 + b2) @ w)[..., 0] + b

    def feature_weights(self) -> Floats:
        """Each feature's weights on the stimulus: (copies, features, dimensions)."""
        rows = self.first_layer.mean.reshape(self.copies, self.dimensions + 2, -1)
        return rows[:, : self.dimensions].transpose(0, 2, 1).copy()

    def branch(self, seed: int | np.random.Generator, carry_over: str = "") -> "Network":
        """A network that knows what this one knows now, and goes on by itself.

        `carry_over` replaces that setting: with "none", it starts its next task afresh.
        """
        twin = copy.copy(self)
        if carry_over:
            changed = self.settings.model_dump() | {"carry_over": carry_over}
            twin.settings = validate(type(self.settings), changed, "network settings")
        twin.subnetworks = dict(self.subnetworks)
        twin._rng = np.random.default_rng(seed)
        return twin

    def adopt(self, other: "Network", chosen: NDArray[np.bool_]) -> None:
        """Give the chosen copies the beliefs of `other`, which has met the same tasks."""

        def mixed(ours: Part, theirs: Part) -> Part:
            pairs = zip(astuple(theirs), astuple(ours), strict=True)
            return Part(*(np.where(chosen[:, None], *pair) for pair in pairs))

        self.first_layer = mixed(self.first_layer, other.first_layer)
        self.subnetworks = {
            task: mixed(part, other.subnetworks[task]) for task, part in self.subnetworks.items()
        }

    def loosen(self, share: Floats) -> None:
        """Move each copy's first-layer log precision this share of the way back to the initial."""
        precision, initial = self.first_layer.precision, self._initial_first_layer().precision
        loosened = precision * (initial / precision) ** share[:, None]
        self.first_layer = replace(self.first_layer, precision=loosened)

    @property
    def _slips(self) -> bool:
        return self.settings.carry_over == "archive-slip" and self.settings.features == 2

    @cached_property
    def _grid(self) -> Floats:
        if self.dimensions != 2:
            raise InputError(
                f"This network has {self.dimensions} dimensions, and so no grid. "
                "Use learn_stimuli and predict_stimuli."
            )
        return np.column_stack(stimulus_grid(self.levels)).astype(float)

    def _checked(self, stimuli: ArrayLike) -> Floats:
        wanted = f"stimuli must be finite numbers, with a row of {self.dimensions} for each trial."
        try:
            rows = np.asarray(stimuli, float)
        except (TypeError, ValueError):
            raise InputError(wanted) from None
        if rows.shape == (0,):
            return rows.reshape(0, self.dimensions)
        if rows.shape[1:] != (self.dimensions,) or not np.isfinite(rows).all():
            raise InputError(wanted)
        return rows

    def _learn_batch(
        self,
        task: Integers,
        stimuli: Floats,
        shown: Integers,
        is_option1: NDArray[np.bool_],
        start_at: "Network | None",
    ) -> Floats:
        """`shown` holds rows of `stimuli`. It is (copies, trials), or (1, trials) for all alike."""
        if not shown.size:
            return np.full(self.copies, 0.5)
        tasks = list(dict.fromkeys(task.reshape(-1).tolist()))
        position = (task[..., None] == np.array(tasks)).argmax(axis=-1)
        cells = (np.arange(len(shown))[:, None] * len(tasks) + position) * len(stimuli) + shown
        size = (len(shown), len(tasks), len(stimuli))
        trials, option1 = (
            np.bincount(cells.ravel(), weights.ravel(), np.prod(size)).reshape(size).astype(float)
            for weights in (np.ones(shown.shape), is_option1)
        )

        new_tasks = [task for task in tasks if task not in self.subnetworks]
        if new_tasks and self.subnetworks:
            self.first_layer = self._carried_over()
        self.subnetworks.update({new: self._initial_subnetwork() for new in new_tasks})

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
            settings.features,
            settings.hidden,
            settings.constant_input,
            kinds,
            len(stimuli),
            self.dimensions,
            ACTIVATIONS.index(settings.feature_activation),
        )
        limits = settings.good_enough, settings.max_steps, settings.tolerance
        problems = Problems(stimuli, trials, option1, mean, precision, starts, *limits)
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
        D, F = self.dimensions + 1, self.settings.features  # The constant is an input too.
        scaled = self._initial_part([D] * (D + 1) * F)
        precision = scaled.precision.copy()
        precision[:, D * F :] = 1.0  # The biases' prior is not scaled.
        return replace(scaled, precision=precision)

    def _initial_subnetwork(self) -> Part:
        F, H = self.settings.features, self.settings.hidden
        return self._initial_part([F] * (F + 1) * H + [H] * (H + 1))

    def _carried_over(self) -> Part:
        """The first layer's prior for a new task."""
        if self.settings.carry_over == "none":
            return self._initial_first_layer()
        mean, precision = self.first_layer.mean, self.first_layer.precision
        initial = self._initial_first_layer().precision
        if self._slips:
            # The archive reads unit 1's means from the wrong places, and starts unit 2 afresh.
            misread, mean, precision = mean[:, 4:], np.zeros_like(mean), precision.copy()
            mean[:, 0::2], precision[:, 1::2] = misread, initial[:, 1::2]
        if not self.settings.keep_precision:
            precision = initial
        return Part(mean, precision, precision)


def _distinct_rows(rows: Floats) -> tuple[Floats, Integers]:
    """In sorted order, and which each row is. `np.unique` takes longer than a small fit."""
    order = np.lexsort(rows.T[::-1])
    is_new = np.ones(len(rows), bool)
    is_new[1:] = (rows[order[1:]] != rows[order[:-1]]).any(axis=1)
    return rows[order[is_new]], (is_new.cumsum() - 1)[order.argsort()]


def _whole_numbers(name: str, values: ArrayLike, highest: int) -> Integers:
    given = np.asarray(values)
    if given.dtype.kind not in "iuf" or not ((given >= 1) & (given <= highest)).all():
        raise InputError(f"{name} must hold numbers from 1 to {highest}.")
    whole = given.astype(np.int64)
    if (whole != given).any():
        raise InputError(f"{name} must hold whole numbers.")
    return whole
