"""A paradigm is its own code and one registration, and shared code knows none by name."""

import ast
import hashlib
import re
import sys
from graphlib import TopologicalSorter
from importlib.metadata import packages_distributions
from pathlib import Path

import grimp
import pytest

import subspace
from experiment.session.enrolment import NewSession
from experiment.session.launch import run_simulated
from study import registry
from study.design.base import Study
from study.design.wording import SessionText
from subspace.work.cohorts import player_for
from tests.experiment.players import Crash, crash_after
from tests.helpers import REFERENCE, ROOT, rows_of, trial_file

PACKAGES = ("study", "experiment", "modelling", "analysis", "subspace")
SOURCES = [file for name in PACKAGES for file in sorted((ROOT / name).rglob("*.py"))]


@pytest.fixture
def parity(monkeypatch):
    monkeypatch.setitem(registry.PARADIGMS, "parity", "tests.toy")
    shared = subspace.load_study("klein4").model_dump(include=set(Study.model_fields))
    text = {name: shared["text"][name] for name in SessionText.model_fields}
    phases = [{"kind": "numbers", "name": "numbers"}, {"kind": "debrief", "name": "debrief"}]
    own = {"kind": "parity", "name": "parity", "numbers": 20, "skip": [], "phases": phases}
    return subspace.load_study(shared | own | {"text": text})


def test_a_third_paradigm_runs_from_cohort_to_report(parity, cli):
    subspace.cohort("data", parity, participants=4)
    with crash_after(9), pytest.raises(Crash):
        run_simulated(NewSession(Path("data"), parity, "simulated"), player_for(parity, None))
    assert "8 of 20 trials" in cli("status", "--data", "data")
    cli("run", "--resume", "--participant", "005", "--data", "data", "--simulate", "counter")
    cli("withdraw", "001", "--data", "data")

    cli("report", "--data", "data", "--out", "out")
    (row,) = rows_of("out/statistics.csv")
    assert float(row["value"]) == pytest.approx(1 - (2 + 3 + 4 + 5) / 80)
    assert [row["included"] for row in rows_of("out/participants.csv")] == [*"11110"]
    assert "Participant 005" in Path("out/participants/sub-005.html").read_text(encoding="utf-8")
    assert "whether numbers were odd" in Path("out/write-up.txt").read_text(encoding="utf-8")
    assert "4 participants and 80 trials" in cli("export", "excel", "--data", "data")
    assert "has nothing for" in cli("fit", "--data", "data", status=2)


def test_only_the_registry_has_a_paradigms_name_in_it():
    """The import contracts would not see a comparison with a string."""
    shared = [file for file in SOURCES if not {"klein", "category"} & set(file.parts)]
    pattern = re.compile(r"klein(?!4)|reward_?map|kind [!=]= \"subspace\"", re.IGNORECASE)
    assert [f.name for f in shared if pattern.search(f.read_text("utf-8"))] == ["registry.py"]


def test_no_files_import_each_other_in_a_circle():
    """Imports in functions and for type checkers count too. A CycleError names the circle."""
    graph = grimp.build_graph(*PACKAGES, cache_dir=None)
    assert len(graph.modules) == len(SOURCES)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    TopologicalSorter(imports).prepare()


def test_our_packages_are_imported_only_as_a_wheel_can_rewrite():
    plain = [
        (file.name, alias.name)
        for file in SOURCES
        for node in ast.walk(ast.parse(file.read_bytes()))
        if isinstance(node, ast.Import)
        for alias in node.names
    ]
    assert [pair for pair in plain if pair[1].partition(".")[0] in PACKAGES[:-1]] == []
    inner = "|".join(PACKAGES[:-1])
    by_name = re.compile(rf'(import_module\(|package=)"({inner})\b|"({inner})(\.\w+)+:\w+"')
    assert [file.name for file in SOURCES if by_name.search(file.read_text("utf-8"))] == []


def test_nothing_beside_a_launcher_shadows_a_library():
    beside = {entry.stem for name in PACKAGES[1:4] for entry in (ROOT / name).glob("[!_]*")}
    assert not beside & {*sys.stdlib_module_names, *packages_distributions(), *PACKAGES}


@pytest.mark.parametrize("row", rows_of(REFERENCE / "schedules.csv"), ids=lambda row: row["study"])
def test_every_shipped_study_draws_the_schedules_that_it_was_released_with(row):
    """The checksums are of what c6a95a6 drew. They are never made again."""
    people = subspace.cohort("data", row["study"], row["model"], 4)
    cells = [
        [trial[name] for name in row["columns"].split()]
        for person in people
        for trial in rows_of(trial_file("data", person))
    ]
    assert hashlib.sha256(repr(cells).encode()).hexdigest() == row["checksum"]
