"""Learners keep what they know of each task apart, so tasks may return or be interleaved."""

import numpy as np

from modelling.learner import Trials
from study.maps import Integers


def task_rows(trials: Trials) -> tuple[Integers, int]:
    """Each trial's row in a table with one row a task, and the number of rows."""
    tasks = np.unique(trials.task)
    return np.searchsorted(tasks, trials.task), len(tasks)
