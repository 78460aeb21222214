"""How an online session ends: finishing, stopping, and the way back to the platform."""

import json
import os
import re
import shutil
from datetime import datetime
from pathlib import Path

import pytest

import subspace
from study.records.schema import read_session, record_paths
from study.records.tickets import participant_called, tickets_in
from tests.helpers import ROOT, rows_of, snapshot, trial_file
from tests.online.desk import DATA, PID, SMALL, Desk, orders, states
from tests.online.scripted import Scripted

pytestmark = pytest.mark.usefixtures("in_no_hurry")
RETURN = "please return the study"
PAID = {"blocks.trials": 3, "blocks.per_phase": 2, "breaks.short": 0.1}


def test_each_id_goes_back_as_it_came_and_no_way_back_is_exported(cli):
    credit = "https://sona.example/credit?token=S3CRET&survey_code="
    online = {"completion_url": credit + "{id}", "platform_ids": ["survey_code"]}
    online |= {"endings": {"stopped": {"code": "S3CRET"}}, "contact": "S3CRET@lab.example"}
    desk = Desk(changes=SMALL | {"online": online}, booth="A")
    for id, on_platform in (("00417", True), ("017", False), ("a-18", False)):
        end = desk.person(id, on_platform=on_platform).play().answer["end"]
        assert end["address"] == credit + id and "S3CRET@lab.example" in end["text"]
    cli("export", "bids", "--data", DATA, "--free-text", "--out", "out")
    assert b"S3CRET" not in b"".join(filter(None, snapshot(Path("out")).values()))


def test_an_address_with_a_name_that_nobody_would_fill_in_is_refused(cli, serving):
    wrong = "online.endings.full.url=https://sona.example/?code={survey_code}"
    assert "endings.full.url: only {id}" in cli("serve", "--set", wrong, status=2)


def test_the_last_answer_completes_a_session_and_its_pages_wait_for_a_return():
    desk = Desk("curriculum", PAID | {"online.completion_code": "C0DE"})
    person = desk.person(PID)
    person.report()
    while "end" not in person.answer:
        person.report(*(entries := person.coming()))
    assert entries[-1]["kind"] == "trial" and states() == {"complete": 1}
    (ticket,) = tickets_in(DATA)
    right = sum(row["correct"] == "1" for row in rows_of(trial_file(DATA, ticket.participant)))
    assert (ticket.state, float(ticket.bonus)) == ("complete", right / 100)
    first = person.answer["end"]
    desk.restart()
    assert person.report()[1]["end"] == first and first["code"] == "C0DE"
    assert ticket.bonus in first["text"] and RETURN not in first["text"]
    assert [ticket.bonus in page["text"] for page in first["pages"]] == [True]


@pytest.mark.usefixtures("no_figures")
def test_stopping_frees_the_place_keeps_the_trials_and_is_told_from_dropping_out(cli, later):
    desk = Desk(changes=SMALL | {"participants_per_cell": 3}, condition="1")
    desk.person("finisher").play()
    stopper, dropout = (desk.person(id).to_the_trials() for id in ("1", "2"))
    dropout.report(dropout.coming()[0])
    first, second, third, fourth, *_ = stopper.coming()
    end = stopper.report(first, second, fourth, {"kind": "stop", "keep": True})[1]["end"]
    assert end["name"] == "stopped" and RETURN in end["text"] and "are kept" in end["text"]
    assert Scripted(desk, "3").knock() is None
    desk.restart()
    assert stopper.report(third)[1]["end"] == end and orders("1") == [1, 2]
    later(31)
    desk.reception.sweep()
    shown = cli("status", "--data", DATA)
    assert re.search(r"(?m)^ *1 .* stopped", shown) and re.search(r"(?m)^ *2 .* dropped out", shown)
    cli("report", "--data", DATA, "--out", "out")
    reasons = [row["exclusion"].partition(" (")[0] for row in rows_of("out/participants.csv")]
    assert reasons == ["chose to stop", "unfinished session", ""]


