"""A session in a booth, begun from flags or from the start dialog, and how it ended."""

from collections import Counter
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from typer import Exit

from experiment.session import launch
from experiment.session.enrolment import NewSession, NextSession, ResumedSession
from study.design.changes import named
from study.design.loading import load_study, seeded_study
from study.design.settings import CONFIG, read_toml
from study.errors import InputError
from study.paradigm import records_of
from study.records.collecting import fetch
from study.records.days import date_of, due_of
from study.records.journal import Record, recover, stored_session, unfinished
from study.records.locks import is_running
from study.records.notices import Notices
from study.records.roster import booth_id, find_participant, read_roster
from study.records.schema import RecordPaths, Session, id_key, identity, records_by_id, records_in
from subspace.places import DATA, data_folder
from subspace.terminal import say, warn

_KINDS = {"": "Unfinished sessions", "due": "Due", "waiting": "Not yet due", "overdue": "Overdue"}


def from_flags(flags: dict[str, Any]) -> launch.Ending:
    request = SimpleNamespace(**flags)
    request.origin = "simulated" if request.simulate else "pilot" if request.pilot else "real"
    for name, reason in (("rig", request.override_rig), ("gap", request.override_gap)):
        if reason is not None and not reason.strip():
            raise InputError(f"--override-{name} needs a reason, which is kept with the data.")
    is_known = request.resume or request.session > 1
    enrolment = _known(request) if is_known else _new(request)
    if request.copy_to and request.copy_to.resolve() == enrolment.data.resolve():
        raise InputError("--copy-to is the data folder itself. Give another folder.")
    session: Any = enrolment.plan() if is_known else enrolment
    if (session.origin == "simulated") != bool(request.simulate):
        cure = "Leave out --simulate" if request.simulate else "Add --simulate MODEL"
        raise InputError(f"Participant {session.participant} is {session.origin}. {cure}.")
    cell = request.session > 1 and request.condition and session.study.cell(request.condition)
    if cell and cell.name != session.condition:
        raise InputError(f"{session.participant} stays in {session.condition}. Drop --condition.")
    if not is_known:
        say(*session.notes())
    if request.simulate:
        from subspace.work.cohorts import player_for

        player = player_for(session.study, request.simulate)
        return launch.run_simulated(enrolment, player, request.copy_to)
    return launch.run_in_window(enrolment, request.monitor, request.override_rig, request.copy_to)


def _new(request: SimpleNamespace) -> launch.Enrolment:
    study = seeded_study(request.study, request.seed, request.changes)
    data = request.data or data_folder(study.name, request.origin)
    return NewSession(
        data, study, request.origin, request.participant, request.booth, request.condition
    )


def _known(request: SimpleNamespace) -> launch.Enrolment:
    if request.participant is None:
        flag, who = (
            ("--resume", "the unfinished") if request.resume else ("--session", "who is due")
        )
        raise InputError(f"{flag} needs --participant. `subspace status` lists {who}.")
    # Someone who began in another booth keeps its ID. In booth B, 001 could be A-001 or B-001.
    participant = booth_id(request.participant, "")
    of_booth = booth_id(participant, request.booth)
    data = request.data or _folder_holding(of_booth if request.resume else participant, request)
    _bring_up_to_date(participant, data, request)
    here = records_by_id(data)
    if request.resume:
        is_visitor = id_key(of_booth) not in here and id_key(participant) in here
        return ResumedSession(data, participant if is_visitor else of_booth)
    if id_key(participant) not in here:
        due = named([place.participant for place in read_roster(data) if place.state == "due"])
        raise InputError(
            f"{data} has no participant {participant}. Give their whole ID (due here: "
            f"{due or 'nobody'}), and check --study or --data. If they began in another booth, "
            "give the folder that it copied to as --copy-to, or `subspace collect` its data into "
            "this folder."
        )
    details = request.session, request.booth, request.copy_to, request.override_gap
    return NextSession(data, participant, *details)


def _bring_up_to_date(participant: str, data: Path, request: SimpleNamespace) -> None:
    """Another booth may have run one of their sessions, or withdrawn them."""
    paths = records_by_id(data).get(id_key(participant))
    session = stored_session(paths) if paths else None
    if paths and not (session and session.days):
        return
    copies = [request.copy_to, Path(session.copy_to) if session and session.copy_to else None]
    for copy in dict.fromkeys(filter(None, copies)):
        if copy.is_dir():
            fetch(participant, copy, data)
        elif paths or not request.resume:
            warn(f"{copy} cannot be reached, so what another booth may have run is not known.")


def _folder_holding(participant: str, request: SimpleNamespace) -> Path:
    """A resumed session uses its stored study, so the study file may be broken or gone by now."""
    try:
        usual = data_folder(load_study(request.study, request.changes).name, request.origin)
    except InputError:
        usual = data_folder(Path(request.study).stem, request.origin)
    if id_key(participant) in records_by_id(usual):
        return usual
    elsewhere = [
        data
        for data in sorted(DATA.glob("*"))
        if (own := records_by_id(data).get(id_key(participant))) and own.journal.exists()
    ]
    if elsewhere:
        raise InputError(
            f"{usual} has no participant {participant}, but one is unfinished in "
            f"{', '.join(map(str, elsewhere))}. If that is the one, give it as --data."
        )
    return usual


