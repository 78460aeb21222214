"""What happens within blocks, and over the breaks between them."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from analysis.category.designed_sample import DesignedSample
from analysis.page.blocks import Heading, Section
from analysis.stats import simple
from analysis.stats.statistic import NAN


def half_block_changes(sample: DesignedSample) -> pd.DataFrame:
    """Each participant's mean change between half-blocks: within a block, and over a break.

    Phases that end at a criterion are left out. Only a poor block has another after it there, so
    accuracy would rise over their breaks by chance alone.
    """
    trials, left_out = sample.trials, sample.open_ended()
    counts = trials["correct"].notna() & ~trials["retest"] & ~trials["phase"].isin(left_out)
    (person, ids), (task, tasks) = (pd.factorize(trials[key]) for key in ("participant", "task"))
    shape = len(ids), len(tasks), trials["block"].max() + 2
    block = np.ravel_multi_index((person, task, trials["block"].to_numpy()), shape)
    place = pd.Series(block).groupby(block).cumcount().to_numpy()
    half = (2 * block + (place >= np.bincount(block)[block] / 2))[counts]
    halves = simple.group_means(half, trials["correct"][counts], 2 * np.prod(shape))
    early, late = np.moveaxis(halves.reshape(*shape, 2), -1, 0)
    within, between = late - early, early[..., 1:] - late[..., :-1]
    # Learning slows down, so a break is set against the blocks on both sides of it.
    contrast = (within[..., :-1] + within[..., 1:]) / 2 - between
    changes = {"within": within, "between": between, "contrast": contrast}
    by_person = {name: pd.DataFrame(x.reshape(len(ids), -1), ids) for name, x in changes.items()}
    return pd.DataFrame({name: own.mean(axis=1) for name, own in by_person.items()})


def within_and_between(section: Section, sample: DesignedSample) -> None:
    changes = half_block_changes(sample)
    section.add(Heading("Learning within and between blocks"))
    moved = "Accuracy [rose|fell|did not clearly change] from"
    wording = f"{moved} the first half of a block to the second"
    section.paired("change_within_blocks", "Within blocks", changes["within"], wording)
    if sample.is_series and changes["between"].isna().all():  # Each task is one block.
        return
    wording = f"{moved} the half-block before a break to the one after"
    section.paired("change_between_blocks", "Between blocks", changes["between"], wording)
    section.say(
        "The next row sets each break against the two blocks around it. It has no test: the "
        "halves of a balanced block are not alike, so it is not 0 even for a learner that knows "
        "nothing of breaks. Rest is tested by giving groups breaks of different lengths."
    )
    section.find(
        "change_within_minus_between",
        "The blocks around a break − that break",
        lambda: replace(simple.mean(changes["contrast"]), ci_low=NAN, ci_high=NAN),
        "This is the mean change in the blocks around a break, less the change over it",
    )
    _break_length(section, sample, changes["between"])


def _break_length(section: Section, sample: DesignedSample, over_breaks: pd.Series) -> None:
    planned = sorted({cell.break_seconds for cell in sample.study.cells})
    if sample.people["break_seconds"].isna().all() or len(planned) < 2:
        return
    section.add(Heading("Break length"))
    by_task = sample.learning_trials.groupby(["participant", "task"])["correct"].mean()
    measures = {
        "accuracy": ("Accuracy over all tasks", by_task.groupby("participant").mean()),
        "change": ("The change over a break", over_breaks),
    }
    for short, long in combinations(planned, 2):
        for key, (what, values) in measures.items():
            section.between(
                f"break_{key}_{long:g}_{short:g}",
                f"{what}, {long:g} s − {short:g} s",
                sample.split(values, "break_seconds", (long, short)),
                "It was [higher|lower] with the longer breaks",
                "It did not clearly depend on the break's length",
                classical=sample.rules.classical,
            )
