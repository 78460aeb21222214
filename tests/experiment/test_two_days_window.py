"""The shipped study of two days in the real window, with a kill on each."""

from pathlib import Path

from tests.helpers import rows_of, trial_file
from tests.online.in_the_lab import assert_as_in_the_lab
from tests.online.short import with_gap

WHO = ("--participant", "001", "--data", "data")


def test_a_kill_on_each_day_changes_no_trial(booth):
    study, keys = with_gap("own.toml", "0 minutes"), {}
    brief = ["blocks.per_phase=1", "timing.response=60", "timing.fixation=0.2", 'skip=["consent"]']

    def play(*orders):
        for order in orders:
            keys[order, 1] = "gj"[order % 3 % 2]
            booth.answer(keys[order, 1])

    new = ["--study", study, "--pilot", *(word for each in brief for word in ("--set", each))]
    for before, flags, pages in ((0, new, 2), (6, ["--session", 2], 2)):
        booth.start("run", *WHO, *flags)
        booth.open_pages(pages)
        play(before + 1)
        booth.stimulus()
        booth.kill()
        booth.start("run", *WHO, "--resume")
        booth.open_pages(1)
        play(before + 2, before + 3)
        for _ in range(2 if before else 1):
            booth.turn("space")
        play(before + 4, before + 5, before + 6)
        if before:
            booth.turn("space")  # the debrief
        booth.page()
        booth.press("space")
        assert ("is complete" if before else "has finished session 1") in booth.ends_with(0)
    assert [row["session"] for row in rows_of(trial_file("data"))] == ["1"] * 6 + ["2"] * 6
    assert_as_in_the_lab(Path("data"), "001", keys)
