"""One ZIP file for an archive such as OSF: data, settings, results, and how to make them again."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from modelling.fitting.saved_fits import check_fits_are_of, checksums_of, study_for
from modelling.inference.settings import COVARIATES
from modelling.own_files import OWN, packed_files
from study.design.base import Study
from study.design.loading import load_study
from study.design.settings import read_toml, validate
from study.errors import InputError
from study.export.allowed import AllowList
from study.export.shared_data import is_read_alike, shared_files, shared_ratings
from study.files import checksum, file_name, json_text, write_files
from study.paradigm import load_rules, rules_for
from study.reading.dataset import Dataset
from study.reading.discovery import CODING_SHEET
from study.reading.reader import read_data
from study.records.schema import maker, versions
from study.registry import PARADIGMS
from study.result_folders import result_folder
from study.results import Results, find_results, read_results, write_provenance
from subspace.places import simulations_folder
from subspace.work.remaking import (
    REMADE,
    arguments_of,
    changes_from,
    quoted,
    toml_bytes,
    variables_of,
)
from subspace.work.reporting import coding_sheet_for, report

_SIMULATING = ("simulate", *(f"simulate-{kind}" for kind in PARADIGMS))
_COMMANDS = ("fit", "infer", "recover", "power", *_SIMULATING)  # in the order in which they run
_README = """# {name}

Data and results from {maker}, for {people} participants.

{remarks}

| Here | Holds |
|---|---|
| `data/` | The trials as they were analysed, and the rules of the analysis |
| `results/` | `report.html`, the tables, the figures, and each command's `provenance-*.json` |
| `settings/` | The study's design and pictures, and the versions of the software |
| `checksums.txt` | The SHA-256 checksum of every other file |

## To make the results again

Install {maker}. In this folder, run `python remake.py`, which writes to `{remade}/`. On the
same kind of processor, with the same versions, the tables are identical. It runs:

