"""The usual measures of a reversal, for data that have one, and a bandit's stays and shifts."""

from functools import partial
from itertools import product

import numpy as np
import pandas as pd

from analysis.category.changes_of_answer import Reversals, find_reversals, with_questions
from analysis.category.comparisons import compare_levels
from analysis.category.curves import curve_panels
from analysis.category.preferences import is_bandit
from analysis.category.sample import MOST_LEVELS, Factor, Sample, levels_in, statistic_id
from analysis.page.blocks import Heading, Picture, Section, Table
from analysis.page.style import GUIDE, Figure
from analysis.stats import simple
from analysis.stats.statistic import Statistic, counted, estimate
from modelling.trials import neutral_reward

WINDOW = 10  # trials on either side of a reversal
_SHOWN_AFTER = 20
_MEASURES = {
    "reversal_accuracy_before": ("Accuracy before a reversal", "{:.3f}"),
    "reversal_accuracy_after": ("Accuracy after a reversal", "{:.3f}"),
    "perseverative_errors": ("The number of perseverative errors a reversal", "{:.2f}"),
    "regressive_errors": ("The number of regressive errors a reversal", "{:.2f}"),
    "other_errors": ("The number of other errors a reversal", "{:.2f}"),
    "trials_to_criterion": ("The number of trials to criterion", "{:.1f}"),
    "reached_criterion": ("The share of reversals that reached the criterion", "{:.3f}"),
    "win_stay": ("The rate of win-stay", "{:.3f}"),
    "lose_shift": ("The rate of lose-shift", "{:.3f}"),
}


def reversals(sample: Sample) -> Section:
    section = Section("Reversals", opening="We measured how people met each reversal.")
    named = filter(sample.is_planned, sample.factors[1:])
    factors = [each for each in (sample.group_factor, *named) if each.key != "task"]
    if not (found := find_reversals(sample)):
        return _of_a_bandit(sample, factors) if sample.has_rewards else section
    table, around = _each_reversal(found.trials, sample.rules.reversal_criterion, factors)
    if table.empty:
        return section
    if sample.places == 2:
        table = table.drop(columns="other_errors")
    section.files["reversals.csv"] = table.rename(columns={f.column: f.key for f in factors})
    section.method.append(_method(sample, found, table))
    section.say(section.method[0])
    if found.estimated:
        section.warn(
            "The reversals were estimated from the outcomes, so each may be out by a few trials. "
            "If the file says which option was the better, name that column as outcome."
        )
    by = next(iter(_compared(factors, table)), None)
    caption = "Accuracy around a reversal: the mean over people, within its standard error."
    section.add(Picture("reversals", caption, partial(_draw, around, by)))
    pairs = pd.DataFrame() if found.binned else _stays_and_shifts(sample, found.trials)
    _add_measures(section, sample, factors, table, pairs)
    return section


def _of_a_bandit(sample: Sample, factors: list[Factor]) -> Section:
    """Rewards alone reveal no reversal, but these measures need none."""
    section = Section("Stays and shifts", opening="We measured how people met wins and losses.")
    if is_bandit(sample) and sample.trials["reward"].notna().any():
        section.method.append(_wins_text(sample.trials))
        section.say(section.method[0])
        _add_measures(
            section, sample, factors, _stays_and_shifts(sample, with_questions(sample)[0])
        )
    return section


def _compared(factors: list[Factor], table: pd.DataFrame) -> list[Factor]:
    return [each for each in factors if 1 < len(levels_in(table, each)) <= MOST_LEVELS]


def _add_measures(
    section: Section, sample: Sample, factors: list[Factor], *tables: pd.DataFrame
) -> None:
    measured = {}
    for (key, (what, form)), rows in product(_MEASURES.items(), tables):
        if key not in rows or rows[key].isna().all():
            continue
        if key == "trials_to_criterion" and not rows["reached_criterion"].any():
            reason = "nobody reached it. Set an easier reversal_criterion in analysis.toml"
            section.withhold(key, what, reason)
            continue
        measured[key], scores = rows, rows.groupby("participant")[key].mean()
        section.find(key, what, partial(_average, key, scores), f"{what} averaged {form}")
    for factor in _compared(factors, tables[0]):
        _by_level(section, sample, factor, levels_in(tables[0], factor), measured)


def _average(key: str, scores: pd.Series) -> Statistic:
    """If each person either reached the criterion or did not, a t interval may have no width."""
    is_share = key == "reached_criterion" and scores.dropna().isin((0, 1)).all()
    return simple.share(scores) if is_share else simple.mean(scores)


def _method(sample: Sample, found: Reversals, table: pd.DataFrame) -> str:
    each, (needed, among) = table.groupby("participant").size(), sample.rules.reversal_criterion
    span = " to ".join(map(str, dict.fromkeys([each.min(), each.max()])))
    text = (
        f"The right answer reversed {'once' if span == '1' else f'{span} times'} for each of "
        f"{counted(len(each), 'participant')}"
        f"{', as estimated from the outcomes' if found.estimated else ''}. The measures count "
        f"answered trials of whatever reversed, and accuracy is over up to {WINDOW} on either "
        "side. A choice of the formerly right answer was a perseverative error until the first "
        f"right choice, and a regressive one after it. The criterion was {needed} right in {among} "
        "trials, and a reversal that never reached it counted all of its trials."
    )
    return text if found.binned else f"{text} {_wins_text(found.trials)}"


