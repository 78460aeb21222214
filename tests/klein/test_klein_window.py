"""A Klein session in the real window under Xvfb, played with real keys."""

import json
import time
from pathlib import Path

import numpy as np

from analysis.klein import simulating
from study.design.loading import load_study
from study.klein.schedule import planned_questions
from tests.experiment.booth import HEIGHT, WIDTH
from tests.helpers import rows_of, trial_file

CHANGES = [
    'skip=["consent", "demographics"]',
    *(f"timing.{screen}=0.05" for screen in ("fixation", "feedback", "confirmation")),
]
WINDOW = 600  # pixels high, in the middle of the screen


def shapes_at(booth, y):
    """The pixels in the shapes' colour, in a strip at this share of the height above the middle."""
    middle = round(HEIGHT / 2 - y * WINDOW)
    strip = booth.look()[middle - 31 : middle + 31].astype(int)
    return (np.abs(strip - (0xF0, 0xC0, 0x40)) < 12).all(axis=2)


def has_shape(booth):
    return shapes_at(booth, 0.1).any() or shapes_at(booth, -0.15).any()


def saved():
    return rows_of(trial_file("data"))


def press_until(booth, key, done):
    """A key that comes before its screen is ignored, so it is pressed again."""

    for _ in range(60):
        booth.press(key)
        deadline = time.monotonic() + 0.5
        while time.monotonic() < deadline:
            if done():
                return
            time.sleep(0.01)
    raise AssertionError(f"{key} did nothing: {booth.printed()}")


def test_a_whole_session_killed_and_resumed_ends_in_a_report(booth, cli, monkeypatch):
    sets = [part for change in CHANGES for part in ("--set", change)]
    booth.start("run", "--study", "klein4", "--pilot", "--data", "data", *sets)
    correct, responses = [], []
    for question in planned_questions(load_study("klein4", CHANGES), "001", correct):
        if question.order == 13:
            booth.kill()
            assert len(saved()) == 12
            booth.start("run", "--resume", "--participant", "001", "--data", "data")
        if question.order in (1, 13):
            for key in "1234":
                booth.turn(key)
        if question.trial == 1 or question.order == 13 or question[2:5] == (5, 2, 3):
            time.sleep(0.15)
            press_until(booth, "space", lambda: has_shape(booth))
        else:
            time.sleep(0.12)
        booth.until(lambda: has_shape(booth))
        place = (question.options.index(question.answer) + (question.order == 2)) % 4
        if question.asked == "operator":
            columns = shapes_at(booth, -0.15).any(axis=0)
            assert columns[: WIDTH // 2].any() and columns[WIDTH // 2 :].any()
        press_until(booth, str(place + 1), lambda n=question.order: len(saved()) == n)
        responses.append(question.options[place])
        correct.append(int(question.order != 2))
    press_until(booth, "space", lambda: booth.session.poll() is not None)
    assert "is complete: 60 trials" in booth.ends_with(0)

    assert [row["response"] for row in saved()] == responses
    session = json.loads(Path("data/sub-001/sub-001_session.json").read_text(encoding="utf-8"))
    assert [stop["after_trial"] for stop in session["interruptions"]] == [12]
    monkeypatch.setattr(simulating, "QUICK_RUNS", 1)
    cli("report", "--data", "data", "--out", "out", "--jobs", 1)
    page = Path("out/report.html").read_text(encoding="utf-8")
    assert "Pilot data" in page and "ended without warning" in page
    assert "timed by the clock" in page and "The task ran in PsychoPy" in page
    (person,) = rows_of("out/participants.csv")
    assert (person["errors_instance1"], person["trials_to_criterion_instance1"]) == ("1", "16")
