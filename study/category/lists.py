"""The tables that a study file names: of stimuli, and of trials.

Their rows become part of the study, so a session resumes whatever happens to the files.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from study.arrays import Floats
from study.category.features import FEATURES, feature_columns, feature_values
from study.category.stimuli import Stimuli, image_path
from study.csv_text import as_typed
from study.design.base import MAX_TRIALS, MOST_OPTIONS
from study.design.settings import Table
from study.errors import InputError
from study.reading.cells import COUNTER, FLAG, known_names
from study.reading.delimited import read_sheet
from study.reading.sheet import Sheet

MOST_STIMULI = 500


def _sheet(folder: Path, name: object, required: Sequence[str], key: str, most: int) -> Sheet:
    if not (path := image_path(str(folder), str(name))).is_file():
        raise InputError(f"{key}: there is no file {path}. Give its path from the study file.")
    sheet = read_sheet(path, required)
    if not 0 < len(sheet.lines) <= most:
        raise InputError(f"{key}: {path} has {len(sheet.lines):,} rows. Give it 1 to {most:,}.")
    return sheet


def _refuse_unknown_columns(sheet: Sheet, known: Sequence[str]) -> None:
    """A lab's notes are let be, but not a slip for a column that would change the trials."""
    for name in sheet.columns.keys() - {*known}:
        for meant in (each for each in known if len(each) > 3 and name[:4] == each[:4]):
            if meant not in sheet.columns:
                raise InputError(f"{sheet.path}: is the column {name} meant as {meant}? Rename it.")


def read_stimuli(folder: Path, name: object) -> list[Table]:
    sheet = _sheet(folder, name, ["image", "u1"], "stimuli.table", MOST_STIMULI)
    _refuse_unknown_columns(sheet, ["name", "image", "frequency"])
    values = {u: feature_values(sheet, u, "a number", "a number") for u in feature_columns(sheet)}
    for column, own in values.items():
        sheet.refuse_placeholders(column, own)
    features = np.column_stack([*values.values()])
    chances = {c: sheet.numbers(c) for c in sheet.columns if c == "p" or c.startswith("p_")}
    for column, p in chances.items():
        sheet.refuse_cells(column, ~((p >= 0) & (p <= 1)), "a probability, from 0 to 1")
    images = sheet.text("image")
    sheet.refuse_cells("image", np.array(images) == "", "the path of a PNG or JPEG file")
    names = [
        given or image_path("", image).stem
        for given, image in zip(sheet.text("name"), images, strict=True)
    ]
    seen = [each.casefold() for each in names]
    for row in (row for row, each in enumerate(seen) if seen.index(each) < row):
        sheet.refuse(
            row, f"{names[row]} is there twice. Give each row a name of its own, under name."
        )
    frequencies = np.ones(len(names))
    if "frequency" in sheet.columns:
        frequencies = sheet.whole_numbers("frequency", 0, 1000, "a whole number from 0 to 1,000")
    # Images are found from the table, and stored by their path from the study file.
    within = image_path("", str(name)).parent
    return [
        {
            "name": names[row],
            "image": image_path(str(within), images[row]).as_posix(),
            "features": [int(x) if x.is_integer() else x for x in features[row].tolist()],
            "frequency": int(frequencies[row]),
            "p": {column: float(p[row]) for column, p in chances.items()},
        }
        for row in range(len(names))
    ]


def read_trial_list(folder: Path, name: object, stimuli: Stimuli, key: str) -> list[Table]:
    columns = FEATURES[: len(stimuli.features[0])]
    try:
        sheet = _sheet(folder, name, columns, key, MAX_TRIALS)
    except InputError:
        if not stimuli.rows:
            raise
        sheet = _sheet(folder, name, ["stimulus"], key, MAX_TRIALS)
    _refuse_unknown_columns(sheet, ["block", "outcome", "feedback"])
    named: list[Table] = (
        [{"stimulus": 0, "features": own} for own in drawn_in(sheet, stimuli).tolist()]
        if stimuli.is_drawn
        else [{"stimulus": number} for number in stimuli_in(sheet, stimuli)]
    )
    expected = "the right option's number, or empty to draw it"
    outcomes = sheet.whole_numbers("outcome", 1, MOST_OPTIONS, expected, optional=True)
    feedback = sheet.whole_numbers("feedback", *FLAG, optional=True)
    blocks = sheet.whole_numbers("block", 0, *COUNTER[1:], optional=not any(sheet.text("block")))
    sheet.refuse_cells("block", np.diff(blocks, prepend=0) < 0, "no lower than on the row above")
    return [
        stimulus
        | {"feedback": bool(shown != 0)}
        | {key: int(x) for key, x in (("outcome", outcome), ("block", block)) if x == x}
        for stimulus, outcome, shown, block in zip(named, outcomes, feedback, blocks, strict=True)
    ]


def drawn_in(sheet: Sheet, stimuli: Stimuli) -> Floats:
    """Each row's features, which may have any values within their ranges."""
    columns = [sheet.numbers(column) for column in FEATURES[: len(stimuli.ranges)]]
    for column, x, (name, (low, high)) in zip(
        FEATURES, columns, stimuli.ranges.items(), strict=False
    ):
        sheet.refuse_cells(column, ~((x >= low) & (x <= high)), f"the {name}, {low:g} to {high:g}")
    return np.column_stack(columns)


def stimuli_in(sheet: Sheet, stimuli: Stimuli) -> Iterator[int]:
    """Each row's, by its name or else by its features."""
    columns = FEATURES[: len(stimuli.features[0])]
    if not stimuli.values and "stimulus" in sheet.columns:
        names = replace(sheet, columns={"stimulus": [*map(as_typed, sheet.text("stimulus"))]})
        yield from map(stimuli.names.index, known_names(names, "stimulus", stimuli.names))
        return
    known: dict[tuple[float, ...], list[int]] = {}
    features = zip(*(sheet.numbers(name).tolist() for name in columns), strict=True)
    for row, own in enumerate(features):
        if own not in known:
            try:
                known[own] = stimuli.called([int(x) if x.is_integer() else x for x in own])
            except ValueError as error:
                sheet.refuse(row, str(error).replace("nan", "empty"))
        if len(known[own]) > 1:
            sheet.refuse(
                row, "several stimuli have these features. Name one, in a column stimulus."
            )
        yield known[own][0]
