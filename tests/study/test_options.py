"""Many options, rewards, items, watched trials and reversals: what is drawn, stored and learnt."""

import json
from collections import Counter
from pathlib import Path
from random import Random

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy import stats

import subspace
from experiment.category.blocks import Blocks
from experiment.rig.key_names import key_name
from experiment.session.enrolment import new_session
from experiment.session.flow import run_every_session
from experiment.session.live import LiveSession, dry_writer
from experiment.session.simulated import SimulatedStage
from experiment.web.artwork import Artwork
from experiment.web.rehearsal import rehearsed
from modelling.category.shown import trials_planned, trials_shown
from study.category.scenery import scenery
from study.category.schedule import make_schedule
from study.category.screens import Feedback, Stimulus
from study.design.loading import load_study
from study.errors import InputError
from study.records.journal import Record
from study.scenes.parts import Words
from study.scenes.screens import Message, TrialScreen

ONE_TASK = 'extends = "menghi2021"\nmap_orders = [["m"]]\nblocks = { per_phase = 2, trials = 12 }\n'
CENTRES = [[a, b] for a in (1, 3, 5) for b in (1, 3, 5)]
NINE = f"""tasks = [{{ name = "t", options = {[*"ABCDEFGHI"]} }}]
keys.options = {[*"123456789"]}
maps.m = {{ kind = "nearest", gain = 1, centres = {CENTRES} }}
"""
SHOPS = """tasks = [{ name = "t", options = ["A", "B", "C", "D"] }]
keys.options = ["d", "f", "j", "k"]
maps.m = { kind = "fixed", p = [0.8, 0.2, 0.6, 0.6] }
stimuli.shape = "none"
rewards = { least = -5, most = 10 }
points = { missed = -1, worth = 0.01 }
"""
DESIGNS = {
    "nine": (NINE, "probes_per_block = 2\nwatched = 3\nreversals = [5]"),
    "nine answers": (
        NINE + 'counterbalance = ["keys"]',
        'responses = { feedback_shows = "answer", by = "clicks" }',
    ),
    "pairs": (SHOPS, "responses = { offers = [[1, 2], [3, 4], [1, 2, 3]], shuffle = true }"),
    "led": (SHOPS + 'counterbalance = ["keys"]', "watched = 4"),
    "all rewards": (SHOPS, 'watched = 2\nresponses.feedback_shows = "all-rewards"'),
    "two that move": (
        'tasks = [{ name = "t", options = ["A", "B"] }]\n'
        'maps.m = { kind = "fixed", p = [0.7, 0.3] }',
        "responses.shuffle = true",
    ),
}


def written(top, phase=""):
    text = f'{ONE_TASK}{top}\n[[phases]]\nkind = "trials"\nname = "only"\ntask = 1\n{phase}'
    Path("own.toml").write_text(text, encoding="utf-8")
    return load_study("own.toml")


class Noting(SimulatedStage):
    def __init__(self, choices):
        super().__init__(choices, Random(0))
        self.screens = []

    def show(self, screen):
        self.screens.append(screen)
        return super().show(screen)


def live_session(study, cell=-1, name="001"):
    schedule, rng = make_schedule(study, study.cells[cell], name), Random(1)
    stage = Noting([rng.randint(0, len(trial.offered)) or None for trial in schedule])
    session = new_session(study, name, "simulated", study.cells[cell], booth="")
    return LiveSession(stage, dry_writer(Record(session)))


def played(study, cell=-1):
    run_every_session(live := live_session(study, cell), lambda: None)
    return live


def test_outcomes_of_nine_options_follow_the_map_and_its_reversal():
    study = written(NINE, "blocks = 200\ntrials_per_block = 25\nreversals = [2500]")
    schedule = make_schedule(study, study.cells[0], "001")
    for half, centres in ((schedule[:2500], CENTRES), (schedule[2500:], [[5, 5], *CENTRES[:-1]])):
        expected, centre = np.zeros(9), tuple(centres[0])
        for trial in half:
            odds = [np.exp(-((trial.u1 - a) ** 2) - (trial.u2 - b) ** 2) for a, b in centres]
            assert trial.chances == pytest.approx(np.divide(odds, sum(odds)))
            expected += trial.chances
        seen = np.bincount([trial.outcome - 1 for trial in half])
        assert stats.chisquare(seen, expected).pvalue > 0.001
        assert np.mean([t.outcome == 1 for t in half if (t.u1, t.u2) == centre]) > 0.85


