import json
import os
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import load_workbook

import subspace
from study.category.trial_table import REQUIRED_COLUMNS
from study.export import excel
from study.export.bids import bids_labels
from study.records.schema import id_key
from tests.conftest import need
from tests.helpers import on_disk, rows_of, snapshot, trial_file, write_rows

TYPED = ["=1+1", "<script>alert(1)</script>", "<r>&</r>", 'a\tb\n"c"\x07']


def validator_errors(folder):
    program = shutil.which("bids-validator-deno", path=sysconfig.get_path("scripts"))
    need(program, "the BIDS validator")
    with on_disk() as place:  # Deno reads nothing under /dev.
        run = subprocess.run(
            [program, shutil.copytree(folder, Path(place, "bids")), "--format", "json"],
            capture_output=True,
            encoding="utf-8",
            env=os.environ | {"DENO_NO_UPDATE_CHECK": "1"},
            timeout=300,
        )
    issues = json.loads(run.stdout)["issues"]["issues"]
    return [issue for issue in issues if issue["severity"] == "error"]


def tsv(path):
    return pd.read_csv(path, sep="\t", na_values="n/a", keep_default_na=False)


def all_text(folder):
    return b"".join(content or b"" for content in snapshot(folder).values()).decode()


@pytest.fixture
def talkative(cohort):
    for number, text in enumerate(TYPED, 1):
        file = cohort / f"sub-00{number}" / f"sub-00{number}_questionnaire.csv"
        rows = rows_of(file)
        rows[0]["answer"] = text
        write_rows(file, rows)
    return cohort


def test_the_real_participants_are_valid_bids(archive, cli):
    cli("import", archive, "--data", "real")
    assert "80 participants and 40,000 trials" in cli("export", "bids", "--data", "real")
    assert validator_errors("results/real/bids") == []
    assert "Questionnaire B wrong" not in all_text("results/real/bids")


def test_bids_holds_every_trial_and_describes_every_column(talkative, cli):
    assert "SIMULATED" in cli("export", "bids", "--data", talkative, "--out", "shared é")
    out = Path("shared é")
    for file in (out / "participants.tsv", *out.glob("sub-*/beh/*.tsv")):
        sidecar = json.loads((out / f"{file.stem.split('_', 1)[-1]}.json").read_text("utf-8"))
        assert all(sidecar[column]["Description"] for column in tsv(file))
    columns = [*REQUIRED_COLUMNS[1:], "rt", "p_option1", "stimulus_onset", "origin"]
    pd.testing.assert_frame_equal(
        tsv(out / "sub-003/beh/sub-003_task-quick_beh.tsv")[columns],
        pd.read_csv(trial_file(talkative, "003"))[columns],
    )
    assert (
        "SIMULATED"
        in json.loads((out / "dataset_description.json").read_text(encoding="utf-8"))["Name"]
    )
    assert "script>" not in all_text(out)

    cli("export", "bids", "--data", talkative, "--out", out, "--free-text")
    typed = [tsv(file)["answer"][0] for file in sorted(out.glob("*/beh/*questionnaire*"))[:4]]
    assert typed == ["'=1+1", *TYPED[1:3], 'a b "c"']
    assert validator_errors(out) == []


def test_booth_ids_demographics_and_pictures_are_valid_bids_with_no_paths(cli):
    Path("mine.toml").write_text(
        'extends = "pictures"\nblocks = { per_phase = 1, trials = 25 }\n'
        'phases = [{ kind = "demographics", name = "about" },\n'
        '{ kind = "trials", name = "a", task = 1 }, { kind = "trials", name = "b", task = 2 }]\n'
        'demographics.sex = { text = "Sex?", options = ["woman", "man"] }\n',
        encoding="utf-8",
    )
    cli("cohort", "--study", "mine.toml", "--participants", 2, "--booth", "A", "--data", "d")
    cli("export", "bids", "--data", "d", "--out", "out")
    people = tsv("out/participants.tsv")
    assert people["participant_id"].tolist() == ["sub-A001", "sub-A002"]
    assert people["original_id"].tolist() == ["A-001", "A-002"]
    assert set(people["sex"]) <= {"woman", "man"}
    folder = subspace.load_study("pictures").stimuli.image_folder
    assert json.dumps(folder)[1:-1] not in all_text("out")
    assert validator_errors("out") == []


def test_a_klein_cohort_is_valid_bids_and_a_workbook(cli):
    cli("cohort", "--study", "klein4", "--set", "skip=[]", "--participants", 3, "--data", "k")
    cli("export", "bids", "--data", "k")
    pd.testing.assert_frame_equal(
        tsv("results/k/bids/sub-002/beh/sub-002_task-klein4_beh.tsv"),
        pd.read_csv(trial_file("k", "002")).drop(columns=["participant", "dropped_frames"]),
    )
    assert validator_errors("results/k/bids") == []
    sheet = load_workbook(subspace.export("excel", "k").path)["trials"]
    assert sheet.max_row - 1 == sum(len(rows_of(file)) for file in Path("k").glob("*/*trials.csv"))
    assert "has nothing for" in cli("export", "coding", "--data", "k", status=2)


