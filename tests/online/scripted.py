"""A participant with no browser, who sends what a browser would."""

import secrets
from random import Random

BROWSER = {
    "browser": "Chrome 140",
    "system": "Linux",
    "screen_px": [1366, 768],
    "window_px": [1366, 768],
    "refresh_hz": 60,
    "px_per_cm": 40,
    "sized_by_card": True,
    "full_screen": True,
}


def enrolment(id, token=None, on_platform=False):
    token = token or secrets.token_hex(32)
    return {
        "token": token,
        "id": id,
        "on_platform": on_platform,
        "agreed": True,
        "browser": BROWSER,
    }


def played(answer, ask, index, time, pick):
    """A trial's entry, and the time at which it ends. `pick` chooses among keys, or gives None."""
    trial, steps = ask["trials"][index], []
    node = ask["nodes"][trial["first"]]
    while True:
        key = node["onKey"] and pick(ask, trial["order"], node)
        lasts = min(0.7, (node["seconds"] or 2) / 2) if key else node["seconds"]
        steps.append({"onset": time} | ({"key": key, "pressed": time + lasts} if key else {}))
        time += lasts
        if (following := node["onKey"][key] if key else node["onTime"]) is None:
            entry = {"kind": "trial", "to": answer["id"], "index": index, "order": trial["order"]}
            return entry | {"steps": steps, "dropped_frames": 0, "pauses": []}, time
        node = ask["nodes"][following]


def reply(answer, ask, typed="an answer"):
    entry = {"kind": "reply", "to": answer["id"]}
    if ask["kind"] == "page":
        return entry | {"key": ask["keys"][0]}
    if ask["kind"] == "countdown":
        return entry | {"time": ask["until"]}
    if ask["form"]["kind"] != "typing":
        return entry | {"number": 1}
    return entry | {"typed": str(ask["form"]["range"][0]) if ask["form"]["range"] else typed}


def at_random(ask, order, node):
    return Random(order).choice([*node["onKey"]])


def rightly(ask, order, node):
    """By reading ahead to the feedback, so that nobody is left out for guessing."""

    def praises(number):
        own = ask["nodes"][number]
        words = [ask["parts"][part].get("text") for part in ask["scenes"][own["scene"]]]
        return "correct" in words or (own["onTime"] is not None and praises(own["onTime"]))

    right = (key for key, number in node["onKey"].items() if praises(number))
    return next(right, None) or at_random(ask, order, node)


class Scripted:
    """`send(path, message)` returns a status and an answer."""

    def __init__(self, send, id, on_platform=False, pick=rightly, typed="an answer", **link):
        self.send, self.enrolment = send, enrolment(id, on_platform=on_platform) | link
        self.pick, self.typed, self.tab, self.answer = pick, typed, 1, {}
        self.keys = {}  # of the last playing of each trial, by its order

    def knock(self):
        """As `enrol`, but before consent."""
        link = {k: x for k, x in self.enrolment.items() if k not in ("token", "agreed", "browser")}
        return self.send("/knock", link)[1].get("reason")

    def here(self, state="visible"):
        return self.send("/here", {"token": self.enrolment["token"], "state": state})[1]

    def stop(self, keep):
        return self.report({"kind": "stop", "keep": keep})[1]["end"]

    def enrol(self):
        """The reason for a refusal, if there is one."""
        return self.send("/enrol", self.enrolment)[1].get("reason")

    def report(self, *entries, **more):
        message = {"token": self.enrolment["token"], "tab": self.tab, "entries": entries} | more
        status, answer = self.send("/report", message)
        while status == 429:
            status, answer = self.send("/report", message)
        if status == 200:
            self.answer = answer
        return status, answer

    def coming(self):
        """The entries that would answer what was last asked."""
        answer, ask, entries = self.answer, self.answer["ask"], []
        if ask["kind"] != "block":
            return [reply(answer, ask, self.typed)]
        time = answer["clock"]
        for index in range(answer["done"], len(ask["trials"])):
            entry, time = played(answer, ask, index, time, self.pick)
            entries.append(entry)
        return entries

    def play(self, until=lambda ask: False):
        self.report()
        while "end" not in self.answer and not until(self.answer["ask"]):
            status, answer = self.report(*self.coming()[:40])
            assert status == 200 and not answer.get("refused"), answer
        return self

    def to_the_trials(self):
        return self.play(lambda ask: ask["kind"] == "block")
