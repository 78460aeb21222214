"""What a learner is shown."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from modelling.features import SPAN, FeatureSpace, as_table
from study.arrays import Floats, Integers, Mask, stimulus_index
from study.errors import InputError

MOST_TRIALS = 50_000  # of one participant
NO_RESPONSE = -1
Derived = TypeVar("Derived")
_FILLED_IN: Any = None


class OptionsKind(NamedTuple):
    """What decides whether a learner can take its quick way. `modelling.needs` explains each."""

    paired: bool
    moving: bool
    plain: bool


@dataclass(frozen=True, eq=False)
class Trials:
    """One participant's trials, in order, as a learner is shown them.

    A learner may use only earlier trials' responses, feedback and RTs.

    Attributes
    ----------
    features : ndarray, (trials, features)
        The stimuli, in the data's own units.
    response : ndarray of int
        The option chosen, from 0, and -1 for none.
    feedback : ndarray, (trials, options)
        What each option was seen to pay, and NaN where that was not seen. A right answer pays 1.
    task : ndarray of int
        The task as the participant was told it. The default is one task.
    phase : ndarray of str
    rt : ndarray of float
        In seconds, or NaN.
    space : FeatureSpace
        The range of everyone's stimuli. The default is that of these trials.
    feedback_after : ndarray, (options, trials, options), optional
        The feedback that each response would bring, where that differs. It is for simulating, and
        a learner is not given it.
    session : ndarray of int
        From 1.
    items : ndarray of int, (trials, options)
        What was on offer in each place, numbered from 0, and -1 where there was nothing. By default
        each place is its own item.
    names : ndarray of int, optional
        For stimuli that have no features, each one's name as a number. `features` is then all 0.
    reward_range : tuple of float, optional
        If the feedback is a reward, the least and the most that anyone was paid.
    watched : ndarray of bool
        Where no response was asked for. Any other trial with no response is a miss.
    deadline : ndarray of float
        The seconds that were allowed for the response, and infinity where none is known.
    payoff : ndarray, (trials, options)
        The feedback, with rewards rescaled to run from 0 to 1.
    offered : ndarray of bool, (trials, options)
    outcome : ndarray of float
        With two options and no rewards: 1 if option 1 was right, 0 if option 2 was, and NaN where
        no feedback was shown.
    choice : ndarray of float
        With two options: 1 for option 1, 0 for option 2, and NaN for a miss.
    scaled : ndarray, (trials, features)
        The features, each running from 1 to 5, or on a grid from 1 to `levels`.
    stimulus : ndarray of int
        Each different stimulus as one number, from 0.
    levels : int
        How many levels the two features of a square grid have. For other stimuli it is 0.
    u1, u2 : ndarray
        On a grid, the left and the right stimulus, from 1 to `levels`. Otherwise the first two
        columns of `features`.

    Examples
    --------
    >>> subspace.Trials([[1, 2], [2, 1]], response=[1, -1], feedback=[[1, 0], [0, 1]]).choice
    array([ 0., nan])
    >>> subspace.Trials.from_features([[10, 0, 1], [90, 1, 0], [30, 1, 1]], [1, 0, 1]).scaled[2]
    array([2., 5., 5.])
    """

    features: Floats
    response: Integers
    feedback: Floats
    task: Integers = _FILLED_IN
    phase: NDArray[np.str_] = _FILLED_IN
    rt: Floats = _FILLED_IN
    space: FeatureSpace = _FILLED_IN
    feedback_after: Floats | None = None
    session: Integers = _FILLED_IN
    items: Integers = _FILLED_IN
    names: Integers | None = None
    reward_range: tuple[float, float] | None = None
    watched: Mask = _FILLED_IN
    deadline: Floats = _FILLED_IN

    def __post_init__(self) -> None:
        features, feedback = as_table(self.features), np.array(self.feedback, float, order="C")
        if feedback.ndim != 2 or len(feedback) != (count := len(features)) or feedback.shape[1] < 2:
            raise InputError("Give the feedback as one row a trial, with one column an option.")
        response = _column("response", self.response, count, NO_RESPONSE)
        if response.min() < NO_RESPONSE or response.max() >= feedback.shape[1]:
            raise InputError(f"Give each response as 0 to {feedback.shape[1] - 1}, or -1 for none.")
        shape = feedback.shape[1], *feedback.shape
        if self.feedback_after is not None and getattr(self.feedback_after, "shape", ()) != shape:
            raise InputError("Give feedback_after as an array of (options, trials, options).")
        places = np.tile(np.arange(feedback.shape[1]), (count, 1))
        items = places if self.items is None else np.array(self.items, np.int64, order="C")
        if items.shape != feedback.shape:
            raise InputError("Give the items as one row a trial, with one column an option.")
        space = self.space or FeatureSpace.of(features)
        space.check(features)
        vars(self).update(
            features=features,
            response=response,
            feedback=feedback,
            task=_column("task", self.task, count, 1),
            phase=_column("phase", self.phase, count, ""),
            rt=_column("rt", self.rt, count, np.nan),
            space=space,
            session=_column("session", self.session, count, 1),
            items=items,
            names=None if self.names is None else _column("name", self.names, count, 0),
            watched=_column("watched", self.watched, count, False),
            deadline=_column("deadline", self.deadline, count, np.inf),
            _derived={},
        )

    @classmethod
    def from_features(
        cls,
        features: ArrayLike,
        outcome: ArrayLike,
        *,
        choice: ArrayLike | None = None,
        ranges: ArrayLike | None = None,
        **fields: Any,
    ) -> Self:
        """Trials with two options, whose feedback shows the right answer.

        Parameters
        ----------
        features : array, (trials, features)
        outcome, choice : array
            1 for option 1, 0 for option 2, and NaN where there was no feedback, or no choice.
        ranges : array, (features, 2), optional
            Without a `space`, each feature's low and high. The default is those of these trials.
        **fields
            Any of `task`, `phase`, `rt` and `space`.
        """
        table = as_table(features)
        if len(table) > MOST_TRIALS:
            raise InputError(
                f"Learners take up to {MOST_TRIALS:,} trials of one participant, and one has "
                f"{len(table):,}. Check the participant column, or fit the sessions apart."
            )
        paid, chose = _binary("outcome", outcome, len(table)), _binary("choice", choice, len(table))
        fields["space"] = fields.get("space") or FeatureSpace.of(table, ranges)
        return cls(table, responses_of(2 - chose), np.column_stack([paid, 1 - paid]), **fields)

    def replacing(self, **history: Any) -> Self:
        """With another `response`, `feedback` or `rt`. It keeps what follows from the stimuli."""
        changed = copy(self)
        for name in ("answered", "choice", "outcome", "payoff", "_without_unseen"):
            vars(changed).pop(name, None)
        vars(changed).update(history)
        return changed

    def after(self, response: Integers, rt: Floats | None, missed: Mask | bool = False) -> Self:
        """As they would have been with these responses, and with any feedback that they bring."""
        missed = missed | self.watched
        response, feedback = np.where(missed, NO_RESPONSE, response), self.feedback
        if self.feedback_after is not None:
            brought = self.feedback_after[response, np.arange(len(self))]
            # What a watched trial showed depends on no response.
            unasked = np.where(self.watched[:, None], self.feedback, np.nan)
            feedback = np.where(response[:, None] == NO_RESPONSE, unasked, brought)
        rt = self.rt if rt is None else np.where(missed, np.nan, rt)
        return self.replacing(response=response, feedback=feedback, rt=rt)

    @property
    def as_seen(self) -> Self:
        """For a learner: with nothing of what other responses would have brought."""
        return self if self.feedback_after is None else self._without_unseen

    @cached_property
    def _without_unseen(self) -> Self:
        return self.replacing(feedback_after=None)

    def __len__(self) -> int:
        return len(self.response)

    @property
    def options(self) -> int:
        return self.feedback.shape[1]

    # A fit runs a learner hundreds of times, so what follows from the fields is worked out once.

    @cached_property
    def answered(self) -> Mask:
        return self.response != NO_RESPONSE

    @cached_property
    def offered(self) -> Mask:
        return self.items >= 0

    @cached_property
    def options_kind(self) -> OptionsKind:
        paired = self.options == 2 and bool(self.offered.all())
        moving = bool((self.offered & (self.items != np.arange(self.options))).any())
        return OptionsKind(paired, moving, paired and not moving and not self.reward_range)

    @cached_property
    def payoff(self) -> Floats:
        low, high = self.reward_range or (0, 1)
        return (self.feedback - low) / (high - low or 1)

    @cached_property
    def outcome(self) -> Floats:
        self._check_two_options("outcome", "feedback")
        if self.reward_range:
            raise InputError("trials.outcome is for right answers. For rewards, use trials.payoff.")
        return self.feedback[:, 0].copy()

    @cached_property
    def choice(self) -> Floats:
        self._check_two_options("choice", "response")
        return np.where(self.answered, 1.0 - self.response, np.nan)

    def _check_two_options(self, name: str, instead: str) -> None:
        if self.options != 2:
            raise InputError(f"trials.{name} is for two options. Use trials.{instead}.")

    @cached_property
    def levels(self) -> int:
        return self.space.grid

    @cached_property
    def u1(self) -> NDArray[Any]:
        return self._feature(0)

    @cached_property
    def u2(self) -> NDArray[Any]:
        return self._feature(1) if self.features.shape[1] > 1 else np.zeros(len(self))

    def _feature(self, column: int) -> NDArray[Any]:
        if self.levels:
            return self.scaled[:, column].astype(np.int64)
        return self.features[:, column].copy()

    @cached_property
    def scaled(self) -> Floats:
        shares = self.space.shares(self.features)
        return 1 + (np.rint(shares * (self.levels - 1)) if self.levels else SPAN * shares)

    @cached_property
    def stimulus(self) -> Integers:
        if self.levels:
            return stimulus_index(self.u1, self.u2, self.levels)
        known_by = self.scaled if self.names is None else self.names
        _, first, which = np.unique(known_by, axis=0, return_index=True, return_inverse=True)
        # Numbered as they appear, so that a number says nothing of the trials to come.
        return np.argsort(np.argsort(first))[which.ravel()]

    @cached_property
    def task_rows(self) -> tuple[Integers, int]:
        """Each trial's row in a table with one row a task, and the number of rows."""
        tasks = np.unique(self.task)
        return np.searchsorted(tasks, self.task), len(tasks)

    @cached_property
    def most_stimuli(self) -> int:
        """The greatest number of different stimuli in one task."""
        pairs = np.unique(self.task_rows[0] * (self.stimulus.max() + 1) + self.stimulus)
        return int(np.bincount(pairs // (self.stimulus.max() + 1)).max())

    def derived(self, function: Callable[..., Derived], *arguments: object) -> Derived:
        """`function(trials, *arguments)`, worked out once. It may not read what happened."""
        key, kept = (function.__module__, function.__qualname__, arguments), vars(self)["_derived"]
        if key not in kept:
            kept[key] = function(self, *arguments)
        return kept[key]


def neutral_reward(least: float, most: float) -> float:
    """What is neither a win nor a loss: nothing, if rewards have both signs, or else the middle."""
    return 0.0 if least < 0 < most else (least + most) / 2


def responses_of(choices: ArrayLike) -> Integers:
    """From a table's column, where options count from 1 and a miss is empty."""
    return np.nan_to_num(np.asarray(choices, float)).astype(np.int64) - 1


def choices_of(responses: Integers) -> Floats:
    """As a table's column has them."""
    return np.where(responses == NO_RESPONSE, np.nan, responses + 1)


def _column(name: str, values: ArrayLike | None, count: int, default: object) -> Any:
    column: Any = np.full(count, default) if values is None else np.array(values, type(default))
    if column.shape != (count,):
        raise InputError(f"Give one {name} for each of the {count} trials.")
    return column


def _binary(name: str, values: ArrayLike | None, count: int) -> Floats:
    column = _column(name, values, count, np.nan)
    if not np.isin(column[~np.isnan(column)], (0, 1)).all():
        raise InputError(f"Give each {name} as 1 for option 1, 0 for option 2, or NaN for none.")
    return column
