"""Whole sessions in real browsers, and what a participant meets on the way."""

import io
import json
import shutil
import socket
import subprocess
import time
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pytest
from PIL import Image

import subspace
from study.design.settings import CONFIG
from tests.conftest import need
from tests.helpers import rows_of, trial_file

pytest.importorskip("playwright")

from tests.online.faults import KINDS, Unlucky
from tests.online.in_the_lab import assert_as_in_the_lab
from tests.online.served import Server
from tests.online.short import KILLED_AT, SHORT, short_study
from tests.online.visitor import BRISK, Visitor

pytestmark = pytest.mark.slow
TINY = [*BRISK, "blocks.trials=3", "breaks.short=0", "breaks.long=0"]
COARSE = "{ const now = performance.now.bind(performance); "
COARSE += "performance.now = () => Math.floor(now() / 16.67) * 16.67; }"


def session_of(data, id):
    return json.loads(
        (Path(data) / f"sub-{id}" / f"sub-{id}_session.json").read_text(encoding="utf-8")
    )


def at_a_prompt(order):
    return lambda seen: seen.get("trial") == order and seen["keys"]


def test_every_shipped_study_is_played_or_needs_hardware():
    shipped = {file.stem for file in (CONFIG / "studies").glob("*.toml")}
    assert shipped - {*SHORT, *KILLED_AT} == {"eeg", "observed"}


# Those that are left out are played in test_forms.py, in Firefox as well, and in test_returning.py.
@pytest.mark.parametrize(
    "name", sorted({*SHORT} - {"weather", "curriculum", "two-days", *KILLED_AT})
)
@pytest.mark.usefixtures("figures_unsaved")
def test_a_session_gives_the_labs_trial_file_and_a_report(browser, name):
    misses = () if name == "klein4" else (2,)
    with (
        Server("data", short_study(name), "--pilot") as server,
        Visitor(browser, f"{server.address}?participant=P1", misses=misses) as visitor,
    ):
        visitor.play()
    rows = assert_as_in_the_lab("data", "P1", visitor.keys)
    assert misses == () or rows[1]["choice"] == ""
    assert {urlsplit(url).netloc for url in visitor.requests} == {urlsplit(server.address).netloc}
    if name in ("quick", "klein4"):
        Path("data/analysis.toml").write_text("chance_percentile = 0\n", encoding="utf-8")
        if name == "quick":
            assert len(subspace.fit("data", models="configural", out="out").fits)
        subspace.report("data", out="out")
        assert rows_of("out/timing.csv")[0]["browser"].startswith("Chrome ")


@pytest.mark.parametrize("name", ["quick", "klein4"])
def test_faults_lose_and_double_no_trial(browser, name):
    changes = [*TINY, "blocks.trials=10", "timing.response=60"] if name == "quick" else []
    study, kinds = (name, KINDS) if changes else (short_study(name), KINDS[3:6])
    with (
        Server("data", study, changes=changes) as server,
        Unlucky(browser, server, "U", kinds, seed=1) as visitor,
    ):
        assert set(visitor.play_through(rate=0.25)) == set(kinds)


def test_a_session_behind_nginx_under_a_prefix(browser, tmp_path):
    """With the manual's own lines for nginx."""
    need(nginx := shutil.which("nginx", path="/usr/sbin:/usr/bin"), "nginx")
    manual = (CONFIG.parent / "docs/how-to/server.md").read_text(encoding="utf-8")
    location = manual[manual.index("    location /weather/") :].partition("    }\n")[0] + "}"
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    changes = [*TINY, "online.completion_code=C0DE", "online.completion_url=http://127.0.0.1/done"]
    with Server("data", changes=changes) as server:
        folders = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        (tmp_path / "nginx.conf").write_text(
            "daemon off; master_process off; pid nginx.pid; events {} http { access_log off; "
            + "".join(f"{name}_temp_path {name}; " for name in folders)
            + f"server {{ listen 127.0.0.1:{port}; "
            + f"{location.replace('8000', str(server.port))} }} }}",
            encoding="utf-8",
        )
        command = [nginx, "-p", tmp_path, "-c", "nginx.conf", "-e", "nginx.log"]
        with subprocess.Popen(command) as proxy:
            try:
                while not (tmp_path / "nginx.pid").exists():
                    assert proxy.poll() is None
                    time.sleep(0.05)
                address = f"http://127.0.0.1:{port}/weather/?PROLIFIC_PID={'5f' * 12}&STUDY_ID=1"
                with Visitor(browser, address) as visitor:
                    visitor.page.route("**/done", lambda route: route.fulfill(body="Thanks"))
                    visitor.play()
                    assert "Your completion code is C0DE" in visitor.page.inner_text("body")
                    visitor.page.wait_for_url("**/done")
            finally:
                proxy.terminate()
    (folder,) = Path("data").glob("sub-*")
    assert_as_in_the_lab("data", folder.name[4:], visitor.keys)


