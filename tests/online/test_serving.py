"""The server's rules, tried with scripted participants."""

import json
import random
import shutil
import socket
import time
import zipfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest
from pydantic import ValidationError
from scipy import stats

import subspace
from experiment.session.enrolment import NewSession
from experiment.session.launch import run_simulated
from experiment.web import jspsych, visit
from experiment.web.messages import Enrolment, Refused, Report
from experiment.web.reception import Reception
from study.errors import InputError
from study.records.journal import Journal
from study.records.locks import server_lock
from study.records.roster import read_roster
from tests.helpers import ROOT, rows_of, snapshot, trial_file
from tests.online.in_the_lab import assert_as_in_the_lab
from tests.online.scripted import BROWSER, Scripted, at_random, enrolment
from tests.online.served import Server

PID = "5f0123456789abcdef012345"
DATA = Path("data")
SMALL = {"blocks.trials": 10, "breaks": {"short": 1, "long": 1}}


class Desk:
    """A reception in this process, with a clock that a test can put forward."""

    def __init__(self, study="quick", changes=SMALL, data=DATA, **options):
        self._made = data, subspace.load_study(study, changes), "online"
        self._options, self.reception = options, None
        data.mkdir(exist_ok=True)
        self.restart()

    def restart(self):
        for each in self.reception._visits.values() if self.reception else ():
            each._drop_flow()
        self.reception = Reception(*self._made, **self._options)

    def __call__(self, path, message):
        kind, act = {"/enrol": (Enrolment, "enrol"), "/report": (Report, "take")}[path]
        try:
            answer = getattr(self.reception, act)(kind.model_validate_json(json.dumps(message)))
            return 200, json.loads(json.dumps(answer or {}))
        except Refused as refusal:
            return refusal.status, {"reason": refusal.reason}
        except ValidationError:
            return 422, {"reason": "malformed"}
        except OSError:
            return 503, {"reason": "busy"}

    def person(self, id, **options):
        person = Scripted(self, id, **options)
        assert person.enrol() is None
        return person


@pytest.fixture
def later(monkeypatch):
    def skip(minutes):
        for module in ("reception", "visit"):
            monkeypatch.setattr(f"experiment.web.{module}.time", lambda: time.time() + 60 * minutes)

    return skip


@pytest.fixture(autouse=True)
def _in_no_hurry(monkeypatch):
    monkeypatch.setattr(visit, "REQUESTS_A_SECOND", 1e6)


def orders(id="1"):
    return [int(row["order"]) for row in rows_of(trial_file(DATA, id))]


def states():
    return Counter(place.state for place in read_roster(DATA))


def test_an_entry_that_is_sent_twice_is_stored_once():
    person = Desk(changes=SMALL | {"skip": []}).person("1")
    person.report()
    while "end" not in person.answer:
        for entry in person.coming():
            person.report(entry)
            once = snapshot(DATA / "sub-1"), person.answer.get("id")
            assert not person.report(entry, entry)[1].get("refused")
            assert (snapshot(DATA / "sub-1"), person.answer.get("id")) == once
    assert orders() == list(range(1, 41))


@pytest.mark.parametrize("study", ["menghi2021", "curriculum", "weather", "klein4"])
def test_a_failure_at_any_write_loses_and_doubles_nothing(study, monkeypatch):
    """A write may fail before it reaches the disk, or the server may die just after it."""
    changes = {"skip": [], "blocks.trials": 3, "blocks.per_phase": 2}
    changes = {"learning.instances": 3, "learning.max_blocks": 2} if study == "klein4" else changes
    desk, rng, add, keys = Desk(study, changes), random.Random(study), Journal.add, {}
    person, faults = desk.person("1", pick=at_random), []

    def unreliable(journal, entries):
        if (fate := rng.random()) > 0.06:
            add(journal, entries)
        if fate < 0.12:
            faults.append(fate)
            raise OSError("No space left on device")

    def send(*entries):
        while (found := person.report(*entries))[0] == 503:
            if rng.random() < 0.3:
                desk.restart()
        assert found[0] == 200 and not found[1].get("refused")

    with monkeypatch.context() as patch:
        patch.setattr(Journal, "add", unreliable)
        send()
        while "end" not in person.answer:
            for entry in person.coming():
                for screen, step in enumerate(entry.get("steps", ())):
                    assert entry["order"] == 0 or (entry["order"], screen) not in keys
                    keys[entry["order"], screen] = step.get("key")
                send(entry)
    assert len(faults) > 2
    assert_as_in_the_lab(DATA, "1", keys)
    answers = rows_of(DATA / "sub-1" / "sub-1_questionnaire.csv")
    asked = Counter((row["phase"], row["question"]) for row in answers if row["phase"] != "quiz")
    assert set(asked.values()) <= {1}


