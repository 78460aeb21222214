"""A scanner's triggers, and onsets that count from its first stored volume."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import subspace
from experiment.session.enrolment import ResumedSession
from experiment.session.flow import run_session
from experiment.session.frames import FrameStage
from experiment.session.stage import Press
from study.category.screens import Stimulus
from study.design.loading import load_study
from study.records.journal import recover
from study.records.schema import record_paths
from study.scenes.screens import Message
from tests.experiment.players import Crash, SimulatedDisplay, crash_after, play
from tests.study.test_follow_ups import one_phase
from tests.subspace.test_export import validator_errors

TR, DUMMIES = 0.83, 3
PATHS = record_paths(Path("data"), "001")


def scanned(**scanner):
    top = {"scanner": {"dummy_volumes": DUMMIES} | scanner, "breaks": {"short": 9, "long": 9}}
    return load_study(one_phase(top, scanner=True, blocks=2, trials_per_block=4))


class Suite(SimulatedDisplay):
    """Its scanner starts at each waiting page, unless it is running, and stops at each break."""

    def __init__(self, lost=(), strays=(), stops=True, running=False):
        super().__init__()
        self.lost, self.strays, self.stops = lost, strays, stops
        self.starts, self.sent, self.stimuli = [], [], []  # the last as (scan, onset)
        self.next = None
        if running:
            self._start(0.2)

    def _start(self, time):
        self.starts.append(time)
        self.next = 0
        self._coming += [Press("t", time + volumes * TR) for volumes in self.strays]

    def flip(self, screen):
        is_new, now = self.shown and self.shown[-1][0] != screen, super().flip(screen)
        if is_new and isinstance(screen, Stimulus):
            self.stimuli.append((self.starts[-1], now))
        if isinstance(screen, Message):
            if "keep still" in screen.text and self.next is None:
                self._start(now + 1.234)
            elif "can go on in" in screen.footer and self.stops:
                self.next = None
        while self.next is not None and (time := self.starts[-1] + self.next * TR) <= now:
            if self.next not in self.lost:
                self._coming.append(Press("t", time))
                self.sent.append(time)
            self.next += 1
        return now

    def true_onsets(self, discarded):
        return [onset - start - discarded * TR for start, onset in self.stimuli]


def exported(data="data", **settings):
    notes = subspace.export("bids", data, "bids", **settings).notes
    files = sorted(Path("bids").glob("sub-001/**/*events.tsv"))
    events = pd.concat(pd.read_csv(file, sep="\t") for file in files)
    return events.query("trial_type == 'stimulus'")["onset"].tolist(), " ".join(notes)


@pytest.mark.parametrize(
    ("suite", "note"),
    [
        ({}, ""),
        ({"lost": [1, 9]}, "run 1 of 001 began 4 volumes into a scan, not 3"),
        ({"lost": [3]}, "began 4 volumes"),
        ({"strays": [1.5]}, "began 2 volumes"),
        ({"stops": False}, "The trials of run 2 of 001 began"),
    ],
)
def test_onsets_count_from_the_first_stored_volume(suite, note):
    play(suite := Suite(**suite), scanned(discarded_volumes=0))
    for discarded in (None, 2, DUMMIES):
        onsets, notes = exported(discarded_volumes=discarded)
        assert onsets == pytest.approx(suite.true_onsets(discarded or 0), abs=1e-5)
        assert note in notes if note else "scan" not in notes


def test_a_run_that_a_stray_key_began_has_no_events():
    play(Suite(strays=[-0.5]), scanned(dummy_volumes=0))
    notes = " ".join(subspace.export("bids", "data", "bids").notes)
    assert "No events were written for run 1 of 001: the key that began it" in notes
    assert not [*Path("bids").rglob("*events.tsv")]


@pytest.mark.parametrize("running", [False, True])
def test_a_kill_keeps_the_triggers_of_every_trial_that_it_keeps(running):
    with crash_after(4), pytest.raises(Crash):
        play(before := Suite(), scanned(discarded_volumes=DUMMIES))
    kept = recover(PATHS)
    assert len(kept.trials) == 2 and kept.session.triggers[-1] > kept.trials[-1].stimulus_onset - TR
    assert (
        np.ptp(np.subtract(kept.session.triggers, before.sent[: len(kept.session.triggers)])) < 1e-5
    )
    with ResumedSession(Path("data"), "001").open() as writer:
        run_session(FrameStage(after := Suite(running=running)), writer, resuming=True)
        writer.finish()
    assert len([*PATHS.folder.iterdir()]) == 3  # Nothing was taken for an edit.
    assert len(recover(PATHS).session.triggers) - len(kept.session.triggers) >= len(after.sent) - 1
    onsets, notes = exported()
    expected = before.true_onsets(DUMMIES)[:2] + after.true_onsets(DUMMIES)[2 * running :]
    assert onsets == pytest.approx(expected, abs=1e-5)
    assert ("run 2 of 001: the scanner was already running" in notes) == running


def test_a_session_with_one_trigger_a_run_needs_the_lab_to_say_the_rest(cli):
    play(suite := Suite(), scanned())
    stored = json.loads(PATHS.session.read_bytes())
    del stored["triggers"], stored["listening"], stored["study"]["scanner"]["discarded_volumes"]
    PATHS.session.write_text(json.dumps(stored), encoding="utf-8")
    export = ("export", "bids", "--data", "data", "--out", "bids")
    assert f"add --discarded-volumes {DUMMIES}" in cli(*export, status=2)
    assert "Add --repetition-time" in cli(*export, "--discarded-volumes", 0, status=2)
    assert "in seconds" in cli(*export, "--repetition-time", 830, status=2)
    assert not Path("bids").exists()
    cli("export", "excel", "--data", "data")
    for discarded, seconds in ((DUMMIES, None), (0, TR)):
        onsets, _ = exported(discarded_volumes=discarded, repetition_time=seconds)
        assert onsets == pytest.approx(suite.true_onsets(discarded), abs=1e-5)


@pytest.mark.slow
def test_each_days_runs_get_regressors_from_their_own_first_volume(cli):
    def day(name):
        return {"kind": "trials", "name": name, "task": 1, "blocks": 2, "scanner": True}

    gap = {"kind": "gap", "name": "night", "at_least": "1 hour", "at_most": "2 hours"}
    scanner = {"dummy_volumes": DUMMIES, "discarded_volumes": 1}
    study = load_study(one_phase({"phases": [day("one"), gap, day("two")], "scanner": scanner}))
    subspace.cohort("data", study, "similarity", 1)
    cli("fit", "--data", "data", "--models", "similarity", "--jobs", 1)
    onsets, _ = exported(model="similarity")
    names = [file.name for file in sorted(Path("bids").glob("sub-001/**/*events.tsv"))]
    assert [(name[12], name[-12]) for name in names] == [*zip("1122", "1212", strict=True)]
    trials = pd.read_csv(PATHS.trials)
    # A simulated scanner sends a trigger every 2 s.
    assert onsets == pytest.approx([*trials["stimulus_onset"] - trials["trigger_onset"] + 2 * 2])
    predicted = pd.read_csv("results/data/predictions.csv")
    assert onsets == pytest.approx([*predicted["onset_stimulus"]])
    events = pd.concat(pd.read_csv(f, sep="\t") for f in sorted(Path("bids").rglob("*events.tsv")))
    assert [*events["entropy"].dropna()] == pytest.approx([*predicted["entropy"]])
    assert validator_errors("bids") == []
