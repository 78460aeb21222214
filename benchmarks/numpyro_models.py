"""Two of `infer`'s models, written to do well in NumPyro.

Each is in 32 bits, with one short compiled scan over every independent run of trials at once, and
with all that depends on the data alone worked out before.
"""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
from numpyro import distributions

import subspace
from modelling.learners import find_learner

LAPSE, LEVELS, CONTAMINANT_MEAN = 0.02, 5, 2.0
LogLikelihood = Callable[..., jax.Array]  # of everyone, from each parameter's value for each person


def similarity(data: subspace.Dataset) -> LogLikelihood:
    """A run is one person's task."""
    trials = data.trials().sort_values(["participant", "task", "trial"])
    seen = trials["outcome"].where(trials["feedback"] == 1)
    columns = [trials["u1"] - 1, trials["u2"] - 1, seen == 1, seen.notna()]
    columns.append((3 - 2 * trials["choice"]).fillna(0))
    runs = 2 * len(data.participants)
    u1, u2, outcome, taught, sign = (x.to_numpy(np.float32).reshape(runs, -1).T for x in columns)
    levels = np.arange(LEVELS)[:, None]
    is_left, is_right = (np.float32(levels == u[:, None]) for u in (u1, u2))

    def log_likelihood(*parameters: jax.Array) -> jax.Array:
        rate, width, beta, bias = (jnp.repeat(each, 2) for each in parameters)
        left, right = (jnp.exp(-0.5 * ((levels - u[:, None]) / width) ** 2) for u in (u1, u2))

        def learn(value: jax.Array, trial: tuple[jax.Array, ...]) -> tuple[jax.Array, jax.Array]:
            left, right, is_left, is_right, outcome, taught = trial
            here = jnp.clip((value * is_left[:, None] * is_right).sum(axis=(0, 1)), 0, 1)
            return value + taught * rate * (outcome - here) * left[:, None] * right, here

        start = jnp.full((LEVELS, LEVELS, runs), 0.5)
        _, values = jax.lax.scan(learn, start, (left, right, is_left, is_right, outcome, taught))
        chosen = LAPSE / 2 + (1 - LAPSE) * jax.nn.sigmoid(sign * (beta * (2 * values - 1) + bias))
        return (jnp.log(chosen) * (sign != 0)).sum()

    return log_likelihood


def bandit_runs(data: subspace.Dataset) -> tuple[np.ndarray, list[np.ndarray]]:
    """A run is one person's answers to one pair of items. Its owner, and (trials, runs) arrays."""
    trials = data.trials().dropna(subset="choice")
    runs = trials.groupby(["participant", trials[["item1", "item2"]].min(axis=1)], sort=False)
    place = runs.cumcount().to_numpy(), runs.ngroup().to_numpy()
    owner = np.zeros(runs.ngroups, int)
    owner[place[1]] = trials["participant"].factorize()[0]
    upper = trials["choice"] == 1
    took_first = upper == (trials["item1"] < trials["item2"])
    paid = (trials["reward"] / trials["reward"].max()).fillna(-1)
    tables = []
    for column in (took_first, ~took_first, paid, upper, trials["rt"]):
        tables.append(table := np.zeros((place[0].max() + 1, runs.ngroups), np.float32))
        table[place] = column
    return owner, tables


def wiener(
    time: jax.Array, drift: jax.Array, boundary: jax.Array, distance: jax.Array
) -> jax.Array:
    """The density, from as few terms of either series as 32 bits need: three, or else two."""
    t = jnp.maximum(time, 1e-4)
    u = t / boundary**2
    early = sum((w := distance + 2 * k) * jnp.exp(-w * w / (2 * u)) for k in (-1, 0, 1))
    early *= jax.lax.rsqrt(2 * np.pi * u) / u
    mode = jnp.exp(-(np.pi**2) / 2 * u)
    late = np.pi * mode * (jnp.sin(np.pi * distance) + 2 * mode**3 * jnp.sin(2 * np.pi * distance))
    scale = jnp.exp(drift * (boundary * distance - drift * t / 2)) / boundary**2
    return jnp.where(time > 1e-4, jnp.where(u < 0.35, early, late) * scale, 0)


