"""The public API, as a notebook uses it."""

import doctest
import inspect
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import subspace
from tests.helpers import rows_of, snapshot

MODELS = ["configural", "chance"]


@pytest.mark.slow
def test_a_folder_a_data_set_and_a_data_frame_give_the_same_fits(cohort):
    data = subspace.read_data(cohort)
    expected = subspace.fit(cohort, "out", MODELS, changes=["starts=2"]).fits
    eight = data.trials().iloc[::-1, :8].rename(columns=str.upper)
    for given in (data, data.trials(), eight, eight.set_index("PARTICIPANT").convert_dtypes()):
        fitted = subspace.fit(given, models="configural,chance", study="quick", changes="starts=2")
        # The eight columns do not tell the length of the breaks.
        assert_frame_equal(*(each.drop(columns="condition") for each in (fitted.fits, expected)))


def test_a_data_frame_is_checked_as_a_file_is(cohort):
    trials = subspace.read_data(cohort).trials()
    trials.loc[7, "u1"] = 9
    assert "the data frame, row 7: u1 is '9'" in subspace.read_data(trials, "quick").notes[0]
    with pytest.raises(subspace.InputError, match="there is no column outcome"):
        subspace.read_data(trials.drop(columns="outcome"), "quick")


def test_a_data_frame_takes_no_rules_from_the_working_folder(cohort):
    Path("analysis.toml").write_text("rt_floor = 9", encoding="utf-8")
    found = subspace.analyse(subspace.read_data(cohort).trials(), study="quick")
    assert found.tables["participants"]["outside_rt_limits"].sum() < 100


@pytest.mark.parametrize(
    "changes",
    [
        "timing.response=4",
        ["timing.response=4"],
        {"timing.response": 4},
        {"timing": {"response": 4}},
    ],
)
def test_changes_in_every_form(changes):
    expected = subspace.load_study("quick").timing.model_dump() | {"response": 4}
    for study in ("quick", subspace.load_study("quick")):
        assert subspace.load_study(study, changes).timing.model_dump() == expected


@pytest.mark.slow
def test_with_no_folder_nothing_is_written_and_no_number_differs(cohort):
    before = snapshot(Path())
    fitted = subspace.fit(cohort, models=MODELS)
    found = subspace.analyse(cohort, fitted)
    recovered = subspace.recover(results=fitted, participants=4)
    power = subspace.power(
        model="configural",
        results=fitted,
        sizes=40,
        pool=80,
        replications=50,
        changes={"chance_percentile": 0},
    )
    summary = subspace.simulate(variants="minimal", runs=20)
    assert snapshot(Path()) == before

    subspace.fit(cohort, "out", MODELS)
    assert_frame_equal(subspace.report(cohort, results="out"), found.statistics)
    predicted = subspace.analyse(cohort, "out").tables["predicted-transfer"]
    assert_frame_equal(predicted, found.tables["predicted-transfer"])
    assert_frame_equal(subspace.recover(None, None, "out", 4).recovery, recovered.recovery)
    again = subspace.power(
        None,
        "configural",
        "out",
        sizes=[40],
        pool=80,
        replications=50,
        changes=["chance_percentile=0"],
    )
    assert_frame_equal(again, power)
    assert_frame_equal(subspace.simulate("sims", variants=["minimal"], runs=20), summary)


def test_fits_of_other_data_are_refused_in_memory_too(cohort):
    data = subspace.read_data(cohort)
    fitted = subspace.fit(data.trials().iloc[1:], models="chance", study="quick")
    with pytest.raises(subspace.InputError, match=r"other data.*`fits=False`"):
        subspace.analyse(data.trials(), fitted, study="quick")


def test_a_learner_from_a_notebook_goes_through_everything():
    def values(trials, draws, slope):
        noise = draws.rng.normal(0, 0.1, (draws.copies, 1))
        return 1 / (1 + np.exp(slope * (trials.u2 - trials.u1) + noise))

    own = subspace.Learner("own", values, (subspace.Parameter("slope", -3, 3, 1),), stochastic=True)
    added = subspace.cohort("data", "quick", own, 4)
    fitted = subspace.fit(added, models=[own, "chance"], changes={"copies": 2, "starts": 1})
    assert fitted.comparison["model"][0] == "own"
    assert set(subspace.recover(results=fitted).confusion["best"]) == {"own", "chance"}
    with pytest.raises(subspace.InputError, match="Predict first"):
        subspace.fit(added, models=subspace.Learner("peek", lambda t: np.nan_to_num(t.outcome)))


