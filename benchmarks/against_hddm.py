"""The Wiener likelihood, with a starting point and a drift for each trial, against hddm-wfpt's.

    uv run --with hddm-wfpt python -m benchmarks.against_hddm

Both run on one core, and give one person's log likelihood. Ours is the call that `infer` makes, so
it includes turning values into drifts, and the contaminants. hddm-wfpt is given its drifts ready
made. Its error is set to 1e-8, and to HDDM's looser default of 1e-4. Ours is about 1e-12.
"""

import time
from collections.abc import Callable
from functools import partial

import numpy as np
from hddm_wfpt import wfpt
from threadpoolctl import threadpool_limits

from modelling.learners import find_learner
from modelling.responses.response import draw_noise
from modelling.responses.scorers import scorer_for
from modelling.trials import Trials

RULE = find_learner("q-learning+diffusion").rule
TRUTH = {"drift_scale": 3.0, "boundary": 1.6, "start": 0.42, "non_decision": 0.3, "lapse": 0.0}


def calls(count: int) -> dict[str, Callable[[], float]]:
    rng = np.random.default_rng(count)
    values = rng.uniform(0.1, 0.9, count)
    trials = Trials.from_features(np.zeros((count, 1)), np.ones(count))
    noise = draw_noise(RULE, rng, count)
    trials = trials.after(*RULE.for_trials(trials).sample(values, noise, **TRUTH))
    signed, drift = np.where(trials.response, -1, 1) * trials.rt, 3.0 * (2 * values - 1)
    a, z, t = (np.full(count, TRUTH[name]) for name in ("boundary", "start", "non_decision"))
    none = np.zeros(count)

    def theirs(error: float) -> float:
        return float(wfpt.wiener_logp_array(signed, drift, none, a, z, none, t, none, error).sum())

    return {
        "ours": partial(scorer_for(RULE, trials).total, values[None], TRUTH),
        "hddm-wfpt, 1e-8": partial(theirs, 1e-8),
        "hddm-wfpt, 1e-4": partial(theirs, 1e-4),
    }


def seconds(call: Callable[[], float], repeats: int) -> float:
    began = time.process_time()
    for _ in range(repeats):
        call()
    return (time.process_time() - began) / repeats


if __name__ == "__main__":
    with threadpool_limits(1):
        for count in (208, 500, 10_000):
            each = calls(count)
            totals = [call() for call in each.values()]  # This also compiles.
            rounds = [[seconds(call, 100_000 // count) for call in each.values()] for _ in range(7)]
            best = np.min(rounds, axis=0)
            for name, total, took in zip(each, totals, best, strict=True):
                print(
                    f"{count:>6} trials, {name:<16} {1e9 * took / count:6.1f} ns a trial, "
                    f"{took / best[0]:5.1f} × ours, log likelihood {total:.7f}"
                )
