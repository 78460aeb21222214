"""Files as people keep them give the clean result, or a message whose cure gives it."""

import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from scipy import stats

import subspace
from study.category.trial_table import REQUIRED_COLUMNS as MAP_COLUMNS
from study.klein.trial_table import REQUIRED_COLUMNS as KLEIN_COLUMNS

INPUTS = Path(__file__).parents[1] / "inputs"
every_form = pytest.mark.parametrize("form", ["csv", "xlsx", "frame"])
every_study = pytest.mark.parametrize("study", ["observed", "quick", "klein4"])


def clean():
    return pd.read_csv(INPUTS / "clean/t.csv", dtype=str).astype(object)


@pytest.fixture(scope="module")
def tables():
    """A lab's own table for each kind of study, with two groups and RTs."""
    found = {"observed": clean()}
    for study, model, columns in (
        ("quick", "similarity", MAP_COLUMNS),
        ("klein4", "reduced", KLEIN_COLUMNS),
    ):
        table = subspace.cohort(study=study, model=model, participants=4).trials()
        table = table[[*columns, "rt"]].astype(object)
        group = np.where(table["participant"] < "003", "blocked", "mixed")
        found[study] = table.assign(condition=group).astype(object)
    return found


def saved(files, settings="", form="csv"):
    if form == "frame":
        return files
    shutil.rmtree("lab", ignore_errors=True)
    Path("lab").mkdir()
    for name, table in (files if isinstance(files, dict) else {"t": files}).items():
        (table.to_csv if form == "csv" else table.to_excel)(f"lab/{name}.{form}", index=False)
    if settings:
        Path("lab/columns.toml").write_text(settings, encoding="utf-8")
    return "lab"


def read(files, settings="", study="observed", form="csv"):
    return subspace.read_data(saved(files, settings, form), study)


def refusal(*arguments, **options):
    with pytest.raises(subspace.InputError) as caught:
        read(*arguments, **options)
    return str(caught.value)


def values(data, **changes):
    return subspace.analyse(data, changes=changes).statistics.set_index("id")["value"]


def same_trials(data, table, study="observed"):
    assert_frame_equal(data.trials(), subspace.read_data(table, study).trials(), check_like=True)


def groups(data):
    return data.trials().groupby("condition")["participant"].nunique().to_dict()


@every_study
@pytest.mark.parametrize(("form", "filler"), [("csv", "NA"), ("xlsx", None), ("frame", np.nan)])
def test_a_group_that_is_typed_once_holds_for_all_of_that_persons_trials(
    tables, study, form, filler
):
    table = tables[study]
    once = table.assign(condition=table["condition"].mask(table.duplicated("participant"), filler))
    same_trials(read(once, study=study, form=form), table, study)


def test_merged_cells_are_carried_down_and_scattered_marks_are_not():
    table = clean().assign(phase=np.tile(np.repeat(["early", "late"], 30), 8))
    merged = table.assign(phase=table["phase"].where(table.index % 30 == 0))
    same_trials(read(merged), table)
    scattered = read(table.assign(phase=table["phase"].where(table.index % 7 == 0)))
    assert (scattered.trials()["phase"] != "").sum() == 69
    assert "phase is empty or NA on 411 of the trials" in scattered.notes[0]


def test_a_further_factor_is_read_as_a_condition_is():
    table = clean().rename(columns={"condition": "diet"})
    table.loc[table.index[1:240][table["trial"][1:240] != "1"], "diet"] = ""
    table.loc[250, "diet"] = "blokced"
    data = read(table)
    assert values(data, factors=["diet"])["accuracy_diet_blocked"] == pytest.approx(178 / 240)
    assert "trial 11 of participant P5: diet is 'blokced'" in data.notes[-1]


@every_form
@pytest.mark.parametrize("name", ["null", "NA", "None"])
def test_a_name_that_fills_a_group_is_a_level(form, name):
    table = clean()
    table.loc[table["participant"].isin(["P1", "P2"]), "condition"] = name
    assert groups(read(table, form=form)) == {"blocked": 3, "mixed": 3, name: 2}


