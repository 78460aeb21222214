"""A default export holds what is analysed, and nothing personal, however the study was edited."""

import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import subspace
from tests import markers
from tests.helpers import ROOT, command, rows_of, trial_file, write_rows
from tests.markers import add_session, edition, marker, markers_in, own_files
from tests.subspace.test_bundle import QUICK, unpacked

INPUTS = ROOT / "tests" / "inputs"
OBSERVED = ("--data", "lab", "--study", "observed")
EDITS = st.lists(
    st.tuples(
        st.sampled_from([*markers.ITEMS, None]),
        st.sampled_from([*markers.DEMOGRAPHICS, None]),
        st.booleans(),  # online
    ),
    min_size=2,
    max_size=3,
)
LEARNER_WITH_A_HELPER = """
from scaling import scaled
from subspace import Learner
LEARNERS = [Learner("mine", lambda trials: scaled(trials.u1))]
"""
EVERY_EDIT = [("choice", "choice", False), ("text", "text", True), ("likert", "number", False)]


def found_in(place):
    return set().union(*markers_in(place).values())


def exported(data, out, kinds=("bids", "excel"), **options):
    for kind in kinds:
        subspace.export(kind, data, Path(out, kind), **options)
    return found_in(out)


def sheet(workbook, name):
    return pd.read_excel(workbook, name, dtype=str).fillna("")


@pytest.mark.slow
@settings(max_examples=5)
@given(st.sampled_from(["quick", "klein4"]), EDITS, st.just(()))
@example("quick", EVERY_EDIT, ("bundle",))  # A bundle draws a report, which takes longer.
@example("klein4", EVERY_EDIT[::-1], ())
def test_nothing_typed_or_noted_is_exported_unasked(base, edits, more):
    home = Path(tempfile.mkdtemp(marker("lab", "folder"), dir="."))
    data, typed = home / "data", {}
    for number, (item, demographic, online) in enumerate(edits, 1):
        study = edition(base, item, demographic)
        planted = add_session(data, f"00{number}", study, online=online and base == "quick")
        typed |= {planted[f]: f for f in ("about.drink", "home", "description") if f in planted}
    add_session(data, "009", edition(base))
    subspace.export("excel", data, home / "before", free_text=True)
    assert typed.keys() | {markers.DAY} <= found_in(home / "before")  # So the search can find them.

    command("withdraw", "009", "--data", data, "--reason", marker(9, "why"))
    assert exported(data, home / "default", ("bids", "excel", *more)) == set()
    named = exported(data, home / "named", include="about.remark")
    assert named == {marker(f"00{n + 1}", "about.remark") for n in range(len(edits))}
    if base == "quick":
        descriptions = {each for each, field in typed.items() if field == "description"}
        assert exported(data, home / "raters", ["coding"]) == descriptions


@pytest.mark.parametrize("study", ["observed", "quick", "klein4"])
@pytest.mark.parametrize("a_file_each", [False, True])
def test_a_labs_further_columns_go_only_by_name(cli, study, a_file_each):
    design = "klein4" if study == "klein4" else "quick"
    subspace.cohort("ours", design, "ideal" if design == "klein4" else "chance", 2)
    trials = pd.concat(pd.read_csv(file) for file in sorted(Path("ours").glob("*/*_trials.csv")))
    own_files("lab", trials, a_file_each=a_file_each)
    assert exported("lab", "default", study=study, free_text=True) == set()
    flags = ["--data", "lab", "--study", study, "--out", "named"]
    printed = cli("export", "bids", *flags, "--include", "Comment", "--include", "date")
    assert found_in("named") == {marker(n, name) for n in (1, 2) for name in ("comment", "date")}
    assert "name, email, prolific_pid." in printed
    readme = Path("named/README").read_text(encoding="utf-8")
    assert "date, comment)" in readme and "Withheld: other further columns" in readme
    assert "Did you mean email?" in cli("export", "bids", *flags, "--include", "emial", status=2)


def test_the_columns_that_a_contrast_names_are_shared(cohort):
    trials = subspace.read_data(cohort).trials().query("participant < '003'")
    further = {"mood": "glad", "room": "a", "pupil": 3.5, "accuracy": 1, "nickname": "Jo"}
    Path("lab").mkdir()
    ours = ["participant", "order", "u1", "u2", "choice", "outcome"]
    trials[ours].assign(**further).to_csv("lab/trials.csv", index=False)
    Path("lab/analysis.toml").write_text(
        'contrasts.a = { test = "Mood", where.room = "a" }\n'
        'contrasts.b = { test = "mood", measure = "pupil" }',
        encoding="utf-8",
    )
    subspace.export("bids", "lab", "out", study="observed")
    shared = pd.read_csv(next(Path("out").rglob("*observed_beh.tsv")), sep="\t")
    assert {*shared} & {*further} == {"mood", "room", "pupil"}


