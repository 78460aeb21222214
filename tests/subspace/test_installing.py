"""The package as users get it: installed elsewhere, and run from an empty folder."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from contextlib import suppress
from pathlib import Path

import pytest

from tests.conftest import ALL_INSTALLED, need
from tests.helpers import ROOT, on_disk, rows_of, snapshot, trial_file

SCRIPT = """
import subspace
print("It ran once.")
data = subspace.cohort("data/mine", "quick", "similarity", 8)
subspace.report(data, "out", subspace.fit(data, models="similarity,chance"))
subspace.design("quick", write=False), subspace.design("klein4", write=False)
subspace.Learner("mine", lambda trials: trials.u1 / 6).joining("habit")
"""


def run(*command, **options):
    ending = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert ending.returncode == 0, ending.stdout + ending.stderr
    return ending.stdout


@pytest.fixture
def tmp_path():
    """There uv links to the packages in its cache, and need not copy them."""
    with on_disk() as folder:
        yield Path(folder)
        os.chdir(ROOT)


def lend_bytecode(packages):
    """That of the libraries here. Python passes over any whose source is not the same."""
    ours = Path(sysconfig.get_path("purelib"))
    for file in ours.rglob("*.pyc"):
        lent = packages / file.relative_to(ours)
        with suppress(OSError):
            lent.parent.mkdir(exist_ok=True)
            lent.hardlink_to(file)


@pytest.fixture
def uv():
    need(ALL_INSTALLED, ".ci/run, since it downloads and installs packages")
    need(found := shutil.which("uv"), "uv")
    return found


def install(uv, source):
    run(uv, "venv", "--python", sys.executable, "installed")
    python = Path("installed/bin/python").absolute()
    run(uv, "pip", "install", "--python", python, f"subspace-lab @ {source}")
    (packages,) = Path("installed").glob("lib/*/site-packages")
    assert not (packages / "psychopy").exists()
    (record,) = packages.glob("subspace_lab-*.dist-info/RECORD")
    tops = {line.partition("/")[0] for line in record.read_text(encoding="utf-8").splitlines()}
    assert tops == {"..", "subspace", record.parent.name}
    return python, packages


@pytest.mark.slow
def test_an_install_from_git_has_the_shipped_studies(uv):
    """It is built as a wheel is, so the next test tries the rest."""
    python, _ = install(uv, f"git+{ROOT.as_uri()}")
    assert run(python, "-c", "import subspace; print(subspace.load_study('weather').name)") == (
        "weather\n"
    )


def test_a_wheel_works_beside_namesakes_and_with_the_lab_extra_runs_a_pilot(uv, booth, tmp_path):
    run(uv, "build", "--wheel", "--out-dir", "dist", ROOT)
    source = next(Path("dist").glob("*.whl")).absolute().as_uri()
    python, packages = install(uv, source)
    lend_bytecode(packages)

    def installed_files():
        return {path for path in snapshot(packages / "subspace") if path.suffix not in ("", ".pyc")}

    before = installed_files()
    (empty := tmp_path / "an empty földer").mkdir()
    for name in ("study", "modelling", "experiment", "config"):
        (empty / f"{name}.py").write_text(
            "raise SystemExit('A namesake was run.')", encoding="utf-8"
        )
    (empty / "analysis.py").write_text(SCRIPT, encoding="utf-8")
    assert run(python, "analysis.py", cwd=empty) == "It ran once.\n"
    assert "Model fits" in (empty / "out/report.html").read_text(encoding="utf-8")
    few = "--variant", "minimal", "--runs", 10, "--out", "simulated"
    run(python.with_name("subspace"), "simulate", *few, cwd=empty)
    assert (empty / "simulated/runs.csv").exists()
    Path("typed.py").write_text(
        "import subspace\nreveal_type(subspace.fit('d').notes)", encoding="utf-8"
    )
    ours_alone = "[mypy]\nfollow_imports = skip\n[mypy-subspace.*]\nfollow_imports = silent\n"
    Path("mypy.ini").write_text(ours_alone, encoding="utf-8")
    typed = run(sys.executable, "-m", "mypy", "--python-executable", python, "typed.py")
    assert re.search(r'Revealed type is "(builtins.)?list\[(builtins.)?str]"', typed)
    assert installed_files() == before
    booth.start("run", "--pilot", python=python)
    assert "needs PsychoPy" in booth.ends_with(2)

    run(uv, "pip", "install", "--python", python, f"subspace-lab[lab] @ {source}")
    lend_bytecode(packages)
    booth.start("run", "--pilot", "--study", "quick", python=python)
    booth.open_pages()
    booth.answer("j")
    booth.stimulus()
    assert rows_of(trial_file("data/quick-pilot"))[0]["choice"] == "2"
