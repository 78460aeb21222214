"""Text to start a paper from: the method as it was run, and the main results in APA style."""

from collections import Counter
from collections.abc import Sequence

import pandas as pd

from analysis.page.blocks import Finding, Heading, Paragraph, Section
from analysis.paradigm import Findings
from analysis.stats.statistic import counted
from study.analysis_rules import Scored
from study.reading.dataset import Dataset, Participant
from study.records.schema import Session, maker


def write_up(data: Dataset, found: Findings) -> Section:
    section = Section("For a paper")
    if not (sessions := [each.participant.session for each in found.scored if not each.exclusion]):
        return section
    section.say("A draft to check and edit, also in write-up.txt.")
    if data.study.HAS_SESSIONS and not all(sessions):
        section.warn(
            f"These files do not record how they were collected, so the method below describes the "
            f"study {data.study.name}, and not necessarily yours."
        )
    section.add(*(Paragraph(caution, warning=True) for caution in found.cautions))
    method = [_sample_text(data, found.scored), *found.method, _apparatus_text(sessions)]
    method.append(f"{found.analysis} The analysis was done with {maker()}.")
    section.add(Heading("Method"), *map(Paragraph, filter(None, method)), Heading("Results"))
    section.add(*(Paragraph(text) for part in found.main for text in _results(part)))
    return section


def plain_text(draft: Section, banners: Sequence[str]) -> str:
    lines = [block.text for block in draft.blocks[1:] if isinstance(block, Heading | Paragraph)]
    return "\n\n".join([*banners, *lines]) + "\n"


def listed(items: Sequence[str], last: str = "and") -> str:
    return f" {last} ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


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
            counts = ", ".join(f"{count} {value}" for value, count in Counter(given).most_common())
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
        counts = "; ".join(
            f"{reason}: {reasons.count(reason)}" for reason in dict.fromkeys(reasons)
        )
        text += f" A further {counted(len(reasons), 'was', 'were')} left out ({counts})."
    return text


def _apparatus_text(stored: Sequence[Session | None]) -> str:
    sessions = [session for session in stored if session and session.rig]
    if not sessions:
        return ""

    def each(values: list[object]) -> str:
        return listed(sorted({str(value) for value in values}), "or")

    rates = [
        f"{s.rig['refresh_hz']:.0f} Hz" if s.rig.get("refresh_hz") else "an unmeasured rate"
        for s in sessions
    ]
    return (
        f"The task ran in PsychoPy {each([s.versions.get('psychopy', '') for s in sessions])} on a "
        f"screen refreshing at {each(list(rates))}, seen from "
        f"{each([format(s.rig['profile']['distance_cm'], 'g') for s in sessions])} cm."
    )


def _results(section: Section) -> list[str]:
    """A paragraph for each heading, from the sentences of the results that could be computed."""
    paragraphs: dict[str, list[str]] = {}
    title = section.title
    for block in section.blocks:
        if isinstance(block, Heading):
            title = f"{section.title}. {block.text}"
        elif isinstance(block, Finding) and block.statistic:
            paragraphs.setdefault(title, []).append(f"{block.label}: {block.sentence}")
    return [f"{title}. {' '.join(sentences)}" for title, sentences in paragraphs.items()]
