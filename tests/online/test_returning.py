"""A study of two sessions online: the way back, the place that is kept, and each day's pay."""

import time
from pathlib import Path

import pytest

from study.records import days
from study.records.journal import recover
from study.records.schema import record_paths
from study.records.tickets import tickets_in
from tests.online.desk import DATA, PID, Desk, orders, states
from tests.online.in_the_lab import assert_as_in_the_lab
from tests.online.scripted import BROWSER, Scripted
from tests.online.served import Server
from tests.online.short import short_study, with_gap

pytestmark = pytest.mark.usefixtures("serving", "in_no_hurry")
CODES = {"online.completion_code": "TWO", "online.earlier_sessions": [{"code": "ONE"}]}
PAID = CODES | {"points.worth": 0.1}


@pytest.fixture
def hours_on(monkeypatch):
    return lambda hours: monkeypatch.setattr(days, "time", lambda: time.time() + 3600 * hours)


def in_another_browser(desk, end):
    person = Scripted(desk, "anyone", token=end["link"].rpartition("=")[2])
    person.report(opening=True)
    return person


def arrive(person, study_id=""):
    arrival = {"kind": "arrival", "browser": BROWSER, "study_id": study_id}
    person.report(arrival, has=person.answer["id"])
    return person


def test_a_link_of_their_own_works_between_the_limits_alone(hours_on, cli):
    desk = Desk(short_study("two-days"), CODES)
    end = desk.person("1").play().answer["end"]
    assert end["code"] == "ONE" and end["link"] in cli("status", "--data", DATA, "--links")
    assert end["times"]["latest"] == pytest.approx(time.time() + 36 * 3600, abs=60)
    assert Scripted(desk, "1").knock() == "taken"
    desk.restart()
    hours_on(17.9)
    early = in_another_browser(desk, end).answer["end"]
    assert "not yet time" in early["text"] and early | {"text": end["text"]} == end
    hours_on(36.1)
    assert "had to begin by" in in_another_browser(desk, end).answer["end"]["text"]
    hours_on(24)
    person = in_another_browser(desk, end)
    assert states() == {"due": 1}  # A look at the link begins nothing.
    arrive(person).to_the_trials().report(*person.coming()[:2])
    desk.restart()
    assert person.play().answer["end"]["code"] == "TWO"
    assert orders() == [*range(1, 19)] and states() == {"complete": 1}
    session = recover(record_paths(DATA, "1")).session
    assert session.days[1].gap == pytest.approx(24 * 3600, abs=60) and not session.interruptions


def test_a_place_is_kept_until_they_are_overdue(hours_on, later):
    desk = Desk(short_study("two-days"), {"participants_per_cell": 1}, condition="1")
    end = desk.person("1").play().answer["end"]
    newcomers = Scripted(desk, "2"), Scripted(desk, PID, on_platform=True)
    later(24 * 60), hours_on(24)
    for act in (desk.reception.sweep, desk.restart):
        act()
        assert [each.enrol() for each in newcomers] == ["no_place"] * 2
    hours_on(35.99)
    on_time = in_another_browser(desk, end)
    hours_on(36.01)
    desk.reception.sweep()
    assert [each.knock() for each in newcomers] == [None] * 2
    arrive(on_time)
    assert [each.enrol() for each in newcomers] == ["no_place"] * 2
    later(25 * 60)
    desk.reception.sweep()
    assert [ticket.state for ticket in tickets_in(DATA)] == ["lapsed"]
    assert newcomers[0].enrol() is None


def lists():
    files = sorted((DATA / "platform" / "payments").iterdir())
    return {file.name: file.read_text(encoding="utf-8") for file in files}


def test_each_day_is_paid_once_within_one_limit(hours_on, cli):
    desk = Desk(
        short_study("two-days"),
        PAID | {"points.correct": 1, "points.incorrect": 1, "points.most": 1.5},
    )
    end = desk.person(PID, on_platform=True, study_id="first").play().answer["end"]
    cli("pay", "--data", DATA)
    hours_on(24)
    person = arrive(in_another_browser(desk, end), "second")
    assert "Nobody new" in cli("pay", "--data", DATA)
    person.play()
    assert "session 2, in Prolific's study second" in cli("pay", "--data", DATA)
    assert lists() == {"round-1.txt": f"{PID},0.90\n", "round-2.txt": f"{PID},0.60\n"}
    assert cli("status", "--data", DATA, "--approve").count(PID) == 2


def test_erasing_on_day_two_takes_both_days_and_keeps_what_is_owed(hours_on, cli):
    desk = Desk(short_study("two-days"), PAID | {"points.incorrect": 1})
    end = desk.person(PID, on_platform=True).play().answer["end"]
    hours_on(24)
    person = arrive(in_another_browser(desk, end))
    cli("pay", "--data", DATA)
    assert person.play().stop(keep=False)["code"] == "TWO"
    assert not list(DATA.rglob("*trials.csv")) and not tickets_in(DATA)
    cli("pay", "--data", DATA)
    cli("pay", "--data", DATA, "--paid", 1)
    assert lists()["round-2.txt"] == f"{PID},0.90\n"
    cli("pay", "--data", DATA, "--paid", 2)
    assert not any(PID.encode() in f.read_bytes() for f in DATA.rglob("*") if f.is_file())


@pytest.mark.parametrize("keep", [True, False])
def test_stopping_between_the_days_keeps_the_first_days_code_and_pay(hours_on, cli, keep):
    desk = Desk(short_study("two-days"), PAID | {"points.incorrect": 1})
    person = desk.person(PID, on_platform=True).play()
    assert person.stop(keep)["code"] == "ONE"
    hours_on(24)
    assert person.report(opening=True)[1]["end"]["code"] == "ONE"
    assert states() == {"unfinished" if keep else "withdrawn": 1}
    cli("pay", "--data", DATA)
    assert lists() == {"round-1.txt": f"{PID},0.90\n"}


@pytest.mark.slow
def test_two_browsers_and_a_kill_on_each_day_give_the_labs_trial_file(browser):
    from tests.online.visitor import Visitor

    changes = ['online.earlier_sessions=[{code="ONE"}]', "points.worth=0.01", "timing.response=60"]
    keys, address = {}, "?participant=P1"
    with Server("data", with_gap("own.toml", "0 minutes"), changes=changes) as server:
        address = server.address + address
        for order, last in ((5, "end of session 1 of 2"), (14, "end of the study")):
            with Visitor(browser, address, timezone_id="Asia/Tokyo") as visitor:
                visitor.play(lambda seen, order=order: seen.get("trial") == order and seen["keys"])
                server.restart()
                visitor.reload()
                text = visitor.play(last)["text"]
                keys |= visitor.keys
                if order == 5:
                    assert "{" not in text and "code is ONE" in visitor.page.inner_text("body")
                    address = visitor.page.inner_text(".own-link")
        assert any("Welcome back" in text for text in visitor.texts)
    rows = assert_as_in_the_lab(Path("data"), "P1", keys)
    assert [row["session"] for row in rows] == ["1"] * 9 + ["2"] * 9
