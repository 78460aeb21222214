"""A data set, exported for an archive, a spreadsheet or raters."""

from dataclasses import dataclass
from pathlib import Path

from study.coding import CODING_SHEET, write_coding_sheet
from study.dataset import BaseDataset, Dataset, KleinDataset, read_any_data
from study.discovery import sibling
from study.errors import InputError, pick
from study.export.bids import write_bids
from study.export.contents import Contents
from study.export.excel import write_excel
from study.export.klein import klein_contents
from study.export.reward_maps import reward_map_contents
from study.files import checksum
from study.results import write_provenance
from subspace.places import check_apart, results_folder

_ENDINGS = {"bids": "", "excel": ".xlsx", "coding": ".csv"}
_FILE_ENDINGS = (".xlsx", ".xls", ".csv", ".tsv", ".zip", ".txt", ".json", ".ods")


@dataclass(frozen=True)
class Exported:
    path: Path  # the BIDS folder, the workbook or the coding sheet
    summary: str
    notes: list[str]


def export(
    kind: str,
    data: str | Path,
    out: str | Path | None = None,
    *,
    study: str | Path | None = None,
    free_text: bool = False,
) -> Exported:
    """`kind` is bids, excel or coding. Only BIDS, made for sharing, needs `free_text` asked for."""
    kind, data = pick(kind, _ENDINGS, "export"), Path(data)
    path = _destination(kind, data, Path(out) if out else None)
    dataset, free_text = read_any_data(data, study), free_text or kind == "excel"
    if isinstance(dataset, KleinDataset):
        if kind == "coding":
            raise InputError(
                f"{data} holds a Klein study, which asks for no descriptions to rate. "
                "Export it as bids or excel."
            )
        contents = klein_contents(dataset, free_text=free_text)
    elif kind == "coding":
        return _coding(dataset, path)
    else:
        contents = reward_map_contents(dataset, free_text=free_text)
    notes = _notes(contents) + [f"{file} was passed over." for file in dataset.passed_over]
    if kind == "excel":
        write_excel(contents, path, _inputs(dataset))
    else:
        labels = write_bids(contents, path, _inputs(dataset))
        notes += _bids_notes(labels, free_text)
    people, trials = len(contents.participants.rows), len(contents.trials.rows)
    return Exported(path, f"{people:,} participants and {trials:,} trials", notes)


def _destination(kind: str, data: Path, out: Path | None) -> Path:
    results, ending = results_folder(data), _ENDINGS[kind]
    named = out and not out.is_dir() and out.suffix.lower() in _FILE_ENDINGS
    if out and named and out.suffix.lower() != ending:
        wanted = f", or a file name ending in {ending}" if ending else ""
        raise InputError(f"--out {out}: give a folder{wanted}.")
    if kind == "bids":
        path = out or results / "bids"
    elif out and named:
        path = out
    else:
        path = (out or results) / (CODING_SHEET if kind == "coding" else results.name + ending)
    if path.resolve() == data.resolve():
        raise InputError(f"--out {out or path} is the data itself. Give another --out.")
    check_apart(path if kind == "bids" else path.parent, data)
    return path


def _inputs(data: BaseDataset) -> dict[str, str]:
    """Unlike a fit, an export depends on the answers and sessions too."""
    endings = ("_questionnaire.csv", "_questionnaire.xlsx", "_session.json", "_journal.jsonl")
    files = sorted({sibling(person.file, end) for person in data.participants for end in endings})
    return data.checksums | {
        file.relative_to(data.folder).as_posix(): checksum(file) for file in files if file.exists()
    }


def _notes(contents: Contents) -> list[str]:
    withdrawn = f"Left out {contents.withdrawn} who withdrew." if contents.withdrawn else ""
    return [note for note in (contents.not_real, withdrawn) if note]


def _bids_notes(labels: dict[str, str], free_text: bool) -> list[str]:
    renamed = [f"{name} is sub-{label}" for name, label in labels.items() if name != label][:1]
    return [
        *(f"BIDS allows only letters and digits, so {r}: see participants.tsv." for r in renamed),
        "Typed text is included. Read it for anything that identifies someone before sharing."
        if free_text
        else "Typed text is left out; --free-text includes it.",
        "Before sharing, add Authors and License to dataset_description.json.",
    ]


def _coding(data: Dataset, path: Path) -> Exported:
    rows = write_coding_sheet(data, path)
    outputs = {path.name: checksum(path)}
    write_provenance(path.parent, "export-coding", {}, None, _inputs(data), outputs)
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