@pytest.mark.parametrize(
    ("values", "then"),
    [
        ([0.2, 0.8, 0.5], [0.8, 0.2, 0.5]),
        ([0.8, 0.2, 0.2, 0.8], [0.2, 0.8, 0.8, 0.2]),
        ([0.8, 0.2, 0.7, 0.3], [0.2, 0.8, 0.3, 0.7]),
    ],
)
def test_a_reversal_makes_the_best_paid_the_worst(values, then):
    changes = {
        "tasks": [{"name": "t", "options": [*"ABCD"][: len(values)]}],
        "maps.mines.p": values,
        "responses.shuffle": False,
        "phases.mining.reversals": [10, 100],
    }
    plain, still, drifting = (
        np.array([t.chances for t in make_schedule(study, study.cells[0], "001")])
        for own in ({"phases.mining.reversals": []}, {"rewards.drift": 0}, {})
        for study in [load_study("bandit", changes | own)]
    )
    assert still.tolist() == [values] * 10 + [then] * 90 + [values] * 50
    # Each option takes over one other's drifting value, for the whole of the reversal.
    ranks = plain[10].argsort()
    assert (drifting[10:100, ranks] == plain[10:100, ranks[::-1]]).all()


def test_every_sampled_category_of_three_changes_its_answer():
    categories = [{"mean": [f, 45], "sd": [0.03, 10]} for f in (1, 2, 3)]
    changes = {
        "map_orders": [["Rule"]],
        "maps.Rule.categories": categories,
        "tasks": [{"name": "t", "options": [*"ABC"]}],
        "keys.options": [*"jkl"],
        "phases.sorting.reversals": [80],
    }
    study = load_study("gratings", changes)
    schedule = make_schedule(study, study.cells[0], "001")
    assert {(round(t.u1), t.outcome) for t in schedule[80:]} == {(1, 2), (2, 3), (3, 1)}
    assert all(t.chances[t.outcome - 1] > 0.99 for t in schedule)


def test_rewards_drift_and_scatter_as_stated_and_items_take_each_place_equally():
    study = load_study("bandit", ["blocks.per_phase=24", "rewards.bounds=[0.3, 0.7]"])
    schedule = make_schedule(study, study.cells[0], "001")
    order = np.argsort([t.offered for t in schedule])
    values, paid = (
        np.take_along_axis(np.array([getattr(t, name) for t in schedule]), order, 1)
        for name in ("chances", "rewards")
    )
    assert 0.3 <= values.min() < 0.31 and 0.69 < values.max() <= 0.7
    steps = np.diff(values, axis=0)[np.abs(values[:-1] - 0.5) < 0.08]  # far from a bound
    assert stats.kstest(steps, "norm", (0, 0.04)).pvalue > 0.001
    assert (paid - 100 * values).std() == pytest.approx(8, rel=0.05)
    assert {*Counter(each for t in schedule for each in enumerate(t.offered)).values()} == {400}
    assert make_schedule(study, study.cells[0], "002")[0].chances != schedule[0].chances


@pytest.mark.parametrize("name", DESIGNS)
def test_the_screens_say_what_the_rows_do_and_are_all_made_beforehand(name):
    live = played(study := written(*DESIGNS[name]))
    shown, screens = scenery(study), live.stage.screens

    def made(part):
        return part._replace(at=(0, 0)) if isinstance(part, Words) else part

    drawn = {made(p) for s in screens if isinstance(s, TrialScreen) for p in shown.parts(s)}
    assert drawn <= {*map(made, shown.everything)}
    prompts, ends = ([s for s in screens if isinstance(s, kind)] for kind in (Stimulus, Feedback))
    for row, prompt, end in zip(live.record.trials, prompts, ends, strict=True):
        words = sorted((p.at, p.text) for p in shown.parts(end) if isinstance(p, Words))
        at = {text: x for (x, _), text in words}
        names = [
            getattr(row, f"item{n + 1}", "ABCDEFGHI"[n]) for n in range(len(prompt.buttons.row))
        ]
        if not row.feedback:
            assert len(words) == 1
            continue
        assert sorted(names, key=at.get) == names[:: -1 if live.cell.swapped_keys else 1]
        if study.rewards:
            acted = row.choice or getattr(row, "choice_watched", None)
            paid = [getattr(row, f"reward{n + 1}", None) for n in range(len(names))]
            paid = paid if name == "all rewards" else [row.reward]
            amounts = [(x, int(text.split()[0])) for (x, _), text in words if "point" in text]
            assert [amount for _, amount in amounts] == paid
            assert not acted or (at[names[acted - 1]], row.reward) in amounts
        else:
            tells = name == "nine answers" or getattr(row, "watched", 0)
            assert end.answer == (f"The answer is {names[row.outcome - 1]}." if tells else "")
    if study.points:
        won = [
            -1 if r.choice is None else r.reward
            for r in live.record.trials
            if not getattr(r, "watched", 0)
        ]
        assert (
            study.points_of(live.record.trials)
            == sum(won)
            == sum(r.points for r in live.record.trials)
        )
    pages = " ".join(screen.text for screen in screens if isinstance(screen, Message))
    assert "{" not in pages and not study.untrue_wording()
    assert ("for A" in pages) == (name in ("nine", "led", "all rewards"))
    assert ("for I" in pages) == (name == "nine")


