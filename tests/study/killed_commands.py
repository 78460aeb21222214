"""The commands that write, killed at random moments and run again. The benchmark runs more."""

import os
import re
import shutil
import signal
import time
from collections import Counter
from pathlib import Path
from unittest.mock import patch

from experiment.session.enrolment import ResumedSession
from experiment.session.launch import run_simulated
from study import staging
from study.records.roster import read_roster
from tests.experiment.players import good_player, visit
from tests.figures import blank_figures
from tests.helpers import command, rows_of, snapshot, write_rows

FIT = ("fit", "--data", "lab", "--models", "chance", "--jobs", "1", "--out", "out")
COMMANDS = {
    "collect": ("collect", "booth", "--data", "lab"),
    "erase": ("withdraw", "001", "--data", "lab", "--erase"),
    "bids": ("export", "bids", "--data", "lab", "--out", "bids"),
    "excel": ("export", "excel", "--data", "lab", "--out", "out"),
    "coding": ("export", "coding", "--data", "lab", "--out", "sheet"),
    "fit": FIT,
    "report": ("report", "--data", "lab", "--no-fits", "--jobs", "1", "--out", "out"),
    "cohort": (
        "cohort",
        "--data",
        "more",
        "--study",
        "quick",
        "--model",
        "chance",
        "--participants",
        "2",
    ),
}
_MARK = b"the lab's own"


def _a_lab_with_work_to_redo():
    """Everything has been written once, edited by the lab, and then outdated by a withdrawal."""
    for _ in range(3):
        visit("booth", copy_to=Path("drive"))
    visit("booth", crash=20)
    for file in Path("booth").glob("*/*_questionnaire.csv"):
        if rows := rows_of(file):
            write_rows(file, [rows[0] | {"answer": f"I am {file.parent.name}"}, *rows[1:]])
    for name in ("collect", "bids", "excel", "coding", "fit", "report", "cohort"):
        assert command(*COMMANDS[name])[0] == 0
    assert command("withdraw", "002", "--data", "lab")[0] == 0
    run_simulated(ResumedSession(Path("booth"), "004"), good_player)
    visit("booth")
    shutil.copytree("lab/sub-001", "lab/.old/sub-001")
    for name in ("lab/sub-001/a", "lab/sub-004/a", "booth/sub-004/a", "out/a", "bids/sub-002/a"):
        Path(name).write_bytes(_MARK + name.encode())
    for name, separator in (("bids/participants.tsv", b"\t"), ("sheet/coding.csv", b",")):
        header, *rows = Path(name).read_bytes().splitlines()
        rows = [row + separator + _MARK * (b"002" not in row) for row in rows]
        Path(name).write_bytes(b"\n".join([header + separator + b"own", *rows, b""]))


def _state():
    """Without what may differ between two good runs: times, locks and caches."""
    return {
        path: content and re.sub(rb'"time": ".*"', b"", content)
        for path, content in snapshot(".").items()
        if not {"home", ".locks", ".roster.json"} & set(path.parts) and path.suffix != ".npz"
    }


def _marks():
    return sum(content.count(_MARK) for content in _state().values() if content)


def _run_in_child(arguments, seconds=None, how=None, at_the_moves=False):
    """Whether the signal ended it. The moves are brief, so half of the kills are aimed at them."""
    reached, reaching = os.pipe()
    if (child := os.fork()) == 0:
        move_all = staging._move_all
        staging._move_all = lambda *given: (os.write(reaching, b"!"), move_all(*given))
        try:
            os._exit(command(*arguments)[0])
        finally:
            os._exit(1)
    os.close(reaching)
    if how:
        if at_the_moves:
            os.read(reached, 1)
        time.sleep(seconds)
        os.kill(child, how)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    os.close(reached)
    assert status in ((0, -how, 128 + how) if how else (0,)), (arguments, status)
    return status != 0


def survive_killed_commands(folder, kills, rng):
    """Returns how many kills each command took."""
    work, start, taken = Path(folder, "work"), Path(folder, "start"), Counter()

    def reset():
        os.chdir(folder)
        shutil.rmtree(work)
        shutil.copytree(start, work)
        os.chdir(work)

    with (
        blank_figures(),
        patch.dict(os.environ, SUBSPACE_HOME=str(work / "home")),
    ):
        work.mkdir()
        os.chdir(work)
        _a_lab_with_work_to_redo()
        shutil.copytree(work, start)
        marks, whole = _marks(), {}
        for name, arguments in COMMANDS.items():
            began = time.perf_counter()
            _run_in_child(arguments)
            whole[name] = time.perf_counter() - began, _state()
            reset()
        while taken.total() < kills:
            name = min(COMMANDS, key=taken.__getitem__)
            (length, expected), aimed = whole[name], name != "erase" and rng.random() < 0.5
            moment = rng.uniform(0, 0.004 if aimed else length)
            how = rng.choice([signal.SIGKILL, signal.SIGTERM])
            if _run_in_child(COMMANDS[name], moment, how, aimed):
                taken[name] += 1
                _check_no_scratch(patience=0 if how == signal.SIGTERM else 1000)
                assert _marks() >= marks, f"{name} lost a user's bytes"
                _run_in_child(COMMANDS[name])
                if name == "cohort":
                    states = {place.state for place in read_roster(Path("more"))}
                    assert states <= {"complete", "excluded"}
                else:
                    found = _state()
                    differing = [p for p in found | expected if found.get(p) != expected.get(p)]
                    assert not differing, (name, differing)
            reset()
        os.chdir(folder)
    return taken


def _check_no_scratch(patience):
    while left := [r for r, _, _ in os.walk(".") if Path(r).name.startswith(staging.SCRATCH)]:
        assert (patience := patience - 1) >= 0, left
        time.sleep(0.01)
