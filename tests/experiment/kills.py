"""Simulated sessions killed at random moments, and resumed. The benchmark runs more of them."""

import os
import signal
import time
from pathlib import Path

from experiment.session.enrolment import NewSession, ResumedSession
from experiment.session.launch import run_simulated
from study.design.loading import load_study
from study.records.journal import recover
from study.records.schema import record_paths
from tests.experiment.players import good_player
from tests.helpers import rows_of

STUDY = load_study("quick", ["skip=[]"])
_PLAN = ("order", "task", "map", "block", "trial", "u1", "u2", "outcome", "choice")


def _visit(data):
    if record_paths(data, "001").folder.exists():
        run_simulated(ResumedSession(data, "001"), good_player)
    else:
        run_simulated(NewSession(data, STUDY, "simulated", "001"), good_player)


def _visit_until_killed(data, seconds):
    if (child := os.fork()) == 0:  # A new interpreter would spend most moments on imports.
        try:
            _visit(data)
            os._exit(0)
        finally:
            os._exit(1)
    time.sleep(seconds)
    os.kill(child, signal.SIGKILL)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, -signal.SIGKILL), "the resumed session failed"
    return status != 0


def survive_kills(folder, kills, rng):
    """Returns the trials that had been saved at each kill."""
    began = time.perf_counter()
    _visit(Path(folder, "whole"))
    length, whole = time.perf_counter() - began, record_paths(Path(folder, "whole"), "001")
    saved_at = []
    while len(saved_at) < kills:
        data = Path(folder, f"killed-{rng.getrandbits(40)}")
        paths, seen = record_paths(data, "001"), []
        for _ in range(3):
            killed = _visit_until_killed(data, rng.uniform(0, 0.7 * length))
            if paths.folder.exists():
                saved = recover(paths).trials
                assert saved[: len(seen)] == seen, "a saved trial was lost or changed"
                assert len(saved) >= len(rows_of(paths.trials)) - 1
                seen = saved
            saved_at += [len(seen)] * killed
            if paths.folder.exists() and not paths.journal.exists():
                break
        else:
            _visit(data)
        assert recover(paths).trials[: len(seen)] == seen
        ours, theirs = (
            [[row[c] for c in _PLAN] for row in rows_of(p.trials)] for p in (paths, whole)
        )
        assert ours == theirs
        asked = [[(r["phase"], r["question"]) for r in rows_of(p.answers)] for p in (paths, whole)]
        assert asked[0] == asked[1]
        assert sorted(paths.folder.iterdir()) == sorted(
            [paths.trials, paths.answers, paths.session]
        )
        assert not list(data.glob(".subspace-*"))
    return saved_at
