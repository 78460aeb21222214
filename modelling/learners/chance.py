"""Guessing, perhaps with a favourite key."""

import numpy as np

from modelling.learner import Learner
from modelling.trials import Trials
from study.arrays import Floats


def values(trials: Trials) -> Floats:
    return np.full(len(trials) if trials.options == 2 else trials.feedback.shape, 0.5)


LEARNERS = [Learner("chance", values, learns=False)]
