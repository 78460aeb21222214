"""Step 4 of reading: mapped sheets as checked tables of trials, typed by their paradigm."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from study.design.base import Study
from study.errors import InputError
from study.formats import OtherStudy, format_of
from study.reading.cells import NeedsMapping, id_in, id_keys
from study.reading.discovery import sibling
from study.reading.drafting import with_draft
from study.reading.factors import with_levels
from study.reading.odd_rows import without_odd_rows
from study.reading.ordering import numbered
from study.reading.sessions import with_sessions
from study.reading.sheet import FRAME, Sheet, joined


class Table(NamedTuple):
    trials: pd.DataFrame
    path: Path
    files: dict[str, Path]  # by participant, if several were joined
    allow_copies: bool


def typed_tables(sheets: Iterable[Sheet], study: Study, path: Path) -> Iterator[Table]:
    """A session's file is a table by itself. A lab's own files in `path` may be parts of one."""
    own = []
    for sheet in sheets:
        if sheet.recorded:
            yield _typed(sheet, study)
        else:
            own.append(sheet)
    if own and (format_of(study.kind).joins_files or _share_people(own)):
        own = [joined(own, path)]
    for sheet in own:
        yield _typed(with_levels(sheet), study)


def _share_people(sheets: Sequence[Sheet]) -> bool:
    """Whether someone is in several files. A file that has answers beside it is a whole session."""
    ids = [key for sheet in sheets for key in id_keys(sheet)]
    answers = (sibling(s.path, f"_questionnaire{end}") for s in sheets for end in (".csv", ".xlsx"))
    return len(set(ids)) < len(ids) and not any(map(Path.exists, answers))


def _typed(sheet: Sheet, study: Study) -> Table:
    form = format_of(study.kind)

    def read(rows: Sheet) -> pd.DataFrame:
        rows = with_sessions(rows) if form.any_options else rows
        return form.read_trials(numbered(rows, form.trials_counted_within), study)

    try:
        trials = without_odd_rows(sheet, read)
    except OtherStudy as error:
        raise InputError(error.with_flags) if sheet.recorded else error from None
    except NeedsMapping as error:
        if sheet.recorded or sheet.path == FRAME:
            raise
        raise with_draft(error, sheet.file(0), form) from None
    sources = dict(zip(sheet.columns["participant"], sheet.sources, strict=False))
    files = {id_in(cell): source for cell, (source, _) in sources.items()}
    return Table(trials, sheet.path, files, sheet.allow_copies)
