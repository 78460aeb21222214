"""The parts of a paper's draft that are the same for every kind of study."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from analysis.blocks import Finding, Heading, Paragraph, Section
from analysis.page import maker
from analysis.stats.statistic import counted
from study.dataset import BaseDataset, BaseParticipant
from study.records import BaseSession


def add_draft(
    section: Section,
    folder: Path,
    method: Sequence[str],
    main: Sequence[Section],
    banners: Sequence[str],
) -> None:
    """The method and the results of the `main` sections, on the page and in write-up.txt."""
    section.add(Heading("Method"))
    for text in filter(None, [*method[:-1], f"{method[-1]} The analysis was done with {maker()}."]):
        section.say(text)
    section.add(Heading("Results"))
    for part in main:
        for text in _results(part):
            section.say(text)
    lines = [block.text for block in section.blocks if isinstance(block, Heading | Paragraph)]
    (folder / "write-up.txt").write_text("\n\n".join([*banners, *lines]) + "\n", encoding="utf-8")
    section.blocks.insert(0, Paragraph("A draft to check and edit, also in write-up.txt."))


def listed(items: Sequence[str], last: str = "and") -> str:
    return f" {last} ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def described(people: Sequence[BaseParticipant]) -> tuple[dict[str, pd.Series], list[str]]:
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


def sample_text(data: BaseDataset, scored: Sequence[tuple[BaseParticipant, str]]) -> str:
    """`scored` is everyone, each with why they were left out, if they were."""
    included = [person for person, exclusion in scored if not exclusion]
    reasons = [exclusion.partition(" (")[0] for _, exclusion in scored if exclusion]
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


def apparatus_text(stored: Sequence[BaseSession | None]) -> str:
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
