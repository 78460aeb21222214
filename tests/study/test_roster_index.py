"""The index that makes a session start quickly never changes who fills a cell."""

import json
import os
import subprocess
import sys

import pytest

from study.files import replace_file
from study.records import roster
from tests.experiment.players import visit
from tests.helpers import rows_of, trial_file, write_rows


def states(data):
    roster._verdicts.clear()  # as in a new process
    roster.write_index(data, places := roster.read_roster(data))
    return [place.state for place in places]


def test_nobody_is_scored_twice_until_something_changes(cohort, monkeypatch):
    assert set(states(cohort)) == {"complete"}
    scored, verdict = [], roster._verdict
    monkeypatch.setattr(roster, "_verdict", lambda paths: scored.append(paths) or verdict(paths))
    file = trial_file(cohort, "002")
    write_rows(file, [row | {"choice": ""} for row in rows_of(file)])
    assert states(cohort)[:3] == ["complete", "excluded", "complete"]
    assert [paths.trials for paths in scored] == [file]
    (cohort / "analysis.toml").write_text("rt_floor = 9", encoding="utf-8")
    assert set(states(cohort)) == {"excluded"}


@pytest.mark.parametrize("content", ["", "[1]", '{"a": ["lost"]}', "\0\xff"])
def test_a_damaged_index_is_made_again(cohort, content):
    (cohort / roster.INDEX).write_text(content, encoding="latin-1")
    assert states(cohort) == ["complete"] * 16


def test_an_edit_that_keeps_a_files_size_and_date_is_seen(cohort, monkeypatch):
    monkeypatch.setattr(roster, "_SETTLING_SECONDS", -1)
    assert states(cohort)[1] == "complete"
    before = (file := trial_file(cohort, "002")).stat()
    replace_file(file, b"?" * before.st_size)
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert states(cohort)[1] == "unreadable"


def test_status_needs_no_pandas_once_it_has_seen_everyone(cli):
    visit("data"), visit("data", crash=5)
    first = cli("status", "--data", "data")
    assert "1 complete, 1 unfinished" in first
    command = [sys.executable, "-X", "importtime", "-m", "subspace", "status", "--data", "data"]
    again = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
    assert again.stdout.splitlines()[4:6] == first.splitlines()[4:6]
    assert "pandas" not in again.stderr


def test_withdrawing_takes_a_person_out_of_the_index(cohort, cli):
    states(cohort)
    gone, *others = (place.key for place in roster.read_roster(cohort))
    cli("withdraw", "001", "--data", cohort)
    assert [*json.loads((cohort / roster.INDEX).read_bytes())] == others and gone not in others