def test_what_a_released_program_relied_on(cohort):
    fitted = subspace.fit(cohort, "out", ("chance",))
    assert (len(fitted.fits), len(fitted.predictions), len(fitted.comparison)) == (16, 1600, 1)
    data = subspace.read_data(path=str(cohort), study="quick")
    assert (data.path, data.folder) == (cohort, cohort)
    assert list(data.participants[0].maps) == [1, 2]
    assert subspace.cohort("more", "quick", "chance", 2) == ["001", "002"]


@pytest.mark.parametrize(
    ("call", "named"),
    [
        (lambda: subspace.cohort(participants=0), "`participants=0`"),
        (lambda: subspace.cohort(parameters={"bais": 0}), "`parameters`"),
        (lambda: subspace.fit("nowhere"), "`data`"),
        (lambda: subspace.fit(3), "`data` is a int"),
        (lambda: subspace.fit("nowhere", models="sbll"), "`models`"),
        (lambda: subspace.fit("nowhere", changes={"starts": 0}), "`changes`: starts is 0"),
        (lambda: subspace.load_study("quik"), "`study`"),
        (lambda: subspace.simulate(readings="both"), "`readings`"),
        (lambda: subspace.power(sizes=4), "`sizes`"),
    ],
)
def test_errors_name_arguments(call, named):
    with pytest.raises(subspace.InputError) as refusal:
        call()
    assert named in str(refusal.value)
    assert "--" not in str(refusal.value)
    assert "--" in refusal.value.with_flags


def test_results_show_briefly_and_users_text_stays_text(cohort):
    trials = subspace.read_data(cohort).trials().replace({"participant": {"001": "<b>"}})
    data = subspace.read_data(trials, "quick")
    fitted = subspace.fit(data, models="chance")
    found = subspace.analyse(data, fitted)
    for result in (data, data.study, data.participants[0], fitted, found):
        assert len(repr(result)) < 700
    assert "&lt;b&gt;" in data._repr_html_()
    assert "<table" in fitted._repr_html_()
    assert found.figure("fits")._repr_png_().startswith(b"\x89PNG")
    with pytest.raises(subspace.InputError, match="Did you mean fits"):
        found.figure("fit")


def python(code, name="script.py"):
    Path(name).write_text(code, encoding="utf-8")
    return subprocess.run([sys.executable, name], capture_output=True, text=True)


@pytest.mark.slow
def test_numbers_need_neither_matplotlib_nor_the_compiler(cohort):
    code = f"import sys, subspace; subspace.report({os.fspath(cohort)!r}); print(*sys.modules)"
    loaded = python(code).stdout.split()
    assert "analysis.assembly" in loaded
    assert not {"matplotlib", "numba"} & set(loaded)


@pytest.mark.parametrize("name", ["analysis", "study"])
def test_in_a_clone_a_users_namesake_is_named_and_never_run(name):
    Path(f"{name}.py").write_text("print('It ran.')", encoding="utf-8")
    ending = python("import subspace; subspace.report")
    assert f"{name}.py has the name of a folder" in ending.stderr
    assert not ending.stdout


@pytest.mark.parametrize("name", subspace.__all__)
@pytest.mark.slow
def test_everything_public_is_documented_and_its_examples_run(name):
    public = getattr(subspace, name)
    text = inspect.getdoc(public)
    assert re.search(r"(Parameters|Attributes)\n-+\n", text)
    if inspect.isfunction(public):
        described = " ".join(re.findall(r"(?m)^\S.*", text.partition("Parameters\n")[2]))
        assert set(inspect.signature(public).parameters) <= set(re.findall(r"\w+", described))
        assert re.search(r"Returns\n-+\n.*Examples\n-+\n", text, re.DOTALL)
    test = doctest.DocTestParser().get_doctest(
        text, {"subspace": subspace, "np": np}, name, None, 0
    )
    assert doctest.DocTestRunner().run(test).failed == 0


def test_tables_are_written_as_pandas_would_write_them():
    from study.results import table_bytes

    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "x": rng.normal(size=6) * 10.0 ** rng.integers(-12, 12, 6),
            "gap": [1.0, np.nan, -0.0, np.inf, 2.5, 1e22],
            "n": pd.array([1, None, 3, 4, 5, 6], "Int64"),
            "flag": [True, False] * 3,
            "text": ["a,b", 'say "hi"', None, "two\nlines", "é", ""],
        }
    )
    expected = table.to_csv(index=False, float_format="%.10g", lineterminator="\n")
    assert table_bytes(table).decode() == expected
    Path("t.csv").write_bytes(table_bytes(pd.DataFrame({"id": ["=1", "-1"], "x": [-1.0, 1]})))
    assert rows_of("t.csv") == [{"id": "'=1", "x": "-1"}, {"id": "'-1", "x": "1"}]
