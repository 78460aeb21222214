"""Small data sets with a known truth, made with none of the product's code."""

import warnings

import numpy as np
import pandas as pd
from scipy.special import expit, logit

import subspace

PEOPLE, TRIALS, RANKS = 12, 40, 19  # The trials are of each of two tasks.
EFFECTS = ["learning_rate ~ condition", "inverse_temperature ~ task"]
CONTRASTS = [("learning_rate", "condition[B]"), ("inverse_temperature", "task[2]")]
QUICK = {
    "chains": 2,
    "effective_draws": 100,
    "r_hat": 1.05,
    "evidence_draws": 32,
    "predictions": 10,
    "most_draws": 2048,
}
RANGES = {"learning_rate": (0.005, 1), "inverse_temperature": (0, 30), "bias": (-5, 5)}
TYPICAL = {"learning_rate": 0.3, "inverse_temperature": 1.5, "bias": 0}


def values(trials, learning_rate):
    """`configural`, as a user would write it in plain Python."""
    value, predicted = {}, []
    shown = zip(
        trials.task.tolist(), trials.stimulus.tolist(), trials.outcome.tolist(), strict=True
    )
    for *key, outcome in shown:
        predicted.append(old := value.get(key := tuple(key), 0.5))
        value[key] = old + learning_rate * (outcome - old)
    return predicted


RATE = subspace.Parameter("learning_rate", 0.005, 1, 0.3, log=True)
LEARNER = subspace.Learner("plain", values, (RATE,), typical_inverse_temperature=1.5)


def natural(name, x):
    low, high = RANGES[name]
    return low * (high / low) ** expit(x) if low > 0 else low + (high - low) * expit(x)


def typical(name):
    low, high, x = (np.log if name == "learning_rate" else np.array)([*RANGES[name], TYPICAL[name]])
    return logit((x - low) / (high - low))


def from_the_prior(rng):
    truth = {(name, "mean"): rng.normal(typical(name), 1.5) for name in RANGES}
    truth |= {(name, "spread"): abs(rng.normal()) for name in RANGES}
    truth["inverse_temperature", "spread_within"] = abs(rng.normal())
    return truth | {key: rng.normal() for key in CONTRASTS}


def with_effects(size):
    truth = {(name, "mean"): typical(name) for name in RANGES}
    truth |= {("learning_rate", "mean"): 0.3, ("inverse_temperature", "mean"): -2.0}
    truth |= {(name, "spread"): 0.1 if name == "bias" else 0.5 for name in RANGES}
    return truth | {("inverse_temperature", "spread_within"): 0.3} | dict.fromkeys(CONTRASTS, size)


def simulated(truth, rng):
    rows = []
    for person in range(PEOPLE):
        own = {name: rng.normal(truth[name, "mean"], truth[name, "spread"]) for name in RANGES}
        rate = natural(
            "learning_rate", own["learning_rate"] + (person % 2 - 0.5) * truth[CONTRASTS[0]]
        )
        for task in (1, 2):
            centre = own["inverse_temperature"] + (task - 1.5) * truth[CONTRASTS[1]]
            beta = natural(
                "inverse_temperature", rng.normal(centre, truth[CONTRASTS[1][0], "spread_within"])
            )
            value = np.full(4, 0.5)
            for stimulus in rng.integers(4, size=TRIALS):
                drive = beta * (2 * value[stimulus] - 1) + natural("bias", own["bias"])
                chose_1 = rng.random() < 0.01 + 0.98 * expit(drive)
                came_1 = rng.random() < 0.2 + 0.2 * stimulus
                value[stimulus] += rate * (came_1 - value[stimulus])
                rows.append(
                    (
                        person + 1,
                        "AB"[person % 2],
                        task,
                        len(rows),
                        stimulus,
                        2 - chose_1,
                        2 - came_1,
                    )
                )
    return pd.DataFrame(
        rows, columns=["participant", "condition", "task", "order", "u1", "choice", "outcome"]
    )


def trial(seed, effect=None, changes=QUICK):
    """A row for each term. With no `effect`, the truth is drawn from the prior."""
    rng = np.random.default_rng([seed, effect is None, bool(effect)])
    truth = from_the_prior(rng) if effect is None else with_effects(effect)
    with warnings.catch_warnings(action="ignore"):
        found = subspace.infer(
            simulated(truth, rng),
            model="configural",
            effects=EFFECTS,
            study="observed",
            seed=seed,
            changes=changes | {"same_effects": False},
            workers=subspace.Workers(jobs=1),
        )
    means = {(name, "mean"): natural(name, truth[name, "mean"]) for name in RANGES}
    return ranked(found, truth | means)


def ranked(found, truth):
    """With the true means in their own units."""
    posterior, rows = found.posterior().posterior, []
    for row in found.group.itertuples():
        true = truth[row.parameter, row.term]
        draws = posterior[row.parameter].sel({f"{row.parameter}_term": row.term}).to_numpy().ravel()
        rank = (draws[np.linspace(0, len(draws) - 1, RANKS).astype(int)] < true).sum()
        covered = row.ci_low <= true <= row.ci_high
        rows.append(
            (row.parameter, row.term, rank, covered, (row.mean - true) / row.sd, found.converged)
        )
    return pd.DataFrame(rows, columns=["parameter", "term", "rank", "covered", "z", "converged"])


def with_beta_doubled(rng, people=16, trials=120):
    """In task 2, while the learning rate differs only by chance. People differ in every change."""
    rows = []
    for person in range(people):
        own = rng.normal([0.5, -2.8, 0.0], [0.5, 0.4, 0.08])
        for task in (1, 2):
            rate, beta, bias = map(natural, RANGES, rng.normal(own, [0.2, 0.15, 0.04]))
            value = np.full(4, 0.5)
            for stimulus in rng.integers(4, size=trials):
                chose_1 = rng.random() < 0.01 + 0.98 * expit(
                    task * beta * (2 * value[stimulus] - 1) + bias
                )
                came_1 = rng.random() < 0.1 + 0.8 * stimulus / 3
                value[stimulus] += rate * (came_1 - value[stimulus])
                rows.append((person + 1, task, len(rows), stimulus, 2 - chose_1, 2 - came_1))
    return pd.DataFrame(rows, columns=["participant", "task", "order", "u1", "choice", "outcome"])


def choices_of(people, trials, rng):
    """From each person's three parameters, on the unbounded scale."""
    rows = []
    for person, own in enumerate(people):
        (rate, beta, bias), value = map(natural, RANGES, own), np.full(4, 0.5)
        for stimulus in rng.integers(4, size=trials):
            chose_1 = rng.random() < 0.01 + 0.98 * expit(beta * (2 * value[stimulus] - 1) + bias)
            came_1 = rng.random() < 0.1 + 0.8 * stimulus / 3
            value[stimulus] += rate * (came_1 - value[stimulus])
            rows.append((person + 1, len(rows), stimulus, 2 - chose_1, 2 - came_1))
    return pd.DataFrame(rows, columns=["participant", "trial", "u1", "choice", "outcome"])


def rate_by_task(data, *ruled_out, seed=0, out=None):
    with warnings.catch_warnings(action="ignore"):
        return subspace.infer(
            data,
            out,
            "configural",
            ["learning_rate ~ task", *ruled_out],
            study="observed",
            seed=seed,
            changes=QUICK | {"effective_draws": 40, "r_hat": 1.1},
            workers=subspace.Workers(jobs=1),
        )
