"""The paper's network, learning a participant's trials in batches."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise

import numpy as np

from modelling.learner import Draws, Learner, Trials
from modelling.sbl.network import Network
from modelling.sbl.settings import network_settings, simulation_settings
from study.arrays import Floats, Integers

BATCH = simulation_settings(variant="blocks").batch_trials
Teacher = Callable[[Network, Trials, slice], object]


def batch_edges(task: Integers, size: int = BATCH) -> list[int]:
    """A batch ends after `size` trials, or early if a task that has not been met begins."""
    firsts = sorted(np.unique(task, return_index=True)[1].tolist())
    spans = pairwise([*firsts, len(task)])
    return [*(edge for start, end in spans for edge in range(start, end, size)), len(task)]


def predictions(network: Network, trials: Trials, batch: slice) -> Floats:
    task, u1, u2 = trials.task[batch], trials.u1[batch], trials.u2[batch]
    predicted = np.empty((network.copies, len(task)))
    for each in set(task.tolist()):
        own = task == each
        predicted[:, own] = network.predict(each)[:, u1[own] - 1, u2[own] - 1]
    return predicted


def new_network(variant: str, trials: Trials, draws: Draws) -> Network:
    settings = network_settings(variant=variant, **draws.network)
    return Network(settings, draws.copies, draws.rng, trials.levels)


def teach(network: Network, trials: Trials, batch: slice) -> Floats:
    """Learn the batch's outcomes, and return each copy's accuracy on them."""
    seen = batch.start + np.flatnonzero(~np.isnan(trials.outcome[batch]))
    outcome = 2 - trials.outcome[seen]
    return network.learn(trials.task[seen], trials.u1[seen], trials.u2[seen], outcome)


def values(variant: str, trials: Trials, draws: Draws, teach: Teacher = teach) -> Floats:
    network = new_network(variant, trials, draws)
    predicted = np.empty((draws.copies, len(trials.task)))
    for start, end in pairwise(batch_edges(trials.task)):
        predicted[:, start:end] = predictions(network, trials, slice(start, end))
        if end < len(trials.task):
            teach(network, trials, slice(start, end))
    return predicted


LEARNERS = [
    Learner("sbl", partial(values, "minimal"), stochastic=True),
    Learner("sbl-increased", partial(values, "increased"), stochastic=True),
    Learner("sbl-reduced-precision", partial(values, "reduced-precision"), stochastic=True),
]
