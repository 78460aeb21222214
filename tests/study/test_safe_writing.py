"""No command destroys a file that it did not write, or that someone has edited since."""

import errno
import json
import os
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path
from unittest.mock import patch

import pandas as pd
import pytest

import subspace
from experiment.session.enrolment import NewSession, ResumedSession
from experiment.session.launch import run_simulated
from study import files, staging
from study.errors import InputError
from study.records.journal import Journal, recover
from study.records.schema import identity, record_paths
from study.result_folders import result_folder
from study.results import Results
from tests.experiment.players import TINY, Crash, crash_after, good_player, visit
from tests.helpers import ROOT, rows_of, snapshot, trial_file, write_rows

REFUSAL = "was not written by Subspace Lab, or has been edited since"


def write(out, **contents):
    with result_folder(Path(out), Results("fit", {}, 0, {})) as folder:
        for name, content in contents.items():
            (folder / name).write_text(content)


def test_fit_does_not_replace_raw_trials_that_have_one_of_its_names(cohort, cli):
    shutil.copy(trial_file(cohort), "predictions.csv")
    before = snapshot(".")
    arguments = "--data", "predictions.csv", "--study", "quick", "--models", "chance", "--out", "."
    assert f"predictions.csv {REFUSAL}" in cli("fit", *arguments, status=2)
    assert snapshot(".") == before


@pytest.mark.parametrize("name", ["a", "new", "provenance-fit.json"])
def test_an_edited_result_or_a_users_own_file_stops_the_whole_write(name):
    write("out", a="1", b="1")
    with Path("out", name).open("a") as file:
        file.write("mine")
    before = snapshot(".")
    with pytest.raises(InputError, match=REFUSAL):
        write("out", a="2", b="2", new="2")
    assert snapshot(".") == before


def test_results_that_are_no_longer_made_go_unless_they_were_edited():
    write("out", a="1", b="1", c="1")
    Path("out/b").write_text("mine")
    write("out", a="2")
    assert {f.name: f.read_text() for f in Path("out").glob("?")} == {"a": "2", "b": "mine"}


@pytest.mark.parametrize("failures", [2, 99])
def test_a_file_held_open_is_waited_for_briefly_and_then_all_is_put_back(failures):
    write("out", a="1", c="1")
    replace, left = Path.replace, [failures]

    def held(source, target):
        left[0] -= target.name == "c"
        if target.name == "c" and left[0] >= 0:
            raise PermissionError(errno.EACCES, "in use", str(target))
        return replace(source, target)

    with patch.object(Path, "replace", held), patch.object(files.time, "sleep"):
        try:
            write("out", a="2", b="2", c="2")
        except PermissionError:
            assert failures == 99
    found = {file.name: file.read_text() for file in Path("out").glob("?")}
    assert found == (dict.fromkeys("abc", "2") if failures == 2 else dict.fromkeys("ac", "1"))
    write("out", a="3", b="3", c="3")


def test_macos_is_asked_to_flush_the_drive_itself(monkeypatch):
    fcntl = pytest.importorskip("fcntl")
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(files.sys, "platform", "darwin")
    with patch.object(fcntl, "fcntl") as call:
        files.replace_file(Path("a"), b"1", durable=True)
    assert call.call_args.args[1] == 51


def test_a_full_disk_is_named_and_stops_a_simulated_session(cli):
    add, left = Journal.add, [20]

    def filling(journal, entries):
        left[0] -= 1
        if left[0] < 0:
            raise OSError(errno.ENOSPC, "No space left on device")
        add(journal, entries)

    with patch.object(Journal, "add", filling):
        ending = run_simulated(NewSession(Path("data"), TINY, "simulated"), good_player)
    assert "No space left on device" in ending.problem and "sub-001" in ending.problem
    with patch.object(Path, "write_bytes", side_effect=OSError(errno.ENOSPC, "No space left")):
        assert "Error: shared: No space left" in cli(
            "export", "bids", "--data", "data", "--out", "shared", status=2
        )


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no signals of these kinds.")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGKILL"])
def test_no_scratch_folder_outlives_a_signal(name):
    Path("shared").mkdir()
    code = (
        "import sys, pathlib; from study.staging import staged\n"
        "with staged(pathlib.Path('shared')) as s:\n"
        "    (s / 'trials').write_text('private'); print(flush=True); sys.stdin.read()"
    )
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    with subprocess.Popen([sys.executable, "-c", code], env=environment, **options) as writer:
        writer.stdout.readline()
        assert list(Path("shared").rglob("trials"))
        writer.send_signal(getattr(signal, name))
        writer.wait()
    assert until_gone(Path("shared"), patience=0 if name == "SIGTERM" else 10) == []


