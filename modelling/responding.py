"""A learner that makes its own responses, to stand in for a participant."""

from collections.abc import Callable, Mapping
from copy import deepcopy

import numpy as np

from modelling.fitting.settings import FitSettings
from modelling.learner import Draws, Learner, Progress
from modelling.peeking import check_once
from modelling.responses.response import Sampled, draw_noise
from modelling.trials import NO_RESPONSE, Trials
from study.arrays import Floats, Mask
from study.errors import InputError


def respond(
    learner: Learner,
    parameters: Mapping[str, float],
    trials: Trials,
    settings: FitSettings,
    rng: np.random.Generator,
    missed: Mask | bool = False,
) -> Trials:
    """The trials with the learner's responses in them, and none on those that are `missed`."""
    named = {**parameters, "lapse": settings.lapse}
    learner = learner.on([trials]) if learner.adapt else learner

    def values_on(
        shown: Trials, rng: np.random.Generator, so_far: Progress | None = None
    ) -> Floats:
        return learner.trajectories(shown, Draws(1, rng, settings.network, so_far), named)[0]

    if not learner.needs_closed_loop(trials):
        values, noise = values_on(trials, rng), draw_noise(learner.rule, rng, len(trials))
        return trials.after(*learner.sample(values, noise, trials, named), missed)
    check_once(learner, trials)
    before, progress = deepcopy(rng), Progress()
    trials = trials.replacing(response=np.full(len(trials), NO_RESPONSE))
    values, noise = values_on(trials, rng), draw_noise(learner.rule, rng, len(trials))

    def sample(shown: Trials) -> Sampled:
        again = values  # A habit may be all that follows the responses.
        if learner.follows_responses(trials):
            again = values_on(shown, deepcopy(before) if learner.stochastic else before, progress)
        return learner.sample(again, noise, shown, named)

    guess = learner.sample(values, noise, trials, named)
    return trials.after(*closed_loop(sample, trials, missed, guess, progress), missed)


def closed_loop(
    sample: Callable[[Trials], Sampled],
    trials: Trials,
    missed: Mask | bool,
    guess: Sampled,
    progress: Progress | None = None,
) -> Sampled:
    """The responses of a learner that sees its own earlier ones, or feedback that depends on them.

    The whole sequence is run again on its last responses, with the same noise, until none changes.
    Each pass settles at least one more trial, so this ends just where playing trial by trial
    would, whatever the first `guess`. It takes far fewer runs than that. A learner that keeps its
    `progress` may use a pass to learn one more batch instead.
    """
    for _ in range(2 * len(trials) + 3):
        trials = trials.after(*guess, missed)
        again = sample(trials)
        if all(map(_same, again, guess)) and (not progress or progress.finished):
            return guess
        guess = again
    raise InputError("A learner's values depend on later choices. Predict first and learn after.")


def _same(one: np.ndarray | None, other: np.ndarray | None) -> bool:
    if one is None or other is None:
        return one is other
    return np.array_equal(one, other, equal_nan=True)