def test_psychopys_column_of_sessions_means_nothing_in_a_study_of_one():
    trials = subspace.cohort(None, "quick", "chance", 4).trials()
    trials.assign(session="001").to_csv("lab.csv", index=False)
    assert len(subspace.report("lab.csv", study="quick"))
    subspace.export("bids", "lab.csv", "out", study="quick", include="session")
    assert not [*Path("out").rglob("ses-*")]


@pytest.mark.slow
def test_a_bundle_of_a_labs_files_and_covariates_is_clean_and_is_remade(cli, cohort):
    trials = subspace.read_data(cohort).trials().query("participant < '005' and trial <= 20")
    theirs = trials[["participant", "order", "u1", "u2", "choice", "outcome", "rt"]].assign(
        rt=trials["rt"] * 1000,
        day=trials["task"] - 2,
        remark=[marker(n, "remark") if n % 9 else "sneezed" for n in range(len(trials))],
    )
    (file, *_) = own_files("lab", theirs.rename(columns={"u1": "Size"}), a_file_each=True)
    rows = rows_of(file)
    write_rows(file, [*rows[:-1], rows[-1] | {"u2": marker("odd", "cell")}])
    Path("lab/columns.toml").write_text(
        f'rt_unit = "ms"  # {marker("lab", "note")}\ncolumns.u1 = "Size"', encoding="utf-8"
    )
    Path("lab/analysis.toml").write_text(
        f'factors = "day"  # {marker("lab", "rule")}\nleave_out.remark = "sneezed"',
        encoding="utf-8",
    )
    covariates = markers.covariates(f"{marker('lab', 'covariates')}.csv", range(1, 5))
    code = Path(marker("lab", "folder"))
    code.mkdir()
    (code / "scaling.py").write_text("def scaled(x):\n    return x / 6\n", encoding="utf-8")
    (code / "mine.py").write_text(LEARNER_WITH_A_HELPER, encoding="utf-8")
    cli("fit", *OBSERVED, "--models", (code / "mine.py").resolve(), "--jobs", 1)
    options = {"covariates": covariates, "study": "observed", "changes": QUICK}
    subspace.infer("lab", "results/lab", "chance", "bias ~ diagnosis", **options)

    printed = cli("export", "bundle", *OBSERVED, "--out", "default/osf.zip")
    assert markers_in("default") == {}
    assert "results of: fit, report" in printed and "add --include diagnosis" in printed
    readme = (unpacked("default/osf.zip") / "README.md").read_text(encoding="utf-8")
    assert "`subspace infer` are left out" in readme

    cli("export", "bundle", *OBSERVED, "--out", "named.zip", "--include", "diagnosis")
    assert found_in("named.zip") == {marker("level", 0), marker("level", 1)}
    root, ours = (
        unpacked("named.zip"),
        subspace.report("lab", None, "results/lab", study="observed"),
    )
    packed = pd.read_csv(root / "results/statistics.csv")
    assert packed["id"].tolist() == ours["id"].tolist()
    assert packed["value"].tolist() == pytest.approx(ours["value"].tolist(), nan_ok=True)
    shutil.rmtree(code)
    subprocess.run([sys.executable, "remake.py"], cwd=root, check=True)
    for name in ("fits.csv", "group.csv", "statistics.csv"):
        assert (root / "remade" / name).read_bytes() == (root / "results" / name).read_bytes()


def test_every_answer_is_counted_by_its_own_sessions_study():
    asked = ["choice", "respelt", "respelt", "likert", "likert", "longer", "text"]
    for number, item in enumerate(asked, 1):
        add_session("data", f"00{number}", edition(item=item))
    given = [
        row["answer"]
        for file in sorted(Path("data").glob("*/*_questionnaire.csv"))
        for row in rows_of(file)
        if row["question"] == "about.drink"
    ]
    found = subspace.analyse("data")
    (section,) = (each for each in found.sections if each.title == "Questionnaires")
    tables = [each.shown for each in section.blocks if "In about" in getattr(each, "shown", ())]
    choices, three, five = (dict(zip(t["Answer"], t["In about"], strict=True)) for t in tables)
    drunk = Counter(answer.lower().strip("!") for answer in given[:3])
    assert choices == {"tea / Tea!": drunk["tea"], "coffee / Coffee!": drunk["coffee"]}
    assert [len(three), sum(three.values()), len(five), sum(five.values())] == [3, 2, 5, 1]
    means = found.statistics.set_index("id")["value"]
    assert means["about.drink_v2_about"] == (int(given[3]) + int(given[4])) / 2

    table = sheet(subspace.export("excel", "data").path, "surveys").filter(like="drink")
    assert table.sum(axis=1).tolist() == given[:6]


