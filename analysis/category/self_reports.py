"""What people said: about their strategies, and about how sure they were."""

from collections import Counter
from functools import partial

import numpy as np
import pandas as pd

from analysis.category.designed_sample import DesignedSample
from analysis.category.designs import between_arms
from analysis.page.blocks import Picture, Section, Table, picture
from analysis.page.style import LINES, Figure, panels, strips, with_errors
from analysis.stats import simple
from analysis.stats.statistic import counted, estimate, number
from study.category.coding import strategies_offered
from study.records.schema import OF_STRATEGY

_JUDGED = {"strategy": "Ticked the right one", "declared": "Described the rule"}


def answers(sample: DesignedSample) -> pd.DataFrame:
    """The included participants' answers, each with its participant and map."""
    columns = [*sample.data.participants[0].answers.columns]
    task = columns.index("task")
    rows = [
        (person.id, person.maps.get(answer[task]), *answer)
        for person in sample.included
        for answer in person.answers.to_numpy(object).tolist()
    ]
    table = pd.DataFrame(rows, columns=["participant", "map", *columns]).dropna(subset="map")
    table = table[table["question"].isin(list(OF_STRATEGY))]
    table = table.astype({"valid": bool, "mark": float, "correct": float})
    if sample.ratings is None or (rated := _rated(sample, sample.ratings)).empty:
        return table
    # A lab's own ratings take the place of any that came with the data.
    both = pd.concat([table, rated], ignore_index=True)
    earlier = both.duplicated(["participant", "task", "question"], keep="last")
    return both[~(earlier & (both["question"] == "declared"))]


def knew_rule(sample: DesignedSample) -> tuple[pd.DataFrame, str]:
    """Rated descriptions if there are any, else ticks; and a verb for which it is."""
    given = answers(sample)
    given = given[given["valid"] & given["correct"].notna()]
    declared = given[given["question"] == "declared"]
    if len(declared):
        return declared, "described the rule"
    return given[given["question"] == "strategy"], "ticked the right strategy"


def _rated(sample: DesignedSample, ratings: pd.DataFrame) -> pd.DataFrame:
    """A description declares the rule if its raters all named the map's right strategy."""
    people, rows = {person.id: person for person in sample.included}, []
    for (name, task), own in sample.of_included(ratings).groupby(["participant", "task"]):
        map_name = people[name].maps.get(task)
        if map_name and (right := sample.study.maps[map_name].right_strategy):
            verdicts = own["strategy"] == right
            agreed = verdicts.nunique() == 1
            rows.append((name, map_name, task, "declared", "", float(verdicts.all()), agreed))
    names = ["participant", "map", "task", "question", "answer", "correct", "valid"]
    return pd.DataFrame(rows, columns=names)


def _agreement(ratings: pd.DataFrame) -> str:
    from statsmodels.stats.inter_rater import cohens_kappa

    wide = ratings.pivot(index=["participant", "task"], columns="rater", values="strategy")
    text = f"From the coding sheet: ratings of {counted(len(wide), 'description')}."
    pair = wide.iloc[:, :2].dropna()
    names = sorted(set(pair.to_numpy().ravel()))
    if pair.shape[1] < 2 or len(names) < 2:
        return text
    counts = pd.crosstab(*pair.to_numpy().T).reindex(index=names, columns=names, fill_value=0)
    kappa = cohens_kappa(counts.to_numpy(), return_results=False)
    return (
        f"{text} The first two raters agreed on {np.trace(counts)} of {len(pair)}, Cohen's κ = "
        f"{number(kappa, 2, True)}. One on whose rightness raters disagree counts as not valid."
    )


