"""A data folder for a bundle, written afresh from what the allow-list leaves. No file is copied."""

import json
import re
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path

import pandas as pd

from study.csv_text import as_typed, csv_bytes
from study.export.contents import plain
from study.files import json_text
from study.paradigm import records_of
from study.reading.dataset import Dataset, Participant
from study.reading.delimited import read_sheet
from study.reading.discovery import COLUMNS_FILE
from study.reading.sheet import column_name
from study.records.schema import answer_code, record_paths

_NEGATIVE = re.compile(r"-[0-9]+(\.[0-9]+)?")


def shared_files(data: Dataset) -> Iterator[tuple[str, bytes]]:
    """Each file's path in the data folder, and its content."""
    together, headings = [], _their_names(data)
    for number, person in enumerate(data.participants, 1):
        if person.session:
            paths = record_paths(Path(), person.id)
            stem = paths.trials.as_posix().removesuffix("trials.csv")
            stored = person.session.model_dump(mode="json")
            stored["study"] = person.session.study.shareable()
            yield paths.session.as_posix(), json_text(stored).encode()
        elif len(person.answers):  # These are read for one participant a file.
            stem = f"person-{number}_"
        else:
            together.append(person.trials)
            continue
        yield f"{stem}trials.csv", _trials(person.trials, data, {} if person.session else headings)
        if len(person.answers):
            yield f"{stem}questionnaire.csv", _answers(person)
    if together:
        yield "all_trials.csv", _trials(pd.concat(together), data, headings)
    if not all(person.session for person in data.participants):
        lines = ["allow_copies = true  # Any that were not meant are gone already.", "[columns]"]
        lines += [f"{ours} = {json.dumps(x, ensure_ascii=False)}" for ours, x in headings.items()]
        further = getattr(data.study, "further_columns", ())  # Named, they are surely ours.
        lines += [f'{name} = "{name}"' for name in further if name not in headings]
        yield COLUMNS_FILE, "\n".join([*lines, ""]).encode()


def is_read_alike(shared: Dataset, packed: Dataset) -> bool:
    ours = records_of(shared.study.kind).row._fields
    return shared.trials().filter(ours).equals(packed.trials().filter(ours))


def _their_names(data: Dataset) -> dict[str, str]:
    """By ours. Rules and formulas may use them. Of two with one name, those mean the last."""
    ours = data.participants[0].trials
    last = {column_name(theirs): name for name, theirs in data.log.names.items() if name in ours}
    return {name: data.log.names[name] for theirs, name in last.items() if theirs not in ours}


def _trials(trials: pd.DataFrame, data: Dataset, headings: dict[str, str]) -> bytes:
    records = records_of(data.study.kind)
    row = records.row_for(data.study) if records.row_for else records.row
    standard = [name for name in row._fields if name in trials]
    columns = {headings.get(name, name): [*map(plain, trials[name].tolist())] for name in standard}
    for ours, theirs in data.log.others.items():
        if ours in trials:
            columns[theirs] = [*map(_as_it_was, trials[ours].fillna("").tolist())]
    return csv_bytes([[*columns], *zip(*columns.values(), strict=True)])


def _as_it_was(cell: str) -> object:
    """Text that begins with a minus is written with an apostrophe, which a number must not get."""
    return Decimal(cell) if _NEGATIVE.fullmatch(cell) else as_typed(cell)


def _answers(person: Participant) -> bytes:
    table = person.answers.drop(columns="mark").astype({"valid": int, "correct": "Int64"})
    table["task"] = table["task"].astype(object).replace(0, "")
    rows = table.astype(object).where(table.notna(), "").to_numpy().tolist()
    return csv_bytes([["participant", *table], *([person.id, *row] for row in rows)])


def shared_ratings(path: Path, data: Dataset, shared: Dataset) -> bytes:
    """The raters' sheet, with nothing but the ratings of those who are in the data."""
    codes = {
        answer_code(person.id, row.task, row.answer): answer_code(person.id, row.task, as_packed)
        for person, packed in zip(data.participants, shared.participants, strict=True)
        for row, as_packed in zip(person.answers.itertuples(), packed.answers.answer, strict=True)
        if row.question == "description"
    }
    sheet = read_sheet(path, ["code", "rating"])
    raters = sorted(name for name in sheet.columns if name.startswith("rating"))
    rows = zip(sheet.text("code"), *map(sheet.text, raters), strict=True)
    kept = ([codes[c.lower()], *map(as_typed, own)] for c, *own in rows if c.lower() in codes)
    # A column may be called after its rater.
    header = ["code", "rating", *(f"rating{n + 1}" for n in range(1, len(raters)))]
    return csv_bytes([header, *kept])
