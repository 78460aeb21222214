"""The one way through reading: files, sheets of text, mapped columns, typed tables, people."""

import hashlib
import os
from dataclasses import replace
from typing import TypeAlias

import pandas as pd

from study.design.base import Study
from study.design.loading import StudyLike, load_study
from study.errors import InputError
from study.files import as_path
from study.formats import OtherStudy, format_of
from study.reading.columns import mapped
from study.reading.copies import refuse_copies
from study.reading.dataset import Dataset
from study.reading.delimited import frame_sheet
from study.reading.discovery import COLUMNS_FILE, find_files
from study.reading.log import ReadingLog
from study.reading.opening import open_files
from study.reading.people import in_order, people_in
from study.reading.sheet import FRAME
from study.reading.table import typed_tables
from study.reading.withdrawn import Withdrawn, inputs_for
from study.records.versions import analysed

DataLike: TypeAlias = str | os.PathLike[str] | pd.DataFrame | Dataset


def read_data(path: DataLike, study: StudyLike | None = None) -> Dataset:
    """Read and check a data set of any kind of study.

    Parameters
    ----------
    path : path, pandas.DataFrame or Dataset
        A data folder, or a file or data frame with one row a trial.
    study : str, path, mapping or Study, optional
        The design, for trials that have no session.json beside them. The default is menghi2021,
        and "observed" takes the design from the trials themselves.

    Returns
    -------
    Dataset

    Examples
    --------
    >>> trials = subspace.cohort(study="quick", model="similarity", participants=4).trials()
    >>> subspace.read_data(trials[trials["participant"] != "002"], "quick")
    <Dataset the data frame: 3 participants and 300 trials of the study quick>
    """
    if isinstance(path, Dataset):
        _shared_study({"--data": path.study}, study)
        return path
    read = _read_frame if isinstance(path, pd.DataFrame) else _read_files
    try:
        data = read(path, study)
    except OtherStudy as other:
        if study is not None:
            raise
        data = read(path, other.instead)
        data.log.remark(f"these trials do not fit the default study: read as {other.instead} data")
    if usual := analysed(data.versions):
        data.log.remark(
            f"the design changed half-way, so there are {len(data.versions)} versions of it. They "
            'are kept apart unless analysis.toml has design_version = "all"'
        )
        data = replace(data, study=usual.study)
    if as_seen_in := format_of(data.study.kind).as_seen_in:
        tables = [person.trials for person in data.participants]
        folder = data.folder if data.on_disk else None
        return replace(data, study=as_seen_in(data.study, tables, data.log, folder))
    return data


def _read_files(given: str | os.PathLike[str], named: StudyLike | None) -> Dataset:
    found = find_files(path := as_path(given, "--data"))
    study = _shared_study({file: each.study for file, each in found.sessions.items()}, named)
    form, log, withdrawn = format_of(study.kind), ReadingLog(), Withdrawn(path, found.files)
    sheets = (mapped(sheet, mapping, form) for sheet, mapping in open_files(found, form, log))
    tables = list(typed_tables(withdrawn.without(sheets), study, path))
    everyone = people_in(tables, study, found.sessions)
    people = in_order([each for each in everyone if not found.notices.of_id(each.id)], path)
    if not any(table.allow_copies for table in tables):
        refuse_copies([person for person in people if not person.session], log)
    checksums = found.checksums(withdrawn.emptied) | inputs_for(withdrawn.covering)
    withdrawals = [*found.notices.all(), *withdrawn.notices]
    return Dataset(path, study, people, checksums, found.passed_over, withdrawals, log=log)


def _read_frame(frame: pd.DataFrame, named: StudyLike | None) -> Dataset:
    study = _shared_study({}, named)
    form = format_of(study.kind)
    sheet = frame_sheet(frame, form.required, form.advice)
    digest = hashlib.sha256(repr(sheet.columns).encode()).hexdigest()
    sheet = replace(sheet, may_lose_rows=form.leaves_out_odd_rows)
    try:
        people = in_order(people_in(typed_tables([sheet], study, FRAME), study, {}), FRAME)
        refuse_copies(people, sheet.log)
    except InputError as error:
        if COLUMNS_FILE in error.with_flags:
            cure = f" To use a {COLUMNS_FILE}, save the data frame as a CSV file beside it."
            error.args = (error.with_flags + cure,)
        raise
    return Dataset(FRAME, study, people, {FRAME.name: digest}, on_disk=False, log=sheet.log)


def _shared_study(studies: dict[object, Study], named: StudyLike | None) -> Study:
    if named is not None:
        design = load_study(named)
        studies[f"--study {design.name}"] = design
    if not studies:
        return load_study()
    (first_place, first), *others = studies.items()
    for place, other in others:
        if differences := first.differences(other):
            raise InputError(
                f"{first_place} and {place} are from studies that differ in: "
                f"{', '.join(differences)}. Keep each study's data in a folder of its own."
            )
    return first
