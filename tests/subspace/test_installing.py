"""The package as users get it: installed elsewhere, and run from an empty folder."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.conftest import need
from tests.helpers import ROOT, rows_of, snapshot, trial_file


def run(*command, **options):
    ending = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert ending.returncode == 0, ending.stdout + ending.stderr
    return ending.stdout


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_an_install_runs_the_demo_and_with_the_lab_extra_a_pilot(route, booth, tmp_path):
    need(os.environ.get("CI") == "true", "CI=true, since it downloads and installs packages")
    need(uv := shutil.which("uv"), "uv")
    if route == "wheel":
        run(uv, "build", "--wheel", "--out-dir", "dist", ROOT)
        source = next(Path("dist").glob("*.whl")).absolute().as_uri()
    else:
        source = f"git+{ROOT.as_uri()}"
    run(uv, "venv", "--python", sys.executable, "installed")
    python = tmp_path / "installed" / "bin" / "python"
    run(uv, "pip", "install", "--python", python, f"subspace-lab @ {source}")
    (packages,) = Path("installed").glob("lib/*/site-packages")
    assert not (packages / "psychopy").exists()

    def installed_files():
        ours = (snapshot(packages / name) for name in ("config", "modelling", "study"))
        return [{path for path in files if path.suffix not in ("", ".pyc")} for files in ours]

    before = installed_files()
    (empty := tmp_path / "an empty földer").mkdir()
    run(python.with_name("subspace"), "demo", cwd=empty)
    assert "Model fits" in (empty / "results/demo/report.html").read_text(encoding="utf-8")
    assert installed_files() == before
    booth.start("run", "--pilot", python=python)
    assert "needs PsychoPy" in booth.ends_with(2)

    run(uv, "pip", "install", "--python", python, f"subspace-lab[lab] @ {source}")
    booth.start("run", "--pilot", "--study", "quick", python=python)
    booth.open_pages()
    booth.answer("j")
    booth.stimulus()
    assert rows_of(trial_file("data/quick-pilot"))[0]["choice"] == "2"
