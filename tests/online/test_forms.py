"""Outside the trials, the study is an ordinary web form."""

import json
import os
import re
import shutil
import subprocess
from itertools import count
from pathlib import Path
from random import Random

import pytest

import subspace
from study.design.settings import CONFIG
from tests.conftest import need
from tests.helpers import ROOT, rows_of

pytest.importorskip("playwright")

from tests.online.in_the_lab import assert_as_in_the_lab
from tests.online.served import Server
from tests.online.short import SHORT, short_study
from tests.online.test_in_a_browser import TINY, at_a_prompt, session_of
from tests.online.visitor import FINISHED, MouseUser, TabUser, Visitor

pytestmark = pytest.mark.slow
MODULES = ROOT / "node_modules"
PICTURES = os.environ.get("SUBSPACE_AUDIT_PICTURES")  # a folder, for one of each audited page
PASSING = "task starts in|Waiting for|You won|^$"  # pages that a design cannot foretell
EVERY_KIND = """
online.contact = "lab@example.org"
online.completion_code = "C0DE"
skip = []
tasks = [{ name = "weather", options = ["sun", "rain"] }]
map_orders = [["Add1"]]
practice.trials = 3
points = { correct = 1, worth = 0.5 }
timing = { fixation = 0.02, confirmation = 0.02, feedback = 0.02, response = 30 }
blocks = { per_phase = 2, trials = 2 }
breaks = { short = 1 }
phases = [
    { kind = "survey", name = "all" },
    { kind = "instructions", name = "how", task = 1, pages = ["One", {example=true, text="Two"}] },
    { kind = "practice", name = "practice", task = 1 },
    { kind = "trials", name = "weather", task = 1 },
    { kind = "survey", name = "last" },
    { kind = "bonus", name = "bonus" },
    { kind = "debrief", name = "debrief" },
]
[surveys.all]
likert = { kind = "likert", text = "likert", options = ["not at all", "a little", "fairly"] }
slider = { kind = "slider", text = "slider", ends = ["tense", "calm"] }
number = { kind = "number", text = "number", range = [0, 100] }
choice = { kind = "choice", text = "choice", options = ["a","b","c","d","e","f","g","h","i"] }
text = { kind = "text", text = "text" }
[surveys.last]
remarks = { kind = "text", text = "remarks" }
"""
# Once a question is up: what it shows as chosen, and where its controls and buttons are.
QUESTION = """async () => {
    document.querySelector("dialog button")?.click();
    const all = (selector) => [...document.querySelectorAll(selector)];
    while (!all(".sheet :is(input, textarea)").length || all("dialog").length) {
        await new Promise((wake) => setTimeout(wake, 10));
    }
    const middles = (selector) => all(selector).map((each) => each.getBoundingClientRect())
        .map((box) => [box.x + box.width / 2, box.y + box.height / 2].map(Math.round));
    const fields = all(".sheet :is(input, textarea)");
    let shown = fields[0].matches(".unmarked") ? null : fields[0].value;
    if (fields.length > 1) {
        const names = fields.length === 3 ? "123" : "abcdefghi";
        shown = names[fields.findIndex((each) => each.checked)] ?? null;
    }
    const controls = middles(".sheet :is(label, input:not([type=radio]), textarea)");
    const buttons = middles(".column button");
    return { name: all(".text")[0].textContent, shown, controls, buttons };
}"""


def every_kind():
    return short_study("quick", EVERY_KIND)


def answers_of(id):
    (file,) = Path(f"data/sub-{id}").glob("*questionnaire.csv")
    return [(row["question"].partition(".")[2], row["answer"]) for row in rows_of(file)]


def click(visitor, name):
    visitor.page.get_by_role("button", name=name, exact=True).click()


def wait_at(visitor, words):
    """Without doing anything."""
    visitor.page.locator(".sheet .text", has_text=words).wait_for()


