"""A whole report: a paradigm's findings, with the sections that every report has."""

from collections.abc import Iterator
from contextvars import copy_context
from dataclasses import replace
from functools import partial

from analysis.page.blocks import ON_PICTURE, Section
from analysis.page.drawing_ahead import Drawing
from analysis.page.holm import correct_by_holm
from analysis.page.lead import lead_of
from analysis.page.repeats import yield_ids
from analysis.page.report import Report
from analysis.paradigm import Findings, Request, analyses_of
from analysis.sections.online import online_against_lab
from analysis.sections.own_contrasts import own_contrasts
from analysis.sections.participants import participant_pages, participants
from analysis.sections.reruns import both_ways, each_version, of_version
from analysis.sections.surveys import quizzes, surveys
from analysis.sections.timing import timing
from analysis.sections.write_up import plain_text, write_up
from analysis.stats.statistic import counted
from analysis.stats.variables import Variables
from study.records.schema import maker

BANNERS = {
    "simulated": "Simulated data. A model made these choices; any RTs and self-reports are random.",
    "pilot": "Pilot data. These sessions were run to try the study.",
}


def assemble(request: Request, drawing: Drawing | None = None) -> Report:
    """With a `drawing`, each figure is begun as soon as its section has it."""
    request = of_version(request)
    data, rules = request.data, request.rules
    # If exclusions change the banners, the figures are drawn again.
    likely = _banners({person.origin for person in data.participants})
    (context := copy_context()).run(ON_PICTURE.set, partial((drawing or Drawing()).begin, likely))
    found, sections = context.run(_sections, request)
    included = [each for each in found.scored if not each.exclusion]
    origins = {each.participant.origin for each in included or found.scored}
    banners = _banners(origins)
    named, own = rules.primary_in(data.study), rules.contrasts_in(data.study)
    usual = "What do the study's own contrasts show?" if {*named} & {*own} else found.question
    question = rules.question or data.study.question or usual
    correct_by_holm(sections, named or found.primary)
    lead = lead_of(sections, question, named or found.primary, bool(named))
    lead, everyone = both_ways(request, lead, found, lambda other: _sections(other)[1])
    sections.append(everyone)
    lead, versions = each_version(request, lead, lambda other: _sections(other)[1])
    sections.insert(1, versions)
    found = replace(found, method=[*found.method, *versions.method])
    draft = write_up(data, found, sections, lead, bool(named), rules.classical)

    def texts() -> Iterator[tuple[str, str]]:
        yield from participant_pages(found, banners)
        if included:
            yield "write-up.txt", plain_text(draft, banners)

    return Report(
        f"Report on {data.name}",
        [*sections, draft],
        f"Study {data.study.name} · {counted(len(included), 'participant')} · {maker()}",
        banners,
        found.published,
        " and ".join(sorted(origins)),
        texts,
        lead,
    )


def _banners(origins: set[str]) -> list[str]:
    return [banner for origin, banner in BANNERS.items() if origin in origins]


def _sections(request: Request) -> tuple[Findings, list[Section]]:
    data, found = request.data, analyses_of(request.data.study.kind).report(request)
    rules = request.rules
    persons = [each.participant for each in found.scored if not each.exclusion]
    sections = [participants(data, found), quizzes(persons), *found.sections]
    sections.append(surveys(persons, data.study))
    if data.study.HAS_SESSIONS:
        sections += [
            timing(data, found.block_columns),
            online_against_lab(persons, rules.classical),
        ]
    as_read = partial(Variables.as_read, data, [person.id for person in persons])
    own = own_contrasts(rules.contrasts_in(data.study), found.variables or as_read, rules.classical)
    yield_ids(sections, {each.id for each in own.findings})
    sections.insert(2, own)
    return replace(found, main=[own, *found.main]), sections