def _neutral(trials: pd.DataFrame) -> float:
    return neutral_reward(trials["reward"].min(), trials["reward"].max())


def _wins_text(trials: pd.DataFrame) -> str:
    win = "being told right"
    if "reward" in trials:
        win = f"a reward above {_neutral(trials):g}, and a loss one below it"
    return (
        "Win-stay and lose-shift were over all trials, from one time that a choice was offered to "
        f"the next. A win was {win}."
    )


def _each_reversal(
    trials: pd.DataFrame, criterion: tuple[int, int], factors: list[Factor]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row for each reversal, and one for each of the trials around it."""
    rows, around, (needed, among) = [], [], criterion
    names = ["row", "question", "reversal", "right", "former", "chosen", "in_time", "chance"]
    columns = [trials[name].to_numpy() for name in names]
    everyones = trials[["task", *(each.column for each in factors)]].to_numpy()
    for person, own in sorted(trials.groupby("participant").indices.items()):
        row, question, reversal, right, former, chosen, answered, chance = (x[own] for x in columns)
        hit, starts = (chosen & right) > 0, np.unique(reversal[reversal >= 0])
        levels = everyones[own]
        for number, start in enumerate(starts, 1):
            after = np.flatnonzero((reversal == start) & answered)
            # One that the end of the session cut short would pass for a quick recovery.
            if not len(after) or (len(after) < among and number == len(starts) > 1):
                continue
            earlier = np.flatnonzero(np.isin(question, question[reversal == start]) & (row < start))
            before = earlier[(reversal[earlier] == reversal[earlier[-1]]) & answered[earlier]][
                -WINDOW:
            ]
            hits = hit[after]
            old, recovered = ~hits & ((chosen & former)[after] > 0), hits.cumsum() > 0
            met = np.convolve(hits, np.ones(among))[: len(hits)] >= needed
            about = {"participant": person, "reversal": number, "first_trial": start + 1}
            about |= zip(
                ["task", *(each.column for each in factors)], levels[after[0]], strict=True
            )
            rows.append(
                about
                | {
                    "trials": len(after),
                    "reversal_accuracy_before": hit[before].mean() if len(before) else np.nan,
                    "reversal_accuracy_after": hits[:WINDOW].mean(),
                    "perseverative_errors": (old & ~recovered).sum(),
                    "regressive_errors": (old & recovered).sum(),
                    "other_errors": (~hits & ~old).sum(),
                    "trials_to_criterion": met.argmax() + 1 if met.any() else len(after),
                    "reached_criterion": int(met.any()),
                }
            )
            shown = np.concatenate([before, after[:_SHOWN_AFTER]])
            places = enumerate(shown, 1 - len(before))
            around += [(len(rows) - 1, place, hit[n], chance[n]) for place, n in places]
    table, points = (
        pd.DataFrame(rows),
        pd.DataFrame(around, columns=["of", "block", "accuracy", "chance"]),
    )
    return table, points.join(table.filter(["participant", *(f.column for f in factors)]), on="of")


def _stays_and_shifts(sample: Sample, trials: pd.DataFrame) -> pd.DataFrame:
    """Each trial, with whether it kept a choice that had just won, or left one that had lost."""
    if "reward" in trials:
        won = (1 + np.sign(trials["reward"] - _neutral(trials))) / 2
    else:  # As people were told, which for a probabilistic outcome is not the better choice.
        told = sample.trials.loc[trials.index]
        won = told.get("feedback_shown", told["correct"]).fillna(told["correct"])
    won = won.where((trials["feedback"] == 1) & trials["in_time"])
    last = (
        pd.DataFrame({"won": won, "chosen": trials["chosen"]}).groupby(trials["question"]).shift()
    )
    stayed = (trials["chosen"] == last["chosen"]).astype(float).where(trials["in_time"])
    return trials.assign(
        win_stay=stayed.where(last["won"] == 1), lose_shift=(1 - stayed).where(last["won"] == 0)
    )


def _by_level(
    section: Section,
    sample: Sample,
    factor: Factor,
    levels: list[str],
    measured: dict[str, pd.DataFrame],
) -> None:
    means, tests, shown = Section(""), Section(""), []
    section.add(Heading(f"{section.title} by {factor.name}"))
    for key, rows in measured.items():
        what, form = _MEASURES[key]
        scores = rows.groupby(["participant", factor.column])[key].mean().dropna().unstack()
        scores = scores.reindex(columns=levels)
        found = [
            means.find(
                statistic_id(key, factor.key, level),
                f"{what}, {factor.name} {level}",
                partial(_average, key, own),
                f"{what} averaged {form}",
                context=f"With {factor.name} {level}",
            )
            for level, own in scores.items()
        ]
        shown.append([what, *(estimate(*each.with_ci, 2) if each else "–" for each in found)])
        compare_levels(tests, sample, statistic_id(key, factor.key), what, factor, scores)
    caption = f"By {factor.name}: the mean over people, with its 95% interval"
    section.add(
        Table(caption, pd.DataFrame(shown, columns=["Measure", *levels]), findings=means.findings)
    )
    section.add(*tests.blocks)


def _draw(around: pd.DataFrame, by: Factor | None) -> Figure:
    points = around.assign(level=around[by.column] if by else "")
    levels, name = (levels_in(around, by), by.name) if by else ([""], "")
    figure = curve_panels(
        {"": points}, levels, "accuracy", name, "Trial (1 is the first that was reversed)"
    )
    figure.axes[0].axvline(0.5, **GUIDE)
    return figure
