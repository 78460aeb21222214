"""The pages that every study has, and about how long a page takes."""

from collections.abc import Iterator
from dataclasses import dataclass

from study.design.base import Study

WORDS_A_MINUTE = 180
ANSWER_SECONDS = 20


@dataclass(frozen=True)
class TextScreen:
    text: str
    footer: str = ""
    question: bool = False

    @property
    def seconds(self) -> float:
        return 60 * len(self.text.split()) / WORDS_A_MINUTE + ANSWER_SECONDS * self.question


def page(study: Study, text: str, task: int | None = None, **values: object) -> TextScreen:
    return TextScreen(study.worded(text, task, **values), study.worded(study.text.proceed))


def opening_pages(study: Study) -> list[TextScreen]:
    return [
        TextScreen(study.worded(study.text.key_check, key=study.key_name(key)))
        for key in study.answer_keys
    ]


def common_pages(study: Study, kind: str) -> Iterator[TextScreen]:
    """Those of the phases that every kind of study has."""
    footer = study.worded(study.text.proceed)
    if kind == "consent":
        yield from (TextScreen(text, footer) for text in study.consent.pages)
        yield TextScreen(study.worded(study.consent.question))
    elif kind == "demographics":
        yield from _demographics(study)
    elif kind == "debrief":
        yield from (TextScreen(text, footer) for text in study.debrief.pages)


def choice_page(study: Study, question: str, options: list[str]) -> TextScreen:
    listed = "\n".join(f"{number}  {option}" for number, option in enumerate(options, 1))
    return TextScreen(f"{question}\n\n{listed}", study.text.choice_help, question=True)


def _demographics(study: Study) -> Iterator[TextScreen]:
    for question in study.demographics.values():
        if question.options:
            yield choice_page(study, question.text, question.options)
        elif question.range:
            low, high = question.range
            hint = study.worded(study.text.number_help, low=low, high=high)
            yield TextScreen(question.text, hint, question=True)
        else:
            yield TextScreen(question.text, study.text.typing_help, question=True)