```
{commands}
```
"""
_REMAKE = '''"""Makes the results again, in the folder `{remade}`."""

import subprocess
import sys
from pathlib import Path

COMMANDS = {commands}

for arguments in COMMANDS:
    print("subspace", *arguments, flush=True)
    command = [sys.executable, "-m", "subspace", *arguments]
    subprocess.run(command, cwd=Path(__file__).parent, check=True)
'''


def write_bundle(
    data: Dataset, results: Path, path: Path, record: Results, allowed: AllowList
) -> list[str]:
    """Returns what the user should know. The report is made anew, from the data as packed."""
    if not data.on_disk:
        raise InputError("A bundle packs files. Save the data, and give their path as --data.")
    stored, gaps = _stored_results(data, results)
    stored, cures = _those_allowed(stored, data, allowed, gaps)
    earlier, rules = find_results(results, "report"), load_rules(data).model_dump()
    in_use = [rules, *(each.settings.get("rules", {}) for each in (*stored, earlier) if each)]
    shared = allowed.apply(data, in_use, {name for own in stored for name in variables_of(own)})
    allowed.check_names()
    with result_folder(path.parent, record, expected=[path.name]) as scratch:
        root, place = scratch / "bundle", Path("data", path.stem)
        packed = _pack_data(shared, root / place)
        if odd := len(data.log.odd_rows):
            gaps.append(f"Odd rows or cells of the lab's files that were left out: {odd:,}.")
        if not is_read_alike(shared, packed):
            gaps.append(
                "The packed trials are not read quite as the lab's own files were, so results "
                "that are made again may differ."
            )
        (root / "results").mkdir()
        stored = [_pack_results(each, root, data, packed) for each in stored]
        gaps += _without_files(stored) + _pack_pictures(data.study, root)
        flags = ["--data", place.as_posix()]
        if study := _study_to_name(data):
            flags += ["--study", _study_flag(study, root)]
        if sheet := coding_sheet_for(data, [results]):
            write_files(root / "results", {CODING_SHEET: shared_ratings(sheet, data, shared)})
        stored.append(_new_report(packed, earlier, rules, root / "results"))
        commands = [
            arguments_of(each, flags, _study_of(each, data.study, root), _rules_of(each, rules))
            for each in stored
        ]
        _study_flag(data.study, root)
        _describe(root, data, path.stem, commands, [allowed.statement(), *gaps])
        _zip(root, scratch / path.name, path.stem)
        shutil.rmtree(root)
    notes = [f"It has the results of: {', '.join(each[0] for each in commands)}.", *gaps, *cures]
    if data.study.picture_files():
        notes.append("It has the study's pictures. Check that you may share them.")
    return notes


def _stored_results(data: Dataset, folder: Path) -> tuple[list[Results], list[str]]:
    found, gaps, shown = [], [], find_results(folder, "report")
    simulated = shown and shown.settings["results"].get("simulations")
    simulations = simulations_folder(data.study)
    current = data.checksums | checksums_of(find_results(folder, "fit"))
    for command in _COMMANDS:
        each = find_results(folder, command)
        if not each and command in _SIMULATING and (other := find_results(simulations, command)):
            each = other if other.provenance == simulated else None
        if each and command in ("fit", "infer"):
            check_fits_are_of(each, data)
        if each and not each.inputs.items() <= current.items():
            gaps.append(f"The results of `subspace {command}` are of other data or fits: left out.")
        elif each:
            found.append(each)
    return found, gaps


def _those_allowed(
    stored: list[Results], data: Dataset, allowed: AllowList, gaps: list[str]
) -> tuple[list[Results], list[str]]:
    """A variable's values show all through an inference, so that goes whole or not at all."""
    for each in (each for each in stored if each.command == "infer"):
        covariates = [*each.table(COVARIATES)][1:] if each.has(COVARIATES) else []
        if wanted := allowed.wanting(data, variables_of(each), covariates):
            gaps.append(
                "The results of `subspace infer` are left out, since they show variables that are "
                "withheld, and cannot be made again without them."
            )
            names = quoted(",".join(dict.fromkeys([*allowed.include, *wanted])))
            cure = f"To pack them, with each person's values, add --include {names}."
            return [own for own in stored if own is not each], [cure]
    return stored, []


def _study_to_name(data: Dataset) -> Study | None:
    return None if all(person.session for person in data.participants) else data.study


def _pack_data(shared: Dataset, folder: Path) -> Dataset:
    """Returns the data as they are read from there."""
    write_files(folder, dict(shared_files(shared)))
    if (rules := shared.folder / "analysis.toml").is_file():  # Its comments may name people.
        write_files(folder, {rules.name: toml_bytes(read_toml(rules))})
    study = _study_to_name(shared)
    return read_data(folder, study and validate(type(study), study.shareable(), folder))


def _pack_results(results: Results, root: Path, data: Dataset, packed: Dataset) -> Results:
    """Only what is as it was written, and with none of this computer's files in its provenance."""
    folder = root / "results"
    for name in results.outputs:
        if not (folder / name).resolve().is_relative_to(folder.resolve()):
            raise InputError(f"{results.place}: its provenance names {name}, which is not in it.")
    write_files(folder, {name: results.content(name) for name in results.outputs})
    files, record = packed_files(results)
    for name, file in files.items():
        if (root / name).exists() and checksum(root / name) != checksum(file):
            raise InputError(
                f"{file} and another file would both be {name} in the bundle. Rename one, and run "
                f"`subspace {results.command}` again."
            )
        write_files(root, {name: file.read_bytes()})
    settings: dict[str, Any] = results.settings | {"files": record}
    if model := settings.get("model"):  # It may be the path of a learner's file.
        settings["model"] = record[0]["learner"] if record else file_name(model)
    if isinstance(settings.get("study"), dict):
        settings["study"] = study_for(None, results).shareable()
    inputs = {name: own for name, own in results.inputs.items() if name not in data.checksums}
    if inputs != results.inputs:
        inputs |= packed.checksums
    write_provenance(folder, results := replace(results, settings=settings, inputs=inputs))
    return results


