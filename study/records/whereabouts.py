"""Where this user's commands have put people's data, so that erasing can say what is left.

Each place has a small file in the user's settings folder, with IDs and checksums but no data.
"""

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel

from study.files import replace_file, settings_folder
from study.records.schema import json_bytes

DATA_FOLDER, COPY = "data folder", "copy"


class Holder(BaseModel):
    place: Path
    kind: str  # the command that wrote it, DATA_FOLDER or COPY
    source: Path | None = None  # the data folder that a COPY is of
    people: dict[str, str]  # each one's `id_key`, by their session's `identity`


def _folder() -> Path:
    return settings_folder() / "whereabouts"


def note_holder(
    place: Path, kind: str, people: Mapping[str, str], *, adding: bool, source: Path | None = None
) -> None:
    """`adding`: whoever was noted there before may still be there."""
    holder = Holder(
        place=place.resolve(), kind=kind, source=source and source.resolve(), people=dict(people)
    )
    name = hashlib.sha256(holder.model_dump_json(exclude={"people"}).encode()).hexdigest()[:24]
    if adding and (earlier := _read(_folder() / f"{name}.json")):
        holder.people |= earlier.people
    if holder.people:
        with suppress(OSError):  # A cluster's home folder may be read-only.
            _folder().mkdir(parents=True, exist_ok=True)
            replace_file(_folder() / f"{name}.json", json_bytes(holder))


def holders() -> Iterator[Holder]:
    return filter(None, map(_read, sorted(_folder().glob("*.json"))))


def _read(file: Path) -> Holder | None:
    with suppress(OSError, ValueError):
        return Holder.model_validate_json(file.read_bytes())
    return None
