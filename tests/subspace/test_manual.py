"""The manual's examples run, and what it points to exists."""

import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import typer
from pydantic import create_model

import subspace
from subspace import cli as command_line
from tests.helpers import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@pytest.mark.slow
def test_the_readmes_scripts_work_with_no_data_and_no_psychopy():
    Path("psychopy.py").write_text("raise ImportError", encoding="utf-8")
    environment = os.environ | {"PYTHONPATH": str(Path.cwd())}
    for script in re.findall(r"(?m)^uv run python (\S+)", PAGES[0].read_text(encoding="utf-8")):
        subprocess.run([sys.executable, ROOT / script], env=environment, check=True)
    page = Path("results/example/report.html").read_text(encoding="utf-8")
    assert all(text in page for text in ("Simulated data", "1,000 runs", "Claim supported"))
    assert not Path("data").exists()


def examples(page, language):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def run_examples(page):
    exec("\n".join(examples(page, "python")), names := {})
    return (ROOT / "docs" / page).read_text(encoding="utf-8"), names


@pytest.mark.usefixtures("figures_unsaved")
def test_the_tutorial_runs_and_quotes_the_numbers_that_it_gets(archive):
    shutil.copytree(archive, "downloads")
    text, names = run_examples("tutorials/first-analysis.md")
    for row in names["fitted"].comparison.itertuples():
        assert f"| `{row.model}` | {row.cv_nats:.3f} |" in text
    assert f"{names['statistics']['value']['gain_all'] * 100:.1f} percentage" in text
    assert names["fitted"].comparison["ci_low"][1] > 0
    assert Path("curves.pdf").exists()


@pytest.mark.slow
@pytest.mark.usefixtures("figures_unsaved")
def test_the_python_examples_run():
    run_examples("how-to/python.md")
    assert Path("results/trial/report.html").exists()


@pytest.mark.slow
@pytest.mark.usefixtures("figures_unsaved")
def test_the_first_experiment_runs_and_compares_its_arms(cli):
    page = "tutorials/first-experiment.md"
    Path("hurry.toml").write_text(examples(page, "toml")[0], encoding="utf-8")
    for line in "".join(examples(page, "sh")).splitlines():
        cli(*shlex.split(line)[1:])
    assert len(pd.read_csv("results/hurry-simulated/participants.csv")) == 16
    labels = pd.read_csv("results/hurry-simulated/statistics.csv")["label"]
    assert labels.str.contains("hurried").any()


@pytest.mark.parametrize(
    ("number", "name", "parameters"),
    [(1, "greedy", {"epsilon": 0.4}), (2, "soft", {"rate": 0.6, "precision": 4})],
)
def test_a_learner_with_its_own_rule_or_response_is_simulated_and_fitted(number, name, parameters):
    Path("learners").mkdir()
    code = examples("how-to/own-learner.md", "python")[number]
    Path("learners/mine.py").write_text(code, encoding="utf-8")
    trials = {"blocks.trials": 100}
    data = subspace.cohort(None, "quick", name, 1, changes=trials, parameters=parameters)
    fit = subspace.fit(data, models=name, workers=subspace.Workers(jobs=1)).fits.iloc[0]
    assert fit[list(parameters)].to_dict() == pytest.approx(parameters, rel=0.3)
    penalty = len(parameters) * np.log(data.trials()["choice"].count())
    assert fit["bic"] == pytest.approx(penalty - 2 * fit["log_likelihood"])


def test_the_reference_is_up_to_date():
    pages = runpy.run_path(str(ROOT / "docs/generate.py"))["pages"]()
    stale = [path.name for path, text in pages.items() if path.read_text("utf-8") != text]
    assert not stale, "Run python docs/generate.py"


@pytest.mark.parametrize("meanings", [{"old": "Old."}, {"old": "Old.", "new": "New.", "gone": "?"}])
def test_settings_and_their_meanings_must_match(meanings):
    from docs.generating.settings import setting_rows, settings_of

    model = create_model("Example", old=(int, 1), new=(int, 2))
    with pytest.raises(SystemExit, match=r"\['(new|gone)'\]"):
        setting_rows(settings_of(model, meanings, {}), meanings)


@every_page
def test_settings_files_are_toml(page):
    for example in examples(page, "toml"):
        tomllib.loads(example)


@every_page
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", file.read_text("utf-8").lower())
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]


@every_page
def test_commands_and_flags_exist(page):
    commands = typer.main.get_command(command_line._app()).commands
    quoted = re.findall(r"(?m)(?:^|`|uv run )subspace ([a-z]+)([^`#\n]*)", page.read_text("utf-8"))
    for name, rest in quoted:
        known = {flag for each in commands[name].params for flag in each.opts + each.secondary_opts}
        assert set(re.findall(r"--[a-z-]+", rest)) <= known | {"--help"}, (name, rest)
