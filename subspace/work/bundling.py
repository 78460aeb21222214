"""One ZIP file for an archive such as OSF: data, settings, results, and how to make them again."""

import json
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from modelling.fitting.earlier import check_fits_are_of, checksums_of
from modelling.learners import OWN
from study.analysis_rules import load_rules, rules_for
from study.design.base import Study
from study.design.loading import load_study
from study.design.settings import validate
from study.errors import InputError
from study.export.shared_data import shared_files, shared_ratings
from study.files import checksum
from study.paradigm import records_of
from study.reading.dataset import Dataset
from study.reading.discovery import CODING_SHEET
from study.records.schema import maker, versions
from study.registry import PARADIGMS
from study.result_folders import result_folder
from study.results import Results, provenance_path, read_provenance, write_provenance
from subspace.places import SIMULATIONS
from subspace.work.remaking import REMADE, arguments_of, changes_from, toml_value
from subspace.work.reporting import report

_SIMULATING = ("simulate", *(f"simulate-{kind}" for kind in PARADIGMS))
_COMMANDS = ("fit", "infer", "recover", "power", *_SIMULATING)  # in the order in which they run
_README = """# {name}

Data and results from {maker}, for {people} participants.{remarks}

| Here | Holds |
|---|---|
| `data/` | The trials, and the rules of the analysis |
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
    data: Dataset, results: Path, path: Path, made_from: Results, free_text: bool
) -> list[str]:
    """Returns what the user should know. The report is made anew, from the data as packed."""
    if not data.on_disk:
        raise InputError("A bundle packs files. Save the data, and give their path as --data.")
    stored, notes = _stored_results(data, results)
    record = replace(made_from, command=f"export-bundle-{path.stem}", settings={"file": path.name})
    with result_folder(path.parent, record, expected=[path.name]) as scratch:
        root = scratch / "bundle"
        place = Path("data", data.name)
        folder = place if data.path.is_dir() else place.parent
        _write(root / folder, dict(shared_files(data, free_text)))
        (root / "results").mkdir()
        for each in stored:
            _copy(each, root / "results")
        notes += _pack_learners(stored, root) + _pack_pictures(data.study, root)
        study, rules = _study_flag(data.study, root), load_rules(data).model_dump()
        needs_study = not all(person.session for person in data.participants)
        flags = ["--data", place.as_posix(), *["--study", study] * needs_study]
        stored.append(_new_report(data, results, root, place, free_text))
        commands = [
            arguments_of(
                each, flags, _study_of(each, data.study, root), _rules_of(each, data, rules)
            )
            for each in stored
        ]
        _describe(root, data, commands, free_text)
        _zip(root, scratch / path.name, path.stem)
        shutil.rmtree(root)
    if needs_study:
        notes.append("Your own trial files are packed as they are. Check them before sharing.")
    return [f"It has the results of: {', '.join(each[0] for each in commands)}.", *notes]


def _read(folder: Path, command: str) -> Results | None:
    if not provenance_path(folder, command).exists():
        return None
    return Results(command, **read_provenance(folder, command), folder=folder)


def _stored_results(data: Dataset, folder: Path) -> tuple[list[Results], list[str]]:
    found, notes, shown = [], [], _read(folder, "report")
    simulated = shown and shown.settings["results"].get("simulations")
    current = data.checksums | checksums_of(_read(folder, "fit"))
    for command in _COMMANDS:
        each = _read(folder, command)
        if not each and command in _SIMULATING and (other := _read(SIMULATIONS, command)):
            each = other if other.provenance == simulated else None
        if each and command in ("fit", "infer"):
            check_fits_are_of(each, data)
        if each and not each.inputs.items() <= current.items():
            notes.append(
                f"The results of `subspace {command}` are of other data or fits: left out."
            )
        elif each:
            found.append(each)
    return found, notes


def _write(folder: Path, files: dict[str, bytes]) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def _design(stored: Any, place: object) -> Study:
    return validate(records_of(stored["kind"]).study, stored, place)


def _copy(results: Results, folder: Path) -> None:
    """Only what is as it was written, and with no path of this computer in its provenance."""
    if strays := [
        name
        for name in results.outputs
        if not (folder / name).resolve().is_relative_to(folder.resolve())
    ]:
        raise InputError(f"{results.place}: its provenance names {strays[0]}, which is not in it.")
    _write(folder, {name: results.content(name) for name in results.outputs})
    settings = dict(results.settings)
    if isinstance(settings.get("study"), dict):
        settings["study"] = _design(settings["study"], results.place).shareable()
    write_provenance(folder, replace(results, settings=settings))


def _pack_learners(stored: Sequence[Results], root: Path) -> list[str]:
    files = {checksum(file): file for file in (*Path().glob("*.py"), *OWN.glob("*.py"))}
    models = [each.settings["models"] for each in stored if each.command in ("fit", "infer")]
    own = {name: source for each in models for name, source in each.items() if source}
    for source in {*own.values()} & files.keys():
        _write(root / OWN, {files[source].name: files[source].read_bytes()})
    return [
        f"The file of the learner {name} is not in {OWN}/ as it was fitted. Add it to the bundle."
        for name, source in own.items()
        if source not in files
    ]


def _pack_pictures(study: Study, root: Path) -> list[str]:
    """Beside the study's file, which names them without their folders."""
    files = study.picture_files()
    packed = {file.name: file for file in files if file.is_file()}
    _write(root / "settings", {name: file.read_bytes() for name, file in packed.items()})
    if lacking := [file for file in files if packed.get(file.name) != file]:
        return [
            f"{len(lacking)} of the study's pictures, such as {lacking[0]}, are missing or share a "
            "name. Until they are in settings/, only fit, infer and report can be made again."
        ]
    return ["It has the study's pictures. Check that you may share them."] * bool(files)