@pytest.mark.parametrize("name", DESIGNS)
def test_a_learner_is_fitted_to_just_what_it_was_shown(name):
    study = written(*DESIGNS[name])
    subspace.cohort("data", "own.toml", "q-learning", 1)
    person = subspace.read_data("data").participants[0]
    read = trials_shown(person.trials, study)
    schedule = make_schedule(study, study.cell(person.session.condition), person.id)
    planned = trials_planned(study, schedule).after(read.response, None)
    for field in ("feedback", "items", "watched", "payoff"):
        np.testing.assert_array_equal(getattr(read, field), getattr(planned, field), field)
    seen = (~np.isnan(read.feedback)).sum(axis=1)[read.answered]
    assert seen.max() == {"nine answers": 9, "all rewards": 4, "two that move": 2}.get(name, 1)


def sent(study, name):
    live = live_session(study, 0, name)
    blocks = Blocks(live, study.phases[0])
    live.study = study.during(study.phases[0], live.cell)
    schedule = make_schedule(study, live.cell, name)[:12]
    coming = [(t.order, rehearsed(blocks._trial(t).upcoming(), live)) for t in schedule]
    return Artwork(study, {}).block(coming), schedule


def test_a_browser_learns_nothing_of_rewards_that_it_will_not_show():
    study = written(SHOPS.replace("most = 10", "most = 10, drift = 0.1"), "feedback = false")
    (first, ours), (second, theirs) = sent(study, "001"), sent(study, "002")
    assert first == second and [t.rewards for t in ours] != [t.rewards for t in theirs]
    block, schedule = sent(written(SHOPS.replace("most = 10", "most = 10, drift = 0.1")), "001")
    assert "10 points" in json.dumps(block)
    assert not any(str(value) in json.dumps(block) for t in schedule for value in t.chances)


def test_options_may_be_pictures():
    for name in "ABCD":
        Image.new("RGB", (8, 8), (ord(name), 0, 0)).save(f"{name}.png")
    study = written(SHOPS.replace('"D"] }', f'"D"], images = {[f"{n}.png" for n in "ABCD"]} }}'))
    prompt = next(s for s in played(study).stage.screens if isinstance(s, Stimulus))
    assert [p.file.stem for p in scenery(study).parts(prompt) if hasattr(p, "file")] == [*"ABCD"]
    assert str(Path.cwd()) not in json.dumps(study.shareable())
    Image.new("RGB", (8, 8)).save("B.png")
    with pytest.raises(InputError, match="not the picture"):
        study.check_images_unchanged()


def test_a_table_of_stimuli_has_a_column_for_each_option():
    Image.new("RGB", (8, 8)).save("a.png")
    Path("s.csv").write_text(
        "name,image,u1,p_1,p_2,p_3\nx,a.png,1,0,0,1\ny,a.png,2,0,1,0\n", "utf-8"
    )
    top = 'tasks = [{ name = "t", options = ["A", "B", "C"] }]\nstimuli.table = "s.csv"'
    study = written(top, 'responses.by = "clicks"')
    assert {(row.stimulus, row.outcome) for row in played(study).record.trials} == {
        ("x", 3),
        ("y", 2),
    }


def test_a_marker_tells_a_win_and_not_the_best_option():
    live = played(written(SHOPS + "markers.feedback = { correct = 7, incorrect = 8, missed = 9 }"))
    codes = [screen.marker for screen in live.stage.screens if isinstance(screen, Feedback)]
    assert codes == [{10: 7, -5: 8, None: 9}[row.reward] for row in live.record.trials]


def test_inherited_instructions_name_every_option():
    changes = {"tasks": [{"name": name, "options": [*"ABC"]} for name in ("weather", "coin")]}
    changes |= {"maps.m": {"kind": "fixed", "p": [0.5, 0.3, 0.2]}, "map_orders": [["m", "m"]]}
    study = load_study("quick", changes | {"keys.options": [*"jkl"], "skip": ["consent"]})
    pages = [s.text for s in played(study).stage.screens if isinstance(s, Message)]
    assert not study.untrue_wording() and "whether A, B or C is coming" in pages[3]
    assert all("K for B\nL for C" in page for page in pages if "for A" in page)
    assert not any("A or B" in page or "{" in page for page in pages)
    assert "{option3}" in load_study("quick", {"text.resumed": "{option3}"}).untrue_wording()[0]


