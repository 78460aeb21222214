"""The settings of columns.toml: how another tool's names and codes stand for ours."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, field_validator

from study.design.settings import Settings, read_toml, validate
from study.errors import InputError, suggestion
from study.formats import DataFormat
from study.reading.labels import label_key
from study.reading.sheet import column_name

Code = str | int | float | bool
_ONE_OR_MORE = BeforeValidator(lambda given: given if isinstance(given, list) else [given])
Names = Annotated[list[str], _ONE_OR_MORE]
Codes = Annotated[list[Code], _ONE_OR_MORE]

# One column of theirs may well say two of these, as when the phase says whether feedback came.
_MAY_SHARE = {"task", "map", "phase", "condition", "block", "feedback", "order", "trial"}
_MAY_SHARE |= {"session", "stimulus", "options", "watched", "deadline", "correct", "feedback_shown"}
_MAY_SHARE |= {f"{stem}{n}" for stem in ("item", "worth") for n in range(1, 10)}
FIELD = re.compile(r"\{([^{}]+)}")  # in a name that is made of columns, or in a file's name


class ColumnMapping(Settings):
    columns: dict[str, Annotated[Names, Field(min_length=1)]] = Field(default_factory=dict)
    constants: dict[str, Code] = Field(default_factory=dict)
    codes: dict[str, dict[str, Code]] = Field(default_factory=dict)  # our code, by theirs
    miss: Codes = Field(default_factory=list)
    counted_from_zero: Names = Field(default_factory=list)
    rt_unit: Literal["s", "ms"] = "s"
    ignore: Names = Field(default_factory=list)  # our names that mean something else there
    skip_rows_without: Names = Field(default_factory=list)
    skip_rows: dict[str, Codes] = Field(default_factory=dict)  # their values, by their column
    encoding: str = "utf-8-sig"
    header: Names = Field(default_factory=list)  # the columns' names, for files that have none
    table: Names = Field(default_factory=list)  # the variables to read, of a file that has several
    file_name: str = ""  # a pattern, whose {fields} become columns
    rows_in_order: bool = False
    order_by: Names = Field(default_factory=list)
    files_in_order: Names = Field(default_factory=list)  # their names, or parts of them
    participant_within: str = ""  # a column in each of whose groups the IDs start again
    within_people: Names = Field(default_factory=list)  # columns in whose groups they do not
    allow_copies: bool = False
    task_from: str = ""  # one of ours that has several sources: the task is the filled one's place
    several_presses: Literal["first", "last"] | None = None
    derive: Literal["choice", "outcome"] | None = None  # from the other one and `correct`

    @field_validator("encoding")
    @classmethod
    def _is_an_encoding(cls, name: str) -> str:
        try:
            "a".encode(name)
        except (LookupError, ValueError):
            raise ValueError(f'{name} is unknown. Try "utf-16" or "windows-1252".') from None
        return name

    def problems(self, form: DataFormat) -> Iterator[str]:
        """Each with its cure. Only the first is sure, since one may cause the next."""
        ours = form.row._fields
        for table in ("columns", "constants", "codes", "counted_from_zero"):
            for name in sorted(set(getattr(self, table)) - set(ours)):
                if name in type(self).model_fields:
                    yield f"{name} is under [{table}]. Move it to the top of the file."
                known = re.sub(r"\b([a-z]+)1(, \1\d+){3,}", r"\g<1>1, \g<1>2, …", ", ".join(ours))
                yield (
                    f"{table}.{name} is not one of our columns.{suggestion(name, ours)} "
                    f"Left of the = goes one of: {known}.{form.advice}"
                )
        for name in (name for name in self.columns if "" in self.sources(name)):
            yield f"columns.{name} is empty. Put your column's name between the quotes."
        for name in self.columns.keys() & self.constants.keys():
            yield f"{name} is under both [columns] and [constants]. Remove one."
        for name in self.codes.keys() & set(self.counted_from_zero):
            yield f"{name} has codes and is counted_from_zero too. Remove one."
        alone = (name for name in self.columns if name not in _MAY_SHARE and not self.made_of(name))
        sources = [source for name in alone for source in self.sources(name)]
        for name in (name for name in sources if sources.count(name) > 1):
            yield f"columns: {name} stands for two of our columns. Change one."
        for name, codes in self.codes.items():
            keys = [label_key(code) for code in codes]
            keys += {label_key(code) for code in self.miss} if name == "choice" else ()
            if len(set(keys)) < len(keys):
                yield f"codes.{name} has a code twice, or one of miss. Remove one."
        if self.task_from and len(self.columns.get(self.task_from, ())) < 2:
            yield (
                "task_from must name one of our columns that lists several of yours under "
                '[columns], as in trial = ["first.thisN", "second.thisN"].'
            )
        for name, setting in self.worked_out.items():
            if name in self.columns or name in self.constants:
                yield f"{name} is given, and follows from {setting} too. Remove one."
        if self.our_name(self.participant_within) in map(self.our_name, self.within_people):
            yield (
                f"{self.participant_within} is in participant_within and within_people. Remove one."
            )
        if len(set(self.in_file_name)) < len(self.in_file_name):
            yield "file_name has a field twice. Put * in the place of one."
        if self.derive in self.codes:
            yield f"{self.derive} is derived, so it has no codes. Remove them."

    @property
    def worked_out(self) -> dict[str, str]:
        """Our columns that are not read from the files, with the setting that makes each."""
        made = {"task": "task_from"} if self.task_from else {}
        made |= {self.derive: "derive"} if self.derive else {}
        if self.rows_in_order or self.order_by:
            made["order"] = "order_by" if self.order_by else "rows_in_order"
        return made

    @property
    def in_file_name(self) -> list[str]:
        return [*map(column_name, FIELD.findall(self.file_name))]

    def made_of(self, ours: str) -> list[str]:
        """The columns that one of ours is put together from, as in "{pair}-{side}"."""
        first, *others = self.columns.get(ours, [""])
        return [] if others else [*map(column_name, FIELD.findall(first))]

    def works_out(self, ours: str) -> bool:
        return ours in self.worked_out or (ours == "trial" and "order" in self.worked_out)

    def their_columns(self, required: Sequence[str]) -> list[str]:
        """Those that a file's header must have, for it to give ours that are `required`."""
        needed = [name for name in required if not self.works_out(name)]
        needed += [*self.columns, *self.codes, *self.counted_from_zero]
        if self.rt_unit == "ms":
            needed.append("rt")
        if self.derive:
            needed.append("correct")
        given = [name for name in needed if name not in (*self.constants, *self.worked_out)]
        theirs = [source for name in given for source in self.made_of(name) or self.sources(name)]
        theirs += [*self.skip_rows_without, *self.skip_rows, *self.order_by]
        names = dict.fromkeys(column_name(name) for name in theirs if name)
        return [name for name in names if name not in self.in_file_name]

    def our_name(self, name: str) -> str:
        """Of a column that a setting calls by our name or by the files' own."""
        name = column_name(name)
        mapped = (ours for ours in self.columns if name in self.sources(ours))
        return name if name in self.columns else next(mapped, name)

    def sources(self, ours: str) -> list[str]:
        return [column_name(name) for name in self.columns.get(ours, [ours])]


def load_mapping(source: Path, form: DataFormat) -> ColumnMapping:
    mapping = validate(ColumnMapping, read_toml(source), source)
    for problem in mapping.problems(form):
        raise InputError(f"{source}: {problem}")
    return mapping
