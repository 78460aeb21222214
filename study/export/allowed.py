"""The allow-list. Every export is written from what this leaves of a data set, and nothing else.

It leaves what is analysed, and what the lab names. Whatever is not listed here is withheld.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from study.design.base import Study
from study.design.contrasts import OwnContrast
from study.design.surveys import items_of
from study.errors import InputError, pick
from study.files import file_name
from study.paradigm import records_of
from study.reading.dataset import Dataset, Participant
from study.reading.labels import meant_by
from study.reading.log import ReadingLog
from study.reading.numbers import parse_number
from study.reading.sheet import column_name
from study.reading.surveys import as_asked, own_study, quiz_lengths
from study.records.days import is_expected_back
from study.records.schema import IN_A_BROWSER, Day, Session
from study.records.versions import oldest_first

WITHHELD = "[withheld]"  # where the analysis needs to know that there was something
# The kinds of thing that are withheld, as a README names them. --free-text adds the first two.
TYPED, OF_SESSIONS = "typed answers", "times, booths and notes of sessions"
COLUMNS, COVARIATES = "further columns of the lab's own files", "covariates"
_OF_SESSIONS = (
    *("participant", "origin", "status", "condition", "seed", "study"),
    *("phases_done", "practice", "breaks", "triggers", "listening"),
)
_OF_THE_RIG = (
    *("refresh_hz", "timed_by", "clock_ms", "browser"),
    *("full_screen", "sized_by_card", "too_quick"),
)
_NAMED_IN_RESULTS = re.compile(r"u[0-9]+|task|phase|condition|block")  # as the files call them
_PERSONAL_ID = re.compile(r"\S+@\S+\.\S+|[0-9a-fA-F]{24}")  # An address, or one of Prolific's.


@dataclass
class AllowList:
    """It remembers what it let through and what it withheld, by kind and then by name."""

    free_text: bool = False
    include: Collection[str] = ()
    given: dict[str, dict[str, None]] = field(default_factory=dict)
    withheld: dict[str, dict[str, None]] = field(default_factory=dict)
    _harmless: set[str] = field(default_factory=set)  # These may be named, but need not be.

    def allows(self, kind: str, name: str, analysed: bool = False) -> bool:
        allowed = analysed or self._names(name) or (self.free_text and kind in (TYPED, OF_SESSIONS))
        return self._noted(kind, name, allowed)

    def _noted(self, kind: str, name: str, allowed: bool) -> bool:
        (self.given if allowed else self.withheld).setdefault(kind, {})[name] = None
        return allowed

    def wanting(
        self, data: Dataset, variables: Collection[str], covariates: Collection[str]
    ) -> list[str]:
        """What the lab must name before results that rest on these variables can be shared."""
        typed = {
            name: None
            for person in data.participants
            if person.session
            for name, answer in person.session.demographics.items()
            if column_name(name) in variables and _was_typed(name, answer, person.session)
        }
        wanted = [name for name in covariates if not self._names(name)]
        wanted += [n for n in typed if n not in covariates and not self.allows(TYPED, n)]
        for name in covariates:
            self._noted(COVARIATES, name, not wanted)
        return wanted

    def _names(self, name: str) -> bool:
        return column_name(name) in map(column_name, self.include)

    def check_names(self) -> None:
        """Once everything has been met, a name that matched nothing is a mistake."""
        met = [name for own in (*self.withheld.values(), *self.given.values()) for name in own]
        for name in self.include:
            if column_name(name) not in map(column_name, self._harmless):
                if not met:
                    raise InputError(f"--include {name}: these data have nothing to add. Drop it.")
                pick(column_name(name), dict.fromkeys(map(column_name, met)), "--include")

    def apply(
        self, data: Dataset, rules: Sequence[Mapping[str, Any]], variables: Collection[str] = ()
    ) -> Dataset:
        """A lab's further column is analysed if any of the `rules` or `variables` names it."""
        for person in data.participants:
            if _PERSONAL_ID.fullmatch(person.id) and not self._names("participant"):
                raise InputError(
                    f"The ID {person.id} looks like an email address or a platform's ID. Give "
                    "people codes instead, or add --include participant to export their IDs."
                )
        self._harmless |= {*data.participants[0].trials, *data.log.names.values()}
        self._harmless |= {"booth", "started", "warnings", "description"}
        self._harmless |= {*items_of(data.study.surveys), *data.study.demographics}
        analysed = [x for own in rules for x in (*own.get("factors", ()), own.get("maps_by", ""))]
        contrasts = [OwnContrast(**x) for own in rules for x in own.get("contrasts", {}).values()]
        for each in (*contrasts, *data.study.contrasts.values()):
            analysed += [*each.factors, *each.where, *{each.measure} - {"accuracy"}]
        analysed = [*map(column_name, (*analysed, *variables))]
        marks = [(column_name(n), x) for own in rules for n, x in own.get("leave_out", {}).items()]
        kept = self._further_columns(data, analysed, marks)
        people = [
            replace(
                person,
                trials=_trials(person.trials, data.log.others, kept),
                answers=self._answers(person, own_study(person, data.study)),
                session=person.session and self._session(person.session),
            )
            for person in data.participants
        ]
        _keep_turns(data.participants, people)
        names = {
            ours: theirs
            for ours, theirs in data.log.names.items()
            if _NAMED_IN_RESULTS.fullmatch(ours) or column_name(theirs) in (*analysed, *dict(marks))
        }
        # The rest of the log quotes cells and the names of files.
        log = ReadingLog(names=names, others={name: data.log.others[name] for name in kept})
        return replace(data, participants=people, passed_over=(), log=log)

    def _further_columns(
        self, data: Dataset, analysed: list[str], marks: list[tuple[str, list[object]]]
    ) -> dict[str, list[object] | None]:
        """By our name. Of one that only marks rows to leave out, just the marks are kept."""
        kept: dict[str, list[object] | None] = {}
        # Beside features, a stimulus's name is never analysed, and is often a file's path.
        standard = {*records_of(data.study.kind).row._fields} - {"stimulus"}
        for ours, theirs in data.log.others.items():
            # Where we work out a column of that name ourselves, the name means ours.
            worked_out = ours != theirs and theirs in data.participants[0].trials
            called = {ours} if worked_out else {ours, theirs}
            used = ours in standard or not called.isdisjoint(analysed)
            if used if worked_out else self.allows(COLUMNS, theirs, used):
                kept[ours] = None
            elif values := [value for name, own in marks if name in called for value in own]:
                kept[ours] = values
        return kept

    def _answers(self, person: Participant, study: Study) -> pd.DataFrame:
        items, quizzes = items_of(study.surveys), quiz_lengths(person)
        strategies = {*getattr(getattr(study, "questionnaire", None), "strategies", ())}

        def is_typed(row: Any) -> bool:
            if "." not in row.question:
                if row.question == "strategy":
                    return row.answer not in strategies
                return row.question == "description" or not parse_number(row.answer) <= 100
            if row.correct == row.correct:
                return row.question.partition(".")[0] not in quizzes
            return as_asked(row.question, row.answer, items).kind == "text"

        answers = [
            WITHHELD
            if row.answer.strip() and is_typed(row) and not self.allows(TYPED, row.question)
            else row.answer
            for row in person.answers.itertuples()
        ]
        orders = [own if {*own.split()} <= strategies else "" for own in person.answers.shown_order]
        shared = person.answers.assign(answer=answers, shown_order=orders)
        return shared.astype({"answer": object, "shown_order": object})

    def _session(self, session: Session) -> Session:
        def noted(name: str, text: Any, instead: Any = None) -> Any:
            return text if not text or self.allows(OF_SESSIONS, name) else instead

        def rig(own: dict[str, Any]) -> dict[str, Any]:
            kept: dict[str, Any] = {key: own[key] for key in _OF_THE_RIG if key in own}
            if profile := own.get("profile"):
                kept["profile"] = {"distance_cm": profile["distance_cm"]}
                if profile.get("marker_port") or profile.get("marker_stream"):
                    kept["profile"]["marker_port"] = WITHHELD
            if own.get("override"):
                kept["override"] = noted("warnings", own["override"], WITHHELD)
            if "resumed_on" in own:
                kept["resumed_on"] = [*map(rig, own["resumed_on"])]
            return kept

        source = {k: x for k, x in session.source.items() if k in ("archive", "parameters")}
        if "model" in session.source:  # A lab's own learner may be named by its path.
            source["model"] = file_name(str(session.source["model"]))
        stops = []
        for stop in session.interruptions:
            ours = stop.reason in IN_A_BROWSER.values()
            reason = stop.reason if ours else noted("warnings", stop.reason, WITHHELD)
            time = noted("started", stop.time)
            place = stop.model_dump(include={"after_trial", "session"})
            stops.append(type(stop)(**place, reason=reason, time=time))
        return Session(
            **{name: getattr(session, name) for name in _OF_SESSIONS},
            booth=noted("booth", session.booth, ""),
            started=noted("started", session.started),
            finished=noted("started", session.finished),
            warnings=noted("warnings", session.warnings, []),
            source=source,
            rig=rig(session.rig),
            interruptions=stops,
            days=[
                Day(
                    **day.model_dump(include={"after_trial", "onset", "gap"}),
                    started=noted("started", day.started),
                    finished=noted("started", day.finished),
                    booth=noted("booth", day.booth, ""),
                    override=noted("warnings", day.override, WITHHELD),
                    expected_back=is_expected_back(session) if day is session.days[-1] else None,
                )
                for day in session.days
            ],
            versions={k: x for k, x in session.versions.items() if k != "platform"},
            demographics={
                name: answer
                for name, answer in session.demographics.items()
                if not _was_typed(name, answer, session) or self.allows(TYPED, name)
            },
        )

    def statement(self) -> str:
        """For a README. It names no withheld column, since a name can say too much."""
        given = [f"{kind} ({', '.join(names)})" for kind, names in self.given.items()]
        sentences = ["It holds the participants' IDs, and what is analysed."]
        if given:
            sentences.append(f"Included too: {'; '.join(given)}.")
        if self.withheld:
            kinds = (f"other {kind}" if kind in self.given else kind for kind in self.withheld)
            sentences.append(f"Withheld: {'; '.join(kinds)}.")
        return " ".join(sentences)

    def notes(self) -> list[str]:
        """For whoever exports."""
        notes = [f"Left out {kind}: {', '.join(own)}." for kind, own in self.withheld.items()]
        if notes:
            cure = "To export any of those, name them with --include."
            if self.withheld.keys() & {TYPED, OF_SESSIONS}:
                cure += " --free-text adds all typed answers, times, booths and notes."
            notes.append(cure)
        if names := [name for own in self.given.values() for name in own]:
            notes.append(f"Check these for anything personal before sharing: {', '.join(names)}.")
        return notes