def test_a_typed_answer_that_was_on_its_way_outlasts_a_restart():
    desk = Desk("weather", {"blocks.trials": 3})
    person = desk.person("1", typed="kept")
    person.play(lambda ask: ask.get("form", {}).get("range", 1) is None)
    (entry,) = person.coming()
    desk.restart()
    person.report(entry)
    assert rows_of(DATA / "sub-1" / "sub-1_questionnaire.csv")[-1]["answer"] == "kept"


def _changed(entry, step=None, **changes):
    entry = deepcopy(entry)
    (entry if step is None else entry["steps"][step]).update(changes)
    return entry


@pytest.mark.parametrize(
    "tamper",
    [
        lambda entry: _changed(entry, order=3),
        lambda entry: _changed(entry, 1, key="x"),
        lambda entry: _changed(entry, 1, key="escape"),
        lambda entry: _changed(entry, 1, pressed=entry["steps"][1]["onset"] + 2.6),
        lambda entry: _changed(entry, 1, pressed=entry["steps"][1]["onset"] - 0.1),
        lambda entry: _changed(entry, 0, key="g", pressed=entry["steps"][0]["onset"]),
        lambda entry: _changed(entry, 0, onset=0),
        lambda entry: _changed(entry, 3, onset=float("nan")),
        lambda entry: _changed(entry, steps=entry["steps"][:3]),
        lambda entry: _changed(entry, steps=[*entry["steps"], entry["steps"][-1]]),
        lambda entry: _changed(entry, correct=1),
        lambda entry: {"kind": "reply", "to": entry["to"], "key": "space"},
    ],
)
def test_a_trial_that_cannot_have_happened_is_refused_and_the_session_goes_on(tamper):
    person = Desk().person("1").to_the_trials()
    first, second, *_ = person.coming()
    person.report(first)
    status, answer = person.report(tamper(second))
    assert (status == 422 or answer["refused"]) and orders() == [1]
    person.report(second)
    assert orders() == [1, 2]


def test_no_page_or_question_can_be_skipped_or_answered_out_of_range():
    desk = Desk(changes=SMALL | {"skip": []})
    trial = (
        desk.person("other").to_the_trials().play(lambda a: a.get("trials", [{}])[0].get("order"))
    )
    person = desk.person("1")
    assert person.report(trial.coming()[0])[1]["refused"] and orders() == []
    person.play(lambda ask: ask["kind"] == "question")
    assert person.report(person.coming()[0] | {"typed": "7"})[1]["ask"]["form"]["refused"]
    person.report(*person.coming())
    assert person.report(person.coming()[0] | {"number": 4})[1]["refused"]


def test_the_browser_is_told_no_quiz_answer_and_no_withheld_outcome():
    person = Desk("curriculum", {}).person("1").play(lambda ask: ask["kind"] == "question")
    assert set(person.answer["ask"]["form"]) == {
        "kind",
        "question",
        "help",
        "options",
        "chosen",
        "refused",
    }
    person.play(lambda ask: "How sure" in json.dumps(ask))
    assert "correct" not in json.dumps(person.answer)


