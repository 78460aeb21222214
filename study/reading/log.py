"""What reading met that the user should hear of: odd rows, and anything that it had to assume."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

LEFT_OUT = "the row was left out"


class OddRow(NamedTuple):
    file: Path
    line: str  # as a message names it: "line 7"
    problem: str
    cost: str = LEFT_OUT


@dataclass
class ReadingLog:
    """A table may be read more than once, so its entries are keys, and stay single."""

    odd_rows: dict[OddRow, None] = field(default_factory=dict)
    remarks: dict[str, None] = field(default_factory=dict)  # clauses, with no full stop
    names: dict[str, str] = field(default_factory=dict)  # the files' own names for our columns
    patterns: dict[str, str] = field(default_factory=dict)  # of ours that are made of several
    others: dict[str, str] = field(default_factory=dict)  # the files' further columns, by ours
    by_correct: bool = False  # The right answers were worked out from the column `correct`.

    def remark(self, clause: str) -> None:
        self.remarks[clause] = None

    def notes(self) -> list[str]:
        """The remarks, then a count of the odd rows for each thing that they cost."""
        by_cost: dict[str, list[OddRow]] = {}
        for row in self.odd_rows:
            by_cost.setdefault(row.cost, []).append(row)
        return [*self.remarks, *(_counted(cost, rows) for cost, rows in by_cost.items())]


def _counted(cost: str, rows: list[OddRow]) -> str:
    first = f"{rows[0].file.name}, {rows[0].line}: {rows[0].problem}"
    if len(rows) == 1:
        return f"1 odd row, where {cost} ({first})"
    return f"{len(rows):,} odd rows, where {cost} (the first is {first})"
