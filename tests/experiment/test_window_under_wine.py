"""A real window on Windows Python, played from Linux. `.ci/windows` sets this up."""

import json
import os
from pathlib import Path

import pytest

from tests.experiment.booth import PROFILE
from tests.helpers import ROOT, rows_of, trial_file

PYTHON = os.environ.get("SUBSPACE_WINDOWS_PYTHON")


@pytest.mark.skipif(not PYTHON, reason="run .ci/windows")
def test_a_session_takes_keys_stops_and_resumes(booth):
    Path("rig.toml").write_text(PROFILE, encoding="utf-8")
    booth.environment |= {"PYTHONPATH": f"Z:{ROOT}"}
    where = "run", "--participant", "001", "--data", "data", "--monitor", "rig.toml"
    # PsychoPy names the first as on a British keyboard, and scanners send the second with Shift.
    new = "--study", "quick", "--pilot", "--set", """keys.options=["'", "%"]"""
    one, two, seen = "apostrophe", "percent", []
    for how, pages, keys in ((new, 2, [one, two, two, one]), (["--resume"], 1, [two, one])):
        booth.watch("mirror")
        booth.start(*where, *how, program=["-m", "tests.experiment.mirrored"], python=PYTHON)
        booth.page()
        booth.xdotool("mousemove", 500, 400, "click", 1)  # No window manager gives it the focus.
        for key in (one, two, *["space"] * pages):
            booth.turn(key)
        seen += [booth.answer(key) for key in keys]
        booth.stimulus()
        booth.press("Escape")
        booth.page()
        booth.press("y")
        booth.ends_with(1)

    rows = [row for row in rows_of(trial_file("data")) if row["choice"]]
    assert [row["choice"] for row in rows] == [*"122121"]
    assert seen == [[[n < int(row[u]) for n in range(6)] for u in ("u1", "u2")] for row in rows]
    session = json.loads(Path("data/sub-001/sub-001_session.json").read_text("utf-8"))
    assert "Windows" in str(session["versions"]) and len(session["interruptions"]) == 2
