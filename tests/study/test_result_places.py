"""One data set's or study's results never replace another's."""

import re
import shutil
from pathlib import Path

import pytest

import subspace
from study.errors import InputError
from tests.helpers import rows_of, snapshot, write_rows

pytestmark = pytest.mark.usefixtures("no_figures")


@pytest.fixture
def fit(cli):
    """Returns the name of the folder that the fits went to."""

    def run(data, *more, status=0):
        reading = ("--data", data, *(["--study", "quick"] if Path(data).is_file() else []))
        printed = cli("fit", *reading, "--models", "chance", "--jobs", 1, *more, status=status)
        return printed if status else Path(re.search(r"csv to (.*)\.", printed)[1]).name

    return run


@pytest.fixture
def project(tmp_path, monkeypatch):
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    for seed in (1, 2):
        subspace.cohort(f"exp{seed}/data", "quick", "chance", participants=2, seed=seed)
    return tmp_path / "project"


def forget_marks():
    """As the first release left its results."""
    for mark in Path().rglob(".made-*"):
        mark.unlink()
    shutil.rmtree(Path.cwd().parent / "home", ignore_errors=True)


@pytest.mark.parametrize("marked", [True, False])
def test_two_data_folders_of_one_name_keep_their_own_results(project, cli, fit, marked):
    assert fit("exp1/data") == "data"
    if not marked:
        forget_marks()
    first, second = snapshot("results/data"), Path("results/data-from-exp2")
    assert fit("exp2/data") == second.name
    cli("report", "--data", "exp2/data", "--jobs", 1)
    cli("recover", "--data", "exp2/data", "--participants", 4, "--jobs", 1)
    cli("export", "excel", "--data", "exp2/data")
    assert all((second / name).exists() for name in ("report.html", "recovery.html", "data.xlsx"))
    assert "another data set" in fit("exp2/data", "--out", "results/data", status=2)
    with pytest.raises(InputError, match="another data set"):
        subspace.report("exp2/data", "results/data", fits=False)
    assert snapshot("results/data") == first
    subspace.cohort("exp1/data", "quick", "chance", participants=1, seed=1)
    assert fit("exp1/data") == "data"
    shutil.rmtree("results/data")
    assert fit("exp2/data") == second.name


@pytest.mark.parametrize("carry", [shutil.copytree, shutil.move])
def test_a_project_keeps_its_places_when_it_is_copied_or_moved(project, fit, monkeypatch, carry):
    fit("exp1/data"), fit("exp2/data"), subspace.export("bids", "exp1/data")
    shared = [content for content in snapshot("results").values() if content]
    assert not any(project.parent.name.encode() in content for content in shared)
    monkeypatch.chdir(project.parent)
    monkeypatch.chdir(carry(project, project.with_name("elsewhere")))
    assert (fit("exp2/data"), fit("exp1/data")) == ("data-from-exp2", "data")
    Path("exp2").rename("replication")
    assert fit("replication/data") == "data-from-exp2"


def test_part_of_a_data_set_is_another_data_set(project, fit):
    shutil.copytree("exp1/data", "clean/data", ignore=shutil.ignore_patterns("sub-002"))
    assert (fit("exp1/data"), fit("clean/data")) == ("data", "data-from-clean")
    assert "another data set" in fit("clean/data", "--out", "results/data", status=2)


@pytest.mark.parametrize("marked", [True, False])
def test_files_of_one_name_are_kept_apart_and_an_edited_one_is_not(project, fit, marked):
    one, two = (subspace.read_data(f"exp{n}/data").trials() for n in (1, 2))
    one.to_csv("a.csv", index=False), two.to_csv("exp2/a.csv", index=False)
    two.to_excel("a.xlsx", index=False)
    assert fit("a.csv") == "a"
    if not marked:
        forget_marks()
    assert (fit("a.xlsx"), fit("exp2/a.csv")) == ("a-from-xlsx", "a-from-exp2")
    write_rows("a.csv", rows_of("a.csv")[:-1])
    assert fit("a.csv") == "a"


def test_data_frames_are_told_apart_by_their_people(project):
    one, two = (subspace.read_data(f"exp{n}/data").trials() for n in (1, 2))
    subspace.fit("exp1/data", "out", "chance")
    subspace.fit(one[one["participant"] == "001"], "out", "chance", study="quick")
    with pytest.raises(InputError, match="another data set"):
        subspace.fit(two, "out", "chance", study="quick")
    for file in Path("out").glob("[!.]*"):
        file.unlink()
    subspace.fit(two, "out", "chance", study="quick")


def test_exports_of_two_data_sets_share_a_folder_but_not_a_name(project):
    subspace.export("excel", "exp1/data", "shared/one.xlsx")
    subspace.export("excel", "exp2/data", "shared/two.xlsx")
    subspace.export("bids", "exp1/data", "bids")
    for kind, out in (("excel", "shared/one.xlsx"), ("bids", "bids")):
        with pytest.raises(InputError, match="another data set"):
            subspace.export(kind, "exp2/data", out)


@pytest.mark.parametrize(
    ("command", "usual", "other"),
    [
        ("design", "mine-design", "mine-design-from-b"),
        (
            "recover --models chance --participants 4 --jobs 1 --study",
            "recovery",
            "recovery-from-mine",
        ),
        (
            "power --model chance --pool 40 --sizes 40 --replications 2 --jobs 1 --study",
            "power",
            "power-from-mine",
        ),
    ],
)
def test_two_study_files_of_one_name_keep_their_own_results(cli, command, usual, other):
    def run(folder, seed):
        Path(folder).mkdir(exist_ok=True)
        Path(folder, "mine.toml").write_text(f'extends = "quick"\nseed = {seed}\n', "utf-8")
        return Path(
            cli(*command.split(), f"{folder}/mine.toml").rpartition("Open ")[2].split()[0]
        ).parts[1]

    assert [run("a", 1), run("b", 2), run("a", 3)] == [usual, other, usual]


@pytest.mark.slow
def test_a_report_shows_the_simulations_of_its_own_study(cli):
    Path("mine.toml").write_text('extends = "quick"\n', encoding="utf-8")
    for study, runs in (("quick", 3), ("mine.toml", 4)):
        cli("simulate", "--study", study, "--variant", "minimal", "--runs", runs, "--jobs", 1)
    subspace.cohort("data", "mine.toml", "chance", participants=2)
    subspace.report("data", "out")
    assert '"runs": 4' in Path("out/provenance-report.json").read_text(encoding="utf-8")
    assert '"runs": 3' in Path("results/simulations/provenance-simulate.json").read_text("utf-8")