@pytest.fixture(params=["chromium", "firefox"])
def either(request, serving, browsers):
    need(shutil.which(request.param.replace("firefox", "firefox-esr")), request.param.title())
    return browsers(request.param)


def shortened(name):
    if name == "weather":
        return short_study(name, SHORT[name].replace("2\ntrials = 3", "1\ntrials = 7"))
    whole = (CONFIG / "studies" / f"{name}.toml").read_text(encoding="utf-8")
    phases = re.sub(r"(?m)^blocks = \d", "blocks = 1", whole[whole.index("[[phases]]") :])
    return short_study(name, SHORT[name] + re.sub(r"per_block = \d+", "per_block = 3", phases))


@pytest.mark.parametrize("name", ["weather", "curriculum"])
def test_by_mouse_alone_and_by_keyboard_alone(either, name):
    study, changes = shortened(name), ["timing.response=30"]
    wording = subspace.design(study, None, changes, write=False).section.blocks[-1].shown
    previewed = [*wording["Wording"][~wording["Where"].str.contains("booth")]]
    with Server("data", study, "--condition", 1, changes=changes) as server:
        for id, user in (("M", MouseUser), ("K", TabUser)):
            with user(either, f"{server.address}?participant={id}") as visitor:
                last = visitor.play()
            assert_as_in_the_lab("data", id, visitor.keys)
            rig = session_of("data", id)["rig"]
            assert rig["sized_by_card"] and rig["browser"][:5].lower() in either.browser_type.name
            # Someone whose hand is on the mouse is given time to find the keys.
            assert id == "K" or any("task starts in" in text for text in visitor.texts)
            texts = [text for text in (*visitor.texts, FINISHED) if not re.search(PASSING, text)]
            places = [[n for n, own in enumerate(previewed) if text in own] for text in texts]
            assert all(places) and [min(each) for each in places][:2] == [0, 1]
            if name == "curriculum":
                assert sum("A new part" in text for text in visitor.texts) == 2
                assert "a bonus of £" in last["text"]
    if name == "weather":
        assert [answer for _, answer in answers_of("K")] == [
            *("1", "49", "1", "49", "squares", "42", "42")
        ]
        by_mouse = dict(answers_of("M"))
        assert (by_mouse["tired"], by_mouse["best"], by_mouse["sun"]) == ("4", "triangles", "")
        assert 23 <= int(by_mouse["calm"]) <= 26


def _at_random(visitor, rng, page):
    """Going on and going back are common enough for every question to be met several times."""
    kind, keys = rng.random(), "Tab Tab Shift+Tab Space Backspace up down left right 1 2 3 7"
    if page["name"] == "end":
        visitor.page.mouse.click(*page["buttons"][1])
    elif kind < 0.2:
        x, y = rng.choice(page["controls"])
        visitor.page.mouse.click(x + rng.randint(-40, 40), y)
    elif kind < 0.4:
        visitor.page.mouse.click(*rng.choice(page["buttons"]))
    elif page["name"] == "number" and len(page["shown"]) > 2 and kind < 0.8:
        visitor.page.get_by_role("textbox").fill("")
    else:
        visitor.press("Enter" if kind > 0.9 else rng.choice(keys.split()))


def test_what_is_stored_is_what_was_shown_as_chosen(either):
    names = ["likert", "slider", "number", "choice", "text", "end"]
    last = "surveys.all.end={kind='slider', text='end', ends=['a', 'b']}"
    rng, left, expected, changed = Random(either.browser_type.name), {}, {}, 0
    with (
        Server("data", every_kind(), changes=[last]) as server,
        Visitor(either, f"{server.address}?participant=1") as visitor,
    ):
        visitor.play("likert")
        page = visitor.page.evaluate(QUESTION)
        for step in count():
            if step > 100 and len(expected) == 5 and changed > 2:
                break
            assert step < 600
            _at_random(visitor, rng, page)
            before, page = page, visitor.page.evaluate(QUESTION)
            name, shown = before["name"], before["shown"]
            if page["name"] == name:
                continue
            left[name], is_back = shown, page["name"] in names[: names.index(name)]
            if name == "number" and (shown := shown.strip()):
                shown = str(int(shown)) if shown.isdigit() and int(shown) <= 100 else None
            if not is_back or (name in expected and shown is not None):
                changed += expected.get(name, shown) != shown
                expected[name] = shown
            assert answers_of(1) == [*expected.items()]
            assert page["shown"] == left.get(page["name"], page["shown"])


