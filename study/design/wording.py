"""Everything that a participant reads, with its {placeholders}."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field

from study.design.settings import Settings

_PLACEHOLDER = re.compile(r"\{(\w+)\}")


def fill(text: str, **values: object) -> str:
    # Not str.format: a stray brace in a lab's wording must not stop a session.
    return _PLACEHOLDER.sub(lambda found: str(values.get(found[1], found[0])), text)


def allowing(*names: str) -> AfterValidator:
    def check(text: str) -> str:
        for name in _PLACEHOLDER.findall(text):
            if name not in names:
                allowed = ", ".join(f"{{{allowed}}}" for allowed in names)
                raise ValueError(f"{{{name}}} means nothing here. Use one of: {allowed}.")
        return text

    return AfterValidator(check)


class Consent(Settings):
    pages: list[str]
    question: Annotated[str, allowing("yes", "no")]
    declined: str


class DemographicQuestion(Settings):
    """Answered by typing, unless it has options."""

    text: str
    options: list[str] = Field(default_factory=list, max_length=9)  # one digit key each
    range: tuple[int, int] | None = None  # a whole number within these, or nothing


class Debrief(Settings):
    pages: list[str]


class SessionText(Settings):
    """What every kind of study says."""

    font: str
    key_names: dict[str, str]
    proceed: Annotated[str, allowing("proceed")]
    key_check: Annotated[str, allowing("key")]
    correct: str
    incorrect: str
    typing_help: str
    number_help: Annotated[str, allowing("low", "high")]
    choice_help: str
    paused: str
    stop: Annotated[str, allowing("yes", "no")]
    not_saved: Annotated[str, allowing("problem")]
    goodbye: str