def test_null_is_a_level_within_people_and_one_persons_na_is_none():
    table = clean()
    within = read(table.assign(condition=np.tile(["gain", "loss", "null"], 160)))
    assert groups(within) == {"gain": 8, "loss": 8, "null": 8}
    table.loc[:59, "condition"] = "NA"
    data = read(table)
    assert groups(data) == {"": 1, "blocked": 3, "mixed": 4}
    assert "empty or NA on 60 of the trials" in data.notes[0]


def test_levels_that_look_like_one_number_stay_apart_in_every_setting():
    folder = Path(shutil.copytree(INPUTS / "levels-like-numbers", "kept"))
    data = subspace.read_data(folder, "observed")
    assert groups(data) == {"1.1": 4, "1.10": 4, "50% A/B": 4}
    left = values(data, leave_out={"condition": "1.10"})
    assert "accuracy_condition_1.1" in left and "accuracy_condition_1.10" not in left
    (folder / "columns.toml").write_text(
        'skip_rows = { condition = "50% A/B" }\ncodes.condition = { "1.1" = "a", "1.10" = "b" }',
        encoding="utf-8",
    )
    assert groups(subspace.read_data(folder, "observed")) == {"a": 4, "b": 4}


def test_names_that_differ_in_case_are_joined_with_a_note():
    table = clean()
    table.loc[:59, "condition"] = "Blocked"
    same_trials(data := read(table), clean())
    assert "Blocked and blocked were taken as one level" in data.notes[0]


@every_study
@pytest.mark.parametrize("slip", ["blokced", "mixed", ""])
def test_a_slip_in_one_cell_is_named_and_makes_no_level(tables, study, slip):
    table = tables[study].copy()
    table.loc[7, "condition"] = slip
    same_trials(data := read(table, study=study), tables[study], study)
    assert data.notes[0].startswith("1 odd row, where the cell was read as blocked (t.csv, line 9")


@pytest.mark.parametrize("column", ["phase", "task"])
def test_a_slip_in_a_factor_within_people_is_mended_and_a_rare_level_is_kept(column):
    names = ["train"] * 39 + ["probe"] + ["test"] * 20
    table = clean().assign(**{column: names * 8})
    slipped = table.copy()
    slipped.loc[50, column] = "tets"
    same_trials(read(slipped), table)
    assert (read(table).trials()[column] == "probe").sum() == 8


@pytest.mark.parametrize("study", ["quick", "klein4"])
def test_a_study_with_cells_says_when_someone_is_in_two(tables, study):
    table = tables[study].copy()
    table.loc[10:24, "condition"] = "mixed"
    assert "participant 001 has more than one condition" in read(table, study=study).notes[0]


def test_a_slip_in_an_id_adds_nobody():
    table = clean()
    table.loc[7, "participant"] = "P11"
    data = read(table)
    assert len(data.participants) == 8 and "participant is 'P11'" in data.notes[0]
    table.loc[8, "participant"] = "P11"
    assert "about 60 trials, but not P11 (2)" in read(table).notes[0]


def test_a_slip_that_was_dragged_down_some_rows_is_mended():
    table = clean()
    table.loc[7:11, "condition"] = "blokced"
    same_trials(read(table), clean())


def test_a_code_among_milliseconds_is_no_rt():
    table = clean().astype({"rt": float})
    rows = table.index % 4 == 0
    data = read(table.assign(rt=(table["rt"] * 1000).round().mask(rows, 9999)), 'rt_unit = "ms"')
    same_trials(data, table.assign(rt=table["rt"].mask(rows)))


@pytest.mark.parametrize("study", ["observed", "quick"])
def test_an_outcome_that_means_correct_is_offered_that_reading(tables, study, cli):
    table = tables[study].dropna(subset="choice")
    folder = saved(table.assign(outcome=(table["choice"] == table["outcome"]).astype(int)))
    message = cli("report", "--data", folder, "--study", study, status=2)
    assert 'put derive = "outcome"' in message
    draft = Path("lab/columns-draft.toml").read_text(encoding="utf-8")
    mapping = re.sub(r"(?m)^# (derive|correct) =", r"\1 =", draft)
    Path("lab/columns.toml").write_text(mapping, encoding="utf-8")
    same_trials(subspace.read_data(folder, study), table, study)


