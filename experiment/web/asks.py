"""What a browser is handed: its welcome, then pages, countdowns, questions and blocks."""

import secrets
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from experiment.session.booklet import back_key, numbered
from experiment.session.forms import MAX_NUMBER_CHARACTERS
from experiment.web.artwork import Artwork
from experiment.web.messages import Played, Reply
from experiment.web.rehearsal import Node, is_a_way_through
from study.design.base import Study
from study.design.endings import Json, contact_line, endings_before_a_session
from study.design.wording import fill
from study.records.journal import Record
from study.scenes.screens import Choosing, Form, Message, Typing

_new_id = partial(secrets.token_hex, 8)


def page_json(page: Message, art: Artwork) -> Json:
    picture = page.picture and art.illustrations[page.picture]
    words = {"text": page.text, "footer": page.footer, "place": page.place}
    return words | {"picture": picture, "beforeTrials": page.before_trials}


def welcome(study: Study, art: Artwork, pilot: bool) -> Json:
    """What is needed before anything is stored: the consent form, and the checks' wording."""
    keys, online, proceed = study.keys, study.online, study.worded(study.text.proceed)
    messages = [Message(text, proceed) for text in study.consent.pages]
    question = Message(study.worded(study.consent.question))
    pause, onward = study.key_name(keys.pause), study.key_name(keys.proceed)
    wording = {name: fill(text, pause=pause, proceed=onward) for name, text in online.text}
    return {
        "pilot": pilot,
        "sessions": study.n_sessions,
        "consent": [page_json(page, art) for page in numbered([*messages, question], study)],
        "keys": {"proceed": keys.proceed, "yes": keys.yes, "no": keys.no, "back": back_key(study)},
        "text": wording | {"proceed": proceed},
        "endings": endings_before_a_session(study),
        "contact": contact_line(study),
        "colours": study.colours.model_dump(),
        "font": study.text.font,
        "platformIds": online.platform_ids,
        "distanceCm": online.distance_cm,
        "smallestWindow": online.smallest_window,
        "extentDeg": art.scenery.extent_deg,
        "leastDegreePx": art.scenery.least_degree_px,
    }


def question_id(record: Record) -> str:
    """Of the next question. It outlasts the server, so a typed answer is taken after a restart."""
    return f"question {len(record.answers)}.{len(record.session.demographics)}"


@dataclass
class Page:
    page: Message
    keys: list[str]
    id: str = field(default_factory=_new_id)

    def accepts(self, entry: Reply) -> bool:
        return entry.key in self.keys

    def as_json(self, art: Artwork) -> Json:
        return {"kind": "page", "page": page_json(self.page, art), "keys": self.keys}


@dataclass
class Countdown:
    page: Message
    until: float
    id: str = field(default_factory=_new_id)

    def accepts(self, entry: Reply) -> bool:
        return True

    def as_json(self, art: Artwork) -> Json:
        return {"kind": "countdown", "page": page_json(self.page, art), "until": self.until}


@dataclass
class Question:
    forms: Sequence[Form]  # of the whole questionnaire
    at: int
    reached: int  # the first that has no answer
    id: str  # the `question_id` of that one
    start: str  # names the questionnaire, for the browser's drafts

    def place_of(self, entry: Reply) -> int:
        return self.at if entry.item is None else entry.item

    def accepts(self, entry: Reply) -> bool:
        if not 0 <= self.place_of(entry) <= self.reached:
            return False
        form = self.forms[self.place_of(entry)]
        if isinstance(form, Typing):
            return not form.range or len(entry.typed) <= MAX_NUMBER_CHARACTERS
        most = len(form.options) - 1 if isinstance(form, Choosing) else 100
        return entry.number is None or 0 <= entry.number <= most

    def filled_in(self, entry: Reply) -> Form:
        form = self.forms[self.place_of(entry)]
        if isinstance(form, Typing):
            kept = (c for c in entry.typed if c == "\n" or unicodedata.category(c) != "Cc")
            return replace(form, typed="".join(kept))
        if isinstance(form, Choosing):
            return replace(form, chosen=entry.number)
        return replace(form, mark=entry.number)

    def as_json(self, art: Artwork) -> Json:
        shown = self.forms[self.at]
        form = {name: value for name, value in vars(shown).items() if name != "right"}
        form["kind"] = type(shown).__name__.lower()
        where = {"place": f"{self.start}/{self.at}", "item": self.at, "items": len(self.forms)}
        return {"kind": "question", "form": form} | where


@dataclass
class Block:
    trials: list[tuple[int, Node]]  # each one's order, and its first screen
    study: Study  # with the phase's overrides
    done: int = 0
    latest: float = 0  # the last onset that has been reported
    id: str = field(default_factory=_new_id)

    def accepts(self, entry: Played) -> bool:
        order, first = self.trials[self.done]
        return entry.order == order and is_a_way_through(first, entry.steps, self.latest)

    def as_json(self, art: Artwork) -> Json:
        keys, text = self.study.keys, self.study.text
        page = Message(text.paused, self.study.worded(text.proceed), before_trials=True)
        pausing = {"key": keys.pause, "page": page_json(page, art), "proceed": keys.proceed}
        own = {"kind": "block", "pause": pausing, "isClicked": self.study.is_clicked}
        return own | art.block(self.trials)


Ask = Page | Countdown | Question | Block
