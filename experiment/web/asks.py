"""What a browser is handed: a page, a countdown, a question, or a block of trials."""

import secrets
import unicodedata
from dataclasses import dataclass, field, replace
from typing import Any

from experiment.session.forms import MAX_NUMBER_CHARACTERS
from experiment.session.screens import Choosing, Form, Message, Typing
from experiment.web.artwork import Artwork, Json
from experiment.web.messages import Played, Reply
from experiment.web.rehearsal import Node, is_a_way_through
from study.records.journal import Record


def page_json(page: Message, art: Artwork) -> Json:
    picture = page.picture and art.illustrations[page.picture]
    return {"text": page.text, "footer": page.footer, "place": page.place, "picture": picture}


def question_id(record: Record) -> str:
    """Of the next question. It outlasts the server, so a typed answer is taken after a restart."""
    return f"question {len(record.answers)}.{len(record.session.demographics)}"


@dataclass
class Ask:
    id: str = field(default_factory=lambda: secrets.token_hex(8), init=False)

    def accepts(self, entry: Any) -> bool:
        raise NotImplementedError

    def as_json(self, art: Artwork) -> Json:
        raise NotImplementedError


@dataclass
class Page(Ask):
    page: Message
    keys: list[str]

    def accepts(self, entry: Reply) -> bool:
        return entry.key in self.keys

    def as_json(self, art: Artwork) -> Json:
        return {"kind": "page", "page": page_json(self.page, art), "keys": self.keys}


@dataclass
class Countdown(Ask):
    page: Message
    until: float

    def accepts(self, entry: Reply) -> bool:
        return True

    def as_json(self, art: Artwork) -> Json:
        return {"kind": "countdown", "page": page_json(self.page, art), "until": self.until}


@dataclass
class Question(Ask):
    form: Form
    place: str  # its `question_id`

    def accepts(self, entry: Reply) -> bool:
        if isinstance(self.form, Typing):
            return not self.form.range or len(entry.typed) <= MAX_NUMBER_CHARACTERS
        most = len(self.form.options) - 1 if isinstance(self.form, Choosing) else 100
        return entry.number is None or 0 <= entry.number <= most

    def __post_init__(self) -> None:
        if not self.form.refused:
            self.id = self.place

    def filled_in(self, entry: Reply) -> Form:
        if isinstance(self.form, Typing):
            kept = (c for c in entry.typed if c == "\n" or unicodedata.category(c) != "Cc")
            return replace(self.form, typed="".join(kept))
        if isinstance(self.form, Choosing):
            return replace(self.form, chosen=entry.number)
        return replace(self.form, mark=entry.number)

    def as_json(self, art: Artwork) -> Json:
        form = {name: value for name, value in vars(self.form).items() if name != "right"}
        form["kind"] = type(self.form).__name__.lower()
        return {"kind": "question", "form": form, "place": self.place}


@dataclass
class Block(Ask):
    trials: list[tuple[int, Node]]  # each one's order, and its first screen
    pause_key: str
    paused: Message
    proceed: str
    done: int = 0
    latest: float = 0  # the last onset that has been reported

    def accepts(self, entry: Played) -> bool:
        order, first = self.trials[self.done]
        return entry.order == order and is_a_way_through(first, entry.steps, self.latest)

    def as_json(self, art: Artwork) -> Json:
        pausing = {"key": self.pause_key, "page": page_json(self.paused, art)}
        pausing["proceed"] = self.proceed
        return {"kind": "block", "pause": pausing} | art.block(self.trials)
