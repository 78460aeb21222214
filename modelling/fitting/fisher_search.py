"""The quick search, for a learner that has one trajectory and no prior.

Running the learner is the costly part. So each step moves its own parameters by Fisher scoring,
which needs few steps, and the choice rule is then fitted afresh to the new values.
"""

import numpy as np

from modelling.choice import BIAS, INVERSE_TEMPERATURE
from modelling.fitting.fisher_steps import damped_step, fit_rule, survey_all
from modelling.fitting.likelihood import NUDGE, Likelihood, Mask
from study.arrays import Floats

_RULE = (INVERSE_TEMPERATURE, BIAS)
_LIMITS = np.array([*(p.low for p in _RULE), *(p.high for p in _RULE)])
_ENOUGH = 1e-4  # nats over all the choices
_MOST_STEPS = 100


def climb(likelihood: Likelihood, scored: Mask, starts: Floats) -> Floats:
    """The best point that is reached from any of the starts."""
    own, lapse, run = likelihood.own, likelihood.lapse, likelihood.run
    choices = scored.nonzero()[0], likelihood.sign, lapse
    low, high = np.append(np.zeros(own), _LIMITS[:2]), np.append(np.ones(own), _LIMITS[2:])
    runs, nudges = np.empty((own + 1, len(scored))), np.empty(own)
    values = np.empty(len(scored))
    system, work = np.empty((2, own + 4, own + 2))
    best, best_total = low, -np.inf
    # Here the learner's parameters are shares of their ranges, and the rule's are as they are.
    for point in low + starts * (high - low):
        runs[0] = run(point[:own].tolist())
        total, damping = fit_rule(runs[0], *choices, _LIMITS, point[own:]), 5.0
        for _ in range(_MOST_STEPS if own else 0):
            shares = point[:own].tolist()
            for i, share in enumerate(shares):
                nudges[i] = nudge = NUDGE if share < 0.5 else -NUDGE
                runs[i + 1] = run([*shares[:i], share + nudge, *shares[i + 1 :]])
            survey_all(runs, nudges, *choices, point[own:], system)
            gained = 0.0
            while gained <= 0 and damping < 1e9:
                tried = point.copy()
                expected = damped_step(system, tried, low, high, damping, work)
                if 0 <= expected < _ENOUGH:
                    break
                values[:] = run(tried[:own].tolist())
                gained = fit_rule(values, *choices, _LIMITS, tried[own:]) - total
                damping = max(damping / 5, 1e-3) if gained > expected / 2 > 0 else damping * 4 + 1
            if gained <= 0:
                break
            point, runs[0], total = tried, values, total + gained
            if gained < _ENOUGH and expected < 10 * _ENOUGH:
                break
        if total > best_total:
            best, best_total = point, total
    return (best - low) / (high - low)
