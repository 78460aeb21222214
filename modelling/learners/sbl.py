"""The paper's network, learning a participant's trials in batches.

Its actions are the items that a task offers: the keys, unless items change places.
"""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from modelling.features import SPAN
from modelling.learner import Draws, Learner
from modelling.learners.options import items_by_task
from modelling.needs import is_paired, is_plain
from modelling.sbl.batches import Batch, batch_of, lessons_of
from modelling.sbl.engine.workspace import TRIALS
from modelling.sbl.network import MOST_INPUTS, MOST_OPTIONS, Network
from modelling.sbl.settings import network_settings, simulation_settings
from modelling.trials import Trials
from study.arrays import Floats, Integers, Mask, sigmoid

BATCH = simulation_settings(variant="blocks").batch_trials


class Lessons(NamedTuple):
    task: Integers
    inputs: Floats
    counts: Floats  # what each trial adds to its batch

    def batch(self, rows: slice | list[int]) -> Batch:
        return batch_of(self.task[rows], self.inputs[rows], self.counts[rows])

    def teaches(self, trial: int) -> bool:
        return bool(self.counts[trial, :, TRIALS].any())


class Learnt(NamedTuple):
    """All that is known after a batch. A teacher changes none of it, so a run can resume there."""

    network: Network
    more: Any = None  # whatever else the teacher keeps


Teacher = Callable[[Learnt, Lessons, slice, np.random.Generator], Learnt]


def batch_edges(task: Integers, size: int = BATCH) -> list[int]:
    """A batch ends after `size` trials, or early if a task that has not been met begins."""
    firsts = sorted(np.unique(task, return_index=True)[1].tolist())
    spans = pairwise([*firsts, len(task)])
    return [*(edge for start, end in spans for edge in range(start, end, size)), len(task)]


def inputs(trials: Trials) -> Floats:
    """On a grid, the paper's counts. Other features have no natural zero, and run from −2 to 2.

    Stimuli that are only names have an input each, whose two values lie as far apart.
    """
    if trials.names is not None and trials.stimulus.any():
        return SPAN * np.eye(trials.stimulus.max() + 1)[trials.stimulus]
    return trials.scaled if trials.levels else trials.scaled - (1 + SPAN / 2)


def on_offer(trials: Trials) -> Mask:
    """(trials, actions)"""
    item = trials.derived(items_by_task)
    return (item[:, :, None] == np.arange(max(item.max() + 1, 2))).any(axis=1)


def too_large(everyone: Sequence[Trials]) -> str:
    items = max(trials.derived(items_by_task).max() + 1 for trials in everyone)
    names = max(0 if each.names is None else each.stimulus.max() + 1 for each in everyone)
    if items > MOST_OPTIONS:
        return f"it has an output for each item in a task, up to {MOST_OPTIONS}, and not {items:,}"
    if names > MOST_INPUTS:
        return f"it has an input for each stimulus's name, up to {MOST_INPUTS}, and not {names:,}"
    return ""


def lessons_in(trials: Trials, outputs: int) -> Lessons:
    offered, item = trials.derived(on_offer), trials.derived(items_by_task)
    payoff, (trial, place) = np.full(offered.shape, np.nan), trials.offered.nonzero()
    payoff[trial, item[trial, place]] = trials.payoff[trial, place]
    counts = lessons_of(payoff, offered, bool(trials.reward_range), outputs)
    return Lessons(trials.task, trials.derived(inputs), counts)


def blank_values(trials: Trials, copies: int) -> Floats:
    return np.full(
        (copies, len(trials)) if is_paired(trials) else (copies, *trials.items.shape), 0.5
    )


def predictions(network: Network, trials: Trials, batch: slice) -> Floats:
    task, offered = trials.task[batch], trials.derived(on_offer)[batch]
    log_odds = np.empty((network.copies, len(task), network.outputs))
    for each in set(task.tolist()):
        own = task == each
        if trials.levels and network.outputs == 1:
            found = network.log_odds(each)[:, trials.stimulus[batch][own]]
        else:
            found = network.log_odds(each, trials.derived(inputs)[batch][own], offered[own])
        log_odds[:, own] = np.atleast_3d(found)
    if is_plain(trials):
        return sigmoid(log_odds[..., 0])
    if network.outputs == 1:
        log_odds = log_odds * [1, -1]
    item = trials.derived(items_by_task)[None, batch]
    predicted = sigmoid(np.take_along_axis(log_odds, item, axis=2)) * (item >= 0)
    return predicted[..., 0] if is_paired(trials) else predicted


def teach(learnt: Learnt, lessons: Lessons, batch: slice, rng: np.random.Generator) -> Learnt:
    network = learnt.network.branch(rng)
    network.learn_batch(lessons.batch(batch))
    return Learnt(network)


def values(
    variant: str, trials: Trials, draws: Draws, teach: Teacher = teach, batch: int = BATCH
) -> Floats:
    return run(variant, trials, draws, teach, batch_edges(trials.task, batch))


def run(variant: str, trials: Trials, draws: Draws, teach: Teacher, edges: list[int]) -> Floats:
    """Predict each batch from those before it.

    In a closed loop, each call resumes before the first feedback that has changed, and learns one
    batch. So a whole simulation costs about as much as one run.
    """
    progress, random = draws.progress, draws.rng.bit_generator
    if progress and progress.kept:
        feedback, predicted, stages = progress.kept
        same = (feedback == trials.feedback) | (np.isnan(feedback) & np.isnan(trials.feedback))
        del stages[bisect_right(edges, np.append(same.all(axis=1), False).argmin()) :]
        learnt, random.state = stages[-1]
    else:
        settings = network_settings(variant=variant, **draws.network)
        shape = trials.levels, trials.derived(inputs).shape[1], trials.derived(on_offer).shape[1]
        learnt = Learnt(Network(settings, draws.copies, draws.rng, *shape))
        predicted, stages = blank_values(trials, draws.copies), [(learnt, random.state)]
        predicted[:, : edges[1]] = predictions(learnt.network, trials, slice(edges[1]))
    lessons = lessons_in(trials, learnt.network.outputs)
    for number in range(len(stages), len(edges) - 1):
        past, coming = (slice(*edges[first : first + 2]) for first in (number - 1, number))
        learnt = teach(learnt, lessons, past, draws.rng)
        predicted[:, coming] = predictions(learnt.network, trials, coming)
        if progress:
            stages.append((learnt, random.state))
            break
    if progress:
        progress.kept = trials.feedback, predicted, stages
        progress.finished = len(stages) == len(edges) - 1
    return predicted


network_learner = partial(Learner, stochastic=True, unsuited=too_large)
LEARNERS = [
    network_learner("sbl", partial(values, "minimal")),
    network_learner("sbl-increased", partial(values, "increased")),
    network_learner("sbl-reduced-precision", partial(values, "reduced-precision")),
]
