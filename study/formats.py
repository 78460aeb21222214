"""How a kind of study's settings and trials are stored and read."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from study.design.base import Study
from study.errors import InputError
from study.registry import find_part

if TYPE_CHECKING:  # `status` starts without them.
    import pandas as pd

    from study.reading.log import ReadingLog
    from study.reading.sheet import Sheet


@dataclass(frozen=True, kw_only=True)
class DataFormat:
    """Each function's untyped argument is a study of the class `study`."""

    study: type[Study]
    row: type[Any]  # a NamedTuple, with at least participant, order, feedback_onset and origin
    required: Sequence[str]  # the columns that are enough to analyse
    read_trials: Callable[[Sheet, Any], pd.DataFrame]
    # It is given the trials of a session that says it is complete, and their file.
    check_finished: Callable[[pd.DataFrame, Any, Path], None] = lambda trials, study, file: None
    journal_prefix: str = ""  # Format 1 puts it before "session" and "trial".
    trials_counted_within: str = "task"
    leaves_out_odd_rows: bool = False  # A few in a lab's own file cost only themselves.
    joins_files: bool = False  # A folder's files are one table, so someone may be in several.
    advice: str = ""  # It ends a message about a file that may be of another kind of study.
    row_for: Callable[[Any], type[Any]] | None = None  # if some studies add columns to `row`
    # For a study that takes its design from each participant's trials.
    # It is also given the folder that holds the data, if they are on a disk.
    as_seen_in: Callable[[Any, Sequence[pd.DataFrame], ReadingLog, Any], Study] | None = None
    any_options: bool = False  # Its trials may have more than two options, or rewards.


class OtherStudy(InputError):
    """Trials that cannot be of this study, and that the one named `instead` would read."""

    instead: str


def format_of(kind: str) -> DataFormat:
    return find_part(DataFormat, kind)
