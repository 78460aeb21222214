"""The answers to a lab's own questionnaires and quizzes."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from study.design.base import Study
from study.design.surveys import Item, items_of
from study.reading.dataset import Participant
from study.reading.sheet import parse_number

_COLUMNS = ["phase", "question", "answer", "correct"]


def _own_answers(people: Sequence[Participant]) -> pd.DataFrame:
    rows = [
        (person.id, *row)
        for person in people
        for row in zip(*(person.answers[name].tolist() for name in _COLUMNS), strict=True)
        if "." in row[1]
    ]
    return pd.DataFrame(rows, columns=["participant", *_COLUMNS]).astype({"correct": float})


def known_items(people: Sequence[Participant], study: Study) -> dict[str, Item]:
    """Of everyone's surveys, since a lab may add one partway through a study."""
    studies = [study, *(person.session.study for person in people if person.session)]
    return {name: item for each in studies for name, item in items_of(each.surveys).items()}


def survey_answers(
    people: Sequence[Participant], study: Study
) -> tuple[pd.DataFrame, dict[str, Item]]:
    """With a `number` for each answer that is one, and the questions by name."""
    items, table = known_items(people, study), _own_answers(people)
    table = table[table["question"].isin(list(items)) & table["correct"].isna()]
    numbers = [
        np.nan if items[name].kind in ("choice", "text") else parse_number(answer)
        for name, answer in zip(table["question"], table["answer"], strict=True)
    ]
    return table.assign(number=np.where(np.isfinite(numbers), numbers, np.nan)), items


def quiz_answers(people: Sequence[Participant]) -> pd.DataFrame:
    table = _own_answers(people).dropna(subset="correct")
    return table.assign(attempt=table.groupby(["participant", "phase", "question"]).cumcount() + 1)
