import json
import shutil
import signal
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pandas as pd
import pytest
import typer

from subspace.cli import _app
from tests.helpers import ROOT, rows_of, snapshot, trial_file, write_rows


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("fit --data nowhere", "nowhere: there is no such folder"),
        ("fit", "There are no data"),
        ("report --data empty", "holds no trial files"),
        ("fit --data no-column.csv", "there is no column outcome"),
        ("fit --data cohort --models slb", "Did you mean sbl"),
        ("fit --data cohort --set network.max_start=2", "Did you mean max_starts"),
        ("fit --data cohort --out cohort", "is in the data folder"),
        ("fit --data cohort --out broken.zip/x", "is a file"),
        ("report --data cohort --set rt_flor=1", "Did you mean rt_floor"),
        ("report --data cohort --set target_task=3", "has no such task"),
        ("simulate --set prior_scal=5", "Did you mean prior_scale"),
        ("simulate --set max_starts=0", "max_starts is 0"),
        ("simulate --set features", "key=value"),
        ("simulate --variant minimum", "Did you mean minimal"),
        ("simulate --runs 99999999", "use 1 to 1,000,000"),
        ("cohort --study quik", "Did you mean quick"),
        ("cohort --participants 0", "use 1 to"),
        ("cohort --data cohort", "study differs"),
        ("cohort --parameter bias=99", "use -5 to 5"),
        ("run --study quick --data cohort --participant 99", "must not be mixed"),
        ("import broken.zip", "broken.zip"),
        ("import other.zip", "sbj1-Task1.mat"),
        ("import nowhere", "nowhere"),
        ("status --data empty", "no sub-… folders"),
        ("withdraw 99 --data cohort", "no participant 99"),
    ],
)
def test_bad_input_gets_one_message_and_changes_nothing(cli, cohort, arguments, message):
    Path("empty").mkdir()
    Path("broken.zip").write_bytes(b"PK\3\4 cut short")
    with zipfile.ZipFile("other.zip", "w") as other:
        other.writestr("notes.txt", "")
    rows = rows_of(trial_file(cohort))
    write_rows("no-column.csv", rows, [name for name in rows[0] if name != "outcome"])
    before = snapshot(Path())
    printed = cli(*arguments.split(), status=2)
    assert message in printed
    assert printed.count("Error:") == 1
    if "This draft is saved as columns-draft.toml" in printed:
        Path("columns-draft.toml").unlink()
    assert snapshot(Path()) == before


@pytest.mark.slow
def test_the_demo_and_running_it_again_over_someone_elses_data(cli):
    cli("demo")
    out = Path("results/demo")
    page = (out / "report.html").read_text(encoding="utf-8")
    assert all(text in page for text in ("Simulated data", "nats a choice", "Claim supported"))
    assert len(list(out.glob("data/sub-*"))) == 80
    assert len(pd.read_csv(out / "runs.csv").groupby(["reading", "variant", "task1"])) == 16
    for command in ("fit", "simulate", "report"):
        record = json.loads((out / f"provenance-{command}.json").read_text(encoding="utf-8"))
        assert (record["seed"], "numpy" in record["versions"]) == (0, True)
        assert len(record["inputs"]) == (0 if command == "simulate" else 80)
    write_rows(trial_file(out / "data"), rows_of(trial_file(out / "data"))[:5])
    assert "is kept" in cli("demo", status=2)


def test_the_one_data_set_is_found_and_several_are_listed(cli, cohort):
    shutil.copytree(cohort, "data/first")
    cli("fit", "--models", "chance")
    assert Path("results/first/fits.csv").exists()
    shutil.copytree(cohort, "data/second")
    assert f"{Path('data/first')}, {Path('data/second')}" in cli("report", status=2)


def test_a_seed_fixes_a_cohort_and_its_fits_whatever_the_cores(cli):
    for name, seed, jobs in (("a", 1, 1), ("b", 1, 2), ("c", 2, 1)):
        cli("cohort", "--study", "quick", "--participants", 3, "--data", name, "--seed", seed)
        cli("fit", "--data", name, "--jobs", jobs, "--models", "sbl,chance")
    a, b, c = (Path(f"results/{name}/predictions.csv").read_bytes() for name in "abc")
    assert a == b != c
    assert snapshot(Path("a")) == snapshot(Path("b"))


@pytest.mark.slow
def test_a_new_simulation_leaves_none_of_the_last_ones_files(cli):
    cli("simulate", "--runs", 3, "--variant", "minimal", "--sweep")
    assert len(pd.read_csv("results/simulations/starts.csv")) == 3 * 2 * 5
    cli("simulate", "--runs", 1, "--variant", "Blocks", "--reading", "archive", "--set", "hidden=3")
    page = Path("results/simulations/simulations.html").read_text(encoding="utf-8")
    assert "hidden=3), so no published value is shown" in page
    assert not Path("results/simulations/starts.csv").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_ctrl_c_stops_a_long_simulation_and_leaves_nothing():
    command = [sys.executable, "-m", "subspace", "simulate", "--runs", "1000000"]
    hearing = lambda: signal.signal(signal.SIGINT, signal.default_int_handler)  # noqa: E731
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=hearing) as work:
        assert "minimal" in work.stderr.readline()
        work.send_signal(signal.SIGINT)
        printed = work.communicate(timeout=60)[1]  # The whole would take an hour.
    assert work.returncode == 130
    assert "Traceback" not in printed
    assert snapshot(Path()) == {}


def test_help_imports_nothing_heavy():
    script = "import sys, subspace.cli; subspace.cli._app(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"numpy", "pandas", "numba", "psychopy", "matplotlib"} & set(loaded)


def test_serving_and_withdrawing_do_not_wait_for_the_models():
    script = "import sys, subspace.work.withdrawing.withdrawal; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"numba", "arviz_stats", "scipy.stats", "matplotlib"} & set(loaded)


def test_the_version_and_the_citation_are_those_of_the_package(cli):
    yaml = pytest.importorskip("yaml")
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    assert cli("--version") == f"Subspace Lab {project['version']}\n"
    citation = yaml.safe_load((ROOT / "CITATION.cff").read_text(encoding="utf-8"))
    assert citation["version"] == project["version"]
    assert {"cff-version", "message", "title", "authors"} <= citation.keys()
    assert all({"type", "title", "authors"} <= each.keys() for each in citation["references"])
    first_authors = [each["authors"][0]["family-names"] for each in citation["references"]]
    assert first_authors == ["Menghi", "Phillips"]


def test_every_flag_is_explained_and_no_switch_seems_to_take_a_value(cli):
    for name, command in typer.main.get_command(_app()).commands.items():
        assert command.help and all(parameter.help for parameter in command.params), name
    for arguments, switch in ((["--help"], "--version"), (["run", "--help"], "--pilot")):
        assert switch in (printed := cli(*arguments)) and "<bool>" not in printed
