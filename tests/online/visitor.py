"""A participant in a real browser, who goes by what is on the screen and presses real keys."""

import os
import re
import shutil
import time
from contextlib import contextmanager
from pathlib import Path
from random import Random

from playwright.sync_api import sync_playwright

WATCH = Path(__file__).with_name("watch.js")
FINISHED = "all your answers are saved"
BRISK = ["timing.fixation=0.02", "timing.confirmation=0.02", "timing.feedback=0.02"]
_KEYS = {"left": "ArrowLeft", "right": "ArrowRight", "up": "ArrowUp", "down": "ArrowDown"}
_KEYS["+"] = "NumpadAdd"
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


def launched(playwright, name="chromium"):
    if name == "chromium":
        return playwright.chromium.launch(executable_path=shutil.which(name), args=_QUIET)
    # Debian's own Firefox, which Playwright drives through WebDriver BiDi.
    program = shutil.which("firefox-esr")
    return playwright.firefox.launch(channel="moz-firefox", executable_path=program)


@contextmanager
def opened():
    with sync_playwright() as playwright, launched(playwright) as browser:
        yield browser


class Visitor:
    """SUBSPACE_SCREENSHOTS names a folder for a picture of each different screen."""

    def __init__(self, browser, address, size=(1366, 768), misses=(), **options):
        viewport = {"width": size[0], "height": size[1]}
        self.context = browser.new_context(viewport=viewport, **options)
        self.context.add_init_script(path=WATCH)
        self.address, self.misses, self.size = address, misses, size
        self.keys = {}  # by trial and screen
        self.requests, self.problems, self.texts = [], [], []
        self.typed = "I counted."
        self._shots = set()
        self.context.on("request", lambda request: self.requests.append(request.url))
        self.open()

    def open(self):
        self.page, self._count, self._sheet = self.context.new_page(), -1, None
        self.page.on("pageerror", lambda error: self.problems.append(str(error)))
        self.page.goto(self.address)

    def reload(self):
        self._count = -1
        self.page.reload()

    def look(self, patience=0.3):
        seen = self.page.evaluate("([n, ms]) => screenAfter(n, ms)", [self._count, 1000 * patience])
        is_new, self._count = seen["count"] != self._count, seen["count"]
        if is_new and (folder := os.environ.get("SUBSPACE_SCREENSHOTS")):
            self._photograph(Path(folder), seen)
        assert not self.problems, self.problems
        return seen | {"is_new": is_new}

    def _photograph(self, folder, seen):
        kind = seen.get("text") or f"screen {seen.get('screen')} {''.join(seen.get('keys', ''))}"
        name = re.sub(r"\W+", "-", kind)[:40] + "-practice" * (seen.get("trial") == 0)
        if name not in self._shots and ("text" in seen or "trial" in seen):
            self._shots.add(name)
            who = self.address.rpartition("=")[2]
            self.page.screenshot(path=folder / f"{who}-{len(self._shots):02}-{name}.png")

    def play(self, until=FINISHED, patience=240):
        """Goes on until a page has these words, or a function is true of the screen."""
        deadline = time.monotonic() + patience
        while time.monotonic() < deadline:
            seen = self.look()
            if until(seen) if callable(until) else until in seen.get("text", ""):
                self._count = -1
                return seen
            self.act(seen)
        raise AssertionError(f"Stuck at {seen}")

    def act(self, seen):
        if seen.get("keys") and seen["is_new"]:
            if seen["trial"] not in self.misses:
                # Not by the trial alone, so that a trial which is stored from its wrong go shows.
                key = Random(f"{seen['trial']} {seen['count']}").choice(seen["keys"])
                self.keys[seen["trial"], seen["screen"]] = key
                self.press(key)
        elif "sheet" in seen and (seen["sheet"], seen["footer"]) != self._sheet:
            self._sheet = seen["sheet"], seen["footer"]
            self.texts.append(seen["text"])
            self._answer(seen)
        elif "read on" in seen.get("footer", ""):
            self.press("Space")

    def _answer(self, seen):
        text, footer, field = seen["text"], seen["footer"], seen["field"]
        if field == "card":
            self.press("Space") if footer else self.page.locator("input").fill("342")
        elif field:
            if field == "textarea":
                self.page.locator("textarea").fill(self.typed)
            elif field == "text":
                self.page.locator("input").fill(re.search(r"\d+", footer)[0])
            else:
                self.press("2" if field == "radio" else "right")
            if os.environ.get("SUBSPACE_SCREENSHOTS"):
                self._photograph(Path(os.environ["SUBSPACE_SCREENSHOTS"]), {"text": f"a {text}"})
            self.press("Enter")
        elif asked := re.search(r"keyboard, press (?:the |[\w ]+ \( )?(\w+|\S)", text):
            self.press(asked[1].lower())
        elif "Do you agree" in text:
            self.press("y")
        elif "space bar" in footer:
            self.press("Space")

    def press(self, key):
        if not key.startswith("click"):
            return self.page.keyboard.press(_KEYS.get(key, key))
        box = self.page.locator(f"[data-key={key}]").bounding_box()
        self.page.mouse.click(box["x"] + box["width"] / 2, 5)  # beside the buttons
        self.page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.context.close()


class MouseUser(Visitor):
    """Keys are pressed only in trials and their check. Typed answers are left blank."""

    def _answer(self, seen):
        page, field = self.page, seen["field"]
        if "keyboard, press" in seen["text"]:
            return super()._answer(seen)
        if field == "radio":
            page.get_by_role("radio").last.click()
        elif field == "range" or (field == "card" and not seen["footer"]):
            box = page.get_by_role("slider").bounding_box()
            page.mouse.click(box["x"] + box["width"] / 4, box["y"] + box["height"] / 2)
            if field == "card":
                return None
        for name in {"Next", "I agree"} & {*seen["buttons"]}:
            page.get_by_role("button", name=name).click()


class TabUser(Visitor):
    """With no mouse, and none of the study's own shortcuts: Tab, Space, Enter and the arrows."""

    def tab_to(self, selector):
        for _ in range(12):
            if self.page.evaluate("(wanted) => document.activeElement.matches(wanted)", selector):
                style = "getComputedStyle(document.activeElement).outlineStyle"
                assert self.page.evaluate(style) != "none"
                return
            self.press("Tab")
        raise AssertionError(f"Tab never reaches {selector}")

    def _answer(self, seen):
        field = seen["field"]
        if not seen["buttons"]:
            return super()._answer(seen)
        if field:
            self.tab_to("input, textarea")
        if field == "card" and not seen["footer"]:
            for _ in range(3):
                self.press("PageUp")
            return None
        if field in ("radio", "range"):
            self.press("Space" if field == "radio" else "left")
        elif field in ("text", "textarea"):
            self.page.keyboard.type("42")
        self.tab_to(".column button")
        self.press("Enter")