def test_a_slip_can_be_mended_even_across_a_restart(browser):
    with (
        Server("data", every_kind()) as server,
        Visitor(browser, f"{server.address}?participant=1") as visitor,
    ):
        page = visitor.page
        visitor.play(lambda seen: seen.get("text") == "slider")
        box = page.get_by_role("slider", name="slider").bounding_box()
        page.mouse.move(box["x"] + box["width"] / 2, box["y"] + 10)
        page.mouse.down()
        page.mouse.move(box["x"] + box["width"] + 60, box["y"] + 150, steps=3)
        page.mouse.up()
        visitor.press("Enter")
        page.get_by_role("textbox", name="number").fill("70.5")
        visitor.press("Enter")
        page.get_by_text("Type a whole number from 0 to 100").wait_for()
        for name in ("slider", "likert"):
            click(visitor, "Back")
            wait_at(visitor, name)
        server.restart()
        page.get_by_role("radio", name="fairly", exact=True).check()
        click(visitor, "Next")
        wait_at(visitor, "slider")
        assert answers_of(1) == [("likert", "3"), ("slider", "100")]
        visitor.play("remarks")
        assert page.get_by_role("progressbar").evaluate("bar => bar.value") < 1
        # Safari's Enter that confirms a word, and then one Enter too many.
        page.get_by_role("textbox").fill("日本")
        page.get_by_role("textbox").dispatch_event("keydown", {"key": "Enter", "keyCode": 229})
        page.get_by_role("textbox").fill("")
        visitor.press("Enter")
        page.get_by_text("and it is blank").wait_for()
        page.get_by_role("textbox").fill("日本語")
        visitor.press("Enter")
        wait_at(visitor, "You won")
        assert session_of("data", "1")["status"] == "complete"
        assert answers_of(1)[-1] == ("remarks", "日本語")
        page.close()
        visitor.open()
        visitor.page.get_by_text("Your completion code is C0DE").wait_for()
        visitor.play("This study asks")
        visitor.play()
    assert len([*Path("data/sub-1").iterdir()]) == 3


def test_a_reload_keeps_the_page_the_practice_trial_and_the_size(browser):
    degree = "document.documentElement.style.getPropertyValue('--deg')"
    with (
        Server("data", every_kind()) as server,
        Visitor(browser, f"{server.address}?participant=1") as visitor,
    ):
        visitor.play("Do you agree")
        visitor.reload()
        wait_at(visitor, "Do you agree")
        visitor.play("Two")
        size = visitor.page.evaluate(degree)
        visitor.reload()
        visitor.texts.clear()
        visitor.play("Two")
        assert [text[:29] for text in visitor.texts] == ["The study runs in full screen"]
        assert visitor.page.evaluate(degree) == size
        visitor.play(lambda seen: seen.get("keys"))
        with visitor.page.expect_response("**/report"):
            visitor.press("g")
        visitor.reload()
        visitor.play(at_a_prompt(1))
    assert len(subspace.read_data("data").participants[0].session.practice) == 3