def _keep_turns(people: Sequence[Participant], shared: Sequence[Participant]) -> None:
    """The versions of a study are numbered by who came first, so a turn stands in for a time."""
    sessions = oldest_first(person.session for person in people if person.session)
    if all(session.study == sessions[0].study for session in sessions):
        return
    turns = {each.participant: turn for turn, each in enumerate(sessions, 1) if each.started}
    for person in shared:
        if person.session and not person.session.started and person.id in turns:
            person.session.started = f"{WITHHELD} turn {turns[person.id]:06}"


def _trials(
    trials: pd.DataFrame, further: Collection[str], kept: Mapping[str, list[object] | None]
) -> pd.DataFrame:
    trials = trials.drop(columns=[n for n in further if n not in kept], errors="ignore")
    for name, marks in kept.items():
        if marks is not None and name in trials:
            cells = trials[name].fillna("")
            shown = {"", *(cell for mark in marks for cell in meant_by(mark, {*cells}))}
            trials[name] = cells.where(cells.isin(shown), WITHHELD)
    return trials


def _was_typed(name: str, answer: str | int, session: Session) -> bool:
    if answer == "" or "archive" in session.source:  # Its authors published those.
        return False
    # Later answers are stored as question.phase.
    if not (question := session.study.demographics.get(name.partition(".")[0])):
        return True
    if question.options:
        return answer not in question.options
    return not (question.range and isinstance(answer, int))