def test_the_wrong_reading_of_such_an_outcome_is_pointed_out():
    table = clean()
    table["outcome"] = (table["choice"] == table["outcome"]).astype(int)
    assert (
        "whether the choice was right" in read(table, "codes.outcome = { 1 = 1, 0 = 2 }").notes[0]
    )


@every_study
@pytest.mark.parametrize("odd", [-1, 0, 1331, "#VALUE!"])
def test_an_rt_that_cannot_be_true_is_as_if_it_were_empty(tables, study, odd):
    table = tables[study]
    rows = table.index % 20 == 3
    data = read(table.assign(rt=table["rt"].mask(rows, odd)), study=study)
    same_trials(data, table.assign(rt=table["rt"].mask(rows)), study)
    assert "odd rows, where the choice was kept without its RT" in data.notes[0]


def test_one_persons_rts_in_another_unit_get_a_cure_that_suits_the_rest():
    table = clean().astype({"rt": float})
    first = table["participant"] == "P1"
    assert "divide by 1000" in refusal(table.assign(rt=table["rt"] * np.where(first, 1000, 1)))
    in_ms = table.assign(rt=table["rt"] * np.where(first, 1, 1000))
    assert "multiply by 1000" in refusal(in_ms, 'rt_unit = "ms"')


def test_a_session_of_ours_keeps_its_long_rts(cohort):
    file = cohort / "sub-001/sub-001_trials.csv"
    table = pd.read_csv(file, dtype=str)
    table.assign(rt=table["rt"].where(table["rt"].isna(), "75.5")).to_csv(file, index=False)
    data = subspace.read_data(cohort)
    assert data.participants[0].trials["rt"].median() == 75.5 and not data.notes


@every_form
@pytest.mark.parametrize("odd", [-999, 99, -1, 55])
def test_a_placeholder_for_a_feature_costs_its_row(form, odd):
    table = clean()
    table.loc[7, "u1"] = odd
    same_trials(data := read(table, form=form), clean().drop(7))
    assert (data.study.features[0].low, data.study.features[0].high) == (1, 5)


def test_many_placeholders_stop_the_file_and_true_extremes_do_not():
    table = clean()
    table.loc[::10, "u1"] = -999
    cure = re.search(r"skip_rows = \{.*?}", refusal(table))[0]
    same_trials(read(table, cure), clean()[table["u1"] != -999])
    for scale in ([-1, 1], [-1, 0, 1, 2], [-99, -33, 33, 99], [33, 66, 99], [1, 10, 100, 1000]):
        assert not read(table.assign(u1=np.resize(scale, 480))).notes


@every_form
def test_an_id_written_as_a_decimal_is_the_same_person(form):
    table = clean()
    table["participant"] = table["participant"].str[1:]
    late = table["trial"].astype(int) > 30
    same_trials(
        read(table.assign(participant=table["participant"] + np.where(late, ".0", "")), form=form),
        table,
    )


def test_ids_that_only_look_alike_are_two_people():
    table = clean().replace({"participant": {"P1": "1.1", "P2": "1.10"}})
    orders = read(table, "rows_in_order = true").trials().groupby("participant")["order"].max()
    assert orders.tolist() == [60] * 8


@every_study
def test_a_copied_file_is_refused_unless_it_is_vouched_for(tables, study):
    files = {
        id: own.drop(columns="participant") for id, own in tables[study].groupby("participant")
    }
    first, settings = next(iter(files)), 'constants.participant = "{file}"'
    assert len(read(files, settings, study).participants) == len(files)
    files[f"{first} (1)"] = files[first]
    assert "allow_copies = true" in refusal(files, settings, study)
    assert len(read(files, f"allow_copies = true\n{settings}", study).participants) == len(files)


