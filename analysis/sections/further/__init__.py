"""Analyses that the paper mentions without reporting, and others that a reviewer will ask for."""

from analysis.blocks import Section
from analysis.evidence import Evidence
from analysis.sections.further import blocks, people, trials


def further(evidence: Evidence) -> Section:
    section = Section("Further analyses")
    if not evidence.included:
        return section
    section.say("These are exploratory. Among this many tests, some will pass .05 by chance.")
    if evidence.groups[0].members:
        people.by_declared_rule(section, evidence)
        people.by_first_task(section, evidence)
        blocks.correlations_by_block(section, evidence)
        trials.logistic_model(section, evidence)
    people.by_subspace_of_map(section, evidence)
    blocks.within_and_between(section, evidence)
    trials.reaction_times(section, evidence)
    people.demographics(section, evidence)
    return section
