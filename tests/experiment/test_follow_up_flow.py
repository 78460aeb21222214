"""Quizzes, points, overrides and upgrades, on a simulated display."""

import shutil
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import pandas as pd
import pytest

import subspace
from experiment.category.paradigm import bonus_text
from experiment.session.enrolment import NewSession, ResumedSession
from experiment.session.flow import run_session
from experiment.session.forms import Edit
from experiment.session.frames import FrameStage
from study.category.screens import Confirmation, PracticeWord, Stimulus
from study.design.loading import load_study
from study.scenes.screens import Blank, Choosing, Message, Rating, TrialScreen
from tests.experiment.players import Crash, SimulatedDisplay, crash_after, play
from tests.helpers import ROOT, rows_of, trial_file
from tests.study.test_follow_ups import one_phase

NO_WAITS = ["breaks.short=0", "timing.fixation=0.05", "timing.feedback=0.05"]


class Examinee(SimulatedDisplay):
    """Gets these of a quiz's questions right, in turn, and rates every choice 3."""

    def __init__(self, rights):
        super().__init__(keys_for=lambda s: [("3", 0.25)] if isinstance(s, Rating) else None)
        self._rights = rights

    def edits(self):
        form = self.shown[-1][0]
        if not isinstance(form, Choosing):
            return []
        asked = len(rows_of(answers_of("data")))
        option = (form.right + (not [*self._rights, 1][asked])) % len(form.options)
        return [Edit(pointed_at=option), Edit(action="enter")]

    def pages(self, words):
        return [s for s, _ in self.shown if isinstance(s, Message) and words in s.text]


@pytest.mark.parametrize(
    ("rights", "readings", "gives_up"), [([1, 1], 1, 0), ([1, 0, 1, 1], 2, 0), ([0, 1] * 3, 3, 1)]
)
def test_a_quiz_sends_people_back_and_points_make_the_bonus(rights, readings, gives_up):
    display = Examinee(rights)
    record = play(display, load_study("curriculum", NO_WAITS))
    assert [row.correct for row in record.answers] == rights
    assert len(display.pages("You are going to forecast")) == readings
    assert len(display.pages("ask the researcher")) == gives_up
    trials = pd.read_csv(trial_file("data"))
    won = 10 * (trials["outcome"] == 1).sum()  # The player always presses G.
    assert trials["points"].sum() == won
    assert display.pages(f"You won {won} points in all, which earns a bonus of £{won / 1000:.2f}.")
    first_break = display.pages("finished block 1 of 4")[0].text
    assert f"You have {10 * (trials['outcome'][:10] == 1).sum()} points" in first_break
    assert "G: sun" in first_break
    rated = trials.dropna(subset="confidence")
    assert (set(rated["phase"]), set(rated["confidence"]), len(rated)) == ({"test"}, {3}, 50)
    assert rated["confidence_rt"].to_numpy() == pytest.approx(0.25)
    held_out = {(1, 2), (2, 5), (4, 1), (5, 4)}
    is_held = [pair in held_out for pair in zip(trials["u1"], trials["u2"], strict=True)]
    assert trials["held_out"].tolist() == is_held
    assert not trials["feedback"][is_held].any()


@pytest.mark.parametrize("proceed", ["Press {proceed} to go on.", "Weiter mit {proceed}."])
def test_timed_trials_are_announced_and_a_translated_study_gains_no_english(proceed):
    display = Examinee([1, 1])
    play(display, load_study("curriculum", [*NO_WAITS, f"text.proceed='{proceed}'"]))
    shown = [screen for screen, _ in display.shown if not isinstance(screen, Blank)]
    runs = [[*run] for _, run in groupby(shown, lambda screen: isinstance(screen, TrialScreen))]
    pages = [run[-1] for run in runs[:-1:2]]
    assert len(pages) == len({(row["phase"], row["block"]) for row in rows_of(trial_file("data"))})
    assert all("G" in page.text and "J" in page.text for page in pages)
    is_english = proceed.startswith("Press")
    assert {"fingers on the keys" in page.footer for page in pages} == {is_english}
    assert bool(display.pages("A new part")) == is_english


@pytest.mark.parametrize(
    ("second", "pages"),
    [
        ({"shown_as": 1}, 1),
        ({}, 3),
        ({"shown_as": 1, "keys": {"options": ["j", "g"]}}, 3),
    ],
)
def test_no_page_gives_away_a_hidden_change_of_task_or_the_change_back(second, pages):
    each = {"kind": "trials", "task": 1, "blocks": 1, "trials_per_block": 2}
    phases = [each | {"name": "a"}, each | {"name": "b", "task": 2} | second, each | {"name": "c"}]
    study = load_study({"extends": "menghi2021", "skip": [], "phases": phases})
    play(display := Examinee([]), study)
    assert len(display.pages("A new part")) == pages


