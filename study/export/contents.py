"""What any export holds: tables in which every column is described."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from study.records.schema import Withdrawal


@dataclass(frozen=True)
class Column:
    description: str
    units: str = ""
    levels: Mapping[str, str] = field(default_factory=dict)  # what each code means


SESSION = Column("The participant's session, counted from 1.")


def yes_or_no(description: str, yes: str = "Yes.", no: str = "No.") -> Column:
    return Column(description, levels={"1": yes, "0": no})


@dataclass(frozen=True)
class Described:
    """`rows` has a `participant` column, and every other one is in `columns`."""

    description: str
    rows: pd.DataFrame
    columns: Mapping[str, Column]

    def cells(self) -> Iterator[tuple[Any, ...]]:
        """Each row: the participant, then `columns`. None is missing, and 2.0 is 2."""
        columns = (map(plain, self.rows[name].tolist()) for name in ("participant", *self.columns))
        return zip(*columns, strict=True)


def plain(value: Any) -> Any:
    if value is None or value == "" or value != value:
        return None
    whole = isinstance(value, bool) or (isinstance(value, float) and value.is_integer())
    return int(value) if whole else value


def described(
    description: str, rows: pd.DataFrame | Sequence[Mapping[str, Any]], columns: dict[str, Column]
) -> Described:
    """Without the columns that are empty throughout, such as those that a lab's CSV lacked."""
    if not isinstance(rows, pd.DataFrame):
        rows = pd.DataFrame(rows, columns=["participant", *columns], dtype=object)
    filled = {
        name: column
        for name, column in columns.items()
        if rows.empty or (rows[name].notna() & (rows[name] != "")).any()
    }
    return Described(description, rows, filled)


@dataclass(frozen=True)
class Contents:
    study_name: str
    summary: str  # of the task, in a sentence or two
    designs: Mapping[str, Any]  # by name: the whole study and any versions, with no machine paths
    participants: Described
    trials: Described
    others: Mapping[str, Described]  # by a name of small letters
    withdrawn: Sequence[Withdrawal]
    events: Described | None = None  # with onset and duration first, and any scanner's `run`

    @property
    def not_real(self) -> str:
        """The warning that simulated or pilot data must carry, or nothing."""
        origins = {*self.participants.rows["origin"]}
        if not (kinds := [kind for kind in ("simulated", "pilot") if kind in origins]):
            return ""
        title, whom = " AND ".join(kinds).upper(), "all" if origins == {*kinds} else "some"
        return f"{title} DATA: {whom} of the participants. The origin column says which."
