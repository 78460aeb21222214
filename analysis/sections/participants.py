"""Who took part, who was left out and why, and a page for each."""

from collections.abc import Iterator, Sequence
from decimal import Decimal

import pandas as pd

from analysis.page.blocks import DATA, Links, Paragraph, Section, Table
from analysis.page.report import Report, render
from analysis.paradigm import Findings
from analysis.stats.statistic import counted, some_of
from study.analysis_rules import NAMING_PERCENTILE, Scored
from study.paradigm import records_of
from study.reading.dataset import Dataset
from study.reading.log import ReadingLog
from study.records.schema import PLAIN_ID

_BLOCK_KEYS = ["participant", "condition", "task", "phase", "block"]
_MOST_ODD_ROWS = 100


def participants(data: Dataset, found: Findings) -> Section:
    section = Section("Participants", part=DATA)
    winnings = records_of(data.study.kind).winnings
    rows = [
        {"participant": each.participant.id, "included": int(not each.exclusion)}
        | {"exclusion": each.exclusion, "origin": each.participant.origin}
        | found.row_of(each)
        | ({} if each.at_chance is None else {"at_chance": int(bool(each.at_chance))})
        | winnings(data.study, _rows(each.participant.trials))
        for each in found.scored
    ]
    rows += [
        {"participant": "(erased)" if notice.erased else notice.participant, "included": 0}
        | {"exclusion": f"withdrawn: {notice.reason}"}
        for notice in data.withdrawals
    ]
    table = section.files["participants.csv"] = pd.DataFrame(rows)
    section.files["accuracy.csv"] = _accuracy_table(found)
    included = int(table["included"].sum())
    verb = "is" if included == 1 else "are"
    section.gist = f"{counted(included, 'participant')} of {len(table)} {verb} included."
    section.say(f"{section.gist} {found.counts}")
    if included < len(table):
        titles = {"participant": "Participant", "condition": "Cell", "exclusion": "Reason"}
        shown = table[table["included"] == 0].filter(titles).rename(columns=titles).fillna("")
        section.add(Table("Left out of the statistics", shown))
    _name_those_at_chance(section, found.scored)
    if "points" in table:
        _tell_of_winnings(section, table.dropna(subset="points"))
    if data.passed_over:
        section.warn(
            f"Not read, as not trial files: {', '.join(p.name for p in data.passed_over)}."
        )
    _tell_of_reading(section, data.log)
    _flag_short_sessions(section, data, found.scored)
    section.add(*found.about_people, Links("A page for each", _addresses(found.scored)))
    return section


def _name_those_at_chance(section: Section, scored: Sequence[Scored]) -> None:
    if ids := [each.participant.id for each in scored if each.at_chance and not each.exclusion]:
        count = f"{len(ids):,} of them {'was' if len(ids) == 1 else 'were'}"
        section.gist += f" {count} not above chance in any task."
        section.say(
            f"{count} not above chance in any task, that is, below percentile {NAMING_PERCENTILE} "
            f"of guessing: {some_of(ids)}. They stay in every statistic, since leaving them out "
            "would select people on the result. participants.csv marks them as at_chance."
        )


def _tell_of_winnings(section: Section, table: pd.DataFrame) -> None:
    """Of everyone who played, since someone whom the statistics leave out is still owed theirs."""
    won = table.filter(["participant", "points", "bonus"]).astype({"points": int})
    section.files["bonus.csv"] = won
    text = f"Participants won {won['points'].min():,} to {won['points'].max():,} points"
    if "bonus" in won:
        text += f", for bonuses of {sum(map(Decimal, won['bonus']))} in all"
    section.say(f"{text}. bonus.csv has each person's, whether they are included or not.")


def _tell_of_reading(section: Section, log: ReadingLog) -> None:
    for note in log.notes():
        section.warn(f"In reading: {note}.")
    if log.odd_rows:
        table = pd.DataFrame(list(log.odd_rows)).assign(file=[r.file.name for r in log.odd_rows])
        section.files["odd-rows.csv"] = table
        shown = table.head(_MOST_ODD_ROWS).rename(columns=str.capitalize)
        section.add(Table("The odd rows (all are in odd-rows.csv)", shown, folded=True))


def _flag_short_sessions(section: Section, data: Dataset, scored: Sequence[Scored]) -> None:
    has_planned_trials = records_of(data.study.kind).has_planned_trials
    odd: dict[str, list[str]] = {}
    for each in scored:
        person = each.participant
        if (person.finished or not each.exclusion) and not has_planned_trials(person, data.study):
            fate = "Left out, and" if each.exclusion else "Included, but"
            odd.setdefault(fate, []).append(
                f"{person.id} ({data.study.progress(len(person.trials))})"
            )
    for fate, names in odd.items():
        section.warn(
            f"{fate} without the trials that the study plans: {some_of(names)}. If these data are "
            "from another design, name it with --study."
        )


def _addresses(scored: Sequence[Scored]) -> dict[str, str]:
    """Any ID can be a heading, but not a file's name. No ID of ours begins with _."""
    ids = enumerate((each.participant.id for each in scored), 1)
    return {
        id: f"participants/sub-{id if PLAIN_ID.fullmatch(id) else f'_{n}'}.html" for n, id in ids
    }


def participant_pages(found: Findings, banners: Sequence[str]) -> Iterator[tuple[str, str]]:
    for each, address in zip(found.scored, _addresses(found.scored).values(), strict=True):
        person, title = each.participant, f"Participant {each.participant.id}"
        opening = Section(title, [Links("Back to", {"the report": "../report.html"})])
        if each.exclusion:
            opening.warn(f"Left out of the statistics: {each.exclusion}.")
        elif each.at_chance:
            opening.say(f"Included, though {each.at_chance}.")
        events = Section("Interruptions and warnings")
        for stop in person.session.interruptions if person.session else ():
            when = "" if stop.after_trial is None else f"After trial {stop.after_trial}: "
            events.say(when + stop.reason)
        events.add(*map(Paragraph, person.session.warnings if person.session else ()))
        about = filter(None, [found.row_of(each).get("condition"), f"{len(person.trials)} trials"])
        sections = [opening, *found.page_of(each), events]
        yield address, render(Report(title, sections, " · ".join(map(str, about)), banners))


def _rows(trials: pd.DataFrame) -> Iterator[object]:
    """Only a study with points asks for them, and setting them up is slow."""
    yield from trials.itertuples()


def _accuracy_table(found: Findings) -> pd.DataFrame:
    """Each included participant's accuracy in each block. `n` counts the scored trials."""
    trials = found.scored_trials
    if trials is None:
        tables = [each.participant.trials for each in found.scored if not each.exclusion]
        trials = pd.concat(tables or [pd.DataFrame({"correct": []})], ignore_index=True)
        trials["task"] = trials.get(found.task_column, 1)
    trials = trials.reindex(columns=_BLOCK_KEYS, fill_value="").assign(correct=trials["correct"])
    scored = trials[trials["correct"].notna()]
    return (
        scored.groupby(_BLOCK_KEYS, sort=False)["correct"]
        .agg(n="size", accuracy="mean")
        .reset_index()
    )