@pytest.mark.parametrize("after", range(3))
def test_an_interruption_just_after_a_move_puts_every_file_back(after):
    Path("out").mkdir()
    for name in "ac":
        Path("out", name).write_text("old")
    before, moved = snapshot("out"), []

    def interrupted(source, target):
        files.move(source, target)
        moved.append(target)
        if len(moved) == after + 1:
            raise KeyboardInterrupt

    with (
        patch.object(staging, "move", interrupted),
        pytest.raises(KeyboardInterrupt),
        staging.staged(Path("out"), lambda file: True) as scratch,
    ):
        for name in "abc":
            (scratch / name).write_text("new")
    assert snapshot("out") == before


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no signal of this kind.")
def test_being_told_to_stop_is_not_reported_as_a_fault_of_the_disk():
    with pytest.raises(SystemExit) as ending, staging.staged(Path("out")):
        try:
            signal.getsignal(signal.SIGTERM)(signal.SIGTERM, None)
        finally:
            raise OSError(errno.EBADF, "Bad file descriptor")
    assert ending.value.code == 128 + signal.SIGTERM


def until_gone(folder, patience):
    for _ in range(patience * 100):
        if not any(folder.iterdir()):
            break
        threading.Event().wait(0.01)
    return list(folder.iterdir())


def test_the_next_command_clears_what_a_power_cut_left_but_not_what_is_in_use():
    Path("out/.subspace-0123abcd/new").mkdir(parents=True)
    with staging.staged(Path("out")) as in_use:
        write("out", a="1")
        assert in_use.exists()
    assert not list(Path("out").glob(".subspace-*"))


def table(path):
    return pd.read_csv(path, sep="\t", dtype=str, keep_default_na=False).set_index("participant_id")


def test_bids_keeps_the_labs_recordings_columns_and_words(cohort, cli):
    out = subspace.export("bids", cohort, free_text=True).path
    for person in ("002", "003"):
        (out / f"sub-{person}/eeg").mkdir()
        (out / f"sub-{person}/eeg/a.edf").write_text("volts")
    people = table(out / "participants.tsv").assign(cap=lambda t: "cap " + t.index)
    people.loc["sub-900"] = "n/a"
    people.to_csv(out / "participants.tsv", sep="\t")
    sidecar = json.loads((out / "participants.json").read_text())
    sidecar |= {"cap": {"Description": "The cap."}, "condition": {"Description": "Our words."}}
    (out / "participants.json").write_text(json.dumps(sidecar))
    (out / "README").write_text((out / "README").read_text().replace("withdrew", "left us"))
    shutil.move(cohort / "sub-002", "elsewhere")
    cli("withdraw", "003", "--data", cohort)
    for _ in range(2):
        notes = subspace.export("bids", cohort).notes
    assert sorted(f.parent.parent.name for f in out.glob("*/eeg/*")) == ["sub-002", "sub-003"]
    assert not list(out.glob("sub-00[23]/beh"))
    assert [note for note in notes if "a.edf" in note and "003 has withdrawn" in note]
    assert table(out / "participants.tsv")["cap"].equals(people["cap"].drop("sub-003"))
    assert json.loads((out / "participants.json").read_text()) == sidecar
    readme = (out / "README").read_text()
    assert readme.count("left us") == 1 and "Typed text is included" not in readme


def test_bids_refuses_to_undo_a_corrected_cell(cohort):
    out = subspace.export("bids", cohort).path
    table(out / "participants.tsv").assign(model="person").to_csv(
        out / "participants.tsv", sep="\t"
    )
    with pytest.raises(InputError, match="has model 'person' for sub-001"):
        subspace.export("bids", cohort)


def describe(data, words):
    for file in data.glob("*/*_questionnaire.csv"):
        rows = rows_of(file)
        rows[0]["answer"] = f"{words} {file.parent.name}"
        write_rows(file, rows)


def sheet_rows(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False, encoding="utf-8-sig")


@pytest.mark.parametrize("notice_lists_codes", [True, False])
def test_a_coding_sheet_loses_only_the_ratings_of_those_who_withdrew(
    cohort, cli, notice_lists_codes
):
    other = Path(shutil.copytree(cohort, "other"))
    describe(cohort, "I added"), describe(other, "I guessed")
    sheet = subspace.export("coding", cohort).path
    sheet_rows(sheet).assign(rating="other", remark="mine").to_csv(sheet, index=False)
    for data in (cohort, other):
        cli("withdraw", "002", "--data", data, "--erase")
        if not notice_lists_codes:
            notice = record_paths(data, "002").withdrawal
            notice.write_text(json.dumps(json.loads(notice.read_text()) | {"answer_codes": None}))
    rated = sheet.read_bytes()
    assert "ratings of other data" in cli(
        "export", "coding", "--data", other, "--out", sheet, status=2
    )
    with pytest.raises(InputError, match="is no description in"):
        subspace.analyse(other, coding=sheet)
    assert sheet.read_bytes() == rated
    subspace.export("coding", cohort)
    assert sheet_rows(sheet)[["rating", "remark"]].to_numpy().tolist() == [["other", "mine"]] * 15
    assert "sub-002" not in sheet.read_text(encoding="utf-8")
    sheet.write_text("Rated in March\n" + sheet.read_text(encoding="utf-8-sig"), encoding="utf-8")
    assert "outside its named columns" in cli("export", "coding", "--data", cohort, status=2)


