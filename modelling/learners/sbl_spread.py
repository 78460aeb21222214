"""The paper's network, with each copy on settings of its own.

The paper has one set of settings for everyone, while the rivals have learning parameters that are
fitted to each person. Here every copy draws its settings from `[spread]` in sbl.toml. A person's
likelihood is the mean over copies, which integrates over those settings, as it does over the
starting points.
"""

import numpy as np

from modelling.learner import Draws
from modelling.learners import sbl
from modelling.sbl.settings import sbl_toml
from modelling.trials import Trials
from study.arrays import Floats

COPIES = 256


def values(trials: Trials, draws: Draws) -> Floats:
    # A setting that the user has changed is the same for every copy.
    spread = sbl_toml()["spread"]
    choices = {name: each for name, each in spread.items() if name not in draws.network}
    drawn = draws.rng.integers([*map(len, choices.values())], size=(draws.copies, len(choices)))
    kinds, kind_of = np.unique(drawn, axis=0, return_inverse=True)
    predicted = sbl.blank_values(trials, draws.copies)
    # With one generator, how many batches one kind learnt would change the next kind's starts.
    seeds = draws.rng.integers(2**63, size=len(kinds))
    for number, kind in enumerate(kinds):
        own = kind_of.ravel() == number
        settings = {name: choices[name][place] for name, place in zip(choices, kind, strict=True)}
        batch = settings.pop("batch_trials")
        rng = np.random.default_rng(seeds[number])
        alike = Draws(int(own.sum()), rng, {**settings, **draws.network}, draws.progress)
        predicted[own] = sbl.values("minimal", trials, alike, batch=batch)
    return predicted


LEARNERS = [sbl.network_learner("sbl-spread", values, typical_copies=COPIES)]