def _study_flag(study: Study, root: Path) -> str:
    """A shipped study's name if that will do, and otherwise the path of its file."""
    name, design = f"settings/study-{study.name}.toml", study.shareable()
    lines = (f"{key} = {toml_value(x)}\n" for key, x in design.items() if x is not None)
    _write(root, {name: "".join(lines).encode()})
    with suppress(InputError):
        if load_study(study.name).shareable() == design:
            return study.name
    return name


def _study_of(results: Results, of_data: Study, root: Path) -> str:
    study = results.settings.get("study", of_data.name)
    if isinstance(study, dict):
        return _study_flag(_design(study, results.place), root)
    return _study_flag(of_data, root) if study == of_data.name else study


def _rules_of(results: Results, data: Dataset, rules: dict[str, Any]) -> dict[str, Any]:
    """Those that its command would find by itself."""
    if results.command == "power" and not results.inputs.keys() - {"fits.csv"}:
        return rules_for(_design(results.settings["study"], results.place), None).model_dump()
    return rules


def _new_report(data: Dataset, results: Path, root: Path, place: Path, free_text: bool) -> Results:
    """As the last one was made, but with nothing in it that the packed data lack."""
    earlier, out = _read(results, "report"), root / "results"
    sheets = [folder / CODING_SHEET for folder in (results, data.folder)]
    if records_of(data.study.kind).write_coding_sheet and (
        sheet := next(filter(Path.is_file, sheets), None)
    ):
        _write(out, {CODING_SHEET: shared_ratings(sheet, data, free_text)})
    rules = earlier.settings["rules"] if earlier else {}
    report(
        root / place,
        out,
        study=None if all(person.session for person in data.participants) else data.study,
        seed=(earlier and earlier.seed) or 0,
        changes=list(changes_from(load_rules(data).model_dump(), rules)),
    )
    return Results("report", **read_provenance(out, "report"), folder=out)


def _describe(root: Path, data: Dataset, commands: list[list[str]], free_text: bool) -> None:
    remarks = " Typed answers, notes and the dates of sessions are withheld." * (not free_text)
    if data.withdrawals:
        remarks += f" {len(data.withdrawals)} more withdrew, and are not here."
    lines = [" ".join(["subspace", *map(_quoted, each)]) for each in commands]
    readme = _README.format(
        name=data.name,
        maker=maker(),
        people=len(data.participants),
        remarks=remarks,
        remade=REMADE,
        commands="\n".join(lines),
    )
    listing = "[\n" + "".join(f"    {each!r},\n" for each in commands) + "]"
    texts = {"README.md": readme, "remake.py": _REMAKE.format(remade=REMADE, commands=listing)}
    texts["settings/versions.json"] = json.dumps(versions(), indent=2) + "\n"
    _write(root, {name: text.encode() for name, text in texts.items()})
    sums = "".join(f"{checksum(file)}  {name}\n" for name, file in _files(root))
    _write(root, {"checksums.txt": sums.encode()})


def _quoted(word: str) -> str:
    """For reading and typing. remake.py passes the words with no shell."""
    if re.fullmatch(r"[\w./,=+-]+", word):
        return word
    return "'" + word.replace("'", "'\\''") + "'" if re.search(r'["$`\\!]', word) else f'"{word}"'


def _files(root: Path) -> Iterator[tuple[str, Path]]:
    for file in sorted(root.rglob("*"), key=Path.as_posix):
        if file.is_file() and not file.name.startswith("."):
            yield file.relative_to(root).as_posix(), file


def _zip(root: Path, path: Path, top: str) -> None:
    with ZipFile(path, "w") as archive:
        for name, file in _files(
            root
        ):  # A fixed date, so that the same results give the same bytes.
            entry = ZipInfo(f"{top}/{name}", (2000, 1, 1, 0, 0, 0))
            entry.external_attr = 0o644 << 16
            archive.writestr(entry, file.read_bytes(), ZIP_DEFLATED)