def test_stopping_from_a_paused_block_by_keyboard(browser):
    with Server(
        "data", changes=[*TINY, "timing.response=30", "online.contact=lab@example.org"]
    ) as server:
        for id, keep in (("kept", True), ("erased", False)):
            with TabUser(browser, f"{server.address}?participant={id}") as visitor:
                visitor.play(lambda seen: "fingers" in seen.get("footer", ""))
                assert "P pauses it" in visitor.page.inner_text("body")
                visitor.play(at_a_prompt(1))
                visitor.press("p")
                visitor.play("paused")
                visitor.tab_to(".top button")
                visitor.press("Enter")
                assert "lab@example.org" in visitor.page.get_by_role("dialog").inner_text()
                visitor.tab_to("dialog button:last-child")
                visitor.press("Enter")  # They have yet to say what becomes of their data.
                visitor.tab_to("dialog input")
                visitor.press("Space" if keep else "down")
                visitor.tab_to("dialog button:last-child")
                visitor.press("Space")
                for _ in range(2):
                    wait_at(visitor, "are kept" if keep else "have been erased")
                    visitor.reload()
    assert {file.parent.name for file in Path("data").rglob("*.csv")} == {"sub-kept"}


SAFARI = "Mozilla/5.0 (Macintosh) AppleWebKit/605.1.15 Version/17.0 Safari/605.1.15"


def test_a_zoomed_laptop_and_an_unlikely_card(browser):
    laptop = {"screen": {"width": 1366, "height": 768}, "user_agent": SAFARI}
    degree = "parseFloat(document.documentElement.style.getPropertyValue('--deg'))"
    with (
        Server("data", changes=[*TINY, "stimuli.diameter_deg=4", "stimuli.offset_deg=3"]) as server,
        Visitor(browser, f"{server.address}?participant=1", (910, 420), **laptop) as visitor,
    ):
        page = visitor.page
        # A new viewport would otherwise be the screen's size too.
        visitor.context.add_init_script("Object.defineProperty(screen, 'width', {value: 1366})")
        visitor.reload()
        visitor.play("runs in full screen")
        page.set_viewport_size({"width": 910, "height": 512})
        visitor.play("Hold a bank card")
        visitor.press("right")
        click(visitor, "Next")
        wait_at(visitor, "which is unusual")
        click(visitor, "Back")
        page.get_by_role("slider").fill("860")
        for name, words in (("Next", "unusual"), ("Next", "zoom out"), ("Back", "bank card")):
            click(visitor, name)
            wait_at(visitor, words)
        page.get_by_role("slider").fill("228")
        visitor.play("keyboard, press")
        assert page.evaluate(degree) == pytest.approx(228 / 8.56 * 60 * 0.017455)
        page.evaluate("document.exitFullscreen()")
        page.evaluate("void Object.defineProperty(window, 'outerWidth', {value: 1366})")
        page.set_viewport_size({"width": 1366, "height": 768})  # as when Safari is zoomed out
        page.evaluate("dispatchEvent(new Event('resize'))")
        assert page.evaluate(degree) == pytest.approx(342 / 8.56 * 60 * 0.017455, rel=0.01)


def test_an_old_browser_is_turned_away_and_a_last_slash_is_added(browser):
    need((MODULES / "acorn").exists(), "npm install")
    start = ROOT / "experiment" / "web" / "static" / "start.js"
    subprocess.run(["node", MODULES / "acorn/bin/acorn", "--ecma5", "--silent", start], check=True)
    way = "online.endings.wrong_device={code='OLD', url='https://example.org/?id={id}'}"
    with Server("data", changes=[way]) as server, browser.new_context() as context:
        context.add_init_script("delete AbortSignal.timeout")
        page = context.new_page()

        def proxy(route):
            address = re.sub("/weather/?", "/", route.request.url)
            route.fulfill(response=route.fetch(url=address))

        page.route(re.compile("/weather"), proxy)
        page.goto(f"{server.address}weather?participant=7")
        page.get_by_text("this browser is too old").wait_for()
        assert page.url == f"{server.address}weather/?participant=7"
        assert "code is OLD" in page.inner_text("body")
        assert page.get_by_role("link").get_attribute("href") == "https://example.org/?id=7"


