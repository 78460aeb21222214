"""A data set, exported for an archive, a spreadsheet or raters."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from study.design.loading import StudyLike
from study.errors import InputError, listed_names, pick
from study.export.allowed import AllowList
from study.export.bids import write_bids
from study.export.excel import write_excel
from study.export.regressors import with_regressors
from study.files import checksum
from study.paradigm import load_rules, offered, records_of
from study.reading.dataset import Dataset
from study.reading.discovery import CODING_SHEET, sibling
from study.reading.reader import DataLike, read_data
from study.records.schema import paths_in
from study.result_folders import result_folder
from study.results import Results
from study.volumes import Volumes
from subspace.places import check_apart, results_folder

_ENDINGS = {"bids": "", "excel": ".xlsx", "coding": ".csv", "bundle": ".zip"}
_FILE_ENDINGS = (".xlsx", ".xls", ".csv", ".tsv", ".zip", ".txt", ".json", ".ods")


@dataclass(frozen=True)
class Exported:
    """What `export` returns.

    Attributes
    ----------
    path : Path
        The BIDS folder, the workbook, the coding sheet or the bundle.
    summary : str
    notes : list of str
        What to know, or to do next.
    """

    path: Path
    summary: str
    notes: list[str]


def export(
    kind: str,
    data: DataLike,
    out: str | Path | None = None,
    *,
    study: StudyLike | None = None,
    free_text: bool = False,
    include: str | Sequence[str] = (),
    results: str | Path | None = None,
    model: str | None = None,
    discarded_volumes: int | None = None,
    repetition_time: float | None = None,
) -> Exported:
    """Export data for an archive, a spreadsheet or raters.

    Parameters
    ----------
    kind : {"bids", "excel", "coding", "bundle"}
    data : Dataset, pandas.DataFrame or path
        The trials: see `read_data`.
    out : path, optional
        A folder, or the name of the .xlsx, .csv or .zip file. The default is under results/.
    study : str, path, mapping or Study, optional
        The design, for trials that do not record it.
    free_text : bool
        Whether to add all typed answers, and the times, booths and notes of sessions.
    include : str or list of str
        Further columns of your own files, covariates or typed answers to add, by name. An export
        otherwise holds only what is analysed.
    results : path, optional
        The folder of results that a bundle packs, or that holds the fits of `model`. The default is
        the data's under results/.
    model : str, optional
        For BIDS, a fitted learner whose regressors go into events.tsv.
    discarded_volumes : int, optional
        For BIDS, how many volumes sent a trigger but are not in a run's stored images. The default
        is the study's scanner.discarded_volumes.
    repetition_time : float, optional
        In seconds. BIDS may need it for sessions that recorded one trigger a run.

    Returns
    -------
    Exported

    Examples
    --------
    >>> data = subspace.cohort(study="quick", model="similarity", participants=2)
    >>> subspace.export("excel", data, "example.xlsx").summary
    '2 participants and 200 trials'
    """
    kind, dataset = pick(kind, _ENDINGS, "export"), read_data(data, study)
    path = _destination(kind, dataset, Path(out) if out else None)
    allowed = AllowList(free_text, listed_names(include))
    if model is not None and kind != "bids":
        raise InputError("--model puts regressors into the events of `subspace export bids` alone.")
    volumes = Volumes(discarded_volumes, repetition_time)
    if volumes != Volumes() and kind != "bids":
        raise InputError("--discarded-volumes and --repetition-time are for `export bids` alone.")
    if kind == "coding":
        return _coding(dataset, path, allowed)
    if kind == "bundle":
        return _bundle(dataset, path, results, allowed)
    rules = [load_rules(dataset).model_dump()] if dataset.log.others else []
    shared = allowed.apply(dataset, rules)
    records = records_of(dataset.study.kind)
    contents = records.export(shared)
    record = _record_of(kind, dataset, path, allowed)
    if volumes != Volumes():
        record.settings.update(discarded_volumes=discarded_volumes, repetition_time=repetition_time)
    if kind == "bids" and records.events:
        screens = records.events(shared, contents.trials.columns, volumes, model is not None)
        contents = replace(contents, events=screens)
    if model is not None:
        record.settings["model"], predicted = _predictions(dataset, model, results)
        if contents.events or not volumes.notes:  # Otherwise no run's start is known.
            name = record.settings["model"]
            found = with_regressors(contents.events, contents.trials, predicted, name)
            contents = replace(contents, events=found)
    allowed.check_names()
    notes = [*filter(None, [contents.not_real]), *_left_out(dataset, allowed), *volumes.notes]
    notes += [f"{file} was passed over." for file in dataset.passed_over]
    notes += [f"In reading: {note}." for note in dataset.log.notes()]
    if kind == "excel":
        with result_folder(path.parent, record, expected=[path.name]) as folder:
            write_excel(contents, folder / path.name, allowed.statement())
    else:
        notes += write_bids(contents, path, record, allowed.statement())
    people, trials = len(contents.participants.rows), len(contents.trials.rows)
    return Exported(path, f"{people:,} participants and {trials:,} trials", notes)


def _predictions(data: Dataset, model: str, results: str | Path | None) -> tuple[str, pd.DataFrame]:
    """The learner's name as it was fitted, and its rows of predictions.csv."""
    # Other exports need no models.
    from modelling.fitting.saved_fits import check_inputs, find_fits

    fits, cure = find_fits(results or results_folder(data.path)), "Run `subspace fit` again."
    assert fits, "`find_fits` has refused a folder that holds none"
    check_inputs(fits, data, cure)
    table = fits.table("predictions.csv")
    if "chosen_value" not in table:
        raise InputError(f"The fits in {fits.place} are from before there were regressors. {cure}")
    model = pick(model, [*table["model"].unique()], f"--model, among the fits in {fits.place}")
    people = dict([*table[table["model"] == model].groupby("participant")])
    own = [
        people[p.id].assign(order=[*p.trials["order"]]) for p in data.participants if p.id in people
    ]
    return model, pd.concat(own)


