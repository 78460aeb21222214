"""How often resampled studies of each size find an effect, and what that effect is."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy

from analysis.stats.contrasts import Contrast, Difference
from analysis.stats.statistic import NAN, Unavailable
from modelling.workers import seeded_rng
from study.errors import InputError, pick

ANY_ACCURACY = "accuracy"  # A smallest effect under this name is of every difference in accuracy.
_SCORES_AT_ONCE = 400_000


class HumanEffect(NamedTuple):
    human_effect: float = NAN
    human_ci_low: float = NAN
    human_ci_high: float = NAN
    human_scale: float = NAN
    human_text: str = ""

    @classmethod
    def of(cls, contrast: Contrast) -> "HumanEffect":
        low, high = NAN, NAN
        with suppress(Unavailable):
            low, high = contrast.interval()
        return cls(contrast.effect, low, high, contrast.scale, contrast.described())


class Plan(NamedTuple):
    """What a paradigm gives for a power analysis."""

    contrasts: Sequence[Contrast]  # with the design's own first
    basis: str  # a paragraph on whom the studies are drawn from
    source: str  # of the effects, in a word or two
    humans: Mapping[str, HumanEffect] = {}  # by contrast, where it is known
    whose: str = ""  # those are


def power_table(
    plan: Plan,
    sizes: Sequence[int],
    replications: int,
    seed: int,
    alpha: float,
    smallest: Mapping[str, float],
) -> pd.DataFrame:
    known, rows = [ANY_ACCURACY, *(contrast.id for contrast in plan.contrasts)], []
    smallest = {pick(name, known, "--smallest-effect"): x for name, x in smallest.items()}
    for contrast in plan.contrasts:
        human, source = plan.humans.get(contrast.id, HumanEffect()), plan.source
        if wanted := smallest.get(contrast.id, smallest.get(contrast.unit)):
            contrast, source = _at_smallest(contrast, wanted, human), "smallest of interest"
        standard = contrast.effect / (contrast.scale or NAN)
        theirs = human.human_effect / (human.human_scale or NAN)
        about = {"title": contrast.title, "alpha": alpha, "effect": contrast.effect}
        about |= {"standardised_effect": standard, "effect_text": contrast.described()}
        about |= {"effect_source": source, **human._asdict(), "human_standardised_effect": theirs}
        del about["human_scale"]
        cases = [contrast, contrast.with_effect(0)]
        if np.isfinite(theirs) and contrast.scale and not np.isclose(theirs, standard):
            cases.append(contrast.with_effect(theirs * contrast.scale))
        for size in sizes:
            rng = seeded_rng(seed, "power", contrast.id, size)
            hits, false, *as_people = _significant(cases, size, replications, alpha, rng)
            at_theirs = as_people[0] if as_people else hits if np.isclose(theirs, standard) else NAN
            rows.append(
                {"test": contrast.id, "participants": size, "replications": replications}
                | _rate(hits, replications, "power", "ci")
                | _rate(false, replications, "false_positive_rate", "false_positive_ci")
                | about
                | {"power_at_human_effect": at_theirs / replications}
            )
    return pd.DataFrame(rows)


def _at_smallest(contrast: Contrast, size: float, human: HumanEffect) -> Contrast:
    """A model's people are more alike than real ones, so real ones' spread is used if known."""
    if isinstance(contrast, Difference):
        if contrast.unit == ANY_ACCURACY and size >= 1:
            raise InputError(f"--smallest-effect {size:g}: accuracy is a share. Write 5% as 0.05.")
        contrast = contrast.with_scale(human.human_scale) if human.human_scale > 0 else contrast
    return contrast.with_effect(size if contrast.predicted or contrast.effect >= 0 else -size)


def _rate(hits: int, tries: int, name: str, prefix: str) -> dict[str, float]:
    low, high = scipy.stats.binomtest(hits, tries).proportion_ci(method="wilson")
    return {name: hits / tries, f"{prefix}_low": low, f"{prefix}_high": high}


def _significant(
    cases: Sequence[Contrast], size: int, replications: int, alpha: float, rng: np.random.Generator
) -> list[int]:
    """For each version of one contrast. The second has no effect, so either direction counts."""
    strata, hits = cases[0].strata, [0] * len(cases)
    ends = np.cumsum([0, *(cases[0].weights[own].sum() for own in strata)]) * size
    counts, step = np.diff(np.rint(ends + 1e-9)).astype(int), max(1, _SCORES_AT_ONCE // size)
    for start in range(0, replications, step):
        studies = min(step, replications - start)
        drawn = np.hstack(
            [rng.choice(own, (studies, n)) for own, n in zip(strata, counts, strict=True)]
        )
        for number, case in enumerate(cases):
            with np.errstate(all="ignore"):  # Scores that do not vary give no result.
                found, p = case.tested(case.scores[drawn])
            rightly = found > 0 if case.predicted or case.effect >= 0 else found < 0
            hits[number] += int(((p < alpha) & (rightly | (number == 1))).sum())
    return hits
