"""Kills, torn files, full disks, locks and IDs."""

import errno
import os
import random
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from experiment.session import copier, launch
from experiment.session.enrolment import NewSession, ResumedSession
from experiment.session.launch import run_simulated
from study.category.scoring import score
from study.paradigm import load_rules
from study.reading.reader import read_data
from study.records import writer
from study.records.journal import recover
from study.records.schema import record_paths
from tests.experiment.kills import survive_kills
from tests.experiment.players import TINY, Crash, SimulatedDisplay, crash_after, good_player, play
from tests.helpers import rows_of, snapshot, write_rows

DATA = Path("data")
PATHS = record_paths(DATA, "001")
NEW, RESUMED = NewSession(DATA, TINY, "simulated"), ResumedSession(DATA, "001")
RUN = ("run", "--simulate", "chance", "--study", "quick", "--data", DATA)


def crashed(entries=20, enrolment=NEW):
    with crash_after(entries), pytest.raises(Crash):
        run_simulated(enrolment, good_player)
    return recover(PATHS).trials


def assert_whole(earlier=()):
    record = recover(PATHS)
    assert not PATHS.journal.exists()
    assert record.session.status == "complete"
    assert [trial.order for trial in record.trials] == list(range(1, 51))
    assert record.trials[: len(earlier)] == list(earlier)
    assert len(record.answers) == 6
    assert len(record.session.breaks) == 8
    return record


@pytest.mark.skipif(not hasattr(os, "fork"), reason="kills a forked process")
@pytest.mark.slow
def test_kills_at_random_moments(tmp_path):
    assert len(survive_kills(tmp_path, 12, random.Random(0))) >= 12


def test_a_crash_after_every_single_write():
    earlier = crashed(1)
    while recover(PATHS).session.status != "complete":
        with crash_after(2):
            try:
                run_simulated(RESUMED, good_player)
            except Crash:
                now = recover(PATHS).trials
                assert now[: len(earlier)] == earlier
                earlier = now
    stops = assert_whole(earlier).session.interruptions
    assert {stop.after_trial for stop in stops} == set(range(51))


def tear(path, tail=b""):
    path.write_bytes(path.read_bytes()[:-25] + tail)


def resave(path):
    write_rows(path, [row | {"participant": "1"} for row in rows_of(path)], delimiter=";")


@pytest.mark.parametrize(
    "damage",
    [
        lambda: tear(PATHS.trials),
        lambda: tear(PATHS.trials, b"\0" * 40),
        lambda: PATHS.trials.unlink(),
        lambda: resave(PATHS.trials),
        lambda: tear(PATHS.session),
        lambda: PATHS.session.write_bytes(b""),
        lambda: PATHS.journal.write_bytes(PATHS.journal.read_bytes() + b'{"trial": {"par'),
        lambda: PATHS.journal.write_bytes(PATHS.journal.read_bytes() + b"\0\0\0}}\n"),
        lambda: PATHS.journal.unlink(),
        lambda: (DATA / ".locks" / "sub-1.lock").write_text("4242", encoding="utf-8"),
    ],
)
def test_resuming_mends_damage(damage):
    earlier = crashed()
    damage()
    run_simulated(RESUMED, good_player)
    (stop,) = assert_whole(earlier).session.interruptions
    assert stop.after_trial == len(earlier) > 0


def test_an_edited_csv_is_kept_aside():
    crashed()
    resave(PATHS.trials)
    edited = PATHS.trials.read_bytes()
    run_simulated(RESUMED, good_player)
    assert Path(f"{PATHS.trials}.edited-1").read_bytes() == edited


def test_an_unfinished_session_is_listed_and_left_out_even_with_torn_files(cli):
    saved = len(crashed())
    tear(PATHS.session), tear(PATHS.trials)
    assert f"{saved} of 50 trials" in cli("status", "--data", DATA)
    data = read_data(DATA)
    assert "unfinished" in score(data, load_rules(data))[0].exclusion


def lock_csv(monkeypatch, is_locked):
    def refusing(write):
        def refuse(path, *rest, **options):
            if path == PATHS.trials and is_locked():
                raise PermissionError(errno.EACCES, "in use by another process", str(path))
            write(path, *rest, **options)

        return refuse

    for name in ("append_to_file", "replace_file"):
        monkeypatch.setattr(writer, name, refusing(getattr(writer, name)))


