"""Erasing takes a person out of all that was made with their data, and lists the rest."""

import os
import re
import shlex
import shutil
from itertools import count
from pathlib import Path
from unittest.mock import patch

import pandas as pd
import pytest

import subspace
from study import files, staging
from study.errors import InputError
from tests.helpers import ROOT, rows_of, snapshot, write_rows
from tests.markers import add_session, covariates, edition, marker, markers_in, own_files

LEAVER = "zqmarkleaverzq"  # itself a marker
STORED_RESULTS = ROOT / "tests" / "stored" / "results-1.zip"


pytestmark = pytest.mark.usefixtures("no_figures")


@pytest.fixture
def cohort():
    subspace.cohort("cohort", "quick", "chance", participants=6)
    return Path("cohort")


def listed(printed):
    lines = (line.partition(": ") for line in printed.splitlines())
    return {Path(place).resolve() for title, _, place in lines if title == "Left as it was"}


def remakes(printed):
    return [shlex.split(line)[1:] for line in re.findall(r"^  (subspace .*)", printed, re.M)]


def traces():
    """The files that hold their ID, or any marker of theirs."""
    found = markers_in(Path.cwd())
    return {file for file, marks in found.items() if any("leaver" in mark for mark in marks)}


def ids_in(table, **options):
    return set(pd.read_csv(table, dtype=str, **options).iloc[:, 0])


def edit(file):
    Path(file).write_bytes(content := Path(file).read_bytes() + b"\n")
    return Path(file).resolve(), content


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*:subspace.work.inferring.NotConverged")
def test_after_erasing_a_marker_is_only_in_places_that_were_listed(cli):
    people = ["001", LEAVER, "003", "004"]
    for person in people:
        add_session("data/lab", person, edition())
    covariates("data/lab/clinic.csv", people)
    quick = ("--jobs", 1)
    for out in ([], ["--out", "elsewhere/a/b/second"]):
        cli("fit", "--models", "chance,win-stay-lose-shift", *quick, *out)
        cli("report", *quick, *out)
        for kind in ("bids", "excel", "coding"):
            place = [f"{out[1]}-bids"] if out and kind == "bids" else out[1:]
            cli("export", kind, "--free-text", *out[:1], *place)
    cli("infer", "--model", "chance", "--covariates", "data/lab/clinic.csv", *quick,
        "--effect", "bias ~ diagnosis")  # fmt: skip
    cli("infer", "--model", "chance", *quick)  # The first is set aside.
    cli("recover", "--data", "data/lab", "--participants", 4, *quick, "--out", "recovered")
    cli("export", "bundle", "--free-text")
    subspace.fit(subspace.read_data("data/lab").trials(), "frame", "chance", study=edition())

    second = Path("elsewhere/a/b/second")
    names = ("predictions.csv", "write-up.txt", f"participants/sub-{LEAVER}.html", "coding.csv")
    edited = dict(edit(second / name) for name in (*names, "lab.xlsx"))
    edited |= [edit(next(Path(f"{second}-bids/sub-{LEAVER}").rglob("*.tsv")))]
    edited |= [edit(shutil.copy("results/lab/fits.csv", "results/lab/fits for Ann.csv"))]
    others = dict([edit(second / "participants/sub-003.html")])
    assert len(traces()) > 30

    printed = cli("withdraw", LEAVER, "--erase", "--copy-to", "data/lab")  # There is no copy.
    notice = Path(f"data/lab/sub-{LEAVER}/sub-{LEAVER}_withdrawal.json").resolve()
    assert traces() - listed(printed) == {notice}, printed
    record = {file for file in listed(printed) if file.name.startswith(".written-by")}
    assert listed(printed) - record == {*edited, Path("data/lab/clinic.csv").resolve()}
    assert all(file.read_bytes() == content for file, content in (edited | others).items())

    # Nothing that was computed with them is left, and all that is the others' own is.
    results, rest = Path("results/lab"), set(people) - {LEAVER}
    assert not [*results.rglob("*.png"), *results.rglob("*.nc"), *results.glob(".chains/*")]
    gone = ("report.html", "statistics.csv", "comparison.csv", "group.csv", "lab.zip")
    assert not any((results / name).exists() for name in gone)
    assert not [*Path("recovered").rglob("*.csv"), *Path("recovered").rglob("*.npz")]
    assert ids_in(results / "fits.csv") == ids_in("frame/fits.csv") == rest
    assert {page.stem[4:] for page in results.glob("participants/*")} == rest
    assert {folder.name[4:] for folder in results.glob("bids/sub-*")} == rest
    assert all(
        marker(each, "description") in str(markers_in(results / "coding.csv")) for each in rest
    )

    cli("report", *quick)
    assert "used again: 6" in cli("fit", "--models", "chance,win-stay-lose-shift", *quick)
    assert not traces() - listed(printed) - {notice}
    for file in edited:
        file.unlink()
    assert not listed(cli("withdraw", LEAVER, "--erase")) & {*record, *edited}
    assert (results / "report.html").exists()


