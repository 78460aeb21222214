"""Any mixture of a lab's doings: no user's byte is lost, and nobody who withdrew comes back."""

import os
import random
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from experiment.session.enrolment import NewSession, ResumedSession
from experiment.session.launch import run_simulated
from study.errors import InputError
from study.records.schema import records_in
from tests.experiment.players import TINY, Crash, crash_after, good_player
from tests.figures import blank_figures
from tests.helpers import command, on_disk
from tests.study.killed_commands import survive_killed_commands

FOLDERS = st.sampled_from(["booth", "lab"])
ANY = st.integers(0, 999)
OUR_NAMES = ["out/fits.csv", "out/write-up.txt", "out/figures", "out/report.html", "all.xlsx"]
WRITING = {
    "fit": ("fit", "--models", "chance", "--jobs", "1", "--out", "out"),
    "report": ("report", "--no-fits", "--jobs", "1", "--out", "out"),
    "bids": ("export", "bids", "--out", "bids"),
    "excel": ("export", "excel", "--out", "all.xlsx"),
}


def pick(things, number):
    things = sorted(things)
    return things[number % len(things)] if things else None


def all_files():
    return [file for file in Path().rglob("*") if file.is_file() and file.parts[0] != "home"]


def has_data_of(file, person):
    """IDs are words that occur nowhere else. A notice and a lock may name someone."""
    if file.name.endswith(("_withdrawal.json", ".lock")):
        return False
    lines = file.read_bytes().splitlines()
    return person in file.name or any(
        person.encode() in line and b"withdrawn" not in line for line in lines
    )