@pytest.mark.parametrize("dropped", [[], ["trial"], ["rt"], ["trial", "rt"]])
@pytest.mark.parametrize("each_row", [False, True])
def test_doubled_rows_are_refused(dropped, each_row):
    doubled = pd.concat([clean().drop(columns=dropped)] * 2)
    doubled = doubled.sort_index() if each_row else doubled
    assert "Remove the cop" in refusal(doubled, "rows_in_order = true")


def test_one_doubled_row_is_counted_once():
    data = read(pd.concat([clean(), clean()[5:6]]), "rows_in_order = true")
    same_trials(data, clean())
    assert "a copy of an earlier row" in data.notes[0]


def test_people_who_share_a_sequence_and_a_rule_are_not_copies():
    one = clean()[:60].drop(columns=["rt", "condition"])
    table = pd.concat(
        [one.assign(participant=name) for name in "ab"]
        + [one.assign(participant=name, choice=one["outcome"]) for name in "cd"]
    )
    data = read(table)
    assert len(data.participants) == 4
    assert len(data.notes) == 1 and "b and a have the same trials" in data.notes[0]


@pytest.mark.parametrize(
    ("dropped", "settings"),
    [([], ""), ([], "rows_in_order = true\n"), (["trial"], "rows_in_order = true\n")],
)
def test_ids_that_start_again_in_each_group_are_asked_about(dropped, settings):
    table = pd.read_csv(INPUTS / "ids-reused/trials.csv").drop(columns=dropped)
    message = refusal(table, settings)
    assert "6 people or 12" in message
    twelve, six = re.findall(r'participant_within = "\w+"|within_people = \[.*?]', message)
    right = (table["choice"] == table["outcome"]).groupby(
        [table["condition"], table["participant"]]
    )
    a, b = right.mean().to_numpy().reshape(2, 6)
    for cure, test in (
        (twelve, stats.ttest_ind(a, b, equal_var=False)),
        (six, stats.ttest_rel(a, b)),
    ):
        found = subspace.analyse(read(table, settings + cure)).statistics.set_index("id")
        row = found.loc["accuracy_condition_a_b"]
        assert [row["t"], row["df1"]] == pytest.approx([test.statistic, test.df])


@pytest.mark.parametrize("study", ["quick", "klein4"])
@pytest.mark.parametrize("column", ["condition", "site"])
def test_so_they_are_in_any_study_and_any_column_of_groups(tables, study, column):
    table = tables[study].rename(columns={"condition": column})
    table = table.replace({"participant": {"003": "001", "004": "002"}})
    cure = re.search(r'participant_within = "\w+"', refusal(table, study=study))[0]
    ids = [person.id for person in read(table, cure, study).participants]
    assert ids == ["blocked-001", "blocked-002", "mixed-001", "mixed-002"]


def test_ids_that_start_again_in_each_file():
    table = pd.read_csv(INPUTS / "ids-reused/trials.csv")
    files = {name: own.drop(columns="condition") for name, own in table.groupby("condition")}
    assert '"{file}" if IDs start again' in refusal(files)
    assert len(read(files, 'participant_within = "{file}"').participants) == 12


@pytest.mark.parametrize("settings", ["", "rows_in_order = true\n"])
@pytest.mark.parametrize("dropped", [[], ["phase"]])
def test_two_files_a_person_are_put_in_the_order_that_is_stated(settings, dropped):
    files = {
        file.stem: pd.read_csv(file).drop(columns=dropped)
        for file in (INPUTS / "two-files-a-person").iterdir()
    }
    cure = re.search(r"files_in_order = \[.*?]", refusal(files, settings))[0]
    trials = read(files, settings + cure).trials()
    assert trials["rt"].tolist() == clean()["rt"].astype(float).tolist()


@pytest.mark.parametrize(("study", "part"), [("quick", "task"), ("klein4", "instance")])
def test_a_file_for_each_task_is_one_person(tables, study, part):
    files = {f"part{n}": own for n, own in tables[study].groupby(part)}
    same_trials(read(files, study=study), tables[study], study)


