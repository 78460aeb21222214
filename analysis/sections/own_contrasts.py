"""A lab's own contrasts, each with its test, its cells' means and a figure."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from itertools import product
from textwrap import fill

import numpy as np
import pandas as pd

from analysis.page.blocks import Heading, Picture, Section, Table, lowered
from analysis.page.style import GUIDE, SERIES, Figure, grid_of_panels
from analysis.stats import simple
from analysis.stats.factorial import Factorial
from analysis.stats.levels import any_difference, pair_difference
from analysis.stats.statistic import Statistic, Unavailable, counted, estimate, listed, number
from analysis.stats.variables import Scores, Variables
from study.design.contrasts import OwnContrast

_MOST_PANELS, _MOST_TOLD = 12, 8
_TITLES = {"accuracy": "Accuracy", "rt": "RT (s)", "confidence": "Confidence", "reward": "Reward"}


def own_contrasts(
    contrasts: Mapping[str, OwnContrast], variables: Callable[[], Variables], classical: bool
) -> Section:
    section, tables = Section("The study's own contrasts"), []
    if not contrasts:
        return section
    known = variables()
    for name, contrast in contrasts.items():
        tables.append(_add(section, name, known.scores(name, contrast), classical))
    section.files["contrasts.csv"] = pd.concat(tables, ignore_index=True)
    return section


def title_of(scores: Scores) -> str:
    what, term = _title(scores.measure), " × ".join(scores.levels)
    return f"{what} {f'by {term}' if term else 'against chance'}{_where(scores)}"


def _title(measure: str) -> str:
    return _TITLES.get(measure, measure)


def _where(scores: Scores) -> str:
    """A factor's own levels are told with its means."""
    chosen = {n: own for n, own in scores.chosen.items() if n not in scores.levels}
    clauses = [
        f"{name} is {listed([x or 'empty' for x in own], 'or')}" for name, own in chosen.items()
    ]
    return f", where {listed(clauses)}" if clauses else ""


def _add(section: Section, name: str, scores: Scores, classical: bool) -> pd.DataFrame:
    """Returns the scores that were tested, for contrasts.csv."""
    design, values, label = None, scores.values, title_of(scores)
    with suppress(Unavailable):
        if scores.levels and scores.overlapping is None:
            design = scores.factorial
            values = design.scores.reorder_levels(values.index.names)
    scores = scores._replace(values=values)
    method = _method(scores, design, classical)
    section.add(Heading(f"The contrast {name}", f"We tested {lowered(label)}."))
    section.method.append(f"The contrast “{name}” {method}")
    section.say(f"This {method}")
    if len(values):
        caption = f"{label}. Each point is a participant, and the bars are standard errors."
        section.add(Picture(f"contrast-{name}", caption, partial(_draw, scores, design)))
    section.find(name, label, partial(_test, scores, design, classical), partial(_sentence, scores))
    if scores.uneven_chance:
        text = "Chance differed between these cells, which is part of any difference in accuracy."
        section.say(text, for_paper=True)
    if design and design.incomplete:
        people = counted(design.incomplete, "participant")
        section.say(f"It leaves out {people} with no score in some cell.", for_paper=True)
    if scores.levels and len(values):
        _means(section, name, scores)
    if design and len(scores.levels) > 1:
        _simple_effects(section, name, scores, design, classical)
    return (
        values.rename("score")
        .reset_index()
        .assign(contrast=name)
        .set_index("contrast")
        .reset_index()
    )


def _test(scores: Scores, design: Factorial | None, classical: bool) -> Statistic:
    if scores.values.empty:
        raise Unavailable("no included participant has such a score")
    if not scores.levels:
        if np.isnan(scores.values).all():
            raise Unavailable("these trials have no one level of chance")
        return simple.paired_difference(scores.values)
    if (table := scores.overlapping) is None:
        return (design or scores.factorial).test(classical=classical)
    if table.shape[1] == 2:
        return pair_difference(table.to_numpy())
    return any_difference(table.to_numpy(), classical=classical)


def _method(scores: Scores, design: Factorial | None, classical: bool) -> str:
    what = {"accuracy": "accuracy", "rt": "median RT"}.get(scores.measure, f"mean {scores.measure}")
    text = f"took each participant's {what}{' in each cell' if scores.levels else ''}"
    text += _where(scores) + (", without retests." if scores.without_retests else ".")
    if not scores.levels:
        return f"{text} It was set against the chance of a right guess, by a t test."
    if not design:
        partly = " Only some people had several levels, which the test allows for."
        return text if scores.overlapping is None else text + partly
    factors = [
        f"{name} ({', '.join(own)}; {'within' if name in design.within else 'between'} people)"
        for name, own in scores.levels.items()
    ]
    how = "an ANOVA of unweighted cell means"
    if design.has_one_df:
        how = (
            f"{'Student' if classical else 'Welch'}'s t test"
            if design.between
            else "a paired t test"
        )
        if len(factors) > 1:
            how += " of the difference between differences"
        if len(design.between) > 1 and not classical:
            sizes = design.table.groupby([*design.between]).size()
            if sizes.min() < 5:
                how += ", with no more df than if the smallest group had twice the others' SD"
    term = "interaction" if len(factors) > 1 else "effect"
    return f"{text} The {term} of {listed(factors)} was tested by {how}."


