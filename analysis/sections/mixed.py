"""A mixed model of single trials, in words."""

from collections.abc import Sequence
from functools import partial
from itertools import combinations

import pandas as pd

from analysis.page.blocks import Finding, Heading, Section
from analysis.sections.write_up import listed
from analysis.stats.mixed import Term, mixed_logistic, term_name
from analysis.stats.statistic import Statistic, Unavailable, number

TITLE = "Mixed model of single trials"
PROGRESS = "progress"
_METHOD = (
    "Whether each choice was right was also modelled by mixed-effects logistic regression (Laplace "
    "approximation, Wald tests), with correlated random intercepts and slopes by participant. Each "
    "contrast is averaged over the levels of the other factors."
)


def levels(values: pd.Series, order: Sequence[object]) -> pd.Series:
    """The first in `order` is the one that the others are set against."""
    used = pd.Index([x for x in order if x in set(values.unique())])
    return pd.Series(pd.Categorical.from_codes(used.get_indexer(values), used), values.index)


def crossed(names: Sequence[str], most: int = 3) -> list[tuple[str, ...]]:
    return [term for size in range(1, most + 1) for term in combinations(names, size)]


def progress(block: pd.Series, runs: Sequence[pd.Series]) -> pd.Series:
    """From −½ in a run's first block to ½ in its last, in up to five steps."""
    each = block.groupby(list(runs))
    span = each.transform("max") - (first := each.transform("min"))
    steps = span.clip(1, 4)
    return (((block - first) / span * steps).round() / steps - 0.5).fillna(0)


def add_mixed_model(
    section: Section,
    trials: pd.DataFrame,
    factors: pd.DataFrame,
    terms: Sequence[Sequence[str]],
    key: str = "mixed",
    of: str = "",
) -> None:
    """`trials` has `participant` and `correct`. Terms of a factor that never varies are dropped."""
    factors = factors.loc[:, factors.nunique() > 1]
    if not (terms := [term for term in terms if set(term) <= set(factors)]):
        return
    try:
        model = mixed_logistic(trials["correct"], factors, terms, trials["participant"])
    except Unavailable as reason:
        section.add(Finding(key, of.capitalize() or TITLE, None, f"Not computed: {reason}."))
        return
    section.method = [_METHOD]
    used = list(dict.fromkeys(name for term in model.effects for name, _ in term))
    interactions = " and their interactions" * any(len(term) > 1 for term in model.effects)
    opening = (
        f"A mixed model of the {len(trials):,} trials{f' of {of}' * bool(of)} had the fixed "
        f"effects {', '.join(used) + interactions if interactions else listed(used or ['none'])}, "
        f"and the random effects {model.formula}."
    )
    section.add(Heading(of[:1].upper() + of[1:] or "All trials", opening))
    spreads = ", ".join(f"{name} {number(sd)}" for name, sd in model.spreads.items())
    section.say(
        f"{opening} The SDs between people were: {spreads}. Effects are in log-odds for a typical "
        "person, so they are usually larger than population averages."
    )
    if model.singular:
        section.say(
            "The fit was singular: some random effects had no variance of their own.",
            for_paper=True,
        )
    firsts = {
        name: own.cat.categories[0] for name, own in factors.select_dtypes("category").items()
    }
    for term, found in model.effects.items():
        label = term_name(term)
        section.find(
            f"{key}_{label}".replace(" ", "-"),
            label.replace(":", " × "),
            partial(_given, found),
            partial(_sentence, term, firsts),
        )


def _given(found: Statistic) -> Statistic:
    return found


def _sentence(term: Term, firsts: dict[str, object], found: Statistic) -> str:
    if len(term) > 1:
        names = [f"{name} ({level} − {firsts[name]})" if level else name for name, level in term]
        return f"There was {'an' if found.clear else 'no clear'} interaction of {listed(names)}"
    ((name, level),) = term
    here, there = (
        (f"for {name} {level}", f"for {firsts[name]}")
        if level
        else ("in the last block", "in the first")
    )
    if not found.clear:
        return f"The odds of a right choice {here} did not clearly differ from those {there}"
    way = "higher" if found.value > 0 else "lower"
    return f"The odds of a right choice were {way} {here} than {there}"
