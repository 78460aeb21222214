"""A behavioural data set in the Brain Imaging Data Structure (BIDS)."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

from study.csv_text import as_text, cells_as_csv
from study.errors import InputError
from study.export.contents import Column, Contents, Described
from study.export.earlier_bids import COMMAND, SUB, EarlierExport
from study.files import check_can_be_folder, json_text, place_for_edited, replace_file, write_files
from study.records.holders import note_holder
from study.records.schema import Withdrawal, id_key, versions
from study.result_folders import (
    forget_removed,
    has_written,
    remove_within,
    result_folder,
    written_in,
)
from study.results import Results, provenance_path

BIDS_VERSION = "1.10.1"
_DESCRIPTION = "dataset_description.json"
_MERGED = (_DESCRIPTION, "README", ".bidsignore", "participants.tsv", "participants.json")


def write_bids(contents: Contents, out: Path, made_from: Results, statement: str) -> list[str]:
    """Write or renew the data set, keeping whatever the lab has added to it.

    `statement` says what it holds and withholds. Returns what the user should know.
    """
    check_can_be_folder(out)
    if not has_written(out, COMMAND) and any(out.glob("[!.]*")):
        raise InputError(
            f"{out} holds files that are not an earlier BIDS export, and is never overwritten. "
            "Give --out a new or empty folder."
        )
    earlier = EarlierExport(out)
    ids, known = contents.participants.rows["participant"].tolist(), earlier.labels
    labels = bids_labels(ids, earlier.labels_to_keep())
    gone = {bids_labels([n.participant], known)[n.participant]: n for n in contents.withdrawn}
    gone = {label: notice for label, notice in gone.items() if label not in labels.values()}
    task = _letters_and_digits(contents.study_name)
    tables = {task: contents.trials} | {task + name: t for name, t in contents.others.items()}
    # BIDS files all of someone's tables by session, or none.
    in_sessions = all("session" in t.columns for t in tables.values() if len(t.rows))
    readme = _readme(contents, tables, statement)
    columns, rows = _participants(contents.participants, labels)
    # The next export needs these to tell our part of a file from the lab's.
    settings = made_from.settings | {"readme": readme, "columns": _sidecar(columns)}
    with result_folder(out, replace(made_from, settings=settings), merged=_MERGED) as root:
        header, rows = earlier.participants_with(list(columns), rows, gone)
        files: dict[str, str | bytes] = {
            _DESCRIPTION: json_text(_description(contents, earlier.json(_DESCRIPTION))),
            ".bidsignore": earlier.ignoring(provenance_path(root, COMMAND).name),
            "README": earlier.readme_with(readme),
            "participants.tsv": cells_as_csv([header, *rows], "\t"),
            "participants.json": json_text(earlier.sidecar_with(_sidecar(columns))),
        }
        files |= {f"code/{name}.json": json_text(each) for name, each in contents.designs.items()}
        for name, table in tables.items():
            if len(table.rows):
                summary = f"{contents.summary} {table.description}"
                files |= _task_files(
                    name, "beh", table, labels, in_sessions, TaskDescription=summary
                )
        if events := contents.events:
            software = {"SoftwareName": "Subspace Lab"}
            files |= _task_files(
                task, "events", events, labels, in_sessions, StimulusPresentation=software
            )
        write_files(root, files)
    notes = [note for each in gone.items() for note in _clear_out(out, *each)]
    if renamed := next((n for n in labels if n not in (labels[n], f"sub-{labels[n]}")), None):
        notes.append(f"In BIDS, {renamed} is sub-{labels[renamed]}: see participants.tsv.")
    return [*notes, f"Before sharing, add Authors and License to {_DESCRIPTION}."]


def _clear_out(out: Path, label: str, notice: Withdrawal) -> Iterator[str]:
    """An edited table of someone who withdrew may be neither shared nor destroyed, so it moves."""
    files = [file for file in sorted(out.glob(f"sub-{label}/**/*")) if file.is_file()]
    exported = written_in(out, COMMAND) if files else {}
    aside = out.resolve().with_name(f"{out.resolve().name}-set-aside")
    for file in files:
        if (name := file.relative_to(out).as_posix()) in exported:
            note_holder(aside, COMMAND, {notice.session: id_key(notice.participant)}, adding=True)
            aside.mkdir(exist_ok=True)
            kept = place_for_edited(aside / file.name, content := file.read_bytes())
            replace_file(kept, content)
            remove_within(out, name)
            yield f"{notice.participant} has withdrawn, so their edited table is now {kept}."
        else:
            yield f"{notice.participant} has withdrawn. Before sharing, remove your {file}."
    if files:
        forget_removed(out, COMMAND)


def _letters_and_digits(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9]", "", unicodedata.normalize("NFKD", text))


def _stem(name: str) -> str:
    """Every label gets sub- before it, so an ID that has that already loses it."""
    return _letters_and_digits(name[4:] if SUB.match(name) else name) or "p"


def bids_labels(ids: Sequence[str], earlier: Mapping[str, str] | None = None) -> dict[str, str]:
    """A-001 becomes A001, or A001x2 if that is taken in any letter case.

    An earlier label stays with its person, since the lab may have filed recordings under it.
    """
    earlier = earlier or {}
    labels = {name: earlier[name] for name in ids if name in earlier}
    new = set(ids) - labels.keys()
    # The lab may have listed sub-05 there before their data came.
    labels |= {
        f"sub-{name}": name
        for name, label in earlier.items()
        if name == label and name not in labels and f"sub-{name}" in new
    }
    taken = {label.casefold() for label in earlier.values()}
    stems = {name: _stem(name) for name in sorted(set(ids) - labels.keys())}
    # An ID that is fit to be a label has the first claim to it, then one that has only sub- more.
    for name in sorted(stems, key=lambda n: (n != stems[n], n != f"sub-{stems[n]}")):
        choices = (stems[name] if n == 1 else f"{stems[name]}x{n}" for n in count(1))
        labels[name] = next(label for label in choices if label.casefold() not in taken)
        taken.add(labels[name].casefold())
    return labels


def _description(contents: Contents, kept: dict[str, Any]) -> dict[str, Any]:
    """What a lab has added, such as Authors and License, is kept."""
    maker = {"Name": "Subspace Lab", "Version": versions().get("subspace-lab", "")}
    makers = kept.get("GeneratedBy", [])
    others = [m for m in makers if isinstance(m, dict) and m.get("Name") != maker["Name"]]
    name = re.sub(r" \([A-Z ]+ DATA\)$", "", str(kept.get("Name", contents.study_name)))
    mark = contents.not_real.partition(":")[0]
    standard = {"Name": name, "BIDSVersion": BIDS_VERSION, "DatasetType": "raw"}
    renewed = {"Name": f"{name} ({mark})" if mark else name, "GeneratedBy": [maker, *others]}
    return standard | kept | renewed


def _readme(contents: Contents, tables: Mapping[str, Described], statement: str) -> list[str]:
    paragraphs = [
        f"{contents.study_name}: behavioural data, exported by Subspace Lab.",
        contents.not_real,
        contents.summary,
        "\n".join(f"task-{n}: {t.description}" for n, t in tables.items() if len(t.rows)),
        "Each table's columns are described in the JSON file of the same task. "
        "code/study.json holds the whole design and its wording.",
        "Anyone who withdrew is left out. No other exclusion has been applied.",
        f"{statement} Any text that could pass for a formula has an apostrophe before it.",
    ]
    return list(filter(None, paragraphs))


def _participants(
    table: Described, labels: Mapping[str, str]
) -> tuple[dict[str, Column], list[list[str]]]:
    columns = {"participant_id": Column("The participant's label in this data set.")}
    columns |= table.columns
    rows = [[f"sub-{labels[name]}", *cells] for name, *cells in table.cells()]
    if any(name != label for name, label in labels.items()):
        columns["original_id"] = Column("The lab's ID, of which BIDS allows letters and digits.")
        rows = [[*row, name] for row, name in zip(rows, table.rows["participant"], strict=True)]
    return columns, [[str(_cell(cell)) for cell in row] for row in rows]


def _task_files(
    task: str,
    suffix: str,
    table: Described,
    labels: Mapping[str, str],
    in_sessions: bool,
    **about: object,
) -> dict[str, str | bytes]:
    """Each person's table, and their one sidecar. The events of a scanner's run have their own."""
    by_file, names = defaultdict(list), list(table.columns)
    for name, *cells in table.cells():
        subject, where = f"sub-{labels[name]}", ""
        if suffix == "events" and "run" in names:
            run = cells[names.index("run")]
            where = f"_acq-scanner_run-{run}" if run else "_acq-booth"
        place = [subject, f"ses-{cells[names.index('session')]}"] if in_sessions else [subject]
        file = f"{'/'.join(place)}/beh/{'_'.join(place)}_task-{task}{where}_{suffix}.tsv"
        by_file[file].append(map(_cell, cells))
    tables = {file: cells_as_csv([names, *rows], "\t") for file, rows in by_file.items()}
    sidecar = {"TaskName": task} | about | _sidecar(table.columns)
    return {**tables, f"task-{task}_{suffix}.json": json_text(sidecar)}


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
