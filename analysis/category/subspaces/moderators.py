"""What the gain from a shared subspace depends on: what people declared, and how they did."""

from functools import cache, partial

import numpy as np
import pandas as pd

from analysis.category.designed_sample import DesignedSample
from analysis.page.blocks import Heading, Section
from analysis.stats import simple
from analysis.stats.anova import split_plot
from analysis.stats.statistic import Statistic, Unavailable
from analysis.stats.trial_model import clustered_logistic
from study.category.maps import RELATIONS

GAIN = (
    "The [same-subspace group did better|"
    "same-subspace group did worse|groups did not clearly differ]"
)


def _moderated(
    section: Section, sample: DesignedSample, name: str, halves: dict[str, tuple[str, pd.Series]]
) -> None:
    """The target task's gain in each half, and whether it differs between them."""
    after = sample.accuracy(sample.rules.target_task, sample.rules.correlation_accuracy)
    own = {key: after.loc[flags.index[flags]] for key, (_, flags) in halves.items()}
    for key, (label, _) in halves.items():
        section.between(
            f"gain_{name}_{key}",
            label,
            sample.by_relation(own[key]),
            GAIN,
            classical=sample.rules.classical,
        )
    half, ids = [key for key in own for _ in own[key]], [id for x in own.values() for id in x.index]
    relations = sample.people["relation"].loc[ids].tolist()
    factors = {"half": (list(halves), half), "subspace": (list(RELATIONS), relations)}
    scores = after.loc[ids].to_numpy()[:, None]
    section.find(
        f"F_{name}_subspace",
        "Interaction",
        lambda: split_plot(scores, factors, classical=sample.rules.classical)["half:subspace"],
        "The gain differed between the two",
        "The gain did not clearly differ between them",
    )


def by_declared_rule(
    section: Section, sample: DesignedSample, knew: pd.DataFrame, verb: str
) -> None:
    source, target = sample.pair
    if (own := knew[knew["task"] == source]).empty:
        return
    verdicts = own.groupby("participant")["correct"].last().reindex(sample.paired)
    section.add(Heading(f"The gain in task {target}, by who {verb} in task {source}"))
    halves = {"yes": ("Those who did", verdicts == 1), "no": ("Those who did not", verdicts == 0)}
    _moderated(section, sample, "declared", halves)
    before = sample.accuracy(source, sample.rules.correlation_accuracy).loc[sample.paired]
    section.find(
        f"r_declared_accuracy_task{source}",
        f"Whether they did, and accuracy in task {source}",
        partial(simple.correlation, verdicts, before, classical=sample.rules.classical),
        "Those who did were [more|less] accurate, so this split and the next overlap",
        "The two were not clearly related",
    )


def by_first_task(section: Section, sample: DesignedSample) -> None:
    source, target = sample.pair
    scores = sample.accuracy(source, sample.rules.correlation_accuracy).loc[sample.paired]
    # Within each first map, or the upper half would mostly be those with the easier one.
    medians = scores.groupby(sample.people["sign"]).transform("median")
    section.add(Heading(f"The gain in task {target}, by accuracy in task {source}"))
    halves = {
        "high": ("Above their map's median", scores > medians),
        "low": ("At or below it", scores <= medians),
    }
    _moderated(section, sample, "performance", halves)


def pooled_over_tasks(section: Section, sample: DesignedSample) -> None:
    """With two subspaces that are crossed over the two tasks, each order counts equally."""
    cells: dict[tuple[str, ...], list[str]] = {}
    for person in (each for each in sample.included if each.id in sample.paired):
        order = tuple(sample.study.maps[person.maps[task]].subspace for task in sample.pair)
        cells.setdefault(order, []).append(person.id)
    if len(names := sorted({name for order in cells for name in order})) != 2 or len(cells) != 4:
        return
    scores = [
        sample.both_tasks(pd.Index(people), sample.rules.anova_accuracy).to_numpy()
        @ np.where(np.array(order) == names[0], 0.25, -0.25)
        for order, people in cells.items()
    ]
    section.find(
        f"accuracy_pooled_{'_'.join(names)}",
        f"Accuracy over both tasks, {' − '.join(names)}",
        partial(simple.sum_of_means, scores, hsu=not sample.rules.classical),
        f"People did better on maps of the [{'|'.join(names)}] subspace",
        "Accuracy did not clearly differ between the subspaces",
    )


def logistic_model(section: Section, sample: DesignedSample) -> None:
    source, target = sample.pair
    first = sample.accuracy(source, "trials").loc[sample.paired].dropna()
    trials = sample.learning_trials
    trials = trials[(trials["task"] == target) & trials["participant"].isin(first.index)]
    same = np.where(trials["relation"] == "same", 0.5, -0.5)
    earlier = trials["participant"].map((first - first.mean()) * 10).astype(float)
    progress = trials["trial"] / sum(sample.block_lengths(target)) - 0.5
    predictors = pd.DataFrame(
        {
            "subspace": same,
            "first": earlier,
            "subspace_first": same * earlier,
            "progress": progress,
            "subspace_progress": same * progress,
        }
    ).join(pd.get_dummies(trials["map"], prefix="map", drop_first=True))
    effects = cache(
        lambda: clustered_logistic(trials["correct"], predictors, trials["participant"])
    )

    def effect(name: str) -> Statistic:
        if "progress" in name and sample.open_ended(target):
            raise Unavailable("the task ran to a criterion, so late trials are of slow learners")
        return effects()[name]

    section.add(Heading(f"A logistic model of task {target}'s trials"))
    section.say(
        f"Whether each choice was right, given the subspace, accuracy in task {source}, progress "
        "through the task and the map. Predictors are centred, effects are population averages, "
        "and standard errors are clustered by participant."
    )
    odds = "The odds of a right choice were {} "
    wordings = {
        "subspace": ("Same − different", f"{odds}in the same subspace"),
        "first": (f"Task {source} accuracy, per 10 points", f"{odds}after a better task {source}"),
        "subspace_first": (f"Subspace × task {source}", "That slope was {} in the same subspace"),
        "progress": ("Start to end", f"{odds}at the end of the task"),
        "subspace_progress": (
            "Subspace × progress",
            "The rate of learning was {} in the same subspace",
        ),
    }
    for name, (label, wording) in wordings.items():
        sentence = wording.format("[higher|lower|not clearly different]")
        section.find(f"b_{name}", label, partial(effect, name), sentence)