def test_an_id_gives_nobody_a_session_and_a_later_tab_stops_an_earlier():
    desk = Desk()
    person = desk.person("007").to_the_trials()
    assert person.enrol() is None and len(read_roster(DATA)) == 1
    for twin in ("007", "7"):
        stranger = Scripted(desk, twin)
        assert (stranger.enrol(), stranger.report()[0]) == ("taken", 403)
    entries, person.tab = person.coming(), 2
    person.report(entries[0], {"kind": "arrival", "browser": BROWSER})
    assert "keyboard" in person.answer["ask"]["page"]["text"]
    person.tab = 1
    assert person.report(entries[1])[0] == 409 and orders("007") == [1]
    assert person.enrolment["token"].encode() not in b"".join(filter(None, snapshot(DATA).values()))


@pytest.mark.parametrize("id", ["", "../x", "a b", "=1", "x" * 41, "é", "a\n"])
def test_an_id_that_could_not_name_a_file_is_refused(id):
    assert Scripted(Desk(), id).enrol() in ("malformed", "no_id")
    assert not read_roster(DATA)


def test_nobody_is_enrolled_without_consent():
    assert Desk()("/enrol", enrolment("1") | {"agreed": False})[0] == 422
    assert not snapshot(DATA)


def test_those_who_come_at_once_are_spread_over_the_cells_until_the_study_closes(later, cli):
    desk = Desk(changes=SMALL | {"participants_per_cell": 1})
    people = [Scripted(desk, str(number)) for number in range(1, 9)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(Scripted.enrol, people)) == [None] * 8
    assert len({place.condition for place in read_roster(DATA)}) == 8
    assert states() == {"running": 8} and "8 running" in cli("status", "--data", DATA)
    assert Scripted(desk, "9").enrol() == "no_place"
    dropout, *others = (person.to_the_trials() for person in people)
    unsent = dropout.coming()
    dropout.report(unsent[0])
    for person in others:
        person.play()
    later(31)
    desk.reception.sweep()
    assert states() == {"complete": 7, "unfinished": 1}
    assert "away for too long" in dropout.report(*unsent[1:3])[1]["end"]["text"]
    assert orders("1") == [1, 2, 3] and "code" not in dropout.answer["end"]
    desk.person("9").play()
    cells = {place.participant: place.condition for place in read_roster(DATA)}
    assert cells["9"] == cells["1"]
    desk.restart()
    assert Scripted(desk, "10").enrol() == desk.reception.closed_because() == "full"
    cli("withdraw", "2", "--data", DATA)
    desk.person("10")


def test_the_idle_give_way_and_turning_pages_does_not_keep_their_place(later):
    desk = Desk(changes=SMALL | {"online.most_at_once": 2})
    idler, player = desk.person("1"), desk.person("2").to_the_trials()
    player.report(player.coming()[0])
    assert Scripted(desk, "3").enrol() == "no_place"
    later(4)
    idler.report()
    idler.report(*idler.coming())
    assert desk.reception.closed_because() == ""
    desk.person("3")
    assert "end" in idler.report()[1] and "end" not in player.report()[1]
    assert Scripted(desk, "4").enrol() == "no_place"


def test_neither_a_break_nor_the_servers_absence_counts_as_being_away(later):
    desk = Desk(changes=SMALL | {"breaks": {"short": 3000, "long": 3000}})
    person = desk.person("1").play(lambda ask: ask["kind"] == "countdown")
    later(70)
    desk.reception.sweep()
    later(500)
    desk.restart()
    desk.reception.sweep()
    assert "code" in person.play().answer["end"]


def test_someone_who_guessed_gets_their_code_and_their_cell_is_filled_again():
    desk = Desk(changes={"participants_per_cell": 1, "online.completion_code": "C"}, condition="1")
    assert desk.person("1", pick=lambda *_: "g").play().answer["end"]["code"] == "C"
    desk.person("2")
    assert states() == {"excluded": 1, "running": 1}