def test_collect_keeps_both_notes_brings_subfolders_and_says_what_it_passed_over(cli):
    visit("booth")
    cli("collect", "booth", "--data", "all")
    Path("booth/sub-001/eeg").mkdir()
    contents = {"all/sub-001/notes.txt": "lab", "booth/sub-001/notes.txt": "booth"}
    contents |= {"booth/sub-001/eeg/a.edf": "volts", "booth/rota.txt": "Monday"}
    for name, text in contents.items():
        Path(name).write_text(text)
    printed = cli("collect", "booth", "--data", "all")
    assert "notes (2).txt" in printed and "rota.txt" in printed
    here = [Path("all/sub-001", n).read_text() for n in ("notes.txt", "notes (2).txt", "eeg/a.edf")]
    assert here == ["lab", "booth", "volts"]
    assert "1 already there" in cli("collect", "booth", "--data", "all")


@pytest.mark.parametrize("where", ["booth", "all"])
def test_a_csv_saved_again_is_the_same_session_to_collect(cli, where):
    visit("booth")
    cli("collect", "booth", "--data", "all")
    write_rows(trial_file(where), [row | {"participant": 1} for row in rows_of(trial_file(where))])
    assert b"\r\n" in trial_file(where).read_bytes()
    before = trial_file("all").read_bytes()
    visit("booth")
    assert "1 added, 0 brought up to date, 1 already" in cli("collect", "booth", "--data", "all")
    assert trial_file("all").read_bytes() == before


def test_edits_to_an_unfinished_session_are_kept_by_resuming_and_by_collecting(cli):
    visit("booth", crash=12)
    cli("collect", "booth", "--data", "all")
    for data in ("booth", "all"):
        paths = record_paths(Path(data), "001")
        write_rows(paths.trials, [row | {"note": "sleepy"} for row in rows_of(paths.trials)])
        paths.session.write_text(paths.session.read_text().replace('"booth": ""', '"booth": "sly"'))
    run_simulated(ResumedSession(Path("booth"), "001"), good_player)
    for file in Path("booth/sub-001").glob("*.edited-1"):
        file.rename(file.name)
    cli("collect", "booth", "--data", "all")
    for folder in (Path(), Path("all/sub-001")):
        assert "sleepy" in (folder / "sub-001_trials.csv.edited-1").read_text()
        assert "sly" in (folder / "sub-001_session.json.edited-1").read_text()


@pytest.mark.parametrize("finished", [True, False])
def test_a_stale_journal_never_outranks_later_files(cli, finished):
    visit("booth", crash=12)
    shutil.copytree("booth", "lab")
    if finished:
        run_simulated(ResumedSession(Path("booth"), "001"), good_player)
    else:
        with crash_after(20), pytest.raises(Crash):
            run_simulated(ResumedSession(Path("booth"), "001"), good_player)
    shutil.copytree("booth", "lab", dirs_exist_ok=True, ignore=shutil.ignore_patterns("*.jsonl"))
    true = trial_file("booth").read_bytes()
    assert subspace.read_data("lab").participants[0].finished == finished
    assert ("1 complete" if finished else "1 unfinished") in cli("status", "--data", "lab")
    cli("collect", "lab", "--data", "all")
    for data in ("lab", "all"):
        if finished:
            with pytest.raises(InputError, match="is complete"):
                run_simulated(ResumedSession(Path(data), "001"), good_player)
        else:
            run_simulated(ResumedSession(Path(data), "001"), good_player)
        assert trial_file(data).read_bytes().startswith(true)
        assert not list(Path(data).rglob("*.edited-*"))


def test_a_source_that_cannot_be_locked_is_still_read(cli):
    visit("booth", crash=12)
    lock = Path("booth/.locks/sub-1.lock")
    lock.unlink(missing_ok=True)
    lock.mkdir()  # Opening it then fails for any user, as on a read-only drive.
    assert "1 unfinished" in cli("status", "--data", "booth")
    assert "1 added" in cli("collect", "booth", "--data", "all")


def test_two_cohorts_at_once_get_ids_of_their_own():
    added = []
    threads = [
        threading.Thread(target=lambda: added.extend(subspace.cohort("d", TINY, "chance", 6)))
        for _ in range(2)
    ]
    for action in (threading.Thread.start, threading.Thread.join):
        list(map(action, threads))
    assert sorted(added) == [f"{n:03}" for n in range(1, 13)]


def test_every_simulated_session_has_its_own_identity(cohort):
    assert len({identity(p.session) for p in subspace.read_data(cohort).participants}) == 16


def test_the_copys_place_is_recorded_as_the_folder_appears():
    with crash_after(0), pytest.raises(Crash):
        run_simulated(NewSession(Path("data"), TINY, "simulated"), good_player, Path("copy"))
    assert recover(record_paths(Path("data"), "001")).session.copy_to == str(
        Path("copy").absolute()
    )
