"""A bundle holds nothing private, and its commands make its results again."""

import hashlib
import json
import runpy
import shutil
import subprocess
from pathlib import Path
from zipfile import ZipFile

import pandas as pd
import pytest

import subspace
from tests.helpers import command, rows_of, trial_file, write_rows

QUICK = {"chains": 2, "effective_draws": 20, "r_hat": 1.5, "evidence_draws": 32, "predictions": 10}
LEARNER = """
import numpy as np
from subspace import Learner
LEARNERS = [Learner("mine", lambda trials: trials.u1 / 6)]
"""


def unpacked(path):
    with ZipFile(path) as archive:
        archive.extractall("unpacked")
    return Path("unpacked", Path(path).stem).resolve()


def remade(root, monkeypatch):
    """The script's own commands are run, but in this process, which is quicker."""

    def run(words, cwd, check):
        monkeypatch.chdir(cwd)
        status, printed = command(*words[3:])
        assert status == 0, printed

    with monkeypatch.context() as patch:
        real = subprocess.run
        patch.setattr(subprocess, "run", lambda w, **k: (run if "subspace" in w else real)(w, **k))
        runpy.run_path(str(root / "remake.py"))
    tables = {file.name for file in (root / "results").glob("*.csv")} - {"coding.csv"}
    for name in tables:
        assert (root / "remade" / name).read_bytes() == (root / "results" / name).read_bytes(), name
    return tables


@pytest.mark.slow
@pytest.mark.usefixtures("figures_unsaved")
def test_a_bundle_is_private_and_remakes_its_results(cli, monkeypatch, tmp_path):
    study = {"extends": "pictures", "blocks": {"per_phase": 2, "trials": 25}}
    subspace.cohort("data/lab", study, "similarity", 17, parameters={"inverse_temperature": 9})
    Path("data/lab/analysis.toml").write_text("chance_percentile = 0\n", encoding="utf-8")
    for n, path in enumerate(sorted(Path("data/lab").glob("*/*_session.json"))):
        session = json.loads(path.read_bytes()) | {"warnings": ["SECRET"]}
        session["copy_to"] = "SECRET" if n < 16 else None
        session["demographics"] |= {"street": "SECRET"}
        session["interruptions"] = [{"after_trial": 3, "reason": "SECRET"}]
        path.write_text(json.dumps(session), encoding="utf-8")
        rows = [(session["participant"], task, "description", f"SECRET {n}") for task in (1, 2)]
        answers = pd.DataFrame(rows, columns=["participant", "task", "question", "answer"])
        answers.to_csv(str(path).replace("session.json", "questionnaire.csv"), index=False)
    cli("withdraw", "017", "--data", "data/lab", "--reason", "SECRET")
    cli("export", "coding")
    rated = rows_of("results/lab/coding.csv")
    code = next(name for name in rated[0] if name.endswith("code"))
    strategy = subspace.load_study("pictures").maps["Add1"].right_strategy
    rated = [{"code": r[code], "description": r["description"], "rating": strategy} for r in rated]
    write_rows("results/lab/coding.csv", rated)
    Path("learners").mkdir()
    Path("learners/mine.py").write_text(LEARNER, encoding="utf-8")
    out, iq = (
        "results/lab",
        pd.DataFrame({"participant": range(1, 17), "iq": range(16), "name": "SECRET"}),
    )
    subspace.fit("data/lab", out, "mine,configural+bias=0", seed=3, changes="starts=2")
    changes = QUICK | {"priors.bias.mean_sd": 0.5}
    subspace.infer("data/lab", out, "mine", "bias ~ iq * task", covariates=iq, changes=changes)
    subspace.power(out, data="data/lab", sizes=20, replications=50, alpha=0.01, smallest_effect=0.1)
    ours = subspace.report("data/lab", out, changes={"rt_floor": 0.4, "primary": ["gain_add"]})

    assert "fit, infer, power, report" in cli("export", "bundle", "--include", "IQ")
    root = unpacked("results/lab/lab.zip")
    files = [file for file in root.rglob("*") if file.is_file()]
    for private in (
        "SECRET",
        "sub-017",
        tmp_path.name,
        subspace.load_study("pictures").stimuli.image_folder,
    ):
        assert not [file for file in files if str(private).encode() in file.read_bytes()], private
    listed = dict(
        line.split("  ")[::-1]
        for line in (root / "checksums.txt").read_text(encoding="utf-8").splitlines()
    )
    assert len(listed) == len(files) - 1
    assert all(hashlib.sha256((root / n).read_bytes()).hexdigest() == x for n, x in listed.items())
    assert (root / "results/statistics.csv").read_bytes() == Path(
        out, "statistics.csv"
    ).read_bytes()
    assert ours["id"].str.contains("gain_declared").any()
    shutil.rmtree("learners")
    assert {"fits.csv", "group.csv", "power.csv", "statistics.csv"} <= remade(root, monkeypatch)


@pytest.mark.slow
@pytest.mark.usefixtures("figures_unsaved")
def test_a_labs_own_file_remakes_its_results(cli, cohort, monkeypatch):
    subspace.read_data(cohort).trials().query("participant < '005'").to_csv("own.csv", index=False)
    flags = ["--data", "own.csv", "--study", "observed"]
    cli("fit", *flags, "--models", "chance")
    cli("recover", *flags, "--participants", 4)
    assert "fit, recover, report" in cli("export", "bundle", *flags, "--out", "osf.zip")
    assert "recovered.csv" in remade(unpacked("osf.zip"), monkeypatch)


def test_stale_or_edited_results_are_refused(cli, cohort):
    cli("fit", "--data", cohort, "--models", "chance")
    fits = Path("results/cohort/fits.csv")
    fits.write_bytes((written := fits.read_bytes()) + b"\n")
    assert "has changed" in cli("export", "bundle", "--data", cohort, status=2)
    fits.write_bytes(written)
    rows = rows_of(trial_file(cohort))
    write_rows(trial_file(cohort), [rows[0] | {"rt": 1}, *rows[1:]])
    assert "other data" in cli("export", "bundle", "--data", cohort, status=2)
    assert not list(Path().rglob("*.zip"))