def test_the_code_comes_only_once_the_files_are_whole(monkeypatch):
    desk = Desk(changes=SMALL | {"online.completion_code": "C0DE"})
    person = desk.person("1").play(lambda ask: "do not tell" in json.dumps(ask))
    assert "C0DE" not in json.dumps(person.answer)
    with monkeypatch.context() as patch:
        patch.setattr("study.records.writer.RecordWriter.finish", lambda _: Path("no/file").stat())
        assert person.report(*person.coming())[0] == 503
    assert person.report()[1]["end"]["code"] == "C0DE" and states() == {"complete": 1}


def test_platform_ids_stay_apart_until_erasing_reaches_them(cli):
    desk = Desk("curriculum", {"online.completion_code": "C0DE"})
    for id, on_platform in ((PID, True), ("a" * 24, False)):
        desk.person(id, on_platform=on_platform).play()
    subspace.report(DATA, out="out")
    for kind, place in (("bids", "bids"), ("excel", "a.xlsx"), ("bundle", "a.zip")):
        cli("export", kind, "--data", DATA, "--free-text", "--out", f"out/{place}")
        if zipfile.is_zipfile(f"out/{place}"):
            shutil.unpack_archive(f"out/{place}", f"out/{kind}", "zip")
    cli("collect", DATA, "--data", "merged")

    def holding(text):
        files = snapshot(Path()).items()
        return {p for p, content in files if text.encode() in (content or b"") or text in str(p)}

    assert {path.parent for path in holding(PID)} == {DATA / "platform"}
    assert {path.parts[0] for path in holding("C0DE")} == {"data", "merged"}
    shown = cli("status", "--data", DATA, "--platform-ids")
    (own,) = (line.split()[0] for line in shown.splitlines() if PID in line)
    right = sum(row["correct"] == "1" for row in rows_of(trial_file(DATA, own)))
    bonuses = DATA / "platform" / "prolific-bonus.txt"
    assert bonuses.read_text().splitlines()[0] == f"{PID},{Decimal(right) / 100:.2f}"
    assert PID not in cli("status", "--data", DATA)
    assert "took part online" in cli("withdraw", own, "--data", "merged", "--erase")
    assert "took part online" not in cli("withdraw", PID.upper(), "--data", DATA, "--erase")
    assert not holding(PID) and bonuses.read_text().startswith("a" * 24)
    desk.restart()
    assert Scripted(desk, PID, on_platform=True).enrol() == "taken"


def test_one_damaged_session_or_ticket_stops_nobody_else(cli, later):
    desk = Desk()
    first, second, third = (desk.person(id).to_the_trials() for id in "123")
    (DATA / "platform" / "ticket-1.json").write_text("{")
    (DATA / "sub-2" / "sub-2_journal.jsonl").write_text("?\n?\n")
    desk.restart()
    assert "code" in third.play().answer["end"] and first.report()[0] == 403
    with pytest.raises(InputError, match="damaged"):
        second.report()
    later(31)
    desk.reception.sweep()
    assert "ticket-1.json" in cli("status", "--data", DATA)
    cli("withdraw", "1", "--erase", "--data", DATA)
    assert not (DATA / "platform" / "ticket-1.json").exists()


def test_the_labs_commands_work_while_people_play(cli):
    desk = Desk()
    for number in range(1, 4):
        desk.person(str(number)).play()
    desk.person("just-begun")
    leaver = desk.person(PID, on_platform=True).to_the_trials()
    first, second, *_ = leaver.coming()
    leaver.report(first)
    cli("fit", "--data", DATA, "--models", "chance", "--out", "out")
    leaver.report(second)
    desk.person("4").play()
    assert "sub-4_trials.csv added" in cli("report", "--data", DATA, "--out", "out", status=2)
    with server_lock(DATA):
        cli("report", "--data", DATA, "--out", "out")
    assert "since the models were fitted: 2 of" in Path("out/report.html").read_text("utf-8")
    listed = [row["participant"] for row in rows_of("out/participants.csv")]
    assert listed == ["1", "2", "3", "just-begun"]
    assert "begun online" in cli("run", "--resume", "--participant", 3, "--data", DATA, status=2)
    cli("withdraw", PID, "--data", DATA, "--erase")
    assert "has ended" in leaver.report(*leaver.coming())[1]["end"]["text"]
    desk.reception.sweep()
    assert states() == {"complete": 4, "running": 1, "withdrawn": 1}
    assert not [path for path, text in snapshot(DATA).items() if text and PID.encode() in text]


