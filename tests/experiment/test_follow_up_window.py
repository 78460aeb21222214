"""Follow-up studies in the real window, each with a kill and a resume."""

import os
import pickle
import re
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from study.records.schema import read_session, record_paths
from study.scenes.screens import Choosing, Marking, Message, Prompt, Rating, Typing
from tests.conftest import need
from tests.experiment.booth import HEIGHT, PROFILE, WIDTH
from tests.helpers import ROOT, rows_of, trial_file

ANNOUNCING = [ROOT / "tests" / "experiment" / "announcing.py"]
QUICK = "breaks.short=0", "timing.feedback=0.1", "timing.confirmation=0.05"
FRAME = 1 / 60


class Visitor:
    """Knows which screen is up, answers it with real keys, and keeps a picture of each kind."""

    def __init__(self, booth):
        self.booth, self.pressed, self.seen = booth, {}, {}

    def start(self, *arguments):
        Path("screen.pickle").unlink(missing_ok=True)
        self.booth.start(
            "run", "--participant", "001", "--data", "data", *arguments, program=ANNOUNCING
        )

    def play(self, until_trial=None):
        done, deadline = None, time.monotonic() + 240
        while self.booth.session.poll() is None:
            assert time.monotonic() < deadline, self.booth.printed()
            time.sleep(0.005)
            if not (file := Path("screen.pickle")).exists():
                continue
            number, screen = pickle.loads(file.read_bytes())
            if until_trial and getattr(screen, "order", 0) == until_trial:
                return self.booth.kill()
            if number != done:
                done = number
                self._look(screen)
                self.booth.press(*keys) if (keys := self._keys(screen)) else None
        self.booth.ends_with(0)

    def _look(self, screen):
        words = re.sub(r"[\W\d]+", " ", getattr(screen, "text", getattr(screen, "question", "")))
        self.seen.setdefault(f"{type(screen).__name__} {words[:30]}".strip(), self.booth.look())

    def _keys(self, screen):
        match screen:
            case Prompt():
                time.sleep(0.03)
                return [self.pressed.setdefault(screen.order, "gj"[screen.order % 3 == 0])]
            case Rating():
                return ["2"]
            case Message(text):
                time.sleep(0.03)
                checked = re.search(r"keyboard, press (\w)", text)
                return [checked[1].lower() if checked else "space"]
            case Choosing(chosen=None):
                return [str((screen.right or 0) + 1), "Return"]
            case Marking(mark=None):
                return ["Up", "Return"]
            case Typing(typed=""):
                return ["4", "2", "Return"]
        return []

    def keep_pictures(self, name):
        """For a person to look at."""
        for folder in filter(None, [os.environ.get("SUBSPACE_SCREENSHOTS")]):
            for number, pixels in enumerate(self.seen.values()):
                Image.fromarray(pixels).save(Path(folder, f"{name}-{number:02}.png"))


def with_a_kill(booth, study, changes, at, *flags):
    visitor = Visitor(booth)
    settings = [word for change in (*QUICK, *changes) for word in ("--set", change)]
    visitor.start("--study", study, "--pilot", *settings, *flags)
    visitor.play(until_trial=at)
    before = rows_of(trial_file("data"))
    visitor.start("--resume", *flags)
    visitor.play()
    visitor.keep_pictures(Path(study).stem)
    assert (len(before), rows_of(trial_file("data"))[: at - 1]) == (at - 1, before)
    trials = pd.read_csv(trial_file("data"))
    assert trials["order"].tolist() == list(range(1, len(trials) + 1))
    swapped = "keys2" in trials["condition"][0]
    meant = trials["order"].map(lambda order: 1 + ((visitor.pressed.get(order) == "j") != swapped))
    assert (trials["choice"] == meant)[trials["choice"].notna()].all()
    assert trials["choice"].notna().mean() > 0.9
    return visitor, trials


