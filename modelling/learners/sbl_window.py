"""The paper's network, refitted after every outcome to a moving window of the latest ones.

The paper's discussion proposes this in place of separate batches. Windows overlap, so one fit's
posterior cannot be the next one's prior without counting trials many times. Instead

    posterior ∝ prior × likelihood of the last `WINDOW` outcomes

where the prior is what the network knew when the newest task began. Each fit starts from the last.
A new task makes the latest posterior the prior, and empties the window.
"""

import numpy as np

from modelling.learner import Draws
from modelling.learners import sbl
from modelling.trials import Trials
from study.arrays import Floats

WINDOW = 50  # one block of the experiment


def refit(
    learnt: sbl.Learnt, lessons: sbl.Lessons, trial: slice, rng: np.random.Generator
) -> sbl.Learnt:
    latest, t = learnt.network, trial.start
    if not lessons.teaches(t):
        return learnt
    prior, window = learnt.more if lessons.task[t] in latest.subnetworks else (latest, [])
    window, refitted = [*window, t][-WINDOW:], prior.branch(rng)
    refitted.learn_batch(batch := lessons.batch(window), latest)
    # A task that has left the window keeps the subnetwork of its last fit.
    in_window = {each: refitted.subnetworks[each] for each in batch.tasks}
    refitted.subnetworks = latest.subnetworks | in_window
    return sbl.Learnt(refitted, (prior, window))


def values(trials: Trials, draws: Draws) -> Floats:
    # With an empty batch at the end, the last outcome is learnt too.
    return sbl.run("minimal", trials, draws, refit, [*range(len(trials) + 1), len(trials)])


LEARNERS = [sbl.network_learner("sbl-window", values)]