def density_of_hssm() -> Callable[..., jax.Array]:
    """HSSM's analytic density, as it hands it to NumPyro, and with 7 terms in place of its 20."""
    import hssm
    import pytensor.tensor as pt
    from hssm.likelihoods.analytical import logp_ddm
    from pymc.sampling.jax import get_jaxified_graph

    hssm.set_floatX("float32")
    inputs = time, drift, boundary, distance = [pt.vector() for _ in range(4)]
    at_the_lower_bound = pt.stack([time, -pt.ones_like(time)], axis=1)
    logs = logp_ddm(at_the_lower_bound, -drift, boundary / 2, distance, 0.0, 1e-6, 7)
    compiled = get_jaxified_graph(inputs, [logs])

    def density(time: jax.Array, *others: jax.Array) -> jax.Array:
        given = jnp.broadcast_arrays(jnp.maximum(time, 1e-4), *others)
        return jnp.exp(compiled(*(each.ravel() for each in given))[0]).reshape(time.shape)

    return density


def diffusion(data: subspace.Dataset, density: Callable[..., jax.Array] = wiener) -> LogLikelihood:
    owner, (first, second, paid, upper, rt) = bandit_runs(data)
    stray = LAPSE * CONTAMINANT_MEAN**2 / (CONTAMINANT_MEAN + rt) ** 3
    took = np.stack([first, second], axis=1) * (paid >= 0)[:, None]

    def log_likelihood(*parameters: jax.Array) -> jax.Array:
        rate, scale, boundary, start, non_decision = (each[owner] for each in parameters)

        def learn(value: jax.Array, trial: tuple[jax.Array, ...]) -> tuple[jax.Array, jax.Array]:
            return value + trial[0] * rate * (trial[1] - value), value[0] - value[1]

        _, lead = jax.lax.scan(learn, jnp.full((2, len(owner)), 0.5), (took, paid))
        drift, distance = scale * lead * (first - second), upper + (1 - 2 * upper) * start
        found = density(rt - non_decision, drift, boundary, distance)
        return (jnp.log((1 - LAPSE) * found + stray) * (first + second)).sum()

    return log_likelihood


class Rival(NamedTuple):
    log_likelihood: Callable[[subspace.Dataset], LogLikelihood]
    study: str | None
    centred: tuple[str, ...]  # the parameters that people's own trials pin down


RIVALS = {
    "similarity": Rival(similarity, None, ("width", "bias")),
    "q-learning+diffusion": Rival(
        diffusion, "observed", ("learning_rate", "drift_scale", "boundary", "start", "non_decision")
    ),
}


def natural(p: subspace.Parameter, x: jax.Array) -> jax.Array:
    share = jax.nn.sigmoid(x)
    return p.low * (p.high / p.low) ** share if p.log else p.low + (p.high - p.low) * share


def hierarchy(name: str, people: int, centred: list[str], log_likelihood: LogLikelihood) -> None:
    """With `infer`'s default priors."""
    parameters = find_learner(name).all_parameters
    shares = np.array([p.to_unit(p.typical) for p in parameters])
    is_centred = np.array([p.name in centred for p in parameters])
    mean = numpyro.sample("mean", distributions.Normal(np.log(shares / (1 - shares)), 1.5))
    spread = numpyro.sample("spread", distributions.HalfNormal(np.ones(len(shares))))
    with numpyro.plate("people", people):
        prior = distributions.Normal(
            jnp.where(is_centred, mean, 0), jnp.where(is_centred, spread, 1)
        )
        own = numpyro.sample("own", prior.to_event(1))
    own = jnp.where(is_centred, own, mean + spread * own)
    numpyro.factor("trials", log_likelihood(*map(natural, parameters, own.T)))
