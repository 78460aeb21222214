"""Who took part, who was left out and why, and which trials count."""

from collections import Counter

import numpy as np
import pandas as pd

from analysis.blocks import Section, Table
from analysis.evidence import Evidence
from analysis.stats.statistic import counted, number

_MEASURES = {"trials": "the mean over trials", "blocks": "the mean of the block accuracies"}


def participants(evidence: Evidence) -> Section:
    section, data = Section("Participants"), evidence.data
    table = section.files["participants.csv"] = _table(evidence)
    left_out = table[table["included"] == 0]
    section.say(
        f"{counted(len(evidence.included), 'participant')} of {len(table)} "
        f"{'is' if len(evidence.included) == 1 else 'are'} included. {_trial_counts(evidence)}"
    )
    if len(left_out):
        shown = left_out[["participant", "condition", "exclusion"]]
        section.add(
            Table(
                "Left out of the statistics",
                shown.set_axis(["Participant", "Cell", "Reason"], axis=1),
            )
        )
    section.add(_cells(evidence, table))
    section.say(rules_text(evidence))
    if data.passed_over:
        section.warn(
            f"Not read, as not trial files: {', '.join(p.name for p in data.passed_over)}."
        )
    if short := _shorter_than_planned(evidence):
        section.warn(
            f"Included, but without the study's {data.study.n_trials} trials: {', '.join(short)}. "
            "If these data are from another design, name it with --study."
        )
    accuracies = [name for name in table if name.startswith("accuracy_task")]
    shown = table[["participant", "condition", "trials", "missed", "outside_rt_limits"]].fillna("")
    shown = shown.set_axis(["Participant", "Cell", "Trials", "Missed", "Outside RT limits"], axis=1)
    for name in accuracies:
        shown[f"Task {name.removeprefix('accuracy_task')}"] = table[name].map(
            lambda x: number(x, 3)
        )
    section.add(Table("Each participant's accuracy (also in participants.csv)", shown, folded=True))
    return section


def _table(evidence: Evidence) -> pd.DataFrame:
    rows = []
    for scored in evidence.scored:
        person = scored.participant
        answered = int(person.trials["choice"].count())
        row: dict[str, object] = {
            "participant": person.id,
            "included": int(not scored.exclusion),
            "exclusion": scored.exclusion,
            "origin": person.origin,
            "condition": evidence.condition(person),
            "subspace": evidence.relation(scored),
            "trials": len(person.trials),
            "missed": len(person.trials) - answered,
            "outside_rt_limits": answered - int(scored.kept.sum()),
            "interruptions": len(person.session.interruptions) if person.session else np.nan,
        }
        for task, score in scored.tasks.items():
            row[f"map_task{task}"] = score.map
            row[f"accuracy_task{task}"] = score.accuracy("trials")
            row[f"block_mean_task{task}"] = score.accuracy("blocks")
            if score.retest_by_block:
                row[f"interference_task{task}"] = score.interference
        rows.append(row)
    rows += [
        {"participant": notice.participant, "included": 0, "condition": ""}
        | {"exclusion": f"withdrawn: {notice.reason}"}
        for notice in evidence.data.withdrawals
    ]
    counts = dict.fromkeys(["trials", "missed", "outside_rt_limits"], "Int64")
    return pd.DataFrame(rows).astype(counts).astype(dict.fromkeys(counts, object))


def _trial_counts(evidence: Evidence) -> str:
    trials = evidence.trials
    if trials.empty:
        return "There is nothing to analyse yet."
    missed, kept = int(trials["choice"].isna().sum()), int(trials["kept"].sum())
    return (
        f"Of their {len(trials):,} trials, {missed:,} were missed and "
        f"{len(trials) - missed - kept:,} fell outside the RT limits, which leaves {kept:,}."
    )


def _cells(evidence: Evidence, table: pd.DataFrame) -> Table:
    included = Counter(table["condition"][table["included"] == 1])
    others = Counter(table["condition"][(table["included"] == 0) & (table["condition"] != "")])
    planned = [cell.name for cell in evidence.data.study.cells]
    names = [*included, *others]
    if all(name in planned for name in names):  # A lab's own CSV may not name the break length.
        names = planned
    rows = [(name, included[name], others[name]) for name in dict.fromkeys(names)]
    return Table("Cells", pd.DataFrame(rows, columns=["Cell", "Included", "Left out"]))


def rules_text(evidence: Evidence) -> str:
    rules, answered = evidence.rules, evidence.trials.dropna(subset="choice")
    exceptions = "".join(
        f"; {e.seconds:g} s in task {e.task}" + (f" for {' → '.join(e.maps)}" if e.maps else "")
        for e in rules.rt_floor_exceptions
    )
    timing = (
        f"Responses slower than {evidence.data.study.timing.response:g} s are dropped, as are "
        f"those faster than a floor ({rules.rt_floor:g} s{exceptions})."
    )
    if untimed := int(answered["rt"].isna().sum()):
        timing += f" No RT rule was applied to the {untimed:,} responses that have no rt."
    if untimed and untimed == len(answered):
        timing = "These data have no rt, so no RT rule was applied."
    chance = (
        f"Anyone below percentile {rules.chance_percentile:g} of guessing in every task is "
        "left out."
        if rules.chance_percentile
        else "Nobody is left out for low accuracy."
    )
    return (
        f"{timing} {chance} Accuracy is {_MEASURES[rules.correlation_accuracy]} for correlations "
        f"and the gain, and {_MEASURES[rules.anova_accuracy]} for ANOVAs, means and SDs. Tests are "
        "two-sided at α = .05, and are not corrected for their number."
    )


def _shorter_than_planned(evidence: Evidence) -> list[str]:
    people = [scored.participant for scored in evidence.included]
    odd = [
        f"{p.id} ({len(p.trials)})" for p in people if len(p.trials) != evidence.data.study.n_trials
    ]
    return odd if len(odd) <= 12 else [*odd[:12], f"and {len(odd) - 12} more"]
