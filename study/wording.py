"""Everything that a participant reads, with its {placeholders}."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field

from study.settings import Settings

_PLACEHOLDER = re.compile(r"\{(\w+)\}")
TASK_PLACEHOLDERS = ("task", "option1", "option2", "key1", "key2", "seconds", "blocks", "proceed")


def fill(text: str, **values: object) -> str:
    # Not str.format: a stray brace in a lab's wording must not stop a session.
    return _PLACEHOLDER.sub(lambda found: str(values.get(found[1], found[0])), text)


def _allowing(*names: str) -> AfterValidator:
    def check(text: str) -> str:
        for name in _PLACEHOLDER.findall(text):
            if name not in names:
                allowed = ", ".join(f"{{{allowed}}}" for allowed in names)
                raise ValueError(f"{{{name}}} means nothing here. Use one of: {allowed}.")
        return text

    return AfterValidator(check)


TaskText = Annotated[str, _allowing(*TASK_PLACEHOLDERS)]


class Questionnaire(Settings):
    description: TaskText
    description_help: str
    strategy: TaskText
    strategy_help: str
    timeline: TaskText
    timeline_help: str
    timeline_ends: tuple[str, str]
    strategies: dict[str, str] = Field(min_length=2, max_length=9)  # one digit key each


class Text(Settings):
    proceed: Annotated[str, _allowing("proceed")]
    key_check: Annotated[str, _allowing("key")]
    correct: str
    incorrect: str
    too_slow: str
    rest: Annotated[str, _allowing("block", "blocks")]
    countdown: Annotated[str, _allowing("seconds")]
    goodbye: str