WITHIN_REACH = """[...document.querySelectorAll(".text, .plain, button")].every((each) => {
    const { top, left, right } = each.getBoundingClientRect();
    return top + (each.closest(".body")?.scrollTop ?? 0) >= 0 && left >= 0 && right <= innerWidth;
})"""


class Audited(Visitor):
    """Each new page is checked by axe-core, and for room, before it is answered."""

    def audit(self, name):
        page = self.page
        if not page.evaluate("'axe' in window"):
            page.evaluate((MODULES / "axe-core" / "axe.min.js").read_text(encoding="utf-8"))
        faults = page.evaluate("axe.run().then(({violations}) => violations)")
        grave = [fault for fault in faults if fault["impact"] in ("serious", "critical")]
        assert not grave, (name, json.dumps(grave)[:2000])
        assert page.evaluate(WITHIN_REACH), name
        if PICTURES:
            number = len([*Path(PICTURES).iterdir()])
            page.screenshot(path=f"{PICTURES}/{number:03}-{self.size[0]}.png")

    def _answer(self, seen):
        self.audit(seen["text"])
        super()._answer(seen)


@pytest.mark.parametrize("zoom", [1, 1.5] if PICTURES else [1.5])
def test_axe_finds_no_serious_fault_on_any_page(browser, zoom):
    need((MODULES / "axe-core").exists(), "npm install")
    size, scale = (round(1366 / zoom), round(768 / zoom)), {"device_scale_factor": zoom}
    form = json.dumps(["\n\n".join(f"Point {n} of a long form." for n in range(14))])
    changes = [f"consent.pages={form}", "online.endings.declined.url=https://example.org/"]
    with Server("data", every_kind(), changes=changes) as server:
        link = f"{server.address}?participant=1"
        with Audited(browser, link, size, **scale) as visitor:
            page, answer = visitor.page, {"warn": False, "again": 0.5}
            page.route("**/here", lambda route: route.fulfill(json=answer))
            visitor.play("bank card")
            for width, words in ((None, "card first"), ("152", "unusual")):
                if width:
                    page.get_by_role("slider").fill(width)
                click(visitor, "Next")
                page.get_by_text(words).wait_for()
                visitor.audit(words)
            click(visitor, "Back")
            page.get_by_role("slider").fill(str(round(342 / zoom)))
            visitor.play("likert")
            visitor.press("Enter")
            page.locator(".refused").wait_for()
            visitor.press("Tab")
            visitor.audit("refused")
            page.get_by_text("fairly").click()
            assert not page.locator(".refused").count()
            visitor.audit("chosen")
            click(visitor, "Stop the study")
            visitor.audit("stop")
            visitor.press("Escape")
            answer.update(warn=True)
            page.get_by_text("Are you still there").wait_for()
            answer.update(warn=False, again=60)
            visitor.audit("still there")
            click(visitor, "Go on with the study")
            visitor.play("First, some practice")
            click(visitor, "Next")
            wait_at(visitor, "task starts in")
            visitor.audit("starting")
            visitor.play(at_a_prompt(1))
            visitor.press("p")
            visitor.play("remarks")
            visitor.context.set_offline(True)
            visitor.play("Waiting for")
            visitor.audit("waiting")
            visitor.context.set_offline(False)
            visitor.play()
            visitor.audit(FINISHED)
        others = (
            (link, size, "already been started"),
            (server.address, size, "not complete"),
            (f"{link}2", (700, 400), "too little room"),
        )
        for address, room, words in others:
            with Audited(browser, address, room, **scale) as visitor:
                visitor.play(words)
                visitor.audit(words)
        with Audited(browser, f"{link}3", size, **scale) as visitor:
            click(visitor, "Stop the study")
            visitor.audit("stop early")
            click(visitor, "Stop now")
            visitor.play("Nothing has been stored")
            visitor.audit("declined")
            visitor.context.add_init_script("delete AbortSignal.timeout")
            visitor.reload()
            visitor.page.get_by_text("too old").wait_for()
            visitor.audit("old")
