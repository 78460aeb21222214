"""Conditions, tasks and other factors compared, in each phase."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import combinations
from textwrap import fill

import numpy as np
import pandas as pd

from analysis.category.sample import (
    ACCURACY,
    ERRORS,
    MOST_LEVELS,
    REWARD,
    RT,
    Factor,
    Measure,
    Part,
    Sample,
    levels_in,
    statistic_id,
)
from analysis.page.blocks import Heading, Picture, Section, Table
from analysis.page.style import GUIDE, LINES, Figure, grid_of_panels
from analysis.stats import simple
from analysis.stats.factorial import Factorial
from analysis.stats.levels import (
    any_difference,
    layout_of,
    need_three_at_each_level,
    pair_difference,
)
from analysis.stats.statistic import Statistic, Unavailable, estimate, listed, number
from study.arrays import Floats

LAYOUTS = {"between": "between people", "within": "within people", "partly": "partly within people"}
_MOST_PRIMARY = 3
_LEAST_COMPLETE = 0.8  # of people, for factors to count as crossed
DOTS = "Each point is a participant. The bars are means, with standard errors."
_Panel = tuple[str, Measure, pd.DataFrame]


def conditions_compared(sample: Sample) -> Section:
    section, shown, chances = Section("Conditions compared"), [], []
    if sample.trials["retest"].any():
        section.say("A retest stands by itself, and is never taken together with first learning.")
    for part in sample.parts:
        measures, factors = sample.measures_in(part), sample.compared_in(part)
        opening = f"The following results are for {trials_called(part)}." if part.name else ""
        section.add(Heading(part.title, opening))
        if ACCURACY not in measures and REWARD not in measures:
            section.say("No trial here has both a choice and a right answer to score.")
        for measure in measures:
            key = statistic_id(measure.key, part.name)
            wording = measure.on_average
            if measure == ACCURACY and sample.has_rewards:
                wording = wording.replace("right", "of the best option")
            section.mean(key, measure.title, part.person_scores(measure), wording)
        if ACCURACY in measures and not part.open_ended:
            _against_chance(section, part)
        for factor in factors if measures else ():
            scores = {measure: part.level_scores(measure, factor) for measure in measures}
            chance = part.chance(factor.column).groupby(factor.column).mean()
            section.add(_means(sample, part, factor, scores, chance))
            if chance.max() - chance.min() > 0.01:
                text = f"Chance was from {chance.min():.0%} to {chance.max():.0%}, by {factor.name}"
                section.say(f"{text}, which is part of any difference in accuracy.", for_paper=True)
            for measure, own in scores.items():
                key = statistic_id(measure.key, part.name, factor.key)
                compare_levels(section, sample, key, measure.subject, factor, own, measure != RT)
            title = f"{part.name}: {factor.name}".removeprefix(": ")
            shown += [(title, each, own) for each, own in scores.items() if each != RT]
            chances += [chance for each in scores if each != RT]
        for pair in combinations(factors, 2) if ACCURACY in measures else ():
            _add_interaction(section, part, *pair, sample.rules.classical)
    for factor in sample.factors:
        if (
            count := len(levels_in(sample.trials, factor))
        ) > MOST_LEVELS and factor.key != "session":
            section.say(f"{factor.name} has {count} levels. Up to {MOST_LEVELS} are compared.")
    if shown and not sample.data.study.HAS_SESSIONS:  # A design has its own figures of these.
        draw = partial(dots, shown[:MOST_LEVELS], chances)
        section.blocks.insert(0, Picture("conditions", f"Scores at each level. {DOTS}", draw))
    return section


def _against_chance(section: Section, part: Part) -> None:
    chance = part.chance()
    ends = dict.fromkeys(f"{each:.1%}".replace(".0%", "%") for each in (chance.min(), chance.max()))
    section.paired(
        statistic_id("above_chance", part.name),
        "Accuracy − chance",
        part.person_scores(ACCURACY) - chance,
        f"Accuracy was [above|below|not clearly apart from] chance ({' to '.join(ends)})",
    )


def trials_called(part: Part) -> str:
    if part.name.startswith(("all ", "trials ")):
        return part.name
    return f"the phase “{part.name}”" + (", which had no feedback" if part.is_test else "")


def usual_question(sample: Sample) -> tuple[str, list[str]]:
    """Test phases come first, as they are usually what a study is planned for."""
    ids, names = [], []
    for part, measure in sample.main_measures():
        for factor in filter(sample.is_planned, sample.compared_in(part)):
            levels = list(part.level_scores(measure, factor))
            key = statistic_id(measure.key, part.name, factor.key)
            ids.append(f"F_{key}" if len(levels) > 2 else statistic_id(key, *levels))
            names.append(factor.name)
    if ids:
        names = list(dict.fromkeys(names[:_MOST_PRIMARY]))
        return f"Does performance differ by {listed(names, 'or')}?", ids[:_MOST_PRIMARY]
    ids = [statistic_id(measure.key, part.name) for part, measure in sample.main_measures()]
    growth = [statistic_id("growth", part.name) for part in sample.phases if not part.is_test]
    return "How well did people learn?", [*ids[:_MOST_PRIMARY], *growth[:1]]


def compare_levels(
    section: Section,
    sample: Sample,
    key: str,
    what: str,
    factor: Factor,
    scores: pd.DataFrame,
    every_pair: bool = True,
) -> None:
    """A t test for two levels. For more, an ANOVA and then a table of the pairs."""
    several, tabled = scores.shape[1] > 2, Section("")
    if several:
        section.find(
            f"F_{key}",
            f"{what} by {factor.name}",
            partial(any_difference, scores.to_numpy(), classical=sample.rules.classical),
            lambda found: (
                f"{what} {'differed' if found.clear else 'did not clearly differ'} by "
                f"{factor.name} ({_means_text([*scores], scores.to_numpy())})"
            ),
        )
    pairs = {f"{a} − {b}": [a, b] for a, b in combinations(scores, 2)}
    values, place = scores.to_numpy(), {level: n for n, level in enumerate(scores)}
    for name, both in pairs.items() if every_pair or not several else ():
        own = np.asfortranarray(values[:, [place[level] for level in both]])
        (tabled if several else section).find(
            statistic_id(key, *both),
            f"{what}, {factor.name} {name}",
            partial(_pair, sample, own),
            partial(_pair_sentence, what, factor, both, own),
        )
    if not tabled.findings:
        return
    # A small cohort has a hundred pairs with nobody to compare. Only one that was asked for shows.
    asked = sample.rules.primary_in(sample.data.study)
    named = zip(pairs, tabled.findings, strict=True)
    found = {name: each for name, each in named if each.statistic or each.id in asked}
    rows = [
        (n, each.statistic.apa() if each.statistic else each.sentence) for n, each in found.items()
    ]
    caption = f"{what}: each pair of levels of {factor.name}, not corrected for their number"
    if lacking := len(pairs) - len(found):
        caption += f" ({lacking} of {len(pairs)} have too few people, or no spread)"
    if rows:
        shown = pd.DataFrame(rows, columns=["Pair", "Test"])
        section.add(Table(caption, shown, True, [*found.values()]))


def _pair(sample: Sample, scores: Floats) -> Statistic:
    # A design has many small cells, and a test on one degree of freedom says nothing of them.
    if sample.data.study.HAS_SESSIONS:
        need_three_at_each_level(scores)
    return pair_difference(scores, pooled=sample.pools_variances)


def _means_text(levels: Sequence[str], values: Floats) -> str:
    """Of the people whom the test is of."""
    if layout_of(~np.isnan(values)) == "within":
        values = values[~np.isnan(values).any(axis=1)]
    places = 2 if np.nanmax(abs(values)) > 1 else 3
    means = zip(levels, np.nanmean(values, axis=0), strict=True)
    return "means " + ", ".join(f"{name}: {number(x, places)}" for name, x in means)


def _pair_sentence(
    what: str, factor: Factor, levels: Sequence[str], scores: Floats, found: Statistic
) -> str:
    (first, second), means = levels, _means_text(levels, scores)
    if not found.clear:
        return f"{what} did not clearly differ between {factor.name} {first} and {second} ({means})"
    higher, lower = (first, second) if found.value > 0 else (second, first)
    return f"{what} was higher for {factor.name} {higher} than for {lower} ({means})"


def _means(
    sample: Sample,
    part: Part,
    factor: Factor,
    scores: dict[Measure, pd.DataFrame],
    chance: pd.Series,
) -> Table:
    first, found = next(iter(scores.values())), Section("")
    shown = {"Level": list(first), "People": list(first.count())}
    for measure, own in scores.items():
        cells = shown[measure.title] = []
        for level in first:
            key = statistic_id(measure.key, part.name, factor.key, level)
            where = f"{factor.name} {level}"
            label, values = f"{measure.title}, {where}", own.get(level, [])
            mean = found.mean(key, label, values, measure.on_average, f"With {where}")
            cells.append(estimate(*mean.with_ci, measure.places) if mean else "–")
    for key, title, each in _as_papers_give(sample, part, factor, scores):
        shown[title] = [number(each[level].value, 3) if level in each else "–" for level in first]
        for level, own in each.items():
            id = statistic_id(key, part.name, factor.key, level)
            found.state(id, f"{title}, {factor.name} {level}", own, title)
    if (chance != 0.5).any():
        shown["Chance"] = [number(chance.get(level, np.nan), 3) for level in first]
    layout = LAYOUTS[layout_of(first.notna().to_numpy())]
    caption = f"By {factor.name} ({layout}): the mean over people, with its 95% interval"
    return Table(caption, pd.DataFrame(shown), findings=found.findings)


def _as_papers_give(
    sample: Sample, part: Part, factor: Factor, scores: dict[Measure, pd.DataFrame]
) -> Iterator[tuple[str, str, dict[str, Statistic]]]:
    """Two summaries at each level that are not tested, for checking data against their paper."""
    if RT in scores:
        rts = part.trials.dropna(subset="rt").groupby(factor.column)
        medians = {
            level: Statistic("Mdn", own["rt"].median(), own["participant"].nunique())
            for level, own in rts
            if level
        }
        yield "pooled_rt", "Median of all RTs", medians
    if ERRORS in scores and sample.to_criterion:  # The trials that were never run count as right.
        longest = part.trials.groupby(["participant", "task"]).size().max()
        rates = {level: simple.mean(own / longest) for level, own in scores[ERRORS].items()}
        yield "error_rate", f"Error rate in {longest:,} trials", rates


def _add_interaction(section: Section, part: Part, a: Factor, b: Factor, classical: bool) -> None:
    with suppress(Unavailable):  # The two are not crossed.
        levels = {each.column: levels_in(part.trials, each) for each in (a, b)}
        crossed = Factorial.of(part.person_scores(ACCURACY, *levels), levels, _LEAST_COMPLETE)
        found = crossed.f_test(classical=classical)
        id = statistic_id("F_accuracy", part.name, a.key, "by", b.key)
        verb = "interacted" if found.clear else "did not clearly interact"
        words = f"In accuracy, {a.name} and {b.name} {verb}"
        section.state(id, f"Accuracy, {a.name} × {b.name}", found, words)


def dots(shown: list[_Panel], chances: Sequence[pd.Series] = ()) -> Figure:
    """A panel for each title, with its (people, levels) scores, and the chance at each level."""
    alike = len({measure for _, measure, _ in shown}) == 1
    figure, axes = grid_of_panels(len(shown), 2.6, sharey=alike)
    for count, (panel, (title, measure, scores)) in enumerate(zip(axes, shown, strict=True)):
        for place, (name, own) in enumerate(scores.items()):
            x = place + np.linspace(-0.25, 0.25, own.count() + 2)[1:-1]
            colour = LINES["different" if name.endswith("different") else "same"]["color"]
            panel.plot(x, own.dropna(), "o", color=colour, alpha=0.45, mew=0, markersize=2.5)
        places, errors = range(scores.shape[1]), scores.sem().fillna(0)
        panel.errorbar(places, scores.mean(), errors, fmt="_", color="black", markersize=12)
        names = [name[:20] for name in scores]
        crowded = len(names) * max(map(len, names)) > 30
        panel.set_xticks(places, names, **({"rotation": 30, "ha": "right"} if crowded else {}))
        panel.set(title=fill(title[:48], 26), ylabel=measure.title, xlim=(-0.6, len(names) - 0.4))
        if measure == ACCURACY:
            chance = chances[count].reindex(scores.columns) if chances else [0.5] * len(names)
            panel.hlines(chance, np.subtract(places, 0.5), np.add(places, 0.5), **GUIDE)
    return figure
