"""A study of two sessions in booths: who may come back, and what two booths know of each other."""

import shutil
import time
from pathlib import Path

import pandas as pd
import pytest

import subspace
from study.errors import InputError
from study.records import days
from study.records.journal import recover
from study.records.roster import read_roster
from study.records.schema import record_paths
from study.records.writer import RecordWriter
from tests.helpers import rows_of, snapshot, trial_file
from tests.online.short import short_study, with_gap

HOUR = 3600
PLAN = ("order", "session", "phase", "task", "map", "trial", "u1", "u2", "outcome", "choice")


@pytest.fixture
def run(cli):
    study = short_study("two-days")

    def run(data, *flags, status=0):
        flags = "--study", study, "--data", data, "--simulate", "chance", *flags
        return " ".join(cli("run", *flags, status=status).split())

    return run


@pytest.fixture
def hours_on(monkeypatch):
    return lambda hours: monkeypatch.setattr(days, "time", lambda: time.time() + HOUR * hours)


def back(who="001"):
    return "--participant", who, "--session", 2


def plan(data, who="001"):
    return [[row[name] for name in PLAN] for row in rows_of(trial_file(data, who))]


def whole(who="001", booth=""):
    subspace.cohort("whole", short_study("two-days"), "chance", 1, booth=booth)
    return plan("whole", who)


def session_of(data, who="001"):
    return recover(record_paths(Path(data), who)).session


class Killed(BaseException):
    pass


def killed(monkeypatch, act, saves):
    """Nothing more reaches the disk after this many saves. False if there are fewer."""
    count, add = iter(range(saves)), RecordWriter.add

    def dying(writer, *entry):
        if next(count, None) is None:
            raise Killed
        add(writer, *entry)

    with monkeypatch.context() as patch:
        patch.setattr(RecordWriter, "add", dying)
        try:
            act()
        except Killed:
            return True
    return False


def test_nobody_comes_back_early_or_late_without_a_reason(run, cli, hours_on):
    assert "subspace run --session 2 --participant 001" in run("data")
    before = snapshot("data")
    for hours, state, words in (
        (17.9, "waiting", "too early"),
        (36.1, "overdue", "too late"),
        (-1, "waiting", "in the future"),
    ):
        hours_on(hours)
        assert words in run("data", *back(), status=2)
        assert f"1 {state}" in cli("status", "--data", "data")
        assert read_roster(Path("data"))[0].fills_a_cell == (state != "overdue")
    assert "--session 2" in run("data", "--participant", "001", "--resume", status=2)
    assert "--session 2" in run("data", "--participant", "001", status=2)
    assert "has 2 sessions" in run("data", "--participant", "001", "--session", 3, status=2)
    assert snapshot("data") == before
    shutil.copytree("data", "early")
    hours_on(2)
    run("early", *back(), "--override-gap", "flying out")
    assert session_of("early").days[1].override == "flying out"
    hours_on(18.1)
    assert "1 due" in cli("status", "--data", "data")
    assert "is complete" in run("data", *back(), "--override-gap", "not needed")
    day = session_of("data").days[1]
    assert (day.gap, day.override) == (pytest.approx(18.1 * HOUR, abs=60), None)
    assert plan("data") == plan("early") == whole()
    assert [row[1] for row in plan("data")] == ["1"] * 9 + ["2"] * 9
    assert "has done all 2" in run("data", *back(), status=2)


@pytest.mark.slow
def test_a_kill_on_either_day_loses_nothing(run, hours_on, monkeypatch):
    expected, kills = whole(), 0
    hours_on(24)
    for saves in (0, 1, 2, 6, 11, *range(15, 100)):
        data, before = f"data{saves}", kills
        for day, flags in enumerate([(), back()], 1):
            if killed(monkeypatch, lambda: run(data, *flags), saves):  # noqa: B023
                kills += 1
                run(data, *(("--participant", "001", "--resume") if saves or day == 1 else flags))
        assert plan(data) == expected
        assert len(session_of(data).days) == 2
        if kills == before:
            break
    assert kills > 14


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="needs tzset")
def test_a_time_zone_changes_no_gap(run, hours_on, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "AAA-12")
        time.tzset()
        run("data")
    time.tzset()
    assert session_of("data").days[0].finished.endswith("+12:00")
    hours_on(17)
    assert "too early" in run("data", *back(), status=2)


def test_booths_go_by_the_shared_drives_clock(run, hours_on):
    run("a", "--copy-to", "shared")
    hours_on(24)  # This booth's clock alone, since files are still dated rightly.
    assert "too early" in run("b", *back(), "--copy-to", "shared", status=2)


def a_day_passes(monkeypatch):
    monkeypatch.setattr(days, "time", lambda: time.time() + 24 * HOUR)
    monkeypatch.setattr(days, "clock_ahead_of", lambda folder: 0)