def test_servers_and_a_booth_are_merged_and_compared(cli):
    study, rng = subspace.load_study("quick", SMALL), random.Random(1)
    for booth in "AB":
        desk = Desk(data=Path(booth), booth=booth)
        for number in "12":
            desk.person(number, pick=lambda ask, order, node: rng.choice("gj")).play()
    for _ in range(3):
        run_simulated(NewSession(Path("lab"), study, "real"), lambda _: rng.choices((1, 2), k=40))
    cli("collect", "A", "B", "lab", "--data", DATA)
    cli("report", "--data", DATA, "--out", "out", "--set", "chance_percentile=0")
    scores = {"online": [], "real": []}
    for rows in map(rows_of, DATA.glob("*/*_trials.csv")):
        scores[rows[0]["origin"]].append(np.mean([int(r["correct"]) for r in rows if r["choice"]]))
    found = {row["id"]: row for row in rows_of("out/statistics.csv")}["online_minus_lab_accuracy"]
    assert float(found["p"]) == pytest.approx(stats.ttest_ind(*scores.values(), equal_var=False)[1])
    assert "task ran online with jsPsych" in Path("out/write-up.txt").read_text("utf-8")
    assert "faster than they can be played" in rows_of("out/timing.csv")[-1]["flags"]


def test_what_cannot_be_served_is_refused_and_leaves_nothing(cli, serving, monkeypatch, tmp_path):
    assert "[markers]" in cli("serve", "--study", "eeg", status=2)
    assert "no sessions" in cli("serve", "--study", "observed", status=2)
    assert "https://" in cli("serve", "--set", "online.completion_url=javascript:x", status=2)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "another --port" in cli("serve", "--port", taken.getsockname()[1], status=2)
    monkeypatch.setattr(jspsych, "cached_file", lambda: tmp_path / "jspsych.js")
    monkeypatch.setenv("PATH", "")
    assert "Install Node.js" in cli("serve", status=2)
    assert not DATA.exists()


def test_the_checks_use_the_jspsych_that_is_served():
    assert (
        json.loads((ROOT / "package.json").read_text())["devDependencies"]["jspsych"]
        == jspsych.VERSION
    )


@pytest.mark.slow
def test_a_real_server_keeps_its_limits_and_serves_no_data(serving, cli):
    with Server(DATA) as server:
        person = Scripted(server.request, "1")
        person.enrol()
        person.to_the_trials().report(person.coming()[0])
        for path in ("sub-1/sub-1_trials.csv", "static/../server.py", "static/..%2Fserver.py"):
            assert server.request(f"/{path}")[0] == server.request(f"/pictures/{path}")[0] == 404
        assert {server.request(path)[0] for path in ("/docs", "/openapi.json", "/platform")} == {
            404
        }
        assert server.request("/report", b" " * 70_000)[0] == 413
        for body in (b"", b"[" * 60_000, b"\xff", b'{"token": 1}'):
            assert server.request("/report", body) == (422, {"reason": "malformed"})
        message = {"token": person.enrolment["token"], "tab": 1, "has": person.answer["id"]}
        assert 429 in (server.request("/report", message)[0] for _ in range(1000))
        assert "being served" in cli(
            "serve", "--study", "quick", "--data", DATA, "--port", 0, status=2
        )
    kept = b"".join(filter(None, snapshot(DATA).values())) + server.log.read_bytes()
    assert b"127.0.0.1" not in kept and orders() == [1]