@pytest.mark.parametrize("trouble", [None, "the server dies", "a file is locked", "damage"])
def test_someone_who_will_not_have_their_data_kept_is_erased(trouble, monkeypatch, later):
    asked = {"skip": [], "demographics.job": {"text": "What is your job?"}}
    desk = Desk(changes=SMALL | asked | {"online.endings.stopped.code": "STOP"})
    person = desk.person(PID, typed="my own words").to_the_trials()
    paths = record_paths(DATA, participant_called(DATA, PID))
    assert b"my own words" in paths.session.read_bytes()
    if trouble == "damage":
        paths.journal.write_bytes(b"?\n?\n")
        desk.restart()
    if trouble in (None, "damage"):
        person.stop(keep=False)
    else:
        failing = "withdraw_record" if trouble == "the server dies" else "erase_all_but_notice"
        module = "subspace.work.withdrawing" if trouble == "the server dies" else "study.records"
        with monkeypatch.context() as patch:
            patch.setattr(f"{module}.withdrawal.{failing}", lambda *a, **k: Path().read_bytes())
            assert person.report({"kind": "stop", "keep": False})[0] == 503
        desk.restart() if trouble == "the server dies" else later(2)
        desk.reception.sweep()
    assert list(paths.folder.iterdir()) == [paths.withdrawal] and not tickets_in(DATA)
    kept = b"".join(filter(None, snapshot(Path()).values()))
    assert PID.encode() not in kept and b"my own words" not in kept
    desk.restart()
    end = person.report()[1]["end"]
    assert end["code"] == "STOP" and "erased" in end["text"] and RETURN not in end["text"]
    assert Scripted(desk, PID).knock() == "taken"


def test_a_finisher_is_counted_even_if_their_last_page_could_not_be_made(monkeypatch):
    desk = Desk(changes=SMALL | {"participants_per_cell": 1}, condition="1")
    person = desk.person(PID).to_the_trials()
    with monkeypatch.context() as patch:
        patch.setattr("experiment.web.visit.Closing", lambda *_: Path().read_bytes())
        while person.report(*person.coming())[0] == 200:
            assert "end" not in person.answer
    assert Scripted(desk, "a" * 24).knock() == "full"
    assert person.report()[1]["end"]["name"] == "finished"


def test_a_folder_that_the_first_release_served_goes_on(monkeypatch, cli):
    """tests/stored/server-1.zip is never made again. It has what each browser held, too."""
    shutil.unpack_archive(ROOT / "tests" / "stored" / "server-1.zip")
    browsers = json.loads(Path("browsers.json").read_text(encoding="utf-8"))
    paths = {k: record_paths(DATA, participant_called(DATA, b["id"])) for k, b in browsers.items()}
    before = {name: each.trials.read_bytes() for name, each in paths.items()}
    began = datetime.fromisoformat(read_session(paths["finished"].session).started).timestamp()
    for file in DATA.glob("*/*.csv"):
        os.utime(file, (began + 600, began + 600))
    monkeypatch.setattr("experiment.web.stage.time", lambda: began + 3600)
    desk = Desk("curriculum", PAID | {"online.completion_code": "NEW"})
    assert states() == {"complete": 3, "running": 2, "unfinished": 1}
    assert sum(bool(ticket.bonus) for ticket in tickets_in(DATA)) == 3
    assert sum(abs(ticket.finished - began - 600) < 1 for ticket in tickets_in(DATA)) == 2
    ends = {}
    for name, browser in browsers.items():
        person = Scripted(desk, browser["id"], token=browser["token"])
        assert not person.report(*browser["held"])[1].get("refused")
        if name == "in a block":
            assert len(rows_of(paths[name].trials)) == 1 + len(browser["held"])
        if name == "on a question":
            assert len(rows_of(paths[name].answers)) == 1
        ends[name] = person.play().answer["end"]
        assert paths[name].trials.read_bytes().startswith(before[name])
    assert ends.pop("lapsed")["name"] == "timed_out"
    assert {end["code"] for end in ends.values()} == {"NEW"}
    assert [name for name, end in ends.items() if not end["pages"]] == ["finished"]
    assert len({len(rows_of(paths[name].trials)) for name in ends}) == 1
    desk.person("newcomer").play()
    assert sum(person.finished for person in subspace.read_data(DATA).participants) == 6
