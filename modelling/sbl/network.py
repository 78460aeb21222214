"""The network over its life: a shared first layer, and a subnetwork for each task it meets."""

import copy
from collections.abc import Mapping
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from modelling.sbl import batches, beliefs, equations
from modelling.sbl.batches import Batch
from modelling.sbl.beliefs import Part
from modelling.sbl.engine.ascent import Posteriors, Problems, fit_all
from modelling.sbl.engine.functions import ACTIVATIONS
from modelling.sbl.engine.workspace import OFFERED, PAID, TRIALS, new_workspace
from modelling.sbl.equations import Gaussian
from modelling.sbl.settings import NetworkSettings, network_settings
from study.arrays import Floats, Mask, sigmoid
from study.design.settings import validate
from study.errors import InputError

MOST_INPUTS = 128
MOST_OPTIONS = 32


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
        How many numbers describe a stimulus, up to 128. Any but a pair of whole numbers from 1 to
        `levels` go through `learn_stimuli` and `predict_stimuli`.
    options : int
        Up to 32. Two have the paper's sigmoid output. More have a softmax, and go through
        `learn_stimuli` or `learn_payoffs`, and `predict_stimuli`.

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
        options: int = 2,
    ) -> None:
        if not isinstance(settings, NetworkSettings):
            settings = network_settings(**settings or {})
        if not 1 <= dimensions <= MOST_INPUTS:
            raise InputError(f"The network takes 1 to {MOST_INPUTS} inputs, not {dimensions}.")
        if not 2 <= options <= MOST_OPTIONS:
            raise InputError(f"The network takes 2 to {MOST_OPTIONS} options, not {options}.")
        if dimensions != 2 and beliefs.slips(settings):
            raise InputError("The archive's slip needs two inputs. Set network.carry_over=whole.")
        self.settings = settings
        self.copies = copies
        self.levels = levels
        self.dimensions = dimensions
        self.options = options
        self.outputs = options if options > 2 else 1
        self.first_layer = self._initial_first_layer()
        self.subnetworks: dict[int, Part] = {}  # by task, in the order met
        self._rng = np.random.default_rng(seed)
        # Under a mixture prior: the half that began the latest task afresh, and each copy's log
        # odds that the first layer carries over instead.
        self._afresh: Network | None = None
        self.lead = np.zeros(copies)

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
        self._check_grid()
        batch = batches.batch_on_grid(task, u1, u2, outcome, self.levels, self.copies)
        return self.learn_batch(batch, start_at)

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
            The right option, from 1, or NaN on a trial that teaches nothing.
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
        rows = batches.checked_stimuli(stimuli, self.dimensions)
        payoff = batches.answers_shown(outcome, len(rows), self.options)
        return self.learn_payoffs(task, rows, payoff, start_at=start_at)

    def learn_payoffs(
        self,
        task: ArrayLike,
        stimuli: ArrayLike,
        payoff: ArrayLike,
        offered: ArrayLike = True,
        rewards: bool = False,
        start_at: "Network | None" = None,
    ) -> Floats:
        """`learn_stimuli`, from what the chosen option paid, or any others that were seen.

        Parameters
        ----------
        task : int or (trials,) array
        stimuli : (trials, dimensions) array
        payoff : (trials, options) array
            From 0 to 1, and NaN where it was not seen. A right answer pays 1.
        offered : (trials, options) array of bool, optional
        rewards : bool
            If so, each payoff is news. Otherwise a full row shows one right answer.
        start_at : Network, optional

        Returns
        -------
        (copies,) ndarray

        Examples
        --------
        >>> network = subspace.Network(dimensions=1, options=3)
        >>> accuracy = network.learn_payoffs(1, [[1], [2]], [[None, 0, None], [1, None, None]])
        >>> network.predict_stimuli(1, [[2]]).shape
        (1, 1, 3)
        """
        rows = batches.checked_stimuli(stimuli, self.dimensions)
        seen = batches.checked_payoffs(payoff, offered, len(rows), self.options)
        lessons = batches.lessons_of(*seen, rewards, self.outputs)
        batch = batches.batch_of(batches.checked_tasks(task, len(rows)), rows, lessons)
        return self.learn_batch(batch, start_at)

    def predict(self, task: int) -> Floats:
        """P(option 1), as (copies, levels, levels): `[k, u1 - 1, u2 - 1]`. 0.5 in a new task."""
        return sigmoid(self.log_odds(task)).reshape(self.copies, self.levels, self.levels)

    def predict_stimuli(self, task: int, stimuli: ArrayLike, offered: ArrayLike = True) -> Floats:
        """P(option 1) for each row of `stimuli`, as (copies, rows). 0.5 in a new task.

        With more than two options it is (copies, rows, options), shared among those `offered`.
        """
        rows = batches.checked_stimuli(stimuli, self.dimensions)
        return sigmoid(self.log_odds(task, rows, np.asarray(offered, bool)))

    def log_odds(
        self, task: int, stimuli: Floats | None = None, offered: Mask | bool = True
    ) -> Floats:
        """Equations 4 to 6 at the posterior mean: (copies, stimuli). The default is the grid."""
        if stimuli is None:
            self._check_grid()
            stimuli = batches.grid_stimuli(self.levels)
        outputs = self._outputs(task, stimuli)
        own = outputs[..., 0] if self.outputs == 1 else equations.against_the_rest(outputs, offered)
        if not self._afresh:
            return own
        other = self._afresh.log_odds(task, stimuli, offered)
        return equations.mixed_log_odds(own.T, other.T, self.lead).T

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
        twin._afresh = self._afresh.branch(twin._rng) if self._afresh and not carry_over else None
        return twin

    def loosen(self, share: Floats) -> None:
        """Move each copy's first-layer log precision this share of the way back to the initial."""
        precision, initial = self.first_layer.precision, self._initial_first_layer().precision
        loosened = precision * (initial / precision) ** share[:, None]
        self.first_layer = self.first_layer._replace(precision=loosened)

    def learn_batch(self, batch: Batch, start_at: "Network | None" = None) -> Floats:
        """`learn`, from trials that are already checked and counted."""
        if not batch.tasks:
            return np.full(self.copies, 0.5)
        is_new_task = self.subnetworks and set(batch.tasks) - self.subnetworks.keys()
        if is_new_task and self.settings.carry_over == "mixture":
            self._divide()
        if not self._afresh:
            return self._fit(batch, start_at)[0].accuracy
        trials, paid, offered = (batch.counts[..., kind] for kind in (TRIALS, PAID, OFFERED))
        count = trials.sum(axis=(1, 2, 3))
        fits = self._fit(batch, start_at), self._afresh._fit(batch, start_at and start_at._afresh)
        carried, afresh = (
            equations.log_evidence(count * np.log(fit.accuracy), prior, Gaussian(*fit[:2]), freedom)
            for fit, prior, freedom in fits
        )
        self.lead = self.lead + carried - afresh
        each = zip(batch.tasks, offered[0] > 0, strict=True)
        by_task = [np.atleast_3d(self.log_odds(task, batch.stimuli, own)) for task, own in each]
        a = np.stack(by_task, axis=1)
        return np.exp((paid * a - trials * np.logaddexp(0, a)).sum(axis=(1, 2, 3)) / count)

    def _divide(self) -> None:
        """Begin a mixture. Of an earlier one, each copy keeps its more probable half."""
        if other := self._afresh:
            self.first_layer = self.first_layer.taking(other.first_layer, self.lead < 0)
            self.subnetworks = {
                task: part.taking(other.subnetworks.get(task, part), self.lead < 0)
                for task, part in self.subnetworks.items()
            }
        self._afresh, self.lead = self.branch(self._rng, "none"), np.zeros(self.copies)

    def _fit(self, batch: Batch, start_at: "Network | None") -> tuple[Posteriors, Gaussian, Floats]:
        """Update the beliefs, and return the fit, the prior that it had, and the `freedom`."""
        settings, tasks = self.settings, batch.tasks
        new_tasks = [task for task in tasks if task not in self.subnetworks]
        if new_tasks and self.subnetworks:
            initial = self._initial_first_layer()
            self.first_layer = beliefs.carried_over(settings, self.first_layer, initial)
        for task in new_tasks:
            self.subnetworks[task] = beliefs.initial_subnetwork(settings, self.copies, self.outputs)

        parts = [self.first_layer, *(self.subnetworks[task] for task in tasks)]
        mean = np.hstack([part.mean for part in parts])
        precision = spread = np.hstack([part.precision for part in parts])
        if new_tasks or settings.restart_spread == "first-batch":
            spread = np.hstack([part.start_precision for part in parts])
        noise = self._rng.standard_normal((self.copies, settings.max_starts, mean.shape[1]))
        ends = list(accumulate(part.mean.shape[1] for part in parts))
        if self.outputs > 1:
            for end in ends[1:]:
                beliefs.centre_outputs(noise[..., :end], settings.hidden, self.outputs)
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
            len(batch.stimuli),
            self.dimensions,
            ACTIVATIONS.index(settings.feature_activation),
            self.outputs,
        )
        limits = settings.good_enough, settings.max_steps, settings.tolerance
        counts = batch.counts.reshape(*batch.counts.shape[:3], -1)
        problems = Problems(batch.stimuli, counts, mean, precision, starts, *limits)
        fitted = Posteriors(np.empty_like(mean), np.empty_like(mean), np.empty(self.copies))
        fit_all(space, problems, fitted)

        learnt = [
            Part(fitted.mean[:, start:end], fitted.precision[:, start:end], part.start_precision)
            for part, (start, end) in zip(parts, pairwise([0, *ends]), strict=True)
        ]
        self.first_layer = learnt[0]
        self.subnetworks.update(zip(tasks, learnt[1:], strict=True))
        return fitted, Gaussian(mean, precision), space.freedom

    def _outputs(self, task: int, stimuli: Floats) -> Floats:
        """(copies, stimuli, outputs)"""
        F, H, K = self.settings.features, self.settings.hidden, self.outputs
        if task not in self.subnetworks:
            return np.zeros((self.copies, len(stimuli), K))
        ones = np.ones(len(stimuli))
        inputs = np.column_stack([stimuli, self.settings.constant_input * ones, ones])
        extract, _ = equations.ACTIVATIONS[self.settings.feature_activation]
        features = extract(inputs @ self.first_layer.mean.reshape(self.copies, -1, F))
        own = self.subnetworks[task].mean
        rows = own[:, :-K].reshape(-1, F + 1 + K, H)
        W2, b2, w, b = rows[:, :F], rows[:, F, None], rows[:, F + 1 :], own[:, None, -K:]
        activate, _ = equations.ACTIVATIONS[self._activation(task)]
        return activate(features @ W2 + b2) @ w.transpose(0, 2, 1) + b

    def _activation(self, task: int) -> str:
        is_first = task == next(iter(self.subnetworks))
        return self.settings.first_activation if is_first else self.settings.later_activation

    def _initial_first_layer(self) -> Part:
        return beliefs.initial_first_layer(self.settings, self.copies, self.dimensions)

    def _check_grid(self) -> None:
        if (self.dimensions, self.options) != (2, 2):
            raise InputError(
                f"This network has {self.dimensions} dimensions and {self.options} options, and so "
                "no grid of two outcomes. Use learn_stimuli and predict_stimuli."
            )
