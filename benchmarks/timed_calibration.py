"""Data sets of choices and RTs, drawn from the prior with none of the product's arithmetic."""

import warnings

import numpy as np
import pandas as pd
from scipy.special import expit, logit

import subspace
from modelling.learners import find_learner
from tests.modelling.inference.calibration import ranked

PEOPLE, TRIALS, LAPSE, CONTAMINANT_MEAN = 12, 80, 0.02, 2.0
# These are narrower than the defaults, which allow people who take a minute over each choice.
MEAN_SD, SPREAD_SD = 0.5, 0.4
TIMES = np.geomspace(1e-4, 12, 3000)  # in units of the boundary's square
WAVES = np.arange(1, 251) * np.pi
MODES = WAVES * np.exp(-np.outer(TIMES, WAVES**2) / 2) * TIMES[:, None]


def diffusion(own: dict, lead: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
    """Whether option 1 is chosen, and when, from the joint density on a fine grid."""
    pull = own["drift_scale"] * own["boundary"] * lead[:, None]
    sides = [
        np.maximum(MODES @ np.sin(WAVES * gap), 0) * np.exp(way * pull * gap - pull**2 * TIMES / 2)
        for way, gap in ((1, 1 - own["start"]), (-1, own["start"]))
    ]
    below = np.hstack(sides).cumsum(axis=1)
    side, place = np.divmod((below < rng.random((len(lead), 1)) * below[:, -1:]).sum(1), len(TIMES))
    time = TIMES[place] * (TIMES[1] / TIMES[0]) ** rng.uniform(-0.5, 0.5, len(lead))
    return side == 0, time * own["boundary"] ** 2


def race(own: dict, lead: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
    speeds = own["urgency"] + np.outer([1, -1], own["drift_scale"] * lead + own["bias"])
    times = rng.wald(own["boundary"] / abs(speeds), own["boundary"] ** 2)
    times[np.log(rng.random(times.shape)) > 2 * own["boundary"] * speeds] = np.inf
    return times[0] < times[1], times.min(axis=0)


def natural(p: subspace.Parameter, x: float) -> float:
    return p.from_unit(expit(x))


def timed_trial(seed: int, response: str, changes: dict) -> pd.DataFrame:
    """A row for each term."""
    rng, truth, tables = np.random.default_rng([seed, len(response)]), {}, []
    model = f"q-learning+{response}" + ("+sum_weight=0+initial_value=0.5" * (response == "race"))
    parameters = find_learner(model).all_parameters
    means = rng.normal([logit(p.to_unit(p.typical)) for p in parameters], MEAN_SD)
    spreads = abs(rng.normal(0, SPREAD_SD, len(parameters)))
    for p, mean, spread in zip(parameters, means, spreads, strict=True):
        truth |= {(p.name, "mean"): natural(p, mean), (p.name, "spread"): spread}
    for person in range(PEOPLE):
        drawn = zip(parameters, rng.normal(means, spreads), strict=True)
        own, shown = {p.name: natural(p, x) for p, x in drawn}, rng.integers(4, size=TRIALS)
        came_1, value, lead = rng.random(TRIALS) < 0.2 + 0.2 * shown, np.full(4, 0.5), []
        for stimulus, outcome in zip(shown, came_1, strict=True):
            lead.append(2 * value[stimulus] - 1)
            value[stimulus] += own["learning_rate"] * (outcome - value[stimulus])
        chose_1, time = {"diffusion": diffusion, "race": race}[response](own, np.array(lead), rng)
        strays, (which, when) = rng.random(TRIALS) < LAPSE, rng.random((2, TRIALS))
        columns = {"participant": person + 1, "trial": range(TRIALS), "u1": shown}
        columns |= {"outcome": 2 - came_1, "choice": 2 - np.where(strays, which < 0.5, chose_1)}
        rt = np.where(strays, CONTAMINANT_MEAN * (when**-0.5 - 1), time + own["non_decision"])
        tables.append(pd.DataFrame(columns).assign(rt=rt))
    changes = changes | {"prior.mean_sd": MEAN_SD, "prior.spread_sd": SPREAD_SD}
    options = {"study": "observed", "seed": seed, "workers": subspace.Workers(jobs=1)}
    with warnings.catch_warnings(action="ignore"):
        found = subspace.infer(pd.concat(tables), None, model, changes=changes, **options)
    return ranked(found, truth)