def test_a_csv_that_is_locked_for_a_while_catches_up(monkeypatch):
    lock_csv(monkeypatch, lambda: 5 < len(recover(PATHS).trials) < 30)
    assert run_simulated(NEW, good_player).problem == ""
    assert_whole()


def test_a_journal_that_is_being_read_as_the_session_ends_is_waited_for(monkeypatch):
    unlink, refusals = Path.unlink, [PermissionError(errno.EACCES, "in use")] * 2

    def as_on_windows(path, **options):
        if path == PATHS.journal and refusals:
            raise refusals.pop()
        unlink(path, **options)

    monkeypatch.setattr(Path, "unlink", as_on_windows)
    assert run_simulated(NEW, good_player).problem == ""
    assert not refusals and not PATHS.journal.exists()


def test_a_csv_still_locked_at_the_end_is_written_by_resuming(monkeypatch):
    with monkeypatch.context() as patched:
        lock_csv(patched, lambda: len(recover(PATHS).trials) > 5)
        assert "every trial is saved" in run_simulated(NEW, good_player).problem
    assert not read_data(DATA).participants[0].finished
    run_simulated(RESUMED, good_player)
    assert assert_whole().session.interruptions == []


def test_on_a_full_disk_the_session_waits_and_saves_the_trial_again(monkeypatch):
    full, sync, asked = [], os.fsync, []

    def failing(descriptor):
        if full:
            raise OSError(errno.ENOSPC, "No space left on device")
        sync(descriptor)

    def keys_for(screen):
        if getattr(screen, "order", 0) == 4:
            full.append(True)
        if "No space left" in str(screen):
            asked.append(full.pop())

    monkeypatch.setattr(os, "fsync", failing)
    play(SimulatedDisplay(keys_for=keys_for))
    assert asked == [True]
    assert_whole()


def test_a_resumed_session_keeps_its_stored_study(cli):
    crashed()
    Path("quick.toml").write_text("no longer [ a study", encoding="utf-8")
    cli(*RUN, "--resume", "--participant", "1", "--study", "quick.toml")
    assert assert_whole().session.study == TINY


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--participant", "AB7"], "never overwritten"),
        (["--participant", "aB7"], "never overwritten"),
        (["--participant", "ab7", "--resume"], "is complete"),
        (["--participant", "ab8", "--resume"], "no participant ab8"),
        (["--participant", "../up"], "use up to 40 letters"),
        (["--participant", "a\\b"], "use up to 40 letters"),
        (["--booth", "../x"], "--booth"),
        (["--condition", "Add1-Add3-short"], "--condition"),
        (["--set", "timing.fixation=2"], "differs from this one in: timing"),
    ],
)
def test_a_refused_session_changes_nothing(cli, flags, message):
    cli(*RUN, "--participant", "AB7")
    before = snapshot(Path())
    assert message in cli(*RUN, *flags, status=2)
    assert snapshot(Path()) == before


def test_two_processes_cannot_share_an_id():
    with NEW.open():
        command = [sys.executable, "-m", "subspace", *RUN, "--resume", "--participant", "001"]
        second = subprocess.run(command, capture_output=True, text=True)
    assert (second.returncode, "open in another session" in second.stderr) == (2, True)


def test_a_copy_folder_that_hangs_never_holds_up_a_trial(monkeypatch):
    released = threading.Event()
    monkeypatch.setattr(copier, "replace_file", lambda *_, **__: released.wait())
    monkeypatch.setattr(launch, "_COPY_PATIENCE", 0.01)
    ending = run_simulated(NEW, good_player, Path("copy").absolute())
    assert "did not answer" in ending.copy_problem
    assert_whole()


def test_a_missing_drive_or_a_strangers_copy_is_reported_and_left_alone():
    assert run_simulated(NEW, good_player, Path("drive/copy")).copy_problem
    assert not Path("drive").exists()
    before = snapshot(DATA)
    other = NewSession(Path("other"), TINY, "simulated", condition="Sub1-Sub2-short")
    assert "another session" in run_simulated(other, good_player, DATA).copy_problem
    assert snapshot(DATA) == before
