"""What a new grating costs, and who is sorted rightly: python -m benchmarks.gratings [NAME …]

`window` and `browser` set gratings beside pies, and count late frames, so leave the computer idle.
`window` uses the screen if there is one, and otherwise Xvfb, where the processor does the drawing.
"""

import os
import sys
import tempfile
import time
from contextlib import chdir

import numpy as np
import pandas as pd

import subspace
from study.category.schedule import make_schedule
from study.category.screens import Stimulus
from study.scenes.screens import Fixation
from tests.experiment.booth import Booth
from tests.helpers import ROOT, rows_of, trial_file

FRAME_MS, TRIALS, PEOPLE = 1000 / 60, 80, 40


def window() -> None:
    """From asking for a trial's stimulus until the last of its pixels is drawn."""
    if sys.platform == "linux" and not os.environ.get("DISPLAY"):
        with tempfile.TemporaryDirectory() as folder, Booth(folder) as booth:
            booth.environment["PYTHONPATH"] = str(ROOT)
            booth.start("window", program=("-m", "benchmarks.gratings"))
            booth.session.wait()
            return print(booth.printed())
    from pyglet import gl

    from experiment.rig.monitor import load_profile
    from experiment.window.display import _open_window
    from experiment.window.painter import Painter

    lines = {"stimuli.shape": "line", "stimuli.length": [0.5, 3.5]}
    studies = {
        "pies": ("menghi2021", {}),
        "gratings": ("gratings", {}),
        "lines": ("gratings", lines),
    }
    own = _open_window(subspace.load_study("gratings"), load_profile("default"), windowed=True)
    for name, given in studies.items():
        study, spent = subspace.load_study(*given), []
        painter = Painter(own, study, "off")
        for trial in make_schedule(study, study.cells[0], "001")[:480]:
            which = trial.features if study.stimuli.is_drawn else trial.stimulus
            for screen in (Fixation(), Stimulus(which, trial.order)):
                began = np.array([time.process_time(), time.perf_counter()])
                for part in painter.parts(screen):
                    part.draw()
                gl.glFinish()
                took = 1000 * ([time.process_time(), time.perf_counter()] - began)
                own.flip()
            spent.append(took)
        processor, clock = np.transpose(spent)
        print(
            f"{name}: processor time, median {np.median(processor):.2f} ms and most "
            f"{processor.max():.2f} ms; by the clock, {(clock > FRAME_MS).sum()} of {len(clock)} "
            "took over a frame"
        )
    own.close()


def browser() -> None:
    from tests.online.served import Server
    from tests.online.visitor import Visitor, opened

    changes = [f"timing.{name}=0.1" for name in ("fixation", "confirmation", "feedback")]
    changes += ["blocks.per_phase=1", f"blocks.trials={TRIALS}"]
    making = """async () => {
        const { grating } = await import(document.querySelector("script[type=module]").src.replace(/[^/]*$/, "parts.js"));
        const part = { unit: "deg", size: 8, frequency: 2, contrast: 0.8, phase: 0, falloff: 0.28, gamma: 2.2, colour: "#808080" };
        const began = performance.now();
        for (let angle = 0; angle < 80; angle += 1) grating({ ...part, angle }, 42);
        return performance.now() - began;
    }"""  # noqa: E501
    for name in ("menghi2021", "gratings"):
        with (
            tempfile.TemporaryDirectory() as folder,
            chdir(folder),
            opened() as chromium,
            Server("data", name, "--pilot", changes=changes) as server,
            Visitor(chromium, f"{server.address}?participant=001") as visitor,
        ):
            visitor.play()
            dropped = [int(row["dropped_frames"]) for row in rows_of(trial_file("data"))[:TRIALS]]
            print(f"{name}: {sum(dropped)} frames dropped in {TRIALS} trials")
            if name == "gratings":
                print(f"Making 80 before a block: {visitor.page.evaluate(making):.0f} ms")


def sorting() -> None:
    """By the last block of 80, as the report classes people."""
    study = subspace.load_study("gratings", {"blocks.per_phase": 1})
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for model in ("bound-single", "bound-linear"):
            subspace.cohort("data", study, model, PEOPLE)
        one_core, people = subspace.Workers(1), subspace.read_data("data").participants
        fitted = subspace.fit("data", "out", "bounds", changes="yardstick=false", workers=one_core)
        best = fitted.bounds.query("best == 1").set_index("participant")["model"]
        rows = [(p.maps[1], p.session.source["model"], best[p.id]) for p in people]
    table = pd.DataFrame(rows, columns=["map", "used", "classed as"])
    print(pd.crosstab([table["map"], table["used"]], table["classed as"]))


if __name__ == "__main__":
    for benchmark in (window, browser, sorting):
        if benchmark.__name__ in (sys.argv[1:] or [benchmark.__name__]):
            benchmark()