def test_those_who_are_turned_away_or_decline_leave_nothing(browser):
    long_form = json.dumps(["\n\n".join(f"Point {n}. <b>Read</b> this." for n in range(30))])
    with Server("data", changes=[f"consent.pages={long_form}"]) as server:
        link = f"{server.address}?participant=1"
        with Visitor(browser, server.address) as visitor:
            visitor.play("link is not complete")
        with Visitor(browser, link, (900, 800), is_mobile=True, has_touch=True) as visitor:
            visitor.play("needs a computer")
            visitor.press("Space")
            assert "needs a computer" in visitor.look()["text"]
        with Visitor(browser, link, (600, 400)) as visitor:
            visitor.play("too little room")
            visitor.page.set_viewport_size({"width": 1366, "height": 768})
            assert "read on" in visitor.play("<b>Read</b>")["footer"]
            visitor.press("Space")
            assert "Point 1" in visitor.look()["text"]  # It has scrolled, and not gone on.
            visitor.play("Do you agree")
            visitor.press("n")
            visitor.play("Nothing has been stored")
            assert visitor.context.storage_state() == {"cookies": [], "origins": []}
    left = {file.name for file in Path("data").rglob("*") if file.is_file()}
    assert left == {"server.lock", "server.json"}


def test_in_a_pilot_space_passes_every_check(browser):
    with (
        Server("data", "quick", "--pilot") as server,
        Visitor(browser, f"{server.address}?participant=1", (400, 300), is_mobile=True) as visitor,
    ):
        visitor.play("keyboard, press")
    assert session_of("data", "1")["rig"]["sized_by_card"] is False


def test_pies_have_the_size_and_place_that_the_card_implies(browser):
    changes = [*TINY, "stimuli.diameter_deg=4", "stimuli.offset_deg=3", "timing.response=30"]
    with (
        Server("data", changes=changes) as server,
        Visitor(browser, f"{server.address}?participant=1", device_scale_factor=2) as visitor,
    ):
        visitor.play(at_a_prompt(1))
        pixels = np.asarray(Image.open(io.BytesIO(visitor.page.screenshot())).convert("RGB"))
        visitor.play(at_a_prompt(3))
    degree = 2 * 342 / 8.56 * 60 * np.tan(np.radians(1))
    rows, columns = np.nonzero((pixels != 0x50).any(axis=2))
    assert (columns.min(), columns.max()) == pytest.approx(1366 + degree * np.array([-5, 5]), abs=3)
    assert (rows.min(), rows.max()) == pytest.approx(768 + degree * np.array([-2, 2]), abs=3)
    red, first = (pixels == (0xE0, 0, 0)).all(axis=2), rows_of(trial_file("data", "1"))[0]
    slices = [half.sum() / (np.pi * (2 * degree) ** 2 / 6) for half in np.hsplit(red, 2)]
    assert slices == pytest.approx([int(first["u1"]), int(first["u2"])], rel=0.06)


@pytest.mark.usefixtures("no_figures")
def test_pauses_drafts_a_coarse_clock_and_a_second_browser(browser):
    typed = '=1+1 <img src=x onerror="alert(1)">\n日本語 😀'
    with Server("data", changes=[*TINY, "timing.response=30"]) as server:
        link = f"{server.address}?participant=1"
        with Visitor(browser, link) as visitor:
            visitor.context.add_init_script(COARSE)
            visitor.reload()
            visitor.play(at_a_prompt(2))
            visitor.page.evaluate("document.exitFullscreen()")
            visitor.play("paused")
            assert len(rows_of(trial_file("data", "1"))) <= 1
            visitor.play(at_a_prompt(4))
            visitor.press("p")
            visitor.play("paused")
            with Visitor(browser, link) as stranger:
                stranger.play("already been started")
            visitor.play("Describe how")
            visitor.page.locator("textarea").fill(typed)
            visitor.reload()
            visitor.play("Describe how")
            assert visitor.page.locator("textarea").input_value() == typed
            visitor.press("Enter")
            visitor.play("most like")
            visitor.play()
            visitor.reload()
            visitor.play()
    stops = [(x["after_trial"], x["reason"]) for x in session_of("data", "1")["interruptions"]]
    assert stops == [(1, "full screen was left"), (4, "paused"), (6, "the page was opened again")]
    assert subspace.read_data("data").participants[0].answers["answer"][0] == typed
    subspace.report("data", out="out")
    (timing,) = rows_of("out/timing.csv")
    assert (timing["focus_lost"], timing["reopened"]) == ("1", "1")
    assert "left the task during 1 of its trials" in timing["flags"]
    assert "rounded its times to 17 ms" in timing["flags"]