def _without_files(stored: Sequence[Results]) -> list[str]:
    """A learner from a notebook has none."""
    return [
        f"The learner {name} has no file here, so the results of `subspace {each.command}` cannot "
        f"be made again until one is put in {OWN}/."
        for each in stored
        if each.command in ("fit", "infer")
        for name, source in each.settings["models"].items()
        if source and name not in [entry["learner"] for entry in each.settings["files"]]
    ]


def _pack_pictures(study: Study, root: Path) -> list[str]:
    """Beside the study's file, which names them without their folders."""
    files = study.picture_files()
    packed = {file.name: file for file in files if file.is_file()}
    write_files(root / "settings", {name: file.read_bytes() for name, file in packed.items()})
    if not (lacking := [file.name for file in files if packed.get(file.name) != file]):
        return []
    return [
        f"{len(lacking)} of the study's pictures, such as {lacking[0]}, are missing or share a "
        "name. Until they are in settings/, only fit, infer and report can be made again."
    ]


def _study_flag(study: Study, root: Path) -> str:
    """A shipped study's name if that will do, and otherwise the path of its file."""
    name, design = f"settings/study-{study.name}.toml", study.shareable()
    write_files(root, {name: toml_bytes(design)})
    with suppress(InputError):
        if load_study(study.name).shareable() == design:
            return study.name
    return name


def _study_of(results: Results, of_data: Study, root: Path) -> str:
    study = results.settings.get("study", of_data.name)
    if isinstance(study, dict):
        return _study_flag(study_for(None, results), root)
    return _study_flag(of_data, root) if study == of_data.name else study


def _rules_of(results: Results, rules: dict[str, Any]) -> dict[str, Any]:
    """Those that its command would find by itself."""
    if results.command == "power" and not results.inputs.keys() - {"fits.csv"}:
        return rules_for(study_for(None, results), None).model_dump()
    return rules


def _new_report(
    packed: Dataset, earlier: Results | None, rules: dict[str, Any], out: Path
) -> Results:
    """As the last one was made, but with nothing in it that the packed data lack."""
    changes = changes_from(rules, earlier.settings["rules"] if earlier else {})
    report(packed, out, seed=(earlier and earlier.seed) or 0, changes=list(changes))
    return read_results(out, "report")


def _describe(
    root: Path, data: Dataset, name: str, commands: list[list[str]], remarks: list[str]
) -> None:
    if data.withdrawals:
        remarks = [f"{len(data.withdrawals)} more withdrew, and are not here.", *remarks]
    lines = [" ".join(["subspace", *map(quoted, each)]) for each in commands]
    readme = _README.format(
        name=name,
        maker=maker(),
        people=len(data.participants),
        remarks="\n\n".join(remarks),
        remade=REMADE,
        commands="\n".join(lines),
    )
    listing = "[\n" + "".join(f"    {each!r},\n" for each in commands) + "]"
    texts = {"README.md": readme, "remake.py": _REMAKE.format(remade=REMADE, commands=listing)}
    texts["settings/versions.json"] = json_text(versions())
    write_files(root, texts)
    sums = "".join(f"{checksum(file)}  {name}\n" for name, file in _files(root))
    write_files(root, {"checksums.txt": sums})


def _files(root: Path) -> Iterator[tuple[str, Path]]:
    for file in sorted(root.rglob("*"), key=Path.as_posix):
        if file.is_file() and not file.name.startswith("."):
            yield file.relative_to(root).as_posix(), file


def _zip(root: Path, path: Path, top: str) -> None:
    with ZipFile(path, "w") as archive:
        for name, file in _files(root):
            # A fixed date, so that the same results give the same bytes.
            entry = ZipInfo(f"{top}/{name}", (2000, 1, 1, 0, 0, 0))
            entry.external_attr = 0o644 << 16
            archive.writestr(entry, file.read_bytes(), ZIP_DEFLATED)
