"""Taking a person out of results and exports.

A result is written anew with only what does not depend on them: the others' own rows, pages and
files. The usual rule for replacing results then removes the rest, and spares what was edited.
"""

import codecs
import csv
import html
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from study.csv_text import as_typed, cells_as_csv
from study.errors import InputError, message_of
from study.export.bids import bids_labels
from study.export.earlier_bids import EarlierExport
from study.export.excel import workbook_without
from study.files import checksum, clear_drafts, replace_or_remove, write_files
from study.ownership import are_of, data_of, read_mark
from study.reading.withdrawn import FileWithdrawal, inputs_for
from study.records.holders import People, code_of, holder_at, id_code
from study.records.withdrawal import Outcome
from study.result_folders import (
    STORES,
    edited_files,
    forget_removed,
    intact_provenance,
    pending_path,
    replacing,
    written_in,
)
from study.results import Results, provenance_path
from study.staging import sweep
from subspace.work.withdrawing.finding import Found, under_way
from subspace.work.withdrawing.person import Person

# In these tables, each row comes from one person's data alone. Any other may rest on everyone's.
_OF_EACH_PERSON = {
    "fit": (
        *("fits", "predictions", "replicates", "copies", "states", "bounds"),
        *("response_times", "fitted-trials"),
    ),
    "report": ("participants", "accuracy", "bonus", "best-bounds"),
}
_STORED = {
    "fit": "their stored fits",
    "infer": "the stored draws",
    "recover": "the stored fits of people simulated from them",
}
_PAGE_TITLE = re.compile(r"<title>Participant (.*?)</title>")


def erase_results(found: Found, person: Person, done: Outcome) -> list[Results]:
    """Returns those to make again, as they were before."""
    remakes = []
    for out, command in dict.fromkeys([*found.holding, *found.stores, *found.related]):
        try:
            sweep(out)
            if (out, command) in found.stores and _erase_from_store(out, command, person):
                done.erased.setdefault(out, []).append(f"Removed {_STORED[command]}.")
            if (out, command) in found.holding:
                before, cut, removed = _erase_from(out, command, person)
                for deed, names in (("Took their rows out of", cut), ("Removed", removed)):
                    if names:
                        done.erased.setdefault(out, []).append(f"{deed} {_listed(names)}.")
                if removed and command != "export-bids" and before.settings:
                    remakes.append(before)
            if pending_path(out, command).exists():
                forget_removed(out, command)
        except InputError as error:
            done.unreached[out] = f"{message_of(error)} Then withdraw them again."
        except OSError as error:
            done.unreached[Path(error.filename2 or error.filename or out)] = (
                f"{error.strerror}. Close any program that has it open, and withdraw them again."
            )
    return remakes


def _listed(names: list[str]) -> str:
    """The files of a subfolder are counted."""
    within = Counter(Path(name).parts[0] for name in names if "/" in name)
    folders = (f"{n} {'file' if n == 1 else 'files'} in {name}/" for name, n in within.items())
    return ", ".join([*(name for name in names if "/" not in name), *folders])


class Remainder:
    """What is left of each of a result's files without the person."""

    def __init__(self, out: Path, command: str, settings: dict[str, Any], person: Person) -> None:
        self.out, self.command, self.person = out, command, person
        fits = settings.get("results", {}).get("fits", {}).get("settings", settings)
        self.pooled = bool(fits.get("fitting", {}).get("group_prior"))
        if command == "export-bids":
            labels = EarlierExport(out).labels
            name = next(filter(person.is_called, labels), person.id)
            self.subject = f"sub-{bids_labels([name], labels)[name]}"

    def is_of_others(self, name: str) -> bool:
        """Whether the whole file owes nothing to the person."""
        if self.command == "export-bids":
            return Path(name).parts[0] not in (self.subject, "participants.tsv")
        if self.command == "report" and name.startswith("participants/") and not self.pooled:
            title = _PAGE_TITLE.search((self.out / name).read_text("utf-8", "replace"))
            return bool(title and not self.person.is_called(html.unescape(title[1])))
        return self.command.startswith("export-coding") and name.endswith("-guide.txt")

    def rest_of(self, name: str) -> bytes | None:
        file, person = self.out / name, self.person
        if self.is_of_others(name):
            return file.read_bytes()
        if self.command.startswith("export-excel"):
            return workbook_without(file, person.is_called)
        if self.command.startswith("export-coding"):
            return _without(file, "code", (person.notice.answer_codes or ()).__contains__)
        if self.command == "export-bids" and name == "participants.tsv":
            return _without(file, "participant_id", self.subject.__eq__)
        if name.removesuffix(".csv") in _OF_EACH_PERSON.get(self.command, ()) and not self.pooled:
            return _without(file, "participant", person.is_called)
        return None


