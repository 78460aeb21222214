"""How well each person's choices are predicted from the group's posterior without them.

    p(choices | the others) = 1 / E[1 / p(choices | group)], over the posterior of the group

That fails for someone who moves the group a long way, which Pareto's k of the weights shows. The
group is then sampled again without them, and their evidence is the ratio of the two posteriors'
normalising constants, by bridge sampling. An outlier needs a group that the others make far too
rare to be drawn, so the bridge goes through posteriors in which their likelihood counts in part.
"""

import math
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats
from scipy.optimize import brentq
from scipy.special import expit, logsumexp

from modelling.comparison import behind_best
from modelling.inference.chains import Chains
from modelling.inference.diagnostics import effective_draws, has_converged, split
from modelling.inference.marginal import Groups, OnePerson, given_groups
from modelling.inference.model import Model
from modelling.inference.sampling import mixing_of, sample
from modelling.inference.settings import Run
from modelling.workers import seeded_rng
from study.arrays import Floats

_DOUBTFUL_K, _FAILED_K = 0.5, 0.7  # Over the first, more draws are weighed to be sure of k.
_LEAST_SHARE = 0.1  # of the draws that must carry the weight, since k can miss a tail not yet drawn
_LEAST_OVERLAP = 0.15  # of two posteriors that are bridged. It is ½ if they are the same.
_MOST_REFITS = 8  # for one person
_FAR = 1e7  # nats, which is more than anyone's choices can cost


class Estimate(NamedTuple):
    log_evidence: float
    mc_error: float
    effective_draws: float
    pareto_k: float
    refits: int = 0
    reliable: bool = True


def left_out_evidence(model: Model, chains: Chains, run: Run) -> tuple[pd.DataFrame, Floats]:
    """A row a person, and log p(choices | group) as (chains, some draws, people)."""
    people, settings = model.likelihood.people, run.settings
    converged = has_converged(mixing_of(model, chains), settings)

    def weighed(label: str, everyone: list[int], draws: int) -> list[Floats]:
        given, label = Groups.of(model, chains, draws), f"{label} {model.name}"
        pieces = [
            (OnePerson.of(model, who, given, chains.guide), (1.0,), rng)
            for who in everyone
            for rng in [seeded_rng(run.seed, "evidence", who, draws)]
        ]
        threads = bool(model.likelihood.lanes)
        return [own[0] for own in run.workers.map(label, given_groups, pieces, threads=threads)]

    logs = weighed("Weighing", list(range(len(people))), settings.evidence_draws)
    found = [_reweighted(own) for own in logs]
    if doubtful := [who for who, own in enumerate(logs) if _fails(found[who], own, _DOUBTFUL_K)]:
        again = weighed("Checking", doubtful, settings.checking_draws)
        for who, own in zip(doubtful, again, strict=True):
            found[who] = _reweighted(own)
            if converged and _fails(found[who], own, _FAILED_K):
                found[who] = _Bridge(model, who, run, {1.0: chains}).estimate(found[who].pareto_k)
    table = pd.DataFrame(found)
    table["reliable"] &= converged
    table.insert(0, "participant", [person.id for person in people])
    table.insert(1, "n_trials", [int(p.trials.answered.sum()) for p in people])
    return table, np.stack(logs, axis=-1)


def _reweighted(logs: Floats) -> Estimate:
    weights = np.exp(-logs - logsumexp(-logs))
    with np.errstate(all="ignore"):
        k = float(array_stats.pareto_khat(weights, r_eff=1, tail="right"))
    evidence = np.log(logs.size) - logsumexp(-logs)
    return Estimate(evidence, _relative_error(weights), 1 / (weights**2).sum(), k)


def _fails(found: Estimate, logs: Floats, most_k: float) -> bool:
    return not (found.pareto_k <= most_k and found.effective_draws >= _LEAST_SHARE * logs.size)


def _relative_error(draws: Floats) -> float:
    """Of the mean of (chains, draws), which is the error of its log."""
    effective = min(effective_draws(split(draws[None] / draws.mean()))[0], draws.size)
    return float(draws.std() / draws.mean() / np.sqrt(effective))


@dataclass
class _Bridge:
    """From the posterior without one person to that with them, by powers of their likelihood."""

    model: Model
    who: int
    run: Run
    chains: dict[float, Chains]  # by power
    faults: list[bool] = field(default_factory=list)

    def estimate(self, pareto_k: float) -> Estimate:
        logs, errors = np.transpose(self._spans(0.0, 1.0))
        # Neighbouring spans share their draws, so their errors may add up.
        refits, reliable = len(self.chains) - 1, not any(self.faults)
        return Estimate(logs.sum(), errors.sum(), np.nan, pareto_k, refits, reliable)

    def _spans(self, low: float, high: float) -> list[tuple[float, float]]:
        """The log ratio across each, by Bennett's equation, and its error."""
        below, above = (self._gains(power, low, high) for power in (low, high))
        log = brentq(lambda x: expit(below - x).mean() - expit(x - above).mean(), -_FAR, _FAR)
        shares = expit(below - log), expit(log - above)
        if shares[0].mean() < _LEAST_OVERLAP and len(self.chains) <= _MOST_REFITS:
            middle = np.sqrt(low * high) if low else high / 8
            return self._spans(low, middle) + self._spans(middle, high)
        self.faults.append(shares[0].mean() < _LEAST_OVERLAP / 4)
        return [(log, math.hypot(*map(_relative_error, shares)))]

    def _gains(self, power: float, low: float, high: float) -> Floats:
        """How much likelier each draw at this power is under the higher than under the lower."""
        guide, draws = self._sampled(high).guide, self.run.settings.checking_draws
        given = Groups.of(self.model, self._sampled(power), draws)
        one = OnePerson.of(self.model, self.who, given, guide)
        rng = seeded_rng(self.run.seed, "bridge", self.who, power, low, high)
        return np.diff(given_groups(one, (low, high), rng), axis=0)[0]

    def _sampled(self, power: float) -> Chains:
        if power not in self.chains:
            people, settings = list(self.model.likelihood.people), self.run.settings.for_a_refit
            people[self.who] = people[self.who]._replace(power=power)
            model = self.model._replace(likelihood=replace(self.model.likelihood, people=people))
            label = f"{model.name} without {people[self.who].id}"
            run = self.run._replace(settings=settings)
            self.chains[power] = sample(model, run, label, like=self.chains[1.0])
            self.faults.append(not has_converged(mixing_of(model, self.chains[power]), settings))
        return self.chains[power]


def compare_evidence(evidence: pd.DataFrame) -> pd.DataFrame:
    """One row a model, best first, with its paired difference from the best in nats a choice."""
    nats = evidence.assign(nats=-evidence["log_evidence"] / evidence["n_trials"])
    nats = nats.pivot(index="participant", columns="model", values="nats")
    nats = nats[nats.mean().sort_values(kind="stable").index]
    behind, margin = behind_best(nats)
    own = evidence.assign(error=evidence["mc_error"] / evidence["n_trials"]).groupby("model")
    columns = {
        "participants": own.size(),
        "log_evidence": own["log_evidence"].sum(),
        "nats": nats.mean(),
        "behind_best": behind,
        "ci_low": behind - margin,
        "ci_high": behind + margin,
        "mc_error": own["error"].apply(np.linalg.norm) / own.size(),
        "reliable": own["reliable"].all(),
    }
    return pd.DataFrame(columns, nats.columns).reset_index()