def test_a_quiz_that_grew_is_marked_by_each_persons_own_length():
    question = {"text": "Which?", "right": "this", "wrong": ["that"]}
    for number in (1, 2):
        study, quiz = edition(), {"kind": "quiz", "name": "quiz", "task": 1, "attempts": 20}
        reading = {"kind": "instructions", "name": "reading", "task": 1, "pages": ["Read."]}
        study["phases"][:0] = [reading, quiz | {"questions": [question] * number}]
        add_session("data", f"00{number}", study)
    pooled = subspace.analyse("data", changes={"design_version": "all"})
    assert pooled.tables["quiz"]["passed"].tolist() == [1, 1]
    assert {*sheet(subspace.export("excel", "data").path, "quiz")["answer"]} <= {"this", "that"}


@pytest.mark.slow
def test_versions_of_a_design_keep_their_numbers_when_the_times_are_withheld():
    for participant, seed, year in (("001", 1, "1989"), ("002", 2, "1988")):
        asked = "text" if seed == 1 else "choice"
        add_session("data", participant, edition("klein4", asked, asked) | {"seed": seed})
        (file,) = Path("data").glob(f"*/sub-{participant}_session.json")
        file.write_bytes(file.read_bytes().replace(b'"1987-', f'"{year}-'.encode()))
    Path("data/analysis.toml").write_text("design_version = 1", encoding="utf-8")
    people = sheet(subspace.export("excel", "data").path, "participants")
    assert people["design_version"].tolist() == ["2", "1"] and "started" not in people
    root = unpacked(subspace.export("bundle", "data").path)
    assert pd.read_csv(root / "results/participants.csv")["included"].tolist() == [0, 1]
    assert markers_in(root) == {}
    assert not [file for file in root.rglob("*.json") if b'"1988-' in file.read_bytes()]


def test_answers_that_no_session_explains_are_withheld(cohort):
    Path("lab").mkdir()
    shutil.copy(trial_file(cohort), "lab/p_trials.csv")
    questions = ["description", "strategy", "timeline", "declared", "own.street", "own.quiz"]
    rows = [
        {"task": 1, "question": name, "answer": marker(1, name), "shown_order": marker(1, "order")}
        | {"correct": 1 if name == "own.quiz" else ""}
        for name in questions
    ]
    write_rows("lab/p_questionnaire.csv", [row for row in rows if row["question"] != "timeline"])
    assert exported("lab", "default", study="quick") == set()
    assert len(exported("lab", "asked", study="quick", free_text=True)) == 5


def test_ids_that_are_addresses_must_be_named(cli):
    rows = rows_of(INPUTS / "bids-ids" / "trials.csv")
    write_rows("lab.csv", [row | {"participant": f"{row['participant']}@a.org"} for row in rows])
    flags = ["excel", "--data", "lab.csv", "--study", "observed"]
    assert "--include participant" in cli("export", *flags, status=2)
    cli("export", *flags, "--include", "participant")


def subjects(out):
    listed = pd.read_csv(Path(out, "participants.tsv"), sep="\t")["participant_id"].tolist()
    assert sorted(listed) == sorted(folder.name for folder in Path(out).glob("sub-*"))
    return listed


def test_bids_does_not_say_sub_twice(cli):
    for _ in range(2):
        cli("export", "bids", "--data", INPUTS / "bids-ids", "--study", "observed", "--out", "a")
        assert {"sub-01", "sub-02", "sub-p7"} <= {*subjects("a")} and len(subjects("a")) == 8
    names = {"sub-01": "sub-01", "sub-02": "Sub_02", "1.1": "subway", "p_7": "sub-A-4", "Zoe": "01"}
    rows = rows_of(INPUTS / "bids-ids" / "trials.csv")
    rows = [r | {"participant": names[r["participant"]]} for r in rows if r["participant"] in names]
    out = subspace.export("bids", write_rows("lab.csv", rows), study="observed").path
    assert subjects(out) == ["sub-01", "sub-01x2", "sub-02", "sub-A4", "sub-subway"]


def test_an_earlier_exports_doubled_label_stays_only_where_the_lab_has_used_it(monkeypatch):
    data = INPUTS / "bids-ids"
    with monkeypatch.context() as patch:
        patch.setattr("study.export.bids.SUB", re.compile("as if no ID began with sub"))
        out = subspace.export("bids", data, "out", study="observed").path
    assert {"sub-sub01", "sub-sub02"} <= (earlier := {*subjects(out)})
    (out / "sub-sub02" / "eeg").mkdir()
    (out / "sub-sub02" / "eeg" / "a.edf").write_text("volts", encoding="utf-8")
    for _ in range(2):
        subspace.export("bids", data, out, study="observed")
        assert {*subjects(out)} == earlier - {"sub-sub01"} | {"sub-01"}