def test_what_is_left_of_an_export_is_what_exporting_again_gives(cohort, cli):
    def tables(out):
        sheets = pd.read_excel(f"{out}/cohort.xlsx", sheet_name=None, dtype=object)
        bids = {name: x for name, x in snapshot(f"{out}/bids").items() if name.suffix == ".tsv"}
        return {name: sheet.to_csv() for name, sheet in sheets.items()} | bids

    def export(out):
        subspace.export("excel", cohort, out), subspace.export("bids", cohort, f"{out}/bids")

    export("before")
    cli("withdraw", "3", "--data", cohort, "--erase")
    export("after")
    assert tables("before") == tables("after")
    export("before")


@pytest.mark.parametrize("group_prior", [False, True])
@pytest.mark.slow
def test_the_printed_commands_make_again_what_was_removed(cohort, cli, group_prior):
    fit = ("fit", "--data", cohort, "--models", "chance", "--seed", 3, "--jobs", 1)
    fit += ("--set", f"group_prior={str(group_prior).lower()}")
    cli(*fit), cli("report", "--data", cohort, "--set", "rt_floor=0.3", "--jobs", 1)
    printed = cli("withdraw", "2", "--data", cohort, "--erase")
    # Under a group prior, everyone's estimates rest on the person.
    assert Path("results/cohort/fits.csv").exists() != group_prior
    assert Path("results/cohort/participants/sub-001.html").exists() != group_prior
    for command in remakes(printed):
        cli(*command, "--jobs", 1)
    cli(*fit, "--out", "fresh")
    cli("report", "--data", cohort, "--set", "rt_floor=0.3", "--jobs", 1, "--out", "fresh")
    for name in ("fits.csv", "comparison.csv", "statistics.csv"):
        assert Path("results/cohort", name).read_bytes() == Path("fresh", name).read_bytes()


def unpack_stored():
    """Three people, with the fits, report and exports that the first release made of them."""
    shutil.unpack_archive(STORED_RESULTS)


def test_results_of_the_first_release_are_erased_from_and_stay_in_use(cli):
    unpack_stored()
    assert any(file.suffix == ".zip" for file in traces())
    printed = cli("withdraw", LEAVER, "--erase")
    assert [file.name for file in traces()] == [f"sub-{LEAVER}_withdrawal.json"], printed
    assert not listed(printed) and not [*Path().rglob("*.npz"), *Path("recovered").glob("*.csv")]
    assert ids_in("results/lab/fits.csv") == {"001", "003"}
    cli("withdraw", "003", "--erase")
    assert ids_in("results/lab/fits.csv") == {"001"}
    assert "results/lab/report.html" in cli("report", "--jobs", 1).replace(os.sep, "/")
    cli("export", "bids"), cli("export", "excel"), cli("export", "coding")


def test_a_report_made_after_the_withdrawal_loses_their_id_on_erasing(cli):
    unpack_stored()
    cli("withdraw", LEAVER), cli("report", "--no-fits", "--jobs", 1)
    assert Path("results/lab/report.html").resolve() in traces()
    cli("withdraw", LEAVER, "--erase")
    assert len(traces()) == 1


class Killed(BaseException):
    pass


@pytest.mark.slow
def test_an_erasing_that_is_cut_short_at_any_step_is_mended_by_the_next(cli, tmp_path, monkeypatch):
    def state():
        return {
            name: content and re.sub(rb'"time": ".*"', b"", content)
            for name, content in snapshot(".").items()
            if ".locks" not in name.parts
        }

    def start(name):
        (tmp_path / name).mkdir()
        monkeypatch.chdir(tmp_path / name)
        monkeypatch.setenv("SUBSPACE_HOME", str(tmp_path / f"home-{name}"))
        unpack_stored()

    start("whole")
    cli("withdraw", LEAVER, "--erase")
    expected = state()
    for step in range(0, 1000, 13):
        start(str(step))
        changes = count()

        def dying(work, step=step, changes=changes):
            def change(*arguments, **options):
                if next(changes) >= step:  # Nothing is tidied or put back after a kill.
                    raise Killed
                return work(*arguments, **options)

            return change

        with (
            patch.object(staging, "move", dying(files.move)),
            patch.object(files, "move", dying(files.move)),
            patch.object(Path, "unlink", dying(Path.unlink)),
        ):
            try:
                cli("withdraw", LEAVER, "--erase")
                break
            except Killed:
                pass
        cli("withdraw", LEAVER, "--erase")
        found = state()
        assert not [name for name in found | expected if found.get(name) != expected.get(name)], (
            step
        )
    assert step > 50


def test_a_namesake_and_a_copy_of_the_project_are_not_erased_from(cli, monkeypatch, tmp_path):
    Path("project").mkdir(), monkeypatch.chdir("project")
    for data, model in (("one/data", "chance"), ("two/data", "win-stay-lose-shift")):
        subspace.cohort(data, "quick", model, participants=2)
        cli("fit", "--data", data, "--models", "chance", "--jobs", 1)
    shutil.copytree(".", tmp_path / "copy")
    original, namesakes = snapshot("."), snapshot("results/data-from-two")
    monkeypatch.chdir(tmp_path / "copy")
    printed = cli("withdraw", "1", "--data", "one/data", "--erase")
    assert ids_in("results/data/fits.csv") == {"002"}
    assert snapshot("results/data-from-two") == namesakes
    assert snapshot(tmp_path / "project") == original
    assert f'--data "{tmp_path / "project" / "one" / "data"}" --erase' in printed