def test_one_point_is_not_plural():
    study = load_study("curriculum")
    assert "1 point in all" in bonus_text(study, 1) and "11 points" in bonus_text(study, 11)


def test_a_phase_and_an_arm_override_timing_keys_and_wording():
    top = {"arms": {"fast": {"timing": {"response": 0.3}, "text": {"too_slow": "hurry"}}}}
    table = one_phase(top, blocks=1, trials_per_block=3)
    slow = {"name": "slow", "timing": {"response": "self-paced"}, "keys": {"options": ["j", "g"]}}
    table["phases"].append(table["phases"][0] | slow)
    display = SimulatedDisplay(rt=0.5)
    rows = play(display, load_study(table)).trials
    assert [(row.choice, row.deadline) for row in rows] == [(None, 0.3)] * 3 + [(2, None)] * 3
    assert [getattr(screen, "text", "") for screen, _ in display.shown].count("hurry") == 3


def test_a_slip_in_the_wording_of_a_skipped_phase_is_named():
    table = one_phase({"skip": ["spare"]})
    table["phases"].append(table["phases"][0] | {"name": "spare", "text": {"to_slow": "hurry"}})
    with pytest.raises(subspace.InputError, match=r"phases\.\w+\.text: to_slow .* mean too_slow"):
        load_study(table)


@pytest.mark.parametrize("name", ["curriculum", "weather", "eeg"])
@pytest.mark.slow
def test_a_crash_at_any_point_changes_no_trial_and_asks_nothing_twice(cli, name, monkeypatch):
    monkeypatch.setattr("os.fsync", lambda _: None)
    run = ("run", "--study", name, "--simulate", "similarity", "--set", "blocks.per_phase=1")
    cli(*run, "--data", "whole")
    design = ["order", "phase", "block", "u1", "u2", "outcome"]
    whole = pd.read_csv(trial_file("whole"))
    for entries in (3, 4, 15, 60):
        with crash_after(entries), pytest.raises(Crash):
            cli(*run, "--data", entries)
        cli("run", "--resume", "--participant", 1, "--data", entries, "--simulate", "similarity")
        resumed = pd.read_csv(trial_file(str(entries)))
        assert resumed[design][:10].equals(whole[design][:10])
        assert resumed["order"].tolist() == list(range(1, len(resumed) + 1))
        assert resumed["phase"].unique().tolist() == whole["phase"].unique().tolist()
        asked = [(r["phase"], r["question"]) for r in rows_of(answers_of(entries))]
        assert name != "weather" or len(asked) == len(set(asked)) == 7


def answers_of(data):
    return Path(str(data), "sub-001", "sub-001_questionnaire.csv")


def screens(enrolment):
    display = SimulatedDisplay()
    with enrolment.open() as writer:
        run_session(FrameStage(display), writer, resuming=isinstance(enrolment, ResumedSession))
        writer.finish()
    return [screen for screen, _ in display.shown]


def test_the_cross_goes_and_practice_shows_its_word_once():
    shown = screens(NewSession(Path("data"), load_study("quick", "skip=[]"), "pilot"))
    assert not any(screen.with_fixation for screen in shown if isinstance(screen, Stimulus))
    confirmed = [screen.of for screen in shown if isinstance(screen, Confirmation)]
    assert confirmed.count(None) == 6
    assert not any(isinstance(each, PracticeWord) for each in confirmed)
    assert any(getattr(screen, "picture", "") for screen in shown)


def test_a_released_session_and_its_folder_keep_their_own_screens():
    shutil.copytree(ROOT / "tests" / "stored" / "format-1" / "quick", "data")
    old = subspace.read_data("data").participants[0].session
    joining = NewSession(Path("data"), load_study("quick"), old.origin)
    assert "earlier release" in joining.notes()[-1]
    for enrolment in (ResumedSession(Path("data"), "002"), replace(joining, participant="9")):
        shown = screens(enrolment)
        assert all(screen.with_fixation for screen in shown if isinstance(screen, Stimulus))
        is_new = enrolment.participant == "9"  # The picture and the reminder are wording.
        assert any(getattr(screen, "picture", "") for screen in shown) == is_new
        assert any("G: " in getattr(screen, "text", "") for screen in shown) == is_new
        lists = [set(screen.options) for screen in shown if isinstance(screen, Choosing)]
        assert lists[-1] == set(old.study.questionnaire.strategies.values())
    assert rows_of(trial_file("data", "9"))[0].keys() == rows_of(trial_file("data"))[0].keys()
