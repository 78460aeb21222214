"""Everything that a participant reads, with its {placeholders}."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Literal, NamedTuple, get_args

from pydantic import BaseModel, Field
from pydantic.fields import FieldInfo

from study.design.settings import Role, Settings

_PLACEHOLDER = re.compile(r"\{(\w+)\}")


def fill(text: str, **values: object) -> str:
    for name in ("points", "seconds"):
        if str(values.get(name)) in ("1", "-1"):
            text = re.sub(rf"(\{{{name}\}} {name[:-1]})s\b", r"\1", text)
    # Not str.format: a stray brace in a lab's wording must not stop a session.
    return _PLACEHOLDER.sub(lambda found: str(values.get(found[1], found[0])), text)


@dataclass(frozen=True)
class Wording:
    """Marks a setting as text that a participant reads, or as a list or table of such texts."""

    room: Literal["page", "caption", "question", "option", "footer", "place", "line end", "label"]
    placeholders: tuple[str, ...] = ()


class Passage(NamedTuple):
    key: str  # as an error names it
    text: str
    wording: Wording
    among: int  # how many texts its list has


def allowing(*names: str) -> Wording:
    """Marks a page, which may have these placeholders."""
    return Wording("page", names)


PlainPage = Annotated[str, Wording("page")]
Label = Annotated[str, Wording("label")]
Footer = Annotated[str, Wording("footer")]
RangeHelp = Annotated[str, Wording("footer", ("low", "high"))]
Option = Annotated[str, Wording("option")]


def passages(
    value: object, key: str = "", wording: Wording | None = None, among: int = 1
) -> Iterator[Passage]:
    """Every text that a participant may read, in a study or in any part of one."""
    if isinstance(value, BaseModel):
        for name, own in _wordings(type(value)).items():
            yield from passages(getattr(value, name), f"{key}.{name}".lstrip("."), own)
        for name, part in getattr(value, "overridden_wording", dict)().items():
            usual = {each.text for each in passages(value.text)}  # type: ignore[attr-defined]
            yield from (each for each in passages(part, name) if each.text not in usual)
    elif isinstance(value, dict):
        for name, each in value.items():
            yield from passages(each, f"{key}.{name}", wording, len(value))
    elif isinstance(value, list | tuple):
        for number, each in enumerate(value, 1):
            place = f"{key}.{each.name}" if key == "phases" else f"{key}[{number}]"
            yield from passages(each, place, wording, len(value))
    elif isinstance(value, str) and wording:
        yield Passage(key, value, wording, among)


@cache
def _wordings(model: type[BaseModel]) -> dict[str, Wording | None]:
    return {name: wording_of(field) for name, field in model.model_fields.items()}


def wording_of(field: FieldInfo) -> Wording | None:
    return _mark_in([*field.metadata, field.annotation])


def _mark_in(annotations: Iterable[object]) -> Wording | None:
    marks = (
        each if isinstance(each, Wording) else _mark_in(get_args(each)) for each in annotations
    )
    return next(filter(None, marks), None)


def stray_placeholders(study: BaseModel) -> list[str]:
    """A sentence for each placeholder that a participant would see with its braces.

    This is no part of a study's validation, since a stored session must open whatever it showed.
    """
    found = []
    for key, text, wording, _ in passages(study):
        allowed = ", ".join(f"{{{name}}}" for name in wording.placeholders)
        cure = f"Use one of: {allowed}." if allowed else "This text has no placeholders: remove it."
        strays = (name for name in _PLACEHOLDER.findall(text) if name not in wording.placeholders)
        found += [f"{key}: {{{name}}} means nothing here. {cure}" for name in strays]
    return found


class Consent(Settings):
    pages: list[PlainPage]
    question: Annotated[str, allowing("yes", "no")]
    declined: PlainPage


class DemographicQuestion(Settings):
    """Answered by typing, unless it has options."""

    text: Annotated[str, Wording("question")]
    options: list[Option] = Field(default_factory=list, max_length=9)  # one digit key each
    range: tuple[int, int] | None = None  # a whole number within these, or nothing


class Debrief(Settings):
    pages: list[PlainPage]


class SessionText(Settings):
    """What every kind of study says."""

    font: Annotated[str, Role.WORDING]
    key_names: dict[str, Label]
    proceed: Annotated[str, Wording("footer", ("proceed",))]
    # The arrow alone, so that a study that was translated without this setting gains no English.
    back: Annotated[str, Wording("place", ("back",))] = "{back}"
    key_check: Annotated[str, allowing("key")]
    correct: Label
    incorrect: Label
    typing_help: Footer
    number_help: RangeHelp
    choice_help: Footer
    line_help: Footer = "Use the arrow keys or click on the line, then press Enter."
    required_number_help: RangeHelp = "Type a number from {low} to {high}, then press Enter."
    whole_number_help: RangeHelp = "Type a whole number from {low} to {high}, then press Enter."
    paused: PlainPage
    stop: Annotated[str, allowing("yes", "no")]
    not_saved: Annotated[str, allowing("problem")]
    goodbye: PlainPage

    def unless_translated(self, name: str, instead: str) -> str:
        """That text, or `instead` in a study that was translated without it."""
        text: str = getattr(self, name)
        is_unset = text == type(self).model_fields[name].default
        return instead if is_unset and not self.proceed.startswith("Press ") else text