def test_a_bare_csv_exports_and_the_validator_can_fail(cohort):
    write_rows("lab.csv", rows_of(trial_file(cohort)), REQUIRED_COLUMNS)
    out = subspace.export("bids", "lab.csv", study="quick").path
    assert "rt" not in tsv(out / "sub-001/beh/sub-001_task-quick_beh.tsv")
    (out / "stray.csv").write_text("a\n", encoding="utf-8")
    assert [error["location"] for error in validator_errors(out)] == ["/stray.csv"]


@given(st.lists(st.text("aA1-_é光x2", min_size=1, max_size=4), unique_by=id_key))
def test_labels_are_alphanumeric_and_never_collide(ids):
    labels = bids_labels(ids)
    assert len({label.lower() for label in labels.values()}) == len(ids)
    assert all(label.isascii() and label.isalnum() for label in labels.values())


def test_exporting_again_drops_the_withdrawn_and_keeps_the_labs_additions(cohort, cli):
    out = subspace.export("bids", cohort).path
    about = out / "dataset_description.json"
    about.write_text(
        json.dumps(json.loads(about.read_text(encoding="utf-8")) | {"Authors": ["A. Lab"]}),
        encoding="utf-8",
    )
    (out / "README").write_text(
        (out / "README").read_text(encoding="utf-8") + "Our ethics approval.\n", encoding="utf-8"
    )
    (out / "sub-002/beh/sub-002_task-quick_beh.tsv").write_text("edited", encoding="utf-8")
    cli("withdraw", "002", "--data", cohort, "--reason", "asked", "--erase")
    assert "Left out 1" in cli("export", "bids", "--data", cohort)
    assert not (out / "sub-002").exists()
    assert all_text(out.with_name("bids-set-aside")) == "edited"
    assert "sub-002" not in all_text(out)
    assert json.loads(about.read_text(encoding="utf-8"))["Authors"] == ["A. Lab"]
    assert (out / "README").read_text(encoding="utf-8").count("Our ethics approval.") == 1


@pytest.mark.parametrize(
    ("kind", "out", "message"),
    [
        ("bids", "thesis", "not an earlier BIDS export"),
        ("bids", "cohort/bids", "in the data folder"),
        ("excel", "thesis/mine.xlsx", "mine.xlsx was not written by Subspace Lab"),
        ("excel", "all.csv", "ending in .xlsx"),
        ("coding", "new", "no typed strategy descriptions"),
        ("spss", "new", "bids, excel, coding"),
    ],
)
def test_a_refused_export_changes_nothing(cohort, cli, kind, out, message):
    Path("thesis").mkdir()
    Path("thesis/mine.xlsx").write_text("years of work", encoding="utf-8")
    before = snapshot(".")
    assert message in cli("export", kind, "--data", cohort, "--out", out, status=2)
    shutil.rmtree("home", ignore_errors=True)  # The settings folder notes where a command began.
    assert snapshot(".") == before


def test_the_workbook_keeps_text_as_text_and_reads_back(talkative, cli):
    for _ in range(2):
        cli("export", "excel", "--data", talkative, "--out", "out/All.xlsx", "--free-text")
    book = load_workbook("out/All.xlsx")
    typed = [row[3] for row in book["questionnaire"] if row[2].value == "description"]
    typed = [cell for cell in typed if cell.value]
    assert [cell.value for cell in typed[:3]] == TYPED[:3]
    assert typed[3].value.startswith('a\tb\n"c"')
    assert {cell.data_type for cell in typed} == {"s"}
    described = {row[:2] for row in book["columns"].values}
    for sheet in book.worksheets[:-1]:
        assert {(sheet.title, name) for name in next(sheet.values)} <= described
    pd.testing.assert_frame_equal(
        subspace.read_data("out/All.xlsx", "quick").trials(), subspace.read_data(talkative).trials()
    )


def test_rows_past_excels_limit_go_on_in_further_sheets(cohort, monkeypatch):
    monkeypatch.setattr(excel, "MAX_ROWS", 801)
    book = load_workbook(subspace.export("excel", cohort).path)
    assert [(s.title, s.max_row) for s in book if "trials" in s.title] == [
        ("trials", 801),
        ("trials 2", 801),
    ]
    assert book["trials 2"]["A2"].value == "009"


def test_the_coding_sheet_goes_where_the_report_looks(talkative, cli):
    assert "subspace report" in cli("export", "coding", "--data", talkative)
    assert len(rows_of("results/cohort/coding.csv")) == len(TYPED)
    record = json.loads(
        Path("results/cohort/provenance-export-coding.json").read_text(encoding="utf-8")
    )
    assert "sub-001/sub-001_questionnaire.csv" in record["inputs"]


def test_a_description_that_was_given_twice_is_rated_once(talkative, cli):
    file = talkative / "sub-001" / "sub-001_questionnaire.csv"
    write_rows(file, rows_of(file) * 2)
    cli("export", "coding", "--data", talkative)
    assert len(rows_of("results/cohort/coding.csv")) == len(TYPED)
