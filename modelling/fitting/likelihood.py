"""The likelihood of one participant's responses under one learner."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from modelling.fitting.settings import FitSettings
from modelling.learner import Draws, Learner
from modelling.responses.scorers import LogisticScorer, Settings, log_mean_exp, scorer_for
from modelling.trials import Trials
from modelling.workers import seeded_rng
from study.arrays import Floats, Mask
from study.errors import InputError

NUDGE = 1e-6
Point = Sequence[float] | Floats  # each parameter as a share of its range


class Likelihood:
    def __init__(self, learner: Learner, trials: Trials, settings: FitSettings, seed: str) -> None:
        self.learner, self.trials, self.lapse = learner, trials, settings.lapse
        self.parameters, self.scorer = learner.all_parameters, scorer_for(learner.rule, trials)
        self._settings, self._seed = settings, seed
        # The values depend on this many of the parameters, and a change of the others reuses them.
        self.own = len(self.parameters if learner.own_rule else learner.own_parameters)
        self._values = lru_cache(self.own + 2)(self._run_learner)
        # The logistic rule has quicker ways, if none of its parameters is fixed or varies.
        self.logistic: LogisticScorer | None = None
        is_whole = self.parameters[-len(learner.rule.parameters) :] == learner.rule.parameters
        if is_whole and isinstance(self.scorer, LogisticScorer):
            self.logistic = self.scorer

    def named(self, point: Point) -> dict[str, float]:
        """The parameters, or as many of the first as are given, and the lapse."""
        named = {p.name: p.from_unit(x) for p, x in zip(self.parameters, point, strict=False)}
        named["lapse"] = self.lapse
        return named

    def settings(self, point: Point) -> Settings:
        return self.learner.rule_settings(self.trials, self.named(point))

    def values(self, point: Floats) -> Floats:
        """With a row for each copy."""
        return self._values(tuple(point[: self.own]))[1]

    def as_given(self, point: Floats) -> Floats:
        """As `values`, but with two options' values not yet reduced to one."""
        return self._values(tuple(point[: self.own]))[0]

    def run(self, own: Sequence[float]) -> Floats:
        """Unchecked, for a search's inner loop. `values` checks where it ends."""
        return self.learner.run(self.trials, self.named(own))

    def states(self, point: Floats) -> dict[str, Floats]:
        if not self.learner.states or self.learner.stochastic:
            return {}
        found = dict(self.learner.call(self.learner.states, (self.trials,), self.named(point)))
        # A `value` may be one for each option.
        shapes = (np.shape(x)[: 1 if name == "value" else None] for name, x in found.items())
        if any(shape != (len(self.trials),) for shape in shapes):
            raise InputError(f"learner {self.learner.name} must give one state for each trial.")
        return found

    def predictions(self, point: Point, values: Floats) -> Floats:
        return self.scorer.predictions(values, self.settings(point))

    def probabilities(self, point: Floats) -> Floats:
        """(copies, trials, options)"""
        return self.scorer.probabilities(self.values(point), self.settings(point))

    def by_trial(self, point: Floats) -> Floats:
        """Each copy's log likelihood of each response, and 0 for a miss: (copies, trials)."""
        return self.scorer.by_trial(self.values(point), self.settings(point))

    def of_choices(self, point: Floats) -> Floats:
        """As `by_trial`, but never of RTs, so that the scores of any two models compare."""
        if not self.learner.rule.uses_rt:
            return self.by_trial(point)
        chosen = self.probabilities(point)[:, np.arange(len(self.trials)), self.trials.response]
        return np.log(np.where(self.trials.answered, chosen, 1))

    def with_gradient(self, point: Floats, scored: Mask) -> tuple[float, Floats]:
        """The log likelihood of the scored responses, and its gradient at this point."""
        here, known = self._with_slopes(point, scored)
        nudges = np.where(point < 0.5, NUDGE, -NUDGE) / 10
        unknown = len(point) - len(known)
        nudged = [self._with_slopes(point + step, scored)[0] for step in np.diag(nudges)[:unknown]]
        return here, np.append((np.array(nudged) - here) / nudges[:unknown], known)

    def _with_slopes(self, point: Floats, scored: Mask) -> tuple[float, Floats]:
        """With the slopes by as many of the last parameters as the scorer knows them for."""
        if not self.logistic:
            return log_mean_exp(self.by_trial(point)[:, scored].sum(axis=1))[0], np.empty(0)
        total, slopes = self.logistic.with_slopes(self.values(point), self.settings(point), scored)
        return total, slopes * [p.high - p.low for p in self.learner.rule.parameters]

    def _run_learner(self, own: tuple[float, ...]) -> tuple[Floats, Floats]:
        copies = self._settings.copies or self.learner.typical_copies
        draws = Draws(copies, seeded_rng(0, self._seed), self._settings.network)
        given = self.learner.as_given(self.trials, draws, self.named(own))
        return given, self.learner.for_rule(given, self.trials)