def test_a_file_that_is_open_elsewhere_is_reported_and_done_next_time(cohort, cli):
    book = subspace.export("excel", cohort).path
    refusal = PermissionError(13, "Permission denied", str(book))
    with patch.object(staging, "move", side_effect=refusal):
        printed = cli("withdraw", "2", "--data", cohort, "--erase", status=1)
    assert f"NOT DONE: {book}" in printed
    cli("withdraw", "2", "--data", cohort, "--erase")
    assert "002" not in set(pd.read_excel(book, dtype=str)["participant"])


def test_places_that_are_gone_are_not_listed(cohort, cli):
    subspace.export("excel", cohort, "deleted/for/good")
    shutil.rmtree("deleted")
    assert not listed(cli("withdraw", "2", "--data", cohort, "--erase"))


@pytest.fixture
def trials(cohort):
    table = subspace.read_data(cohort).trials().drop(columns="origin").query("participant < '005'")
    return table.assign(participant=table["participant"].replace("002", LEAVER))


def lab_files(trials, layout):
    """Returns what to give as --data, and the file that holds the leaver."""
    made = own_files("lab", trials, a_file_each=layout == "a file each")
    theirs = next(file for file in made if LEAVER in file.read_text(encoding="utf-8"))
    if layout == "workbook":
        pd.read_csv(theirs, dtype=str).to_excel(book := theirs.with_suffix(".xlsx"), index=False)
        theirs.unlink()
        return book, book
    if layout == "named as ours":
        shutil.rmtree("lab")
        for person, own in trials.groupby("participant"):
            Path(f"lab/sub-{person}").mkdir(parents=True)
            own.to_csv(f"lab/sub-{person}/sub-{person}_trials.csv", index=False)
        theirs = Path(f"lab/sub-{LEAVER}/sub-{LEAVER}_trials.csv")
    return theirs if layout == "one file" else Path("lab"), theirs


@pytest.mark.parametrize(
    ("layout", "study"),
    [
        ("one file", "quick"),
        ("folder", "observed"),
        ("a file each", "observed"),
        ("workbook", "quick"),
        ("named as ours", "quick"),
    ],
)
@pytest.mark.slow
def test_someone_is_withdrawn_and_erased_without_changing_a_labs_files(trials, cli, layout, study):
    if study == "observed":
        trials = trials[["participant", "task", "trial", "u1", "u2", "choice", "outcome", "rt"]]
    data, theirs = lab_files(trials, layout)
    before, reading = snapshot("lab"), ("--data", data, "--study", study)
    fit = ("fit", *reading, "--models", "chance", "--jobs", 1, "--out", "out")
    cli(*fit), cli("export", "bids", *reading, "--out", "bids")

    refused = cli("withdraw", "zqmarkleavrzq", "--data", data, status=2)
    assert "no participant zqmarkleavrzq" in refused and LEAVER in refused
    assert snapshot("lab") == before
    assert Path("out").resolve() in listed(cli("withdraw", LEAVER.upper(), "--data", data))
    found = subspace.read_data(data, study)
    assert [person.id for person in found.participants] == ["001", "003", "004"]
    with pytest.raises(InputError, match="Run `subspace fit` again"):
        subspace.analyse(found, "out")

    printed = cli("withdraw", LEAVER, "--data", data, "--erase")
    assert listed(printed) == {theirs.resolve()}
    assert {file.name for file in traces() - listed(printed)} == {"withdrawn.json"}
    assert before.items() <= snapshot("lab").items()
    assert subspace.analyse(found, "out").tables["participants"]["included"].sum() == 3
    cli(*fit)
    assert "Removed" not in cli("withdraw", LEAVER, "--data", data, "--erase")


def test_a_notice_follows_its_person_and_spares_a_namesake_in_the_next_file(trials, cli):
    def ids(data):
        return [person.id for person in subspace.read_data(data, "quick").participants]

    trials.to_csv("a.csv", index=False)
    trials.assign(choice=3 - trials["choice"]).drop(columns="correct").to_csv("b.csv", index=False)
    cli("withdraw", "3", "--data", "a.csv")
    shutil.copy("a.csv", "a final.csv")
    assert "003" in ids("b.csv") and "003" not in ids("a.csv") + ids("a final.csv")
    write_rows("a.csv", [row for row in rows_of("a.csv") if row["participant"] != "003"])
    assert not listed(cli("withdraw", "3", "--data", "a.csv", "--erase"))
    Path("withdrawn.json").write_text("{", encoding="utf-8")
    assert "is damaged" in cli("fit", "--data", "a final.csv", "--study", "quick", status=2)
