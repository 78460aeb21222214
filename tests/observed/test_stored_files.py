"""The same trials as MATLAB, R and other programs keep them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import rdata
from scipy.io import savemat

import subspace
from subspace import InputError
from tests.observed.made_up import categories, folder, read

TABLE = categories(2, trials=20).astype(float).assign(rt=np.linspace(0.301, 2, 60).round(3))
TABLE.loc[7, ["choice", "rt"]] = np.nan
NAMES = np.array(TABLE.columns, object)
PEOPLE = [own for _, own in TABLE.groupby("participant")]


def cells(things):
    array = np.empty(len(things), object)
    array[:] = things
    return array


def structs(each):
    return np.array([(*own.values(),) for own in each], [(name, object) for name in each[0]])


def vectors(table):
    return {name: own.to_numpy() for name, own in table.items()}


def read_back(columns=""):
    return subspace.read_data(folder(columns=columns), "observed").trials()


@pytest.fixture
def expected():
    folder()
    return read(TABLE, name="clean").trials()


def assert_alike(trials, expected):
    pd.testing.assert_frame_equal(trials[[*expected]], expected)


MATLAB = {
    "matrix and names": {"data": TABLE.to_numpy(), "columns": NAMES},
    "names as padded text": {"data": TABLE.to_numpy(), "columns": NAMES.astype(str)},
    "one row a variable": {"data": TABLE.to_numpy().T, "columns": NAMES},
    "single precision": {"data": TABLE.to_numpy("float32"), "columns": NAMES},
    "cells under a header": {"data": np.vstack([NAMES, TABLE.to_numpy(object)])},
    "vectors": vectors(TABLE),
    "a whole workspace": vectors(TABLE) | {"feedback": 0, "block": 9, "colours": np.eye(3)},
    "struct of vectors": {"exp": {"setup": {"keys": "fj"}, "results": vectors(TABLE)}},
    "a struct a trial": {"log": structs(TABLE.to_dict("records"))},
    "a struct a person": {
        "all": structs([vectors(own) | {"participant": n} for n, own in enumerate(PEOPLE, 1)])
    },
    "a cell a person": {"data": cells([own.to_numpy() for own in PEOPLE]), "names": NAMES},
    "people by trials": {name: own.reshape(3, 20) for name, own in vectors(TABLE).items()}
    | {"participant": np.arange(1, 4)},
    "a matrix of features": vectors(TABLE.drop(columns=["u1", "u2"]))
    | {"u": TABLE[["u1", "u2"]].to_numpy()},
}


@pytest.mark.parametrize("layout", MATLAB)
def test_matlab(layout, expected):
    savemat("lab/t.mat", MATLAB[layout])
    assert_alike(read_back(), expected)


@pytest.mark.parametrize("version", ["v7", "v7.3"])
@pytest.mark.filterwarnings("ignore:The 'future.infer_string' option")
def test_a_matlab_table(version, expected):
    from matio import save_to_mat

    save_to_mat("lab/t.mat", {"results": TABLE}, version=version)
    assert_alike(read_back(), expected)


def test_a_bare_matrix_a_person(expected):
    for number, own in enumerate(PEOPLE, 1):
        savemat(f"lab/s{number}.mat", {"d": own.to_numpy()[:, 1:]})
    with pytest.raises(InputError, match=r'header = \["column1"'):
        read_back()
    assert_alike(read_back(f'header = {[*NAMES[1:]]}\nfile_name = "s{{participant}}"'), expected)


def test_r_factors_are_read_by_their_labels(expected):
    keys = pd.Categorical(TABLE["choice"].map({1: "z", 2: "a"}).fillna("slow"))
    rdata.write_rds("lab/t.rds", TABLE.assign(choice=keys))
    assert_alike(read_back("miss = 'slow'\n[codes]\nchoice = { z = 1, a = 2 }"), expected)


def test_of_several_data_frames_the_one_with_the_columns_is_read(expected):
    ages = pd.DataFrame({"participant": [1, 2, 3], "age": [20, 31, 25]})
    rdata.write_rda("lab/t.RData", {"ages": ages, "trials": TABLE})
    assert_alike(read_back(), expected)
    rdata.write_rda("lab/t.RData", {"ages": ages, "one": TABLE[:20], "two": TABLE[20:]})
    with pytest.raises(InputError, match='table = "one"'):
        read_back()
    assert_alike(read_back('table = "one"'), expected[:20])
    both = read_back('table = ["one", "two"]')
    assert_alike(both, expected)
    assert_alike(read_back('table = "???"'), expected)
    assert both["table"].tolist() == ["one"] * 20 + ["two"] * 40


def test_data_frames_of_people_by_trials(expected):
    wide = {
        name: pd.DataFrame(own.reshape(3, 20)).add_prefix("t")
        for name, own in vectors(TABLE).items()
    }
    del wide["participant"], wide["trial"]
    rdata.write_rda("lab/t.RData", wide)
    assert_alike(read_back('[columns]\nparticipant = "row"\ntrial = "column"'), expected)


def test_parquet(expected):
    TABLE.astype({"choice": "Int8"}).set_index("participant").to_parquet("lab/t.parquet")
    assert_alike(read_back(), expected)


@pytest.mark.parametrize("separator", [",", "\t", ";", "   "])
def test_text_with_no_header(separator, expected):
    text = TABLE.to_csv(header=False, index=False, na_rep="NaN").replace(",", separator)
    Path("lab/t.dat").write_text(text, encoding="utf-8")
    Path("lab/notes.txt").write_text("Run in March by the second years.\n", encoding="utf-8")
    assert_alike(read_back(f"header = {[*NAMES]}"), expected)
    with pytest.raises(InputError, match="has 7 columns, and its header is to have 6"):
        read_back(f"header = {[*NAMES[:-1]]}")


def test_text_as_r_writes_a_table(expected):
    TABLE.to_csv("lab/t.txt", sep=" ", na_rep="NA", index_label=False)
    assert_alike(read_back(), expected)


@pytest.mark.parametrize("ending", [".mat", ".rds", ".RData", ".parquet"])
def test_a_damaged_file_is_named(ending):
    (folder() / f"t{ending}").write_bytes(b"participant,choice\n" * 20)
    with pytest.raises(InputError, match=f"t{ending} cannot be opened"):
        read_back()


def test_a_bad_cell_is_placed_in_its_variable():
    savemat(folder() / "t.mat", {"d": TABLE.assign(choice=7.5).to_numpy(), "names": NAMES})
    with pytest.raises(InputError, match=r"t.mat, d, row 1: choice is '7.5'"):
        read_back()


def test_withdrawing_leaves_the_file_and_says_so(cli, expected):
    TABLE.to_parquet("lab/t.parquet")
    before = Path("lab/t.parquet").read_bytes()
    said = cli("withdraw", "2", "--data", "lab", "--study", "observed", "--erase")
    assert "Delete their 20 rows" in " ".join(said.split())
    assert Path("lab/t.parquet").read_bytes() == before
    assert set(read_back()["participant"]) == {"1", "3"}


def test_a_copy_beside_the_text_is_not_read_and_erasing_names_it(cli, expected):
    rdata.write_rds("clean/copy.rds", TABLE)
    data = subspace.read_data("clean", "observed")
    assert_alike(data.trials(), expected)
    assert "copy.rds" in data.notes[0]
    said = cli("withdraw", "2", "--data", "clean", "--study", "observed", "--erase")
    assert "copy.rds" in said
