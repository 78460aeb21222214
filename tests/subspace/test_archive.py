"""The 80 real participants, from the authors' archive to the report."""

import shutil
import zipfile
from pathlib import Path

import pandas as pd
import pytest

import subspace
from tests.helpers import REFERENCE, snapshot


@pytest.fixture(scope="module")
def imported(archive, tmp_path_factory):
    data = tmp_path_factory.mktemp("real") / "data"
    return data, subspace.import_archive(archive, data)


def test_the_import_holds_what_the_archive_is_known_to(imported):
    data = subspace.read_data(imported[0])
    trials, sessions = data.trials(), [person.session for person in data.participants]
    assert (len(sessions), len(trials), trials["choice"].isna().sum()) == (80, 40_000, 317)
    assert set(pd.Series([session.condition for session in sessions]).value_counts()) == {10}
    assert [s.condition.endswith("short") for s in sessions] == ([True] * 20 + [False] * 20) * 2
    assert sum(bool(session.interruptions) for session in sessions) == 5
    answers = pd.concat(
        p.answers.assign(map=p.answers["task"].map(p.maps)) for p in data.participants
    )
    declared = answers[answers["question"] == "declared"].groupby("map")["correct"].sum()
    assert declared.to_dict() == {"Sub1": 11, "Add1": 18, "Sub2": 26, "Add2": 17}
    assert answers["mark"].count() == 155
    assert all(
        word in " ".join(imported[1].passed_over) for word in ("Discarded", "sbjTemp", "Copy_of")
    )


def test_fit_and_report_reproduce_the_reference(imported, cli):
    cli("fit", "--data", imported[0], "--out", "out", "--models", "sbl,chance")
    cli("report", "--data", imported[0], "--results", "out")
    expected = pd.read_csv(REFERENCE / "behaviour.csv", index_col="id")["recomputed"]
    ours = pd.read_csv("out/statistics.csv", index_col="id")["value"][expected.index]
    assert ours.to_dict() == pytest.approx(expected.to_dict(), abs=0.001)
    totals = pd.read_csv("out/fits.csv").groupby("model")[["log_likelihood", "n_trials"]].sum()
    assert (totals["n_trials"] == 40_000 - 317).all()
    assert -totals["log_likelihood"]["sbl"] / totals["n_trials"]["sbl"] <= 0.59
    page = Path("out/report.html").read_text(encoding="utf-8")
    # The first screen repeats three.
    assert (page.count(">Published "), page.count("they differ")) == (26 + 3, 2)
    assert "a gain of 2.2 and not 5.5" in page


def test_an_unpacked_archive_gives_the_same_files_and_a_second_import_changes_nothing(
    archive, imported, cli
):
    with zipfile.ZipFile(archive / "sbj.zip") as packed:
        packed.extractall("unpacked")
    shutil.copy(archive / "declarations.xlsx", "unpacked")
    before = snapshot(imported[0])
    assert "80 participants" in cli("import", "unpacked/sbj", "--data", imported[0])
    assert snapshot(imported[0]) == before


def test_the_import_never_joins_other_data(archive, cohort, cli):
    before = snapshot(Path())
    assert "never overwritten" in cli("import", archive / "sbj.zip", "--data", cohort, status=2)
    assert snapshot(Path()) == before
