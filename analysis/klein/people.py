"""Who took part, who was left out and why, and what interrupted them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from analysis.blocks import Section, Table
from analysis.stats.statistic import counted, number
from study.dataset import KleinDataset
from study.klein.scoring import KleinScored

_COLUMN_NAMES = {
    "errors": "errors",
    "trials": "trials_to_criterion",
    "reached": "reached_criterion",
    "deducible": "deducible_accuracy",
}


def participants(
    data: KleinDataset, scored: Sequence[KleinScored], closest: dict[str, str]
) -> Section:
    section = Section("Participants")
    rows = [_row(each, closest) for each in scored] + [
        {
            "participant": notice.participant,
            "included": 0,
            "exclusion": f"withdrawn: {notice.reason}",
        }
        for notice in data.withdrawals
    ]
    table = section.files["participants.csv"] = pd.DataFrame(rows)
    included, left_out = (table[table["included"] == flag] for flag in (1, 0))
    section.say(
        f"{counted(len(included), 'participant')} of {len(table)} "
        f"{'is' if len(included) == 1 else 'are'} included"
        + (f", with {included['trials'].sum():,.0f} trials. " if len(included) else ". ")
        + "The task is self-paced, so no trial is dropped for its RT, and nobody is left out for "
        "low accuracy. Tests are two-sided at α = .05, and are not corrected for their number."
    )
    if len(left_out):
        shown = left_out[["participant", "exclusion"]].set_axis(["Participant", "Reason"], axis=1)
        section.add(Table("Left out of the statistics", shown))
    if data.passed_over:
        section.warn(
            f"Not read, as not trial files: {', '.join(p.name for p in data.passed_over)}."
        )
    columns = ["Participant", "Trials", "Errors by instance", "Transfer", "Closest learner"]
    each_person = [
        (
            each.participant.id,
            len(each.participant.trials),
            ", ".join(number(scores["errors"], 0) for scores in each.instances.values()),
            number(each.transfer, 3),
            closest.get(each.participant.id, "–"),
        )
        for each in scored
    ]
    caption = "Each participant's scores (also in participants.csv)"
    section.add(Table(caption, pd.DataFrame(each_person, columns=columns), folded=True))
    return section


def _row(scored: KleinScored, closest: dict[str, str]) -> dict[str, object]:
    person = scored.participant
    row: dict[str, object] = {
        "participant": person.id,
        "included": int(not scored.exclusion),
        "exclusion": scored.exclusion,
        "origin": person.origin,
        "trials": len(person.trials),
        "interruptions": len(person.session.interruptions) if person.session else np.nan,
        "transfer": scored.transfer,
        "closest_learner": closest.get(person.id, ""),
    }
    for measure, name in _COLUMN_NAMES.items():
        row |= {f"{name}_instance{n}": scores[measure] for n, scores in scored.instances.items()}
    return row | {f"accuracy_{asked}": score for asked, score in scored.questions.items()}
