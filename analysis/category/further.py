"""Analyses that the paper mentions without reporting, and others that a reviewer will ask for."""

from functools import partial
from itertools import combinations

import pandas as pd

from analysis.category.breaks import within_and_between
from analysis.category.designed_sample import DesignedSample
from analysis.category.self_reports import knew_rule
from analysis.category.subspaces import moderators
from analysis.category.subspaces.correlations import correlations_by_block
from analysis.page.blocks import Heading, Section
from analysis.sections.write_up import described
from analysis.stats import simple


def further(sample: DesignedSample) -> Section:
    section = Section("Further analyses")
    if not sample.included:
        return section
    section.say("Among this many tests, some will pass .05 by chance.")
    declared = knew_rule(sample)
    if len(sample.paired):
        moderators.by_declared_rule(section, sample, *declared)
        moderators.by_first_task(section, sample)
        correlations_by_block(section, sample)
        moderators.logistic_model(section, sample)
    if not sample.is_series:
        _between_maps(section, sample, *declared)
    moderators.pooled_over_tasks(section, sample)
    within_and_between(section, sample)
    _demographics(section, sample)
    return section


def _between_maps(section: Section, sample: DesignedSample, knew: pd.DataFrame, verb: str) -> None:
    study = sample.study
    if len(study.map_orders) > 1:
        section.add(Heading("One map against another"))
    for task in range(1, len(study.tasks) + 1):
        for first, second in combinations(dict.fromkeys(o[task - 1] for o in study.map_orders), 2):
            names, key = (first, second), f"{first}_{second}".lower()
            scores = sample.accuracy(task, sample.rules.anova_accuracy)
            section.between(
                f"accuracy_task{task}_{key}",
                f"Accuracy, {first} − {second}",
                sample.split(scores, f"map_task{task}", names),
                f"People did better on [{first}|{second}]",
                "Accuracy did not clearly differ between the maps",
                classical=sample.rules.classical,
            )
            if len(own := knew[knew["task"] == task]):
                groups = [own["correct"][own["map"] == name] for name in names]
                section.find(
                    f"declared_task{task}_{key}",
                    f"Share who {verb}, {first} − {second}",
                    partial(simple.share_difference, *groups),
                    f"More did for [{first}|{second}]",
                    "The shares did not clearly differ",
                )


def _demographics(section: Section, sample: DesignedSample) -> None:
    numeric, phrases = described(sample.included)
    if not phrases:
        return
    section.add(Heading("Demographics"))
    section.say(f"Of the included participants, {'; '.join(phrases)}.")
    overall = sample.by_task().mean(axis=1)
    for name, values in numeric.items():
        section.find(
            f"r_accuracy_{name}",
            f"Accuracy and {name}",
            partial(simple.correlation, values, overall, classical=sample.rules.classical),
            f"Accuracy over all tasks [rose with|fell with|was not clearly related to] {name}",
        )