def _sentence(scores: Scores, found: Statistic) -> str:
    what, names = _title(scores.measure).replace("(s)", "in seconds"), [*scores.levels]
    if not names:
        way = ("above" if found.value > 0 else "below") if found.clear else "not clearly apart from"
        return f"Accuracy was {way} chance"
    if len(names) == 1:
        text = f"{what} {'differed' if found.clear else 'did not clearly differ'} by {names[0]}"
    else:
        verb = "interacted" if found.clear else "did not clearly interact"
        text = f"In {lowered(what)}, {listed(names)} {verb}"
    if found.kind == "F":
        return text
    steps = [f"{first} − {second}" for first, second in scores.levels.values()]
    return (
        f"{text}, as {' × '.join(f'({step})' for step in steps)}"
        if steps[1:]
        else f"{text} ({steps[0]})"
    )


def _means(section: Section, name: str, scores: Scores) -> None:
    found, rows, told = Section(""), [], []
    cells = dict(iter(scores.values.groupby([*scores.levels])))
    for cell in (each for each in product(*scores.levels.values()) if each in cells):
        where = ", ".join(f"{n} {level}" for n, level in zip(scores.levels, cell, strict=True))
        id = _id(name, *cell)
        label = f"{_title(scores.measure)}, {where}"
        if mean := found.mean(id, label, cells[cell], "The mean was {:.3f}", f"With {where}"):
            rows.append((*cell, mean.n, estimate(*mean.with_ci, 4), number(cells[cell].std(), 4)))
            told.append(f"{number(mean.value, 3)} ({where})")
    if len(told) <= _MOST_TOLD:
        section.say(f"The means were {listed(told)}.", for_paper=True)
    shown = pd.DataFrame(rows, columns=[*scores.levels, "People", "Mean [95% CI]", "SD"])
    caption = f"{_title(scores.measure)} in each cell (each person's is in contrasts.csv)"
    section.add(Table(caption, shown, len(rows) > 24, found.findings))


def _simple_effects(
    section: Section, name: str, scores: Scores, design: Factorial, classical: bool
) -> None:
    """Of the last factor that has two levels, within people if one is, in each cell of the rest."""
    pairs = [each for each in (*design.between, *design.within) if len(scores.levels[each]) == 2]
    if not pairs:
        return
    factor, found, rows = pairs[-1], Section(""), []
    (first, second), rest = (
        scores.levels[factor],
        [each for each in scores.levels if each != factor],
    )
    cells = dict(iter(scores.values.unstack(factor)[[first, second]].groupby(rest)))
    for cell in (each for each in product(*(scores.levels[n] for n in rest)) if each in cells):
        where = ", ".join(f"{n} {level}" for n, level in zip(rest, cell, strict=True))
        test = partial(pair_difference, cells[cell].to_numpy(), pooled=classical)
        own = found.find(
            _id(name, *cell, first, second),
            f"{first} − {second}, {where}",
            test,
            "Scores [were higher|were lower|did not clearly differ]",
        )
        rows.append((*cell, own.apa() if own else found.findings[-1].sentence))
    shown = pd.DataFrame(rows, columns=[*rest, f"{first} − {second}"])
    caption = f"The simple effects of {factor}, not corrected for their number"
    section.add(Table(caption, shown, len(rows) > 24, found.findings))


def _id(*words: str) -> str:
    return "_".join("-".join(word.split()) for word in words)


def _draw(scores: Scores, design: Factorial | None) -> Figure:
    """One factor runs along the axis, the next has a line for each level, and the rest panels."""
    from analysis.page.saving import shared_legend  # Only a figure waits for matplotlib.

    within = design.within if design else {}
    levels = dict(scores.in_time) or {"": [""]}
    across, *rest = sorted(levels, key=lambda name: (-len(levels[name]), name not in within))
    rest.sort(key=lambda name: name in within)
    rows = scores.values.rename("_score").reset_index().assign(**{"": ""})
    line, lines = (rest[0], levels[rest[0]]) if rest else ("", [""])
    cells = [*product(*(levels[name] for name in rest[1:]))][:_MOST_PANELS]
    ylabel = _title(scores.measure) + ("" if scores.levels else " less chance")
    width = 4.2 if len(cells) == 1 and len(levels[across]) < 8 else 7
    figure, axes = grid_of_panels(len(cells), 2.9, width=width, ylabel=ylabel, sharey=True)
    for panel, cell in zip(axes, cells, strict=True):
        own, step = rows[(rows[rest[1:]] == [*cell]).all(axis=1)], 0.5 / len(lines)
        for n, level in enumerate(lines):
            style, people = SERIES[n % len(SERIES)], own[own[line] == level]
            places = np.arange(len(levels[across])) + step * (n - (len(lines) - 1) / 2)
            grouped = people.groupby(across)["_score"]
            x = people[across].map(dict(zip(levels[across], places, strict=True))).astype(float)
            x += step * 0.7 * ((grouped.cumcount() + 0.5) / grouped.transform("size") - 0.5)
            panel.plot(x, people["_score"], "o", color=style["color"], alpha=0.25, mew=0, ms=2.5)
            means, errors = (
                each.reindex(levels[across]) for each in (grouped.mean(), grouped.sem())
            )
            look = style | {"linestyle": "-" if across in within else "", "markersize": 5}
            panel.errorbar(places, means, errors, label=f"{line} {level}"[:30].strip(), **look)
        names = [level[:20] for level in levels[across]]
        crowded = len(names) * max(map(len, names)) > 40 / min(len(cells), 2)
        panel.set_xticks(
            range(len(names)), names, **({"rotation": 40, "ha": "right"} if crowded else {})
        )
        title = ", ".join(f"{name} {level}" for name, level in zip(rest[1:], cell, strict=True))
        panel.set(xlabel=across, title=fill(title[:52], 26), xlim=(-0.5, len(names) - 0.5))
        if not np.isnan(scores.chance):
            panel.axhline(scores.chance if scores.levels else 0, **GUIDE)
    shared_legend(figure, 3)
    return figure