@pytest.mark.parametrize(
    ("top", "phase", "cure"),
    [
        (NINE, 'keys.options = ["g", "j"]', "Add keys"),
        (NINE.replace(", 'I'", ""), "", "it has 9 options, and the task t has 8"),
        (SHOPS.replace("rewards =", "#"), "", "must add up to 1"),
        (NINE, 'responses.feedback_shows = "reward"', r"Add \[rewards"),
        (SHOPS, 'responses.feedback_shows = "answer"', r"or remove \[rewards"),
        (NINE, "responses.offers = [[1, 2]]", "leave out the right answer"),
        (SHOPS, "responses.offers = [[1, 5]]", "from 1 to 4"),
        (SHOPS, "responses.buttons = false", "Remove responses.buttons"),
        (NINE, 'watched = true\ntiming.response = "self-paced"', "Give that in seconds"),
        (NINE, "watched = 13", "12 at most"),
        (NINE, "reversals = [24]", "before the last of its 24"),
        (SHOPS.replace("most = 10", "most = 999, noise = 1"), "", "200 apart"),
        (SHOPS.replace('"D"]', '"a"]'), "", "a is there twice"),
        (SHOPS.replace('"k"', '"é"'), "", "use a letter"),
    ],
)
def test_a_design_that_cannot_work_is_refused_with_its_cure(top, phase, cure):
    with pytest.raises(InputError, match=cure):
        written(top, phase)


@pytest.mark.parametrize(
    ("heard", "typed", "name"),
    [
        *(("equal", "", "="), ("num_add", "+", "+"), ("num_delete", "", "."), ("6", "^", "^")),
        *(("slash", "-", "-"), ("semicolon", "ö", ";"), ("6", "-", "6"), ("m", ",", ",")),
    ],
)
def test_punctuation_goes_by_what_it_types_or_else_by_its_place(heard, typed, name):
    assert key_name(heard, typed, ["^", "-"]) == name


@pytest.mark.parametrize("key", ["5", "%"])
def test_a_scanner_that_sends_shift_with_5_is_heard_under_either_name(key):
    study = load_study("eeg", [f"scanner.key='{key}'"])
    assert key_name("5", "%", study.every_key) == key


@pytest.mark.slow
def test_a_bandit_whose_options_are_all_alike_excludes_nobody_and_scores_no_choice():
    written(SHOPS.replace("0.8, 0.2, 0.6, 0.6", "0.5, 0.5, 0.5, 0.5"))
    subspace.cohort("data", "own.toml", "q-learning", 4)
    found = subspace.report("data").set_index("id")
    assert found["n"]["earnings"] == 4 and not found["value"].get("accuracy_task1", 0) > 0


@pytest.mark.slow
@pytest.mark.parametrize(("name", "options"), [("four-way", 4), ("bandit", 3)])
def test_from_cohort_to_report(name, options):
    changes = ["blocks.per_phase=2"]
    subspace.cohort("data", name, "q-learning", 12, changes=changes)
    Path("data/analysis.toml").write_text("chance_percentile = 0\n", encoding="utf-8")
    fits = subspace.fit(
        "data", models="chance,q-learning", out="out", workers=subspace.Workers(jobs=1)
    ).fits
    scores = fits.groupby("model")["cv_log_likelihood"].mean()
    assert scores["q-learning"] > scores["chance"] + 10
    subspace.report("data", out="out", workers=subspace.Workers(jobs=1))
    found = pd.read_csv("out/statistics.csv", index_col="id")
    rows = pd.concat(map(pd.read_csv, Path("data").rglob("*trials.csv")))
    if name == "bandit":
        best = rows.filter(like="worth").to_numpy().argmax(axis=1) + 1
        assert (best == rows["outcome"]).all()
        bonus = pd.read_csv("out/bonus.csv", index_col="participant")["points"]
        assert bonus.to_dict() == rows.groupby("participant")["reward"].sum().to_dict()
    first = rows[rows["phase"] != "reversal"].groupby("participant")["correct"].mean()
    assert found.loc["accuracy_task1", "value"] == pytest.approx(first.mean(), abs=0.005)
    assert first.mean() > 1 / options + 0.05
    if name == "four-way":
        before, after = (found["value"][f"reversal_accuracy_{end}"] for end in ("before", "after"))
        assert before > after + 0.1
        maps = pd.read_csv("out/choices.csv").set_index(["level", "u1", "u2"])["outcome_option1"]
        assert maps["corners", 1, 1] > 0.7 > 0.3 > maps["corners, reversed", 1, 1]
    plan = subspace.power(study=name, model="q-learning", pool=40, sizes=[8], replications=50)
    assert plan.query("test == 'above_chance'")["power"].min() > 0.9
    subspace.export("bids", "data", out="bids")
    exported = pd.concat(pd.read_csv(f, sep="\t") for f in Path("bids").rglob("*beh.tsv"))
    assert {*rows.dropna(axis=1, how="all")} - {*exported} <= {"participant", "origin", "condition"}