def test_two_booths_that_share_a_folder(run, cli, monkeypatch):
    run("a", "--booth", "A", "--copy-to", "shared")
    a_day_passes(monkeypatch)
    in_b = "--booth", "B", "--copy-to", "shared"
    run("b", *in_b)
    assert "whole ID" in run("b", *back("001"), *in_b, status=2)
    assert killed(monkeypatch, lambda: run("b", *back("A-001"), *in_b), 8)
    assert "begun in booth B" in run("a", *back("A-001"), status=2)
    with monkeypatch.context() as patch:
        patch.setattr(days, "time", time.time)
        patch.setattr(days.platform, "node", lambda: "another computer")
        assert "right now" in run("a", "--participant", "A-001", "--resume", status=2)
    run("b", "--participant", "A-001", "--resume", *in_b)
    assert "has done all 2" in run("a", *back("A-001"), status=2)
    cli("collect", "a", "b", "shared", "--data", "all")
    assert plan("all", "A-001") == plan("shared", "A-001") == whole("A-001", "A")
    assert [day.booth for day in session_of("all", "A-001").days] == ["A", "B"]
    assert not list(Path().rglob("*.edited*"))
    printed = "".join(cli("withdraw", "A-001", "--data", "a", "--erase").split())
    assert f'--data"{Path("b").resolve()}"--erase' in printed
    assert not trial_file("shared", "A-001").exists()
    assert "withdrawn" in run("b", *back("A-001"), *in_b, status=2)
    assert [file.name for file in Path("b/sub-A-001").iterdir()] == ["sub-A-001_withdrawal.json"]


@pytest.mark.parametrize("sources", ["ab", "ba"])
def test_two_booths_with_no_network(run, cli, monkeypatch, sources):
    run("a", "--booth", "A")
    a_day_passes(monkeypatch)
    assert "subspace collect" in run("b", *back("A-001"), "--booth", "B", status=2)
    cli("collect", "a", "--data", "b")
    assert "--session 2" in run("b", "--participant", "A-001", "--booth", "B", status=2)
    cli("collect", "a", "--data", "all")
    shutil.copytree("a", "twice")
    assert killed(monkeypatch, lambda: run("a", *back("A-001")), 3)  # before any trial
    run("b", *back("A-001"), "--booth", "B")
    cli("collect", *sources, "--data", "all")
    assert plan("all", "A-001") == whole("A-001", "A")
    assert [place.state for place in read_roster(Path("all"))] == ["complete"]
    run("twice", *back("A-001"))
    before = snapshot("all")
    assert "was run twice" in " ".join(cli("collect", "twice", "--data", "all", status=2).split())
    assert snapshot("all") == before


def test_a_spreadsheet_between_the_days_changes_no_trial(run, hours_on):
    run("data")
    file = trial_file("data")
    file.write_bytes(edited := b"\r\n".join(file.read_bytes().replace(b",", b";").splitlines()[:5]))
    hours_on(24)
    run("data", *back())
    assert plan("data") == whole()
    assert [each.read_bytes() for each in file.parent.glob("*.edited*")] == [edited]


@pytest.mark.parametrize(
    ("at_least", "changes", "words"),
    [
        ("20", {}, "its unit"),
        ("2 hours", {}, "at_most must be longer"),
        ("1 minute", {"arms": {"a": {}, "b": {"skip": ["overnight"]}}}, "same number of gaps"),
        ("1 minute", {"skip": ["weather", "test"]}, "session 1 has no trials"),
    ],
)
def test_a_gap_that_cannot_work_is_refused(at_least, changes, words):
    with pytest.raises(InputError, match=words):
        subspace.load_study(with_gap("own.toml", at_least), changes)


def test_three_sessions_whose_first_gap_differs_by_arm():
    def gap(name, least, most):
        return {"kind": "gap", "name": name, "at_least": least, "at_most": most}

    def trials(name, task):
        return {"kind": "trials", "name": name, "task": task, "blocks": 1, "trials_per_block": 2}

    phases = [
        trials("one", 1),
        gap("night", "11 hours", "13 hours"),
        gap("week", "6 days", "8 days"),
    ]
    phases += [trials("two", 1), gap("last", "0 minutes", "1 week"), trials("three", 2)]
    arms = {"soon": {"skip": ["week"]}, "late": {"skip": ["night"]}}
    study = subspace.load_study(
        {"extends": "two-days", "phases": phases, "arms": arms, "markers": {}}
    )
    subspace.cohort("data", study, "chance", 8)
    subspace.export("bids", "data", out="bids")
    for place in read_roster(Path("data")):
        session, who = session_of("data", place.participant), place.participant
        first = 12 if "soon" in place.condition else 168
        assert [day.gap for day in session.days] == [None, first * HOUR, 84 * HOUR]
        assert [row[1] for row in plan("data", who)] == [*"112233"]
        (events,) = Path("bids").glob(f"sub-{who}/ses-3/beh/*_events.tsv")
        assert 0 < pd.read_csv(events, sep="\t")["onset"].min() < 60


def test_a_study_of_one_session_has_no_column_for_it():
    subspace.cohort("data", short_study("retest"), "chance", 1)
    assert "session" not in rows_of(trial_file("data"))[0]
