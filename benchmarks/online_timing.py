"""Our screen durations and RTs beside those of jsPsych's stock keyboard plug-in, in Chromium.

    uv run python -m benchmarks.online_timing [TRIALS]

An onlooker in the page notes the frame in which each screen is drawn. The true RT runs from that
frame to the moment at which this script made the key go down. No monitor or keyboard is involved.
"""

import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
import pandas as pd

from experiment.web.jspsych import jspsych_script
from tests.helpers import rows_of, trial_file
from tests.online.served import Server
from tests.online.visitor import Visitor, opened

ONLOOKER = Path(__file__).with_suffix(".js")
PLANNED = {"0": 200, "2": 100, "3": 300}  # ms, by the screen's place in the trial
DURATIONS = ["timing.fixation=0.2", "timing.confirmation=0.1", "timing.feedback=0.3"]
STOCK = "@jspsych/plugin-html-keyboard-response@2.1.0"
TIMELINE = """([planned, count]) => {
    window.task = jsPsychModule.initJsPsych();
    const timeline = ["0", "1", "2", "3"].map((name) => ({
        type: jsPsychHtmlKeyboardResponse,
        stimulus: `<p data-screen="${name}">${name}</p>`,
        choices: name === "1" ? ["g"] : "NO_KEYS",
        trial_duration: planned[name] ?? 2500,
    }));
    task.run([{ timeline, repetitions: count }]);
}"""


def answer(page: Any, count: int, busy: bool) -> tuple[pd.DataFrame, np.ndarray]:
    """Each screen that was drawn, and the true RTs."""
    keyboard, rng, pressed = page.context.new_cdp_session(page), Random(0), []
    # The page's clock against ours, from the quickest of many askings.
    asked = [(time.time(), page.evaluate("performance.now()"), time.time()) for _ in range(10)]
    before, theirs, after = min(asked, key=lambda each: each[2] - each[0])
    if busy:
        page.evaluate("keepBusy()")
    prompts = "drawn.filter(({ name }) => name === '1').length"
    for number in range(count):
        page.evaluate(f"new Promise((go) => {prompts} > {number} ? go() : (due = go))")
        time.sleep(rng.uniform(0.15, 0.35))
        key = {"key": "g", "code": "KeyG", "timestamp": (now := time.time())}
        pressed.append(theirs + 1000 * (now - (before + after) / 2))
        for kind in ("keyDown", "keyUp"):
            keyboard.send("Input.dispatchKeyEvent", key | {"type": kind})
    time.sleep(1.5)
    drawn = pd.DataFrame(page.evaluate("drawn"))
    drawn = drawn[drawn["name"] != drawn["name"].shift()]
    return drawn, pressed - drawn.loc[drawn["name"] == "1", "time"].to_numpy()


def errors(drawn: pd.DataFrame, true: np.ndarray, recorded: list[float]) -> dict[str, float]:
    off = (-drawn["time"].diff(-1) - drawn["name"].map(PLANNED)).dropna().abs()
    rt = np.abs(recorded - true)
    return {
        "duration: mean error": off.mean(),
        "% a frame off": 100 * (off > 8).mean(),
        "RT: median error": np.median(rt),
        "95th percentile": np.percentile(rt, 95),
    }


def ours(browser: Any, folder: Path, count: int, busy: bool) -> dict[str, float]:
    with (
        Server(folder / f"data{busy}", changes=[f"blocks.trials={count}", *DURATIONS]) as server,
        Visitor(browser, f"{server.address}?participant=1") as visitor,
    ):
        visitor.context.add_init_script(path=ONLOOKER)
        visitor.reload()
        visitor.play(lambda seen: "trial" in seen)
        drawn, true = answer(visitor.page, count, busy)
    return errors(
        drawn, true, [1000 * float(r["rt"]) for r in rows_of(trial_file(server.data, "1"))]
    )


def stock(browser: Any, plugin: str, count: int, busy: bool) -> dict[str, float]:
    with browser.new_context() as context:
        context.add_init_script(path=ONLOOKER)
        page = context.new_page()
        page.route("**/*", lambda route: route.fulfill(body="<body>", content_type="text/html"))
        page.goto("http://127.0.0.1/")
        for script in (jspsych_script().decode(), plugin):
            page.add_script_tag(content=script)
        page.evaluate(TIMELINE, [PLANNED, count])
        drawn, true = answer(page, count, busy)
        recorded = page.evaluate("task.data.get().select('rt').values.filter((rt) => rt)")
    return errors(drawn, true, recorded)


if __name__ == "__main__":
    count, rows = int(sys.argv[1]) if sys.argv[1:] else 100, {}
    with tempfile.TemporaryDirectory() as scratch, opened() as browser:
        subprocess.run(["npm", "pack", "--silent", STOCK], cwd=scratch, check=True)
        with tarfile.open(next(Path(scratch).glob("*.tgz"))) as package:
            plugin = package.extractfile("package/dist/index.browser.min.js").read().decode()
        for busy, name in ((False, "idle"), (True, "busy")):
            rows[name, "ours"] = ours(browser, Path(scratch), count, busy)
            rows[name, "stock"] = stock(browser, plugin, count, busy)
    print(f"Absolute errors in ms, over {count} trials.")
    print(pd.DataFrame(rows).T.round(1).to_string())
