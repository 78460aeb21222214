"""Which decision bound each person used, and whether that differs between conditions."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
import scipy

from analysis.category.sample import MOST_LEVELS, Factor, Sample, statistic_id
from analysis.category.strategy_plots import GUESS, NAMES, Strategies, courses, overview
from analysis.page.blocks import Section, Table
from analysis.stats.statistic import Statistic, Unavailable, counted, listed
from modelling.bounds.equations import CONJUNCTION, GUESSING, SINGLE
from study.reading.labels import in_natural_order
from study.results import Results

_SHUFFLES = 19_999
_FEWEST = 3  # people, at two of the levels
_STRETCHES = {
    "block": "each block of each task, with short ones joined into stretches of at least 50 trials",
    "session": "each session of each task",
    "phase": "each phase of each task",
    "task": "all the trials of each task",
}


def association(levels: pd.Series, strategies: pd.Series) -> Statistic:
    """Pearson's χ², with p from shuffling people, since most cells of such a table are small."""
    counts = pd.crosstab(levels.to_numpy(), strategies.to_numpy()).to_numpy()
    if (counts.sum(axis=1) >= _FEWEST).sum() < 2:
        raise Unavailable(f"it needs {_FEWEST} people or more at each of two levels")
    if counts.shape[1] < 2:
        raise Unavailable("everyone is in the same class")
    margins, people = (counts.sum(axis=1), counts.sum(axis=0)), int(counts.sum())
    expected = np.outer(*margins) / people
    shuffled = scipy.stats.random_table(*margins).rvs(
        _SHUFFLES, random_state=np.random.default_rng(0)
    )
    found, by_chance = (((x - expected) ** 2 / expected).sum((-2, -1)) for x in (counts, shuffled))
    p = (1 + np.sum(by_chance >= found - 1e-9)) / (1 + _SHUFFLES)
    df, size = np.prod(np.subtract(counts.shape, 1)), found / people / (min(counts.shape) - 1)
    return Statistic("χ²", found, people, int(df), p=p, effect="V", effect_size=size**0.5)


def decision_bounds(sample: Sample, stored: Results | None) -> Section:
    section = Section("Decision bounds", opening="We classed people's strategies.")
    if not stored or not stored.has("bounds.csv"):
        return section
    found = Strategies(sample, stored)
    if found.stale:
        section.warn(
            "The analysis rules have changed since the bounds were fitted, and no longer count the "
            "same trials. Run `subspace fit` again."
        )
        return section
    if (best := sample.of_included(found.best)).empty:
        section.say("No included participant made enough choices to fit a bound to.")
        return section
    last, method = best[best["last"] == 1], _method(stored, found.kinds)
    section.method.append(method)
    section.say(method)
    section.say(_summary(last), for_paper=True)
    factors = [f for f in dict.fromkeys([sample.group_factor, *sample.factors]) if f.key != "task"]
    factors = [f for f in factors if 1 < last[f.column].nunique() <= 2 * MOST_LEVELS]
    for factor in factors or (None,):
        section.add(_table(last, factor, found))
        if factor:
            _tests(section, last[last[factor.column] != ""], factor, found.task_name)
    if factors:
        section.say(
            "A noisier person's linear bound is more often taken for a conjunction, or for "
            "guessing. So the test of all the models cannot tell strategy from noise."
        )
    group = factors[0] if factors else None
    if len(sample.features) == 2:
        section.add(overview(found, last, group))
    if best["stretch"].max() > 1:
        section.add(courses(found, best, group))
    section.say("Each person's page has their bounds over their choices.")
    section.files["best-bounds.csv"] = found.for_file()
    return section


def _method(stored: Results, kinds: list[str]) -> str:
    settings = stored.settings["fitting"]
    by = settings["bounds_by"]
    where = _STRETCHES.get(by, f"each task within runs of {by} trials, counted back from the end")
    return (
        f"Decision bounds ({listed([NAMES[kind].lower() for kind in kinds])}) were fitted by "
        f"maximum likelihood to {where}, with a lapse rate of {settings['lapse']:g}. Their rival "
        "was guessing, evenly or with a bias. A person's strategy is the model with the lowest BIC "
        "in their last stretch of a task."
        + (
            " A conjunction counted only if each criterion decided a tenth of the stimuli."
            if CONJUNCTION in kinds
            else ""
        )
    )


def _summary(last: pd.DataFrame) -> str:
    one, guess = (last["model"] == SINGLE).mean(), (last["model"] == GUESSING).mean()
    people = last["participant"].nunique()
    who = counted(people, "participant")
    who = who if len(last) == people else f"the {len(last):,} tasks of {who}"
    return (
        f"Of {who}, a criterion on one feature fitted best for {one:.0%}, another bound for "
        f"{max(1 - one - guess, 0):.0%} and guessing for {guess:.0%}. The best model's median BIC "
        f"weight was {last['weight'].median():.2f}."
    )


def _table(last: pd.DataFrame, factor: Factor | None, found: Strategies) -> Table:
    rows = []
    for _, task, level, own in found.cells(last, factor):
        counts, keys = own["strategy"].value_counts(), {found.task_name.capitalize(): task}
        keys = keys if last["task"].nunique() > 1 else {}
        keys |= {factor.name.capitalize(): level} if factor else {}
        shares = {name: counts.get(name, 0) for name in found.names}
        cells = {name: f"{n}\u00a0({n / len(own):.0%})" for name, n in shares.items()}
        rows.append(keys | {"People": len(own)} | cells)
    caption = f"Strategies in the last stretch{f', by {factor.name}' if factor else ''}"
    return Table(caption, pd.DataFrame(rows), folded=len(rows) > 2 * MOST_LEVELS)


def _tests(section: Section, last: pd.DataFrame, factor: Factor, task_name: str) -> None:
    """One task at a time, so that each person counts once."""
    tasks = in_natural_order(last["task"].astype(str).unique())
    for task in tasks[:MOST_LEVELS]:
        own = last[last["task"].astype(str) == task]
        if own[factor.column].nunique() < 2:
            continue
        ending, where = (f"task{task}", f"In {task_name} {task}") if len(tasks) > 1 else ("", "")
        for key, title, subject, people, classes in _questions(own):
            section.find(
                statistic_id(key, factor.key, ending),
                ", ".join(filter(None, [f"{title} by {factor.name}", where[3:]])),
                partial(_between_people, people, factor, classes),
                f"{subject} differed by {factor.name}",
                f"{title} did not clearly differ by {factor.name}",
                context=where,
            )


def _questions(own: pd.DataFrame) -> Iterator[tuple[str, str, str, pd.DataFrame, pd.Series]]:
    """Each test's id, its title, what a clear result shows to differ, its people and classes."""
    bounded = own[own["strategy"] != GUESS]
    subject = "The share of bounds that were on one feature"
    yield "one_feature", subject, subject, bounded, bounded["model"] == SINGLE
    subject = "Either people's strategies, or only how noisily they followed them,"
    yield "strategy_or_noise", "The mix of strategies and noise", subject, own, own["strategy"]


def _between_people(people: pd.DataFrame, factor: Factor, classes: pd.Series) -> Statistic:
    if people["participant"].duplicated().any():
        raise Unavailable(f"{factor.name} varies within people here, and the test is between them")
    return association(people[factor.column], classes)