def strategies(sample: DesignedSample) -> Section:
    section, given = Section("Strategies"), answers(sample)
    if given.empty:
        section.say("These data have no answers about strategies.")
        return section
    valid = given[given["valid"]]
    names = [name for name in sample.study.maps if name in set(valid["map"])]
    rows, marks = [], {}
    for name in names:
        own = valid[valid["map"] == name]
        marks[name] = own["mark"].dropna()
        row = {"Map": name}
        for question, title in _JUDGED.items():
            if question in set(valid["question"]):
                row[title] = _rate(own["correct"][own["question"] == question].dropna())
        median, low, high = marks[name].quantile([0.5, 0.25, 0.75])
        middle = estimate(median, low, high, 0)
        rows.append(row | {"Marks": str(len(marks[name])), "Median mark [quartiles]": middle})
    caption = (
        "Counts, with 95% Wilson intervals. A timeline mark runs from 0, the start of the task, "
        "to 100, its end."
    )
    section.add(Table(caption, pd.DataFrame(rows)))
    if sample.ratings is not None and len(sample.ratings):
        section.say(_agreement(sample.ratings))
    if spoiled := len(given) - len(valid):
        section.say(f"Left out as marked not valid: {counted(spoiled, 'answer')}.")
    ticks = valid[(valid["question"] == "strategy") & (valid["answer"] != "")]
    if len(ticks):
        section.add(_ticks(sample, ticks, names))
    if any(len(own) for own in marks.values()):
        label = "When the strategy began (% of the task)"
        draw = partial(strips, marks, label, centre="median", xlim=(-2, 102))
        section.add(Picture("timeline", "Timeline marks by map. The bar is the median.", draw))
    texts = valid[(valid["question"] == "description") & (valid["answer"] != "")]
    if len(texts):
        shown = texts[["participant", "map", "answer"]].rename(columns=str.capitalize)
        section.add(Table("What people wrote", shown, folded=True))
    return section


def _rate(flags: pd.Series) -> str:
    if flags.empty:
        return "–"
    rate = simple.share(flags)
    return (
        f"{int(flags.sum())} of {rate.n}, {rate.value:.1%} [{rate.ci_low:.0%}, {rate.ci_high:.0%}]"
    )


def _ticks(sample: DesignedSample, ticks: pd.DataFrame, names: list[str]) -> Table:
    counts = Counter(zip(ticks["answer"], ticks["map"], strict=True))
    wording = {key: key for key in ticks["answer"]} | strategies_offered(sample.data)
    shown = pd.DataFrame({"Strategy": [*wording.values()]})
    for name in names:
        right = sample.study.maps[name].right_strategy
        shown[name] = [f"{counts[key, name]}{' ✓' if key == right else ''}" for key in wording]
    return Table("Ticks by map. ✓ marks the right strategy.", shown)


def confidence(sample: DesignedSample) -> Section:
    section, options = Section("Confidence"), sample.study.confidence.options
    if "confidence" not in sample.trials:
        return section
    if (rated := sample.trials.dropna(subset=["correct", "confidence"])).empty:
        return section
    section.opening = (
        f"Confidence was rated from 1 ({options[0]}) to {len(options)} ({options[-1]})."
    )
    by_rating = rated.pivot_table("correct", "participant", "confidence")
    columns = {"people": by_rating.count(), "accuracy": by_rating.mean(), "sem": by_rating.sem()}
    table = section.files["confidence.csv"] = pd.DataFrame(columns).reset_index()
    section.add(_calibration(table, options, rated["chance"].mean()))
    means = rated.groupby("participant")["confidence"].mean()
    section.mean("confidence", "Mean rating", means, "Ratings of confidence averaged {:.1f}")
    by_result = rated.pivot_table("confidence", "participant", "correct").reindex(columns=[0, 1])
    section.paired(
        "confidence_right_wrong",
        "Right − wrong choices",
        by_result[1] - by_result[0],
        "People were [more|less] confident when they were right",
        "Confidence did not clearly differ between right and wrong choices",
    )
    between_arms(section, sample, "confidence", "Confidence", means)
    return section


@picture("confidence", "Accuracy at each rating: the mean over people, within its standard error.")
def _calibration(table: pd.DataFrame, options: list[str], chance: float) -> Figure:
    figure, ((axes,),) = panels(1, 1, 2.6, ylabel="Accuracy", chance=chance)
    with_errors(axes, table["confidence"], table["accuracy"], table["sem"], **LINES["same"])
    axes.set_xlabel(f"Confidence, from {options[0][:24]} to {options[-1][:24]}")
    axes.set_xticks(range(1, len(options) + 1))
    return figure