def _without(file: Path, column: str, is_theirs: Callable[[str], bool]) -> bytes | None:
    """None if the table has no such column."""
    content, delimiter = file.read_bytes(), "\t" if file.suffix == ".tsv" else ","
    header, *rows = csv.reader(io.StringIO(content.decode("utf-8-sig")), delimiter=delimiter)
    if column not in header:
        return None
    place = header.index(column)
    rest = [row for row in rows if not is_theirs(as_typed(row[place]))]
    if len(rest) == len(rows):
        return content
    mark = codecs.BOM_UTF8 if content.startswith(codecs.BOM_UTF8) else b""
    return mark + cells_as_csv([header, *rest], delimiter)


def _erase_from(out: Path, command: str, person: Person) -> tuple[Results, list[str], list[str]]:
    """The result as it was, the files that have lost their rows, and those that are gone."""
    stored = intact_provenance(out, command)
    settings, outputs = stored.get("settings", {}), stored.get("outputs", {})
    before = Results(command, settings, stored.get("seed"), stored.get("inputs", {}), outputs, out)
    before.people = read_mark(out, command).people
    if provenance_path(out, command).exists() and not stored:
        raise InputError(
            f"provenance-{command}.json has been edited, so our files cannot be told from yours. "
            "Delete it and the results that it lists."
        )
    remainder, ours = Remainder(out, command, settings, person), written_in(out, command)
    inputs = {name: x for name, x in before.inputs.items() if not person.owns(name, x)}
    if isinstance(person.notice, FileWithdrawal) and "fits.csv" not in inputs:
        inputs |= inputs_for([person.notice])
    people = _others(out, command, person)
    after = Results(command, _unnamed(settings, person), before.seed, inputs, people=people)
    there = [name for name in {*ours, *outputs} if (out / name).is_file()]
    # After an interruption, the sign vouches for the files that were already cut.
    sign, cut = under_way(out, command, person), {}
    already = sign.read_text(encoding="utf-8").split() if sign.exists() else []
    more = {key: stored[key] for key in ("versions",) if key in stored}
    with replacing(out, after, (), stored.get("merged", ()), **more) as scratch:
        for name in sorted({*there} & outputs.keys()):
            inside, digest = (out / name).resolve().is_relative_to(out), checksum(out / name)
            if inside and digest in (outputs[name], *already) and (rest := remainder.rest_of(name)):
                write_files(scratch, {name: rest})
                if (new := checksum(scratch / name)) != outputs[name]:
                    cut[name] = new
        replace_or_remove(sign, "\n".join(cut.values()).encode())
    if not after.outputs:
        provenance_path(out, command).unlink()
    sign.unlink()
    return before, [*cut], sorted(name for name in there if not (out / name).exists())


def _others(out: Path, command: str, person: Person) -> People:
    mark, holder = read_mark(out, command), holder_at(out, command)
    codes = mark.people
    if holder and not mark.people and not holder.data:  # It was noted with plain IDs.
        codes = {
            code_of(key) if id_code(key) == id_code(name) else key: id_code(name)
            for key, name in holder.people.items()
        }
    others = {key: code for key, code in codes.items() if code != person.code}
    data = data_of(out, command) or (person.data if are_of(out, command, person.data) else None)
    return People(others, data, mark.files)


def _unnamed(settings: dict[str, Any], person: Person) -> dict[str, Any]:
    """`results` is the provenance of other results, as they were with the person."""
    kept: dict[str, Any] = settings | ({"results": {}} if "results" in settings else {})
    if "left_out" in kept:
        kept["left_out"] = [name for name in kept["left_out"] if not person.is_called(name)]
    if "notes" in kept:
        word = re.compile(rf"(?<![\w.]){re.escape(person.id)}(?!\w|\.\d)")
        kept["notes"] = [note for note in kept["notes"] if not word.search(note)]
    return kept


def _erase_from_store(out: Path, command: str, person: Person) -> bool:
    """Only a stored fit can be one person's alone, and then its name starts with their code."""
    if command not in STORES or not (store := out / STORES[command]).is_dir():
        return False
    clear_drafts(store)
    of_another = re.compile(rf"(?!{person.code})[0-9a-f]{{12}}-")
    files = [f for f in store.glob("*.npz") if not (command == "fit" and of_another.match(f.name))]
    for file in files:
        file.unlink()
    return bool(files)


def edited_in(out: Path, command: str, person: Person) -> Iterator[Path]:
    remainder = Remainder(out, command, {}, person)
    return (out / name for name in edited_files(out, command) if not remainder.is_of_others(name))