def test_days_are_compared_within_people():
    table = pd.read_csv(INPUTS / "day-as-factor/trials.csv")
    right = (table["choice"] == table["outcome"]).groupby([table["day"], table["participant"]])
    found = subspace.analyse(INPUTS / "day-as-factor", study="observed").statistics.set_index("id")
    expected = stats.ttest_rel(*right.mean().to_numpy().reshape(2, 6))
    assert found.loc["accuracy_block_1_2", ["t", "p"]].tolist() == pytest.approx([*expected])


@pytest.mark.parametrize("dropped", [[], ["feedback"]])
def test_trials_that_asked_for_no_response_are_no_misses_and_are_learnt_from(dropped):
    table = pd.read_csv(INPUTS / "watched-trials/t.csv").drop(columns=dropped)
    table.loc[120, "choice"] = np.nan
    data = read(table)
    found = subspace.analyse(data, changes={"misses": "wrong"})
    assert found.tables["participants"]["missed"].tolist() == [1, 0, 0, 0, 0, 0]
    assert "accuracy_watch" not in set(found.statistics["id"])
    assert data.trials().query("phase == 'watch'")["feedback"].sum() == 600


def test_the_limit_on_stimuli_is_only_for_learners_that_compare_them():
    table = clean().iloc[np.arange(2001) % 480].drop(columns="rt")
    table = table.assign(participant="a", condition="", trial=range(2001), u1=np.arange(2001) / 7)
    rounded = subspace.fit(table, study="observed", models="similarity", changes="starts=1")
    assert rounded.fits["n_trials"].tolist() == [2001]
    assert "round each feature to 33 levels" in "".join(rounded.notes)
    table = table.assign(u3=np.arange(2001) % 2, u4=np.arange(2001) % 3)  # too many to round
    fitted = subspace.fit(table, study="observed", models="chance,similarity,alcove,habit")
    assert fitted.fits[["model", "n_trials"]].to_numpy().tolist() == [["chance", 2001]]
    assert sum("up to 2,000 different" in note for note in fitted.notes) == 3


@pytest.mark.parametrize(
    ("column", "cells", "message"),
    [
        ("income", None, "'1,200' for participant P2, which could be a decimal or thousands"),
        ("age", None, "'-99' for participant P3, which is far from"),
        ("age", [21, 22, 23, 25, 31, 999, 20, 22], "'999' for participant P6"),
        ("income", ["1,200", *["950.5"] * 7], "a decimal or thousands"),
        ("income", ["1 200", *["950", "800"] * 3, "2 400"], "has '1 200'"),
        ("age", [f"{n} years" for n in range(20, 28)], "has '20 years'"),
    ],
)
def test_covariates_are_asked_about_as_features_are(column, cells, message):
    covariates = INPUTS / "thousands/covariates.csv"
    if cells:
        covariates = pd.read_csv(covariates).assign(**{column: cells})
    with pytest.raises(subspace.InputError, match=message):
        subspace.infer(
            INPUTS / "clean",
            study="observed",
            model="chance",
            effects=f"bias ~ {column}",
            covariates=covariates,
        )


@pytest.mark.parametrize(
    ("column", "cell", "message"),
    [
        ("u1", "1,200", "a decimal or thousands"),
        ("frequency", "1,000", "a decimal or thousands"),
        ("u1", "-999", "a code for a missing value"),
    ],
)
def test_so_is_a_table_of_stimuli(column, cell, message):
    shutil.copytree(Path(__file__).parents[2] / "config/studies/weather", "cards")
    table = pd.read_csv("cards/cards.csv", dtype=str)
    table.loc[3, column] = cell
    table.to_csv("cards/cards.csv", index=False)
    Path("s.toml").write_text(
        'extends = "weather"\nstimuli.table = "cards/cards.csv"', encoding="utf-8"
    )
    with pytest.raises(subspace.InputError, match=f"line 5: {column} is '{cell}'.*{message}"):
        subspace.load_study("s.toml")
