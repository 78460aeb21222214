"""What was read, so that a wrong columns.toml shows before any result is believed."""

import numpy as np
import pandas as pd

from analysis.category.comparisons import LAYOUTS
from analysis.category.sample import MOST_LEVELS, Sample, levels_in
from analysis.page.blocks import DATA, Section, Table
from analysis.stats.levels import layout_of
from analysis.stats.statistic import counted, listed, some_of
from study.category.features import FEATURES, Feature
from study.category.options import options_of
from study.category.scoring import column_called
from study.reading.mapping import FIELD
from study.reading.sheet import column_name

_NUMBERS = ("none", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


def contents(sample: Sample) -> Section:
    data, section = sample.data, Section("What was read", part=DATA)
    trials = sum(len(person.trials) for person in data.participants)
    section.say(
        f"{counted(trials, 'trial')} of {counted(len(data.participants), 'participant')}, in "
        f"{counted(len(data.study.tasks), 'task')}"
        + (f", with {counted(len(sample.features), 'feature')}." if sample.features else ".")
    )
    rows = [(f.column, f.name, _values(f)) for f in sample.features]
    if rows:
        section.add(Table("Features", pd.DataFrame(rows, columns=["Feature", "Column", "Values"])))
    if not data.study.HAS_SESSIONS and len(sample.trials):
        section.say(_trial_text(sample))
    for each in sample.features:
        if each.distinct == 1 and not data.study.HAS_SESSIONS:
            section.warn(f"{each.name} is {each.low:g} on every trial. Check that it is right.")
    if len(sample.trials):
        section.add(_tasks(sample), *_factors(sample))
    names = {n: own for n, own in data.log.names.items() if n not in FEATURES} | data.log.patterns
    if mapped := [f"{ours} is {own}" for ours, own in names.items() if " " not in ours]:
        section.say(f"By columns.toml, {listed(mapped)}.")
    if unused := _unused(sample):
        section.say(
            f"Columns not used: {', '.join(unused)}. To compare the levels of one, list it as "
            "factors in analysis.toml."
        )
    return section


def _values(feature: Feature) -> str:
    if feature.distinct <= 6:
        return ", ".join(f"{value:g}" for value in feature.lowest_values)
    return f"{feature.distinct:,} values from {feature.low:g} to {feature.high:g}"


def _tasks(sample: Sample) -> Table:
    rows, has_stimuli = [], bool(sample.features) or "stimulus" in sample.trials
    for part in sample.phases:
        for task, own in part.trials.groupby("task"):
            lengths = own.groupby("participant").size()
            span = " to ".join(f"{n:,}" for n in dict.fromkeys([lengths.min(), lengths.max()]))
            items = own.filter(regex=r"^item\d$").fillna("").to_numpy(str)
            offered = pd.DataFrame(np.sort(items, axis=1), own.index)  # in whichever places
            stimuli = len(own.filter(regex=r"^(u\d+|stimulus)$").join(offered).drop_duplicates())
            feedback = f"{own['feedback'].mean():.0%}"
            rows.append(
                (
                    part.name,
                    task,
                    len(lengths),
                    span,
                    f"{stimuli:,}" if has_stimuli else "",
                    feedback,
                )
            )
    names = ["Phase", "Task", "People", "Trials each", "Different stimuli", "With feedback"]
    shown = pd.DataFrame(rows, columns=names)
    return Table("Tasks, as analysed", shown.loc[:, (shown != "").any()], folded=len(rows) > 12)


def _factors(sample: Sample) -> list[Table]:
    rows = []
    for factor in sample.factors:
        if len(levels := levels_in(sample.trials, factor)) > (factor.key == "task"):
            had = sample.trials.groupby(["participant", factor.column]).size().unstack()[levels]
            counts = [f"{level} ({had[level].count()})" for level in levels]
            layout = LAYOUTS[layout_of(had.notna().to_numpy())]
            rows.append((factor.name, layout, some_of(counts, MOST_LEVELS)))
    shown = pd.DataFrame(rows, columns=["Factor", "Varies", "Levels (people)"])
    return [Table("Factors", shown)] if rows else []


def _unused(sample: Sample) -> list[str]:
    used = {factor.key for factor in (*sample.factors, sample.map_factor)}
    used |= {column_called(sample.data, name, "leave_out") for name in sample.rules.leave_out}
    used |= {*map(column_name, FIELD.findall("".join(sample.data.log.patterns.values())))}
    for own in sample.rules.contrasts_in(sample.data.study).values():
        used |= {column_name(name) for name in (*own.factors, *own.where, own.measure)}
    others = sample.data.log.others.items()
    return [theirs for ours, theirs in others if not {ours, column_name(theirs)} & used]


def as_found_text(sample: Sample) -> str:
    """For a method, where there is no design to describe."""
    phases = [part.title.lower() for part in sample.phases if part.name]
    held = counted(len(sample.data.study.tasks), "task")
    if (session := sample.factor("session")) in sample.factors:
        held += f" over {counted(len(levels_in(sample.trials, session)), 'session')}"
    parts = f", and were analysed as {listed(phases)}." if phases else "."
    return f"{_trial_text(sample)} The data hold {held}{parts}"


def _trial_text(sample: Sample) -> str:
    trials, study = sample.everyones_trials, sample.data.study
    counts = listed([_NUMBERS[count] for count in np.unique(options_of(trials))] or ["two"], "or")
    text = f"On each trial, participants chose between {counts} "
    if study.features:
        features = listed([f"{feature.name} ({_values(feature)})" for feature in study.features])
        text += f"answers to a stimulus that was described by {features}."
    elif "stimulus" in trials and trials["stimulus"].nunique() > 1:
        text += "answers to a stimulus, which is known here only by its name."
    else:
        text += "options."
    if study.reward_range:
        least, most = (f"{each:,g}".replace("-", "−") for each in study.reward_range)
        text += f" The feedback was a reward, of {least} to {most}."
    elif shows := sample.rules.feedback_shows:
        told = "showed the right answer" if shows == "answer" else "said only right or wrong"
        text += f" The feedback {told}."
    if "feedback_shown" in trials:
        told = trials.dropna(subset=["feedback_shown", "correct"]).query("in_time")
        if false := (told["feedback_shown"] != told["correct"]).sum():
            text += (
                f" On {false:,} trials ({false / len(told):.1%}) the feedback was false. Accuracy "
                "goes by the right answer, and not by what people were told."
            )
    if watched := trials["watched"].sum():
        text += f" {watched:,} trials were only watched, and asked for no response."
    return text
