"""`infer --model similarity` against NumPyro's NUTS on the same model, with one core each.

    uv run --with numpyro python -m benchmarks.against_numpyro DATA [--draws 1000]

NumPyro is set up to do well: every person's tasks run at once in one compiled scan, in 32 bits,
and parameters are non-centred unless --centred names them. Its compiling is not counted. Our time
is that of the whole command, from reading the data to the predictive curves.
"""

import argparse
import os
import time

os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false"
if hasattr(os, "sched_setaffinity"):  # Threads that wait for each other would count against it.
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import pandas as pd
from arviz_stats.base import array_stats
from numpyro import distributions
from numpyro.infer import NUTS

import subspace

NAMES = ("learning_rate", "width", "inverse_temperature", "bias")
LAPSE, LEVELS = 0.02, 5
TYPICAL_SHARES = np.array([np.log(25) / np.log(500), np.log(10.4) / np.log(40), 4 / 30, 0.5])


def natural(x: jax.Array) -> list[jax.Array]:
    rate, width, beta, bias = jnp.moveaxis(jax.nn.sigmoid(x), -1, 0)
    return [0.002 * 500**rate, 0.25 * 40**width, 30 * beta, 10 * bias - 5]


def arrays(data: subspace.Dataset) -> list[np.ndarray]:
    """Each is (trials, runs), where a run is one person's task."""
    trials = data.trials().sort_values(["participant", "task", "trial"])
    taught = trials["outcome"].where(trials["feedback"] == 1)
    columns = [trials["u1"] - 1, trials["u2"] - 1, taught == 1, taught.notna()]
    columns.append((3 - 2 * trials["choice"]).fillna(0))
    runs = 2 * len(data.participants)
    return [each.to_numpy(np.float32).reshape(runs, -1).T for each in columns]


def model(shown: list[np.ndarray], centred: np.ndarray) -> None:
    u1, u2, outcome, taught, sign = shown
    centre = np.log(TYPICAL_SHARES / (1 - TYPICAL_SHARES))
    mean = numpyro.sample("mean", distributions.Normal(centre, 1.5))
    spread = numpyro.sample("spread", distributions.HalfNormal(np.ones(4)))
    with numpyro.plate("people", u1.shape[1] // 2):
        prior = distributions.Normal(jnp.where(centred, mean, 0), jnp.where(centred, spread, 1))
        own = numpyro.sample("own", prior.to_event(1))
    rate, width, beta, bias = natural(
        jnp.repeat(jnp.where(centred, own, mean + spread * own), 2, 0)
    )
    levels = jnp.arange(LEVELS)[:, None]
    # (trials, levels, runs), worked out before the loop.
    left, right = (jnp.exp(-0.5 * ((levels - u[:, None]) / width) ** 2) for u in (u1, u2))
    is_left, is_right = (np.float32(np.arange(LEVELS)[:, None] == u[:, None]) for u in (u1, u2))

    def learn(value: jax.Array, trial: tuple[jax.Array, ...]) -> tuple[jax.Array, jax.Array]:
        left, right, is_left, is_right, outcome, taught = trial
        here = jnp.clip((value * is_left[:, None] * is_right).sum(axis=(0, 1)), 0, 1)
        return value + taught * rate * (outcome - here) * left[:, None] * right, here

    start = jnp.full((LEVELS, LEVELS, u1.shape[1]), 0.5)
    _, values = jax.lax.scan(learn, start, (left, right, is_left, is_right, outcome, taught))
    chosen = LAPSE / 2 + (1 - LAPSE) * jax.nn.sigmoid(sign * (beta * (2 * values - 1) + bias))
    numpyro.factor("choices", (jnp.log(chosen) * (sign != 0)).sum())


def theirs(
    data: subspace.Dataset, draws: int, centred: list[str]
) -> tuple[np.ndarray, float, float]:
    """(1, draws, 8), and the processor seconds of warming up and of sampling."""
    shown, kernel = arrays(data), NUTS(lambda: model(shown, np.isin(NAMES, centred)))
    warm_up = 300
    state = kernel.init(jax.random.key(0), warm_up, model_args=(), model_kwargs={})
    step = jax.jit(lambda state: kernel.sample(state, (), {})).lower(state).compile()
    kept, times, steps = [], [time.process_time()], 0
    for number in range(1, warm_up + draws + 1):
        state = jax.block_until_ready(step(state))
        if number > warm_up:
            kept.append([*natural(state.z["mean"]), *jnp.exp(state.z["spread"])])
            steps += int(state.num_steps)
        if number in (warm_up, warm_up + draws):
            times.append(time.process_time())
    print(f"NumPyro took {steps / draws:.0f} gradients a draw.")
    return np.array([kept], float), *np.diff(times)


def ours(path: str) -> tuple[np.ndarray, float]:
    began = time.process_time()
    found = subspace.infer(path, model="similarity", workers=subspace.Workers(jobs=1))
    seconds, posterior = time.process_time() - began, found.posterior().posterior
    return np.stack([posterior[name][..., term] for term in (0, 1) for name in NAMES], -1), seconds


def summary(draws: np.ndarray) -> pd.DataFrame:
    rows = [f"{name} {term}" for term in ("mean", "spread") for name in NAMES]
    columns = {"mean": draws.mean(axis=(0, 1)), "sd": draws.std(axis=(0, 1))}
    columns |= {"error": array_stats.mcse(draws, 0, 1), "ess": array_stats.ess(draws, 0, 1)}
    return pd.DataFrame(columns, rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--draws", type=int, default=1000)
    parser.add_argument("--centred", nargs="*", default=["width", "bias"], choices=NAMES)
    given = parser.parse_args()
    draws, warming, sampling = theirs(subspace.read_data(given.data), given.draws, given.centred)
    other, (draws, seconds) = summary(draws), ours(given.data)
    own = summary(draws)
    table = own.add_suffix(" ours").join(other.add_suffix(" NumPyro"))
    table["gap / error"] = (own["mean"] - other["mean"]) / np.hypot(own["error"], other["error"])
    print(table.round(4).to_string())
    rate, worst = own["ess"].min() / seconds, other["ess"].min()
    print(f"Ours: {seconds:.0f} s, and {rate:.1f} effective draws a second on the worst parameter.")
    for counted, time_taken in (("with", warming + sampling), ("without", sampling)):
        print(
            f"NumPyro {counted} its warm-up: {time_taken:.0f} s, and {worst / time_taken:.3f} a "
            f"second. Ours is {rate * time_taken / worst:.0f} times that."
        )
