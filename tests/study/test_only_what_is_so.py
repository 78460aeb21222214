"""Participants, methods and messages say nothing of a study that is untrue of it."""

import json
import re
import shutil
from pathlib import Path

import pytest

import subspace
from analysis.category.method import design_text, trial_text
from modelling.category.paradigm import factors
from study.design.wording import passages
from tests.helpers import ROOT

TABLE = """
extends = "quick"
skip = []
map_orders = [["one", "two"], ["one", "both"]]
breaks = { short = 1 }
blocks = { trials = 8 }
stimuli = { table = "cards/rules.csv" }
"""
SHIPPED = [path.stem for path in sorted((ROOT / "config/studies").glob("*.toml"))]


@pytest.fixture
def table():
    shutil.copytree(ROOT / "config/studies/weather", "cards")
    rows = ["A.png,0,0,0,0,0", "B.png,0,1,0,1,1", "C.png,1,0,1,0,1", "D.png,1,1,1,1,0"]
    text = "\n".join(["image,u1,u2,p_one,p_two,p_both", *rows])
    Path("cards/rules.csv").write_text(text, encoding="utf-8")
    Path("table.toml").write_text(TABLE, encoding="utf-8")
    return "table.toml"


def shown(study):
    return " ".join(passage.text for passage in passages(study.in_use()))


def relations(data):
    data = subspace.read_data(data)
    found = subspace.analyse(data).tables["participants"]["subspace"].fillna("").tolist()
    assert found == [factors(person, data.study)["subspace"] for person in data.participants]
    return sorted(found)


def test_a_map_with_no_subspace_is_neither_same_nor_different(table):
    subspace.cohort("data", table, "chance", 2)
    assert relations("data") == ["", ""]
    assert not any("subspace" in id for id in subspace.report("data")["id"])
    for file in Path("data").glob("*/*_session.json"):  # as they used to be stored
        session = json.loads(file.read_text(encoding="utf-8"))
        for name, own in session["study"]["maps"].items():
            del own["subspace_as_given"]
            own["subspace"] = name
        file.write_text(json.dumps(session), encoding="utf-8")
    assert relations("data") == ["", ""]
    assert subspace.cohort("data", table, "chance", 1) == ["003"]
    named = {"maps.one.subspace": "one", "maps.two.subspace": "two"}
    subspace.cohort("some", table, "chance", 2, changes=named)
    assert relations("some") == ["", "different"]


def test_a_table_inherits_no_word_of_pies_or_of_uncertainty(table):
    study = subspace.load_study(table)
    assert not re.search(r"\bpies?\b|slices|certainty|the sum", shown(study))
    assert "the stimuli determined the outcome" in design_text(study)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"stimuli.shape": "bars"}, r"\bpies?\b"),
        ({"colours.filled": "#0000ff"}, r"\bred\b"),
        ({"fixation.shape": "dot"}, "the cross"),
        ({"tasks": [{"name": n, "options": ["yes", "no"]} for n in "ab"]}, "weather|coin"),
    ],
)
def test_inherited_wording_is_kept_only_while_it_is_true(changes, words):
    assert re.search(words, shown(subspace.load_study("quick", {"skip": []})))
    assert not re.search(words, shown(subspace.load_study("quick", {"skip": []} | changes)))


@pytest.mark.parametrize("name", [name for name in SHIPPED if name != "observed"])
def test_each_shipped_study_tells_the_truth_in_its_own_words(name):
    study = subspace.load_study(name)
    assert study.untrue_wording() == []
    assert "from what you see" not in shown(study)


def test_nobody_is_run_with_untrue_wording_that_has_no_neutral_form(cli):
    flags = ("--study", "curriculum", "--set", "stimuli.shape=bars")
    assert "is not true of this study" in cli("run", *flags, "--pilot", status=2)
    assert not Path("data").exists()


@pytest.mark.parametrize(
    ("name", "changes", "words"),
    [
        ("menghi2021", {}, "depended probabilistically"),
        ("interleaved", {}, "5 blocks of 50 weather trials and 50 coin trials"),
        ("eeg", {}, "those who began with the weather task had"),
        ("weather", {}, "was pressed or any time limit had passed"),
        ("probes", {}, "1 block of 49 weather trials (without feedback). Except as given above"),
        ("four-way", {}, "which swaps the first option with the last"),
        (
            "four-way",
            {
                "tasks": [{"name": "weather", "options": ["sun", "rain", "snow"]}],
                "maps.corners.centres": [[1, 1], [1, 4], [4, 2]],
                "practice.trials": 6,
            },
            "which passes each option's stimuli to the next",
        ),
        ("bandit", {"phases.mining.reversals": [10]}, "which swaps the best option's value"),
        ("quick", {"maps.Add2.gain": 500}, "determined the outcome under Add2, and otherwise"),
        (
            "quick",
            {"arms": {"asked": {}, "spared": {"skip": ["coin-questionnaire"]}}},
            "In the spared arm, after the weather task, participants",
        ),
    ],
)
def test_the_method_follows_the_study(name, changes, words):
    study = subspace.load_study(name, changes)
    assert words in f"{design_text(study)} {trial_text(study)}"


def test_a_misplaced_flag_is_told_a_key_that_works():
    with pytest.raises(subspace.InputError, match=r"Write it as timing\.response\.$"):
        subspace.load_study("quick", "response=3")


@pytest.mark.parametrize(
    "name", ["pilot --old", "my --data file.csv", "runs/exp --seed 2", "a --out/b.csv"]
)
def test_python_users_get_arguments_for_flags_but_their_own_text_as_it_is(name):
    with pytest.raises(subspace.InputError) as raised:
        subspace.read_data(name)
    assert str(Path(name)) in str(raised.value)
    with pytest.raises(subspace.InputError, match=r"^`participants=0`"):
        subspace.cohort(participants=0)
    with pytest.raises(subspace.InputError, match="'x --data y'"):
        subspace.cohort(study="quick", model="chance", booth="x --data y")
