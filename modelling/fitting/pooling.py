"""The group prior that everyone's fits imply, found in rounds until it stops moving."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from modelling.fitting.group_prior import EM_STEPS, GroupPrior, estimate_prior, wide_prior
from modelling.fitting.information import information
from modelling.fitting.likelihood import Likelihood
from modelling.fitting.participant import Job, folds_of, starting_points
from modelling.fitting.search import maximise
from modelling.learner import Learner
from modelling.workers import Workers
from study.arrays import Floats
from study.errors import InputError

FEWEST_FOR_A_GROUP = 5
MOST_ROUNDS = 40
_SETTLED = 0.01  # the most that a mean or a spread moves in a round, on the unbounded scale


class Pooled(NamedTuple):
    learner: Learner
    priors: Sequence[GroupPrior]  # for all the choices, and then for each fold
    rounds: int
    moved: float  # in the last round

    @property
    def converged(self) -> bool:
        return self.moved < _SETTLED

    def table(self) -> pd.DataFrame:
        parameters, (means, variances) = self.learner.all_parameters, self.priors[0]
        return pd.DataFrame(
            {
                "model": self.learner.name,
                "parameter": [p.name for p in parameters],
                "mean": [p.from_unit(x) for p, x in zip(parameters, expit(means), strict=True)],
                "spread": np.sqrt(variances),
                "rounds": self.rounds,
                "converged": self.converged,
            }
        )


def pool(jobs: Sequence[Job], workers: Workers, label: str) -> Pooled:
    """`jobs` are one learner's. Each fold has its own prior, which never meets the other fold."""
    if len(jobs) < FEWEST_FOR_A_GROUP:
        raise InputError(
            f"group_prior needs {FEWEST_FOR_A_GROUP} participants or more. Turn it off."
        )
    learner = jobs[0].learner
    priors, rounds, moved = [wide_prior(learner.all_parameters)] * 3, 0, 0.0
    starts = [np.array([starting_points(job)] * 3) for job in jobs]
    steps, last = np.full(3, EM_STEPS), np.zeros(1)
    while priors[0].mean.size and rounds < MOST_ROUNDS and (not rounds or moved >= _SETTLED):
        rounds += 1
        pieces = [(job._replace(priors=priors), own) for job, own in zip(jobs, starts, strict=True)]
        found = list(workers.map(f"{label}: {learner.name}, round {rounds}", _modes, pieces))
        if not (usable := [each for each in found if each]):
            break  # The fits themselves will say why.
        _, precisions, shifts = map(np.array, zip(*usable, strict=True))
        # Each person stays in the mode that they are in, so that the rounds cannot go in a circle.
        starts = [
            each[0][:, None] if each else own for each, own in zip(found, starts, strict=True)
        ]
        before = np.array([(mean, np.sqrt(variance)) for mean, variance in priors])
        priors = [
            estimate_prior(precisions[:, i], shifts[:, i], priors[i], steps[i]) for i in range(3)
        ]
        change = np.array([(mean, np.sqrt(variance)) for mean, variance in priors]) - before
        moved = float(abs(change).max())
        # Where two parameters trade off, many steps go past where the approximation holds, and
        # the rounds swing to and fro. Fewer steps settle.
        swung = (change * last).sum(axis=(1, 2)) < 0
        steps, last = np.where(swung, np.maximum(steps // 8, 1), steps), change
    return Pooled(learner, priors, rounds, moved)


def _modes(job: Job, starts: Floats) -> tuple[Floats, Floats, Floats] | None:
    """Under each prior: the best point, and the likelihood there as `estimate_prior` takes it."""
    found = []
    try:
        likelihood = Likelihood(*job[:4])
        scored = [likelihood.scorer.scored, *folds_of(job)]
        for own, start, prior in zip(scored, starts, job.priors, strict=True):
            point = maximise(likelihood, own, start, prior)
            (gradient, matrix), slope = information(likelihood, own, point), point * (1 - point)
            precision = matrix * np.outer(slope, slope)
            found.append((point, precision, precision @ logit(point) + gradient * slope))
    except Exception:  # One participant must not cost the others their fits.
        return None
    points, precisions, shifts = map(np.array, zip(*found, strict=True))
    return points, precisions, shifts
