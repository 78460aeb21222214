"""The sheet on which a lab rates strategy descriptions, blind to who wrote them and after what.

A rater names the strategy that a text describes. Whether that was the right one is worked out
afterwards, so the rater never needs to know the map.
"""

import hashlib
import os
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from study.errors import InputError, pick
from study.files import check_can_be_folder, replace_file
from study.reading.dataset import Dataset
from study.reading.delimited import Sheet, csv_bytes, read_sheet
from study.reward_maps.design import RewardMapStudy

NONE = "other"  # Not "none", which R and spreadsheets would take for a missing value.


class _Description(NamedTuple):
    code: str
    participant: str
    task: int
    text: str


def _descriptions(data: Dataset[RewardMapStudy]) -> list[_Description]:
    """In the order of their codes, which says nothing of the order of testing."""
    found = []
    for person in data.participants:
        for row in person.answers.itertuples():
            if row.question == "description" and row.answer.strip():
                words = " ".join(row.answer.split())
                digest = hashlib.sha256(f"{person.id}/{row.task}/{words}".encode()).hexdigest()
                # The letter keeps a spreadsheet from reading a code as a number.
                found.append(_Description(f"t{digest[:10]}", person.id, row.task, row.answer))
    return sorted(found)


def _rating_columns(sheet: Sheet) -> list[str]:
    return [name for name in sheet.columns if name.startswith("rating")]


def write_coding_sheet(data: Dataset[RewardMapStudy], path: Path) -> int:
    """Write the sheet and its guide, keeping what is already filled in. Returns its rows."""
    descriptions = _descriptions(data)
    if not descriptions:
        raise InputError(
            f"{data.path} holds no typed strategy descriptions, so there is nothing to rate."
        )
    check_can_be_folder(path.parent)
    names, filled = ["rating", "rating2"], {}
    if path.exists():
        sheet = read_sheet(path, ["code", "rating"])
        names = [name for name in sheet.columns if name and name not in ("code", "description")]
        filled = dict(
            zip(sheet.text("code"), zip(*map(sheet.text, names), strict=True), strict=True)
        )
        current = {each.code for each in descriptions}
        lost = [code for code, cells in filled.items() if code not in current and any(cells)]
        if lost and not data.withdrawals:
            raise InputError(f"{path} has ratings of other data ({lost[0]}). Give another --out.")
    rows = [
        (each.code, each.text, *filled.get(each.code, [""] * len(names))) for each in descriptions
    ]
    strategies = data.study.questionnaire.strategies | {NONE: "None of these."}
    guide = [
        f"In {path.name}, put the name of the strategy that each description is most like under",
        "rating. A second rater may use rating2. Save the sheet as CSV UTF-8.",
        "",
        *(f"{name}: {text}" for name, text in strategies.items()),
    ]
    path.parent.mkdir(parents=True, exist_ok=True)
    # The byte order mark tells Excel that the text is UTF-8.
    replace_file(path, "\ufeff".encode() + csv_bytes([("code", "description", *names), *rows]))
    replace_file(path.with_name(f"{path.stem}-guide.txt"), os.linesep.join([*guide, ""]).encode())
    return len(rows)


def read_ratings(path: Path, data: Dataset[RewardMapStudy]) -> pd.DataFrame:
    """One row a rating: participant, task, rater, strategy."""
    sheet, known = read_sheet(path, ["code", "rating"]), {d.code: d for d in _descriptions(data)}
    allowed, rows = [*data.study.questionnaire.strategies, NONE], []
    codes = [code.lower() for code in sheet.text("code")]
    for rater in _rating_columns(sheet):
        for row, (code, cell) in enumerate(zip(codes, sheet.text(rater), strict=True)):
            if cell.upper() in ("", "NA") or (code not in known and data.withdrawals):
                continue
            if code not in known:
                sheet.refuse(
                    row, f"{code} is no description in {data.path}. Export the sheet again."
                )
            if codes.index(code) != row:
                sheet.refuse(row, f"{code} is there twice. Remove one.")
            strategy = pick(cell, allowed, f"{path}, line {sheet.lines[row]}: {rater}")
            rows.append((known[code].participant, known[code].task, rater, strategy))
    return pd.DataFrame(rows, columns=["participant", "task", "rater", "strategy"])
