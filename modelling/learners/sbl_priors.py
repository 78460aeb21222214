"""`sbl`, with the two ways to recover from the wrong subspace that the paper's discussion proposes.

In `sbl-loosening`, the carried-over prior loosens while a later task goes badly. After each batch
of a later task whose best fit is not `good_enough`, the shared layer's precision λ goes half of the
way back to its initial value λ₀, on a log scale:

    λ ← √(λ λ₀)

In `sbl-mixture`, a new task may share the subspace, or not. Its prior on the shared layer is, with
equal chances, the last posterior or the initial prior. The posterior is then a mixture too, whose
halves are weighted by the evidence that each has gathered.
"""

from functools import partial

import numpy as np

from modelling.learner import Draws
from modelling.learners import sbl
from modelling.trials import Trials
from study.arrays import Floats

SHARE = 0.5


def teach_and_loosen(
    learnt: sbl.Learnt, lessons: sbl.Lessons, rows: slice, rng: np.random.Generator
) -> sbl.Learnt:
    network, batch = learnt.network.branch(rng), lessons.batch(rows)
    accuracy = network.learn_batch(batch)
    if set(batch.tasks) & set(list(network.subnetworks)[1:]):
        network.loosen(np.where(accuracy > network.settings.good_enough, 0.0, SHARE))
    return sbl.Learnt(network)


def mixture(trials: Trials, draws: Draws) -> Floats:
    network = {"carry_over": "mixture", **draws.network}
    return sbl.values("minimal", trials, draws._replace(network=network))


loosening = partial(sbl.values, "minimal", teach=teach_and_loosen)
LEARNERS = [
    sbl.network_learner("sbl-loosening", loosening),
    sbl.network_learner("sbl-mixture", mixture),
]
