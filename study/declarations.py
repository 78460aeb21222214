"""The archive's declarations.xlsx: who ticked the right strategy, and who described the rule."""

from dataclasses import dataclass
from pathlib import Path

from openpyxl import load_workbook

from study.errors import InputError

_NUMBER = "participant number"
_MAP_NUMBERS = (1, 2, 3, 4)
_REQUIRED = [f"{kind} t{k}" for kind in ("questionnaire", "declared") for k in _MAP_NUMBERS]
_DEMOGRAPHICS = {"age": "age", "sex": "sex", "hand": "right/left hand"}


@dataclass(frozen=True)
class Declaration:
    ticked_right: dict[int, int]  # 1 or 0, by the archive's map number
    described_rule: dict[int, int]
    demographics: dict[str, str | int]
    summary: str  # the experimenters' summary of what the participant said
    note: str  # the experimenters' note on the session


def read_declarations(path: Path, participants: set[int]) -> tuple[dict[int, Declaration], int]:
    """Each participant's first row, and how many other people's rows there were.

    Discarded people come later in the sheet, some under numbers that were used again.
    """
    try:
        sheet = load_workbook(path, data_only=True).worksheets[0]
    except Exception as error:  # openpyxl lets through whatever its zip and XML readers raise.
        raise InputError(f"{path} cannot be opened ({error}). Download it again.") from None
    rows = [[_clean(cell) for cell in row] for row in sheet.iter_rows(values_only=True)]
    names = [[cell.lower() for cell in row] for row in rows]
    start = next((i for i, row in enumerate(names) if _NUMBER in row), 0)
    header = names[start] if names else []
    for column in (_NUMBER, *_REQUIRED):
        if column not in header:
            raise InputError(f"{path}: there is no column {column!r}. Use the authors' own file.")
    found: dict[int, Declaration] = {}
    others = 0
    for line, row in enumerate(rows[start + 1 :], start + 2):
        cells = dict(zip(header, row, strict=True))
        number = int(cells[_NUMBER]) if cells[_NUMBER].isdecimal() else -1
        if number in participants and number not in found:
            found[number] = _declaration(cells, f"{path}, row {line}")
        elif any(cells[column] for column in _REQUIRED):
            others += 1
    return found, others


def _clean(cell: object) -> str:
    return "" if cell is None else " ".join(str(cell).split())


def _declaration(cells: dict[str, str], place: str) -> Declaration:
    def answers(kind: str) -> dict[int, int]:
        typed = {k: cells[f"{kind} t{k}"].lower() for k in _MAP_NUMBERS}
        for k, word in typed.items():
            if word not in ("yes", "no", ""):
                raise InputError(f"{place}: {kind} T{k} is {word!r}. It must be yes, no or empty.")
        return {k: int(word == "yes") for k, word in typed.items() if word}

    details = {name: cells.get(column, "").lower() for name, column in _DEMOGRAPHICS.items()}
    return Declaration(
        ticked_right=answers("questionnaire"),
        described_rule=answers("declared"),
        demographics={k: int(v) if v.isdecimal() else v for k, v in details.items() if v},
        summary=cells.get("comment", ""),
        note=cells.get("our comment", ""),
    )
