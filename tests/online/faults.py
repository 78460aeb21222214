"""Random faults during sessions in a real browser, against a real server."""

import time
from collections import Counter
from contextlib import suppress
from random import Random

from playwright.sync_api import Error

from tests.online.in_the_lab import assert_as_in_the_lab
from tests.online.visitor import FINISHED, Visitor

KINDS = ("reload", "closed tab", "second tab", "offline", "lost answer", "killed", "full disk")
KINDS += ("hidden",)
_HIDE = """hidden => {
    Object.defineProperty(document, "hidden", {value: hidden, configurable: true});
    document.dispatchEvent(new Event("visibilitychange"));
}"""


def _lose_the_answer(route):
    with suppress(Error):  # The next fault may have stopped the server, or closed the tab.
        try:
            route.fetch()
        finally:
            route.abort()


class Unlucky(Visitor):
    """A fault that lasts goes on while they play, until they have had to wait or time is up."""

    def __init__(self, browser, server, id, kinds, seed, offline_seconds=1.0):
        super().__init__(browser, f"{server.address}?participant={id}")
        self.server, self.id, self.done = server, id, Counter()
        self._kinds, self._rng, self._offline = list(kinds), Random(seed), offline_seconds
        self._mend, self._mend_at, self._finished = None, 0, set()

    def play_through(self, rate):
        """`rate` is the chance of a fault at each screen, once there is a session to lose."""
        self.play(lambda seen: "keyboard, press" in seen.get("text", ""))
        deadline = time.monotonic() + 600
        while FINISHED not in (seen := self.look()).get("text", ""):
            assert time.monotonic() < deadline, (seen, self.done)
            self._check_not_shown_again(seen)
            if self._mend and time.monotonic() > self._mend_at:
                self._mend, mend = None, self._mend
                mend()
            chance = rate * (1 if "trial" in seen else 0.3)
            if self._kinds and not self._mend and seen["is_new"] and self._rng.random() < chance:
                self._fault(self._kinds.pop())
            else:
                self.act(seen)
        if self._mend:
            self._mend()
        assert_as_in_the_lab(self.server.data, self.id, self.keys)
        return self.done

    def _check_not_shown_again(self, seen):
        """Once a later trial has been on the screen, the session never goes back."""
        if order := seen.get("trial"):
            assert order >= max(self._finished, default=0), (seen, self.done)
            self._finished.add(order)

    def _fault(self, kind):
        self.done[kind] += 1
        page, server, seconds = self.page, self.server, self._rng.uniform(0.2, 1.5)
        match kind:
            case "reload":
                self.reload()
            case "closed tab":
                page.close()
                self.open()
            case "second tab":
                self.open()
                page.get_by_text("opened in another tab").wait_for()
                page.close()
            case "offline":
                self.context.set_offline(True)
                self._mend, seconds = lambda: self.context.set_offline(False), self._offline
                if self._rng.random() < 0.5:  # They give up, with trials that are yet to be sent.
                    self._mend = lambda: self._come_back(lambda: self.context.set_offline(False))
            case "lost answer":
                page.route("**/report", _lose_the_answer, times=2)
            case "killed":
                server.kill()
                self._mend = self._rng.choice([server.start, lambda: self._come_back(server.start)])
            case "full disk":
                server.full_disk.touch()
                self._mend = server.full_disk.unlink
            case "hidden":
                page.evaluate(_HIDE, True)
                page.evaluate(_HIDE, False)
        self._count = -1  # The screen that was up has yet to be answered.
        self._mend_at = time.monotonic() + seconds if self._mend else 0

    def _come_back(self, mend):
        self.page.close()
        mend()
        self.open()