def _destination(kind: str, data: Dataset, out: Path | None) -> Path:
    results, ending = results_folder(data.path), _ENDINGS[kind]
    name = data.path.stem if data.path.is_file() else data.name
    if out and not out.is_dir() and out.suffix.lower() in _FILE_ENDINGS:
        if out.suffix.lower() != ending:
            wanted = f", or a file name ending in {ending}" if ending else ""
            raise InputError(f"--out {out}: give a folder{wanted}.")
        path = out
    elif kind == "bids":
        path = out or results / "bids"
    else:
        path = (out or results) / (CODING_SHEET if kind == "coding" else name + ending)
    if path.resolve() == data.path.resolve():
        raise InputError(f"--out {out or path} is the data itself. Give another --out.")
    check_apart(path if kind == "bids" else path.parent, data)
    return path


def _record_of(kind: str, data: Dataset, path: Path, allowed: AllowList) -> Results:
    """Unlike a fit, an export depends on the answers and sessions too.

    This record travels with the export, so it numbers any file that the lab has named itself.
    """
    endings = ("_questionnaire.csv", "_questionnaire.xlsx", "_session.json", "_journal.jsonl")
    files = sorted({sibling(person.file, end) for person in data.participants for end in endings})
    checksums = data.checksums | {
        file.relative_to(data.folder).as_posix(): checksum(file)
        for file in files
        if data.on_disk and file.exists()
    }
    folders = (Path(f"sub-{person.id}") for person in data.participants if person.session)
    ours = {file.as_posix() for folder in folders for file in paths_in(folder)}
    inputs = {
        name if name in ours else f"file {number}": digest
        for number, (name, digest) in enumerate(checksums.items(), 1)
    }
    command = f"export-{kind}"
    settings = {"free_text": allowed.free_text, "include": list(allowed.include)}
    if kind != "bids" and path.name != CODING_SHEET:
        command, settings = f"{command}-{path.stem}", settings | {"file": path.name}
    return Results(command, settings, None, inputs, people=data.identities)


def _left_out(data: Dataset, allowed: AllowList) -> list[str]:
    withdrawn = [f"Left out {len(data.withdrawals)} who withdrew."] if data.withdrawals else []
    return withdrawn + allowed.notes()


def _bundle(data: Dataset, path: Path, results: str | Path | None, allowed: AllowList) -> Exported:
    from subspace.work.bundling import write_bundle  # It needs all that a report does.

    if results and not Path(results).is_dir():
        raise InputError(f"--results {results}: there is no such folder. Check the path.")
    folder = Path(results or results_folder(data.path))
    if not folder.exists() and any(path.parent.glob("provenance-[fir]*")):
        folder = path.parent
    notes = write_bundle(data, folder, path, _record_of("bundle", data, path, allowed), allowed)
    notes += _left_out(data, allowed)
    return Exported(path, f"the data and results of {len(data.participants):,} participants", notes)


def _coding(data: Dataset, path: Path, allowed: AllowList) -> Exported:
    if allowed.include:
        raise InputError("A coding sheet holds the descriptions alone. Drop --include.")
    records = records_of(data.study.kind)
    write_sheet = offered(records.write_coding_sheet, data.study, "export coding")
    record = replace(_record_of("coding", data, path, allowed), settings={})
    with result_folder(path.parent, record, merged=["*.[cC][sS][vV]"]) as folder:
        rows = write_sheet(data, path, folder)
    steps = [
        f"Give it and {path.stem}-guide.txt to your raters. They fill in the rating columns and "
        "save the sheet as CSV UTF-8."
    ]
    if path.name != CODING_SHEET:
        steps.append(f"Rename the finished sheet to {CODING_SHEET}.")
    usual = path.parent.resolve() == results_folder(data.path).resolve()
    results = "" if usual else f' --results "{path.parent}"'
    steps.append(f'Then run: subspace report --data "{data.path}"{results}')
    return Exported(path, f"{rows:,} descriptions", steps)
