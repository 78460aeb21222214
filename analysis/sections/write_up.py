"""Text to start a paper from: the method as it was run, and the main results in APA style."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence

import pandas as pd

from analysis.page.blocks import (
    FOR_A_PAPER,
    PRIMARY,
    Block,
    Finding,
    Heading,
    Paragraph,
    Section,
    findings_in,
)
from analysis.page.lead import Lead
from analysis.paradigm import Findings
from analysis.stats.statistic import counted, listed
from study.analysis_rules import Scored
from study.reading.dataset import Dataset, Participant
from study.reading.surveys import spellings
from study.records.schema import Session, maker


def write_up(
    data: Dataset,
    found: Findings,
    sections: Sequence[Section],
    lead: Lead,
    named: bool,
    classical: bool,
) -> Section:
    """`named`: the study chose its primary contrasts."""
    section = Section("For a paper", part=FOR_A_PAPER, gist="A method and results to edit.")
    if not (sessions := [each.participant.session for each in found.scored if not each.exclusion]):
        return section
    section.say("A draft to check and edit, also in write-up.txt.")
    cautions = [*found.cautions]
    if data.study.HAS_SESSIONS and not all(sessions):
        cautions.append(
            f"These files do not record how they were collected, so the method below describes the "
            f"study {data.study.name}, and not necessarily yours."
        )
    paragraphs = [
        block for each in sections for block in each.blocks if isinstance(block, Paragraph)
    ]
    cautions += [each.text for each in paragraphs if each.warning and not each.for_paper]
    if cautions:
        section.add(Heading("To check first"))
        section.add(*(Paragraph(caution, warning=True) for caution in dict.fromkeys(cautions)))
    primary = {answer.finding.id for answer in lead.answers}
    method = [_sample_text(data, found.scored), *found.method, _apparatus_text(sessions)]
    method.append(f"{found.analysis} {_primary_text(lead, named)}".strip())
    told = [
        finding
        for each in sections
        for finding in each.findings
        if finding.id in primary or any(each is other for other in found.main)
    ]
    method += filter(None, [_tests_text(told, classical)])
    method += [paragraph for each in found.main for paragraph in each.method]
    method[-1] += f" The analysis was done with {maker()}."
    section.add(Heading("Method"), *map(Paragraph, filter(None, method)))
    results = [
        (text, is_primary)
        for each in sections
        for text, is_primary in _paragraphs(each, primary)
        if is_primary or any(each is other for other in found.main)
    ]
    for title, wanted in (("Results", True), ("Exploratory results", False)):
        if own := [text for text, is_primary in results if is_primary == wanted]:
            section.add(Heading(title if primary else "Results"), *map(Paragraph, own))
    return section


def _primary_text(lead: Lead, named: bool) -> str:
    titles = [f"“{answer.title.replace(' · ', '” in “')}”" for answer in lead.answers]
    sentences, found = [], [answer.finding.statistic for answer in lead.answers]
    if titles and named:
        were = "contrast was" if len(titles) == 1 else "contrasts were"
        sentences.append(
            f"The primary {were} {listed(titles)}, and all other tests are exploratory."
        )
    if tests := sum(each.p_holm >= 0 for each in found if each):
        sentences.append(
            f"Beside its plain p, each of the {tests} primary tests has Holm's correction for them."
        )
    return " ".join(sentences)


def plain_text(draft: Section, banners: Sequence[str]) -> str:
    lines = [block.text for block in draft.blocks[1:] if isinstance(block, Heading | Paragraph)]
    return "\n\n".join([*banners, *lines]) + "\n"


def described(people: Sequence[Participant]) -> tuple[dict[str, pd.Series], list[str]]:
    """The numeric demographics, by participant, and a phrase for every question."""
    sessions = [person.session for person in people]
    table = pd.DataFrame(
        [session.demographics if session else {} for session in sessions], dtype=object
    )
    numeric, phrases = {}, []
    for name, column in table.items():
        given = column[column.notna() & (column != "")]
        if given.empty:
            continue
        unanswered = f", {missing} not given" if (missing := len(column) - len(given)) else ""
        if all(isinstance(value, int) for value in given):
            x = numeric[name] = given.astype(float).reindex(column.index)
            sd = f"SD = {x.std():.1f}, " if len(given) > 1 else ""
            phrases.append(
                f"{name}: M = {x.mean():.1f}, {sd}range {x.min():g} to {x.max():g}{unanswered}"
            )
        else:
            asked = (s.study.demographics.get(str(name).partition(".")[0]) for s in sessions if s)
            meant = spellings(question.options for question in asked if question)
            tally = Counter(meant.get(value, value) for value in given)
            counts = ", ".join(f"{count} {value}" for value, count in tally.most_common())
            phrases.append(f"{name}: {counts}{unanswered}")
    return numeric, phrases


def _sample_text(data: Dataset, scored: Sequence[Scored]) -> str:
    included = [each.participant for each in scored if not each.exclusion]
    reasons = [each.exclusion.partition(" (")[0] for each in scored if each.exclusion]
    reasons += ["withdrawn"] * len(data.withdrawals)
    phrases = described(included)[1]
    text = f"The sample was {counted(len(included), 'participant')}"
    text += f" ({'; '.join(phrases)})." if phrases else "."
    if reasons:
        counts = "; ".join(f"{reason}: {count}" for reason, count in Counter(reasons).items())
        text += f" A further {counted(len(reasons), 'was', 'were')} left out ({counts})."
    if kept := sum(bool(each.at_chance) for each in scored if not each.exclusion):
        text += f" Of those included, {counted(kept, 'was', 'were')} not above chance in any task."
    return text


def _apparatus_text(stored: Sequence[Session | None]) -> str:
    sessions = [session for session in stored if session and session.rig]
    lab, online = ([s for s in sessions if s.in_a_browser == each] for each in (False, True))

    def each(values: Iterable[object]) -> str:
        return listed(sorted({str(value) for value in values}), "or")

    def distance(own: list[Session]) -> str:
        return each(format(s.rig["profile"]["distance_cm"], "g") for s in own)

    def opening(own: list[Session]) -> str:
        return f"For {counted(len(own), 'participant')}, the" if lab and online else "The"

    sentences = []
    if lab:
        rates = (
            f"{s.rig['refresh_hz']:.0f} Hz" if s.rig.get("refresh_hz") else "an unmeasured rate"
            for s in lab
        )
        version = each(s.versions.get("psychopy", "") for s in lab)
        sentences.append(
            f"{opening(lab)} task ran in PsychoPy {version} on a screen refreshing at "
            f"{each(rates)}, seen from {distance(lab)} cm."
        )
    if online:
        sentences.append(
            f"{opening(online)} task ran online with jsPsych, in each participant's own browser. "
            "They were asked to match a box on the screen to a bank card, and stimuli were sized "
            f"for an assumed distance of {distance(online)} cm."
        )
    return " ".join(sentences)


def _paragraphs(section: Section, primary: Collection[str]) -> Iterator[tuple[str, bool]]:
    """For each heading, its primary results and then its others, and which of the two they are."""
    waiting = section.opening  # for the section's first paragraph
    for heading, blocks in _under_headings(section):
        leading = {
            each.id
            for block in blocks
            for each in findings_in(block)
            if each.statistic and (each.id in primary or section.part == PRIMARY)
        }
        sentences: dict[bool, list[str]] = {True: [], False: []}
        for block in blocks:
            # What qualifies a heading's results goes with the most important of them.
            if isinstance(block, Paragraph) and block.for_paper:
                sentences[bool(leading)].append(block.text)
            for each in findings_in(block):
                if each.id in leading or (each.statistic and each is block and not each.same_as):
                    sentences[each.id in leading].append(each.stated)
        opening = heading.opening or waiting
        for is_primary, own in sentences.items():
            if own:
                waiting = ""
                yield " ".join(filter(None, [opening, *own])), is_primary


def _under_headings(section: Section) -> list[tuple[Heading, list[Block]]]:
    parts: list[tuple[Heading, list[Block]]] = [(Heading(""), [])]
    for block in section.blocks:
        if isinstance(block, Heading):
            parts.append((block, []))
        else:
            parts[-1][1].append(block)
    return parts


def _tests_text(findings: Sequence[Finding], classical: bool) -> str:
    """As a paper's method describes those that its results have."""
    found = {each.id: each.statistic for each in findings if each.statistic}
    levene = [found.pop(id) for id in [*found] if id.startswith("levene_task")]
    kinds, sentences = {each.kind for each in found.values()}, []
    between = [each for each in found.values() if each.effect == "d"]
    if any(each.df1 in (1, 2, 3) and each.n > each.df1 + 2 for each in between):
        sentences.append("Where the smaller group has n < 5, a t test has n − 1 df (Hsu's).")
    if "F" in kinds and classical:
        sentences.append("ANOVAs used type III sums of squares.")
        if any(each.epsilon > 0 for each in found.values()):
            sentences.append("Repeated measures had the Greenhouse–Geisser correction.")
    elif "F" in kinds:
        sentences.append(
            "ANOVAs compared unweighted cell means, with degrees of freedom by Box's "
            "approximation, which assumes neither equal variances nor sphericity."
        )
    if "r" in kinds:
        how = ", tested on Fisher's z with the larger of its usual and its jackknife standard error"
        if classical:
            how = ", and two were compared by Fisher's z" if "z" in kinds else ""
        sentences.append(f"Correlations were Pearson's{how}.")
    if levene:
        centre = "mean" if classical else "median"
        sentences.append(f"Spreads were compared by Levene's test, centred on the {centre}.")
    return " ".join(sentences)
