"""A behavioural data set in the Brain Imaging Data Structure (BIDS)."""

import csv
import json
import re
import shutil
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import Any

from study.errors import InputError
from study.export.contents import Column, Contents, Described
from study.files import check_can_be_folder, read_text
from study.reading.delimited import as_text
from study.records.schema import versions
from study.results import Results, provenance_path, read_provenance, result_folder

BIDS_VERSION = "1.10.1"
_COMMAND = "export-bids"
_DESCRIPTION = "dataset_description.json"


def write_bids(contents: Contents, out: Path, inputs: Mapping[str, str]) -> dict[str, str]:
    """Write or renew the data set, and return each participant's BIDS label."""
    earlier = _earlier_export(out)
    labels = bids_labels(contents.participants.rows["participant"].tolist())
    task = _letters_and_digits(contents.study_name)
    tables = {task: contents.trials} | {task + name: t for name, t in contents.others.items()}
    settings = {"free_text": contents.free_text}
    with result_folder(out, Results(_COMMAND, settings, None, inputs)) as root:
        _write_json(root / _DESCRIPTION, _description(contents, out / _DESCRIPTION))
        _write_json(root / "code" / "study.json", contents.design)
        _write_text(root / ".bidsignore", f"{provenance_path(root, _COMMAND).name}\n")
        _write_text(root / "README", _readme(contents, tables, out / "README"))
        _write_participants(root, contents.participants, labels)
        for name, table in tables.items():
            _write_task(root, name, table, contents.summary, labels)
        written = {file.relative_to(root).as_posix() for file in root.rglob("*")}
    # Even if they were edited since: someone who has withdrawn must not stay behind.
    for name in {name.partition("/")[0] for name in earlier} - written:
        if re.fullmatch(r"sub-[A-Za-z0-9]+", name) and (out / name).is_dir():
            shutil.rmtree(out / name)
    for stale in out.glob("sub-*/beh/*_beh.tsv"):
        if (name := stale.relative_to(out).as_posix()) in earlier and name not in written:
            stale.unlink()
    return labels


def _earlier_export(out: Path) -> dict[str, str]:
    """The checksums of what was exported here before."""
    check_can_be_folder(out)
    if provenance_path(out, _COMMAND).exists():
        try:
            return read_provenance(out, _COMMAND)["outputs"]
        except InputError:
            pass
    if out.exists() and any(not entry.name.startswith(".") for entry in out.iterdir()):
        raise InputError(
            f"{out} holds files that are not an earlier BIDS export, and is never overwritten. "
            "Give --out a new or empty folder."
        )
    return {}


def _letters_and_digits(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9]", "", unicodedata.normalize("NFKD", text))


def bids_labels(ids: Sequence[str]) -> dict[str, str]:
    """A-001 becomes A001, or A001x2 if that is taken in any letter case."""
    labels = {name: name for name in ids if name == _letters_and_digits(name)}
    taken = {label.casefold() for label in labels.values()}
    for name in sorted(set(ids) - labels.keys()):
        stem = _letters_and_digits(name) or "p"
        choices = (stem if n == 1 else f"{stem}x{n}" for n in count(1))
        labels[name] = next(label for label in choices if label.casefold() not in taken)
        taken.add(labels[name].casefold())
    return labels


def _description(contents: Contents, existing: Path) -> dict[str, Any]:
    """What a lab has added, such as Authors and License, is kept."""
    try:
        kept = dict(json.loads(read_text(existing))) if existing.exists() else {}
    except (ValueError, TypeError):
        raise InputError(f"{existing} is not valid JSON. Mend it, or remove it.") from None
    name = re.sub(r" \([A-Z ]+ DATA\)$", "", str(kept.get("Name", contents.study_name)))
    mark = contents.not_real.partition(":")[0]
    return kept | {
        "Name": f"{name} ({mark})" if mark else name,
        "BIDSVersion": BIDS_VERSION,
        "DatasetType": "raw",
        "GeneratedBy": [{"Name": "Subspace Lab", "Version": versions().get("subspace-lab", "")}],
    }


def _readme(contents: Contents, tables: Mapping[str, Described], existing: Path) -> str:
    """Ours, and below its last line whatever a lab has written."""
    end = "Text below this line is kept when the data are exported again."
    own = read_text(existing).rpartition(end)[2].strip() if existing.exists() else ""
    paragraphs = [
        f"{contents.study_name}: behavioural data, exported by Subspace Lab.",
        contents.not_real,
        contents.summary,
        "\n".join(f"task-{n}: {t.description}" for n, t in tables.items() if len(t.rows)),
        "Each table's columns are described in the JSON file of the same task. "
        "code/study.json holds the whole design and its wording.",
        "Anyone who withdrew is left out. No other exclusion has been applied.",
        "Typed text is included, with an apostrophe before any that a spreadsheet would take for "
        "a formula."
        if contents.free_text
        else "Typed text and the times of testing are left out.",
        end,
        own,
    ]
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def _write_participants(root: Path, table: Described, labels: Mapping[str, str]) -> None:
    columns = dict(table.columns)
    renamed = any(name != label for name, label in labels.items())
    if renamed:
        columns["original_id"] = Column("The lab's ID, of which BIDS allows letters and digits.")
    rows = [
        [f"sub-{labels[name]}", *cells, *([name] if renamed else [])]
        for name, *cells in table.cells()
    ]
    _write_tsv(root / "participants.tsv", ["participant_id", *columns], rows)
    identifier = {"participant_id": Column("The participant's label in this data set.")}
    _write_json(root / "participants.json", _sidecar(identifier | columns))


def _write_task(
    root: Path, task: str, table: Described, summary: str, labels: Mapping[str, str]
) -> None:
    by_person = defaultdict(list)
    for name, *cells in table.cells():
        by_person[f"sub-{labels[name]}"].append(cells)
    for subject, rows in by_person.items():
        _write_tsv(root / subject / "beh" / f"{subject}_task-{task}_beh.tsv", table.columns, rows)
    if by_person:
        about = {"TaskName": task, "TaskDescription": f"{summary} {table.description}"}
        _write_json(root / f"task-{task}_beh.json", about | _sidecar(table.columns))


def _sidecar(columns: Mapping[str, Column]) -> dict[str, Any]:
    return {
        name: {"Description": column.description}
        | ({"Units": column.units} if column.units else {})
        | ({"Levels": {_cell(k): v for k, v in column.levels.items()}} if column.levels else {})
        for name, column in columns.items()
    }


def _cell(value: object) -> object:
    if isinstance(value, str):
        # A row is one line, and a tab ends a cell.
        return as_text(re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", value).strip()) or "n/a"
    return "n/a" if value is None else value


def _write_tsv(path: Path, header: Iterable[str], rows: Iterable[Sequence[object]]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter="\t", lineterminator="\n")
        writer.writerow(header)
        writer.writerows(map(_cell, row) for row in rows)


def _write_json(path: Path, record: Mapping[str, Any]) -> None:
    _write_text(path, json.dumps(record, indent=2, ensure_ascii=False) + "\n")


def _write_text(path: Path, text: str) -> None:
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(text.encode())