def from_dialog(defaults: dict[str, Any]) -> launch.Ending:
    launch.require_a_screen()
    from experiment.window.dialog import PILOT, RESUME, RETURN, Start, ask_how_to_start, last_time

    problem = ""
    start: Start | None = last_time()
    studies, (resumable, counts) = _runnable_studies(), _sessions_to_go_on_with(last_time().copy_to)
    while start and (start := ask_how_to_start(start, studies, [*resumable], counts, problem)):
        chosen = {name: value for name, value in vars(start).items() if value}
        chosen |= {"resume": start.mode == RESUME, "pilot": start.mode == PILOT}
        chosen |= {"copy_to": Path(start.copy_to) if start.copy_to else None}
        chosen |= {"override_rig": start.override or None}
        chosen |= {"override_gap": start.override_gap or None}
        try:
            if start.mode == RETURN:
                chosen["session"] = _next_number(
                    SimpleNamespace(**defaults | chosen, origin="real")
                )
            return from_flags(defaults | chosen | resumable.get(start.mode, {}))
        except InputError as error:
            problem = error.with_flags
    say("Cancelled. No session was started.")
    raise Exit(1)


def _next_number(request: SimpleNamespace) -> int:
    request.session = 2
    known = _known(request)
    session = stored_session(find_participant(known.data, request.participant))
    return max(session.day + (session.status == "waiting"), 2) if session else 2


def _runnable_studies() -> list[str]:
    """A lab's own files, in this folder or one below it, and then the shipped ones."""
    own = []
    for file in sorted([*Path().glob("*.toml"), *Path().glob("[!.]*/*.toml")]):
        with suppress(InputError, OSError):
            if read_toml(file).keys() & {"extends", "phases"}:
                own.append(file.as_posix())
    shipped = sorted(file.stem for file in (CONFIG / "studies").glob("*.toml"))
    return [*own, *(name for name in shipped if name != "observed")]


def _sessions_to_go_on_with(copy_to: str) -> tuple[dict[str, dict[str, Any]], Counter[str]]:
    """The flags for each, by its words in the dialog, and how many there are of each kind.

    The folder of second copies tells of those whose last session was in another booth.
    """
    furthest: dict[str, tuple[Record, Path]] = {}
    withdrawn, shared = set(), [Path(copy_to)] if copy_to else []
    for folder in (*sorted(DATA.glob("[!.]*/")), *shared):
        notices = Notices(records := records_in(folder))
        for paths in records:
            with suppress(InputError, OSError):  # `subspace status` says what is damaged.
                if notice := notices.of(paths):
                    withdrawn.add(notice.session)
                    continue
                is_copy = folder in shared and (own := stored_session(paths)) and own.days
                if not (record := recover(paths) if is_copy else unfinished(paths)):
                    continue
                session = record.session
                key, data = identity(session), data_folder(session.study.name, session.origin)
                known, data = furthest.get(key, (None, data)) if is_copy else (None, folder)
                if not known or _reached(record) > _reached(known):
                    furthest[key] = record, data
    found = []
    for key, (record, data) in furthest.items():
        session, who = record.session, record.session.participant
        is_over = key in withdrawn or (session.days and session.status == "complete")
        if (
            is_over
            or session.origin == "simulated"
            or session.in_a_browser
            or is_running(data, who)
        ):
            continue
        flags: dict[str, Any] = {"participant": who, "data": data}
        if due := due_of(session):
            words = f"{_KINDS[due.standing]}: {who} in {data.name}, {due}"
            found.append((_KINDS[due.standing], words, flags | {"session": due.session}))
        else:
            words = f"Resume {who} in {data.name} ({session.study.progress(len(record.trials))})"
            words += "".join(f", begun in booth {d.booth}" for d in session.days[-1:] if d.booth)
            found.append((_KINDS[""], words, flags | {"resume": True, "booth": ""}))
    found.sort(key=lambda each: [*_KINDS.values()].index(each[0]))
    return {words: flags for _, words, flags in found}, Counter(kind for kind, *_ in found)


def _reached(record: Record) -> tuple[int, int, bool]:
    return record.session.day, len(record.trials), record.session.status in ("waiting", "complete")


def report(ending: launch.Ending) -> None:
    session, paths = ending.writer.record.session, ending.writer.paths
    saved = session.study.progress(len(ending.writer.record.trials))
    warn(*session.warnings)
    if ending.copy_problem:
        warn(f"the copy in {session.copy_to} is not up to date: {ending.copy_problem}.")
    if not ending.problem and (due := due_of(session)):
        who, earliest, latest = session.participant, date_of(due.earliest), date_of(due.latest)
        say(f"{who} has finished session {session.day}: {saved} are in {paths.folder}.")
        say(f"Session {due.session} may begin from {earliest} until {latest}:")
        return say(f"  subspace run --session {due.session} {_flags_for(session, paths)}")
    if not ending.problem:
        say(f"Participant {session.participant} is complete: {saved} are in {paths.folder}.")
        if won := records_of(session.study.kind).winnings(
            session.study, ending.writer.record.trials
        ):
            bonus = f", for a bonus of {won['bonus']}" if "bonus" in won else ""
            say(f"They won {won['points']} points{bonus}.")
        return
    say(f"The session is not complete: {ending.problem}. {saved} are safe in {paths.folder}.")
    if not paths.withdrawal.exists():
        say(f"To go on: subspace run --resume {_flags_for(session, paths)}")
    raise Exit(1)


def _flags_for(session: Session, paths: RecordPaths) -> str:
    flags = f'--participant {session.participant} --data "{paths.folder.parent}"'
    if session.origin == "simulated":
        flags += f" --simulate {session.source['model']}"
    rig = session.rig.get("resumed_on", [session.rig])[-1]
    if (monitor := rig.get("monitor", "default")) != "default":
        flags += f' --monitor "{monitor}"'
    return flags + "".join(f" --booth {day.booth}" for day in session.days[-1:] if day.booth)
