"""The real PsychoPy window under Xvfb, played with real key events."""

import json
import os
import random
import signal
import subprocess
import time
import tomllib
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest

from experiment.rig.check import keys_used
from study.design.loading import load_study
from tests.experiment.booth import HEIGHT, PIXELS_PER_DEGREE, PROFILE, WIDTH
from tests.helpers import rows_of, trial_file

PILOT = ("run", "--study", "quick", "--pilot", "--participant", "001", "--data", "data")
TYPED = '=2*3 and 4*5, he said "hi", ñ ß <b>p</b>'


def session_of(data="data"):
    return json.loads(Path(data, "sub-001", "sub-001_session.json").read_text(encoding="utf-8"))


def questionnaire(booth, by_mouse):
    booth.page()
    booth.xdotool("type", "--delay", 25, TYPED)
    booth.press("shift+Return", "c", "a", "f", "dead_acute", "e", "x", "BackSpace")
    booth.turn("Return")
    booth.page()
    if by_mouse:
        booth.xdotool("mousemove", WIDTH // 2, HEIGHT // 2 - 54, "click", 1)
    else:
        booth.press("Return", "2")  # Enter alone answers nothing.
    booth.turn("Return")
    booth.page()
    if by_mouse:
        booth.xdotool("mousemove", WIDTH // 2 + 150, HEIGHT // 2, "click", 1)
    else:
        booth.press("Up", "Up", "Up", *["Left"] * 5)
    booth.turn("Return")


@pytest.mark.usefixtures("figures_unsaved")
def test_a_whole_quick_session_then_its_fit_and_report(booth, cli):
    subprocess.run(["setxkbmap", "es"], env=booth.environment, check=True)  # has ñ, ß and accents
    booth.start(*PILOT)
    booth.open_pages()
    booth.until(booth.pies)
    red = (booth.look().astype(int) @ (1, -1, -1) > 150).nonzero()
    assert np.abs(red[1] - WIDTH / 2).max() == pytest.approx(1.5 * PIXELS_PER_DEGREE, abs=3.5)

    rng, keys, seen = random.Random(1), [], []
    for trial in range(100):
        if trial == 50:
            questionnaire(booth, by_mouse=False)
            booth.turn("space"), booth.turn("space")
        elif trial in (25, 75):
            booth.sit_out_break()
        pies = booth.until(booth.pies)
        sensible = "g" if abs(sum(pies[0]) - sum(pies[1])) < 2 else "j"
        keys.append(None if trial in (3, 49, 60) else rng.choice([sensible] * 4 + ["g", "j"]))
        seen.append(booth.answer(keys[-1]))
    questionnaire(booth, by_mouse=True)
    booth.turn("space")
    booth.page()
    booth.press("space")
    assert "is complete" in booth.ends_with(0)

    rows = rows_of(trial_file("data"))
    assert [row["choice"] for row in rows] == [{"g": "1", "j": "2", None: ""}[key] for key in keys]
    # Each pie fills from the top and away from the other, so the two are mirror images.
    assert seen == [[[n < int(row[u]) for n in range(6)] for u in ("u1", "u2")] for row in rows]
    assert all(
        (0 < float(row["rt"]) <= 2.5) if key else not row["rt"]
        for row, key in zip(rows, keys, strict=True)
    )
    answers = rows_of("data/sub-001/sub-001_questionnaire.csv")
    for description, tick, mark in (answers[:3], answers[3:]):
        assert description["answer"] == f"'{TYPED}\ncafé"
        assert tick["answer"] == tick["shown_order"].split()[1]
        assert mark["answer"] == "75"
    assert (session_of()["origin"], session_of()["rig"]["timed_by"]) == ("pilot", "clock")

    cli("fit", "--data", "data", "--out", "out", "--models", "sbl,chance")
    predictions = pd.read_csv("out/predictions.csv").groupby("model")["value"]
    assert predictions.std()["sbl"] > 0.02
    assert list(pd.read_csv("out/fits.csv")["n_trials"]) == [97, 97]
    cli("report", "--data", "data", "--results", "out", "--set", "chance_percentile=0")
    page = Path("out/report.html").read_text(encoding="utf-8")
    assert all(
        text in page for text in ("Pilot data", "nats a choice", "&lt;b&gt;p", "timed by the clock")
    )


def test_awkward_keys_equipment_a_kill_and_escape(booth):
    import pty

    port, device = pty.openpty()
    equipment = f'photodiode = "top-left"\nmarker_port = "{os.ttyname(device)}"\n'
    Path("rig.toml").write_text(PROFILE + equipment, encoding="utf-8")
    slow = ("--set", "timing.fixation=0.7", "--set", "timing.response=1.2", "--monitor", "rig.toml")
    booth.start(*PILOT, *slow)
    booth.open_pages()

    def patch():
        return booth.look()[(HEIGHT - 600) // 2 + 20, (WIDTH - 800) // 2 + 20, 1]

    booth.until(booth.is_fixation)
    assert patch() == 0
    booth.press("j")  # early
    booth.stimulus()
    assert patch() == 255
    booth.xdotool("keydown", "g")  # answers trial 1, and is held through trial 2
    booth.until(lambda: not booth.pies())
    booth.answer(None)
    booth.xdotool("keyup", "g", "key", "j")  # late
    booth.stimulus()
    booth.xdotool("keydown", "j", "sleep", 0.006, "keyup", "j")
    booth.until(lambda: not booth.pies())
    booth.stimulus()
    (server,) = psutil.Process(booth.session.pid).children()
    booth.kill()
    codes = [1, 2, 3, 4, 1, 2, 4, 1, 2, 3, 4, 1, 2]
    assert list(os.read(port, 100)) == [0, *(byte for code in codes for byte in (code, 0))]
    os.close(port), os.close(device)
    before = rows_of(trial_file("data"))
    assert [row["choice"] for row in before] == ["1", "", "2"]

    booth.start("run", "--resume", "--participant", "1", "--data", "data")
    booth.open_pages(1)
    with suppress(psutil.NoSuchProcess):
        assert server.status() == psutil.STATUS_ZOMBIE  # ended, if not yet reaped
    booth.stimulus()
    booth.press("Escape", "g")
    booth.page()
    booth.press("y")
    assert "--resume" in booth.ends_with(1)
    after = rows_of(trial_file("data"))
    assert (after[:3], [row["order"] for row in after[3:]]) == (before, ["4"])
    assert [stop["after_trial"] for stop in session_of()["interruptions"]] == [3, 4]


def test_the_ptb_keyboard_that_windows_and_macos_use(booth):
    Path("rig.toml").write_text(PROFILE + 'keyboard = "ptb"', encoding="utf-8")
    subprocess.run(["setxkbmap", "de"], env=booth.environment, check=True)  # Y is in Z's place.
    booth.start(*PILOT, "--monitor", "rig.toml", "--set", "timing.response=1")
    if os.geteuid() != 0:
        assert "ptb keyboard crashes" in booth.ends_with(2)
        return
    booth.open_pages()
    for key in "gjgj":
        booth.stimulus()
        booth.xdotool("keydown", key, "sleep", 0.006, "keyup", key)
        booth.until(lambda: not booth.pies())
    booth.stimulus()
    booth.xdotool("keydown", "g")  # answers this trial, and comes up during the next
    booth.until(lambda: not booth.pies())
    booth.stimulus()
    booth.xdotool("keyup", "g", "key", "Escape")
    booth.page()
    booth.press("y")
    booth.ends_with(1)
    rows = rows_of(trial_file("data"))
    assert [row["choice"] for row in rows] == ["1", "2", "1", "2", "1", ""]
    assert all(0 < float(row["rt"]) <= 1 for row in rows[:5])
    assert session_of()["rig"]["keyboard"] == "ptb"


@pytest.mark.parametrize("fault", ["Ctrl-C", "stopped answering"])
def test_ctrl_c_or_a_dead_keyboard_ends_the_session_with_its_trials(booth, fault):
    booth.start(*PILOT)
    booth.open_pages()
    booth.answer("g")
    booth.stimulus()
    session = psutil.Process(booth.session.pid)
    for process in (*session.children(), *[session] * (fault == "Ctrl-C")):
        process.send_signal(signal.SIGINT if fault == "Ctrl-C" else signal.SIGKILL)
    assert f"{fault}. 1 of 100 trials are safe" in booth.ends_with(1)


def test_the_rig_check_then_a_refused_and_an_overridden_real_session(booth):
    real = ("run", "--study", "quick", "--participant", "001", "--data", "data")
    booth.start(*real)
    assert "subspace check" in booth.ends_with(2)

    booth.start("check", "--screen", 1)
    assert "Screen 1 is not connected" in booth.ends_with(2)
    booth.start("check", "--screen", 0)
    for key in keys_used(load_study()):
        booth.until(lambda: (booth.look()[: HEIGHT * 3 // 4] > 230).any())
        booth.turn(key)
    booth.page()
    bar_px = int((booth.look()[round(HEIGHT * 0.62), 100:-100] > 230).all(axis=1).sum())
    booth.xdotool("type", f"{bar_px * 0.03:.2f}".replace(".", ","))  # pixels of 0.3 mm
    booth.turn("Return")
    booth.page()
    booth.xdotool("type", "57")
    booth.turn("Return")
    booth.page()
    booth.press("space")
    assert "vertical sync" in booth.ends_with(1)  # Xvfb has none
    saved = tomllib.loads(Path("home/monitors/default.toml").read_text(encoding="utf-8"))
    assert saved["width_cm"] == pytest.approx(WIDTH * 0.03, abs=0.15)
    assert (saved["width_px"], saved["distance_cm"], saved["checked"]) == (WIDTH, 57, "")

    Path("rig.toml").write_text(PROFILE + 'checked = "today"', encoding="utf-8")
    booth.start(*real, "--monitor", "rig.toml")
    assert "No steady refresh" in booth.ends_with(2)
    Path("second.toml").write_text(PROFILE + 'checked = "today"\nscreen = 1', encoding="utf-8")
    booth.start(*real, "--monitor", "second.toml")
    assert "has only screen 0" in booth.ends_with(2)
    assert not Path("data").exists()

    booth.start(*real, "--monitor", "rig.toml", "--override-rig", "a test")
    booth.turn("Escape")
    booth.page()
    booth.press("y")
    booth.ends_with(1)
    assert (session_of()["origin"], session_of()["rig"]["override"]) == ("real", "a test")


def test_with_no_arguments_a_dialog_starts_the_session(booth):
    booth.start("run")
    booth.page()
    booth.xdotool("search", "--name", "Subspace Lab", "windowfocus", "--sync")
    time.sleep(0.3)
    booth.xdotool("type", "P7")
    booth.press("Tab", "Down", "Down")
    booth.turn("Return")
    booth.until(Path("data/menghi2021-pilot/sub-P7/sub-P7_trials.csv").exists)
    assert json.loads(Path("home/dialog.json").read_text(encoding="utf-8"))["participant"] == ""


def test_a_monitor_center_profile_is_read(booth):
    script = """
from psychopy import monitors
from experiment.rig.monitor import load_profile
monitor = monitors.Monitor("Booth 2", width=41.5, distance=70)
monitor.setSizePix([1680, 1050])
monitor.save()
profile = load_profile("Booth 2")
print(profile.width_cm, profile.distance_cm, profile.width_px, bool(profile.checked))
"""
    booth.start(program=["-c", script])
    assert "41.5 70.0 1680 True" in booth.ends_with(0)
