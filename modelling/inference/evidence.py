"""How well each person's choices are predicted from the group's posterior without them.

    p(choices | the others) = 1 / E[1 / p(choices | group)], over the posterior of the group

Each p(choices | group) is estimated by importance sampling. The chain's own draw of the person is
one of the samples, which makes the reciprocal unbiased.
"""

import numpy as np
import pandas as pd
from scipy.special import gammaln, logsumexp
from threadpoolctl import threadpool_limits

from modelling.comparison import paired_margin
from modelling.inference.chain import log_density
from modelling.inference.choices import Choices
from modelling.inference.guide import TAILS, Guide, log_t
from modelling.inference.hierarchy import Hierarchy
from modelling.inference.model import Model
from modelling.inference.store import Chains
from modelling.workers import Workers, seeded_rng
from study.arrays import Floats

_SAMPLES = 8
_FROM_THE_GROUP = 0.25  # This share of the samples bounds the weights where the guide is poor.
_PIECE = 16


def spaced_draws(chains: Chains, count: int) -> tuple[Floats, Floats]:
    """Groups and latent values from all along every chain."""
    shape = chains.groups.shape[:2]
    picked = np.unravel_index(np.linspace(0, shape[0] * shape[1] - 1, count).astype(int), shape)
    return chains.groups[picked], chains.latents[picked].astype(float)


def left_out_evidence(
    model: Model, chains: Chains, draws: int, seed: int, workers: Workers
) -> pd.DataFrame:
    """A row a person: the log evidence, its Monte Carlo error, and how many draws carry it."""
    groups, latents = spaced_draws(chains, draws)
    pieces = [
        (model.choices, model.hierarchy, chains.guide, groups[own], latents[own], rng)
        for start in range(0, draws, _PIECE)
        for own, rng in [(slice(start, start + _PIECE), seeded_rng(seed, "evidence", start))]
    ]
    logs = np.vstack(list(workers.map(f"Weighing {model.name}", _given_groups, pieces)))
    weights = np.exp(-logs - logsumexp(-logs, axis=0))
    effective = 1 / (weights**2).sum(axis=0)
    people = model.choices.people
    return pd.DataFrame(
        {
            "participant": [person.id for person in people],
            "n_trials": [int(np.isfinite(person.trials.choice).sum()) for person in people],
            "log_evidence": np.log(draws) - logsumexp(-logs, axis=0),
            "mc_error": np.sqrt(np.maximum(1 / effective - 1 / draws, 0)),
            "effective_draws": effective,
        }
    )


@threadpool_limits.wrap(limits=1)
def _given_groups(
    choices: Choices,
    hierarchy: Hierarchy,
    guide: Guide,
    groups: Floats,
    latents: Floats,
    rng: np.random.Generator,
) -> Floats:
    """(draws, people): estimates of log p(choices | group)."""
    people, size = latents.shape[1:]
    constant = gammaln((TAILS + size) / 2) - gammaln(TAILS / 2) - size / 2 * np.log(TAILS * np.pi)
    found = []
    for group, latent in zip(groups, latents, strict=True):
        means, variances = hierarchy.moments(group)
        frame, ratios = guide.people(means, variances), []
        for _ in range(_SAMPLES):
            prior = log_density(latent, means, variances)
            guided = log_t(frame.whiten(latent)) + constant - frame.log_stretch
            offered = np.logaddexp(
                prior + np.log(_FROM_THE_GROUP), guided + np.log1p(-_FROM_THE_GROUP)
            )
            ratios.append(choices.log_likelihoods(latent @ hierarchy.rotation) + prior - offered)
            white = rng.standard_normal((people, size))
            latent = np.where(
                rng.random((people, 1)) < _FROM_THE_GROUP,
                means + np.sqrt(variances) * white,
                frame.colour(white * np.sqrt(TAILS / rng.chisquare(TAILS, (people, 1)))),
            )
        found.append(logsumexp(ratios, axis=0) - np.log(_SAMPLES))
    return np.array(found)


def compare_evidence(evidence: pd.DataFrame) -> pd.DataFrame:
    """One row a model, best first, with its paired difference from the best in nats a choice."""
    nats = evidence.assign(nats=-evidence["log_evidence"] / evidence["n_trials"])
    nats = nats.pivot(index="participant", columns="model", values="nats")
    order, rows = nats.mean().sort_values(kind="stable").index, []
    for model in order:
        own, behind = evidence[evidence["model"] == model], nats[model] - nats[order[0]]
        margin = paired_margin(behind) if model != order[0] else np.nan
        rows.append(
            {"model": model, "participants": len(own), "log_evidence": own["log_evidence"].sum()}
            | {"nats": nats[model].mean(), "behind_best": behind.mean()}
            | {"ci_low": behind.mean() - margin, "ci_high": behind.mean() + margin}
            | {"mc_error": np.linalg.norm(own["mc_error"] / own["n_trials"]) / len(own)}
        )
    return pd.DataFrame(rows)
