"""The primary results once more: with everyone put back, and in each version of a design."""

from collections.abc import Callable
from dataclasses import replace

import pandas as pd

from analysis.page.blocks import DATA, PRIMARY, Finding, Heading, Section, Table, lowered
from analysis.page.holm import correct_by_holm
from analysis.page.lead import Lead
from analysis.paradigm import Findings, Request
from analysis.stats.statistic import counted
from study.design.changes import named
from study.records.versions import Version, analysed, task_changes

SectionsOf = Callable[[Request], list[Section]]


def _again(lead: Lead, sections: list[Section], ending: str) -> list[Finding]:
    """The primary results as these sections have them, under ids of their own."""
    correct_by_holm(sections, [answer.finding.id for answer in lead.answers])
    found, again = {each.id: each for section in sections for each in section.findings}, []
    for answer in lead.answers:
        own = found.get(id := answer.finding.id, Finding(id, "", None, "Not computed."))
        again.append(replace(own, id=f"{id}_{ending}", label=answer.title))
    return again


def both_ways(
    request: Request, lead: Lead, found: Findings, sections_of: SectionsOf
) -> tuple[Lead, Section]:
    """With the people whom a lab's rule left out for their accuracy."""
    section = Section("With nobody left out for accuracy", part=PRIMARY)
    if not (dropped := sum(each.left_out_for_accuracy for each in found.scored)):
        return lead, section
    people = counted(dropped, "participant")
    section.gist = f"The primary results with {people} put back."
    section.opening = f"We repeated the primary tests with the {people} at chance put back."
    warning = f"The rule chance_percentile left out {people}, which can by itself make an effect."
    section.warn(
        f"{warning} It selects people on the result, so it raises mean accuracy and makes "
        "accuracies in different tasks correlate negatively. Report the primary results both ways."
    )
    no_rule = replace(request, rules=request.rules.model_copy(update={"chance_percentile": 0}))
    section.add(*_again(lead, sections_of(no_rule), "everyone"))
    pairs = zip(lead.answers, section.findings, strict=True)
    answers = [answer._replace(with_everyone=lowered(own.stated)) for answer, own in pairs]
    warnings = {warning: section.title, **lead.warnings}
    return lead._replace(answers=answers, warnings=warnings), section


def of_version(request: Request) -> Request:
    """With the study of the people who are analysed."""
    chosen = analysed(request.data.versions, request.rules.design_version)
    return replace(request, data=replace(request.data, study=chosen.study)) if chosen else request


def each_version(request: Request, lead: Lead, sections_of: SectionsOf) -> tuple[Lead, Section]:
    """The section's `method` is for the write-up."""
    section, versions = Section("Versions of the design", part=DATA), request.data.versions
    pooled = request.rules.design_version == "all"
    if not (main := analysed(versions, None if pooled else request.rules.design_version)):
        return lead, section
    others = [version for version in versions if version is not main]

    def differences(version: Version) -> str:
        return named(task_changes(main.study, version.study))

    def people(version: Version) -> str:
        return counted(len(version.sessions), "participant")

    warning = f"The design changed during the study. This report is of version {main.number} alone."
    if pooled:
        warning = f"The design changed during the study. This pools its {len(versions)} versions."
    section.gist = f"{len(versions)} versions, {'pooled' if pooled else 'kept apart'}."
    section.warn(warning)
    columns = ["Version", "Participants", "First", "Last", f"Changes from version {main.number}"]
    rows = [
        (v.number, len(v.sessions), *(v.sessions[n].participant for n in (0, -1)), differences(v))
        for v in versions
    ]
    section.add(Table("Who had each version", pd.DataFrame(rows, columns=columns)))
    section.say(
        f"For the whole report on another, add --set design_version={others[0].number}. If the "
        "changes cannot matter to your question, design_version=all pools them. Either can go in "
        "the data folder's analysis.toml, where it holds for fits too."
    )
    sentences = [f"This describes version {main.number} of the design, run with {people(main)}."]
    sentences += [
        f"Version {each.number}, run with {people(each)}, differed in {differences(each)}."
        for each in others
    ]
    sentences.append(f"The versions were analysed {'together' if pooled else 'apart'}.")
    section.method.append(" ".join(sentences))
    for version in versions if pooled else others:
        rules = request.rules.model_copy(update={"design_version": version.number})
        own = of_version(replace(request, rules=rules, fits=None, inference=None))
        section.add(Heading(f"The primary results in version {version.number}"))
        section.add(*_again(lead, sections_of(own), f"version{version.number}"))
    return lead._replace(warnings={warning: section.title, **lead.warnings}), section
