"""Fisher scoring of all the parameters at once, for any learner that has one trajectory.

Unlike `fisher_search`, it takes a prior, and a choice rule of any kind.
"""

import numpy as np
from scipy.special import expit

from modelling.fitting.fisher_steps import damped_step, score_choices, survey_choices
from modelling.fitting.group_prior import GroupPrior
from modelling.fitting.likelihood import NUDGE, Likelihood, Mask
from study.arrays import Floats

_ENOUGH = 3e-3  # nats over all the choices
_MOST_STEPS = 100
_FARTHEST = 12.0  # on the logit scale


def ascend(
    likelihood: Likelihood, scored: Mask, starts: Floats, prior: GroupPrior | None
) -> Floats:
    """The best point that is reached from any of the starts. With a prior, those are logits."""
    size, choices = starts.shape[1], (scored.nonzero()[0], likelihood.sign)
    low, high = np.full((2, size), [[-_FARTHEST], [_FARTHEST]] if prior else [[0.0], [1.0]])
    mean, precision = (prior.mean, 1 / prior.variance) if prior else np.zeros((2, size))
    runs, system, work = np.empty((size + 1, len(scored))), *np.empty((2, size + 2, size))

    def evaluate(x: Floats) -> tuple[float, Floats, Floats]:
        point = (expit(x) if prior else x).tolist()
        p = likelihood.p_from(point, values := likelihood.run(point))
        return score_choices(p, *choices) - precision @ (x - mean) ** 2 / 2, values, p

    best, best_total = starts[0], -np.inf
    for x in starts:
        (total, values, runs[0]), damping = evaluate(x), 5.0
        for _ in range(_MOST_STEPS):
            shares = expit(x) if prior else x
            nudges = np.where(shares < 0.5, NUDGE, -NUDGE)
            for i, nudged in enumerate((shares + np.diag(nudges)).tolist()):
                changed = likelihood.run(nudged) if i < likelihood.own else values
                runs[i + 1] = likelihood.p_from(nudged, changed)
            nudges /= shares * (1 - shares) if prior else 1
            survey_choices(runs, nudges, *choices, precision, x - mean, system)
            gained = 0.0
            while not gained > 0 and damping < 1e9:
                tried = x.copy()
                expected = damped_step(system, tried, low, high, damping, work)
                if 0 <= expected < _ENOUGH / 10:
                    break
                found = evaluate(tried)
                gained = found[0] - total
                # Under a prior, only damping that rivals its precision shortens a step.
                more = damping * 4 + ((high[0] - low[0]) ** 2 if prior else 1)
                damping = max(damping / 5, 1e-3) if gained > expected / 2 > 0 else more
            if not gained > 0:
                break
            x, (total, values, runs[0]) = tried, found
            if gained < _ENOUGH and expected < 10 * _ENOUGH:
                break
        if total > best_total:
            best, best_total = x, total
    return expit(best) if prior else best
