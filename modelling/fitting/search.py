"""The best parameters for some of a participant's responses.

A learner that has one trajectory is fitted by Fisher scoring, with Levenberg–Marquardt damping.
"""

import numpy as np
import scipy
from scipy.special import expit, logit

from modelling.fitting.fisher_steps import damped_step, survey
from modelling.fitting.group_prior import GroupPrior
from modelling.fitting.likelihood import NUDGE, Likelihood
from modelling.parameters import BIAS, INVERSE_TEMPERATURE
from modelling.responses.kernels import fit_rule, survey_with_rule
from modelling.responses.scorers import LogisticScorer
from modelling.responses.timed import NON_DECISION, Timed
from study.arrays import Floats, Mask

_MOST_STEPS = 100
_OTHER_PEAKS = (-0.15, -0.04, -0.015, 0.015)  # as shares of the non-decision time's range
_USUAL_RT = 0.8  # seconds, at a response's typical parameters
# To take k times as long, and make the same choices, each is multiplied by this power of k.
_POWERS = {"non_decision": 1, "boundary": 0.5, "drift_scale": -0.5, "sum_weight": -0.5}
_POWERS |= {"urgency": -0.5}
_GENERATIONS = 20
_EDGE = 1e-4  # as a share of a range
_FARTHEST = 12.0  # on the logit scale
_LIMITS = np.array([INVERSE_TEMPERATURE.low, BIAS.low, INVERSE_TEMPERATURE.high, BIAS.high])


def maximise(
    likelihood: Likelihood, scored: Mask, starts: Floats, prior: GroupPrior | None = None
) -> Floats:
    """The likelihood, or with a prior the posterior."""
    learner, logistic = likelihood.learner, None if prior else likelihood.logistic
    if not starts.size:
        return starts[0]
    if learner.stochastic or (logistic and not learner.learns):
        return _by_gradient(likelihood, scored, starts, prior)
    quick = None if learner.habit else logistic
    surface = Profile(likelihood, scored, quick) if quick else Joint(likelihood, scored, prior)
    if isinstance(learner.rule, Timed):
        starts = np.vstack([starts, *_at_their_pace(likelihood, scored, starts[0])])
    best = climb(surface, _evolved(surface, starts) if learner.jagged else starts)
    delays = [p.name.startswith(NON_DECISION.name) for p in likelihood.parameters]
    if any(delays):
        # Each of the fastest RTs may be a decision or a contaminant, so other peaks lie close by.
        near = np.clip(best + np.outer(_OTHER_PEAKS, delays), NUDGE, 1 - NUDGE)
        best = climb(surface, np.vstack([best, near]))
    return best


def _at_their_pace(likelihood: Likelihood, scored: Mask, start: Floats) -> list[Floats]:
    """Another start for someone very quick or slow, whose every RT would pass for a contaminant."""
    rt = likelihood.trials.rt[scored & (likelihood.trials.rt > 0)]
    if not len(rt) or 0.5 < (pace := np.median(rt) / _USUAL_RT) < 3:
        return []
    moved = []
    for p, share in zip(likelihood.parameters, start, strict=True):
        power = next((x for name, x in _POWERS.items() if p.name.startswith(name)), 0)
        moved.append(p.to_unit(p.from_unit(share) * pace**power))
    return [np.clip(moved, 0.02, 0.98)]


def _evolved(surface: "Joint | Profile", starts: Floats) -> Floats:
    """A start, by differential evolution: on a jagged surface, a slope soon ends at a cliff."""
    rng, size = np.random.default_rng(0), starts.shape[1]
    starts = starts.clip(_EDGE, 1 - _EDGE)
    others = expit(logit(starts[0]) + rng.normal(0, 1.5, (4 * size, size)))
    found = scipy.optimize.differential_evolution(
        lambda shares: -surface.evaluate(surface.from_shares(shares))[0],
        [(_EDGE, 1 - _EDGE)] * size,
        init=np.vstack([starts, others]),
        maxiter=_GENERATIONS,
        tol=0,
        atol=0.1,
        polish=False,
        seed=rng,
    )
    return found.x[None]


def _by_gradient(
    likelihood: Likelihood, scored: Mask, starts: Floats, prior: GroupPrior | None
) -> Floats:
    """L-BFGS, since a mean over copies is no sum over trials, which Fisher scoring needs."""

    def cost(x: Floats) -> tuple[float, Floats]:
        point = expit(x) if prior else x
        total, gradient = likelihood.with_gradient(point, scored)
        if not prior:
            return -total, -gradient
        pull = (x - prior.mean) / prior.variance
        return float(pull @ (x - prior.mean)) / 2 - total, pull - gradient * point * (1 - point)

    bounds = None if prior else [(0, 1)] * starts.shape[1]
    fits = [
        scipy.optimize.minimize(cost, x, jac=True, method="L-BFGS-B", bounds=bounds)
        for x in ((prior.mean, *logit(starts[1:])) if prior else starts)
    ]
    best = min(fits, key=lambda fit: fit.fun).x
    return expit(best) if prior else best