def test_the_curriculum(booth):
    text = (ROOT / "config" / "studies" / "curriculum.toml").read_text(encoding="utf-8")
    shorter = re.sub(r"trials_per_block = \d+", "trials_per_block = 3", text)
    Path("curriculum.toml").write_text(shorter, encoding="utf-8")
    changes = ["blocks.trials=6", "timing.fixation=0.05"]
    visitor, trials = with_a_kill(booth, "curriculum.toml", changes, 5)
    assert trials["confidence"].dropna().tolist() == [2] * 6
    assert [row["correct"] for row in rows_of("data/sub-001/sub-001_questionnaire.csv")] == [
        "1"
    ] * 2
    example = visitor.seen["Message You are going to forecast the"]
    assert (example.astype(int) @ (1, -1, -1) > 150).sum() > 500  # red slices
    assert "Message You won points in all which ea" in visitor.seen


def test_the_weather_task(booth):
    changes = ["blocks.per_phase=2", "blocks.trials=3", "timing.fixation=0.05"]
    cell = ("--condition", "weather-short-calm-keys2")
    visitor = Visitor(booth)
    visitor.start(
        "--study", "weather", "--pilot", *cell, *(f"--set={c}" for c in (*QUICK, *changes))
    )
    visitor.play(until_trial=9)
    visitor.start("--resume")
    visitor.play()
    visitor.keep_pictures("weather")
    trials = pd.read_csv(trial_file("data"))
    listed = pd.read_csv(ROOT / "config" / "studies" / "weather" / "test.csv")["stimulus"]
    assert trials["stimulus"][6:].tolist() == listed.tolist()
    assert trials["choice"].tolist() == [1 if order % 3 == 0 else 2 for order in range(1, 21)]
    answers = [row["answer"] for row in rows_of("data/sub-001/sub-001_questionnaire.csv")]
    assert answers == ["1", "60", "1", "60", "squares", "42", "42"]
    assert visitor.seen["Stimulus"][HEIGHT // 2].max() > 230  # A card is white.


INLET = """
import pylsl
inlet = pylsl.StreamInlet(pylsl.resolve_byprop("name", "booth", timeout=120)[0])
while True:
    (code,), stamp = inlet.pull_sample()
    print(code, stamp, flush=True)
"""
# Lab Streaming Layer would otherwise call out to the whole network.
LOOPBACK = """
[ports]
IPv6 = disable
[multicast]
ResolveScope = machine
ListenAddress = 127.0.0.1
AddressesOverride = {127.0.0.1}
[lab]
KnownPeers = {127.0.0.1}
"""


def implied_codes(trials):
    """From eeg.toml: tens for the task, and units for the screen and the result."""
    for row in trials.itertuples():
        answered, wrong = row.choice == row.choice, row.correct == 0
        yield row.order, 1, row.fixation_onset
        yield row.order, 10 * row.task, row.stimulus_onset
        if answered:
            yield row.order, 10 * row.task + 1 + wrong, row.confirmation_onset
        yield row.order, 10 * row.task + (3 + wrong if answered else 5), row.feedback_onset


def test_the_eeg_version_sends_the_codes_that_its_csv_implies(booth):
    import pty
    from importlib.util import find_spec

    need(find_spec("pylsl"), "pylsl (the lsl extra)")
    port, device = pty.openpty()
    equipment = f'marker_port = "{os.ttyname(device)}"\nmarker_stream = "booth"\n'
    Path("rig.toml").write_text(PROFILE + equipment, encoding="utf-8")
    Path("lsl.cfg").write_text(LOOPBACK, encoding="utf-8")
    booth.environment["LSLAPICFG"] = str(Path("lsl.cfg").absolute())
    arrived = []

    def listen():
        with suppress(OSError):  # The other end has closed.
            while True:
                arrived.append((os.read(port, 1)[0], time.monotonic()))

    (listener := threading.Thread(target=listen, daemon=True)).start()
    with Path("lsl.txt").open("w", encoding="utf-8") as heard:
        inlet = subprocess.Popen([sys.executable, "-c", INLET], stdout=heard, env=booth.environment)
    try:
        changes = ["blocks.per_phase=1", "blocks.trials=8", "timing.fixation=[0.1, 0.3]"]
        visitor, trials = with_a_kill(booth, "eeg", changes, 7, "--monitor", "rig.toml")
    finally:
        inlet.kill(), inlet.wait(), os.close(device), listener.join(5), os.close(port)
    assert visitor.seen["Stimulus"][HEIGHT // 2, WIDTH // 2].max() == 0  # The dot stays.
    implied = np.array(list(implied_codes(trials)))
    serial, streamed = np.array([each for each in arrived if each[0]]), np.loadtxt("lsl.txt")
    # The trial that was killed had sent its first two codes, and is played again.
    repeated = np.flatnonzero(implied[:, 0] == 7)[0] + np.arange(2)
    serial = np.delete(serial, repeated, axis=0)
    streamed = streamed[
        ~(
            (streamed[:, 1] > serial[repeated[0] - 1, 1] + 0.05)
            & (streamed[:, 1] < serial[repeated[0], 1] - 0.5)
        )
    ]
    assert serial[:, 0].tolist() == streamed[:, 0].tolist() == implied[:, 1].tolist()
    for part in (implied[:, 0] < 7, implied[:, 0] >= 7):
        assert np.ptp(streamed[part, 1] - implied[part, 2]) < FRAME
    # The stream's stamps are on the listener's clock. A busy computer can make the listener late.
    delays = serial[:, 1] - streamed[:, 1]
    assert 0 < np.median(delays) < FRAME
    print("Serial delays in ms:", np.percentile(1000 * delays, [50, 100]))


class Scanned(Visitor):
    """Its scanner sends = with each volume, from a waiting page to the next page of any kind."""

    def __init__(self, booth):
        super().__init__(booth)
        self.scans, self.stopped, self.thread = [], threading.Event(), None

    def _scan(self):
        self.scans.append(sent := [])
        start = time.monotonic()
        while not self.stopped.wait(start + 1.2 + len(sent) - time.monotonic()):
            self.booth.press("equal")
            sent.append(time.monotonic())

    def stop(self):
        if self.thread:
            self.stopped.set(), self.thread.join(), self.stopped.clear()

    def _keys(self, screen):
        if isinstance(screen, Message):
            self.stop()
            if "keep still" in screen.text:
                self.thread = threading.Thread(target=self._scan, daemon=True)
                return self.thread.start()
        return super()._keys(screen)


def test_a_scanner_that_sends_an_equals_sign(booth, cli):
    Path("mri.toml").write_text(
        'extends = "quick"\nscanner = { key = "=", dummy_volumes = 2, discarded_volumes = 0 }\n'
        'phases = [{ kind = "trials", name = "a", task = 1, blocks = 1, scanner = true,'
        ' trials_per_block = 6 }, { kind = "trials", name = "b", task = 2, blocks = 1,'
        " trials_per_block = 1 }]",
        encoding="utf-8",
    )
    visitor = Scanned(booth)
    visitor.start("--study", "mri.toml", "--pilot", "--set", "timing.feedback=0.3")
    visitor.play(until_trial=4)
    visitor.stop()
    visitor.start("--resume")
    visitor.play()
    trials = pd.read_csv(trial_file("data")).dropna(subset="run")
    assert trials["run"].tolist() == [1] * 3 + [2] * 3 and trials["choice"].notna().all()
    heard = np.array(read_session(record_paths(Path("data"), "001").session).triggers)
    before, after = heard[: -len(visitor.scans[1])], heard[-len(visitor.scans[1]) :]
    assert 4 <= len(before) <= len(visitor.scans[0])
    assert trials["trigger_onset"].unique().tolist() == [before[2], after[2]]
    cli("export", "bids", "--data", "data", "--out", "bids")
    runs = sorted(Path("bids").rglob("*scanner*events.tsv"))
    firsts = [pd.read_csv(file, sep="\t")["onset"][0] for file in runs]
    fixations = trials.groupby("run")["fixation_onset"].first()
    assert np.allclose(firsts, fixations - [before[0], after[0]], atol=1e-5)
