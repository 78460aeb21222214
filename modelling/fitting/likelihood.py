"""The likelihood of one participant's choices under one learner."""

from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from modelling.choice import ChoiceRule, all_parameters
from modelling.fitting.settings import FitSettings
from modelling.learner import Draws, Learner, Trials
from modelling.sbl.engine.choices import Copies
from modelling.workers import seeded_rng
from study.arrays import Floats

Mask = NDArray[np.bool_]
NUDGE = 1e-6


def log_mean_exp(logs: Floats) -> tuple[float, Floats]:
    """The log of the mean likelihood over copies, and each copy's share of it."""
    scaled = np.exp(logs - logs.max())
    return float(logs.max() + np.log(scaled.mean())), scaled / scaled.sum()


class Likelihood:
    """A point is the parameters, each as a share of its range: see `Parameter.from_unit`."""

    def __init__(
        self, learner: Learner, trials: Trials, choice: Floats, settings: FitSettings, seed: str
    ) -> None:
        self.learner = learner
        self.parameters = all_parameters(learner)
        self.answered: Mask = ~np.isnan(choice)
        self._trials, self._settings, self._seed = trials, settings, seed
        self._chose_1 = choice == 1
        self.sign, self.lapse = np.where(self._chose_1, 1.0, -1.0), settings.lapse
        # Values do not depend on the choices, so a change of choice rule reuses them.
        self._values = lru_cache(len(learner.parameters) + 2)(self._run_learner)

    def named(self, point: Floats) -> dict[str, float]:
        return {p.name: p.from_unit(x) for p, x in zip(self.parameters, point, strict=True)}

    def values(self, point: Floats) -> Floats:
        """(copies, trials)"""
        return self._values(tuple(point[: len(self.learner.parameters)]))

    def run(self, own: list[float]) -> Floats:
        """One trajectory, unchecked, for a search's inner loop. `values` checks where it ends."""
        named = {p.name: p.from_unit(x) for p, x in zip(self.learner.parameters, own, strict=True)}
        return np.ascontiguousarray(self.learner.values(self._trials, **named), float).reshape(-1)

    def rule(self, point: Floats) -> ChoiceRule:
        named = self.named(point)
        return ChoiceRule(named.get("inverse_temperature", 0), named["bias"], self.lapse)

    def by_trial(self, point: Floats) -> Floats:
        """Each copy's log probability of each choice, and 0 for a miss: (copies, trials)."""
        p = self.rule(point).p_option1(self.values(point))
        return np.log(np.where(self._chose_1, p, 1 - p)) * self.answered

    def with_gradient(self, point: Floats, scored: Mask) -> tuple[float, Floats]:
        """The log likelihood of the scored choices, and its gradient at this point."""
        if self.learner.stochastic and self.learner.learns and not self.learner.parameters:
            return self._of_fixed_copies(point, scored)
        rule, values = self.rule(point), self.values(point)[:, scored]
        sign = self.sign[scored]
        preference = rule.preference(values)
        of_choice = 0.5 + sign * (1 - rule.lapse) * (preference - 0.5)
        total, shares = log_mean_exp(np.log(of_choice).sum(axis=1))
        # By β (2v − 1) + bias, through which every parameter acts.
        by_drive = shares[:, None] * sign * (1 - rule.lapse) * preference * (1 - preference)
        by_drive /= of_choice

        gradient = np.empty(len(point))
        for i, parameter in enumerate(self.parameters):
            if i < len(self.learner.parameters):
                nudged = point.copy()
                nudged[i] += NUDGE if point[i] < 0.5 else -NUDGE
                change = (self.values(nudged)[:, scored] - values) / (nudged[i] - point[i])
                gradient[i] = 2 * rule.inverse_temperature * (by_drive * change).sum()
            else:
                effect = 1.0 if parameter.name == "bias" else 2 * values - 1
                gradient[i] = (parameter.high - parameter.low) * (by_drive * effect).sum()
        return total, gradient

    def _of_fixed_copies(self, point: Floats, scored: Mask) -> tuple[float, Floats]:
        """`with_gradient`, compiled, where only the choice rule is free."""
        logs, *slopes = self._copies.scores(self.sign, scored, *self.rule(point))
        total, shares = log_mean_exp(logs)
        return total, np.array(slopes) @ shares * [p.high - p.low for p in self.parameters]

    @cached_property
    def _copies(self) -> Copies:
        return Copies(self._values(()))

    def _run_learner(self, own: tuple[float, ...]) -> Floats:
        named = {p.name: p.from_unit(x) for p, x in zip(self.learner.parameters, own, strict=True)}
        copies = self._settings.copies or self.learner.typical_copies
        draws = Draws(copies, seeded_rng(0, self._seed), self._settings.network)
        return self.learner.trajectories(self._trials, draws, named)
