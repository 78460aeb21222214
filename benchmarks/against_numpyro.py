"""`infer` against NumPyro's NUTS on the same model, in processor seconds on one core each.

    uv run --with numpyro python -m benchmarks.against_numpyro DATA --out FOLDER [--model NAME]

`similarity` takes the 80, and `q-learning+diffusion` takes Miletić's 55. Both samplers' warm-up is
counted, and neither's compiling. Ours is timed twice: its warm-up and sampling, which is all that
NumPyro does, and the whole command, which also reads the data and gives the evidence and the
predictive curves. NumPyro's runs are kept in --out, so that a benchmark that was cut short goes on.
"""

import argparse
import os
import time
from functools import partial
from pathlib import Path

os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false"
if hasattr(os, "sched_setaffinity"):  # Threads that wait for each other would count against it.
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

import jax
import numpy as np
import pandas as pd
from arviz_stats.base import array_stats
from numpyro.infer import NUTS, init_to_median

import subspace
from benchmarks.numpyro_models import RIVALS, density_of_hssm, diffusion, hierarchy, natural
from modelling.learners import find_learner


def theirs(given: argparse.Namespace, seed: int) -> dict[str, np.ndarray]:
    """The draws, as (1, draws, terms), and the seconds of warming up and of sampling."""
    rival, parameters = RIVALS[given.model], find_learner(given.model).all_parameters
    centred = rival.centred if given.centred is None else given.centred
    name = "-".join(map(str, (given.model, seed, given.warm_up, given.draws, given.hssm, *centred)))
    if (file := given.out / f"{name}.npz").exists():
        return dict(np.load(file))
    data = subspace.read_data(given.data, rival.study)
    scored = diffusion(data, density_of_hssm()) if given.hssm else rival.log_likelihood(data)
    shown = given.model, len(data.participants), centred, scored
    kernel = NUTS(partial(hierarchy, *shown), init_strategy=init_to_median)
    state = kernel.init(jax.random.key(seed), given.warm_up, model_args=(), model_kwargs={})
    step = jax.jit(lambda state: kernel.sample(state, (), {})).lower(state).compile()
    kept, times, steps = [], [time.process_time()], 0
    for number in range(1, given.warm_up + given.draws + 1):
        state = jax.block_until_ready(step(state))
        if number > given.warm_up:
            kept.append([state.z["mean"], state.z["spread"]])
            steps += int(state.num_steps)
        if number in (given.warm_up, given.warm_up + given.draws):
            times.append(time.process_time())
    each = 1000 * (times[2] - times[1]) / steps
    print(
        f"NumPyro took {steps / given.draws:.0f} gradients a draw, of {each:.2f} ms each.",
        flush=True,
    )
    means, log_spreads = np.array(kept, float).transpose(1, 2, 0)
    draws = np.array([*map(natural, parameters, means), *np.exp(log_spreads)], float).T[None]
    given.out.mkdir(parents=True, exist_ok=True)
    np.savez(file, draws=draws, seconds=np.diff(times))
    return dict(np.load(file))


def ours(given: argparse.Namespace, seed: int) -> tuple[np.ndarray, float, float]:
    """The draws, and the seconds of the sampler and of the whole command."""
    options = {"study": RIVALS[given.model].study, "changes": given.set, "seed": seed}
    began, times = time.process_time(), []

    def note(label: str, *_: int) -> None:
        if label.startswith(("Warming up", "Sampling")) and "without" not in label:
            times.append(time.process_time())

    workers = subspace.Workers(1, progress=note)
    found = subspace.infer(given.data, None, given.model, workers=workers, **options)
    seconds, posterior = time.process_time() - began, found.posterior().posterior
    names = found.group["parameter"].unique()
    draws = np.stack([posterior[name][..., term] for term in (0, 1) for name in names], -1)
    return draws, times[-1] - times[0], seconds


def summary(model: str, draws: np.ndarray) -> pd.DataFrame:
    names = [p.name for p in find_learner(model).all_parameters]
    rows = [f"{name} {term}" for term in ("mean", "spread") for name in names]
    columns = {"mean": draws.mean(axis=(0, 1)), "sd": draws.std(axis=(0, 1))}
    columns |= {"error": array_stats.mcse(draws, 0, 1), "ess": array_stats.ess(draws, 0, 1)}
    return pd.DataFrame(columns, rows)


def compared(given: argparse.Namespace, seed: int) -> dict[str, float]:
    rival, (draws, seconds, in_all) = theirs(given, seed), ours(given, seed)
    own, other = summary(given.model, draws), summary(given.model, rival["draws"])
    table = own.add_suffix(" ours").join(other.add_suffix(" NumPyro"))
    table["gap / error"] = (own["mean"] - other["mean"]) / np.hypot(own["error"], other["error"])
    print(f"Seed {seed}\n{table.round(4).to_string()}", flush=True)
    rate, worst = own["ess"].min() / seconds, other["ess"].min()
    return {
        "our seconds": seconds,
        "whole command": in_all,
        "our draws": own["ess"].min(),
        "its seconds": rival["seconds"].sum(),
        "its draws": worst,
        "ratio": rate * rival["seconds"].sum() / worst,
        "of the whole command": rate * seconds / in_all * rival["seconds"].sum() / worst,
        "without its warm-up": rate * rival["seconds"][1] / worst,
        "worst gap": table["gap / error"].abs().max(),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--model", default="similarity", choices=RIVALS)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--warm-up", type=int, default=300)
    parser.add_argument("--draws", type=int, default=1000)
    parser.add_argument("--centred", nargs="*", help="the rest of NumPyro's are non-centred")
    parser.add_argument("--hssm", action="store_true", help="use HSSM's density (--with hssm)")
    parser.add_argument("--set", action="append", default=[], help="a change to our settings")
    given = parser.parse_args()
    ours(given, given.seeds[0])  # This compiles, and is not counted.
    found = pd.DataFrame([compared(given, seed) for seed in given.seeds], given.seeds)
    found.loc["median"] = found.median()
    print(f"Effective draws are of the worst group parameter.\n{found.round(1).to_string()}")