class Lab(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.root = Path(tempfile.mkdtemp(dir=self.base))
        os.chdir(self.root)
        os.environ["SUBSPACE_HOME"] = str(self.root / "home")
        self.people, self.marks, self.count = [], {}, 0
        self.withdrawn = {"booth": set(), "lab": set()}
        self.erased_in_booth = set()

    def teardown(self):
        os.chdir(self.base)
        shutil.rmtree(self.root)

    def fresh(self, word):
        self.count += 1
        return f"{word}{self.count:03}x"

    @initialize()
    def first_people(self):
        self.run("booth", None, True), self.run("booth", None, False), self.run("booth", 12, True)
        self.collect()
        self.write("lab", "bids")

    @rule(data=FOLDERS, crash=st.none() | st.integers(0, 70), copied=st.booleans())
    def run(self, data, crash, copied):
        self.people.append(person := self.fresh("person"))
        with crash_after(999 if crash is None else crash), suppress(Crash):
            enrolment = NewSession(Path(data), TINY, "simulated", person)
            run_simulated(enrolment, good_player, Path("drive") if copied else None)

    @rule(data=FOLDERS, who=ANY)
    def resume(self, data, who):
        if paths := pick([p for p in records_in(Path(data)) if p.journal.exists()], who):
            with suppress(InputError):
                run_simulated(ResumedSession(Path(data), paths.participant), good_player)
                assert paths.participant not in self.withdrawn[data]

    @rule(data=FOLDERS, who=ANY, how=st.sampled_from([shutil.copytree, shutil.move]))
    def copy_or_rename(self, data, who, how):
        folder = pick(records_in(Path(data)), who).folder
        how(folder, folder.with_name(self.fresh("sub-copy" if who % 2 else "old")))

    @rule()
    def collect(self):
        if command("collect", "booth", "--data", "lab")[0] == 0:
            self.withdrawn["lab"] |= self.withdrawn["booth"]
            # Collecting carries an erasure to the lab's copy of that person's records.
            self.marks = {m: of for m, of in self.marks.items() if of not in self.erased_in_booth}

    @rule(data=FOLDERS, who=ANY, erase=st.booleans())
    def withdraw(self, data, who, erase):
        person = pick(records_in(Path(data)), who).participant
        status, printed = command("withdraw", person, "--data", data, *["--erase"] * erase)
        assert status in (0, 1), printed
        self.withdrawn[data].add(person)
        if erase:
            if data == "booth":
                self.erased_in_booth.add(person)
            self.marks = {mark: of for mark, of in self.marks.items() if of != person}
            lines = (line.partition(": ") for line in printed.splitlines())
            listed = [Path(x).resolve() for title, _, x in lines if title[:4] in ("Left", "NOT ")]
            for file in (file for file in all_files() if has_data_of(file, person)):
                assert any(map(file.resolve().is_relative_to, listed)), (file, printed)

    @rule(data=FOLDERS, kind=st.sampled_from(sorted(WRITING)))
    def write(self, data, kind):
        before = {file: file.read_bytes() for file in all_files()}
        status, printed = command(*WRITING[kind], "--data", data)
        assert status in (0, 2), printed
        new = [file for file in all_files() if before.get(file) != file.read_bytes()]
        if status:
            assert all(file.parts[1:2] == (".finished-fits",) for file in new), printed
        for file in (file for file in new if not file.parts[0].endswith("set-aside")):
            if file.suffix != ".html" and not file.name.startswith("."):
                assert not [person for person in self.withdrawn[data] if has_data_of(file, person)]

    @rule(which=ANY)
    def add_a_file(self, which):
        folders = [p.folder for data in ("booth", "lab") for p in records_in(Path(data))]
        names = [*OUR_NAMES, *(f / "notes.txt" for f in folders)]
        names += [folder / "eeg" / "a.edf" for folder in Path("bids").glob("sub-*")]
        if not (file := pick(map(Path, names), which)).exists():
            file.parent.mkdir(exist_ok=True)
            file.write_text(mark := self.fresh("mark"), encoding="utf-8")
            self.marks[mark] = None

    @rule(which=ANY)
    def edit_a_file(self, which):
        editable = [
            file
            for file in all_files()
            if file.suffix in (".csv", ".txt", ".tsv", ".html", "") and file.name[0] != "."
        ]
        file, mark = pick(editable, which), self.fresh("mark")
        if file.name == "participants.tsv" or file.parts[0] in ("booth", "lab", "drive"):
            separator = "\t" if file.suffix == ".tsv" else ","
            header, *rows = file.read_text(encoding="utf-8").splitlines() or [""]
            lines = [header + separator + mark, *(row + separator + "1" for row in rows)]
            file.write_text("\n".join([*lines, ""]), encoding="utf-8")
        else:
            file.write_bytes(f"{mark}\n".encode() + file.read_bytes())
        # Erasing someone deletes their records, edited or not: that is what it is for.
        is_record = file.parts[0] in ("booth", "lab", "drive")
        self.marks[mark] = next((p for p in self.people if is_record and p in file.name), None)

    @invariant()
    def no_users_byte_is_lost(self):
        everything = b"".join(file.read_bytes() for file in all_files())
        assert [mark for mark in self.marks if mark.encode() not in everything] == []

    @invariant()
    def nothing_is_left_lying_about(self):
        assert [*Path().rglob(".subspace-*"), *Path().rglob("*.draft")] == []


def live_through(folder, examples, steps):
    """The figures are blank, since drawing them would take nearly all of the time."""
    with (
        blank_figures(),
        patch("study.files.os.fsync"),
        patch.object(Lab, "base", Path(folder), create=True),
    ):
        # Shrinking a failure would take many minutes.
        limits = settings(max_examples=examples, stateful_step_count=steps, phases=[Phase.generate])
        run_state_machine_as_test(Lab, settings=limits)


@pytest.mark.slow
def test_erasing_again_still_lists_what_was_exported_from_a_copy(tmp_path):
    with patch.object(Lab, "base", tmp_path, create=True):
        lab = Lab()
    lab.first_people()
    assert has_data_of(Path("bids/participants.tsv"), "person001x")
    for _ in range(2):
        lab.withdraw("booth", 0, erase=True)


@pytest.mark.slow
def test_a_lab_loses_nothing_and_leaks_nobody(tmp_path):
    live_through(tmp_path, int(os.environ.get("SUBSPACE_EXAMPLES", 12)), 25)


@pytest.mark.slow
@pytest.mark.skipif(not hasattr(os, "fork"), reason="A new interpreter would be killed importing.")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_killed_commands_lose_nothing_and_leave_nothing_behind(tmp_path):
    with on_disk() as folder:  # In memory, the moves would be over before most kills came.
        assert set(survive_killed_commands(folder, 24, random.Random(1)).values()) == {3}
        os.chdir(tmp_path)
