"""`sbl`, with a mixture prior on the shared layer: a new task may share the subspace, or not.

The paper's discussion proposes this as the formal way to recover from the wrong subspace. At each
new task the network becomes two. One carries the shared layer over, and one starts it afresh. Both
learn every batch, and their values are averaged by the posterior probability of each:

    P(carried | batches so far) ∝ P(carried) × Π p(batch | carried, earlier batches)

Each factor is the probability that the network gave to a batch's outcomes before learning it. As in
the choice rule, a share of those is put down to chance, so that one sure error settles nothing. At
a further task, the more probable of the two goes on.
"""

from itertools import pairwise

import numpy as np
from scipy.special import logit

from modelling.learner import Draws, Learner, Trials
from modelling.learners.sbl import batch_edges, new_network, predictions, teach
from study.arrays import Floats, sigmoid

PRIOR_CARRIED = 0.5
NOISE = 0.02


def values(trials: Trials, draws: Draws) -> Floats:
    carried = new_network("minimal", trials, draws)
    fresh, log_odds = None, np.zeros(draws.copies)
    predicted = np.empty((draws.copies, len(trials.task)))
    for start, end in pairwise(batch_edges(trials.task)):
        batch = slice(start, end)
        outcome = trials.outcome[batch]
        predicted[:, batch] = own = predictions(carried, trials, batch)
        if fresh:
            other = predictions(fresh, trials, batch)
            lead = _log_probability(own, outcome) - _log_probability(other, outcome)
            # The networks learn in batches, and so their weights change only between batches.
            predicted[:, batch] = other + sigmoid(log_odds)[:, None] * (own - other)
            log_odds = log_odds + lead
        if end == len(trials.task):
            break
        taught = set(trials.task[batch][~np.isnan(outcome)].tolist())
        if carried.subnetworks and taught - carried.subnetworks.keys():
            if fresh:
                carried.adopt(fresh, log_odds < 0)
            fresh = carried.branch(draws.rng, carry_over="none")
            log_odds = np.full(draws.copies, logit(PRIOR_CARRIED))
        for network in filter(None, (carried, fresh)):
            teach(network, trials, batch)
    return predicted


def _log_probability(values: Floats, outcome: Floats) -> Floats:
    of_outcome = np.where(outcome == 1, values, 1 - values)[:, ~np.isnan(outcome)]
    return np.log(NOISE / 2 + (1 - NOISE) * of_outcome).sum(axis=1)


LEARNERS = [Learner("sbl-mixture", values, stochastic=True)]
