"""Each participant's scores, the cells that they fill, and the rules by which trials count."""

import math
from collections import Counter

import pandas as pd

from analysis.category.designed_sample import DesignedSample
from analysis.category.questions import retested_tasks
from analysis.category.sample import Factor, Sample, levels_in, statistic_id
from analysis.page.blocks import Block, Paragraph, Table
from analysis.stats.statistic import number
from study.category.scoring import flagged, rt_ceiling

_MEASURES = {"trials": "the mean over trials", "blocks": "the mean of the block accuracies"}


def person_table(sample: Sample) -> pd.DataFrame:
    """Everyone's columns of participants.csv."""
    rows = []
    for scored in sample.scored:
        own = scored.participant.trials
        answered = own["choice"].count()
        missed = len(own) - answered - flagged(own, "watched").sum()
        rows.append((len(own), missed, answered - scored.in_time.sum()))
    table = sample.everyone[["condition"]].copy()
    table[["trials", "missed", "outside_rt_limits"]] = rows
    if isinstance(sample, DesignedSample):
        table.insert(1, "subspace", sample.everyone["relation"])
        table["interruptions"] = [person.interruptions for person in sample.data.participants]
        for task in (task for task in sample.tasks if sample.everyone[f"map_task{task}"].any()):
            scores = sample.scores.loc[task]
            table[f"map_task{task}"] = sample.everyone[f"map_task{task}"]
            table[f"accuracy_task{task}"] = scores["trials"]
            table[f"block_mean_task{task}"] = scores["blocks"]
            if task in retested_tasks(sample.study) and scores["interference"].notna().any():
                table[f"interference_task{task}"] = scores["interference"]
    trials = sample.everyones_trials
    if sample.has_rewards:
        table["earnings"] = trials.groupby("participant")["reward"].sum()
    if not sample.has_answers:
        return table
    by_part = trials[~trials["watched"]].groupby(["part", "participant"])["correct"].mean()
    for part in trials["part"][~trials["watched"]].unique():
        if (column := statistic_id("accuracy", part)) not in table:
            table[column] = by_part[part]
    return table


def about_people(sample: Sample, table: pd.DataFrame) -> list[Block]:
    designed = isinstance(sample, DesignedSample)
    scores = table.filter(regex=r"^accuracy_task\d+$" if designed else "^accuracy|^earnings")
    shown = table[["condition", "trials", "missed", "outside_rt_limits"]].join(
        scores.map(lambda value: number(value, 3))
    )
    shown = shown.loc[:, (shown != "").any()].reset_index(names="participant")
    what = "accuracy" if sample.has_answers else "trials"
    caption = f"Each participant's {what} (also in participants.csv)"
    blocks = Paragraph(rules_text(sample)), Table(caption, shown.rename(columns=_title), True)
    return [_cells(sample), *blocks] if designed else [*blocks]


def _title(column: str) -> str:
    words = column.replace("accuracy_task", "task ").replace("_", " ")
    return words.capitalize().replace(" rt ", " RT ")


def _cells(sample: Sample) -> Table:
    left_out = [bool(person.exclusion) for person in sample.scored]
    counts = Counter(zip(sample.everyone["condition"], left_out, strict=True))
    names, planned = [name for name, _ in counts], [cell.name for cell in sample.data.study.cells]
    if all(name in planned for name in names):  # A lab's own CSV may not name the break length.
        names = planned
    rows = [(name, counts[name, False], counts[name, True]) for name in dict.fromkeys(names)]
    return Table("Cells", pd.DataFrame(rows, columns=["Cell", "Included", "Left out"]))


def trial_counts(sample: Sample) -> str:
    trials = sample.trials
    if not (read := sum(len(each.score) for each in sample.scored if not each.exclusion)):
        return "There is nothing to analyse."
    missed = trials["choice"].isna()
    counts = {
        "are left out by leave_out": read - len(trials),
        "asked for no response": trials["watched"].sum(),
        "were missed": (missed & ~trials["watched"]).sum(),
        "fell outside the RT limits": (~missed & ~trials["in_time"]).sum(),
        "had no right answer": (trials["outcome"].isna() & trials["correct"].isna()).sum(),
    }
    if not sample.has_answers:
        del counts["had no right answer"]
    kept = trials["correct"].count() if sample.has_answers else trials["in_time"].sum()
    clauses = "".join(f"{count:,} {what}; " for what, count in counts.items() if count)
    return f"Of their {read:,} trials, {clauses}{kept:,} are scored."


def rules_text(sample: Sample) -> str:
    rules = sample.rules
    sentences = [
        f"Trials whose {name} is {' or '.join(map(str, values))} are left out."
        for name, values in rules.leave_out.items()
    ]
    sentences += _rt_rules(sample)
    sentences += ["A miss counts as wrong." if rules.misses == "wrong" else "Misses are dropped."]
    if not sample.has_answers:
        sentences.append("No option is known to be right, so there is no accuracy.")
    elif cut := rules.chance_percentile:
        sentences.append(f"Anyone below percentile {cut:g} of guessing in every task is left out.")
    else:
        sentences.append("Nobody is left out for low accuracy.")
    if sample.has_rewards and sample.has_answers:
        sentences.append("A right choice is one of the best option, whether or not it paid.")
    if isinstance(sample, DesignedSample):
        measure = _MEASURES[rules.anova_accuracy]
        if sample.has_transfer and rules.correlation_accuracy != rules.anova_accuracy:
            measure = (
                f"{_MEASURES[rules.correlation_accuracy]} for correlations and the gain between "
                f"subspaces, and {measure} for the tasks' ANOVAs, means and SDs"
            )
        sentences.append(f"Accuracy in a task is {measure}.")
    means = {
        "correct": "accuracy is the mean of its people's",
        "rt": "RT is the mean of its people's medians",
    }
    if had := [words for name, words in means.items() if sample.trials[name].notna().any()]:
        sentences.append(f"A group's {', and its '.join(had)}.")
    if any(
        len(levels_in(sample.trials, each)) > 1 and _is_between(sample, each)
        for each in sample.factors
    ):
        test = "Student" if sample.pools_variances else "Welch"
        sentences.append(f"Two groups are compared by {test}'s t test.")
    sentences.append(
        "Tests are two-sided at α = .05, and a plain p is not corrected for their number."
    )
    return " ".join(sentences)


def _is_between(sample: Sample, factor: Factor) -> bool:
    return sample.trials.groupby("participant")[factor.column].nunique().min() == 1


def _rt_rules(sample: Sample) -> list[str]:
    rules, sentences = sample.rules, []
    exceptions = "; ".join(
        f"{e.seconds:g} s in task {e.task}" + (f" for {' → '.join(e.maps)}" if e.maps else "")
        for e in rules.rt_floor_exceptions
    )
    if rules.rt_floor or exceptions:
        but = f" (but {exceptions})" if exceptions else ""
        sentences.append(f"Responses faster than {rules.rt_floor:g} s{but} are dropped.")
    if (ceiling := rt_ceiling(sample.data, rules)) < math.inf:
        sentences.append(f"A response slower than {ceiling:g} s counts as a miss.")
    trials = sample.trials
    if sentences and (untimed := (trials["in_time"] & trials["rt"].isna()).sum()):
        if untimed == trials["choice"].count():
            return ["These data have no rt, so no RT rule was applied."]
        sentences.append(f"No RT rule was applied to the {untimed:,} responses that have no rt.")
    return sentences
