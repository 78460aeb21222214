"""Each participant's scores, and their own page."""

from collections.abc import Sequence

import pandas as pd

from analysis.page.blocks import Block, Curves, Paragraph, Plots, Section, Table
from analysis.stats.statistic import number
from study.klein.scoring import KleinScored

TESTS_TEXT = "Tests are two-sided at α = .05, and a plain p is not corrected for their number."
_COLUMN_NAMES = {
    "errors": "errors",
    "trials": "trials_to_criterion",
    "reached": "reached_criterion",
    "deducible": "deducible_accuracy",
}


def about_people(scored: Sequence[KleinScored], closest: dict[str, str]) -> list[Block]:
    trials = sum(len(each.participant.trials) for each in scored if not each.exclusion)
    rows = [
        (
            each.participant.id,
            len(each.participant.trials),
            ", ".join(number(scores["errors"], 0) for scores in each.instances.values()),
            number(each.transfer, 3),
            closest.get(each.participant.id, "–"),
        )
        for each in scored
    ]
    columns = ["Participant", "Trials", "Errors by instance", "Transfer", "Closest learner"]
    caption = "Each participant's scores (also in participants.csv)"
    return [
        Paragraph(
            f"The included participants had {trials:,} trials. The task is self-paced, so no trial "
            f"is dropped for its RT, and nobody is left out for low accuracy. {TESTS_TEXT}"
        ),
        Table(caption, pd.DataFrame(rows, columns=columns), folded=True),
    ]


def page_of(replays: pd.DataFrame, scored: KleinScored) -> list[Section]:
    person, learning = scored.participant, Section("Learning")
    learning.say(f"The transfer score is {number(scored.transfer, 3)}.")
    accuracy = person.trials.groupby(["instance", "block"])["correct"].mean()
    curves = [
        Curves(f"Instance {n}: accuracy by block", own[n].index.tolist(), [own.tolist()])
        for n, own in accuracy.groupby("instance")
    ]
    rows = [
        (n, number(each["errors"], 0), number(each["trials"], 0), number(each["deducible"]))
        for n, each in scored.instances.items()
    ]
    columns = ["Instance", "Errors", "Trials to criterion", "Deducible items right in block 1"]
    learning.add(
        Plots(curves), Table("Each instance that is learnt", pd.DataFrame(rows, columns=columns))
    )
    own = replays[replays["participant"] == person.id].sort_values("behind_best", kind="stable")
    titles = {"learner": "Learner", "log_likelihood": "Log-likelihood", "lapse": "Lapse"}
    shown = own[list(titles)].map(lambda x: x if isinstance(x, str) else number(x))
    table = Table("How well each predicts these answers, best first", shown.rename(columns=titles))
    return [learning, Section("Learners", [table] if len(own) else [])]


def row_of(closest: dict[str, str], scored: KleinScored) -> dict[str, object]:
    person = scored.participant
    row: dict[str, object] = {
        "trials": len(person.trials),
        "interruptions": person.interruptions,
        "transfer": scored.transfer,
        "closest_learner": closest.get(person.id, ""),
    }
    for measure, name in _COLUMN_NAMES.items():
        row |= {f"{name}_instance{n}": scores[measure] for n, scores in scored.instances.items()}
    return row | {f"accuracy_{asked}": score for asked, score in scored.questions.items()}
