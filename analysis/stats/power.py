"""How often resampled studies of each size find an effect, and what that effect is."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy

from analysis.stats.contrasts import Contrast, Difference
from analysis.stats.simple import wilson
from analysis.stats.statistic import NAN, Unavailable
from modelling.workers import seeded_rng
from study.errors import InputError, pick

ANY_ACCURACY = "accuracy"  # A smallest effect under this name is of every difference in accuracy.
ANY_DIFFERENCE = "d"  # One under this is of every difference, in standard deviations.
SMALLEST, PUBLISHED, UNKNOWN = "smallest of interest", "published", "not known"
THESE_DATA = "these data"
NORMAL = "Studies are drawn from normal scores."
WANTED = 0.8  # power
_SCORES_AT_ONCE = 400_000
_NORMAL_POOL = 20_000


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
    # Of the effects, in a word or two. Empty if the user chose neither data nor a model: the
    # contrasts then give only the design, and no effect is taken from their scores.
    source: str
    humans: Mapping[str, HumanEffect] = {}  # by contrast, where it is known
    whose: str = ""  # those are
    spreads: Mapping[str, float] = {}  # people's in a like score, where their effect is unknown
    primary: Sequence[str] = ()  # the ids that the lab named


def power_table(
    plan: Plan,
    sizes: Sequence[int],
    replications: int,
    seed: int,
    alpha: float,
    smallest: Mapping[str, float],
) -> pd.DataFrame:
    known, rows = [ANY_ACCURACY, ANY_DIFFERENCE, *(each.id for each in plan.contrasts)], []
    smallest = {pick(name, known, "--smallest-effect"): x for name, x in smallest.items()}
    for given in plan.contrasts:
        human = plan.humans.get(given.id, HumanEffect())
        contrast, source = _assumed(plan, given, human, smallest, seed)
        effect = NAN if source == UNKNOWN else contrast.effect
        standard, scale = effect / (contrast.scale or NAN), human.human_scale or NAN
        texts = {UNKNOWN: UNKNOWN, PUBLISHED: human.human_text}
        about = {"title": contrast.title, "alpha": alpha, "effect": effect}
        about |= {"standardised_effect": standard, "standardised_as": _standard_name(contrast)}
        about |= {"effect_text": texts.get(source, contrast.described()), "effect_source": source}
        about |= human._asdict() | {"human_standardised_effect": human.human_effect / scale}
        del about["human_scale"]
        way, their_way = (
            -1 if each < 0 and not contrast.predicted else 1
            for each in (effect, human.human_effect)
        )
        as_people = {
            name: contrast.with_effect(theirs / scale * contrast.scale)
            for name, theirs in zip(human._fields[:3], human[:3], strict=True)
            if np.isfinite(theirs / scale) and contrast.scale
        }
        for size in sizes:
            count = partial(_significant, size, replications, alpha, seed)
            hits = None if source == UNKNOWN else count(contrast, way)
            least = _detectable(contrast, count, size, replications, alpha) if hits is None else NAN
            row = {"test": contrast.id, "participants": size, "replications": replications}
            row |= _rate(hits, replications, "power", "ci")
            false = count(contrast.with_effect(0), 0)
            row |= _rate(false, replications, "false_positive_rate", "false_positive_ci")
            row |= about | {"detectable_effect": least}
            for name in human._fields[:3]:
                if name == "human_effect" and source in (PUBLISHED, THESE_DATA):
                    row[f"power_at_{name}"] = row["power"]
                else:
                    found = count(as_people[name], their_way) if name in as_people else NAN
                    row[f"power_at_{name}"] = found / replications
            rows.append(row)
    return pd.DataFrame(rows)


def _assumed(
    plan: Plan, contrast: Contrast, human: HumanEffect, smallest: Mapping[str, float], seed: int
) -> tuple[Contrast, str]:
    """The scores to draw studies from, and where their effect comes from."""
    wanted, spread = smallest.get(contrast.id, smallest.get(contrast.unit)), human.human_scale
    if contrast.made_up:
        plan = plan._replace(source="")
    if not plan.source:
        if contrast.id in plan.spreads and np.isnan(spread):
            spread = max(plan.spreads[contrast.id], contrast.scale)  # Short tasks are noisier.
        contrast = _normal(contrast, seeded_rng(seed, "normal scores", contrast.id))
    if isinstance(contrast, Difference):
        if wanted and contrast.unit == ANY_ACCURACY and wanted >= 1:
            raise InputError(
                f"--smallest-effect {wanted:g}: accuracy is a share. Write 5% as 0.05."
            )
        if wanted and not (plan.source or spread > 0):
            raise InputError(
                f"The power for {wanted:g} in {contrast.unit} depends on how much people differ, "
                "which is not known for this design. Give the effect in standard deviations, as "
                "--smallest-effect d=0.5, or give --data from a pilot."
            )
        if spread > 0 and (wanted or ANY_DIFFERENCE in smallest or not plan.source):
            contrast = contrast.with_scale(spread)
        elif not plan.source:
            contrast = replace(contrast, unit="SDs")
        wanted = wanted or smallest.get(ANY_DIFFERENCE, 0) * contrast.scale
    if wanted:
        downwards = plan.source and contrast.effect < 0 and not contrast.predicted
        return contrast.with_effect(-wanted if downwards else wanted), SMALLEST
    if plan.source:
        return contrast, plan.source
    if human.human_text:
        return contrast.with_effect(human.human_effect), PUBLISHED
    return contrast, UNKNOWN


def _normal(contrast: Contrast, rng: np.random.Generator) -> Contrast:
    """The same design, with many more people, whose scores are normal with an SD of 1."""
    people = np.tile(np.arange(len(contrast.scores)), -(-_NORMAL_POOL // len(contrast.scores)))
    scores = contrast.scores[people] * 0 + rng.normal(size=(len(people), contrast.scores.shape[1]))
    cells = None if contrast.cells is None else contrast.cells[people]
    found = replace(contrast, scores=scores, cells=cells)
    return found.with_scale(1).with_effect(0) if isinstance(found, Difference) else found


def _standard_name(contrast: Contrast) -> str:
    if not isinstance(contrast, Difference):
        return "z" if contrast.scores.shape[1] == 2 else "q"
    return "dz" if contrast.is_paired else "d"


def _detectable(
    contrast: Contrast, count: Callable[[Contrast, int], int], size: int, tries: int, alpha: float
) -> float:
    """The standardised effect that has the wanted power, if there is one.

    Each guess is scaled as it would be for a z test, and tried on the same studies.
    """
    bar, effect = scipy.special.ndtri(1 - alpha / 2), 4 / np.sqrt(size)
    for attempt in range(30):
        power = count(contrast.with_effect(effect * contrast.scale), 1) / tries
        if abs(power - WANTED) <= max(0.003, 1 / tries):
            return effect
        wanted, reached = bar + scipy.special.ndtri([WANTED, np.clip(power, 0.3, 0.99)])
        effect *= (wanted / reached) ** 0.85**attempt  # Ever shorter steps cannot cycle.
    return NAN


def _rate(hits: int | None, tries: int, name: str, prefix: str) -> dict[str, float]:
    rate, low, high = (NAN, NAN, NAN) if hits is None else (hits / tries, *wilson(hits, tries))
    return {name: rate, f"{prefix}_low": low, f"{prefix}_high": high}


def _significant(
    size: int, replications: int, alpha: float, seed: int, contrast: Contrast, way: int
) -> int:
    """How many studies find an effect with the sign of `way`, or with either if that is 0."""
    rng, strata, hits = seeded_rng(seed, "power", contrast.id, size), contrast.strata, 0
    ends = np.cumsum([0, *(contrast.weights[own].sum() for own in strata)]) * size
    counts = np.diff(np.rint(ends + 1e-9)).astype(int)
    step = max(1, _SCORES_AT_ONCE // size // -(-contrast.scores.shape[1] // 12))
    for start in range(0, replications, step):
        studies = min(step, replications - start)
        drawn = np.hstack(
            [rng.choice(own, (studies, n)) for own, n in zip(strata, counts, strict=True)]
        )
        with np.errstate(all="ignore"):  # Scores that do not vary give no result.
            found, p = contrast.tested(contrast.scores[drawn])
        hits += int(((p < alpha) & (found * way >= 0)).sum())
    return hits