class Joint:
    """All the parameters at once, for any response. They are shares, or with a prior logits."""

    enough, negligible = 3e-3, 3e-4  # nats that a step has gained, and that one is expected to

    def __init__(self, likelihood: Likelihood, scored: Mask, prior: GroupPrior | None) -> None:
        size, self._likelihood, self._prior = len(likelihood.parameters), likelihood, prior
        limits = (-_FARTHEST, _FARTHEST) if prior else (0.0, 1.0)
        self.low, self.high = np.full(size, limits[0]), np.full(size, limits[1])
        # Under a prior, only damping that rivals its precision shortens a step.
        self.stiffening, self.most_steps = (limits[1] - limits[0]) ** 2, _MOST_STEPS
        zeros = np.zeros(size)
        self._mean, self._precision = (prior.mean, 1 / prior.variance) if prior else (zeros, zeros)
        self._rows = scored.nonzero()[0]
        self._entries = likelihood.scorer.entries(self._rows)

    def from_shares(self, shares: Floats) -> Floats:
        return logit(shares) if self._prior else shares

    def shares(self, x: Floats) -> Floats:
        return expit(x) if self._prior else x

    def evaluate(self, x: Floats) -> tuple[float, Floats, Floats]:
        """The log posterior, the learner's values and the scorer's predictions."""
        likelihood, point = self._likelihood, self.shares(x).tolist()
        predicted = likelihood.predictions(point, values := likelihood.run(point))[0]
        total = likelihood.scorer.score(predicted, self._rows)
        return total - float(self._precision @ (x - self._mean) ** 2) / 2, values, predicted

    def survey(self, x: Floats, system: Floats, values: Floats, predicted: Floats) -> None:
        likelihood, shares = self._likelihood, self.shares(x)
        runs = np.empty((len(x) + 1, predicted.size))
        nudges, runs[0] = np.where(shares < 0.5, NUDGE, -NUDGE), predicted.ravel()
        for i, nudged in enumerate((shares + np.diag(nudges)).tolist()):
            changed = likelihood.run(nudged) if i < likelihood.own else values
            runs[i + 1] = likelihood.predictions(nudged, changed).ravel()
        if self._prior:
            nudges /= shares * (1 - shares)
        residuals = (each.ravel() for each in likelihood.scorer.residuals(predicted))
        survey(runs, nudges, self._entries, *residuals, self._precision, x - self._mean, system)


class Profile:
    """The quick way for the logistic rule with no prior, which is fitted afresh after each step.

    Running the learner is the costly part. Its parameters are shares, and the rule's as they are.
    """

    enough, negligible, stiffening = 1e-4, 1e-4, 1.0

    def __init__(self, likelihood: Likelihood, scored: Mask, scorer: LogisticScorer) -> None:
        own, self._run = likelihood.own, likelihood.run
        self._own, self.most_steps = own, _MOST_STEPS if own else 0
        self.low = np.append(np.zeros(own), _LIMITS[:2])
        self.high = np.append(np.ones(own), _LIMITS[2:])
        self._choices = scored.nonzero()[0], scorer.sign, likelihood.lapse
        self._runs, self._nudges = np.empty((own + 1, len(scored))), np.empty(own)

    def from_shares(self, shares: Floats) -> Floats:
        return self.low + shares * (self.high - self.low)

    def shares(self, x: Floats) -> Floats:
        return (x - self.low) / (self.high - self.low)

    def evaluate(self, x: Floats) -> tuple[float, Floats]:
        """The log likelihood, with the rule's part of `x` moved to its best, and the values."""
        values = self._run(x[: self._own].tolist())[0]
        return fit_rule(values, *self._choices, _LIMITS, x[self._own :]), values

    def survey(self, x: Floats, system: Floats, values: Floats) -> None:
        shares, self._runs[0] = x[: self._own].tolist(), values
        for i, share in enumerate(shares):
            self._nudges[i] = nudge = NUDGE if share < 0.5 else -NUDGE
            self._runs[i + 1] = self._run([*shares[:i], share + nudge, *shares[i + 1 :]])
        survey_with_rule(self._runs, self._nudges, *self._choices, x[self._own :], system)


def climb(surface: Joint | Profile, starts: Floats) -> Floats:
    """The best point that is reached from any of the starts, all as shares."""
    low, high, enough = surface.low, surface.high, surface.enough
    system, work = np.empty((2, len(low) + 2, len(low)))
    best, best_total = low, -np.inf
    for x in surface.from_shares(starts):
        (total, *state), damping = surface.evaluate(x), 5.0
        for _ in range(surface.most_steps):
            surface.survey(x, system, *state)
            gained = 0.0
            while not gained > 0 and damping < 1e9:
                tried = x.copy()
                expected = damped_step(system, tried, low, high, damping, work)
                if 0 <= expected < surface.negligible:
                    break
                found = surface.evaluate(tried)
                gained = found[0] - total
                if gained > expected / 2 > 0:
                    damping = max(damping / 5, 1e-3)
                else:
                    damping = damping * 4 + surface.stiffening
            if not gained > 0:
                break
            x, (total, *state) = tried, found
            if gained < enough and expected < 10 * enough:
                break
        if total > best_total:
            best, best_total = x, total
    return surface.shares(best) if best_total > -np.inf else starts[0]
